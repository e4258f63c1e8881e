// Latency and occupancy: 2048 walks of 64 hops along a random 32 MB cycle; and 272 rods relaxed in
// shared memory, which with 1024-thread blocks is one full wave and a tail of eight blocks on 132 SMs.
#include "../case.h"

constexpr int WALKS = 4, POINTS = 1024;

KERNEL chase_serial(int* out, const int* next, const int* first, int hops) {
  int t = blockIdx.x * blockDim.x + threadIdx.x;
#pragma unroll 1
  for (int w = t * WALKS; w < (t + 1) * WALKS; w++) {
    int at = first[w];
    for (int h = 0; h < hops; h++) at = next[at];
    out[w] = at;
  }
}

KERNEL chase_interleaved(int4* out, const int* next, const int4* first, int hops) {
  int t = blockIdx.x * blockDim.x + threadIdx.x;
  int4 at = first[t];
  for (int h = 0; h < hops; h++) at = make_int4(next[at.x], next[at.y], next[at.z], next[at.w]);
  out[t] = at;
}

template <int THREADS>
__device__ void relax(float* out, const float* in, int sweeps) {
  __shared__ float rod[2][POINTS + 2];
  int t = threadIdx.x;
  float own[POINTS / THREADS];
  if (t < 2) rod[t][0] = rod[t][POINTS + 1] = 1;
#pragma unroll
  for (int k = 0; k < POINTS / THREADS; k++) own[k] = in[blockIdx.x * POINTS + k * THREADS + t];
#pragma unroll 2
  for (int s = 0; s < sweeps; s++) {
    float* line = rod[s & 1] + 1 + t;
#pragma unroll
    for (int k = 0; k < POINTS / THREADS; k++) line[k * THREADS] = own[k];
    __syncthreads();
#pragma unroll
    for (int k = 0; k < POINTS / THREADS; k++)
      own[k] = fmaf(0.25f, line[k * THREADS - 1] + line[k * THREADS + 1], 0.5f * own[k]);
  }
#pragma unroll
  for (int k = 0; k < POINTS / THREADS; k++) out[blockIdx.x * POINTS + k * THREADS + t] = own[k];
}

KERNEL relax_tail(float* out, const float* in, int sweeps) { relax<1024>(out, in, sweeps); }
KERNEL relax_resident(float* out, const float* in, int sweeps) { relax<128>(out, in, sweeps); }

int main() {
  const int nodes = 8 << 20, walks = 2048, rods = 272;
  std::vector<int> cycle(nodes);
  for (int i = 1; i < nodes; i++) {
    int j = below(i);
    cycle[i] = cycle[j];
    cycle[j] = i;
  }
  int *next = upload(cycle), *first = generate<int>(walks, [] { return below(nodes); }),
      *last = output<int>(walks);
  chase_serial<<<walks / WALKS / 32, 32>>>(last, next, first, 64);
  report("chase_serial", last, walks);
  chase_interleaved<<<walks / WALKS / 32, 32>>>((int4*)last, next, (int4*)first, 64);
  report("chase_interleaved", last, walks);

  float *in = floats(rods * POINTS), *out = output<float>(rods * POINTS);
  relax_tail<<<rods, 1024>>>(out, in, 128);
  report("relax_tail", out, rods * POINTS);
  relax_resident<<<rods, 128>>>(out, in, 128);
  report("relax_resident", out, rods * POINTS);
}
