// Protects the pages of pinned, registered and managed memory, so that the host's accesses to them fault.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "device/page_table.h"

namespace heddle::check {

// It is thread-safe. Its ranges are whole pages, which are readable and writable unless it has closed them.
class PageGuard {
 public:
  static constexpr uint64_t kPageSize = 4096;

  struct Range {
    device::Address start = 0;
    device::Address end = 0;
    bool is_freed = false;
  };

  void add(device::Address start, device::Address end);
  // Of the range that holds the address. A quarantined one stays closed until it is opened or added again.
  void remove(device::Address address, bool quarantine);
  [[nodiscard]] std::optional<Range> find(device::Address address) const;
  // Quick, and takes no lock.
  [[nodiscard]] bool may_hold(device::Address start, uint64_t size) const {
    return start < highest_ && start + size > lowest_;
  }

  // Chooses what close() closes: the ranges that overlap this one. Returns whether there are any.
  bool watch(device::Address start, uint64_t size);
  void close();
  // Opens all but freed memory, until the next close().
  void open_all();
  // The same, and nothing is chosen any more.
  void stand_down();

  // The whole range that holds the address.
  void open(device::Address address);
  // Some pages of one range, until the next close().
  void open(device::Address start, device::Address end, device::Access most);
  // Opens a page for one instruction. Returns how often that has been done since close().
  unsigned open_briefly(device::Address page);
  void close_again(device::Address page);

  // Keeps the ranges that overlap a buffer open while the operating system uses it. Returns whether one of
  // them is being watched.
  bool lend(device::Address start, uint64_t size, int change);

 private:
  enum class State : uint8_t { Open, Ajar, Closed, Freed };

  struct Entry {
    device::Address end = 0;
    State state = State::Open;
    int loans = 0;
    std::map<device::Address, unsigned> brief_openings;
  };
  using Entries = std::map<device::Address, Entry>;

  Entries::iterator holder_of(device::Address address);
  static void set(Entries::value_type& entry, State state);

  mutable std::mutex mutex_;
  Entries entries_;
  std::set<device::Address> live_;
  std::set<device::Address> watched_;
  std::deque<device::Address> quarantine_;
  std::atomic<device::Address> lowest_ = UINT64_MAX;
  std::atomic<device::Address> highest_ = 0;
};

}  // namespace heddle::check
