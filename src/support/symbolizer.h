// From an address in host code to source lines, through a binary's debug information.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace llvm::symbolize {
class LLVMSymbolizer;
}

namespace heddle {

struct SourceLine {
  std::string file;  // empty without debug information
  uint32_t line = 0;
  uint32_t column = 0;
  std::string function;  // demangled; empty without a symbol
};

class Symbolizer {
 public:
  Symbolizer();
  ~Symbolizer();

  // The instruction's line, and then each line that it was inlined into. There is always one, even for a
  // binary that cannot be read. The address is as the file has it, before any relocation.
  std::vector<SourceLine> lines_at(const std::string& binary, uint64_t address);

 private:
  std::unique_ptr<llvm::symbolize::LLVMSymbolizer> symbolizer_;
};

}  // namespace heddle
