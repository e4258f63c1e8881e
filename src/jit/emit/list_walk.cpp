#include "jit/emit/list_walk.h"

#include "jit/emit/list_cursor.h"
#include "jit/emit/remainder.h"

namespace heddle::jit {
namespace {

using llvm::Value;

// A lane's registers at one point. Those that it lacks are as they were at the region's start.
using State = std::map<RegisterId, llvm::TrackingVH<Value>>;

ptx::Value as_source(RegisterId reg) { return {.kind = ptx::ValueKind::Register, .index = reg}; }

device::ValueSlot make_slot(Registers& registers, RegisterId reg) {
  return registers.temporary(registers.plan.subject.register_bits(reg), registers.position);
}

// The way of one lane through a region.
class Walk {
 public:
  Walk(const LaneLoop& lanes, const ListRegion& region)
      : lanes_(lanes),
        region_(region),
        plan_(lanes.registers.plan),
        blocks_(plan_.graph.blocks),
        code_(lanes.registers.code),
        ir_(code_.ir) {}

  // Leaves the builder at the exit, and gives the outputs.
  Values emit() {
    for (const RegisterId reg : region_.written) {
      if (blocks_[region_.blocks[0]].live_in.contains(reg)) read(as_source(reg));
    }
    ir_.CreateBr(edge_to(region_.blocks[0]));
    for (const BlockId id : region_.blocks) {
      if (blocks_[id].ending == BasicBlock::Ending::Latch) continue;
      arrive_at(id);
      region_.is_loop(id) ? emit_loop(id) : emit_block(id);
    }
    arrive_at(region_.exit);
    Values outputs;
    for (const RegisterId reg : region_.outputs) outputs.push_back(state_.at(reg));
    return outputs;
  }

 private:
  struct Entrance {
    llvm::BasicBlock* start = nullptr;
    std::vector<std::pair<llvm::BasicBlock*, State>> edges;
  };

  // A list in the current turn.
  struct Place {
    Value* offset;
    llvm::Instruction* test;  // against the room
  };
  using Places = std::map<std::pair<Value*, int64_t>, Place>;  // by the first offset and the step

  llvm::BasicBlock* edge_to(BlockId id) {
    Entrance& entrance = entrances_[id];
    if (entrance.start == nullptr) entrance.start = code_.new_block();
    entrance.edges.emplace_back(ir_.GetInsertBlock(), state_);
    return entrance.start;
  }

  void arrive_at(BlockId id) {
    const Entrance& entrance = entrances_.at(id);
    ir_.SetInsertPoint(entrance.start);
    state_.clear();
    for (const RegisterId reg : blocks_[id].live_in) {
      Values values;
      for (const auto& [from, state] : entrance.edges) {
        if (state.contains(reg)) values.push_back(state.at(reg));
      }
      if (values.size() < entrance.edges.size()) continue;
      state_[reg] = llvm::all_equal(values) ? values[0] : merge(entrance, reg, values);
    }
  }

  Value* merge(const Entrance& entrance, RegisterId reg, const Values& values) {
    auto* phi = llvm::PHINode::Create(host_type(reg), values.size(), "", entrance.start->begin());
    for (size_t i = 0; i < values.size(); ++i) {
      llvm::BasicBlock* from = entrance.edges[i].first;
      phi->addIncoming(llvm::IRBuilder<>(from->getTerminator()).CreateBitCast(values[i], phi->getType()),
                       from);
    }
    return ir_.CreateBitCast(phi, values[0]->getType());
  }

  // This decides which kind of the host's registers it lives in.
  [[nodiscard]] llvm::Type* host_type(RegisterId reg) const {
    if (plan_.subject.registers[reg] == ptx::Type::F32) return ir_.getFloatTy();
    if (plan_.subject.registers[reg] == ptx::Type::F64) return ir_.getDoubleTy();
    return ir_.getIntNTy(plan_.subject.register_bits(reg));
  }

  Value* read(const ptx::Value& source) {
    if (source.kind != ptx::ValueKind::Register) return lanes_.input(source);
    if (!state_.contains(source.index)) state_[source.index] = lanes_.input(source);
    return state_[source.index];
  }

  // Gives whether the block takes its first edge, if it has two.
  Value* run(BlockId id, llvm::BasicBlock* give_up, Turn::Shortcut shortcut = nullptr) {
    const BasicBlock& block = blocks_[id];
    const size_t end = block.nodes.size();
    Turn turn(lanes_, id, give_up, std::bind_front(&Walk::read, this), std::move(shortcut));
    for (size_t at = 0; at < end; ++at) {
      // Even if nothing needs it, since a load may fault.
      if (block.nodes[at].instruction->opcode == ptx::Opcode::Ld) turn.results_of(at);
    }
    State results;
    for (const RegisterId reg : block.live_out) {
      if (block.defines(reg)) results[reg] = turn.read(as_source(reg), end);
    }
    Value* is_taken = block.ending == BasicBlock::Ending::Branch
                          ? lanes_.registers.adjust(block.condition, turn.read(block.condition, end))
                          : nullptr;
    for (const auto& [reg, value] : results) state_[reg] = value;
    return is_taken;
  }

