// Numbers the places in a kernel that touch memory, so that a cell can name one in a few bits. A place is
// a source position with the calls that led to it, and so covers all the copies in an unrolled loop.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "check/shadow/cell.h"
#include "device/split.h"
#include "ptx/module.h"
#include "report/finding.h"

namespace heddle::check {

using PlaceId = uint16_t;

// It is thread-safe.
class Places {
 public:
  explicit Places(const ptx::Module& module) : module_(module) {}

  // Of an instruction in the function that the split is running. It is never 0.
  PlaceId intern(const device::Split& split, uint32_t instruction, const Traits& traits);

  [[nodiscard]] const Traits& traits(PlaceId id) const { return entries_[id]->traits; }
  [[nodiscard]] const std::vector<report::Frame>& frames(PlaceId id) const { return entries_[id]->frames; }
  [[nodiscard]] std::vector<report::Frame> frames(const ptx::Function& function,
                                                  const ptx::Instruction& at) const;

 private:
  struct Entry {
    Traits traits;
    std::vector<report::Frame> frames;
  };
  using Key = std::pair<Traits, std::vector<std::pair<std::string, uint64_t>>>;

  [[nodiscard]] std::vector<report::Frame> frames(const device::Split& split, uint32_t instruction) const;

  const ptx::Module& module_;
  std::mutex mutex_;
  std::map<Key, PlaceId> ids_;
  std::array<std::unique_ptr<const Entry>, 1U << kPlaceBits> entries_;
};

}  // namespace heddle::check
