#include "api/entry.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <new>
#include <set>
#include <string>
#include <utility>

#include "api/log.h"
#include "api/math/entry.h"
#include "api/memory_in_use.h"
#include "driver/observer.h"
#include "driver/pace.h"
#include "driver/refusal.h"
#include "support/diagnostics.h"

namespace heddle::api {
namespace {

thread_local const EntryPoint* innermost_call = nullptr;
thread_local int runtime_error = 0;
thread_local bool is_counted = false;  // the call that starts the driver is not

// A program that retries a call, or ignores its status, should not bury its own output.
void say_once(const std::string& message) {
  static std::mutex mutex;
  static auto* const said = new std::set<std::string>;
  const std::lock_guard lock(mutex);
  if (said->insert(message).second) print_diagnostic(message);
}

int fail(CUresult status, std::string_view reason) {
  if (!reason.empty()) {
    say_once(std::string(reason));
    log_error(reason);
  }
  if (current_call().is_runtime && status != CUDA_ERROR_NOT_READY) runtime_error = status;
  return status;
}

}  // namespace

const EntryPoint* find_entry_point(std::string_view name) {
  const auto found = std::ranges::lower_bound(entry_points(), name, {}, &EntryPoint::name);
  return found != entry_points().end() && found->name == name ? &*found : nullptr;
}

const EntryPoint& current_call() { return *innermost_call; }

int& last_error() { return runtime_error; }

CallScope::CallScope(const EntryPoint& entry) : outer_(std::exchange(innermost_call, &entry)) {
  if (driver::pace() != nullptr && !std::exchange(is_counted, true)) driver::pace()->count_calls(1);
  if (driver::observer != nullptr && outer_ == nullptr)
    driver::observer->entered({entry.name, entry.is_runtime});
}

CallScope::~CallScope() {
  const EntryPoint& entry = *std::exchange(innermost_call, outer_);
  if (driver::pace() != nullptr && outer_ == nullptr)
    driver::pace()->count_calls(std::exchange(is_counted, false) ? -1 : 0);
  if (driver::observer != nullptr && outer_ == nullptr)
    driver::observer->left({entry.name, entry.is_runtime}, status);
}

int report_exception() {
  try {
    throw;
  } catch (const driver::Refusal& refusal) {
    return fail(refusal.status(), refusal.what());
  } catch (const Unsupported& error) {
    return fail(CUDA_ERROR_NOT_SUPPORTED, error.what());
  } catch (const std::bad_alloc&) {
    return fail(CUDA_ERROR_OUT_OF_MEMORY, "");
  } catch (const std::exception& error) {
    return fail(CUDA_ERROR_UNKNOWN, fmt::format("{} failed: {}", current_call().name, error.what()));
  }
}

int enter_missing(const EntryPoint& entry) {
  return status_of<int>(entry, [&] {
    throw Unsupported(
        fmt::format("{} is not implemented, and returns \"not supported\". `heddle doctor PROGRAM` "
                    "lists all that a program uses and Heddle lacks.",
                    entry.name));
  });
}

extern "C" void* heddle_find_entry_point(const char* name) {
  if (std::string_view(name) == "memory_in_use") return reinterpret_cast<void*>(&memory_in_use);
  const EntryPoint* entry = find_entry_point(name);
  if (entry == nullptr) entry = math::find_library_entry_point(name);
  return entry != nullptr ? entry->address : nullptr;
}

}  // namespace heddle::api
