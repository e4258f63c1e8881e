#include "driver/memory/address_space.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <bit>

#include "driver/memory/spacing.h"
#include "driver/refusal.h"

namespace heddle::driver {
namespace {

// With the host addresses, this stays within what a PageTable indexes without collisions.
constexpr uint64_t kLargestSpan = device::PageTable::kEntries * kPageSize / 2;
constexpr uint64_t kLargestSpacedSpan = 16 * kLargestSpan;
constexpr uint64_t kSmallestSpan = 32 * kPageSize;

// Smaller ranges keep their pages until the host needs them, since programs soon allocate again.
constexpr uint64_t kLargestLazyRelease = 32 * kPageSize;

constexpr int kPrivate = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

bool make_usable(std::byte* bytes, uint64_t size) {
  if (mmap(bytes, size, PROT_READ | PROT_WRITE, kPrivate | MAP_FIXED, -1, 0) == MAP_FAILED) return false;
  madvise(bytes, size, MADV_HUGEPAGE);
  madvise(bytes, size, MADV_DONTDUMP);
  return true;
}

}  // namespace

AddressSpace::~AddressSpace() = default;

AddressSpace::AddressSpace(bool spaced) {
  // Under `ulimit -v`, half of the addresses are left to the program.
  rlimit limit{};
  getrlimit(RLIMIT_AS, &limit);
  uint64_t span =
      std::min<uint64_t>(spaced ? kLargestSpacedSpan : kLargestSpan, std::bit_floor(limit.rlim_cur / 5));
  while (span >= kSmallestSpan && !map(span)) span /= 2;
  if (span_ == 0) {
    throw Refusal(CUDA_ERROR_OUT_OF_MEMORY, "cannot reserve addresses for device memory. Raise `ulimit -v`.");
  }
  device_ranges_.assign(start_, span_);
  host_ranges_.assign(start_ + span_, span_ / 2);
  if (!spaced) return;
  spaced_ = std::make_unique<SpacedRanges>(start_, span_);
  // A huge page for each small allocation would take 500 times its size.
  for (const Side side : {Side::Device, Side::Host}) {
    const auto [start, size] = spaced_->small_zone(side);
    madvise(bytes(start), size, MADV_NOHUGEPAGE);
  }
}

bool AddressSpace::map(uint64_t span) {
  // Device addresses, host addresses and the device's bytes, with a guard page after each kind of bytes.
  const uint64_t total = span + span / 2 + span + 3 * kPageSize;
  void* reservation = mmap(nullptr, total, PROT_NONE, kPrivate, -1, 0);
  if (reservation == MAP_FAILED) return false;
  const Address start = device::align_up(address_of(reservation), kPageSize);
  std::byte* device_bytes = pointer_to(start + span + span / 2 + kPageSize);
  if (!make_usable(pointer_to(start + span), span / 2) || !make_usable(device_bytes, span)) {
    munmap(reservation, total);
    return false;
  }
  // A child cannot use the device, and sharing its pages with one would break up the huge ones.
  madvise(device_bytes, span, MADV_DONTFORK);
  start_ = start;
  span_ = span;
  device_bytes_ = device_bytes;
  return true;
}

Address AddressSpace::reserve(Side side, uint64_t size, uint64_t alignment) {
  require(size <= span_ && alignment <= span_, CUDA_ERROR_OUT_OF_MEMORY);
  device::Heap& ranges = side == Side::Device ? device_ranges_ : host_ranges_;
  alignment = std::max(alignment, kPageSize);
  const Address start = spaced_ ? spaced_->take(side, size, alignment)
                                : ranges.allocate(device::align_up(size, kPageSize), alignment);
  require(start != 0, CUDA_ERROR_OUT_OF_MEMORY);
  return start;
}

void AddressSpace::release(Address start, uint64_t size) {
  madvise(bytes(start), size, size <= kLargestLazyRelease && !spaced_ ? MADV_FREE : MADV_DONTNEED);
  if (spaced_) return spaced_->give_back(start);
  (is_device(start) ? device_ranges_ : host_ranges_).free(start);
}

void AddressSpace::restore(Address start, uint64_t size) const { make_usable(bytes(start), size); }

}  // namespace heddle::driver
