#include "check/shadow/memory.h"

#include <fmt/core.h>

#include <cmath>
#include <deque>
#include <map>
#include <set>
#include <shared_mutex>

#include "check/shadow/region.h"
#include "check/shadow/stream_race.h"
#include "support/demangle.h"

namespace heddle::check {
namespace {

using device::Address;

constexpr uint64_t kLargestExactCount = uint64_t{1} << 30;
constexpr size_t kRememberedFrees = 65536;
// An index that overflows 32 bits goes this far astray.
constexpr uint64_t kFarthest = uint64_t{64} << 30;

uint64_t distance(Address address, const Region& region) {
  if (address < region.address) return region.address - address;
  return std::max(address - region.address, region.size) - region.size;
}

report::Finding describe_early_or_late(const Region& region, const Visit& visit, report::Place other,
                                       std::string_view when, std::string advice) {
  return {.kind = report::FindingKind::UseAfterFree,
          .summary = fmt::format("{} may be used {}: nothing orders the two", region.describe(), when),
          .kernel = visit.actor->is_kernel() ? demangle(visit.actor->activity->name) : "",
          .places = {visit.place(), std::move(other)},
          .advice = std::move(advice)};
}

}  // namespace

struct Memory::State {
  explicit State(Findings& into) : findings(into) {}

  // Calls visit(region, address, size) for each live allocation's part of a range.
  void for_each_part(const Memory& memory, Address address, uint64_t size, auto visit) const {
    while (size != 0) {
      const std::shared_ptr<Region> region = memory.find(address);
      if (region == nullptr) return;
      const uint64_t part = std::min(size, region->address + region->size - address);
      if (!region->is_freed()) visit(*region, address, part);
      address += part;
      size -= part;
    }
  }

  // A copy of many rows comes a row at a time.
  Serials serials_of(Memory& memory, const ActivityPointer& activity) {
    const std::lock_guard lock(latest_mutex);
    if (latest.actor == nullptr || latest.actor->activity != activity)
      latest = memory.enlist({.count = 1, .actor = std::make_shared<Actor>(activity)});
    return latest;
  }

