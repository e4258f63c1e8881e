// One launch on the modelled GPU. The SMs take turns of some cycles each, and time leaps over turns in which
// nothing happens. When the budget is spent, windows of simulation alternate with longer stretches in which
// the warps are only skimmed, at the rate of the last window.
#pragma once

#include <deque>
#include <memory>

#include "profile/model/distributor.h"
#include "profile/model/sm/sm.h"
#include "profile/model/wave_sampler.h"

namespace heddle::profile::model {

// What outlasts a launch.
struct Memory {
  AddressMap addresses;
  SectorCache l2;
};

class Simulation {
 public:
  // The model's time begins at `start`, and the kernel's clock at `clock`.
  Simulation(const device::Launch& launch, const KernelResources& resources, RunOptions options,
             Memory& memory, Cycle start, Cycle clock);

  // As KernelRun::advance. Throws KernelFailure.
  bool advance();

  [[nodiscard]] Cycle now() const { return now_; }
  // By the clock that the kernel reads.
  [[nodiscard]] Cycle elapsed() const { return now_ + chip_.skimmed - start_; }
  // From the first block's start, with all that was skimmed or left out.
  [[nodiscard]] double cycles() const;
  [[nodiscard]] report::Sampling sampling() const;
  [[nodiscard]] std::vector<report::BlockSpan> block_spans() const;

  [[nodiscard]] const device::Launch& launch() const { return plain_; }
  [[nodiscard]] const Residency& residency() const { return residency_; }
  [[nodiscard]] const Chip& chip() const { return chip_; }
  [[nodiscard]] const std::vector<Sm*>& sms() const { return used_sms_; }
  [[nodiscard]] const Distributor& distributor() const { return distributor_; }

 private:
  struct Window {
    Cycle start = 0;
    std::vector<uint64_t> work;  // of each SM, at the start
  };

  void take_turn();
  void start_clusters(Cycle end);
  void start_cluster(std::span<const Distributor::Placement> placements);
  void collect_departures();
  void keep_stay(const ResidentBlock& block);
  void sample_time();
  void skim(Cycle cycles);
  void report_progress(uint64_t clusters);
  [[nodiscard]] bool is_over() const;
  [[nodiscard]] uint64_t cost() const;
  [[nodiscard]] double cycles_per_skipped_cluster() const;

  device::Launch plain_, probed_;
  RunOptions options_;
  Residency residency_;
  Chip chip_;
  Distributor distributor_;
  uint64_t clusters_;
  WaveSampler waves_;
  std::vector<std::unique_ptr<Sm>> sms_;  // null until they have a block
  std::vector<Sm*> used_sms_;
  std::deque<ResidentCluster> storage_;
  std::vector<ResidentCluster*> spare_;

  Cycle turn_, start_, now_, end_;
  uint64_t next_cluster_ = 0;
  uint64_t finished_ = 0;
  uint64_t reported_ = 0;
  uint64_t resident_warps_ = 0;

  Cycle next_window_ = 0;
  std::optional<Window> window_;
  unsigned skims_ = 0;
  uint64_t skimmed_work_ = 0;

  std::vector<ResidentBlock> stays_;
  unsigned shown_sms_;                            // those whose blocks are kept
  std::vector<std::pair<Cycle, uint64_t>> gaps_;  // when clusters were left out, and how many
};

}  // namespace heddle::profile::model
