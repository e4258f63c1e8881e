#include "profile/model/summary.h"

#include <algorithm>
#include <numeric>

#include "profile/model/counts.h"

namespace heddle::profile::model {
namespace {

using device::kWarpSize;
using report::Bound;
using report::KernelProfile;
using report::Unit;

// Nsight Compute's own rule of thumb for a unit that limits a kernel.
constexpr double kNearPeak = 0.6;
constexpr double kPercent = 100;
constexpr double kGiga = 1e9;

double ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }

class Summariser {
 public:
  explicit Summariser(const Simulation& simulation)
      : simulation_(simulation),
        chip_(simulation.chip()),
        spec_(simulation.launch().environment->spec),
        timing_(*spec_.timing),
        block_scale_(ratio(simulation.sampling().blocks, simulation.sampling().simulated_blocks)),
        scale_(block_scale_ * ratio(chip_.recorder.work, chip_.timed_work)),
        counts_(add_up(chip_.recorder.tallies(), block_scale_)),
        cycles_(simulation.cycles() + timing_.dispatch.empty_kernel_ns * chip_.cycles_per_nanosecond) {}

  KernelProfile run() && {
    profile_.nanoseconds = cycles_ / chip_.cycles_per_nanosecond;
    profile_.sampling = simulation_.sampling();
    profile_.occupancy = simulation_.residency().occupancy;
    profile_.blocks = simulation_.block_spans();
    profile_.stalls = counts_.stalls;
    count_exits();
    measure_sms();
    measure_memory();
    find_bound();
    draw_roofline();
    name_launch_metrics();
    name_access_metrics();
    profile_.lines = std::move(counts_.lines);
    profile_.worst_global = std::move(counts_.worst_global);
    profile_.worst_shared = std::move(counts_.worst_shared);
    return std::move(profile_);
  }

 private:
  double& use(Unit unit) { return profile_.utilisation[static_cast<size_t>(unit)]; }
  void set_use(Unit unit, double busy) { use(unit) = std::min(ratio(busy, cycles_), 1.0); }

  void count_exits() {
    const auto blocks = static_cast<double>(profile_.sampling.blocks);
    counts_.instructions += blocks * simulation_.residency().warps_per_block;
    counts_.lane_instructions += blocks * static_cast<double>(simulation_.launch().block.volume());
  }

  double sum_over_sms(const auto& figure) const {
    return std::accumulate(simulation_.sms().begin(), simulation_.sms().end(), 0.0,
                           [&](double sum, const Sm* sm) { return sum + static_cast<double>(figure(*sm)); });
  }

  double average_over_schedulers(const auto& figure) const {
    const double sum = sum_over_sms([&](const Sm& sm) {
      double of_sm = 0;
      for (const WarpScheduler& scheduler : sm.schedulers()) of_sm += figure(scheduler);
      return of_sm;
    });
    return sum * scale_ / spec_.sm_count / timing_.sm.schedulers;
  }

  void measure_sms() {
    const auto busy = [&](Pipe pipe) {
      return average_over_schedulers([&](const WarpScheduler& scheduler) { return scheduler.busy(pipe); });
    };
    set_use(Unit::Issue, counts_.instructions / spec_.sm_count / timing_.sm.schedulers);
    set_use(Unit::Fp32, std::max(busy(Pipe::Fp32) / 2, busy(Pipe::Half)));
    set_use(Unit::Fp64, busy(Pipe::Fp64));
    set_use(Unit::Integer, std::max(busy(Pipe::Alu), busy(Pipe::Multiply)));
    set_use(Unit::SpecialFunction, busy(Pipe::Special));
    set_use(Unit::Tensor, busy(Pipe::Tensor) + average_over_schedulers([](const WarpScheduler& scheduler) {
                            return scheduler.products.busy();
                          }));
    set_use(Unit::LoadStore, counts_.memory_instructions * timing_.shared.interval / spec_.sm_count);
    const double to_average = scale_ / spec_.sm_count;
    set_use(Unit::L1, sum_over_sms([](const Sm& sm) { return sm.load_store_unit().busy(); }) * to_average);
    set_use(Unit::Texture,
            sum_over_sms([](const Sm& sm) { return sm.load_store_unit().texture_busy(); }) * to_average);
    set_use(Unit::BlockLaunch, simulation_.distributor().busy() * block_scale_);

    const double warps = ratio(sum_over_sms([](const Sm& sm) { return sm.usage().warps; }),
                               sum_over_sms([](const Sm& sm) { return sm.usage().active; }));
    profile_.occupancy.achieved =
        std::min(warps * kWarpSize / spec_.max_threads_per_sm, profile_.occupancy.theoretical);
    profile_.stalls[static_cast<size_t>(Stall::Drain)] =
        sum_over_sms([](const Sm& sm) { return sm.usage().draining; }) * scale_;
  }

