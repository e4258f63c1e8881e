#include "jit/analysis/slice.h"

#include <llvm/ADT/BitVector.h>

#include "ptx/special_register.h"

namespace heddle::jit {
namespace {

using llvm::BitVector;
using ptx::Opcode;

bool has_effect(const Node& node) {
  switch (node.instruction->opcode) {
    case Opcode::St:
    case Opcode::Atom:
    case Opcode::Red: return true;
    case Opcode::Mov:
    case Opcode::Ld:
    case Opcode::Nanosleep:
    case Opcode::Probe:
    case Opcode::SuspendingProbe: return false;
    default: return node.operation && node.operation->effect != Effect::None;
  }
}

// The blocks are numbered from the loop's header.
class Slicer {
 public:
  Slicer(std::span<const BasicBlock> loop, BlockId header, size_t registers)
      : loop_(loop), header_(header), needed_(loop.size()), slice_{std::vector<bool>(registers)} {
    find_postdominators();
  }

  Slice slice(BlockId resumed) {
    needed_.set(resumed - header_);
    do {
      has_grown_ = false;
      for (size_t id = loop_.size(); id-- > 0;) visit(id);
    } while (has_grown_);
    return slice_;
  }

 private:
  [[nodiscard]] bool is_inside(BlockId id) const { return id - header_ < loop_.size(); }

  // Within one turn of the loop, so its latch leads nowhere.
  void find_postdominators() {
    postdominators_.assign(loop_.size(), BitVector(loop_.size(), true));
    for (bool has_changed = true; std::exchange(has_changed, false);) {
      for (size_t id = loop_.size(); id-- > 0;) {
        BitVector common(loop_.size(), id + 1 != loop_.size());
        for (const BlockId next : loop_[id].successors)
          is_inside(next) ? common &= postdominators_[next - header_] : common.reset();
        common.set(id);
        has_changed |= std::exchange(postdominators_[id], common) != common;
      }
    }
  }

  // Whether a branch may leave the loop, or decides whether a needed block runs.
  [[nodiscard]] bool decides(size_t id) const {
    BitVector decided(loop_.size());
    for (const BlockId next : loop_[id].successors) {
      if (!is_inside(next)) return true;
      decided |= postdominators_[next - header_];
    }
    return decided.reset(postdominators_[id]).anyCommon(needed_);
  }

  void need_block(size_t id) {
    has_grown_ |= !needed_[id];
    needed_.set(id);
  }

  void need_register(RegisterId reg) {
    has_grown_ |= !slice_.registers[reg];
    slice_.registers[reg] = true;
  }

  void visit(size_t id) {
    const BasicBlock& block = loop_[id];
    if (block.ending == BasicBlock::Ending::Barrier) need_block(id);
    // The latch of an inner loop stands for another turn of its blocks.
    if (block.ending == BasicBlock::Ending::Latch &&
        needed_.find_first_in(block.successors[0] - header_, id) >= 0)
      need_block(id);
    if (block.ending == BasicBlock::Ending::Branch && decides(id)) {
      need_block(id);
      if (block.condition.kind == ptx::ValueKind::Register) need_register(block.condition.index);
    }
    for (const Node& node : block.nodes) {
      bool is_needed = has_effect(node);
      node.for_each_definition([&](RegisterId reg) { is_needed |= slice_.registers[reg]; });
      if (!is_needed) continue;
      need_block(id);
      node.for_each_use([&](RegisterId reg) { need_register(reg); });
      slice_.reads_clock |= reads_clock(*node.instruction);
      slice_.calls |= node.instruction->opcode == Opcode::Call;
    }
  }

  std::span<const BasicBlock> loop_;
  BlockId header_;
  std::vector<BitVector> postdominators_;
  BitVector needed_;
  Slice slice_;
  bool has_grown_ = false;
};

}  // namespace

bool reads_clock(const ptx::Instruction& instruction) {
  return std::ranges::any_of(instruction.values, [](const ptx::Value& value) {
    const auto name = static_cast<ptx::SpecialRegister>(value.index);
    return value.kind == ptx::ValueKind::Special && name >= ptx::SpecialRegister::Clock &&
           name <= ptx::SpecialRegister::GlobalTimerHi;
  });
}

std::optional<Slice> slice_loop(const Graph& graph, BlockId resumed, size_t registers) {
  for (BlockId latch = graph.blocks.size(); latch-- > resumed;) {
    const BasicBlock& block = graph.blocks[latch];
    if (block.ending != BasicBlock::Ending::Latch || block.successors[0] > resumed) continue;
    const BlockId header = block.successors[0];
    return Slicer(std::span(graph.blocks).subspan(header, latch + 1 - header), header, registers)
        .slice(resumed);
  }
  return std::nullopt;
}

}  // namespace heddle::jit
