// Carries taints between registers and memory, and reports undefined values where they are used.
#pragma once

#include <array>
#include <vector>

#include "check/kernel/bounds.h"
#include "check/shadow/taint.h"

namespace heddle::check {

class Undefined {
 public:
  Undefined(Watch& watch, const Bounds& bounds) : watch_(watch), bounds_(bounds) {}

  void start();
  // A function's local variables begin undefined.
  void enter(const jit::Call& call);
  void copy_local(const device::Warp& warp, LaneMask lanes, uint32_t to, uint32_t from, uint32_t bytes);

  // Whether a run may hold undefined bytes. `was_defined` is what Races::add said.
  bool may_be_undefined(const WarpAccess& access, const Run& run, bool was_defined);
  // Of up to 8 bytes of a lane's access. The first read of undefined bytes becomes their origin.
  Taint read(const WarpAccess& access, const Run& run, const Target& target, unsigned lane, uint32_t offset,
             unsigned size);
  // Races::add has defined global memory already.
  void define(const device::Warp& warp, const Run& run);
  void write(const WarpAccess& access, const Run& run, const Target& target, unsigned lane, uint32_t offset,
             unsigned size, Taint taint);

  // What a shuffle reads from a lane that is not taking part.
  Taint of_absent_lane(const jit::Call& call, PlaceId place);
  void report(const device::Warp& warp, unsigned lane, PlaceId place, Taint taint, Use use);

 private:
  // The latest time that a place read undefined bytes.
  struct Origin {
    device::Pointer pointer;  // generic for a shuffle
    const device::Warp* warp;
    unsigned lane;
  };

  TaintedWords words(const device::Warp& warp, device::Pointer pointer, unsigned lane);

  Watch& watch_;
  const Bounds& bounds_;
  std::vector<std::vector<Taint>> shared_;  // by rank
  std::vector<std::vector<Taint>> local_;   // by warp of the cluster, and interleaved as the memory is
  std::array<Origin, 1U << kPlaceBits> origins_{};
};

}  // namespace heddle::check
