// An SM's constant cache, for loads whose address is in a register. It serves one address at a time, and has
// a second level that holds all of constant memory.
#pragma once

#include "profile/model/sm/load_store_unit.h"

namespace heddle::profile::model {

class ConstantCache {
 public:
  ConstantCache(const device::Timing& timing, Crossbar& crossbar, unsigned sm);

  // For how long an access holds its scheduler's path to the cache.
  [[nodiscard]] double cycles_of(const Access& access) const;
  Completion load(const Transaction& transaction);

 private:
  const device::Timing& timing_;
  Crossbar& crossbar_;
  unsigned sm_;
  SectorCache first_, second_;
};

}  // namespace heddle::profile::model
