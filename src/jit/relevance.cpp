#include "jit/relevance.h"

#include "jit/analysis/plan.h"
#include "jit/analysis/slice.h"
#include "jit/kernel.h"

namespace heddle::jit {
namespace {

using Parts = std::vector<device::FramePart>;

bool any_reads_clock(const ptx::Module& module, std::span<const uint32_t> functions) {
  return std::ranges::any_of(functions, [&](uint32_t index) {
    return std::ranges::any_of(module.functions[index].body, reads_clock);
  });
}

uint32_t slot_size(const device::FrameLayout& layout, uint32_t offset) {
  if (offset < layout.masks_end) return sizeof(device::LaneMask);
  if (offset < layout.scalars_end) return sizeof(uint64_t);
  return device::kWarpSize * (offset < layout.words_end ? sizeof(uint32_t) : sizeof(uint64_t));
}

// The header, where lanes wait, and the slice's registers that they or the resumed ones have live.
Parts parts_of(const Slice& slice, const Plan& plan, Version version, BlockId resumed) {
  const Graph& graph = plan.graph;
  Parts parts{{0, sizeof(device::FrameHeader)}};
  IdSet blocks = version == Version::General ? graph.blocks[resumed].waiting : IdSet{};
  for (const BlockId id : blocks) parts.push_back({plan.frame.waiting_masks[id], sizeof(device::LaneMask)});
  blocks.add(resumed);
  IdSet offsets;
  for (const BlockId id : blocks) {
    for (const RegisterId reg : graph.blocks[id].live_in) {
      if (!slice.registers[reg]) continue;
      for (const uint32_t offset : plan.homes_in(version)[reg]) offsets.add(offset);
    }
  }
  for (const uint32_t offset : offsets) parts.push_back({offset, slot_size(plan.frame.layout, offset)});
  return parts;
}

std::optional<Parts> find_parts(const CompiledRoutine& routine, uint32_t resume_point, bool is_called) {
  const CompiledKernel& kernel = routine.kernel;
  const ptx::Module& module = kernel.program.module();
  const std::span functions(kernel.layout.functions);
  Parts whole{{0, routine.frame.size}};
  if (kernel.layout.reach[functions[0]] == Reach::None) return whole;
  // A function's caller may use any of its results, and come back to the same place.
  if (is_called) return any_reads_clock(module, functions) ? std::nullopt : std::optional(whole);

  const Plan plan(routine.subject(), Tier::Final);
  const auto [version, resumed] = plan.resumed_at(resume_point);
  const std::optional<Slice> slice = slice_loop(plan.graph, resumed, plan.subject.registers.size());
  if (!slice) return whole;
  if (slice->reads_clock || (slice->calls && any_reads_clock(module, functions.subspan(1))))
    return std::nullopt;
  return parts_of(*slice, plan, version, resumed);
}

}  // namespace

const Parts* Relevance::of(const device::Split& split) {
  const CompiledRoutine& routine = CompiledRoutine::of(split);
  const uint32_t resume_point = split.top().header().resume_point;
  const auto [known, is_new] = known_.try_emplace({&routine, resume_point, split.depth > 1});
  if (is_new) known->second = find_parts(routine, resume_point, split.depth > 1);
  return known->second ? &*known->second : nullptr;
}

}  // namespace heddle::jit
