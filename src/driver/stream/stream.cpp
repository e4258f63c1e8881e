#include "driver/stream/stream.h"

#include <algorithm>
#include <iterator>

#include "driver/context.h"
#include "driver/graph/capture.h"
#include "driver/module/function.h"
#include "driver/observer.h"
#include "driver/pace.h"

namespace heddle::driver {
namespace {

// A program that is this far ahead waits, which bounds the queue's memory. The card's queue is shorter.
constexpr size_t kLongestQueue = 16384;

bool host_waits_for(const Work& work, Call call) {
  if (call == Call::StreamOrdered) return false;
  const bool synchronous = call == Call::Synchronous;
  if (const auto* copy = std::get_if<Copy>(&work)) {
    if (copy->extent.empty()) return false;
    const auto from = copy->source.kind;
    const auto to = copy->destination.kind;
    if (!to || (to == MemoryKind::Pinned && (!from || from == to))) return true;
    return synchronous && (from != MemoryKind::Device || to != MemoryKind::Device);
  }
  if (const auto* fill = std::get_if<Fill>(&work)) {
    return synchronous && !fill->extent.empty() && fill->destination.kind != MemoryKind::Device;
  }
  return synchronous;
}

// A synchronous copy is also ordered with the work of the contexts whose device memory it touches.
std::vector<Context*> other_contexts(const Copy& copy, const Context& own) {
  std::vector<Context*> others;
  for (const Region* region : {&copy.source, &copy.destination}) {
    if (region->kind == MemoryKind::Device && region->context != nullptr && region->context != &own) {
      others.push_back(region->context);
    }
  }
  return others;
}

// Refuses work that only a node of a graph may do.
void check_outside_graph(const Work& work) {
  if (const auto* copy = std::get_if<Copy>(&work))
    require(!copy->source.is_planned && !copy->destination.is_planned);
  if (const auto* fill = std::get_if<Fill>(&work)) require(!fill->destination.is_planned);
  const auto* kernel = std::get_if<KernelLaunch>(&work);
  if (kernel != nullptr && kernel->function->resources().launches_graphs) {
    throw Refusal(CUDA_ERROR_NOT_SUPPORTED, "a kernel that calls cudaGraphLaunch can only run in a graph.");
  }
}

int clamp_priority(const Context& context, int priority) {
  return std::clamp(priority, context.gpu().spec().greatest_stream_priority, 0);
}

}  // namespace

Stream::Stream(Context& context, Kind kind, int priority)
    : Object(&context),
      group_(context.streams()),
      kind_(kind),
      priority_(clamp_priority(context, priority)) {}

template <class Streams>
void Stream::enqueue_wait_for(Streams& other) {
  const std::vector<TaskPointer> tasks = other.last_tasks();
  for (auto& marker : other.pending()) enqueue(EventWait{nullptr, std::move(marker)}, false, nullptr);
  if (!tasks.empty()) enqueue(EventWait{}, false, &tasks);
}

void Stream::submit(Work work, Call call) {
  if (capture_work(*this, work)) return;
  check_outside_graph(work);
  const bool wait_is_promised = host_waits_for(work, call);
  bool wait = wait_is_promised;
  std::vector<Context*> others;
  if (auto* copy = std::get_if<Copy>(&work)) {
    if (call == Call::Asynchronous && !wait && !copy->source.kind) {
      // The source must be read before this returns. With nothing ahead, the copy itself does that.
      wait = group_.is_idle() && pace() == nullptr;
      if (!wait) copy->stage();
    }
    if (call == Call::Synchronous) others = other_contexts(*copy, context());
  }
  for (Context* other : others) enqueue_wait_for(*other->streams().legacy());
  if (pace() != nullptr && std::holds_alternative<HostCall>(work)) pace()->host_can_watch();
  driver::bind(work);
  const std::vector<TaskPointer> none;
  const TaskPointer task = enqueue(std::move(work), wait, &none);
  if (task && wait_is_promised) group_.host_waited({task}, this);
  for (Context* other : others) other->streams().legacy()->enqueue_wait_for(*this);
  if (wait_is_promised) context().report_to_host();
}

void Stream::on_close() { abandon_capture(*this); }

TaskPointer Stream::mark() {
  const std::vector<TaskPointer> none;
  return enqueue(EventWait{}, false, &none);
}

TaskPointer Stream::enqueue(Work work, bool wait, const std::vector<TaskPointer>* also_after) {
  std::list<Item> added;
  added.push_back({std::move(work)});
  const Item* first = nullptr;
  TaskPointer task;
  std::shared_ptr<Marker> end;
  {
    const std::lock_guard lock(group_.mutex_);
    const bool was_idle = items_.empty();
    follow_implicitly();
    if (observer != nullptr && also_after != nullptr) {
      task = added.front().task = add_task(added.front().work, *also_after);
    }
    items_.splice(items_.end(), added);
    if (was_idle) {
      place_among_busy_ = group_.busy_.insert(group_.busy_.end(), shared_from_this());
      first = &items_.front();
    }
    if (wait || items_.size() >= kLongestQueue) end = tail();
  }
  run(first, wait);
  if (end) end->wait();
  return task;
}

void Stream::follow_implicitly() {
  if (this == group_.gate_.get()) return;
  follow(*group_.gate_);
  if (kind_ == Kind::Blocking) follow(*group_.legacy_);
  if (kind_ != Kind::Legacy) return;
  for (const auto& other : group_.busy_) {
    if (other->kind_ == Kind::Blocking) follow(*other);
  }
}

void Stream::follow(Stream& other) {
  if (other.items_.empty() || std::exchange(other.items_.back().last_follower, id()) == id()) return;
  items_.push_back({EventWait{nullptr, other.tail()}});
}

std::shared_ptr<Marker> Stream::tail() {
  auto& end = items_.back().end;
  if (!end) end = std::make_shared<Marker>();
  return end;
}

void Stream::run(const Item* item, bool caller_waits) {
  while (item != nullptr && start(item->work, context(), *this, item->task, caller_waits))
    item = finish_front();
}

void Stream::complete() {
  // The stream may be gone once its last item has ended.
  if (const Item* next = finish_front()) run(next, false);
}

// Returns the next item, or null if the stream has become idle.
const Stream::Item* Stream::finish_front() {
  std::shared_ptr<Stream> self;
  std::list<Item> finished;
  const Item* next = nullptr;
  {
    const std::lock_guard lock(group_.mutex_);
    finished.splice(finished.end(), items_, items_.begin());
    if (items_.empty()) {
      self = std::move(*place_among_busy_);
      group_.busy_.erase(place_among_busy_);
    } else {
      next = &items_.front();
    }
  }
  const auto end = std::move(finished.front().end);
  finished.clear();
  if (end) end->reach();
  return next;
}

// What a wait for this stream waits for.
std::vector<std::shared_ptr<Marker>> Stream::pending() {
  std::vector<std::shared_ptr<Marker>> markers;
  const std::lock_guard lock(group_.mutex_);
  if (!items_.empty()) markers.push_back(tail());
  if (kind_ != Kind::Legacy) return markers;
  for (const auto& other : group_.busy_) {
    if (other->kind_ == Kind::Blocking) markers.push_back(other->tail());
  }
  return markers;
}

bool Stream::query() {
  forbid_capture(*this);
  check_unsafe_call();
  const std::vector<TaskPointer> tasks = last_tasks();
  if (!pending().empty()) {
    let_work_run();
    return false;
  }
  // The group remembers them, since the program may ignore the answer.
  if (observer != nullptr) observer->host_waited(tasks);
  context().report_to_host();
  return true;
}

void Stream::synchronize() {
  forbid_capture(*this);
  check_unsafe_call();
  std::vector<TaskPointer> tasks = last_tasks();
  for (const auto& marker : pending()) marker->wait();
  group_.host_waited(std::move(tasks), this);
  context().report_to_host();
}

CUstreamAttrValue Stream::attribute(CUstreamAttrID which) const {
  CUstreamAttrValue value{};
  switch (which) {
    case CU_LAUNCH_ATTRIBUTE_PRIORITY: value.priority = priority_; break;
    case CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY:
      value.priority = -1;
      break;  // unset, which its type cannot say

    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP: value.memSyncDomainMap = {0, 1}; break;
    case CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW:
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN: break;
    default: refuse();
  }
  const std::lock_guard lock(group_.mutex_);
  const auto set = attributes_.find(which);
  return set == attributes_.end() ? value : set->second;
}

void Stream::set_attribute(CUstreamAttrID which, const CUstreamAttrValue& value) {
  static_cast<void>(attribute(which));
  if (which == CU_LAUNCH_ATTRIBUTE_PRIORITY) {
    priority_ = clamp_priority(context(), value.priority);
    return;
  }
  const std::lock_guard lock(group_.mutex_);
  attributes_[which] = value;
}

void StreamGroup::open(Context& context) {
  const std::lock_guard lock(mutex_);
  legacy_ = std::make_shared<Stream>(context, Stream::Kind::Legacy, 0);
  gate_ = std::make_shared<Stream>(context, Stream::Kind::NonBlocking, 0);
}

std::shared_ptr<Stream> StreamGroup::legacy() { return legacy_; }

bool StreamGroup::is_idle() const {
  const std::lock_guard lock(mutex_);
  return busy_.empty();
}

std::vector<std::shared_ptr<Marker>> StreamGroup::pending() {
  std::vector<std::shared_ptr<Marker>> markers;
  const std::lock_guard lock(mutex_);
  for (const auto& stream : busy_) markers.push_back(stream->tail());
  return markers;
}

void StreamGroup::wait() {
  std::vector<TaskPointer> tasks = last_tasks();
  drain();
  host_waited(std::move(tasks), nullptr);
}

void StreamGroup::drain() {
  for (const auto& marker : pending()) marker->wait();
}

std::shared_ptr<Stream> StreamGroup::join() {
  auto joiner = std::make_shared<Stream>(legacy_->context(), Stream::Kind::NonBlocking, 0);
  joiner->enqueue_wait_for(*this);
  return joiner;
}

void StreamGroup::await(const std::shared_ptr<Event>& event) { gate_->submit(EventWait{event}); }

}  // namespace heddle::driver
