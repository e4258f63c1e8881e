// The rates and latency of Hopper's warpgroup products, with both operands in shared memory.
#include "measure.h"

#if ARCHITECTURE == 90

namespace calibrate {
namespace {

constexpr int kWarpgroup = 128, kOperandBytes = 32 * kKiB;

// The operand's rows are 128 bytes long and swizzled. What they hold makes no difference to the cycles.
__device__ uint64_t descriptor(unsigned offset) {
  extern __shared__ __align__(1024) char operands[];
  return (__cvta_generic_to_shared(operands + offset) & 0x3ffff) >> 4 | uint64_t{1024 >> 4} << 32 |
         uint64_t{1} << 62;
}

#define FOUR(type, i) "+" type(d[i]), "+" type(d[i + 1]), "+" type(d[i + 2]), "+" type(d[i + 3])
#define SIXTEEN(type, i) FOUR(type, i), FOUR(type, i + 4), FOUR(type, i + 8), FOUR(type, i + 12)

// Each is 64 x 128 x kDepth.
#define DEFINE_WGMMA(Name, depth, SumType, type, types, options)                                     \
  struct Name {                                                                                      \
    static constexpr int kDepth = depth, kSums = 64;                                                 \
    using Sum = SumType;                                                                             \
    __device__ static void add(Sum (&d)[kSums], uint64_t a, uint64_t b) {                            \
      asm volatile("wgmma.mma_async.sync.aligned.m64n128k" #depth "." types                          \
                   " {"                                                                              \
                   " %0,  %1,  %2,  %3,  %4,  %5,  %6,  %7,  %8,  %9, %10, %11, %12, %13, %14, %15," \
                   "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31," \
                   "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47," \
                   "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"  \
                   "}, %64, %65, " options ";"                                                       \
                   : SIXTEEN(type, 0), SIXTEEN(type, 16), SIXTEEN(type, 32), SIXTEEN(type, 48)       \
                   : "l"(a), "l"(b));                                                                \
    }                                                                                                \
  }

DEFINE_WGMMA(F16, 16, float, "f", "f32.f16.f16", "1, 1, 1, 0, 0");
DEFINE_WGMMA(Tf32, 8, float, "f", "f32.tf32.tf32", "1, 1, 1");
DEFINE_WGMMA(Int8, 32, int, "r", "s32.s8.s8", "1");
DEFINE_WGMMA(Fp8, 32, float, "f", "f32.e4m3.e4m3", "1, 1, 1");

struct Narrow {
  static constexpr int kSums = 4;
  using Sum = float;
  __device__ static void add(Sum (&d)[kSums], uint64_t a, uint64_t b) {
    asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5, 1, 1, 1, 0, 0;"
                 : FOUR("f", 0)
                 : "l"(a), "l"(b));
  }
};

// A step starts kBatch products, and waits for them.
template <class Wgmma, int kBatch>
struct Batches {
  __device__ auto operator()(int steps) const {
    typename Wgmma::Sum sums[Wgmma::kSums] = {}, total = 0;
    repeat<1>(steps, [&](int) {
      asm volatile("wgmma.fence.sync.aligned;" : : : "memory");
#pragma unroll
      for (int i = 0; i < kBatch; ++i) Wgmma::add(sums, descriptor(0), descriptor(kOperandBytes / 2));
      asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" : : : "memory");
    });
    for (const auto sum : sums) total += sum;
    return total;
  }
};

template <class Wgmma>
double rate() {
  constexpr int kGroups = 3, kBatch = 16, kThreads = kGroups * kWarpgroup;
  const double cycles = cycles_per_step<kThreads>({1, kThreads, kOperandBytes}, 32, Batches<Wgmma, kBatch>());
  return 64.0 * 128 * Wgmma::kDepth * kBatch * kGroups / cycles;
}

const Topic topic("wgmma", [](Sheet& sheet) {
  sheet.measured("tensor.wgmma.f16", rate<F16>());
  sheet.measured("tensor.wgmma.tf32", rate<Tf32>());
  sheet.measured("tensor.wgmma.int8", rate<Int8>());
  sheet.measured("tensor.wgmma.fp8", rate<Fp8>());
  sheet.stated("tensor.wgmma.f64", {0});
  sheet.measured("tensor.wgmma_latency",
                 cycles_per_step({1, kWarpgroup, kOperandBytes}, 256, Batches<Narrow, 1>()));
});

}  // namespace
}  // namespace calibrate

#endif
