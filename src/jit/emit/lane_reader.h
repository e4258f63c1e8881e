// The loads behind a gather that has been checked: two vectors where the lanes are close together, and else
// one for each lane. A module has one function for each kind, since LLVM would take many times longer over a
// copy at every gather.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace heddle::jit {

struct LaneReader {
  unsigned element_bytes;
  bool is_signed;
  unsigned register_bytes;
  unsigned elements;    // 1, or 4 adjacent words
  uint32_t stride = 0;  // if each lane's offset is known to be so much more than the last's, from 0
};

// Lane l of the result is word from[l] of the two vectors together, which have vector_lanes() each. Needs
// host_can_permute().
llvm::Value* permute_two(llvm::IRBuilderBase& ir, llvm::Value* low, llvm::Value* high, llvm::Value* from);

// void(host, offsets, active, last, register...): lane l reads at `host + offsets[l]`, and may do so though
// it is not active. An element can be read at any offset up to `last`, which is under 2^31.
llvm::Function* lane_reader(llvm::Module& module, const LaneReader& kind);

}  // namespace heddle::jit
