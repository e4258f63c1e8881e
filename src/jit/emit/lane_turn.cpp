#include "jit/emit/lane_turn.h"

#include "jit/emit/lane_array.h"
#include "jit/emit/nodes.h"

namespace heddle::jit {

using device::ValueSlot;
using llvm::Value;
using ptx::Opcode;
using ptx::ValueKind;

bool suits_one_lane(const Subject& subject, const Node& node) {
  const ptx::Instruction& instruction = *node.instruction;
  if (node.operation) return false;
  if (instruction.opcode == Opcode::Ld)
    return !node.guard && subject.space_of(instruction) == device::Space::Global &&
           !is_strong_access(instruction);
  return instruction.opcode != Opcode::St && instruction.opcode != Opcode::Fence &&
         instruction.opcode != Opcode::CreatePolicy &&
         std::ranges::none_of(instruction.values,
                              [](const auto& value) { return value.kind == ValueKind::Special; });
}

bool is_gather(const Plan& plan, BlockId id, size_t at) {
  return plan.graph.blocks[id].nodes[at].instruction->opcode == Opcode::Ld &&
         plan.shapes_in(Version::Converged).of_block(id)[at].back().is_varying;
}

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

Turn::Turn(const LaneLoop& lanes, BlockId id, llvm::BasicBlock* give_up, Input input, Shortcut shortcut)
    : lanes_(lanes),
      registers_(lanes.registers),
      ir_(registers_.code.ir),
      block_(registers_.plan.graph.blocks[id]),
      nodes_(block_.nodes),
      give_up_(give_up),
      input_(std::move(input)),
      shortcut_(std::move(shortcut)),
      results_(nodes_.size()),
      taken_(nodes_.size()) {}

Value* Turn::read(const ptx::Value& source, size_t end) {
  for (size_t at = end; source.kind == ValueKind::Register && at-- > 0;) {
    const std::vector<ptx::Value>& values = nodes_[at].instruction->values;
    for (size_t i = values.size(); i-- > 0;) {
      if (nodes_[at].writes(values[i]) && values[i].index == source.index) return results_of(at)[i];
    }
  }
  return input_(source);
}

const Values& Turn::results_of(size_t at) {
  if (!results_[at].empty()) return results_[at];
  const ptx::Instruction& instruction = *nodes_[at].instruction;
  if (instruction.opcode == Opcode::Ld) {
    load_group(at);
    return results_[at];
  }
  Values sources;
  for (const ptx::Value& value : instruction.values) {
    if (!value.is_destination) sources.push_back(read(value, at));
  }
  Values results;
  if (is_elementwise_move(instruction)) {
    for (size_t i = 0; i < sources.size(); ++i)
      results.push_back(registers_.adjust(instruction.values[sources.size() + i], sources[i]));
  } else {
    const auto leave_if = [this](Value* condition) { give_up_if(condition); };
    results = nodes_[at].guard ? lower_node(registers_, instruction, sources)
                               : lower_node(registers_, instruction, sources, leave_if);
  }
  if (const std::optional<ptx::Value>& guard = nodes_[at].guard) {
    Value* is_set = registers_.adjust(*guard, read(*guard, at));
    for (size_t i = 0; i < results.size(); ++i) {
      if (nodes_[at].writes(instruction.values[i]))
        results[i] = ir_.CreateSelect(is_set, results[i], read(instruction.values[i], at));
    }
  }
  return results_[at] = results;
}

Checked Turn::check(const AccessGroup& group) {
  if (const std::optional<Checked> quick = shortcut_ ? shortcut_(group) : std::nullopt) return *quick;
  Value* base = read(group.base, group.members[0]);
  if (const std::optional<ArrayPlace> place = find_array(lanes_, group.site, base))
    return check_element(lanes_, *place);
  const auto window = lanes_.loop.beforehand([&] { return prepare_window(registers_.code, group.site); });
  const Checked checked = window ? window->check(ir_, ir_.CreateZExt(base, ir_.getInt64Ty()))
                                 : check_run(registers_, group, uniform_scalars(base), 0, group.site.extent);
  prefetch_for_next_warp(registers_.code, checked.host);
  return checked;
}

void Turn::give_up_if(Value* condition) {
  registers_.code.leave_if(condition, [&] { ir_.CreateBr(give_up_); }, Odds::Rare);
}

void Turn::load_group(size_t first) {
  Code& code = registers_.code;
  const AccessGroup group = find_access_group(registers_.plan, block_, first, Scalars{}, taken_);
  const auto [host, is_valid] = check(group);
  give_up_if(ir_.CreateNot(is_valid));
  for (size_t index = 0; index < group.parts.size(); ++index) {
    const AccessPart& part = group.parts[index];
    const size_t at = group.members[index];
    taken_[at] = true;
    for (int64_t i = 0; i < part.elements; ++i) {
      Value* element = code.load(ir_.getIntNTy(8 * part.element_bytes),
                                 code.at(host, part.offset - group.site.lowest + i * part.element_bytes));
      results_[at].push_back(registers_.widen(nodes_[at].instruction->values[i], element));
    }
  }
}

void prefetch_for_next_warp(Code& code, Value* host) {
  constexpr int64_t kBytesAhead = 3072;
  emit_prefetch(code.ir, code.at(host, kBytesAhead));
}

}  // namespace heddle::jit
