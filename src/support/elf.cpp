#include "support/elf.h"

#include <llvm/Object/ELF.h>

#include <algorithm>
#include <cstring>

#include "support/bytes.h"
#include "support/diagnostics.h"

namespace heddle {
namespace {

using File = llvm::object::ELF64LEFile;

constexpr uint64_t kMaxOffset = uint64_t{1} << 34;

[[noreturn]] void reject(const std::string& problem) {
  throw Error("truncated or malformed ELF file: " + problem);
}

template <class T>
T checked(llvm::Expected<T> result) {
  if (!result) reject(llvm::toString(result.takeError()));
  return std::move(*result);
}

void check_header(const File::Elf_Ehdr& header) {
  if (!is_elf64(std::as_bytes(std::span(header.e_ident)))) reject("it is not 64-bit little-endian ELF");
}

File open(std::span<const std::byte> bytes) {
  File file = checked(File::create({reinterpret_cast<const char*>(bytes.data()), bytes.size()}));
  check_header(file.getHeader());
  return file;
}

// Calls visit(entry, strings) for each entry of each table of that section type.
template <class Entry, class Visit>
void for_each_entry(const File& file, unsigned section_type, Visit visit) {
  for (const File::Elf_Shdr& section : checked(file.sections())) {
    if (section.sh_type != section_type) continue;
    const llvm::StringRef strings = checked(file.getLinkAsStrtab(section));
    for (const Entry& entry : checked(file.getSectionContentsAsArray<Entry>(section))) visit(entry, strings);
  }
}

}  // namespace

bool is_elf64(std::span<const std::byte> file) { return as_text(file).starts_with("\177ELF\2\1"); }

std::vector<ElfSection> elf_sections(std::span<const std::byte> bytes) {
  const File file = open(bytes);
  std::vector<ElfSection> sections;
  for (const File::Elf_Shdr& section : checked(file.sections())) {
    // A cubin has types of its own for sections that, like .bss, take no room in the file.
    if (section.sh_type != llvm::ELF::SHT_PROGBITS) continue;
    const llvm::ArrayRef<uint8_t> contents = checked(file.getSectionContents(section));
    sections.push_back({checked(file.getSectionName(section)), std::as_bytes(std::span(contents))});
  }
  return sections;
}

std::span<const std::byte> elf_section(std::span<const std::byte> bytes, std::string_view name) {
  const File file = open(bytes);
  for (const File::Elf_Shdr& section : checked(file.sections())) {
    if (checked(file.getSectionName(section)) != llvm::StringRef(name)) continue;
    const llvm::ArrayRef<uint8_t> contents = checked(file.getSectionContents(section));
    return std::as_bytes(std::span(contents));
  }
  return {};
}

std::vector<std::string_view> elf_symbols(std::span<const std::byte> file) {
  std::vector<std::string_view> names;
  for_each_entry<File::Elf_Sym>(open(file), llvm::ELF::SHT_SYMTAB,
                                [&](const auto& symbol, llvm::StringRef strings) {
                                  names.push_back(checked(symbol.getName(strings)));
                                });
  return names;
}

std::map<uint64_t, ElfTarget> elf_relocations(std::span<const std::byte> bytes, std::string_view name) {
  const File file = open(bytes);
  std::map<uint64_t, ElfTarget> targets;
  for (const File::Elf_Shdr& section : checked(file.sections())) {
    const auto add = [&](const File::Elf_Rel& entry, uint64_t addend) {
      const auto* symbol =
          checked(file.getRelocationSymbol(entry, checked(file.getSection(section.sh_link))));
      if (symbol != nullptr) targets[entry.r_offset] = {symbol->st_shndx, symbol->st_value + addend};
    };
    const std::string_view own_name = checked(file.getSectionName(section));
    if (own_name == ".rela" + std::string(name)) {
      for (const File::Elf_Rela& entry : checked(file.relas(section))) add(entry, entry.r_addend);
    } else if (own_name == ".rel" + std::string(name)) {
      for (const File::Elf_Rel& entry : checked(file.rels(section))) add(entry, 0);
    }
  }
  return targets;
}

std::vector<std::string_view> elf_imports(std::span<const std::byte> file) {
  std::vector<std::string_view> names;
  for_each_entry<File::Elf_Sym>(open(file), llvm::ELF::SHT_DYNSYM,
                                [&](const auto& symbol, llvm::StringRef strings) {
                                  if (symbol.isUndefined() && symbol.st_name != 0)
                                    names.push_back(checked(symbol.getName(strings)));
                                });
  return names;
}

std::vector<std::string_view> elf_needed_libraries(std::span<const std::byte> file) {
  std::vector<std::string_view> names;
  for_each_entry<File::Elf_Dyn>(open(file), llvm::ELF::SHT_DYNAMIC,
                                [&](const auto& entry, llvm::StringRef strings) {
                                  if (entry.getTag() == llvm::ELF::DT_NEEDED)
                                    names.push_back(strings.substr(entry.getVal()).split('\0').first);
                                });
  return names;
}

uint64_t elf_size(const void* file) {
  uint64_t size = sizeof(File::Elf_Ehdr);
  const auto include = [&](uint64_t offset, uint64_t length) {
    if (offset > kMaxOffset || length > kMaxOffset) reject("it claims to be larger than 16 GiB");
    size = std::max(size, offset + length);
  };
  File::Elf_Ehdr header{};
  std::memcpy(&header, file, sizeof header);
  check_header(header);
  include(header.e_phoff, uint64_t{header.e_phnum} * header.e_phentsize);
  include(header.e_shoff, header.e_shnum * sizeof(File::Elf_Shdr));
  for (unsigned i = 0; i < header.e_shnum; ++i) {
    File::Elf_Shdr section{};
    std::memcpy(&section, static_cast<const char*>(file) + header.e_shoff + i * sizeof section,
                sizeof section);
    if (section.sh_type == llvm::ELF::SHT_PROGBITS || section.sh_type == llvm::ELF::SHT_STRTAB) {
      include(section.sh_offset, section.sh_size);
    }
  }
  return size;
}

}  // namespace heddle
