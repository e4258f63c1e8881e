// An event: a name for the point at which it was last recorded, in this process or another.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>

#include "driver/memory/shared_file.h"
#include "driver/object.h"
#include "driver/stream/marker.h"

namespace heddle::driver {

struct CapturedPoint;

class Event final : public Object {
 public:
  Event(Context& context, unsigned flags);
  // Opens an event of another process.
  Event(Context& context, const SharedFile::Name& name);

  [[nodiscard]] Context& context() const { return *owner(); }
  [[nodiscard]] unsigned flags() const { return flags_; }

  // Makes the event stand for a new point, which the caller is to reach.
  std::shared_ptr<Marker> record();
  // Null if it was never recorded.
  std::shared_ptr<Marker> latest();

  // The record behind a marker from latest(), which has been reached. Of a shared event, only this process's
  // are known.
  TaskPointer task_behind(const Marker* marker);

  // Null unless it was last recorded in a capturing stream.
  std::shared_ptr<const CapturedPoint> captured();
  void set_captured(std::shared_ptr<const CapturedPoint> point);

  bool query();
  void synchronize();
  float milliseconds_since(Event& start);

  SharedFile::Name share();

 private:
  class Counters;

  void follow_other_processes();
  void tell_waited(const Marker* marker);

  unsigned flags_;
  std::mutex mutex_;
  std::shared_ptr<Marker> latest_;
  std::shared_ptr<const CapturedPoint> captured_;
  std::shared_ptr<Counters> counters_;  // once it is shared
  std::shared_ptr<Marker> own_latest_;  // from then on, this process's
  uint64_t latest_number_ = 0;          // of the record that `latest_` stands for
};

}  // namespace heddle::driver
