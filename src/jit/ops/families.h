// The families of operations. Each returns nothing for an instruction that is not its own.
#pragma once

#include <optional>

#include "jit/ops/operation.h"

namespace heddle::jit {

std::optional<Operation> find_atomic_operation(const ptx::Instruction& instruction);
std::optional<Operation> find_barrier_operation(const ptx::Instruction& instruction);
std::optional<Operation> find_async_copy_operation(const ptx::Instruction& instruction);
std::optional<Operation> find_bulk_copy_operation(const ptx::Instruction& instruction);
std::optional<Operation> find_cluster_operation(const ptx::Instruction& instruction);
std::optional<Operation> find_mbarrier_operation(const ptx::Instruction& instruction);
std::optional<Operation> find_tensor_map_operation(const ptx::Instruction& instruction);
std::optional<Operation> find_call_operation(const ptx::Instruction& instruction);
std::optional<Operation> find_collective_operation(const ptx::Instruction& instruction);
std::optional<Operation> find_integer_operation(const ptx::Instruction& instruction);
std::optional<Operation> find_bit_operation(const ptx::Instruction& instruction);
std::optional<Operation> find_float_operation(const ptx::Instruction& instruction);
std::optional<Operation> find_half_operation(const ptx::Instruction& instruction);
std::optional<Operation> find_approximate_operation(const ptx::Instruction& instruction);
std::optional<Operation> find_compare_operation(const ptx::Instruction& instruction);
std::optional<Operation> find_convert_operation(const ptx::Instruction& instruction);
std::optional<Operation> find_space_operation(const ptx::Instruction& instruction);
std::optional<Operation> find_video_operation(const ptx::Instruction& instruction);
std::optional<Operation> find_texture_operation(const ptx::Instruction& instruction);
std::optional<Operation> find_surface_operation(const ptx::Instruction& instruction);
std::optional<Operation> find_tensor_operation(const ptx::Instruction& instruction);
std::optional<Operation> find_probe_operation(const ptx::Instruction& instruction);

}  // namespace heddle::jit
