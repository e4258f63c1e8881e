// Shuffles, votes, matches and reductions across a warp (manual, sections 9.7.9.6 and 9.7.13).
#include <array>

#include "jit/ops/families.h"
#include "jit/ops/lanewise.h"

namespace heddle::jit {
namespace {

using device::kWarpSize;
using device::LaneMask;
using device::Lanes;
using ptx::Modifier;
using ptx::Opcode;

// Calls visit(group) for each set of lanes that share a member mask.
template <class Visit>
void for_each_group(const Call& call, Visit visit) {
  const Lanes members = call.values[call.values.count - 1];
  if (!call.instruction.has(Modifier::Sync) || members.is_uniform()) return visit(call.lanes);
  for (LaneMask left = call.lanes; left != 0;) {
    LaneMask group = 0;
    for (const unsigned lane : device::EachLane(left)) {
      if (members.get<LaneMask>(lane) == members.get<LaneMask>(device::first_lane(left)))
        group |= device::lane_bit(lane);
    }
    left &= ~group;
    visit(group);
  }
}

void set_all(const Lanes& destination, LaneMask lanes, uint32_t value) {
  for (const unsigned lane : device::EachLane(lanes)) destination.set(lane, value);
}

void set_predicate(const Call& call, size_t operand, LaneMask lanes, LaneMask values) {
  if (call.instruction.has_operand(operand)) call.operand(operand).set_mask(lanes, values);
}

template <Modifier kMode>
void shuffle(const Call& call) {
  const Lanes source = call.operand(2);
  const Lanes choice = call.operand(3);
  const Lanes bounds = call.operand(4);
  std::array<uint32_t, kWarpSize> values{};
  for (unsigned lane = 0; lane < kWarpSize; ++lane) values[lane] = source.get<uint32_t>(lane);
  const Lanes destination = call.operand(0);
  LaneMask in_range = 0;
  for (const unsigned own : call.each_lane()) {
    const int lane = static_cast<int>(own);
    const int b = choice.get<int>(own) & 31;
    const int segment = bounds.get<int>(own) >> 8 & 31;
    const int limit = (lane & segment) | (bounds.get<int>(own) & 31 & ~segment);
    int from = (lane & segment) | (b & ~segment);
    if constexpr (kMode == Modifier::Up) from = lane - b;
    if constexpr (kMode == Modifier::Down) from = lane + b;
    if constexpr (kMode == Modifier::Bfly) from = lane ^ b;
    const bool is_valid = kMode == Modifier::Up ? from >= limit : from <= limit;
    in_range |= static_cast<LaneMask>(is_valid) << own;
    destination.set(own, values[is_valid ? from : lane]);
  }
  set_predicate(call, 1, call.lanes, in_range);
}

void vote(const Call& call) {
  const LaneMask votes = call.operand(1).mask();
  for_each_group(call, [&](LaneMask group) {
    const LaneMask ballot = votes & group;
    if (call.instruction.has(Modifier::Ballot)) return set_all(call.operand(0), group, ballot);
    const bool holds = call.instruction.has(Modifier::Any)
                           ? ballot != 0
                           : ballot == group || (ballot == 0 && call.instruction.has(Modifier::Uni));
    call.operand(0).set_mask(group, holds ? group : 0);
  });
}

void match(const Call& call) {
  std::array<uint64_t, kWarpSize> values{};
  for (const unsigned lane : call.each_lane()) values[lane] = call.operand(2).bits(lane);
  for_each_group(call, [&](LaneMask group) {
    for (LaneMask left = group; left != 0;) {
      LaneMask peers = 0;
      for (unsigned lane = 0; lane < kWarpSize; ++lane)
        peers |= static_cast<LaneMask>(values[lane] == values[device::first_lane(left)]) << lane;
      peers &= group;
      left &= ~peers;
      set_all(call.operand(0), peers, call.instruction.has(Modifier::Any) || peers == group ? peers : 0);
      set_predicate(call, 1, peers, peers == group ? peers : 0);
    }
  });
}

uint32_t combine(Modifier operation, bool is_signed, uint32_t a, uint32_t b) {
  switch (operation) {
    case Modifier::Add: return a + b;
    case Modifier::And: return a & b;
    case Modifier::Or: return a | b;
    case Modifier::Xor: return a ^ b;
    default: return Integer{32, is_signed}.less(a, b) == (operation == Modifier::Min) ? a : b;
  }
}

void reduce(const Call& call) {
  const std::vector<Modifier>& modifiers = call.instruction.mnemonic->modifiers;
  const Modifier operation = modifiers[modifiers[0] == Modifier::Sync ? 1 : 0];
  const bool is_signed = ptx::is_signed(call.instruction.type());
  const Lanes source = call.operand(1);
  for_each_group(call, [&](LaneMask group) {
    auto result = source.get<uint32_t>(device::first_lane(group));
    for (const unsigned lane : device::EachLane(group & (group - 1)))
      result = combine(operation, is_signed, result, source.get<uint32_t>(lane));
    set_all(call.operand(0), group, result);
  });
}

void elect(const Call& call) {
  for_each_group(call, [&](LaneMask group) {
    set_all(call.operand(0), group, device::first_lane(group));
    set_predicate(call, 1, group, group & -group);
  });
}

void (*shuffle_of(const ptx::Instruction& instruction))(const Call&) {
  if (instruction.has(Modifier::Up)) return shuffle<Modifier::Up>;
  if (instruction.has(Modifier::Down)) return shuffle<Modifier::Down>;
  return instruction.has(Modifier::Bfly) ? shuffle<Modifier::Bfly> : shuffle<Modifier::Idx>;
}

}  // namespace

std::optional<Operation> find_collective_operation(const ptx::Instruction& instruction) {
  const auto collective = [&](void (*run)(const Call&)) {
    const Meeting meeting = instruction.has(Modifier::Sync) ? Meeting::Members : Meeting::None;
    return Operation{.run = run, .effect = Effect::Acts, .meeting = meeting, .is_plain = true};
  };
  switch (instruction.opcode) {
    case Opcode::Shfl: return collective(shuffle_of(instruction));
    case Opcode::Vote: return collective(vote);
    case Opcode::Match: return collective(match);
    case Opcode::Redux: return collective(reduce);
    case Opcode::Elect: return collective(elect);
    case Opcode::BarWarpSync: return collective([](const Call&) {});
    case Opcode::Activemask:
      return collective([](const Call& call) { set_all(call.operand(0), call.lanes, call.lanes); });
    default: return std::nullopt;
  }
}

}  // namespace heddle::jit
