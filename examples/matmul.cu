// C = A B for square matrices of floats, stored by rows, tuned step by step. Each step does the same
// arithmetic with fewer trips to a slower memory. Build with -DWITH_CUBLAS -lcublas to time cuBLAS too.
// Usage: matmul [SIZE]
#ifdef WITH_CUBLAS
#include <cublas_v2.h>
#endif

#include "tour.h"

// Step 1: a thread for each element of C. Neighbouring lanes take different rows, so a warp's load from A
// touches 32 sectors. Step 2 gives them neighbouring columns instead.
template <bool kCoalesced>
__global__ void one_each(const float* a, const float* b, float* c, int n) {
  const int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
  const int row = kCoalesced ? y : x, column = kCoalesced ? x : y;
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}

// Step 3: the block brings a tile of A and one of B into shared memory, and uses each value 32 times.
__global__ void shared_tiles(const float* a, const float* b, float* c, int n) {
  __shared__ float a_tile[32][32], b_tile[32][32];
  const int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 32 + y, column = blockIdx.x * 32 + x;
  float sum = 0;
  for (int start = 0; start < n; start += 32) {
    a_tile[y][x] = a[row * n + start + x];
    b_tile[y][x] = b[(start + y) * n + column];
    __syncthreads();
    for (int k = 0; k < 32; ++k) sum += a_tile[y][k] * b_tile[k][x];
    __syncthreads();
  }
  c[row * n + column] = sum;
}

// Four floats move in one instruction.
__device__ float4& four_at(float& first) { return reinterpret_cast<float4&>(first); }
__device__ const float4& four_at(const float& first) { return reinterpret_cast<const float4&>(first); }

constexpr int kDepth = 16;

// Steps 4 to 6: each thread keeps kSide x kSide sums in registers, so a value from shared memory serves kSide
// of them. A block of 256 threads takes A and B in slabs that are kDepth deep. This is one thread's work.
template <int kSide>
struct Tile {
  static constexpr int kWidth = 16 * kSide;              // of the block's square of C
  static constexpr int kFours = kWidth * kDepth / 1024;  // that each thread brings of a slab

  struct alignas(16) Slab {
    float a[kDepth][kWidth + 4];  // on its side, so that a thread's rows are neighbours
    float b[kDepth][kWidth];
  };

  // A thread's sums are squares of 4 x 4, 64 apart. A warp's lanes form 4 rows of 8, which share what they
  // read.
  const int y = threadIdx.x / 64 * 16 + threadIdx.x % 32 / 8 * 4;
  const int x = threadIdx.x / 32 % 2 * 32 + threadIdx.x % 8 * 4;
  float sums[kSide][kSide] = {};
  float4 next_a[kFours], next_b[kFours];

  __device__ void fetch(const float* a, const float* b, int n, int start) {
    for (int i = 0; i < kFours; ++i) {
      const unsigned at = (i * 256 + threadIdx.x) * 4;
      next_a[i] = four_at(a[(blockIdx.y * kWidth + at / kDepth) * n + start + at % kDepth]);
      next_b[i] = four_at(b[(start + at / kWidth) * n + blockIdx.x * kWidth + at % kWidth]);
    }
  }

  __device__ void share(Slab& slab) const {
    for (int i = 0; i < kFours; ++i) {
      const unsigned at = (i * 256 + threadIdx.x) * 4;
      const float values[] = {next_a[i].x, next_a[i].y, next_a[i].z, next_a[i].w};
      for (int k = 0; k < 4; ++k) slab.a[at % kDepth + k][at / kDepth] = values[k];
      four_at(slab.b[at / kWidth][at % kWidth]) = next_b[i];
    }
  }

  __device__ void multiply(const Slab& slab) {
#pragma unroll
    for (int k = 0; k < kDepth; ++k) {
      alignas(16) float a[kSide], b[kSide];
      for (int i = 0; i < kSide; i += 4) four_at(a[i]) = four_at(slab.a[k][y + i * 16]);
      for (int j = 0; j < kSide; j += 4) four_at(b[j]) = four_at(slab.b[k][x + j * 16]);
      for (int i = 0; i < kSide; ++i) {
        for (int j = 0; j < kSide; ++j) sums[i][j] += a[i] * b[j];
      }
    }
  }

