// Asynchronous copies from L2 into shared memory: cp.async, and the tensor memory accelerator.
#include <cuda.h>
#include <cuda_pipeline.h>

#include <cuda/ptx>

#include "traffic.h"

#if ARCHITECTURE >= 80

namespace calibrate {
namespace {

constexpr int kRows = 64, kRowBytes = 4 * kKiB;

double copy_latency(const char* source) {
  return cycles_per_step(kOneWarp, kRows, [=] __device__(int steps) {
    __shared__ uint4 tile[kWarp];
    repeat<kRows>(steps, [&](int row) {
      __pipeline_memcpy_async(&tile[threadIdx.x], source + row * kRowBytes + threadIdx.x % 8 * 16, 16);
      __pipeline_commit();
      __pipeline_wait_prior(0);
    });
    return tile[0].x;
  });
}

#if ARCHITECTURE >= 90

namespace ptx = cuda::ptx;

// A step starts copies of this many bytes in all, by start(tile, barrier, step), and waits for them.
template <class Start>
double cycles_per_wait(int bytes, Start start) {
  return cycles_per_step({1, 1, bytes + 1024}, kRows, [=] __device__(int steps) {
    extern __shared__ __align__(128) char tile[];
    auto* const barrier = reinterpret_cast<uint64_t*>(tile + bytes);
    ptx::mbarrier_init(barrier, 1);
    ptx::fence_proxy_async();
    for (int step = 0; step < steps; ++step) {
      ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, barrier, bytes);
      start(tile, barrier, step % kRows);
      for (int tries = 0; !ptx::mbarrier_test_wait_parity(barrier, step % 2); ++tries) {
        if (tries > 1'000'000) __trap();
      }
    }
    return 0;
  });
}

double bulk_cycles(const char* source, int bytes) {
  return cycles_per_wait(bytes, [=] __device__(char* tile, uint64_t* barrier, int row) {
    ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, tile, source + row * kRowBytes, bytes, barrier);
  });
}

double tensor_latency(char* source) {
  const cuuint64_t size[] = {kRowBytes, kRows}, pitch[] = {kRowBytes};
  const cuuint32_t box[] = {kLine, 1}, steps[] = {1, 1};
  CUtensorMap host_map;
  CHECK(cuTensorMapEncodeTiled(&host_map, CU_TENSOR_MAP_DATA_TYPE_UINT8, 2, source, size, pitch, box, steps,
                               CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
                               CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
  const Owned<CUtensorMap> memory = allocate<CUtensorMap>(1);
  const CUtensorMap* const map = memory.get();
  CHECK(cudaMemcpy(memory.get(), &host_map, sizeof host_map, cudaMemcpyHostToDevice));
  return cycles_per_wait(kLine, [=] __device__(char* tile, uint64_t* barrier, int row) {
    const int corner[] = {0, row};
    ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, tile, map, corner, barrier);
  });
}

#endif

const Topic topic("async_copy", [](Sheet& sheet) {
  const Owned<char> source = allocate_noise(2 * kRows * kRowBytes);
  sheet.measured("async_copy.latency", copy_latency(source.get()));
#if ARCHITECTURE >= 90
  sheet.measured("async_copy.bulk_latency", bulk_cycles(source.get(), kLine));
  sheet.measured("async_copy.tensor_latency", tensor_latency(source.get()));
  constexpr int kBytes = 32 * kKiB;
  sheet.measured("async_copy.bulk_bytes_per_cycle",
                 kBytes / (bulk_cycles(source.get(), 2 * kBytes) - bulk_cycles(source.get(), kBytes)));
#endif
});

}  // namespace
}  // namespace calibrate

#endif
