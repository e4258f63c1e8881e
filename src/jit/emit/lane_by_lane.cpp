#include "jit/emit/lane_by_lane.h"

#include "jit/emit/emitted_loop.h"
#include "jit/emit/spread.h"

namespace heddle::jit {
namespace {

using device::ValueSlot;
using llvm::Value;
using ptx::Opcode;
using ptx::ValueKind;

// A turn must have this many gathers, and little else that depends on them.
constexpr size_t kFewestGathers = 2;
constexpr size_t kMostNodesForEach = 3;
// In bytes. The lists of later lanes mostly follow, but the host does not see one stream in them.
constexpr int64_t kNextWarp = 2048;

bool is_simple(const Subject& subject, const Node& node) {
  const ptx::Instruction& instruction = *node.instruction;
  if (node.guard || node.operation) return false;
  if (instruction.opcode == Opcode::Ld)
    return subject.space_of(instruction) == device::Space::Global && !is_strong_access(instruction);
  return instruction.opcode != Opcode::St && instruction.opcode != Opcode::Fence &&
         instruction.opcode != Opcode::CreatePolicy && !is_elementwise_move(instruction) &&
         std::ranges::none_of(instruction.values,
                              [](const auto& value) { return value.kind == ValueKind::Special; });
}

// The nodes to run lane by lane, by position, each with those of its values that the others need.
using Slice = std::map<size_t, IdSet>;

std::optional<Slice> find_slice(const Registers& registers) {
  const BasicBlock& block = registers.block;
  const Subject& subject = registers.plan.subject;
  Slice slice;
  std::map<RegisterId, std::pair<size_t, uint32_t>> from_slice;  // which value of which node
  const auto share = [&](RegisterId reg) {
    if (const auto found = from_slice.find(reg); found != from_slice.end())
      slice[found->second.first].add(found->second.second);
  };
  size_t gathers = 0;
  bool are_all_simple = true;
  for (size_t at = 0; at < block.nodes.size(); ++at) {
    const Node& node = block.nodes[at];
    const std::vector<ptx::Value>& values = node.instruction->values;
    are_all_simple &= is_simple(subject, node);
    const bool is_load = node.instruction->opcode == Opcode::Ld;
    bool belongs = is_load && registers.shapes(at).back().is_varying;
    node.for_each_use([&](RegisterId reg) { belongs |= from_slice.contains(reg); });
    for (size_t i = 0; i < values.size(); ++i) {
      if (node.writes(values[i]))
        belongs &= registers.shapes(at)[i].is_varying && values[i].type != ptx::Type::Pred;
    }
    if (!belongs || !are_all_simple) {
      node.for_each_use(share);
      node.for_each_definition([&](RegisterId reg) { from_slice.erase(reg); });
      continue;
    }
    slice[at];
    // Lanes that are side by side until they part are still near each other.
    gathers +=
        is_load && registers.plan.shapes_in(Version::Converged).of_block(registers.id)[at].back().is_varying
            ? 1
            : 0;
    for (uint32_t i = 0; i < values.size(); ++i) {
      if (node.writes(values[i])) from_slice[values[i].index] = {at, i};
    }
  }
  std::ranges::for_each(block.live_out, share);
  return gathers >= kFewestGathers && slice.size() <= gathers * kMostNodesForEach ? std::optional(slice)
                                                                                  : std::nullopt;
}

// An array that all the lanes index.
struct Table {
  Indexing indexing;
  Value* host;
  Value* count;  // of valid indices
};
using Tables = std::map<size_t, Table>;  // by the position of the load

Tables check_tables(Registers& registers, const Slice& slice) {
  Builder& ir = registers.code.ir;
  const std::vector<Node>& nodes = registers.block.nodes;
  Tables tables;
  for (const auto& [at, shared] : slice) {
    const std::optional<Indexing> indexing = registers.indexing(at);
    if (!indexing ||
        std::ranges::any_of(nodes, [&](const Node& node) { return node.defines(indexing->array.index); }))
      continue;
    const AccessSite site =
        find_access_group(registers.plan, registers.block, at, Whole{}, std::vector(nodes.size(), true)).site;
    if ((1U << indexing->shift) % site.alignment != 0) continue;
    const CheckedArray array = check_array(registers, site, *indexing);
    Value* count = ir.CreateAdd(ir.CreateLShr(array.last, indexing->shift), ir.getInt32(1));
    tables.emplace(at, Table{*indexing, array.host, ir.CreateSelect(array.is_valid, count, ir.getInt32(0))});
  }
  return tables;
}

// One turn of one lane. A node is emitted when something first needs it.
class Turn {
 public:
  Turn(Registers& registers, const Tables& tables, std::function<Value*(const ptx::Value&)> input,
       llvm::BasicBlock* before_loop, llvm::BasicBlock* give_up)
      : registers_(registers),
        ir_(registers.code.ir),
        nodes_(registers.block.nodes),
        tables_(tables),
        input_(std::move(input)),
        before_loop_(before_loop),
        give_up_(give_up),
        results_(nodes_.size()),
        taken_(nodes_.size()) {}

  // As it is kept just before the node at `end`.
  Value* read(const ptx::Value& source, size_t end) {
    for (size_t at = end; source.kind == ValueKind::Register && at-- > 0;) {
      const std::vector<ptx::Value>& values = nodes_[at].instruction->values;
      for (size_t i = values.size(); i-- > 0;) {
        if (nodes_[at].writes(values[i]) && values[i].index == source.index) return results_of(at)[i];
      }
    }
    return input_(source);
  }

