#include "check/host/page_guard.h"

#include <sys/mman.h>

#include <algorithm>
#include <iterator>
#include <utility>

namespace heddle::check {
namespace {

using device::Address;

// Each closed range takes two of a process's 65,530 mappings, and a system call at every launch.
constexpr size_t kMostQuarantined = 4096;
constexpr size_t kMostWatched = 256;

bool protect(Address start, Address end, int protection) {
  return mprotect(reinterpret_cast<void*>(start), end - start, protection) == 0;
}

auto first_ending_after(auto& entries, Address address) {
  const auto next = entries.upper_bound(address);
  return next != entries.begin() && std::prev(next)->second.end > address ? std::prev(next) : next;
}

}  // namespace

PageGuard::Entries::iterator PageGuard::holder_of(Address address) {
  const auto found = first_ending_after(entries_, address);
  return found != entries_.end() && found->first <= address ? found : entries_.end();
}

void PageGuard::set(Entries::value_type& entry, State state) {
  if (std::exchange(entry.second.state, state) == state) return;
  protect(entry.first, entry.second.end, state == State::Open ? PROT_READ | PROT_WRITE : PROT_NONE);
}

void PageGuard::add(Address start, Address end) {
  const std::lock_guard lock(mutex_);
  for (auto old = first_ending_after(entries_, start); old != entries_.end() && old->first < end;) {
    set(*old, State::Open);
    live_.erase(old->first);
    watched_.erase(old->first);
    old = entries_.erase(old);
  }
  entries_[start].end = end;
  live_.insert(start);
  lowest_ = std::min(lowest_.load(), start);
  highest_ = std::max(highest_.load(), end);
}

void PageGuard::remove(Address address, bool quarantine) {
  const std::lock_guard lock(mutex_);
  const auto found = holder_of(address);
  if (found == entries_.end() || live_.erase(found->first) == 0) return;
  watched_.erase(found->first);
  set(*found, quarantine ? State::Freed : State::Open);
  if (!quarantine) {
    entries_.erase(found);
    return;
  }
  quarantine_.push_back(found->first);
  if (quarantine_.size() <= kMostQuarantined) return;
  if (const auto oldest = entries_.find(quarantine_.front());
      oldest != entries_.end() && !live_.contains(oldest->first)) {
    set(*oldest, State::Open);
    entries_.erase(oldest);
  }
  quarantine_.pop_front();
}

std::optional<PageGuard::Range> PageGuard::find(Address address) const {
  const std::lock_guard lock(mutex_);
  const auto found = first_ending_after(entries_, address);
  if (found == entries_.end() || found->first > address) return std::nullopt;
  return Range{found->first, found->second.end, !live_.contains(found->first)};
}

bool PageGuard::watch(Address start, uint64_t size) {
  const std::lock_guard lock(mutex_);
  const Address end = start + size;
  if (const auto holder = holder_of(start); holder != entries_.end()) start = holder->first;
  size_t count = 0;
  for (auto each = live_.lower_bound(start); each != live_.end() && *each < end && count < kMostWatched;
       ++each, ++count) {
    watched_.insert(*each);
  }
  return count != 0;
}

void PageGuard::close() {
  const std::lock_guard lock(mutex_);
  for (const Address start : watched_) {
    auto& entry = *entries_.find(start);
    if (entry.second.loans == 0) set(entry, State::Closed);
    entry.second.brief_openings.clear();
  }
}

void PageGuard::open_all() {
  const std::lock_guard lock(mutex_);
  for (const Address start : watched_) set(*entries_.find(start), State::Open);
}

void PageGuard::stand_down() {
  const std::lock_guard lock(mutex_);
  for (const Address start : std::exchange(watched_, {})) set(*entries_.find(start), State::Open);
}

void PageGuard::open(Address address) {
  const std::lock_guard lock(mutex_);
  const auto found = holder_of(address);
  if (found == entries_.end()) return;
  found->second.state = State::Ajar;  // the program may have protected it too
  set(*found, State::Open);
}

void PageGuard::open(Address start, Address end, device::Access most) {
  const std::lock_guard lock(mutex_);
  const auto found = holder_of(start);
  if (found == entries_.end() || found->second.state == State::Open) return;
  found->second.state = State::Ajar;
  if (!protect(start, end, most == device::Access::Write ? PROT_READ | PROT_WRITE : PROT_READ)) {
    set(*found, State::Open);  // the process has run out of mappings
  }
}

unsigned PageGuard::open_briefly(Address page) {
  open(page, page + kPageSize, device::Access::Write);
  const std::lock_guard lock(mutex_);
  const auto found = holder_of(page);
  return found != entries_.end() ? ++found->second.brief_openings[page] : 1;
}

void PageGuard::close_again(Address page) {
  const std::lock_guard lock(mutex_);
  const auto found = holder_of(page);
  if (found != entries_.end() && found->second.state == State::Ajar)
    protect(page, page + kPageSize, PROT_NONE);
}

bool PageGuard::lend(Address start, uint64_t size, int change) {
  const std::lock_guard lock(mutex_);
  bool is_watched = false;
  for (auto each = first_ending_after(entries_, start); each != entries_.end() && each->first < start + size;
       ++each) {
    int& loans = each->second.loans = std::max(0, each->second.loans + change);
    if (!watched_.contains(each->first)) continue;
    is_watched = true;
    set(*each, loans != 0 ? State::Open : State::Closed);
  }
  return is_watched;
}

}  // namespace heddle::check
