// Control flow. In the general version a basic block is entered with the mask of its lanes. Lanes that must
// wait are noted in the frame, and control passes to the earliest block that may have any; see
// analysis/waiting_lanes.cpp. In the converged version a branch is the host's own. Of both versions, only
// the blocks that can be reached are emitted.
#include "jit/emit/routine.h"

#include <set>

#include "jit/emit/convoy.h"
#include "jit/emit/guess.h"
#include "jit/emit/hot_loop.h"
#include "jit/emit/lane_by_lane.h"
#include "jit/emit/list_walk.h"

namespace heddle::jit {
namespace {

using device::FrameHeader;
using device::SplitState;
using device::Yield;
using llvm::Value;

// Warps of the same block can change nothing while this one runs, so it stops polling for them sooner.
int32_t fuel_burnt(Yield out_of_fuel) {
  if (out_of_fuel == Yield::Preempted) return 1;
  return (device::kFullFuel + 1) / (out_of_fuel == Yield::PollingBlock ? 2 : 8);
}

std::string name_of_segment(size_t segment) { return "segment." + std::to_string(segment); }

// For one segment, which may be the whole routine.
class RoutineEmitter {
 public:
  RoutineEmitter(const Plan& plan, llvm::Module& module, const std::string& name, size_t segment)
      : plan_(plan),
        is_final_(plan.tier == Tier::Final),
        converges_(plan.converged && is_final_),
        segment_(segment),
        blocks_(plan.graph.blocks),
        origins_(converges_ ? find_likely_origins(plan.graph) : decltype(origins_){}),
        code_(module, name),
        ir_(code_.ir),
        all_(ir_.getInt32(device::kAllLanes)),
        dispatcher_(code_, plan),
        lists_(find_list_regions(plan, segment)) {}

  void emit() {
    Value* lanes = dispatcher_.starting_lanes();
    if (segment_ != 0) {
      ir_.CreateUnreachable();
    } else if (converges_ && lanes == all_) {
      enter_converged(0);
    } else {
      if (converges_) code_.leave_if(ir_.CreateICmpEQ(lanes, all_), [&] { enter_converged(0); });
      enter(0, lanes);
    }
    // Another segment, or a draft, may have left a warp at any of these.
    for (const BlockId id : plan_.frame.resume_points) {
      if (id != 0) resume_at(id, Version::General);
    }

    std::vector<std::pair<llvm::Instruction*, llvm::PHINode*>> stand_ins;
    while (!to_emit_.empty()) {
      const auto [id, version, walks_lists] = to_emit_.extract(to_emit_.begin()).value();
      llvm::PHINode* entering = entering_.at({id, version, walks_lists});
      current_ = id;
      ir_.SetInsertPoint(entering->getParent());
      const llvm::BasicBlock& newest = code_.function->back();
      expect_next_warp(id);
      Value* active = all_;
      if (version == Version::General) {
        active = stand_ins.emplace_back(code_.stand_in(ir_.getInt32Ty()), entering).first;
        check_lanes(id, active, walks_lists);
      }
      if (walks_lists) {
        emit_list_walk(id, version, active);
        continue;
      }
      emit_body(id, version, active);
      emitted_[id].push_back(entering->getParent());
      for (llvm::BasicBlock* each = &code_.function->back(); each != &newest; each = each->getPrevNode()) {
        if (each->getTerminator() != nullptr) emitted_[id].push_back(each);  // else it is yet to be emitted
      }
    }
    for (const auto& [stand_in, phi] : stand_ins) Code::replace(stand_in, phi);
    if (is_final_ && !plan_.subject.is_instrumented) tighten_loops();
    dispatcher_.add_shortcuts();
    code_.finish();
  }

 private:
  struct Edge {
    BlockId target;
    Value* lanes;
  };

  struct Entry {
    BlockId id;
    Version version;
    // Only on the way into a list region. Trying again after each turn would take time in the square of a
    // list's length, if its end is at fault.
    bool walks_lists = false;

    auto operator<=>(const Entry&) const = default;
  };

  void expect_next_warp(BlockId id) {
    if (!converges_) return;
    std::vector<uint32_t> points;
    for (const BlockId origin : origins_[id])
      points.push_back(plan_.resume_point(Version::Converged, origin));
    dispatcher_.expect(std::move(points));
  }

