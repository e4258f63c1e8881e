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

// Under -rdc, nvcc puts a counted name of the source file before that of a static function.
llvm::StringRef without_file_prefix(llvm::StringRef symbol) {
  llvm::StringRef rest = symbol;
  uint32_t length = 0;
  if (!rest.consume_front("__nv_static_") || rest.consumeInteger(10, length) ||
      rest.size() <= size_t{length} + 2)
    return symbol;
  return rest.drop_front(size_t{length} + 2);
}

}  // namespace

std::string demangle(std::string_view symbol) {
  return without_numbas_marks(llvm::demangle(without_file_prefix(symbol)));
}

}  // namespace heddle
