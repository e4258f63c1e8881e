#include "device/spec_file.h"

#include <fmt/format.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/MemoryBuffer.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>

#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include "device/spec.h"
#include "device/spec_keys.h"
#include "support/diagnostics.h"
#include "support/size.h"

namespace heddle::device {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kFormat = 1;
constexpr unsigned kMaxGenerations = 16;
constexpr size_t kMaxNameLength = 255;  // cudaDeviceProp::name
constexpr std::string_view kBuiltinMark = ".toml (built in)";

struct BuiltinFile {
  std::string_view name;
  std::string_view text;
};

constexpr std::array kBuiltinFiles = {
#include "builtin_devices.inc"
};

const BuiltinFile* find_builtin(std::string_view name) {
  for (const BuiltinFile& file : kBuiltinFiles) {
    if (llvm::StringRef(file.name).equals_insensitive(name)) return &file;
  }
  return nullptr;
}

std::string origin_of(const toml::source_region& region) {
  return fmt::format("{}:{}", *region.path, region.begin.line);
}

[[noreturn]] void reject(std::string_view origin, std::string_view problem) {
  throw Error(fmt::format("{}: {}", origin, problem));
}

[[noreturn]] void reject(const toml::node& node, std::string_view problem) {
  reject(origin_of(node.source()), problem);
}

// A relative path starts from `folder`.
toml::table parse_file(std::string_view name_or_path, const fs::path& folder) try {
  if (const BuiltinFile* file = find_builtin(name_or_path)) {
    return toml::parse(file->text, fmt::format("{}{}", file->name, kBuiltinMark));
  }
  const std::string path = folder / name_or_path;
  const auto file = llvm::MemoryBuffer::getFile(path);
  if (!file) {
    throw Error(fmt::format("`{}` is neither a built-in device ({}) nor a readable device file: {}", path,
                            fmt::join(builtin_devices(), ", "), file.getError().message()));
  }
  const llvm::StringRef text = (*file)->getBuffer();
  if (text.contains('\0')) throw Error(path + ": a device file must be text, saved as UTF-8");
  return toml::parse(text, path);
} catch (const toml::parse_error& error) {
  throw Error(fmt::format("{}: {}", origin_of(error.source()), error.description()));
}

const SpecKey* find_key(std::string_view name) {
  const auto key = std::ranges::find(spec_keys(), name, &SpecKey::name);
  return key == spec_keys().end() ? nullptr : &*key;
}

[[noreturn]] void reject_unknown_key(std::string_view name, std::string_view origin) {
  const SpecKey& nearest = *std::ranges::min_element(spec_keys(), {}, [&](const SpecKey& key) {
    return llvm::StringRef(key.name).edit_distance_insensitive(name);
  });
  reject(origin, fmt::format("unknown key `{}`; the nearest is `{}`", name, nearest.name));
}

double read_element(const SpecKey& key, const toml::node& node, std::string_view origin) {
  using enum SpecKey::Kind;
  const auto require = [&](const auto& value, std::string_view expected) {
    if (!value) reject(origin, fmt::format("`{}` must be {}", key.name, expected));
    return static_cast<double>(*value);
  };
  constexpr std::string_view kSize = "a number of bytes, or a size such as \"50MiB\"";
  double value = 0;
  switch (key.kind) {
    case Flag: value = require(node.value_exact<bool>(), "true or false"); break;
    case Number: value = require(node.value_exact<int64_t>(), "a whole number"); break;
    case Real: value = require(node.value<double>(), "a number"); break;
    case Size:
    case SizeList:
      value = node.is_string() ? require(parse_size(node.ref<std::string>()), kSize)
                               : require(node.value_exact<int64_t>(), kSize);
      break;
  }
  if (std::isnan(value) || value < key.least || value > key.most) {
    reject(origin,
           fmt::format("`{}` is {}, but must be from {} to {}", key.name, value, key.least, key.most));
  }
  return value;
}

std::vector<double> read_values(const SpecKey& key, const toml::node& node, std::string_view origin) {
  const bool is_list = key.kind == SpecKey::Kind::SizeList;
  if (!is_list && key.attributes.size() <= 1) return {read_element(key, node, origin)};
  const toml::array* array = node.as_array();
  if (is_list && array == nullptr) reject(origin, fmt::format("`{}` must be an array of sizes", key.name));
  if (!is_list && (array == nullptr || array->size() != key.attributes.size())) {
    reject(origin, fmt::format("`{}` must be an array of {} whole numbers", key.name, key.attributes.size()));
  }
  std::vector<double> values;
  for (const toml::node& element : *array) values.push_back(read_element(key, element, origin));
  return values;
}

// Sets one key in the newest generation.
void assign(SpecFile& spec, std::string_view name, const toml::node& node, const std::string& origin) {
  if (name == "name") {
    spec.name = node.value_or(std::string());
    if (spec.name.empty() || spec.name.size() > kMaxNameLength) {
      reject(origin, fmt::format("`name` must be a string of 1 to {} bytes", kMaxNameLength));
    }
  } else if (const SpecKey* key = find_key(name)) {
    spec.figures[key->name] = {read_values(*key, node, origin), origin, spec.generations};
  } else {
    reject_unknown_key(name, origin);
  }
}

void read_figures(const toml::table& table, const std::string& prefix, SpecFile& spec) {
  for (const auto& [word, node] : table) {
    const std::string name = prefix + std::string(word.str());
    if (name == "format" || name == "inherits" || name == "calibrated") continue;
    if (node.is_table() && name != "name" && find_key(name) == nullptr) {
      read_figures(*node.as_table(), name + ".", spec);
    } else {
      assign(spec, name, node, origin_of(node.source()));
    }
  }
}

// A command line has no use for TOML's quotes, so a value that is not TOML is a string.
toml::table parse_value(std::string_view text) {
  try {
    toml::table table = toml::parse(fmt::format("value = {}", text));
    if (table.size() == 1) return table;
  } catch (const toml::parse_error&) {  // NOLINT(bugprone-empty-catch)
  }
  return toml::table{{"value", text}};
}

void apply_change(const Setting& change, SpecFile& spec) {
  const std::string origin = fmt::format("{} {}", change.name, change.value);
  if (change.value.find('=') == std::string::npos) reject(origin, "write KEY=VALUE, such as l2.size=25MiB");
  const auto [name, value] = llvm::StringRef(change.value).split('=');
  assign(spec, name.trim(), *parse_value(value.trim()).get("value"), origin);
}

void check_format(const toml::table& file) {
  const toml::node* format = file.get("format");
  if (format == nullptr) reject(file, fmt::format("a device file starts with `format = {}`", kFormat));
  if (format->value_exact<int64_t>() != kFormat) {
    reject(*format, fmt::format("this Heddle reads only device files with `format = {}`", kFormat));
  }
}

// 90 for sm_90, and 0 until a file says.
double architecture_of(const SpecFile& spec) {
  const auto figure = spec.figures.find("compute_capability");
  return figure == spec.figures.end() ? 0 : figure->second.values[0] * 10 + figure->second.values[1];
}

// Timing that was inherited from another architecture says little about this one.
void forget_inherited_timing(SpecFile& spec) {
  std::erase_if(spec.figures, [&](const auto& entry) {
    return find_key(entry.first)->set_timing != nullptr && entry.second.generation < spec.generations;
  });
}

SpecFile read_lineage(const toml::table& file, unsigned depth);

SpecFile read_parent(const toml::table& file, unsigned depth) {
  const toml::node* parent = file.get("inherits");
  if (parent == nullptr) return {};
  if (!parent->is_string()) reject(*parent, "`inherits` must be a device's name or a file's path, in quotes");
  if (depth == kMaxGenerations) reject(*parent, "this file inherits from itself, or through too many others");
  toml::table inherited;
  try {
    inherited = parse_file(parent->ref<std::string>(), fs::path(*file.source().path).parent_path());
  } catch (const Error& error) {
    reject(*parent, error.what());
  }
  return read_lineage(inherited, depth + 1);
}

SpecFile read_lineage(const toml::table& file, unsigned depth) {
  check_format(file);
  SpecFile spec = read_parent(file, depth);
  const double inherited_architecture = architecture_of(spec);
  ++spec.generations;
  read_figures(file, "", spec);
  const bool is_builtin = file.source().path->ends_with(kBuiltinMark);
  if (!is_builtin && architecture_of(spec) != inherited_architecture) forget_inherited_timing(spec);

  const toml::node* calibrated = file.get("calibrated");
  if (calibrated != nullptr && !calibrated->is_boolean())
    reject(*calibrated, "`calibrated` must be true or false");
  spec.calibrated = calibrated != nullptr && calibrated->ref<bool>();
  return spec;
}

// Takes the timing that is missing from the built-in device of the nearest architecture.
void borrow_timing(SpecFile& spec) {
  if (spec.figures.size() == spec_keys().size()) return;
  std::vector<SpecFile> builtins;
  builtins.reserve(kBuiltinFiles.size());
  for (const BuiltinFile& file : kBuiltinFiles)
    builtins.push_back(read_lineage(parse_file(file.name, {}), 0));
  const SpecFile& nearest = *std::ranges::min_element(builtins, {}, [&](const SpecFile& other) {
    return std::pair(
        other.figures.at("memory.integrated").values != spec.figures.at("memory.integrated").values,
        std::abs(architecture_of(other) - architecture_of(spec)));
  });
  for (const auto& [name, figure] : nearest.figures)
    spec.figures.try_emplace(name, Figure{figure.values, figure.origin});
}

}  // namespace

SpecFile read_spec_file(std::string_view name_or_path, const std::vector<Setting>& changes) {
  SpecFile spec = read_lineage(parse_file(name_or_path, {}), 0);
  const double stated_architecture = architecture_of(spec);
  ++spec.generations;
  for (const Setting& change : changes) apply_change(change, spec);
  if (architecture_of(spec) != stated_architecture) {
    forget_inherited_timing(spec);
    spec.calibrated = false;
  }

  const auto require = [&](std::string_view key, bool is_present) {
    if (is_present) return;
    throw Error(
        fmt::format("{}: `{}` is missing; set it, or start from another device with `inherits = \"h100\"`",
                    name_or_path, key));
  };
  require("name", !spec.name.empty());
  for (const SpecKey& key : spec_keys()) {
    if (key.set_timing == nullptr) require(key.name, spec.figures.contains(key.name));
  }
  borrow_timing(spec);
  return spec;
}

bool is_builtin_device(std::string_view name) { return find_builtin(name) != nullptr; }

std::vector<std::string> builtin_devices() {
  std::vector<std::string> names;
  names.reserve(kBuiltinFiles.size());
  for (const BuiltinFile& file : kBuiltinFiles) names.emplace_back(file.name);
  return names;
}

}  // namespace heddle::device
