#include "profile/model/machine/sites.h"

#include <algorithm>
#include <bit>
#include <map>
#include <tuple>

#include "device/geometry.h"

namespace heddle::profile::model {
namespace {

using ptx::Instruction;
using ptx::Modifier;
using ptx::Opcode;
using ptx::Space;

constexpr unsigned kVectorBytes = 16;
constexpr unsigned kMatrixRows = 8;

bool is_plain(const Instruction& instruction) {
  return instruction.opcode == Opcode::Ld || instruction.opcode == Opcode::St;
}

uint32_t address_operand(const Instruction& instruction) {
  if (instruction.opcode == Opcode::CpAsync) return 1;
  return std::ranges::find_if(instruction.operands, &ptx::Operand::is_address) - instruction.operands.begin();
}

const ptx::Value& address_of(const Instruction& instruction) {
  return instruction.operand(address_operand(instruction))[0];
}

int64_t offset_of(const Instruction& instruction) {
  return static_cast<int64_t>(address_of(instruction).bits);
}

uint32_t bytes_of(const Instruction& instruction) {
  return std::max(ptx::bytes_of(instruction.type()), 1U) * instruction.mnemonic->vector_size;
}

// An instruction reads eight rows of the matrix, with four lanes on each. From shared memory, multiplicands
// come through ldmatrix.
void shape_fragment(const Instruction& instruction, Site& site) {
  const auto [m, n, k] = instruction.mnemonic->shape;
  const bool is_multiplicand = instruction.has_any({Modifier::MatrixA, Modifier::MatrixB});
  unsigned rows = instruction.has(Modifier::MatrixB) ? k : m;
  unsigned columns = instruction.has(Modifier::MatrixA) ? k : n;
  if (instruction.has(Modifier::Col)) std::swap(rows, columns);
  const unsigned element = ptx::bytes_of(instruction.type());
  site.shape = Site::Shape::Fragment;
  site.row_bytes = columns * ptx::bits_of(instruction.type()) / 8;
  if (is_multiplicand && site.space == Space::Shared && element <= 2) {
    site.bytes = kVectorBytes;
    site.rows = rows;
    const unsigned pieces = rows * std::max(site.row_bytes / kVectorBytes, 1U);
    for (unsigned done = 0; done < pieces; done += device::kWarpSize)
      site.accesses.push_back({.offset = int64_t{done / rows} * kVectorBytes});
    return;
  }
  site.bytes = std::max(!is_multiplicand && instruction.has(Modifier::Row) ? 2 * element : element, 4U);
  for (unsigned row = 0; row < rows; row += kMatrixRows) {
    for (unsigned offset = 0; offset < site.row_bytes; offset += 4 * site.bytes)
      site.accesses.push_back({.offset = offset, .strides = row});
  }
}

class SiteFinder {
 public:
  SiteFinder(const ptx::Function& function, const Registers& registers, const Outline& outline, Sites& sites)
      : body_(function.body),
        registers_(registers),
        outline_(outline),
        sites_(sites),
        versions_(function.registers.size()) {}

  void run(uint32_t span) {
    const Span& range = outline_.spans[span];
    walk(range, [&](uint32_t index) { gather_neighbours(index); });
    for (const auto& [key, members] : std::exchange(neighbours_, {})) merge(members);
    sites_.accesses.push_back(0);
    walk(range, [&](uint32_t index) { add(span, index); });
    shared_sites_.clear();
  }

 private:
  // Two accesses with one key have the same lanes, and addresses that differ by a constant.
  using Key = std::tuple<uint32_t, Opcode, Space, ptx::ValueKind, uint32_t, uint32_t, int64_t>;

  [[nodiscard]] Key key_of(uint32_t index, int64_t more) const {
    const Instruction& instruction = body_[index];
    const ptx::Value& address = address_of(instruction);
    return {instruction.guard ? ~index : basic_block_,
            instruction.opcode,
            instruction.space(),
            address.kind,
            address.index,
            is_register(address) ? versions_[address.index] : 0,
            more};
  }

  void walk(const Span& span, const auto& visit) {
    for (uint32_t index = span.begin; index < span.end; ++index) {
      if (outline_.is_label[index] || body_[index].opcode == Opcode::Bra) ++basic_block_;
      visit(index);
      for_each_result(body_[index], [&](const ptx::Value& value) { ++versions_[value.index]; });
    }
  }

  // Groups the accesses to shared memory by their aligned 16 bytes. One of another kind ends the groups.
  void gather_neighbours(uint32_t index) {
    const Instruction& instruction = body_[index];
    sites_.places[index].leader = index;
    if (!is_access(instruction)) return;
    sites_.places[index].bytes = bytes_of(instruction);
    if (instruction.space() != Space::Shared && instruction.space() != Space::Generic) return;
    if (std::exchange(last_opcode_, instruction.opcode) != instruction.opcode) ++basic_block_;
    const LowBits base = registers_.low_bits(address_of(instruction));
    if (!is_plain(instruction) || instruction.space() != Space::Shared ||
        instruction.has(Modifier::Volatile) || bytes_of(instruction) < 4 ||
        bytes_of(instruction) >= 1U << base.count) {
      return;
    }
    neighbours_[key_of(index, (base.value + offset_of(instruction)) >> base.count)].push_back(index);
  }

