// Tiles and roots: the forces between all pairs of bodies in a plane.
#define KERNEL_FILE "nbody.kernel"
#include "harness.h"

int main() {
  const int n = sized(8192, 256);
  Random random(35);
  Buffer<float> x(random.floats(n, -1, 1)), y(random.floats(n, -1, 1)), ax(n), ay(n);
  const double seconds = measure([&] { LAUNCH(attract, n / 128, 128, n, x, y, ax, ay); });
  report(seconds, float_checksum(ax, ay));
}
