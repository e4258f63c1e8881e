// Asynchronous accesses to shared memory, and the groups and mbarriers that they are waited for with. Such
// an access races with everything until a thread has waited for it, and then counts as that thread's.
#pragma once

#include <deque>
#include <map>
#include <vector>

#include "check/kernel/races.h"
#include "device/async/group_queue.h"

namespace heddle::check {

class Copies {
 public:
  // A warp has a queue of groups for each kind of work.
  enum class Queue : uint8_t { SmallCopies, BulkStores, Products };

  Copies(Watch& watch, Order& order, Races& races) : watch_(watch), order_(order), races_(races) {}

  void start();

  // Notes a run of a pending access. Those since the last hand-over then go to a queue or an mbarrier.
  void note(const WarpAccess& access, const Run& run);
  void hand_to(Queue queue, const jit::Call& call);
  void hand_to(Address mbarrier, const jit::Call& call);

  void commit(Queue queue, const jit::Call& call) { of(queue, call.warp).commit(call.lanes); }
  void wait(Queue queue, const jit::Call& call, uint32_t spared);

  // Runs an instruction on an mbarrier.
  void run_on_mbarrier(const jit::Call& call, const Site& site, const jit::Operation& operation);

 private:
  struct Range {
    Address address;
    uint32_t bytes;
    LaneMask lanes;
    Cell cell;
  };
  struct Flight {
    Copies* owner;
    std::vector<Range> ranges;

    void land(LaneMask lanes) const;
  };
  using Groups = device::GroupQueue<Flight>;
  // What one or more phases of an mbarrier wait for.
  struct Cargo {
    View view;
    std::vector<Flight> flights;
    std::vector<std::tuple<Groups*, uint64_t, LaneMask>> copies;  // the first so many of those lanes'
  };
  struct Mbarrier {
    bool is_initialised = false;
    unsigned parity = 0;
    Cargo current;
    Cargo completed;
  };

  Groups& of(Queue queue, const device::Warp& warp);
  Mbarrier& mbarrier_at(Address address, device::Warp& warp);
  void prepare(const jit::Call& call, const Site& site, Address address, LaneMask lanes);
  void observe(const jit::Call& call, Mbarrier& barrier, LaneMask lanes);

  Watch& watch_;
  Order& order_;
  Races& races_;
  std::vector<Range> noted_;
  std::map<std::pair<Queue, size_t>, Groups> queues_;  // by warp of the cluster
  std::map<Address, Mbarrier> mbarriers_;
  const jit::Call* waiter_ = nullptr;  // while flights land
  LaneMask waiter_on_mbarrier_ = 0;
};

}  // namespace heddle::check