  void emit_block(BlockId id) {
    const std::vector<BlockId>& successors = blocks_[id].successors;
    Value* is_taken = run(id, lanes_.give_up);
    if (is_taken == nullptr) {
      ir_.CreateBr(edge_to(successors[0]));
      return;
    }
    if (const std::optional<Remainder> remainder = find_remainder(plan_, region_, id))
      try_without_branches(*remainder, remainder->skipping_edge == 0 ? is_taken : ir_.CreateNot(is_taken));
    ir_.CreateCondBr(is_taken, edge_to(successors[0]), edge_to(successors[1]));
  }

  // Loads all that a loop reads, and gives a turn for the addresses at which its lists start.
  Turn prepare_loop(BlockId header) {
    const BasicBlock& block = blocks_[header];
    for (const Node& node : block.nodes) {
      node.for_each_use([&](RegisterId reg) {
        if (block.live_in.contains(reg)) read(as_source(reg));
      });
    }
    if (block.live_in.contains(block.condition.index)) read(block.condition);
    return {lanes_, header, nullptr, [this, state = state_](const ptx::Value& source) -> Value* {
              if (source.kind == ptx::ValueKind::Register) return state.at(source.index);
              return lanes_.input(source);
            }};
  }

  // Checks an offset, or makes the check of a list that goes beside this one do for both.
  Checked check_place(Place& place, Value* array, Value* room) {
    Value* is_valid = ir_.getTrue();
    if (place.test == nullptr) {
      is_valid = place.test = ir_.Insert(new llvm::ICmpInst(llvm::CmpInst::ICMP_ULT, place.offset, room));
    } else {
      place.test->setOperand(1, lanes_.loop.beforehand([&] {
        return ir_.CreateBinaryIntrinsic(llvm::Intrinsic::umin, place.test->getOperand(1), room);
      }));
    }
    return {ir_.CreatePtrAdd(array, place.offset), is_valid};
  }

  void emit_loop(BlockId header) {
    const BasicBlock& block = blocks_[header];
    const Steps steps(plan_.subject, block);
    Turn first_turn = prepare_loop(header);
    EmittedLoop loop(code_);
    IdSet carried;
    for (auto& [reg, value] : state_) {
      if (!block.defines(reg) || !block.live_in.contains(reg)) continue;
      carried.add(reg);
      Value* first = loop.beforehand([&] { return ir_.CreateBitCast(value, host_type(reg)); });
      value = ir_.CreateBitCast(loop.carry(first), value->getType());
    }
    Places places;
    Values next_offsets;
    Value* is_taken = run(header, lanes_.give_up, [&](const AccessGroup& group) -> std::optional<Checked> {
      const std::optional<int64_t> step = find_short_step(steps, group.base, group.members[0]);
      if (!step) return std::nullopt;
      const auto list = loop.beforehand([&] {
        return start_list(lanes_, group.site, first_turn.read(group.base, group.members[0]), *step);
      });
      if (!list) return std::nullopt;
      Place& place = places[{list->offset, *step}];
      if (place.offset == nullptr) {
        place.offset = loop.carry(list->offset);
        next_offsets.push_back(ir_.CreateAdd(place.offset, ir_.getInt64(*step)));
      }
      const Checked checked = check_place(place, list->array, list->room);
      prefetch_for_next_warp(code_, checked.host);
      return checked;
    });
    Values next;
    for (const RegisterId reg : carried) next.push_back(ir_.CreateBitCast(state_.at(reg), host_type(reg)));
    next.append(next_offsets);
    const size_t way_out = way_out_of_list(plan_.graph, header);
    loop.repeat_while(way_out == 0 ? ir_.CreateNot(is_taken) : is_taken, next);
    ir_.CreateBr(edge_to(block.successors[way_out]));
  }

