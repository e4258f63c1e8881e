#include "jit/emit/list_walk.h"

#include <set>

#include "jit/emit/lane_array.h"
#include "jit/emit/lane_turn.h"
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
      arrive_at(id);
      if (region_.is_loop(id)) open_loop(region_.loops.at(id));
      blocks_[id].ending == BasicBlock::Ending::Latch ? close_loop() : emit_block(id);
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
    Value* offset = nullptr;
    llvm::Instruction* test = nullptr;  // against the room, unless it may not have been made in this turn
  };
  using Places = std::map<std::pair<Value*, int64_t>, Place>;  // by the first offset and the step

  struct OpenLoop {
    Steps steps;
    State at_start;
    EmittedLoop emitted;
    IdSet carried;
    Places places;
    std::vector<std::pair<Value*, int64_t>> offsets;  // with their steps
    std::set<std::vector<RegisterId>> prefetched;     // lists, by the terms of their addresses
  };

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
    turn.access_memory();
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
    Value* is_taken = run(id, region_.changes_memory ? nullptr : lanes_.give_up,
                          std::bind_front(&Walk::follow_list, this, id));
    if (is_taken == nullptr || successors[0] == successors[1]) {
      ir_.CreateBr(edge_to(successors[0]));
      return;
    }
    if (const std::optional<Remainder> remainder = loop_ ? std::nullopt : find_remainder(plan_, region_, id))
      try_without_branches(*remainder, remainder->skipping_edge == 0 ? is_taken : ir_.CreateNot(is_taken));
    ir_.CreateCondBr(is_taken, edge_to(successors[0]), edge_to(successors[1]));
  }

  // Fetches all that a loop reads.
  void prepare(const Loop& loop) {
    const auto fetch = [&](RegisterId reg) {
      if (blocks_[loop.header].live_in.contains(reg)) read(as_source(reg));
    };
    for (BlockId id = loop.header; id < loop.latch; ++id) {
      for (const Node& node : blocks_[id].nodes) node.for_each_use(fetch);
      if (blocks_[id].ending == BasicBlock::Ending::Branch) fetch(blocks_[id].condition.index);
    }
  }

  // From the state in which its loop starts.
  std::optional<ArrayPlace> start(const AccessGroup& group, const Stepping& stepping, const State& state) {
    if (ptx::bits_of(group.base.type) != 64) return std::nullopt;
    Value* address = ir_.getInt64(stepping.value.constant);
    for (const RegisterId reg : stepping.value.terms) address = ir_.CreateAdd(state.at(reg), address);
    return start_list(lanes_, group.site, address, stepping.step);
  }

  // Checks an offset, or makes the check of a list that goes beside this one do for both.
  Checked check_place(Place& place, const ArrayPlace& list) {
    if (place.test == nullptr) {
      place.test = ir_.Insert(new llvm::ICmpInst(llvm::CmpInst::ICMP_ULT, place.offset, list.room));
    } else {
      place.test->setOperand(1, lanes_.loop.beforehand([&] {
        return ir_.CreateBinaryIntrinsic(llvm::Intrinsic::umin, place.test->getOperand(1), list.room);
      }));
    }
    return {ir_.CreatePtrAdd(list.array, place.offset), place.test};
  }

  void open_loop(const Loop& loop) {
    prepare(loop);
    loop_ = std::make_unique<OpenLoop>(Steps(plan_.subject, plan_.graph, loop), state_, EmittedLoop(code_));
    for (auto& [reg, value] : state_) {
      if (!plan_.graph.defines(loop, reg)) continue;
      loop_->carried.add(reg);
      Value* first = loop_->emitted.beforehand([&] { return ir_.CreateBitCast(value, host_type(reg)); });
      value = ir_.CreateBitCast(loop_->emitted.carry(first), value->getType());
    }
  }

  std::optional<Checked> follow_list(BlockId id, const AccessGroup& group) {
    const auto stepping = loop_ ? loop_->steps.of(group.base, id, group.members[0]) : std::nullopt;
    if (!stepping || !is_short(stepping->step)) return std::nullopt;
    const auto list = loop_->emitted.beforehand([&] { return start(group, *stepping, loop_->at_start); });
    if (!list) return std::nullopt;
    Place& place = loop_->places[{list->offset, stepping->step}];
    if (place.offset == nullptr) {
      place.offset = loop_->emitted.carry(list->offset);
      loop_->offsets.emplace_back(place.offset, stepping->step);
    }
    const bool was_tested = place.test != nullptr;
    const Checked checked = check_place(place, *list);
    if (!was_tested && !loop_->steps.is_in_every_turn(id)) place.test = nullptr;
    if (stepping->step != 0 && loop_->prefetched.insert(stepping->value.terms).second)
      prefetch_for_next_warp(code_, checked.host);
    return checked;
  }

  void close_loop() {
    Values next;
    for (const RegisterId reg : loop_->carried)
      next.push_back(ir_.CreateBitCast(state_.at(reg), host_type(reg)));
    for (const auto& [offset, step] : loop_->offsets)
      next.push_back(ir_.CreateAdd(offset, ir_.getInt64(step)));
    loop_->emitted.repeat(next);
    loop_.reset();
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
    const Loop& loop = region_.loops.at(remainder.header);
    const Steps steps(plan_.subject, plan_.graph, loop);
    prepare(loop);
    Places places;
    std::map<size_t, Value*> starts;  // by the position of the first load
    std::vector<State> outcomes;
    for (int64_t turn = 0; turn < remainder.most_turns; ++turn) {
      run(remainder.header, give_up, [&](const AccessGroup& group) -> std::optional<Checked> {
        const size_t at = group.members[0];
        const std::optional<Stepping> stepping = steps.of(group.base, loop.header, at);
        if (!stepping || stepping->step < 0 || !is_short(stepping->step)) return std::nullopt;
        const int64_t step = stepping->step;
        if (starts.contains(at)) return Checked{code_.at(starts[at], turn * step), ir_.getTrue()};
        auto list = turn == 0 ? start(group, *stepping, state_) : std::nullopt;
        if (!list) return std::nullopt;
        const auto shorten = [&] {
          return ir_.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, list->room,
                                           ir_.getInt64((remainder.most_turns - 1) * step));
        };
        list->room = list->is_shared ? lanes_.loop.beforehand(shorten) : shorten();
        Place& place = places.try_emplace({list->offset, step}, Place{list->offset}).first->second;
        const Checked checked = check_place(place, *list);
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
    const uint64_t step = Addends(outcomes[1].at(reg)).constant - start.constant;
    const bool only_counts = llvm::all_of(llvm::enumerate(outcomes), [&](const auto& outcome) {
      const Addends each(outcome.value().at(reg));
      return each.terms == start.terms && each.constant == start.constant + outcome.index() * step;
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
  std::unique_ptr<OpenLoop> loop_;
};

}  // namespace

llvm::BasicBlock* walk_lists(Registers& registers, const ListRegion& region) {
  Code& code = registers.code;
  LaneLoop lanes(registers, region.blocks);
  std::vector<device::ValueSlot> slots;
  for (const RegisterId reg : region.outputs) slots.push_back(make_slot(registers, reg));
  const Values outputs = Walk(lanes, region).emit();
  for (size_t i = 0; i < slots.size(); ++i) code.store(outputs[i], code.at(slots[i], lanes.lane));
  lanes.finish();
  for (size_t i = 0; i < slots.size(); ++i)
    registers.send_home(region.outputs[i], slots[i], Version::General);
  registers.queue.flush();
  return lanes.give_up;
}

}  // namespace heddle::jit
