// Times copies, launches and pipelines with events, and prints a line of microseconds for each. The argument
// is how many runs each median is taken of. transfers.h100.txt has a column for each of three runs on a card
// (H100 SXM5, PCIe 5, driver 580) of:
//
//   nvcc -O2 -arch=sm_90 transfers.cu -o transfers && ./transfers 21
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr size_t kKiB = 1024;
constexpr size_t kMiB = kKiB * kKiB;
constexpr size_t kBytes = 64 * kMiB;
constexpr int kStreams = 4;

__global__ void nothing() {}

// With few blocks, it takes about as long as copying its data does.
__global__ void scale(float* data, int count) {
#pragma unroll 1
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    data[i] = data[i] * 0.5F + 1;
}

int runs = 1;
cudaEvent_t start, stop;
cudaStream_t streams[kStreams];
char *device, *other_device, *pinned, *other_pinned;

// Both events are in the legacy stream, which the other streams are ordered with.
template <class Action>
void measure(const char* name, size_t size, Action action) {
  std::vector<float> times(runs);
  for (float& time : times) {
    cudaEventRecord(start);
    action();
    cudaEventRecord(stop);
    if (cudaEventSynchronize(stop) != cudaSuccess || cudaGetLastError() != cudaSuccess) exit(1);
    cudaEventElapsedTime(&time, start, stop);
  }
  std::sort(times.begin(), times.end());
  printf("%s/%zu %.1f\n", name, size, times[runs / 2] * 1e3);
}

void measure_copies() {
  std::vector<char> pageable(kBytes, 1);
  const auto copy = [](const char* name, void* to, const void* from, size_t bytes) {
    measure(name, bytes, [=] { cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault); });
  };
  for (const size_t bytes : {4 * kKiB, 256 * kKiB, kMiB, 4 * kMiB, 16 * kMiB, kBytes}) {
    copy("pinned_to_device", device, pinned, bytes);
    copy("pinned_to_host", pinned, device, bytes);
    copy("pageable_to_device", device, pageable.data(), bytes);
    copy("pageable_to_host", pageable.data(), device, bytes);
    copy("within_device", other_device, device, bytes);
    measure("fill", bytes, [=] { cudaMemsetAsync(device, 0, bytes); });
  }
  measure("both_ways", kBytes, [] {
    cudaMemcpyAsync(device, pinned, kBytes, cudaMemcpyDefault, streams[0]);
    cudaMemcpyAsync(other_pinned, other_device, kBytes, cudaMemcpyDefault, streams[1]);
  });
  measure("one_way_twice", kBytes, [] {
    cudaMemcpyAsync(device, pinned, kBytes, cudaMemcpyDefault, streams[0]);
    cudaMemcpyAsync(other_device, other_pinned, kBytes, cudaMemcpyDefault, streams[1]);
  });
  measure("blocking_copies", 100, [&] {
    for (int i = 0; i < 100; ++i) cudaMemcpy(pageable.data(), device, 4, cudaMemcpyDefault);
  });
}

void measure_pipelines() {
  constexpr size_t kChunks = 8;
  constexpr size_t kChunk = 4 * kMiB;
  const auto process = [](size_t chunk, cudaStream_t stream) {
    scale<<<32, 256, 0, stream>>>(reinterpret_cast<float*>(device + chunk * kChunk), kChunk / sizeof(float));
  };
  for (const int used : {1, 2, kStreams}) {
    measure("pipeline", used, [=] {
      for (size_t chunk = 0; chunk < kChunks; ++chunk) {
        const size_t offset = chunk * kChunk;
        cudaStream_t stream = streams[chunk % used];
        cudaMemcpyAsync(device + offset, pinned + offset, kChunk, cudaMemcpyDefault, stream);
        process(chunk, stream);
        cudaMemcpyAsync(other_pinned + offset, device + offset, kChunk, cudaMemcpyDefault, stream);
      }
    });
  }
  for (const int used : {1, kStreams}) {
    measure("kernels", used, [=] {
      for (size_t chunk = 0; chunk < kChunks; ++chunk) process(chunk, streams[chunk % used]);
    });
  }
}

void measure_launches() {
  const auto launch = [](int count, cudaStream_t stream) {
    for (int i = 0; i < count; ++i) nothing<<<1, 32, 0, stream>>>();
  };
  for (const int count : {0, 1, 100}) measure("launches", count, [=] { launch(count, nullptr); });
  measure("round_trips", 100, [=] {
    for (int i = 0; i < 100; ++i) {
      launch(1, streams[0]);
      cudaStreamSynchronize(streams[0]);
    }
  });
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal);
  launch(100, streams[0]);
  cudaStreamEndCapture(streams[0], &graph);
  cudaGraphInstantiate(&executable, graph);
  measure("graph", 100, [=] { cudaGraphLaunch(executable, nullptr); });
}

int main(int argc, char** argv) {
  if (argc > 1) runs = std::max(atoi(argv[1]), 1);
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
  for (char** memory : {&device, &other_device}) cudaMalloc(memory, kBytes);
  for (char** memory : {&pinned, &other_pinned}) cudaMallocHost(memory, kBytes);
  measure_copies();
  measure_pipelines();
  measure_launches();
}