  // A load may take one word that it does not need.
  void merge(const std::vector<uint32_t>& members) {
    const LowBits base = registers_.low_bits(address_of(body_[members[0]]));
    const bool is_load = body_[members[0]].opcode == Opcode::Ld;
    const auto words_of = [&](uint32_t index) {
      const unsigned first = ((base.value + offset_of(body_[index])) & (kVectorBytes - 1)) / 4;
      return ((1U << bytes_of(body_[index]) / 4) - 1) << first;
    };
    for (const unsigned window : {0b1111U, 0b0011U, 0b1100U}) {
      std::vector<uint32_t> inside;
      unsigned words = 0;
      for (const uint32_t index : members) {
        if ((words_of(index) & ~window) != 0) continue;
        inside.push_back(index);
        words |= words_of(index);
      }
      if (inside.size() < 2 || (words != window && !(is_load && std::popcount(words) == 3))) continue;
      const uint32_t leader = is_load ? inside.front() : inside.back();
      const unsigned bytes = std::popcount(window) * 4;
      for (const uint32_t index : inside) sites_.places[index].leader = leader;
      sites_.places[leader].bytes = bytes;
      if (bytes == kVectorBytes) return;
    }
  }

  [[nodiscard]] Site describe(uint32_t span, uint32_t index) const {
    const Instruction& instruction = body_[index];
    Site site{.instruction = index, .span = span, .space = instruction.space()};
    if (instruction.opcode == Opcode::Nanosleep) {
      site.shape = Site::Shape::Duration;
      return site;
    }
    site.operand = address_operand(instruction);
    site.bytes = sites_.places[index].bytes;
    site.is_store = site.operand == 0;
    switch (instruction.opcode) {
      case Opcode::CpAsync:
        site.space = Space::Global;
        site.bytes = std::clamp<uint64_t>(
            registers_.constant(instruction.operand(2)[0]).value_or(kVectorBytes), 4, kVectorBytes);
        break;
      case Opcode::Atom:
      case Opcode::Red:
        site.is_atomic = true;
        site.combines_lanes = combines_lanes(instruction);
        break;
      case Opcode::Ldmatrix:
      case Opcode::Stmatrix:
        site.shape = Site::Shape::Rows;
        site.bytes = kVectorBytes;
        site.rows = kMatrixRows * instruction.operands[1 - site.operand].count;
        break;
      case Opcode::WmmaLoad:
      case Opcode::WmmaStore: shape_fragment(instruction, site); break;
      default:
        if (!is_plain(instruction)) site.shape = Site::Shape::Texels;
    }
    return site;
  }

  // ptxas reduces across the warp first if it knows that the address is uniform, and shared memory can count.
  [[nodiscard]] bool combines_lanes(const Instruction& atomic) const {
    if (ptx::is_float(atomic.type()) ||
        atomic.has_any({Modifier::Cas, Modifier::Exch, Modifier::Inc, Modifier::Dec})) {
      return false;
    }
    const bool counts = atomic.space() == Space::Shared && atomic.has(Modifier::Add) &&
                        registers_.constant(atomic.values.back()) == 1 &&
                        !(atomic.values[0].is_destination && is_register(atomic.values[0]));
    return counts || registers_.is_uniform(address_of(atomic));
  }

  void add(uint32_t span, uint32_t index) {
    const Instruction& instruction = body_[index];
    Sites::Place& place = sites_.places[index];
    if ((!is_access(instruction) && instruction.opcode != Opcode::Nanosleep) || place.leader != index) return;
    place.first = sites_.accesses[span];
    Site made = describe(span, index);
    place.combines_lanes = made.combines_lanes;
    if (made.accesses.empty()) made.accesses.emplace_back();
    for (Site::Access& access : made.accesses) {
      access.instruction = index;
      access.index = sites_.accesses[span]++;
      ++place.count;
    }
    if (is_plain(instruction)) {
      const auto [known, is_new] = shared_sites_.try_emplace(key_of(index, place.bytes), sites_.sites.size());
      Site& site = is_new ? made : sites_.sites[known->second];
      Site::Access access = made.accesses[0];
      access.offset = start_of(index) - offset_of(body_[site.instruction]);
      if (!is_new) return site.accesses.push_back(access);
      made.accesses[0] = access;
    }
    sites_.sites.push_back(std::move(made));
  }

  // The offset of an access, or of the vector that it has become.
  [[nodiscard]] int64_t start_of(uint32_t index) const {
    const unsigned bytes = sites_.places[index].bytes;
    const int64_t offset = offset_of(body_[index]);
    if (bytes == bytes_of(body_[index])) return offset;
    return offset - ((registers_.low_bits(address_of(body_[index])).value + offset) & (bytes - 1));
  }

  const std::vector<Instruction>& body_;
  const Registers& registers_;
  const Outline& outline_;
  Sites& sites_;
  std::vector<uint32_t> versions_;  // by register
  uint32_t basic_block_ = 0;
  Opcode last_opcode_ = Opcode::Ld;
  std::map<Key, std::vector<uint32_t>> neighbours_;
  std::map<Key, size_t> shared_sites_;
};

}  // namespace

Sites::Sites(const ptx::Function& function, const Registers& registers, const Outline& outline)
    : places(function.body.size()) {
  SiteFinder finder(function, registers, outline, *this);
  for (uint32_t span = 0; span < outline.spans.size(); ++span) finder.run(span);
}

}  // namespace heddle::profile::model
