// Small programs for the tests of `heddle profile`. The first argument picks one, and the second is its size.
#include <cublas_v2.h>
#include <nvtx3/nvToolsExt.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>

template <int Pitch>
__global__ void transpose(float* out, const float* in, int n) {
  __shared__ float tile[32][Pitch];  // </script><img id="injected" src="x"> <!--
  const int x = threadIdx.x, row = blockIdx.y * 32, column = blockIdx.x * 32;
  for (int y = threadIdx.y; y < 32; y += 8) tile[y][x] = in[(row + y) * n + column + x];
  __syncthreads();
  for (int y = threadIdx.y; y < 32; y += 8) out[(column + y) * n + row + x] = tile[x][y];  // conflicts
}

__global__ void strided(float* out, const float* in, int n) {
  const int x = blockIdx.x * 32 + threadIdx.x;
  for (int y = blockIdx.y * 32 + threadIdx.y; y < blockIdx.y * 32 + 32; y += 8)
    out[x * n + y] = in[y * n + x];  // scatters
}

__global__ void increment(int* data) { ++data[blockIdx.x * blockDim.x + threadIdx.x]; }

__global__ void await(volatile int* flag, int value) {
  while (*flag < value) {
  }
}

__global__ void await_while_working(volatile int* flag, int value, int* data) {
  while (*flag != value) ++data[threadIdx.x];
}

__global__ void fail(int* nowhere) { *nowhere = 1; }

template <class T>
T* allocate(size_t count) {
  T* memory = nullptr;
  cudaMalloc(&memory, count * sizeof(T));
  cudaMemset(memory, 0, count * sizeof(T));
  return memory;
}

void transposes(int n) {
  float *in = allocate<float>(n * n), *out = allocate<float>(n * n);
  const dim3 grid(n / 32, n / 32), block(32, 8);
  nvtxRangePushA("all <b>\"three\"</b>");
  strided<<<grid, block>>>(out, in, n);
  nvtxRangePushW(L"tiled");
  transpose<32><<<grid, block>>>(out, in, n);
  transpose<33><<<grid, block>>>(out, in, n);
  cudaDeviceSynchronize();
  nvtxRangePop();
  nvtxRangePop();
  nvtxRangeStartA("never ended");
}

void launches(int count) {
  int* data = allocate<int>(32);
  for (int i = 0; i < count; ++i) increment<<<1, 32>>>(data);
  cudaMemcpy(&count, data, sizeof count, cudaMemcpyDeviceToHost);
  printf("%d\n", count);
}

void wait_for_stream(int /*size*/) {
  int* flag = allocate<int>(1);
  cudaStream_t streams[2];
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
  await<<<1, 1, 0, streams[0]>>>(flag, 3);
  for (int i = 0; i < 3; ++i) increment<<<1, 1, 0, streams[1]>>>(flag);
}

void wait_for_host(int /*size*/) {
  int* flag = nullptr;
  cudaMallocHost(&flag, sizeof *flag);
  *flag = 0;
  int* data = allocate<int>(32);
  await<<<1, 1>>>(flag, 1);
  await_while_working<<<1, 32>>>(flag, 2, data);
  *flag = 1;
  cudaStreamQuery(nullptr);
  static std::atomic<bool> may_return;
  cudaLaunchHostFunc(
      nullptr,
      [](void*) {
        while (!may_return) std::this_thread::yield();
      },
      nullptr);
  cudaStream_t other;
  cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
  cudaMemsetAsync(data, 0, sizeof *data, other);
  cudaStreamSynchronize(other);
  *flag = 2;
  increment<<<1, 1>>>(data);
  may_return = true;
}

void managed(int count) {
  int* data = nullptr;
  cudaMallocManaged(&data, count * sizeof(int));
  for (const bool prefetches : {false, true}) {
    for (int i = 0; i < count; ++i) data[i] = i;
    if (prefetches) cudaMemPrefetchAsync(data, count * sizeof(int), {cudaMemLocationTypeDevice, 0}, 0);
    for (int i = 0; i < 2; ++i) increment<<<count / 256, 256>>>(data);
    cudaDeviceSynchronize();
  }
}

void two_gpus(int count) {
  int* data[2];
  for (const int gpu : {0, 1}) {
    cudaSetDevice(gpu);
    data[gpu] = allocate<int>(count);
  }
  for (const int gpu : {0, 1}) {
    cudaSetDevice(gpu);
    increment<<<count / 256, 256>>>(data[gpu]);
  }
  cudaMemcpyPeer(data[1], 1, data[0], 0, count * sizeof(int));
}

void product(int n) {
  float *a = allocate<float>(n * n), *c = allocate<float>(n * n);
  const float one = 1;
  cublasHandle_t handle;
  cublasCreate(&handle);
  cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a, n, a, n, &one, c, n);
}

void fault(int /*size*/) {
  launches(1);
  fail<<<1, 1>>>(nullptr);
}

int main(int /*argc*/, char** argv) {
  const std::map<std::string, void (*)(int)> scenes = {{"transposes", transposes},
                                                       {"launches", launches},
                                                       {"wait_for_stream", wait_for_stream},
                                                       {"wait_for_host", wait_for_host},
                                                       {"managed", managed},
                                                       {"two_gpus", two_gpus},
                                                       {"product", product},
                                                       {"fault", fault}};
  scenes.at(argv[1])(atoi(argv[2]));
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 3;
}
