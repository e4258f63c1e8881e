// Divergence: the length of each Collatz sequence, in 64 bits.
#define KERNEL_FILE "collatz.kernel"
#include "harness.h"

int main() {
  const int n = sized(500003, 3003);
  Buffer<int> steps(n);
  const double seconds = measure([&] { LAUNCH(count_steps, blocks_for(n), 256, n, steps); });
  report(seconds, exact_checksum(steps));
}
