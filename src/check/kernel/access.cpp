#include "check/kernel/access.h"

#include <cstring>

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
  for (LaneMask left = access.lanes; left != 0;) {
    const unsigned first = device::first_lane(left);
    const unsigned limit = first + std::countr_one(left >> first);
    Run run = run_of_lane(access, first);
    unsigned end = first + 1;
    for (Address next = addresses[first] + size; end < limit && addresses[end] == next; next += size) ++end;
    run.is_ramp = end > first + 1;
    run.bytes = size * (end - first);
    while (!run.is_ramp && end < limit && addresses[end] == addresses[first] &&
           (may_share || access.stores_alike(first, end))) {
      run.has_company = true;
      ++end;
    }
    run.lanes = static_cast<LaneMask>((uint64_t{1} << end) - (uint64_t{1} << first));
    left &= ~run.lanes;
    if ((run.address & (size - 1)) == 0) add(access, run);
  }
}

// The rows of a block often read the same run.
void Runs::add(const WarpAccess& access, const Run& run) {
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
