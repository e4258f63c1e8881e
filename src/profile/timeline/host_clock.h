// The modelled time of each of the program's threads. It advances by what CUDA calls cost and by what they
// wait for. The program's own code takes no time, since that would differ from run to run.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>

namespace heddle::profile {

struct HostClock {
  uint32_t thread = 0;  // numbered in order of first use
  double now = 0;
  double call_start = 0;
  std::deque<double> queued;  // the ends of the work that it last submitted

  // The card's queue is finite, so a thread that is far ahead waits.
  void note_queued(double end);
};

// There is one in a process. It is not thread-safe, and is never destroyed.
class HostClocks {
 public:
  // A new thread starts at the time of the first, which in turn is taken to join each thread that ends.
  HostClock& of_this_thread();

 private:
  std::deque<HostClock> clocks_;
  std::atomic<double> last_exit_ = 0;
};

}  // namespace heddle::profile
