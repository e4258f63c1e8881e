#include "jit/emit/strips.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>

#include "jit/backend.h"
#include "jit/emit/emitted_loop.h"

namespace heddle::jit {

using device::kWarpSize;
using device::ValueSlot;
using llvm::Value;

namespace {

// On AVX2, LLVM would pack a whole warp's flags into one vector, which takes three times as long.
Value* mask_bits(Builder& ir, Value* flags, unsigned lanes) {
  constexpr unsigned kLanes = 8;
  if (lanes != kWarpSize || host_has_masks() || !host_can_permute() || llvm::isa<llvm::Constant>(flags))
    return ir.CreateZExt(ir.CreateBitCast(flags, ir.getIntNTy(lanes)), ir.getInt32Ty());
  Value* signs = ir.CreateBitCast(ir.CreateSExt(flags, flags->getType()->getWithNewBitWidth(32)),
                                  llvm::FixedVectorType::get(ir.getFloatTy(), lanes));
  const auto from = [&](unsigned first) {
    Value* some = ir.CreateShuffleVector(signs, llvm::createSequentialMask(first, kLanes, 0));
    return ir.CreateShl(ir.CreateIntrinsic(llvm::Intrinsic::x86_avx_movmsk_ps_256, {}, {some}), first);
  };
  Value* low = ir.CreateOr({from(0), from(kLanes)});
  return ir.CreateOr(low, ir.CreateOr({from(2 * kLanes), from(3 * kLanes)}));
}

}  // namespace

Value* join_pieces(Code& code, Strip strip, unsigned piece_lanes, llvm::ArrayRef<Value*> scalars,
                   llvm::function_ref<Value*(Value*, Strip)> piece) {
  Builder& ir = code.ir;
  const unsigned lanes = std::min(strip.lanes, piece_lanes);
  Value* within = piece_lanes == kWarpSize ? strip.first : ir.CreateAnd(strip.first, piece_lanes - 1);
  Values pieces;
  for (unsigned skipped = 0; skipped < strip.lanes; skipped += lanes) {
    Value* scalar = scalars[skipped / piece_lanes];
    const unsigned step = std::max(strip.lanes, piece_lanes);
    for (unsigned lane = step; lane < kWarpSize; lane += step) {
      scalar = ir.CreateSelect(ir.CreateICmpUGE(strip.first, ir.getInt64(lane)),
                               scalars[(lane + skipped) / piece_lanes], scalar);
    }
    pieces.push_back(piece(scalar, {strip.lanes >= piece_lanes ? ir.getInt64(0) : within, lanes}));
  }
  return pieces.size() == 1 ? pieces[0] : llvm::concatenateVectors(ir, pieces);
}

Value* lane_constants(Code& code, Strip strip, unsigned bits,
                      llvm::function_ref<uint64_t(unsigned)> of_lane) {
  llvm::SmallVector<llvm::Constant*, kWarpSize> elements;
  std::string table;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    elements.push_back(code.ir.getInt(llvm::APInt(64, of_lane(lane)).trunc(bits)));
    table += bytes_of(of_lane(lane)).substr(0, bits / 8);
  }
  if (llvm::isa<llvm::Constant>(strip.first) || llvm::all_equal(elements)) {
    return llvm::ConstantVector::get(llvm::ArrayRef(elements).take_front(strip.lanes));
  }
  return code.load_fixed(code.vector_type(bits, strip.lanes),
                         code.ir.CreateGEP(code.ir.getIntNTy(bits), code.record(table), strip.first));
}

Queued StripQueue::add(std::vector<Held> sources, Step step) {
  const auto index = static_cast<uint32_t>(entries_.size());
  for (const Held& source : sources) {
    const auto* slot = std::get_if<ValueSlot>(&source);
    if (slot != nullptr && slot->area == ValueSlot::Area::Frame) last_readers_[slot->offset] = index;
  }
  entries_.push_back({std::move(sources), std::move(step)});
  return {index, 0};
}

Queued StripQueue::add_copy(const Held& source) {
  if (const auto* queued = std::get_if<Queued>(&source)) return *queued;
  return add({source}, [](Strip, Values values) { return values; });
}

void StripQueue::keep(Queued value, const ValueSlot& slot, bool sparing) {
  uint32_t when = value.step;
  if (slot.area == ValueSlot::Area::Frame) when = std::max(when, last_readers_[slot.offset]);
  entries_[when].outputs.push_back({value, slot, sparing});
}

void StripQueue::keep_mask(Queued value, Value*& lanes) {
  lanes = code_.ir.getInt32(0);
  entries_[value.step].outputs.push_back({.value = value, .mask = &lanes});
}

void StripQueue::keep_whole(Queued value, Value*& lanes) {
  entries_[value.step].outputs.push_back({.value = value, .whole = &lanes});
}

void StripQueue::flush() {
  if (std::ranges::any_of(entries_, [](const Entry& entry) { return !entry.outputs.empty(); })) {
    is_for_whole_warp() ? emit(whole_warp()) : emit_loop();
  }
  entries_.clear();
  last_readers_.clear();
}

