#include "profile/model/memory/address_map.h"

#include <utility>

namespace heddle::profile::model {

Line AddressMap::look_up(uint64_t number, const device::PageTable* memory) {
  const uint64_t page = number / kPageLines;
  const uint64_t frame = number / kFrameLines;
  const device::Address address = number * kLineBytes;
  Recent& recent = recent_[page % recent_.size()];
  if (!pages_.contains(page) && !frames_.contains(frame)) {
    // The line's last byte may be all of it that was registered.
    const auto is_hosts = [&](device::Address byte) {
      return reinterpret_cast<uintptr_t>(memory->translate(byte, device::Access::Read).data()) == byte;
    };
    if (memory != nullptr && (is_hosts(address) || is_hosts(address + kLineBytes - 1))) {
      frames_[frame] = new_frame(address);
    } else {
      pages_[page] = new_page();
    }
  }
  if (const auto known = pages_.find(page); known != pages_.end()) {
    recent = {page * (kPageLines / kFrameLines), kPageLines / kFrameLines, known->second};
  } else {
    recent = {frame, 1, frames_[frame]};
  }
  return recent.line + (number - recent.first_frame * kFrameLines);
}

Line AddressMap::new_page() { return std::exchange(next_page_, (next_page_ + kPageLines) % kFirstHostLine); }

Line AddressMap::new_frame(device::Address address) {
  if (is_pinned_ && is_pinned_(address))
    return kFirstHostLine +
           std::exchange(next_host_frame_, (next_host_frame_ + kFrameLines) % kFirstHostLine);
  if (next_frame_ % kPageLines == 0) next_frame_ = new_page();
  return std::exchange(next_frame_, next_frame_ + kFrameLines);
}

}  // namespace heddle::profile::model
