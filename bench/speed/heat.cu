// A stencil in three dimensions, whose coordinates come from divisions.
#define KERNEL_FILE "heat.kernel"
#include "harness.h"

int main() {
  const int side = sized(110, 18), rounds = sized(8, 1), n = side * side * side;
  Random random(41);
  const auto start = random.floats(n, -1, 1);
  Buffer<float> even(start), odd(start);
  const double seconds = measure([&] { even.upload(start); },
                                 [&] {
                                   for (int round = 0; round < rounds; ++round) {
                                     LAUNCH(diffuse, blocks_for(n), 256, side, even, odd);
                                     LAUNCH(diffuse, blocks_for(n), 256, side, odd, even);
                                   }
                                 });
  report(seconds, float_checksum(even));
}
