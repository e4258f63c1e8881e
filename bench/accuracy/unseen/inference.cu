// Layers of a network: a 3 x 3 convolution from 16 channels to 32, and a product of 8-bit matrices.
#include "../case.h"

constexpr int kImages = 4, kSide = 64, kPadded = kSide + 2, kIn = 16, kOut = 32, kTaps = kIn * 9;
__constant__ float filters[kOut][kTaps];

__device__ int tap_offset(int tap) { return (tap / 9 * kPadded + tap % 9 / 3) * kPadded + tap % 3; }

KERNEL layer_direct(float* out, const float* in, const float* weights) {
  const int x = threadIdx.x, y = blockIdx.x * blockDim.y + threadIdx.y, channel = blockIdx.y,
            image = blockIdx.z;
  const float* corner = in + (image * kIn * kPadded + y) * kPadded + x;
  float sum = 0;
#pragma unroll 9
  for (int tap = 0; tap < kTaps; ++tap) sum += corner[tap_offset(tap)] * weights[channel * kTaps + tap];
  out[((image * kOut + channel) * kSide + y) * kSide + x] = fmaxf(sum, 0);
}

// Eight output channels a thread, with the weights in constant memory.
KERNEL layer_constant(float* out, const float* in) {
  const int x = threadIdx.x, y = blockIdx.x * blockDim.y + threadIdx.y, first = blockIdx.y * 8,
            image = blockIdx.z;
  const float* corner = in + (image * kIn * kPadded + y) * kPadded + x;
  float sums[8] = {};
#pragma unroll 1
  for (int plane = 0; plane < kIn; ++plane, corner += kPadded * kPadded) {
    for (int tap = 0; tap < 9; ++tap) {
      const float pixel = corner[tap_offset(tap)];
      for (int i = 0; i < 8; ++i) sums[i] += pixel * filters[first + i][plane * 9 + tap];
    }
  }
  for (int i = 0; i < 8; ++i) out[((image * kOut + first + i) * kSide + y) * kSide + x] = fmaxf(sums[i], 0);
}

// C = A x B', where a row of A or of B is 512 bytes.
constexpr int kOrder = 1024, kWords = 128;

KERNEL igemm_dp4a(int* c, const int* a, const int* b) {
  __shared__ int left[64][33], right[64][33];
  const int x = threadIdx.x % 16, y = threadIdx.x / 16, lane = threadIdx.x % 32;
  int sums[4][4] = {};
  for (int first = 0; first < kWords; first += 32) {
    for (int row = threadIdx.x / 32; row < 64; row += 8) {
      left[row][lane] = a[(blockIdx.y * 64 + row) * kWords + first + lane];
      right[row][lane] = b[(blockIdx.x * 64 + row) * kWords + first + lane];
    }
    __syncthreads();
#pragma unroll 4
    for (int k = 0; k < 32; ++k) {
      for (int i = 0; i < 4; ++i) {
        for (int j = 0; j < 4; ++j)
          sums[i][j] = __dp4a(left[y + 16 * i][k], right[x + 16 * j][k], sums[i][j]);
      }
    }
    __syncthreads();
  }
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < 4; ++j)
      c[(blockIdx.y * 64 + y + 16 * i) * kOrder + blockIdx.x * 64 + x + 16 * j] = sums[i][j];
  }
}

// A warp makes 16 x 64 of C, straight from global memory.
KERNEL igemm_mma(int* c, const int* a, const int* b) {
  const int group = threadIdx.x % 32 / 4, word = threadIdx.x % 4;
  const int row = blockIdx.y * 64 + threadIdx.x / 32 * 16 + group, column = blockIdx.x * 64;
  int sums[8][4] = {};
#pragma unroll 2
  for (int k = word; k < kWords + word; k += 8) {
    const int* left = a + row * kWords + k;
    for (int j = 0; j < 8; ++j) {
      const int* right = b + (column + 8 * j + group) * kWords + k;
      asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
          "{%0, %1, %2, %3};"
          : "+r"(sums[j][0]), "+r"(sums[j][1]), "+r"(sums[j][2]), "+r"(sums[j][3])
          : "r"(left[0]), "r"(left[8 * kWords]), "r"(left[4]), "r"(left[8 * kWords + 4]), "r"(right[0]),
            "r"(right[4]));
    }
  }
  for (int j = 0; j < 8; ++j) {
    int* first = c + row * kOrder + column + 8 * j + 2 * word;
    *reinterpret_cast<int2*>(first) = {sums[j][0], sums[j][1]};
    *reinterpret_cast<int2*>(first + 8 * kOrder) = {sums[j][2], sums[j][3]};
  }
}

int main() {
  const int n = kImages * kOut * kSide * kSide;
  float *in = floats(kImages * kIn * kPadded * kPadded), *weights = floats(kOut * kTaps),
        *out = output<float>(n);
  CHECK(cudaMemcpyToSymbol(filters, weights, sizeof filters, 0, cudaMemcpyDeviceToDevice));
  layer_direct<<<dim3(kSide / 4, kOut, kImages), dim3(kSide, 4)>>>(out, in, weights);
  report("layer_direct", out, n);
  layer_constant<<<dim3(kSide / 2, kOut / 8, kImages), dim3(kSide, 2)>>>(out, in);
  report("layer_constant", out, n);

  int *a = generate<int>(kOrder * kWords, rnd), *b = generate<int>(kOrder * kWords, rnd),
      *c = output<int>(kOrder * kOrder);
  const dim3 tiles(kOrder / 64, kOrder / 64);
  igemm_dp4a<<<tiles, 256>>>(c, a, b);
  report("igemm_dp4a", c, kOrder * kOrder);
  igemm_mma<<<tiles, 128>>>(c, a, b);
  report("igemm_mma", c, kOrder * kOrder);
}
