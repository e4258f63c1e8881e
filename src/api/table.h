// Every symbol that the libraries export, for `heddle doctor` and the coverage page.
#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace heddle::api {

struct Function {
  std::string_view library;  // its soname
  std::string_view name;     // with any suffix, as in cuMemcpyHtoD_v2_ptds
  bool implemented;          // or else it returns "not supported"
};

// Those of the runtime and the driver, and those of cuBLAS, cuBLASLt and cuSOLVER. Each is in order of name.
std::span<const Function> platform_functions();
std::span<const Function> library_functions();

inline std::vector<Function> functions() {
  std::vector<Function> all(platform_functions().begin(), platform_functions().end());
  all.insert(all.end(), library_functions().begin(), library_functions().end());
  return all;
}

}  // namespace heddle::api
