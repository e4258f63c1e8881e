#include "jit/emit/lane_loop.h"

namespace heddle::jit {

using device::ValueSlot;
using llvm::Value;
using ptx::ValueKind;

LaneInputs::LaneInputs(Registers& registers, const IdSet& blocks, size_t nodes) : registers_(registers) {
  for (const BlockId id : blocks) {
    const BasicBlock& block = registers.plan.graph.blocks[id];
    for (size_t at = 0; at < std::min(nodes, block.nodes.size()); ++at) {
      for (const ptx::Value& value : block.nodes[at].instruction->values) place(value);
      if (block.nodes[at].guard) place(*block.nodes[at].guard);
    }
    place(block.condition);
  }
}

// Puts it where a lane can read its own.
void LaneInputs::place(const ptx::Value& value) {
  if (value.kind != ValueKind::Register || !registers_.block.live_in.contains(value.index) ||
      places_.contains(value.index))
    return;
  Held held = registers_.fetch(value);
  if (value.type == ptx::Type::Pred) {
    held =
        Masked{registers_.mask_of({.kind = ValueKind::Register, .type = value.type, .index = value.index})};
  } else if (!shape_of(held).is_uniform() && !std::holds_alternative<ValueSlot>(held)) {
    held = registers_.put_aside(registers_.queue.read_whole(held));
  }
  if (const auto* slot = std::get_if<ValueSlot>(&held))
    registers_.code.for_single_loads(registers_.code.at(*slot), slot->bytes);
  places_.emplace(value.index, held);
}

Value* LaneInputs::read(const ptx::Value& source, Value* lane) const {
  Builder& ir = registers_.code.ir;
  const Held held = source.kind == ValueKind::Register ? places_.at(source.index) : registers_.fetch(source);
  if (const auto* slot = std::get_if<ValueSlot>(&held))
    return registers_.code.load(ir.getIntNTy(8 * slot->bytes), registers_.code.at(*slot, lane));
  if (const auto* masked = std::get_if<Masked>(&held))
    return ir.CreateTrunc(ir.CreateLShr(masked->lanes, ir.CreateTrunc(lane, ir.getInt32Ty())),
                          ir.getInt1Ty());
  return std::get<Scalars>(held).base[0];
}

bool LaneInputs::is_uniform(const Value* value) const {
  return std::ranges::any_of(places_, [&](const auto& place) {
    const auto* scalars = std::get_if<Scalars>(&place.second);
    return scalars != nullptr && scalars->base[0] == value;
  });
}

LaneLoop::LaneLoop(Registers& all, const IdSet& blocks, size_t nodes)
    : registers(all),
      give_up(all.code.new_block()),
      inputs(all, blocks, nodes),
      active(all.code.ir.CreateZExt(all.active, all.code.ir.getInt64Ty())),
      loop(all.code),
      lanes_left(loop.carry(active)),
      lane(all.code.ir.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, lanes_left, all.code.ir.getTrue())) {}

void LaneLoop::finish() {
  Builder& ir = registers.code.ir;
  Value* rest = ir.CreateAnd(lanes_left, ir.CreateSub(lanes_left, ir.getInt64(1)));
  loop.repeat_while(ir.CreateIsNotNull(rest), {rest});
}

}  // namespace heddle::jit
