// A sparse matrix-vector product that sums in memory, so that each turn stores and reads its bound again.
#define KERNEL_FILE "rowsums.kernel"
#include "harness.h"

int main() {
  const int rows = sized(150001, 2003), rounds = sized(8, 1);
  Random random(41);
  std::vector<int> offsets(rows + 1);
  for (int row = 0; row < rows; ++row) offsets[row + 1] = offsets[row] + 1 + random.below(30);
  Buffer<int> row_start(offsets), column(random.integers<int>(offsets[rows], rows));
  Buffer<float> value(random.floats(offsets[rows], 0, 1)), x(random.floats(rows, 0, 1)), y(rows);
  const double seconds = measure([&] {
    for (int round = 0; round < rounds; ++round)
      LAUNCH(sum_rows, blocks_for(rows), 256, rows, row_start, column, value, x, y);
  });
  report(seconds, float_checksum(y));
}
