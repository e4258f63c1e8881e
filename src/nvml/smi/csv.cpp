#include "nvml/smi/csv.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <optional>
#include <vector>

#include "support/diagnostics.h"
#include "support/text.h"

namespace heddle::nvml {
namespace {

struct Field {
  std::vector<std::string_view> names;  // the first heads the column
  std::optional<std::string> value;     // none for what Heddle has no sensor for
  std::string_view unit;
};

using Fields = std::vector<Field>;

Fields gpu_fields(const Board& gpu, size_t attached) {
  using std::to_string;
  const std::string memory = to_string(gpu.memory_bytes >> 20);
  const std::string ecc = gpu.has_ecc ? "Enabled" : "Disabled";
  return {
      {{"timestamp"}, fmt::format("{:%Y/%m/%d %H:%M:%S}.000", fmt::localtime(std::time(nullptr)))},
      {{"driver_version"}, std::string(kDriverVersion)},
      {{"count"}, to_string(attached)},
      {{"index"}, to_string(gpu.index)},
      {{"name", "gpu_name"}, gpu.name},
      {{"uuid", "gpu_uuid"}, gpu.uuid},
      {{"compute_cap"}, fmt::format("{}.{}", gpu.major, gpu.minor)},
      {{"pci.bus_id", "gpu_bus_id"}, gpu.bus_id},
      {{"pci.domain"}, "0x0000"},
      {{"pci.bus"}, fmt::format("0x{:02X}", gpu.bus)},
      {{"pci.device"}, "0x00"},
      {{"pci.device_id"}, fmt::format("0x{:08X}", gpu.pci_device_id)},
      {{"pci.sub_device_id"}, fmt::format("0x{:08X}", gpu.pci_subsystem_id)},
      {{"memory.total"}, memory, "MiB"},
      {{"memory.reserved"}, "0", "MiB"},
      {{"memory.used"}, "0", "MiB"},
      {{"memory.free"}, memory, "MiB"},
      {{"utilization.gpu"}, "0", "%"},
      {{"utilization.memory"}, "0", "%"},
      {{"clocks.current.graphics", "clocks.gr"}, to_string(gpu.sm_mhz), "MHz"},
      {{"clocks.current.sm", "clocks.sm"}, to_string(gpu.sm_mhz), "MHz"},
      {{"clocks.current.memory", "clocks.mem"}, to_string(gpu.memory_mhz), "MHz"},
      {{"clocks.max.graphics", "clocks.max.gr"}, to_string(gpu.sm_mhz), "MHz"},
      {{"clocks.max.sm"}, to_string(gpu.sm_mhz), "MHz"},
      {{"clocks.max.memory", "clocks.max.mem"}, to_string(gpu.memory_mhz), "MHz"},
      {{"compute_mode"}, "Default"},
      {{"persistence_mode"}, "Disabled"},
      {{"display_mode"}, "Disabled"},
      {{"display_active"}, "Disabled"},
      {{"ecc.mode.current"}, ecc},
      {{"ecc.mode.pending"}, ecc},
      {{"mig.mode.current"}},
      {{"mig.mode.pending"}},
      {{"driver_model.current"}},
      {{"serial", "gpu_serial"}},
      {{"vbios_version"}},
      {{"pstate"}},
      {{"pcie.link.gen.current"}},
      {{"pcie.link.gen.max"}},
      {{"pcie.link.width.current"}},
      {{"pcie.link.width.max"}},
      {{"temperature.gpu"}},
      {{"temperature.memory"}},
      {{"fan.speed"}, {}, "%"},
      {{"power.draw"}, {}, "W"},
      {{"power.limit"}, {}, "W"},
      {{"power.max_limit"}, {}, "W"},
      {{"enforced.power.limit"}, {}, "W"},
  };
}

Fields process_fields() {
  return {{{"timestamp"}},
          {{"gpu_name"}},
          {{"gpu_bus_id"}},
          {{"gpu_serial"}},
          {{"gpu_uuid"}},
          {{"pid"}},
          {{"process_name", "name"}},
          {{"used_gpu_memory", "used_memory"}, {}, "MiB"}};
}

struct Format {
  bool heading = true;
  bool units = true;
};

Format parse_format(std::string_view text) {
  const std::vector<std::string_view> words = split(text, ',');
  const auto count = [&](std::string_view word) { return std::ranges::count(words, word); };
  if (count("csv") == 0 || count("csv") + count("noheader") + count("nounits") != std::ssize(words))
    throw Error(
        fmt::format("--format must be csv, with noheader or nounits if wanted, and not \"{}\".", text));
  return {count("noheader") == 0, count("nounits") == 0};
}

Fields choose(const Fields& known, std::string_view names) {
  Fields chosen;
  for (const std::string_view name : split(names, ',')) {
    const auto found = std::ranges::find_if(
        known, [&](const Field& field) { return std::ranges::count(field.names, name); });
    if (found == known.end()) {
      throw Error(fmt::format(
          "\"{}\" is not a field that Heddle can query. --help-query-gpu lists those of GPUs.", name));
    }
    chosen.push_back(*found);
  }
  if (chosen.empty()) throw Error("the query names no field.");
  return chosen;
}

std::string line(const Fields& fields, const auto& cell) {
  std::vector<std::string> cells;
  for (const Field& field : fields) cells.push_back(cell(field));
  return fmt::format("{}\n", fmt::join(cells, ", "));
}

std::string heading(const Fields& fields, Format format) {
  if (!format.heading) return "";
  return line(fields, [](const Field& field) {
    return field.unit.empty() ? std::string(field.names[0])
                              : fmt::format("{} [{}]", field.names[0], field.unit);
  });
}

std::string row(const Fields& fields, Format format) {
  return line(fields, [&](const Field& field) {
    if (field.value && format.units && !field.unit.empty())
      return fmt::format("{} {}", *field.value, field.unit);
    return field.value.value_or("[N/A]");
  });
}

}  // namespace

std::string query_gpus(std::span<const Board> boards, size_t attached, std::string_view fields,
                       std::string_view format) {
  const Format parsed = parse_format(format);
  std::string text;
  for (const Board& board : boards) {
    const Fields chosen = choose(gpu_fields(board, attached), fields);
    if (text.empty()) text = heading(chosen, parsed);
    text += row(chosen, parsed);
  }
  return text;
}

std::string query_processes(std::string_view fields, std::string_view format) {
  return heading(choose(process_fields(), fields), parse_format(format));
}

std::string list_gpu_fields() {
  std::string text;
  for (const Field& field : gpu_fields(Board({}, 0), 1))
    text +=
        fmt::format("\"{}\"{}\n", fmt::join(field.names, "\" or \""), field.value ? "" : ": always [N/A]");
  return text;
}

}  // namespace heddle::nvml