  void measure_memory() {
    const Crossbar& crossbar = chip_.crossbar;
    const auto bytes = [&](uint64_t sectors) { return static_cast<double>(sectors) * kSectorBytes * scale_; };
    const double wavefront_bytes = 4.0 * timing_.shared.banks;
    profile_.traffic = {
        .global_loads = counts_.loads.global.actual * kSectorBytes,
        .global_stores = (counts_.stores.global.actual + counts_.atomics.global.actual) * kSectorBytes,
        .local_loads = counts_.loads.local.actual * kSectorBytes,
        .local_stores = counts_.stores.local.actual * kSectorBytes,
        .texture_loads = counts_.textures.global.actual * kSectorBytes,
        .shared_loads = counts_.loads.shared.ideal * wavefront_bytes,
        .shared_stores = (counts_.stores.shared.ideal + counts_.atomics.shared.ideal) * wavefront_bytes,
        .l2_to_sm = bytes(crossbar.traffic().to_sms),
        .sm_to_l2 = bytes(crossbar.traffic().from_sms),
        .dram_reads = bytes(crossbar.l2().dram().sectors_read),
        .dram_writes = bytes(crossbar.l2().dram().sectors_written),
        .host_reads = bytes(crossbar.traffic().host_reads),
        .host_writes = bytes(crossbar.traffic().host_writes)};
    set_use(Unit::Crossbar, crossbar.busy() * scale_);
    set_use(Unit::L2, crossbar.l2().busy() * scale_);
    set_use(Unit::Atomics, crossbar.l2().atomics_busy() * scale_);
    set_use(Unit::Dram, (profile_.traffic.dram_reads + profile_.traffic.dram_writes) /
                            device::peak_dram_gbps(spec_) * chip_.cycles_per_nanosecond);
  }

  void find_bound() {
    const auto* const busiest = std::ranges::max_element(profile_.utilisation);
    profile_.busiest = static_cast<Unit>(busiest - profile_.utilisation.begin());
    const double running = ratio(simulation_.cycles(), cycles_);
    if (running < 0.5) {
      profile_.bound = Bound::Launch;
    } else if (*busiest >= kNearPeak * running) {
      profile_.bound = Bound::Throughput;
    } else {
      profile_.bound = profile_.sampling.blocks < spec_.sm_count ? Bound::SmallGrid : Bound::Latency;
    }
  }

  void draw_roofline() {
    const double per_second = chip_.cycles_per_nanosecond * kGiga;
    const auto arithmetic = [&](Precision precision, double multiply_adds) {
      return report::Arithmetic{counts_.arithmetic[static_cast<size_t>(precision)],
                                2 * multiply_adds * spec_.sm_count * per_second};
    };
    const auto rate = [&](device::PipeTiming pipe) {
      return ratio(timing_.sm.schedulers * kWarpSize, pipe.interval);
    };
    profile_.roofline = {
        .fp16 = arithmetic(Precision::Fp16, 2 * rate(timing_.pipe.half)),
        .fp32 = arithmetic(Precision::Fp32, rate(timing_.pipe.fp32)),
        .fp64 = arithmetic(Precision::Fp64, rate(timing_.pipe.fp64)),
        .tensor = arithmetic(Precision::Tensor, std::max(timing_.tensor.wgmma.f16, timing_.tensor.mma.f16)),
        .dram_bytes_per_second = device::peak_dram_gbps(spec_) * kGiga,
        .l2_bytes_per_second = timing_.l2.read_bytes_per_cycle * per_second};
  }

