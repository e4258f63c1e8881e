// Guesses how much each integer grows from one lane to the next along a row of the block. Unlike a shape,
// that need hold only in most warps: it sees through a clamp to an edge, a wrap at one, and a division by a
// width.
#pragma once

#include <optional>

#include "jit/analysis/graph.h"
#include "jit/analysis/subject.h"

namespace heddle::jit {

class Slopes {
 public:
  explicit Slopes(const Subject& subject);
  // Visits all the nodes.
  Slopes(const Subject& subject, const Graph& graph);

  // Takes the nodes in order. Gives the step that the node's result is likely to have exactly, if it is a
  // quotient or a remainder.
  std::optional<int32_t> visit(const Node& node);

  // NaN if it is not known.
  [[nodiscard]] double of(const ptx::Value& value) const;

 private:
  [[nodiscard]] double of_product(const ptx::Instruction& instruction) const;
  [[nodiscard]] double of_either(const ptx::Value& one, const ptx::Value& other) const;
  [[nodiscard]] double of_result(const ptx::Instruction& instruction) const;

  const Subject& subject_;
  std::vector<double> slopes_;  // by register
};

}  // namespace heddle::jit
