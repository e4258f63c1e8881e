// Transposes a matrix three ways, to show coalescing and bank conflicts. With -DBUG, the tiled kernels lack
// their barrier. Usage: transpose [SIZE]
#include <numeric>

#include "tour.h"

constexpr int kTile = 32, kRows = 8;  // a block is 32 x 8 threads, and moves a tile of 32 x 32

// A warp reads 32 neighbours, in 4 sectors of 32 bytes, but writes down a column, to 32 sectors.
__global__ void direct(const int* in, int* out, int n) {
  const int x = blockIdx.x * kTile + threadIdx.x, top = blockIdx.y * kTile;
  for (int row = 0; row < kTile; row += kRows) {
    const int y = top + row + threadIdx.y;
    out[x * n + y] = in[y * n + x];
  }
}

// The tile turns in shared memory, so both reads and writes go along rows. Shared memory has 32 banks, each
// serving a word at a time. A column of a tile 32 wide lies in one bank; of one 33 wide, in all of them.
template <int kWidth>
__global__ void tiled(const int* in, int* out, int n) {
  __shared__ int tile[kTile][kWidth];
  const int x = threadIdx.x, left = blockIdx.x * kTile, top = blockIdx.y * kTile;
  for (int row = 0; row < kTile; row += kRows) {
    const int y = row + threadIdx.y;
    tile[y][x] = in[(top + y) * n + left + x];
  }
#ifndef BUG
  __syncthreads();
#endif
  for (int row = 0; row < kTile; row += kRows) {
    const int y = row + threadIdx.y;
    out[(left + y) * n + top + x] = tile[x][y];
  }
}

int main(int argc, char** argv) {
  const int n = size_argument(argc, argv, 4096, kTile, 16384);
  std::vector<int> matrix(n * n);
  std::iota(matrix.begin(), matrix.end(), 0);
  const DeviceArray<int> in(matrix);

  const auto attempt = [&](const std::string& name, auto kernel) {
    const DeviceArray<int> out(n * n);
    measure(name, [&] { kernel<<<dim3(n / kTile, n / kTile), dim3(kTile, kRows)>>>(in, out, n); });
    const std::vector<int> result = out.to_host();
    int wrong = 0;
    for (int row = 0; row < n; ++row) {
      for (int column = 0; column < n; ++column) wrong += result[row * n + column] != column * n + row;
    }
    expect(wrong == 0, name + " gives the wrong matrix");
  };
  attempt("direct", direct);
  attempt("tiled", tiled<32>);
  attempt("tiled and padded", tiled<33>);
  std::printf("all three transposes of %d x %d are correct\n", n, n);
}
