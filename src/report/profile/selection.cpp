#include "report/profile/selection.h"

#include <fmt/core.h>

#include <regex>

#include "support/diagnostics.h"

namespace heddle::report {

std::function<bool(const std::string&)> kernel_selector(const std::string& expression) try {
  return [pattern = std::regex(expression)](const std::string& name) {
    return std::regex_search(name, pattern);
  };
} catch (const std::regex_error& error) {
  throw Error(fmt::format("`{}` is not a regular expression: {}", expression, error.what()));
}

}  // namespace heddle::report