  // The host cannot predict a remainder's length, so it runs the most turns that there can be, and keeps what
  // the right one left. If a check fails, perhaps in a turn that the lane does not take, or if there are more
  // turns, the builder is left with nothing changed.
  void try_without_branches(const Remainder& remainder, Value* skips) {
    const State at_start = state_;
    llvm::BasicBlock* give_up = code_.new_block();
    for (const BlockId id : remainder.before) run(id, give_up);
    Value* count = read(as_source(remainder.counter));
    if (remainder.counts_up) count = ir_.CreateNeg(count);
    Value* is_unexpected =
        ir_.CreateOr(ir_.CreateICmpUGT(count, Lowering::integer(count, remainder.most_turns)),
                     ir_.CreateXor(ir_.CreateIsNull(count), skips));
    code_.leave_if(is_unexpected, [&] { ir_.CreateBr(give_up); }, Odds::Rare);

    std::vector<State> outcomes = run_all_turns(remainder, give_up);
    outcomes.insert(outcomes.begin(), at_start);
    state_ = at_start;
    for (const RegisterId reg : blocks_[remainder.meeting].live_in) {
      if (region_.written.contains(reg)) state_[reg] = choose(reg, outcomes, count);
    }
    ir_.CreateBr(edge_to(remainder.meeting));
    ir_.SetInsertPoint(give_up);
    state_ = at_start;
  }

  // Gives what a lane would take to the meeting after each turn.
  std::vector<State> run_all_turns(const Remainder& remainder, llvm::BasicBlock* give_up) {
    const Steps steps(plan_.subject, blocks_[remainder.header]);
    Turn first_turn = prepare_loop(remainder.header);
    Places places;
    std::map<size_t, Value*> starts;  // by the position of the first load
    std::vector<State> outcomes;
    for (int64_t turn = 0; turn < remainder.most_turns; ++turn) {
      run(remainder.header, give_up, [&](const AccessGroup& group) -> std::optional<Checked> {
        const size_t at = group.members[0];
        const int64_t step = find_short_step(steps, group.base, at).value_or(0);
        if (starts.contains(at)) return Checked{code_.at(starts[at], turn * step), ir_.getTrue()};
        if (turn != 0 || step <= 0) return std::nullopt;
        const auto list = start_list(lanes_, group.site, first_turn.read(group.base, at), step);
        if (!list) return std::nullopt;
        Value* room = lanes_.loop.beforehand([&] {
          return ir_.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, list->room,
                                           ir_.getInt64((remainder.most_turns - 1) * step));
        });
        Place& place = places.try_emplace({list->offset, step}, Place{list->offset}).first->second;
        const Checked checked = check_place(place, list->array, room);
        starts[at] = checked.host;
        return checked;
      });
      State in_loop = state_;
      for (const BlockId id : remainder.after) run(id, give_up);
      outcomes.push_back(std::exchange(state_, std::move(in_loop)));
    }
    return outcomes;
  }

  // The register in outcomes[count]. Unless it just counts, that goes through memory, since LLVM would make
  // branches of a choice between floats.
  Value* choose(RegisterId reg, const std::vector<State>& outcomes, Value* count) {
    Value* first = outcomes[0].at(reg);
    const Addends start(first);
    const uint64_t step = static_cast<uint64_t>(Addends(outcomes[1].at(reg)).constant) - start.constant;
    const bool only_counts = llvm::all_of(llvm::enumerate(outcomes), [&](const auto& outcome) {
      const Addends each(outcome.value().at(reg));
      return each.terms == start.terms &&
             static_cast<uint64_t>(each.constant) == start.constant + outcome.index() * step;
    });
    if (only_counts) {
      return ir_.CreateAdd(first, ir_.CreateMul(ir_.CreateZExtOrTrunc(count, first->getType()),
                                                Lowering::integer(first, step)));
    }
    const device::ValueSlot slot = make_slot(lanes_.registers, reg);
    for (size_t i = 0; i < outcomes.size(); ++i)
      code_.store(outcomes[i].at(reg), code_.at(slot, ir_.getInt64(i)));
    return code_.load(first->getType(), code_.at(slot, ir_.CreateZExt(count, ir_.getInt64Ty())));
  }

  const LaneLoop& lanes_;
  const ListRegion& region_;
  const Plan& plan_;
  const std::vector<BasicBlock>& blocks_;
  Code& code_;
  Builder& ir_;
  State state_;
  std::map<BlockId, Entrance> entrances_;
};

}  // namespace

llvm::BasicBlock* walk_lists(Registers& registers, const ListRegion& region) {
  Code& code = registers.code;
  LaneLoop lanes(registers, region.blocks);
  std::vector<device::ValueSlot> slots;
  for (Value* output : Walk(lanes, region).emit()) {
    slots.push_back(make_slot(registers, region.outputs[slots.size()]));
    code.store(output, code.at(slots.back(), lanes.lane));
  }
  lanes.finish();
  for (size_t i = 0; i < slots.size(); ++i)
    registers.send_home(region.outputs[i], slots[i], Version::General);
  registers.queue.flush();
  return lanes.give_up;
}

}  // namespace heddle::jit
