// Finds the shape of every value in a function, and with that which branches can diverge.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "jit/analysis/graph.h"
#include "jit/analysis/shape.h"
#include "jit/analysis/subject.h"

namespace heddle::jit {

// The shapes of one node's values, in the instruction's order. A source's is as the instruction reads
// it. A destination's is as it is computed, before any guard, in the width of its register.
using NodeShapes = std::vector<Shape>;

class Shapes {
 public:
  // Sets the graph's `diverges` and `waiting` too, since each depends on the other.
  Shapes(const Subject& subject, Graph& graph);
  // For as long as no branch diverges. Its patterns are those of `general`, so that the two can be compared.
  static Shapes of_converged_warp(const Shapes& general, const Graph& graph);

  // How a register is kept from one basic block to the next.
  [[nodiscard]] Shape of_register(RegisterId reg) const { return registers_[reg].value_or(Shape{}); }
  [[nodiscard]] const std::vector<NodeShapes>& of_block(BlockId id) const { return blocks_[id]; }

  // Of one that the function reads, in 32 bits.
  [[nodiscard]] Shape of_special(const ptx::Value& value) const {
    return specials_.at({value.index, value.bits});
  }

  // What a register holds after a write under a guard.
  static Shape after_guard(const Shape& guard, const Shape& written, const Shape& old);

 private:
  Shapes(const Subject& subject, size_t blocks, std::shared_ptr<ShapeAlgebra> algebra);

  bool visit(const Graph& graph, BlockId id, bool may_diverge);
  Shape current(RegisterId reg);
  Shape read(const ptx::Value& value);
  Shape read_special(const ptx::Value& value);
  Shape read_thread_index(unsigned axis);

  // In shape_rules.cpp.
  void infer(const Node& node, NodeShapes& shapes);
  Shape infer_integer(const ptx::Instruction& instruction, const NodeShapes& shapes);
  Shape infer_address_conversion(const ptx::Instruction& instruction, const Shape& source);

  const Subject& subject_;
  std::shared_ptr<ShapeAlgebra> algebra_;
  std::vector<std::optional<Shape>> registers_;
  std::vector<std::vector<NodeShapes>> blocks_;
  std::map<std::pair<uint32_t, uint64_t>, Shape> specials_;
  std::unordered_map<RegisterId, Shape> written_;  // in the block being visited
};

// Whether it is a move that packs and unpacks nothing, of values that fill their registers.
bool is_elementwise_move(const ptx::Instruction& instruction);

// What cvta adds to an address of this space.
device::Address window_of(ptx::Space space);

}  // namespace heddle::jit
