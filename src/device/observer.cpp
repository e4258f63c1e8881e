#include "device/observer.h"

#include "device/cluster.h"

namespace heddle::device {
namespace {

ClusterObserver& observer_of(const Warp& warp) {
  static ClusterObserver nobody;
  ClusterObserver* observer = warp.block().cluster().observer();
  return observer != nullptr ? *observer : nobody;
}

}  // namespace

Address ClusterObserver::allocate(const Warp& warp, unsigned /*lane*/, uint64_t size, uint64_t alignment) {
  return warp.block().environment().heap.allocate(size, alignment);
}

bool ClusterObserver::free(const Warp& warp, unsigned /*lane*/, Address address) {
  return warp.block().environment().heap.free(address);
}

Address allocate_from_heap(const Warp& warp, unsigned lane, uint64_t size, uint64_t alignment) {
  return observer_of(warp).allocate(warp, lane, size, alignment);
}

bool free_to_heap(const Warp& warp, unsigned lane, Address address) {
  return address == 0 || observer_of(warp).free(warp, lane, address);
}

}  // namespace heddle::device
