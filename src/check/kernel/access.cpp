#include "check/kernel/access.h"

#include <cstring>

#include "check/shadow/matches.h"

namespace heddle::check {

using device::Space;

Address to_generic(device::Pointer pointer) {
  switch (pointer.space) {
    case Space::Shared: return device::kSharedWindow + (pointer.address & 0xffffffff);
    case Space::Local: return device::kLocalWindow + (pointer.address & 0xffffffff);
    case Space::Param: return device::kParamWindow + (pointer.address & 0xffffffff);
    default: return pointer.address;
  }
}

void WarpAccess::set_addresses(const device::Lanes& operand, Space space) {
  if (operand.is_uniform()) return addresses.fill(to_generic({space, operand.get<Address>(0)}));
  const Address window = to_generic({space, 0});
  const Address kept = window == 0 ? ~Address{0} : 0xffffffff;
  std::memcpy(addresses.data(), operand.data(), sizeof addresses);
  for (Address& address : addresses) address = window + (address & kept);
}

bool WarpAccess::stores_alike(unsigned lane, unsigned other) const {
  if (store == nullptr) return false;
  const size_t elements = (store->values.count - 1) / 2;
  const uint64_t kept = ~uint64_t{0} >> (64 - 8 * size / elements);
  for (size_t element = 1; element <= elements; ++element) {
    if (((store->values[element].bits(lane) ^ store->values[element].bits(other)) & kept) != 0) return false;
  }
  return true;
}

Runs::Runs(const WarpAccess& access) {
  const auto& addresses = access.addresses;
  const uint64_t size = access.size;
  // An atomic whose result is read is seen by the next lane's.
  const bool may_share = !access.traits.writes || (access.store == nullptr && !access.traits.observes);
  // Which lanes go on from the lane before, and which repeat it.
  std::array<Address, device::kWarpSize> steps;
  steps[0] = ~Address{0};
  for (unsigned lane = 1; lane < device::kWarpSize; ++lane)
    steps[lane] = addresses[lane] - addresses[lane - 1];
  const uint64_t following = matches(steps, size) & access.lanes;
  const uint64_t repeating =
      following + 2 == uint64_t{1} << device::kWarpSize ? 0 : matches(steps, Address{0}) & access.lanes;
  for (LaneMask left = access.lanes; left != 0;) {
    const unsigned first = device::first_lane(left);
    Run run = run_of_lane(access, first);
    unsigned end = first + 1 + std::countr_one(following >> (first + 1));
    run.is_ramp = end > first + 1;
    run.bytes = size * (end - first);
    if (!run.is_ramp) {
      const unsigned limit = end + std::countr_one(repeating >> end);
      if (may_share) end = limit;
      while (end < limit && access.stores_alike(first, end)) ++end;
      run.has_company = end > first + 1;
    }
    run.lanes = static_cast<LaneMask>((uint64_t{1} << end) - (uint64_t{1} << first));
    left &= ~run.lanes;
    if ((run.address & (size - 1)) == 0) add(access, run);
  }
}

// The rows of a block often read the same run.
inline void Runs::add(const WarpAccess& access, const Run& run) {
  Run& last = runs_[count_ > 0 ? count_ - 1 : 0];
  if (count_ > 0 && !access.traits.writes && last.address == run.address && last.bytes == run.bytes &&
      last.space == run.space) {
    last.lanes |= run.lanes;
    last.has_company = true;
  } else {
    runs_[count_++] = run;
  }
}

}  // namespace heddle::check