  __device__ void store(float* c, int n) const {
#pragma unroll
    for (int i = 0; i < kSide; ++i) {
      float* row = c + (blockIdx.y * kWidth + y + i / 4 * 64 + i % 4) * n + blockIdx.x * kWidth + x;
      for (int j = 0; j < kSide; j += 4)
        four_at(row[j * 16]) = {sums[i][j], sums[i][j + 1], sums[i][j + 2], sums[i][j + 3]};
    }
  }
};

template <int kSide>
__global__ __launch_bounds__(256, 2) void register_tiles(const float* a, const float* b, float* c, int n) {
  __shared__ typename Tile<kSide>::Slab slab;
  Tile<kSide> tile;
  for (int start = 0; start < n; start += kDepth) {
    tile.fetch(a, b, n, start);
    tile.share(slab);
    __syncthreads();
    tile.multiply(slab);
    __syncthreads();
  }
  tile.store(c, n);
}

// Step 6: the next slab is on its way while this one is multiplied, and two slabs need only one barrier.
template <int kSide>
__global__ __launch_bounds__(256, 2) void prefetching(const float* a, const float* b, float* c, int n) {
  __shared__ typename Tile<kSide>::Slab slabs[2];
  Tile<kSide> tile;
  tile.fetch(a, b, n, 0);
  tile.share(slabs[0]);
  __syncthreads();
  int turn = 0;
  for (int start = kDepth; start < n; start += kDepth, turn ^= 1) {
    tile.fetch(a, b, n, start);
    tile.multiply(slabs[turn]);
    tile.share(slabs[turn ^ 1]);
    __syncthreads();
  }
  tile.multiply(slabs[turn]);
  tile.store(c, n);
}

// Small whole numbers, so that every sum is exact in any order.
std::vector<float> whole_numbers(int count, unsigned seed) {
  std::vector<float> values(count);
  for (int i = 0; i < count; ++i) values[i] = int(scramble(seed + i) % 17) - 8;
  return values;
}

std::vector<double> times(const std::vector<float>& matrix, const std::vector<double>& vector) {
  std::vector<double> product(vector.size());
  for (size_t row = 0; row < vector.size(); ++row) {
    for (size_t k = 0; k < vector.size(); ++k)
      product[row] += double(matrix[row * vector.size() + k]) * vector[k];
  }
  return product;
}

int main(int argc, char** argv) {
  const int n = size_argument(argc, argv, 2048, 128, 16384);
  const std::vector<float> host_a = whole_numbers(n * n, 0), host_b = whole_numbers(n * n, n * n);
  const DeviceArray<float> a(host_a), b(host_b), c(n * n);
  // C v = A (B v) tests all of C for the price of three passes over a matrix.
  std::vector<double> probe(n);
  for (int i = 0; i < n; ++i) probe[i] = 1 + scramble(i) % 1000;
  const std::vector<double> wanted = times(host_a, times(host_b, probe));

  const auto attempt = [&](const std::string& name, auto multiply) {
    CHECK(cudaMemset(c, 0, n * n * sizeof(float)));
    measure(name, multiply);
    expect(times(c.to_host(), probe) == wanted, name + " gives the wrong product");
  };
  const auto step = [&](const std::string& name, auto kernel, int tile, dim3 block) {
    attempt(name, [&] { kernel<<<dim3(n / tile, n / tile), block>>>(a, b, c, n); });
  };
  step("1 naive", one_each<false>, 32, dim3(32, 32));
  step("2 coalesced", one_each<true>, 32, dim3(32, 32));
  step("3 shared tiles", shared_tiles, 32, dim3(32, 32));
  step("4 registers, 4 x 4", register_tiles<4>, 64, 256);
  step("5 registers, 8 x 8", register_tiles<8>, 128, 256);
  step("6 prefetching", prefetching<8>, 128, 256);
#ifdef WITH_CUBLAS
  cublasHandle_t cublas;
  expect(cublasCreate(&cublas) == CUBLAS_STATUS_SUCCESS, "cuBLAS does not start");
  const float one = 1, zero = 0;
  // It stores by columns, and so sees each matrix transposed: hence B before A.
  attempt("cuBLAS",
          [&] { cublasSgemm(cublas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b, n, a, n, &zero, c, n); });
  cublasDestroy(cublas);
#endif
  std::printf("every product of %d x %d is correct\n", n, n);
}
