#include "jit/emit/registers.h"

namespace heddle::jit {
namespace {

using device::ValueSlot;
using llvm::Value;

Value* headroom_of(Builder& ir, const Scalars& scalars, unsigned row) {
  return scalars.shape.overflow ? scalars.headroom[row] : ir.getInt32(UINT32_MAX);
}

bool is_queued_step(const Node& node, const NodeShapes& shapes) {
  const ptx::Instruction& instruction = *node.instruction;
  if (node.operation || node.guard || instruction.opcode == ptx::Opcode::Ld ||
      instruction.opcode == ptx::Opcode::St)
    return false;
  if (instruction.opcode == ptx::Opcode::Setp && ptx::is_integer(instruction.type()))
    return false;  // see ramp.h
  for (size_t i = 0; i < shapes.size(); ++i) {
    if (instruction.values[i].is_destination && !shapes[i].is_varying) return false;
  }
  return true;
}

}  // namespace

Scalars uniform_scalars(Value* value, const Shape& shape) { return {shape, {value, value, value, value}}; }

Registers::Registers(Code& into, const Plan& whole, Version which, BlockId block_id, Value* lanes)
    : code(into),
      plan(whole),
      version(which),
      id(block_id),
      block(whole.graph.blocks[id]),
      active(lanes),
      queue(into, whole.strip_lanes[id], whole.subject.row_lanes(), lanes),
      shapes_(whole.shapes_in(which).of_block(id)) {
  code.reset_scratch();
  look_ahead();
}

void Registers::look_ahead() {
  std::unordered_map<RegisterId, Future> pending;
  const auto future_of = [&](RegisterId reg, size_t at) -> Future& {
    const bool is_live_out = block.live_out.contains(reg);
    return pending.try_emplace(reg, is_live_out ? Future{kLiveOut, true} : Future{at}).first->second;
  };
  if (block.ending == BasicBlock::Ending::Branch) future_of(block.condition.index, block.nodes.size());
  futures_.resize(block.nodes.size());
  for (size_t at = block.nodes.size(); at-- > 0;) {
    const Node& each = block.nodes[at];
    for (const ptx::Value& value : each.instruction->values) {
      futures_[at].push_back(each.writes(value) ? std::exchange(future_of(value.index, 0), {}) : Future{});
    }
    const bool is_queued = is_queued_step(each, shapes_[at]);
    const auto use = [&](RegisterId reg) {
      Future& future = future_of(reg, at);
      future.last_use = std::max(future.last_use, at);
      future.has_scalar_use |= !is_queued;
    };
    const std::optional<Indexing> indexed = indexing(at);
    if (indexed) {
      std::ranges::for_each(std::array{indexed->array.index, indexed->index.index}, use);
      for (const ptx::Value& value : data_operand(*each.instruction)) {
        if (value.kind == ptx::ValueKind::Register && each.reads(value)) use(value.index);
      }
    }
    if (!indexed || each.guard) each.for_each_use(use);
  }
}

Held Registers::fetch(const ptx::Value& source) {
  return source.kind == ptx::ValueKind::Register ? fetch_register(source.index) : fetch_input(*this, source);
}

Held Registers::fetch_register(RegisterId reg) {
  if (const auto bound = bindings_.find(reg); bound != bindings_.end()) return bound->second.held;
  return bindings_.emplace(reg, Binding{fetch_home(reg, version), 0}).first->second.held;
}

ValueSlot Registers::home_of(RegisterId reg) const {
  const auto bytes = static_cast<uint8_t>(plan.subject.register_bits(reg) / 8);
  return {plan.frame.homes[reg][0], ValueSlot::Area::Frame, bytes, bytes};
}

Value* Registers::place_of(RegisterId reg, Version keeper, size_t part, llvm::Type* type) {
  const uint32_t offset = plan.homes_in(keeper)[reg][part];
  return plan.stays_with_host(reg, keeper) ? code.variable(offset, type) : code.at(code.frame, offset);
}

Held Registers::fetch_home(RegisterId reg, Version keeper) {
  const Shape shape = plan.shapes_in(keeper).of_register(reg);
  const unsigned bits = plan.subject.register_bits(reg);
  const auto load = [&](size_t part, llvm::Type* type) {
    return code.load(type, place_of(reg, keeper, part, type));
  };
  if (shape.has_known_base(bits)) return uniform_scalars(code.ir.getIntN(bits, shape.known), shape);
  if (shape.is_varying && bits == 1) return Masked{load(0, code.ir.getInt32Ty())};
  if (shape.is_varying && plan.stays_with_host(reg, keeper))
    return Whole{load(0, code.vector_type(bits, device::kWarpSize))};
  if (shape.is_varying) return home_of(reg);
  const auto load_rows = [&](size_t first, unsigned width) {
    return for_each_row(plan.subject, shape, [&](unsigned row) {
      const size_t part = first + (shape.has_free_rows() ? row : 0);
      Value* kept = code.ir.CreateTrunc(load(part, code.ir.getInt64Ty()), code.ir.getIntNTy(width));
      return code.ir.CreateAdd(kept, Lowering::integer(kept, row * shape.row_step.value_or(0)));
    });
  };
  Scalars scalars{shape, load_rows(0, bits)};
  if (shape.overflow) scalars.headroom = load_rows(plan.homes_in(keeper)[reg].size() / 2, 32);
  return scalars;
}

Value* Registers::adjust(const ptx::Value& source, Value* kept) {
  Builder& ir = code.ir;
  const unsigned bits = ptx::bits_of(source.type);
  Value* value = ir.CreateZExtOrTrunc(kept, kept->getType()->getWithNewBitWidth(bits));
  if (source.kind == ptx::ValueKind::Register)
    value = ir.CreateAdd(value, Lowering::integer(value, source.bits));
  if (!source.negated || ptx::is_integer(source.type)) return value;
  return ir.CreateXor(value, ptx::is_packed(source.type) ? 0x80008000 : uint64_t{1} << (bits - 1));
}

Value* Registers::widen(const ptx::Value& destination, Value* result) {
  const bool is_register = destination.kind == ptx::ValueKind::Register;
  const unsigned bits =
      is_register ? plan.subject.register_bits(destination.index) : Subject::kept_bits(destination.type);
  return code.ir.CreateIntCast(result, result->getType()->getWithNewBitWidth(bits),
                               ptx::is_signed(destination.type));
}

Value* Registers::mask_of(const Held& predicate) {
  const auto* scalars = std::get_if<Scalars>(&predicate);
  return scalars != nullptr ? queue.mask_of(*scalars) : std::get<Masked>(predicate).lanes;
}

Value* Registers::mask_of(const ptx::Value& predicate) {
  if (std::holds_alternative<Queued>(fetch(predicate))) flush();
  Value* lanes = mask_of(fetch(predicate));
  return predicate.negated ? code.ir.CreateNot(lanes) : lanes;
}

Value* Registers::vector_of(const ptx::Value& source) {
  flush();
  return adjust(source, queue.read_whole(fetch(source)));
}

std::optional<Verdict> Registers::verdict_on(const ptx::Value& predicate) {
  Builder& ir = code.ir;
  const Held held = fetch(predicate);
  Verdict verdict{ir.getTrue(), ir.getTrue()};
  if (const auto* scalars = std::get_if<Scalars>(&held)) {
    for (Value* row : scalars->base)
      verdict = {ir.CreateAnd(verdict.all, row), ir.CreateAnd(verdict.none, ir.CreateNot(row))};
  } else if (const auto noted = verdicts_.find(predicate.index); noted != verdicts_.end()) {
    verdict = noted->second;
  } else if (const auto* masked = std::get_if<Masked>(&held);
             masked != nullptr && block.live_in.contains(predicate.index)) {
    verdict = {ir.CreateIsNull(ir.CreateNot(masked->lanes)), ir.CreateIsNull(masked->lanes)};
  } else {
    return std::nullopt;
  }
  return predicate.negated ? Verdict{verdict.none, verdict.all} : verdict;
}

void Registers::note_verdict(const Verdict& verdict) {
  const ptx::Value& destination = node().instruction->values[0];
  if (node().writes(destination)) verdicts_[destination.index] = verdict;
}

Value* Registers::uniform_condition() {
  if (version == Version::General && block.diverges) return nullptr;
  const Held held = fetch(block.condition);
  return shape_of(held).is_uniform() ? adjust(block.condition, std::get<Scalars>(held).base[0]) : nullptr;
}

Value* Registers::guarded_lanes() {
  const std::optional<ptx::Value>& guard = node().guard;
  return guard ? code.ir.CreateAnd(active, mask_of(*guard)) : active;
}

void Registers::define(size_t value, Held result) {
  const ptx::Value& destination = node().instruction->values[value];
  if (!node().writes(destination)) return;
  const RegisterId reg = destination.index;
  verdicts_.erase(reg);
  if (const auto* slot = std::get_if<ValueSlot>(&result); slot != nullptr && slot->bytes == 0) {
    result = Masked{code.load_word(code.at(*slot), 0)};
  }
  if (node().guard) result = apply_guard(result, reg);
  const size_t last_use = futures_[position][value].last_use;
  if (std::holds_alternative<Queued>(result)) {
    queued_.push_back(reg);
  } else if (last_use == kLiveOut) {
    send_home(reg, result, version);
  }
  bindings_.insert_or_assign(reg, Binding{result, last_use});
}

Held Registers::apply_guard(const Held& result, RegisterId reg) {
  Builder& ir = code.ir;
  const bool is_negated = node().guard.value_or(ptx::Value{}).negated;
  // The instruction may write its own guard.
  if (guard_position_ != position) guard_ = fetch(node().guard.value_or(ptx::Value{}));
  guard_position_ = position;
  const Held old = fetch_register(reg);
  const Held& if_set = is_negated ? old : result;
  const Held& if_clear = is_negated ? result : old;
  const Shape shape = Shapes::after_guard(shape_of(guard_), shape_of(result), shape_of(old));
  if (shape.is_varying) {
    return queue.add({guard_, if_set, if_clear},
                     [&ir](Strip, Values v) { return Values{ir.CreateSelect(v[0], v[1], v[2])}; });
  }
  const auto choose = [&](auto part) {
    return for_each_row(plan.subject, shape, [&](unsigned row) {
      return ir.CreateSelect(std::get<Scalars>(guard_).base[row], part(std::get<Scalars>(if_set), row),
                             part(std::get<Scalars>(if_clear), row));
    });
  };
  return Scalars{shape, choose([](const Scalars& each, unsigned row) { return each.base[row]; }),
                 choose([&](const Scalars& each, unsigned row) { return headroom_of(ir, each, row); })};
}

void Registers::send_home(RegisterId reg, const Held& held, Version keeper) {
  Builder& ir = code.ir;
  const Shape shape = plan.shapes_in(keeper).of_register(reg);
  const std::vector<uint32_t>& offsets = plan.homes_in(keeper)[reg];
  const bool sparing = must_spare(reg);
  const auto store = [&](Value* value, size_t part) {
    code.store(value, place_of(reg, keeper, part, value->getType()));
  };
  if (!shape.is_varying) {
    const auto& scalars = std::get<Scalars>(held);
    const size_t rows = offsets.size() / (shape.overflow ? 2 : 1);
    for (size_t i = 0; i < offsets.size(); ++i) {
      Value* part = i < rows ? scalars.base[i] : headroom_of(ir, scalars, i - rows);
      store(ir.CreateZExt(part, ir.getInt64Ty()), i);
    }
  } else if (plan.subject.register_bits(reg) == 1) {
    Value* lanes = mask_of(held);
    if (sparing)
      lanes = ir.CreateOr(ir.CreateAnd(lanes, active),
                          ir.CreateAnd(code.load_word(code.frame, offsets[0]), ir.CreateNot(active)));
    store(lanes, 0);
  } else if (plan.stays_with_host(reg, keeper)) {
    store(queue.read_whole(held), 0);
  } else {
    queue.keep(queue.add_copy(held), home_of(reg), sparing);
  }
}

void Registers::flush() {
  std::vector<RegisterId> to_send;
  for (const RegisterId reg : std::exchange(queued_, {})) {
    Binding& binding = bindings_.at(reg);
    if (!std::holds_alternative<Queued>(binding.held) || binding.last_use < position) continue;
    const Queued value = std::get<Queued>(binding.held);
    const unsigned bits = plan.subject.register_bits(reg);
    const bool is_live_out = binding.last_use == kLiveOut;
    if (bits == 1) {
      queue.keep_mask(value, binding.held.emplace<Masked>().lanes);
      if (is_live_out) to_send.push_back(reg);
    } else if (queue.is_for_whole_warp() && !(is_live_out && must_spare(reg))) {
      queue.keep_whole(value, binding.held.emplace<Whole>().lanes);
      if (is_live_out && plan.stays_with_host(reg, version)) {
        to_send.push_back(reg);
      } else if (is_live_out) {
        queue.keep(value, home_of(reg), false);
      }
    } else {
      const ValueSlot slot = is_live_out ? home_of(reg) : temporary(bits, binding.last_use);
      queue.keep(value, slot, is_live_out && must_spare(reg));
      binding.held = slot;
    }
  }
  queue.flush();
  for (const RegisterId reg : to_send) send_home(reg, bindings_.at(reg).held, version);
  while (!borrowed_.empty() && borrowed_.begin()->first < position) {
    const auto [offset, bytes] = borrowed_.extract(borrowed_.begin()).mapped();
    code.release_scratch(offset, bytes);
  }
}

void Registers::hand_over(const IdSet& live) {
  if (version == Version::General) return;
  for (const RegisterId reg : live) {
    if (plan.differs(reg) || plan.stays_with_host(reg, version))
      send_home(reg, fetch_home(reg, version), Version::General);
  }
  queue.flush();
}

void Registers::take_over() {
  for (const RegisterId reg : block.live_in) {
    if (plan.stays_with_host(reg, version)) send_home(reg, fetch_home(reg, Version::General), version);
  }
}

std::vector<ValueSlot> Registers::spill(const std::vector<Request>& requests) {
  std::vector<std::optional<ValueSlot>> placed;
  for (const auto& [source, as_address] : requests) {
    const Held held = fetch(source);
    const unsigned bits = as_address ? 64 : Subject::kept_bits(source.type);
    const auto convert = [this, source, bits](Value* kept) {
      return code.ir.CreateZExt(adjust(source, kept), kept->getType()->getWithNewBitWidth(bits));
    };
    const bool has_slot = std::holds_alternative<ValueSlot>(held) ||
                          (std::holds_alternative<Queued>(held) && !queue.is_for_whole_warp());
    const bool is_as_kept = source.kind == ptx::ValueKind::Register && !source.negated && source.bits == 0 &&
                            plan.subject.register_bits(source.index) >= bits && has_slot;
    if (bits == 1 || is_as_kept) {
      placed.emplace_back();
    } else if (shape_of(held).is_uniform()) {
      const ValueSlot slot{borrow_scratch(8, position), ValueSlot::Area::Scratch,
                           static_cast<uint8_t>(bits / 8), 0};
      code.store(convert(std::get<Scalars>(held).base[0]), code.at(slot));
      placed.emplace_back(slot);
    } else {
      const ValueSlot slot = temporary(bits, position);
      queue.keep(queue.add({held}, [convert](Strip, Values v) { return Values{convert(v[0])}; }), slot,
                 false);
      placed.emplace_back(slot);
    }
  }
  flush();
  std::vector<ValueSlot> slots;
  for (size_t i = 0; i < requests.size(); ++i) {
    const ptx::Value& source = requests[i].source;
    if (source.type == ptx::Type::Pred) {
      placed[i] = temporary(1, position);
      code.store(mask_of(source), code.at(placed[i].value_or(ValueSlot{})));
    }
    slots.push_back(placed[i] ? *placed[i] : std::get<ValueSlot>(fetch(source)));
  }
  return slots;
}

ValueSlot Registers::put_aside(Value* lanes) {
  const ValueSlot slot = temporary(lanes->getType()->getScalarSizeInBits(), position);
  code.store(lanes, code.at(slot));
  return slot;
}

ValueSlot Registers::slot_for(size_t at, size_t value) {
  const ptx::Value& destination = block.nodes[at].instruction->values[value];
  const bool is_register = destination.kind == ptx::ValueKind::Register;
  ValueSlot slot = temporary(
      is_register ? plan.subject.register_bits(destination.index) : Subject::kept_bits(destination.type),
      std::max(futures_[at][value].last_use, at));
  slot.is_destination = true;
  return slot;
}

ValueSlot Registers::lasting_slot_for(size_t value) {
  if (futures_[position][value].last_use != kLiveOut) return slot_for(position, value);
  ValueSlot slot = home_of(node().instruction->values[value].index);
  slot.is_destination = true;
  return slot;
}

ValueSlot Registers::temporary(unsigned bits, size_t last_use) {
  const auto bytes = static_cast<uint8_t>(bits / 8);
  return {borrow_scratch(bits == 1 ? 8 : bytes * device::kWarpSize, last_use), ValueSlot::Area::Scratch,
          bytes, bytes};
}

uint32_t Registers::borrow_scratch(uint32_t bytes, size_t last_use) {
  const uint32_t offset = code.allocate_scratch(bytes);
  borrowed_.emplace(last_use, std::pair(offset, bytes));
  return offset;
}

}  // namespace heddle::jit
