// Lists with branches and stores: a breadth-first search of a random graph, one vertex a thread.
#define KERNEL_FILE "frontier.kernel"
#include "harness.h"

int main() {
  const int vertices = sized(600011, 3001), depths = 9;
  Random random(37);
  std::vector<int> offsets(vertices + 1);
  for (int v = 0; v < vertices; ++v) offsets[v + 1] = offsets[v] + 1 + random.below(24);
  Buffer<int> edge_start(offsets), neighbour(random.integers<int>(offsets[vertices], vertices));
  std::vector<int> start(vertices);
  start[0] = 1;
  Buffer<int> level(start);
  const double seconds =
      measure([&] { level.upload(start); },
              [&] {
                for (int depth = 1; depth <= depths; ++depth)
                  LAUNCH(visit, blocks_for(vertices), 256, vertices, depth, edge_start, neighbour, level);
              });
  report(seconds, exact_checksum(level));
}