  void tighten_loops() {
    std::vector<std::vector<llvm::BasicBlock*>> loops;
    for (const Loop& loop : plan_.innermost_loops) {
      if (!emitted_.contains(loop.header)) continue;
      std::vector<llvm::BasicBlock*>& parts = loops.emplace_back();
      for (BlockId id = loop.header; id <= loop.latch; ++id) llvm::append_range(parts, emitted_[id]);
    }
    keep_in_host_registers(*code_.function, code_.frame, loops);
  }

  void enter(BlockId id, Value* lanes, Version version = Version::General) {
    const auto list = lists_.find(id);
    enter({id, version, list != lists_.end() && !list->second.blocks.contains(current_)}, lanes);
  }

  void enter(const Entry& entry, Value* lanes) {
    if (const size_t segment = plan_.segments.of(entry.id); segment != segment_) {
      note_entry(plan_.resume_point(entry.version, entry.id), lanes);
      return code_.go_to_routine(name_of_segment(segment));
    }
    llvm::PHINode*& entering = entering_[entry];
    if (entering == nullptr) {
      entering = llvm::PHINode::Create(ir_.getInt32Ty(), 2, "", code_.new_block());
      to_emit_.insert(entry);
    }
    entering->addIncoming(lanes, ir_.GetInsertBlock());
    ir_.CreateBr(entering->getParent());
  }

  void enter_converged(BlockId id) {
    if (is_block(id)) return enter(id, all_, Version::Converged);
    if (id == kExit) code_.store_word(ir_.getInt32(0), code_.split, offsetof(SplitState, alive));
    dispatcher_.finish_warp();
  }

  // Lanes come together where some have waited, and after a wait for other splits.
  [[nodiscard]] bool can_converge_at(BlockId id) const {
    const bool is_resumed = id != 0 && std::ranges::binary_search(plan_.frame.resume_points, id);
    return converges_ && (plan_.frame.waiting_masks[id] != 0 || is_resumed) &&
           std::ranges::none_of(blocks_[id].live_in, [&](RegisterId reg) { return plan_.differs(reg); });
  }

  // Leaves if there are no lanes, or all of them.
  void check_lanes(BlockId id, Value* active, bool walks_lists) {
    code_.leave_if(
        ir_.CreateIsNull(active), [&] { leave(blocks_[id].waiting, {}); },
        blocks_[id].waiting.empty() ? Odds::Rare : Odds::Even);
    if (!walks_lists && can_converge_at(id)) {
      code_.leave_if(ir_.CreateICmpEQ(active, all_), [&] {
        Registers(code_, plan_, Version::Converged, id, all_).take_over();
        enter({id, Version::Converged}, all_);
      });
    }
  }

  void emit_list_walk(BlockId id, Version version, Value* active) {
    Registers registers(code_, plan_, version, id, active);
    if (version == Version::Converged) {
      registers.hand_over(registers.block.live_in);
      clear_masks(id, {});
      return enter({id, Version::General, true}, all_);
    }
    const ListRegion& region = lists_.at(id);
    llvm::BasicBlock* fallback = walk_lists(registers, region);
    leave(registers.block.waiting, {{region.exit, active}});
    ir_.SetInsertPoint(fallback);
    enter({id, version}, active);
  }

  void emit_body(BlockId id, Version version, Value* active) {
    const BasicBlock& block = blocks_[id];
    if (is_final_) try_lane_by_lane(id, version, active);
    Registers registers(code_, plan_, version, id, active);
    test_guess(registers, [&] {
      registers.hand_over(block.live_in);
      leave({}, {{id, all_}});
    });
    Value* must_yield = emit_nodes(registers);
    switch (block.ending) {
      case BasicBlock::Ending::Jump: break;
      case BasicBlock::Ending::Branch: return emit_branch(registers);
      case BasicBlock::Ending::Barrier: return emit_barrier(registers);
      case BasicBlock::Ending::Suspend:
        // The warp may be cut or lose lanes before it resumes.
        code_.leave_if(
            must_yield,
            [&] {
              registers.hand_over(block.live_out);
              note_place(registers, Version::General);
              dispatcher_.return_with(Yield::Suspended);
            },
            Odds::Rare);
        break;
      case BasicBlock::Ending::Latch:
        burn_fuel(registers);
        if (version == Version::Converged && plan_.gives_way(id)) give_way(registers);
    }
    follow(registers, 0);
  }

