#include "support/demangle.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Support/Regex.h>

namespace heddle {
namespace {

// Numba tags a function with a serial number and its compiler's options, and writes "<locals>" in hex.
std::string without_numbas_marks(std::string name) {
  static const auto* const tags = new llvm::Regex(R"(\[abi:v[0-9]+](\[abi:[^]]*])+)");
  if (name.find("[abi:v") == std::string::npos || !tags->match(name)) return name;
  static const auto* const scopes = new llvm::Regex("^__main__::|_3clocals_3e::");
  name = tags->sub("", name);
  while (scopes->match(name)) name = scopes->sub("", name);
  return name;
}

}  // namespace

std::string demangle(std::string_view symbol) { return without_numbas_marks(llvm::demangle(symbol)); }

}  // namespace heddle
