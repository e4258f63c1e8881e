// Barriers and strides: a work-efficient prefix sum in each block.
#define KERNEL_FILE "scan.kernel"
#include "harness.h"

int main() {
  const int blocks = sized(12000, 20), n = blocks * 512;
  Random random(39);
  Buffer<uint32_t> in(random.integers<uint32_t>(n, 1000)), out(n);
  const double seconds = measure([&] { LAUNCH(block_scan, blocks, 256, in, out); });
  report(seconds, exact_checksum(out));
}
