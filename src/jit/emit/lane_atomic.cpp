#include "jit/emit/lane_atomic.h"

#include "jit/ops/reduction.h"

namespace heddle::jit {

using llvm::AtomicRMWInst;
using llvm::Value;
using ptx::Type;

AtomicRMWInst::BinOp host_operation(const ptx::Instruction& atomic) {
  using enum device::Combine;
  const std::optional<device::Combine> how = combine_of(atomic);
  if (!how) return AtomicRMWInst::Xchg;
  const bool is_signed = ptx::is_signed(atomic.type());
  switch (*how) {
    case Add: return ptx::is_integer(atomic.type()) ? AtomicRMWInst::Add : AtomicRMWInst::FAdd;
    case Min: return is_signed ? AtomicRMWInst::Min : AtomicRMWInst::UMin;
    case Max: return is_signed ? AtomicRMWInst::Max : AtomicRMWInst::UMax;
    case Inc: return AtomicRMWInst::UIncWrap;
    case Dec: return AtomicRMWInst::UDecWrap;
    case And: return AtomicRMWInst::And;
    case Or: return AtomicRMWInst::Or;
    case Xor: return AtomicRMWInst::Xor;
  }
  llvm_unreachable("every kind is listed");
}

bool is_host_atomic(const ptx::Instruction& atomic) {
  const size_t plain_values =
      (atomic.opcode == ptx::Opcode::Atom ? 3 : 2) + (atomic.has(ptx::Modifier::Cas) ? 1 : 0);
  return atomic.values.size() == plain_values &&
         llvm::is_contained(
             {Type::B32, Type::U32, Type::S32, Type::F32, Type::B64, Type::U64, Type::S64, Type::F64},
             atomic.type());
}

Value* emit_host_atomic(Code& code, const ptx::Instruction& atomic, Value* host,
                        llvm::ArrayRef<Value*> sources) {
  Builder& ir = code.ir;
  constexpr auto kOrder = llvm::AtomicOrdering::SequentiallyConsistent;
  llvm::Type* bits = sources[0]->getType();
  if (atomic.type() == Type::F32) return code.call("heddle_add_f32", bits, {host, sources[0]});
  if (atomic.has(ptx::Modifier::Cas))
    return ir.CreateExtractValue(ir.CreateAtomicCmpXchg(host, sources[0], sources[1], {}, kOrder, kOrder), 0);
  Value* operand = atomic.type() == Type::F64 ? ir.CreateBitCast(sources[0], ir.getDoubleTy()) : sources[0];
  return ir.CreateBitCast(ir.CreateAtomicRMW(host_operation(atomic), host, operand, {}, kOrder), bits);
}

}  // namespace heddle::jit
