#include "driver/module/module.h"

#include "driver/context.h"
#include "driver/memory/host.h"

namespace heddle::driver {

Module::Module(Context& context, std::shared_ptr<const ptx::Module> code, Variables* managed)
    : Object(&context), belongs_to_library_(managed != nullptr) {
  std::vector<Address> addresses(code->variables.size());
  std::vector<uint32_t> fresh;
  for (uint32_t index = 0; index < addresses.size(); ++index) {
    const ptx::Variable& variable = code->variables[index];
    if (!variable.is_defined ||
        (variable.space != ptx::Space::Global && variable.space != ptx::Space::Const)) {
      continue;
    }
    auto& buffer = variables_[index];
    if (managed != nullptr && managed->contains(index)) {
      buffer = managed->at(index);
    } else {
      buffer =
          std::make_shared<Buffer>(context, variable.is_managed ? MemoryKind::Managed : MemoryKind::Device,
                                   variable.size, Purpose::Variable, variable.alignment, variable.name);
      fresh.push_back(index);
    }
    addresses[index] = buffer->address();
  }
  program_ = std::make_shared<jit::Program>(code, std::move(addresses), context.gpu().spec());
  for (const uint32_t index : fresh) {
    const auto& buffer = variables_[index];
    zero_sparsely(buffer->bytes());
    program_->initialize(index, buffer->bytes().first(code->variables[index].size));
    if (managed != nullptr && code->variables[index].is_managed) managed->emplace(index, buffer);
  }
}

std::shared_ptr<Function> Module::function(std::string_view name) {
  const auto index = code().find_kernel(name);
  if (!index) refuse(CUDA_ERROR_NOT_FOUND);
  const std::lock_guard lock(mutex_);
  require(is_open(), CUDA_ERROR_INVALID_HANDLE);
  return function_at(*index);
}

std::shared_ptr<Function> Module::kernel_at(Address address) {
  const auto index = program_->function_at(address);
  const std::lock_guard lock(mutex_);
  return index && code().functions[*index].is_kernel && code().functions[*index].is_defined
             ? function_at(*index)
             : nullptr;
}

std::shared_ptr<Function> Module::function_at(uint32_t index) {
  auto& function = functions_[index];
  if (!function) function = open<Function>(*owner(), handle<CUmodule>(), program_, index);
  return function;
}

Module::Symbol Module::variable(std::string_view name) const {
  const auto index = code().find_variable(name);
  const std::lock_guard lock(mutex_);
  if (!index || !variables_.contains(*index)) refuse(CUDA_ERROR_NOT_FOUND);
  const ptx::Variable& variable = code().variables[*index];
  return {variables_.at(*index)->address(), variable.size, variable.is_managed};
}

// This does not wait, since it may happen at exit. Work in flight keeps the variables.
void Module::on_close() {
  const std::lock_guard lock(mutex_);
  for (const auto& [index, function] : std::exchange(functions_, {})) {
    if (function) function->close();
  }
  owner()->streams().join()->submit(Free{0, [kept = std::exchange(variables_, {})] {}});
}

std::vector<std::string> kernel_names(const ptx::Module& code) {
  std::vector<std::string> names;
  for (const ptx::Function& function : code.functions) {
    if (function.is_kernel && function.is_defined) names.push_back(function.name);
  }
  return names;
}

uint64_t constant_bytes(const ptx::Module& code) {
  uint64_t size = 0;
  for (const ptx::Variable& variable : code.variables) {
    if (variable.space == ptx::Space::Const)
      size = device::align_up(size, variable.alignment) + variable.size;
  }
  return size;
}

}  // namespace heddle::driver
