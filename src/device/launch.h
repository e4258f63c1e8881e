// A kernel launch as the driver hands it to the engine, and the policy that runs it.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "device/fault.h"
#include "device/geometry.h"
#include "device/heap.h"
#include "device/page_table.h"
#include "device/print_buffer.h"
#include "device/spec.h"
#include "device/texture/table.h"

namespace heddle::device {

class DeviceRuntime;
class Kernel;
class LaunchObserver;

// What the kernels of one context share.
struct Environment {
  Environment(const Spec& card, PageTable& pages) : spec(card), memory(pages) {}

  const Spec& spec;
  PageTable& memory;
  PrintBuffer output;
  Heap heap;
  texture::Table textures;
  // The engine sets this at a fault, and the driver at teardown. Running and queued launches then
  // finish promptly, with FaultKind::Stopped.
  std::atomic<bool> stopped = false;
};

// The driver has checked all of it against the card's limits.
struct Launch {
  std::shared_ptr<Kernel> kernel;      // compiled for this block shape
  Environment* environment = nullptr;  // outlives the call of `on_finish`
  Dim3 grid;                           // in blocks
  Dim3 block;
  Dim3 cluster;
  bool explicit_cluster = false;
  uint32_t dynamic_shared_bytes = 0;
  uint32_t stack_bytes = 1024;  // cudaLimitStackSize
  std::vector<std::byte> parameters;
  int priority = 0;              // lower runs first
  uint64_t resident_blocks = 1;  // how many blocks of this launch the card would hold at once
  uint64_t grid_id = 0;
  Address grid_workspace = 0;        // of a cooperative launch: %envreg1 is its high half, %envreg2 its low
  DeviceRuntime* runtime = nullptr;  // if the kernel calls it; outlives the call of `on_finish`
  uint64_t device_graph = 0;         // %current_graph_exec
  std::shared_ptr<LaunchObserver> observer;
  // Called once, on one of the scheduler's threads, after the last block. It may submit more work.
  std::function<void(std::optional<Failure>)> on_finish;
};

// Decides which block and warp runs next, and on which thread. All of it is thread-safe.
class Scheduler {
 public:
  virtual ~Scheduler() = default;

  // Returns at once. Launches in flight run concurrently: one that waits lets the others proceed.
  virtual void submit(Launch launch) = 0;
  // Runs a task that never blocks, such as a copy, even while kernels are waiting.
  virtual void post(std::function<void()> task) = 0;
};

// The policy of a plain run. Its threads start with the first work, and take no asynchronous signals.
// The destructor joins them, so all work must have finished.
std::unique_ptr<Scheduler> make_worker_pool(unsigned workers);

}  // namespace heddle::device
