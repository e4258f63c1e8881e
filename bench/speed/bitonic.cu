// Exchanges between barriers: a bitonic sort in each block.
#define KERNEL_FILE "bitonic.kernel"
#include "harness.h"

int main() {
  const int blocks = sized(4000, 8), n = blocks * 256;
  Random random(49);
  Buffer<uint32_t> in(random.integers<uint32_t>(n, 1 << 30)), out(n);
  const double seconds = measure([&] { LAUNCH(sort_blocks, blocks, 256, in, out); });
  report(seconds, exact_checksum(out));
}
