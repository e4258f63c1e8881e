// Prefix sums of 2M integers: within tiles of 1024, and over the whole array in one pass.
#include "../case.h"

constexpr int kTile = 1024;

KERNEL scan_doubling(unsigned* out, const unsigned* in) {
  __shared__ unsigned sums[2][kTile];
  const int t = threadIdx.x, i = blockIdx.x * kTile + t;
  int side = 0;
  sums[0][t] = in[i];
  for (int step = 1; step < kTile; step *= 2, side ^= 1) {
    __syncthreads();
    sums[side ^ 1][t] = sums[side][t] + (t >= step ? sums[side][t - step] : 0);
  }
  out[i] = sums[side][t];
}

// Up a tree and down again. The strides give bank conflicts.
KERNEL scan_tree(unsigned* out, const unsigned* in) {
  __shared__ unsigned sums[kTile];
  const int t = threadIdx.x, first = blockIdx.x * kTile;
  for (int i = t; i < kTile; i += kTile / 2) sums[i] = in[first + i];
  for (int step = 1; step < kTile; step *= 2) {
    __syncthreads();
    const int i = (t + 1) * 2 * step - 1;
    if (i < kTile) sums[i] += sums[i - step];
  }
  for (int step = kTile / 4; step > 0; step /= 2) {
    __syncthreads();
    const int i = (t + 1) * 2 * step - 1;
    if (i + step < kTile) sums[i + step] += sums[i];
  }
  __syncthreads();
  for (int i = t; i < kTile; i += kTile / 2) out[first + i] = sums[i];
}

// Each of 256 threads has four elements.
__device__ uint4 scan_tile(uint4 x) {
  __shared__ unsigned warp_sums[8];
  const unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  x.y += x.x, x.z += x.y, x.w += x.z;
  unsigned sum = x.w;
  for (unsigned step = 1; step < 32; step *= 2) {
    const unsigned left = __shfl_up_sync(ALL_LANES, sum, step);
    if (lane >= step) sum += left;
  }
  if (lane == 31) warp_sums[warp] = sum;
  __syncthreads();
  unsigned before = sum - x.w;
  for (unsigned other = 0; other < 8; ++other) before += other < warp ? warp_sums[other] : 0;
  return {x.x + before, x.y + before, x.z + before, x.w + before};
}

KERNEL scan_shuffle(uint4* out, const uint4* in) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  out[i] = scan_tile(in[i]);
}

// A tile's state has a sum in its low half, and says in its high half what that is the sum of.
constexpr uint64_t kOwnSum = uint64_t{1} << 32, kWholePrefix = uint64_t{2} << 32;

// A warp reads the states of the 32 tiles before its own, and goes further back until one has its prefix.
__device__ unsigned look_back(volatile uint64_t* states, int tile) {
  const int lane = threadIdx.x;
  unsigned before = 0;
  for (int other = tile - 1 - lane, tries = 0; tries < 1000000; ++tries) {
    uint64_t state = kWholePrefix;
    if (other >= 0) state = states[other];
    if (__any_sync(ALL_LANES, state == 0)) continue;
    const unsigned whole = __ballot_sync(ALL_LANES, state >= kWholePrefix);
    before += __reduce_add_sync(ALL_LANES, whole == 0 || lane < __ffs(whole) ? unsigned(state) : 0);
    if (whole != 0) return before;
    other -= 32;
  }
  __trap();
}

KERNEL prefix_lookback(uint4* out, const uint4* in, volatile uint64_t* states, int* tickets) {
  __shared__ int tile;
  __shared__ unsigned own, before;
  if (threadIdx.x == 0) tile = atomicAdd(tickets, 1);
  __syncthreads();
  const int i = tile * 256 + threadIdx.x;
  const uint4 x = scan_tile(in[i]);
  if (threadIdx.x == 255) states[tile] = kOwnSum | (own = x.w);
  __syncthreads();
  if (threadIdx.x < 32) {
    const unsigned sum = look_back(states, tile);
    if (threadIdx.x == 0) states[tile] = kWholePrefix | ((before = sum) + own);
  }
  __syncthreads();
  out[i] = {x.x + before, x.y + before, x.z + before, x.w + before};
}

int main() {
  const int n = 2 << 20, tiles = n / kTile;
  unsigned *in = generate<unsigned>(n, [] { return below(100); }), *out = output<unsigned>(n);
  scan_doubling<<<tiles, kTile>>>(out, in);
  report("scan_doubling", out, n);
  scan_tree<<<tiles, kTile / 2>>>(out, in);
  report("scan_tree", out, n);
  scan_shuffle<<<tiles, 256>>>((uint4*)out, (uint4*)in);
  report("scan_shuffle", out, n);
  prefix_lookback<<<tiles, 256>>>((uint4*)out, (uint4*)in, output<uint64_t>(tiles), output<int>(1));
  report("prefix_lookback", out, n);
}
