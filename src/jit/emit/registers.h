// How each PTX register is held at the current point of one basic block. A register is fetched from the
// frame when it is first read, and its last value goes back there if a later block needs it.
#pragma once

#include <map>
#include <unordered_map>

#include "jit/analysis/plan.h"
#include "jit/emit/indexing.h"
#include "jit/emit/strips.h"

namespace heddle::jit {

// Two tests of a predicate. Either may fail although it is true of the lanes.
struct Verdict {
  llvm::Value* all;
  llvm::Value* none;
};

class Registers {
 public:
  Registers(Code& code, const Plan& plan, Version version, BlockId block_id, llvm::Value* active);

  Code& code;
  const Plan& plan;
  const Version version;
  const BlockId id;
  const BasicBlock& block;
  llvm::Value* const active;
  StripQueue queue;
  size_t position = 0;  // of the node being emitted; one past the last for the block's ending

  [[nodiscard]] const Node& node() const { return block.nodes[position]; }
  [[nodiscard]] const NodeShapes& shapes(size_t at) const { return shapes_[at]; }

  // If the node has one, its array and index are kept for it instead of its address.
  [[nodiscard]] std::optional<Indexing> indexing(size_t at) const {
    if (plan.tier == Tier::Draft) return std::nullopt;
    return find_indexing(plan.subject, block, shapes_, at);
  }

  // A source as it is kept. adjust() then makes a scalar or a strip of that what the instruction reads.
  Held fetch(const ptx::Value& source);
  llvm::Value* adjust(const ptx::Value& source, llvm::Value* kept);
  llvm::Value* mask_of(const ptx::Value& predicate);
  // Flushes, and gives all the lanes of a source.
  llvm::Value* vector_of(const ptx::Value& source);
  std::optional<Verdict> verdict_on(const ptx::Value& predicate);
  // The condition of the block's branch, or null if it may diverge.
  llvm::Value* uniform_condition();
  // Of the lanes that run the current node.
  llvm::Value* guarded_lanes();

  // Gives the current node's `value`th value a result, under the node's guard.
  void define(size_t value, Held result);
  // For the predicate that the current node has just defined.
  void note_verdict(const Verdict& verdict);
  // Extends a result of the destination's type to the width of its register.
  llvm::Value* widen(const ptx::Value& destination, llvm::Value* result);
  [[nodiscard]] bool is_needed(size_t value) const { return futures_[position][value].last_use > position; }
  // Whether only queued steps will read that result.
  [[nodiscard]] bool is_only_for_strips(size_t value) const {
    return !futures_[position][value].has_scalar_use;
  }

  // Emits the queue.
  void flush();
  // Gives a register a value that is not queued, for later blocks. The queue may then need a flush.
  void send_home(RegisterId reg, const Held& held, Version keeper);
  // At either end of the block: puts the live registers where the general version looks for them.
  void hand_over(const IdSet& live);
  // At its start: the reverse, for a warp that comes to the converged version.
  void take_over();
  // Flushes, and leaves the sources where C++ can read them. With `as_address`, in 64 bits.
  struct Request {
    ptx::Value source;
    bool as_address = false;
  };
  std::vector<device::ValueSlot> spill(const std::vector<Request>& requests);
  // Stores a vector of all the lanes, for the current node alone.
  device::ValueSlot put_aside(llvm::Value* lanes);

  // Room for the `value`th value of a node, for as long as anything reads it.
  device::ValueSlot slot_for(size_t at, size_t value);
  // The same for the last node, in the frame if it is needed after the block.
  device::ValueSlot lasting_slot_for(size_t value);
  // Scratch space until the node at `last_use` has been emitted.
  uint32_t borrow_scratch(uint32_t bytes, size_t last_use);
  device::ValueSlot temporary(unsigned bits, size_t last_use);

 private:
  static constexpr size_t kLiveOut = SIZE_MAX;

  // What becomes of one result.
  struct Future {
    size_t last_use = 0;
    bool has_scalar_use = false;
  };
  struct Binding {
    Held held;
    size_t last_use;
  };

  void look_ahead();
  Held fetch_register(RegisterId reg);
  Held fetch_home(RegisterId reg, Version keeper);
  // Of one of the register's offsets, in the frame or else with the host.
  llvm::Value* place_of(RegisterId reg, Version keeper, size_t part, llvm::Type* type);
  Held apply_guard(const Held& result, RegisterId reg);
  [[nodiscard]] bool must_spare(RegisterId reg) const {
    return version == Version::General && plan.graph.is_needed_elsewhere(block, reg);
  }
  [[nodiscard]] device::ValueSlot home_of(RegisterId reg) const;
  llvm::Value* mask_of(const Held& predicate);

  const std::vector<NodeShapes>& shapes_;
  std::vector<std::vector<Future>> futures_;
  std::unordered_map<RegisterId, Binding> bindings_;
  std::unordered_map<RegisterId, Verdict> verdicts_;
  std::vector<RegisterId> queued_;
  Held guard_;  // of the node at `guard_position_`, from before any of its results
  size_t guard_position_ = SIZE_MAX;
  std::multimap<size_t, std::pair<uint32_t, uint32_t>> borrowed_;  // offsets and sizes, by last use
};

// In inputs.cpp: any source that is not a register.
Held fetch_input(Registers& registers, const ptx::Value& source);

// The same scalar for every row.
Scalars uniform_scalars(llvm::Value* value, const Shape& shape = {});

// Calls compute(row) for each row that has a base of its own, and repeats the first for the others.
template <class Compute>
std::array<llvm::Value*, kMaxRows> for_each_row(const Subject& subject, const Shape& shape, Compute compute) {
  std::array<llvm::Value*, kMaxRows> rows{};
  for (unsigned row = 0; row < kMaxRows; ++row)
    rows[row] = row < (shape.by_row ? subject.rows() : 1) ? compute(row) : rows[0];
  return rows;
}

}  // namespace heddle::jit
