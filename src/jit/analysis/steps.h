// In a loop of one basic block, finds the integers that grow by a constant in each turn.
#pragma once

#include <optional>

#include "jit/analysis/graph.h"
#include "jit/analysis/subject.h"

namespace heddle::jit {

class Steps {
 public:
  Steps(const Subject& subject, const BasicBlock& block);

  // Of a source as it is just before the node at `end`. It wraps as the register does.
  [[nodiscard]] std::optional<int64_t> of(const ptx::Value& source, size_t end) const;

 private:
  // A constant, plus some registers as they are when the turn starts.
  struct Sum {
    std::vector<RegisterId> terms;
    uint64_t constant = 0;
  };

  [[nodiscard]] std::optional<Sum> read(const ptx::Value& source, size_t end) const;
  [[nodiscard]] std::optional<Sum> read(RegisterId reg, size_t end) const;
  [[nodiscard]] std::optional<Sum> evaluate(size_t at) const;

  const Subject& subject_;
  const std::vector<Node>& nodes_;
  std::vector<std::optional<Sum>> results_;  // by position
};

}  // namespace heddle::jit
