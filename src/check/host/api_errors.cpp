#include "check/host/api_errors.h"

#include <cuda.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

namespace heddle::check {
namespace {

// The first failure makes later calls fail too, and those say nothing new.
constexpr size_t kMostUnseen = 4;

// An answer, or the refusal of something that is already so or no longer matters.
bool is_harmless(int status) {
  return status == CUDA_ERROR_NOT_READY || status == CUDA_ERROR_DEINITIALIZED ||
         status == CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
}

bool comes_of_fault(int status) {
  switch (status) {
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_LAUNCH_FAILED:
    case CUDA_ERROR_DEVICE_UNAVAILABLE: return true;
    default: return false;
  }
}

bool fetches_error(const FailedCall& call) {
  return call.name == "cudaGetLastError" || call.name == "cudaPeekAtLastError";
}

}  // namespace

void ApiErrors::add(FailedCall call) {
  const std::lock_guard lock(mutex_);
  if (has_faulted_ && comes_of_fault(call.status)) {
    has_seen_fault_ |= !call.is_result_ignored;
    if (!first_after_fault_ && !fetches_error(call)) first_after_fault_ = call;
    if (!fetches_error(call)) return;
  }
  if (fetches_error(call)) return fetch(call);
  if (is_harmless(call.status) || !call.is_result_ignored) return;
  if (!call.is_runtime) return report({std::move(call)});
  std::vector<Unseen>& unseen = by_thread_[gettid()];
  const uint64_t number = call.number;
  const auto same =
      std::ranges::find_if(unseen, [&](const Unseen& each) { return each.call.stack == call.stack; });
  if (same != unseen.end()) {
    ++same->count;
    same->last_number = number;
  } else if (unseen.size() < kMostUnseen) {
    unseen.push_back({std::move(call), 1, number});
  }
}

// To clear the error straight after the calls that failed is to expect it. To clear it later loses it.
void ApiErrors::fetch(const FailedCall& call) {
  if (call.is_result_ignored && call.name != "cudaGetLastError") return;
  auto unseen = by_thread_.extract(gettid());
  if (unseen.empty() || !call.is_result_ignored) return;
  std::vector<Unseen>& calls = unseen.mapped();
  std::ranges::sort(calls, {}, &Unseen::last_number);
  for (uint64_t number = call.number - 1; !calls.empty() && calls.back().last_number == number; --number)
    calls.pop_back();
  for (Unseen& lost : calls) report(std::move(lost));
}

void ApiErrors::report(Unseen unseen) {
  FailedCall& call = unseen.call;
  const bool is_launch = call.name == "__cudaLaunchKernel";
  const std::string name = is_launch ? "a kernel's launch" : std::string(call.name);
  report::Finding finding =
      std::move(call.cause)
          .value_or(report::Finding{
              .kind = report::FindingKind::ApiError,
              .summary = fmt::format("{} failed with {}, and the program never looked", name,
                                     describe_(call.name, call.status, call.is_runtime)),
              .places = {{.role = "call",
                          .actor = is_launch ? "<<<...>>>" : name,
                          .frames = frames_of(call.stack)}},
              .advice = is_launch ? "The kernel did not run. Check cudaGetLastError() after each launch."
                                  : "Check the status that each call returns."});
  finding.count = unseen.count;
  findings_.add(std::move(finding));
}

void ApiErrors::report_all() {
  const std::lock_guard lock(mutex_);
  for (auto& [thread, calls] : std::exchange(by_thread_, {})) {
    for (Unseen& unseen : calls) report(std::move(unseen));
  }
  // Most faults are findings of their own. A trap or a failed assertion is not.
  if (auto call = std::exchange(first_after_fault_, {}); call && !has_seen_fault_ && findings_.empty()) {
    report({std::move(*call)});
  }
}

}  // namespace heddle::check
