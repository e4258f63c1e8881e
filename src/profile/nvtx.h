// NVTX's ranges and marks. NVTX is only headers: at its first use it loads the library that
// NVTX_INJECTION64_PATH names, and lets that fill its tables of functions.
#pragma once

#include <cstdint>
#include <string>

namespace heddle::profile {

// Each call is on the thread that NVTX was called on.
class RangeListener {
 public:
  virtual ~RangeListener() = default;

  // Returns a number, which is not 0.
  virtual uint64_t range_started(std::string name) = 0;
  // Any number may come.
  virtual void range_ended(uint64_t range) = 0;
};

// The listener is never destroyed.
void listen_to_nvtx(RangeListener& listener);

}  // namespace heddle::profile
