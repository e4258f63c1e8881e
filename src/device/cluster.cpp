#include "device/cluster.h"

#include <algorithm>

#include "device/async/copy_engine.h"
#include "device/failure_report.h"
#include "device/turns.h"

namespace heddle::device {
namespace {

// Warps that poll for each other get many rounds before the cluster steps aside, and those that may be
// polling for other blocks get few.
constexpr unsigned kPatience = 4096;
constexpr unsigned kGridPollWeight = kPatience / 4;

}  // namespace

Cluster::Cluster() = default;
Cluster::~Cluster() = default;

void Cluster::prepare(const Launch& launch) {
  launch_ = &launch;
  index_ = UINT64_MAX - 1;
  if (launch.observer == nullptr) observer_.reset();
  block_count_ = launch.cluster.volume();
  while (blocks_.size() < block_count_) blocks_.push_back(std::make_unique<Block>(*this, blocks_.size()));
  for (const auto& block : blocks()) block->prepare(launch);
}

void Cluster::start(uint64_t index, uint64_t end) {
  const Dim3 size = launch_->cluster;
  // Clusters mostly start in order, which spares the divisions.
  if (index == index_ + 1 && (place_.x + 1) * size.x < launch_->grid.x) {
    ++place_.x;
  } else {
    place_ = cluster_grid(*launch_).coordinates(index);
  }
  index_ = index;
  const uint64_t followers =
      block_count_ == 1 && end > index ? std::min<uint64_t>(end - index, launch_->grid.x - place_.x) - 1 : 0;
  for (const auto& block : blocks()) {
    const Dim3 inside = block->rank() == 0 ? Dim3{0, 0, 0} : size.coordinates(block->rank());
    block->start({place_.x * size.x + inside.x, place_.y * size.y + inside.y, place_.z * size.z + inside.z},
                 followers);
  }
  if (launch_->observer != nullptr) observer_ = launch_->observer->watch(*this, std::move(observer_));
}

Progress Cluster::run() {
  for (unsigned polls = 0;;) {
    Progress progress = Progress::None;
    bool is_finished = true;
    for (const auto& block : blocks()) {
      progress = std::max(progress, block->resume());
      is_finished &= block->is_finished();
    }
    if (pass_barrier(*this)) progress = std::max(progress, Progress::Advanced);
    if (is_finished) {
      if (copy_engine_ != nullptr) std::exchange(copy_engine_, nullptr)->finish();
      if (observer_ != nullptr) observer_->finished();
      return Progress::None;
    }
    if (progress == Progress::None) {
      if (observer_ != nullptr) observer_->deadlocked();
      throw report_deadlock(*this);
    }
    if (progress == Progress::Advanced) continue;
    polls += progress == Progress::PollingGrid ? kGridPollWeight : 1;
    if (progress == Progress::Preempted || polls >= kPatience) {
      land_copies();
      return progress;
    }
  }
}

CopyEngine& Cluster::copy_engine() {
  if (copy_engine_ == nullptr) copy_engine_ = std::make_unique<CopyEngine>();
  return *copy_engine_;
}

void Cluster::land_copies() {
  if (copy_engine_ == nullptr) return;
  try {
    copy_engine_->land_all();
  } catch (const Fault& fault) {
    throw report_late_fault(*this, fault);
  }
}

}  // namespace heddle::device
