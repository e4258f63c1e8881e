// The quick checks of an access, which also give its place in the host's memory. They fail for every invalid
// access and for a few valid ones, and the runtime then looks at each lane.
#pragma once

#include "jit/emit/access_group.h"
#include "jit/emit/registers.h"

namespace heddle::jit {

struct Checked {
  llvm::Value* host;
  llvm::Value* is_valid;
};

struct CheckedPieces {
  Values hosts;  // for each piece, of the group's lowest byte
  llvm::Value* is_valid;
};

// Addresses whose bytes are together in the host. It may be empty.
struct Window {
  llvm::Value* start;
  llvm::Value* size;
  llvm::Value* host;  // of `start`
};

// How far a piece reaches. Whole vectors are moved, so that is past the last byte that its last lane needs.
uint64_t piece_bytes(const AccessGroup& group);

CheckedPieces check_pieces(Registers& registers, const AccessGroup& group, const Scalars& base);
// For the bytes from the lowest that one lane touches.
Checked check_run(Registers& registers, const AccessGroup& group, const Scalars& base, unsigned lane,
                  uint64_t bytes);
// The cached window as one group of accesses sees it, for a loop that checks many addresses and calls
// nothing.
struct PreparedWindow {
  llvm::Value* origin;  // the address that would put the group's lowest byte at the window's start
  llvm::Value* host;
  llvm::Value* limit;
  unsigned aligned_bits;

  Checked check(Builder& ir, llvm::Value* address) const;
};
// Nothing if one comparison could not check all of the group.
std::optional<PreparedWindow> prepare_window(Code& code, const AccessSite& site);
// If all the lanes use the same words of their local memory: for the row of the lowest.
std::optional<Checked> check_local_rows(Registers& registers, const AccessGroup& group, const Held& base);

// The window that the address is likely to be in. `address` is called only if that is not known otherwise.
Window find_window(Registers& registers, const AccessSite& site, llvm::function_ref<llvm::Value*()> address);

// Calls one of the runtime's AccessFunctions. A varying address must be in the site already.
void call_access(Registers& registers, const char* name, AccessGroup& group, const Held& base,
                 llvm::Value* lanes);

}  // namespace heddle::jit
