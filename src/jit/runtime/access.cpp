// Loads and stores that are not inline. Lanes within the first one's window take a short loop. The rest
// go the long way, which also finds the one at fault.
#include <algorithm>
#include <array>
#include <cstring>

#include "device/block.h"
#include "jit/kernel.h"
#include "jit/runtime.h"

namespace heddle::jit {
namespace {

using device::Access;
using device::Address;
using device::EachLane;
using device::kWarpSize;
using device::LaneMask;
using device::Space;
using device::ValueSlot;

constexpr size_t kMaxAccessBytes = kMaxAccessElements * sizeof(uint64_t);

// Calls visit with a zero of the part's element type.
template <class Visit>
void with_element_type(const AccessPart& part, Visit visit) {
  switch (part.element_bytes) {
    case 4: return part.is_signed != 0 ? visit(int32_t{}) : visit(uint32_t{});
    case 8: return visit(uint64_t{});
    case 2: return part.is_signed != 0 ? visit(int16_t{}) : visit(uint16_t{});
    default: return part.is_signed != 0 ? visit(int8_t{}) : visit(uint8_t{});
  }
}

template <class T>
T read(const std::byte* host) {
  T value;
  std::memcpy(&value, host, sizeof value);
  return value;
}

// One instruction of the host, so that another thread sees all of it or none.
void copy_whole(std::byte* to, const std::byte* from, size_t bytes) {
  switch (bytes) {
    case 4: std::memcpy(to, from, 4); break;
    case 8: std::memcpy(to, from, 8); break;
    case 16: std::memcpy(to, from, 16); break;
    default: std::memcpy(to, from, bytes);
  }
}

using Quad [[gnu::vector_size(16)]] = uint32_t;

void transpose(Quad* rows) {
  const auto low = [](Quad x, Quad y) { return __builtin_shufflevector(x, y, 0, 4, 1, 5); };
  const auto high = [](Quad x, Quad y) { return __builtin_shufflevector(x, y, 2, 6, 3, 7); };
  const Quad mixed[] = {low(rows[0], rows[2]), low(rows[1], rows[3]), high(rows[0], rows[2]),
                        high(rows[1], rows[3])};
  for (size_t i = 0; i < 4; i += 2) {
    rows[i] = low(mixed[i], mixed[i + 1]);
    rows[i + 1] = high(mixed[i], mixed[i + 1]);
  }
}

class WarpAccess {
 public:
  WarpAccess(device::SplitState* split, const AccessSite& site, const AddressPattern* pattern, LaneMask lanes,
             std::byte* frame, std::byte* scratch)
      : split_(static_cast<device::Split&>(*split)),
        warp_(*split_.warp),
        site_(site),
        lanes_(lanes),
        frame_(frame),
        scratch_(scratch) {
    find_addresses(pattern);
    window_ = device::window_around(warp_, pointer(device::first_lane(lanes), site.anchor));
    if (site.window != AccessSite::kNoWindow) cache_window();
    if (site.space == Space::Shared && warp_.block().launch().explicit_cluster) check_owner();
  }

  void gather() const {
    for (const AccessPart& part : parts()) {
      if (!move_local_rows(part, Access::Read)) with_element_type(part, [&]<class T>(T) { gather<T>(part); });
    }
  }

  void scatter() const {
    const AccessPart& part = parts()[0];
    if (store_run(part)) return;
    if (!move_local_rows(part, Access::Write)) with_element_type(part, [&]<class T>(T) { scatter<T>(part); });
  }

  void stage() const {
    for (const AccessPart& part : parts()) {
      std::byte* start = scratch_ + site_.staging + (part.offset - site_.lowest);
      const unsigned piece_shift = std::countr_zero(site_.piece_lanes);
      const auto place = [&](size_t lane) {
        return start + (lane >> piece_shift) * site_.piece_bytes +
               (lane & (site_.piece_lanes - 1)) * site_.stride;
      };
      const LaneMask left = within_window(
          part, lanes_, [&](unsigned lane, std::byte* host) { copy_whole(place(lane), host, part.bytes()); });
      for (const unsigned lane : EachLane(left)) load(part, lane, place(lane));
    }
  }

