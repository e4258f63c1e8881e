// Each part of the model by itself, against the figures of its microbenchmark.
#include <gtest/gtest.h>

#include "profile/model/distributor.h"
#include "profile/model/memory/address_map.h"
#include "profile/model/memory/crossbar.h"
#include "profile/model/trace/footprints.h"
#include "profile/model/wave_sampler.h"

namespace heddle::profile::model {
namespace {

const device::Spec& h100() {
  static const device::Spec spec = device::load_spec("h100");
  return spec;
}

LaneAddresses lanes(unsigned bytes, const auto& address_of) {
  LaneAddresses access{.lanes = device::kAllLanes, .bytes = bytes};
  for (uint64_t lane = 0; lane < device::kWarpSize; ++lane) access.of[lane] = address_of(lane);
  return access;
}

LaneAddresses strided(unsigned bytes, unsigned stride) {
  return lanes(bytes, [&](uint64_t lane) { return lane * stride; });
}

// The counts are Nsight Compute's.
TEST(Banks, CountWavefrontsAsTheCardDoes) {
  const auto of = [](const LaneAddresses& access, Broadcast broadcast = Broadcast::Pairs) {
    return count_wavefronts(access, 32, broadcast).actual;
  };
  EXPECT_EQ(of(strided(4, 4)), 1);
  EXPECT_EQ(of(strided(4, 0)), 1);
  EXPECT_EQ(of(strided(4, 8)), 2);
  EXPECT_EQ(of(strided(4, 128)), 32);
  EXPECT_EQ(of(strided(4, 132)), 1);
  EXPECT_EQ(of(strided(16, 16)), 4);
  EXPECT_EQ(of(strided(16, 0)), 2);
  EXPECT_EQ(of(strided(16, 0), Broadcast::Words), 4);
  EXPECT_EQ(of(lanes(16, [](uint64_t lane) { return lane % 16 * 32; })), 8);
  EXPECT_EQ(of(strided(4, 0), Broadcast::None), 32);
}

TEST(Banks, ConflictsRepeatTheSectorsOfAnAsynchronousCopy) {
  const auto rows = [](uint64_t pitch) {
    return lanes(16, [=](uint64_t lane) { return lane / 4 * pitch + lane % 4 * 16; });
  };
  EXPECT_EQ(count_repeated_sectors(rows(1024), rows(80), 32), 4U);
  EXPECT_EQ(count_repeated_sectors(rows(1024), rows(64), 32), 0U);
}

TEST(Footprints, FollowThePatternToEachOffset) {
  Footprints footprints(32);
  const LaneAddresses words = strided(4, 4);
  const Pattern pattern(words, Target::Global, Broadcast::Words);
  for (const auto& [offset, lines, sectors] : {std::tuple(0, 1, 4), {4, 2, 5}, {128, 1, 4}, {32, 2, 4}}) {
    const Access cost = footprints.of(pattern, offset).cost;
    EXPECT_EQ(std::tuple(cost.requests, cost.actual, cost.ideal), std::tuple(lines, sectors, 4)) << offset;
  }
  const LaneAddresses same = strided(4, 0);
  EXPECT_EQ(footprints.of(Pattern(same, Target::Local, Broadcast::Words), 0).cost.actual, 4);
  EXPECT_EQ(footprints.of(Pattern(words, Target::Local, Broadcast::Words), 0).cost.actual, 32);
  EXPECT_EQ(footprints.of(Pattern(same, Target::Global, Broadcast::None), 0).pieces.at(0).request.rounds, 32);
}

TEST(SectorCache, EvictsTheLineUsedLeastRecently) {
  SectorCache cache(1);
  SectorCache::Victim victim;
  for (Line line = 0; line < SectorCache::kWays; ++line) cache.access(line, victim).valid = 1;
  EXPECT_EQ(cache.access(0, victim).valid, 1);
  EXPECT_EQ(cache.access(2, victim).valid, 1);
  for (const Line expected : {1, 3, 4}) {
    EXPECT_EQ(cache.access(100 + expected, victim).valid, 0);
    EXPECT_EQ(victim.line, expected);
  }
  cache.clear();
  EXPECT_EQ(cache.access(0, victim).valid, 0);
}

TEST(AddressMap, NumbersPagesByFirstTouch) {
  AddressMap map;
  EXPECT_EQ(map.line(900 * AddressMap::kPageLines + 5, nullptr), 5U);
  EXPECT_EQ(map.line(3 * AddressMap::kPageLines, nullptr), AddressMap::kPageLines);
  EXPECT_EQ(map.line(900 * AddressMap::kPageLines + 6, nullptr), 6U);
}

class Memory : public testing::Test {
 protected:
  static constexpr Cycle kLater = 1 << 20;

  // Cycles for each of many requests that all the SMs make at once.
  double interval(unsigned requests, Cycle now, const auto& send) {
    crossbar_.begin_turn(now);
    Cycle last = now;
    for (unsigned i = 0; i < requests; ++i)
      last = std::max(last, send(i, Crossbar::Sender{i % 128, now, static_cast<double>(now)}));
    return static_cast<double>(last - now) / requests;
  }

