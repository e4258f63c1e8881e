// Host side of a speed case: the CUDA runtime under nvcc, OpenCL otherwise.
// A case defines KERNEL_FILE and then includes this header. docs/testing.md says how to run it.
#ifndef SPEED_HARNESS_H
#define SPEED_HARNESS_H

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>
#include <string>
#include <type_traits>
#include <vector>

[[noreturn]] inline void fail(const std::string& message) {
  std::fprintf(stderr, "error: %s\n", message.c_str());
  std::exit(1);
}

// A grid size in blocks, or a block size in threads.
struct Dim {
  Dim(int x, int y = 1) : x(x), y(y) {}
  unsigned x, y;
};

inline int blocks_for(int items, int per_block = 256) { return (items + per_block - 1) / per_block; }

template <class T>
class Buffer;

// Kernel arguments: a Buffer becomes its device handle, a scalar stays itself.
template <class T>
auto device_argument(const Buffer<T>& buffer) {
  return buffer.handle();
}
template <class T>
T device_argument(const T& value) {
  return value;
}

#ifdef __CUDACC__
// ---------------------------------------------------------------- CUDA

#include <cuda_runtime.h>

#include "portable.h"
#include KERNEL_FILE

namespace backend {

template <class T>
using Handle = T*;

inline void check(cudaError_t status, const char* what) {
  if (status != cudaSuccess) fail(std::string(what) + ": " + cudaGetErrorString(status));
}

template <class T>
T* allocate(size_t count) {
  T* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(T)), "cudaMalloc");
  return memory;
}

inline void release(void* memory) { check(cudaFree(memory), "cudaFree"); }

inline void write(void* to, const void* from, size_t bytes) {
  check(cudaMemcpy(to, from, bytes, cudaMemcpyHostToDevice), "upload");
}

inline void read(void* to, const void* from, size_t bytes) {
  check(cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToHost), "download");
}

inline void synchronise() {
  check(cudaGetLastError(), "launch");
  check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
}

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), Dim grid, Dim block, Arguments&&... arguments) {
  kernel<<<dim3(grid.x, grid.y), dim3(block.x, block.y)>>>(device_argument(arguments)...);
}

}  // namespace backend

#define LAUNCH(name, ...) backend::launch(name, __VA_ARGS__)

#else
// -------------------------------------------------------------- OpenCL

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

namespace backend {

template <class T>
using Handle = cl_mem;

inline void check(cl_int status, const char* what) {
  if (status != CL_SUCCESS) fail(std::string(what) + ": OpenCL status " + std::to_string(status));
}

// Reads from SPEED_KERNEL_DIR, or else from the folder this header was compiled in.
inline std::string read_source(const std::string& name) {
  std::string folder = __FILE__;
  folder.erase(folder.find_last_of('/') + 1);
  if (const char* chosen = std::getenv("SPEED_KERNEL_DIR")) folder = std::string(chosen) + "/";
  std::ifstream file(folder + name);
  if (!file) fail("cannot read " + folder + name + " (set SPEED_KERNEL_DIR)");
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

struct Device {
  cl_context context;
  cl_command_queue queue;
  cl_program program;

  Device() {
    // Insist on one platform, so that a timing can never be put down to the wrong peer.
    cl_platform_id platform;
    cl_uint platforms = 0;
    check(clGetPlatformIDs(1, &platform, &platforms), "clGetPlatformIDs");
    if (platforms != 1) fail("several OpenCL platforms; choose one with OCL_ICD_VENDORS");
    cl_device_id id;
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &id, nullptr), "clGetDeviceIDs");
    cl_int status;
    context = clCreateContext(nullptr, 1, &id, nullptr, nullptr, &status);
    check(status, "clCreateContext");
    queue = clCreateCommandQueue(context, id, 0, &status);
    check(status, "clCreateCommandQueue");

    const std::string source = read_source("portable.h") + "#line 1\n" + read_source(KERNEL_FILE);
    const char* text = source.c_str();
    program = clCreateProgramWithSource(context, 1, &text, nullptr, &status);
    check(status, "clCreateProgramWithSource");
    if (clBuildProgram(program, 1, &id, "-cl-mad-enable", nullptr, nullptr) != CL_SUCCESS) {
      size_t size = 0;
      clGetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
      std::string log(size, '\0');
      clGetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr);
      fail("cannot build " KERNEL_FILE ":\n" + log);
    }
  }
};

inline Device& device() {
  static Device instance;
  return instance;
}

template <class T>
cl_mem allocate(size_t count) {
  cl_int status;
  cl_mem memory = clCreateBuffer(device().context, CL_MEM_READ_WRITE, count * sizeof(T), nullptr, &status);
  check(status, "clCreateBuffer");
  return memory;
}

inline void release(cl_mem memory) { check(clReleaseMemObject(memory), "clReleaseMemObject"); }

inline void write(cl_mem to, const void* from, size_t bytes) {
  check(clEnqueueWriteBuffer(device().queue, to, CL_TRUE, 0, bytes, from, 0, nullptr, nullptr), "upload");
}

inline void read(void* to, cl_mem from, size_t bytes) {
  check(clEnqueueReadBuffer(device().queue, from, CL_TRUE, 0, bytes, to, 0, nullptr, nullptr), "download");
}

inline void synchronise() { check(clFinish(device().queue), "clFinish"); }

