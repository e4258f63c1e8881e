#include "check/host/host_accesses.h"

#include <fmt/core.h>
#include <pthread.h>

#include <algorithm>
#include <array>

#include "driver/platform.h"
#include "support/threads.h"

namespace heddle::check {
namespace {

using device::Access;
using device::Address;

constexpr uint64_t kPage = PageGuard::kPageSize;
// Where no work has been, this much is opened at a time.
constexpr uint64_t kChunk = 256 * kPage;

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
    add_finding(fault, report::FindingKind::UseAfterFree, "freed memory", "Free it after its last use.");
  }
  pages_.open(fault.address);
  return Verdict::Retry;
}

HostEvents::Verdict HostAccesses::check(const HostFault& fault, const PageGuard::Range& range) {
  const ActivityPointer host = host_activity(capture_interrupted_stack(fault.instruction));
  Memory& memory = parts_.memory;
  const bool is_all_known = parts_.flight.is_idle();
  const bool races = memory.would_race(*host, fault.address, 1, fault.access);
  if (races || !is_all_known) memory.access(host, fault.address, 1, fault.access);

  const Address page = fault.address / kPage * kPage;
  for (const uint64_t size : {kChunk, kPage}) {
    const Address start = std::max(range.start, fault.address / size * size);
    const Address end = std::min(range.end, (fault.address / size + 1) * size);
    for (const Access most : {Access::Write, fault.access}) {
      if (!is_all_known || memory.would_race(*host, start, end - start, most)) continue;
      pages_.open(start, end, most);
      return Verdict::Retry;
    }
  }
  const bool is_patient =
      ++steps_ < kMostPatientSteps && !races && memory.would_race(*host, page, kPage, Access::Write);
  if (pages_.open_briefly(page) >= (is_patient ? kManySteps : kFewSteps) ||
      stepping.count == stepping.pages.size()) {
    return Verdict::Retry;
  }
  stepping.pages[stepping.count++] = page;
  return Verdict::Step;
}

void HostAccesses::stepped() {
  while (stepping.count != 0) pages_.close_again(stepping.pages[--stepping.count]);
}

void HostAccesses::add_finding(const HostFault& fault, report::FindingKind kind, std::string_view what,
                               std::string advice) {
  Memory::Whereabouts where = parts_.ledger.locate(fault.address);
  const char* verb = fault.access == Access::Write ? "write" : "read";
  where.places.insert(where.places.begin(),
                      host_activity(capture_interrupted_stack(fault.instruction))->place(verb));
  parts_.findings.add({.kind = kind,
                       .summary = fmt::format("host code {}s {}{}{}", verb, what,
                                              where.words.empty() ? "" : ", ", where.words),
                       .places = std::move(where.places),
                       .advice = std::move(advice)});
}

void HostAccesses::report_device_pointer(const HostFault& fault) {
  // A handler that gives up has the instruction run again.
  thread_local uintptr_t last_instruction = 0;
  if (std::exchange(last_instruction, fault.instruction) == fault.instruction) return;
  add_finding(fault, report::FindingKind::DevicePointer, "device memory",
              "Copy the data with cudaMemcpy, or allocate it with cudaMallocManaged.");
  parts_.on_death();
}

void HostAccesses::lend(Address buffer, uint64_t size) {
  if (pages_.may_hold(buffer, size)) pages_.lend(buffer, size, 1);
}

void HostAccesses::take_back(Address buffer, uint64_t size, uint64_t done, Access access) {
  if (!pages_.may_hold(buffer, size) || !pages_.lend(buffer, size, -1) || done == 0 || !runs_program())
    return;
  parts_.memory.access(host_activity(capture_call_stack()), buffer, done, access);
}

}  // namespace heddle::check
