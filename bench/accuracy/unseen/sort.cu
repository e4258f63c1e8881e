// Sorting 512 tiles of 512 keys, and searching a sorted array of 4M.
#include "../case.h"

constexpr int kTile = 512;

KERNEL sort_bitonic(unsigned* out, const unsigned* in) {
  __shared__ unsigned keys[kTile];
  const unsigned t = threadIdx.x;
  keys[t] = in[blockIdx.x * kTile + t];
  for (unsigned size = 2; size <= blockDim.x; size *= 2) {
    for (unsigned step = size / 2; step > 0; step /= 2) {
      __syncthreads();
      const unsigned other = t ^ step;
      if (other < t) continue;
      const unsigned a = keys[t], b = keys[other];
      if ((a > b) == ((t & size) == 0)) keys[t] = b, keys[other] = a;
    }
  }
  __syncthreads();
  out[blockIdx.x * kTile + t] = keys[t];
}

// The same network, unrolled, with shuffles for the steps within a warp.
KERNEL sort_shuffle(unsigned* out, const unsigned* in) {
  __shared__ unsigned keys[kTile];
  const unsigned t = threadIdx.x;
  unsigned key = in[blockIdx.x * kTile + t];
#pragma unroll
  for (unsigned size = 2; size <= kTile; size *= 2) {
#pragma unroll
    for (unsigned step = size / 2; step > 0; step /= 2) {
      if (step >= 32) {
        __syncthreads();
        keys[t] = key;
        __syncthreads();
      }
      const unsigned other = step >= 32 ? keys[t ^ step] : __shfl_xor_sync(ALL_LANES, key, step);
      key = ((t & step) == 0) == ((t & size) == 0) ? min(key, other) : max(key, other);
    }
  }
  out[blockIdx.x * kTile + t] = key;
}

// Each key counts those that belong before it.
KERNEL sort_rank(unsigned* out, const unsigned* in) {
  __shared__ unsigned keys[kTile];
  const unsigned key = keys[threadIdx.x] = in[blockIdx.x * kTile + threadIdx.x];
  __syncthreads();
  int rank = 0;
  for (int i = 0; i < kTile; ++i) rank += keys[i] < key;
  out[blockIdx.x * kTile + rank] = key;
}

KERNEL search_binary(unsigned* out, const unsigned* sorted, int n, const unsigned* queries) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned query = queries[i];
  int place = 0;
  for (int step = n / 2; step > 0; step /= 2) place += sorted[place + step] <= query ? step : 0;
  out[i] = place;
}

// The first twelve levels are in shared memory, from a table of every 1024th key.
KERNEL search_indexed(unsigned* out, const unsigned* sorted, const unsigned* index, const unsigned* queries) {
  __shared__ unsigned top[4096];
  for (int i = threadIdx.x; i < 4096; i += blockDim.x) top[i] = index[i];
  __syncthreads();
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned query = queries[i];
  int place = 0;
  for (int step = 2048; step > 0; step /= 2) place += top[place + step] <= query ? step : 0;
  place *= 1024;
  for (int step = 512; step > 0; step /= 2) place += sorted[place + step] <= query ? step : 0;
  out[i] = place;
}

int main() {
  const int tiles = 512, n = tiles * kTile, sorted_count = 4 << 20;
  unsigned serial = 0;  // keeps the keys of a tile distinct
  unsigned* in = generate<unsigned>(n, [&] { return rnd() / kTile * kTile + serial++ % kTile; });
  unsigned* out = output<unsigned>(n);
  sort_bitonic<<<tiles, kTile>>>(out, in);
  report("sort_bitonic", out, n);
  sort_shuffle<<<tiles, kTile>>>(out, in);
  report("sort_shuffle", out, n);
  sort_rank<<<tiles, kTile>>>(out, in);
  report("sort_rank", out, n);

  std::vector<unsigned> keys(sorted_count), index;
  for (int i = 1; i < sorted_count; ++i) keys[i] = keys[i - 1] + 1 + below(2044);
  for (int i = 0; i < sorted_count; i += 1024) index.push_back(keys[i]);
  unsigned* sorted = upload(keys);
  search_binary<<<n / 256, 256>>>(out, sorted, sorted_count, in);
  report("search_binary", out, n);
  search_indexed<<<n / 1024, 1024>>>(out, sorted, upload(index), in);
  report("search_indexed", out, n);
}
