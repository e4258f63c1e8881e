#include "device/warp.h"

#include <fmt/core.h>

#include <algorithm>

#include "device/cluster.h"
#include "device/failure_report.h"

namespace heddle::device {
namespace {

// A loop keeps the warp's other lanes waiting at its exit, as the card does, until it has run out of
// fuel this often. A loop that cannot be waiting for them, or that lanes are still leaving, is given
// far longer.
constexpr uint32_t kPatience = 256;
constexpr uint32_t kPollWeight = 32;

}  // namespace

Warp::Warp(Block& block, unsigned index) : block_(block), block_state_(block.state()) {
  main_.warp = this;
  main_.warp_index = index;
  main_.local = &local_;
}

void Warp::prepare(const Routine& entry, LaneMask lanes) {
  main_.warp_lanes = lanes;
  main_.depth = 0;
  main_.polls = 0;
  main_.gave_way = 0;
  main_.push(entry, lanes, 0, entry.stack_bytes);
  local_.bytes_per_lane = 0;
  if (entry.local_bytes != 0) grow_local_memory(entry.local_bytes);
}

LaneMask Warp::live() const {
  LaneMask lanes = main_.alive;
  for (const Split& split : others_) lanes |= split.alive;
  return lanes;
}

bool Warp::can_run() const {
  const auto can_run = [](const Split& split) { return split.alive != 0 && !split.is_blocked(); };
  return can_run(main_) || std::ranges::any_of(others_, can_run);
}

void Warp::grow_local_memory(uint32_t bytes_per_lane) {
  bytes_per_lane = std::max<uint32_t>(local_bytes(), align_up(bytes_per_lane + kLocalMargin, 16));
  local_storage_.grow_to(size_t{bytes_per_lane} * kWarpSize);
  local_ = {local_storage_.data(), bytes_per_lane};
}

std::array<uint32_t, kWarpSize>& Warp::dynamic_stack_tops() {
  if (!std::exchange(has_dynamic_stack_, true)) dynamic_stack_tops_.fill(0);
  return dynamic_stack_tops_;
}

template <class Visit>
void Warp::for_each_split(Visit visit) {
  if (main_.alive != 0) visit(main_);
  for (Split& split : others_) {
    if (split.alive != 0) visit(split);
  }
}

Progress Warp::resume_after(Yield yield) {
  const Progress progress = run(main_, yield);
  if (main_.alive == 0 && others_.empty()) block_.retire_warp();
  return progress;
}

Progress Warp::resume_splits() {
  Progress progress = Progress::None;
  do {
    merge_splits();
    for_each_split([&](Split& split) {
      if (split.is_blocked()) return;
      current_ = &split;
      split.watched = nullptr;
      progress = std::max(progress, run(split, step(split)));
    });
    complete_arrival();  // the lanes that it was missing may have exited
  } while (hold_meetings() && progress <= Progress::Advanced);

  current_ = &main_;
  others_.remove_if([](const Split& split) { return split.alive == 0; });
  if (main_.alive == 0 && !others_.empty()) {
    main_ = std::move(others_.front());
    others_.pop_front();
  }
  if (main_.alive == 0) block_.retire_warp();
  return progress;
}

// Goes on from a yield for as long as calls and returns allow.
Progress Warp::run(Split& split, Yield yield) {
  for (;; yield = step(split)) {
    if (yield == Yield::Finished && split.alive == 0) {
      split.depth = 1;
      return Progress::Advanced;
    }
    if (yield == Yield::Finished) {
      split.pop();
    } else if (yield != Yield::Suspended || split.is_blocked() || split.is_pausing) {
      return after_yield(split, yield);
    }
  }
}

Progress Warp::after_yield(Split& split, Yield yield) {
  if (std::exchange(split.is_pausing, false)) return Progress::Advanced;
  if (yield == Yield::Barrier || yield == Yield::Suspended) {
    split.polls = 0;
    if (split.active != split.alive) separate(split, split.active);
    if (yield == Yield::Barrier) arrive(split, {.lanes = split.active});
    if (split.meeting != nullptr) separate_by_members(split);
    return Progress::Advanced;
  }
  split.fuel = kFullFuel;
  const bool is_stuck =
      yield != Yield::Preempted && std::exchange(split.last_polled, split.active) == split.active;
  split.polls = split.active == split.alive ? 0 : split.polls + (is_stuck ? kPollWeight : 1);
  if (split.polls >= kPatience) separate(split, split.active);
  if (yield == Yield::Preempted) return Progress::Preempted;
  return yield == Yield::PollingBlock ? Progress::PollingBlock : Progress::PollingGrid;
}

// The lanes that are not staying become a split that is free to run.
void Warp::separate(Split& split, LaneMask staying) {
  split.polls = 0;
  Split& rest = others_.emplace_back(split);
  rest.keep_only(~staying);
  rest.meeting.reset();
  rest.watched = nullptr;
  split.keep_only(staying);
}

// Lanes with different member masks are going to different meetings.
void Warp::separate_by_members(Split& split) {
  const Meeting& meeting = *split.meeting;
  LaneMask alike = 0;
  for (const unsigned lane : EachLane(split.alive)) {
    if (meeting.members[lane] == meeting.members[first_lane(split.alive)]) alike |= lane_bit(lane);
  }
  if (alike == split.alive) return;
  separate(split, alike);
  others_.back().meeting = std::make_shared<Meeting>(meeting);
  separate_by_members(others_.back());
}

void Warp::merge_splits() {
  // One with no active lanes has just been separated, and is owed a turn on its own.
  const auto can_merge = [](const Split& split) { return split.active != 0 && !split.is_blocked(); };
  for_each_split([&](Split& split) {
    if (!can_merge(split)) return;
    for_each_split([&](Split& other) {
      if (&other != &split && can_merge(other) && split.try_merge(other)) other.alive = 0;
    });
  });
}

bool Warp::hold_meetings() {
  bool has_held = false;
  for_each_split([&](Split& split) {
    if (split.meeting == nullptr) return;
    const auto members = [](const Split& each) { return each.meeting->members[first_lane(each.alive)]; };
    std::vector<Split*> present;
    LaneMask missing = members(split) & live();
    for_each_split([&](Split& other) {
      if (other.meeting != nullptr && other.meeting->is_same_kind(*split.meeting) &&
          members(other) == members(split)) {
        present.push_back(&other);
        missing &= ~other.alive;
      }
    });
    if (missing != 0) return;
    current_ = present[0];
    Meeting::hold(present);
    has_held = true;
  });
  return has_held;
}

void Warp::arrive(Split& split, const BarrierArrival& arrival) {
  if (ClusterObserver* observer = block_.cluster().observer()) observer->arriving(split, arrival);
  split.wait_for_change(barriers_left_);
  if (gathering_.lanes == 0) {
    gathering_ = arrival;
  } else if (gathering_.id == arrival.id) {
    gathering_.lanes |= arrival.lanes;
    gathering_.votes |= arrival.votes;
  }
  complete_arrival();
}

void Warp::complete_arrival() {
  if (gathering_.lanes == 0 || gathering_.lanes != live()) return;
  block_.arrive(*this, gathering_);
  gathering_.lanes = 0;
}

std::vector<const Split*> Warp::splits() const {
  std::vector<const Split*> all{&main_};
  for (const Split& split : others_) all.push_back(&split);
  std::erase_if(all, [](const Split* split) { return split->alive == 0; });
  return all;
}

std::string Warp::describe_waits() const {
  std::string text;
  for (const Split* split : splits()) {
    text += fmt::format("\n  warp {}, lanes {:#010x}, {}", index(), split->alive, describe_wait(*split));
  }
  return text;
}

}  // namespace heddle::device
