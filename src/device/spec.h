// The description of one model of GPU, read from a file in devices/.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "device/geometry.h"

namespace heddle::device {

// How tensor cores add floating-point products: as the card does, or in the host's single precision.
enum class TensorMath : uint8_t { Exact, Host };

struct Timing;  // in device/timing.h

struct Spec {
  std::string name;  // as cudaDeviceProp has it
  unsigned major = 0;
  unsigned minor = 0;
  uint64_t memory_bytes = 0;
  bool integrated = false;
  unsigned clock_khz = 0;
  TensorMath tensor_math = TensorMath::Exact;  // the user's choice, which no device file holds

  unsigned sm_count = 0;
  unsigned max_threads_per_sm = 0;
  unsigned max_blocks_per_sm = 0;
  unsigned registers_per_sm = 0;
  unsigned shared_bytes_per_sm = 0;

  unsigned max_threads_per_block = 0;
  unsigned registers_per_block = 0;
  unsigned shared_bytes_per_block = 0;
  unsigned shared_bytes_per_block_optin = 0;
  unsigned reserved_shared_bytes = 0;   // what the system keeps at the start of each block's shared memory
  unsigned shared_allocation_unit = 0;  // a block's shared memory is rounded up to this
  Dim3 max_block;
  Dim3 max_grid;
  unsigned max_cluster_size = 0;  // 0 for a card without clusters
  unsigned max_cluster_size_nonportable = 0;
  unsigned max_clustered_blocks_per_sm = 0;

  int greatest_stream_priority = 0;  // the least is 0
  std::map<int, int> attributes;     // every CUdevice_attribute, by number, those above included
  std::map<int, uint64_t> limits;    // the default of each CUlimit that the card has, by number

  std::shared_ptr<const Timing> timing;  // never null once loaded
  bool calibrated = false;               // whether `heddle calibrate` measured the timing on such a card
  std::vector<std::string> changes;      // each KEY=VALUE that the user set on top of the file

  // 90 for sm_90.
  [[nodiscard]] unsigned architecture() const { return major * 10 + minor; }
};

// Reads a built-in device by name ("h100"), or a TOML file by path. Throws Error.
Spec load_spec(std::string_view name_or_path);

// What the user wrote, and the variable or option where they wrote it.
struct Setting {
  std::string name;
  std::string value;
};

// The same, with changes of the form KEY=VALUE. Of two for one key, the later holds.
Spec load_spec(std::string_view name_or_path, const std::vector<Setting>& changes);

std::vector<std::string> builtin_devices();
bool is_builtin_device(std::string_view name);

}  // namespace heddle::device
