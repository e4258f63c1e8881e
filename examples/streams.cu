// Sends an array through the GPU in chunks, so the card need never hold all of it. With several streams, one
// chunk goes up while another is worked on and a third comes down. With -DBUG, the streams share one buffer.
// Usage: streams [MIB]
#include "tour.h"

constexpr int kChunks = 16, kMostStreams = 4;

__global__ void scramble_all(unsigned* values) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  values[i] = scramble(values[i]);
}

int main(int argc, char** argv) {
  const int mebibytes = size_argument(argc, argv, 64, 1, 4096);
  const size_t count = mebibytes * (size_t{1} << 20) / sizeof(unsigned);
  const size_t chunk = count / kChunks, chunk_bytes = chunk * sizeof(unsigned);
  unsigned *in, *out;  // pinned, or the copies could not run by themselves
  CHECK(cudaMallocHost(&in, count * sizeof(unsigned)));
  CHECK(cudaMallocHost(&out, count * sizeof(unsigned)));
  for (size_t i = 0; i < count; ++i) in[i] = i;
  const DeviceArray<unsigned> buffers(kMostStreams * chunk);
  cudaStream_t streams[kMostStreams];
  for (cudaStream_t& stream : streams) CHECK(cudaStreamCreate(&stream));

  for (const int used : {1, kMostStreams}) {
    std::fill_n(out, count, 0);
    measure("streams: " + std::to_string(used), [&] {
      for (int i = 0; i < kChunks; ++i) {
        const cudaStream_t stream = streams[i % used];
#ifdef BUG
        unsigned* buffer = buffers;
#else
        unsigned* buffer = buffers + i % used * chunk;
#endif
        CHECK(cudaMemcpyAsync(buffer, in + i * chunk, chunk_bytes, cudaMemcpyHostToDevice, stream));
        scramble_all<<<chunk / 256, 256, 0, stream>>>(buffer);
        CHECK(cudaMemcpyAsync(out + i * chunk, buffer, chunk_bytes, cudaMemcpyDeviceToHost, stream));
      }
    });
    expect(std::equal(in, in + count, out, [](unsigned a, unsigned b) { return scramble(a) == b; }),
           "a result is wrong");
  }
  std::printf("%d MiB went through %zu KiB of the card's memory\n", mebibytes,
              kMostStreams * chunk_bytes >> 10);

  for (const cudaStream_t stream : streams) CHECK(cudaStreamDestroy(stream));
  CHECK(cudaFreeHost(in));
  CHECK(cudaFreeHost(out));
}
