#include "device/access.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "device/cluster.h"
#include "device/fault.h"

namespace heddle::device {
namespace {

std::string describe(Pointer pointer, size_t size, Access access) {
  constexpr std::string_view kSpaces[] = {"generic", "global", "shared", "local", "parameter"};
  return fmt::format("{} of {} byte{} at {} address {:#x}", access == Access::Read ? "read" : "write", size,
                     size == 1 ? "" : "s", kSpaces[static_cast<size_t>(pointer.space)], pointer.address);
}

std::string explain_bounds(Warp& warp, Pointer pointer) {
  const Block& block = warp.block();
  switch (pointer.space) {
    case Space::Shared:
      return fmt::format("the block's shared memory ends at {:#x}",
                         block.state().shared_window + block.state().shared_bytes);
    case Space::Local: return fmt::format("the thread's local memory ends at {:#x}", warp.local_bytes());
    case Space::Param:
      return fmt::format("the kernel has {} read-only bytes of parameters", block.launch().parameters.size());
    default:
      if (!block.environment().memory.translate(pointer.address, Access::Read).empty()) {
        return "that memory is read-only, or ends within the access";
      }
      return "this GPU can reach no memory there; is it a host pointer, freed, or far out of bounds?";
  }
}

bool is_in_another_block(const Warp& warp, Address shared_address) {
  return rank_of(shared_address) != warp.block().rank() && warp.block().cluster().blocks().size() > 1;
}

std::string explain_remote(const Cluster& cluster, unsigned rank) {
  if (rank >= cluster.blocks().size())
    return fmt::format("that is in block {} of a cluster of {}", rank, cluster.blocks().size());
  const Block& owner = *cluster.blocks()[rank];
  if (!owner.is_finished()) {
    return fmt::format("the shared memory of the cluster's block {} ends at {:#x}", rank,
                       owner.state().shared_window + owner.state().shared_bytes);
  }
  return fmt::format("the cluster's block {} has exited. Put cluster.sync() at the end of the kernel", rank);
}

[[noreturn]] void fail_bounds(Warp& warp, unsigned lane, Pointer pointer, size_t size, Access access) {
  if (pointer.space == Space::Shared && is_in_another_block(warp, pointer.address)) {
    throw Fault(FaultKind::LaunchFailure, lane,
                fmt::format("illegal {}: {}", describe(pointer, size, access),
                            explain_remote(warp.block().cluster(), rank_of(pointer.address))));
  }
  throw Fault(FaultKind::IllegalAddress, lane,
              fmt::format("illegal {}: {}", describe(pointer, size, access), explain_bounds(warp, pointer)));
}

void check_alignment(unsigned lane, Pointer pointer, size_t size, size_t alignment, Access access) {
  if ((pointer.address & (alignment - 1)) == 0) return;
  throw Fault(FaultKind::MisalignedAddress, lane,
              fmt::format("misaligned {}: the address must be a multiple of {}",
                          describe(pointer, size, access), alignment));
}

std::byte* within(std::span<std::byte> bytes, uint64_t offset, size_t size) {
  return offset <= bytes.size() && size <= bytes.size() - offset ? bytes.data() + offset : nullptr;
}

void tell_observer(const Warp& warp, unsigned lane, Pointer pointer, size_t size, Access access) {
  if (ClusterObserver* observer = warp.block().cluster().observer())
    observer->touched(lane, pointer, size, access);
}

// Calls copy(host bytes, offset, size) for each piece of an access.
template <class Copy>
void for_each_piece(Warp& warp, unsigned lane, Pointer pointer, size_t size, size_t alignment, Access access,
                    Copy copy) {
  pointer = specific(pointer);
  if (pointer.space != Space::Local)
    return copy(resolve(warp, lane, pointer, size, alignment, access), 0, size);
  check_alignment(lane, pointer, size, alignment, access);
  if (pointer.address + size > warp.local_bytes()) fail_bounds(warp, lane, pointer, size, access);
  tell_observer(warp, lane, pointer, size, access);
  for (size_t done = 0; done < size;) {
    const uint32_t address = pointer.address + done;
    const size_t piece = std::min<size_t>(size - done, 4 - address % 4);
    copy(warp.local_word(address, lane) + address % 4, done, piece);
    done += piece;
  }
}

}  // namespace

Window window_around(const Warp& warp, Pointer pointer) {
  const BlockState& block = warp.block().state();
  const Pointer inner = specific(pointer);
  if (inner.space == Space::Shared) {
    const Address start = pointer.address - inner.address + block.shared_window;
    return {start, block.shared_bytes, reinterpret_cast<uintptr_t>(block.shared) - start};
  }
  if (inner.space != Space::Global) return {};
  const PageTable::Entry& entry =
      block.pages[(pointer.address >> PageTable::kPageBits) % PageTable::kEntries];
  const uint64_t size = entry.size;
  return {entry.start, size, entry.to_host};
}

void require_own_block(const Warp& warp, unsigned lane, Address shared_address) {
  if (!is_in_another_block(warp, shared_address)) return;
  throw Fault(FaultKind::IllegalInstruction, lane,
              fmt::format("shared address {:#x} is in the cluster's block {}, but this instruction reaches "
                          "only its own, block {}",
                          shared_address, rank_of(shared_address), warp.block().rank()));
}

std::byte* try_resolve(Warp& warp, Pointer pointer, size_t size, Access access) {
  const Block& block = warp.block();
  pointer = specific(pointer);
  switch (pointer.space) {
    case Space::Global: {
      const PageTable& memory = block.environment().memory;
      if (std::byte* host = memory.translate_quickly(pointer.address, size)) return host;
      return memory.translate_range(pointer.address, size, access);
    }
    case Space::Shared: {
      const auto blocks = block.cluster().blocks();
      const uint64_t rank = pointer.address >> kSharedOffsetBits;
      if (rank >= blocks.size() || blocks[rank]->is_finished()) return nullptr;
      const BlockState& owner = blocks[rank]->state();
      return within({owner.shared, owner.shared_bytes}, pointer.address - owner.shared_window, size);
    }
    case Space::Param: {
      if (access == Access::Write) return nullptr;
      const std::vector<std::byte>& parameters = block.launch().parameters;
      return within({const_cast<std::byte*>(parameters.data()), parameters.size()}, pointer.address, size);
    }
    default: return nullptr;
  }
}

std::byte* resolve(Warp& warp, unsigned lane, Pointer pointer, size_t size, size_t alignment, Access access) {
  pointer = specific(pointer);
  check_alignment(lane, pointer, size, alignment, access);
  if (std::byte* host = try_resolve(warp, pointer, size, access)) {
    tell_observer(warp, lane, pointer, size, access);
    return host;
  }
  if (pointer.space != Space::Local) fail_bounds(warp, lane, pointer, size, access);
  throw Fault(FaultKind::InvalidAddressSpace, lane,
              fmt::format("{}: this instruction cannot use local memory", describe(pointer, size, access)));
}

void load(Warp& warp, unsigned lane, Pointer pointer, std::span<std::byte> into, size_t alignment) {
  for_each_piece(
      warp, lane, pointer, into.size(), alignment, Access::Read,
      [&](const std::byte* host, size_t offset, size_t size) { std::memcpy(&into[offset], host, size); });
}

void store(Warp& warp, unsigned lane, Pointer pointer, std::span<const std::byte> from, size_t alignment) {
  for_each_piece(
      warp, lane, pointer, from.size(), alignment, Access::Write,
      [&](std::byte* host, size_t offset, size_t size) { std::memcpy(host, &from[offset], size); });
}

}  // namespace heddle::device
