// The program's allocations as its calls see them. It keeps the shadow memory's list up to date, and finds
// invalid frees, leaks, and copies of memory that is not there.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string_view>

#include "check/activity.h"
#include "check/findings.h"
#include "check/shadow/memory.h"
#include "driver/memory/allocation.h"

namespace heddle::check {

// It is thread-safe.
class Ledger {
 public:
  Ledger(Memory& memory, Findings& findings) : memory_(memory), findings_(findings) {}

  void add(const driver::Allocation& allocation, const ActivityPointer& by, bool is_in_stream);
  // The program has asked for a free that takes effect in a stream's order.
  void queue_free(device::Address address, const ActivityPointer& by);
  // Returns false if it is not allocated.
  bool free(device::Address address, const ActivityPointer& by);
  // It is no leak, though nothing may free it.
  void excuse(device::Address address);
  // The same for the memory of pools and graphs, which a reset stands for though it does not free it.
  void excuse_pools();

  // Reports a free that the driver has refused.
  void report_refused_free(device::Address address, const Activity& call);
  // What is wrong with a range that the driver has refused, if it is in or near an allocation.
  [[nodiscard]] std::optional<report::Finding> explain_range(device::Address address, uint64_t size,
                                                             device::Access access,
                                                             const Activity& call) const;
  // Returns false, and reports it, if the memory was freed before its turn came.
  bool check_allocated(device::Address address, device::Access access, const Activity& user);
  // As Memory::locate, but memory counts as freed from the call on.
  [[nodiscard]] Memory::Whereabouts locate(device::Address address) const;

  void report_leaks();

 private:
  struct Entry {
    uint64_t size = 0;
    driver::MemoryKind kind = driver::MemoryKind::Device;
    driver::Origin origin = driver::Origin::Allocated;
    bool must_be_freed = false;
    ActivityPointer made_by;
    ActivityPointer freed_by;  // in a stream that has not come to it yet
  };

  [[nodiscard]] std::optional<std::pair<device::Address, Entry>> find(device::Address address) const;

  Memory& memory_;
  Findings& findings_;
  mutable std::mutex mutex_;
  std::map<device::Address, Entry> live_;
};

}  // namespace heddle::check