 private:
  [[nodiscard]] std::span<const AccessPart> parts() const {
    return {reinterpret_cast<const AccessPart*>(&site_ + 1), site_.parts};
  }
  [[nodiscard]] device::Lanes lanes_at(const ValueSlot& slot) const {
    return device::Operands{&slot, 1, frame_, scratch_}[0];
  }

  [[nodiscard]] device::Pointer pointer(unsigned lane, int64_t offset) const {
    const Address address = base_ + offsets_[lane] + offset;
    const bool is_short = site_.space == Space::Shared || site_.space == Space::Local;
    return {site_.space, is_short ? address & 0xffffffff : address};
  }

  void cache_window() const {
    const bool is_global = device::specific({site_.space, window_.start}).space == Space::Global;
    if (is_global && window_.size >= device::CachedWindow::kReach && window_.start % kMaxAccessBytes == 0)
      warp_.block().state().windows.fill(site_.window, window_.start, window_.size, window_.to_host);
  }

  // Only .shared::cluster reaches other blocks.
  void check_owner() const {
    const AccessPart& part = parts()[0];
    split_.instruction = part.instruction;
    if (CompiledRoutine::of(split_).function.body[part.instruction].has(ptx::Modifier::SharedCluster)) return;
    for (const unsigned lane : EachLane(lanes_))
      device::require_own_block(warp_, lane, pointer(lane, part.offset).address);
  }

  void find_addresses(const AddressPattern* pattern) {
    const device::Lanes source = lanes_at(site_.address);
    const auto& bases = *reinterpret_cast<const AddressBases*>(source.data());
    if (pattern == nullptr && source.bytes() == 8 && !source.is_uniform()) {
      offsets_ = reinterpret_cast<const Address*>(source.data());
    } else if (pattern == nullptr) {
      for (unsigned lane = 0; lane < kWarpSize; ++lane) computed_[lane] = source.bits(lane);
    } else if (site_.row_lanes == kWarpSize &&
               (pattern->overflow_step == 0 || bases.headroom[0] >= pattern->longest_distance)) {
      base_ = bases.base[0];
      offsets_ = pattern->offsets;
    } else {
      const unsigned row_shift = std::countr_zero(site_.row_lanes);
      for (const unsigned lane : EachLane(lanes_)) {
        const unsigned row = lane >> row_shift;
        const bool has_overflowed =
            pattern->overflow_step != 0 && pattern->overflow_distances[lane] > bases.headroom[row];
        computed_[lane] =
            bases.base[row] + pattern->offsets[lane] + (has_overflowed ? pattern->overflow_step : 0);
      }
    }
  }

  // At the edge of a grid, a run of lanes stores to a run of memory, which is one copy.
  [[nodiscard]] bool store_run(const AccessPart& part) const {
    const unsigned first = device::first_lane(lanes_);
    const unsigned count = std::popcount(lanes_);
    const device::Lanes data = lanes_at(part.data[0]);
    const bool is_one_run = site_.piece_lanes == kWarpSize &&
                            device::last_lane(lanes_) - first + 1 == count && offsets_ != computed_;
    if (!is_one_run || count < 4 || data.is_uniform() || data.bytes() != part.bytes() || part.elements != 1)
      return false;
    const uint64_t offset = base_ + offsets_[first] + part.offset - window_.start;
    const uint64_t bytes = uint64_t{count} * part.bytes();
    if (offset >= window_.size || bytes > window_.size - offset || (offset & (part.bytes() - 1)) != 0)
      return false;
    std::memcpy(window_.host(window_.start + offset), data.data() + size_t{first} * part.bytes(), bytes);
    return true;
  }

