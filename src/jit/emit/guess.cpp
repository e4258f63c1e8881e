#include "jit/emit/guess.h"

namespace heddle::jit {

void test_guess(Registers& registers, llvm::function_ref<void()> if_wrong) {
  if (registers.block.nodes.empty() || !registers.node().guessed_step) return;
  const NodeShapes& shapes = registers.shapes(0);
  if (shapes[0] == shapes[1]) return;  // it is a plain copy
  Builder& ir = registers.code.ir;
  llvm::Value* lanes = registers.vector_of(registers.node().instruction->values[1]);
  const Scalars guess = uniform_scalars(ir.CreateExtractElement(lanes, uint64_t{0}), shapes[0]);
  llvm::Value* wrong =
      ir.CreateBitCast(ir.CreateICmpNE(lanes, registers.queue.read_whole(guess)), ir.getInt32Ty());
  registers.code.leave_if(ir.CreateIsNotNull(wrong), if_wrong);
  registers.define(0, guess);
  ++registers.position;
}

}  // namespace heddle::jit
