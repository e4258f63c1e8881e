// An activity is a kernel, a copy, a free, or something that the host does. Streams, events and the host's
// waits order them, and what ran first here does not.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "report/finding.h"

namespace heddle::check {

struct Activity {
  // Activities form chains, such as a stream's. Each has a number in its own, from 1.
  uint32_t chain = 0;
  uint64_t number = 0;
  std::vector<uint64_t> clock;  // by chain: the number of the last activity that ends before this starts
  uint64_t family = 0;          // the same, and not 0, for a kernel and all that it launches

  std::string name;  // a kernel's, as in the PTX, or else the API call's or "the host"
  bool is_host = false;
  int gpu = 0;
  std::string stream;             // in words, such as "the default stream"; empty for the host
  std::vector<uintptr_t> called;  // return addresses in the program, innermost first

  // The kernel polls or signals through host memory, so the host may be ordered with it in ways unseen.
  mutable std::atomic<bool> talks_to_host = false;

  [[nodiscard]] bool follows(const Activity& other) const {
    return (other.chain < clock.size() && clock[other.chain] >= other.number) ||
           (family != 0 && family == other.family);
  }
  // Who it is, and the host code that started it.
  [[nodiscard]] report::Place place(std::string role) const;
};

using ActivityPointer = std::shared_ptr<const Activity>;

}  // namespace heddle::check
