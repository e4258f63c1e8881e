#include "jit/emit/bounds.h"

#include <llvm/IR/PatternMatch.h>

#include "jit/emit/prefetch.h"

namespace heddle::jit {
namespace {

using device::BlockState;
using device::CachedWindow;
using device::kWarpSize;
using device::PageTable;
using device::Space;
using llvm::Value;

Value* block_field(Code& code, llvm::Type* type, size_t offset) {
  return code.load_fixed(type, code.at(code.block, offset));
}

Value* cached_field(Code& code, const AccessSite& site, llvm::Type* type, size_t offset) {
  return code.load(
      type, code.at(code.block, offsetof(BlockState, windows) + site.window * sizeof(CachedWindow) + offset));
}

Window shared_window(Registers& registers) {
  Code& code = registers.code;
  Builder& ir = code.ir;
  const Subject& subject = registers.plan.subject;
  return {subject.clustered ? block_field(code, ir.getInt32Ty(), offsetof(BlockState, shared_window))
                            : ir.getInt32(0),
          subject.kernel.uses_dynamic_shared
              ? ir.CreateZExt(block_field(code, ir.getInt32Ty(), offsetof(BlockState, shared_bytes)),
                              ir.getInt64Ty())
              : ir.getInt64(subject.kernel.dynamic_shared_start),
          block_field(code, ir.getPtrTy(), offsetof(BlockState, shared))};
}

Window page_window(Code& code, Value* address) {
  using Entry = PageTable::Entry;
  Builder& ir = code.ir;
  Value* index = ir.CreateAnd(ir.CreateLShr(address, PageTable::kPageBits), PageTable::kEntries - 1);
  Value* entry = ir.CreatePtrAdd(block_field(code, ir.getPtrTy(), offsetof(BlockState, pages)),
                                 ir.CreateMul(index, ir.getInt64(sizeof(Entry))));
  const auto field = [&](size_t offset) { return code.load(ir.getInt64Ty(), code.at(entry, offset)); };
  Value* start = field(offsetof(Entry, start));
  return {start, field(offsetof(Entry, size)),
          ir.CreateIntToPtr(ir.CreateAdd(start, field(offsetof(Entry, to_host))), ir.getPtrTy())};
}

Value* is_under(Builder& ir, Value* offset, unsigned aligned_bits, Value* limit) {
  if (aligned_bits != 0)
    offset = ir.CreateIntrinsic(llvm::Intrinsic::fshr, {ir.getInt64Ty()},
                                {offset, offset, ir.getInt64(aligned_bits)});
  return ir.CreateICmpULT(offset, limit);
}

Value* cached_limit(Code& code, const AccessSite& site, unsigned aligned_bits) {
  return cached_field(code, site, code.ir.getInt64Ty(),
                      offsetof(CachedWindow, limits) + size_t{8} * aligned_bits);
}

bool limit_tests_alignment(const AccessSite& site) {
  return site.window != AccessSite::kNoWindow && site.alignment < 1U << CachedWindow::kAlignments &&
         (site.anchor - site.lowest) % site.alignment == 0;
}

// Whether that many bytes are there, from an address that is a multiple of 2^aligned_bits.
Checked check_cached(Code& code, const AccessSite& site, Value* address, uint64_t bytes,
                     unsigned aligned_bits) {
  Builder& ir = code.ir;
  Value* offset =
      ir.CreateSub(address, cached_field(code, site, ir.getInt64Ty(), offsetof(CachedWindow, start)));
  Value* is_valid = is_under(ir, offset, aligned_bits, cached_limit(code, site, aligned_bits));
  if (bytes > CachedWindow::kReach) {
    Value* tail = ir.CreateAdd(offset, ir.getInt64(bytes - CachedWindow::kReach));
    is_valid = ir.CreateAnd(is_valid, is_under(ir, tail, 0, cached_limit(code, site, 0)));
  }
  return {ir.CreatePtrAdd(cached_field(code, site, ir.getPtrTy(), offsetof(CachedWindow, host)), offset),
          is_valid};
}

// Whether that many bytes are there.
Checked check_range(Registers& registers, Space space, Value* address, uint64_t bytes) {
  Code& code = registers.code;
  Builder& ir = code.ir;
  if (space == Space::Param) {
    const uint64_t size = registers.plan.subject.kernel.parameter_bytes;
    return {ir.CreatePtrAdd(block_field(code, ir.getPtrTy(), offsetof(BlockState, parameters)), address),
            ir.CreateICmpULT(address, ir.getInt64(bytes <= size ? size - bytes + 1 : 0))};
  }
  const Window window = space == Space::Shared ? shared_window(registers) : page_window(code, address);
  Value* offset = ir.CreateZExt(ir.CreateSub(address, window.start), ir.getInt64Ty());
  // The sum cannot wrap: an address below an entry's start that has its index is terabytes below.
  return {ir.CreatePtrAdd(window.host, offset),
          space == Space::Shared
              ? ir.CreateICmpSLE(offset, ir.CreateSub(window.size, ir.getInt64(bytes)))
              : ir.CreateICmpULT(ir.CreateAdd(offset, ir.getInt64(bytes - 1)), window.size)};
}

bool is_known_aligned(const AccessGroup& group, unsigned lane) {
  const Shape& shape = group.shape;
  return shape.known_bits >= std::countr_zero(group.site.alignment) &&
         (shape.known + shape.offset(lane) + group.site.anchor) % group.site.alignment == 0;
}

// Where the headroom has just been worked out from a signed index, that can be tested instead.
Value* has_headroom(Builder& ir, Value* headroom, uint32_t least) {
  namespace pm = llvm::PatternMatch;
  if (Value* index = nullptr; pm::match(headroom, pm::m_Xor(pm::m_Value(index), pm::m_MaxSignedValue())))
    return ir.CreateICmpSLE(index, ir.getInt32(INT32_MAX - least));
  return ir.CreateICmpUGE(headroom, ir.getInt32(least));
}

// How far each piece is past the first, if they are in shared memory and one check can do for all.
std::optional<std::vector<int64_t>> find_distances(const Subject& subject, const AccessGroup& group) {
  const Pieces pieces = group.pieces.value_or(Pieces{});
  const std::optional<uint32_t> step = group.shape.step_between_rows();
  if (group.site.space != Space::Shared || !step) return std::nullopt;
  std::vector<int64_t> distances;
  for (unsigned lane = 0; lane < pieces.distinct() * pieces.lanes; lane += pieces.lanes) {
    const auto distance = static_cast<int32_t>(static_cast<uint32_t>(group.shape.offset(lane)) -
                                               group.shape.offset(0) + lane / subject.row_lanes() * *step);
    if (distance < 0 || distance % group.site.alignment != 0) return std::nullopt;
    distances.push_back(distance);
  }
  return distances;
}

AddressPattern pattern_of(const Shape& shape) {
  AddressPattern pattern{.overflow_step = shape.overflow.step};
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    pattern.offsets[lane] = shape.offset(lane);
    if (shape.overflow) pattern.overflow_distances[lane] = (*shape.overflow.distance)[lane];
    pattern.longest_distance = std::max<uint64_t>(pattern.longest_distance, pattern.overflow_distances[lane]);
  }
  return pattern;
}

}  // namespace