  // If that suits the block, it is emitted so, and the builder is left where that fails.
  void try_lane_by_lane(BlockId id, Version version, Value* active) {
    const auto is_walked = [&](const auto& list) { return list.second.is_loop(id); };
    if (!suits_lane_by_lane(plan_, id) || std::ranges::any_of(lists_, is_walked)) return;
    Registers registers(code_, plan_, version, id, active);
    const std::optional<LaneByLane> loads = load_lane_by_lane(registers);
    if (!loads) return;
    emit_nodes(registers, loads->results);
    emit_branch(registers);
    ir_.SetInsertPoint(loads->fallback);
  }

  void burn_fuel(const Registers& registers) {
    const Yield why = registers.block.out_of_fuel;
    Value* fuel = ir_.CreateSub(code_.load_word(code_.split, offsetof(SplitState, fuel)),
                                ir_.getInt32(fuel_burnt(why)));
    code_.store_word(fuel, code_.split, offsetof(SplitState, fuel));
    code_.leave_if(
        ir_.CreateIsNeg(fuel),
        [&] {
          note_place(registers, registers.version);
          dispatcher_.return_with(why);
        },
        Odds::Rare);
  }

  void give_way(const Registers& registers) {
    code_.leave_if(dispatcher_.is_in_convoy(), [&] {
      note_place(registers, Version::Converged);
      dispatcher_.expect({plan_.resume_point(Version::Converged, registers.block.successors[0])});
      dispatcher_.give_way();
    });
  }

  void emit_barrier(const Registers& registers) {
    note_place(registers, registers.version);
    if (registers.version == Version::General) {
      Value* alive = code_.load_word(code_.split, offsetof(SplitState, alive));
      code_.leave_if(
          ir_.CreateICmpNE(registers.active, alive), [&] { dispatcher_.return_with(Yield::Barrier); },
          Odds::Rare);
    }
    dispatcher_.arrive_together();
  }

  // Sends all the block's lanes to one successor.
  void follow(const Registers& registers, size_t edge) {
    const BlockId target = registers.block.successors[edge];
    if (registers.version == Version::Converged) return enter_converged(target);
    leave(registers.block.waiting, {{target, registers.active}});
  }

  void emit_branch(Registers& registers) {
    const BasicBlock& block = registers.block;
    const auto follow_if = [&](Value* condition, size_t edge, Odds odds) {
      code_.leave_if(condition, [&] { follow(registers, edge); }, odds);
    };
    if (Value* is_taken = registers.uniform_condition()) {
      follow_if(is_taken, 0, Odds::Even);
      return follow(registers, 1);
    }
    Value* taken = ir_.CreateAnd(registers.active, registers.mask_of(block.condition));
    const bool is_converged = registers.version == Version::Converged;
    if (is_converged) {
      if (const std::optional<Verdict> verdict = registers.verdict_on(block.condition)) {
        // A branch forwards mostly skips what few lanes skip, and a loop mostly goes round.
        const bool loops =
            is_block(block.successors[0]) && blocks_[block.successors[0]].ending == BasicBlock::Ending::Latch;
        follow_if(loops ? verdict->all : verdict->none, loops ? 0 : 1, Odds::Even);
        follow_if(loops ? verdict->none : verdict->all, loops ? 1 : 0, Odds::Even);
      }
      follow_if(ir_.CreateIsNull(taken), 1, Odds::Even);
      follow_if(ir_.CreateICmpEQ(taken, all_), 0, Odds::Even);
      registers.hand_over(block.live_out);
    }
    leave(is_converged ? IdSet{} : block.waiting,
          {{block.successors[0], taken}, {block.successors[1], ir_.CreateXor(registers.active, taken)}});
  }

  // Sends lanes to their targets, and passes control on. Others may be waiting at the pending blocks.
  void leave(IdSet pending, std::initializer_list<Edge> edges) {
    std::map<BlockId, Value*> arriving;
    for (const auto& [target, lanes] : edges) {
      if (target == kExit) {
        Value* alive = code_.load_word(code_.split, offsetof(SplitState, alive));
        code_.store_word(ir_.CreateAnd(alive, ir_.CreateNot(lanes)), code_.split,
                         offsetof(SplitState, alive));
      }
      if (!is_block(target)) continue;
      Value*& all = arriving[target];
      if (all == nullptr) all = pending.add(target) ? ir_.getInt32(0) : waiting_at(target);
      all = ir_.CreateOr(all, lanes);
    }
    if (pending.empty()) return dispatcher_.finish_warp();

    const BlockId next = pending[0];
    Value* entering = arriving.contains(next) ? arriving.extract(next).mapped() : waiting_at(next);
    for (const auto& [target, lanes] : arriving)
      code_.store_word(lanes, code_.frame, plan_.frame.waiting_masks[target]);
    clear_masks(next, pending);
    enter(next, entering);
  }

