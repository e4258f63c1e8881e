#include "report/profile/run_profile.h"

#include <algorithm>

namespace heddle::report {

uint32_t RunProfile::add(Measurement measurement) {
  measurement.values.reserve(measurement.profile.metrics.size());
  for (const auto& [name, value] : measurement.profile.metrics) {
    const size_t column = std::ranges::find(metric_names, name) - metric_names.begin();
    if (column == metric_names.size()) metric_names.push_back(name);
    measurement.values.push_back({column, value});
  }
  if (!measurement.has_detail) measurement.profile.metrics.clear();
  measurements.push_back(std::move(measurement));
  return measurements.size() - 1;
}

}  // namespace heddle::report
