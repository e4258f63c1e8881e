#include "report/profile/csv.h"

#include <fmt/core.h>

namespace heddle::report {
namespace {

// A spreadsheet would take a cell that starts with one of these for a formula, even in quotes.
constexpr std::string_view kFormulaStarts = "=+-@\t\r\n";

std::string cell(std::string_view text) {
  std::string quoted =
      !text.empty() && kFormulaStarts.find(text.front()) != std::string_view::npos ? "\"'" : "\"";
  for (const char character : text) quoted.append(character == '"' ? 2 : 1, character);
  return quoted + '"';
}

std::string cell(const std::array<uint32_t, 3>& extent) {
  return fmt::format("\"({}, {}, {})\"", extent[0], extent[1], extent[2]);
}

std::string metric_cells(const Measurement& kernel, size_t columns) {
  std::vector<std::string> cells(columns);
  for (const auto& [column, value] : kernel.values) cells[column] = fmt::format("{}", value);
  std::string text;
  for (const std::string& each : cells) text += ',' + each;
  return text;
}

}  // namespace

std::string profile_as_csv(const RunProfile& run) {
  std::string text =
      "ID,Process Name,Kernel Name,Device,Stream,Block Size,Grid Size,Device Name,Calibrated,Sampled";
  for (const std::string& name : run.metric_names) text += ',' + name;
  text += '\n';
  uint64_t id = 0;
  for (const Span& span : run.spans) {
    if (!run.is_selected_launch(span)) continue;
    const Measurement& kernel = run.measurements[span.measurement];
    text += fmt::format("{},{},{},{},{},{},{},{},{},{}{}\n", id++, cell(run.programs[span.process]),
                        cell(kernel.name), span.gpu, span.lane, cell(kernel.shape.block),
                        cell(kernel.shape.grid), cell(run.device.name), run.device.is_calibrated,
                        run.is_sampled(span), metric_cells(kernel, run.metric_names.size()));
  }
  return text;
}

}  // namespace heddle::report
