// What `heddle check` has found: one bug, however often it happened.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace heddle::report {

enum class FindingKind : uint8_t {
  OutOfBounds,
  Misaligned,
  UseAfterFree,
  InvalidFree,
  Leak,
  HostPointer,
  DevicePointer,
  Uninitialized,
  Race,
  Barrier,
  Deadlock,
  ApiError,
};

// The binary of a frame of Python code, which has its line from the start.
inline constexpr const char* kPythonBinary = "python";

// A line of the user's source. Host code is recorded as an offset in a binary, and gets its lines later.
struct Frame {
  std::string file;  // empty without line information
  uint32_t line = 0;
  uint32_t column = 0;
  std::string function;   // demangled, if it is known
  uint32_t ptx_line = 0;  // of device code
  std::string binary;     // of host code
  uint64_t offset = 0;

  bool operator==(const Frame&) const = default;
};

// One access or call.
struct Place {
  std::string role;           // a word or two, such as "write" or "allocated"
  std::string actor;          // such as "block (0,0,0) thread (3,1,0)" or "cudaMemcpyAsync in stream 2"
  std::vector<Frame> frames;  // innermost first, through inlining and calls
  bool is_at_fault = true;    // and not only background, as where memory was allocated is

  bool operator==(const Place&) const = default;
};

struct Finding {
  FindingKind kind = FindingKind::ApiError;
  std::string summary;  // what happened: "two threads touch `tile` with nothing ordering them"
  std::string kernel;   // demangled; empty if none is involved
  std::vector<Place> places;
  std::string advice;  // what to do, in whole sentences
  uint64_t count = 1;

  bool operator==(const Finding&) const = default;
};

}  // namespace heddle::report
