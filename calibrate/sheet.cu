#include <algorithm>
#include <cmath>
#include <cstdio>
#include <sstream>
#include <stdexcept>

#include "device/spec_keys.h"
#include "sheet.h"

namespace calibrate {
namespace {

using heddle::device::spec_keys;
using heddle::device::SpecKey;

const SpecKey& find_key(std::string_view name) {
  for (const SpecKey& key : spec_keys()) {
    if (key.name == name) return key;
  }
  throw std::logic_error("a device file has no key " + std::string(name));
}

// Runs differ in the third digit.
double three_digits(double value) {
  char text[32];
  std::snprintf(text, sizeof text, "%.3g", value);
  return std::stod(text);
}

std::string element_text(const SpecKey& key, double value) {
  std::ostringstream text;
  text.precision(15);
  const bool is_size = key.kind == SpecKey::Kind::Size || key.kind == SpecKey::Kind::SizeList;
  if (key.kind == SpecKey::Kind::Flag) {
    text << std::boolalpha << (value != 0);
  } else if (is_size && value > 0 && std::fmod(value, 1 << 20) == 0) {
    text << '"' << value / (1 << 20) << "MiB\"";
  } else if (is_size && value > 0 && std::fmod(value, 1 << 10) == 0) {
    text << '"' << value / (1 << 10) << "KiB\"";
  } else {
    text << value;
  }
  return text.str();
}

std::string value_text(const SpecKey& key, const std::vector<double>& values) {
  std::string text;
  for (const double value : values) text += (text.empty() ? "" : ", ") + element_text(key, value);
  return values.size() > 1 || key.kind == SpecKey::Kind::SizeList ? "[" + text + "]" : text;
}

}  // namespace

void Sheet::measured(const std::string& name, double value) {
  const SpecKey& key = find_key(name);
  if (value >= key.least && value <= key.most) {
    reported(name, {key.kind == SpecKey::Kind::Real ? three_digits(value) : std::round(value)});
  } else {
    std::fprintf(stderr, "  %s came out as %g, and is left out\n", name.c_str(), value);
  }
}

void Sheet::reported(std::string_view key, const std::vector<double>& values) { stated(key, values, ""); }

void Sheet::stated(std::string_view key, const std::vector<double>& values, const std::string& source) {
  figures_[find_key(key).name] = {values, source};
}

std::string Sheet::toml() const {
  std::vector<std::string> sections;
  std::map<std::string, std::string> lines;
  for (const SpecKey& key : spec_keys()) {
    const size_t dot = key.name.find('.');
    const std::string section(dot == std::string::npos ? "" : key.name.substr(0, dot));
    const std::string name(key.name.substr(dot + 1));
    if (!lines.contains(section)) sections.push_back(section);
    if (const auto entry = figures_.find(key.name); entry != figures_.end()) {
      const auto& [values, source] = entry->second;
      lines[section] +=
          name + " = " + value_text(key, values) + (source.empty() ? "" : "  # " + source) + "\n";
    } else {
      lines[section] += "# " + name + " was not measured\n";
    }
  }
  std::string text;
  for (const std::string& section : sections)
    text += (section.empty() ? "" : "\n[" + section + "]\n") + lines[section];
  return text;
}

}  // namespace calibrate
