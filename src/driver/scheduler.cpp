#include "driver/scheduler.h"

#include <sys/mman.h>
#include <unistd.h>

#include <map>
#include <thread>

#include "device/inquiry.h"
#include "driver/observer.h"
#include "driver/pace.h"
#include "driver/platform.h"
#include "jit/relevance.h"
#include "support/environment.h"
#include "support/threads.h"

namespace heddle::driver {
namespace {

// By where their bytes start. The page tables also have what a stream has yet to free, and the allocations
// what is not whole pages.
std::map<std::byte*, uint64_t> reachable_ranges() {
  std::map<std::byte*, uint64_t> ranges;
  const auto add = [&](Address start, uint64_t size) {
    uint64_t& known = ranges[platform().addresses.bytes(start)];
    known = std::max(known, size);
  };
  for (Gpu& gpu : platform().gpus) {
    for (const auto& entry : std::span(gpu.pages().entries(), device::PageTable::kEntries)) {
      if (entry.size != 0) add(entry.start, entry.size);
    }
  }
  for (const auto& allocation : platform().allocations.within(0, UINT64_MAX))
    add(allocation->address, allocation->size);
  return ranges;
}

// Pages that have never been touched are left so.
uint64_t hash_of_touched(std::byte* bytes, uint64_t size) {
  const auto page = static_cast<uint64_t>(getpagesize());
  const uint64_t slack = address_of(bytes) % page;
  std::vector<unsigned char> resident((slack + size + page - 1) / page, 1);
  mincore(bytes - slack, slack + size, resident.data());
  uint64_t hash = 0;
  for (uint64_t index = 0; index < resident.size(); ++index) {
    if ((resident[index] & 1) == 0) continue;
    const uint64_t first = std::max(index * page, slack) - slack;
    const uint64_t end = std::min((index + 1) * page - slack, size);
    hash = hash * 31 + index +
           std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes + first), end - first});
  }
  return hash;
}

class ProcessSurroundings final : public device::Surroundings {
 public:
  std::optional<uint64_t> host_state() override {
    for (const auto& allocation : platform().allocations.within(0, UINT64_MAX)) {
      // It may be a file that another process writes.
      if (allocation->origin == Origin::Registered && (allocation->flags & CU_MEMHOSTREGISTER_READ_ONLY) != 0)
        return std::nullopt;
    }
    return waiting_threads != 0 ? state_of_sleeping_process() : std::nullopt;
  }

  uint64_t memory_state() override {
    uint64_t hash = 0;
    for (const auto& [bytes, size] : reachable_ranges()) hash = hash * 31 + hash_of_touched(bytes, size);
    return hash;
  }

  const std::vector<device::FramePart>* what_matters(const device::Split& split) override {
    return relevance_.of(split);
  }

 private:
  jit::Relevance relevance_;
};

std::unique_ptr<device::Surroundings> make_surroundings() { return std::make_unique<ProcessSurroundings>(); }

}  // namespace

std::unique_ptr<device::Scheduler> make_scheduler(const device::Machine& machine) {
  if (auto chosen = observer != nullptr ? observer->make_scheduler(machine) : nullptr) return chosen;
  const std::optional<std::string> seed = environment_variable(device::kShuffleVariable);
  if (!seed) return device::make_worker_pool(machine.workers, make_surroundings);
  try {
    auto shuffler =
        device::make_shuffler(device::parse_seed(device::kShuffleVariable, *seed), make_surroundings);
    pace_of_run = shuffler.get();
    return shuffler;
  } catch (const Error& error) {
    throw Refusal(CUDA_ERROR_NO_DEVICE, error.what());
  }
}

// A program that polls shares its cores with the kernels.
void let_work_run() { pace() != nullptr ? pace()->host_polls() : std::this_thread::yield(); }

}  // namespace heddle::driver
