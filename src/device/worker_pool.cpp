// The scheduling policy of a plain run: a thread for each core, fed by a RunQueue.
#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "device/inquiry.h"
#include "device/launch.h"
#include "device/run_queue.h"
#include "device/turns.h"

namespace heddle::device {
namespace {

using Clock = std::chrono::steady_clock;
using Lock = std::unique_lock<std::mutex>;

// How long an idle worker stays awake. Waking one costs about as much.
constexpr auto kIdleSpin = std::chrono::microseconds(100);

// When no cluster has finished for so long, a worker asks whether any ever will, and again at twice the time.
constexpr auto kFirstInquiry = std::chrono::milliseconds(250);
constexpr unsigned kMostDoublings = 5;

// What a worker did with one piece of work.
struct Outcome {
  uint64_t finished = 0;
  Progress stepped_aside = Progress::None;
  std::optional<Failure> failure;
};

// Runs the work until it is done or a cluster steps aside, which is then left in work.parked. `spare`
// keeps a cluster's storage from one piece of work to the next.
void run_clusters(Work& work, std::unique_ptr<Cluster>& spare, Outcome& outcome, Inquiry* inquiry) {
  const auto run = [&](Cluster& cluster) {
    return inquiry != nullptr ? inquiry->run(cluster) : cluster.run();
  };
  const Launch& launch = work.grid->launch;
  if (work.parked != nullptr) {
    const Clock::time_point start = Clock::now();
    outcome.stepped_aside = run(*work.parked);
    launch.kernel->note_time(Clock::now() - start);
    if (outcome.stepped_aside != Progress::None) return;
    spare = std::move(work.parked);
    outcome.finished = 1;
    return;
  }
  if (spare == nullptr) spare = std::make_unique<Cluster>();
  spare->prepare(launch);
  const Clock::time_point start = Clock::now();
  for (; work.first < work.end && !launch.environment->stopped.load(std::memory_order_relaxed);
       ++outcome.finished) {
    spare->start(work.first, work.end);
    outcome.stepped_aside = run(*spare);
    outcome.finished += spare->index() - work.first;
    work.first = spare->index() + 1;
    if (outcome.stepped_aside != Progress::None) {
      work.parked = std::move(spare);
      break;
    }
  }
  const std::chrono::nanoseconds spent = Clock::now() - start;
  const uint64_t each = spent.count() / std::max<uint64_t>(outcome.finished, 1);
  launch.kernel->nanoseconds_per_cluster.store(std::clamp<uint64_t>(each, 1, UINT32_MAX),
                                               std::memory_order_relaxed);
  launch.kernel->note_time(spent);
}

Outcome perform(Work& work, std::unique_ptr<Cluster>& spare, Inquiry* inquiry) {
  const uint64_t clusters = work.parked != nullptr ? 1 : work.end - work.first;
  Outcome outcome;
  auto failure =
      attempt(*work.grid->launch.environment, [&] { run_clusters(work, spare, outcome, inquiry); });
  if (!failure) return outcome;
  if (inquiry != nullptr) inquiry->close();
  spare.reset();
  return {clusters, Progress::None, std::move(failure)};
}

// Stops the context of the first parked cluster.
void fail_stuck(const std::deque<Work>& parked) {
  Grid& first = *parked.front().grid;
  std::vector<Cluster*> stuck;
  std::map<const Grid*, uint64_t> started;
  for (const Work& work : parked) {
    if (work.grid->launch.environment != first.launch.environment) continue;
    stuck.push_back(work.parked.get());
    ++started[work.grid.get()];
  }
  std::ranges::sort(stuck, {}, [](const Cluster* each) {
    return std::pair(each->blocks()[0]->launch().grid_id, each->index());
  });
  uint64_t unstarted = 0;
  for (const auto& [grid, count] : started)
    unstarted += (grid->clusters - grid->finished - count) * grid->launch.cluster.volume();
  first.failure = declare_deadlock(stuck, unstarted);
  first.launch.environment->stopped = true;
}

class WorkerPool final : public Scheduler {
 public:
  WorkerPool(unsigned workers, MakeSurroundings make_surroundings)
      : size_(workers), make_surroundings_(make_surroundings), queue_(workers) {}

