// The latency and issue interval of each arithmetic pipe. Each operation is one machine instruction that the
// compiler cannot merge with the next.
#include <cmath>

#include "measure.h"

namespace calibrate {
namespace {

constexpr unsigned kAll = ~0U;

template <class T, int kChains, class Operation>
double cycles_per_instruction(const Grid& grid, Operation operation) {
  const double cycles = cycles_per_step(grid, 1024, [=] __device__(int steps) {
    const T operand = threadIdx.x + unknown_zero();
    T values[kChains];
    for (int i = 0; i < kChains; ++i) values[i] = operand + i;
    repeat<512 / kChains>(steps, [&](int) {
      for (T& value : values) value = operation(value, operand);
    });
    T sum = 0;
    for (const T value : values) sum += value;
    return sum;
  });
  return cycles / kChains;
}

// The loop around the instructions adds about a hundredth, which rounding takes away.
template <class T, class Operation>
void measure_pipe(Sheet& sheet, const std::string& name, Operation operation) {
  const double warps_per_scheduler = kOneSm.threads / kWarp / kSchedulers;
  const double interval = cycles_per_instruction<T, 4>(kOneSm, operation) / warps_per_scheduler;
  sheet.measured("pipe." + name + ".interval", std::round(interval * 4) / 4);
  sheet.measured("pipe." + name + ".latency", std::round(cycles_per_instruction<T, 1>(kOneWarp, operation)));
}

void measure_arithmetic(Sheet& sheet) {
  measure_pipe<float>(sheet, "fp32", [] __device__(float x, float) { return fmaf(x, x, 0.25F); });
  measure_pipe<double>(sheet, "fp64", [] __device__(double x, double) { return fma(x, x, 0.25); });
  measure_pipe<unsigned>(sheet, "half", [] __device__(unsigned x, unsigned y) {
    asm("fma.rn.f16x2 %0, %0, %0, %1;" : "+r"(x) : "r"(y));
    return x;
  });
  measure_pipe<unsigned>(sheet, "integer",
                         [] __device__(unsigned x, unsigned y) { return __funnelshift_l(x, x, y); });
  measure_pipe<unsigned>(sheet, "multiply", [] __device__(unsigned x, unsigned y) { return x * x + y; });
  measure_pipe<uint64_t>(sheet, "wide_multiply", [] __device__(uint64_t x, uint64_t) {
    asm("{ .reg .b32 low, high; mov.b64 {low, high}, %0; mul.wide.u32 %0, low, high; }" : "+l"(x));
    return x;
  });
}

void measure_special(Sheet& sheet) {
  measure_pipe<int>(sheet, "convert",
                    [] __device__(int x, int) { return __float2int_rz(__int_as_float(x)); });
  measure_pipe<int>(sheet, "convert64",
                    [] __device__(int x, int) { return __double2hiint(__int_as_float(x)); });
  measure_pipe<float>(sheet, "special", [] __device__(float x, float) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
  });
  measure_pipe<unsigned>(sheet, "bit_count", [] __device__(unsigned x, unsigned) {
    asm("popc.b32 %0, %0;" : "+r"(x));
    return x;
  });
}

// A vote comes with the comparison that it needs, and a reduction with an addition.
void measure_collectives(Sheet& sheet) {
  measure_pipe<unsigned>(sheet, "shuffle",
                         [] __device__(unsigned x, unsigned) { return __shfl_xor_sync(kAll, x, 1); });
  measure_pipe<unsigned>(sheet, "vote",
                         [] __device__(unsigned x, unsigned y) { return __ballot_sync(kAll, x > y); });
#if ARCHITECTURE >= 80
  measure_pipe<unsigned>(sheet, "reduce",
                         [] __device__(unsigned x, unsigned y) { return __reduce_add_sync(kAll, x + y); });
#endif
}

const Topic topic("pipes", [](Sheet& sheet) {
  measure_arithmetic(sheet);
  measure_special(sheet);
  measure_collectives(sheet);
});

}  // namespace
}  // namespace calibrate
