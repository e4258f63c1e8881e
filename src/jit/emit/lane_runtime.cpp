#include "jit/emit/lane_runtime.h"

#include "jit/emit/operation.h"

namespace heddle::jit {
namespace {

using device::ValueSlot;
using llvm::Value;

// The runtime takes whole warps, so each value has a slot for all the lanes while the call lasts.
class LaneCall {
 public:
  explicit LaneCall(const LaneLoop& lanes) : lanes_(lanes), code_(lanes.registers.code) {}
  ~LaneCall() {
    for (const ValueSlot& slot : slots_) code_.release_scratch(slot.offset, slot.bytes * device::kWarpSize);
  }
  LaneCall(const LaneCall&) = delete;
  LaneCall& operator=(const LaneCall&) = delete;

  ValueSlot make_room(unsigned bits) {
    const uint8_t bytes = bits <= 32 ? 4 : 8;
    return slots_.emplace_back(code_.allocate_scratch(bytes * device::kWarpSize), ValueSlot::Area::Scratch,
                               bytes, bytes, true);
  }

  ValueSlot put(Value* value) {
    ValueSlot slot = make_room(value->getType()->getIntegerBitWidth());
    slot.is_destination = false;
    code_.store(code_.ir.CreateZExt(value, code_.ir.getIntNTy(8 * slot.bytes)), code_.at(slot, lanes_.lane));
    return slot;
  }

  [[nodiscard]] Value* take(const ValueSlot& slot, unsigned bits) const {
    return code_.load(code_.ir.getIntNTy(bits), code_.at(slot, lanes_.lane));
  }

  [[nodiscard]] Value* mask() const {
    Builder& ir = code_.ir;
    return ir.CreateShl(ir.getInt32(1), ir.CreateTrunc(lanes_.lane, ir.getInt32Ty()));
  }

  void access(const char* name, AccessGroup& group, Value* address) {
    group.shape = Shape::varying();
    group.site.address = put(address);
    call_access(lanes_.registers, name, group, group.site.address, mask());
  }

 private:
  const LaneLoop& lanes_;
  Code& code_;
  std::vector<ValueSlot> slots_;
};

}  // namespace

Values load_slowly(const LaneLoop& lanes, AccessGroup group, Value* address) {
  LaneCall call(lanes);
  for (AccessPart& part : group.parts) {
    for (size_t i = 0; i < part.elements; ++i) part.data[i] = call.make_room(8 * part.element_bytes);
  }
  call.access("heddle_gather", group, address);
  Values elements;
  for (const AccessPart& part : group.parts) {
    for (size_t i = 0; i < part.elements; ++i)
      elements.push_back(call.take(part.data[i], 8 * part.element_bytes));
  }
  return elements;
}

void store_slowly(const LaneLoop& lanes, AccessGroup group, Value* address, const Values& data) {
  LaneCall call(lanes);
  for (size_t i = 0; i < data.size(); ++i) group.parts[0].data[i] = call.put(data[i]);
  call.access("heddle_scatter", group, address);
}

Value* update_slowly(const LaneLoop& lanes, const Node& node, const Values& sources) {
  Code& code = lanes.registers.code;
  LaneCall call(lanes);
  const unsigned bits = ptx::bits_of(node.instruction->type());
  const ValueSlot result = call.make_room(bits);
  std::vector<ValueSlot> slots;
  if (node.instruction->opcode == ptx::Opcode::Atom) slots.push_back(result);
  slots.push_back(call.put(code.ir.CreateZExt(sources[0], code.ir.getInt64Ty())));
  for (Value* source : llvm::drop_begin(sources)) slots.push_back(call.put(source));
  call_operation(code, node, slots, call.mask());
  return call.take(result, bits);
}

}  // namespace heddle::jit
