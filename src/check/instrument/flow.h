// Where a function's values go and come from, which is what tells a flag from data: PTX spells both
// `volatile`.
#pragma once

#include <cstdint>
#include <vector>

#include "check/shadow/cell.h"
#include "ptx/module.h"

namespace heddle::check {

class Flow {
 public:
  Flow(const ptx::Module& module, const ptx::Function& function);

  // Sets `observes`, `steers` and `polls` for the result of a strong load or an atomic.
  void follow_result(uint32_t instruction, Traits& traits) const;
  // Whether a compare-and-swap expects to find this very value.
  [[nodiscard]] bool is_guess(const ptx::Value& value, unsigned moves = 0) const;
  // Whether it is the same in every thread of a launch.
  [[nodiscard]] bool is_constant(const ptx::Value& value) const;

 private:
  [[nodiscard]] bool ends_loop_around(uint32_t branch, uint32_t inside) const;
  // Whether the load is the first half of `if (value > *best) *best = value`.
  [[nodiscard]] bool starts_update(uint32_t load) const;

  struct Loop {
    uint32_t first;
    uint32_t last;
  };

  const ptx::Module& module_;
  const ptx::Function& function_;
  std::vector<std::vector<uint32_t>> readers_;  // by register
  std::vector<bool> is_constant_;
  std::vector<Loop> loops_;
};

}  // namespace heddle::check
