// Follows a lane's list by its offset in an array, so that each turn's check is one comparison.
#pragma once

#include "jit/emit/lane_turn.h"

namespace heddle::jit {

struct ListCursor {
  llvm::Value* array;   // in the host's memory, and the same for all lanes
  llvm::Value* room;    // likewise: the list is valid while its offset is below this, unsigned
  llvm::Value* offset;  // in the first turn; lists that go side by side have the same
};

// For a group of loads that starts at `address`, and moves by `step` in each turn.
std::optional<ListCursor> start_list(const LaneLoop& lanes, const AccessSite& site, llvm::Value* address,
                                     int64_t step);

// An integer as the terms that have been added up to give it.
struct Addends {
  explicit Addends(llvm::Value* sum) { add(sum); }

  Values terms;
  int64_t constant = 0;

 private:
  void add(llvm::Value* value);
};

}  // namespace heddle::jit
