// A 2048 x 1024 image: rotated with bilinear filtering, and its 12-bit levels counted.
#include <cmath>

#include "../case.h"

constexpr int kWidth = 2048, kHeight = 1024, kLevels = 4096;

// Where a pixel comes from, under a turn of 30 degrees about the centre.
__device__ float2 source_of(int x, int y) {
  const float u = x - kWidth / 2, v = y - kHeight / 2;
  return {0.866f * u - 0.5f * v + kWidth / 2, 0.5f * u + 0.866f * v + kHeight / 2};
}

KERNEL rotate_global(float* out, const float* in) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y;
  const float2 from = source_of(x, y);
  const float left = floorf(from.x), top = floorf(from.y), s = from.x - left, t = from.y - top;
  const auto pixel = [&](int i, int j) {
    return in[min(max(int(top) + j, 0), kHeight - 1) * kWidth + min(max(int(left) + i, 0), kWidth - 1)];
  };
  out[y * kWidth + x] =
      (1 - t) * ((1 - s) * pixel(0, 0) + s * pixel(1, 0)) + t * ((1 - s) * pixel(0, 1) + s * pixel(1, 1));
}

KERNEL rotate_texture(float* out, cudaTextureObject_t in) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  const float2 from = source_of(x, y);
  out[y * kWidth + x] = tex2D<float>(in, from.x + 0.5f, from.y + 0.5f);
}

__device__ int level_of(float pixel) { return int(pixel * (kLevels - 1)); }

KERNEL levels_direct(unsigned* counts, const float* in) {
  atomicAdd(&counts[level_of(in[blockIdx.x * blockDim.x + threadIdx.x])], 1);
}

// Lanes with the same level add once.
KERNEL levels_matched(unsigned* counts, const float* in) {
  const int level = level_of(in[blockIdx.x * blockDim.x + threadIdx.x]);
  const unsigned peers = __match_any_sync(ALL_LANES, level);
  if (threadIdx.x % 32 == __ffs(peers) - 1) atomicAdd(&counts[level], __popc(peers));
}

KERNEL levels_private(unsigned* counts, const float* in) {
  __shared__ unsigned own[kLevels];
  for (int i = threadIdx.x; i < kLevels; i += blockDim.x) own[i] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < kWidth * kHeight; i += gridDim.x * blockDim.x)
    atomicAdd(&own[level_of(in[i])], 1);
  __syncthreads();
  for (int i = threadIdx.x; i < kLevels; i += blockDim.x) {
    if (own[i] != 0) atomicAdd(&counts[i], own[i]);
  }
}

cudaTextureObject_t texture_of(const float* image) {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaResourceDesc resource = {cudaResourceTypeArray};
  CHECK(cudaMallocArray(&resource.res.array.array, &format, kWidth, kHeight));
  CHECK(cudaMemcpy2DToArray(resource.res.array.array, 0, 0, image, 4 * kWidth, 4 * kWidth, kHeight,
                            cudaMemcpyDeviceToDevice));
  cudaTextureDesc sampling = {{cudaAddressModeClamp, cudaAddressModeClamp}, cudaFilterModeLinear};
  cudaTextureObject_t texture = 0;
  CHECK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  return texture;
}

int main() {
  const int n = kWidth * kHeight;
  int i = -1;
  float* image = generate<float>(
      n, [&] { return ++i, 0.5 + 0.45 * std::sin(i % kWidth * 0.0007) * std::cos(i / kWidth * 0.011); });
  float* out = output<float>(n);
  rotate_global<<<dim3(kWidth / 256, kHeight), 256>>>(out, image);
  report("rotate_global", out, n);
  rotate_texture<<<dim3(kWidth / 16, kHeight / 16), dim3(16, 16)>>>(out, texture_of(image));
  report("rotate_texture", out, n);

  unsigned* counts = output<unsigned>(kLevels);
  levels_direct<<<n / 256, 256>>>(counts, image);
  report("levels_direct", counts, kLevels);
  levels_matched<<<n / 256, 256>>>(counts, image);
  report("levels_matched", counts, kLevels);
  levels_private<<<264, 512>>>(counts, image);
  report("levels_private", counts, kLevels);
}
