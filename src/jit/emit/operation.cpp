#include "jit/emit/operation.h"

#include "jit/runtime.h"

namespace heddle::jit {
namespace {

using device::ValueSlot;
using llvm::Value;

std::vector<Registers::Request> source_requests(const Node& node) {
  const ptx::Instruction& instruction = *node.instruction;
  std::vector<Registers::Request> requests;
  for (const ptx::Operand& operand : instruction.operands) {
    for (size_t i = operand.first; i < operand.first + operand.count; ++i) {
      if (node.reads(instruction.values[i]))
        requests.push_back({instruction.values[i], operand.is_address && i == operand.first});
    }
  }
  return requests;
}

}  // namespace

// An operation that ends the block writes straight to the frame, as it may do so after a yield.
Value* emit_operation(Registers& registers, bool ends_block) {
  const Node& node = registers.node();
  const std::vector<ptx::Value>& values = node.instruction->values;
  const std::vector<ValueSlot> sources = registers.spill(source_requests(node));
  Value* lanes = registers.guarded_lanes();
  std::vector<ValueSlot> slots;
  auto source = sources.begin();
  for (size_t i = 0; i < values.size(); ++i) {
    if (node.reads(values[i])) {
      slots.emplace_back(*source++).is_destination = false;  // it may be where an earlier result was put
    } else {
      slots.push_back(ends_block ? registers.lasting_slot_for(i) : registers.slot_for(registers.position, i));
    }
  }
  Value* must_yield = call_operation(registers.code, node, slots, lanes);
  for (size_t i = 0; i < values.size() && !ends_block; ++i) registers.define(i, slots[i]);
  return must_yield;
}

Value* call_operation(Code& code, const Node& node, std::span<const ValueSlot> slots, Value* lanes) {
  const OperationSite site{node.index, static_cast<uint16_t>(slots.size()), node.part == Node::Part::Finish};
  Value* record = code.record(bytes_of(site) + bytes_of(slots));
  return code.call("heddle_operate", code.ir.getInt1Ty(),
                   {code.split, record, lanes, code.frame, code.scratch});
}

}  // namespace heddle::jit
