#include "profile/timeline/residency.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <utility>

#include "support/bytes.h"

namespace heddle::profile {
namespace {

// Faults on one large page soon make the driver move all of it.
constexpr uint64_t kPieceBytes = 2 << 20;
constexpr size_t kSamples = 32;
constexpr size_t kSampleBytes = 64;

size_t fingerprint(std::span<const std::byte> bytes) {
  size_t hash = 0;
  for (size_t at = 0; at < bytes.size(); at += std::max(bytes.size() / kSamples, kSampleBytes))
    hash = hash * 31 + std::hash<std::string_view>()(as_text(bytes).substr(at, kSampleBytes));
  return hash;
}

void add_to(std::vector<Transfer>& transfers, const Transfer& more) {
  const auto same = std::ranges::find(transfers, more.from, &Transfer::from);
  if (same == transfers.end()) return transfers.push_back(more);
  same->bytes += more.bytes;
}

}  // namespace

void Residency::add(device::Address address, std::span<const std::byte> bytes) {
  std::vector<Piece>& pieces = allocations_[address];
  for (size_t at = 0; at < bytes.size(); at += kPieceBytes)
    pieces.push_back({bytes.subspan(at, std::min(kPieceBytes, bytes.size() - at))});
}

void Residency::remove(device::Address address) { allocations_.erase(address); }

Location Residency::find(device::Address address) const {
  const auto next = allocations_.upper_bound(address);
  if (next == allocations_.begin()) return kPinned;
  const auto& [first, pieces] = *std::prev(next);
  const uint64_t index = (address - first) / kPieceBytes;
  return index < pieces.size() ? pieces[index].location : kPinned;
}

std::vector<Transfer> Residency::move(device::Address start, uint64_t size, Location to) {
  std::vector<Transfer> transfers;
  const auto next = allocations_.upper_bound(start);
  if (next == allocations_.begin()) return transfers;
  auto& [first, pieces] = *std::prev(next);
  const uint64_t offset = start - first;
  for (uint64_t index = offset / kPieceBytes; index < pieces.size() && index * kPieceBytes < offset + size;
       ++index) {
    Piece& piece = pieces[index];
    if (piece.location == to || offset >= index * kPieceBytes + piece.bytes.size()) continue;
    add_to(transfers, {std::exchange(piece.location, to), to, piece.bytes.size()});
    if (is_lent_) piece.fingerprint = fingerprint(piece.bytes);
  }
  return transfers;
}

void Residency::lend_to_host() {
  if (std::exchange(is_lent_, true)) return;
  for (auto& [first, pieces] : allocations_) {
    for (Piece& piece : pieces) {
      if (piece.location != kPinned) piece.fingerprint = fingerprint(piece.bytes);
    }
  }
}

std::vector<Transfer> Residency::take_back() {
  std::vector<Transfer> transfers;
  if (!std::exchange(is_lent_, false)) return transfers;
  for (auto& [first, pieces] : allocations_) {
    for (Piece& piece : pieces) {
      if (piece.location != kPinned && piece.fingerprint != fingerprint(piece.bytes))
        add_to(transfers, {std::exchange(piece.location, kPinned), kPinned, piece.bytes.size()});
    }
  }
  return transfers;
}

}  // namespace heddle::profile
