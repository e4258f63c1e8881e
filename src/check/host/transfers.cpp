#include "check/host/transfers.h"

namespace heddle::check {
namespace {

using device::Access;
using device::Address;
using driver::Extent;
using driver::Place;

bool is_packed(const Place& place, const Extent& extent) {
  return (extent.height == 1 || place.pitch == extent.width) &&
         (extent.depth == 1 || place.slice_pitch == extent.width * extent.height);
}

// Calls visit(to, from, size) for each row, or once if no bytes lie between the rows.
void for_each_run(const Place& to, const Place& from, const Extent& extent, const auto& visit) {
  if (extent.empty()) return;
  if (is_packed(to, extent) && is_packed(from, extent))
    return visit(to.address, from.address, extent.volume());
  for (size_t z = 0; z < extent.depth; ++z) {
    for (size_t y = 0; y < extent.height; ++y) {
      visit(to.address + y * to.pitch + z * to.slice_pitch,
            from.address + y * from.pitch + z * from.slice_pitch, extent.width);
    }
  }
}

struct Follower {
  const ActivityPointer& by;
  Ledger& ledger;
  Memory& memory;

  // Pageable memory has no shadow.
  [[nodiscard]] bool is_watched(const driver::Region& region, Access access) const {
    return region.kind && ledger.check_allocated(region.address, access, *by);
  }

  void operator()(const driver::Copy& copy) const {
    const bool reads = is_watched(copy.source, Access::Read);
    const bool writes = is_watched(copy.destination, Access::Write);
    for_each_run(copy.destination, copy.source, copy.extent, [&](Address to, Address from, uint64_t size) {
      if (reads) memory.access(by, from, size, Access::Read);
      if (!writes) return;
      memory.access(by, to, size, Access::Write);
      if (reads) memory.copy_definedness(to, from, size);
    });
  }

  void operator()(const driver::Fill& fill) const {
    if (!is_watched(fill.destination, Access::Write)) return;
    for_each_run(fill.destination, fill.destination, fill.extent,
                 [&](Address to, Address, uint64_t size) { memory.access(by, to, size, Access::Write); });
  }

  // These are for signalling, so they race with nothing.
  void operator()(const driver::WordOperation& operation) const {
    const bool writes = operation.action == driver::WordOperation::Action::Write;
    if (is_watched(operation.word, writes ? Access::Write : Access::Read) && writes) {
      memory.define(operation.word.address, operation.word.span);
    }
  }

  void operator()(const auto& /*other*/) const {}
};

}  // namespace

void follow_transfer(const driver::Work& work, const ActivityPointer& by, Ledger& ledger, Memory& memory) {
  std::visit(Follower{by, ledger, memory}, work);
}

}  // namespace heddle::check