inline cl_kernel find_kernel(const char* name) {
  cl_int status;
  cl_kernel kernel = clCreateKernel(device().program, name, &status);
  check(status, name);
  return kernel;
}

template <class... Arguments>
void launch(cl_kernel kernel, Dim grid, Dim block, Arguments&&... arguments) {
  cl_uint index = 0;
  auto set = [&](auto value) {
    check(clSetKernelArg(kernel, index++, sizeof value, &value), "clSetKernelArg");
  };
  (set(device_argument(arguments)), ...);
  const size_t local[2] = {block.x, block.y};
  const size_t global[2] = {grid.x * local[0], grid.y * local[1]};
  const cl_uint dimensions = global[1] > 1 ? 2 : 1;
  check(
      clEnqueueNDRangeKernel(device().queue, kernel, dimensions, nullptr, global, local, 0, nullptr, nullptr),
      "clEnqueueNDRangeKernel");
}

}  // namespace backend

#define LAUNCH(name, ...)                                        \
  do {                                                           \
    static const cl_kernel kernel = backend::find_kernel(#name); \
    backend::launch(kernel, __VA_ARGS__);                        \
  } while (0)

#endif
// ------------------------------------------------------- Both back ends

// An array in device memory. It starts as the given values, or as zeros.
template <class T>
class Buffer {
 public:
  explicit Buffer(size_t count) : Buffer(std::vector<T>(count)) {}
  explicit Buffer(const std::vector<T>& values)
      : count_(values.size()), handle_(backend::allocate<T>(count_)) {
    upload(values);
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { backend::release(handle_); }

  void upload(const std::vector<T>& values) { backend::write(handle_, values.data(), count_ * sizeof(T)); }
  void clear() { upload(std::vector<T>(count_)); }
  std::vector<T> download() const {
    std::vector<T> values(count_);
    backend::read(values.data(), handle_, count_ * sizeof(T));
    return values;
  }
  backend::Handle<T> handle() const { return handle_; }

 private:
  size_t count_;
  backend::Handle<T> handle_;
};

// The timed size, or the small one under SPEED_SMALL=1 (for checkers and slow tools).
inline int sized(int full, int small) {
  const char* flag = std::getenv("SPEED_SMALL");
  return flag && std::strcmp(flag, "1") == 0 ? small : full;
}

// Seeded inputs, the same with every compiler and standard library.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint32_t next() {
    state_ = state_ * 6364136223846793005ull + 1442695040888963407ull;
    uint64_t bits = (state_ ^ (state_ >> 31)) * 0x9e3779b97f4a7c15ull;
    return uint32_t(bits >> 32);
  }
  uint32_t below(uint32_t limit) { return uint32_t(uint64_t(next()) * limit >> 32); }

  std::vector<float> floats(size_t count, double low, double high) {
    std::vector<float> values(count);
    for (float& value : values) value = float(low + (high - low) * next() * 0x1p-32);
    return values;
  }
  template <class T>
  std::vector<T> integers(size_t count, uint32_t limit) {
    std::vector<T> values(count);
    for (T& value : values) value = T(below(limit));
    return values;
  }

 private:
  uint64_t state_;
};

// For results that rounding may move. The weights have random signs, so the sum grows
// only as the root of the element count, and wrong or misplaced elements stand out.
template <class... Buffers>
double float_checksum(const Buffers&... buffers) {
  Random random(0xc0ffee);
  double sum = 0;
  auto add = [&](const std::vector<float>& values) {
    for (float value : values) {
      const uint32_t bits = random.next();
      const double weight = 0.5 + bits * 0x1p-32;
      sum += (bits & 0x100 ? weight : -weight) * value;
    }
  };
  (add(buffers.download()), ...);
  return sum;
}

// For results that must match bit for bit. The hash is spread over 48 octaves, so one
// wrong bit moves the value far beyond any relative tolerance.
template <class... Buffers>
double exact_checksum(const Buffers&... buffers) {
  uint64_t hash = 1;
  auto add = [&](const auto& values) {
    for (auto value : values) {
      uint64_t bits = 0;
      std::memcpy(&bits, &value, sizeof value);
      hash = Random(hash ^ bits).next() + hash * 0x100000001b3ull;
    }
  };
  (add(buffers.download()), ...);
  Random digest(hash);
  const double mantissa = 1 + digest.next() * 0x1p-32;
  return std::ldexp(mantissa, int(digest.below(48)));
}

// One run to warm up, whose time is printed, then the best of five. `reset` precedes each run and is not
// timed.
template <class Reset, class Run>
double measure(Reset reset, Run run) {
  using Clock = std::chrono::steady_clock;
  double best = HUGE_VAL;
  for (int repetition = 0; repetition <= 5; ++repetition) {
    reset();
    backend::synchronise();
    const Clock::time_point start = Clock::now();
    run();
    backend::synchronise();
    const double seconds = std::chrono::duration<double>(Clock::now() - start).count();
    if (repetition == 0) std::printf("first %.6f\n", seconds);
    if (repetition > 0) best = std::min(best, seconds);
  }
  return best;
}

template <class Run>
double measure(Run run) {
  return measure([] {}, run);
}

inline void report(double seconds, double checksum) {
  std::printf("seconds %.6f\nchecksum %.12e\n", seconds, checksum);
}

#endif
