#include "check/kernel/cluster_checker.h"

namespace heddle::check {
namespace {

using device::FaultKind;
using ptx::Opcode;
using report::FindingKind;

std::optional<FindingKind> kind_of(FaultKind fault, Opcode opcode) {
  const bool is_barrier = (opcode >= Opcode::BarSync && opcode <= Opcode::BarRed) ||
                          (opcode >= Opcode::MbarrierReset && opcode <= Opcode::MbarrierTest);
  switch (fault) {
    case FaultKind::MisalignedAddress: return FindingKind::Misaligned;
    case FaultKind::IllegalAddress:
    case FaultKind::InvalidAddressSpace:
    case FaultKind::StackOverflow: return FindingKind::OutOfBounds;
    case FaultKind::InvalidProgramCounter: return FindingKind::HostPointer;
    case FaultKind::LaunchFailure: return is_barrier ? FindingKind::Barrier : FindingKind::OutOfBounds;
    case FaultKind::IllegalInstruction:
      return is_barrier ? std::optional(FindingKind::Barrier) : std::nullopt;
    default: return std::nullopt;
  }
}

}  // namespace

void ClusterChecker::start(device::Cluster& cluster, const Serials& serials, LockLog& locks) {
  if (watch_.start(cluster, serials)) bounds_.forget();
  order_.start(cluster, serials.first + watch_.number_of(0) % serials.count);
  races_.start();
  undefined_.start();
  flags_.start();
  locks_.start(locks);
  barriers_.start();
  copies_.start();
  is_listening_ = bounds_.has_refused = false;
}

void ClusterChecker::run(const Site& site, const jit::Call& call, const jit::Operation& operation) {
  switch (site.role) {
    case Site::Role::Operation: return operate(site, call, operation);
    case Site::Role::Load: {
      WarpAccess access = access_of(site, call, site.traits);
      access.set_addresses(call.values[0], site.space);
      return load(site, call, access, 1);
    }
    case Site::Role::Store: return store(site, call);
    case Site::Role::BeforeStrongLoad: {
      WarpAccess access = access_of(site, call, site.traits);
      access.set_addresses(call.values[0], site.space);
      strong_addresses_ = access.addresses;
      strong_lanes_ = 0;
      return bounds_.admit(access, Runs(access),
                           [&](const Run& run, const Target&) { strong_lanes_ |= run.lanes; });
    }
    case Site::Role::AfterStrongLoad: {
      WarpAccess access = access_of(site, call, site.traits);
      access.addresses = strong_addresses_;
      access.lanes = strong_lanes_;
      return load(site, call, access, 0);
    }
    case Site::Role::Use: {
      const unsigned lane = device::first_lane(call.lanes);
      return undefined_.report(call.warp, lane, watch_.place_of(call.split, site, {}),
                               call.values[0].get<Taint>(lane), site.use);
    }
    case Site::Role::Fence: return fence(site, call);
    case Site::Role::Turn: return barriers_.note_turn(site, call);
    case Site::Role::Entry: return undefined_.enter(call);
    case Site::Role::AfterClusterWait: return barriers_.leave_in_cluster(call);
  }
}

void ClusterChecker::barrier_completed(const device::Block& block, unsigned id,
                                       const device::Barrier& barrier) {
  barriers_.complete(block, id, barrier);
  locks_.forget();
}

// The probes have explained most faults already, in more detail than the engine can.
void ClusterChecker::faulted(const device::Warp& warp, const device::Fault& fault) {
  const device::Split& split = warp.current();
  const Opcode opcode = instruction_at(split, split.instruction).opcode;
  const std::optional<FindingKind> kind = kind_of(fault.kind(), opcode);
  if (!kind || (kind == FindingKind::OutOfBounds && bounds_.has_refused)) return;
  if (fault.kind() == FaultKind::LaunchFailure && kind == FindingKind::OutOfBounds && barriers_.check_exits())
    return;
  const PlaceId place = watch_.kernel().places.intern(split, split.instruction, {});
  watch_.report({*kind, place}, 0, [&] {
    return report::Finding{
        .summary = fault.what(),
        .places = {watch_.place(opcode == Opcode::Ld ? "read" : (opcode == Opcode::St ? "write" : "at"), warp,
                                fault.lane(), place)},
        .advice = kind == FindingKind::Misaligned
                      ? "A pointer cast to a wider type needs that type's alignment."
                      : ""};
  });
}

}  // namespace heddle::check
