// The math library: a sum of damped sines and cosines.
#define KERNEL_FILE "waves.kernel"
#include "harness.h"

int main() {
  const int n = sized(300003, 2003), terms = 12;
  Random random(47);
  Buffer<float> phase(random.floats(n, -3, 3)), out(n);
  const double seconds = measure([&] { LAUNCH(superpose, blocks_for(n), 256, n, terms, phase, out); });
  report(seconds, float_checksum(out));
}
