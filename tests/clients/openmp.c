// OpenMP offload for GCC: teams, threads and lanes, reductions, data regions, and the device's C library.
// Each part prints what it computed.
#include <omp.h>
#include <stdio.h>

enum { kCount = 4096 };
static float x[kCount], y[kCount];

static void where(void) {
#pragma omp target
  printf("on the device: %d\n", !omp_is_initial_device());
}

// The host's copy must stay as it was until it is updated.
static void data_region(void) {
  for (int i = 0; i < kCount; ++i) x[i] = (float)i, y[i] = 1;
#pragma omp target data map(to : x, y)
  {
#pragma omp target teams distribute parallel for simd num_teams(4)
    for (int i = 0; i < kCount; ++i) y[i] += 2 * x[i];
    const float stale = y[kCount - 1];
#pragma omp target update from(y)
    printf("data region: %g, then %g\n", stale, y[kCount - 1]);
  }
}

static void reductions(void) {
  long sum = 0;
  int largest = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) reduction(max : largest) num_teams(4)
  for (int i = 0; i < kCount; ++i) {
    sum += (long)i * i;
    largest = i % 1000 > largest ? i % 1000 : largest;
  }
  printf("reductions: %ld %d\n", sum, largest);
}

static void threads(void) {
  int slots[4];
  int sum = 0;
#pragma omp target parallel num_threads(4) map(from : slots) map(tofrom : sum)
  {
    const int thread = omp_get_thread_num();
    slots[thread] = thread + 1;
#pragma omp barrier
#pragma omp critical
    sum += slots[(thread + 1) % 4];
  }
  printf("barrier and critical section: %d\n", sum);
}

int main(void) {
  where();
  data_region();
  reductions();
  threads();
}
