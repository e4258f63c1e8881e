// OpenACC for GCC: loops at each level of parallelism, reductions, data regions and queues. Each part
// prints what it computed.
#include <math.h>
#include <openacc.h>
#include <stdio.h>

enum { kCount = 4096, kSide = 64 };
static float x[kCount], y[kCount];

#pragma acc routine seq
static int square(int value) { return value * value; }

static void where(void) {
  int on_gpu = 0;
#pragma acc parallel copyout(on_gpu)
  on_gpu = acc_on_device(acc_device_nvidia);
  printf("on the device: %d\n", on_gpu);
}

// The host's copy must stay as it was until it is updated.
static void data_region(void) {
  for (int i = 0; i < kCount; ++i) x[i] = (float)i, y[i] = 1;
#pragma acc data copyin(x, y)
  {
#pragma acc parallel loop present(x, y)
    for (int i = 0; i < kCount; ++i) y[i] += 2 * x[i];
    const float stale = y[kCount - 1];
#pragma acc update self(y)
    printf("data region: %g, then %g\n", stale, y[kCount - 1]);
  }
}

static void reductions(void) {
  long sum = 0;
  double largest = 0;
#pragma acc parallel loop reduction(+ : sum) reduction(max : largest) num_gangs(8)
  for (int i = 0; i < kCount; ++i) {
    sum += square(i);
    largest = fmax(largest, sqrt(i + 1.0));
  }
  printf("reductions: %ld %g\n", sum, largest);
}

static void nested_levels(void) {
  int sums[4];
#pragma acc parallel loop gang copyout(sums) num_gangs(4) num_workers(4) vector_length(32)
  for (int plane = 0; plane < 4; ++plane) {
    int sum = 0;
#pragma acc loop worker reduction(+ : sum)
    for (int row = 0; row < kSide; ++row) {
#pragma acc loop vector reduction(+ : sum)
      for (int column = 0; column < kSide; ++column) sum += plane + row * column;
    }
    sums[plane] = sum;
  }
  printf("gangs, workers and vectors: %d %d\n", sums[0], sums[3]);
}

static void queues(void) {
  int bins[4] = {0};
#pragma acc enter data copyin(bins) async(1)
#pragma acc parallel loop present(bins) async(2) wait(1) num_gangs(8)
  for (int i = 0; i < kCount; ++i) {
#pragma acc atomic update
    ++bins[square(i) % 4];
  }
#pragma acc exit data copyout(bins) async(2)
#pragma acc wait
  printf("queues and atomics: %d %d %d\n", bins[0], bins[1], bins[2]);
}

int main(void) {
  where();
  data_region();
  reductions();
  nested_levels();
  queues();
}
