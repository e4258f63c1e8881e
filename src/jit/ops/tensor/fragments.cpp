// wmma.load and wmma.store, with the fragment layouts of an H100.
//
// A fragment is a sequence of tiles of 8 rows. A row, here, is what a group of four lanes holds: it
// runs along k in a multiplicand, and along n in an accumulator (along m for m8n32k16).
#include <algorithm>

#include "device/cluster.h"
#include "jit/ops/tensor/instructions.h"
#include "jit/ops/tensor/registers.h"

namespace heddle::jit::tensor {
namespace {

using device::Access;
using device::tensor::kCoreRows;
using device::tensor::kRowBytes;
using ptx::Modifier;

constexpr unsigned kMaxLines = 32;
constexpr unsigned kMaxRegisters = 8;

struct Fragment {
  explicit Fragment(const ptx::Instruction& instruction)
      : is_multiplicand(instruction.has_any({Modifier::MatrixA, Modifier::MatrixB})),
        bits(ptx::bits_of(instruction.type())),
        item_bytes(std::max(bits / 8, 1U)) {
    const auto [m, n, k] = instruction.mnemonic->shape;
    const bool rows_are_columns = is_multiplicand ? instruction.has(Modifier::MatrixB) : n == 32;
    rows = rows_are_columns ? n : m;
    row_items = is_multiplicand ? k * bits / 8 / item_bytes : (rows_are_columns ? m : n);
    tile_items = is_multiplicand ? std::max(kRowBytes / item_bytes, 4U) : 8;
    is_transposed = instruction.has(Modifier::Row) == rows_are_columns;
    tiles_run_along_rows = instruction.has(Modifier::MatrixB) && n == 16;
  }

  struct Corner {
    unsigned row;
    unsigned item;
  };

  [[nodiscard]] unsigned tiles() const { return rows / kCoreRows * (row_items / tile_items); }

  // Tiles go down 16 rows, then along them, and then on to the next 16.
  [[nodiscard]] Corner corner(unsigned tile) const {
    const unsigned down = rows == kCoreRows || tiles_run_along_rows ? 0 : 1;
    const unsigned along = row_items == tile_items ? 0 : 1;
    return {((tile & down) + (tile >> (down + along) << down)) * kCoreRows,
            (tile >> down & along) * tile_items};
  }

