// A handle of cuSOLVER's dense API, and what every call on one does: it checks its arguments, uses a
// workspace, and leaves a code in `info`.
#pragma once

#include <cusolverDn.h>

#include <string_view>

#include "api/math/call.h"

namespace heddle::api::math {

// The program's workspace on the device. Heddle works elsewhere, but the card would write to it.
struct Work {
  Work() = default;
  Work(Type element, const void* first, Int count) : type(element), address(first), size(count) {}
  Work(const void* first, size_t bytes)
      : Work(CUDA_R_8I, first, static_cast<Int>(std::min<size_t>(bytes, INT64_MAX))) {}

  Type type = CUDA_R_8I;
  const void* address = nullptr;
  Int size = 0;
};

// What every ..._bufferSize function answers, in elements or in bytes.
void answer_size_query(cusolverDnHandle_t handle, Int m, Int n, int* elements);
void answer_size_query(cusolverDnHandle_t handle, Int m, Int n, size_t* device_bytes,
                       size_t* host_bytes = nullptr);

class SolverCall {
 public:
  SolverCall(cusolverDnHandle_t handle, const int* info, Work work = {},
             Numbering numbering = Numbering::Classic);

  // Refuses, and leaves minus the parameter's position in `info`.
  void check(bool is_valid, std::string_view parameter) const;
  // For the few functions that look at the workspace's size.
  void check_work(Int order) const;
  // The generic functions take the four precisions, with no mixing.
  void check_types(Type type, bool do_others_match = true) const;

  [[nodiscard]] int position(std::string_view parameter) const { return position_of(parameter, numbering_); }
  void report(Int code) const;

  // The arithmetic returns `info`, of which a batch has an array. `order` is the matrix's greater size.
  void submit(const Cost& cost, Int order, std::function<Int(Operands&)> arithmetic, Int batch = 1) const;
  // Some functions wait for their stream, so the card cannot capture them.
  void wait() const { wait_for(stream_); }

 private:
  cudaStream_t stream_;
  Matrix info_;
  Work work_;
  Numbering numbering_;
};

using Job = cusolverEigMode_t;

inline bool is_valid(Job job) { return static_cast<unsigned>(job) <= CUSOLVER_EIG_MODE_VECTOR; }

// Jacobi's method is not used, so only whether a call has used the object matters.
void use_jacobi_info(const void* info, bool is_batched);

// A triangle of a square matrix.
inline Matrix half_of(std::string_view name, Type type, const void* address, Fill fill, Int n, Int leading) {
  return Matrix{name, type, address, n, n, leading}.triangle(is_valid(fill) ? option(fill) : Part::All);
}

}  // namespace heddle::api::math
