#include "profile/model/sm/constant_cache.h"

namespace heddle::profile::model {
namespace {

constexpr unsigned kConstantMemoryBytes = 64 * 1024;
constexpr unsigned kSetBytes = kLineBytes * SectorCache::kWays;
constexpr Sectors kWholeLine = (1U << kLineSectors) - 1;

}  // namespace

ConstantCache::ConstantCache(const device::Timing& timing, Crossbar& crossbar, unsigned sm)
    : timing_(timing),
      crossbar_(crossbar),
      sm_(sm),
      first_(std::max(timing.constant_cache.size / kSetBytes, 1U)),
      second_(2 * kConstantMemoryBytes / kSetBytes) {}

// One address goes through the uniform path.
double ConstantCache::cycles_of(const Access& access) const {
  return access.wavefronts > 1 ? access.wavefronts * timing_.constant_cache.address_interval : 1;
}

Completion ConstantCache::load(const Transaction& transaction) {
  const Cycle now = transaction.now;
  const double served = transaction.dispatched + cycles_of(transaction.access) - 1;
  auto done = static_cast<Cycle>(served + timing_.constant_cache.latency);
  for (Request request : transaction.requests) {
    SectorCache::Victim victim;
    request.sectors = kWholeLine;
    SectorCache::Entry& near = first_.access(request.line, victim);
    if (near.valid == 0) {
      SectorCache::Entry& far = second_.access(request.line, victim);
      if (far.valid == 0) far.fill(kWholeLine, now, crossbar_.read(request, {sm_, now, served}));
      near.fill(kWholeLine, now,
                std::max(static_cast<Cycle>(served + timing_.constant_cache.miss_latency),
                         far.ready(kWholeLine, now)));
    }
    done = std::max(done, near.ready(kWholeLine, now));
  }
  return {served, done};
}

}  // namespace heddle::profile::model
