// Cuts a function into spans of PTX that the card would run without a jump. A span may hold short branches,
// which ptxas turns into predicates.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "profile/model/machine/folding.h"

namespace heddle::profile::model {

// A warp runs ahead of the model, so it must pause before any instruction whose effect depends on when it
// runs.
enum class Pause : uint8_t {
  None,
  IfAhead,     // only to bound the warp's trace
  UntilDue,    // the instruction starts a span, and runs when the model gets there
  UntilIssued  // the instruction ends a span, and runs once the model has issued it
};

struct Span {
  uint32_t begin = 0;
  uint32_t end = 0;
  bool is_empty = true;      // of machine instructions
  bool reconverges = false;  // lanes that have parted meet at its start
};

struct Outline {
  Outline(const ptx::Function& function, const Registers& registers);

  std::vector<Span> spans;

  // By instruction.
  std::vector<Fold> folds;
  std::vector<Pause> pauses;
  std::vector<bool> is_label;
  std::vector<std::optional<uint32_t>> predicates;  // the register that stands in for a branch around it
};

bool is_access(const ptx::Instruction& instruction);
bool reads_clock(const ptx::Instruction& instruction);

}  // namespace heddle::profile::model
