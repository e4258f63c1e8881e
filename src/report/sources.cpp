#include "report/sources.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/MemoryBuffer.h>

#include <filesystem>

namespace heddle::report {
namespace {

namespace fs = std::filesystem;

// The toolkit that built the program need not be Heddle's, nor even be on this machine.
std::optional<fs::path> toolkit_headers_above(const fs::path& file) {
  std::error_code ignored;
  for (fs::path folder = file.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    if (folder.string().ends_with("/targets/x86_64-linux/include") ||
        fs::exists(folder / "cuda_runtime_api.h", ignored)) {
      return folder;
    }
  }
  return std::nullopt;
}

// Installed packages and the standard library, some of which is frozen into the interpreter.
bool is_python_library(llvm::StringRef path) {
  return path.contains("/site-packages/") || path.contains("/lib/python3") || path.starts_with("<frozen ");
}

// Where the last `wanted` stands outside all brackets, or npos.
size_t find_last_outside_brackets(std::string_view text, char wanted) {
  int depth = 0;
  for (size_t i = text.size(); i-- > 0;) {
    if (text[i] == '(' || text[i] == '<') depth = std::max(depth - 1, 0);
    if (text[i] == wanted && depth == 0) return i;
    if (text[i] == ')' || text[i] == '>') ++depth;
  }
  return std::string_view::npos;
}

}  // namespace

bool is_users_file(const std::string& file) {
  const fs::path path = fs::path(file).lexically_normal();
  const llvm::StringRef text = path.native();
  return !file.empty() && !text.starts_with("/usr/include/") && !text.contains("/include/c++/") &&
         !text.contains("/lib/gcc/") && !is_python_library(text) && !toolkit_headers_above(path);
}

std::optional<std::string> path_from_here(const std::string& file) {
  std::error_code ignored;
  const fs::path path = fs::relative(file, ignored);
  if (path.empty() || *path.begin() == "..") return std::nullopt;
  return path.string();
}

std::string display_path(const std::string& file) {
  const fs::path path = fs::path(file).lexically_normal();
  if (const auto headers = toolkit_headers_above(path)) return path.lexically_relative(*headers);
  return path_from_here(file).value_or(path);
}

std::string name_without_signature(std::string_view function) {
  if (function.ends_with(") const")) function.remove_suffix(std::string_view(" const").size());
  if (function.ends_with(')')) function = function.substr(0, find_last_outside_brackets(function, '('));
  // Only a template's name has its return type before it.
  if (function.ends_with('>')) function.remove_prefix(find_last_outside_brackets(function, ' ') + 1);
  return std::string(function);
}

std::string bare_name(std::string_view function) {
  std::string name = name_without_signature(function);
  if (name.ends_with('>')) name = name.substr(0, find_last_outside_brackets(name, '<'));
  return name.substr(find_last_outside_brackets(name, ':') + 1);
}

std::string brief_name(std::string_view function) {
  constexpr size_t kWidestName = 60;
  const std::string name = name_without_signature(function);
  return name.size() <= kWidestName ? name : bare_name(function) + (name.ends_with('>') ? "<...>" : "");
}

const std::vector<std::string>& SourceFiles::lines(const std::string& file) {
  const auto [entry, is_new] = files_.try_emplace(file);
  std::error_code ignored;
  if (!is_new || !fs::is_regular_file(file, ignored)) return entry->second;
  if (const auto contents = llvm::MemoryBuffer::getFile(file)) {
    llvm::StringRef text = (*contents)->getBuffer();
    text.consume_front("\xEF\xBB\xBF");
    for (const llvm::StringRef line : llvm::split(text, '\n')) entry->second.emplace_back(line.rtrim('\r'));
  }
  return entry->second;
}

std::string_view SourceFiles::line(const std::string& file, uint32_t number) {
  const std::vector<std::string>& all = lines(file);
  if (number == 0 || number > all.size()) return {};
  return llvm::StringRef(all[number - 1]).trim();
}

}  // namespace heddle::report
