// What `heddle profile` learns of a whole run: the kernels that were modelled, and what happened when.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "report/profile/kernel_profile.h"

namespace heddle::report {

struct LaunchShape {
  std::array<uint32_t, 3> grid{};
  std::array<uint32_t, 3> block{};
  uint32_t dynamic_shared_bytes = 0;

  [[nodiscard]] uint64_t blocks() const { return uint64_t{grid[0]} * grid[1] * grid[2]; }
  [[nodiscard]] uint32_t threads_per_block() const { return block[0] * block[1] * block[2]; }
  auto operator<=>(const LaunchShape&) const = default;
};

// A kernel that is launched in more shapes than this is reported as one.
inline constexpr size_t kMostShapes = 8;

struct MetricValue {
  size_t column = 0;  // in RunProfile::metric_names
  double value = 0;
};

// One result of the timing model. Launches that come out alike share it.
struct Measurement {
  std::string name;       // without parameters: "reduce<256>"
  std::string signature;  // "void reduce<256>(float*, int)"
  LaunchShape shape;
  KernelProfile profile;
  bool has_detail = false;          // or else its blocks, lines and worst accesses were dropped
  bool is_selected = true;          // or else it appears only on the timeline
  std::vector<MetricValue> values;  // its metrics, once it is in a RunProfile
};

enum class SpanKind : uint8_t {
  Kernel,
  Library,  // its time is an estimate
  Copy,
  Fill,
  Migration,
  HostFunction,
  Call,   // on a thread of the host
  Range,  // of NVTX, likewise; a mark is a range of no length
};

// Something that takes modelled time. Each process counts nanoseconds from its own start.
struct Span {
  SpanKind kind = SpanKind::Call;
  std::string name;  // empty for a kernel
  double start = 0;
  double end = 0;
  uint32_t gpu = 0;
  uint32_t lane = 0;  // the stream or the host's thread, numbered in order of first use
  uint64_t bytes = 0;
  double operations = 0;
  bool is_pageable = false;
  uint32_t measurement = 0;  // of a kernel
  bool is_repeat = false;    // the kernel ran without the model, and has the figures of an earlier launch
  uint32_t process = 0;

  [[nodiscard]] bool is_on_host() const { return kind == SpanKind::Call || kind == SpanKind::Range; }
  [[nodiscard]] double length() const { return end - start; }
};

struct ModelledDevice {
  std::string name;
  bool is_calibrated = false;
  std::vector<std::string> changes;  // each KEY=VALUE
};

struct RunProfile {
  ModelledDevice device;
  bool has_cold_caches = true;
  std::vector<std::string> programs;  // by process
  std::vector<std::string> metric_names;
  std::vector<Measurement> measurements;
  std::vector<Span> spans;  // kernels are in the order in which they were run

  // Returns its index. Without detail it keeps only `values`, as the metrics' names would be most of its
  // size.
  uint32_t add(Measurement measurement);

  [[nodiscard]] bool is_selected_launch(const Span& span) const {
    return span.kind == SpanKind::Kernel && measurements[span.measurement].is_selected;
  }
  [[nodiscard]] bool is_sampled(const Span& launch) const {
    return launch.is_repeat || measurements[launch.measurement].profile.sampling.is_sampled();
  }
  [[nodiscard]] const std::string& name_of(const Span& span) const {
    return span.kind == SpanKind::Kernel ? measurements[span.measurement].name : span.name;
  }
};

}  // namespace heddle::report
