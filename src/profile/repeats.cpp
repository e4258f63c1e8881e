#include "profile/repeats.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace heddle::profile {
namespace {

constexpr uint64_t kShortestRun = 16;
constexpr uint64_t kLongestGap = 64;
constexpr double kTolerance = 0.01;
constexpr size_t kWordBytes = 4;

bool differ(std::span<const std::byte> one, std::span<const std::byte> other, size_t word) {
  const size_t at = word * kWordBytes;
  return std::memcmp(&one[at], &other[at], std::min(kWordBytes, one.size() - at)) != 0;
}

}  // namespace

bool Repeats::admit(std::span<const std::byte> arguments) {
  if (length_ < kShortestRun || unmodelled_ >= std::min(length_ / 4, kLongestGap)) return false;
  for (size_t word = 0; word < varies_.size(); ++word) {
    if (!varies_[word] && differ(arguments, arguments_, word)) return false;
  }
  ++length_;
  ++unmodelled_;
  return true;
}

void Repeats::note_modelled(std::span<const std::byte> arguments, double nanoseconds) {
  unmodelled_ = 0;
  if (length_ == 0 || std::abs(nanoseconds - nanoseconds_) > kTolerance * nanoseconds_) {
    arguments_.assign(arguments.begin(), arguments.end());
    varies_.assign((arguments.size() + kWordBytes - 1) / kWordBytes, false);
    nanoseconds_ = nanoseconds;
    length_ = 0;
  }
  for (size_t word = 0; word < varies_.size(); ++word) {
    if (varies_[word] || !differ(arguments, arguments_, word)) continue;
    varies_[word] = true;
    length_ = 0;  // one other value proves little
  }
  ++length_;
}

}  // namespace heddle::profile
