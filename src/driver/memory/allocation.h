// Every range of memory that the driver knows of, found by address.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <shared_mutex>
#include <span>
#include <string>
#include <vector>

#include "driver/memory/address_space.h"
#include "driver/memory/arena.h"
#include "driver/object.h"

namespace heddle::driver {

class Advice;

enum class MemoryKind : uint8_t { Device, Pinned, Managed };

// What made an allocation, which decides the call that may end it.
enum class Origin : uint8_t {
  Allocated,
  Registered,
  Pooled,
  Graph,     // by an allocation node
  Mapped,    // by virtual memory management
  Imported,  // from another process
  ImportedFromPool,
  Internal,  // a Buffer
};

// What the driver has made a Buffer for.
enum class Purpose : uint8_t { Own, Variable, Array, Heap };

struct Allocation {
  Address address = 0;
  uint64_t size = 0;
  MemoryKind kind = MemoryKind::Device;
  Origin origin = Origin::Allocated;
  Gpu* gpu = nullptr;
  Context* context = nullptr;      // whose end frees it, if any
  unsigned flags = 0;              // as the program gave them
  Arena* arena = nullptr;          // unless it is registered, mapped or imported
  std::shared_ptr<Object> source;  // its Pool, PhysicalMemory or ImportedPages
  std::shared_ptr<Advice> advice;  // of managed memory
  uint64_t id = 0;                 // set by Allocations::add
  bool synchronous_operations = false;
  Purpose purpose = Purpose::Own;  // if it is internal
  std::string name;                // of a variable, as in the PTX

  [[nodiscard]] Address end() const { return address + size; }
  [[nodiscard]] std::span<std::byte> bytes() const;
};

class Allocations {
 public:
  // Refuses with `if_overlapping` if the range is not free.
  std::shared_ptr<Allocation> add(Allocation allocation, CUresult if_overlapping = CUDA_ERROR_INVALID_VALUE);
  // Returns false if another thread was first.
  bool remove(const Allocation& allocation);

  // The allocation that contains the address, or null.
  [[nodiscard]] std::shared_ptr<Allocation> find(Address address) const;
  // Those that overlap the range, in order.
  [[nodiscard]] std::vector<std::shared_ptr<Allocation>> within(Address start, uint64_t size) const;

 private:
  mutable std::shared_mutex mutex_;
  std::map<Address, std::shared_ptr<Allocation>> allocations_;
  uint64_t last_id_ = 0;
};

// cuMemAlloc and its pinned and managed kin.
std::shared_ptr<Allocation> allocate(Context& context, MemoryKind kind, uint64_t size, unsigned flags = 0);

// Lets every GPU reach memory of the program's own.
void register_host_memory(Context& context, Address start, uint64_t size, unsigned flags);

// Ends an allocation at once; a mapped one has been unmapped. The caller has waited for the work that uses
// it.
void release(const Allocation& allocation);
// The same, where the observer learns of the end from a task.
void release_in_order(const Allocation& allocation);

// Tells the observer that the current call means to free the address. It comes before any check.
void announce_free(Address address);

// Memory that the driver allocates for its own ends, such as a module's variable. It starts undefined.
class Buffer {
 public:
  Buffer(Context& context, MemoryKind kind, uint64_t size, Purpose purpose = Purpose::Own,
         uint64_t alignment = 1, std::string name = {});
  ~Buffer() { release(*allocation_); }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  [[nodiscard]] Address address() const { return allocation_->address; }
  [[nodiscard]] std::span<std::byte> bytes() const { return allocation_->bytes(); }

 private:
  std::shared_ptr<Allocation> allocation_;
};

}  // namespace heddle::driver
