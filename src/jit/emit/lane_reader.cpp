#include "jit/emit/lane_reader.h"

#include <fmt/core.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>

#include "jit/analysis/strip_width.h"
#include "jit/backend.h"
#include "jit/emit/code.h"

namespace heddle::jit {
namespace {

using llvm::Value;
using Vectors = llvm::SmallVector<Value*, 4>;

// Lanes are read in runs of this many. The accesses are volatile so that LLVM leaves them as they are.
constexpr unsigned kLanes = 8;

enum Argument : uint8_t { kHost, kOffsets, kActive, kLast, kRegisters };

Value* offset_of(llvm::IRBuilder<>& ir, llvm::Function* reader, uint64_t lane) {
  return ir.CreateZExt(
      ir.CreateLoad(ir.getInt32Ty(), ir.CreateConstGEP1_64(ir.getInt32Ty(), reader->getArg(kOffsets), lane)),
      ir.getInt64Ty());
}

// Of a strip, in the runs that they were stored in.
Value* load_offsets(llvm::IRBuilder<>& ir, Value* first) {
  Vectors runs;
  for (unsigned lane = 0; lane < vector_lanes(); lane += kLanes) {
    runs.push_back(ir.CreateAlignedLoad(llvm::FixedVectorType::get(ir.getInt32Ty(), kLanes),
                                        ir.CreateConstGEP1_64(ir.getInt32Ty(), first, lane), llvm::Align(4),
                                        true));
  }
  return runs.size() == 1 ? runs[0] : llvm::concatenateVectors(ir, runs);
}

// Many lanes that the compiler cannot see through turn out to be close together, as after a clamp to an
// edge, a division by a width or an exchange with a partner. If a strip's are all within a vector's length
// of one of them, this reads the two vectors around that and permutes them. Else it branches to `far`.
Value* read_near(llvm::IRBuilder<>& ir, llvm::Function* reader, unsigned first, llvm::BasicBlock* far) {
  const unsigned lanes = vector_lanes();
  const unsigned vector_bytes = 4 * lanes;
  auto* type = llvm::FixedVectorType::get(ir.getInt32Ty(), lanes);
  Value* active = ir.CreateAnd(ir.CreateLShr(reader->getArg(kActive), first), device::lane_bit(lanes) - 1);
  Value* own = ir.CreateConstGEP1_64(ir.getInt32Ty(), reader->getArg(kOffsets), first);
  Value* leader = ir.CreateBinaryIntrinsic(llvm::Intrinsic::cttz,
                                           ir.CreateOr(active, device::lane_bit(lanes - 1)), ir.getTrue());
  Value* middle = ir.CreateLoad(ir.getInt32Ty(), ir.CreateGEP(ir.getInt32Ty(), own, leader));
  // Both vectors must be within the bytes that may be read.
  Value* start = ir.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, middle, ir.getInt32(vector_bytes));
  Value* latest = ir.CreateSub(ir.CreateAnd(reader->getArg(kLast), ~3U), ir.getInt32(2 * vector_bytes - 4));
  start = ir.CreateBinaryIntrinsic(llvm::Intrinsic::smin, start, latest);
  Value* distances = ir.CreateSub(load_offsets(ir, own), ir.CreateVectorSplat(lanes, start));
  Value* is_far = ir.CreateICmpUGE(distances, llvm::ConstantInt::get(type, uint64_t{2} * vector_bytes));
  Value* strays =
      ir.CreateAnd(ir.CreateZExt(ir.CreateBitCast(is_far, ir.getIntNTy(lanes)), ir.getInt32Ty()), active);
  auto* near = llvm::BasicBlock::Create(ir.getContext(), "", reader);
  ir.CreateCondBr(ir.CreateAnd(ir.CreateIsNull(strays), ir.CreateIsNotNeg(start)), near, far);
  ir.SetInsertPoint(near);
  Value* low = ir.CreatePtrAdd(reader->getArg(kHost), start);
  return permute_two(
      ir, ir.CreateAlignedLoad(type, low, llvm::Align(1)),
      ir.CreateAlignedLoad(type, ir.CreatePtrAdd(low, ir.getInt64(vector_bytes)), llvm::Align(1)),
      ir.CreateLShr(distances, 2));
}

Vectors read_single(llvm::IRBuilder<>& ir, llvm::ArrayRef<Value*> addresses, const LaneReader& kind) {
  llvm::Type* kept = ir.getIntNTy(8 * kind.register_bytes);
  Value* lanes = llvm::PoisonValue::get(llvm::FixedVectorType::get(kept, kLanes));
  for (uint64_t lane = 0; lane < kLanes; ++lane) {
    Value* element =
        ir.CreateAlignedLoad(ir.getIntNTy(8 * kind.element_bytes), addresses[lane], llvm::Align(1), true);
    lanes = ir.CreateInsertElement(lanes, ir.CreateIntCast(element, kept, kind.is_signed), lane);
  }
  return {lanes};
}

// Transposes two 4 x 4 matrices side by side.
Vectors read_four_words(llvm::IRBuilder<>& ir, llvm::ArrayRef<Value*> addresses) {
  const auto words_of = [&](size_t lane) -> Value* {
    return ir.CreateAlignedLoad(llvm::FixedVectorType::get(ir.getInt32Ty(), 4), addresses[lane],
                                llvm::Align(1), true);
  };
  Vectors rows;
  for (size_t row = 0; row < 4; ++row)
    rows.push_back(llvm::concatenateVectors(ir, {words_of(row), words_of(row + 4)}));
  Vectors columns;
  for (const int half : {0, 2}) {
    const int interleave[] = {half, half + 8, half + 1, half + 9, half + 4, half + 12, half + 5, half + 13};
    Value* upper = ir.CreateShuffleVector(rows[0], rows[1], interleave);
    Value* lower = ir.CreateShuffleVector(rows[2], rows[3], interleave);
    for (const int at : {0, 2}) {
      columns.push_back(ir.CreateShuffleVector(
          upper, lower, llvm::ArrayRef<int>{at, at + 1, at + 8, at + 9, at + 4, at + 5, at + 12, at + 13}));
    }
  }
  return columns;
}

Vectors read_strip(llvm::IRBuilder<>& ir, llvm::Function* reader, const LaneReader& kind, unsigned first) {
  llvm::SmallVector<Vectors, 4> runs(kind.elements);
  for (uint64_t run = first; run < first + vector_lanes(); run += kLanes) {
    llvm::SmallVector<Value*, kLanes> addresses;
    for (uint64_t lane = run; lane < run + kLanes; ++lane)
      addresses.push_back(ir.CreatePtrAdd(reader->getArg(kHost), kind.stride != 0
                                                                     ? ir.getInt64(lane * kind.stride)
                                                                     : offset_of(ir, reader, lane)));
    const Vectors results =
        kind.elements == 1 ? read_single(ir, addresses, kind) : read_four_words(ir, addresses);
    for (unsigned element = 0; element < kind.elements; ++element) runs[element].push_back(results[element]);
  }
  Vectors results;
  for (const Vectors& each : runs)
    results.push_back(each.size() == 1 ? each[0] : llvm::concatenateVectors(ir, each));
  return results;
}

}  // namespace

