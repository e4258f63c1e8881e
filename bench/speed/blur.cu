// Short loops and clamped edges: a 7 x 7 convolution.
#define KERNEL_FILE "blur.kernel"
#include "harness.h"

int main() {
  const int width = sized(1300, 90), height = sized(900, 50), radius = 3;
  Random random(37);
  Buffer<float> in(random.floats(width * height, -1, 1)), weights(random.floats(49, 0, 1)),
      out(width * height);
  const Dim grid(blocks_for(width, 16), blocks_for(height, 16)), block(16, 16);
  const double seconds =
      measure([&] { LAUNCH(convolve, grid, block, width, height, radius, in, weights, out); });
  report(seconds, float_checksum(out));
}
