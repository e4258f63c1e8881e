#include "jit/analysis/frame_plan.h"

#include <map>
#include <ranges>
#include <set>

namespace heddle::jit {
namespace {

enum Area : uint8_t { kMasks, kScalars, kWords, kDoubleWords, kAreas };

constexpr uint32_t kSlotBytes[kAreas] = {4, 8, 4 * device::kWarpSize, 8 * device::kWarpSize};

// A slot is taken for a range of the sorted basic blocks.
struct Lifetime {
  BlockId first = UINT32_MAX;
  BlockId last = 0;

  void include(BlockId id) {
    first = std::min(first, id);
    last = std::max(last, id);
  }
  [[nodiscard]] bool is_empty() const { return first > last; }
};

struct Request {
  Lifetime lifetime;
  uint32_t* offset;
};

// Linear scan. Returns where the area ends.
uint32_t allocate(std::vector<Request>& requests, uint32_t start, uint32_t slot_bytes) {
  std::ranges::sort(requests, {}, [](const Request& request) { return request.lifetime.first; });
  std::multimap<BlockId, uint32_t> slots;  // by the last block that needs each
  uint32_t end = start;
  for (const Request& request : requests) {
    if (!slots.empty() && slots.begin()->first < request.lifetime.first) {
      *request.offset = slots.extract(slots.begin()).mapped();
    } else {
      *request.offset = std::exchange(end, end + slot_bytes);
    }
    slots.emplace(request.lifetime.last, *request.offset);
  }
  return end;
}

// For each block, the blocks that run while lanes wait at it.
std::vector<Lifetime> find_waits(const Graph& graph) {
  std::vector<Lifetime> waits(graph.blocks.size());
  for (BlockId id = 0; id < graph.blocks.size(); ++id) {
    for (const BlockId waiting : graph.blocks[id].waiting) waits[waiting].include(id);
  }
  return waits;
}

std::vector<Lifetime> find_lifetimes(const Graph& graph, const std::vector<Lifetime>& waits,
                                     size_t registers) {
  std::vector<Lifetime> lifetimes(registers);
  for (BlockId id = 0; id < graph.blocks.size(); ++id) {
    for (const RegisterId reg : graph.blocks[id].live_out) lifetimes[reg].include(id);
    for (const RegisterId reg : graph.blocks[id].live_in) {
      lifetimes[reg].include(id);
      if (!waits[id].is_empty()) lifetimes[reg].include(waits[id].first);
    }
  }
  return lifetimes;
}

// One segment passes control to another as if the warp had yielded.
std::vector<BlockId> find_resume_points(const Graph& graph, const Segments& segments) {
  std::set<BlockId> points{0};
  for (BlockId id = 0; id < graph.blocks.size(); ++id) {
    const BasicBlock& block = graph.blocks[id];
    if (block.may_yield()) points.insert(block.successors[0]);
    const auto note = [&](BlockId next) {
      if (is_block(next) && segments.of(next) != segments.of(id)) points.insert(next);
    };
    std::ranges::for_each(block.successors, note);
    std::ranges::for_each(block.waiting, note);
  }
  return {points.begin(), points.end()};
}

void list_live_scalars(const Graph& graph, const Shapes& shapes, FramePlan& plan) {
  for (const BlockId point : plan.resume_points) {
    std::set<uint32_t> offsets;
    IdSet blocks = graph.blocks[point].waiting;
    blocks.add(point);
    for (const BlockId id : blocks) {
      for (const RegisterId reg : graph.blocks[id].live_in) {
        if (!shapes.of_register(reg).is_varying)
          offsets.insert(plan.homes[reg].begin(), plan.homes[reg].end());
      }
    }
    plan.live_scalars.emplace_back(offsets.begin(), offsets.end());
  }
}

}  // namespace

FramePlan plan_frame(const Subject& subject, const Graph& graph, const Segments& segments,
                     const Shapes& shapes, const Shapes& converged) {
  FramePlan plan;
  plan.homes.resize(subject.registers.size());
  plan.converged_homes.resize(subject.registers.size());
  plan.waiting_masks.resize(graph.blocks.size());
  std::vector<Request> requests[kAreas];

  // A waiting mask is written as the block before is left, so each keeps a slot to itself.
  const std::vector<Lifetime> waits = find_waits(graph);
  for (BlockId id = 0; id < graph.blocks.size(); ++id) {
    if (!waits[id].is_empty()) requests[kMasks].push_back({{0, UINT32_MAX}, &plan.waiting_masks[id]});
  }
  const std::vector<Lifetime> lifetimes = find_lifetimes(graph, waits, plan.homes.size());
  const auto request = [&](RegisterId reg, const Shape& shape, std::vector<uint32_t>& home) {
    const unsigned bits = subject.register_bits(reg);
    if (lifetimes[reg].is_empty() || shape.has_known_base(bits)) return;
    const Area of_varying = bits == 1 ? kMasks : (bits == 32 ? kWords : kDoubleWords);
    home.resize(size_t{shape.has_free_rows() ? subject.rows() : 1} * (shape.overflow ? 2 : 1));
    for (uint32_t& offset : home)
      requests[shape.is_varying ? of_varying : kScalars].push_back({lifetimes[reg], &offset});
  };
  const auto differs = [&](RegisterId reg) { return converged.of_register(reg) != shapes.of_register(reg); };
  for (RegisterId reg = 0; reg < plan.homes.size(); ++reg) {
    request(reg, shapes.of_register(reg), plan.homes[reg]);
    if (differs(reg)) request(reg, converged.of_register(reg), plan.converged_homes[reg]);
  }

  device::FrameLayout& layout = plan.layout;
  layout.masks_end =
      device::align_up(allocate(requests[kMasks], sizeof(device::FrameHeader), kSlotBytes[kMasks]), 8);
  layout.scalars_end = device::align_up(allocate(requests[kScalars], layout.masks_end, kSlotBytes[kScalars]),
                                        device::kFrameAlignment);
  layout.words_end = allocate(requests[kWords], layout.scalars_end, kSlotBytes[kWords]);
  layout.size = allocate(requests[kDoubleWords], layout.words_end, kSlotBytes[kDoubleWords]);
  for (RegisterId reg = 0; reg < plan.homes.size(); ++reg) {
    if (!differs(reg)) plan.converged_homes[reg] = plan.homes[reg];
  }
  plan.resume_points = find_resume_points(graph, segments);
  list_live_scalars(graph, shapes, plan);
  return plan;
}

uint32_t peak_live_words(const ptx::Function& function, const Graph& graph) {
  const auto words_of = [&](RegisterId reg) { return Subject::kept_bits(function.registers[reg]) / 32; };
  uint32_t peak = 0;
  for (const BasicBlock& block : graph.blocks) {
    std::set<RegisterId> live;
    uint32_t words = 0;
    const auto use = [&](RegisterId reg) { words += live.insert(reg).second ? words_of(reg) : 0; };
    std::ranges::for_each(block.live_out, use);
    for (const Node& node : std::views::reverse(block.nodes)) {
      peak = std::max(peak, words);
      node.for_each_definition([&](RegisterId reg) { words -= live.erase(reg) * words_of(reg); });
      node.for_each_use(use);
    }
  }
  return peak;
}

}  // namespace heddle::jit
