#include "driver/stream/event.h"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>

#include "driver/context.h"
#include "driver/graph/capture.h"
#include "driver/observer.h"
#include "driver/pace.h"
#include "driver/platform.h"

namespace heddle::driver {

// How many times the processes that share an event have recorded it, and the last record that was reached.
class Event::Counters {
 public:
  struct Values {
    std::atomic<uint64_t> recorded;
    std::atomic<uint64_t> reached;
  };

  explicit Counters(SharedFile file) : file_(std::move(file)) {
    require(file_.size() == sizeof(Values));
    values_ = reinterpret_cast<Values*>(file_.map(nullptr));
  }
  ~Counters() { munmap(values_, sizeof(Values)); }
  Counters(const Counters&) = delete;
  Counters& operator=(const Counters&) = delete;

  [[nodiscard]] SharedFile::Name name() const { return file_.name(); }
  [[nodiscard]] uint64_t recorded() const { return values_->recorded; }
  [[nodiscard]] bool has_reached(uint64_t number) const { return values_->reached >= number; }

  // Counts a record, and publishes it when the marker is reached.
  static void track(const std::shared_ptr<Counters>& counters, Marker& marker) {
    const auto publish = [counters, number = ++counters->values_->recorded] {
      uint64_t reached = counters->values_->reached;
      while (reached < number && !counters->values_->reached.compare_exchange_weak(reached, number)) {
      }
    };
    if (!marker.then(publish)) publish();
  }

 private:
  SharedFile file_;
  Values* values_ = nullptr;
};

Event::Event(Context& context, unsigned flags) : Object(&context), flags_(flags) {
  require((flags & ~unsigned{CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING | CU_EVENT_INTERPROCESS}) == 0);
  require((flags & CU_EVENT_INTERPROCESS) == 0 || (flags & CU_EVENT_DISABLE_TIMING) != 0);
}

Event::Event(Context& context, const SharedFile::Name& name)
    : Event(context, CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING) {
  counters_ = std::make_shared<Counters>(SharedFile::open(name));
  require(name.process != getpid(), CUDA_ERROR_INVALID_CONTEXT);
}

std::shared_ptr<Marker> Event::record() {
  auto marker = std::make_shared<Marker>();
  const std::lock_guard lock(mutex_);
  captured_ = nullptr;
  if (counters_) {
    Counters::track(counters_, *marker);
    own_latest_ = marker;
  } else {
    latest_ = marker;
  }
  return marker;
}

std::shared_ptr<Marker> Event::latest() {
  const std::lock_guard lock(mutex_);
  if (counters_) follow_other_processes();
  return latest_;
}

TaskPointer Event::task_behind(const Marker* marker) {
  const std::lock_guard lock(mutex_);
  if (marker != nullptr && marker->task) return marker->task;
  return own_latest_ && own_latest_->is_reached() ? own_latest_->task : nullptr;
}

void Event::tell_waited(const Marker* marker) {
  if (observer == nullptr) return;
  if (const TaskPointer task = task_behind(marker)) observer->host_waited({&task, 1});
}

std::shared_ptr<const CapturedPoint> Event::captured() {
  const std::lock_guard lock(mutex_);
  return captured_;
}

void Event::set_captured(std::shared_ptr<const CapturedPoint> point) {
  const std::lock_guard lock(mutex_);
  captured_ = std::move(point);
}

void Event::follow_other_processes() {
  const uint64_t number = counters_->recorded();
  if (counters_->has_reached(number)) {
    latest_ = nullptr;
  } else if (std::exchange(latest_number_, number) != number) {
    latest_ = std::make_shared<Marker>();
    platform().watcher.post([counters = counters_, marker = latest_, number, context = owner()] {
      if (!counters->has_reached(number) && context->is_running()) return false;
      marker->reach();
      return true;
    });
  }
}

bool Event::query() {
  forbid_captured(*this);
  check_unsafe_call();
  const auto marker = latest();
  if (marker && !marker->is_reached()) {
    let_work_run();
    return false;
  }
  tell_waited(marker.get());
  context().report_to_host();
  return true;
}

void Event::synchronize() {
  forbid_captured(*this);
  check_unsafe_call();
  const auto marker = latest();
  if (marker) marker->wait();
  tell_waited(marker.get());
  context().report_to_host();
}

float Event::milliseconds_since(Event& start) {
  forbid_captured(start, false);
  forbid_captured(*this, false);
  const auto first = start.latest();
  const auto last = latest();
  require(
      first && last && ((flags_ | start.flags_) & CU_EVENT_DISABLE_TIMING) == 0 && owner() == start.owner(),
      CUDA_ERROR_INVALID_HANDLE);
  if (!first->is_reached() || !last->is_reached()) {
    let_work_run();
    refuse(CUDA_ERROR_NOT_READY);
  }
  if (observer != nullptr) {
    observer->host_waited(std::array{first->task, last->task});
    if (const auto modelled = observer->milliseconds_between(first->task, last->task)) return *modelled;
  }
  return std::chrono::duration<float, std::milli>(last->time() - first->time()).count();
}

SharedFile::Name Event::share() {
  require((flags_ & CU_EVENT_INTERPROCESS) != 0, CUDA_ERROR_INVALID_HANDLE);
  if (pace() != nullptr) pace()->host_can_watch();
  const std::lock_guard lock(mutex_);
  if (!counters_) {
    counters_ = std::make_shared<Counters>(SharedFile::create(sizeof(Counters::Values)));
    if (latest_) Counters::track(counters_, *latest_);
    own_latest_ = latest_;
  }
  return counters_->name();
}

}  // namespace heddle::driver
