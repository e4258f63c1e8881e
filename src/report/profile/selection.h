// Chooses the kernels that a profile reports.
#pragma once

#include <functional>
#include <string>

namespace heddle::report {

// The result says whether a kernel's name has a match. Throws Error unless it is an ECMAScript expression.
std::function<bool(const std::string&)> kernel_selector(const std::string& expression);

}  // namespace heddle::report
