// nvidia-smi, for the scripts that look for a GPU with it. It only reads, and refuses any other option.
#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "nvml/smi/csv.h"
#include "nvml/smi/pages.h"
#include "support/diagnostics.h"
#include "support/text.h"

namespace heddle::nvml {
namespace {

// The exit statuses in nvidia-smi's manual.
constexpr int kInvalidArgument = 2;
constexpr int kNotFound = 6;

struct NoSuchGpu : Error {
  using Error::Error;
};

const Board& find(std::span<const Board> boards, std::string_view id) {
  for (const Board& board : boards) {
    if (id == std::to_string(board.index)) return board;
  }
  if (const Board* board = find_by_uuid(boards, id)) return *board;
  if (const Board* board = find_by_bus_id(boards, std::string(id))) return *board;
  throw NoSuchGpu(fmt::format("no GPU has the index, UUID or bus id {}. -L lists them.", id));
}

std::vector<Board> choose(const std::vector<Board>& boards, std::string_view ids) {
  std::vector<Board> chosen;
  for (const std::string_view id : split(ids, ',')) chosen.push_back(find(boards, id));
  return chosen.empty() ? boards : chosen;
}

std::string answer(int argc, char** argv) {
  CLI::App app("Describes the GPUs that Heddle emulates.", "nvidia-smi");
  std::string ids, gpu_fields, process_fields, sections, format = "csv";
  const CLI::Option* version =
      app.add_flag("--version")->description("The versions of the driver and of CUDA");
  const CLI::Option* list = app.add_flag("-L,--list-gpus")->description("A line for each GPU");
  CLI::Option* details = app.add_flag("-q,--query")->description("Each GPU's details");
  app.add_option("-d,--display", sections, "Just these sections of the details")->needs(details);
  app.add_option("-i,--id", ids, "Just these GPUs, by index, UUID or bus id");
  const CLI::Option* gpus = app.add_option("--query-gpu", gpu_fields, "These fields of each GPU");
  const CLI::Option* processes =
      app.add_option("--query-compute-apps", process_fields, "These fields of each process");
  app.add_option("--format", format, "csv, with noheader or nounits if wanted");
  const CLI::Option* fields = app.add_flag("--help-query-gpu")->description("The fields of a GPU");
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    return app.help();
  } catch (const CLI::ParseError& error) {
    throw Error(fmt::format("{}\n  It answers only the queries that --help lists.", error.what()));
  }

  const std::vector<Board> all = boards_from_environment();
  const std::vector<Board> boards = choose(all, ids);
  if (*version) return version_page();
  if (*fields) return list_gpu_fields();
  if (*list) return list_page(boards);
  if (*details) return details_page(boards, all.size(), sections);
  if (*gpus) return query_gpus(boards, all.size(), gpu_fields, format);
  if (*processes) return query_processes(process_fields, format);
  return summary_page(boards);
}

}  // namespace
}  // namespace heddle::nvml

int main(int argc, char** argv) {
  namespace nvml = heddle::nvml;
  try {
    fmt::print("{}", nvml::answer(argc, argv));
    return 0;
  } catch (const std::exception& error) {
    heddle::print_diagnostic(fmt::format("nvidia-smi: {}", error.what()));
    return dynamic_cast<const nvml::NoSuchGpu*>(&error) != nullptr ? nvml::kNotFound : nvml::kInvalidArgument;
  }
}
