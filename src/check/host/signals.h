// Takes the process's faults before the program's own handlers do, and single-steps a thread.
#pragma once

#include <cstddef>
#include <cstdint>

#include "device/page_table.h"

namespace heddle::check {

struct HostFault {
  device::Address address;
  device::Access access;
  uintptr_t instruction;
};

// All are called on the thread that they concern, the first three in a signal handler.
class HostEvents {
 public:
  enum class Verdict : uint8_t {
    Crash,  // as it would have without the checker
    Retry,
    Step,  // retry, and call stepped() after that one instruction
  };

  virtual ~HostEvents() = default;

  virtual Verdict faulted(const HostFault& fault) = 0;
  virtual void stepped() = 0;
  // A signal may be about to end the process.
  virtual void dying() = 0;

  // A system call is about to use the buffer, and then has used its first `done` bytes.
  virtual void lend(device::Address buffer, uint64_t size) = 0;
  virtual void take_back(device::Address buffer, uint64_t size, uint64_t done, device::Access access) = 0;
};

// Once in a process. Returns false if system calls will not be told, since the preloaded library is missing.
bool intercept(HostEvents& events);

}  // namespace heddle::check
