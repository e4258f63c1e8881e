// Runs the kernel `k` of a PTX text on the model of an H100.
#pragma once

#include <string>

#include "device/timing.h"
#include "profile/model/model.h"
#include "tests/jit/harness.h"

namespace heddle::test {

// The body has two 64-bit arguments in %a and %b, %tid.x in %t, its thread's index in the grid in %i, and the
// registers %r0-15, %d0-7, %f0-15 and %p0-3. `shared` is 16 KiB.
class Bench : public Harness {
 public:
  explicit Bench(const std::string& body) : Harness(kStart + body + "\nret;\n}") {}

  std::unique_ptr<profile::model::KernelRun> start(const LaunchShape& shape, uint64_t a = 0, uint64_t b = 0) {
    const uint64_t arguments[] = {a, b};
    const auto bytes = std::as_bytes(std::span(arguments));
    return gpu_.start({.kernel = program().kernel(0, shape.block, shape.cluster.volume() > 1),
                       .environment = &environment(),
                       .grid = shape.grid,
                       .block = shape.block,
                       .cluster = shape.cluster,
                       .explicit_cluster = shape.cluster.volume() > 1,
                       .dynamic_shared_bytes = shape.dynamic_shared_bytes,
                       .parameters = {bytes.begin(), bytes.end()}},
                      resources, options);
  }

  // Throws if it fails.
  report::KernelProfile profile(const LaunchShape& shape, uint64_t a = 0, uint64_t b = 0) {
    const auto run = start(shape, a, b);
    while (!run->advance()) continue;
    if (const auto failure = run->failure()) throw std::runtime_error(failure->message);
    return run->profile();
  }

  // For a body that repeats %b times: the cycles that each further turn takes.
  double cycles_per_turn(const LaunchShape& shape, uint64_t a = 0, uint64_t turns = 64) {
    const auto cycles = [&](uint64_t count) {
      return profile(shape, a, count).metrics.at("sm__cycles_elapsed.max");
    };
    return (cycles(2 * turns) - cycles(turns)) / static_cast<double>(turns);
  }

  const device::Timing& timing() { return *spec().timing; }
  profile::model::Gpu& gpu() { return gpu_; }

  profile::model::KernelResources resources{.registers = 32};
  profile::model::RunOptions options;

 private:
  static constexpr const char* kStart = R"(.entry k(.param .u64 first, .param .u64 second) {
    .reg .u64 %a, %b, %d<8>; .reg .u32 %t, %i, %r<16>; .reg .f32 %f<16>; .reg .pred %p<4>;
    .shared .align 128 .b8 shared[16384];
    ld.param.u64 %a, [first]; ld.param.u64 %b, [second];
    mov.u32 %t, %tid.x; mov.u32 %r14, %ctaid.x; mov.u32 %r15, %ntid.x; mad.lo.u32 %i, %r14, %r15, %t;
  )";

  profile::model::Gpu gpu_{spec()};
};

inline std::string repeated(const std::string& text, unsigned times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

// A loop of %b turns, which is not unrolled.
inline std::string turns_of(const std::string& body) {
  return "turn: .pragma \"nounroll\";" + body + "sub.u64 %b, %b, 1; setp.ne.u64 %p3, %b, 0; @%p3 bra turn;";
}

}  // namespace heddle::test
