#include "jit/emit/spread.h"

namespace heddle::jit {
namespace {

using device::kWarpSize;
using device::Space;
using device::ValueSlot;
using llvm::Value;

// Offsets have 32 bits, so a larger window is looked at in parts of this size.
constexpr uint64_t kWidestWindow = uint64_t{1} << 31;

}  // namespace

Value* Spread::single_offsets(Code& code) const {
  return known_offsets.empty() ? code.for_single_loads(offsets, 4) : offsets;
}

Value* Spread::offset_vector(Code& code) const { return code.load(code.vector_type(32, kWarpSize), offsets); }

ScatteredAccess::ScatteredAccess(Registers& registers, AccessGroup& group, const Held& base, Value* lanes,
                                 bool wants_check)
    : registers_(registers),
      code_(registers.code),
      ir_(registers.code.ir),
      group_(group),
      lanes_(lanes),
      indexing_(registers.indexing(registers.position)),
      base_(base) {
  const Space space = group.site.space;
  // Another thread must see all of a strong vector or none of it.
  const bool must_be_whole = is_strong_access(*registers.node().instruction) && group.parts[0].elements > 1;
  const bool can_check = wants_check && !must_be_whole && registers.plan.tier == Tier::Final &&
                         (space == Space::Global || space == Space::Shared || space == Space::Generic);
  if (indexing_) {
    spread_ = check_indices(*indexing_);
    indices_ = registers.fetch(indexing_->index);
    base_ = registers.fetch(indexing_->array);
    return;
  }
  // In a tree over shared memory, the lanes that are idle have addresses past its end.
  const bool may_overhang =
      space == Space::Shared && !llvm::isa<llvm::Constant>(lanes) && !group.shape.is_flat();
  if (can_check && !group.shape.is_varying && !may_overhang) spread_ = check_pattern();
  if (can_check && !spread_) spread_ = check_lanes();
  registers.flush();
  base_ = registers.fetch(group.base);
}

void ScatteredAccess::branch(llvm::function_ref<void(const Spread&)> checked,
                             llvm::function_ref<void()> unchecked) const {
  if (!spread_) return unchecked();
  const Spread& spread = *spread_;
  code_.if_likely(spread.is_valid, [&] { checked(spread); }, unchecked);
}

Value* ScatteredAccess::addresses() const {
  llvm::Type* wide = code_.vector_type(64, kWarpSize);
  Value* base = registers_.queue.read_whole(base_);
  if (!indexing_) return ir_.CreateZExt(registers_.adjust(group_.base, base), wide);
  Value* indices = registers_.adjust(indexing_->index, registers_.queue.read_whole(indices_));
  indices = ir_.CreateIntCast(indices, wide, ptx::is_signed(indexing_->index.type));
  return ir_.CreateAdd(base, ir_.CreateShl(indices, indexing_->shift));
}

void ScatteredAccess::call_runtime(const char* name) const {
  if (indexing_) group_.shape = Shape::varying();
  const auto* kept = std::get_if<ValueSlot>(&base_);
  if (kept != nullptr && 8U * kept->bytes == ptx::bits_of(group_.base.type)) {
    group_.site.address = *kept;
  } else if (group_.shape.is_varying) {
    group_.site.address = registers_.put_aside(addresses());
  }
  call_access(registers_, name, group_, base_, lanes_);
}

// Only the part of the window from the start of the array counts, so a negative index takes the long way.
CheckedArray check_array(Registers& registers, const AccessSite& site, Value* array) {
  Builder& ir = registers.code.ir;
  Value* first = ir.CreateAdd(array, ir.getInt64(site.lowest));
  const Window window = find_window(registers, site, [&] { return first; });
  Value* skipped = ir.CreateSub(first, window.start);
  Value* room = ir.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, window.size, skipped);
  Value* misaligned = ir.CreateAnd(ir.CreateAdd(array, ir.getInt64(site.anchor)), site.alignment - 1);
  Value* last = ir.CreateBinaryIntrinsic(llvm::Intrinsic::umin, ir.CreateSub(room, ir.getInt64(site.extent)),
                                         ir.getInt64(kWidestWindow - 1));
  return {ir.CreatePtrAdd(window.host, skipped), ir.CreateTrunc(last, ir.getInt32Ty()),
          ir.CreateAnd(ir.CreateICmpUGE(room, ir.getInt64(site.extent)), ir.CreateIsNull(misaligned))};
}

Spread ScatteredAccess::check_indices(const Indexing& indexing) {
  const AccessSite& site = group_.site;
  const CheckedArray array =
      check_array(registers_, site, std::get<Scalars>(registers_.fetch(indexing.array)).base[0]);
  Value* last = ir_.CreateLShr(array.last, indexing.shift);
  const auto step = [this, indexing, alignment = site.alignment](Strip, const Values& v) {
    Value* index = registers_.adjust(indexing.index, v[0]);
    index = ir_.CreateSelect(v[2], index, Lowering::integer(index, 0));
    Value* offset = ir_.CreateShl(index, indexing.shift);
    Value* is_inside = ir_.CreateICmpULE(index, v[1]);
    if ((1U << indexing.shift) % alignment != 0)
      is_inside = ir_.CreateAnd(is_inside, ir_.CreateIsNull(ir_.CreateAnd(offset, alignment - 1)));
    return Values{offset, is_inside};
  };
  return collect(
      registers_.queue.add({registers_.fetch(indexing.index), uniform_scalars(last), Masked{lanes_}}, step),
      array.host, array.last, array.is_valid);
}

