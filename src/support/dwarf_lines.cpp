#include "support/dwarf_lines.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/Support/DataExtractor.h>

#include <filesystem>
#include <optional>
#include <utility>

#include "support/bytes.h"
#include "support/elf.h"

namespace heddle {
namespace {

namespace dwarf = llvm::dwarf;

constexpr uint8_t kInlinedCall = 0x90;

// DWARF 3, section 6.2.
class Reader {
 public:
  Reader(std::span<const std::byte> file, std::string_view section)
      : data_(as_text(elf_section(file, section)), true, 8), relocations_(elf_relocations(file, section)) {}
  ~Reader() { llvm::consumeError(at_.takeError()); }
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;

  std::optional<LineProgram> next() {
    const uint64_t end = end_of(data_.getU32(at_));
    const uint16_t version = data_.getU16(at_);
    const uint64_t start = end_of(data_.getU32(at_));
    read_header();
    if (!at_ || version < 2 || version > 3 || line_range_ == 0 || start > end) return std::nullopt;
    for (at_.seek(start); at_ && at_.tell() < end;) run(data_.getU8(at_));
    return at_ ? std::optional(std::exchange(program_, {})) : std::nullopt;
  }

 private:
  uint64_t end_of(uint64_t length) { return at_.tell() + std::min<uint64_t>(length, data_.size()); }
  uint64_t number() { return data_.getULEB128(at_); }

  void read_header() {
    step_ = data_.getU8(at_);
    data_.skip(at_, 1);  // whether a row starts a statement
    line_base_ = static_cast<int8_t>(data_.getU8(at_));
    line_range_ = data_.getU8(at_);
    first_special_ = data_.getU8(at_);
    operand_counts_ = data_.getBytes(at_, std::max(first_special_ - 1, 0));
    std::vector<std::filesystem::path> folders{1};
    for (llvm::StringRef name; !(name = data_.getCStrRef(at_)).empty();) folders.emplace_back(name.str());
    for (llvm::StringRef name; !(name = data_.getCStrRef(at_)).empty();) {
      const uint64_t folder = number();
      number();  // its time
      number();  // and size
      program_.files.push_back(
          (folders[folder < folders.size() ? folder : 0] / name.str()).lexically_normal());
    }
  }

  void run(uint8_t operation) {
    if (operation >= first_special_) {
      row_.address += step_ * ((operation - first_special_) / line_range_);
      row_.line += line_base_ + (operation - first_special_) % line_range_;
      return sequence_.rows.push_back(row_);
    }
    switch (operation) {
      case dwarf::DW_LNS_extended_op: return run_extended();
      case dwarf::DW_LNS_copy: return sequence_.rows.push_back(row_);
      case dwarf::DW_LNS_advance_pc: row_.address += step_ * number(); return;
      case dwarf::DW_LNS_const_add_pc: row_.address += step_ * ((255 - first_special_) / line_range_); return;
      case dwarf::DW_LNS_fixed_advance_pc: row_.address += data_.getU16(at_); return;
      case dwarf::DW_LNS_advance_line: row_.line += static_cast<uint32_t>(data_.getSLEB128(at_)); return;
      case dwarf::DW_LNS_set_file: row_.file = number(); return;
      default:
        for (int left = operand_counts_.bytes_begin()[operation - 1]; left > 0; --left) number();
    }
  }

  void run_extended() {
    const uint64_t end = end_of(number());
    const uint8_t operation = data_.getU8(at_);
    if (operation == dwarf::DW_LNE_end_sequence) {
      sequence_.end = std::exchange(row_, {}).address;
      program_.sequences.push_back(std::exchange(sequence_, {}));
    } else if (operation == dwarf::DW_LNE_set_address) {
      const ElfTarget target = relocations_[at_.tell()];
      sequence_.section = target.section;
      row_.address = target.offset + data_.getU64(at_);
    } else if (operation == kInlinedCall) {
      const uint64_t caller = number();
      row_.inlined_at = caller <= sequence_.rows.size() ? caller : 0;
    }
    at_.seek(end);
  }

  llvm::DataExtractor data_;
  llvm::DataExtractor::Cursor at_{0};
  std::map<uint64_t, ElfTarget> relocations_;

  uint64_t step_ = 1;
  int line_base_ = 0;
  int line_range_ = 0;
  int first_special_ = 0;
  llvm::StringRef operand_counts_;

  LineProgram program_;
  LineSequence sequence_;
  LineRow row_;
};

}  // namespace

std::vector<LineProgram> read_line_programs(std::span<const std::byte> file, std::string_view section) {
  Reader reader(file, section);
  std::vector<LineProgram> programs;
  while (std::optional<LineProgram> program = reader.next()) programs.push_back(std::move(*program));
  return programs;
}

}  // namespace heddle
