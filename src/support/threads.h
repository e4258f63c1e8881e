// The threads of this process: Heddle's own, and what the program's are doing.
#pragma once

#include <cstdint>
#include <optional>

namespace heddle {

// Threads that run kernels and copies, and those that run host functions or watch memory.
inline constexpr const char* kWorkerThreadName = "heddle-worker";
inline constexpr const char* kServiceThreadName = "heddle-service";

// Whether this thread has one of those names. It is safe in a signal handler.
bool is_own_thread();

// Nothing unless only a worker could set the process going again: all other threads sleep on a lock or a
// condition with no time limit, and it shares no writable memory and handles no timer's or user's signal.
// Otherwise a number, which stays the same for as long as none of those threads runs.
std::optional<uint64_t> state_of_sleeping_process();

}  // namespace heddle