  Findings& findings;
  std::function<bool(Address)> is_reserved;
  Actors actors;
  mutable std::shared_mutex mutex;
  std::map<Address, std::shared_ptr<Region>> regions;
  std::deque<std::shared_ptr<Region>> freed;
  std::mutex latest_mutex;
  Serials latest;
};

Memory::Memory(Findings& findings, std::function<bool(Address)> is_reserved)
    : state_(std::make_unique<State>(findings)) {
  state_->is_reserved = std::move(is_reserved);
}

Memory::~Memory() = default;

void Memory::add(Allocation allocation) {
  // The heap itself is no allocation that a kernel may use; what malloc cuts from it is.
  if (allocation.kind == Allocation::Kind::Heap && allocation.made_in_kernel == nullptr) return;
  const Address start = allocation.address;
  auto region = std::make_shared<Region>(std::move(allocation));
  const std::unique_lock lock(state_->mutex);
  auto& regions = state_->regions;
  auto first = regions.lower_bound(start);
  if (first != regions.begin() && std::prev(first)->second->contains(start, 1)) --first;
  regions.erase(first, regions.lower_bound(start + std::max<uint64_t>(region->size, 1)));
  regions.emplace(start, std::move(region));
}

void Memory::free(Address address, const ActivityPointer& by) {
  std::unique_lock lock(state_->mutex);
  const auto found = state_->regions.find(address);
  if (found == state_->regions.end()) return;
  const std::shared_ptr<Region> region = state_->freed.emplace_back(found->second);
  if (state_->freed.size() > kRememberedFrees) {
    const auto oldest = state_->regions.find(state_->freed.front()->address);
    if (oldest != state_->regions.end() && oldest->second == state_->freed.front())
      state_->regions.erase(oldest);
    state_->freed.pop_front();
  }
  lock.unlock();

  if (region->is_freed()) return;
  for (const Visit& visit : region->close(by)) {
    const Activity& user = *visit.actor->activity;
    if (by == nullptr || user.is_host || by->follows(user) || actors().has_signal_between(user, *by))
      continue;
    state_->findings.add(describe_early_or_late(
        *region, visit, by->place("freed"), "after it is freed",
        fmt::format("Free it in {}, or make the free wait for an event recorded there.", user.stream)));
  }
}

void Memory::check_birth(const Region& region, const Visit& visit) {
  const Activity& user = *visit.actor->activity;
  if (!region.is_in_stream || region.made_by == nullptr || user.follows(*region.made_by)) return;
  state_->findings.add(
      describe_early_or_late(region, visit, region.made_by->place("allocated"), "before it is allocated",
                             fmt::format("Record an event in {} after the allocation, and wait for it first.",
                                         region.made_by->stream)));
}

void Memory::access(const ActivityPointer& by, Address address, uint64_t size, device::Access access) {
  const Serials own = state_->serials_of(*this, by);
  const Cell cell{.writes = access == device::Access::Write, .stamp = make_stamp(own.first, 0)};
  state_->for_each_part(*this, address, size, [&](Region& region, Address start, uint64_t part) {
    const Visit visit{own.actor, cell, 0, start};
    const std::shared_ptr<Shadow> shadow = region.open(visit);
    if (shadow == nullptr) return;
    check_birth(region, visit);
    Serials other = own;
    bool is_ordered = true;
    std::set<std::pair<const Actor*, unsigned>> judged;
    const auto judge = [&](Cell old, Address line, WordMask words) {
      const uint64_t serial = actors().serial_of(old);
      if (!other.contains(serial)) {
        other = actors().find(serial);
        is_ordered =
            other.actor == nullptr || other.actor->activity == by || by->follows(*other.actor->activity);
      }
      if (is_ordered) return cell.writes != 0 || old.writes == 0 ? Fate::Dropped : Fate::Kept;
      if (cell.writes == 0 && old.writes == 0) return Fate::PeerElsewhere;
      if (!judged.emplace(other.actor.get(), static_cast<unsigned>(old.place)).second) return Fate::Kept;
      const Visit earlier{other.actor, old, other.block + serial - other.first,
                          line + uint64_t{4} * std::countr_zero(words)};
      if (!is_signalling(actors(), earlier, visit))
        state_->findings.add(describe_stream_race(region, earlier, visit));
      return Fate::Kept;
    };
    shadow->access(start, part, cell, {}, judge);
  });
}

bool Memory::would_race(const Activity& by, Address address, uint64_t size, device::Access access) const {
  bool races = false;
  Serials other;
  const auto judge = [&](Cell old) {
    const uint64_t serial = state_->actors.serial_of(old);
    if ((access == device::Access::Read && old.writes == 0) || other.contains(serial)) return;
    other = state_->actors.find(serial);
    races |=
        other.actor != nullptr && other.actor->activity.get() != &by && !by.follows(*other.actor->activity);
  };
  state_->for_each_part(*this, address, size, [&](const Region& region, Address start, uint64_t part) {
    if (const std::shared_ptr<Shadow> shadow = region.shadow()) shadow->inspect(start, part, judge);
  });
  return races;
}

bool Memory::is_reserved(Address address) const {
  return state_->is_reserved && state_->is_reserved(address);
}

void Memory::define(Address address, uint64_t size) {
  state_->for_each_part(*this, address, size, [](Region& region, Address start, uint64_t part) {
    const std::shared_ptr<Shadow> shadow = region.is_defined ? nullptr : region.open();
    if (shadow == nullptr) return;
    for_each_line(start, part, [&](Address line, uint32_t offset, uint32_t bytes) {
      shadow->set_undefined_bytes(line + offset, bytes, 0);
    });
  });
}

void Memory::copy_definedness(Address to, Address from, uint64_t size) {
  if (to == from) return;
  define(to, size);
  state_->for_each_part(*this, from, size, [&](Region& source, Address start, uint64_t part) {
    const std::shared_ptr<Shadow> read = source.is_defined ? nullptr : source.open();
    if (read == nullptr) return;
    state_->for_each_part(
        *this, to + (start - from), part, [&](Region& target, Address first, uint64_t count) {
          const std::shared_ptr<Shadow> written = target.is_defined ? nullptr : target.open();
          if (written == nullptr) return;
          for_each_line(first, count, [&](Address line, uint32_t offset, uint32_t bytes) {
            if (const ByteMask undefined = read->undefined_bytes(line + offset - to + from, bytes))
              written->set_undefined_bytes(line + offset, bytes, undefined);
          });
        });
  });
}

bool Memory::is_defined(Address address, uint64_t size) const {
  ByteMask undefined = 0;
  state_->for_each_part(*this, address, size, [&](Region& region, Address start, uint64_t part) {
    const std::shared_ptr<Shadow> shadow = region.is_defined ? nullptr : region.open();
    if (shadow == nullptr) return;
    for_each_line(start, part, [&](Address line, uint32_t offset, uint32_t bytes) {
      undefined |= shadow->undefined_bytes(line + offset, bytes);
    });
  });
  return undefined == 0;
}

std::shared_ptr<Region> Memory::find(Address address) const {
  const std::shared_lock lock(state_->mutex);
  auto after = state_->regions.upper_bound(address);
  return after != state_->regions.begin() && (--after)->second->contains(address, 1) ? after->second
                                                                                     : nullptr;
}

std::shared_ptr<Region> Memory::nearest(Address address) const {
  const std::shared_lock lock(state_->mutex);
  const auto after = state_->regions.upper_bound(address);
  std::shared_ptr<Region> best = after != state_->regions.begin() ? std::prev(after)->second : nullptr;
  // Overruns are more usual than underruns.
  if (after != state_->regions.end() &&
      (best == nullptr || distance(address, *after->second) < distance(address, *best) / 4)) {
    best = after->second;
  }
  return best != nullptr && distance(address, *best) <= kFarthest ? best : nullptr;
}

std::vector<std::shared_ptr<Region>> Memory::live_regions() const {
  std::vector<std::shared_ptr<Region>> live;
  const std::shared_lock lock(state_->mutex);
  for (const auto& [address, region] : state_->regions) {
    if (!region->is_freed()) live.push_back(region);
  }
  return live;
}

Memory::Whereabouts Memory::locate(Address address) const {
  const std::shared_ptr<Region> region = nearest(address);
  return region != nullptr ? locate(address, *region) : Whereabouts{};
}

Memory::Whereabouts Memory::locate(Address address, const Region& relative_to) {
  return {relative_to.contains(address, 1), relative_to.is_freed(),
          describe_offset(static_cast<int64_t>(address - relative_to.address), relative_to.size,
                          relative_to.describe()),
          relative_to.places()};
}

Actors& Memory::actors() { return state_->actors; }

Serials Memory::enlist(Serials serials) {
  serials = actors().add(std::move(serials));
  const uint64_t end = serials.first + serials.count;
  if (end / kSweepInterval == serials.first / kSweepInterval || end < 2 * kSweepInterval) return serials;
  for (const std::shared_ptr<Region>& region : live_regions()) {
    if (const std::shared_ptr<Shadow> shadow = region->shadow())
      shadow->sweep(actors(), end - 2 * kSweepInterval);
  }
  return serials;
}

std::string describe_offset(int64_t offset, uint64_t size, const std::string& object) {
  const auto bytes = [](uint64_t count) {
    return count >= kLargestExactCount ? fmt::format("{:.1f} GiB", std::ldexp(count, -30))
                                       : fmt::format("{} byte{}", count, count == 1 ? "" : "s");
  };
  if (offset < 0)
    return fmt::format("{} before the start of {}", bytes(-static_cast<uint64_t>(offset)), object);
  if (offset == 0) return "at the start of " + object;
  if (std::cmp_less(offset, size)) return fmt::format("{} into {}", bytes(offset), object);
  if (std::cmp_equal(offset, size)) return "just past the end of " + object;
  return fmt::format("{} past the end of {}", bytes(offset - size), object);
}

}  // namespace heddle::check
