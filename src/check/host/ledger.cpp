#include "check/host/ledger.h"

#include <fmt/core.h>

#include <iterator>

#include "support/size.h"

namespace heddle::check {
namespace {

using device::Address;
using driver::MemoryKind;
using driver::Origin;
using driver::Purpose;
using report::Finding;
using report::FindingKind;

Allocation::Kind kind_of(const driver::Allocation& allocation) {
  if (allocation.purpose == Purpose::Heap) return Allocation::Kind::Heap;
  if (allocation.kind == MemoryKind::Device) return Allocation::Kind::Device;
  return allocation.kind == MemoryKind::Pinned ? Allocation::Kind::Pinned : Allocation::Kind::Managed;
}

bool is_programs(Origin origin) {
  return origin == Origin::Allocated || origin == Origin::Pooled || origin == Origin::Graph;
}

// Host code, another process, a second mapping or a surface may write to the rest unseen.
bool starts_undefined(const driver::Allocation& allocation) {
  return allocation.kind == MemoryKind::Device &&
         (is_programs(allocation.origin) || allocation.purpose == Purpose::Heap);
}

const char* role_of(device::Access access) { return access == device::Access::Write ? "write" : "read"; }

Finding finding_at(FindingKind kind, std::string summary, report::Place place, Memory::Whereabouts where,
                   std::string advice) {
  where.places.insert(where.places.begin(), std::move(place));
  return {.kind = kind,
          .summary = std::move(summary),
          .places = std::move(where.places),
          .advice = std::move(advice)};
}

// How memory of that kind is given back.
std::string_view remedy(MemoryKind kind, Origin origin) {
  switch (origin) {
    case Origin::Registered: return "Undo cudaHostRegister with cudaHostUnregister.";
    case Origin::Mapped: return "Mapped memory is given back with cuMemUnmap and cuMemRelease.";
    case Origin::Imported: return "Close another process's memory with cudaIpcCloseMemHandle.";
    case Origin::Internal: return "A variable or an array is not freed through its address.";
    case Origin::Allocated:
      if (kind == MemoryKind::Pinned) return "Free pinned memory with cudaFreeHost.";
      [[fallthrough]];
    default: return "Free device and managed memory with cudaFree.";
  }
}

}  // namespace

void Ledger::add(const driver::Allocation& allocation, const ActivityPointer& by, bool is_in_stream) {
  free(allocation.address, nullptr);
  const bool is_called_for = allocation.origin != Origin::Internal || allocation.purpose == Purpose::Array;
  memory_.add({.address = allocation.address,
               .size = allocation.size,
               .kind = kind_of(allocation),
               .name = allocation.name,
               .is_defined = !starts_undefined(allocation),
               .is_internal = allocation.origin == Origin::Internal && allocation.purpose == Purpose::Own,
               .made_by = is_called_for ? by : nullptr,
               .is_in_stream = is_in_stream});
  const std::lock_guard lock(mutex_);
  live_[allocation.address] = {allocation.size, allocation.kind, allocation.origin,
                               is_programs(allocation.origin) || allocation.purpose == Purpose::Array, by};
}

void Ledger::queue_free(Address address, const ActivityPointer& by) {
  std::unique_lock lock(mutex_);
  const auto found = live_.find(address);
  if (found == live_.end()) return;
  if (found->second.freed_by) {
    lock.unlock();
    report_refused_free(address, *by);  // as it would have been, had the first free been reached
    return;
  }
  found->second.freed_by = by;
  found->second.must_be_freed = false;
}

bool Ledger::free(Address address, const ActivityPointer& by) {
  if (const std::lock_guard lock(mutex_); live_.erase(address) == 0) return false;
  memory_.free(address, by);
  return true;
}

void Ledger::excuse(Address address) {
  const std::lock_guard lock(mutex_);
  if (const auto found = live_.find(address); found != live_.end()) found->second.must_be_freed = false;
}

void Ledger::excuse_pools() {
  const std::lock_guard lock(mutex_);
  for (auto& [address, entry] : live_)
    entry.must_be_freed &= entry.origin != Origin::Pooled && entry.origin != Origin::Graph;
}

std::optional<std::pair<Address, Ledger::Entry>> Ledger::find(Address address) const {
  const std::lock_guard lock(mutex_);
  auto after = live_.upper_bound(address);
  if (after == live_.begin() || address - std::prev(after)->first >= std::prev(after)->second.size)
    return std::nullopt;
  return *--after;
}

Memory::Whereabouts Ledger::locate(Address address) const {
  const auto found = find(address);
  Memory::Whereabouts where = memory_.locate(address);
  if (found && found->second.freed_by && !where.is_freed) {
    where.is_freed = true;
    where.places.push_back(found->second.freed_by->place("freed"));
    where.places.back().is_at_fault = false;
  }
  return where;
}

void Ledger::report_refused_free(Address address, const Activity& call) {
  Memory::Whereabouts where = locate(address);
  const auto found = find(address);
  std::string summary = fmt::format("{} is given {:#x}, which CUDA did not allocate", call.name, address);
  std::string advice = "Memory from malloc or new goes back through free or delete.";
  if (where.is_inside && where.is_freed) {
    summary = fmt::format("{} frees memory that is already freed", call.name);
    advice = "Free it once. If an object owns it, make sure that no copy of the object does too.";
  } else if (found && found->first == address) {
    summary = fmt::format("{} cannot free this kind of memory", call.name);
    advice = remedy(found->second.kind, found->second.origin);
  } else if (!where.words.empty()) {
    summary = fmt::format("{} is given a pointer {}", call.name, where.words);
    advice = "Pass the pointer that the allocation returned.";
  }
  if (found) excuse(found->first);
  findings_.add(finding_at(FindingKind::InvalidFree, summary, call.place("free"), std::move(where), advice));
}

std::optional<Finding> Ledger::explain_range(Address address, uint64_t size, device::Access access,
                                             const Activity& call) const {
  Memory::Whereabouts where = locate(address);
  if (where.words.empty()) return std::nullopt;
  if (where.is_inside && where.is_freed) {
    return finding_at(FindingKind::UseAfterFree,
                      fmt::format("{} is given memory that has been freed", call.name),
                      call.place(role_of(access)), std::move(where), "The call fails, and does nothing.");
  }
  std::string summary =
      fmt::format("{} would {} {} bytes, starting {}", call.name, role_of(access), size, where.words);
  if (const auto found = find(address)) {
    summary += fmt::format(", which is {} too many", size - (found->first + found->second.size - address));
  }
  return finding_at(
      FindingKind::OutOfBounds, summary, call.place(role_of(access)), std::move(where),
      "The call fails, and does nothing. Sizes are in bytes: compare this one with the allocation's.");
}

bool Ledger::check_allocated(Address address, device::Access access, const Activity& user) {
  if (find(address)) return true;
  findings_.add(
      finding_at(FindingKind::UseAfterFree, fmt::format("{} uses memory that has been freed", user.name),
                 user.place(role_of(access)), memory_.locate(address),
                 "Free the memory only after all the work that uses it, in every stream and graph."));
  return false;
}

void Ledger::report_leaks() {
  struct Site {
    const Entry* first = nullptr;
    uint64_t count = 0;
    uint64_t bytes = 0;
  };
  const std::lock_guard lock(mutex_);
  std::map<std::vector<uintptr_t>, Site> sites;
  for (const auto& [address, entry] : live_) {
    if (!entry.must_be_freed) continue;
    Site& site = sites.try_emplace(entry.made_by->called, &entry).first->second;
    ++site.count;
    site.bytes += entry.size;
  }
  for (const auto& [stack, site] : sites) {
    const Entry& entry = *site.first;
    const char* kind = std::array{"device", "pinned", "managed"}[static_cast<size_t>(entry.kind)];
    findings_.add({.kind = FindingKind::Leak,
                   .summary = fmt::format("{} of {} memory{} {} never freed", format_size(site.bytes), kind,
                                          site.count == 1 ? "" : " in all", site.bytes == 1 ? "is" : "are"),
                   .places = {entry.made_by->place("allocated")},
                   .advice = entry.origin == Origin::Internal ? "Free an array with cudaFreeArray."
                                                              : std::string(remedy(entry.kind, entry.origin)),
                   .count = site.count});
  }
}

}  // namespace heddle::check