  ~WorkerPool() override {
    {
      const Lock lock(mutex_);
      is_closing_ = true;
    }
    wake_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  void submit(Launch launch) override {
    auto grid = std::make_shared<Grid>(Grid{.launch = std::move(launch)});
    const Lock lock(mutex_);
    queue_.add(std::move(grid));
    // A worker that submits is about to look for work itself, with the data still in its cache.
    if (current_pool != this) recruit();
  }

  void post(std::function<void()> task) override {
    const Lock lock(mutex_);
    tasks_.push_back(std::move(task));
    if (current_pool != this) recruit();
  }

 private:
  static inline thread_local const WorkerPool* current_pool = nullptr;

  // Gets one more worker to look at the queue.
  void recruit() {
    if (idle_ > calls_) {
      ++calls_;
      if (spinning_ < calls_) wake_.notify_one();
    } else if (threads_.size() < size_ && !is_closing_) {
      start_thread();
    }
  }

  void start_thread() {
    try {
      threads_.push_back(start_worker([this, index = threads_.size()] { serve(index); }));
    } catch (const std::system_error&) {
      if (threads_.empty()) throw;
      size_ = threads_.size();  // the host allows no more
    }
  }

  void serve(unsigned index) {
    current_pool = this;
    std::unique_ptr<Cluster> spare;
    Lock lock(mutex_);
    while (!is_closing_) {
      if (!is_held_ && !tasks_.empty()) {
        run_task(lock);
      } else if (std::optional<Work> work = is_held_ ? std::nullopt : queue_.take(index); !work) {
        rest(lock);
      } else if (work->parked != nullptr && is_inquiry_due()) {
        inquire(lock, std::move(*work), spare);
      } else {
        run_work(lock, std::move(*work), spare, nullptr);
      }
    }
  }

  void share_and_unlock(Lock& lock) {
    if (!is_held_ && (!tasks_.empty() || queue_.has_work())) recruit();
    lock.unlock();
  }

  void run_task(Lock& lock) {
    std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    share_and_unlock(lock);
    std::exchange(task, nullptr)();
    lock.lock();
  }

  void run_work(Lock& lock, Work work, std::unique_ptr<Cluster>& spare, Inquiry* inquiry) {
    const bool is_only_polling = inquiry == nullptr && queue_.is_only_polling();
    share_and_unlock(lock);
    if (is_only_polling) std::this_thread::yield();  // to whichever thread is being waited for
    Outcome outcome = perform(work, spare, inquiry);
    lock.lock();

    Grid& grid = *work.grid;
    grid.finished += outcome.finished;
    if (outcome.finished != 0) stall_ = {};
    if (outcome.failure && (!grid.failure || grid.failure->kind == FaultKind::Stopped))
      grid.failure = outcome.failure;
    if (outcome.stepped_aside != Progress::None) return queue_.park(std::move(work), outcome.stepped_aside);
    queue_.note_progress();
    if (grid.finished < grid.clusters) return;
    lock.unlock();
    grid.launch.on_finish(std::move(grid.failure));
    work = {};
    lock.lock();
  }

  bool is_inquiry_due() {
    if (make_surroundings_ == nullptr || is_inquiring_) return false;
    const Clock::time_point now = Clock::now();
    if (!stall_.since) stall_.since = now;
    return now - *stall_.since > patience();
  }

  [[nodiscard]] Clock::duration patience() const {
    return kFirstInquiry * (1 << std::min(stall_.inquiries, kMostDoublings));
  }

  // The other workers go on until this one has seen a cluster go round.
  void inquire(Lock& lock, Work work, std::unique_ptr<Cluster>& spare) {
    is_inquiring_ = true;
    const unsigned effort = 2 + stall_.inquiries;
    lock.unlock();
    Inquiry inquiry(make_surroundings_(), effort);
    lock.lock();
    run_work(lock, std::move(work), spare, &inquiry);
    if (inquiry.is_open() && hold_others(lock) && inquiry.prove([&] { run_all(lock, inquiry, spare); })) {
      fail_stuck(queue_.parked());
    }
    is_held_ = is_inquiring_ = false;
    if (stall_.since) stall_ = {Clock::now(), stall_.inquiries + 1};
  }

  bool hold_others(Lock& lock) {
    is_held_ = true;
    const Clock::time_point deadline = Clock::now() + patience();
    while (idle_ + 1 < threads_.size() && Clock::now() < deadline) {
      lock.unlock();
      std::this_thread::sleep_for(kIdleSpin);
      lock.lock();
    }
    return idle_ + 1 == threads_.size() && stall_.since;
  }

  void run_all(Lock& lock, Inquiry& inquiry, std::unique_ptr<Cluster>& spare) {
    for (size_t left = queue_.parked().size(); left != 0 && inquiry.is_open(); --left) {
      run_work(lock, queue_.take_parked(), spare, &inquiry);
    }
    while (inquiry.is_open()) {
      std::optional<Work> work = queue_.start_another();
      if (!work) break;
      run_work(lock, std::move(*work), spare, &inquiry);
    }
    if (!tasks_.empty() || queue_.parked().empty()) inquiry.close();
  }

  void rest(Lock& lock) {
    ++idle_;
    ++spinning_;
    lock.unlock();
    const Clock::time_point deadline = Clock::now() + kIdleSpin;
    while (calls_.load(std::memory_order_relaxed) == 0 && Clock::now() < deadline) std::this_thread::yield();
    lock.lock();
    --spinning_;
    wake_.wait(lock, [&] { return calls_ > 0 || is_closing_; });
    if (calls_ > 0) --calls_;
    --idle_;
  }

  // The time for which no cluster has finished.
  struct Stall {
    std::optional<Clock::time_point> since;  // or since the last inquiry
    unsigned inquiries = 0;
  };

  unsigned size_;
  MakeSurroundings make_surroundings_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<std::thread> threads_;
  RunQueue queue_;
  std::deque<std::function<void()>> tasks_;
  unsigned idle_ = 0;
  unsigned spinning_ = 0;            // of the idle
  std::atomic<unsigned> calls_ = 0;  // for idle workers, and not yet answered
  bool is_closing_ = false;
  Stall stall_;
  bool is_inquiring_ = false;
  bool is_held_ = false;  // only the worker that inquires takes work
};

}  // namespace

std::unique_ptr<Scheduler> make_worker_pool(unsigned workers) { return make_worker_pool(workers, nullptr); }

std::unique_ptr<Scheduler> make_worker_pool(unsigned workers, MakeSurroundings make_surroundings) {
  return std::make_unique<WorkerPool>(workers, make_surroundings);
}

}  // namespace heddle::device
