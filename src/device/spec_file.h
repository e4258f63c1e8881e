// Reads a device file, and those it inherits from, into checked figures.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "device/spec.h"

namespace heddle::device {

struct Figure {
  std::vector<double> values;  // one, or an array's elements
  std::string origin;          // "FILE:LINE", or the option that set it
  unsigned generation = 0;     // greater in a file than in the one it inherits from; 0 if it is borrowed
};

struct SpecFile {
  std::string name;
  bool calibrated = false;
  unsigned generations = 0;
  std::map<std::string_view, Figure> figures;  // one for each of spec_keys()
};

// Takes what load_spec takes. Throws Error, with the line.
SpecFile read_spec_file(std::string_view name_or_path, const std::vector<Setting>& changes);

// The file's timing, for the device that the rest of it describes.
Timing timing_of(const SpecFile& file, const Spec& spec);

}  // namespace heddle::device
