// The parts of a 64-bit little-endian ELF file that Heddle looks at, in programs and in cubins.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string_view>
#include <vector>

namespace heddle {

inline constexpr std::string_view kElfMagic = "\177ELF";

struct ElfSection {
  std::string_view name;
  std::span<const std::byte> bytes;
};

// What a relocation adds to the bytes that it applies to.
struct ElfTarget {
  uint32_t section = 0;
  uint64_t offset = 0;
};

// Whether the file starts as such a file does.
bool is_elf64(std::span<const std::byte> file);

// Each function below returns views into `file`, and throws Error if it is truncated or malformed.

// The sections of code and data (SHT_PROGBITS).
std::vector<ElfSection> elf_sections(std::span<const std::byte> file);
// Empty if there is none of that name.
std::span<const std::byte> elf_section(std::span<const std::byte> file, std::string_view name);
// The names in the symbol table, by index.
std::vector<std::string_view> elf_symbols(std::span<const std::byte> file);
// Those of the section of that name, by where they apply in it.
std::map<uint64_t, ElfTarget> elf_relocations(std::span<const std::byte> file, std::string_view name);
// The dynamic symbols that the file uses but does not define.
std::vector<std::string_view> elf_imports(std::span<const std::byte> file);
std::vector<std::string_view> elf_needed_libraries(std::span<const std::byte> file);

// The size of a file in memory, going by its own headers.
uint64_t elf_size(const void* file);

}  // namespace heddle
