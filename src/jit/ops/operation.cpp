#include "jit/ops/operation.h"

#include "jit/ops/families.h"

namespace heddle::jit {

device::Pointer Call::pointer(size_t which, unsigned lane, size_t space) const {
  const device::Address address = operand(which).get<uint64_t>(lane);
  switch (instruction.space(space)) {
    case ptx::Space::Generic: return {device::Space::Generic, address};
    case ptx::Space::Shared: return {device::Space::Shared, address & 0xffffffff};
    case ptx::Space::Local: return {device::Space::Local, address & 0xffffffff};
    case ptx::Space::Param: return {device::Space::Param, address};
    default: return {device::Space::Global, address};
  }
}

std::optional<Operation> find_operation(const ptx::Instruction& instruction) {
  using Family = std::optional<Operation> (*)(const ptx::Instruction&);
  for (const Family family : std::initializer_list<Family>{
           find_atomic_operation,     find_barrier_operation,     find_async_copy_operation,
           find_bulk_copy_operation,  find_cluster_operation,     find_mbarrier_operation,
           find_tensor_map_operation, find_call_operation,        find_collective_operation,
           find_integer_operation,    find_bit_operation,         find_float_operation,
           find_half_operation,       find_approximate_operation, find_compare_operation,
           find_convert_operation,    find_space_operation,       find_video_operation,
           find_texture_operation,    find_surface_operation,     find_tensor_operation,
           find_probe_operation,
       }) {
    if (const auto operation = family(instruction)) return operation;
  }
  return std::nullopt;
}

}  // namespace heddle::jit
