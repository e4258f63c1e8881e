#include "check/kernel/heap.h"

#include <fmt/core.h>

namespace heddle::check {
namespace {

// The card's allocator spends more than this on each allocation, so no program runs out here that would not
// there.
constexpr uint64_t kGap = 64;

PlaceId caller(Watch& watch, const device::Warp& warp) {
  const device::Split& split = warp.current();
  return watch.place_of(split, site_at(split, split.instruction), {});
}

}  // namespace

device::Address KernelHeap::allocate(Watch& watch, const device::Warp& warp, unsigned lane, uint64_t size,
                                     uint64_t alignment) {
  device::Heap& heap = warp.block().environment().heap;
  const uint64_t padded = std::max(size, size + kGap);
  const std::lock_guard lock(mutex_);
  device::Address address = heap.allocate(padded, alignment);
  if (address == 0) {
    std::erase_if(quarantine_, [&](const auto& entry) {
      const auto& [owner, region] = entry;
      if (owner == &heap && watch.memory.find(region->address) == region) heap.free(region->address);
      return owner == &heap;
    });
    address = heap.allocate(padded, alignment);
  }
  if (address == 0) return 0;
  watch.memory.add({.address = address,
                    .size = std::max<uint64_t>(size, 1),
                    .kind = Allocation::Kind::Heap,
                    .made_in_kernel = std::make_shared<report::Place>(
                        watch.place("allocated", warp, lane, caller(watch, warp)))});
  return address;
}

bool KernelHeap::free(Watch& watch, const device::Warp& warp, unsigned lane, device::Address address) {
  const PlaceId place = caller(watch, warp);
  const std::lock_guard lock(mutex_);
  const std::shared_ptr<Region> region = watch.memory.find(address);
  if (region != nullptr && region->address == address && region->kind == Allocation::Kind::Heap &&
      !region->is_freed()) {
    region->close(nullptr, watch.place("freed", warp, lane, place));
    watch.memory.free(address, nullptr);
    quarantine_.emplace_back(&warp.block().environment().heap, region);
    return true;
  }
  watch.report({report::FindingKind::InvalidFree, place}, 0, [&] {
    report::Finding finding{
        .summary = fmt::format("free of {:#x}, which is in no allocation", address),
        .places = {watch.place("free", warp, lane, place)},
        .advice = "A kernel may free only what malloc returned in a kernel, and only once."};
    if (region == nullptr) return finding;
    const Memory::Whereabouts where = Memory::locate(address, *region);
    finding.summary = where.is_freed ? fmt::format("{} is freed twice", region->describe())
                                     : "free of an address " + where.words;
    std::ranges::copy(where.places, std::back_inserter(finding.places));
    return finding;
  });
  return false;
}

void KernelHeap::report_leaks(const Memory& memory, Findings& findings) {
  for (const std::shared_ptr<Region>& region : memory.live_regions()) {
    if (region->made_in_kernel == nullptr) continue;
    findings.add({.kind = report::FindingKind::Leak,
                  .summary = fmt::format("{} is never freed", region->describe()),
                  .places = {*region->made_in_kernel},
                  .advice = "Call free on it in a kernel. It outlives the kernel that allocated it."});
  }
}

}  // namespace heddle::check
