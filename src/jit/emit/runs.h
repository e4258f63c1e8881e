// A load whose lanes are not known to be side by side, but mostly are, as after a clamp to an image's edge.
// It tests that when it runs, and is then plain vector code. See analysis/slopes.h.
#pragma once

#include "jit/emit/bounds.h"

namespace heddle::jit {

struct LikelyRuns {
  // For the current node. If it is such a load, this flushes the queue and emits the test.
  static std::optional<LikelyRuns> check(Registers& registers, const AccessGroup& group);

  // Puts each element in its slot.
  void read(Code& code, const AccessGroup& group) const;

  Pieces pieces;
  CheckedPieces checked;
};

}  // namespace heddle::jit
