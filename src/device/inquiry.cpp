#include "device/inquiry.h"

#include <fmt/core.h>
#include <llvm/Support/xxhash.h>

#include <algorithm>
#include <set>

#include "device/turns.h"
#include "support/demangle.h"

namespace heddle::device {
namespace {

// A longer cycle goes unproved. Lanes that wait for a loop are let go within 256 rounds.
constexpr unsigned kMostRounds = 300;
constexpr size_t kShownPlaces = 8;

// A list of values and of the hashes of longer runs of bytes.
class Digest {
 public:
  void add(uint64_t value) { words_.push_back(value); }
  void add(const void* bytes, size_t size) {
    add(llvm::xxh3_64bits({static_cast<const uint8_t*>(bytes), size}));
  }
  [[nodiscard]] uint64_t value() const {
    return llvm::xxh3_64bits(
        {reinterpret_cast<const uint8_t*>(words_.data()), words_.size() * sizeof(uint64_t)});
  }

 private:
  std::vector<uint64_t> words_;
};

void add_split(Digest& digest, const Split& split, std::span<const FramePart> parts) {
  for (const uint64_t value :
       {uint64_t{split.alive}, uint64_t{split.polls}, split.depth, uint64_t{split.is_blocked()}}) {
    digest.add(value);
  }
  for (const Activation& call : std::span(split.calls).first(split.depth)) {
    digest.add(reinterpret_cast<uintptr_t>(call.routine));
    if (&call != &split.top()) digest.add(call.frame.data(), call.routine->frame.size);
  }
  for (const auto& [offset, size] : parts) digest.add(split.top().frame.data() + offset, size);
}

// A turn for each warp.
Progress run_round(Cluster& cluster) {
  Progress progress = Progress::None;
  for (const auto& block : cluster.blocks()) progress = std::max(progress, block->resume());
  if (progress == Progress::None) return release(cluster) ? Progress::Advanced : Progress::None;
  pass_barrier(cluster);
  if (progress != Progress::Advanced) cluster.land_copies();
  return progress;
}

// The warps that wait for one kind of thing at one place.
struct Wait {
  std::string what;
  std::string first;
  uint64_t warps = 0;
};

void add_waits(const Block& block, std::vector<Wait>& waits) {
  const Dim3 index = block.state().index;
  for (const auto& warp : block.warps()) {
    for (const Split* split : warp->splits()) {
      const std::string what = describe_wait(*split);
      auto wait = std::ranges::find(waits, what, &Wait::what);
      if (wait == waits.end()) {
        wait = waits.insert(wait, {what, fmt::format("block ({},{},{}) warp {}, lanes {:#010x}", index.x,
                                                     index.y, index.z, warp->index(), split->alive)});
      }
      ++wait->warps;
    }
  }
}

}  // namespace

Inquiry::Inquiry(std::unique_ptr<Surroundings> surroundings, unsigned effort)
    : surroundings_(std::move(surroundings)),
      effort_(effort),
      host_(surroundings_->host_state()),
      is_open_(host_) {}

std::optional<uint64_t> Inquiry::state_of(const Cluster& cluster) {
  Digest digest;
  for (const auto& block : cluster.blocks()) {
    digest.add(block->state().shared, block->state().shared_bytes);
    for (const auto& warp : block->warps()) {
      if (warp->local_bytes() != 0)
        digest.add(warp->local_word(0, 0), size_t{warp->local_bytes()} * kWarpSize);
      for (const Split* split : warp->splits()) {
        const std::vector<FramePart>* parts = surroundings_->what_matters(*split);
        if (parts == nullptr) return std::nullopt;
        add_split(digest, *split, *parts);
      }
    }
  }
  return digest.value();
}

// It first runs until any state comes again, and when confirming, until the one that it began in does.
Progress Inquiry::run(Cluster& cluster) {
  if (!is_open_) return cluster.run();
  std::set<std::optional<uint64_t>> seen;
  if (is_confirming_) seen.insert(state_of(cluster));
  Progress most = Progress::PollingBlock;
  is_open_ = false;
  for (unsigned round = 0, long_rounds = 0; round < kMostRounds && long_rounds <= effort_; ++round) {
    const Progress progress = run_round(cluster);
    if (progress == Progress::None) return progress;
    most = std::max(most, progress);
    long_rounds += progress == Progress::Preempted ? 1 : 0;
    const std::optional<uint64_t> state = state_of(cluster);
    is_open_ = state && seen.contains(state);
    if (is_open_ || !state) break;
    if (!is_confirming_) seen.insert(state);
  }
  return most;
}

bool Inquiry::prove(const std::function<void()>& run_all) {
  if (is_open_) run_all();
  if (!is_open_) return false;
  const uint64_t memory = surroundings_->memory_state();
  is_confirming_ = true;
  run_all();
  return is_open_ && surroundings_->memory_state() == memory && surroundings_->host_state() == host_;
}

Failure declare_deadlock(std::span<Cluster* const> clusters, uint64_t unstarted) {
  std::vector<Wait> waits;
  for (Cluster* cluster : clusters) {
    if (ClusterObserver* observer = cluster->observer()) observer->deadlocked();
    for (const auto& block : cluster->blocks()) add_waits(*block, waits);
  }
  std::string message = fmt::format(
      "deadlock: no thread can change what the others wait for, and the host is waiting too, so {} would "
      "never end",
      demangle(clusters[0]->blocks()[0]->launch().kernel->name));
  for (const Wait& wait : std::span(waits).first(std::min(waits.size(), kShownPlaces))) {
    message += fmt::format("\n  {}{}, {}", wait.first,
                           wait.warps > 1 ? fmt::format(", like {} more", wait.warps - 1) : "", wait.what);
  }
  if (unstarted != 0) {
    message += fmt::format("\n  {} more blocks cannot start until some of these end, since the GPU is full.",
                           unstarted);
  }
  return {FaultKind::Deadlock, message};
}

}  // namespace heddle::device
