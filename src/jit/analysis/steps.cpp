#include "jit/analysis/steps.h"

namespace heddle::jit {

using ptx::Opcode;
using ptx::ValueKind;

Steps::Steps(const Subject& subject, const Graph& graph, const Loop& loop)
    : subject_(subject), latch_(loop.latch) {
  going_round_.add(loop.latch);
  for (BlockId id = loop.latch; id-- > loop.header;) {
    if (std::ranges::any_of(graph.blocks[id].successors,
                            [&](BlockId next) { return going_round_.contains(next); }))
      going_round_.add(id);
  }
  BlockId farthest = loop.header;
  for (const BlockId id : going_round_) {
    const BasicBlock& block = graph.blocks[id];
    if (id == farthest) in_every_turn_.add(id);
    for (const BlockId next : block.successors) {
      if (going_round_.contains(next)) farthest = std::max(farthest, next);
    }
    for (size_t at = 0; at < block.nodes.size(); ++at) {
      const std::optional<TurnSum> result = evaluate(block.nodes[at], {id, at});
      block.nodes[at].for_each_definition([&](RegisterId reg) { writes_[reg][{id, at}] = result; });
    }
  }
}

std::optional<Stepping> Steps::of(const ptx::Value& source, BlockId id, size_t at) const {
  const std::optional<TurnSum> sum = going_round_.contains(id) ? read(source, {id, at}) : std::nullopt;
  if (!sum) return std::nullopt;
  uint64_t step = 0;
  for (const RegisterId reg : sum->terms) {
    const std::optional<TurnSum> next = read(reg, {latch_, 0});
    if (!next || next->terms != std::vector{reg}) return std::nullopt;
    step += next->constant;
  }
  const unsigned unused_bits = 64 - ptx::bits_of(source.type);
  return Stepping{*sum, static_cast<int64_t>(step << unused_bits) >> unused_bits};
}

std::optional<TurnSum> Steps::read(const ptx::Value& source, Position end) const {
  if (source.kind == ValueKind::Immediate) return TurnSum{{}, source.bits};
  if (source.kind != ValueKind::Register || subject_.register_bits(source.index) != ptx::bits_of(source.type))
    return std::nullopt;
  std::optional<TurnSum> sum = read(source.index, end);
  if (sum) sum->constant += source.bits;
  return sum;
}

std::optional<TurnSum> Steps::read(RegisterId reg, Position end) const {
  const auto writes = writes_.find(reg);
  if (writes == writes_.end() || writes->second.begin()->first >= end) return TurnSum{{reg}};
  const auto& [position, result] = *std::prev(writes->second.lower_bound(end));
  return position.first == end.first || is_in_every_turn(position.first) ? result : std::nullopt;
}

std::optional<TurnSum> Steps::evaluate(const Node& node, Position position) const {
  constexpr size_t kMostTerms = 4;
  const ptx::Instruction& instruction = *node.instruction;
  const std::vector<ptx::Value>& values = instruction.values;
  const Opcode opcode = instruction.opcode;
  const bool is_sum = values.size() == 3 && (opcode == Opcode::Add || opcode == Opcode::Sub);
  if (!is_sum && (opcode != Opcode::Mov || values.size() != 2)) return std::nullopt;
  if (node.guard || !ptx::is_integer(instruction.type()) || instruction.has(ptx::Modifier::Sat))
    return std::nullopt;
  std::optional<TurnSum> sum = read(values[1], position);
  if (!sum || !is_sum) return sum;
  const std::optional<TurnSum> other = read(values[2], position);
  if (!other || (opcode == Opcode::Sub && !other->terms.empty())) return std::nullopt;
  sum->terms.insert(sum->terms.end(), other->terms.begin(), other->terms.end());
  sum->constant += opcode == Opcode::Sub ? -other->constant : other->constant;
  return sum->terms.size() <= kMostTerms ? sum : std::nullopt;
}

}  // namespace heddle::jit
