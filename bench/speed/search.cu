// Dependent gathers: a binary search in each thread.
#define KERNEL_FILE "search.kernel"
#include "harness.h"

int main() {
  const int n = sized(2000003, 5003), size = sized(100000, 1000);
  Random random(33);
  auto values = random.integers<int>(size, 1 << 30);
  std::sort(values.begin(), values.end());
  Buffer<int> sorted(values), keys(random.integers<int>(n, 1 << 30)), places(n);
  const double seconds =
      measure([&] { LAUNCH(lower_bounds, blocks_for(n), 256, n, size, sorted, keys, places); });
  report(seconds, exact_checksum(places));
}
