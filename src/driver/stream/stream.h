// Streams: queues of work that run in order. A stream has no thread. Whoever submits to an idle one starts
// the work, and whoever ends an item starts the next.
#pragma once

#include <cuda.h>

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "driver/object.h"
#include "driver/stream/marker.h"
#include "driver/stream/work.h"

namespace heddle::driver {

class StreamGroup;

// Whether the call that submits work is one of the API's asynchronous ones. For copies and fills, what
// the host waits for also depends on the memory, as "API synchronization behavior" describes.
enum class Call : uint8_t {
  Asynchronous,
  Synchronous,
  StreamOrdered,  // never waits, and reaches even pageable memory only when its turn comes
};

class Stream final : public Object, public std::enable_shared_from_this<Stream>, private Completion {
 public:
  // The legacy stream and the blocking ones wait for each other's earlier work.
  enum class Kind : uint8_t { Legacy, Blocking, NonBlocking };

  Stream(Context& context, Kind kind, int priority);

  [[nodiscard]] Context& context() const { return *owner(); }
  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] int priority() const { return priority_; }

  // All work that a program gives to a stream passes through here.
  void submit(Work work, Call call = Call::Asynchronous);

  // For the observer: a task that stands for this point in the stream.
  TaskPointer mark();

  bool query();
  void synchronize();

  [[nodiscard]] CUstreamAttrValue attribute(CUstreamAttrID which) const;
  void set_attribute(CUstreamAttrID which, const CUstreamAttrValue& value);

 private:
  friend class StreamGroup;

  struct Item {
    Work work;
    std::shared_ptr<Marker> end;  // made when something waits for the item
    uint64_t last_follower = 0;   // the id of a stream that already does
    TaskPointer task;
  };

  // The observer is told of the work unless `also_after` is null.
  TaskPointer enqueue(Work work, bool wait, const std::vector<TaskPointer>* also_after);
  template <class Streams>
  void enqueue_wait_for(Streams& other);
  void run(const Item* item, bool caller_waits);
  const Item* finish_front();
  void complete() override;
  void on_close() override;
  std::vector<std::shared_ptr<Marker>> pending();
  // What a wait for this stream stands for, ended or not. Empty without an observer.
  [[nodiscard]] std::vector<TaskPointer> last_tasks() const;

  // These need the group's lock.
  std::shared_ptr<Marker> tail();
  void follow(Stream& other);
  void follow_implicitly();
  TaskPointer add_task(const Work& work, std::span<const TaskPointer> also_after);

  StreamGroup& group_;
  Kind kind_;
  std::atomic<int> priority_;
  std::list<Item> items_;  // the first one has been started
  std::list<std::shared_ptr<Stream>>::iterator place_among_busy_;
  std::map<CUstreamAttrID, CUstreamAttrValue> attributes_;
  TaskPointer last_task_;
};

// The streams of one context. They share a lock, which makes one order of all submissions.
class StreamGroup {
 public:
  // Makes the streams that every context has.
  void open(Context& context);

  std::shared_ptr<Stream> legacy();

  [[nodiscard]] bool is_idle() const;
  // Waits for the work that has been submitted so far.
  void wait();
  // The same, where the card would not wait, so that the program may not count on it.
  void drain();
  // A new stream that waits for all that work.
  std::shared_ptr<Stream> join();
  // Makes all later work wait for an event.
  void await(const std::shared_ptr<Event>& event);

 private:
  friend class Stream;

  std::vector<std::shared_ptr<Marker>> pending();
  [[nodiscard]] std::vector<TaskPointer> last_tasks() const;
  // `only` is the one stream that was waited for, if there is one.
  void host_waited(std::vector<TaskPointer> tasks, const Stream* only);

  mutable std::mutex mutex_;
  std::shared_ptr<Stream> legacy_;
  std::shared_ptr<Stream> gate_;  // every other stream follows it
  std::list<std::shared_ptr<Stream>> busy_;
  // The last task of each stream, by its id, until the host waits for it, or the legacy stream does.
  std::map<uint64_t, TaskPointer> last_of_blocking_;
  std::map<uint64_t, TaskPointer> last_of_others_;
};

}  // namespace heddle::driver
