// Wide integers: rounds of a 64-bit mixer, with a remainder.
#define KERNEL_FILE "hash64.kernel"
#include "harness.h"

int main() {
  const int n = sized(200003, 2003), rounds = sized(200, 10);
  Buffer<uint32_t> out(n);
  const double seconds = measure([&] { LAUNCH(mix_rounds, blocks_for(n), 256, n, rounds, out); });
  report(seconds, exact_checksum(out));
}
