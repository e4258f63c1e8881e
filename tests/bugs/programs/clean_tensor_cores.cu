// No mistake: a wmma product through shared memory, with half atomics on the result.
// finds: none
#include <cuda_fp16.h>
#include <mma.h>

#include "buffer.h"

using namespace nvcuda;

__global__ void multiply(__half* out) {
  __shared__ alignas(32) __half a[16][24];
  __shared__ alignas(32) float c[256];
  for (int i = threadIdx.x; i < 256; i += 32) a[i / 16][i % 16] = __float2half(1);
  __syncwarp();
  wmma::fragment<wmma::matrix_a, 16, 16, 16, __half, wmma::row_major> left;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, __half, wmma::col_major> right;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
  wmma::fill_fragment(sum, 0);
  wmma::load_matrix_sync(left, &a[0][0], 24);
  wmma::load_matrix_sync(right, &a[0][0], 24);
  wmma::mma_sync(sum, left, right, sum);
  wmma::store_matrix_sync(c, sum, 16, wmma::mem_row_major);
  __syncwarp();
  atomicAdd(&out[threadIdx.x % 3], __float2half(c[threadIdx.x * 8]));
}

int main() {
  const Buffer<__half> out(3);
  multiply<<<2, 32>>>(out);
  return conclude(__half2float(out.at(2)) == 320);
}