uint64_t piece_bytes(const AccessGroup& group) {
  const Pieces pieces = group.pieces.value_or(Pieces{});
  uint64_t bytes = group.site.extent;
  for (const AccessPart& part : group.parts) {
    bytes = std::max<uint64_t>(bytes, part.offset - group.site.lowest + pieces.stride * pieces.lanes);
  }
  return bytes;
}

CheckedPieces check_pieces(Registers& registers, const AccessGroup& group, const Scalars& base) {
  Builder& ir = registers.code.ir;
  const Pieces pieces = group.pieces.value_or(Pieces{});
  CheckedPieces checked{{}, ir.getTrue()};
  // Shared memory has spare bytes after it, for a vector's overhang.
  const uint64_t bytes = group.site.space == Space::Shared
                             ? group.site.extent + pieces.stride * (pieces.lanes - 1)
                             : piece_bytes(group);
  if (const auto distances = find_distances(registers.plan.subject, group)) {
    const auto [host, is_valid] = check_run(registers, group, base, 0, std::ranges::max(*distances) + bytes);
    for (const int64_t distance : *distances) checked.hosts.push_back(registers.code.at(host, distance));
    checked.is_valid = is_valid;
  } else {
    for (unsigned first = 0; first < pieces.distinct() * pieces.lanes; first += pieces.lanes) {
      const auto [host, is_valid] = check_run(registers, group, base, first, bytes);
      checked.hosts.push_back(host);
      checked.is_valid = ir.CreateAnd(checked.is_valid, is_valid);
    }
  }
  // These come last, since LLVM would load the window again after one.
  for (Value* host : checked.hosts) prefetch_after(registers, group, host);
  checked.hosts.resize(pieces.count(), checked.hosts[0]);
  return checked;
}

Checked check_run(Registers& registers, const AccessGroup& group, const Scalars& base, unsigned lane,
                  uint64_t bytes) {
  Builder& ir = registers.code.ir;
  const AccessSite& site = group.site;
  const Shape& shape = group.shape;
  const unsigned row = lane / registers.plan.subject.row_lanes();
  Value* start =
      ir.CreateZExtOrTrunc(base.base[row], site.space == Space::Shared ? ir.getInt32Ty() : ir.getInt64Ty());
  const auto plus = [&](uint64_t offset) {
    return ir.CreateAdd(start, Lowering::integer(start, shape.offset(lane) + offset));
  };
  const bool is_cached = site.window != AccessSite::kNoWindow;
  const unsigned aligned_bits = std::countr_zero(site.alignment);
  auto [host, is_valid] = is_cached ? check_cached(registers.code, site, plus(site.lowest), bytes,
                                                   limit_tests_alignment(site) ? aligned_bits : 0)
                                    : check_range(registers, site.space, plus(site.lowest), bytes);
  if (!limit_tests_alignment(site) && !is_known_aligned(group, lane))
    is_valid = ir.CreateAnd(is_valid, ir.CreateIsNull(ir.CreateAnd(plus(site.anchor), site.alignment - 1)));
  if (shape.overflow) {
    const auto longest = std::ranges::max(*shape.overflow.distance);
    is_valid = ir.CreateAnd(is_valid, has_headroom(ir, base.headroom[row], longest));
  }
  return {host, is_valid};
}

