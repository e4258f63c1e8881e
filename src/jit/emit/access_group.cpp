#include "jit/emit/access_group.h"

#include "jit/backend.h"

namespace heddle::jit {
namespace {

using device::kWarpSize;
using device::Space;
using ptx::Opcode;

constexpr size_t kMaxMembers = 64;
constexpr size_t kLookAhead = 512;
constexpr int64_t kMaxInlineExtent = 16 << 10;
// Each lane of a gather has its own address, and reads only the bytes that it needs.
constexpr int64_t kMaxGatherExtent = 4 << 10;
// Loading whole vectors and dropping the gaps pays up to here.
constexpr int64_t kMaxStrideElements = 4;

std::optional<Pieces> find_pieces(const Shape& shape, unsigned row_lanes) {
  const auto stride = static_cast<int64_t>(static_cast<uint64_t>(shape.offset(1)) - shape.offset(0));
  for (unsigned lanes = shape.by_row ? row_lanes : kWarpSize; lanes >= 8; lanes /= 2) {
    bool is_regular = true;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      is_regular &= lane % lanes == 0 || static_cast<uint64_t>(shape.offset(lane)) - shape.offset(lane - 1) ==
                                             static_cast<uint64_t>(stride);
    }
    if (!is_regular) continue;
    bool are_same = !shape.by_row;
    for (unsigned lane = lanes; lane < kWarpSize; lane += lanes)
      are_same &= shape.offset(lane) == shape.offset(0);
    return Pieces{lanes, stride, are_same};
  }
  return std::nullopt;
}

AccessPart describe(const Node& node) {
  const std::span<const ptx::Value> data = data_operand(*node.instruction);
  return {.offset = static_cast<int64_t>(address_operand(*node.instruction).bits),
          .instruction = node.index,
          .element_bytes = static_cast<uint8_t>(ptx::bytes_of(data[0].type)),
          .elements = static_cast<uint8_t>(data.size()),
          .is_signed = ptx::is_signed(data[0].type)};
}

// Adds a part to the site's bounds, unless it is too far off or could not be aligned with the others.
bool try_include(AccessGroup& group, const AccessPart& part) {
  AccessSite& site = group.site;
  if (group.parts.empty()) site.lowest = site.anchor = part.offset;
  const auto distance = static_cast<int64_t>(static_cast<uint64_t>(part.offset) - site.lowest);
  const int64_t limit = group.pieces ? kMaxInlineExtent : kMaxGatherExtent;
  if (distance < -limit || distance > limit) return false;
  const int64_t extent =
      std::max<int64_t>(site.extent, distance + part.bytes()) - std::min<int64_t>(distance, 0);
  const bool can_align =
      (part.offset - site.anchor) % std::min<int64_t>(std::max<uint16_t>(site.alignment, 1), part.bytes()) ==
      0;
  if (extent > limit || !can_align) return false;
  site.lowest += std::min<int64_t>(distance, 0);
  site.extent = extent;
  if (part.bytes() > site.alignment) {
    site.alignment = part.bytes();
    site.anchor = part.offset;
  }
  group.parts.push_back(part);
  return true;
}

bool is_ordinary_load(const Node& node) {
  return node.instruction->opcode == Opcode::Ld && !node.guard && !is_strong_access(*node.instruction);
}

// Whether a later load could not be read before this node.
bool ends_groups(const Node& node, const ptx::Value& base) {
  const Opcode opcode = node.instruction->opcode;
  bool writes_base = false;
  node.for_each_definition(
      [&](RegisterId reg) { writes_base |= base.kind == ptx::ValueKind::Register && reg == base.index; });
  return writes_base || opcode == Opcode::St || opcode == Opcode::Fence ||
         is_strong_access(*node.instruction) || (node.operation && node.operation->effect != Effect::None);
}

}  // namespace

ptx::Value without_offset(ptx::Value address) {
  if (address.kind != ptx::ValueKind::Special) address.bits = 0;
  return address;
}

bool can_store_some_lanes(Space space) { return space == Space::Shared || host_has_masks(); }

bool can_be_inline(const Pieces& pieces, const ptx::Instruction& access, const AccessPart& part,
                   Space space) {
  // Another thread must see all of a strong vector or none of it.
  if (space == Space::Local || (is_strong_access(access) && part.elements > 1)) return false;
  if (access.opcode == Opcode::Atom || access.opcode == Opcode::Red) return false;
  if (access.opcode == Opcode::St) {
    if (space == Space::Param) return false;
    if (pieces.stride == 0) return pieces.count() == 1;
    if (pieces.stride != part.bytes() && !can_store_some_lanes(space)) return false;
  }
  if (pieces.stride == 0) return space != Space::Generic;  // which may be local, and differ between lanes
  return pieces.stride > 0 && pieces.stride % part.bytes() == 0 &&
         pieces.stride <= kMaxStrideElements * part.element_bytes;
}

AccessGroup find_access_group(const Plan& plan, const BasicBlock& block, size_t position, const Held& base,
                              const std::vector<bool>& taken) {
  const Subject& subject = plan.subject;
  const Shape shape = shape_of(base);
  const Node& first = block.nodes[position];
  const Space space = subject.space_of(*first.instruction);
  AccessGroup group{
      .base = without_offset(address_operand(*first.instruction)), .shape = shape, .members = {position}};
  group.site.space = space;
  const bool may_be_global = space == Space::Global || space == Space::Generic;
  group.site.window = (may_be_global ? plan.roots.slot_of(address_operand(*first.instruction)) : std::nullopt)
                          .value_or(AccessSite::kNoWindow);
  // Shared and local addresses have 32 bits, so overflow does not change them. Others need all 64.
  if (space == Space::Shared || space == Space::Local) {
    group.shape.overflow = {};
  } else if (ptx::bits_of(group.base.type) != 64 && !shape.is_flat()) {
    group.shape = Shape::varying();
  }
  if (!group.shape.is_varying) group.pieces = find_pieces(group.shape, subject.row_lanes());
  if (group.pieces && !can_be_inline(*group.pieces, *first.instruction, describe(first), space))
    group.pieces.reset();
  // LLVM is slow to compile the shuffles that drop the gaps.
  if (group.pieces && plan.tier == Tier::Draft && group.pieces->stride > describe(first).element_bytes)
    group.pieces.reset();
  try_include(group, describe(first));

  // Staging has one copy of each address, where the lanes of a generic one may have their own.
  const bool can_grow = is_ordinary_load(first) && !(group.pieces && space == Space::Generic);
  const size_t end = can_grow ? std::min(block.nodes.size(), position + kLookAhead) : position;
  for (size_t next = position + 1; next < end && group.members.size() < kMaxMembers; ++next) {
    if (ends_groups(block.nodes[next - 1], group.base)) break;
    const Node& node = block.nodes[next];
    if (!is_ordinary_load(node) || taken[next]) continue;
    const ptx::Value& address = address_operand(*node.instruction);
    if (address.kind != group.base.kind || address.index != group.base.index ||
        subject.space_of(*node.instruction) != space)
      continue;
    const AccessPart part = describe(node);
    if (group.pieces && !can_be_inline(*group.pieces, *node.instruction, part, space)) continue;
    if (try_include(group, part)) group.members.push_back(next);
  }
  group.site.parts = group.parts.size();
  return group;
}

}  // namespace heddle::jit
