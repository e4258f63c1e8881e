#include "ptx/module.h"

#include <fmt/core.h>

namespace heddle::ptx {

std::optional<uint32_t> Module::find_kernel(std::string_view name) const {
  for (uint32_t index = 0; index < functions.size(); ++index) {
    const Function& function = functions[index];
    if (function.is_kernel && function.is_defined && function.name == name) return index;
  }
  return std::nullopt;
}

std::optional<uint32_t> Module::find_variable(std::string_view name) const {
  for (uint32_t index = 0; index < variables.size(); ++index) {
    const Variable& variable = variables[index];
    const bool in_memory = variable.space == Space::Global || variable.space == Space::Const;
    if (in_memory && variable.is_defined && variable.name == name) return index;
  }
  return std::nullopt;
}

std::string Module::describe_place(const Function& function, const Instruction& instruction) const {
  std::string place;
  for (uint32_t at = instruction.location; at != 0; at = locations[at].inlined_at) {
    const Location& location = locations[at];
    if (location.line == 0) continue;
    place +=
        fmt::format("{}{}:{}", place.empty() ? "" : ", inlined at ", files[location.file], location.line);
  }
  if (!place.empty()) return place;
  return fmt::format(
      "line {} of the PTX of {} (compile with -lineinfo, or Numba's lineinfo=True, to see the source line)",
      instruction.line, units[function.unit].name);
}

ParameterLayout parameter_layout(const Module& module, const Function& kernel) {
  ParameterLayout layout;
  for (const uint32_t index : kernel.parameters) {
    const Variable& parameter = module.variables[index];
    const uint32_t offset =
        (layout.size + parameter.alignment - 1) / parameter.alignment * parameter.alignment;
    layout.slots.push_back({offset, static_cast<uint32_t>(parameter.size)});
    layout.size = offset + parameter.size;
  }
  return layout;
}

}  // namespace heddle::ptx
