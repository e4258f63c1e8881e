// A part that does one thing at a time, in the order asked.
//
// A request books each part on its way at the moment that it sets out, and is late by the longest of their
// queues, since the others drain meanwhile. So a request is timed at once, with no event for each hop.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace heddle::profile::model {

class Server {
 public:
  // Returns when the work starts.
  double serve(double now, double cycles) {
    const double start = std::max(now, free_);
    free_ = start + cycles;
    busy_ += cycles;
    return start;
  }
  void block_until(double time) { free_ = std::max(free_, time); }
  void clear() { free_ = 0; }

  [[nodiscard]] double free() const { return free_; }
  [[nodiscard]] double busy() const { return busy_; }

 private:
  double free_ = 0;
  double busy_ = 0;
};

// A queue with a fixed number of places, each of which is given up at a time that is known when it is taken.
class BoundedQueue {
 public:
  explicit BoundedQueue(size_t places) : leaving_(places) {}

  [[nodiscard]] double next_place() const { return leaving_[oldest_]; }
  void take(double until) {
    leaving_[oldest_] = until;
    if (++oldest_ == leaving_.size()) oldest_ = 0;
  }

 private:
  std::vector<double> leaving_;
  size_t oldest_ = 0;
};

}  // namespace heddle::profile::model
