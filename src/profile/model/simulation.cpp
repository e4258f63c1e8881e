#include "profile/model/simulation.h"

#include <algorithm>
#include <cmath>

#include "jit/kernel.h"
#include "profile/model/plain_blocks.h"
#include "profile/model/trace/probes.h"

namespace heddle::profile::model {
namespace {

using ptx::Instruction;
using ptx::Opcode;

// A short turn is less than anything takes to get from one SM to another. Long ones make better use of the
// host's caches, and serve while the SMs have little to do with each other.
constexpr Cycle kShortTurn = 160;
constexpr Cycle kLongTurn = 512;
constexpr double kQuietShareOfL2 = 0.15;
// How long warps may poll, with no block ending, before the launch steps aside.
constexpr Cycle kPatience = 1 << 15;

// Leaving out waves loses less than skimming does, so it comes first.
constexpr uint64_t kBudgetsBeforeSkimming = 4;
// A window follows a warm-up, and the stretch that is then skimmed grows to this many windows.
constexpr Cycle kWarmUp = 2048;
constexpr Cycle kWindow = 8192;
constexpr unsigned kShortestSkim = 4;
constexpr unsigned kLongestSkim = 32;
constexpr Cycle kSkimStep = 256;

bool has_instruction(const device::Kernel& kernel, const auto& matches) {
  const auto& compiled = static_cast<const jit::CompiledKernel&>(kernel);
  return std::ranges::any_of(compiled.layout.functions, [&](uint32_t function) {
    return std::ranges::any_of(compiled.program.module().functions[function].body, matches);
  });
}

bool is_product(const Instruction& instruction) {
  return instruction.opcode == Opcode::Mma || instruction.opcode == Opcode::WmmaMma ||
         instruction.opcode == Opcode::Wgmma;
}

// Whether the order in which blocks run could change what the kernel leaves in memory.
bool depends_on_order(const device::Launch& launch) {
  return has_instruction(*launch.kernel, [](const Instruction& instruction) {
    const Opcode opcode = instruction.opcode;
    const bool is_atomic = opcode == Opcode::Atom || opcode == Opcode::Red || opcode == Opcode::Sured;
    return opcode == Opcode::Call || (is_atomic && instruction.space() != ptx::Space::Shared) ||
           ((opcode == Opcode::BulkCopy || opcode == Opcode::TensorCopy) &&
            instruction.has(ptx::Modifier::Add));
  });
}

double cycles_per_nanosecond(const device::Launch& launch) {
  const device::Spec& spec = launch.environment->spec;
  constexpr double kKilohertzPerGigahertz = 1e6;
  return spec.clock_khz / kKilohertzPerGigahertz *
         (has_instruction(*launch.kernel, is_product) ? spec.timing->sm.tensor_clock_ratio : 1);
}

device::Launch with_probes(device::Launch launch) {
  launch.kernel = jit::variant_of(*launch.kernel, &instrumenter());
  return launch;
}

Chip make_chip(const device::Launch& launch, const Residency& residency, Memory& memory, bool is_cold) {
  const device::Spec& spec = launch.environment->spec;
  const double clock = cycles_per_nanosecond(launch);
  return {.timing = *spec.timing,
          .crossbar = Crossbar(spec, memory.l2, clock, is_cold),
          .recorder = Recorder(launch, residency.occupancy.registers_per_thread, memory.addresses),
          .cycles_per_nanosecond = clock,
          .l1_bytes = residency.l1_bytes,
          .is_cold = is_cold,
          .has_parameters = !launch.parameters.empty()};
}

}  // namespace

// Blocks that may wait for others must all be on the modelled SMs, in their order.
Simulation::Simulation(const device::Launch& launch, const KernelResources& resources, RunOptions options,
                       Memory& memory, Cycle start, Cycle clock)
    : plain_(launch),
      probed_(with_probes(launch)),
      options_(std::move(options)),
      residency_(find_residency(launch, resources)),
      chip_(make_chip(launch, residency_, memory, options_.cold_caches)),
      distributor_(launch.environment->spec, residency_, launch.cluster.volume()),
      clusters_(device::cluster_grid(launch).volume()),
      waves_(clusters_, launch.kernel->may_wait_for_other_blocks ? clusters_ : distributor_.capacity(),
             options_.budget),
      sms_(launch.environment->spec.sm_count),
      turn_(kShortTurn),
      start_(start),
      now_(start),
      end_(start),
      shown_sms_(sms_.size()) {
  chip_.clock_offset = clock - start;
}

bool Simulation::is_over() const { return finished_ == clusters_ || plain_.environment->stopped; }

bool Simulation::advance() {
  Cycle since = now_ + chip_.skimmed;
  for (uint64_t finished = finished_, polls = chip_.polls; !is_over();) {
    take_turn();
    if (cost() > kBudgetsBeforeSkimming * options_.budget) sample_time();
    report_progress(finished_);
    if (std::exchange(finished, finished_) != finished_) {
      since = now_ + chip_.skimmed;
      polls = chip_.polls;
    } else if (chip_.polls > polls && now_ + chip_.skimmed - since >= kPatience) {
      return false;
    }
  }
  return true;
}

void Simulation::take_turn() {
  const Cycle end = now_ + turn_;
  const uint64_t sectors_before = chip_.crossbar.l2().sectors;
  start_clusters(end);
  chip_.crossbar.begin_turn(now_);
  for (size_t sm = 0; sm < used_sms_.size(); ++sm) {
    if (sm + 1 < used_sms_.size()) used_sms_[sm + 1]->prefetch(end);
    used_sms_[sm]->run_until(end);
  }
  const auto bytes = static_cast<double>((chip_.crossbar.l2().sectors - sectors_before) * kSectorBytes);
  const bool is_quiet =
      bytes < kQuietShareOfL2 * chip_.timing.l2.read_bytes_per_cycle * static_cast<double>(turn_) &&
      plain_.cluster.volume() == 1 && !plain_.kernel->may_wait_for_other_blocks;
  turn_ = is_quiet && (chip_.departures.empty() || next_cluster_ == clusters_) ? kLongTurn : kShortTurn;
  collect_departures();
  Cycle next = next_cluster_ < clusters_ ? distributor_.next_time() : kNever;
  for (const Sm* sm : used_sms_) next = std::min(next, sm->next_time());
  now_ = next == kNever ? end : std::max(end, next);
}

// Whatever a device file says, a cooperative grid must be resident, and any grid must start.
void Simulation::start_clusters(Cycle end) {
  while (next_cluster_ < clusters_) {
    auto placements = distributor_.place(now_, end);
    if (placements.empty() && distributor_.next_time() == kNever &&
        (resident_warps_ == 0 || plain_.grid_workspace != 0))
      placements = distributor_.place(now_, end, true);
    if (placements.empty()) return;
    const Cycle time = now_ + chip_.skimmed;
    const uint64_t skipped = waves_.before_start({time, chip_.timed_work + skimmed_work_, cost()});
    if (skipped > 0) {
      const uint64_t first = std::exchange(next_cluster_, next_cluster_ + skipped);
      run_plain(plain_, first, next_cluster_, depends_on_order(plain_) ? nullptr : options_.workers,
                [&](uint64_t index) { report_progress(finished_ + index - first); });
      finished_ += skipped;
      gaps_.emplace_back(time, skipped);
    }
    start_cluster(placements);
  }
}

void Simulation::start_cluster(std::span<const Distributor::Placement> placements) {
  if (spare_.empty()) spare_.push_back(&storage_.emplace_back(probed_));
  ResidentCluster& cluster = *spare_.back();
  spare_.pop_back();
  cluster.start(next_cluster_++);
  for (size_t rank = 0; rank < placements.size(); ++rank) {
    const auto [id, start] = placements[rank];
    if (sms_[id] == nullptr) used_sms_.push_back((sms_[id] = std::make_unique<Sm>(chip_, id)).get());
    ResidentBlock& block = cluster.blocks()[rank];
    block.sm = id;
    block.start = start + chip_.skimmed;
    auto time = static_cast<double>(start);
    for (TimedWarp& warp : cluster.warps_of(block)) {
      sms_[id]->add(warp, static_cast<Cycle>(time));
      time += chip_.timing.dispatch.warp_interval;
      ++resident_warps_;
    }
  }
}

void Simulation::collect_departures() {
  for (const auto& [time, block, ends_block, ends_cluster] : chip_.departures) {
    distributor_.release(block->sm, time, ends_block);
    --resident_warps_;
    end_ = std::max(end_, block->end);
    if (ends_block) keep_stay(*block);
    if (!ends_cluster) continue;
    spare_.push_back(block->cluster);
    ++finished_;
  }
  chip_.departures.clear();
}

// When there are too many, those of half the SMs go.
void Simulation::keep_stay(const ResidentBlock& block) {
  while (stays_.size() >= report::KernelProfile::kMaxBlockSpans) {
    if (shown_sms_ == 1) return;
    shown_sms_ /= 2;
    std::erase_if(stays_, [&](const ResidentBlock& each) { return each.sm >= shown_sms_; });
  }
  if (block.sm < shown_sms_) stays_.push_back(block);
}

void Simulation::sample_time() {
  if (now_ < next_window_ || is_over()) return;
  if (!window_) {
    window_ = {now_, {}};
    for (const Sm* sm : used_sms_) window_->work.push_back(sm->work());
    next_window_ = now_ + kWindow;
    return;
  }
  skim(kWindow * std::min(kShortestSkim + 2 * skims_++, kLongestSkim));
  window_.reset();
  next_window_ = now_ + kWarmUp;
}

// It stops early when warps end with none to take their places, as the rate then changes.
void Simulation::skim(Cycle cycles) {
  constexpr uint64_t kTolerance = 32;
  std::vector<double> quotas;
  for (size_t sm = 0; sm < window_->work.size(); ++sm) {
    quotas.push_back(static_cast<double>(used_sms_[sm]->work() - window_->work[sm]) * kSkimStep /
                     static_cast<double>(now_ - window_->start));
  }
  const uint64_t fewest_warps = resident_warps_ - resident_warps_ / kTolerance;
  chip_.recorder.is_skimming = true;
  for (Cycle done = 0;
       done < cycles && !is_over() && (next_cluster_ < clusters_ || resident_warps_ >= fewest_warps);
       done += kSkimStep) {
    chip_.skimmed += kSkimStep;
    const uint64_t before = chip_.recorder.work;
    for (size_t sm = 0; sm < quotas.size(); ++sm) used_sms_[sm]->skim(quotas[sm], now_);
    skimmed_work_ += chip_.recorder.work - before;
    collect_departures();
    distributor_.hurry();
    start_clusters(now_ + kSkimStep);
  }
  chip_.recorder.is_skimming = false;
}

void Simulation::report_progress(uint64_t clusters) {
  if (!options_.on_progress || std::exchange(reported_, clusters) == clusters) return;
  options_.on_progress(clusters * plain_.cluster.volume(), plain_.grid.volume());
}

// A request takes about as long to simulate as an instruction.
uint64_t Simulation::cost() const { return chip_.timed_work + chip_.requests; }

double Simulation::cycles_per_skipped_cluster() const {
  return waves_.cycles_per_instruction() * static_cast<double>(chip_.recorder.work) /
         static_cast<double>(clusters_ - waves_.skipped());
}

double Simulation::cycles() const {
  return static_cast<double>(std::max(end_, chip_.crossbar.drained() + chip_.skimmed) - start_) +
         cycles_per_skipped_cluster() * static_cast<double>(waves_.skipped());
}

report::Sampling Simulation::sampling() const {
  return {.blocks = plain_.grid.volume(),
          .simulated_blocks = (clusters_ - waves_.skipped()) * plain_.cluster.volume(),
          .sms = static_cast<uint32_t>(sms_.size()),
          .simulated_sms = static_cast<uint32_t>(sms_.size()),
          .is_cut_short = chip_.skimmed > 0};
}

std::vector<report::BlockSpan> Simulation::block_spans() const {
  std::vector<report::BlockSpan> spans;
  for (const ResidentBlock& block : stays_) {
    double offset = -static_cast<double>(start_);
    for (const auto& [time, skipped] : gaps_)
      offset += time <= block.start ? static_cast<double>(skipped) * cycles_per_skipped_cluster() : 0;
    spans.push_back({block.index, block.sm,
                     (static_cast<double>(block.start) + offset) / chip_.cycles_per_nanosecond,
                     (static_cast<double>(block.end) + offset) / chip_.cycles_per_nanosecond});
  }
  std::ranges::sort(spans, {},
                    [](const report::BlockSpan& span) { return std::pair(span.start, span.block); });
  return spans;
}

}  // namespace heddle::profile::model
