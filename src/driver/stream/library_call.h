// A call into cuBLAS or cuSOLVER as a stream's work. Host code computes it, and reaches memory only by
// naming each operand, so every operand is checked against its allocation and can be observed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <string>
#include <string_view>

#include "device/fault.h"
#include "device/page_table.h"

namespace heddle::driver {

class Context;
class Task;

// The elements of a column-major matrix that a call touches. A strided vector is a matrix of one row.
struct Operand {
  enum class Use : uint8_t {
    Read,    // its values decide the result
    Write,   // all of it, whatever was there
    Update,  // both
    Carry,   // it is read only to be copied
    Scratch  // it may be written, with nothing that the program should use
  };
  static constexpr int64_t kAll = std::numeric_limits<int32_t>::max();

  std::string_view name;  // the parameter's, such as "A"
  device::Address address = 0;
  int64_t element_size = 1;
  int64_t rows = 0;
  int64_t columns = 1;
  int64_t leading = 0;  // elements from one column to the next
  // How many diagonals on each side of the main one, which -1 leaves out too.
  int64_t below = kAll;
  int64_t above = kAll;

  // Visits what is touched, as runs of bytes.
  void for_each_run(const std::function<void(device::Address, uint64_t size)>& visit) const;
};

inline device::Access access_for(Operand::Use use) {
  return use == Operand::Use::Read || use == Operand::Use::Carry ? device::Access::Read
                                                                 : device::Access::Write;
}

// An operand that the GPU cannot reach.
struct BadOperand {
  device::FaultKind kind;
  std::string_view name;
  device::Address address;
  device::Access access;
  std::string problem;  // follows its name in a sentence
};

// What a running call reaches memory through.
class LibraryMemory {
 public:
  virtual ~LibraryMemory() = default;

  // Where the host has element (0, 0). Throws device::Fault unless the GPU can reach all that is touched,
  // within one allocation.
  virtual std::byte* reach(const Operand& operand, Operand::Use use) = 0;
};

// What the card would have to do for a call, for an estimate of its time.
struct LibraryCost {
  enum class Precision : uint8_t { Int8, Fp8, Half, Tf32, Single, Double };  // Half includes bfloat16

  Precision precision = Precision::Single;
  double operations = 0;  // real ones; a multiply-add is two
  double bytes = 0;       // to and from memory, at the least
  double steps = 0;       // that must follow each other, such as the columns of a factorisation
};

struct LibraryCall {
  std::string_view name;  // of the API function
  LibraryCost cost;
  // Which operands it uses may depend on memory: on an array of pointers, or on a scalar being zero.
  std::function<void(LibraryMemory&)> compute;
  Context* context = nullptr;

  // Computes it on this thread. A fault fails the context. `task` is null unless the run is observed.
  void run(const std::shared_ptr<Task>& task) const;
};

}  // namespace heddle::driver
