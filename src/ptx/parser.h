// PTX text in, a typed and verified module out.
#pragma once

#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "ptx/module.h"

namespace heddle::ptx {

// By kernel.
using RegisterCounts = std::map<std::string, uint32_t>;

// A file and a line in it, followed by those that it was inlined into.
using Origin = std::vector<std::pair<std::string, uint32_t>>;
// By the line of PTX from which each holds.
using Origins = std::map<uint32_t, Origin>;

struct Source {
  std::string name;  // for messages
  std::string text;
  RegisterCounts registers;   // from a cubin that was made from the text, for this device
  Origins origins;            // for a text that has lost its `.loc` directives
  bool is_assembled = false;  // it was found in a cubin, which a driver loads whatever its ISA version
};

// Parses the texts and links them into one module. Throws Error, with the line, for malformed PTX or
// a symbol defined twice, and Unsupported for an ISA version newer than 9.5. A symbol that nothing
// defines stays in the module with is_defined == false.
Module parse(std::span<const Source> sources);

inline Module parse(const Source& source) { return parse(std::span(&source, 1)); }

}  // namespace heddle::ptx
