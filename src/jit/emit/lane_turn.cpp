#include "jit/emit/lane_turn.h"

#include "jit/emit/nodes.h"
#include "jit/emit/spread.h"

namespace heddle::jit {

using device::ValueSlot;
using llvm::Value;
using ptx::Opcode;
using ptx::ValueKind;

bool suits_one_lane(const Subject& subject, const Node& node) {
  const ptx::Instruction& instruction = *node.instruction;
  if (node.guard || node.operation) return false;
  if (instruction.opcode == Opcode::Ld)
    return subject.space_of(instruction) == device::Space::Global && !is_strong_access(instruction);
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
      check_table(id, at, blocks);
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

void LaneInputs::check_table(BlockId id, size_t at, const IdSet& blocks) {
  Builder& ir = registers_.code.ir;
  const Plan& plan = registers_.plan;
  const BasicBlock& block = plan.graph.blocks[id];
  const auto indexing =
      find_indexing(plan.subject, block, plan.shapes_in(registers_.version).of_block(id), at);
  if (!indexing) return;
  const auto writes_array = [&](BlockId each) {
    return plan.graph.blocks[each].defines(indexing->array.index);
  };
  if (std::ranges::any_of(blocks, writes_array)) return;
  const AccessSite site =
      find_access_group(plan, block, at, Whole{}, std::vector(block.nodes.size(), true)).site;
  if ((1U << indexing->shift) % site.alignment != 0) return;
  const CheckedArray array = check_array(registers_, site, *indexing);
  Value* count = ir.CreateAdd(ir.CreateLShr(array.last, indexing->shift), ir.getInt32(1));
  tables.emplace(&block.nodes[at],
                 Table{*indexing, array.host, ir.CreateSelect(array.is_valid, count, ir.getInt32(0))});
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
  if (!is_elementwise_move(instruction)) return results_[at] = lower_node(registers_, instruction, sources);
  for (size_t i = 0; i < sources.size(); ++i)
    results_[at].push_back(registers_.adjust(instruction.values[sources.size() + i], sources[i]));
  return results_[at];
}

Checked Turn::check(const AccessGroup& group) {
  if (const std::optional<Checked> quick = shortcut_ ? shortcut_(group) : std::nullopt) return *quick;
  const size_t at = group.members[0];
  if (const auto table = lanes_.inputs.tables.find(&nodes_[at]);
      table != lanes_.inputs.tables.end() && group.parts.size() == 1) {
    const auto& [indexing, host, count] = table->second;
    Value* index = registers_.adjust(indexing.index, read(indexing.index, at));
    return {ir_.CreatePtrAdd(host, ir_.CreateShl(ir_.CreateZExt(index, ir_.getInt64Ty()), indexing.shift)),
            ir_.CreateICmpULT(index, count)};
  }
  Value* base = read(group.base, at);
  const auto window = lanes_.loop.beforehand([&] { return prepare_window(registers_.code, group.site); });
  const Checked checked = window ? window->check(ir_, ir_.CreateZExt(base, ir_.getInt64Ty()))
                                 : check_run(registers_, group, uniform_scalars(base), 0, group.site.extent);
  prefetch_for_next_warp(registers_.code, checked.host);
  return checked;
}

void Turn::load_group(size_t first) {
  Code& code = registers_.code;
  const AccessGroup group = find_access_group(registers_.plan, block_, first, Scalars{}, taken_);
  const auto [host, is_valid] = check(group);
  code.leave_if(ir_.CreateNot(is_valid), [&] { ir_.CreateBr(give_up_); }, Odds::Rare);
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
