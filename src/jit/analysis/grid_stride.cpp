#include "jit/analysis/grid_stride.h"

#include "ptx/special_register.h"

namespace heddle::jit {
namespace {

using ptx::Opcode;
using ptx::SpecialRegister;
using ptx::ValueKind;

// What a number is known to be a multiple of. A wrong guess costs only time.
using Factors = uint8_t;
constexpr Factors kBlocks = 1;
constexpr Factors kThreads = 2;

class FactorFinder {
 public:
  FactorFinder(const Subject& subject, const Graph& graph)
      : threads_(subject.block.x), factors_(subject.registers.size()) {
    graph.for_each_node([&](const Node& node) {
      node.for_each_definition([&](RegisterId reg) { factors_[reg] = of_result(*node.instruction); });
    });
  }

  [[nodiscard]] bool steps_by_grid(const Node& node) const {
    const std::vector<ptx::Value>& values = node.instruction->values;
    const auto is_stride = [&](Factors factors) { return factors == (kBlocks | kThreads); };
    if (node.instruction->opcode == Opcode::Mad) return is_stride(of(values[1]) | of(values[2]));
    return node.instruction->opcode == Opcode::Add && (is_stride(of(values[1])) || is_stride(of(values[2])));
  }

 private:
  [[nodiscard]] Factors of(const ptx::Value& value) const {
    if (value.kind == ValueKind::Register) return factors_[value.index];
    if (value.kind == ValueKind::Immediate) return value.bits % threads_ == 0 ? kThreads : 0;
    if (value.kind != ValueKind::Special || value.bits != 0) return 0;
    const auto name = static_cast<SpecialRegister>(value.index);
    return (name == SpecialRegister::Nctaid ? kBlocks : 0) | (name == SpecialRegister::Ntid ? kThreads : 0);
  }

  [[nodiscard]] Factors of_result(const ptx::Instruction& instruction) const {
    const std::vector<ptx::Value>& values = instruction.values;
    switch (instruction.opcode) {
      case Opcode::Mov:
      case Opcode::Cvt: return of(values[1]);
      case Opcode::Mul: return of(values[1]) | of(values[2]);
      case Opcode::Shl: {
        const bool is_known = values[2].kind == ValueKind::Immediate && values[2].bits < 32;
        return of(values[1]) | (is_known && (1U << values[2].bits) % threads_ == 0 ? kThreads : 0);
      }
      default: return 0;
    }
  }

  uint32_t threads_;
  std::vector<Factors> factors_;  // by register
};

}  // namespace

std::vector<bool> find_grid_stride_loops(const Subject& subject, const Graph& graph,
                                         const std::vector<Loop>& loops) {
  const FactorFinder finder(subject, graph);
  std::vector<bool> strides(graph.blocks.size());
  for (const Loop& loop : loops) {
    bool steps = false;
    bool reaches_memory = false;
    for (BlockId id = loop.header; id < loop.latch; ++id) {
      for (const Node& node : graph.blocks[id].nodes) {
        steps |= finder.steps_by_grid(node);
        reaches_memory |= is_access(*node.instruction);
      }
    }
    std::fill(strides.begin() + loop.header, strides.begin() + loop.latch + 1, steps && reaches_memory);
  }
  return strides;
}

}  // namespace heddle::jit
