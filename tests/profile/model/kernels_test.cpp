// Small kernels on the whole model: an SM against its microbenchmarks, the machine code against ptxas's, and
// what must hold of any launch.
#include <gtest/gtest.h>

#include "tests/profile/model/bench.h"

namespace heddle::test {
namespace {

using report::KernelProfile;

constexpr const char* kCycles = "sm__cycles_elapsed.max";
constexpr const char* kInstructions = "smsp__inst_executed.sum";
constexpr const char* kLoads = "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum";
constexpr const char* kLoadWavefronts = "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum";
constexpr const char* kOwnWord = "mul.wide.u32 %d0, %i, 4; add.u64 %d1, %a, %d0;";
constexpr const char* kIncrement = "ld.global.u32 %r0, [%d1]; add.u32 %r1, %r0, 1; st.global.u32 [%d1], %r1;";

TEST(Pipes, HaveTheirLatencyForOneWarpAndTheirRateForMany) {
  Bench bench("mov.f32 %f0, 1.0;" + turns_of(repeated("fma.rn.f32 %f0, %f0, %f0, %f0;", 200)) +
              "st.shared.f32 [shared], %f0;");
  EXPECT_NEAR(bench.cycles_per_turn({{1}, {32}}) / 200, bench.timing().pipe.fp32.latency, 0.15);
  EXPECT_NEAR(bench.cycles_per_turn({{1}, {1024}}, 0, 16) / 200 / 8, bench.timing().pipe.fp32.interval, 0.1);

  Bench special("mov.f32 %f0, 1.0;" + turns_of(repeated("ex2.approx.ftz.f32 %f0, %f0;", 50)) +
                "st.shared.f32 [shared], %f0;");
  EXPECT_NEAR(special.cycles_per_turn({{1}, {1024}}, 0, 16) / 50 / 8, bench.timing().pipe.special.interval,
              0.2);
}

TEST(SharedMemory, ServesAWavefrontACycleAndShowsTheWorstAccess) {
  Bench bench("shl.b32 %r0, %t, 5; and.b32 %r1, %r0, 1023; mov.u32 %r2, shared; add.u32 %r3, %r2, %r1;" +
              turns_of("ld.volatile.shared.u32 %r4, [%r3];"));
  EXPECT_NEAR(bench.cycles_per_turn({{1}, {1024}}), 32 * 8, 4);
  const KernelProfile profile = bench.profile({{1}, {32}}, 0, 10);
  EXPECT_EQ(profile.metrics.at(kLoadWavefronts), 80);
  const report::WarpAccess worst = profile.worst_shared.value_or(report::WarpAccess());
  EXPECT_EQ(std::pair(worst.actual, worst.ideal), std::pair(8U, 1U));
  EXPECT_EQ(worst.addresses[1] - worst.addresses[0], 32U);
}

TEST(L1, AHitTakesItsLatency) {
  Bench bench("mov.u64 %d0, %a;" + turns_of(repeated("ld.global.u64 %d0, [%d0];", 40)) +
              "st.shared.u64 [shared], %d0;");
  const device::Address cell = bench.allocate(8);
  std::memcpy(bench.bytes(cell, 8).data(), &cell, 8);
  EXPECT_NEAR(bench.cycles_per_turn({{1}, {32}}, cell) / 40, bench.timing().l1.latency, 1);
}

TEST(Barrier, CostsMoreForEachWarp) {
  Bench bench(turns_of(repeated("bar.sync 0;", 20)));
  for (const unsigned warps : {1U, 8U, 32U}) {
    const double expected =
        bench.timing().barrier.latency + (warps - 1) * bench.timing().barrier.warp_latency;
    EXPECT_NEAR(bench.cycles_per_turn({{1}, {32 * warps}}, 0, 8) / 20, expected, 2) << warps;
  }
}

TEST(TensorCores, RunWarpgroupProductsAtTheirRate) {
  std::string accumulator = "{%c0";
  for (int i = 1; i < 32; ++i) accumulator += ", %c" + std::to_string(i);
  Bench bench(".reg .f32 %c<32>; mov.u64 %d1, shared; shr.u64 %d0, %d1, 4; setp.eq.u64 %p0, %a, 0;" +
              turns_of("wgmma.fence.sync.aligned;" +
                       repeated("wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 " + accumulator +
                                    "}, %d0, %d0, %p0, 1, 1, 0, 0;",
                                4) +
                       "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;"));
  EXPECT_NEAR(
      4 * 64 * 64 * 16 / bench.cycles_per_turn({{1}, {256}}, 0, 8) * 2 / bench.timing().tensor.wgmma.f16, 1,
      0.05);
}

TEST(BulkCopy, HoldsTheWarpsThatWaitForIt) {
  Bench bench(R"(
    .shared .align 8 .b64 landed;
    setp.eq.u32 %p0, %t, 0; mov.u32 %r0, 0;
    @%p0 mbarrier.init.shared.b64 [landed], 1;
    bar.sync 0;)" +
              turns_of(R"(
    @%p0 mbarrier.arrive.expect_tx.shared.b64 _, [landed], 16384;
    @%p0 cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes [shared], [%a], 16384, [landed];
    wait: mbarrier.try_wait.parity.shared.b64 %p1, [landed], %r0; @!%p1 bra wait;
    xor.b32 %r0, %r0, 1; bar.sync 0;)"));
  const auto& copy = bench.timing().async_copy;
  EXPECT_NEAR(bench.cycles_per_turn({{1}, {128}}, bench.allocate(16384)) /
                  (copy.bulk_latency + 16384 / copy.bulk_bytes_per_cycle),
              1.1, 0.15);
}

TEST(MachineCode, FoldsAddressesAsPtxasDoes) {
  Bench bench(R"(
    cvt.u32.u64 %r0, %b; setp.ge.s32 %p0, %i, %r0; @%p0 bra end;
    cvta.to.global.u64 %d0, %a; mul.wide.s32 %d1, %i, 4; add.s64 %d2, %d0, %d1; add.s64 %d3, %d2, 128;
    ld.global.f32 %f0, [%d2]; ld.global.f32 %f1, [%d3]; fma.rn.f32 %f2, %f0, %f1, %f1; st.global.f32 [%d2], %f2;
    end:)");
  // Two to start, five to read parameters and indices, IMAD, ISETP, a branch, IMAD.WIDE, the four, and EXIT.
  EXPECT_EQ(bench.profile({{1}, {32}}, bench.allocate(256), 32).metrics.at(kInstructions), 16);
}

TEST(MachineCode, MergesSharedLoadsOnlyIfTheyAreKnownToBeAligned) {
  const auto loads = [](const std::string& shift) {
    Bench bench("shl.b32 %r0, %t, " + shift + R"(; mov.u32 %r1, shared; add.u32 %r2, %r1, %r0;
      ld.shared.u32 %r3, [%r2]; ld.shared.u32 %r4, [%r2+4]; ld.shared.u32 %r5, [%r2+8]; ld.shared.u32 %r6, [%r2+12];
      st.global.v4.u32 [%a], {%r3, %r4, %r5, %r6};)");
    return bench.profile({{1}, {32}}, bench.allocate(16)).metrics.at("smsp__inst_executed_op_shared_ld.sum");
  };
  EXPECT_EQ(loads("4"), 1);
  EXPECT_EQ(loads("3"), 2);
  EXPECT_EQ(loads("2"), 4);
}

std::string summing_loop(const std::string& pragma, const std::string& bound) {
  return "mov.u32 %r0, 0; mov.u32 %r1, 0; mov.u64 %d0, %a; " + bound + " turn: " + pragma + R"(
    ld.global.u32 %r3, [%d0]; add.u32 %r1, %r1, %r3; add.u64 %d0, %d0, 4096;
    add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, %r2; @%p0 bra turn;
    mul.wide.u32 %d1, %t, 4; add.u64 %d2, %a, %d1; st.global.u32 [%d2+128], %r0;)";
}

TEST(MachineCode, UnrollingOverlapsTheLoadsOfFourTurns) {
  const auto cycles = [](const std::string& pragma) {
    Bench bench(summing_loop(pragma, "cvt.u32.u64 %r2, %b;"));
    return bench.cycles_per_turn({{1}, {32}}, bench.allocate(1 << 20));
  };
  EXPECT_NEAR(cycles(".pragma \"nounroll\";") / cycles(""), 3.3, 0.7);
}

// Lanes have 3 or 4 turns: four for the unrolled body, and then two and one for the rest.
TEST(MachineCode, LanesWithFewTurnsWaitForTheUnrolledBody) {
  Bench bench(summing_loop("", "and.b32 %r4, %t, 1; add.u32 %r2, %r4, 3;"));
  const device::Address data = bench.allocate(1 << 20);
  EXPECT_EQ(bench.profile({{1}, {32}}, data).metrics.at(kLoads), 7);
  EXPECT_EQ(bench.download<uint32_t>(data + 128, 4), (std::vector<uint32_t>{3, 4, 3, 4}));
}

TEST(Launch, HasTheSameFiguresAtAnyAddressAndLessDramTrafficWhenWarm) {
  Bench bench(std::string(kOwnWord) + kIncrement);
  const device::Address data = bench.allocate(1 << 20);
  const KernelProfile cold = bench.profile({{300}, {128}}, data);
  EXPECT_EQ(bench.profile({{300}, {128}}, bench.allocate(1 << 20)).metrics, cold.metrics);
  EXPECT_EQ(cold.traffic.dram_reads, 300 * 128 * 4);
  bench.gpu().note_write(data, 1 << 20);
  bench.options.cold_caches = false;
  const KernelProfile warm = bench.profile({{300}, {128}}, data);
  EXPECT_EQ(warm.traffic.dram_reads, 0);
  EXPECT_LT(warm.nanoseconds, cold.nanoseconds);
}

TEST(Launch, NamesWhatLimitsItsOccupancy) {
  Bench bench("");
  bench.resources.registers = 128;
  const report::Occupancy by_registers = bench.profile({{1}, {256}}).occupancy;
  EXPECT_EQ(std::pair(by_registers.blocks_per_sm, by_registers.limit),
            std::pair(2U, report::OccupancyLimit::Registers));
  const report::Occupancy by_shared = bench.profile({{1}, {256}, 150'000}).occupancy;
  EXPECT_EQ(std::pair(by_shared.blocks_per_sm, by_shared.limit),
            std::pair(1U, report::OccupancyLimit::SharedMemory));
}

TEST(Sampling, LeavesOutWavesButRunsEveryBlock) {
  constexpr unsigned kBlocks = 132 * 32 * 10;
  Bench bench(std::string(kOwnWord) + kIncrement);
  const device::Address data = bench.allocate(size_t{kBlocks} * 32 * 4);
  const KernelProfile whole = bench.profile({{kBlocks}, {32}}, data);
  bench.options.budget = 150'000;
  const KernelProfile sampled = bench.profile({{kBlocks}, {32}}, data);
  const auto workers = device::make_worker_pool(2);
  bench.options.workers = workers.get();
  EXPECT_EQ(bench.profile({{kBlocks}, {32}}, data).metrics, sampled.metrics);
  EXPECT_FALSE(whole.sampling.is_sampled());
  EXPECT_LT(sampled.sampling.simulated_blocks, kBlocks / 2);
  EXPECT_NEAR(sampled.nanoseconds / whole.nanoseconds, 1, 0.03);
  EXPECT_EQ(sampled.metrics.at(kLoads), kBlocks);
  EXPECT_LE(whole.blocks.size(), KernelProfile::kMaxBlockSpans);
  EXPECT_EQ(bench.download<uint32_t>(data, size_t{kBlocks} * 32),
            std::vector<uint32_t>(size_t{kBlocks} * 32, 3));
}

TEST(Sampling, SkimsLongBlocks) {
  Bench bench(kOwnWord + turns_of(std::string(kIncrement) + "bar.sync 0;"));
  const device::Address data = bench.allocate(1 << 20);
  const KernelProfile whole = bench.profile({{2}, {128}}, data, 10'000);
  bench.options.budget = 1000;
  const KernelProfile skimmed = bench.profile({{2}, {128}}, data, 10'000);
  EXPECT_TRUE(skimmed.sampling.is_cut_short);
  EXPECT_NEAR(skimmed.metrics.at(kCycles) / whole.metrics.at(kCycles), 1, 0.03);
  EXPECT_NEAR(skimmed.metrics.at(kInstructions), whole.metrics.at(kInstructions), 1);
  EXPECT_EQ(bench.download<uint32_t>(data, 256), std::vector<uint32_t>(256, 20'000));
}

TEST(Waiting, BlocksThatSpinOnEachOtherFinishEvenWhenSkimmed) {
  Bench bench(R"(
    spin: ld.acquire.gpu.global.u32 %r0, [%a]; setp.ne.u32 %p0, %r0, %r14; @%p0 bra spin;
    add.u32 %r1, %r0, 1; st.release.gpu.global.u32 [%a], %r1;)");
  for (const uint64_t budget : {10'000'000, 1000}) {
    bench.options.budget = budget;
    const device::Address turn = bench.allocate(4);
    bench.profile({{100}, {32}}, turn);
    EXPECT_EQ(bench.download<uint32_t>(turn, 1)[0], 100U);
  }
}

TEST(Waiting, AKernelThatPollsTheHostStepsAside) {
  Bench bench("spin: ld.volatile.global.u32 %r0, [%a]; setp.eq.u32 %p0, %r0, 0; @%p0 bra spin;");
  const device::Address flag = bench.allocate(4);
  const auto run = bench.start({{1}, {32}}, flag);
  EXPECT_FALSE(run->advance());
  bench.bytes(flag, 1)[0] = std::byte{1};
  EXPECT_TRUE(run->advance());
  EXPECT_FALSE(run->failure());
}

TEST(Waiting, TheClockIsTheModels) {
  Bench bench(R"(
    mov.u64 %d0, %clock64;
    spin: mov.u64 %d1, %clock64; sub.u64 %d2, %d1, %d0; setp.lt.u64 %p0, %d2, %b; @%p0 bra spin;)");
  EXPECT_NEAR(bench.cycles_per_turn({{1}, {32}}, 0, 20'000), 1, 0.01);
}

TEST(Failure, IsThatOfAPlainRun) {
  for (const char* body :
       {"st.global.u32 [%a], %t;", "setp.eq.u32 %p0, %t, 0; @%p0 bar.sync 1, 96; bar.sync 0;"}) {
    Bench bench(body);
    const device::Failure plain =
        bench.try_run("k", {{1}, {32}}, uint64_t{8}, uint64_t{0}).value_or(device::Failure());
    const auto run = bench.start({{1}, {32}}, 8);
    EXPECT_TRUE(run->advance());
    EXPECT_NE(plain.message, "");
    EXPECT_EQ(run->failure().value_or(device::Failure()).message, plain.message);
    EXPECT_TRUE(bench.environment().stopped);
  }
}

}  // namespace
}  // namespace heddle::test
