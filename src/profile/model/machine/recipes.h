// The machine instructions that ptxas makes of one PTX instruction.
#pragma once

#include <vector>

#include "device/timing.h"
#include "profile/model/machine/code.h"
#include "profile/model/machine/sites.h"

namespace heddle::profile::model {

// All that is known of a function before it is timed.
struct Analysis {
  Analysis(ptx::Function source, const ptx::Module& whole, const jit::KernelLayout& layout)
      : module(whole),
        function(std::move(source)),
        registers(function, layout),
        outline(function, registers),
        sites(function, registers, outline) {}

  const ptx::Module& module;
  const ptx::Function function;
  const Registers registers;
  const Outline outline;
  const Sites sites;
};

// One machine instruction.
struct Part {
  Operation operation;
  Origin origin;
  bool is_chained = true;  // it needs the last chained part before it, and not only the instruction's sources
  bool is_awaited = false;                // by scoreboard, as its latency varies
  bool is_branch = false;                 // nothing moves across it
  bool can_multiply = false;              // the multiplier can do it too, as it can a move or a sum
  Stall reason = Stall::ShortScoreboard;  // of those that await it
};

// Empty for an instruction that has been folded or merged into another.
std::vector<Part> expand(const Analysis& analysis, uint32_t index, const device::Timing& timing);
// What stands before a span's own instructions.
std::vector<Part> expand_entry(const Analysis& analysis, const Span& span, const device::Timing& timing);

}  // namespace heddle::profile::model
