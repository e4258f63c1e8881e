#include "profile/model/trace/recorder.h"

#include <algorithm>
#include <cstring>

#include "device/block.h"
#include "profile/model/trace/probes.h"
#include "profile/model/trace/texels.h"

namespace heddle::profile::model {
namespace {

using device::Address;
using device::EachLane;
using device::kWarpSize;

// How far a warp may run ahead of the model.
constexpr uint64_t kMostWork = 256;
constexpr size_t kMostRequests = 256;

thread_local Recorder* current_recorder = nullptr;

// The address of each lane in a fragment, from that of the matrix.
void spread_fragment(const Site& site, uint64_t stride, LaneAddresses& lanes) {
  const Address start = lanes.of[device::first_lane(lanes.lanes)];
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const uint64_t row = site.rows != 0 ? lane % site.rows : lane / 4;
    const unsigned offset = (site.rows != 0 ? lane / site.rows : lane % 4) * site.bytes;
    lanes.of[lane] = start + row * stride + offset;
    if (offset >= std::max(site.row_bytes, site.bytes)) lanes.lanes &= ~device::lane_bit(lane);
  }
}

Broadcast broadcast_of(const Site& site, Target target) {
  if (site.is_atomic && !site.combines_lanes) return Broadcast::None;
  const bool may_pair = target == Target::Shared && site.shape == Site::Shape::Lanes && !site.is_store;
  return may_pair ? Broadcast::Pairs : Broadcast::Words;
}

}  // namespace

Recorder::Recorder(const device::Launch& launch, unsigned registers, AddressMap& addresses)
    : timing_(*launch.environment->spec.timing),
      memory_(launch.environment->memory),
      registers_(registers),
      addresses_(addresses),
      footprints_(timing_.shared.banks) {}

Recorder& Recorder::current() { return *current_recorder; }

// A turn may end with lanes that are about to meet, which takes one more.
device::Progress Recorder::record(device::Warp& warp, Trace& trace, Cycle clock) {
  current_recorder = this;
  trace.clear();
  trace_ = &trace;
  clock_ = clock;
  work_at_start_ = work;
  repeats_ = 0;
  round = {};
  const device::Progress progress = warp.block().resume(warp);
  if (progress == device::Progress::None || warp.can_run()) return progress;
  return std::max(progress, warp.block().resume(warp));
}

Tally& Recorder::tally_of(const ProbedFunction& function) {
  if (&function == last_function_) return *last_tally_;
  Tally*& tally = tally_by_function_[&function];
  if (tally == nullptr) {
    tally = &tallies_.emplace_back(function.analysis(), function.code(registers_, timing_), segments_);
    segments_ += tally->segments.size();
  }
  last_function_ = &function;
  last_tally_ = tally;
  return *tally;
}

void Recorder::enter(const ProbedFunction& function, uint32_t id, device::LaneMask lanes) {
  Tally& tally = tally_of(function);
  const Segment& segment = tally.code.segments[id];
  ++tally.segments[id].recorded;
  tally.segments[id].recorded_lanes += std::popcount(lanes);
  work += segment.size();
  if (is_skimming || segment.size() == 0) return;

  std::vector<Step>& steps = trace_->steps;
  const bool repeats = repeats_ > 0 && steps.back().segment == id && steps.back().tally == &tally &&
                       steps.back().lanes == lanes;
  repeats_ = segment.unrolled == id ? 0 : (repeats ? repeats_ + 1 : 1);
  steps.push_back({&tally, id, lanes, static_cast<uint32_t>(trace_->accesses.size())});
  trace_->accesses.resize(trace_->accesses.size() + segment.accesses);
  if (repeats_ == kUnrolling) {
    steps.resize(steps.size() - (kUnrolling - 1));
    steps.back().segment = segment.unrolled;
    repeats_ = 0;
  }
}

bool Recorder::is_ahead() const {
  return repeats_ == 0 && round.turns == 0 &&
         (work - work_at_start_ >= kMostWork || trace_->requests.size() >= kMostRequests);
}

// Those of the latest turn through the segment. Other lanes of the warp may have run since it began, and it
// may even have been timed.
Access* Recorder::accesses_of(Tally& tally, uint32_t segment) {
  for (size_t index = trace_->steps.size(); index-- > 0;) {
    const Step& step = trace_->steps[index];
    if (step.tally != &tally || tally.code.segments[step.segment].rolled != segment) continue;
    const unsigned turns_before = step.segment == segment ? 0 : kUnrolling - 1;
    return &trace_->accesses[step.first_access + turns_before * tally.code.segments[segment].accesses];
  }
  return nullptr;
}

// A generic access goes where its first lane does.
Target Recorder::read_addresses(const Site& site, const jit::Call& call, size_t operand, uint64_t stride) {
  const device::Lanes values = call.operand(operand);
  lanes_.lanes = call.lanes;
  lanes_.bytes = site.bytes;
  if (values.is_uniform()) {
    lanes_.of.fill(values.bits(0));
  } else {
    std::memcpy(lanes_.of.data(), values.data(), sizeof lanes_.of);
  }
  if (site.shape == Site::Shape::Rows && site.rows < kWarpSize)
    lanes_.lanes &= device::lane_bit(site.rows) - 1;
  if (site.shape == Site::Shape::Fragment) spread_fragment(site, stride, lanes_);
  if (lanes_.lanes == 0) return Target::None;

  const unsigned first = device::first_lane(lanes_.lanes);
  if (site.combines_lanes) {
    for (const unsigned lane : EachLane(lanes_.lanes & ~device::lane_bit(first)))
      lanes_.lanes &= lanes_.of[lane] == lanes_.of[first] ? ~device::lane_bit(lane) : ~0U;
  }
  const device::Space generic = device::specific({device::Space::Generic, lanes_.of[first]}).space;
  const bool is_generic = site.space == ptx::Space::Generic;
  if (site.space == ptx::Space::Shared || (is_generic && generic == device::Space::Shared)) {
    const bool is_own = call.warp.block().launch().cluster.volume() == 1 ||
                        device::rank_of(lanes_.of[first]) == call.warp.block().rank();
    return is_own ? Target::Shared : Target::RemoteShared;
  }
  if (site.space == ptx::Space::Local || (is_generic && generic == device::Space::Local))
    return Target::Local;
  return site.space == ptx::Space::Const ? Target::Constant : Target::Global;
}

