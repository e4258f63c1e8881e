// The work of speed/stream.cu as a plain loop on each of the host's cores. It has no CUDA in it.
#include <sched.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

__attribute__((noinline)) void saxpy(size_t n, float a, const float* __restrict x, float* __restrict y) {
  for (size_t i = 0; i < n; ++i) y[i] = a * x[i] + y[i];
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const size_t n = std::atol(argv[1]);
  const int passes = std::atoi(argv[2]);
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  const size_t cores = CPU_COUNT(&allowed);
  std::vector<float> x(n, 0.5f), y(n, 0.25f);
  double best = HUGE_VAL;
  for (int repetition = 0; repetition <= 5; ++repetition) {
    const auto start = std::chrono::steady_clock::now();
    std::vector<std::thread> threads;
    for (size_t core = 0; core < cores; ++core) {
      threads.emplace_back([&, first = n * core / cores, end = n * (core + 1) / cores] {
        for (int pass = 0; pass < passes; ++pass)
          saxpy(end - first, 0.125f * (pass + 1), &x[first], &y[first]);
      });
    }
    for (std::thread& thread : threads) thread.join();
    best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::printf("seconds %.6f\n", best);
}
