#include <fmt/core.h>
#include <llvm/Support/MemoryBuffer.h>

#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include "report/check/kinds.h"
#include "report/check/selection.h"
#include "support/diagnostics.h"

namespace heddle::report {
namespace {

constexpr int64_t kFormat = 1;

[[noreturn]] void reject(const toml::node& node, const std::string& problem) {
  throw toml::parse_error(problem.c_str(), node.source());
}

std::string text_of(std::string_view key, const toml::node& node) {
  std::string text = node.value_exact<std::string>().value_or("");
  if (text.empty()) reject(node, fmt::format("`{}` must be text in quotes, and not empty", key));
  return text;
}

FindingKind kind_of(const toml::node& node) try {
  return kind_named(text_of("kind", node));
} catch (const Error& error) {
  reject(node, error.what());
}

uint32_t line_of(const toml::node& node) {
  const int64_t line = node.value_exact<int64_t>().value_or(0);
  if (line < 1 || line > UINT32_MAX) reject(node, "`line` must be a whole number, from 1");
  return line;
}

Pattern pattern_of(const toml::table& entry) {
  Pattern pattern;
  for (const auto& [key, value] : entry) {
    if (key == "kind") {
      pattern.kind = kind_of(value);
    } else if (key == "kernel") {
      pattern.kernel = text_of(key, value);
    } else if (key == "file") {
      pattern.file = text_of(key, value);
    } else if (key == "line") {
      pattern.line = line_of(value);
    } else if (key == "function") {
      pattern.function = text_of(key, value);
    } else if (key != "reason") {
      reject(value,
             fmt::format("unknown key `{}`; the keys are kind, kernel, file, line, function and reason",
                         key.str()));
    }
  }
  if (pattern.line != 0 && pattern.file.empty())
    reject(*entry.get("line"), "`line` needs a `file` beside it");
  if (!pattern.kind && pattern.kernel.empty() && pattern.file.empty() && pattern.function.empty())
    reject(entry, "this would hide every finding: give it a kind, a kernel, a file or a function");
  return pattern;
}

std::vector<Pattern> patterns_in(const toml::table& file) {
  const toml::node* format = file.get("format");
  if (format == nullptr)
    reject(file, fmt::format("a file of suppressions begins with `format = {}`", kFormat));
  if (format->value_exact<int64_t>() != kFormat)
    reject(*format, fmt::format("this version of Heddle reads only `format = {}`", kFormat));
  std::vector<Pattern> patterns;
  for (const auto& [key, value] : file) {
    if (key == "format") continue;
    if (key != "suppress" || !value.is_array_of_tables())
      reject(value, fmt::format("`{}` is out of place: each entry begins with [[suppress]]", key.str()));
    for (const toml::node& entry : *value.as_array()) patterns.push_back(pattern_of(*entry.as_table()));
  }
  return patterns;
}

}  // namespace

std::vector<Pattern> read_suppressions(const std::string& path) try {
  const auto file = llvm::MemoryBuffer::getFile(path);
  if (!file) throw Error(fmt::format("cannot read {}: {}", path, file.getError().message()));
  const llvm::StringRef text = (*file)->getBuffer();
  if (text.contains('\0')) throw Error(path + ": suppressions must be text, saved as UTF-8");
  return patterns_in(toml::parse(text));
} catch (const toml::parse_error& error) {
  throw Error(fmt::format("{}:{}: {}", path, std::max(error.source().begin.line, 1U), error.description()));
}

}  // namespace heddle::report
