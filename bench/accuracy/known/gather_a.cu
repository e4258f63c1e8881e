// Irregular gathers: a sparse matrix times a vector. 262144 rows of 4 to 32 entries, three in four near the
// diagonal.
#include "../case.h"

constexpr int LONGEST = 32;

KERNEL spmv_thread(float* y, const int* start, const int* column, const float* value, const float* x) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int i = start[row]; i < start[row + 1]; i++) sum += value[i] * x[column[i]];
  y[row] = sum;
}

template <int LANES>
__device__ void byGroup(float* y, const int* start, const int* column, const float* value, const float* x) {
  int row = (blockIdx.x * blockDim.x + threadIdx.x) / LANES, lane = threadIdx.x % LANES, end = start[row + 1];
  float sum = 0;
  for (int i = start[row] + lane; i < end; i += LANES) sum += value[i] * x[column[i]];
  for (int d = LANES / 2; d; d /= 2) sum += __shfl_down_sync(ALL_LANES, sum, d, LANES);
  if (lane == 0) y[row] = sum;
}

KERNEL spmv_warp(float* y, const int* start, const int* column, const float* value, const float* x) {
  byGroup<32>(y, start, column, value, x);
}
KERNEL spmv_subwarp(float* y, const int* start, const int* column, const float* value, const float* x) {
  byGroup<8>(y, start, column, value, x);
}

// Rows padded to one length and stored entry by entry, so that the matrix is read coalesced.
KERNEL spmv_ell(float* y, const int* start, const int* column, const float* value, const float* x, int rows) {
  int row = blockIdx.x * blockDim.x + threadIdx.x, length = start[row + 1] - start[row];
  float sum = 0;
  for (int k = 0; k < length; k++) sum += value[k * rows + row] * x[column[k * rows + row]];
  y[row] = sum;
}

int main() {
  const int rows = 262144;
  std::vector<int> starts{0}, columns, ellColumns(rows * LONGEST);
  std::vector<float> values, ellValues(rows * LONGEST);
  for (int row = 0; row < rows; row++) {
    for (int k = 0, length = 4 + below(LONGEST - 3); k < length; k++) {
      columns.push_back(ellColumns[k * rows + row] =
                            below(4) ? (row + rows - 512 + below(1024)) % rows : below(rows));
      values.push_back(ellValues[k * rows + row] = uniform(-1, 1));
    }
    starts.push_back(int(columns.size()));
  }
  int *start = upload(starts), *column = upload(columns), *ellColumn = upload(ellColumns);
  float *value = upload(values), *ellValue = upload(ellValues), *x = floats(rows), *y = output<float>(rows);
  spmv_thread<<<rows / 256, 256>>>(y, start, column, value, x);
  report("spmv_thread", y, rows);
  spmv_warp<<<rows / 8, 256>>>(y, start, column, value, x);
  report("spmv_warp", y, rows);
  spmv_subwarp<<<rows / 32, 256>>>(y, start, column, value, x);
  report("spmv_subwarp", y, rows);
  spmv_ell<<<rows / 256, 256>>>(y, start, ellColumn, ellValue, x, rows);
  report("spmv_ell", y, rows);
}
