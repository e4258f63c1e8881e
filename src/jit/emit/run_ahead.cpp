#include "jit/emit/run_ahead.h"

#include "jit/emit/emitted_loop.h"
#include "jit/emit/nodes.h"
#include "jit/emit/spread.h"

namespace heddle::jit {
namespace {

using device::ValueSlot;
using llvm::Value;
using ptx::Opcode;
using ptx::ValueKind;

// A turn must have this many gathers to pay for each lane's mispredicted exit, and little else.
constexpr size_t kFewestGathers = 4;
constexpr size_t kMostNodesForEach = 5;
// In bytes. The lists of later lanes mostly follow, but the host does not see one stream in them.
constexpr int64_t kNextWarp = 2048;
// So that a long loop is still preempted.
constexpr uint32_t kMostTurns = 256;

// Which of the block's successors leads straight back to it.
std::optional<size_t> find_way_round(const Graph& graph, BlockId id) {
  const BasicBlock& block = graph.blocks[id];
  for (size_t edge = 0; edge < 2 && block.ending == BasicBlock::Ending::Branch; ++edge) {
    if (!is_block(block.successors[edge])) continue;
    const BasicBlock& latch = graph.blocks[block.successors[edge]];
    if (latch.ending == BasicBlock::Ending::Latch && latch.successors[0] == id && latch.nodes.empty() &&
        latch.out_of_fuel == device::Yield::Preempted) {
      return edge;
    }
  }
  return std::nullopt;
}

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

// The registers that go from turn to turn, if the loop suits.
std::optional<IdSet> find_carried(Registers& registers) {
  const BasicBlock& block = registers.block;
  const Subject& subject = registers.plan.subject;
  IdSet carried;
  IdSet from_memory;
  size_t gathers = 0;
  for (size_t at = 0; at < block.nodes.size(); ++at) {
    const Node& node = block.nodes[at];
    if (!is_simple(subject, node)) return std::nullopt;
    bool needs_load = node.instruction->opcode == Opcode::Ld;
    gathers += needs_load && registers.shapes(at).back().is_varying ? 1 : 0;
    node.for_each_use([&](RegisterId reg) { needs_load |= from_memory.contains(reg); });
    node.for_each_definition([&](RegisterId reg) {
      if (block.live_in.contains(reg)) carried.add(reg);
      if (needs_load) from_memory.add(reg);
    });
  }
  const auto has_own_home = [&](RegisterId reg) {
    return registers.plan.shapes_in(registers.version).of_register(reg).is_varying &&
           subject.register_bits(reg) != 1;
  };
  // Lanes that chase pointers do better together, since their misses then overlap.
  const bool suits = gathers >= kFewestGathers && block.nodes.size() <= gathers * kMostNodesForEach &&
                     !from_memory.contains(block.condition.index) &&
                     std::ranges::all_of(carried, has_own_home);
  return suits ? std::optional(carried) : std::nullopt;
}

// An array that all the lanes index, in every turn.
struct Table {
  Indexing indexing;
  Value* host;
  Value* count;  // of valid indices
};
using Tables = std::map<size_t, Table>;  // by the position of the load

Tables check_tables(Registers& registers) {
  Builder& ir = registers.code.ir;
  const std::vector<Node>& nodes = registers.block.nodes;
  Tables tables;
  for (size_t at = 0; at < nodes.size(); ++at) {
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
       llvm::BasicBlock* give_up)
      : registers_(registers),
        ir_(registers.code.ir),
        nodes_(registers.block.nodes),
        tables_(tables),
        input_(std::move(input)),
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

  // A load that nothing needs may still fault.
  void finish() {
    for (size_t at = 0; at < nodes_.size(); ++at) results_of(at);
  }

 private:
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

  Checked check(const AccessGroup& group, const Scalars& base) {
    const size_t at = group.members[0];
    if (const auto table = tables_.find(at); table != tables_.end() && group.parts.size() == 1) {
      const auto& [indexing, host, count] = table->second;
      Value* index = registers_.adjust(indexing.index, read(indexing.index, at));
      return {ir_.CreatePtrAdd(host, ir_.CreateShl(ir_.CreateZExt(index, ir_.getInt64Ty()), indexing.shift)),
              ir_.CreateICmpULT(index, count)};
    }
    const Checked checked = check_run(registers_, group, base, 0, group.site.extent);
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
  llvm::BasicBlock* give_up_;
  std::vector<Values> results_;
  std::vector<bool> taken_;
};

class LaneByLane {
 public:
  LaneByLane(Registers& registers, IdSet carried, size_t way_round)
      : registers_(registers),
        code_(registers.code),
        ir_(registers.code.ir),
        carried_(std::move(carried)),
        way_round_(way_round) {}

  void emit() {
    lay_out_inputs();
    tables_ = check_tables(registers_);
    EmittedLoop lanes(code_);
    Value* left = lanes.carry(registers_.active);
    Value* lane = ir_.CreateZExt(ir_.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, left, ir_.getTrue()),
                                 ir_.getInt64Ty());
    const auto place_of = [&](const ValueSlot& slot) {
      return ir_.CreateGEP(ir_.getIntNTy(8 * slot.bytes), code_.at(slot), lane);
    };
    for (const auto& [reg, slot] : slots_)
      values_[reg] = code_.load(ir_.getIntNTy(8 * slot.bytes), place_of(slot));
    for (const auto& [reg, mask] : masks_)
      values_[reg] =
          ir_.CreateTrunc(ir_.CreateLShr(mask, ir_.CreateTrunc(lane, ir_.getInt32Ty())), ir_.getInt1Ty());

    Value* turns = emit_turns();
    for (const RegisterId reg : carried_) code_.store(values_[reg], place_of(slots_.at(reg)));
    constexpr size_t kFuel = offsetof(device::SplitState, fuel);
    code_.store_word(ir_.CreateSub(code_.load_word(code_.split, kFuel), ir_.CreateLShr(turns, 5)),
                     code_.split, kFuel);
    Value* rest = ir_.CreateAnd(left, ir_.CreateSub(left, ir_.getInt32(1)));
    llvm::BasicBlock* done = code_.new_block();
    code_.leave_if(ir_.CreateIsNull(rest), [&] { ir_.CreateBr(done); });
    lanes.go_round({rest});
    ir_.SetInsertPoint(done);
  }

 private:
  // Puts each register that the loop starts from where a lane can read its own value.
  void lay_out_inputs() {
    for (const Node& node : registers_.block.nodes) {
      for (const ptx::Value& value : node.instruction->values) {
        const RegisterId reg = value.index;
        if (value.kind != ValueKind::Register || !registers_.block.live_in.contains(reg)) continue;
        const Held held = registers_.fetch(value);
        if (shape_of(held).is_uniform()) {
          values_[reg] = std::get<Scalars>(held).base[0];
        } else if (registers_.plan.subject.register_bits(reg) == 1) {
          masks_[reg] =
              registers_.mask_of({.kind = ValueKind::Register, .type = ptx::Type::Pred, .index = reg});
        } else if (!slots_.contains(reg)) {
          const auto* home = std::get_if<ValueSlot>(&held);
          slots_[reg] = home != nullptr ? *home : registers_.put_aside(registers_.queue.read_whole(held));
        }
      }
    }
  }

  // Leaves the registers as they are at the start of the first turn that is not taken. Gives how many were.
  Value* emit_turns() {
    const BasicBlock& block = registers_.block;
    EmittedLoop loop(code_);
    Value* turns = loop.carry(ir_.getInt32(0));
    for (const RegisterId reg : carried_) values_[reg] = loop.carry(values_[reg]);
    llvm::BasicBlock* stop = code_.new_block();
    Turn turn(
        registers_, tables_,
        [&](const ptx::Value& source) {
          return source.kind == ValueKind::Register ? values_.at(source.index)
                                                    : std::get<Scalars>(registers_.fetch(source)).base[0];
        },
        stop);
    Value* is_taken = registers_.adjust(block.condition, turn.read(block.condition, block.nodes.size()));
    code_.leave_if(way_round_ == 0 ? ir_.CreateNot(is_taken) : is_taken, [&] { ir_.CreateBr(stop); });
    code_.leave_if(
        ir_.CreateICmpEQ(turns, ir_.getInt32(kMostTurns)), [&] { ir_.CreateBr(stop); }, Odds::Rare);
    turn.finish();
    Values next{ir_.CreateAdd(turns, ir_.getInt32(1))};
    for (const RegisterId reg : carried_)
      next.push_back(turn.read({.kind = ValueKind::Register, .index = reg}, block.nodes.size()));
    const Values phis = loop.go_round(next);
    for (size_t i = 0; i < carried_.size(); ++i) values_[carried_[i]] = phis[i + 1];
    ir_.SetInsertPoint(stop);
    return phis[0];
  }

  Registers& registers_;
  Code& code_;
  Builder& ir_;
  IdSet carried_;
  size_t way_round_;
  Tables tables_;
  std::map<RegisterId, ValueSlot> slots_;
  std::map<RegisterId, Value*> masks_;
  std::map<RegisterId, Value*> values_;  // of the current lane
};

}  // namespace

void run_lanes_ahead(Registers& registers, BlockId id) {
  const std::optional<size_t> way_round = find_way_round(registers.plan.graph, id);
  if (!way_round || !registers.block.diverges || registers.plan.subject.is_instrumented) return;
  if (std::optional<IdSet> carried = find_carried(registers))
    LaneByLane(registers, std::move(*carried), *way_round).emit();
}

}  // namespace heddle::jit
