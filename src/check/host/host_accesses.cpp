#include "check/host/host_accesses.h"

#include <fmt/core.h>
#include <pthread.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "check/host/python_stack.h"
#include "driver/platform.h"
#include "support/threads.h"

namespace heddle::check {
namespace {

// Only for an access that is to be reported, since it disturbs the interpreter in the middle of its work.
CallStack with_python_stack(CallStack stack) {
  std::ranges::copy(capture_python_stack(), std::back_inserter(stack));
  return stack;
}

using device::Access;
using device::Address;

constexpr uint64_t kPage = PageGuard::kPageSize;
// Where no work has been, up to this much is opened at a time.
constexpr uint64_t kChunk = 256 * kPage;
constexpr uint64_t kGrowth = 16;

// How many of the host's accesses to a page are checked one by one after each call: enough for each of its
// words where work has been, until the program has proved to do this all the time.
constexpr unsigned kManySteps = 2048;
constexpr unsigned kFewSteps = 8;
constexpr uint64_t kMostPatientSteps = 100'000;

// One instruction can touch several pages.
struct Stepping {
  std::array<Address, 8> pages;
  size_t count = 0;
};
thread_local Stepping stepping;

// The aligned run of that size, within the range.
std::pair<Address, Address> around(Address address, uint64_t size, const PageGuard::Range& range) {
  return {std::max(range.start, address / size * size), std::min(range.end, (address / size + 1) * size)};
}

bool runs_program() {
  const ThreadRole& role = thread_role();
  return !role.is_in_call && (role.host_function != nullptr || !is_own_thread());
}

}  // namespace

ThreadRole& thread_role() {
  thread_local ThreadRole role;
  return role;
}

void HostAccesses::start() {
  may_protect_ = intercept(*this);
  static PageGuard* const pages = &pages_;
  pthread_atfork([] { pages->stand_down(); }, nullptr, nullptr);
}

void HostAccesses::allocated(const driver::Allocation& allocation) {
  if (allocation.kind == driver::MemoryKind::Device || allocation.origin == driver::Origin::Mapped) return;
  // Only pages that hold nothing else can be protected. An allocation that starts a large page has it to
  // itself.
  const bool is_alone = allocation.arena != nullptr && allocation.address % driver::kPageSize == 0;
  const Address start = device::align_up(allocation.address, kPage);
  const Address end = is_alone ? device::align_up(allocation.end(), kPage) : allocation.end() / kPage * kPage;
  const bool is_registered = allocation.origin == driver::Origin::Registered;
  if (start < end && !(is_registered && (allocation.flags & CU_MEMHOSTREGISTER_READ_ONLY) != 0))
    pages_.add(start, end);
}

void HostAccesses::freed(Address address) {
  pages_.remove(device::align_up(address, kPage), driver::platform().addresses.contains(address));
}

bool HostAccesses::expose(const Task& task, const driver::Work& work) {
  if (!may_protect_) return false;
  const auto watch = [&](const driver::Region& region) {
    return region.kind && region.kind != driver::MemoryKind::Device &&
           pages_.watch(region.address, region.span);
  };
  bool is_exposed = false;
  if (const auto* copy = std::get_if<driver::Copy>(&work)) {
    is_exposed = watch(copy->source);
    is_exposed |= watch(copy->destination);
  } else if (const auto* fill = std::get_if<driver::Fill>(&work)) {
    is_exposed = watch(fill->destination);
  } else if (std::holds_alternative<driver::KernelLaunch>(work) ||
             std::holds_alternative<driver::Compound>(work) ||
             std::holds_alternative<driver::LibraryCall>(work)) {
    is_exposed = pages_.watch(0, UINT64_MAX);
  }
  if (is_exposed) parts_.order.expose(task);
  return is_exposed;
}

void HostAccesses::guard() {
  if (parts_.order.host_follows_all_exposed()) return pages_.stand_down();
  is_unsettled_ = false;
  is_unsettled_ = !parts_.flight.settle();
  pages_.close();
}

// A library computes on threads of its own, which would be taken for the program's.
void HostAccesses::before_work(const driver::Work& work) {
  if (std::holds_alternative<driver::LibraryCall>(work)) pages_.open_all();
}

void HostAccesses::after_work() {
  if (is_unsettled_) pages_.close();
}

void HostAccesses::host_waited() {
  if (parts_.order.host_follows_all_exposed()) pages_.stand_down();
}

void HostAccesses::hear_talkers() {
  for (const ActivityPointer& talker : parts_.flight.talkers()) parts_.order.host_may_follow(*talker);
}

ActivityPointer HostAccesses::host_activity(CallStack stack) {
  hear_talkers();
  auto activity = std::make_shared<Activity>();
  activity->called = std::move(stack);
  activity->name = "the host";
  parts_.order.place_host(*activity);
  if (const Activity* function = thread_role().host_function) {
    activity->chain = function->chain;
    activity->number = function->number;
    activity->clock = function->clock;
    activity->name = function->name;
    activity->stream = function->stream;
  }
  return activity;
}

HostEvents::Verdict HostAccesses::faulted(const HostFault& fault) {
  const auto range = fault.address - fault.instruction < 16 ? std::nullopt : pages_.find(fault.address);
  if (!range) {
    if (driver::platform().addresses.is_device(fault.address) && runs_program()) report_device_pointer(fault);
    return Verdict::Crash;
  }
  if (runs_program()) {
    if (!range->is_freed) return check(fault, *range);
    report_misuse(fault.address, fault.access, capture_interrupted_stack(fault.instruction));
  }
  pages_.open(fault.address);
  return Verdict::Retry;
}

// Returns false if even the fault's own page has to stay closed.
bool HostAccesses::open_unused(const Activity& host, const HostFault& fault, const PageGuard::Range& range) {
  const auto is_unused = [&](uint64_t size, Access access) {
    const auto [start, end] = around(fault.address, size, range);
    return !parts_.memory.would_race(host, start, end - start, access);
  };
  const Access most = is_unused(kPage, Access::Write) ? Access::Write : Access::Read;
  if (most == Access::Read && (fault.access == Access::Write || !is_unused(kPage, most))) return false;
  uint64_t size = kPage;
  while (size < kChunk && is_unused(size * kGrowth, most)) size *= kGrowth;
  const auto [start, end] = around(fault.address, size, range);
  pages_.open(start, end, most);
  return true;
}

HostEvents::Verdict HostAccesses::check(const HostFault& fault, const PageGuard::Range& range) {
  ActivityPointer host = host_activity(capture_interrupted_stack(fault.instruction));
  const bool is_all_known = parts_.flight.is_idle();
  const bool races = parts_.memory.would_race(*host, fault.address, 1, fault.access);
  if (races && python_interpreter() != 0) host = host_activity(with_python_stack(host->called));
  if (races || !is_all_known) parts_.memory.access(host, fault.address, 1, fault.access);
  if (!races && is_all_known && open_unused(*host, fault, range)) return Verdict::Retry;

  const Address page = fault.address / kPage * kPage;
  const unsigned steps = pages_.open_briefly(page);
  if (races && steps >= kFewSteps) {
    // A loop over the buffer has been found out, and would say nothing new.
    const auto [start, end] = around(fault.address, kChunk, range);
    pages_.open(start, end, Access::Write);
  }
  const bool is_patient = !races && ++steps_ < kMostPatientSteps &&
                          (is_all_known || parts_.memory.would_race(*host, page, kPage, Access::Write));
  if (steps >= (is_patient ? kManySteps : kFewSteps) || stepping.count == stepping.pages.size())
    return Verdict::Retry;
  stepping.pages[stepping.count++] = page;
  return Verdict::Step;
}

void HostAccesses::stepped() {
  while (stepping.count != 0) pages_.close_again(stepping.pages[--stepping.count]);
}

void HostAccesses::report_misuse(Address address, Access access, CallStack stack) {
  const bool is_device = driver::platform().addresses.is_device(address);
  const char* verb = access == Access::Write ? "write" : "read";
  Memory::Whereabouts where = parts_.ledger.locate(address);
  where.places.insert(where.places.begin(), host_activity(with_python_stack(std::move(stack)))->place(verb));
  parts_.findings.add(
      {.kind = is_device ? report::FindingKind::DevicePointer : report::FindingKind::UseAfterFree,
       .summary = fmt::format("host code {}s {} memory{}{}", verb, is_device ? "device" : "freed",
                              where.words.empty() ? "" : ", ", where.words),
       .places = std::move(where.places),
       .advice = is_device ? "Copy the data with cudaMemcpy, or allocate it with cudaMallocManaged."
                           : "Free it after its last use."});
}

void HostAccesses::report_device_pointer(const HostFault& fault) {
  // A handler that gives up has the instruction run again.
  thread_local uintptr_t last_instruction = 0;
  if (std::exchange(last_instruction, fault.instruction) == fault.instruction) return;
  report_misuse(fault.address, fault.access, capture_interrupted_stack(fault.instruction));
  parts_.on_death();
}

void HostAccesses::lend(Address buffer, uint64_t size) {
  if (pages_.may_hold(buffer, size)) pages_.lend(buffer, size, 1);
}

void HostAccesses::take_back(Address buffer, uint64_t size, uint64_t done, Access access) {
  const bool has_failed = errno == EFAULT && done == 0 && size != 0;
  const auto is_misused = [&] {
    const auto range = pages_.may_hold(buffer, size) ? pages_.find(buffer) : std::nullopt;
    return range ? range->is_freed : driver::platform().addresses.is_device(buffer);
  };
  if (has_failed && is_misused()) report_misuse(buffer, access, capture_call_stack());
  if (!pages_.may_hold(buffer, size) || !pages_.lend(buffer, size, -1) || done == 0 || !runs_program())
    return;
  parts_.memory.access(host_activity(capture_call_stack()), buffer, done, access);
}

}  // namespace heddle::check
