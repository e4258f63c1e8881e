#include "check/kernel/undefined.h"

#include <fmt/core.h>

#include "jit/kernel.h"

namespace heddle::check {
namespace {

using device::EachLane;
using device::kWarpSize;
using device::Space;

constexpr Taint kNeverWritten = undefined_bytes(4);

uint32_t within_block(Address address) { return address % (1U << device::kSharedOffsetBits); }

std::string_view describe(Use use) {
  constexpr std::string_view kUses[] = {"decides a branch", "decides an address",
                                        "goes into a result in global memory"};
  return kUses[static_cast<size_t>(use)];
}

std::string_view role_of(Use use) {
  constexpr std::string_view kRoles[] = {"branch", "address", "write"};
  return kRoles[static_cast<size_t>(use)];
}

std::string advice_for(Space space) {
  if (space == Space::Global) return "cudaMalloc does not clear memory. Write it first, or call cudaMemset.";
  if (space == Space::Local) return "Give the variable a value before reading it.";
  return "Shared memory starts with whatever an earlier block left. Write each element before any thread "
         "reads it.";
}

}  // namespace

void Undefined::start() {
  const auto blocks = watch_.cluster->blocks();
  const jit::KernelLayout& layout = watch_.kernel().layout;
  shared_.resize(blocks.size());
  for (std::vector<Taint>& words : shared_) {
    words.assign((layout.dynamic_shared_start - layout.static_shared_bytes) / 4, 0);
    words.resize(blocks[0]->state().shared_bytes / 4, kNeverWritten);
  }
  local_.resize(blocks.size() * blocks[0]->warps().size());
  for (std::vector<Taint>& words : local_) words.clear();
}

TaintedWords Undefined::words(const device::Warp& warp, device::Pointer pointer, unsigned lane) {
  if (pointer.space == Space::Shared) return {shared_[device::rank_of(pointer.address)].data(), 1};
  std::vector<Taint>& words = local_[device::index_in_cluster(warp)];
  words.resize(size_t{warp.local_bytes()} / 4 * kWarpSize);
  return {words.data() + lane, kWarpSize};
}

void Undefined::enter(const jit::Call& call) {
  const uint32_t base = call.split.top().header().local_base;
  for (const auto& [index, offset] : jit::CompiledRoutine::of(call.split).locals.offsets) {
    const ptx::Variable& variable = watch_.kernel().module.variables[index];
    if (variable.space != ptx::Space::Local) continue;
    for (const unsigned lane : call.each_lane())
      words(call.warp, {Space::Local}, lane).fill(base + offset, variable.size, kNeverWritten);
  }
}

void Undefined::copy_local(const device::Warp& warp, LaneMask lanes, uint32_t to, uint32_t from,
                           uint32_t bytes) {
  const uint32_t step = (to | from | bytes) % 4 == 0 ? 4 : 1;
  for (const unsigned lane : EachLane(lanes)) {
    const TaintedWords own = words(warp, {Space::Local}, lane);
    for (uint32_t done = 0; done < bytes; done += step) own.set(to + done, step, own.get(from + done, step));
  }
}

bool Undefined::may_be_undefined(const WarpAccess& access, const Run& run, bool was_defined) {
  if (run.space == Space::Global) return !was_defined;
  if (run.space != Space::Shared) return run.space == Space::Local;
  return words(access.warp(), {run.space, run.address}, 0)
      .may_be_undefined(within_block(run.address), run.bytes);
}

Taint Undefined::read(const WarpAccess& access, const Run& run, const Target& target, unsigned lane,
                      uint32_t offset, unsigned size) {
  const device::Pointer pointer{run.space, access.address_in_space(lane) + offset};
  const Taint taint = run.space == Space::Global
                          ? static_cast<Taint>(target.shadow->undefined_bytes(pointer.address, size))
                                << kTaintShift
                          : words(access.warp(), pointer, lane).get(within_block(pointer.address), size);
  if (!is_undefined(taint)) return 0;
  if ((taint & kOrigin) != 0) return taint;
  // Uses name their first lane, so this does too.
  Origin& origin = origins_[access.place];
  if (origin.warp != &access.warp() || lane <= origin.lane) origin = {pointer, &access.warp(), lane};
  return taint | access.place;
}

void Undefined::define(const device::Warp& warp, const Run& run) {
  if (run.space == Space::Shared)
    words(warp, {run.space, run.address}, 0).fill(within_block(run.address), run.bytes, 0);
  if (run.space != Space::Local) return;
  const uint32_t size = run.is_ramp ? run.bytes / std::popcount(run.lanes) : run.bytes;
  uint32_t address = run.address;
  for (const unsigned lane : EachLane(run.lanes)) {
    words(warp, {Space::Local}, lane).fill(address, size, 0);
    address += run.is_ramp ? size : 0;
  }
}

void Undefined::write(const WarpAccess& access, const Run& run, const Target& target, unsigned lane,
                      uint32_t offset, unsigned size, Taint taint) {
  const device::Pointer pointer{run.space, access.address_in_space(lane) + offset};
  if (!is_undefined(taint & undefined_bytes(size)) || run.space == Space::Param) return;
  if (run.space != Space::Global) {
    words(access.warp(), pointer, lane).set(within_block(pointer.address), size, taint);
  } else if ((taint & kComputed) != 0) {
    report(access.warp(), lane, access.place, taint, Use::Store);
  } else {
    target.shadow->set_undefined_bytes(pointer.address, size, taint >> kTaintShift);
  }
}

Taint Undefined::of_absent_lane(const jit::Call& call, PlaceId place) {
  origins_[place] = {{Space::Generic, 0}, &call.warp, device::first_lane(call.lanes)};
  return kUndefinedBytes | kComputed | place;
}

void Undefined::report(const device::Warp& warp, unsigned lane, PlaceId place, Taint taint, Use use) {
  const auto first = static_cast<PlaceId>(taint & kOrigin);
  const Origin& origin = origins_[first];
  // Thrust's merges compare what lies past a partial tile, and drop the outcome.
  if (watch_.kernel().is_of_library && origin.pointer.space == Space::Shared && use == Use::Branch) return;
  const bool is_shuffled = origin.pointer.space == Space::Generic;
  const auto kind = is_shuffled ? report::FindingKind::Barrier : report::FindingKind::Uninitialized;
  watch_.report({kind, first}, bounds_.object_id(origin.pointer, {}), [&] {
    report::Finding finding{
        .places = {watch_.place(is_shuffled ? "shuffle" : "read", *origin.warp, origin.lane, first),
                   watch_.place(std::string(role_of(use)), warp, lane, place)}};
    if (is_shuffled) {
      finding.summary = fmt::format("a value shuffled from a lane that took no part {}", describe(use));
      finding.advice =
          "Read only from lanes that are in the mask and run the shuffle; have the idle ones join with a "
          "neutral value.";
      return finding;
    }
    const Object object = bounds_.object_at(origin.pointer);
    finding.summary = fmt::format("a value from {} that was never written {}", object.name, describe(use));
    finding.advice = advice_for(origin.pointer.space);
    std::ranges::copy(object.places, std::back_inserter(finding.places));
    return finding;
  });
}

}  // namespace heddle::check
