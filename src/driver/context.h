// A context: the streams, limits and sticky error that a program's work on one GPU shares. The object
// lasts as long as the process, so a thread that still has a destroyed one current can be told so.
#pragma once

#include <cuda.h>

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "device/fault.h"
#include "device/launch.h"
#include "driver/gpu.h"
#include "driver/memory/allocation.h"
#include "driver/object.h"
#include "driver/stream/stream.h"

namespace heddle::driver {

class Context final : public Object {
 public:
  Context(Gpu& gpu, bool primary) : gpu_(gpu), primary_(primary) {}

  [[nodiscard]] Gpu& gpu() const { return gpu_; }
  [[nodiscard]] bool is_primary() const { return primary_; }
  [[nodiscard]] bool is_active() const { return active_; }
  [[nodiscard]] bool is_running() const { return active_ && failure_ == CUDA_SUCCESS; }
  StreamGroup& streams() { return streams_; }
  device::Environment& environment() { return *environment_; }

  void activate();
  // Waits for its work, then frees all that it owns.
  void deactivate();

  // Refuses if it is not active, or if the host has learnt of a fault.
  void require_usable() const;
  // What ends every wait and query: shows the kernels' output, and refuses if one has faulted. Only from
  // then on do other calls fail, so a program's statuses do not depend on how fast the fault came.
  void report_to_host();
  void synchronize();

  // Stops all work, now and to come, with a sticky error. The first one stays.
  void fail(CUresult status);
  // For the process's exit: shows what finished kernels have printed, and stops the rest.
  void abandon();
  void fail(const device::Failure& failure);
  [[nodiscard]] bool has_failed() const { return environment_->stopped; }
  // The sticky error, or success. Not for the scheduler's threads, since it may wait for one of them.
  [[nodiscard]] CUresult failure() const;

  [[nodiscard]] uint64_t limit(CUlimit which) const;
  void set_limit(CUlimit which, uint64_t value);
  [[nodiscard]] uint32_t stack_bytes() const { return stack_bytes_; }
  // Gives device malloc its memory, which fixes that limit.
  void provide_heap();
  uint64_t next_grid_id() { return ++last_grid_id_; }

  // Lets this context's kernels reach what `peer` allocates.
  void enable_peer(Context& peer);
  void disable_peer(Context& peer);

  std::atomic<unsigned> flags = 0;
  std::atomic<int> attachments = 0;  // by cuCtxAttach
  std::atomic<CUfunc_cache> cache_config = CU_FUNC_CACHE_PREFER_NONE;

 private:
  bool forget_peer(Context& peer);

  Gpu& gpu_;
  bool primary_;
  std::atomic<bool> active_ = false;
  std::atomic<CUresult> failure_ = CUDA_SUCCESS;
  std::atomic<bool> failure_reported_ = false;
  std::atomic<uint32_t> stack_bytes_ = 0;
  std::atomic<uint64_t> last_grid_id_ = 0;
  StreamGroup streams_;

  mutable std::mutex mutex_;
  std::unique_ptr<device::Environment> environment_;
  std::map<int, uint64_t> limits_;
  std::unique_ptr<Buffer> heap_;
  std::set<Context*> peers_;
};

}  // namespace heddle::driver
