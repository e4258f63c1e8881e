// In an innermost loop, finds the integers that grow by a constant in each turn.
#pragma once

#include <map>
#include <optional>

#include "jit/analysis/graph.h"
#include "jit/analysis/subject.h"

namespace heddle::jit {

// A constant, plus some registers as they are when the turn starts.
struct TurnSum {
  std::vector<RegisterId> terms;
  uint64_t constant = 0;
};

struct Stepping {
  TurnSum value;
  int64_t step;  // it wraps as the register does
};

class Steps {
 public:
  Steps(const Subject& subject, const Graph& graph, const Loop& loop);

  // Of a source as it is just before a node of the loop.
  [[nodiscard]] std::optional<Stepping> of(const ptx::Value& source, BlockId id, size_t at) const;
  // Whether the block is on some way from the header to the latch. The loop's others lead out.
  [[nodiscard]] bool goes_round(BlockId id) const { return going_round_.contains(id); }
  // Whether it is on every one.
  [[nodiscard]] bool is_in_every_turn(BlockId id) const { return in_every_turn_.contains(id); }

 private:
  using Position = std::pair<BlockId, size_t>;

  [[nodiscard]] std::optional<TurnSum> read(const ptx::Value& source, Position end) const;
  [[nodiscard]] std::optional<TurnSum> read(RegisterId reg, Position end) const;
  [[nodiscard]] std::optional<TurnSum> evaluate(const Node& node, Position position) const;

  const Subject& subject_;
  BlockId latch_;
  IdSet going_round_;
  IdSet in_every_turn_;
  std::map<RegisterId, std::map<Position, std::optional<TurnSum>>> writes_;
};

}  // namespace heddle::jit
