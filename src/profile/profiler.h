// The observer behind `heddle profile`. It runs kernels through the timing model, places all work on a
// timeline, and logs both for the command.
#pragma once

#include <filesystem>

namespace heddle::driver {
class Observer;
}

namespace heddle::profile {

struct Options {
  std::filesystem::path records;
  bool has_cold_caches = true;
  bool models_every_launch = false;
};

// Null unless the environment asks for a profile. It is never destroyed.
driver::Observer* profiler_from_environment();

}  // namespace heddle::profile
