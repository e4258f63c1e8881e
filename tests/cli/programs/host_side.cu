// What the host does wrong, or right in ways that a checker could mistake. The argument names one program. A
// line that is at fault has a comment with the program's name.
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <vector>

cudaStream_t stream, other;
int* device;
int* pinned;
volatile int sink;

__global__ void store(int* to, int value) { *to = value; }
__global__ void stop() { __trap(); }
__global__ void parent(int* to) { store<<<1, 1>>>(to, 3); }

__global__ void delay(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

__global__ void answer(volatile int* words) {
  while (words[0] == 0) {
  }
  words[2] = words[1] + 1;
  __threadfence_system();
  words[3] = 1;
}

void require(bool condition) {
  if (!condition) exit(3);
}

void download(int index) {
  cudaMemcpyAsync(pinned + index, device, sizeof(int), cudaMemcpyDeviceToHost, stream);
}

void system_calls_beside_a_copy() {
  download(0);
  require(read(open("/dev/zero", O_RDONLY), pinned + 1, 64) == 64);
  require(fwrite(pinned + 1, 1, 8192, fopen("/dev/null", "w")) == 8192);
}

void own_handler() {
  download(0);
  signal(SIGSEGV, [](int) { _exit(sink == 1 ? 0 : 4); });
  sink = pinned[1] + 1;
  *static_cast<volatile int*>(nullptr) = 0;
}

void thread_without_signals() {
  download(0);
  std::thread([] {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    pinned[1] = 1;
  }).join();
}

void handshake() {
  volatile int* words = pinned;
  answer<<<1, 1, 0, stream>>>(words);
  words[1] = 41, words[0] = 1;
  while (words[3] == 0) {
  }
  require(words[2] == 42);
}

void told_by_host_function() {
  static std::atomic<bool> is_done;
  download(0);
  cudaLaunchHostFunc(stream, [](void*) { sink = pinned[0], is_done = true; }, nullptr);
  while (!is_done) std::this_thread::yield();
  sink = pinned[0];
}

void function_in_other_stream() {
  download(0);
  cudaLaunchHostFunc(other, [](void*) { sink = pinned[0]; }, nullptr);  // function_in_other_stream
}

// The copy cannot have run when the host overwrites its source.
void held_back() {
  delay<<<1, 1, 0, stream>>>(1000000000);
  cudaMemcpyAsync(device, pinned, sizeof(int), cudaMemcpyHostToDevice, stream);
  pinned[0] = 1;  // held_back
}

void registered() {
  std::vector<int> host(4096);
  cudaHostRegister(host.data(), host.size() * sizeof(int), 0);
  store<<<1, 1, 0, stream>>>(&host[2048], 1);
  sink = host[2048];  // registered
  cudaHostUnregister(host.data());
}

void graph_with_memory() {
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaEvent_t fork, join;
  int* temporary;
  cudaEventCreate(&fork), cudaEventCreate(&join);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaMallocAsync(&temporary, sizeof(int), stream);
  cudaEventRecord(fork, stream), cudaStreamWaitEvent(other, fork);
  store<<<1, 1, 0, other>>>(temporary, 5);
  cudaEventRecord(join, other), cudaStreamWaitEvent(stream, join);
  cudaMemcpyAsync(pinned, temporary, sizeof(int), cudaMemcpyDeviceToHost, stream);
  cudaFreeAsync(temporary, stream);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph);
  for (int i = 0; i < 4; ++i) cudaGraphLaunch(executable, i % 2 ? other : stream);
  cudaStreamSynchronize(other);
  require(pinned[0] == 5);
}

void many_allocations() {
  std::vector<int*> all(5000);
  for (int*& each : all) require(cudaMalloc(&each, 100) == cudaSuccess);
  store<<<1, 1>>>(all.back() + 24, 1);
  for (int* each : all) cudaFree(each);
}

struct FreedLate {
  int* memory = nullptr;
  ~FreedLate() { cudaFree(memory); }
} freed_late;

void handled_errors() {
  int* none;
  require(cudaMalloc(&none, size_t{1} << 50) == cudaErrorMemoryAllocation);
  cudaSetDevice(99);
  cudaGetLastError();
  store<<<1, 2000>>>(device, 1);
  require(cudaGetLastError() != cudaSuccess);
}

void early_use() {
  int* memory;
  cudaMallocAsync(&memory, sizeof(int), stream);
  cudaMemsetAsync(memory, 0, sizeof(int), other);  // early_use
  cudaDeviceSynchronize();
  cudaFree(memory);
}

void ignored_query() {
  download(0);
  cudaStreamQuery(stream);
  sink = pinned[0];  // ignored_query
}

void device_memory_from_file() {
  sink = read(open("/dev/zero", O_RDONLY), device, sizeof(int));  // device_memory_from_file
}

void leak_and_fail() {
  int* lost;
  cudaMalloc(&lost, sizeof(int));  // leak_and_fail
  cudaFree(device), cudaFreeHost(pinned);
  exit(1);
}

void error_then_crash() {
  int* none = nullptr;
  cudaMallocHost(&none, size_t{1} << 50);  // error_then_crash
  sink = *none;
}

const std::map<std::string, void (*)()> kPrograms{
    {"system_calls_beside_a_copy", system_calls_beside_a_copy},
    {"own_handler", own_handler},
    {"thread_without_signals", thread_without_signals},
    {"handshake", handshake},
    {"told_by_host_function", told_by_host_function},
    {"graph_with_memory", graph_with_memory},
    {"many_allocations", many_allocations},
    {"handled_errors", handled_errors},
    {"freed_late", [] { cudaMalloc(&freed_late.memory, 4); }},
    {"reset", [] { cudaMallocAsync(&device, 4, stream), cudaDeviceReset(), exit(0); }},
    {"child", [] { parent<<<1, 1, 0, stream>>>(device), download(0); }},
    {"function_in_other_stream", function_in_other_stream},
    {"held_back", held_back},
    {"registered", registered},
    {"ignored_query", ignored_query},
    {"device_memory_from_file", device_memory_from_file},
    {"leak_and_fail", leak_and_fail},
    {"early_use", early_use},
    {"error_then_crash", error_then_crash},
    {"written_out",
     [] { download(0), sink = write(open("/dev/null", O_WRONLY), pinned, 4); }},   // written_out
    {"unseen_trap", [] { stop<<<1, 1>>>(), cudaDeviceSynchronize(), sink = 0; }},  // unseen_trap
};

int main(int, char** arguments) {
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
  cudaMallocHost(&pinned, 16384);
  std::fill_n(pinned, 4096, 0);
  cudaMalloc(&device, sizeof(int));
  cudaMemcpy(device, pinned, sizeof(int), cudaMemcpyHostToDevice);
  kPrograms.at(arguments[1])();
  cudaFree(device);
  cudaFreeHost(pinned);
}
