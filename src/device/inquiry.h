// Proves that the running kernels can never end. Every cluster that the card would hold must come back to a
// state that it was in, with memory as it was, while nothing outside the GPU can act. All that decides what
// they do next is then the same, so they go round for ever.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "device/cluster.h"

namespace heddle::device {

struct FramePart {
  uint32_t offset;
  uint32_t size;
};

// What a proof needs to know beyond the engine. It serves one inquiry.
class Surroundings {
 public:
  virtual ~Surroundings() = default;

  // Nothing unless the host waits for the GPU and can do nothing else. It changes if the host runs.
  virtual std::optional<uint64_t> host_state() = 0;
  // A hash of all the memory that kernels can reach.
  virtual uint64_t memory_state() = 0;
  // The parts of the split's innermost frame that bear on what it will do; a count of its turns, or the
  // length of its sleeps, does not. Null if a clock does.
  virtual const std::vector<FramePart>* what_matters(const Split& split) = 0;
};

using MakeSurroundings = std::unique_ptr<Surroundings> (*)();

// As the one in launch.h, but it fails the launches that it can prove will never end.
std::unique_ptr<Scheduler> make_worker_pool(unsigned workers, MakeSurroundings make_surroundings);

class Inquiry {
 public:
  // `effort` bounds the time that it gives to a cluster that computes.
  Inquiry(std::unique_ptr<Surroundings> surroundings, unsigned effort);

  // False once something has shown that there is no proof to be had.
  [[nodiscard]] bool is_open() const { return is_open_; }
  void close() { is_open_ = false; }

  // Takes the place of Cluster::run.
  Progress run(Cluster& cluster);

  // `run_all` gives run() each cluster that has started or can start, while the inquiry is open. Nothing else
  // may run meanwhile.
  bool prove(const std::function<void()>& run_all);

 private:
  std::optional<uint64_t> state_of(const Cluster& cluster);

  std::unique_ptr<Surroundings> surroundings_;
  unsigned effort_;
  std::optional<uint64_t> host_;
  bool is_open_;
  bool is_confirming_ = false;
};

// Says who waits where, of the clusters of one context that an inquiry has proved stuck, and tells their
// observers. `unstarted` blocks wait for room.
Failure declare_deadlock(std::span<Cluster* const> clusters, uint64_t unstarted);

}  // namespace heddle::device