// The step's results are each lane's offset, and whether that is valid or the lane inactive.
Spread ScatteredAccess::collect(Queued step, Value* host, Value* last, Value* is_valid) {
  const ValueSlot slot{registers_.borrow_scratch(4 * kWarpSize, registers_.position)};
  StripQueue& queue = registers_.queue;
  Value* valid = nullptr;
  queue.keep(step, slot, false);
  queue.is_for_whole_warp() ? queue.keep_whole({step.step, 1}, valid)
                            : queue.keep_mask({step.step, 1}, valid);
  registers_.flush();
  Value* are_all_valid =
      queue.is_for_whole_warp() ? ir_.CreateAndReduce(valid) : ir_.CreateIsNull(ir_.CreateNot(valid));
  return {host, code_.at(slot), lanes_, last, ir_.CreateAnd(is_valid, are_all_valid)};
}

std::optional<Spread> ScatteredAccess::check_pattern() {
  const Shape& shape = group_.shape;
  if (shape.by_row) return std::nullopt;
  const unsigned lowest =
      shape.pattern == nullptr ? 0 : std::ranges::min_element(*shape.pattern) - shape.pattern->begin();
  std::array<uint32_t, kWarpSize> offsets{};
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const uint64_t offset = static_cast<uint64_t>(shape.offset(lane)) - shape.offset(lowest);
    if (offset >= kWidestWindow || offset % group_.site.alignment != 0) return std::nullopt;
    offsets[lane] = offset;
  }
  const auto [host, is_valid] = check_run(registers_, group_, std::get<Scalars>(base_), lowest,
                                          std::ranges::max(offsets) + group_.site.extent);
  return Spread{host,     code_.record(bytes_of(offsets)), lanes_, ir_.getInt32(std::ranges::max(offsets)),
                is_valid, {offsets.begin(), offsets.end()}};
}

// The window is the first active lane's. Inactive lanes get its start.
Spread ScatteredAccess::check_lanes() {
  const AccessSite site = group_.site;
  Value* first = nullptr;
  Window window = find_window(registers_, site, [&] {
    const ValueSlot slot = registers_.spill({{group_.base, true}})[0];
    Value* lane = ir_.CreateBinaryIntrinsic(
        llvm::Intrinsic::cttz, ir_.CreateOr(lanes_, device::lane_bit(kWarpSize - 1)), ir_.getTrue());
    Value* place = ir_.CreatePtrAdd(code_.at(slot), ir_.CreateMul(lane, ir_.getInt32(slot.stride)));
    return first = ir_.CreateAdd(code_.load(ir_.getInt64Ty(), place), ir_.getInt64(site.lowest));
  });
  if (first != nullptr) {
    Value* skipped = ir_.CreateAnd(ir_.CreateSub(first, window.start), ~(kWidestWindow - 1));
    window = {ir_.CreateAdd(window.start, skipped),
              ir_.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, window.size, skipped),
              ir_.CreatePtrAdd(window.host, skipped)};
  }
  Value* size = ir_.CreateBinaryIntrinsic(llvm::Intrinsic::umin, window.size, ir_.getInt64(kWidestWindow));
  Value* last = ir_.CreateTrunc(ir_.CreateSub(size, ir_.getInt64(site.extent)), ir_.getInt32Ty());
  Value* origin = ir_.CreateSub(window.start, Lowering::integer(window.start, site.lowest));

  const Queued offsets = registers_.queue.add(
      {registers_.fetch(group_.base), uniform_scalars(origin), uniform_scalars(last), Masked{lanes_}},
      [this, site](Strip, const Values& v) {
        Value* address = registers_.adjust(group_.base, v[0]);
        Value* distance = ir_.CreateSub(ir_.CreateZExtOrTrunc(address, v[1]->getType()), v[1]);
        Value* offset = ir_.CreateTrunc(distance, v[2]->getType());
        Value* misaligned = ir_.CreateAnd(
            ir_.CreateAdd(offset, Lowering::integer(offset, site.anchor - site.lowest)), site.alignment - 1);
        Value* wrong = ir_.CreateOr(
            ir_.CreateXor(offset, ir_.CreateBinaryIntrinsic(llvm::Intrinsic::umin, offset, v[2])),
            misaligned);
        if (distance != offset)
          wrong = ir_.CreateOr(wrong, ir_.CreateTrunc(ir_.CreateLShr(distance, 32), offset->getType()));
        Value* zero = Lowering::integer(offset, 0);
        return Values{ir_.CreateSelect(v[3], offset, zero),
                      ir_.CreateIsNull(ir_.CreateSelect(v[3], wrong, zero))};
      });
  return collect(offsets, window.host, last, ir_.CreateICmpUGE(size, ir_.getInt64(site.extent)));
}

}  // namespace heddle::jit
