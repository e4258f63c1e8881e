// Which variable or argument each address in a function was made from. Shared memory has no gaps between
// its variables, so only this can tell that an access has strayed into a neighbour.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "jit/analysis/layout.h"
#include "ptx/module.h"

namespace heddle::check {

struct Source {
  uint32_t variable;  // of the module
  uint32_t offset;    // of the pointer, if the variable is a kernel's parameter

  auto operator<=>(const Source&) const = default;
};

// An address is from one of these. It is empty if that is not known.
using Sources = std::vector<Source>;

// What the functions of one kernel are passed: for each parameter and offset in it, the sources in all calls.
class Arguments {
 public:
  Arguments(const ptx::Module& module, const jit::KernelLayout& kernel);

  [[nodiscard]] Sources of(Source parameter) const;

 private:
  void note_calls(const ptx::Module& module, const ptx::Function& caller);

  std::map<Source, Sources> passed_;
};

class Provenance {
 public:
  Provenance(const ptx::Module& module, const ptx::Function& function, const Arguments& arguments);

  [[nodiscard]] Sources of(const ptx::Value& address) const { return read(address).value_or(Sources{}); }

 private:
  // Nothing, until a definition has been seen.
  using State = std::optional<Sources>;

  [[nodiscard]] State read(const ptx::Value& value) const;
  [[nodiscard]] State derive(const ptx::Instruction& instruction) const;

  const ptx::Module& module_;
  const Arguments& passed_;
  std::vector<State> registers_;
  std::vector<std::optional<Source>> arguments_;  // by register
};

}  // namespace heddle::check
