// Ways to time things: by the SM's cycle counter, by events, and by the host's clock.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "gpu.h"
#include "sheet.h"

namespace calibrate {

template <class T>
double quantile(std::vector<T> values, double fraction) {
  if (values.empty()) throw std::runtime_error("a measurement gave no samples");
  std::sort(values.begin(), values.end());
  return values[static_cast<size_t>(fraction * (values.size() - 1) + 0.5)];
}

// The first sample is dropped, as it loads code and warms the caches.
template <class Sample>
double median_of(int count, Sample sample) {
  sample();
  std::vector<double> samples;
  while (count-- > 0) samples.push_back(sample());
  return quantile(samples, 0.5);
}

template <class Work>
double host_ns(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
}

// Between two events around the work.
template <class Work>
double event_ns(Work work, cudaStream_t stream = nullptr) {
  const Event start, end;
  CHECK(cudaEventRecord(start, stream));
  work();
  CHECK(cudaEventRecord(end, stream));
  CHECK(cudaEventSynchronize(end));
  CHECK(cudaGetLastError());
  float milliseconds = 0;
  CHECK(cudaEventElapsedTime(&milliseconds, start, end));
  return milliseconds * 1e6;
}

template <class Body>
__global__ void run_kernel(Body body) {
  body();
}

__device__ inline void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

struct Delay {
  __device__ void operator()() const { spin(6'000'000); }
};

// Like event_ns, but the GPU is kept busy until the host has queued all of the work.
template <class Work>
double queued_ns(Work work, cudaStream_t stream) {
  run_kernel<<<1, 1, 0, stream>>>(Delay());
  return event_ns(work, stream);
}

// Fits time = latency + bytes / rate through a small transfer and a large one.
template <class Time>
void measure_link(Sheet& sheet, const std::string& key, size_t small, size_t large, Time time) {
  const double small_ns = median_of(15, [&] { return time(small); });
  const double gbps = (large - small) / (median_of(7, [&] { return time(large); }) - small_ns);
  sheet.measured(key + ".latency_ns", std::max(0.0, small_ns - small / gbps));
  sheet.measured(key + ".gbps", gbps);
}

// All of a grid's blocks must be resident at once.
struct Grid {
  int blocks = 1;
  int threads = kWarp;
  int shared_bytes = 0;
  int cluster = 1;
};

constexpr int kMaxThreads = 1024;
constexpr Grid kOneThread = {1, 1}, kOneWarp = {1, kWarp}, kOneSm = {1, kMaxThreads};
inline Grid every_sm() { return {sm_count(), kMaxThreads}; }

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), const Grid& grid, Arguments... arguments) {
  CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, grid.shared_bytes));
  if (grid.cluster > 8)
    CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
  cudaLaunchAttribute cluster = {cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {static_cast<unsigned>(grid.cluster), 1, 1};
  const cudaLaunchConfig_t config = {
      dim3(grid.blocks), dim3(grid.threads), static_cast<size_t>(grid.shared_bytes),
      nullptr,           &cluster,           grid.cluster > 1 ? 1U : 0U};
  CHECK(cudaLaunchKernelEx(&config, kernel, arguments...));
}

// So much that an SM holds only one block.
inline int most_shared_bytes() { return attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin); }

// The body returns something that depends on all its work, which is stored so that none is optimised away.
template <int kThreads, class Body>
__global__ __launch_bounds__(kThreads) void timed_kernel(Body body, int steps, unsigned long long* cycles) {
  __syncthreads();
  const long long start = clock64();
  if (body(steps) == 123456) cycles[1] = 0;
  __syncthreads();
  if (threadIdx.x == 0) atomicMax(cycles, clock64() - start);
}

// Of the slowest block.
template <int kThreads = kMaxThreads, class Body>
double cycles_of(const Grid& grid, int steps, Body body) {
  static const Owned<unsigned long long> cycles = allocate<unsigned long long>(2);
  CHECK(cudaMemset(cycles.get(), 0, sizeof *cycles));
  launch(timed_kernel<kThreads, Body>, grid, body, steps, cycles.get());
  return download(cycles, 1)[0];
}

// From a run of body(steps) and one twice as long, so that what is done only once drops out.
template <int kThreads = kMaxThreads, class Body>
double cycles_per_step(const Grid& grid, int steps, Body body) {
  const auto time = [&](int count) {
    return median_of(5, [&] { return cycles_of<kThreads>(grid, count, body); });
  };
  return (time(2 * steps) - time(steps)) / steps;
}

// The timed loop: `steps` calls, of which kUnroll at a time are straight code. The step gets its place in
// those.
template <int kUnroll, class Step>
__device__ void repeat(int steps, Step step) {
#pragma unroll 1
  for (int done = 0; done < steps; done += kUnroll) {
#pragma unroll
    for (int i = 0; i < kUnroll; ++i) step(i);
  }
}

// A zero that the compiler cannot see through.
__device__ inline unsigned unknown_zero() { return gridDim.z - 1; }

__device__ inline unsigned global_thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ inline unsigned hash(unsigned value) {
  value *= 2654435761U;
  return (value ^ value >> 15) * 2246822519U;
}

// Device memory with no pattern that the card could compress. The size is a multiple of 1 KiB.
inline Owned<char> allocate_noise(size_t bytes) {
  Owned<char> memory = allocate<char>(bytes);
  auto* const words = reinterpret_cast<unsigned*>(memory.get());
  run_kernel<<<bytes / kKiB, 256>>>([=] __device__ { words[global_thread()] = hash(global_thread()); });
  CHECK(cudaDeviceSynchronize());
  return memory;
}

// Leaves L2 full of clean lines that nothing will ask for.
inline void flush_l2() {
  const size_t count = size_t{4} * attribute(cudaDevAttrL2CacheSize) / sizeof(uint4);
  static const Owned<uint4> memory = allocate<uint4>(count);
  uint4* const words = memory.get();
  run_kernel<<<count / 256, 256>>>([=] __device__ {
    if (words[global_thread()].x != 0) words[0].y = 0;
  });
  CHECK(cudaDeviceSynchronize());
}

}  // namespace calibrate
