// A function as basic blocks, in the order that a warp runs them: of the blocks where lanes are
// waiting, the earliest goes next. Each loop's blocks are together and end in a latch, so lanes that
// part at a branch meet again as soon as they can.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "device/routine.h"
#include "jit/ops/operation.h"
#include "ptx/module.h"

namespace heddle::jit {

using BlockId = uint32_t;
using RegisterId = uint32_t;

// Successors that are no block: the lanes leave the function, or end.
inline constexpr BlockId kReturn = UINT32_MAX - 1;
inline constexpr BlockId kExit = UINT32_MAX;
constexpr bool is_block(BlockId id) { return id < kReturn; }

struct Node {
  enum class Part : uint8_t { Whole, Start, Finish };  // see Operation::finish

  const ptx::Instruction* instruction = nullptr;
  uint32_t index = 0;               // in the function's body
  std::optional<ptx::Value> guard;  // unless a branch has taken its place
  std::optional<Operation> operation;
  Part part = Part::Whole;
  std::optional<int32_t> guessed_step;  // of a copy, from lane to lane; see quotients.h

  [[nodiscard]] bool reads(const ptx::Value& value) const {
    return !value.is_destination && (part != Part::Finish || value.kind != ptx::ValueKind::Register);
  }
  [[nodiscard]] bool writes(const ptx::Value& value) const {
    return value.is_destination && value.kind == ptx::ValueKind::Register && part != Part::Start;
  }

  // A guarded write counts as a use too, since some lanes keep the old value.
  template <class Visit>
  void for_each_use(Visit visit) const {
    if (guard) visit(guard->index);
    for (const ptx::Value& value : instruction->values) {
      if (value.kind == ptx::ValueKind::Register && (reads(value) || (guard && writes(value))))
        visit(value.index);
    }
  }
  template <class Visit>
  void for_each_definition(Visit visit) const {
    for (const ptx::Value& value : instruction->values) {
      if (writes(value)) visit(value.index);
    }
  }
  [[nodiscard]] bool defines(RegisterId reg) const {
    return std::ranges::any_of(instruction->values,
                               [&](const ptx::Value& value) { return writes(value) && value.index == reg; });
  }
};

// A sorted set.
class IdSet : public std::vector<uint32_t> {
 public:
  [[nodiscard]] bool contains(uint32_t id) const { return std::binary_search(begin(), end(), id); }
  bool add(uint32_t id) {
    const auto place = std::lower_bound(begin(), end(), id);
    if (place != end() && *place == id) return false;
    insert(place, id);
    return true;
  }
};

struct BasicBlock {
  enum class Ending : uint8_t {
    Jump,
    Branch,   // to successors[0] where `condition` holds, and else to successors[1]
    Barrier,  // a plain __syncthreads()
    Suspend,  // the last node may have to wait
    Latch,    // back to the loop's header, burning fuel
  };

  std::vector<Node> nodes;
  Ending ending = Ending::Jump;
  std::vector<BlockId> successors;
  ptx::Value condition;
  uint32_t last_instruction = 0;
  device::Yield out_of_fuel = device::Yield::Preempted;  // of a latch

  // Filled in by later passes.
  IdSet live_in;
  IdSet live_out;
  bool diverges = false;
  IdSet waiting;  // the blocks where other lanes may be waiting while this one runs

  void forget_analyses() {
    live_in = live_out = waiting = {};
    diverges = false;
  }

  [[nodiscard]] bool defines(RegisterId reg) const {
    return std::ranges::any_of(nodes, [&](const Node& node) { return node.defines(reg); });
  }

  // After any of these endings the warp may yield, and resume at the successor.
  [[nodiscard]] bool may_yield() const { return ending != Ending::Jump && ending != Ending::Branch; }
};

// All the blocks from the header to the latch.
struct Loop {
  BlockId header;
  BlockId latch;

  [[nodiscard]] bool contains(BlockId id) const { return id >= header && id <= latch; }
};

struct Graph {
  std::vector<BasicBlock> blocks;
  std::deque<ptx::Instruction> added;  // by passes over the graph

  const ptx::Instruction* adopt(ptx::Instruction instruction) {
    return &added.emplace_back(std::move(instruction));
  }

  template <class Visit>
  void for_each_node(Visit visit) const {
    for (const BasicBlock& block : blocks) std::ranges::for_each(block.nodes, visit);
  }

  [[nodiscard]] bool defines(const Loop& loop, RegisterId reg) const {
    return std::any_of(&blocks[loop.header], &blocks[loop.latch],
                       [&](const BasicBlock& block) { return block.defines(reg); });
  }

  // Whether lanes that wait elsewhere while the block runs still need the register. Then a write must
  // spare their lanes, and the register cannot be one scalar for the whole warp.
  [[nodiscard]] bool is_needed_elsewhere(const BasicBlock& block, RegisterId reg) const {
    return std::ranges::any_of(block.waiting,
                               [&](BlockId other) { return blocks[other].live_in.contains(reg); });
  }
};

Graph build_graph(const ptx::Function& function);
// Drops unreachable blocks, adds the latches and sorts the blocks. Loops may be irreducible.
void order_blocks(Graph& graph);
// Keeps the blocks that are listed, in that order.
void renumber(Graph& graph, const std::vector<BlockId>& order);
std::vector<std::vector<BlockId>> find_predecessors(const Graph& graph);
std::vector<Loop> find_innermost_loops(const Graph& graph);
// How many loops each block is in.
std::vector<unsigned> find_loop_depths(const Graph& graph);
void find_live_registers(Graph& graph, size_t registers);
// Grows each block's `waiting` to suit the branches that diverge.
void find_waiting_lanes(Graph& graph);

}  // namespace heddle::jit