std::optional<PreparedWindow> prepare_window(Code& code, const AccessSite& site) {
  if (!limit_tests_alignment(site) || site.extent > CachedWindow::kReach) return std::nullopt;
  Builder& ir = code.ir;
  const unsigned aligned_bits = std::countr_zero(site.alignment);
  Value* start = cached_field(code, site, ir.getInt64Ty(), offsetof(CachedWindow, start));
  return PreparedWindow{ir.CreateSub(start, ir.getInt64(site.lowest)),
                        cached_field(code, site, ir.getPtrTy(), offsetof(CachedWindow, host)),
                        cached_limit(code, site, aligned_bits), aligned_bits};
}

Checked PreparedWindow::check(Builder& ir, Value* address) const {
  Value* offset = ir.CreateSub(address, origin);
  return {ir.CreatePtrAdd(host, offset), is_under(ir, offset, aligned_bits, limit)};
}

std::optional<Checked> check_local_rows(Registers& registers, const AccessGroup& group, const Held& base) {
  const AccessSite& site = group.site;
  const bool has_words =
      std::ranges::all_of(group.parts, [](const auto& part) { return part.element_bytes >= 4; });
  if (site.space != Space::Local || !group.shape.is_uniform() || !has_words) return std::nullopt;
  Code& code = registers.code;
  Builder& ir = code.ir;
  Value* address = ir.CreateZExtOrTrunc(std::get<Scalars>(base).base[0], ir.getInt32Ty());
  Value* lowest = ir.CreateZExt(ir.CreateAdd(address, ir.getInt32(site.lowest)), ir.getInt64Ty());
  Value* local = code.load(ir.getPtrTy(), code.at(code.split, offsetof(device::SplitState, local)));
  Value* size = code.load_word(local, offsetof(device::LocalMemory, bytes_per_lane));
  Value* is_valid =
      ir.CreateICmpULE(ir.CreateAdd(lowest, ir.getInt64(site.extent)), ir.CreateZExt(size, ir.getInt64Ty()));
  if (!is_known_aligned(group, 0)) {
    Value* anchor = ir.CreateAdd(address, ir.getInt32(site.anchor));
    is_valid = ir.CreateAnd(is_valid, ir.CreateIsNull(ir.CreateAnd(anchor, site.alignment - 1)));
  }
  Value* words = code.load(ir.getPtrTy(), code.at(local, offsetof(device::LocalMemory, words)));
  return Checked{ir.CreatePtrAdd(words, ir.CreateMul(lowest, ir.getInt64(kWarpSize))), is_valid};
}

Window find_window(Registers& registers, const AccessSite& site, llvm::function_ref<Value*()> address) {
  Code& code = registers.code;
  if (site.space == Space::Shared) return shared_window(registers);
  if (site.window == AccessSite::kNoWindow) return page_window(code, address());
  return {cached_field(code, site, code.ir.getInt64Ty(), offsetof(CachedWindow, start)),
          cached_field(code, site, code.ir.getInt64Ty(), offsetof(CachedWindow, size)),
          cached_field(code, site, code.ir.getPtrTy(), offsetof(CachedWindow, host))};
}

void call_access(Registers& registers, const char* name, AccessGroup& group, const Held& base, Value* lanes) {
  Code& code = registers.code;
  Builder& ir = code.ir;
  AccessSite& site = group.site;
  Value* pattern = llvm::ConstantPointerNull::get(ir.getPtrTy());
  if (!group.shape.is_varying) {
    const auto& scalars = std::get<Scalars>(base);
    pattern = code.record(bytes_of(pattern_of(group.shape)));
    site.address = {registers.borrow_scratch(sizeof(AddressBases), registers.position)};
    site.row_lanes = group.shape.by_row ? registers.plan.subject.row_lanes() : kWarpSize;
    for (size_t row = 0; row < kWarpSize / site.row_lanes; ++row) {
      code.store(ir.CreateZExt(scalars.base[row], ir.getInt64Ty()),
                 code.at(site.address, offsetof(AddressBases, base) + 8 * row));
      if (group.shape.overflow)
        code.store(scalars.headroom[row], code.at(site.address, offsetof(AddressBases, headroom) + 4 * row));
    }
  }
  Value* record = code.record(bytes_of(site) + bytes_of(std::span<const AccessPart>(group.parts)));
  code.call(name, ir.getVoidTy(), {code.split, record, pattern, lanes, code.frame, code.scratch});
}

}  // namespace heddle::jit
