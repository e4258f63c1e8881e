#include "cli/nvcc.h"

#include <fmt/core.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/StringSaver.h>

#include <algorithm>
#include <initializer_list>
#include <set>

#include "cli/preload/nvcc_hook.h"
#include "support/environment.h"

namespace heddle::cli {
namespace {

enum class Kind : uint8_t { Other, Architecture, Code, GenerateCode, Runtime, ForAnotherTool };

// One of nvcc's arguments. Those that take a value may be written in one word or in two.
struct Option {
  Kind kind = Kind::Other;
  std::string name;
  std::optional<std::string> value;
};

Kind kind_of(std::string_view name) {
  if (name == "-arch" || name == "--gpu-architecture") return Kind::Architecture;
  if (name == "-code" || name == "--gpu-code") return Kind::Code;
  if (name == "-gencode" || name == "--generate-code") return Kind::GenerateCode;
  if (name == "-cudart" || name == "--cudart") return Kind::Runtime;
  if (name == "-Xcompiler" || name == "-Xlinker" || name == "-Xptxas") return Kind::ForAnotherTool;
  return Kind::Other;
}

std::vector<Option> parse_options(const Words& words) {
  std::vector<Option> options;
  for (size_t i = 0; i < words.size(); ++i) {
    const size_t equals = words[i].find('=');
    const std::string name = words[i].substr(0, equals);
    const Kind kind = kind_of(name);
    if (kind != Kind::Other && equals != std::string::npos) {
      options.push_back({kind, name, words[i].substr(equals + 1)});
    } else if (kind != Kind::Other && i + 1 < words.size()) {
      options.push_back({kind, name, words[++i]});
    } else {
      options.push_back({Kind::Other, words[i], std::nullopt});
    }
  }
  return options;
}

bool has_any(const std::vector<Option>& options, std::initializer_list<std::string_view> names) {
  return std::ranges::find_first_of(options, names, {}, &Option::name) != options.end();
}

// "compute_90a" from "arch=compute_90a,code=sm_90a".
std::string virtual_architecture_in(std::string_view text) {
  const size_t start = text.find("compute_");
  if (start == std::string_view::npos) return {};
  return std::string(text.substr(start, text.find_first_of(",\"]", start) - start));
}

// 90 for -gencode arch=compute_90a,code=sm_90a, and nothing for any other option.
std::optional<unsigned> generation_of(const Option& option) {
  if (option.kind != Kind::GenerateCode) return std::nullopt;
  const std::string name = virtual_architecture_in(*option.value);
  unsigned number = 0;
  if (llvm::StringRef(name).substr(name.find('_') + 1).consumeInteger(10, number)) return std::nullopt;
  return number;
}

// Each virtual architecture is compiled to PTX anyway, so embedding it as well takes no time.
Words flags_to_embed_ptx(const std::vector<Option>& options) {
  if (has_any(options,
              {"-cubin", "--cubin", "-ptx", "--ptx", "-optix-ir", "--optix-ir", "-ltoir", "--ltoir"})) {
    return {};  // these write the code for one target only
  }
  if (has_any(options, {"-dlto", "--dlink-time-opt"})) return {};  // nvcc forbids -gencode beside it
  std::set<std::string> architectures;
  for (const Option& option : options) {
    if (option.kind == Kind::GenerateCode || option.kind == Kind::Architecture) {
      architectures.insert(virtual_architecture_in(*option.value));
    }
  }
  architectures.erase("");
  Words flags;
  for (const std::string& name : architectures)
    flags.push_back(fmt::format("-gencode=arch={0},code={0}", name));
  return flags;
}

void append_flags_in(const char* variable, Words& words) {
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver(allocator);
  llvm::SmallVector<const char*> flags;
  llvm::cl::TokenizeGNUCommandLine(environment_variable(variable).value_or(""), saver, flags);
  words.insert(words.end(), flags.begin(), flags.end());
}

}  // namespace

Words adapt_nvcc_arguments(const Words& arguments, unsigned architecture) {
  std::vector<Option> options = parse_options(arguments);
  Words adapted;
  if (!has_any(options, {"-cudart", "--cudart"})) adapted.emplace_back("-cudart=shared");
  if (!has_any(options, {"-G", "--device-debug", "-lineinfo", "--generate-line-info"}))
    adapted.emplace_back("-lineinfo");
  std::ranges::move(flags_to_embed_ptx(options), std::back_inserter(adapted));
  for (Option& option : options) {
    if (option.kind == Kind::Runtime && option.value != "none") option.value = "shared";
    if (option.kind == Kind::Architecture && option.value == "native")
      option.value = fmt::format("sm_{}", architecture);
    adapted.push_back(option.name == "-lcudart_static" ? "-lcudart" : option.name);
    if (option.value) adapted.push_back(*option.value);
  }
  return adapted;
}

Words keep_one_architecture(const Words& arguments, unsigned architecture) {
  std::vector<Option> options = parse_options(arguments);
  std::set<unsigned> generations;
  for (const Option& option : options) {
    if (const auto generation = generation_of(option)) generations.insert(*generation);
  }
  auto chosen = generations.upper_bound(architecture);
  if (chosen != generations.begin()) --chosen;
  Words kept;
  for (Option& option : options) {
    if (const auto generation = generation_of(option); generation && *generation != *chosen) continue;
    if (option.kind == Kind::Architecture && (option.value == "all" || option.value == "all-major"))
      option.value = "native";
    kept.push_back(option.name);
    if (option.value) kept.push_back(*option.value);
  }
  return kept;
}

bool names_a_target(const Words& arguments) {
  return std::ranges::any_of(parse_options(arguments), [](const Option& option) {
    return option.kind == Kind::Architecture || option.kind == Kind::Code ||
           option.kind == Kind::GenerateCode;
  });
}

Words with_flags_from_environment(const Words& arguments) {
  Words all;
  append_flags_in("NVCC_PREPEND_FLAGS", all);
  all.insert(all.end(), arguments.begin(), arguments.end());
  append_flags_in("NVCC_APPEND_FLAGS", all);
  return all;
}

Command nvcc_command(const std::filesystem::path& nvcc, const Words& arguments) {
  Command command{nvcc, {nvcc}, {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", kNvccAdapterVariable}};
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  return command;
}

}  // namespace heddle::cli
