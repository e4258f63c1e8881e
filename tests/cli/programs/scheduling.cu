// Programs whose answer depends on the order of things, ones that can never end, and their correct twins.
// The argument names one, which prints a number.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cuda/barrier>
#include <map>
#include <string>
#include <thread>

using Barrier = cuda::barrier<cuda::thread_scope_block>;
constexpr int kWords = 4096;
int* words;
cudaStream_t first, second;

__global__ void pass_between_warps(int* out, bool synchronises) {
  __shared__ int value;
  if (threadIdx.x == 0) value = 0;
  __syncthreads();
  if (threadIdx.x == 0) value = 7;
  if (synchronises) __syncthreads();
  if (threadIdx.x == 96) *out = value;
}

__global__ void count_blocks(int* out, bool is_atomic) { is_atomic ? atomicAdd(out, 1) : ++*out; }
__global__ void store(int* to, int value) { *to = value; }
__global__ void copy(int* to, const int* from) { *to = *from; }

// Each block waits for the one before it, as a single-pass scan does.
__global__ void look_back(volatile int* sums) {
  int before = 0;
  while (blockIdx.x != 0 && (before = sums[blockIdx.x]) == 0) {
  }
  if (threadIdx.x == 0) sums[blockIdx.x + 1 == gridDim.x ? 0 : blockIdx.x + 1] = before + 1;
}

__global__ void lock(int* state, bool releases) {
  if (threadIdx.x % 16 != 0) return;
  unsigned turns = 0;
  for (unsigned sleep = 1; atomicCAS(state + 1, 0, 1) != 0; ++turns) {  // spins
    __nanosleep(sleep = sleep * 5 + 3);
  }
  __threadfence();
  state[0] += 1, state[2] = turns;
  __threadfence();
  if (releases) atomicExch(state + 1, 0);
}

__global__ void meet(int* out, int expected) {
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ Barrier barrier;
  if (threadIdx.x == 0) init(&barrier, expected);
  __syncthreads();
  barrier.arrive_and_wait();
  *out = 1;
}

__global__ void wait_for_all_blocks(int* arrived) {
  if (threadIdx.x == 0) {
    atomicAdd(arrived, 1);
    while (atomicAdd(arrived, 0) != gridDim.x) {
    }
  }
  __syncthreads();
}

__global__ void wait_for_flag(volatile int* flag) {
  while (*flag == 0) {
  }
}

__global__ void wait_with_timeout(volatile int* flag, long long cycles) {
  for (const long long start = clock64(); *flag == 0 && clock64() - start < cycles;) __nanosleep(100);
  *flag = 1;
}

// No register tells one turn from the next.
__global__ void count_in_memory(int* counter, int end) {
  while (atomicAdd(counter, 1) < end) {
  }
  *counter = 1;
}

void across_streams(bool waits) {
  cudaEvent_t stored;
  cudaEventCreate(&stored);
  store<<<1, 1, 0, first>>>(words + 1, 7);
  cudaEventRecord(stored, first);
  if (const char* pause = getenv("PAUSE")) usleep(atoi(pause));
  if (waits) cudaStreamWaitEvent(second, stored);
  copy<<<1, 1, 0, second>>>(words, words + 1);
}

void release_from_thread() {
  wait_for_flag<<<1, 1, 0, first>>>(words);
  std::thread late([] {
    usleep(700000);
    store<<<1, 1, 0, second>>>(words, 1);
  });
  cudaStreamSynchronize(first);
  late.join();
}

void poll_without_calls() {
  volatile int* flag;
  cudaMallocHost(&flag, sizeof *flag);
  *flag = 0;
  store<<<1, 1>>>(const_cast<int*>(flag), 1);
  while (*flag == 0) {
  }
}

const std::map<std::string, void (*)()> kPrograms{
    {"racy_warps", [] { pass_between_warps<<<1, 128>>>(words, false); }},
    {"warps", [] { pass_between_warps<<<1, 128>>>(words, true); }},
    {"racy_blocks", [] { count_blocks<<<7, 1>>>(words, false); }},
    {"blocks", [] { count_blocks<<<7, 1>>>(words, true); }},
    {"racy_streams", [] { across_streams(false); }},
    {"streams", [] { across_streams(true); }},
    {"look_back", [] { look_back<<<400, 1024>>>(words); }},
    {"poll_without_calls", poll_without_calls},
    {"lock", [] { lock<<<4, 64>>>(words, true); }},
    {"stuck_lock", [] { lock<<<4, 64>>>(words, false); }},
    {"mbarrier", [] { meet<<<2, 64>>>(words, 64); }},
    {"stuck_mbarrier", [] { meet<<<2, 64>>>(words, 65); }},
    {"grid", [] { wait_for_all_blocks<<<264, 1024>>>(words); }},
    {"stuck_grid", [] { wait_for_all_blocks<<<300, 1024>>>(words); }},
    {"stuck_behind", [] { wait_for_flag<<<1, 1>>>(words), store<<<1, 1>>>(words, 1); }},
    {"release_from_thread", release_from_thread},
    {"timeout", [] { wait_with_timeout<<<1, 1>>>(words, 1400000000); }},
    {"count_in_memory", [] { count_in_memory<<<1, 1>>>(words, 8000000); }},
};

int main(int, char** arguments) {
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  cudaMalloc(&words, kWords * sizeof(int));
  cudaMemset(words, 0, kWords * sizeof(int));
  kPrograms.at(arguments[1])();
  int answer = 0;
  const cudaError_t status = cudaMemcpy(&answer, words, sizeof answer, cudaMemcpyDeviceToHost);
  status == cudaSuccess ? printf("%d", answer) : printf("%s", cudaGetErrorName(status));
  cudaFree(words);
}
