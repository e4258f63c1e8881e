#include "check/shadow/zeroed_bytes.h"

#include <sys/mman.h>

#include <cstring>
#include <new>

namespace heddle::check {

std::shared_ptr<void> zeroed_bytes(size_t size, bool is_dense) {
  // A process has only so many mappings.
  constexpr size_t kSmallestMapping = size_t{64} << 10;
  constexpr std::align_val_t kAlignment{64};
  if (size < kSmallestMapping) {
    return {std::memset(operator new(size, kAlignment), 0, size),
            [](void* bytes) { operator delete(bytes, kAlignment); }};
  }
  void* mapped =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  madvise(mapped, size, is_dense ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  return {mapped, [size](void* bytes) { munmap(bytes, size); }};
}

}  // namespace heddle::check
