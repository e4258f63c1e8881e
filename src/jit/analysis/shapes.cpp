#include "jit/analysis/shapes.h"

#include "ptx/special_register.h"

namespace heddle::jit {
namespace {

using device::kWarpSize;
using ptx::SpecialRegister;
using ptx::ValueKind;

template <class Function>
Pattern tabulate(Function of_lane) {
  Pattern lanes{};
  for (unsigned lane = 0; lane < kWarpSize; ++lane) lanes[lane] = of_lane(lane);
  return lanes;
}

std::optional<uint32_t> lane_constant(SpecialRegister name, unsigned lane) {
  const uint32_t own = device::lane_bit(lane);
  switch (name) {
    case SpecialRegister::LaneId: return lane;
    case SpecialRegister::LanemaskEq: return own;
    case SpecialRegister::LanemaskLt: return own - 1;
    case SpecialRegister::LanemaskLe: return own | (own - 1);
    case SpecialRegister::LanemaskGe: return ~(own - 1);
    case SpecialRegister::LanemaskGt: return ~(own | (own - 1));
    default: return std::nullopt;
  }
}

}  // namespace

Shapes::Shapes(const Subject& subject, size_t blocks, std::shared_ptr<ShapeAlgebra> algebra)
    : subject_(subject),
      algebra_(std::move(algebra)),
      registers_(subject.registers.size()),
      blocks_(blocks) {}

Shapes::Shapes(const Subject& subject, Graph& graph)
    : Shapes(subject, graph.blocks.size(), std::make_shared<ShapeAlgebra>()) {
  for (bool again = true; std::exchange(again, false);) {
    for (BlockId id = 0; id < graph.blocks.size(); ++id) {
      again |= visit(graph, id, true);
      BasicBlock& block = graph.blocks[id];
      if (block.ending == BasicBlock::Ending::Branch && !block.diverges)
        again |= block.diverges = !current(block.condition.index).is_uniform();
    }
    find_waiting_lanes(graph);
  }
}

Shapes Shapes::of_converged_warp(const Shapes& general, const Graph& graph) {
  Shapes shapes(general.subject_, graph.blocks.size(), general.algebra_);
  for (bool again = true; std::exchange(again, false);) {
    for (BlockId id = 0; id < graph.blocks.size(); ++id) again |= shapes.visit(graph, id, false);
  }
  return shapes;
}

Shape Shapes::after_guard(const Shape& guard, const Shape& written, const Shape& old) {
  if (!guard.is_flat()) return Shape::varying();
  Shape either = join(written, old);
  either.by_row |= guard.by_row && !either.is_varying;
  if (guard.by_row) either.row_step.reset();
  return either;
}

// Returns whether it learnt anything that other blocks depend on.
bool Shapes::visit(const Graph& graph, BlockId id, bool may_diverge) {
  const BasicBlock& block = graph.blocks[id];
  written_ = {};
  blocks_[id].resize(block.nodes.size());
  for (size_t position = 0; position < block.nodes.size(); ++position) {
    const Node& node = block.nodes[position];
    const std::vector<ptx::Value>& values = node.instruction->values;
    NodeShapes& shapes = blocks_[id][position];
    shapes.clear();
    for (const ptx::Value& value : values) shapes.push_back(node.reads(value) ? read(value) : Shape{});
    infer(node, shapes);
    if (node.guessed_step && !may_diverge && shapes[0].is_varying) {
      const Pattern lanes =
          tabulate([&](unsigned lane) { return int64_t{lane} * node.guessed_step.value_or(0); });
      shapes[0] = algebra_->from_lanes(lanes, ptx::bits_of(values[0].type)).with_known(0, 0);
    }
    const Shape guard = node.guard ? current(node.guard->index) : Shape{};
    for (size_t i = 0; i < values.size(); ++i) {
      if (!node.writes(values[i])) continue;
      written_[values[i].index] =
          node.guard ? after_guard(guard, shapes[i], current(values[i].index)) : shapes[i];
    }
  }

  bool has_changed = false;
  for (const auto& [reg, shape] : written_) {
    if (!block.live_out.contains(reg)) continue;
    std::optional<Shape>& kept = registers_[reg];
    const Shape joined = may_diverge && graph.is_needed_elsewhere(block, reg)
                             ? Shape::varying()
                             : join(kept.value_or(shape), shape);
    has_changed |= kept != joined;
    kept = joined;
  }
  return has_changed;
}

Shape Shapes::current(RegisterId reg) {
  if (const auto found = written_.find(reg); found != written_.end()) return found->second;
  std::optional<Shape>& kept = registers_[reg];
  if (!kept) kept = Shape{};  // it is read before anything writes it
  return *kept;
}

Shape Shapes::read(const ptx::Value& value) {
  const unsigned bits = ptx::bits_of(value.type);
  switch (value.kind) {
    case ValueKind::Register: {
      const Shape shape =
          algebra_->resize(current(value.index), subject_.register_bits(value.index), bits, false);
      if (value.negated) return shape.is_flat() ? Shape{.by_row = shape.by_row} : Shape::varying();
      return value.bits == 0 ? shape : algebra_->add(shape, Shape::constant(value.bits, bits), bits);
    }
    case ValueKind::Immediate: return value.negated ? Shape{} : Shape::constant(value.bits, bits);
    case ValueKind::Special: {
      const auto [known, is_new] = specials_.try_emplace({value.index, value.bits});
      if (is_new) known->second = read_special(value);
      return algebra_->resize(known->second, 32, bits, false);
    }
    default: {
      const SymbolAddress address = subject_.address_of(value);
      const unsigned known_bits =
          address.base == SymbolAddress::Base::Zero ? bits : std::countr_zero(address.base_alignment);
      return Shape::constant(address.offset, std::min(known_bits, bits));
    }
  }
}

Shape Shapes::read_special(const ptx::Value& value) {
  const auto name = static_cast<SpecialRegister>(value.index);
  const uint32_t extents[] = {subject_.block.x, subject_.block.y, subject_.block.z, 0};
  if (name == SpecialRegister::Ntid) return Shape::constant(extents[value.bits], 32);
  if (name == SpecialRegister::Tid)
    return extents[value.bits] <= 1 ? Shape::constant(0, 32) : read_thread_index(value.bits);
  if (!lane_constant(name, 0)) return {};
  return algebra_->from_lanes(tabulate([&](unsigned lane) { return lane_constant(name, lane).value_or(0); }),
                              32);
}

// The base is the index of the row's first thread. Lanes past the end of the block never run.
Shape Shapes::read_thread_index(unsigned axis) {
  const device::Dim3 block = subject_.block;
  const auto index_of = [&](unsigned thread) {
    const device::Dim3 index = block.coordinates(thread);
    return static_cast<int64_t>(std::array{index.x, index.y, index.z}[axis]);
  };
  const unsigned row_lanes = axis == 0 ? kWarpSize : subject_.row_lanes();
  const bool is_one_line = block.volume() == block.x;
  Pattern offsets = tabulate(
      [&](unsigned lane) { return is_one_line ? lane : index_of(lane) - index_of(lane - lane % row_lanes); });
  const int64_t step = index_of(row_lanes) - index_of(0);
  bool has_even_rows = true;
  uint64_t bases = 0;
  for (unsigned thread = 0; thread < block.volume(); ++thread) {
    const int64_t base = index_of(thread - thread % row_lanes);
    if (index_of(thread) != base + offsets[thread % kWarpSize]) return Shape::varying();
    bases |= base;
    has_even_rows &= base == index_of(thread - thread % kWarpSize) + thread % kWarpSize / row_lanes * step;
  }
  Shape shape = algebra_->from_lanes(offsets, 32).with_known(0, std::min(std::countr_zero(bases), 32));
  shape.by_row = row_lanes != kWarpSize;
  if (shape.by_row && has_even_rows) shape.row_step = step;
  return shape;
}

}  // namespace heddle::jit
