#include "device/timing.h"

#include <gmock/gmock.h>

#include "device/machine.h"
#include "device/spec_file.h"
#include "device/spec_keys.h"
#include "support/diagnostics.h"
#include "tests/scratch.h"

namespace heddle::device {
namespace {

using test::message_of;
using test::ScopedVariable;
using test::ScratchFolder;
using testing::HasSubstr;

Spec changed(const std::string& changes, const std::string& device = "h100") {
  return make_machine({.device = Setting{"--device", device}, .changes = {{"--set", changes}}}).spec;
}

double fp64_gflops(const Spec& spec) {
  const double lanes = spec.timing->sm.schedulers * kWarpSize / spec.timing->pipe.fp64.interval;
  return 2e-6 * lanes * spec.sm_count * spec.clock_khz;
}

TEST(Timing, TheCalibratedCardsStateEveryFigureThemselves) {
  for (const char* name : {"h100", "h200"}) {
    const SpecFile file = read_spec_file(name, {});
    EXPECT_TRUE(file.calibrated) << name;
    for (const auto& [key, figure] : file.figures)
      EXPECT_THAT(figure.origin, testing::StartsWith(name)) << key;
  }
}

TEST(Timing, UnmeasuredCardsHaveTheRatesOfTheirDataSheets) {
  const Spec a100 = load_spec("a100");
  EXPECT_FALSE(a100.calibrated);
  EXPECT_NEAR(peak_dram_gbps(a100), 2039, 1);
  EXPECT_NEAR(fp64_gflops(a100), 9700, 100);
  EXPECT_LT(a100.timing->cublas.f16_gemm.gflops, 312100);
  EXPECT_EQ(a100.timing->l1.carveouts.back(), 164U << 10);

  const Spec t4 = load_spec("t4");
  EXPECT_NEAR(fp64_gflops(t4), 254, 1);
  EXPECT_LE(t4.timing->copy_engine.copy.gbps, 161);
  EXPECT_NEAR(fp64_gflops(load_spec("rtx4090")), 1290, 1);
}

// released/ has the files of version 0.1, which had no timing.
TEST(Timing, AReleasedFileIsUncalibratedAndBorrowsFromItsOwnArchitecture) {
  for (const std::string name : {"a100", "h100", "orin", "rtx4090", "t4"}) {
    const std::string path = "released/" + name + ".toml";
    const SpecFile stored = read_spec_file(path, {});
    const SpecFile builtin = read_spec_file(name, {});
    EXPECT_FALSE(stored.calibrated) << name;
    EXPECT_EQ(stored.name, builtin.name);
    for (const SpecKey& key : spec_keys()) {
      EXPECT_EQ(stored.figures.at(key.name).values, builtin.figures.at(key.name).values) << name << key.name;
    }
    EXPECT_EQ(fp64_gflops(load_spec(path)), fp64_gflops(load_spec(name))) << name;
  }
}

TEST(Timing, AnUnknownArchitectureBorrowsFromTheNearestCardOfItsKind) {
  ScratchFolder folder;
  const Spec spec = load_spec(folder.write(
      "my.toml", "format = 1\ninherits = 'h100'\ncompute_capability = [8, 6]\nl1.latency = 50.5\n"));
  EXPECT_EQ(spec.timing->tensor.mma.f16, load_spec("rtx4090").timing->tensor.mma.f16);
  EXPECT_EQ(spec.timing->l1.latency, 50.5);
}

TEST(Timing, BeingCalibratedIsNotInherited) {
  ScratchFolder folder;
  EXPECT_TRUE(
      load_spec(folder.write("base.toml", "format = 1\ninherits = 't4'\ncalibrated = true\n")).calibrated);
  EXPECT_FALSE(load_spec(folder.write("my.toml", "format = 1\ninherits = 'base.toml'\n")).calibrated);
}

TEST(Changes, SetAnyKindOfKey) {
  const Spec spec = changed(
      "l2.size=25MiB; sm.count = 4;memory.ecc=false;l2.latency=100.5;name=My card;"
      "block.max_extent=[8, 8, 8];l1.carveouts=['64KiB', 0]");
  EXPECT_EQ(spec.timing->l2.size, 25U << 20);
  EXPECT_EQ(spec.sm_count, 4U);
  EXPECT_EQ(spec.timing->gpc.count, 4U);
  EXPECT_EQ(spec.timing->l2.latency, 100.5);
  EXPECT_EQ(spec.name, "My card");
  EXPECT_EQ(spec.max_block.z, 8U);
  EXPECT_THAT(spec.timing->l1.carveouts, testing::ElementsAre(0, 64 << 10, 228 << 10));
  EXPECT_EQ(spec.changes.size(), 7U);
}

TEST(Changes, OptionsOverrideTheEnvironment) {
  const ScopedVariable variable("HEDDLE_SET", "sm.count=3;sm.max_blocks=5");
  MachineSettings settings = settings_from_environment();
  settings.changes.push_back({"--set", "sm.count=9"});
  const Spec spec = make_machine(settings).spec;
  EXPECT_EQ(spec.sm_count, 9U);
  EXPECT_EQ(spec.max_blocks_per_sm, 5U);
}

TEST(Changes, ABadOneIsNamed) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"l2.sise=1", "unknown key `l2.sise`; the nearest is `l2.size`"},
      {"l2.size", "write KEY=VALUE"},
      {"l2.size=", "`l2.size` must be a number of bytes"},
      {"l2.latency=slow", "`l2.latency` must be a number"},
      {"l2.latency=nan", "`l2.latency` is nan, but must be from"},
      {"pipe.fp32.interval=0", "`pipe.fp32.interval` is 0, but must be from"},
      {"dram.read_efficiency=93", "`dram.read_efficiency` is 93, but must be from 0.001 to 1"},
      {"l1.carveouts=0", "`l1.carveouts` must be an array of sizes"},
      {"sm.count=2\nsm.max_blocks=1", "`sm.count` must be a whole number"},
      {"sm.max_threads=512", "`block.max_threads` (1024) exceeds `sm.max_threads` (512)"},
  };
  for (const auto& bad : cases) {
    EXPECT_THAT(message_of<Error>([&] { changed(bad.first); }),
                testing::StartsWith("--set " + bad.first + ": " + bad.second));
  }
  EXPECT_THAT(message_of<Error>([] { changed("sm.count=1", "h1000"); }), HasSubstr("--device: `h1000`"));
}

}  // namespace
}  // namespace heddle::device
