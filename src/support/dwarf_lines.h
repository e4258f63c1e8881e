// The DWARF line programs of a cubin. LLVM's reader skips the operation that NVIDIA added for inlining.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace heddle {

struct LineRow {
  uint64_t address = 0;  // within the section of code
  uint64_t file = 1;
  uint32_t line = 1;
  uint64_t inlined_at = 0;  // one more than the index of an earlier row, or 0
};

// A run of code. Each row holds until the next one's address.
struct LineSequence {
  uint32_t section = 0;
  uint64_t end = 0;
  std::vector<LineRow> rows;
};

struct LineProgram {
  std::vector<std::string> files{1};  // numbered from 1
  std::vector<LineSequence> sequences;

  // Empty if there is none of that number.
  [[nodiscard]] std::string_view file(uint64_t number) const {
    return number < files.size() ? std::string_view(files[number]) : "";
  }
};

// The programs in the section of that name, up to the first that is not well-formed DWARF 2 or 3. Throws
// Error if the ELF file itself is malformed.
std::vector<LineProgram> read_line_programs(std::span<const std::byte> file, std::string_view section);

}  // namespace heddle
