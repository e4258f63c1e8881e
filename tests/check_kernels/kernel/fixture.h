// Runs a test kernel under the checker, with no driver.
#pragma once

#include <string>
#include <vector>

#include "check/kernel/kernels.h"
#include "tests/jit/kernel_fixture.h"

namespace heddle::test {

using Kind = report::FindingKind;
using Kinds = std::vector<Kind>;

struct Checks {
  std::vector<report::Finding> found;
  check::Findings findings{[this](uint64_t, const report::Finding& finding) { found.push_back(finding); }};
  check::Memory memory{findings};
  check::Kernels kernels{memory, findings};
};

// As TestKernel, and `tile` and `next` are 256 shared words each, with `mine` the address of the thread's own
// in `tile`. The first 64 KiB of `data` are defined, and the allocation ends after 128 KiB.
class CheckedKernel : public Checks, public TestKernel {
 public:
  static constexpr uint32_t kDefinedBytes = 1 << 16;

  explicit CheckedKernel(const std::string& body, const std::string& before = "", unsigned workers = 1)
      : TestKernel(
            ".shared .align 16 .b32 tile[256], next[256]; .reg .b32 mine;"
            "mov.u32 mine, tile; mad.lo.u32 mine, tid, 4, mine;\n" +
                body,
            before, workers) {
    memory.add({.address = data, .size = uint64_t{2} * kDefinedBytes});
    memory.define(data, kDefinedBytes);
    instrumenter = &kernels.instrumenter();
    before_launch = [this](device::Launch& launch) {
      auto activity = std::make_shared<check::Activity>();
      activity->chain = stream;
      activity->number = ++launches_;
      activity->clock.resize(stream + 1);
      activity->clock[stream] = launches_ - 1;
      activity->name = "k";
      launch.observer = kernels.observe(launch, activity);
    };
  }

  Kinds kinds(const LaunchShape& shape) {
    try_run("k", shape, data);
    Kinds all;
    for (const report::Finding& finding : found) all.push_back(finding.kind);
    return all;
  }

  uint32_t stream = 1;  // of the next launch; nothing orders two streams

 private:
  uint64_t launches_ = 0;
};

inline Kinds kinds_in(const std::string& body, uint32_t threads = 64, uint32_t blocks = 1) {
  return CheckedKernel(body).kinds({{blocks}, {threads}});
}

// The one finding of a kernel.
inline report::Finding finding_in(const std::string& body, uint32_t threads = 64, uint32_t blocks = 1) {
  CheckedKernel kernel(body);
  EXPECT_EQ(kernel.kinds({{blocks}, {threads}}).size(), 1) << body;
  return kernel.found.empty() ? report::Finding{} : kernel.found[0];
}

}  // namespace heddle::test
