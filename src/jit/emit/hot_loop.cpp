#include "jit/emit/hot_loop.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include <map>
#include <optional>

#include "jit/backend.h"

namespace heddle::jit {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;
using llvm::Value;
using Blocks = llvm::SmallSetVector<BasicBlock*, 16>;

// Drops the blocks that no turn of the loop passes through.
Blocks find_cycle(llvm::ArrayRef<BasicBlock*> emitted) {
  Blocks blocks(emitted.begin(), emitted.end());
  const auto is_inside = [&](BasicBlock* block) { return blocks.contains(block); };
  for (size_t before = 0; std::exchange(before, blocks.size()) != blocks.size();) {
    for (BasicBlock* block : emitted) {
      if (llvm::none_of(successors(block), is_inside) || llvm::none_of(predecessors(block), is_inside))
        blocks.remove(block);
    }
  }
  return blocks;
}

// A place in the frame.
struct Cell {
  llvm::Type* type = nullptr;
  std::vector<Instruction*> accesses;
  bool is_written = false;
  llvm::AllocaInst* copy = nullptr;
};

struct Survey {
  std::map<int64_t, Cell> cells;
  std::vector<Instruction*> calls;
};

// Nothing if the loop calls a function on its usual path, or goes through a register strip by strip.
std::optional<Survey> survey(Value* frame, const Blocks& blocks) {
  Survey found;
  for (BasicBlock* block : blocks) {
    for (Instruction& instruction : *block) {
      if (const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
          call != nullptr && !llvm::isa<llvm::IntrinsicInst>(call)) {
        if (!call->hasFnAttr(llvm::Attribute::Cold)) return std::nullopt;
        found.calls.push_back(&instruction);
      }
      Value* pointer = llvm::getLoadStorePointerOperand(&instruction);
      llvm::APInt offset(64, 0);
      if (pointer == nullptr) continue;
      pointer = pointer->stripAndAccumulateConstantOffsets(instruction.getDataLayout(), offset, true);
      if (llvm::getUnderlyingObject(pointer) != frame) continue;
      Cell& cell = found.cells[offset.getSExtValue()];
      llvm::Type* type = llvm::getLoadStoreType(&instruction);
      if (pointer != frame || (cell.type != nullptr && cell.type != type)) return std::nullopt;
      cell.type = type;
      cell.accesses.push_back(&instruction);
      cell.is_written |= llvm::isa<llvm::StoreInst>(instruction);
    }
  }
  // What the loop only reads is as good in memory.
  std::erase_if(found.cells, [](const auto& each) { return !each.second.is_written; });
  uint64_t vector_bits = 0;
  for (const auto& [offset, cell] : found.cells)
    vector_bits += cell.type->isVectorTy() ? cell.type->getPrimitiveSizeInBits().getFixedValue() : 0;
  const uint64_t host_bits = host_has_masks() ? 32 * 512 : 16 * 256;
  if (vector_bits > host_bits * 3 / 4)
    std::erase_if(found.cells, [](const auto& each) { return each.second.type->isVectorTy(); });
  return found;
}

// Makes the loop use copies on the stack, and adds those to the list.
void use_copies(Value* frame, const Blocks& blocks, std::vector<llvm::AllocaInst*>& copies) {
  std::optional<Survey> found = survey(frame, blocks);
  if (!found || found->cells.empty()) return;
  llvm::IRBuilder<> ir(&blocks[0]->getParent()->getEntryBlock().front());
  for (auto& [offset, cell] : found->cells) {
    cell.copy = copies.emplace_back(ir.CreateAlloca(cell.type));
    for (Instruction* access : cell.accesses)
      access->setOperand(llvm::isa<llvm::StoreInst>(access) ? 1 : 0, cell.copy);
  }
  const auto move_all = [&](Instruction* before, bool is_leaving) {
    ir.SetInsertPoint(before);
    for (const auto& [offset, cell] : found->cells) {
      Value* home = ir.CreatePtrAdd(frame, ir.getInt64(offset));
      ir.CreateAlignedStore(ir.CreateAlignedLoad(cell.type, is_leaving ? cell.copy : home, llvm::Align(4)),
                            is_leaving ? home : cell.copy, llvm::Align(4));
    }
  };
  for (Instruction* call : found->calls) {
    move_all(call, true);
    move_all(call->getNextNode(), false);
  }
  llvm::SmallSetVector<std::pair<BasicBlock*, BasicBlock*>, 16> edges;
  for (BasicBlock* block : blocks) {
    for (BasicBlock* from : predecessors(block)) edges.insert({from, block});
    for (BasicBlock* to : successors(block)) edges.insert({block, to});
  }
  for (const auto& [from, to] : edges) {
    if (blocks.contains(from) != blocks.contains(to))
      move_all(llvm::SplitBlockPredecessors(to, from, "")->getTerminator(), blocks.contains(from));
  }
}

}  // namespace

void keep_in_host_registers(llvm::Function& function, Value* frame,
                            const std::vector<std::vector<BasicBlock*>>& loops) {
  // Promotion takes time for each copy in each block, so only so many loops have any.
  constexpr size_t kMostCopies = 256;
  std::vector<llvm::AllocaInst*> copies;
  for (const std::vector<BasicBlock*>& loop : loops) {
    if (copies.size() < kMostCopies) use_copies(frame, find_cycle(loop), copies);
  }
  if (copies.empty()) return;
  llvm::DominatorTree dominators(function);
  llvm::PromoteMemToReg(copies, dominators);
}

}  // namespace heddle::jit