  // Calls move(lane, host bytes) until a lane is misaligned or outside the window. Returns those left.
  // The lowest lane goes last, because its store is the one that the card keeps when several collide.
  template <class Move>
  [[nodiscard]] LaneMask within_window(const AccessPart& part, LaneMask lanes, Move move) const {
    const uint64_t bytes = part.bytes();
    if (window_.size < bytes) return lanes;
    const Address* offsets = offsets_;
    const Address bias = base_ + part.offset - window_.start;
    const uint64_t last = window_.size - bytes;
    std::byte* host = window_.host(window_.start);
    while (lanes != 0) {
      const unsigned lane = device::last_lane(lanes);
      const uint64_t offset = offsets[lane] + bias;
      if (offset > last || (offset & (bytes - 1)) != 0) break;
      move(lane, host + offset);
      lanes ^= device::lane_bit(lane);
    }
    return lanes;
  }

  void load(const AccessPart& part, unsigned lane, std::byte* into) const {
    split_.instruction = part.instruction;
    device::load(warp_, lane, pointer(lane, part.offset), {into, part.bytes()}, part.bytes());
  }

  // Kernels copy tiles with four words in every lane, which are quicker to transpose than to pick apart.
  [[nodiscard]] bool moves_quads(const AccessPart& part) const {
    const auto is_words = [](const ValueSlot& slot) { return slot.stride == 4; };
    return part.elements == 4 && part.element_bytes == 4 && lanes_ == device::kAllLanes &&
           std::all_of(part.data, part.data + 4, is_words);
  }

  // Returns false, with nothing written, if a lane is outside the window.
  [[nodiscard]] bool gather_quads(const AccessPart& part) const {
    Quad lanes[kWarpSize];
    const auto take = [&](unsigned lane, std::byte* host) { lanes[lane] = read<Quad>(host); };
    if (within_window(part, lanes_, take) != 0) return false;
    const std::array<std::byte*, 4> registers = registers_of(part);
    for (size_t lane = 0; lane < kWarpSize; lane += 4) {
      transpose(&lanes[lane]);
      for (size_t i = 0; i < 4; ++i) std::memcpy(registers[i] + 4 * lane, &lanes[lane + i], sizeof(Quad));
    }
    return true;
  }

  // Returns the lanes that are left.
  [[nodiscard]] LaneMask scatter_quads(const AccessPart& part) const {
    Quad lanes[kWarpSize];
    const std::array<std::byte*, 4> registers = registers_of(part);
    for (size_t lane = 0; lane < kWarpSize; lane += 4) {
      for (size_t i = 0; i < 4; ++i) lanes[lane + i] = read<Quad>(registers[i] + 4 * lane);
      transpose(&lanes[lane]);
    }
    return within_window(
        part, lanes_, [&](unsigned lane, std::byte* host) { std::memcpy(host, &lanes[lane], sizeof(Quad)); });
  }

  [[nodiscard]] std::array<std::byte*, 4> registers_of(const AccessPart& part) const {
    const auto at = [&](size_t i) { return lanes_at(part.data[i]).data(); };
    return {at(0), at(1), at(2), at(3)};
  }

  template <class T>
  void gather(const AccessPart& part) const {
    if (moves_quads(part) && gather_quads(part)) return;
    const auto unpack = [&](unsigned lane, const std::byte* bytes) {
      for (size_t i = 0; i < part.elements; ++i)
        lanes_at(part.data[i]).set(lane, read<T>(bytes + i * sizeof(T)));
    };
    alignas(16) std::byte whole[kMaxAccessBytes];
    LaneMask left = lanes_;
    if (part.elements == 1) {
      left = within_window(part, left, [data = lanes_at(part.data[0])](unsigned lane, std::byte* host) {
        data.set(lane, read<T>(host));
      });
    } else {
      left = within_window(part, left, [&](unsigned lane, std::byte* host) {
        copy_whole(whole, host, part.bytes());
        unpack(lane, whole);
      });
    }
    for (const unsigned lane : EachLane(left)) {
      load(part, lane, whole);
      unpack(lane, whole);
    }
  }

