// OpenBLAS's single-precision matrix product, as the yardstick for the other products. Prints its best time.
// Usage: sgemm SIZE
#include <cblas.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

int main(int argc, char** argv) {
  const int size = argc == 2 ? std::atoi(argv[1]) : 0;
  if (size <= 0 || size > 16384) {
    std::fprintf(stderr, "usage: sgemm SIZE, up to 16384\n");
    return EXIT_FAILURE;
  }
  const std::vector<float> a(static_cast<size_t>(size) * size, 0.5F);
  const std::vector<float> b(a.size(), 0.25F);
  std::vector<float> c(a.size());
  double best = INFINITY;
  for (int round = 0; round < 10; ++round) {
    const auto start = std::chrono::steady_clock::now();
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, size, size, size, 1, a.data(), size, b.data(), size,
                0, c.data(), size);
    best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::printf("seconds %g\n", best);
}
