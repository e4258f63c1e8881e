// Measures the first visible GPU, and prints its device file. `heddle calibrate` builds and starts this.
// Arguments select topics; the file then counts as uncalibrated.
#include <cstdio>
#include <iomanip>
#include <iostream>

#include "gpu.h"
#include "sheet.h"

namespace calibrate {
namespace {

constexpr const char* kPreamble =
    R"(# Written by `heddle calibrate`. A figure with no mark is what the driver reports, or what the microbenchmarks
# in calibrate/ measured on the card. Latencies and intervals are in SM cycles, unless the key gives a unit.
)";

void print_file(const Sheet& sheet, bool is_calibrated) {
  cudaDeviceProp properties;
  CHECK(cudaGetDeviceProperties(&properties, 0));
  int driver = 0;
  CHECK(cudaDriverGetVersion(&driver));
  std::cout << kPreamble << "# The driver was for CUDA " << driver / 1000 << "." << driver % 1000 / 10
            << ".\n\n"
            << "format = 1\ncalibrated = " << std::boolalpha << is_calibrated << "\n"
            << "name = " << std::quoted(properties.name) << "\n"
            << sheet.toml() << std::flush;
  if (!std::cout) throw std::runtime_error("the device file could not be written");
}

void run(std::vector<std::string> names) {
  const bool is_whole = names.empty();
  if (is_whole) {
    for (const auto& [name, measure] : Topic::all()) names.push_back(name);
  }
  Sheet sheet;
  for (const std::string& name : names) {
    if (!Topic::all().contains(name)) throw std::runtime_error("there is no topic " + name);
    std::cerr << "measuring " << name << "\n";
    Topic::all().at(name)(sheet);
  }
  print_file(sheet, is_whole);
}

}  // namespace
}  // namespace calibrate

int main(int argc, char** argv) try {
  calibrate::run({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