  const Values& results_of(size_t at) {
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
    return results_[at] = lower_node(registers_, instruction, sources);
  }

 private:
  std::optional<PreparedWindow> prepare_before_loop(const AccessSite& site) {
    const Builder::InsertPointGuard here(ir_);
    ir_.SetInsertPoint(before_loop_->getTerminator());
    return prepare_window(registers_.code, site);
  }

  Checked check(const AccessGroup& group, const Scalars& base) {
    const size_t at = group.members[0];
    if (const auto table = tables_.find(at); table != tables_.end() && group.parts.size() == 1) {
      const auto& [indexing, host, count] = table->second;
      Value* index = registers_.adjust(indexing.index, read(indexing.index, at));
      return {ir_.CreatePtrAdd(host, ir_.CreateShl(ir_.CreateZExt(index, ir_.getInt64Ty()), indexing.shift)),
              ir_.CreateICmpULT(index, count)};
    }
    const std::optional<PreparedWindow> window = prepare_before_loop(group.site);
    const Checked checked = window ? window->check(ir_, ir_.CreateZExt(base.base[0], ir_.getInt64Ty()))
                                   : check_run(registers_, group, base, 0, group.site.extent);
    emit_prefetch(ir_, registers_.code.at(checked.host, kNextWarp));
    return checked;
  }

  void load_group(size_t first) {
    Code& code = registers_.code;
    const Scalars base =
        uniform_scalars(read(without_offset(address_operand(*nodes_[first].instruction)), first));
    const AccessGroup group = find_access_group(registers_.plan, registers_.block, first, base, taken_);
    const auto [host, is_valid] = check(group, base);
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

  Registers& registers_;
  Builder& ir_;
  const std::vector<Node>& nodes_;
  const Tables& tables_;
  std::function<Value*(const ptx::Value&)> input_;
  llvm::BasicBlock* before_loop_;
  llvm::BasicBlock* give_up_;
  std::vector<Values> results_;
  std::vector<bool> taken_;
};

// The registers that the block starts from, where a lane can read its own.
class Inputs {
 public:
  Inputs(Registers& registers, size_t last_node) : registers_(registers) {
    for (const Node& node : std::span(registers.block.nodes).first(last_node + 1)) {
      for (const ptx::Value& value : node.instruction->values) {
        if (value.kind != ValueKind::Register || !registers.block.live_in.contains(value.index) ||
            places_.contains(value.index))
          continue;
        Held held = registers.fetch(value);
        if (value.type == ptx::Type::Pred) {
          held = Masked{
              registers.mask_of({.kind = ValueKind::Register, .type = value.type, .index = value.index})};
        } else if (!shape_of(held).is_uniform() && !std::holds_alternative<ValueSlot>(held)) {
          held = registers.put_aside(registers.queue.read_whole(held));
        }
        places_.emplace(value.index, held);
      }
    }
  }

  Value* read(const ptx::Value& source, Value* lane) const {
    Builder& ir = registers_.code.ir;
    const Held held =
        source.kind == ValueKind::Register ? places_.at(source.index) : registers_.fetch(source);
    if (const auto* slot = std::get_if<ValueSlot>(&held))
      return registers_.code.load(ir.getIntNTy(8 * slot->bytes), registers_.code.at(*slot, lane));
    if (const auto* masked = std::get_if<Masked>(&held))
      return ir.CreateTrunc(ir.CreateLShr(masked->lanes, ir.CreateTrunc(lane, ir.getInt32Ty())),
                            ir.getInt1Ty());
    return std::get<Scalars>(held).base[0];
  }

 private:
  Registers& registers_;
  std::map<RegisterId, Held> places_;
};

}  // namespace

bool suits_lane_by_lane(const Plan& plan, BlockId id) {
  return plan.graph.blocks[id].diverges && !plan.subject.is_instrumented &&
         std::ranges::any_of(plan.innermost_loops, [&](const Loop& loop) {
           return loop.header == id && std::ranges::count(plan.graph.blocks[id].successors, loop.latch) != 0;
         });
}

std::optional<LaneByLane> load_lane_by_lane(Registers& registers) {
  const std::optional<Slice> slice = find_slice(registers);
  if (!slice) return std::nullopt;
  Code& code = registers.code;
  Builder& ir = code.ir;
  const Inputs inputs(registers, slice->rbegin()->first);
  const Tables tables = check_tables(registers, *slice);
  LaneByLane emitted{{}, code.new_block()};

  Value* active = ir.CreateZExt(registers.active, ir.getInt64Ty());
  llvm::BasicBlock* before_loop = ir.GetInsertBlock();
  EmittedLoop lanes(code);
  Value* left = lanes.carry(active);
  Value* lane = ir.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, left, ir.getTrue());
  Turn turn(
      registers, tables, [&](const ptx::Value& source) { return inputs.read(source, lane); }, before_loop,
      emitted.fallback);
  for (const auto& [at, shared] : *slice) {
    const Values results = turn.results_of(at);  // even if nothing needs them, since a load may fault
    auto& slots = emitted.results[at];
    for (const uint32_t value : shared)
      code.store(results[value], code.at(slots[value] = registers.slot_for(at, value), lane));
  }
  Value* rest = ir.CreateAnd(left, ir.CreateSub(left, ir.getInt64(1)));
  llvm::BasicBlock* done = code.new_block();
  code.leave_if(ir.CreateIsNull(rest), [&] { ir.CreateBr(done); });
  lanes.go_round({rest});
  ir.SetInsertPoint(done);
  return emitted;
}

}  // namespace heddle::jit
