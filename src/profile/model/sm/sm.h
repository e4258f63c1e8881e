// A streaming multiprocessor. It issues its warps' operations in order of time, and resumes a warp in the
// engine when it has issued all of that warp's trace.
#pragma once

#include <vector>

#include "profile/model/sm/constant_cache.h"
#include "profile/model/sm/copy_unit.h"
#include "profile/model/sm/resident.h"
#include "profile/model/sm/warp_scheduler.h"
#include "profile/model/trace/recorder.h"

namespace heddle::profile::model {

struct Departure {
  Cycle time = 0;
  ResidentBlock* block = nullptr;
  bool ends_block = false;
  bool ends_cluster = false;
};

// What the SMs of one launch share.
struct Chip {
  const device::Timing& timing;
  Crossbar crossbar;
  Recorder recorder;
  double cycles_per_nanosecond = 0;
  unsigned l1_bytes = 0;
  bool is_cold = false;
  bool has_parameters = false;

  Cycle clock_offset = 0;  // from the model's time to what a kernel reads
  Cycle skimmed = 0;       // cycles that have passed without being simulated
  uint64_t timed_work = 0;
  uint64_t requests = 0;
  uint64_t polls = 0;  // of loops that may be waiting for something outside the launch
  std::vector<Departure> departures;
};

class Sm {
 public:
  // In cycles.
  struct Usage {
    double active = 0;
    double warps = 0;  // summed over them, like the next
    double draining = 0;
  };

  Sm(Chip& chip, unsigned id);
  Sm(const Sm&) = delete;
  Sm& operator=(const Sm&) = delete;

  void add(TimedWarp& warp, Cycle start);
  // Brings the warps that are due into the host's cache.
  void prefetch(Cycle end) const;
  // Does all that happens before `end`. Throws KernelFailure.
  void run_until(Cycle end);
  [[nodiscard]] Cycle next_time() const;

  // Runs about that many more instructions, of the warps in turn, with no timing. Throws KernelFailure.
  void skim(double work, Cycle now);
  // Those that it has timed or skimmed.
  [[nodiscard]] uint64_t work() const { return work_; }

  [[nodiscard]] const Usage& usage() const { return usage_; }
  [[nodiscard]] const std::vector<WarpScheduler>& schedulers() const { return schedulers_; }
  [[nodiscard]] const LoadStoreUnit& load_store_unit() const { return load_store_unit_; }

 private:
  void issue(WarpScheduler& scheduler, TimedWarp& warp, Cycle now);
  Cycle execute(const Operation& operation, TimedWarp& warp, Cycle now);
  Cycle access_memory(const Operation& operation, TimedWarp& warp, Cycle now);
  void announce(TimedWarp& warp);
  void take_step(TimedWarp& warp);
  void resume(TimedWarp& warp, Cycle now);
  void handle(const Event& event, TimedWarp& warp, Cycle now);
  void leave(TimedWarp& warp, Cycle now);

  Chip& chip_;
  const device::Timing& timing_;
  std::vector<WarpScheduler> schedulers_;
  unsigned id_;
  LoadStoreUnit load_store_unit_;
  std::optional<ConstantCache> constant_cache_;
  CopyUnit copy_unit_;
  Server barriers_;
  std::vector<double> first_fetched_;  // by segment; 0 until a warp reaches it
  Cycle parameters_ready_ = 0;

  unsigned warps_ = 0;
  std::vector<uint32_t> free_slots_;
  size_t next_scheduler_ = 0;
  Usage usage_;
  uint64_t work_ = 0;
  double skim_credit_ = 0;
  size_t skim_turn_ = 0;
};

}  // namespace heddle::profile::model
