// Prints docs/coverage.md from the tables that the parser and the API are themselves built on.
#include <fmt/core.h>

#include <map>
#include <set>
#include <sstream>
#include <string>
#include <utility>

#include "api/table.h"
#include "ptx/forms.h"

namespace heddle {
namespace {

using Names = std::set<std::string_view>;

constexpr size_t kLineWidth = 110;

constexpr const char* kIntroduction = R"(# Coverage

`make coverage` writes this page from the code's own tables. To learn what one program uses that is
missing, run `heddle doctor PROGRAM`.

## PTX instructions

A line is one form. Braces mark what is optional, bars separate alternatives, and `#` stands for a
number. A kernel that uses any other form is refused at its launch, with the instruction and its line.
)";

constexpr const char* kApiIntroduction = R"(
## API functions

These work, as do their variants for per-thread streams, for 64-bit sizes (`_64`) and for workspaces
(`_bufferSize`). Every other function in the toolkit's headers links, returns "not supported", and names
itself once on standard error.
)";

// "add rn|rz? f32|f64" becomes "add{.rn|.rz}(.f32|.f64)".
std::string syntax_of(const ptx::Form& form) {
  std::istringstream groups{std::string(form.pattern)};
  std::string syntax;
  groups >> syntax;
  for (std::string group; groups >> group;) {
    const bool is_optional = group.ends_with('?');
    std::string words = ".";
    for (const char letter : group.substr(0, group.find('?')))
      words += letter == '|' ? "|." : std::string(1, letter);
    const bool has_alternatives = words.find('|') != std::string::npos;
    syntax += is_optional ? "{" + words + "}" : has_alternatives ? "(" + words + ")" : words;
  }
  return syntax;
}

void print_names(std::string_view heading, const Names& names) {
  fmt::print("\n### {}\n\n", heading);
  std::string line;
  for (const std::string_view name : names) {
    if (line.size() + name.size() + 3 > kLineWidth) fmt::print("{}\n", std::exchange(line, ""));
    line += fmt::format("{}`{}`", line.empty() ? "" : " ", name);
  }
  fmt::print("{}\n", line);
}

void print_instructions() {
  for (const ptx::FormFamily& family : ptx::form_families()) {
    fmt::print("\n### {}\n\n```\n", family.title);
    std::set<std::string> printed;  // forms may differ only in their operands
    for (const ptx::Form& form : family.forms) {
      if (printed.insert(syntax_of(form)).second) fmt::print("{}\n", syntax_of(form));
    }
    fmt::print("```\n");
  }
  std::map<std::string_view, Names> missing;
  for (const auto& [name, reason] : ptx::missing_instructions()) missing[reason].insert(name);
  for (const auto& [reason, names] : missing) print_names(fmt::format("Missing: {}", reason), names);
}

// Which functions are missing depends on the toolkit's minor version, so the page lists only the others.
void print_functions() {
  std::map<std::string_view, Names> libraries;
  for (const auto& [library, name, implemented] : api::functions()) {
    const bool is_variant = name.ends_with("_ptsz") || name.ends_with("_ptds") || name.ends_with("_64") ||
                            name.ends_with("_bufferSize");
    if (implemented && !is_variant && !name.starts_with("__")) libraries[library].insert(name);
  }
  for (const auto& [library, names] : libraries)
    print_names(fmt::format("{}: {} functions", library, names.size()), names);
}

}  // namespace
}  // namespace heddle

int main() {
  fmt::print("{}", heddle::kIntroduction);
  heddle::print_instructions();
  fmt::print("{}", heddle::kApiIntroduction);
  heddle::print_functions();
}
