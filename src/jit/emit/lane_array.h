// Sees one lane's address as an offset in an array that all the lanes share. The array's bounds are found
// before the loop over the lanes, and each check is then one comparison.
#pragma once

#include "jit/emit/bounds.h"
#include "jit/emit/lane_loop.h"

namespace heddle::jit {

struct ArrayPlace {
  llvm::Value* array;  // in the host's memory
  llvm::Value* room;   // a group of accesses is valid if its offset is below this, unsigned
  llvm::Value* offset;
  bool is_shared = false;  // by all the lanes, and known before the loop over them
};

// If the address was computed as such a sum. The array is shared.
std::optional<ArrayPlace> find_array(const LaneLoop& lanes, const AccessSite& site, llvm::Value* address);

// Where a list starts that moves by `step` in each turn. Lists that go side by side get the same offset.
std::optional<ArrayPlace> start_list(const LaneLoop& lanes, const AccessSite& site, llvm::Value* address,
                                     int64_t step);

Checked check_element(const LaneLoop& lanes, const ArrayPlace& place);

// An integer as the terms that have been added up to give it.
struct Addends {
  explicit Addends(llvm::Value* sum) { add(sum, 0); }

  Values terms;
  uint64_t constant = 0;

 private:
  void add(llvm::Value* value, size_t depth);
};

}  // namespace heddle::jit
