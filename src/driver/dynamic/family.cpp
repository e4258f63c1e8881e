#include "driver/dynamic/family.h"

#include <driver_types.h>

#include <algorithm>
#include <atomic>
#include <iterator>

#include "device/routine.h"
#include "driver/context.h"
#include "driver/module/module.h"
#include "driver/observer.h"
#include "driver/platform.h"

namespace heddle::driver {
namespace {

// The handles below the first are the default streams, which all mean the block's.
constexpr uint64_t kTailLaunch = 3;
constexpr uint64_t kFireAndForget = 4;

// No two are alike, so a handle that reaches another grid is simply not found.
uint64_t next_handle() {
  static std::atomic<uint64_t> last = 0;
  return last += 16;
}

}  // namespace

struct Family::Child final : Completion {
  Child(Family& parent, Work what, uint64_t held)
      : family(parent), work(std::move(what)), held_launches(held) {}

  void complete() override {
    Family& parent = family;
    Frontier ready;
    parent.retire(*this, ready);  // may destroy this
    parent.run(std::move(ready));
    parent.complete();
  }

  [[nodiscard]] Lineage lineage() const override {
    return {.graph = family.inherited_.graph,
            .priority = family.inherited_.priority,
            .held_launches = held_launches};
  }

  Family& family;
  Work work;
  uint64_t held_launches;
  TaskPointer task;
  std::shared_ptr<Child> self;  // until it ends
  unsigned waiting = 0;
  Frontier followers;
  std::weak_ptr<Child> blocker;
  uint64_t blocked = 1;  // it, and those whose blocker it is
};

bool Family::start(const KernelLaunch& kernel, Context& context, Completion& completion) {
  const auto family = std::make_shared<Family>(context, completion);
  family->self_ = family;
  if (!family->start_generation(kernel, nullptr)) return false;
  family->self_.reset();
  return true;
}

Family::Family(Context& context, Completion& completion)
    : context_(context),
      completion_(completion),
      inherited_(completion.lineage()),
      launch_limit_(context.limit(CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT)),
      scratch_(Scratch::of(context)) {}

Lineage Family::lineage() const {
  Lineage lineage = inherited_;
  lineage.runtime = const_cast<Family*>(this);
  return lineage;
}

// `after` is null for a tail.
TaskPointer Family::add_task(const Work& work, const Frontier* after) const {
  if (!task()) return nullptr;
  if (after == nullptr)
    return observer->submitted({work, context_, Submission::Source::Tail, nullptr, {}, task()});
  std::vector<TaskPointer> tasks;
  for (const auto& before : *after) tasks.push_back(before->task);
  return observer->submitted({work, context_, Submission::Source::Child, nullptr, tasks, task()});
}

bool Family::start_generation(Work work, const TaskPointer& task) {
  const auto* kernel = std::get_if<KernelLaunch>(&work);
  generation_ = {kernel != nullptr ? kernel->function : nullptr};
  unfinished_ = 1;
  return driver::start(current_.emplace(std::move(work)), context_, *this, task);
}

// The grid or one of its children has ended.
void Family::complete() {
  if (const std::lock_guard lock(mutex_); --unfinished_ != 0) return;
  for (const auto& [buffer, launch] : generation_.buffers) scratch_->free(buffer);
  std::move(generation_.tails.rbegin(), generation_.tails.rend(), std::front_inserter(later_tails_));
  while (!later_tails_.empty()) {
    Work tail = std::move(later_tails_.front());
    later_tails_.pop_front();
    const TaskPointer task = add_task(tail, nullptr);
    if (!start_generation(std::move(tail), task)) return;
  }
  // A worker tells the parent, so that deep nesting does not grow the stack.
  Completion& completion = completion_;
  std::exchange(self_, nullptr).reset();
  platform().scheduler->post([&completion] { completion.complete(); });
}

// The caller still counts as unfinished, so the family cannot end meanwhile.
void Family::run(Frontier ready) {
  for (size_t next = 0; next < ready.size(); ++next) {
    const auto child = std::move(ready[next]);
    if (!driver::start(child->work, context_, *child, child->task)) continue;
    retire(*child, ready);
    complete();
  }
}

void Family::retire(Child& child, Frontier& ready) {
  const std::lock_guard lock(mutex_);
  const auto keep = std::move(child.self);
  for (auto& follower : std::exchange(child.followers, {})) {
    if (--follower->waiting == 0) ready.push_back(std::move(follower));
  }
}

// A kernel that new work would be queued behind, and that may be waiting for its parent.
std::shared_ptr<Family::Child> Family::find_blocker(const Frontier& frontier) {
  for (const auto& before : frontier) {
    if (!before->self) continue;
    if (auto blocker = before->blocker.lock(); blocker && blocker->self) return blocker;
    const auto* kernel = std::get_if<KernelLaunch>(&before->work);
    if (kernel != nullptr && kernel->launch.kernel->may_wait_for_other_blocks) return before;
  }
  return nullptr;
}

void Family::submit(Work work, DeviceStream stream) {
  std::unique_lock lock(mutex_);
  const bool is_queued = stream.handle != kTailLaunch && stream.handle != kFireAndForget;
  Frontier none;
  Frontier& frontier = is_queued ? frontier_of(stream) : none;
  // Only launches that may be unable to end before the caller does count against the limit. Whether the
  // card has finished the others by now depends on its speed.
  const auto blocker = find_blocker(frontier);
  const uint64_t held = inherited_.held_launches + later_tails_.size() + generation_.tails.size();
  require(held + (blocker ? blocker->blocked : 0) < launch_limit_,
          static_cast<CUresult>(cudaErrorLaunchPendingCountExceeded));
  if (stream.handle == kTailLaunch) {
    generation_.tails.push_back(std::move(work));
    return;
  }
  const auto child = std::make_shared<Child>(*this, std::move(work), held + 1);
  child->blocker = blocker;
  if (blocker) ++blocker->blocked;
  child->task = add_task(child->work, &frontier);
  for (const auto& before : std::exchange(frontier, {child})) {
    if (!before->self) continue;
    before->followers.push_back(child);
    ++child->waiting;
  }
  child->self = child;
  ++unfinished_;
  if (child->waiting != 0) return;
  lock.unlock();
  run({child});
}

Family::Frontier& Family::named(Handle kind, uint64_t handle) {
  const auto found = generation_.named.find({kind, handle});
  require(found != generation_.named.end());
  return found->second;
}

// Only an observer needs the children that have ended.
Family::Frontier& Family::frontier_of(DeviceStream stream) {
  Frontier& frontier = stream.handle < kTailLaunch ? generation_.default_streams[stream.block]
                                                   : named(Handle::Stream, stream.handle);
  if (!task()) std::erase_if(frontier, [](const auto& child) { return !child->self; });
  return frontier;
}

uint64_t Family::create(Handle kind) {
  const std::lock_guard lock(mutex_);
  return generation_.named.try_emplace({kind, next_handle()}).first->first.second;
}

void Family::destroy(Handle kind, uint64_t handle) {
  const std::lock_guard lock(mutex_);
  require(generation_.named.erase({kind, handle}) != 0);
}

void Family::record(uint64_t event, DeviceStream stream) {
  const std::lock_guard lock(mutex_);
  named(Handle::Event, event) = frontier_of(stream);
}

void Family::await(uint64_t event, DeviceStream stream) {
  const std::lock_guard lock(mutex_);
  Frontier& frontier = frontier_of(stream);
  for (const auto& child : named(Handle::Event, event)) {
    if (std::ranges::count(frontier, child) == 0) frontier.push_back(child);
  }
}

std::shared_ptr<Function> Family::kernel_at(Address address) const {
  auto kernel = find<Module>(generation_.function->module())->kernel_at(address);
  require(kernel != nullptr, static_cast<CUresult>(cudaErrorInvalidDeviceFunction));
  return kernel;
}

Address Family::lend_buffer(PendingLaunch launch) {
  const Address buffer = scratch_->allocate(launch.size);
  const std::lock_guard lock(mutex_);
  generation_.buffers.emplace(buffer, std::move(launch));
  return buffer;
}

std::pair<PendingLaunch, std::vector<std::byte>> Family::take_buffer(Address buffer) {
  const std::lock_guard lock(mutex_);
  const auto lent = generation_.buffers.extract(buffer);
  require(!lent.empty());
  const std::byte* first = platform().addresses.bytes(buffer);
  std::vector<std::byte> bytes(first, first + lent.mapped().size);
  scratch_->free(buffer);
  return {std::move(lent.mapped()), std::move(bytes)};
}

int Family::last_error(Thread thread, bool clears) {
  const std::lock_guard lock(mutex_);
  const auto found = generation_.errors.find(thread);
  if (found == generation_.errors.end()) return 0;
  const int status = found->second;
  if (clears) generation_.errors.erase(found);
  return status;
}

void Family::set_last_error(Thread thread, int status) {
  const std::lock_guard lock(mutex_);
  generation_.errors[thread] = status;
}

}  // namespace heddle::driver
