// Attaches the observer that the environment asks for, before the first call.
#include <fmt/core.h>

#include <mutex>

#include "api/math/entry.h"
#include "api/status.h"
#include "check/checker.h"
#include "driver/observer.h"
#include "profile/profiler.h"
#include "report/finding_log.h"
#include "support/diagnostics.h"
#include "support/environment.h"

namespace heddle {
namespace {

std::string describe_status(std::string_view function, int value, bool is_runtime) {
  if (function.starts_with("cublas") || function.starts_with("cusolver"))
    return api::math::name_of_status(function, value);
  const api::Status* status =
      api::find_status(is_runtime ? api::runtime_statuses() : api::driver_statuses(), value);
  return status != nullptr ? fmt::format("{} ({})", status->name, status->description)
                           : fmt::format("status {}", value);
}

std::unique_ptr<driver::Observer> make_checker(const std::string& folder) {
  const auto writer = std::make_shared<report::FindingWriter>(folder);
  return check::make_checker(
      [writer](uint64_t id, const report::Finding& finding) { writer->write(id, finding); }, describe_status);
}

std::unique_ptr<driver::Observer> make_observer() {
  if (const auto folder = environment_variable(report::kCheckVariable)) return make_checker(*folder);
  return std::unique_ptr<driver::Observer>(profile::profiler_from_environment());
}

}  // namespace

extern "C" void heddle_attach_observer() {
  static std::once_flag once;
  std::call_once(once, [] {
    try {
      driver::observer = make_observer().release();
    } catch (const std::exception& error) {
      print_diagnostic(fmt::format("this process runs unobserved: {}", error.what()));
    }
  });
}

}  // namespace heddle
