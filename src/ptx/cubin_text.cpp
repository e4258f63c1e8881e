// ptxas blanks the `.loc` directives in the text that it keeps. But one of the cubin's line tables leads from
// each address to a line of PTX, and another to a line of source, so the two can be joined on the address.
// The code at those addresses is never looked at.
#include "ptx/cubin_text.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "support/bytes.h"
#include "support/dwarf_lines.h"
#include "support/elf.h"

namespace heddle::ptx {
namespace {

constexpr std::string_view kTextSection = ".nv_debug_ptx_txt";  // with a suffix, once linked

// The source line of each address.
class SourceTable {
 public:
  struct Entry {
    const LineProgram* program;
    const LineSequence* sequence;
    const LineRow* row;

    [[nodiscard]] Origin origin() const {
      Origin lines;
      for (const LineRow* at = row;; at = &sequence->rows[at->inlined_at - 1]) {
        lines.push_back({std::string(program->file(at->file)), at->line});
        if (at->inlined_at == 0) return lines;
      }
    }
  };

  explicit SourceTable(std::span<const std::byte> cubin)
      : programs_(read_line_programs(cubin, ".debug_line")) {
    for (const LineProgram& program : programs_) {
      for (const LineSequence& sequence : program.sequences) {
        // Of the rows at one address, the last is the innermost.
        for (const LineRow& row : sequence.rows)
          entries_[{sequence.section, row.address}] = {&program, &sequence, &row};
      }
    }
  }

  [[nodiscard]] const Entry* find(uint32_t section, uint64_t address) const {
    const auto after = entries_.upper_bound({section, address});
    if (section == 0 || after == entries_.begin()) return nullptr;
    const Entry& entry = std::prev(after)->second;
    return entry.sequence->section == section && address < entry.sequence->end ? &entry : nullptr;
  }

 private:
  std::vector<LineProgram> programs_;
  std::map<std::pair<uint32_t, uint64_t>, Entry> entries_;
};

// A run of lines with no blank one among them had one `.loc`. Each address that came from it votes on which.
class Paragraphs {
 public:
  explicit Paragraphs(std::string_view text) {
    bool follows_blank = true;
    for (const auto piece : std::views::split(text, '\0')) {
      const std::string_view line(piece.data(), piece.size());
      if (follows_blank && !line.empty()) paragraphs_[is_voting_.size()] = {};
      follows_blank = line.empty();
      // A parameter is fetched where it is used, and counted with that line.
      is_voting_.push_back(!line.empty() && !line.starts_with("ld.param"));
      if (line.find(".entry") != std::string_view::npos || line.find(".func") != std::string_view::npos)
        paragraphs_.rbegin()->second.starts_function = true;
    }
  }

  void vote(uint32_t ptx_line, const SourceTable::Entry* entry) {
    if (entry == nullptr || ptx_line >= is_voting_.size() || !is_voting_[ptx_line]) return;
    Paragraph& paragraph = std::prev(paragraphs_.upper_bound(ptx_line))->second;
    const uint32_t votes = ++paragraph.votes[{entry->row->file, entry->row->line}];
    if (votes <= paragraph.most_votes) return;
    paragraph.most_votes = votes;
    paragraph.winner = entry;
  }

  // A paragraph that left no code of its own is counted with the one before it.
  [[nodiscard]] Origins origins() const {
    Origins origins;
    for (const auto& [first_line, paragraph] : paragraphs_) {
      if (paragraph.winner != nullptr) {
        origins[first_line] = paragraph.winner->origin();
      } else if (paragraph.starts_function) {
        origins[first_line] = {};
      }
    }
    return origins;
  }

 private:
  struct Paragraph {
    bool starts_function = false;
    std::map<std::pair<uint64_t, uint32_t>, uint32_t> votes;  // by file and line
    uint32_t most_votes = 0;
    const SourceTable::Entry* winner = nullptr;
  };

  std::vector<bool> is_voting_{false};        // by line, from 1
  std::map<uint32_t, Paragraph> paragraphs_;  // by first line
};

Origins origins_of(const ElfSection& text, std::span<const LineProgram> ptx_lines,
                   const SourceTable& source) {
  Paragraphs paragraphs(as_text(text.bytes));
  for (const LineProgram& program : ptx_lines) {
    for (const LineSequence& sequence : program.sequences) {
      for (size_t i = 0; i < sequence.rows.size(); ++i) {
        const LineRow& row = sequence.rows[i];
        const bool has_code = i + 1 == sequence.rows.size() || sequence.rows[i + 1].address != row.address;
        const std::string_view section = program.file(row.file);
        if (has_code && text.name == (section.empty() ? kTextSection : section))
          paragraphs.vote(row.line, source.find(sequence.section, row.address));
      }
    }
  }
  return paragraphs.origins();
}

// The suffix is a hash of the text, so the linker joins the copies of a file that it was given more than
// once.
std::string_view first_copy(std::string_view text) {
  constexpr std::string_view kStart = ".version ";
  const size_t first = text.find(kStart);
  const size_t second = first == std::string_view::npos ? first : text.find(kStart, first + 1);
  if (second == std::string_view::npos) return text;
  const size_t size = second - first;
  return text.starts_with(text.substr(size)) ? text.substr(0, size) : text;
}

}  // namespace

std::vector<Source> sources_in_cubin(std::span<const std::byte> cubin) {
  const SourceTable source_lines(cubin);
  const std::vector<LineProgram> ptx_lines = read_line_programs(cubin, ".nv_debug_line_sass");
  std::vector<Source> sources;
  for (const ElfSection& section : elf_sections(cubin)) {
    if (!section.name.starts_with(kTextSection)) continue;
    sources.push_back({.text = std::string(first_copy(as_text(section.bytes))),
                       .origins = origins_of(section, ptx_lines, source_lines),
                       .is_assembled = true});
    std::ranges::replace(sources.back().text, '\0', '\n');
  }
  return sources;
}

}  // namespace heddle::ptx
