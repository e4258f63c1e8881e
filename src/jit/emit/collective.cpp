#include "jit/emit/collective.h"

#include <llvm/Analysis/VectorUtils.h>

#include "jit/backend.h"
#include "jit/emit/lane_reader.h"

namespace heddle::jit {
namespace {

using device::kWarpSize;
using llvm::Value;
using ptx::Modifier;
using ptx::Opcode;

// Lane l of the result is lane from[l] of the values.
Value* permute(Registers& registers, Value* values, Value* from) {
  Code& code = registers.code;
  Builder& ir = code.ir;
  if (llvm::isa<llvm::Constant>(from)) return ir.CreateShuffleVector(values, values, from);
  if (Value* lane = llvm::getSplatValue(from))
    return ir.CreateVectorSplat(kWarpSize, ir.CreateExtractElement(values, lane));
  if (host_has_masks()) {
    constexpr unsigned kHalf = kWarpSize / 2;
    const auto half = [&](Value* whole, unsigned which) {
      return ir.CreateShuffleVector(whole, llvm::createSequentialMask(which * kHalf, kHalf, 0));
    };
    const auto pick = [&](unsigned which) -> Value* {
      return permute_two(ir, half(values, 0), half(values, 1), half(from, which));
    };
    return llvm::concatenateVectors(ir, {pick(0), pick(1)});
  }
  const device::ValueSlot result = registers.put_aside(values);
  ir.CreateCall(
      lane_reader(*code.function->getParent(), {.element_bytes = 4, .register_bytes = 4, .elements = 1}),
      {code.at(registers.put_aside(values)), code.at(registers.put_aside(ir.CreateShl(from, 2))),
       registers.active, ir.getInt32(4 * (kWarpSize - 1)), code.at(result)});
  return code.load(values->getType(), code.at(result));
}

// A queue that goes strip by strip reads its sources from memory.
void define_whole(Registers& registers, Value* lanes) {
  lanes = registers.widen(registers.node().instruction->values[0], lanes);
  if (registers.queue.is_for_whole_warp()) return registers.define(0, Whole{lanes});
  const device::ValueSlot slot = registers.slot_for(registers.position, 0);
  registers.code.store(lanes, registers.code.at(slot));
  registers.define(0, slot);
}

// Manual, section 9.7.9.6.
void emit_shuffle(Registers& registers) {
  Builder& ir = registers.code.ir;
  const ptx::Instruction& shuffle = *registers.node().instruction;
  Value* values = registers.vector_of(shuffle.operand(2)[0]);
  Value* choice = ir.CreateAnd(registers.vector_of(shuffle.operand(3)[0]), 31);
  Value* bounds = registers.vector_of(shuffle.operand(4)[0]);
  Value* own =
      lane_constants(registers.code, {ir.getInt64(0), kWarpSize}, 32, [](unsigned lane) { return lane; });
  Value* segment = ir.CreateAnd(ir.CreateLShr(bounds, 8), 31);
  const auto in_segment = [&](Value* lane) {
    return ir.CreateOr(ir.CreateAnd(own, segment), ir.CreateAnd(lane, ir.CreateNot(segment)));
  };
  Value* limit = in_segment(ir.CreateAnd(bounds, 31));
  Value* from = in_segment(choice);
  if (shuffle.has(Modifier::Up)) from = ir.CreateSub(own, choice);
  if (shuffle.has(Modifier::Down)) from = ir.CreateAdd(own, choice);
  if (shuffle.has(Modifier::Bfly)) from = ir.CreateXor(own, choice);
  Value* is_valid = shuffle.has(Modifier::Up) ? ir.CreateICmpSGE(from, limit) : ir.CreateICmpSLE(from, limit);
  define_whole(registers, permute(registers, values, ir.CreateSelect(is_valid, from, own)));
  if (shuffle.has_operand(1)) registers.define(1, Masked{ir.CreateBitCast(is_valid, ir.getInt32Ty())});
}

void emit_vote(Registers& registers) {
  Builder& ir = registers.code.ir;
  const ptx::Instruction& vote = *registers.node().instruction;
  Value* ballot = registers.mask_of(vote.operand(1)[0]);
  if (vote.has(Modifier::Ballot)) return define_whole(registers, ir.CreateVectorSplat(kWarpSize, ballot));
  Value* holds = ir.CreateICmpEQ(ballot, ir.getInt32(device::kAllLanes));
  if (vote.has(Modifier::Any)) holds = ir.CreateIsNotNull(ballot);
  if (vote.has(Modifier::Uni)) holds = ir.CreateOr(holds, ir.CreateIsNull(ballot));
  registers.define(0, Masked{ir.CreateSExt(holds, ir.getInt32Ty())});
}

}  // namespace

bool try_inline_collective(Registers& registers) {
  const Node& node = registers.node();
  if (registers.version != Version::Converged || node.guard) return false;
  const ptx::Instruction& instruction = *node.instruction;
  if (instruction.opcode == Opcode::Shfl) {
    emit_shuffle(registers);
  } else if (instruction.opcode == Opcode::Vote &&
             shape_of(registers.fetch(instruction.values.back())).is_uniform()) {
    emit_vote(registers);
  } else if (instruction.opcode != Opcode::BarWarpSync) {
    return false;
  }
  return true;
}

}  // namespace heddle::jit
