#include "jit/analysis/steps.h"

namespace heddle::jit {

using ptx::Opcode;
using ptx::ValueKind;

Steps::Steps(const Subject& subject, const BasicBlock& block) : subject_(subject), nodes_(block.nodes) {
  for (size_t at = 0; at < nodes_.size(); ++at) results_.push_back(evaluate(at));
}

std::optional<int64_t> Steps::of(const ptx::Value& source, size_t end) const {
  const std::optional<Sum> sum = read(source, end);
  if (!sum) return std::nullopt;
  uint64_t step = 0;
  for (const RegisterId reg : sum->terms) {
    const std::optional<Sum> next = read(reg, nodes_.size());
    if (!next || next->terms != std::vector{reg}) return std::nullopt;
    step += next->constant;
  }
  const unsigned unused_bits = 64 - ptx::bits_of(source.type);
  return static_cast<int64_t>(step << unused_bits) >> unused_bits;
}

std::optional<Steps::Sum> Steps::read(const ptx::Value& source, size_t end) const {
  if (source.kind == ValueKind::Immediate) return Sum{{}, source.bits};
  if (source.kind != ValueKind::Register || subject_.register_bits(source.index) != ptx::bits_of(source.type))
    return std::nullopt;
  std::optional<Sum> sum = read(source.index, end);
  if (sum) sum->constant += source.bits;
  return sum;
}

std::optional<Steps::Sum> Steps::read(RegisterId reg, size_t end) const {
  for (size_t at = end; at-- > 0;) {
    if (nodes_[at].defines(reg)) return results_[at];
  }
  return Sum{{reg}};
}

std::optional<Steps::Sum> Steps::evaluate(size_t at) const {
  constexpr size_t kMostTerms = 4;
  const ptx::Instruction& instruction = *nodes_[at].instruction;
  const std::vector<ptx::Value>& values = instruction.values;
  const Opcode opcode = instruction.opcode;
  const bool is_sum = values.size() == 3 && (opcode == Opcode::Add || opcode == Opcode::Sub);
  if (!is_sum && (opcode != Opcode::Mov || values.size() != 2)) return std::nullopt;
  if (nodes_[at].guard || !ptx::is_integer(instruction.type()) || instruction.has(ptx::Modifier::Sat))
    return std::nullopt;
  std::optional<Sum> sum = read(values[1], at);
  if (!sum || !is_sum) return sum;
  const std::optional<Sum> other = read(values[2], at);
  if (!other || (opcode == Opcode::Sub && !other->terms.empty())) return std::nullopt;
  sum->terms.insert(sum->terms.end(), other->terms.begin(), other->terms.end());
  sum->constant += opcode == Opcode::Sub ? -other->constant : other->constant;
  return sum->terms.size() <= kMostTerms ? sum : std::nullopt;
}

}  // namespace heddle::jit
