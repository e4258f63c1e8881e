// Decides how loads and stores reach memory. Neighbouring loads through one address register form a
// group, which is checked once.
#pragma once

#include <optional>
#include <vector>

#include "jit/analysis/plan.h"
#include "jit/emit/strips.h"
#include "jit/runtime.h"

namespace heddle::jit {

// A warp's addresses as runs of lanes, each with a constant step from lane to lane.
struct Pieces {
  unsigned lanes = device::kWarpSize;
  int64_t stride = 0;
  bool are_same = false;  // as when each row of threads reads the same row of an array

  [[nodiscard]] unsigned count() const { return device::kWarpSize / lanes; }
  [[nodiscard]] unsigned distinct() const { return are_same ? 1 : count(); }
};

struct AccessGroup {
  ptx::Value base;               // the address, without its offset
  Shape shape;                   // of that
  std::optional<Pieces> pieces;  // if the accesses are regular enough to be inline
  std::vector<size_t> members;   // positions in the block
  std::vector<AccessPart> parts;
  AccessSite site{};
};

// The group that starts with the access at `position`. `taken` marks the loads of earlier groups.
AccessGroup find_access_group(const Plan& plan, const BasicBlock& block, size_t position, const Held& base,
                              const std::vector<bool>& taken = {});

// Whether an access whose addresses are in such pieces is worth being plain vector code.
bool can_be_inline(const Pieces& pieces, const ptx::Instruction& access, const AccessPart& part,
                   device::Space space);

// Whether an inline store can leave the bytes between those that it writes as they are.
bool can_store_some_lanes(device::Space space);

ptx::Value without_offset(ptx::Value address);

}  // namespace heddle::jit
