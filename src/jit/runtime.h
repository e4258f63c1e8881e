// The functions that generated code calls, and the constant records that it passes them. A record has
// no pointers, so cached code needs no patching.
#pragma once

#include <cstddef>
#include <cstdint>

#include "device/access.h"
#include "device/operands.h"
#include "device/reduction.h"
#include "device/routine.h"
#include "jit/analysis/shape.h"

namespace heddle::jit {

// Followed by `values` ValueSlots.
struct OperationSite {
  uint32_t instruction;
  uint16_t values;
  uint16_t is_finish;
};

// The part of an address that is known at compile time; see Shape.
struct AddressPattern {
  device::Address offsets[device::kWarpSize];
  uint32_t overflow_distances[device::kWarpSize];
  uint64_t longest_distance;
  int64_t overflow_step;
};

// And the part that is not, which generated code leaves in scratch space.
struct AddressBases {
  device::Address base[kMaxRows];
  uint32_t headroom[kMaxRows];
};

inline constexpr size_t kMaxAccessElements = 8;

// One load or store.
struct AccessPart {
  int64_t offset;
  uint32_t instruction;
  uint8_t element_bytes;
  uint8_t elements;
  uint16_t is_signed;
  device::ValueSlot data[kMaxAccessElements];

  [[nodiscard]] uint32_t bytes() const { return element_bytes * elements; }
};

// Accesses through one address register. Followed by `parts` AccessParts.
struct AccessSite {
  device::ValueSlot address;  // the register; or its AddressBases, if there is a pattern
  int64_t lowest;             // of the parts' offsets
  uint32_t extent;            // from there to the end of the last
  uint16_t alignment;         // that the address plus `anchor` needs for all the parts to be aligned
  device::Space space;
  uint8_t row_lanes;  // how many lanes share a base
  int64_t anchor;
  // For staging: each run of `piece_lanes` lanes has `piece_bytes` of scratch space, `stride` to a lane.
  uint32_t staging;
  uint32_t piece_bytes;
  uint16_t piece_lanes;
  uint16_t stride;
  uint16_t parts;
  uint16_t window;  // the slot of the WindowCache that its check looks in

  static constexpr uint16_t kNoWindow = UINT16_MAX;
};

// An atomic on one number of global memory in each lane.
struct UpdateSite {
  device::ValueSlot operand;
  device::ValueSlot result;  // unless it is no destination
  device::Reduction reduction;
  uint16_t padding = 0;
};

// Returns whether the routine must yield.
bool heddle_operate(device::SplitState* split, const OperationSite* site, device::LaneMask lanes,
                    std::byte* frame, std::byte* scratch);

using AccessFunction = void(device::SplitState* split, const AccessSite* site, const AddressPattern* pattern,
                            device::LaneMask lanes, std::byte* frame, std::byte* scratch);

// Memory to registers, and back.
AccessFunction heddle_gather;
AccessFunction heddle_scatter;
// Copies what some inline loads need to scratch space, laid out as it is in memory. They read it from
// there when their one quick check has failed, which it also does for some valid accesses.
AccessFunction heddle_stage;

// For lanes whose addresses generated code has checked: those of lane l are at `host + offsets[l]`.
// `data` has `bytes` for each lane.
void heddle_write_lanes(std::byte* host, const uint32_t* offsets, device::LaneMask lanes,
                        const std::byte* data, uint32_t bytes);
void heddle_update_lanes(std::byte* host, const uint32_t* offsets, device::LaneMask lanes,
                         const UpdateSite* site, std::byte* frame, std::byte* scratch);
// For one lane, in global memory. Gives what that held.
uint32_t heddle_add_f32(uint32_t* host, uint32_t value);

uint64_t heddle_special_register(device::SplitState* split, uint32_t name, uint32_t number);

}  // namespace heddle::jit
