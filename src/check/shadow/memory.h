// The checker's view of global memory: what is allocated, which bytes have been written, and who touched
// them last. All of it is thread-safe.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "check/activity.h"
#include "check/findings.h"
#include "device/page_table.h"

namespace heddle::check {

struct Allocation {
  enum class Kind : uint8_t { Device, Pinned, Managed, Heap };  // Heap is what kernels' malloc hands out from

  device::Address address = 0;
  uint64_t size = 0;
  Kind kind = Kind::Device;
  std::string name;           // of a module's variable, as in the PTX
  bool is_defined = false;    // from the start, or by writes that Heddle does not see
  bool is_internal = false;   // the driver's own, such as a grid's workspace
  ActivityPointer made_by;    // if there is a call to show
  bool is_in_stream = false;  // only what follows `made_by` may use it
  std::shared_ptr<const report::Place> made_in_kernel;
};

// Such as "16 bytes past the end of `tile`".
std::string describe_offset(int64_t offset, uint64_t size, const std::string& object);

class Actors;
class Region;
struct Serials;
struct Visit;

class Memory {
 public:
  // `is_reserved` says whether an address is among those that allocations are made from.
  explicit Memory(Findings& findings, std::function<bool(device::Address)> is_reserved = nullptr);
  ~Memory();

  // It takes the place of any freed memory that it overlaps.
  void add(Allocation allocation);
  // Reports the accesses that `by` does not follow, unless it is null. The allocation is remembered.
  void free(device::Address address, const ActivityPointer& by);

  // An access by anything but a kernel, to allocated memory. Reports races, and defines what it writes.
  void access(const ActivityPointer& by, device::Address address, uint64_t size, device::Access access);
  // Whether that would find an access that it does not follow. It records and reports nothing.
  [[nodiscard]] bool would_race(const Activity& by, device::Address address, uint64_t size,
                                device::Access access) const;
  // These ignore addresses that are not allocated; such a source counts as defined.
  void define(device::Address address, uint64_t size);
  void copy_definedness(device::Address to, device::Address from, uint64_t size);
  [[nodiscard]] bool is_defined(device::Address address, uint64_t size) const;

  // Where an address is, such as "16 bytes past the end of a 400-byte device allocation".
  struct Whereabouts {
    bool is_inside = false;
    bool is_freed = false;
    std::string words;                  // empty if nothing is near
    std::vector<report::Place> places;  // where it was allocated and freed; neither is at fault
  };
  [[nodiscard]] Whereabouts locate(device::Address address) const;

  // The rest is for the checker of kernels.
  [[nodiscard]] bool is_reserved(device::Address address) const;
  // The allocation, live or freed, that holds the address. Null if there is none.
  [[nodiscard]] std::shared_ptr<Region> find(device::Address address) const;
  [[nodiscard]] std::shared_ptr<Region> nearest(device::Address address) const;
  [[nodiscard]] std::vector<std::shared_ptr<Region>> live_regions() const;
  [[nodiscard]] static Whereabouts locate(device::Address address, const Region& relative_to);
  // Reports a visit that does not follow the allocation in stream order.
  void check_birth(const Region& region, const Visit& visit);
  Actors& actors();
  Serials enlist(Serials serials);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace heddle::check
