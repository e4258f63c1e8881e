// A row in each thread: a dense matrix times a vector.
#define KERNEL_FILE "matvec.kernel"
#include "harness.h"

int main() {
  const int rows = sized(4003, 203), columns = sized(600, 50), rounds = sized(12, 1);
  Random random(51);
  Buffer<float> matrix(random.floats(rows * columns, -1, 1)), x(random.floats(columns, -1, 1)), y(rows);
  const double seconds = measure([&] {
    for (int round = 0; round < rounds; ++round)
      LAUNCH(multiply, blocks_for(rows), 256, rows, columns, matrix, x, y);
  });
  report(seconds, float_checksum(y));
}