Value* permute_two(llvm::IRBuilderBase& ir, Value* low, Value* high, Value* from) {
  if (host_has_masks())
    return ir.CreateIntrinsic(llvm::Intrinsic::x86_avx512_vpermi2var_d_512, {}, {low, from, high});
  const auto pick = [&](Value* half) {
    return ir.CreateIntrinsic(llvm::Intrinsic::x86_avx2_permd, {}, {half, from});
  };
  return ir.CreateSelect(ir.CreateIsNeg(ir.CreateShl(from, 28)), pick(high), pick(low));
}

llvm::Function* lane_reader(llvm::Module& module, const LaneReader& kind) {
  const std::string name = fmt::format("read.{}.{}.{}.{}.{}", kind.element_bytes, kind.is_signed,
                                       kind.register_bytes, kind.elements, kind.stride);
  if (llvm::Function* known = module.getFunction(name)) return known;
  llvm::IRBuilder<> ir(module.getContext());
  llvm::SmallVector<llvm::Type*> parameters(kRegisters + kind.elements, ir.getPtrTy());
  parameters[kActive] = parameters[kLast] = ir.getInt32Ty();
  auto* function = llvm::Function::Create(llvm::FunctionType::get(ir.getVoidTy(), parameters, false),
                                          llvm::Function::InternalLinkage, name, module);
  function->setDoesNotThrow();
  function->addFnAttr("min-legal-vector-width", "512");
  ir.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", function));
  // Results are stored in vectors as wide as those that will load them, or those loads would stall.
  const auto put = [&](unsigned element, unsigned first, Value* lanes) {
    Value* place = ir.CreatePtrAdd(function->getArg(kRegisters + element),
                                   ir.getInt64(uint64_t{first} * kind.register_bytes));
    ir.CreateAlignedStore(lanes, place, llvm::Align(kind.register_bytes), true);
  };
  const bool may_be_near = kind.elements == 1 && kind.element_bytes == 4 && kind.register_bytes == 4 &&
                           kind.stride == 0 && host_can_permute();
  // After one strip that is far apart, the rest are taken to be so.
  std::map<unsigned, llvm::BasicBlock*> far_from;
  for (unsigned first = 0; may_be_near && first < device::kWarpSize; first += vector_lanes()) {
    far_from[first] = llvm::BasicBlock::Create(module.getContext(), "", function);
    put(0, first, read_near(ir, function, first, far_from[first]));
  }
  if (may_be_near) ir.CreateRetVoid();
  for (unsigned first = 0; first < device::kWarpSize; first += vector_lanes()) {
    if (may_be_near) {
      if (first != 0) ir.CreateBr(far_from[first]);
      ir.SetInsertPoint(far_from[first]);
    }
    const Vectors results = read_strip(ir, function, kind, first);
    for (unsigned element = 0; element < kind.elements; ++element) put(element, first, results[element]);
  }
  ir.CreateRetVoid();
  return function;
}

}  // namespace heddle::jit
