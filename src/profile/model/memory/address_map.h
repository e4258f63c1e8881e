// Numbers pages in the order that they are first touched, so that no figure depends on the addresses that the
// host handed out.
#pragma once

#include <array>
#include <functional>
#include <unordered_map>

#include "device/page_table.h"
#include "profile/model/memory/request.h"

namespace heddle::profile::model {

class AddressMap {
 public:
  static constexpr unsigned kPageLines = device::PageTable::kPageSize / kLineBytes;

  explicit AddressMap(std::function<bool(device::Address)> is_pinned = {})
      : is_pinned_(std::move(is_pinned)) {}

  // `number` is an address over kLineBytes. With no page table, it is in device memory.
  Line line(uint64_t number, const device::PageTable* memory) {
    const uint64_t frame = number / kFrameLines;
    const Recent& recent = recent_[number / kPageLines % recent_.size()];
    if (frame - recent.first_frame < recent.frames) [[likely]] {
      return recent.line + (number - recent.first_frame * kFrameLines);
    }
    return look_up(number, memory);
  }

  void clear() { *this = AddressMap(std::move(is_pinned_)); }

 private:
  // Memory that the host can reach is aligned only to the host's own pages.
  static constexpr unsigned kFrameLines = 4096 / kLineBytes;

  struct Recent {
    uint64_t first_frame = 0;
    uint32_t frames = 0;
    Line line = 0;
  };

  Line look_up(uint64_t number, const device::PageTable* memory);
  Line new_page();
  Line new_frame(device::Address address);

  std::function<bool(device::Address)> is_pinned_;
  std::array<Recent, 256> recent_{};
  std::unordered_map<uint64_t, Line> pages_, frames_;
  Line next_page_ = 0;
  Line next_frame_ = 0;
  Line next_host_frame_ = 0;
};

}  // namespace heddle::profile::model
