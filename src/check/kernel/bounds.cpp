#include "check/kernel/bounds.h"

#include <fmt/core.h>

#include <algorithm>

#include "jit/kernel.h"

namespace heddle::check {
namespace {

using device::Space;

Address offset_in_block(Address shared_address) { return device::in_block(shared_address, 0); }

bool may_be_from(const Sources& sources, uint32_t variable) {
  return sources.empty() || std::ranges::count(sources, variable, &Source::variable) != 0;
}

}  // namespace

std::optional<Target> Bounds::open(const WarpAccess& access, const Run& run) {
  std::shared_ptr<Region> region = watch_.memory.find(run.address);
  if (region == nullptr || !region->contains(run.address, run.bytes)) return std::nullopt;
  const Visit visit{watch_.serials.actor, cell_of(access, run),
                    watch_.number_of(access.warp().block().rank()), run.address};
  std::shared_ptr<Shadow> shadow = region->open(visit);
  if (shadow == nullptr) return std::nullopt;
  watch_.memory.check_birth(*region, visit);
  const Opened& opened = recent_[opened_++ % recent_.size()] = {
      {region->address, region->size}, std::move(region), std::move(shadow)};
  return Target{opened.region.get(), opened.shadow.get()};
}

Bounds::Extent Bounds::extent_of(const SharedVariable& variable) const {
  return {variable.start,
          variable.is_dynamic ? watch_.cluster->blocks()[0]->launch().dynamic_shared_bytes : variable.size};
}

// One function's array, if the address is known to be from it, and else all of the thread's stack.
Bounds::Extent Bounds::local_extent(const WarpAccess& access, unsigned lane) const {
  for (size_t level = access.split.depth; access.sources.size() == 1 && level-- > 0;) {
    const device::Activation& owner = access.split.calls[level];
    const auto& offsets = static_cast<const jit::CompiledRoutine*>(owner.routine)->locals.offsets;
    if (const auto found = offsets.find(access.sources[0].variable); found != offsets.end())
      return {owner.header().local_base + found->second, watch_.kernel().module.variables[found->first].size};
  }
  const device::Activation& call = access.split.top();
  const uint32_t base = call.header().local_base;
  const uint32_t start = access.split.calls[0].routine->local_bytes != 0 ? device::kLocalMargin : 0;
  return {start,
          std::max(base + call.routine->local_bytes, access.warp().dynamic_stack_tops()[lane]) - start};
}

bool Bounds::is_inside(const WarpAccess& access, const Run& run) {
  if (run.space == Space::Local)
    return local_extent(access, device::first_lane(run.lanes)).contains(run.address, run.bytes);
  if (run.space != Space::Shared) return true;
  if (device::rank_of(run.address) >= watch_.cluster->blocks().size()) return false;
  const Address offset = offset_in_block(run.address);
  for (const SharedVariable& variable : watch_.kernel().shared) {
    const Extent extent = extent_of(variable);
    if (!extent.contains(offset, run.bytes) || !may_be_from(access.sources, variable.variable)) continue;
    inside_[access.split.instruction % inside_.size()] = {&access.sources,
                                                          {run.address - offset + extent.start, extent.size}};
    return true;
  }
  if (!access.sources.empty()) return false;
  // Dynamic shared memory can be reached without naming it, as through a matrix descriptor.
  const SharedVariable dynamic{.start = watch_.kernel().layout.dynamic_shared_start, .is_dynamic = true};
  return is_reserved(offset + run.bytes - 1) || extent_of(dynamic).contains(offset, run.bytes);
}

const SharedVariable* Bounds::nearest_shared(Address address, const Sources& sources) const {
  const SharedVariable* nearest = nullptr;
  for (const SharedVariable& variable : watch_.kernel().shared) {
    if (may_be_from(sources, variable.variable) && (nearest == nullptr || variable.start <= address))
      nearest = &variable;
  }
  return nearest;
}

uint64_t Bounds::object_id(device::Pointer pointer, const Target& target) const {
  if (target.region != nullptr) return target.region->address;
  const SharedVariable* variable = nearest_shared(offset_in_block(pointer.address), {});
  return pointer.space == Space::Shared && variable != nullptr ? variable->start : 0;
}

Object Bounds::object_at(device::Pointer pointer) const {
  if (pointer.space == Space::Local) return {"a local variable"};
  if (pointer.space == Space::Global) {
    const std::shared_ptr<Region> region = watch_.memory.nearest(pointer.address);
    return region != nullptr ? Object{region->describe(), region->places()} : Object{"global memory"};
  }
  const SharedVariable* variable = nearest_shared(offset_in_block(pointer.address), {});
  if (variable == nullptr) return {"shared memory"};
  return {fmt::format("`{}`", source_name(watch_.kernel().module.variables[variable->variable]))};
}

}  // namespace heddle::check
