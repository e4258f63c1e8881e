#include "jit/emit/runs.h"

#include <llvm/Analysis/VectorUtils.h>

#include <cmath>

namespace heddle::jit {
namespace {

using device::kWarpSize;
using device::Space;
using llvm::Value;

std::optional<Pieces> guess_pieces(const Registers& registers, const AccessGroup& group) {
  const Subject& subject = registers.plan.subject;
  const bool has_whole_rows =
      subject.block.x % subject.row_lanes() == 0 || subject.block.volume() == subject.block.x;
  const bool is_plain = group.site.space == Space::Shared ||
                        (group.site.space == Space::Global && ptx::bits_of(group.base.type) == 64);
  // Only short code is worth making longer.
  if (registers.plan.tier == Tier::Draft || subject.is_instrumented || !registers.queue.is_for_whole_warp() ||
      !group.shape.is_varying || !has_whole_rows || !is_plain ||
      is_strong_access(*registers.node().instruction))
    return std::nullopt;
  const double slope = registers.plan.slopes.of(group.base);
  if (slope != std::floor(slope) || slope < 1 || slope > INT32_MAX) return std::nullopt;
  const Pieces pieces{subject.row_lanes(), static_cast<int64_t>(slope)};
  const auto suits = [&](const AccessPart& part) {
    return part.element_bytes == group.parts[0].element_bytes &&
           can_be_inline(pieces, *registers.node().instruction, part, group.site.space);
  };
  return std::ranges::all_of(group.parts, suits) ? std::optional(pieces) : std::nullopt;
}

// Whether each lane's value is that many steps from that of the first in its piece.
Value* rises_evenly(Code& code, Value* values, unsigned piece_lanes, uint64_t step) {
  Builder& ir = code.ir;
  llvm::SmallVector<int, kWarpSize> leaders;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    leaders.push_back(static_cast<int>(lane - lane % piece_lanes));
  Value* firsts =
      ir.CreateSub(values, lane_constants(code, {ir.getInt64(0), kWarpSize}, Lowering::width_of(values),
                                          [&](unsigned lane) { return lane % piece_lanes * step; }));
  return ir.CreateIsNull(ir.CreateOrReduce(ir.CreateXor(firsts, ir.CreateShuffleVector(values, leaders))));
}

}  // namespace

std::optional<LikelyRuns> LikelyRuns::check(Registers& registers, const AccessGroup& group) {
  const std::optional<Pieces> pieces = guess_pieces(registers, group);
  if (!pieces) return std::nullopt;
  Builder& ir = registers.code.ir;
  const std::optional<Indexing> indexing = registers.indexing(registers.position);
  if (indexing && pieces->stride % (1 << indexing->shift) != 0) return std::nullopt;
  Value* array = indexing ? std::get<Scalars>(registers.fetch(indexing->array)).base[0] : nullptr;
  Value* values = registers.vector_of(indexing ? indexing->index : group.base);
  const uint64_t step = pieces->stride >> (indexing ? indexing->shift : 0);
  LikelyRuns runs{*pieces, {{}, rises_evenly(registers.code, values, pieces->lanes, step)}};

  AccessGroup run = group;
  run.shape = {};
  run.pieces = pieces;
  for (uint64_t lane = 0; lane < kWarpSize; lane += pieces->lanes) {
    Value* first = ir.CreateExtractElement(values, lane);
    if (indexing) {
      // Such indices neither overflow nor depend on how they are widened.
      Value* is_small = ir.CreateICmpULE(first, ir.getInt32(INT32_MAX - step * pieces->lanes));
      runs.checked.is_valid = ir.CreateAnd(runs.checked.is_valid, is_small);
      first = ir.CreateAdd(array, ir.CreateShl(ir.CreateZExt(first, ir.getInt64Ty()), indexing->shift));
    }
    const auto [host, is_valid] = check_run(registers, run, uniform_scalars(first), 0, piece_bytes(run));
    runs.checked.hosts.push_back(host);
    runs.checked.is_valid = ir.CreateAnd(runs.checked.is_valid, is_valid);
  }
  return runs;
}

void LikelyRuns::read(Code& code, const AccessGroup& group) const {
  Builder& ir = code.ir;
  for (const AccessPart& part : group.parts) {
    const unsigned step = pieces.stride / part.element_bytes;
    for (unsigned element = 0; element < part.elements; ++element) {
      const auto read_piece = [&](Value* host, Strip run) {
        Value* whole = code.load(code.vector_type(8 * part.element_bytes, run.lanes * step),
                                 code.at(host, part.offset - group.site.lowest));
        return ir.CreateShuffleVector(whole, llvm::createStrideMask(element, step, run.lanes));
      };
      Value* lanes = join_pieces(code, {ir.getInt64(0), kWarpSize}, pieces.lanes, checked.hosts, read_piece);
      const device::ValueSlot& slot = part.data[element];
      code.store(ir.CreateIntCast(lanes, code.vector_type(8 * slot.bytes, kWarpSize), part.is_signed != 0),
                 code.at(slot));
    }
  }
}

}  // namespace heddle::jit
