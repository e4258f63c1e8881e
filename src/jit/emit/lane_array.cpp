#include "jit/emit/lane_array.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>

#include "jit/emit/spread.h"

namespace heddle::jit {
namespace {

namespace pm = llvm::PatternMatch;
using llvm::Value;

// Whether it is made like an offset, and not a pointer, and is aligned.
bool is_scaled_index(const Code& code, Value* value, unsigned alignment) {
  using llvm::Instruction;
  return llvm::is_contained<unsigned>(
             {Instruction::Mul, Instruction::Shl, Instruction::SExt, Instruction::ZExt},
             llvm::Operator::getOpcode(value)) &&
         llvm::computeKnownBits(value, code.function->getDataLayout()).countMinTrailingZeros() >=
             llvm::Log2_32(alignment);
}

// What is looked up before a loop must not depend on the window cache, which is empty until an access misses.
AccessSite uncached(AccessSite site) {
  site.window = AccessSite::kNoWindow;
  return site;
}

}  // namespace

void Addends::add(Value* value, size_t depth) {
  constexpr size_t kDeepest = 6;
  if (const auto* number = llvm::dyn_cast<llvm::ConstantInt>(value)) {
    constant += number->getSExtValue();
  } else if (llvm::Operator::getOpcode(value) == llvm::Instruction::Add && depth < kDeepest) {
    for (Value* operand : llvm::cast<llvm::User>(value)->operands()) add(operand, depth + 1);
  } else {
    terms.push_back(value);
  }
}

std::optional<ArrayPlace> find_array(const LaneLoop& lanes, const AccessSite& site, Value* address) {
  Code& code = lanes.registers.code;
  Addends sum(address);
  if (sum.terms.size() != 2 || !address->getType()->isIntegerTy(64)) return std::nullopt;
  if (lanes.inputs.is_uniform(sum.terms[1])) std::swap(sum.terms[0], sum.terms[1]);
  if (!lanes.inputs.is_uniform(sum.terms[0]) || !is_scaled_index(code, sum.terms[1], site.alignment))
    return std::nullopt;
  return lanes.loop.beforehand([&] {
    Builder& ir = code.ir;
    const CheckedArray array =
        check_array(lanes.registers, uncached(site), ir.CreateAdd(sum.terms[0], ir.getInt64(sum.constant)));
    Value* room = ir.CreateSelect(array.is_valid, ir.CreateAdd(array.last, ir.getInt32(1)), ir.getInt32(0));
    return ArrayPlace{array.host, ir.CreateZExt(room, ir.getInt64Ty()), sum.terms[1], true};
  });
}

std::optional<ArrayPlace> start_list(const LaneLoop& lanes, const AccessSite& site, Value* address,
                                     int64_t step) {
  if (step % site.alignment != 0) return std::nullopt;
  if (const std::optional<ArrayPlace> place = find_array(lanes, site, address)) return place;
  // Otherwise the array is the lane's own: all the memory around its address.
  Builder& ir = lanes.registers.code.ir;
  Value* lowest = ir.CreateAdd(address, ir.getInt64(site.lowest));
  const Window window = find_window(lanes.registers, uncached(site), [&] { return lowest; });
  Value* room =
      ir.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, window.size, ir.getInt64(site.extent - 1));
  Value* misaligned = ir.CreateAnd(ir.CreateAdd(address, ir.getInt64(site.anchor)), site.alignment - 1);
  return ArrayPlace{window.host, ir.CreateSelect(ir.CreateIsNull(misaligned), room, ir.getInt64(0)),
                    ir.CreateSub(lowest, window.start)};
}

// The index is checked as it was loaded, before it is widened and scaled. A negative one fails.
Checked check_element(const LaneLoop& lanes, const ArrayPlace& place) {
  constexpr uint64_t kLargestElement = 1 << 15;
  Builder& ir = lanes.registers.code.ir;
  Value* index = nullptr;
  uint64_t size = 0;
  if (pm::match(place.offset, pm::m_Shl(pm::m_Value(index), pm::m_ConstantInt(size)))) {
    size = uint64_t{1} << size % 64;
  } else if (!pm::match(place.offset, pm::m_Mul(pm::m_Value(index), pm::m_ConstantInt(size)))) {
    size = 0;
  }
  if (size == 0 || size > kLargestElement) {
    index = place.offset;
    size = 1;
  }
  if (Value* narrow = nullptr;
      pm::match(index, pm::m_ZExtOrSExt(pm::m_Value(narrow))) && narrow->getType()->isIntegerTy(32))
    index = narrow;
  Value* count = lanes.loop.beforehand([&] {
    return ir.CreateTrunc(ir.CreateUDiv(ir.CreateAdd(place.room, ir.getInt64(size - 1)), ir.getInt64(size)),
                          index->getType());
  });
  return {
      ir.CreatePtrAdd(place.array, ir.CreateMul(ir.CreateZExt(index, ir.getInt64Ty()), ir.getInt64(size))),
      ir.CreateICmpULT(index, count)};
}

}  // namespace heddle::jit
