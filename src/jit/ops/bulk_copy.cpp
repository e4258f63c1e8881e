// Bulk and tensor copies and reductions, st.async and red.async (manual, sections 9.7.9.12, 9.7.9.25.4,
// 9.7.9.27.1 and 9.7.13.7). Each lane that executes one starts a copy of its own.
#include "jit/ops/bulk_copy.h"

#include <fmt/core.h>

#include <memory>
#include <mutex>

#include "jit/ops/async.h"
#include "jit/ops/families.h"
#include "jit/ops/reduction.h"
#include "support/diagnostics.h"

namespace heddle::jit {
namespace {

using device::Access;
using device::Address;
using device::Element;
using device::kChunkBytes;
using device::Mbarrier;
using device::Space;
using device::Transfer;
using ptx::Modifier;
using ptx::Opcode;

constexpr size_t kTileAlignment = 128;

template <void (*issue)(const Call&, unsigned lane)>
void in_each_lane(const Call& call) {
  for (const unsigned lane : call.each_lane()) issue(call, lane);
}

Element element_of(ptx::Type type) {
  switch (type) {
    case ptx::Type::S32: return Element::S32;
    case ptx::Type::S64: return Element::S64;
    case ptx::Type::F16: return Element::F16;
    case ptx::Type::BF16: return Element::BF16;
    case ptx::Type::F32: return Element::F32;
    case ptx::Type::F64: return Element::F64;
    default: return ptx::bits_of(type) == 32 ? Element::U32 : Element::U64;
  }
}

Transfer transfer_to(const Call& call, std::byte* target, uint32_t bytes) {
  Transfer transfer = Transfer::contiguous(target, bytes);
  if (const auto how = combine_of(call.instruction))
    transfer.reduction = {*how, element_of(call.instruction.type())};
  return transfer;
}

// The card drops the odd bytes with no error, and the program then waits for them for ever.
uint32_t size_of(const Call& call, unsigned lane) {
  static std::once_flag warned;
  const auto size = call.operand(2).get<uint32_t>(lane);
  if (size % kChunkBytes != 0) {
    std::call_once(warned, [&] {
      print_diagnostic(fmt::format(
          "a bulk copy's size is {}, not a multiple of 16, so its last {} bytes are not copied\n  at {}",
          size, size % kChunkBytes, call.split.describe_place()));
    });
  }
  return size - size % kChunkBytes;
}

std::byte* shared_bytes(const Call& call, unsigned lane, Address address, size_t size, size_t alignment,
                        Access access) {
  return device::resolve(call.warp, lane, {Space::Shared, address}, size, alignment, access);
}

// Loads into one block or, with a mask, into several, each of which is signalled on its own mbarrier.
class Load {
 public:
  Load(const Call& call, unsigned lane, size_t barrier_operand, size_t mask_operand, uint64_t bytes,
       size_t alignment) {
    const Owner owner = call.instruction.has(Modifier::SharedCluster) ? Owner::AnyBlock : Owner::ThisBlock;
    const Address tile = shared_address(call, 0, lane, owner);
    const Address barrier = shared_address(call, barrier_operand, lane, owner);
    const auto add = [&](Address each_tile, Address each_barrier) {
      tiles_.push_back(shared_bytes(call, lane, each_tile, bytes, alignment, Access::Write));
      barriers_.push_back(mbarrier_at(call, lane, each_barrier));
    };
    if (!call.instruction.has(Modifier::Multicast)) {
      add(tile, barrier);
      return;
    }
    for (const unsigned rank : device::EachLane(call.operand(mask_operand).get<uint16_t>(lane))) {
      add(device::in_block(tile, rank), device::in_block(barrier, rank));
    }
  }

  // The source is read once, so all the blocks get their data when the first of them waits.
  void start(device::CopyEngine& engine, Transfer transfer) && {
    const int64_t bytes = transfer.moved_bytes();
    const auto flight = std::make_shared<std::pair<Transfer, std::vector<std::byte*>>>(std::move(transfer),
                                                                                       std::move(tiles_));
    for (const Mbarrier& barrier : barriers_) {
      engine.defer(barrier, [flight, bytes](const Mbarrier& target) {
        for (std::byte* tile : std::exchange(flight->second, {})) flight->first.load(tile);
        target.add_pending_bytes(-bytes);
      });
    }
  }

