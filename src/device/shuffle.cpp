#include "device/shuffle.h"

#include <fmt/core.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <variant>

#include "device/shuffled_queue.h"
#include "device/turns.h"
#include "support/diagnostics.h"

namespace heddle::device {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Lock = std::unique_lock<std::mutex>;

constexpr uint64_t kStepsInPoll = 256;
constexpr Clock::duration kPatienceWithHostFunction = 200ms;

thread_local ShuffledQueue* running_queue = nullptr;

class Shuffler final : public PacedScheduler {
 public:
  Shuffler(uint64_t seed, MakeSurroundings make_surroundings)
      : queue_(seed, make_surroundings), thread_(start_worker([this] { serve(); })) {}

  ~Shuffler() override {
    change([&] { is_closing_ = true; });
    thread_.join();
  }

  void submit(Launch launch) override {
    change([&] { arrivals_.emplace_back(std::move(launch)); });
  }

  void post(std::function<void()> task) override {
    change([&] { arrivals_.emplace_back(std::move(task)); });
  }

  void host_waits(const std::atomic<bool>& until) override {
    change([&] { awaited_.push_back(&until); });
  }

  void host_resumes(const std::atomic<bool>& until) override {
    Lock lock(mutex_);
    awaited_.erase(std::ranges::find(awaited_, &until));
    const uint64_t step = steps_;
    wait_for_rest(lock, [&] { return !is_stepping_ || steps_ != step; });
  }

  void host_polls() override {
    Lock lock(mutex_);
    const uint64_t end = last_granted_ = steps_ + kStepsInPoll;
    changed_.notify_all();
    wait_for_rest(lock, [&] {
      return steps_ >= end || (!is_stepping_ && !has_work() && host_functions_ == 0) || is_held_up();
    });
    last_granted_ = std::min(last_granted_, steps_);
  }

  void count_calls(int difference) override {
    const Lock lock(mutex_);
    calls_ += difference;
    last_call_ = Clock::now();
  }

  void host_can_watch() override {
    change([&] { patience_ = std::min<Clock::duration>(patience_, 1s); });
  }

  void count_host_functions(int difference) override {
    change([&] {
      host_functions_ += difference;
      held_until_ = Clock::now() + kPatienceWithHostFunction;
    });
  }

 private:
  void change(const auto& action) {
    const Lock lock(mutex_);
    action();
    changed_.notify_all();
  }

  [[nodiscard]] bool has_work() const { return !arrivals_.empty() || !is_queue_empty_; }
  [[nodiscard]] bool is_held() const { return host_functions_ != 0 && Clock::now() < held_until_; }
  [[nodiscard]] bool is_held_up() const {
    return host_functions_ != 0 && !is_held() && !has_work() && !is_stepping_;
  }

  void wait_for_rest(Lock& lock, const auto& condition) {
    while (!condition() || (is_held() && !is_stepping_)) changed_.wait_for(lock, 10ms);
  }

  [[nodiscard]] bool is_wanted() const {
    return steps_ < last_granted_ || std::ranges::any_of(awaited_, [](const auto* flag) { return !*flag; });
  }

  // A host that has once been silent for so long waits without calls, and will do so again.
  bool is_host_silent() {
    if (calls_ != 0 || Clock::now() < last_call_ + patience_) return false;
    patience_ = 1ms;
    return true;
  }

  void serve() {
    running_queue = &queue_;
    Lock lock(mutex_);
    while (!is_closing_) {
      if (!has_work()) {
        changed_.wait(lock);
      } else if (is_held() || !(is_wanted() || is_host_silent())) {
        changed_.wait_for(lock, std::min<Clock::duration>(patience_, 20ms));
      } else {
        step(lock);
      }
    }
  }

  void step(Lock& lock) {
    is_stepping_ = true;
    auto arrivals = std::exchange(arrivals_, {});
    lock.unlock();
    for (auto& each : arrivals) std::visit([&](auto& work) { queue_.add(std::move(work)); }, each);
    queue_.step();
    lock.lock();
    is_queue_empty_ = queue_.is_empty();
    is_stepping_ = false;
    ++steps_;
    if (steps_ >= last_granted_ || !has_work()) changed_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  ShuffledQueue queue_;  // the thread's own
  std::vector<std::variant<Launch, std::function<void()>>> arrivals_;
  bool is_queue_empty_ = true;
  bool is_stepping_ = false;
  bool is_closing_ = false;
  uint64_t steps_ = 0;
  uint64_t last_granted_ = 0;
  std::vector<const std::atomic<bool>*> awaited_;
  int calls_ = 0;
  int host_functions_ = 0;
  Clock::time_point last_call_ = Clock::now();
  Clock::time_point held_until_;
  Clock::duration patience_ = 10s;
  std::thread thread_;
};

}  // namespace

uint64_t parse_seed(const std::string& name, const std::string& text) {
  uint64_t seed = 0;
  if (llvm::StringRef(text).trim().getAsInteger(10, seed)) {
    throw Error(fmt::format("{} is `{}`, but must be a whole number, such as 1", name, text));
  }
  return seed;
}

std::unique_ptr<PacedScheduler> make_shuffler(uint64_t seed, MakeSurroundings make_surroundings) {
  return std::make_unique<Shuffler>(seed, make_surroundings);
}

bool should_pause() { return running_queue != nullptr && running_queue->should_pause(); }

}  // namespace heddle::device
