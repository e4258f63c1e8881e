// The memory accesses of a function's machine code, and the sites where their addresses are taken. Adjacent
// accesses to shared memory merge into vectors, and those through one register share a site.
#pragma once

#include <cstdint>
#include <vector>

#include "profile/model/machine/outline.h"

namespace heddle::profile::model {

struct Site {
  enum class Shape : uint8_t {
    Lanes,     // each lane has an address
    Rows,      // each of the first `rows` lanes has that of a row of a matrix
    Fragment,  // the warp has one address and a stride, from which the lanes' follow
    Texels,
    Duration,  // no access, but the argument of a nanosleep
  };

  struct Access {
    uint32_t instruction = 0;
    uint16_t index = 0;    // among the accesses of the span
    int64_t offset = 0;    // from the site's addresses
    uint32_t strides = 0;  // likewise, for a fragment
  };

  uint32_t instruction = 0;  // whose operands give the addresses
  uint32_t span = 0;
  Shape shape = Shape::Lanes;
  ptx::Space space = ptx::Space::Generic;
  uint32_t operand = 0;
  uint32_t bytes = 0;  // for each lane
  uint32_t rows = 0;
  uint32_t row_bytes = 0;  // of a fragment, and so its stride if none is given
  bool is_store = false;
  bool is_atomic = false;
  bool combines_lanes = false;  // those of an atomic that have one address act as one
  std::vector<Access> accesses;
};

struct Sites {
  Sites(const ptx::Function& function, const Registers& registers, const Outline& outline);

  // The machine accesses that stand at an instruction.
  struct Place {
    uint32_t leader = 0;  // itself, unless it has merged with that one
    uint16_t first = 0;   // among the accesses of the span
    uint16_t count = 0;
    uint16_t bytes = 0;
    bool combines_lanes = false;
  };

  std::vector<Site> sites;
  std::vector<Place> places;       // by instruction
  std::vector<uint32_t> accesses;  // how many each span has
};

}  // namespace heddle::profile::model
