// Checks the host's own loads and stores: of device memory, of freed memory, and of memory that work in
// flight uses. While the host has not waited for some work, the pages that it could use are protected. The
// call that submits the work lets it run first, so that a fault finds its accesses in the shadow memory
// already.
#pragma once

#include <functional>

#include "check/host/call_stack.h"
#include "check/host/flight.h"
#include "check/host/ledger.h"
#include "check/host/order.h"
#include "check/host/page_guard.h"
#include "check/host/signals.h"

namespace heddle::check {

// What the calling thread is doing. It has no destructor, so that it outlasts the program's.
struct ThreadRole {
  bool is_in_call = false;
  const Activity* host_function = nullptr;  // that it runs
};

ThreadRole& thread_role();

class HostAccesses final : public HostEvents {
 public:
  struct Parts {
    Memory& memory;
    Findings& findings;
    Ledger& ledger;
    Order& order;
    Flight& flight;
    std::function<void()> on_death;
  };

  explicit HostAccesses(Parts parts) : parts_(std::move(parts)) {}

  // Takes over the process's signals. The driver has started.
  void start();

  void allocated(const driver::Allocation& allocation);
  void freed(device::Address address);

  // Returns whether the task may use memory that the host can reach. The caller then calls guard().
  bool expose(const Task& task, const driver::Work& work);
  void guard();
  void before_work(const driver::Work& work);
  void after_work();
  void before_host_function() { pages_.close(); }
  void host_waited();
  // The host may have seen a signal from any running kernel that gives them.
  void hear_talkers();
  void stand_down() { pages_.stand_down(); }

  Verdict faulted(const HostFault& fault) override;
  void stepped() override;
  void dying() override { parts_.on_death(); }
  void lend(device::Address buffer, uint64_t size) override;
  void take_back(device::Address buffer, uint64_t size, uint64_t done, device::Access access) override;

 private:
  ActivityPointer host_activity(CallStack stack);
  void report_device_pointer(const HostFault& fault);
  // Of device memory, or else of freed memory.
  void report_misuse(device::Address address, device::Access access, CallStack stack);
  bool open_unused(const Activity& host, const HostFault& fault, const PageGuard::Range& range);
  Verdict check(const HostFault& fault, const PageGuard::Range& range);

  Parts parts_;
  PageGuard pages_;
  bool may_protect_ = false;
  std::atomic<bool> is_unsettled_ = false;  // some work was left running with the pages closed
  std::atomic<uint64_t> steps_ = 0;
};

}  // namespace heddle::check