 private:
  std::vector<std::byte*> tiles_;
  std::vector<Mbarrier> barriers_;
};

void start_global_store(const Call& call, unsigned lane, Transfer transfer, const std::byte* tile) {
  copy_engine(call)
      .stores(device::index_in_cluster(call.warp))
      .add(device::lane_bit(lane), {std::move(transfer), tile});
}

// A store to the block that operand 0 is in, which signals the mbarrier of the last operand.
void start_remote_store(const Call& call, unsigned lane, const std::byte* source, uint32_t bytes) {
  if (!call.warp.block().launch().explicit_cluster && call.warp.block().cluster().blocks().size() == 1) {
    throw device::Fault(device::FaultKind::IllegalInstruction, lane,
                        "this instruction needs a kernel that was launched in clusters");
  }
  const bool is_bulk = call.instruction.opcode == Opcode::BulkCopy;
  std::byte* target = shared_bytes(call, lane, shared_address(call, 0, lane, Owner::AnyBlock), bytes,
                                   is_bulk ? kChunkBytes : bytes, Access::Write);
  const Address barrier = shared_address(call, call.instruction.operands.size() - 1, lane, Owner::AnyBlock);
  device::Store store(transfer_to(call, target, bytes), source);
  if (!is_bulk) store.read_source();
  copy_engine(call).defer(mbarrier_at(call, lane, barrier),
                          [store = std::move(store), bytes](const Mbarrier& signalled) {
                            store.land();
                            signalled.add_pending_bytes(-int64_t{bytes});
                          });
}

void bulk_copy(const Call& call, unsigned lane) {
  const uint32_t bytes = size_of(call, lane);
  if (bytes == 0) return;
  const auto global = [&](size_t operand, Access access) {
    return device::resolve(call.warp, lane, call.pointer(operand, lane, operand), bytes, kChunkBytes, access);
  };
  if (call.instruction.space(1) == ptx::Space::Global) {
    return Load(call, lane, 3, 4, bytes, kChunkBytes)
        .start(copy_engine(call), Transfer::contiguous(global(1, Access::Read), bytes));
  }
  const std::byte* source = shared_bytes(call, lane, shared_address(call, 1, lane, Owner::ThisBlock), bytes,
                                         kChunkBytes, Access::Read);
  if (call.instruction.space(0) == ptx::Space::Shared) return start_remote_store(call, lane, source, bytes);
  start_global_store(call, lane, transfer_to(call, global(0, Access::Write), bytes), source);
}

void store_async(const Call& call, unsigned lane) {
  const uint32_t element_bytes = ptx::bits_of(call.instruction.type()) / 8;
  std::array<std::byte, 4 * sizeof(uint64_t)> data{};
  uint32_t bytes = 0;
  for (size_t element = 0; element < call.instruction.operands[1].count; ++element, bytes += element_bytes) {
    const uint64_t value = call.operand(1, element).bits(lane);
    std::memcpy(&data[bytes], &value, element_bytes);
  }
  start_remote_store(call, lane, data.data(), bytes);
}

// The tile is checked first, which bounds the work of planning.
void tensor_copy(const Call& call, unsigned lane) {
  const bool is_store = call.instruction.space() == ptx::Space::Global;
  const device::TensorCopy copy = read_tensor_copy(call, lane, is_store);
  const auto plan = [&](size_t tile_operand) {
    return copy.plan(call.operand(tile_operand).get<uint32_t>(lane), [&](Address address, uint32_t bytes) {
      return device::resolve(call.warp, lane, {Space::Global, address}, bytes, 1,
                             is_store ? Access::Write : Access::Read);
    });
  };
  if (is_store) {
    const std::byte* tile = shared_bytes(call, lane, shared_address(call, 1, lane, Owner::ThisBlock),
                                         copy.tile_bytes(), kTileAlignment, Access::Read);
    return start_global_store(call, lane, plan(1), tile);
  }
  Load load(call, lane, 2, copy.is_im2col ? 4 : 3, copy.tile_bytes(), kTileAlignment);
  std::move(load).start(copy_engine(call), plan(0));
}

}  // namespace

device::TensorCopy read_tensor_copy(const Call& call, unsigned lane, bool is_store) {
  using device::TensorMap;
  const ptx::Instruction& instruction = call.instruction;
  const size_t operand = is_store ? 0 : 1;
  const std::byte* map =
      device::resolve(call.warp, lane, {Space::Generic, call.operand(operand).get<Address>(lane)},
                      TensorMap::kBytes, TensorMap::kAlignment, Access::Read);
  device::TensorCopy copy{
      .map = TensorMap::decode(std::span<const std::byte, TensorMap::kBytes>(map, TensorMap::kBytes)),
      .lane = lane,
      .is_store = is_store,
      .is_im2col = instruction.has_any({Modifier::Im2col, Modifier::Im2colNoOffsets}),
      .combine = combine_of(instruction),
      .rank = instruction.operands[operand].count - 1U};
  for (size_t i = 0; i < std::min<size_t>(copy.rank, copy.start.size()); ++i)
    copy.start[i] = call.operand(operand, 1 + i).get<int32_t>(lane);
  if (instruction.has(Modifier::Im2col)) {
    for (size_t i = 0; i < std::min<size_t>(instruction.operands[3].count, copy.offsets.size()); ++i) {
      copy.offsets[i] = call.operand(3, i).get<uint16_t>(lane);
    }
  }
  copy.check();
  return copy;
}

std::optional<Operation> find_bulk_copy_operation(const ptx::Instruction& instruction) {
  switch (instruction.opcode) {
    case Opcode::BulkCopy: return Operation{in_each_lane<bulk_copy>, Effect::Acts};
    case Opcode::TensorCopy: return Operation{in_each_lane<tensor_copy>, Effect::Acts};
    case Opcode::StAsync: return Operation{in_each_lane<store_async>, Effect::Acts};
    default: return std::nullopt;
  }
}

}  // namespace heddle::jit
