// Copies of page-table entries, in a form that takes generated code one subtraction and one comparison.
// The compiler gives a slot to each pointer that a kernel starts from. An access that misses goes the slow
// way, which fills the slot, so a wrong guess costs only time.
#pragma once

#include <array>
#include <cstdint>

#include "device/page_table.h"

namespace heddle::device {

struct alignas(64) CachedWindow {
  // An access of up to this many bytes needs only its start checked.
  static constexpr uint64_t kReach = 256;
  static constexpr unsigned kAlignments = 5;

  Address start = 0;
  uintptr_t host = 0;  // of `start`
  uint64_t size = 0;
  // An offset that is rotated right by n bits is under limits[n] only if it is a multiple of 2^n, and has
  // kReach bytes after it.
  std::array<uint64_t, kAlignments> limits{};
};

struct WindowCache {
  static constexpr unsigned kSlots = 16;

  // Empties the slots, unless they are known to be true of this table.
  void prepare(const PageTable& pages) {
    const uint64_t now = PageTable::epoch();
    if (table != &pages || epoch != now) *this = {.table = &pages, .epoch = now};
  }

  void fill(unsigned slot, Address start, uint64_t size, uintptr_t to_host) {
    CachedWindow& window = slots[slot] = {start, start + to_host, size};
    for (unsigned bits = 0; bits < CachedWindow::kAlignments; ++bits)
      window.limits[bits] = (size - CachedWindow::kReach) >> bits;
  }

  std::array<CachedWindow, kSlots> slots;
  const PageTable* table = nullptr;
  uint64_t epoch = 0;
};

}  // namespace heddle::device
