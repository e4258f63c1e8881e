// Resumes a warp, and writes down what its probes report.
#pragma once

#include <deque>
#include <unordered_map>

#include "device/launch.h"
#include "device/warp.h"
#include "jit/ops/operation.h"
#include "profile/model/memory/address_map.h"
#include "profile/model/trace/footprints.h"
#include "profile/model/trace/tally.h"

namespace heddle::profile::model {

struct CountedLoop;
class ProbedFunction;

class Recorder {
 public:
  Recorder(const device::Launch& launch, unsigned registers, AddressMap& addresses);

  // Runs the warp until it pauses or cannot go on. `clock` is what it reads as the time. Throws
  // KernelFailure.
  device::Progress record(device::Warp& warp, Trace& trace, Cycle clock);

  // While skimming, a trace has only its events.
  bool is_skimming = false;
  uint64_t work = 0;  // warp instructions so far, with no loop unrolled

  [[nodiscard]] const std::deque<Tally>& tallies() const { return tallies_; }
  [[nodiscard]] uint32_t segments() const { return segments_; }

  // The rest is for probes, which find the recorder of their own thread.
  static Recorder& current();

  // The lanes that are taking some turns of a loop together.
  struct Round {
    const CountedLoop* loop = nullptr;
    device::LaneMask lanes = 0;
    unsigned turns = 0;
  } round;

  void enter(const ProbedFunction& function, uint32_t segment, device::LaneMask lanes);
  [[nodiscard]] bool is_ahead() const;
  void access(const ProbedFunction& function, const Site& site, const jit::Call& call, size_t operand);
  void note(const Event& event) { trace_->events.push_back(event); }
  // Adds bytes of global memory to the latest event.
  void add_to_copy(device::Address address, uint64_t bytes);
  [[nodiscard]] Cycle clock() const { return clock_; }

 private:
  Tally& tally_of(const ProbedFunction& function);
  Access* accesses_of(Tally& tally, uint32_t segment);
  Target read_addresses(const Site& site, const jit::Call& call, size_t operand, uint64_t stride);
  void add_copy_conflicts(const jit::Call& call, Access& access);
  void add_requests(const Footprint& footprint, device::Address first, Access& access);
  void keep_example(Tally& tally, const Site& site, const Site::Access& which, const LaneAddresses& lanes,
                    const Access& access);
  Line line_of(uint64_t number) { return addresses_.line(number, &memory_); }

  const device::Timing& timing_;
  const device::PageTable& memory_;
  unsigned registers_;
  AddressMap& addresses_;
  Footprints footprints_;
  Coalescer coalescer_;
  LaneAddresses lanes_;

  std::deque<Tally> tallies_;
  std::unordered_map<const ProbedFunction*, Tally*> tally_by_function_;
  const ProbedFunction* last_function_ = nullptr;
  Tally* last_tally_ = nullptr;
  uint32_t segments_ = 0;

  Trace* trace_ = nullptr;
  Cycle clock_ = 0;
  uint64_t work_at_start_ = 0;
  unsigned repeats_ = 0;  // how many of the last steps are turns of one loop that can be unrolled
};

}  // namespace heddle::profile::model
