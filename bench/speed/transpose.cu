// Columns of a shared tile: a matrix transposition.
#define KERNEL_FILE "transpose.kernel"
#include "harness.h"

int main() {
  const int n = sized(1500, 70), rounds = sized(8, 1), side = blocks_for(n, 32);
  Random random(45);
  Buffer<float> in(random.floats(n * n, -1, 1)), out(n * n);
  const double seconds = measure([&] {
    for (int round = 0; round < rounds; ++round) LAUNCH(turn, Dim(side, side), Dim(32, 8), n, in, out);
  });
  report(seconds, exact_checksum(out));
}
