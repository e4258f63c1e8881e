// Attaches the observer that the environment asks for, before the first call.
#include <mutex>

#include "driver/observer.h"
#include "profile/profiler.h"

namespace heddle {
namespace {

driver::Observer* make_observer() {
  if (auto* profiler = profile::profiler_from_environment()) return profiler;
  return nullptr;
}

}  // namespace

extern "C" void heddle_attach_observer() {
  static std::once_flag once;
  std::call_once(once, [] { driver::observer = make_observer(); });
}

}  // namespace heddle
