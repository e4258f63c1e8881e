#include "check/kernel/copies.h"

#include <cstring>

#include "device/async/mbarrier.h"

namespace heddle::check {
namespace {

using device::EachLane;
using device::Space;
using ptx::Opcode;

template <class T>
void move_to(std::vector<T>& to, std::vector<T>& from) {
  std::ranges::move(std::exchange(from, {}), std::back_inserter(to));
}

}  // namespace

void Copies::start() {
  noted_.clear();
  queues_.clear();
  mbarriers_.clear();
}

Copies::Groups& Copies::of(Queue queue, const device::Warp& warp) {
  return queues_[{queue, device::index_in_cluster(warp)}];
}

void Copies::note(const WarpAccess& access, const Run& run) {
  Cell cell = cell_of(access, run);
  cell.stamp = shared_stamp(access.warp().block().rank(), kPending);
  noted_.push_back({run.address, static_cast<uint32_t>(run.bytes), run.lanes, cell});
}

void Copies::hand_to(Queue queue, const jit::Call& call) {
  if (!noted_.empty()) of(queue, call.warp).add(call.lanes, {this, std::exchange(noted_, {})});
}

void Copies::hand_to(Address mbarrier, const jit::Call& call) {
  Cargo& cargo = mbarrier_at(mbarrier, call.warp).current;
  cargo.flights.push_back({this, std::exchange(noted_, {})});
  cargo.view.add(order_.contribution(call.warp, call.lanes));
}

void Copies::wait(Queue queue, const jit::Call& call, uint32_t spared) {
  waiter_ = &call;
  waiter_on_mbarrier_ = 0;
  of(queue, call.warp).land_groups(call.lanes, spared);
}

// A group is waited for by the lanes that started it, and an mbarrier by anyone.
void Copies::Flight::land(LaneMask lanes) const {
  const device::Warp& warp = owner->waiter_->warp;
  for (const Range& range : ranges) {
    Cell finisher = range.cell;
    if (owner->waiter_on_mbarrier_ != 0) {
      finisher.warp = warp.index();
      finisher.lane = device::first_lane(owner->waiter_on_mbarrier_);
      finisher.is_ramp = finisher.has_company = 0;
    }
    if ((range.lanes & ~lanes) == 0 || ((range.lanes & lanes) != 0 && range.cell.is_ramp == 0)) {
      owner->races_.complete(range.address, range.bytes, range.cell, warp, finisher);
      continue;
    }
    const uint32_t size = range.bytes / std::popcount(range.lanes);
    for (const unsigned lane : EachLane(range.lanes & lanes)) {
      const Address own = range.address + uint64_t{size} * (lane - device::first_lane(range.lanes));
      owner->races_.complete(own, size, range.cell, warp, finisher);
    }
  }
}

// The engine keeps the phase in the mbarrier's own bytes.
Copies::Mbarrier& Copies::mbarrier_at(Address address, device::Warp& warp) {
  Mbarrier& barrier = mbarriers_[address];
  std::byte* bytes =
      device::try_resolve(warp, {Space::Shared, address}, device::Mbarrier::kBytes, device::Access::Read);
  if (bytes == nullptr) return barrier;
  const unsigned parity = device::Mbarrier::parity_of(device::Mbarrier(bytes, 0).token());
  if (std::exchange(barrier.parity, parity) != parity) {
    barrier.completed.view.add(std::exchange(barrier.current.view, {}));
    move_to(barrier.completed.flights, barrier.current.flights);
    move_to(barrier.completed.copies, barrier.current.copies);
  }
  return barrier;
}

void Copies::run_on_mbarrier(const jit::Call& call, const Site& site, const jit::Operation& operation) {
  const ptx::Instruction& instruction = call.instruction;
  const device::Lanes addresses = call.operand(instruction.operands[0].is_address ? 0 : 1);
  std::vector<std::pair<Address, LaneMask>> named;
  for (const unsigned lane : call.each_lane()) {
    const Address address = addresses.get<uint32_t>(lane);
    if (named.empty() || named.back().first != address) named.emplace_back(address, 0);
    named.back().second |= device::lane_bit(lane);
  }
  for (const auto& [address, lanes] : named) prepare(call, site, address, lanes);
  operation.run(call);
  for (const auto& [address, lanes] : named) {
    Mbarrier& barrier = mbarrier_at(address, call.warp);
    if (instruction.opcode == Opcode::MbarrierReset)
      barrier = {.is_initialised = instruction.has_operand(1), .parity = barrier.parity};
    if (instruction.opcode == Opcode::MbarrierTest) observe(call, barrier, lanes & call.operand(0).mask());
  }
}

void Copies::prepare(const jit::Call& call, const Site& site, Address address, LaneMask lanes) {
  Mbarrier& barrier = mbarrier_at(address, call.warp);
  const Opcode opcode = call.instruction.opcode;
  if (opcode != Opcode::MbarrierReset && !barrier.is_initialised) {
    const PlaceId place = watch_.place_of(call.split, site, {});
    watch_.report({report::FindingKind::Barrier, place}, address, [&] {
      return report::Finding{
          .summary = "an mbarrier is used before it is initialised",
          .places = {watch_.place("use", call.warp, device::first_lane(lanes), place)},
          .advice = "Have one thread initialise it, and synchronise before any other uses it."};
    });
  }
  if (opcode == Opcode::MbarrierArrive || opcode == Opcode::MbarrierDrop)
    barrier.current.view.add(order_.contribution(call.warp, lanes));
  if (opcode == Opcode::CpAsyncArrive) {
    Groups& groups = of(Queue::SmallCopies, call.warp);
    barrier.current.copies.emplace_back(&groups, groups.added(), lanes);
  }
}

void Copies::observe(const jit::Call& call, Mbarrier& barrier, LaneMask lanes) {
  if (lanes == 0) return;
  Cargo& cargo = barrier.completed;
  if (!cargo.flights.empty() || !cargo.copies.empty()) {
    waiter_ = &call;
    waiter_on_mbarrier_ = lanes;
    for (const Flight& flight : std::exchange(cargo.flights, {})) flight.land(device::kAllLanes);
    for (const auto& [groups, count, whose] : std::exchange(cargo.copies, {}))
      groups->land_first(count, whose);
    cargo.view.known.add(order_.snapshot(call.warp, device::lane_bit(device::first_lane(lanes))));
  }
  order_.learn(call.warp, lanes, cargo.view);
}

}  // namespace heddle::check
