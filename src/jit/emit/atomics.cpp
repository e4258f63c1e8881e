#include "jit/emit/atomics.h"

#include "jit/emit/lane_atomic.h"
#include "jit/emit/operation.h"
#include "jit/emit/shared_updater.h"
#include "jit/emit/spread.h"
#include "jit/ops/reduction.h"

namespace heddle::jit {

using device::Element;
using device::Space;
using device::ValueSlot;
using ptx::Opcode;
using ptx::Type;

namespace {

void update_shared(Code& code, const ptx::Instruction& atomic, const UpdateSite& site, const Spread& spread) {
  const SharedUpdater kind{host_operation(atomic), device::bytes_of(site.reduction.element),
                           site.operand.stride, site.result.is_destination ? site.result.bytes : 0U};
  code.ir.CreateCall(
      shared_updater(*code.function->getParent(), kind),
      {spread.host, spread.offsets, spread.lanes, code.at(site.operand), code.at(site.result)});
}

}  // namespace

std::optional<device::Reduction> reduction_of(const Subject& subject, const ptx::Instruction& instruction) {
  if ((instruction.opcode != Opcode::Atom && instruction.opcode != Opcode::Red) || subject.is_instrumented)
    return std::nullopt;
  const std::optional<device::Combine> how = combine_of(instruction);
  const Space space = subject.space_of(instruction);
  const size_t plain_values = instruction.opcode == Opcode::Atom ? 3 : 2;
  if (!how || instruction.values.size() != plain_values || (space != Space::Global && space != Space::Shared))
    return std::nullopt;
  switch (instruction.type()) {
    case Type::B32:
    case Type::U32: return {{*how, Element::U32}};
    case Type::S32: return {{*how, Element::S32}};
    case Type::B64:
    case Type::U64: return {{*how, Element::U64}};
    case Type::S64: return {{*how, Element::S64}};
    case Type::F32: return {{*how, Element::F32}};
    case Type::F64: return {{*how, Element::F64}};
    default: return std::nullopt;
  }
}

void emit_atomic(Registers& registers, const device::Reduction& reduction) {
  Code& code = registers.code;
  const ptx::Instruction& atomic = *registers.node().instruction;
  const ptx::Value& address = address_operand(atomic);
  llvm::Value* lanes = registers.guarded_lanes();
  const Held base = registers.fetch(without_offset(address));
  AccessGroup group = find_access_group(registers.plan, registers.block, registers.position, base);
  group.site.window = AccessSite::kNoWindow;  // an operation would not fill it
  const ScatteredAccess access(registers, group, base, lanes);

  UpdateSite site{.operand = registers.spill({{data_operand(atomic)[0]}})[0], .reduction = reduction};
  site.operand.is_destination = false;
  std::vector<ValueSlot> slots;
  if (atomic.opcode == Opcode::Atom) slots.push_back(registers.slot_for(registers.position, 0));
  if (atomic.opcode == Opcode::Atom && registers.is_needed(0)) site.result = slots[0];
  access.branch(
      [&](const Spread& spread) {
        if (group.site.space == Space::Shared) return update_shared(code, atomic, site, spread);
        code.call(
            "heddle_update_lanes", code.ir.getVoidTy(),
            {spread.host, spread.offsets, lanes, code.record(bytes_of(site)), code.frame, code.scratch});
      },
      [&] {
        llvm::Value* addresses = access.addresses();
        addresses = code.ir.CreateAdd(addresses, Lowering::integer(addresses, group.site.lowest));
        if (ptx::bits_of(address.type) == 32) addresses = code.ir.CreateAnd(addresses, UINT32_MAX);
        slots.insert(slots.end(), {registers.put_aside(addresses), site.operand});
        call_operation(code, registers.node(), slots, lanes);
      });
  if (atomic.opcode == Opcode::Atom) registers.define(0, slots[0]);
}

}  // namespace heddle::jit