void StripQueue::emit(Strip strip) {
  for (Entry& entry : entries_) {
    Values sources;
    for (const Held& source : entry.sources) sources.push_back(read(source, strip));
    entry.results = entry.step(strip, std::move(sources));
    for (const Output& output : entry.outputs) write(output, strip);
  }
}

void StripQueue::emit_loop() {
  Builder& ir = code_.ir;
  EmittedLoop loop(code_);
  Value* first = loop.carry(ir.getInt64(0));
  std::vector<Value**> masks;  // each strip adds its bits
  for (const Entry& entry : entries_) {
    for (const Output& output : entry.outputs) {
      if (output.mask != nullptr) *masks.emplace_back(output.mask) = loop.carry(ir.getInt32(0));
    }
  }
  emit({first, strip_lanes_});
  Values next{ir.CreateAdd(first, ir.getInt64(strip_lanes_))};
  for (Value** mask : masks) next.push_back(*mask);
  const std::vector<llvm::TrackingVH<Value>> last(next.begin() + 1, next.end());
  loop.repeat_while(ir.CreateICmpNE(next[0], ir.getInt64(kWarpSize)), next);
  for (size_t i = 0; i < masks.size(); ++i) *masks[i] = last[i];
}

Value* StripQueue::read(const Held& held, Strip strip) {
  if (const auto* queued = std::get_if<Queued>(&held)) return entries_[queued->step].results[queued->result];
  if (const auto* masked = std::get_if<Masked>(&held)) return spread(masked->lanes, strip);
  if (const auto* whole = std::get_if<Whole>(&held)) return whole->lanes;
  if (const auto* scalars = std::get_if<Scalars>(&held)) return spread(*scalars, strip);
  const auto& slot = std::get<ValueSlot>(held);
  return code_.load(code_.vector_type(8 * slot.bytes, strip.lanes), code_.at(slot, strip.first));
}

Value* StripQueue::spread(const Scalars& scalars, Strip strip) {
  Builder& ir = code_.ir;
  const Shape& shape = scalars.shape;
  const unsigned bits = Lowering::width_of(scalars.base[0]);
  if (bits == 1 && !llvm::isa<llvm::Constant>(scalars.base[0])) return spread(mask_of(scalars), strip);
  const auto by_row = [&](const std::array<Value*, kMaxRows>& rows) {
    return join_pieces(code_, strip, shape.by_row ? row_lanes_ : kWarpSize, rows,
                       [&](Value* row, Strip part) { return ir.CreateVectorSplat(part.lanes, row); });
  };
  Value* lanes =
      ir.CreateAdd(by_row(scalars.base),
                   lane_constants(code_, strip, bits, [&](unsigned lane) { return shape.offset(lane); }));
  if (!shape.overflow) return lanes;
  Value* distances =
      lane_constants(code_, strip, 32, [&](unsigned lane) { return (*shape.overflow.distance)[lane]; });
  Value* has_overflowed = ir.CreateICmpUGT(distances, by_row(scalars.headroom));
  return ir.CreateAdd(lanes,
                      ir.CreateAnd(ir.CreateSExt(has_overflowed, lanes->getType()), shape.overflow.step));
}

Value* StripQueue::spread(Value* mask, Strip strip) {
  Builder& ir = code_.ir;
  if (host_has_masks()) {
    Value* bits = ir.CreateLShr(mask, ir.CreateTrunc(strip.first, ir.getInt32Ty()));
    return ir.CreateBitCast(ir.CreateTrunc(bits, ir.getIntNTy(strip.lanes)),
                            code_.vector_type(1, strip.lanes));
  }
  Value* bits = lane_constants(code_, strip, 32, device::lane_bit);
  return ir.CreateICmpEQ(ir.CreateAnd(ir.CreateVectorSplat(strip.lanes, mask), bits), bits);
}

Value* StripQueue::mask_of(const Scalars& predicate) {
  Builder& ir = code_.ir;
  const unsigned lanes = predicate.shape.by_row ? row_lanes_ : kWarpSize;
  Value* mask = ir.getInt32(0);
  for (unsigned first = 0; first < kWarpSize; first += lanes) {
    const device::LaneMask row = device::kAllLanes >> (kWarpSize - lanes) << first;
    mask =
        ir.CreateOr(mask, ir.CreateAnd(ir.CreateSExt(predicate.base[first / lanes], ir.getInt32Ty()), row));
  }
  return mask;
}

void StripQueue::write(const Output& output, Strip strip) {
  Builder& ir = code_.ir;
  Value* value = read(output.value, strip);
  if (output.whole != nullptr) {
    *output.whole = value;
    return;
  }
  if (output.mask != nullptr) {
    Value* bits = mask_bits(ir, value, strip.lanes);
    *output.mask =
        ir.CreateOr(*output.mask, ir.CreateShl(bits, ir.CreateTrunc(strip.first, ir.getInt32Ty())));
    return;
  }
  if (output.sparing) value = ir.CreateSelect(spread(active_, strip), value, read(output.slot, strip));
  code_.store(value, code_.at(output.slot, strip.first));
}

}  // namespace heddle::jit
