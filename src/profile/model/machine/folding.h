// The PTX instructions that become no machine instruction, because ptxas folds them into others.
#pragma once

#include <cstdint>
#include <vector>

#include "profile/model/machine/registers.h"

namespace heddle::profile::model {

enum class Fold : uint8_t {
  None,
  Free,
  Absorbs,       // it has taken in one that feeds it, and has room for no more
  WideMultiply,  // the same, for a 64-bit sum that has become IMAD.WIDE
};

// By instruction.
std::vector<Fold> find_folds(const ptx::Function& function, const Registers& registers);

// Whether it reads the parameters of a kernel, and not the arguments or results of a call.
bool reads_kernel_parameter(const ptx::Function& function, const ptx::Instruction& instruction);

}  // namespace heddle::profile::model
