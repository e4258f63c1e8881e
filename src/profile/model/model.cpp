#include "profile/model/model.h"

#include <deque>

#include "device/failure_report.h"
#include "profile/model/summary.h"
#include "support/diagnostics.h"

namespace heddle::profile::model {

struct Clocks {
  unsigned open_runs = 0;
  Cycle model = 0;  // later than all that L2 holds
  Cycle card = 0;   // what kernels read
};

namespace {

class Run final : public KernelRun {
 public:
  Run(const device::Launch& launch, const KernelResources& resources, RunOptions options, Memory& memory,
      Clocks& clocks)
      : environment_(*launch.environment), clocks_(clocks), first_clock_(clocks.card) {
    guarded([&] {
      simulation_.emplace(launch, resources, std::move(options), memory, clocks.model, clocks.card);
    });
    ++clocks_.open_runs;
  }
  ~Run() override { close(); }

  bool advance() override {
    bool has_ended = true;
    if (!failure_) guarded([&] { has_ended = simulation_->advance(); });
    if (!failure_ && environment_.stopped) failure_ = {device::FaultKind::Stopped, ""};
    if (simulation_) {
      const Cycle last = std::max(simulation_->now(), simulation_->chip().crossbar.drained());
      clocks_.model = std::max(clocks_.model, last);
      clocks_.card = std::max(clocks_.card, first_clock_ + simulation_->elapsed());
    }
    if (has_ended || failure_) close();
    return !is_open_;
  }

  [[nodiscard]] std::optional<device::Failure> failure() const override { return failure_; }
  [[nodiscard]] report::KernelProfile profile() const override {
    return failure_ ? report::KernelProfile() : summarise(*simulation_);
  }

 private:
  // As in a plain run, only the context's first fault is news.
  void guarded(const auto& work) {
    try {
      work();
      return;
    } catch (const device::KernelFailure& failure) {
      failure_ = failure.failure();
    } catch (const Error& error) {
      failure_ = {device::FaultKind::Unsupported, error.what()};
    } catch (const std::bad_alloc&) {
      failure_ = {device::FaultKind::OutOfMemory, "the host ran out of memory while profiling a kernel"};
    }
    if (environment_.stopped.exchange(true)) failure_ = {device::FaultKind::Stopped, ""};
  }

  void close() {
    if (std::exchange(is_open_, false)) --clocks_.open_runs;
  }

  device::Environment& environment_;
  Clocks& clocks_;
  Cycle first_clock_;
  bool is_open_ = true;
  std::optional<Simulation> simulation_;
  std::optional<device::Failure> failure_;
};

}  // namespace

struct Gpu::State {
  struct Write {
    device::Address address;
    uint64_t bytes;
  };

  // Only a launch with warm caches pays for this.
  void land_writes() {
    L2 l2(*spec.timing, memory.l2, 1);
    for (const auto& [address, bytes] : writes) {
      for (uint64_t line = address / kLineBytes; line * kLineBytes < address + bytes; ++line)
        l2.preload(memory.addresses.line(line, nullptr));
    }
  }

  const device::Spec& spec;
  Memory memory;
  Clocks clocks;
  std::deque<Write> writes;  // the latest, up to the size of L2
  uint64_t written_bytes = 0;
};

Gpu::Gpu(const device::Spec& spec, std::function<bool(device::Address)> is_pinned)
    : state_(new State{spec, {AddressMap(std::move(is_pinned)), L2::make_contents(*spec.timing)}}) {}

Gpu::~Gpu() = default;

// A cold launch on an idle GPU starts from the same state whatever came before, and so has the same figures.
std::unique_ptr<KernelRun> Gpu::start(const device::Launch& launch, const KernelResources& resources,
                                      RunOptions options) {
  State& state = *state_;
  if (options.cold_caches) {
    state.memory.l2.clear();
    if (state.clocks.open_runs == 0) {
      state.memory.addresses.clear();
      state.clocks.model = 0;
    }
  } else if (!state.writes.empty()) {
    state.land_writes();
  }
  state.writes.clear();
  state.written_bytes = 0;
  return std::make_unique<Run>(launch, resources, std::move(options), state.memory, state.clocks);
}

void Gpu::note_write(device::Address address, uint64_t bytes) {
  State& state = *state_;
  const uint64_t most = state.spec.timing->l2.size;
  const uint64_t kept = std::min(bytes, most);
  if (kept == 0) return;
  state.writes.push_back({address + bytes - kept, kept});
  state.written_bytes += kept;
  while (state.written_bytes - state.writes.front().bytes >= most) {
    state.written_bytes -= state.writes.front().bytes;
    state.writes.pop_front();
  }
}

}  // namespace heddle::profile::model
