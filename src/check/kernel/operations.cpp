// The checks of operations: collectives, asynchronous copies, matrices and calls. Where working out an
// operation's addresses is most of its job, the checker listens to the engine instead.
#include <cstring>

#include "check/kernel/cluster_checker.h"
#include "jit/ops/reduction.h"

namespace heddle::check {
namespace {

using device::Access;
using device::EachLane;
using device::Space;
using ptx::Modifier;
using ptx::Opcode;
using Queue = Copies::Queue;

constexpr uint8_t kRowShift = 4;

uint32_t spared_groups(const jit::Call& call) {
  return call.operand(0).get<uint32_t>(device::first_lane(call.lanes));
}

}  // namespace

void ClusterChecker::operate(const Site& site, const jit::Call& call, const jit::Operation& operation) {
  switch (call.instruction.opcode) {
    case Opcode::Atom:
    case Opcode::Red: return update(site, call, operation);
    case Opcode::BarWarpSync:
    case Opcode::Shfl:
    case Opcode::Vote:
    case Opcode::Match:
    case Opcode::Redux:
    case Opcode::Elect: return collective(site, call, operation);
    case Opcode::Ldmatrix:
    case Opcode::Stmatrix:
    case Opcode::WmmaLoad:
    case Opcode::WmmaStore: return move_matrix(site, call, operation);
    case Opcode::MbarrierReset:
    case Opcode::MbarrierBytes:
    case Opcode::MbarrierArrive:
    case Opcode::MbarrierDrop:
    case Opcode::MbarrierTest:
    case Opcode::CpAsyncArrive: return use_mbarrier(site, call, operation);
    case Opcode::BulkCopy:
    case Opcode::TensorCopy:
    case Opcode::StAsync: listen(call, operation); return bulk_copy(site, call);
    case Opcode::Wgmma:
      listen(call, operation);
      order_.of(call.warp).synchronize(call.lanes, true);
      for (const Touch& touch : touches_)
        replay(site, call, touch, {.is_async = true, .is_async_proxy = true});
      return copies_.hand_to(Queue::Products, call);
    case Opcode::Call:
    case Opcode::TensorMapReplace:
    case Opcode::TensorMapPublish:
      listen(call, operation);
      for (const Touch& touch : touches_) {
        if (touch.access == Access::Read) continue;
        if (touch.pointer.space == Space::Global) watch_.memory.define(touch.pointer.address, touch.size);
        undefined_.define(call.warp, {touch.pointer.space, touch.pointer.address, touch.size,
                                      device::lane_bit(touch.lane)});
      }
      return;
    case Opcode::CpAsync: small_copy(site, call); break;
    case Opcode::CpAsyncCommit: copies_.commit(Queue::SmallCopies, call); break;
    case Opcode::CpAsyncWait:
      if (!call.instruction.has_operand(0)) copies_.commit(Queue::SmallCopies, call);
      copies_.wait(Queue::SmallCopies, call, call.instruction.has_operand(0) ? spared_groups(call) : 0);
      break;
    case Opcode::BulkCommit: copies_.commit(Queue::BulkStores, call); break;
    case Opcode::BulkWait: copies_.wait(Queue::BulkStores, call, spared_groups(call)); break;
    case Opcode::WgmmaCommit: copies_.commit(Queue::Products, call); break;
    case Opcode::WgmmaWait: copies_.wait(Queue::Products, call, spared_groups(call)); break;
    case Opcode::ClusterArrive: barriers_.arrive_in_cluster(call); break;
    default: break;
  }
  operation.run(call);
}

void ClusterChecker::collective(const Site& site, const jit::Call& call, const jit::Operation& operation) {
  const Opcode opcode = call.instruction.opcode;
  WarpOrder& warp = order_.of(call.warp);
  for_each_member_set(watch_, call, site, [&](LaneMask members) {
    opcode == Opcode::BarWarpSync ? warp.synchronize(members, (call.warp.live() & ~members) == 0)
                                  : warp.meet(members);
    if (opcode == Opcode::Shfl || opcode == Opcode::Redux) pass_taints(site, call, operation, members);
  });
  operation.run(call);
}

void ClusterChecker::pass_taints(const Site& site, const jit::Call& call, const jit::Operation& operation,
                                 LaneMask members) {
  const device::Lanes given = call.values[site.taints];
  const device::Lanes taken = call.values[site.taints + 1];
  std::array<Taint, device::kWarpSize> taints{};
  Taint most = 0;
  for (const unsigned lane : EachLane(call.lanes)) {
    taints[lane] = given.get<Taint>(lane);
    if (device::has_lane(members, lane)) most = std::max(most, taints[lane]);
  }
  if (call.instruction.opcode == Opcode::Redux || (members == device::kAllLanes && !is_undefined(most))) {
    for (const unsigned lane : EachLane(members))
      taken.set(lane, is_undefined(most) ? most | kUndefinedBytes | kComputed : 0);
    return;
  }
  const Taint absent = undefined_.of_absent_lane(call, watch_.place_of(call.split, site, {}));
  for (const unsigned lane : EachLane(~call.lanes)) taints[lane] = absent;

  // The shuffle itself moves them, given the taints in place of its data.
  std::vector<device::ValueSlot> slots(call.values.slots, call.values.slots + call.values.count);
  std::array<std::array<Taint, device::kWarpSize>, 8> values{};
  for (size_t index = 0; index < slots.size(); ++index) {
    const bool is_data = index == call.instruction.operands[2].first;
    for (const unsigned lane : EachLane(slots[index].is_destination ? 0 : device::kAllLanes))
      values[index][lane] = is_data ? taints[lane] : call.values[index].get<uint32_t>(lane);
    slots[index].area = device::ValueSlot::Area::Scratch;
    slots[index].offset = index * sizeof values[0];
    slots[index].stride = slots[index].bytes = slots[index].bytes == 0 ? 0 : sizeof(Taint);
  }
  operation.run({call.instruction,
                 call.warp,
                 call.split,
                 members,
                 {slots.data(), slots.size(), nullptr, reinterpret_cast<std::byte*>(values.data())}});
  for (const unsigned lane : EachLane(members)) taken.set(lane, values[0][lane]);
}

void ClusterChecker::record_all(WarpAccess& access, const auto& runs) {
  bounds_.admit(access, runs, [&](const Run& run, const Target& target) {
    access.is_pending = access.traits.is_async && run.space == Space::Shared;
    record(access, run, target);
    if (access.is_pending) copies_.note(access, run);
    if (access.traits.writes) undefined_.define(access.warp(), run);
  });
}

void ClusterChecker::small_copy(const Site& site, const jit::Call& call) {
  const auto size = call.operand(2).get<uint32_t>(device::first_lane(call.lanes));
  if (size != 4 && size != 8 && size != 16) return;
  const auto shift = static_cast<uint8_t>(std::countr_zero(size));
  WarpAccess write = access_of(site, call, {.size_shift = shift, .writes = true, .is_async = true});
  write.set_addresses(call.operand(0), Space::Shared);
  record_all(write, Runs(write));
  copies_.hand_to(Queue::SmallCopies, call);
  if (bounds_.has_refused) return;

  WarpAccess read = access_of(site, call, {.size_shift = shift, .is_async = true}, 1);
  read.set_addresses(call.operand(1), Space::Global);
  const auto copy = [&](const Run& run, const Target& target) {
    if (!undefined_.may_be_undefined(read, run, record(read, run, target))) return;
    for (const unsigned lane : EachLane(run.lanes)) {
      for (uint32_t offset = 0; offset < read.size; offset += 4) {
        const unsigned bytes = std::min<uint64_t>(read.size - offset, 4);
        undefined_.write(write, run_of_lane(write, lane), {}, lane, offset, 4,
                         undefined_.read(read, run, target, lane, offset, bytes));
      }
    }
  };
  // Zeros stand in for the bytes that a lane does not read.
  for (const unsigned lane : EachLane(call.instruction.has_operand(3) ? call.lanes : 0)) {
    const device::Lanes limit = call.operand(3);
    read.size = limit.is_predicate() ? (limit.get<bool>(lane) ? 0 : size) : limit.get<uint32_t>(lane);
    if (read.size >= size) continue;
    read.lanes &= ~device::lane_bit(lane);
    if (read.size != 0) bounds_.admit(read, std::array{run_of_lane(read, lane)}, copy);
  }
  read.size = size;
  bounds_.admit(read, Runs(read), copy);
}

// Each write to shared memory is followed by the mbarrier that it signals.
void ClusterChecker::bulk_copy(const Site& site, const jit::Call& call) {
  const Traits traits{.is_async = true, .is_async_proxy = true};
  const bool reduces = jit::combine_of(call.instruction).has_value();
  const bool stores_globally = call.instruction.space() == ptx::Space::Global;
  for (size_t index = 0; index < touches_.size(); ++index) {
    const Touch& touch = touches_[index];
    Traits own = traits;
    if (touch.access == Access::Write && reduces) own.strength = Strength::Atomic;
    // Only the other block can tell when a copy to it has read its source.
    own.is_async = touch.access == Access::Write || stores_globally || touch.pointer.space != Space::Shared;
    replay(site, call, touch, own, touch.access == Access::Write ? 0 : 1);
    if (touch.pointer.space == Space::Shared && touch.access == Access::Write)
      copies_.hand_to(touches_[++index].pointer.address, call);
    if (index + 1 == touches_.size() || touches_[index + 1].lane != touch.lane)
      copies_.hand_to(Queue::BulkStores,
                      {call.instruction, call.warp, call.split, device::lane_bit(touch.lane), call.values});
  }
}

// The whole warp moves a matrix, so which lane touches which element is not the program's concern.
void ClusterChecker::move_matrix(const Site& site, const jit::Call& call, const jit::Operation& operation) {
  const Opcode opcode = call.instruction.opcode;
  WarpOrder& warp = order_.of(call.warp);
  warp.synchronize(call.lanes, true);
  if (opcode == Opcode::WmmaLoad || opcode == Opcode::WmmaStore) {
    listen(call, operation);
    for (const Touch& touch : touches_) replay(site, call, touch, {});
  } else {
    const bool writes = opcode == Opcode::Stmatrix;
    WarpAccess access = access_of(site, call, {.size_shift = kRowShift, .writes = writes});
    access.set_addresses(call.operand(writes ? 0 : 1), site.space);
    access.lanes &=
        device::kAllLanes >> (device::kWarpSize - 8 * call.instruction.operands[writes ? 1 : 0].count);
    record_all(access, Runs(access));
    operation.run(call);
  }
  warp.synchronize(call.lanes, true);
}

// Initialising one is a plain write, which must be ordered before all that uses it.
void ClusterChecker::use_mbarrier(const Site& site, const jit::Call& call, const jit::Operation& operation) {
  const bool is_reset = call.instruction.opcode == Opcode::MbarrierReset;
  WarpAccess access = access_of(site, call, {.size_shift = 3, .writes = is_reset});
  access.set_addresses(call.operand(call.instruction.operands[0].is_address ? 0 : 1), site.space);
  bounds_.admit(access, Runs(access), [&](const Run& run, const Target& target) {
    if (run.space != Space::Shared) return;
    if (!is_reset) return races_.glance(access, run);
    races_.add(access, run, target);
    undefined_.define(call.warp, run);
  });
  copies_.run_on_mbarrier(call, site, operation);
}

void ClusterChecker::listen(const jit::Call& call, const jit::Operation& operation) {
  touches_.clear();
  bounds_.has_refused = false;
  is_listening_ = true;
  operation.run(call);
  is_listening_ = false;
}

void ClusterChecker::replay(const Site& site, const jit::Call& call, const Touch& touch, Traits traits,
                            size_t which) {
  traits.size_shift = kRowShift;
  traits.writes = touch.access == Access::Write;
  WarpAccess access = access_of(site, call, traits, which);
  access.lanes = device::lane_bit(touch.lane);
  access.size = touch.size;
  access.addresses[touch.lane] = to_generic(touch.pointer);
  record_all(access, std::array{run_of_lane(access, touch.lane)});
}

}  // namespace heddle::check
