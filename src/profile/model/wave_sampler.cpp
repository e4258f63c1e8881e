#include "profile/model/wave_sampler.h"

#include <algorithm>

namespace heddle::profile::model {
namespace {

constexpr uint64_t kMostGaps = 8;

}  // namespace

// The latest wave is about half done when the next begins.
void WaveSampler::plan(uint64_t cost) {
  const uint64_t waves = started_ / wave_;
  const uint64_t left = clusters_ / wave_ - waves;
  const uint64_t each = std::max<uint64_t>(2 * cost / (2 * waves - 1), 1);
  const uint64_t affordable = std::max<uint64_t>((budget_ - std::min(cost, budget_)) / each, 1);
  if (left <= affordable + affordable / 8) return;
  gaps_ = std::clamp<uint64_t>(affordable / waves, 1, kMostGaps);
  stretch_ = affordable / gaps_;
  to_skip_ = left - gaps_ * stretch_;
}

uint64_t WaveSampler::before_start(const Progress& progress) {
  uint64_t waves = 0;
  if (started_ % wave_ == 0) {
    (started_ <= wave_ ? first_ : last_) = progress;
    if (stretch_ == 0 && started_ >= 2 * wave_) plan(progress.cost);
    if (gaps_ > 0 && until_gap_-- == 0) {
      waves = to_skip_ / gaps_--;
      to_skip_ -= waves;
      until_gap_ = stretch_ - 1;
    }
  }
  ++started_;
  skipped_ += waves * wave_;
  return waves * wave_;
}

double WaveSampler::cycles_per_instruction() const {
  if (last_.work <= first_.work || last_.time <= first_.time) return 0;
  return static_cast<double>(last_.time - first_.time) / static_cast<double>(last_.work - first_.work);
}

}  // namespace heddle::profile::model
