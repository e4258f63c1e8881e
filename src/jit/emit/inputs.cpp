// Sources that are not registers: constants, the addresses of symbols, and special registers.
#include "jit/emit/registers.h"
#include "ptx/special_register.h"

namespace heddle::jit {
namespace {

using device::BlockState;
using llvm::Value;
using ptx::SpecialRegister;

Value* symbol_address(Code& code, const SymbolAddress& address) {
  Builder& ir = code.ir;
  Value* base = ir.getInt64(0);
  switch (address.base) {
    case SymbolAddress::Base::Zero: break;
    case SymbolAddress::Base::SharedWindow:
      base = code.load_fixed(ir.getInt32Ty(), code.at(code.block, offsetof(BlockState, shared_window)));
      break;
    case SymbolAddress::Base::LocalBase:
      base = code.load_word(code.frame, offsetof(device::FrameHeader, local_base));
      break;
    case SymbolAddress::Base::Table: {
      Value* table = code.load_fixed(ir.getPtrTy(), code.at(code.block, offsetof(BlockState, symbols)));
      base = code.load_fixed(ir.getInt64Ty(), code.at(table, int64_t{8} * address.entry));
    }
  }
  return ir.CreateAdd(ir.CreateZExt(base, ir.getInt64Ty()), ir.getInt64(address.offset));
}

// One coordinate of a thread, or of a vector of threads, from its linear index.
Value* coordinate(Builder& ir, device::Dim3 block, unsigned axis, Value* thread) {
  const uint32_t extents[] = {block.x, block.y, block.z};
  const uint64_t below = axis == 0 ? 1 : (axis == 1 ? block.x : block.x * block.y);
  Value* index = ir.CreateUDiv(thread, Lowering::integer(thread, below));
  return below * extents[axis] == block.volume()
             ? index
             : ir.CreateURem(index, Lowering::integer(thread, extents[axis]));
}

Held thread_index(Registers& registers, unsigned axis, const Shape& shape) {
  Code& code = registers.code;
  Builder& ir = code.ir;
  const Subject& subject = registers.plan.subject;
  Value* first = ir.CreateMul(code.load_word(code.split, offsetof(device::SplitState, warp_index)),
                              ir.getInt32(device::kWarpSize));
  if (shape.is_varying) {
    return registers.queue.add({uniform_scalars(first)}, [&code, &subject, axis](Strip strip, Values v) {
      Value* threads =
          code.ir.CreateAdd(v[0], lane_constants(code, strip, 32, [](unsigned lane) { return lane; }));
      return Values{coordinate(code.ir, subject.block, axis, threads)};
    });
  }
  return Scalars{shape, for_each_row(subject, shape, [&](unsigned row) {
                   return coordinate(ir, subject.block, axis,
                                     ir.CreateAdd(first, ir.getInt32(row * subject.row_lanes())));
                 })};
}

Held special_register(Registers& registers, const ptx::Value& source) {
  Code& code = registers.code;
  Builder& ir = code.ir;
  const auto name = static_cast<SpecialRegister>(source.index);
  const Shape shape = registers.plan.shapes_in(registers.version).of_special(source);
  if (shape.has_known_base(32)) return uniform_scalars(ir.getInt32(shape.known), shape);
  if (name == SpecialRegister::Tid) return thread_index(registers, source.bits, shape);
  if ((name == SpecialRegister::Ctaid || name == SpecialRegister::Nctaid) && source.bits < 3) {
    const size_t field =
        name == SpecialRegister::Ctaid ? offsetof(BlockState, index) : offsetof(BlockState, grid);
    Value* address = code.at(code.block, field + 4 * source.bits);
    const bool moves_on = field == offsetof(BlockState, index) && source.bits == 0;  // in a convoy
    return uniform_scalars(moves_on ? code.load(ir.getInt32Ty(), address)
                                    : code.load_fixed(ir.getInt32Ty(), address));
  }
  return uniform_scalars(code.call("heddle_special_register", ir.getInt64Ty(),
                                   {code.split, ir.getInt32(source.index), ir.getInt32(source.bits)}));
}

}  // namespace

Held fetch_input(Registers& registers, const ptx::Value& source) {
  Builder& ir = registers.code.ir;
  const unsigned bits = Subject::kept_bits(source.type);
  switch (source.kind) {
    case ptx::ValueKind::Special: return special_register(registers, source);
    case ptx::ValueKind::Immediate: return uniform_scalars(ir.getIntN(bits, source.bits));
    default:
      return uniform_scalars(symbol_address(registers.code, registers.plan.subject.address_of(source)));
  }
}

}  // namespace heddle::jit