  const device::Timing& timing_ = *h100().timing;
  const double clock_ = h100().clock_khz / 1e6;
  SectorCache contents_ = L2::make_contents(timing_);
  Crossbar crossbar_{h100(), contents_, clock_, false};
};

TEST_F(Memory, HitsAndMissesTakeTheirLatencies) {
  std::vector<Cycle> misses;
  Cycle now = 0;
  const auto read = [&](Line line) {
    crossbar_.begin_turn(now += 5003);
    return crossbar_.read({line, 1}, {0, now, static_cast<double>(now)}) - now;
  };
  for (Line line = 0; line < 400 * 32; line += 32) {
    misses.push_back(read(line));
    EXPECT_NEAR(read(line), timing_.l2.latency, 1);
  }
  std::ranges::sort(misses);
  EXPECT_NEAR(misses[100], timing_.dram.latency, 1);
  EXPECT_NEAR(misses[300], timing_.dram.latency + timing_.l2.far_latency - timing_.l2.latency, 2);
  EXPECT_GT(misses[395], misses[300] + 100);  // behind a refresh
}

TEST_F(Memory, StreamsAtTheRatesOfDramAndOfL2) {
  const auto read = [&](unsigned i, const Crossbar::Sender& sender) {
    return crossbar_.read({i, 15}, sender);
  };
  const double dram = device::peak_dram_gbps(h100()) / clock_ * timing_.dram.read_efficiency;
  EXPECT_NEAR(kLineBytes / interval(160'000, 0, read) / dram, 1, 0.1);
  EXPECT_NEAR(kLineBytes / interval(160'000, kLater, read) / timing_.l2.read_bytes_per_cycle, 1, 0.1);
}

TEST_F(Memory, PartialWritesAreSlowerForEachSector) {
  const auto write = [&](Sectors sectors, uint8_t bytes) {
    return [=, this](unsigned i, const Crossbar::Sender& sender) {
      return crossbar_.write({scramble(i, 50'000), sectors, bytes}, sender).answered;
    };
  };
  EXPECT_NEAR(kLineBytes / interval(160'000, 0, write(15, 128)) / timing_.l2.write_bytes_per_cycle, 1, 0.1);
  EXPECT_NEAR(interval(160'000, kLater, write(1, 4)) * timing_.l2.scattered_writes_per_cycle, 1, 0.1);
}

TEST_F(Memory, AtomicsAtOneAddressTakeTurns) {
  const auto add = [&](bool is_float) {
    return [=, this](unsigned, const Crossbar::Sender& sender) {
      return crossbar_.atomic({0, 1, 4, 1}, is_float, sender).answered;
    };
  };
  EXPECT_NEAR(interval(50'000, 0, add(false)), timing_.l2.atomic_address_interval, 0.05);
  EXPECT_NEAR(interval(50'000, kLater, add(true)), timing_.l2.atomic_lane_interval, 0.05);
}

TEST(Distributor, FillsEachSmAndKeepsAClusterInOneGpc) {
  const Residency residency{
      .occupancy = {.blocks_per_sm = 2}, .warps_per_block = 1, .most_warps = 2, .most_blocks = 32};
  Distributor distributor(h100(), residency, 4);
  uint64_t clusters = 0;
  for (auto placed = distributor.place(0, 1000); !placed.empty();
       placed = distributor.place(0, 1000), ++clusters) {
    for (const auto& block : placed)
      EXPECT_EQ(gpc_of(block.sm, *h100().timing), gpc_of(placed[0].sm, *h100().timing));
  }
  EXPECT_EQ(clusters, distributor.capacity());
  EXPECT_EQ(clusters, 66U);
  for (const unsigned sm : {0, 0, 1, 1}) distributor.release(sm, 5000, true);
  EXPECT_TRUE(distributor.place(5000, 5100).empty());
  EXPECT_NEAR(distributor.place(5100, 6000)[0].start, 5000 + h100().timing->dispatch.turnaround, 1);
}

TEST(WaveSampler, LeavesOutWholeWavesAndKeepsBothEnds) {
  constexpr uint64_t kClusters = 10'003;
  WaveSampler sampler(kClusters, 10, 2000);
  std::vector<uint64_t> simulated;
  for (uint64_t next = 0; next < kClusters; ++next) {
    const uint64_t done = simulated.size() * 10;
    simulated.push_back(next += sampler.before_start({3 * done, done, done}));
  }
  EXPECT_EQ(sampler.skipped() % 10, 0U);
  EXPECT_EQ(simulated.size() + sampler.skipped(), kClusters);
  EXPECT_LT(simulated.size(), 250U);
  EXPECT_EQ(simulated[19], 19U);
  EXPECT_EQ(simulated[simulated.size() - 13], kClusters - 13);
  EXPECT_DOUBLE_EQ(sampler.cycles_per_instruction(), 3);
}

}  // namespace
}  // namespace heddle::profile::model
