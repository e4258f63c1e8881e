// Compute-bound: the pull of 256 bodies on 65536 others at three precisions, and a proof-of-work style
// integer hash.
#include "../case.h"

constexpr int SOURCES = 256;

template <class T, class F>
__device__ void pull(float4* out, const float4* targets, const float4* sources, F inverseRoot) {
  __shared__ __align__(16) T body[SOURCES][4];
  int t = threadIdx.x, i = blockIdx.x * SOURCES + t;
  float4 s = sources[t], p = targets[i];
  body[t][0] = s.x, body[t][1] = s.y, body[t][2] = s.z, body[t][3] = s.w;
  __syncthreads();
  T ax = 0, ay = 0, az = 0;
#pragma unroll 4
  for (int j = 0; j < SOURCES; j++) {
    T dx = body[j][0] - p.x, dy = body[j][1] - p.y, dz = body[j][2] - p.z;
    T r = inverseRoot(T(0.01) + dx * dx + dy * dy + dz * dz), f = body[j][3] * r * r * r;
    ax += f * dx, ay += f * dy, az += f * dz;
  }
  out[i] = make_float4(ax, ay, az, p.w);
}

KERNEL nbody_double(float4* out, const float4* targets, const float4* sources) {
  pull<double>(out, targets, sources, [](double x) { return rsqrt(x); });
}
KERNEL nbody_divide(float4* out, const float4* targets, const float4* sources) {
  pull<float>(out, targets, sources, [](float x) { return 1 / sqrtf(x); });
}
KERNEL nbody_rsqrt(float4* out, const float4* targets, const float4* sources) {
  pull<float>(out, targets, sources, [](float x) { return rsqrtf(x); });
}

// The smallest hash over a range of nonces: adds, rotates, exclusive ors and a 64-bit multiply.
KERNEL hash_search(unsigned* out, const uint4* messages, int nonces) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  uint4 m = messages[i];
  unsigned best = ~0u;
  for (int nonce = 0; nonce < nonces; nonce++) {
    unsigned a = m.x + nonce, b = m.y, c = m.z, d = m.w;
#pragma unroll
    for (int round = 0; round < 8; round++) {
      a += b, d = __funnelshift_l(d ^ a, d ^ a, 13);
      c += d, b = __funnelshift_l(b ^ c, b ^ c, 9);
      uint64_t wide = uint64_t(a) * 0xd1342543u;
      a = unsigned(wide) + round, c ^= unsigned(wide >> 32);
    }
    best = min(best, a ^ b ^ c ^ d);
  }
  out[i] = best;
}

int main() {
  const int n = 65536, count = 262144;
  float4 *targets = (float4*)floats(4 * n, 0.1f, 4), *sources = (float4*)floats(4 * SOURCES, 0.1f, 4);
  float* out = output<float>(4 * n);
  nbody_double<<<n / SOURCES, SOURCES>>>((float4*)out, targets, sources);
  report("nbody_double", out, 4 * n);
  nbody_divide<<<n / SOURCES, SOURCES>>>((float4*)out, targets, sources);
  report("nbody_divide", out, 4 * n);
  nbody_rsqrt<<<n / SOURCES, SOURCES>>>((float4*)out, targets, sources);
  report("nbody_rsqrt", out, 4 * n);

  unsigned *messages = generate<unsigned>(4 * count, rnd), *best = output<unsigned>(count);
  hash_search<<<count / 256, 256>>>(best, (uint4*)messages, 16);
  report("hash_search", best, count);
}
