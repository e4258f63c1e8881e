#include "jit/emit/loads.h"

#include <llvm/Analysis/VectorUtils.h>

#include "jit/backend.h"
#include "jit/emit/lane_reader.h"
#include "jit/emit/runs.h"

namespace heddle::jit {
namespace {

using device::kWarpSize;
using device::Space;
using device::ValueSlot;
using llvm::Value;

struct Element {
  int64_t offset;
  const AccessPart* part;
  ValueSlot slot;
};

std::vector<Element> elements_of(const AccessGroup& group) {
  std::vector<Element> elements;
  for (const AccessPart& part : group.parts) {
    for (int64_t i = 0; i < part.elements; ++i)
      elements.push_back({part.offset - group.site.lowest + i * part.element_bytes, &part, part.data[i]});
  }
  std::ranges::sort(elements, {}, &Element::offset);
  return elements;
}

bool starts_with_four_words(std::span<const Element> elements) {
  for (int64_t i = 0; i < 4; ++i) {
    if (std::ssize(elements) <= i || elements[i].part->element_bytes != 4 || elements[i].slot.bytes != 4 ||
        elements[i].offset != elements[0].offset + 4 * i) {
      return false;
    }
  }
  return true;
}

// Puts all the lanes of an element in its slot.
void keep(Code& code, const Element& element, Value* lanes) {
  llvm::Type* type = code.vector_type(8 * element.slot.bytes, kWarpSize);
  code.store(code.ir.CreateIntCast(lanes, type, element.part->is_signed != 0), code.at(element.slot));
}

Value* gather_on_host(Code& code, const Spread& spread, const Element& element) {
  Value* pointers = code.ir.CreatePtrAdd(code.at(spread.host, element.offset), spread.offset_vector(code));
  return code.ir.CreateMaskedGather(code.vector_type(8 * element.part->element_bytes, kWarpSize), pointers,
                                    llvm::Align(1));
}

// Whether the lanes read a short run of elements in a known order, such as backwards or each twice.
bool is_compact(const AccessGroup& group, const Spread& spread) {
  return !spread.known_offsets.empty() && std::ranges::all_of(group.parts, [&](const AccessPart& part) {
    return std::ranges::max(spread.known_offsets) < kWarpSize * part.element_bytes;
  });
}

// 0 unless the offsets are known to rise evenly.
uint32_t stride_of(const Spread& spread) {
  const std::vector<uint32_t>& offsets = spread.known_offsets;
  for (size_t lane = 0; lane < offsets.size(); ++lane) {
    if (offsets[lane] != lane * offsets[1]) return 0;
  }
  return offsets.empty() ? 0 : offsets[1];
}

}  // namespace

void LoadEmitter::emit() {
  const size_t position = registers_.position;
  const ptx::Instruction& load = *registers_.node().instruction;
  if (!taken_[position]) open_group();
  const auto [opened, index] = loads_.extract(position).mapped();
  const AccessPart& part = opened->group.parts[index];
  if (opened->group.pieces) {
    read_inline(*opened, part);
  } else {
    for (size_t element = 0; element < part.elements; ++element)
      registers_.define(element, part.data[element]);
  }
  if (!is_strong_access(load)) return;
  ++registers_.position;  // the load is done, so only later nodes need anything
  registers_.flush();
  --registers_.position;
  if (load.has(ptx::Modifier::Acquire)) ir_.CreateFence(llvm::AtomicOrdering::Acquire);
}

void LoadEmitter::open_group() {
  const ptx::Instruction& load = *registers_.node().instruction;
  Value* lanes = registers_.guarded_lanes();
  const Held base = registers_.fetch(without_offset(address_operand(load)));
  const auto opened = std::make_shared<Opened>(
      Opened{find_access_group(registers_.plan, registers_.block, registers_.position, base, taken_)});
  AccessGroup& group = opened->group;
  for (size_t index = 0; index < group.members.size(); ++index) {
    taken_[group.members[index]] = true;
    loads_.emplace(group.members[index], std::pair(opened, index));
  }
  if (group.pieces) return stage(*opened, std::get<Scalars>(base), lanes);
  gather(group, base, lanes);
}

// Leaves pointers to the memory itself if the check passes, and else to a copy.
void LoadEmitter::stage(Opened& opened, const Scalars& base, Value* lanes) {
  AccessGroup& group = opened.group;
  const auto [pointers, is_valid] = check_pieces(registers_, group, base);
  opened.pointers = pointers;
  if (is_valid == ir_.getTrue()) return;

  const Pieces pieces = group.pieces.value_or(Pieces{});
  AccessSite& site = group.site;
  site.piece_lanes = pieces.lanes;
  site.stride = pieces.stride;
  const uint32_t room = std::bit_ceil(piece_bytes(group) + site.alignment);
  site.piece_bytes = pieces.are_same ? 0 : room;
  site.staging = registers_.borrow_scratch(room * pieces.distinct(), group.members.back());
  opened.may_be_staged = true;
  site.staging += (site.lowest - site.anchor) & (site.alignment - 1);

  llvm::BasicBlock* checked = ir_.GetInsertBlock();
  llvm::BasicBlock* rare = code_.new_block();
  llvm::BasicBlock* after = code_.new_block();
  code_.branch_likely(is_valid, after, rare);
  ir_.SetInsertPoint(rare);
  call_access(registers_, "heddle_stage", group, base, lanes);
  llvm::cast<llvm::CallInst>(rare->back()).addFnAttr(llvm::Attribute::Cold);
  Values copies;
  for (unsigned piece = 0; piece < pieces.distinct(); ++piece)
    copies.push_back(code_.at(code_.scratch, site.staging + piece * site.piece_bytes));
  ir_.CreateBr(after);
  ir_.SetInsertPoint(after);
  for (unsigned piece = 0; piece < pieces.distinct(); ++piece) {
    llvm::PHINode* either = ir_.CreatePHI(ir_.getPtrTy(), 2);
    either->addIncoming(pointers[piece], checked);
    either->addIncoming(copies[piece], rare);
    opened.pointers[piece] = either;
  }
  if (pieces.are_same) std::ranges::fill(opened.pointers, static_cast<Value*>(opened.pointers[0]));
}

void LoadEmitter::read_inline(const Opened& opened, const AccessPart& part) {
  const ptx::Instruction& load = *registers_.node().instruction;
  const Pieces pieces = opened.group.pieces.value_or(Pieces{});
  const unsigned bits = 8 * part.element_bytes;
  const int64_t start = part.offset - opened.group.site.lowest;
  const bool is_strong = is_strong_access(load);
  const bool is_fixed = opened.group.site.space == Space::Param && !opened.may_be_staged;
  const auto read = [this, start, is_strong, is_fixed](llvm::Type* type, Value* pointer, int64_t offset) {
    Value* address = code_.at(pointer, start + offset);
    if (is_fixed) return code_.load_fixed(type, address);
    llvm::LoadInst* value = code_.load(type, address);
    value->setVolatile(is_strong);
    return static_cast<Value*>(value);
  };

  for (unsigned element = 0; element < part.elements; ++element) {
    const ptx::Value& destination = load.values[element];
    const Shape& shape = registers_.shapes(registers_.position)[element];
    const int64_t within = int64_t{element} * part.element_bytes;
    // A broadcast straight from memory is cheaper than one from a scalar register.
    if (!shape.is_varying &&
        (is_strong || registers_.node().guard || !registers_.is_only_for_strips(element))) {
      const auto read_row = [&](unsigned row) {
        return registers_.widen(destination, read(ir_.getIntNTy(bits), opened.pointers[row], within));
      };
      registers_.define(element, Scalars{shape, for_each_row(registers_.plan.subject, shape, read_row)});
      continue;
    }
    const auto read_piece = [=, this](Value* piece, Strip run) -> Value* {
      if (pieces.stride == 0)
        return ir_.CreateVectorSplat(run.lanes, read(ir_.getIntNTy(bits), piece, within));
      const unsigned step = pieces.stride / (bits / 8);
      Value* whole = read(code_.vector_type(bits, run.lanes * step),
                          ir_.CreatePtrAdd(piece, ir_.CreateMul(run.first, ir_.getInt64(pieces.stride))), 0);
      return ir_.CreateShuffleVector(whole, llvm::createStrideMask(element, step, run.lanes));
    };
    registers_.define(element, registers_.queue.add({}, [=, this, &destination, pointers = opened.pointers](
                                                            Strip strip, const Values&) {
      return Values{
          registers_.widen(destination, join_pieces(code_, strip, pieces.lanes, pointers, read_piece))};
    }));
  }
}

void LoadEmitter::gather(AccessGroup& group, const Held& base, Value* lanes) {
  for (size_t index = 0; index < group.members.size(); ++index) {
    AccessPart& part = group.parts[index];
    for (size_t element = 0; element < part.elements; ++element)
      part.data[element] = registers_.slot_for(group.members[index], element);
  }
  const std::optional<LikelyRuns> runs = LikelyRuns::check(registers_, group);
  if (!runs) return read_scattered(group, base, lanes);
  code_.if_likely(
      runs->checked.is_valid, [&] { runs->read(code_, group); },
      [&] { read_scattered(group, registers_.fetch(group.base), lanes); });
}

void LoadEmitter::read_scattered(AccessGroup& group, const Held& base, Value* lanes) {
  const ScatteredAccess access(registers_, group, base, lanes);
  const auto unchecked = [&] { access.call_runtime("heddle_gather"); };
  if (const std::optional<Checked> rows = check_local_rows(registers_, group, base))
    return code_.if_likely(rows->is_valid, [&] { read_local_rows(group, rows->host); }, unchecked);
  access.branch([&](const Spread& spread) { read_lanes(group, spread); }, unchecked);
}

void LoadEmitter::read_lanes(const AccessGroup& group, const Spread& spread) {
  if (is_compact(group, spread)) return read_and_shuffle(group, spread);
  const std::vector<Element> elements = elements_of(group);
  const bool may_gather = host_gathers_quickly() && !is_strong_access(*registers_.node().instruction);
  Value* offsets = nullptr;
  for (std::span<const Element> left = elements; !left.empty();) {
    const unsigned count = starts_with_four_words(left) ? 4 : 1;
    const std::span<const Element> taken = left.first(count);
    left = left.subspan(count);
    const AccessPart& part = *taken[0].part;
    if (may_gather && count == 1 && part.element_bytes >= 4) {
      keep(code_, taken[0], gather_on_host(code_, spread, taken[0]));
      continue;
    }
    if (offsets == nullptr) offsets = spread.single_offsets(code_);
    Values arguments{code_.at(spread.host, taken[0].offset), offsets, spread.lanes, spread.last};
    for (const Element& element : taken) arguments.push_back(code_.at(element.slot));
    const bool extends_sign = part.is_signed != 0 && part.element_bytes < taken[0].slot.bytes;
    ir_.CreateCall(lane_reader(*code_.function->getParent(), {part.element_bytes, extends_sign,
                                                              taken[0].slot.bytes, count, stride_of(spread)}),
                   arguments);
  }
}

void LoadEmitter::read_and_shuffle(const AccessGroup& group, const Spread& spread) {
  for (const Element& element : elements_of(group)) {
    const unsigned bytes = element.part->element_bytes;
    llvm::SmallVector<int, kWarpSize> order;
    for (const uint32_t offset : spread.known_offsets) order.push_back(static_cast<int>(offset / bytes));
    llvm::LoadInst* run = code_.load(code_.vector_type(8 * bytes, std::ranges::max(order) + 1),
                                     code_.at(spread.host, element.offset));
    run->setVolatile(is_strong_access(*registers_.node().instruction));
    keep(code_, element, ir_.CreateShuffleVector(run, order));
  }
}

void LoadEmitter::read_local_rows(const AccessGroup& group, Value* rows) {
  for (const Element& element : elements_of(group)) {
    const auto word = [&](int64_t offset, bool is_signed) {
      Value* row =
          code_.load(code_.vector_type(32, kWarpSize), code_.at(rows, (element.offset + offset) * kWarpSize));
      return ir_.CreateIntCast(row, code_.vector_type(8 * element.slot.bytes, kWarpSize), is_signed);
    };
    Value* value = element.part->element_bytes == 8
                       ? ir_.CreateOr(word(0, false), ir_.CreateShl(word(4, false), 32))
                       : word(0, element.part->is_signed != 0);
    code_.store(value, code_.at(element.slot));
  }
}

}  // namespace heddle::jit