  void name_launch_metrics() {
    const report::Occupancy& occupancy = profile_.occupancy;
    const auto most = [&](std::initializer_list<Unit> units) {
      return kPercent * use(std::ranges::max(units, {}, [&](Unit unit) { return use(unit); }));
    };
    using enum Unit;
    profile_.metrics.insert({
        {"gpu__time_duration.sum", profile_.nanoseconds},
        {"sm__cycles_elapsed.max", cycles_},
        {"launch__grid_size", profile_.sampling.blocks},
        {"launch__block_size", simulation_.launch().block.volume()},
        {"launch__registers_per_thread", occupancy.registers_per_thread},
        {"launch__waves_per_multiprocessor", occupancy.waves},
        {"sm__maximum_warps_per_active_cycle_pct", kPercent * occupancy.theoretical},
        {"sm__warps_active.avg.pct_of_peak_sustained_active", kPercent * occupancy.achieved},
        {"smsp__inst_executed.sum", counts_.instructions},
        {"smsp__thread_inst_executed_per_inst_executed.ratio",
         ratio(counts_.lane_instructions, counts_.instructions)},
        {"sm__throughput.avg.pct_of_peak_sustained_elapsed",
         most({Issue, Fp32, Fp64, Integer, SpecialFunction, Tensor, LoadStore})},
        {"l1tex__throughput.avg.pct_of_peak_sustained_elapsed", most({L1, Texture})},
        {"lts__throughput.avg.pct_of_peak_sustained_elapsed", most({L2})},
        {"gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed", most({Dram})},
    });
  }

  void name_access_metrics() {
    auto& metrics = profile_.metrics;
    for (const auto& [operation, accesses] :
         {std::pair("ld.sum", counts_.loads), {"st.sum", counts_.stores}}) {
      const auto name = [suffix = operation](const char* stem) { return std::string(stem) + suffix; };
      metrics[name("l1tex__t_requests_pipe_lsu_mem_global_op_")] = accesses.global.requests;
      metrics[name("l1tex__t_sectors_pipe_lsu_mem_global_op_")] = accesses.global.actual;
      metrics[name("l1tex__t_requests_pipe_lsu_mem_local_op_")] = accesses.local.requests;
      metrics[name("l1tex__t_sectors_pipe_lsu_mem_local_op_")] = accesses.local.actual;
      metrics[name("l1tex__data_pipe_lsu_wavefronts_mem_shared_op_")] = accesses.shared.actual;
      metrics[name("l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_")] =
          accesses.shared.actual - accesses.shared.ideal;
    }
    const L2& l2 = chip_.crossbar.l2();
    metrics.insert({
        {"smsp__inst_executed_op_shared_ld.sum", counts_.shared_load_instructions},
        {"smsp__inst_executed_op_shared_st.sum", counts_.shared_store_instructions},
        {"l1tex__t_sector_hit_rate.pct",
         kPercent * ratio(sum_over_sms([](const Sm& sm) { return sm.load_store_unit().hits; }),
                          sum_over_sms([](const Sm& sm) { return sm.load_store_unit().sectors; }))},
        {"lts__t_sector_hit_rate.pct", kPercent * ratio(l2.hits, l2.sectors)},
        {"lts__t_sectors.sum", static_cast<double>(l2.sectors) * scale_},
        {"dram__bytes_read.sum", profile_.traffic.dram_reads},
        {"dram__bytes_write.sum", profile_.traffic.dram_writes},
    });
  }

  const Simulation& simulation_;
  const Chip& chip_;
  const device::Spec& spec_;
  const device::Timing& timing_;
  double block_scale_;  // from the simulated blocks to all
  double scale_;        // from the timed instructions to all
  Counts counts_;
  double cycles_;
  KernelProfile profile_;
};

}  // namespace

KernelProfile summarise(const Simulation& simulation) { return Summariser(simulation).run(); }

}  // namespace heddle::profile::model
