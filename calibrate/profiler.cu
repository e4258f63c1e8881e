// What only Nsight Compute can tell: its own time for an empty kernel, and how many slices L2 has. This
// program starts itself under ncu to find out.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <iomanip>
#include <sstream>

#include "measure.h"

namespace calibrate {
namespace {

constexpr const char* kUnderProfiler = "HEDDLE_CALIBRATE_UNDER_NCU";

// Each metric's values, one a launch. It is empty where ncu is missing, or may not read the counters.
std::map<std::string, std::vector<double>> profile_self(const std::string& metrics) {
  const std::string command =
      std::string(kUnderProfiler) +
      "=1 LC_ALL=C ncu --clock-control none --cache-control all --print-units base --metrics " + metrics +
      " /proc/" + std::to_string(getpid()) + "/exe profiler 2>&1";
  const std::unique_ptr<FILE, int (*)(FILE*)> output(popen(command.c_str(), "r"), pclose);
  std::map<std::string, std::vector<double>> values;
  for (char line[512]; output && std::fgets(line, sizeof line, output.get()) != nullptr;) {
    char name[sizeof line];
    double value = 0;
    if (std::sscanf(line, "%s %*s %lf", name, &value) == 2 && metrics.find(name) != std::string::npos)
      values[name].push_back(value);
  }
  return values;
}

void measure_with_profiler(Sheet& sheet) {
  if (std::getenv(kUnderProfiler) != nullptr) {
    for (int i = 0; i < 15; ++i) run_kernel<<<1, kWarp>>>([] __device__ {});
    CHECK(cudaDeviceSynchronize());
    return;
  }
  const std::string duration = "gpu__time_duration.sum";
  auto values = profile_self(duration + ",lts__cycles_elapsed.sum,lts__cycles_elapsed.avg");
  if (values.size() < 3) {
    std::fputs("  ncu is not in PATH, or may not read the counters; two figures are left out\n", stderr);
    return;
  }
  sheet.measured("dispatch.empty_kernel_ns", quantile(values[duration], 0.5));
  sheet.measured("l2.slices", values["lts__cycles_elapsed.sum"][0] / values["lts__cycles_elapsed.avg"][0]);
}

const Topic topic("profiler", measure_with_profiler);

}  // namespace
}  // namespace calibrate
