// C = A x B' in half precision with TMA and wgmma, 2048 x 1024 x 2048, through rings of one to four stages.
// nvcc: -gencode=arch=compute_90a,code=sm_90a -lcuda
#include <cuda.h>
#include <cuda_fp16.h>

#include <cuda/ptx>

#include "../case.h"

namespace ptx = cuda::ptx;

constexpr int kM = 2048, kN = 1024, kK = 2048, kTile = 128, kTileK = 64, kSteps = kK / kTileK;
constexpr int kConsumers = 256, kThreads = kConsumers + 32;

struct alignas(1024) Stage {
  half a[kTile][kTileK], b[kTile][kTileK];
};

template <int kStages>
struct Ring {
  Stage stages[kStages];
  uint64_t full[kStages], empty[kStages];
};

__device__ void wait(uint64_t* barrier, int phase) {
  for (int tries = 0; !ptx::mbarrier_try_wait_parity(barrier, phase % 2); ++tries) {
    if (tries > 100000) __trap();
  }
}

template <int kStages>
__device__ void produce(Ring<kStages>& ring, const CUtensorMap& a, const CUtensorMap& b) {
  for (int step = 0; step < kSteps; ++step) {
    const int slot = step % kStages;
    if (step >= kStages) wait(&ring.empty[slot], step / kStages - 1);
    uint64_t* const full = &ring.full[slot];
    ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, full, sizeof(Stage));
    const int in_a[] = {step * kTileK, int(blockIdx.y) * kTile},
              in_b[] = {step * kTileK, int(blockIdx.x) * kTile};
    ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, ring.stages[slot].a, &a, in_a, full);
    ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, ring.stages[slot].b, &b, in_b, full);
  }
}

#define EIGHT(i)                                                                              \
  "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3]), "+f"(d[i + 4]), "+f"(d[i + 5]), \
      "+f"(d[i + 6]), "+f"(d[i + 7])
#define SUMS EIGHT(0), EIGHT(8), EIGHT(16), EIGHT(24), EIGHT(32), EIGHT(40), EIGHT(48), EIGHT(56)

// Adds the product of 64 rows of A and all of B, whose rows are 128 bytes long and swizzled.
__device__ void multiply(float (&d)[64], const half* a, const half* b) {
  constexpr uint64_t kLayout = uint64_t{64} << 32 | uint64_t{1} << 62;
  asm volatile("wgmma.fence.sync.aligned;" : SUMS : : "memory");
#pragma unroll
  for (int k = 0; k < kTileK; k += 16) {
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, "
        "%11,"
        "%12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, "
        "%32,"
        "%33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, "
        "%53,"
        "%54, %55, %56, %57, %58, %59, %60, %61, %62, %63}, %64, %65, 1, 1, 1, 0, 0;"
        : SUMS
        : "l"(kLayout | (__cvta_generic_to_shared(a + k) & 0x3ffff) >> 4),
          "l"(kLayout | (__cvta_generic_to_shared(b + k) & 0x3ffff) >> 4));
  }
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" : SUMS : : "memory");
}

template <int kStages>
__device__ void matmul(float* c, const CUtensorMap& a, const CUtensorMap& b) {
  extern __shared__ Stage memory[];
  auto& ring = *reinterpret_cast<Ring<kStages>*>(memory);
  if (threadIdx.x < kStages) {
    ptx::mbarrier_init(&ring.full[threadIdx.x], 1);
    ptx::mbarrier_init(&ring.empty[threadIdx.x], kConsumers);
    ptx::fence_proxy_async();
  }
  __syncthreads();
  const int warp = __shfl_sync(ALL_LANES, threadIdx.x / 32, 0), lane = threadIdx.x % 32;
  if (warp == kConsumers / 32) {
    if (lane == 0) produce(ring, a, b);
    return;
  }
  float d[64] = {};
  for (int step = 0; step < kSteps; ++step) {
    const int slot = step % kStages;
    wait(&ring.full[slot], step / kStages);
    multiply(d, ring.stages[slot].a[warp / 4 * 64], ring.stages[slot].b[0]);
    ptx::mbarrier_arrive(&ring.empty[slot]);
  }
  float* const first =
      c + (blockIdx.y * kTile + warp * 16 + lane / 4) * kN + blockIdx.x * kTile + lane % 4 * 2;
#pragma unroll
  for (int i = 0; i < 32; ++i)
    *reinterpret_cast<float2*>(first + i % 2 * 8 * kN + i / 2 * 8) = {d[2 * i], d[2 * i + 1]};
}

#define MATMUL(name, stages)                                                                         \
  KERNEL __launch_bounds__(kThreads)                                                                 \
      name(float* c, const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b) { \
    matmul<stages>(c, a, b);                                                                         \
  }
MATMUL(wgmma_single, 1)
MATMUL(wgmma_double, 2)
MATMUL(wgmma_ring, 4)

CUtensorMap matrix(unsigned rows) {
  half* elements = generate<half>(rows * kK, [] { return __float2half(uniform(-1, 1)); });
  const cuuint64_t size[] = {kK, rows}, pitch[] = {kK * sizeof(half)};
  const cuuint32_t box[] = {kTileK, kTile}, steps[] = {1, 1};
  CUtensorMap map;
  CHECK(cudaError_t(cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, elements, size, pitch,
                                           box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
                                           CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_NONE,
                                           CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE)));
  return map;
}

int main() {
  const CUtensorMap a = matrix(kM), b = matrix(kN);
  float* c = output<float>(kM * kN);
  const auto run = [&](const char* name, auto kernel, int shared_bytes) {
    CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
    kernel<<<dim3(kN / kTile, kM / kTile), kThreads, shared_bytes>>>(c, a, b);
    report(name, c, kM * kN);
  };
  run("wgmma_single", wgmma_single, sizeof(Ring<1>));
  run("wgmma_double", wgmma_double, sizeof(Ring<2>));
  run("wgmma_ring", wgmma_ring, sizeof(Ring<4>));
}
