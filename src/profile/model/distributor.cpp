#include "profile/model/distributor.h"

#include <algorithm>

#include "profile/model/memory/crossbar.h"

namespace heddle::profile::model {

Distributor::Distributor(const device::Spec& spec, const Residency& residency, unsigned cluster_size)
    : timing_(*spec.timing),
      residency_(residency),
      cluster_size_(cluster_size),
      rooms_(spec.sm_count),
      groups_(cluster_size > 1 ? timing_.gpc.count : spec.sm_count) {
  for (unsigned sm = 0; sm < spec.sm_count; ++sm)
    groups_[cluster_size > 1 ? gpc_of(sm, timing_) : sm].push_back(sm);
  std::erase_if(groups_, [](const auto& group) { return group.empty(); });
  // Blocks that follow one another fill a GPC, and so can share their reads.
  std::ranges::sort(groups_, {},
                    [&](const auto& group) { return std::pair(gpc_of(group[0], timing_), group[0]); });
}

unsigned Distributor::spare_blocks(unsigned sm) const {
  const Room& room = rooms_[sm];
  if (room.blocks >= residency_.most_blocks ||
      room.warps + residency_.warps_per_block > residency_.most_warps)
    return 0;
  return std::min(residency_.most_blocks - room.blocks,
                  (residency_.most_warps - room.warps) / residency_.warps_per_block);
}

void Distributor::apply_releases(Cycle end) {
  for (; !releases_.empty() && releases_.top().time < end; releases_.pop()) {
    const auto [time, sm, ends_block] = releases_.top();
    if (spare_blocks(sm) == 0) rooms_[sm].since = time;
    --rooms_[sm].warps;
    if (ends_block) --rooms_[sm].blocks;
    is_full_ &= spare_blocks(sm) == 0;
  }
}

// Each block goes to the emptiest SM.
bool Distributor::choose_sms(const std::vector<unsigned>& group, bool is_forced) {
  unsigned spare = 0;
  for (const unsigned sm : group) spare += spare_blocks(sm);
  if (spare < cluster_size_ && !is_forced) return false;
  for (unsigned block = 0; block < cluster_size_; ++block) {
    const unsigned sm = std::ranges::min(
        group, {}, [&](unsigned each) { return std::pair(spare_blocks(each) == 0, rooms_[each].warps); });
    rooms_[sm].warps += residency_.warps_per_block;
    ++rooms_[sm].blocks;
    placements_.push_back({sm});
  }
  return true;
}

std::span<const Distributor::Placement> Distributor::place(Cycle now, Cycle end, bool is_forced) {
  placements_.clear();
  apply_releases(end);
  if ((is_full_ && !is_forced) || launcher_.free() >= static_cast<double>(end)) return {};
  for (size_t tried = 0; tried < groups_.size() && placements_.empty(); ++tried) {
    choose_sms(groups_[next_group_], is_forced);
    next_group_ = (next_group_ + 1) % groups_.size();
  }
  is_full_ = placements_.empty();
  const double setup = std::max(timing_.dispatch.sm_block_interval,
                                residency_.warps_per_block * timing_.dispatch.warp_interval);
  for (Placement& placement : placements_) {
    Room& room = rooms_[placement.sm];
    const double sent = launcher_.serve(static_cast<double>(now), timing_.dispatch.block_interval);
    placement.start =
        static_cast<Cycle>(room.launcher.serve(std::max(sent, static_cast<double>(room.since)), setup));
  }
  return placements_;
}

void Distributor::release(unsigned sm, Cycle time, bool ends_block) {
  releases_.push({time + static_cast<Cycle>(timing_.dispatch.turnaround), sm, ends_block});
}

Cycle Distributor::next_time() const {
  if (!is_full_) return static_cast<Cycle>(launcher_.free());
  return releases_.empty() ? kNever : releases_.top().time;
}

void Distributor::hurry() {
  apply_releases(kNever);
  launcher_.clear();
  for (Room& room : rooms_) {
    room.launcher.clear();
    room.since = 0;
  }
}

uint64_t Distributor::capacity() const {
  uint64_t clusters = 0;
  for (const std::vector<unsigned>& group : groups_)
    clusters += group.size() * residency_.occupancy.blocks_per_sm / cluster_size_;
  return std::max<uint64_t>(clusters, 1);
}

}  // namespace heddle::profile::model
