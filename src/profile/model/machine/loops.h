// The loops that ptxas unrolls: those of one basic block that count by a constant, unless a pragma forbids
// it.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "profile/model/machine/recipes.h"

namespace heddle::profile::model {

struct CountedLoop {
  uint32_t test = 0;     // the comparison that ends it
  uint32_t counter = 0;  // which of the comparison's values counts; the other is the bound
  uint32_t bound = 0;
  uint64_t step = 0;
  bool steps_first = true;         // before the comparison
  bool is_negated = false;         // it goes on while the comparison fails
  std::vector<uint32_t> overhead;  // the instructions that only the last of the unrolled turns keeps

  // How many turns are left at the start of one, up to `most`.
  [[nodiscard]] unsigned turns_left(const ptx::Instruction& comparison, uint64_t count, uint64_t limit,
                                    unsigned most) const;
};

std::optional<CountedLoop> find_unrolled_loop(const Analysis& analysis, const Span& span);

}  // namespace heddle::profile::model
