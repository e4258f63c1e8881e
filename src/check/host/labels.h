// Names activities in the words that reports use.
#pragma once

#include <cstdint>
#include <mutex>
#include <string_view>
#include <unordered_map>

#include "check/activity.h"
#include "driver/observer.h"

namespace heddle::check {

// An API function's name as the program wrote it.
std::string_view public_name(std::string_view symbol);

// It is thread-safe.
class Labels {
 public:
  // Says what the work is, and where it was submitted. `call` is the one that the thread is in.
  void label(Activity& activity, const driver::Submission& submission, std::string_view call);

 private:
  std::string describe(const driver::Stream& stream);

  std::mutex mutex_;
  std::unordered_map<uint64_t, size_t> numbers_;  // of streams, in the order of their first use
};

}  // namespace heddle::check
