// Collects the findings of one process, and folds repeats into one with a count. It is thread-safe.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>

#include "report/finding.h"

namespace heddle::check {

// How often a finding has happened. It lasts as long as the Findings, so a checker that meets the same
// bug again and again keeps it, and only counts.
using Tally = std::atomic<uint64_t>;

class Findings {
 public:
  // Is told of each new finding at once, so that a crash loses none, and of its count again at a flush.
  using Sink = std::function<void(uint64_t id, const report::Finding&)>;

  explicit Findings(Sink sink);
  ~Findings();

  // Findings are the same if they have the same kind and kernel, and the same lines at fault in any order.
  Tally& add(report::Finding finding);
  void flush();
  [[nodiscard]] bool empty() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace heddle::check
