// How work shares the parts of a machine. Work is booked in the order in which it is run. Each piece takes
// what earlier bookings have left of the resources that it needs, and goes as fast as the scarcest allows.
// That is the card's own policy for blocks, and it fixes a piece's times without knowing later work.
#pragma once

#include <initializer_list>
#include <map>

namespace heddle::profile {

// In nanoseconds, as all times of the timeline are.
struct Interval {
  double start = 0;
  double end = 0;
};

// How much of one resource is taken at each time, from 0 to 1.
class Calendar {
 public:
  [[nodiscard]] double free_at(double time) const;
  // The next time at which that changes, or infinity.
  [[nodiscard]] double change_after(double time) const;
  void take(Interval interval, double share);

 private:
  using Steps = std::map<double, double>;

  Steps::iterator split_at(double time);

  Steps taken_;  // each lasts until the next; before the first, nothing is
};

struct Demand {
  Calendar* resource = nullptr;
  double share = 0;  // at full speed
};

// Books work that would take `length` on an idle machine. No resource is named twice.
Interval book(double ready, double length, std::initializer_list<Demand> demands);

}  // namespace heddle::profile
