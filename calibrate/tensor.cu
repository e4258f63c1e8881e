// The rates and latencies of the tensor cores, and the clock while they work.
#include "measure.h"

namespace calibrate {
namespace {

#if ARCHITECTURE >= 80

// Each is 16 x 8 x kDepth.
#define DEFINE_MMA(Name, depth, SumType, sum, OperandType, operand, types)                      \
  struct Name {                                                                                 \
    static constexpr int kDepth = depth;                                                        \
    using Sum = SumType;                                                                        \
    using Operand = OperandType;                                                                \
    __device__ static void add(Sum (&d)[4], const Operand (&a)[4], const Operand (&b)[2]) {     \
      asm volatile("mma.sync.aligned.m16n8k" #depth ".row.col." types                           \
                   " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"           \
                   : "+" sum(d[0]), "+" sum(d[1]), "+" sum(d[2]), "+" sum(d[3])                 \
                   : operand(a[0]), operand(a[1]), operand(a[2]), operand(a[3]), operand(b[0]), \
                     operand(b[1]));                                                            \
    }                                                                                           \
  }

DEFINE_MMA(MmaF16, 16, float, "f", unsigned, "r", "f32.f16.f16.f32");
DEFINE_MMA(MmaTf32, 8, float, "f", unsigned, "r", "f32.tf32.tf32.f32");
DEFINE_MMA(MmaInt8, 32, int, "r", unsigned, "r", "s32.s8.s8.s32");
#if ARCHITECTURE >= 90
DEFINE_MMA(MmaF64, 8, double, "d", double, "d", "f64.f64.f64.f64");
#endif
#if ARCHITECTURE >= 89
DEFINE_MMA(MmaFp8, 32, float, "f", unsigned, "r", "f32.e4m3.e4m3.f32");
#endif

constexpr int kMmaThreads = 512, kMmaChains = 4;

// Hopper builds an fp8 product from f16 ones, which the compiler takes out of the loop unless B changes.
template <class Mma, int kChains, bool kChangesB = false>
struct MmaChains {
  __device__ auto operator()(int steps) const {
    typename Mma::Sum sums[kChains][4] = {}, total = 0;
    typename Mma::Operand a[4], b[kChains][2];
    for (int i = 0; i < 4; ++i) a[i] = threadIdx.x + i;
    for (int i = 0; i < 2 * kChains; ++i) b[i / 2][i % 2] = threadIdx.x * (i + 2);
    repeat<16>(steps, [&](int) {
      for (int chain = 0; chain < kChains; ++chain) {
        Mma::add(sums[chain], a, b[chain]);
        if constexpr (kChangesB) {
          for (auto& operand : b[chain]) operand += threadIdx.x;
        }
      }
    });
    for (const auto& sum : sums) total += sum[0] + sum[1] + sum[2] + sum[3];
    return total;
  }
};

template <class Mma, bool kChangesB = false>
double mma_rate() {
  const double cycles =
      cycles_per_step<kMmaThreads>({1, kMmaThreads}, 256, MmaChains<Mma, kMmaChains, kChangesB>());
  return 16.0 * 8 * Mma::kDepth * kMmaChains * (kMmaThreads / kWarp) / cycles;
}

// Of short kernels with pauses between them, so that the power limit plays no part.
double tensor_clock_ratio() {
  const Owned<double> result = allocate<double>(1);
  double* const gigahertz = result.get();
  const auto body = [=] __device__ {
    const auto now = [] {
      uint64_t nanoseconds;
      asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
      return nanoseconds;
    };
    const uint64_t start_ns = now();
    const long long start = clock64();
    const float sum = MmaChains<MmaF16, kMmaChains>()(4096);
    if (global_thread() == 0 || sum == 123456) *gigahertz = double(clock64() - start) / (now() - start_ns);
  };
  const double measured = median_of(9, [&] {
    run_kernel<<<sm_count(), kMmaThreads>>>(body);
    return download(result, 1)[0];
  });
  return std::min(1.0, measured * 1e6 / attribute(cudaDevAttrClockRate));
}

void measure_mma(Sheet& sheet) {
  sheet.measured("tensor.mma.f16", mma_rate<MmaF16>());
  sheet.measured("tensor.mma.tf32", mma_rate<MmaTf32>());
  sheet.measured("tensor.mma.int8", mma_rate<MmaInt8>());
#if ARCHITECTURE >= 89
  sheet.measured("tensor.mma.fp8", mma_rate<MmaFp8, true>());
#endif
#if ARCHITECTURE >= 90
  sheet.measured("tensor.mma.f64", mma_rate<MmaF64>());
#endif
  sheet.measured("tensor.mma_latency", cycles_per_step(kOneWarp, 256, MmaChains<MmaF16, 1>()));
  sheet.measured("sm.tensor_clock_ratio", tensor_clock_ratio());
}

const Topic topic("tensor", measure_mma);

#endif

}  // namespace
}  // namespace calibrate
