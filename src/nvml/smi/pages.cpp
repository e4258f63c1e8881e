#include "nvml/smi/pages.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <ctime>
#include <vector>

#include "support/diagnostics.h"
#include "support/text.h"

namespace heddle::nvml {
namespace {

std::string now() { return fmt::format("{:%a %b %e %H:%M:%S %Y}", fmt::localtime(std::time(nullptr))); }

std::string entry(std::string_view label, const auto& value) {
  return fmt::format("{:42}: {}\n", label, value);
}

struct Section {
  std::string_view name;  // for -d
  std::string text;
};

std::vector<Section> sections_of(const Board& gpu) {
  const std::string memory = fmt::format("{} MiB", gpu.memory_bytes >> 20);
  const std::string clocks = entry("        Graphics", fmt::format("{} MHz", gpu.sm_mhz)) +
                             entry("        SM", fmt::format("{} MHz", gpu.sm_mhz)) +
                             entry("        Memory", fmt::format("{} MHz", gpu.memory_mhz));
  return {
      {"", entry("    Product Name", gpu.name) + entry("    Product Architecture", gpu.generation.name) +
               entry("    GPU UUID", gpu.uuid) + entry("    Minor Number", gpu.index) + "    PCI\n" +
               entry("        Device Id", fmt::format("0x{:08X}", gpu.pci_device_id)) +
               entry("        Bus Id", gpu.bus_id)},
      {"MEMORY", "    FB Memory Usage\n" + entry("        Total", memory) +
                     entry("        Reserved", "0 MiB") + entry("        Used", "0 MiB") +
                     entry("        Free", memory)},
      {"COMPUTE", entry("    Compute Mode", "Default")},
      {"UTILIZATION", "    Utilization\n" + entry("        GPU", "0 %") + entry("        Memory", "0 %")},
      {"ECC", "    ECC Mode\n" + entry("        Current", gpu.has_ecc ? "Enabled" : "Disabled")},
      {"CLOCK", "    Clocks\n" + clocks + "    Max Clocks\n" + clocks},
      {"PIDS", entry("    Processes", "None")},
  };
}

std::string chosen_sections(const Board& gpu, std::string_view list) {
  std::string capitals(list);
  for (char& letter : capitals) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  const std::vector<std::string_view> wanted = split(capitals, ',');
  const std::vector<Section> sections = sections_of(gpu);
  for (const std::string_view name : wanted) {
    if (std::ranges::count(sections, name, &Section::name) != 0) continue;
    throw Error(fmt::format("-d takes MEMORY, COMPUTE, UTILIZATION, ECC, CLOCK and PIDS, and not {}.", name));
  }
  std::string text;
  for (const Section& section : sections) {
    if (wanted.empty() || std::ranges::count(wanted, section.name) != 0) text += section.text;
  }
  return text;
}

std::string rule(char fill, char end) {
  return fmt::format("{0}{1}+{2}+{3}{0}\n", end, std::string(41, fill), std::string(24, fill),
                     std::string(22, fill));
}

std::string cells(std::string_view left, std::string_view middle, std::string_view right) {
  return fmt::format("| {:39} | {:>22} | {:>20} |\n", left, middle, right);
}

std::string across(std::string_view text) { return fmt::format("| {:87} |\n", text); }

}  // namespace

std::string version_page() {
  return fmt::format(
      "NVIDIA-SMI version  : {0}\nNVML version        : {1}\nDRIVER version      : {0}\n"
      "CUDA Version        : {2}\n",
      kDriverVersion, kDriverVersion.substr(0, kDriverVersion.rfind('.')), cuda_version_text());
}

std::string list_page(std::span<const Board> boards) {
  std::string text;
  for (const Board& gpu : boards)
    text += fmt::format("GPU {}: {} (UUID: {})\n", gpu.index, gpu.name, gpu.uuid);
  return text;
}

std::string summary_page(std::span<const Board> boards) {
  const std::string edge = fmt::format("+{:-<89}+\n", "");
  std::string text = now() + "\n" + edge;
  text += across(fmt::format("NVIDIA-SMI {0:22} Driver Version: {0:14} CUDA Version: {1}", kDriverVersion,
                             cuda_version_text()));
  text += rule('-', '+');
  text += cells("GPU  Name                 Persistence-M", "Bus-Id          Disp.A", "Volatile Uncorr. ECC");
  text += cells("Fan  Temp   Perf          Pwr:Usage/Cap", "Memory-Usage", "GPU-Util  Compute M.");
  text += cells("", "", "MIG M.") + rule('=', '|');
  for (const Board& gpu : boards) {
    text += cells(fmt::format("{:3}  {:30.30} Off", gpu.index, gpu.name), gpu.bus_id + " Off",
                  gpu.has_ecc ? "0" : "Off");
    text += cells("N/A   N/A   N/A             N/A /   N/A",
                  fmt::format("0MiB / {:6}MiB", gpu.memory_bytes >> 20), "0%      Default");
    text += cells("", "", "N/A") + rule('-', '+');
  }
  text += "\n" + edge + across("Processes:") + fmt::format("|{:=<89}|\n", "") +
          across(" No running processes found") + edge;
  return text + "Heddle emulates the above, in software.\n";
}

std::string details_page(std::span<const Board> boards, size_t attached, std::string_view sections) {
  std::string text = "\n==============NVSMI LOG==============\n\n" + entry("Timestamp", now()) +
                     entry("Driver Version", kDriverVersion) + entry("CUDA Version", cuda_version_text()) +
                     "\n" + entry("Attached GPUs", attached);
  for (const Board& gpu : boards)
    text += fmt::format("GPU {}\n{}\n", gpu.bus_id, chosen_sections(gpu, sections));
  return text;
}

}  // namespace heddle::nvml
