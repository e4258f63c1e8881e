// Attention with a running softmax: 64 heads, each of 128 tokens in 32 dimensions.
#include "../case.h"

constexpr int kHeads = 64, kTokens = 128, kDims = 32;

// One query against all of a head's keys.
__device__ void attend(float* out, const float* query, const float* keys, const float* values) {
  float q[kDims], sums[kDims] = {}, top = -INFINITY, total = 0;
  for (int d = 0; d < kDims; ++d) q[d] = query[d];
  for (int j = 0; j < kTokens; ++j) {
    float score = 0;
    for (int d = 0; d < kDims; ++d) score += q[d] * keys[j * kDims + d];
    const float new_top = fmaxf(top, score), scale = __expf(top - new_top), weight = __expf(score - new_top);
    for (int d = 0; d < kDims; ++d) sums[d] = sums[d] * scale + weight * values[j * kDims + d];
    total = total * scale + weight;
    top = new_top;
  }
  for (int d = 0; d < kDims; ++d) out[d] = sums[d] / total;
}

KERNEL attention_global(float* out, const float* q, const float* k, const float* v) {
  const int head = blockIdx.x * kTokens * kDims, row = head + threadIdx.x * kDims;
  attend(out + row, q + row, k + head, v + head);
}

KERNEL attention_shared(float* out, const float* q, const float* k, const float* v) {
  __shared__ __align__(16) float keys[kTokens * kDims], values[kTokens * kDims];
  const int head = blockIdx.x * kTokens * kDims, row = head + threadIdx.x * kDims;
  for (int i = threadIdx.x; i < kTokens * kDims; i += kTokens) keys[i] = k[head + i], values[i] = v[head + i];
  __syncthreads();
  attend(out + row, q + row, keys, values);
}

// A warp takes a query. Its lanes take the keys for the scores, and then the dimensions for the sums.
KERNEL attention_warp(float* out, const float* q, const float* k, const float* v) {
  __shared__ float keys[kTokens][kDims + 1], values[kTokens][kDims];
  const int lane = threadIdx.x, head = blockIdx.y * kTokens * kDims;
  for (int j = threadIdx.y; j < kTokens; j += blockDim.y) {
    keys[j][lane] = k[head + j * kDims + lane];
    values[j][lane] = v[head + j * kDims + lane];
  }
  __syncthreads();
  const int place = head + (blockIdx.x * blockDim.y + threadIdx.y) * kDims + lane;
  const float query = q[place];
  float scores[kTokens / 32] = {}, top = -INFINITY, total = 0, sum = 0;
  for (int d = 0; d < kDims; ++d) {
    const float x = __shfl_sync(ALL_LANES, query, d);
    for (int j = 0; j < kTokens / 32; ++j) scores[j] += x * keys[32 * j + lane][d];
  }
  for (const float score : scores) top = fmaxf(top, score);
  for (int step = 16; step > 0; step /= 2) top = fmaxf(top, __shfl_xor_sync(ALL_LANES, top, step));
  for (float& score : scores) total += score = __expf(score - top);
  for (int step = 16; step > 0; step /= 2) total += __shfl_xor_sync(ALL_LANES, total, step);
#pragma unroll
  for (int j = 0; j < kTokens; ++j) sum += __shfl_sync(ALL_LANES, scores[j / 32], j % 32) * values[j][lane];
  out[place] = sum / total;
}

int main() {
  const int n = kHeads * kTokens * kDims;
  float *q = floats(n), *k = floats(n), *v = floats(n), *out = output<float>(n);
  attention_global<<<kHeads, kTokens>>>(out, q, k, v);
  report("attention_global", out, n);
  attention_shared<<<kHeads, kTokens>>>(out, q, k, v);
  report("attention_shared", out, n);
  attention_warp<<<dim3(kTokens / 16, kHeads), dim3(32, 16)>>>(out, q, k, v);
  report("attention_warp", out, n);
}
