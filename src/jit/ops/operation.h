// Operations are the instructions that are written as ordinary C++ and called from generated code:
// those that are rare, long, or that reach beyond the warp's registers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "device/access.h"
#include "device/operands.h"
#include "ptx/instruction.h"

namespace heddle::device {
struct Split;
}

namespace heddle::jit {

// One execution of an instruction by some lanes of a warp. An operation writes only those lanes of its
// destinations. A destination may share storage with a source, so read before writing.
struct Call {
  const ptx::Instruction& instruction;
  device::Warp& warp;
  device::Split& split;
  device::LaneMask lanes;  // never empty; the guard has been applied
  device::Operands values;

  // An address operand is 64 bits wide, with its offset added. A negated predicate has been negated.
  [[nodiscard]] device::Lanes operand(size_t which, size_t element = 0) const {
    return values[instruction.operands[which].first + element];
  }
  [[nodiscard]] device::EachLane each_lane() const { return device::EachLane(lanes); }
  // An address operand in the instruction's first or second state space.
  [[nodiscard]] device::Pointer pointer(size_t which, unsigned lane, size_t space = 0) const;
};

enum class Effect : uint8_t {
  None,      // the results depend only on the lane's own sources
  Acts,      // touches memory or other state, or looks across lanes
  Senses,    // reads what other threads change, so a loop around it may be waiting for them
  Suspends,  // may leave its split waiting, as at a barrier; it cannot have a Meeting too
};

// Which lanes must arrive before an operation runs. It then runs once for all of them, even if they
// came by different paths.
enum class Meeting : uint8_t {
  None,
  Members,  // those in the member mask, which is the last operand
  Warp,     // all that have not exited, as for `.aligned` instructions
};

struct Operation {
  void (*run)(const Call&) = nullptr;
  Effect effect = Effect::None;
  Meeting meeting = Meeting::None;
  // If set, this writes the destinations once the warp goes on, and `run` writes none. It is given no
  // registers to read.
  void (*finish)(const Call&) = nullptr;
  // Set by those that act on nothing but registers and memory.
  bool is_plain = false;

  // Whether it may leave something behind in its warp, block or cluster, without ending a convoy.
  [[nodiscard]] bool leaves_state() const {
    return !is_plain && (effect == Effect::Acts || effect == Effect::Senses);
  }
};

// The operation for an instruction that has no inline lowering. Each family answers for its own.
std::optional<Operation> find_operation(const ptx::Instruction& instruction);

}  // namespace heddle::jit