  // A mask means something only while its block is pending. By other paths, `next` may have more that are.
  void clear_masks(BlockId next, const IdSet& pending) {
    for (const BlockId other : blocks_[next].waiting) {
      if (!pending.contains(other))
        code_.store_word(ir_.getInt32(0), code_.frame, plan_.frame.waiting_masks[other]);
    }
  }

  // Prepares to resume at the block's successor, which comes before all that are waiting.
  void note_place(const Registers& registers, Version resumed) {
    const BasicBlock& block = registers.block;
    const BlockId next = block.successors[0];
    if (resumed == Version::General)
      clear_masks(next, registers.version == Version::General ? block.waiting : IdSet{});
    note_entry(plan_.resume_point(resumed, next), resumed == Version::General ? registers.active : nullptr);
    code_.store_word(registers.active, code_.split, offsetof(SplitState, active));
    code_.store_word(ir_.getInt32(block.last_instruction), code_.split, offsetof(SplitState, instruction));
    resume_at(next, resumed);
  }

  // The converged version has no need of the lanes.
  void note_entry(uint32_t point, Value* lanes) {
    code_.store_word(ir_.getInt32(point), code_.frame, offsetof(FrameHeader, resume_point));
    if (lanes != nullptr) code_.store_word(lanes, code_.frame, offsetof(FrameHeader, entering));
  }

  void resume_at(BlockId id, Version version) {
    if (plan_.segments.of(id) != segment_) return;
    const uint32_t point = plan_.resume_point(version, id);
    if (!resume_points_.insert(point).second) return;
    const Builder::InsertPointGuard here(ir_);
    dispatcher_.add_resume_point(point);
    enter({id, version},
          version == Version::General ? code_.load_word(code_.frame, offsetof(FrameHeader, entering)) : all_);
  }

  Value* waiting_at(BlockId id) { return code_.load_word(code_.frame, plan_.frame.waiting_masks[id]); }

  const Plan& plan_;
  const bool is_final_;
  const bool converges_;
  const size_t segment_;
  const std::vector<BasicBlock>& blocks_;
  const std::vector<std::vector<BlockId>> origins_;
  std::map<BlockId, std::vector<llvm::BasicBlock*>> emitted_;  // for each of those, in both versions
  Code code_;
  Builder& ir_;
  Value* const all_;
  Dispatcher dispatcher_;
  const std::map<BlockId, ListRegion> lists_;
  std::map<Entry, llvm::PHINode*> entering_;  // each block's lanes
  std::set<Entry> to_emit_;
  BlockId current_ = kExit;
  std::set<uint32_t> resume_points_;
};

// Goes to whichever of these segments has the warp's resume point.
void emit_way_in(const Plan& plan, Code& code, size_t first, size_t end) {
  if (end - first == 1) return code.go_to_routine(name_of_segment(first));
  const size_t middle = (first + end) / 2;
  Value* point = code.load_word(code.frame, offsetof(FrameHeader, resume_point));
  Value* boundary = code.ir.getInt32(plan.resume_point(Version::General, plan.segments.start(middle)));
  code.leave_if(code.ir.CreateICmpULT(point, boundary), [&] { emit_way_in(plan, code, first, middle); });
  emit_way_in(plan, code, middle, end);
}

}  // namespace

void emit_routine(const Plan& plan, llvm::Module& module, const std::string& name) {
  const Segments& segments = plan.segments;
  if (segments.count() == 1) return RoutineEmitter(plan, module, name, 0).emit();
  for (size_t segment = 0; segment < segments.count(); ++segment) {
    RoutineEmitter(plan, module, name_of_segment(segment), segment).emit();
    module.getFunction(name_of_segment(segment))->setLinkage(llvm::Function::InternalLinkage);
  }
  Code code(module, name);
  emit_way_in(plan, code, 0, segments.count());
  code.finish();
}

}  // namespace heddle::jit
