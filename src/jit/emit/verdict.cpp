#include "jit/emit/verdict.h"

#include "jit/ops/lanewise.h"

namespace heddle::jit {
namespace {

using llvm::Value;
using ptx::Opcode;

// The least and the greatest of a row's lanes, in 64 bits. They are true if no lane has wrapped round.
struct Range {
  Value* least;
  Value* greatest;
  Value* is_true;
};

Range range_of(Registers& registers, const ptx::Value& source, const Scalars& scalars, unsigned row) {
  Builder& ir = registers.code.ir;
  const Shape& shape = scalars.shape;
  const unsigned lanes = shape.by_row ? registers.plan.subject.row_lanes() : device::kWarpSize;
  const unsigned first = shape.by_row ? row * lanes : 0;
  int64_t low = shape.offset(first);
  int64_t high = low;
  for (unsigned lane = first; lane < first + lanes; ++lane) {
    low = std::min(low, shape.offset(lane));
    high = std::max(high, shape.offset(lane));
  }
  const bool is_signed = ptx::is_signed(source.type);
  Value* base = ir.CreateIntCast(registers.adjust(source, scalars.base[row]), ir.getInt64Ty(), is_signed);
  Range range{ir.CreateNSWAdd(base, ir.getInt64(low)), ir.CreateNSWAdd(base, ir.getInt64(high)),
              ir.getTrue()};
  if (shape.stays_within(std::min<unsigned>(shape.known_bits, 31), 32)) return range;
  if (low < 0) range.is_true = ir.CreateICmpSGE(range.least, ir.getInt64(is_signed ? INT32_MIN : 0));
  if (high > 0) {
    range.is_true = ir.CreateAnd(
        range.is_true, ir.CreateICmpSLE(range.greatest, ir.getInt64(is_signed ? INT32_MAX : UINT32_MAX)));
  }
  return range;
}

// Whether every pair from the two ranges is in one of these relations.
Value* all_related(Builder& ir, const Range& a, const Range& b, unsigned relations) {
  const bool or_equal = (relations & kEqual) != 0;
  const auto is_below = [&](const Range& lower, const Range& upper) {
    return ir.CreateICmp(or_equal ? llvm::CmpInst::ICMP_SLE : llvm::CmpInst::ICMP_SLT, lower.greatest,
                         upper.least);
  };
  Value* holds = ir.getFalse();
  if ((relations & kLess) != 0) holds = ir.CreateOr(holds, is_below(a, b));
  if ((relations & kGreater) != 0) holds = ir.CreateOr(holds, is_below(b, a));
  return ir.CreateAnd(holds, ir.CreateAnd(a.is_true, b.is_true));
}

std::optional<Verdict> compare_ranges(Registers& registers, const std::vector<Held>& sources) {
  Builder& ir = registers.code.ir;
  const ptx::Instruction& instruction = *registers.node().instruction;
  const NodeShapes& shapes = registers.shapes(registers.position);
  if (shapes.size() != 3 || !ptx::is_integer(instruction.type()) || ptx::bits_of(instruction.type()) != 32 ||
      shapes[1].is_varying || shapes[2].is_varying) {
    return std::nullopt;
  }
  const unsigned relations = relations_of(instruction);
  Verdict verdict{ir.getTrue(), ir.getTrue()};
  const unsigned rows = shapes[1].by_row || shapes[2].by_row ? registers.plan.subject.rows() : 1;
  for (unsigned row = 0; row < rows; ++row) {
    const auto range = [&](size_t which) {
      Scalars source = std::get<Scalars>(sources[which - 1]);
      source.shape = shapes[which];
      return range_of(registers, instruction.values[which], source, row);
    };
    const Range a = range(1);
    const Range b = range(2);
    verdict = {ir.CreateAnd(verdict.all, all_related(ir, a, b, relations)),
               ir.CreateAnd(verdict.none, all_related(ir, a, b, ~relations))};
  }
  return verdict;
}

}  // namespace

std::optional<Verdict> find_verdict(Registers& registers, const std::vector<Held>& sources) {
  Builder& ir = registers.code.ir;
  const ptx::Instruction& instruction = *registers.node().instruction;
  if (registers.version != Version::Converged || registers.node().guard) return std::nullopt;
  if (instruction.opcode == Opcode::Setp) return compare_ranges(registers, sources);
  if (instruction.type() != ptx::Type::Pred) return std::nullopt;
  const std::optional<Verdict> a = registers.verdict_on(instruction.values[1]);
  const std::optional<Verdict> b = registers.verdict_on(instruction.values.back());
  if (!a || !b) return std::nullopt;
  switch (instruction.opcode) {
    case Opcode::Mov: return a;
    case Opcode::Not: return Verdict{a->none, a->all};
    case Opcode::And: return Verdict{ir.CreateAnd(a->all, b->all), ir.CreateOr(a->none, b->none)};
    case Opcode::Or: return Verdict{ir.CreateOr(a->all, b->all), ir.CreateAnd(a->none, b->none)};
    default: return std::nullopt;
  }
}

}  // namespace heddle::jit
