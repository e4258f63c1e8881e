// Shares a job between two GPUs. Each has its own memory and its own queue, so the host starts both, and the
// first waits for an event before it fetches the second's half. With -DBUG it does not wait. On a machine
// with one GPU, that one plays both parts. Usage: two_gpus [ITEMS]
#include "tour.h"

__host__ __device__ unsigned stretch(unsigned key) {
  for (int round = 0; round < 256; ++round) key = scramble(key + round);
  return key;
}

__global__ void stretch_keys(unsigned* out, int first) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = stretch(first + i);
}

int main(int argc, char** argv) {
  const int count = size_argument(argc, argv, 1 << 20, 512, 1 << 26), half = count / 2;
  int gpus = 0;
  CHECK(cudaGetDeviceCount(&gpus));
  const int second = gpus > 1 ? 1 : 0;

  CHECK(cudaSetDevice(second));
  const DeviceArray<unsigned> far_half(half);
  cudaStream_t far_stream;
  cudaEvent_t far_is_done;
  CHECK(cudaStreamCreateWithFlags(&far_stream, cudaStreamNonBlocking));
  CHECK(cudaEventCreateWithFlags(&far_is_done, cudaEventDisableTiming));
  CHECK(cudaSetDevice(0));
  int are_peers = 0;
  if (second != 0) CHECK(cudaDeviceCanAccessPeer(&are_peers, 0, second));
  if (are_peers) CHECK(cudaDeviceEnablePeerAccess(second, 0));  // or the copy goes through the host

  const DeviceArray<unsigned> alone(count), shared(count);
  measure("one GPU", [&] { stretch_keys<<<count / 256, 256>>>(alone, 0); });
  measure("two GPUs", [&] {
    CHECK(cudaSetDevice(second));
    stretch_keys<<<half / 256, 256, 0, far_stream>>>(far_half, half);
    CHECK(cudaEventRecord(far_is_done, far_stream));
    CHECK(cudaSetDevice(0));
    stretch_keys<<<half / 256, 256>>>(shared, 0);
#ifndef BUG
    CHECK(cudaStreamWaitEvent(0, far_is_done));
#endif
    CHECK(cudaMemcpyPeerAsync(shared + half, 0, far_half, second, half * sizeof(unsigned)));
  });

  const std::vector<unsigned> keys = shared.to_host();
  expect(keys == alone.to_host() && keys.back() == stretch(count - 1), "a key is wrong");
  std::printf("%d keys agree; the last is %08x\n", count, keys.back());
  CHECK(cudaEventDestroy(far_is_done));
  CHECK(cudaStreamDestroy(far_stream));
}
