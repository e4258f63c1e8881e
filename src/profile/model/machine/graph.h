// The machine instructions of a span, and what each must come after.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "profile/model/machine/lifetimes.h"

namespace heddle::profile::model {

struct Edge {
  enum class Kind : uint8_t { Data, Guard, Order };

  uint32_t from = 0;
  Kind kind = Kind::Data;
};

struct Node {
  Part part;
  std::vector<Edge> edges;
  std::optional<uint32_t> input;  // if it is no instruction, but this register as the span finds it
  unsigned words = 0;             // of registers that hold its result
  bool is_kept = false;           // after the span
};

struct Graph {
  struct Output {
    uint32_t reg;
    uint32_t node;
  };

  std::vector<Node> nodes;      // in the order of the PTX
  std::vector<Output> outputs;  // what the registers that other spans read depend on
  unsigned idle_words = 0;      // of registers that only pass through
};

// With a loop's `overhead`, it is that of kUnrolling turns.
Graph build_graph(const Analysis& analysis, const Lifetimes& lifetimes, uint32_t span,
                  const device::Timing& timing, const std::vector<uint32_t>* overhead = nullptr);

}  // namespace heddle::profile::model