  bool is_multiplicand;
  unsigned bits;        // of an element
  unsigned item_bytes;  // an item is an element, or a byte of smaller ones
  unsigned rows;
  unsigned row_items;
  unsigned tile_items;
  bool is_transposed;  // memory's lines cross the rows
  bool tiles_run_along_rows;
};

// The manual asks for more, but this is what the instructions that the card uses need.
unsigned alignment_of(const Call& call, const Fragment& fragment) {
  const bool is_shared = call.instruction.space() == ptx::Space::Shared;
  if (!fragment.is_multiplicand) return std::max(fragment.item_bytes * (fragment.is_transposed ? 1 : 2), 4U);
  if (fragment.item_bytes == 1 && fragment.is_transposed) return 1;
  return is_shared && fragment.item_bytes <= 2 ? kRowBytes : std::max(fragment.item_bytes, 4U);
}

using Lines = std::array<std::byte*, kMaxLines>;

// The host bytes of each row or column of the matrix in memory.
Lines resolve_lines(const Call& call, const Fragment& fragment, size_t address, Access access) {
  const unsigned lane = device::first_lane(call.lanes);
  const unsigned count = fragment.is_transposed ? fragment.row_items : fragment.rows;
  const unsigned bytes = (fragment.is_transposed ? fragment.rows : fragment.row_items) * fragment.item_bytes;
  const uint64_t stride = call.instruction.has_operand(2)
                              ? uint64_t{call.operand(2).get<uint32_t>(lane)} * fragment.bits / 8
                              : bytes;
  const unsigned alignment = alignment_of(call, fragment);
  const device::Pointer first = call.pointer(address, lane);

  std::byte* whole = nullptr;
  if (((first.address | stride) & (alignment - 1)) == 0 &&
      call.warp.block().cluster().observer() == nullptr) {
    whole = device::try_resolve(call.warp, first, (count - 1) * stride + bytes, access);
  }
  Lines lines;
  for (unsigned i = 0; i < count; ++i) {
    const device::Pointer line = {first.space, first.address + i * stride};
    lines[i] = whole != nullptr ? whole + i * stride
                                : device::resolve(call.warp, lane, line, bytes, alignment, access);
  }
  return lines;
}

// Calls move(register bytes, memory bytes, size) for each piece of a tile.
template <unsigned kItemBytes, class Move>
void move_items(const Fragment& fragment, const Lines& lines, unsigned tile, Core* registers, Move move) {
  const auto [top, left] = fragment.corner(tile);
  const unsigned items = fragment.tile_items;
  // An accumulator of wide elements has a register for the even items, and one for the odd.
  const bool is_split = !fragment.is_multiplicand && kItemBytes >= 4;
  std::byte* const start = registers->row() + tile * kCoreRows * items * kItemBytes;
  for (unsigned row = 0; row < kCoreRows; ++row) {
    for (unsigned item = 0; item < items; ++item) {
      const unsigned index =
          is_split ? item % 2 * device::kWarpSize + row * 4 + item / 2 : row * items + item;
      std::byte* memory = fragment.is_transposed ? lines[left + item] + (top + row) * kItemBytes
                                                 : lines[top + row] + (left + item) * kItemBytes;
      move(start + index * kItemBytes, memory, kItemBytes);
    }
  }
}

// The same for a tile that is one core matrix in memory too, though perhaps transposed.
template <class Move>
void move_rows(const Fragment& fragment, const Lines& lines, unsigned tile, Core& core, Move move) {
  auto [line, item] = fragment.corner(tile);
  if (fragment.is_transposed) std::swap(line, item);
  for (unsigned row = 0; row < kCoreRows; ++row) {
    move(core.row(row), lines[line + row] + item * fragment.item_bytes, kRowBytes);
  }
}

template <Access kAccess>
void transfer(const Call& call, const Fragment& fragment, Core* registers) {
  constexpr bool kIsLoad = kAccess == Access::Read;
  const Lines lines = resolve_lines(call, fragment, kIsLoad ? 1 : 0, kAccess);
  const auto move = [](std::byte* held, std::byte* memory, size_t size) {
    std::memcpy(kIsLoad ? held : memory, kIsLoad ? memory : held, size);
  };
  const bool is_core = fragment.tile_items * fragment.item_bytes == kRowBytes;
  for (unsigned tile = 0, tiles = fragment.tiles(); tile < tiles; ++tile) {
    if (is_core && (!fragment.is_transposed || fragment.item_bytes == 2)) {
      if (fragment.is_transposed && !kIsLoad) transpose(registers[tile]);
      move_rows(fragment, lines, tile, registers[tile], move);
      if (fragment.is_transposed && kIsLoad) transpose(registers[tile]);
    } else if (fragment.item_bytes == 1) {
      move_items<1>(fragment, lines, tile, registers, move);
    } else if (fragment.item_bytes == 4) {
      move_items<4>(fragment, lines, tile, registers, move);
    } else {
      move_items<8>(fragment, lines, tile, registers, move);
    }
  }
}

}  // namespace

void wmma_load(const Call& call) {
  const Fragment fragment(call.instruction);
  Core registers[kMaxRegisters];
  transfer<Access::Read>(call, fragment, registers);
  if (fragment.is_multiplicand && call.instruction.type() == ptx::Type::F16) {
    for (unsigned tiles = fragment.tiles(), i = tiles; i < kMaxRegisters; ++i)
      registers[i] = registers[i - tiles];
  }
  write_results(call, registers);
}

void wmma_store(const Call& call) {
  const Sources<kMaxRegisters> sources(call, 1);
  const unsigned bytes = call.operand(1).bytes() * device::kWarpSize;
  Core registers[kMaxRegisters];
  for (unsigned i = 0; i < call.instruction.operands[1].count; ++i) {
    std::memcpy(registers->row() + i * bytes, sources[i], bytes);
  }
  transfer<Access::Write>(call, Fragment(call.instruction), registers);
}

}  // namespace heddle::jit::tensor
