// Hands out one kind of memory as the card does: large allocations get whole pages, and small ones share
// a page. Kernels can reach every byte of a page that is in use.
#pragma once

#include <cuda.h>

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <utility>

#include "device/heap.h"
#include "driver/memory/address_space.h"
#include "driver/memory/shared_file.h"

namespace heddle::driver {

class Gpu;

// What each GPU may do with some memory. Those that are missing may do nothing.
using Reach = std::map<Gpu*, CUmemAccess_flags>;

class Arena {
 public:
  static constexpr uint64_t kGranularity = 512;

  // The pages that hold an allocation.
  struct Pages {
    Address start;
    uint64_t size;
  };

  // The pages count against the capacity of `home`, if there is one. Those of a `shared` arena are files
  // from the start.
  Arena(Side side, Gpu* home, Reach reach, bool shared = false)
      : side_(side), home_(home), shared_(shared), reach_(std::move(reach)) {}

  Address allocate(uint64_t size, uint64_t alignment = kGranularity);
  void free(Address address);

  [[nodiscard]] CUmemAccess_flags access(Gpu& gpu) const;
  void set_access(Gpu& gpu, CUmemAccess_flags access);

  [[nodiscard]] Pages pages_of(Address address) const;
  [[nodiscard]] bool is_shared(Address address) const;
  // Moves those pages into a file, unless they are in one. Nothing may write to them meanwhile.
  SharedFile::Name share(Address address);

 private:
  struct Block {
    uint64_t size = 0;
    std::unique_ptr<device::Heap> parts;  // of a page that small allocations share
    uint64_t part_count = 0;
    uint64_t room = 0;  // no larger part is free
    std::optional<SharedFile> file;
    uint64_t charged = 0;  // against the capacity
  };
  using Blocks = std::map<Address, Block>;

  Address allocate_part(uint64_t size);
  Address allocate_spaced(uint64_t size, uint64_t alignment);
  void count_spaced(int64_t change);
  void set_room(Blocks::iterator block, uint64_t room);
  Blocks::iterator add_block(uint64_t size, uint64_t alignment, bool is_charged = true);
  void remove_block(Blocks::iterator block);

  Side side_;
  Gpu* home_;
  bool shared_;
  mutable std::mutex mutex_;
  Reach reach_;
  Blocks blocks_;
  std::set<std::pair<uint64_t, Address>> by_room_;

  // Small allocations where addresses are spaced.
  std::map<Address, uint64_t> spaced_sizes_;
  uint64_t spaced_bytes_ = 0;
  Address next_spaced_ = 0;  // in the page that is being filled, if there is one
};

}  // namespace heddle::driver
