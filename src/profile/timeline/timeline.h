// Gives each task of the driver its modelled times: when the host has submitted it, its predecessors have
// ended and the card has room. It is not thread-safe.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "driver/observer.h"
#include "profile/timeline/compute.h"
#include "profile/timeline/host_clock.h"
#include "profile/timeline/links.h"
#include "profile/timeline/residency.h"
#include "report/profile/profile_log.h"

namespace heddle::profile {

struct Prefetch {
  device::Address address = 0;
  uint64_t size = 0;
  Location to = kPinned;
};

// A task, with its times.
struct Job : driver::Task {
  uint32_t gpu = 0;
  uint64_t stream = 0;  // its own or its parent's; 0 for the legacy stream
  driver::Submission::Source source = driver::Submission::Source::Stream;
  std::optional<Prefetch> prefetch;
  std::vector<std::shared_ptr<Job>> after;  // until it starts
  std::shared_ptr<Job> parent;              // until it ends

  double start = 0;
  double end = 0;      // for later work
  double drained = 0;  // for events and the host
  bool has_ended = false;
  bool holds_host = false;
};

// A kernel that has been run.
struct KernelOutcome {
  Load load;
  uint32_t measurement = 0;
  bool is_repeat = false;
  uint64_t bytes_touched = 0;  // at most
  bool has_waited = false;     // for whatever happened last
};

class Timeline {
 public:
  // The spec and the log outlive it.
  Timeline(const device::Spec& spec, unsigned gpus, report::ProfileWriter& log, HostClocks& clocks);

  // On the thread that makes the call.
  void allocate(const driver::Allocation& allocation);
  void free(const driver::Allocation& allocation);
  std::shared_ptr<Job> submit(const driver::Submission& submission);
  void wait_for(std::span<const driver::TaskPointer> tasks);
  // The call that submitted the job is about to return.
  void return_from(const Job& job);

  void start(Job& job, const driver::Work& work);
  void place_kernel(Job& job, const device::Launch& launch, const KernelOutcome& outcome);
  void end(Job& job, const driver::Work& work, const Job* awaited);

 private:
  void place(Job& job, const driver::Work& work);
  void place_copy(Job& job, const driver::Copy& copy);
  void place_fill(Job& job, const driver::Fill& fill);
  void place_compute(Job& job, const Load& load, report::Span span);
  void migrate(Job& job, device::Address start, uint64_t size, Location to, bool by_faults);
  void charge_host_faults(HostClock& clock);
  void occupy(Job& job, const Booking& booking, report::Span span);
  [[nodiscard]] double call_cost(const driver::Work& work) const;
  [[nodiscard]] double end_seen_by(const Job& job, const Job& before) const;
  [[nodiscard]] Location locate(const driver::Region& region, const Job& job) const;

  const device::Spec& spec_;
  const device::Timing& timing_;
  report::ProfileWriter& log_;
  HostClocks& clocks_;
  FrontEnd front_end_;
  std::vector<Card> cards_;
  Links links_;
  Residency residency_;
  std::map<uint64_t, uint32_t> lanes_{{0, 0}};  // by stream
  double latest_ = 0;                           // the time of what happened last
};

}  // namespace heddle::profile
