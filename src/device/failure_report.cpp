#include "device/failure_report.h"

#include <fmt/core.h>

#include "device/cluster.h"
#include "support/demangle.h"

namespace heddle::device {
namespace {

std::string to_string(Dim3 index) { return fmt::format("({},{},{})", index.x, index.y, index.z); }

}  // namespace

KernelFailure report_fault(const Warp& warp, const Fault& fault) {
  const Block& block = warp.block();
  return {fault.kind(),
          fmt::format("{}\n  in {}, block {} thread {}\n  at {}", fault.what(),
                      demangle(block.launch().kernel->name), to_string(block.state().index),
                      to_string(block.thread_index(warp, fault.lane())), warp.current().describe_place())};
}

KernelFailure report_late_fault(const Cluster& cluster, const Fault& fault) {
  const Block& block = *cluster.blocks()[0];
  return {fault.kind(), fmt::format("{}\n  in {}, as a copy landed in the cluster of block {}", fault.what(),
                                    demangle(block.launch().kernel->name), to_string(block.state().index))};
}

std::string describe_wait(const Split& split) {
  if (!split.is_blocked()) return "goes round a loop at " + split.describe_place();
  return fmt::format("waits for {} at {}", split.meeting != nullptr ? "other lanes" : "a barrier",
                     split.describe_place());
}

KernelFailure report_deadlock(const Cluster& cluster) {
  std::string message = fmt::format("deadlock: every thread is waiting for another, so {} would never end",
                                    demangle(cluster.blocks()[0]->launch().kernel->name));
  for (const auto& block : cluster.blocks()) {
    if (block->is_finished()) continue;
    message += fmt::format("\n  in block {}:", to_string(block->state().index));
    for (const auto& warp : block->warps()) message += warp->describe_waits();
  }
  return {FaultKind::Deadlock, message};
}

}  // namespace heddle::device
