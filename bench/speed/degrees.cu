// Global atomics: the weighted degree of each vertex of a random graph.
#define KERNEL_FILE "degrees.kernel"
#include "harness.h"

int main() {
  const int edges = sized(4000003, 20003), vertices = sized(50000, 500);
  Random random(31);
  Buffer<int> target(random.integers<int>(edges, vertices));
  Buffer<uint32_t> weight(random.integers<uint32_t>(edges, 100)), degree(vertices);
  const double seconds =
      measure([&] { degree.clear(); },
              [&] { LAUNCH(add_degrees, blocks_for(edges), 256, edges, target, weight, degree); });
  report(seconds, exact_checksum(degree));
}
