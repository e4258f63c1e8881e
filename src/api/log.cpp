#include "api/log.h"

#include <cstdint>
#include <map>
#include <mutex>
#include <string>

namespace heddle::api {
namespace {

struct Callback {
  CUlogsCallback function;
  void* data;
};

// Held while callbacks run, so that none is running once it has been removed.
std::recursive_mutex mutex;
uintptr_t last_handle = 0;

std::map<uintptr_t, Callback>& callbacks() {
  static auto* const all = new std::map<uintptr_t, Callback>;
  return *all;
}

}  // namespace

CUlogsCallbackHandle add_log_callback(CUlogsCallback function, void* data) {
  const std::lock_guard lock(mutex);
  callbacks()[++last_handle] = {function, data};
  return reinterpret_cast<CUlogsCallbackHandle>(last_handle);
}

bool remove_log_callback(CUlogsCallbackHandle handle) {
  const std::lock_guard lock(mutex);
  return callbacks().erase(reinterpret_cast<uintptr_t>(handle)) != 0;
}

void log_error(std::string_view reason) {
  const std::lock_guard lock(mutex);
  for (const auto& [handle, callback] : std::map(callbacks())) {
    std::string message(reason);
    callback.function(callback.data, CU_LOG_LEVEL_ERROR, message.data(), message.size());
  }
}

}  // namespace heddle::api
