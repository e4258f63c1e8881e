#include "api/memory_in_use.h"

#include "driver/platform.h"
#include "driver/refusal.h"

namespace heddle::api {

uint64_t memory_in_use(unsigned slot) {
  try {
    driver::require_running();
  } catch (const driver::Refusal&) {
    return 0;
  }
  for (const driver::Gpu& gpu : driver::platform().gpus) {
    if (gpu.slot() == slot) return gpu.spec().memory_bytes - gpu.free_bytes();
  }
  return 0;
}

}  // namespace heddle::api
