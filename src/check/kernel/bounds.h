// Finds the object that an access is in, and reports the accesses that are in none.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>

#include "check/kernel/access.h"
#include "check/kernel/watch.h"
#include "check/shadow/region.h"

namespace heddle::check {

// Both are null for shared and local memory.
struct Target {
  Region* region = nullptr;
  Shadow* shadow = nullptr;
};

// An object as a report names it.
struct Object {
  std::string name;
  std::vector<report::Place> places;
};

class Bounds {
 public:
  explicit Bounds(Watch& watch) : watch_(watch) {}

  // Lets go of the allocations that it has been using.
  void forget() {
    recent_ = {};
    inside_ = {};
    opened_ = 0;
  }

  // Calls visit(run, target) for those that are in bounds.
  template <class Runs, class Visit>
  void admit(const WarpAccess& access, const Runs& runs, Visit visit) {
    has_refused = false;
    for (const Run& run : runs) {
      if (const std::optional<Target> target = find(access, run)) {
        visit(run, *target);
        continue;
      }
      for (const unsigned lane : device::EachLane(run.lanes)) {
        const Run own = run_of_lane(access, lane);
        const std::optional<Target> target = find(access, own);
        target ? visit(own, *target) : refuse(access, own);
      }
    }
  }

  // What holds a valid address.
  [[nodiscard]] Object object_at(device::Pointer pointer) const;
  [[nodiscard]] uint64_t object_id(device::Pointer pointer, const Target& target) const;
  // Whether it is in the part of shared memory that the system keeps for itself.
  [[nodiscard]] bool is_reserved(Address shared_address) const {
    const jit::KernelLayout& layout = watch_.kernel().layout;
    return device::in_block(shared_address, 0) < layout.dynamic_shared_start - layout.static_shared_bytes;
  }

  bool has_refused = false;  // some of the latest access

 private:
  struct Extent {
    Address start;
    uint64_t size;

    [[nodiscard]] bool contains(Address address, uint64_t bytes) const {
      return address - start < size && bytes <= size - (address - start);
    }
  };

  struct Opened {
    Extent extent;
    std::shared_ptr<Region> region;
    std::shared_ptr<Shadow> shadow;
  };

  std::optional<Target> find(const WarpAccess& access, const Run& run) {
    if (run.space == device::Space::Global) {
      for (const Opened& each : recent_) {
        if (each.extent.contains(run.address, run.bytes) && !each.region->is_freed())
          return Target{each.region.get(), each.shadow.get()};
      }
      return open(access, run);
    }
    const auto& [sources, extent] = inside_[access.split.instruction % inside_.size()];
    const bool is_known = run.space == device::Space::Shared && sources == &access.sources &&
                          extent.contains(run.address, run.bytes);
    return is_known || is_inside(access, run) ? std::optional(Target{}) : std::nullopt;
  }
  std::optional<Target> open(const WarpAccess& access, const Run& run);
  bool is_inside(const WarpAccess& access, const Run& run);
  [[nodiscard]] Extent extent_of(const SharedVariable& variable) const;
  [[nodiscard]] const SharedVariable* nearest_shared(Address address, const Sources& sources) const;
  [[nodiscard]] Extent local_extent(const WarpAccess& access, unsigned lane) const;

  // In bounds_report.cpp.
  void refuse(const WarpAccess& access, const Run& run);
  void refuse_global(const WarpAccess& access, const Run& run);
  [[nodiscard]] std::shared_ptr<Region> intended_region(const WarpAccess& access) const;
  [[nodiscard]] report::Finding describe(const WarpAccess& access, const Run& run,
                                         const std::string& where) const;

  Watch& watch_;
  std::array<Opened, 12> recent_{};
  size_t opened_ = 0;
  std::array<std::pair<const Sources*, Extent>, 127>
      inside_{};  // the shared variable that an instruction was last in
};

// The cell of a run, with no stamp yet.
inline Cell cell_of(const WarpAccess& access, const Run& run) {
  const Address ramp = run.is_ramp ? run.address >> access.traits.size_shift : 0;
  return {.lane = (device::first_lane(run.lanes) - ramp) % device::kWarpSize,
          .is_ramp = run.is_ramp,
          .has_company = run.has_company,
          .warp = access.split.warp_index,
          .writes = access.traits.writes,
          .is_strong = access.traits.is_strong(),
          .place = access.place};
}

}  // namespace heddle::check