  template <class T>
  void scatter(const AccessPart& part) const {
    alignas(16) T whole[kMaxAccessElements];
    const auto pack = [&](unsigned lane) {
      for (size_t i = 0; i < part.elements; ++i) whole[i] = lanes_at(part.data[i]).get<T>(lane);
      return std::as_bytes(std::span(whole, part.elements));
    };
    LaneMask left = lanes_;
    if (part.elements == 1) {
      left = within_window(part, left, [data = lanes_at(part.data[0])](unsigned lane, std::byte* host) {
        *reinterpret_cast<T*>(host) = data.get<T>(lane);
      });
    } else if (moves_quads(part)) {
      left = scatter_quads(part);
    } else {
      left = within_window(part, left, [&](unsigned lane, std::byte* host) {
        copy_whole(host, pack(lane).data(), part.bytes());
      });
    }
    split_.instruction = part.instruction;
    for (; left != 0; left ^= device::lane_bit(device::last_lane(left))) {
      const unsigned lane = device::last_lane(left);
      device::store(warp_, lane, pointer(lane, part.offset), pack(lane), part.bytes());
    }
  }

  // The common use of local memory: the same word of each lane, which is one row.
  [[nodiscard]] bool move_local_rows(const AccessPart& part, Access access) const {
    if (window_.size != 0 || part.element_bytes < 4) return false;
    const unsigned first = device::first_lane(lanes_);
    const device::Pointer start = device::specific(pointer(first, part.offset));
    if (start.space != Space::Local || start.address % part.bytes() != 0 ||
        start.address + part.bytes() > warp_.local_bytes())
      return false;
    for (const unsigned lane : EachLane(lanes_)) {
      if (offsets_[lane] != offsets_[first]) return false;
    }
    for (size_t i = 0; i < part.elements; ++i) {
      auto* row = reinterpret_cast<uint32_t*>(warp_.local_word(start.address + i * part.element_bytes, 0));
      const device::Lanes data = lanes_at(part.data[i]);
      for (const unsigned lane : EachLane(lanes_)) {
        if (access == Access::Write) {
          row[lane] = data.get<uint32_t>(lane);
          if (part.element_bytes == 8) row[kWarpSize + lane] = data.get<uint64_t>(lane) >> 32;
        } else if (part.element_bytes == 8) {
          data.set(lane, row[lane] | uint64_t{row[kWarpSize + lane]} << 32);
        } else {
          data.set(lane, part.is_signed != 0 ? int64_t{static_cast<int32_t>(row[lane])} : int64_t{row[lane]});
        }
      }
    }
    return true;
  }

  device::Split& split_;
  device::Warp& warp_;
  const AccessSite& site_;
  LaneMask lanes_;
  std::byte* frame_;
  std::byte* scratch_;
  Address computed_[kWarpSize];
  // A lane's address is the base plus its offset.
  Address base_ = 0;
  const Address* offsets_ = computed_;
  device::Window window_;
};

}  // namespace

void heddle_gather(device::SplitState* split, const AccessSite* site, const AddressPattern* pattern,
                   LaneMask lanes, std::byte* frame, std::byte* scratch) {
  if (lanes != 0) WarpAccess(split, *site, pattern, lanes, frame, scratch).gather();
}

void heddle_scatter(device::SplitState* split, const AccessSite* site, const AddressPattern* pattern,
                    LaneMask lanes, std::byte* frame, std::byte* scratch) {
  if (lanes != 0) WarpAccess(split, *site, pattern, lanes, frame, scratch).scatter();
}

void heddle_stage(device::SplitState* split, const AccessSite* site, const AddressPattern* pattern,
                  LaneMask lanes, std::byte* frame, std::byte* scratch) {
  if (lanes != 0) WarpAccess(split, *site, pattern, lanes, frame, scratch).stage();
}

}  // namespace heddle::jit
