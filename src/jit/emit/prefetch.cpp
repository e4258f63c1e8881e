#include "jit/emit/prefetch.h"

#include "jit/backend.h"
#include "jit/emit/bounds.h"

namespace heddle::jit {
namespace {

using llvm::Value;

constexpr int64_t kLine = 64;

// Whether an access just before the current one has the same address.
bool is_repeated(const Registers& registers) {
  constexpr size_t kLookBack = 32;
  const ptx::Value& address = address_operand(*registers.node().instruction);
  for (size_t at = registers.position; at-- > registers.position - std::min(registers.position, kLookBack);) {
    const Node& node = registers.block.nodes[at];
    if (node.defines(address.index)) break;
    if (!is_access(*node.instruction)) continue;
    const ptx::Value& earlier = address_operand(*node.instruction);
    if (earlier.kind == address.kind && earlier.index == address.index && earlier.bits == address.bits)
      return true;
  }
  return false;
}

// Warps that are taken by row find all but one row of a stencil in the cache already, and the host follows
// their stores by itself unless they come at the pace of AVX-512. The last load from an array is likely to be
// of the new row.
bool is_needless_by_row(const Registers& registers, const AccessGroup& group) {
  const Plan& plan = registers.plan;
  if (plan.warp_order != WarpOrder::ByRow) return false;
  if (registers.node().instruction->opcode != ptx::Opcode::Ld) return !host_has_masks();
  const auto reads_same_array = [&](const Node& node) {
    return node.instruction->opcode == ptx::Opcode::Ld &&
           plan.roots.slot_of(address_operand(*node.instruction)) == group.site.window;
  };
  return std::ranges::any_of(std::span(registers.block.nodes).subspan(group.members.back() + 1),
                             reads_same_array);
}

// The blocks of a 2-D grid walk along many rows at once, more than the host's own prefetchers follow. Those
// of a 1-D grid, and warps that are taken by row, go along a few, faster.
int64_t distance_along_row(const Plan& plan) {
  const device::Dim3 block = plan.subject.block;
  return (block.volume() == block.x || plan.warp_order == WarpOrder::ByRow ? 32 : 4) * kLine;
}

Value* distance_ahead(Registers& registers, const AccessGroup& group, Value* host) {
  constexpr int64_t kTurnsAhead = 2;
  Code& code = registers.code;
  Builder& ir = code.ir;
  Value* along_row = ir.getInt64(distance_along_row(registers.plan));
  if (!registers.plan.strides_grid[registers.id] || group.site.window == AccessSite::kNoWindow)
    return along_row;
  Value* blocks = code.load_fixed(ir.getInt32Ty(), code.at(code.block, offsetof(device::BlockState, grid)));
  const int64_t for_each_block =
      kTurnsAhead * registers.plan.subject.block.x * group.pieces.value_or(Pieces{}).stride;
  Value* turns = ir.CreateMul(ir.CreateZExt(blocks, ir.getInt64Ty()), ir.getInt64(for_each_block));
  // Often the grid covers the array, and the loop has one turn.
  const Window window = find_window(registers, group.site, nullptr);
  Value* reach = ir.CreateAdd(ir.CreatePtrDiff(ir.getInt8Ty(), host, window.host), turns);
  return ir.CreateSelect(ir.CreateICmpULT(reach, window.size), turns, along_row);
}

}  // namespace

void prefetch_after(Registers& registers, const AccessGroup& group, Value* host) {
  const Pieces pieces = group.pieces.value_or(Pieces{});
  if (group.site.space != device::Space::Global || pieces.stride == 0 || is_repeated(registers) ||
      is_needless_by_row(registers, group))
    return;
  Code& code = registers.code;
  Value* start = code.ir.CreatePtrAdd(host, distance_ahead(registers, group, host));
  for (int64_t offset = 0; offset < pieces.stride * pieces.lanes; offset += kLine)
    emit_prefetch(code.ir, code.at(start, offset), registers.node().instruction->opcode == ptx::Opcode::St);
}

}  // namespace heddle::jit
