// Zeroed storage that takes the host's memory only where it is written, however large it is.
#pragma once

#include <cstddef>
#include <memory>

namespace heddle::check {

// It is aligned to a cache line. `is_dense` asks for huge pages. Throws std::bad_alloc.
std::shared_ptr<void> zeroed_bytes(size_t size, bool is_dense);

}  // namespace heddle::check
