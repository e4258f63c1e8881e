// Three compute-bound kernels of speed/, at sizes that keep many cores busy. Prints the seconds of each.
#define KERNEL_FILE "integer.kernel"
#include "speed/harness.h"
// These need its macros.
#include "speed/divergent.kernel"
#include "speed/nbody.kernel"

int main() {
  const int n = sized(1 << 20, 1024), side = sized(2048, 32), bodies = sized(32768, 256);
  Random random(1);
  Buffer<uint32_t> in(n), out(n);
  Buffer<int> counts(side * side);
  Buffer<float> x(random.floats(bodies, -1, 1)), y(random.floats(bodies, -1, 1)), ax(bodies), ay(bodies);
  std::printf("integer %.6f\n", measure([&] { LAUNCH(hash_rounds, n / 256, 256, n, 1000, in, out); }));
  std::printf("divergent %.6f\n", measure([&] {
                LAUNCH(mandelbrot, Dim(side / 16, side / 16), Dim(16, 16), side, side, -2.0f, -1.25f,
                       2.5f / side, 1000, counts);
              }));
  std::printf("nbody %.6f\n", measure([&] { LAUNCH(attract, bodies / 128, 128, bodies, x, y, ax, ay); }));
}
