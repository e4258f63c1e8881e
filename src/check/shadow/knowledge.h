// A vector clock for a million threads: how much of each one's past is known to have happened. It is an
// immutable trie, so that passing it through a flag costs only what is new in it.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "device/geometry.h"

namespace heddle::check {

// A warp's time goes up whenever any of its lanes synchronises.
using Time = uint32_t;
using LaneTimes = std::array<Time, device::kWarpSize>;

inline constexpr unsigned kEveryLane = device::kWarpSize;

// When a thread did something. `block` is unique in the process.
struct Moment {
  uint64_t block;
  unsigned warp;
  unsigned lane;  // or kEveryLane
  Time time;
};

class Knowledge {
 public:
  Knowledge() = default;
  // All that came before the time.
  static Knowledge of_block(uint64_t block, Time time);
  static Knowledge of_warp(uint64_t block, unsigned warp, const LaneTimes& times);

  [[nodiscard]] bool empty() const { return root_ == nullptr; }
  [[nodiscard]] bool covers(const Moment& moment) const;
  void add(const Knowledge& other) {
    if (other.root_ != nullptr && other.root_ != root_) root_ = join(root_, other.root_);
  }

  // Equal ones that were built apart may differ.
  bool operator==(const Knowledge&) const = default;

 private:
  struct Node;
  using Tree = std::shared_ptr<const Node>;

  explicit Knowledge(Tree root) : root_(std::move(root)) {}
  static Tree join(const Tree& a, const Tree& b);
  static Tree join_leaves(const Tree& a, const Tree& b);
  static Tree leaf(uint64_t key, const LaneTimes& times);
  [[nodiscard]] Time time_of(uint64_t key, unsigned lane) const;

  Tree root_;
};

}  // namespace heddle::check
