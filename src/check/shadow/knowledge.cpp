#include "check/shadow/knowledge.h"

#include <algorithm>
#include <bit>
#include <functional>

namespace heddle::check {
namespace {

constexpr unsigned kWholeBlock = 32;

uint64_t key_of(uint64_t block, unsigned warp) { return block << 6 | warp; }

}  // namespace

// A node of a Patricia trie. A branch's keys agree with `key` above `bit`, and part there. A leaf has no bit.
struct Knowledge::Node {
  uint64_t key = 0;
  uint64_t bit = 0;
  std::array<Tree, 2> sides;
  Time time = 0;                     // the least of the lanes'
  std::unique_ptr<LaneTimes> lanes;  // unless they all have that

  [[nodiscard]] bool spans(uint64_t other) const { return (other ^ key) < std::max<uint64_t>(2 * bit, 1); }
  [[nodiscard]] unsigned side_of(uint64_t other) const { return (other & bit) != 0 ? 1 : 0; }
  [[nodiscard]] Time at(unsigned lane) const {
    return lanes != nullptr && lane != kEveryLane ? (*lanes)[lane] : time;
  }
};

Knowledge::Tree Knowledge::leaf(uint64_t key, const LaneTimes& times) {
  const auto [least, most] = std::ranges::minmax(times);
  return std::make_shared<Node>(
      Node{.key = key, .time = least, .lanes = least == most ? nullptr : std::make_unique<LaneTimes>(times)});
}

Knowledge Knowledge::of_block(uint64_t block, Time time) {
  return Knowledge(std::make_shared<Node>(Node{.key = key_of(block, kWholeBlock), .time = time}));
}

Knowledge Knowledge::of_warp(uint64_t block, unsigned warp, const LaneTimes& times) {
  return Knowledge(leaf(key_of(block, warp), times));
}

Time Knowledge::time_of(uint64_t key, unsigned lane) const {
  const Node* node = root_.get();
  while (node != nullptr && node->bit != 0) node = node->sides[node->side_of(key)].get();
  return node != nullptr && node->key == key ? node->at(lane) : 0;
}

bool Knowledge::covers(const Moment& moment) const {
  return moment.time < time_of(key_of(moment.block, moment.warp), moment.lane) ||
         moment.time < time_of(key_of(moment.block, kWholeBlock), 0);
}

Knowledge::Tree Knowledge::join_leaves(const Tree& a, const Tree& b) {
  if (a->lanes == nullptr && b->lanes == nullptr) return a->time >= b->time ? a : b;
  LaneTimes times;
  bool is_a = true;
  bool is_b = true;
  for (unsigned lane = 0; lane < device::kWarpSize; ++lane) {
    times[lane] = std::max(a->at(lane), b->at(lane));
    is_a &= times[lane] == a->at(lane);
    is_b &= times[lane] == b->at(lane);
  }
  if (is_a || is_b) return is_a ? a : b;
  return leaf(a->key, times);
}

// Of two equal nodes it always picks the same, so that trees which were built apart come to share theirs.
Knowledge::Tree Knowledge::join(const Tree& a, const Tree& b) {
  if (a == nullptr || a == b) return b;
  if (a->bit < b->bit || (a->bit == b->bit && std::less<>()(b.get(), a.get()))) return join(b, a);
  if (!a->spans(b->key)) {
    Node parent{.key = a->key, .bit = std::bit_floor(a->key ^ b->key)};
    parent.sides[parent.side_of(a->key)] = a;
    parent.sides[parent.side_of(b->key)] = b;
    return std::make_shared<Node>(std::move(parent));
  }
  if (a->bit == 0) return join_leaves(a, b);
  std::array<Tree, 2> sides;
  for (const unsigned side : {0U, 1U}) {
    if (a->bit == b->bit) {
      sides[side] = join(a->sides[side], b->sides[side]);
    } else {
      sides[side] = a->side_of(b->key) == side ? join(a->sides[side], b) : a->sides[side];
    }
  }
  if (sides == a->sides) return a;
  if (sides == b->sides) return b;
  return std::make_shared<Node>(Node{.key = a->key, .bit = a->bit, .sides = std::move(sides)});
}

}  // namespace heddle::check