void Recorder::access(const ProbedFunction& function, const Site& site, const jit::Call& call,
                      size_t operand) {
  if (is_skimming) return;
  Tally& tally = tally_of(function);
  Access* const accesses = accesses_of(tally, site.span);
  if (accesses == nullptr) return;
  Access& only = accesses[site.accesses[0].index];
  const unsigned lane = device::first_lane(call.lanes);
  if (site.shape == Site::Shape::Duration) {
    only.first_request = call.operand(operand).get<uint32_t>(lane);
    return;
  }
  if (site.shape == Site::Shape::Texels) {
    coalescer_.clear();
    add_texels(call, operand, coalescer_);
    only = cost_of(coalescer_);
    only.target = Target::Global;
    only.first_request = trace_->requests.size();
    for (const auto& line : coalescer_.lines())
      trace_->requests.push_back(line.request(line_of(line.number)));
    return;
  }

  uint64_t stride = site.row_bytes;
  if (site.shape == Site::Shape::Fragment && call.instruction.has_operand(2))
    stride = uint64_t{call.operand(2).get<uint32_t>(lane)} * ptx::bits_of(call.instruction.type()) / 8;
  const Target target = read_addresses(site, call, operand, stride);
  if (target == Target::None) return;
  const Pattern pattern(lanes_, target, broadcast_of(site, target));
  for (const Site::Access& which : site.accesses) {
    const int64_t offset = which.offset + static_cast<int64_t>(which.strides * stride);
    const Footprint& footprint = footprints_.of(pattern, offset);
    Access& access = accesses[which.index] = footprint.cost;
    add_requests(footprint, pattern.first() + offset, access);
    if (access.actual - access.ideal > tally.worst_waste[which.instruction] && target != Target::Local)
      keep_example(tally, site, which, pattern.moved_by(offset), access);
  }
  if (call.instruction.opcode == ptx::Opcode::CpAsync) add_copy_conflicts(call, only);
}

void Recorder::add_copy_conflicts(const jit::Call& call, Access& access) {
  LaneAddresses targets{.lanes = lanes_.lanes, .bytes = lanes_.bytes};
  for (const unsigned lane : call.each_lane()) targets.of[lane] = call.operand(0).get<uint32_t>(lane);
  const Access writes = footprints_.of(Pattern(targets, Target::Shared, Broadcast::Words), 0).cost;
  access.wavefronts = std::max(access.wavefronts, writes.actual);
  if (writes.actual > writes.ideal)
    access.actual += count_repeated_sectors(lanes_, targets, timing_.shared.banks);
}

void Recorder::add_requests(const Footprint& footprint, Address first, Access& access) {
  access.first_request = trace_->requests.size();
  for (const auto& [distance, request] : footprint.pieces) {
    trace_->requests.push_back(request);
    trace_->requests.back().line = access.target == Target::Local
                                       ? static_cast<uint32_t>(first) / 4 + distance
                                       : line_of(first / kLineBytes + distance);
  }
}

void Recorder::keep_example(Tally& tally, const Site& site, const Site::Access& which,
                            const LaneAddresses& lanes, const Access& access) {
  tally.worst_waste[which.instruction] = access.actual - access.ideal;
  report::WarpAccess& example = tally.examples[which.instruction] = {.is_store = site.is_store,
                                                                     .bytes_per_lane = lanes.bytes,
                                                                     .lanes = lanes.lanes,
                                                                     .actual = access.actual,
                                                                     .ideal = access.ideal};
  const bool is_shared = access.target == Target::Shared || access.target == Target::RemoteShared;
  Address lowest = UINT64_MAX;
  for (const unsigned lane : EachLane(lanes.lanes)) {
    const Address address = lanes.of[lane];
    example.addresses[lane] =
        is_shared ? address % (1U << device::kSharedOffsetBits)
                  : Address{line_of(address / kLineBytes)} * kLineBytes + address % kLineBytes;
    lowest = std::min(lowest, example.addresses[lane]);
  }
  for (const unsigned lane : EachLane(is_shared ? 0 : lanes.lanes))
    example.addresses[lane] -= lowest - lowest % kLineBytes;
}

void Recorder::add_to_copy(Address address, uint64_t bytes) {
  Event& copy = trace_->events.back();
  copy.bytes += bytes;
  if (is_skimming) return;
  if (copy.requests == 0) copy.first_request = trace_->requests.size();
  for (const Address end = address + bytes; address < end;) {
    const Address stop = std::min(end, device::align_up(address + 1, kLineBytes));
    const unsigned first = address % kLineBytes / kSectorBytes;
    const unsigned last = (stop - 1) % kLineBytes / kSectorBytes;
    trace_->requests.push_back({.line = line_of(address / kLineBytes),
                                .sectors = static_cast<Sectors>((2U << last) - (1U << first)),
                                .bytes = static_cast<uint8_t>(stop - address),
                                .lanes = kWarpSize});
    ++copy.requests;
    address = stop;
  }
}

}  // namespace heddle::profile::model
