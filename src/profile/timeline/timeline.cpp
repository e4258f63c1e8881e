#include "profile/timeline/timeline.h"

#include <algorithm>
#include <cstring>

#include "driver/context.h"

namespace heddle::profile {
namespace {

using report::SpanKind;
using Source = driver::Submission::Source;

bool is_timed(const driver::EventRecord& record) {
  return record.event && (record.event->flags() & CU_EVENT_DISABLE_TIMING) == 0;
}

void delay_until(Job& job, double time) {
  job.end = std::max(job.end, time);
  job.drained = std::max(job.drained, time);
}

}  // namespace

Timeline::Timeline(const device::Spec& spec, unsigned gpus, report::ProfileWriter& log, HostClocks& clocks)
    : spec_(spec),
      timing_(*spec.timing),
      log_(log),
      clocks_(clocks),
      front_end_(timing_),
      cards_(gpus),
      links_(spec, cards_) {}

void Timeline::allocate(const driver::Allocation& allocation) {
  if (allocation.kind == driver::MemoryKind::Managed) residency_.add(allocation.address, allocation.bytes());
  if (allocation.origin != driver::Origin::Allocated && allocation.origin != driver::Origin::Registered)
    return;
  const bool is_pinned = allocation.kind == driver::MemoryKind::Pinned;
  clocks_.of_this_thread().now +=
      timing_.api.malloc_ns + (is_pinned ? allocation.size / timing_.api.pin_gbps : 0);
}

void Timeline::free(const driver::Allocation& allocation) {
  residency_.remove(allocation.address);
  if (allocation.origin == driver::Origin::Allocated) clocks_.of_this_thread().now += timing_.api.free_ns;
}

double Timeline::call_cost(const driver::Work& work) const {
  if (std::holds_alternative<driver::Copy>(work) || std::holds_alternative<driver::Fill>(work))
    return timing_.api.copy_ns;
  if (std::holds_alternative<driver::Compound>(work)) return timing_.launch.graph_call_ns;
  // Those without an event are the driver's own.
  if (const auto* record = std::get_if<driver::EventRecord>(&work))
    return record->event ? timing_.api.event_record_ns : 0;
  if (const auto* wait = std::get_if<driver::EventWait>(&work))
    return wait->event ? timing_.api.event_record_ns : 0;
  return timing_.launch.call_ns;
}

std::shared_ptr<Job> Timeline::submit(const driver::Submission& submission) {
  auto job = std::make_shared<Job>();
  job->gpu = submission.context.gpu().ordinal();
  job->source = submission.source;
  job->parent = std::static_pointer_cast<Job>(submission.parent);
  for (const driver::TaskPointer& task : submission.after)
    job->after.push_back(std::static_pointer_cast<Job>(task));
  if (job->parent) job->stream = job->parent->stream;
  if (submission.stream == nullptr) return job;

  if (submission.stream->kind() != driver::Stream::Kind::Legacy) job->stream = submission.stream->id();
  HostClock& clock = clocks_.of_this_thread();
  charge_host_faults(clock);
  clock.now += call_cost(submission.work);
  job->start = clock.now + front_end_.crossing();
  latest_ = clock.now;
  return job;
}

void Timeline::charge_host_faults(HostClock& clock) {
  for (const Transfer& transfer : residency_.take_back()) {
    const Booking booking = links_.migrate(clock.now, transfer, true);
    log_.add(report::Span{.kind = SpanKind::Migration,
                          .name = "page faults, " + transfer.direction(),
                          .start = booking.start,
                          .end = booking.end,
                          .gpu = static_cast<uint32_t>(transfer.from),
                          .bytes = transfer.bytes});
    clock.now = clock.call_start = booking.end;
  }
}

void Timeline::wait_for(std::span<const driver::TaskPointer> tasks) {
  HostClock& clock = clocks_.of_this_thread();
  clock.now = std::max(clock.now, clock.call_start + timing_.api.synchronize_ns);
  for (const driver::TaskPointer& task : tasks) {
    if (task) clock.now = std::max(clock.now, static_cast<const Job&>(*task).drained + front_end_.crossing());
  }
  latest_ = clock.now;
  residency_.lend_to_host();
}

void Timeline::return_from(const Job& job) {
  if (!job.has_ended) return;
  HostClock& clock = clocks_.of_this_thread();
  if (job.holds_host) clock.now = std::max(clock.now, job.end - front_end_.crossing());
  clock.note_queued(job.end);
}

double Timeline::end_seen_by(const Job& job, const Job& before) const {
  return before.end +
         (before.stream != job.stream || before.gpu != job.gpu ? timing_.launch.stream_wait_ns : 0);
}

void Timeline::start(Job& job, const driver::Work& work) {
  if (job.source == Source::Node) job.start = job.parent->start;
  if (job.source == Source::Child) job.start = job.parent->start + timing_.launch.latency_ns;
  if (job.source == Source::Tail) job.start = job.parent->end + timing_.launch.interval_ns;
  for (const auto& before : std::exchange(job.after, {})) {
    job.start = std::max(job.start, end_seen_by(job, *before));
    job.drained = std::max(job.drained, before->drained);
  }
  if (std::holds_alternative<driver::Compound>(work)) job.start += front_end_.graph_start();
  delay_until(job, job.start);
}

void Timeline::end(Job& job, const driver::Work& work, const Job* awaited) {
  if (awaited != nullptr) delay_until(job, end_seen_by(job, *awaited));
  place(job, work);
  job.has_ended = true;
  if (const auto parent = std::exchange(job.parent, nullptr)) {
    delay_until(*parent, job.end);
    parent->drained = std::max(parent->drained, job.drained);
  }
}

void Timeline::place(Job& job, const driver::Work& work) {
  if (job.prefetch) migrate(job, job.prefetch->address, job.prefetch->size, job.prefetch->to, false);
  if (const auto* copy = std::get_if<driver::Copy>(&work)) place_copy(job, *copy);
  if (const auto* fill = std::get_if<driver::Fill>(&work)) place_fill(job, *fill);
  if (const auto* call = std::get_if<driver::LibraryCall>(&work)) {
    place_compute(job, estimate_load(call->cost, spec_),
                  {.kind = SpanKind::Library,
                   .name = std::string(call->name),
                   .bytes = static_cast<uint64_t>(call->cost.bytes),
                   .operations = call->cost.operations});
  }
  if (const auto* record = std::get_if<driver::EventRecord>(&work); record != nullptr && is_timed(*record))
    delay_until(job, job.drained + timing_.launch.event_ns);
  if (std::holds_alternative<driver::HostCall>(work)) {
    occupy(job, {{job.drained, job.drained + timing_.launch.latency_ns}},
           {.kind = SpanKind::HostFunction, .name = "host function"});
  }
}

Location Timeline::locate(const driver::Region& region, const Job& job) const {
  if (!region.kind) return kPageable;
  if (region.kind == driver::MemoryKind::Managed) return residency_.find(region.address);
  if (region.kind == driver::MemoryKind::Pinned) return kPinned;
  return region.context != nullptr ? region.context->gpu().ordinal() : static_cast<Location>(job.gpu);
}

void Timeline::place_copy(Job& job, const driver::Copy& copy) {
  if (copy.extent.empty()) return;
  const Transfer transfer{locate(copy.source, job), locate(copy.destination, job), copy.extent.volume()};
  job.holds_host = transfer.is_staged();
  occupy(job, links_.copy(job.end, transfer),
         {.kind = SpanKind::Copy,
          .name = (transfer.is_pageable() ? "pageable copy, " : "copy, ") + transfer.direction(),
          .bytes = transfer.bytes,
          .is_pageable = transfer.is_pageable()});
}

void Timeline::place_fill(Job& job, const driver::Fill& fill) {
  if (fill.extent.empty()) return;
  const auto gpu = static_cast<Location>(job.gpu);
  const uint64_t bytes = fill.extent.volume();
  residency_.move(fill.destination.address, bytes, gpu);  // what is overwritten need not travel
  const Location where = locate(fill.destination, job);
  occupy(job, where >= 0 ? links_.fill(job.end, where, bytes) : links_.copy(job.end, {gpu, where, bytes}),
         {.kind = SpanKind::Fill, .name = "fill", .bytes = bytes});
}

void Timeline::place_kernel(Job& job, const device::Launch& launch, const KernelOutcome& outcome) {
  // The kernel is taken to touch managed memory from each pointer among its arguments on.
  for (size_t at = 0; at + sizeof(device::Address) <= launch.parameters.size();
       at += sizeof(device::Address)) {
    device::Address pointer = 0;
    std::memcpy(&pointer, &launch.parameters[at], sizeof pointer);
    migrate(job, pointer, std::max<uint64_t>(outcome.bytes_touched, 1), static_cast<Location>(job.gpu), true);
  }
  const report::Span span{
      .kind = SpanKind::Kernel, .measurement = outcome.measurement, .is_repeat = outcome.is_repeat};
  if (!outcome.has_waited) return place_compute(job, outcome.load, span);
  const double end = std::max(job.end + outcome.load.nanoseconds, latest_) + timing_.launch.interval_ns;
  occupy(job, {{job.end, end}, front_end_.kernel_drain()}, span);
}

void Timeline::place_compute(Job& job, const Load& load, report::Span span) {
  const double interval =
      job.source == Source::Node ? timing_.launch.graph_node_ns : timing_.launch.interval_ns;
  occupy(job, {book_kernel(cards_[job.gpu], job.end, interval, load), front_end_.kernel_drain()},
         std::move(span));
}

void Timeline::migrate(Job& job, device::Address start, uint64_t size, Location to, bool by_faults) {
  for (const Transfer& transfer : residency_.move(start, size, to)) {
    occupy(job, links_.migrate(job.end, transfer, by_faults),
           {.kind = by_faults ? SpanKind::Migration : SpanKind::Copy,
            .name = (by_faults ? "page faults, " : "prefetch, ") + transfer.direction(),
            .bytes = transfer.bytes});
  }
}

void Timeline::occupy(Job& job, const Booking& booking, report::Span span) {
  job.start = span.start = booking.start;
  job.end = span.end = latest_ = booking.end;
  job.drained = booking.end + booking.drain;
  span.gpu = job.gpu;
  span.lane = lanes_.try_emplace(job.stream, lanes_.size()).first->second;
  log_.add(span);
}

}  // namespace heddle::profile
