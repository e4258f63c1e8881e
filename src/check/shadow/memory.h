// The checker's view of global memory: what is allocated, which bytes have been written, and who touched
// them last. All of it is thread-safe.
#pragma once

#include <cstdint>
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
};

class Region;

class Memory {
 public:
  explicit Memory(Findings& findings);
  ~Memory();

  // It takes the place of any freed memory that it overlaps.
  void add(Allocation allocation);
  // Reports the accesses that `by` does not follow, unless it is null. The allocation is remembered.
  void free(device::Address address, const ActivityPointer& by);

  // An access by anything but a kernel, to allocated memory. Reports races.
  void access(const ActivityPointer& by, device::Address address, uint64_t size, device::Access access);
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

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace heddle::check
