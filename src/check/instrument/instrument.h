// Adds the checker's probes and taints to a function.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "check/instrument/provenance.h"
#include "check/shadow/cell.h"
#include "jit/instrumenter.h"

namespace heddle::check {

enum class Use : uint8_t { Branch, Address, Store };

// What the checker knows of one instruction of the instrumented function.
struct Site {
  enum class Role : uint8_t {
    Operation,         // no probe
    Load,              // the address, then a taint to write for each element
    Store,             // the address, the elements, then their taints
    BeforeStrongLoad,  // the address
    AfterStrongLoad,   // a taint to write for each element
    Use,               // an undefined taint
    Fence,
    Entry,
    AfterClusterWait,
    Turn,  // of a loop with a __syncthreads() in it
  };

  Role role = Role::Operation;
  Use use = Use::Branch;
  uint32_t subject = 0;  // the instruction that a probe is for, or else this one

  bool is_aligned = false;  // a barrier that all threads must reach by the same instruction

  // Of an access.
  Traits traits;
  device::Space space = device::Space::Generic;
  uint8_t element_bytes = 0;
  uint8_t elements = 0;
  bool is_signed = false;
  bool acquires = false;
  bool releases = false;
  std::array<Sources, 2> sources;  // of its first two addresses

  // An atomic, a shuffle or a reduction has two more values from here: a taint to read, and one to write.
  uint16_t taints = 0;
};

// Returns a site for each instruction of the new body.
std::vector<Site> instrument(ptx::Function& function, const jit::Setting& setting,
                             const Arguments& arguments);

}  // namespace heddle::check
