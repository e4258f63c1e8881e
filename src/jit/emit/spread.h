// Accesses whose lanes are scattered. One check for all the lanes turns their addresses into small offsets.
#pragma once

#include "jit/emit/bounds.h"

namespace heddle::jit {

struct Spread {
  llvm::Value* host;
  llvm::Value* offsets;  // 32 bits for each lane, from `host` to the group's lowest byte
  llvm::Value* lanes;    // that are active
  llvm::Value* last;     // the highest offset that would be valid, as far as is known
  llvm::Value* is_valid;
  std::vector<uint32_t> known_offsets;  // empty unless they are constants

  // `offsets`, for code that reads them a lane at a time.
  llvm::Value* single_offsets(Code& code) const;
  llvm::Value* offset_vector(Code& code) const;
};

// For an access to `array[index]`: where that is for index 0, and the highest valid offset from there.
struct CheckedArray {
  llvm::Value* host;
  llvm::Value* last;
  llvm::Value* is_valid;
};

CheckedArray check_array(Registers& registers, const AccessSite& site, llvm::Value* array);

// For the current node. It flushes the queue.
class ScatteredAccess {
 public:
  ScatteredAccess(Registers& registers, AccessGroup& group, const Held& base, llvm::Value* lanes,
                  bool wants_check = true);

  // Emits both ways. The second is all there is if the lanes cannot be checked here.
  void branch(llvm::function_ref<void(const Spread&)> checked, llvm::function_ref<void()> unchecked) const;

  // For the second way: all the lanes' addresses, without the access's offset, in 64 bits.
  [[nodiscard]] llvm::Value* addresses() const;
  // Or the call of an AccessFunction on them.
  void call_runtime(const char* name) const;

 private:
  std::optional<Spread> check_pattern();
  Spread check_lanes();
  Spread check_indices(const Indexing& indexing);
  Spread collect(Queued step, llvm::Value* host, llvm::Value* last, llvm::Value* is_valid);

  Registers& registers_;
  Code& code_;
  Builder& ir_;
  AccessGroup& group_;
  llvm::Value* lanes_;
  std::optional<Indexing> indexing_;
  Held base_;
  Held indices_;
  std::optional<Spread> spread_;
};

}  // namespace heddle::jit
