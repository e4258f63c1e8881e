// Comparison and selection (manual, section 9.7.6).
#include "jit/lower/lowering.h"
#include "jit/ops/lanewise.h"

namespace heddle::jit {
namespace {

using llvm::CmpInst;
using llvm::Value;
using ptx::Modifier;

Value* compare(const Lowering& l, size_t first) {
  const ptx::Type type = l.instruction.operand(first)[0].type;
  const unsigned relations = relations_of(l.instruction);
  const bool less = (relations & kLess) != 0;
  const bool equal = (relations & kEqual) != 0;
  const bool greater = (relations & kGreater) != 0;
  if (ptx::is_float(type)) {
    const unsigned predicate = (less ? CmpInst::FCMP_OLT : 0) | (equal ? CmpInst::FCMP_OEQ : 0) |
                               (greater ? CmpInst::FCMP_OGT : 0) |
                               ((relations & kUnordered) != 0 ? CmpInst::FCMP_UNO : 0);
    return l.ir.CreateFCmp(static_cast<CmpInst::Predicate>(predicate), l.real_source(first),
                           l.real_source(first + 1));
  }
  CmpInst::Predicate predicate = equal ? CmpInst::ICMP_EQ : CmpInst::ICMP_NE;
  if (less != greater) {
    predicate = less ? CmpInst::ICMP_ULT : CmpInst::ICMP_UGT;
    if (equal) predicate = CmpInst::getNonStrictPredicate(predicate);
    if (ptx::is_signed(type)) predicate = CmpInst::getSignedPredicate(predicate);
  }
  return l.ir.CreateICmp(predicate, l.source(first), l.source(first + 1));
}

Value* combine(const Lowering& l, Value* holds, size_t operand) {
  if (l.has(Modifier::And)) return l.ir.CreateAnd(holds, l.source(operand));
  if (l.has(Modifier::Or)) return l.ir.CreateOr(holds, l.source(operand));
  return l.has(Modifier::Xor) ? l.ir.CreateXor(holds, l.source(operand)) : holds;
}

Value* lower_set(const Lowering& l) {
  Value* mask = l.resize(combine(l, compare(l, 1), 3), 32, true);
  return ptx::is_float(l.instruction.type()) ? l.ir.CreateAnd(mask, numeric::kF32.one()) : mask;
}

Value* is_not_negative(const Lowering& l) {
  if (!ptx::is_float(l.instruction.type(1))) return l.ir.CreateIsNotNeg(l.source(3));
  Value* value = l.real_source(3);
  return l.ir.CreateFCmpOGE(value, Lowering::real(value, 0));
}

// A choice between two floats as integers would be a branch in scalar code.
Value* select(const Lowering& l) {
  Value* condition = l.source(3);
  if (ptx::is_float(l.instruction.type()) && llvm::isa<llvm::FCmpInst>(condition) &&
      !condition->getType()->isVectorTy())
    return l.ir.CreateSelect(condition, l.as_real(l.source(1)), l.as_real(l.source(2)));
  return l.ir.CreateSelect(condition, l.source(1), l.source(2));
}

}  // namespace

bool lower_comparison(Lowering& l) {
  switch (l.instruction.opcode) {
    case ptx::Opcode::Setp: {
      Value* holds = compare(l, 2);
      l.define(0, combine(l, holds, 4));
      if (l.instruction.has_operand(1)) l.define(1, combine(l, l.ir.CreateNot(holds), 4));
      return true;
    }
    case ptx::Opcode::Set: l.define(0, lower_set(l)); return true;
    case ptx::Opcode::Selp: l.define(0, select(l)); return true;
    case ptx::Opcode::Slct:
      l.define(0, l.ir.CreateSelect(is_not_negative(l), l.source(1), l.source(2)));
      return true;
    default: return false;
  }
}

}  // namespace heddle::jit
