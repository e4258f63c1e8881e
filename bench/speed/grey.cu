// Streaming bytes: RGB pixels to grey ones, in a grid-stride loop.
#define KERNEL_FILE "grey.kernel"
#include "harness.h"

int main() {
  const int n = sized(16000003, 20003), blocks = sized(2048, 8);
  Random random(43);
  Buffer<uint8_t> rgb(random.integers<uint8_t>(3 * n, 256)), grey(n);
  const double seconds = measure([&] { LAUNCH(to_grey, blocks, 256, n, rgb, grey); });
  report(seconds, exact_checksum(grey));
}
