// What launches, graphs, events and the common calls cost, on the host and in the GPU's queues.
#include "measure.h"

namespace calibrate {
namespace {

constexpr int kBatch = 100;

__global__ void empty() {}

void enqueue(cudaStream_t stream, int count = 1) {
  while (count-- > 0) empty<<<1, kWarp, 0, stream>>>();
}

// The queue has room for the whole batch.
template <class Call>
double call_ns(Call call, int batch = kBatch) {
  return median_of(21, [&] {
    CHECK(cudaDeviceSynchronize());
    return host_ns([&] {
             for (int i = 0; i < batch; ++i) call();
           }) /
           batch;
  });
}

// For each call, of many that wait in the stream.
template <class Call>
double period_ns(cudaStream_t stream, Call call) {
  const auto time = [&](int count) {
    return median_of(5, [&] {
      return queued_ns(
          [&] {
            for (int i = 0; i < count; ++i) call();
          },
          stream);
    });
  };
  return (time(kBatch + 10) - time(10)) / kBatch;
}

void measure_launches(Sheet& sheet) {
  const Stream stream, other;
  sheet.measured("launch.call_ns", call_ns([&] { enqueue(stream); }));
  sheet.measured("launch.latency_ns", call_ns([&] {
                   enqueue(stream);
                   CHECK(cudaStreamSynchronize(stream));
                 }));
  const double interval = period_ns(stream, [&] { enqueue(stream); });
  sheet.measured("launch.interval_ns", interval);
  sheet.measured("launch.event_ns", median_of(21, [&] { return queued_ns([] {}, stream); }));
  sheet.measured("launch.timed_kernel_ns",
                 median_of(101, [&] { return event_ns([&] { enqueue(stream); }, stream); }));

  const Event event(cudaEventDisableTiming);
  const auto hop = [&](cudaStream_t from, cudaStream_t to) {
    CHECK(cudaEventRecord(event, from));
    CHECK(cudaStreamWaitEvent(to, event));
    enqueue(to);
  };
  const double there_and_back = period_ns(stream, [&] {
    hop(stream, other);
    hop(other, stream);
  });
  sheet.measured("launch.stream_wait_ns", std::max(0.0, there_and_back / 2 - interval));
}

using Graph = std::unique_ptr<CUgraphExec_st, cudaError_t (*)(cudaGraphExec_t)>;

Graph chain_of(int kernels) {
  const Stream stream;
  cudaGraph_t graph = nullptr;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  enqueue(stream, kernels);
  CHECK(cudaStreamEndCapture(stream, &graph));
  cudaGraphExec_t executable = nullptr;
  CHECK(cudaGraphInstantiate(&executable, graph));
  CHECK(cudaGraphDestroy(graph));
  return {executable, cudaGraphExecDestroy};
}

void measure_graphs(Sheet& sheet) {
  const Stream stream;
  const Graph single = chain_of(1), chain = chain_of(kBatch);
  const auto start = [&](const Graph& graph) { CHECK(cudaGraphLaunch(graph.get(), stream)); };
  const auto time = [&](const Graph& graph) {
    return median_of(9, [&] { return queued_ns([&] { start(graph); }, stream); });
  };
  sheet.measured("launch.graph_call_ns", call_ns([&] { start(chain); }, 1));
  sheet.measured("launch.graph_latency_ns", call_ns([&] {
                   start(single);
                   CHECK(cudaStreamSynchronize(stream));
                 }));
  sheet.measured("launch.graph_node_ns", (time(chain) - time(single)) / (kBatch - 1));
}

void measure_calls(Sheet& sheet) {
  const Stream stream;
  const Event event;
  int device = 0;
  sheet.measured("api.query_ns", call_ns([&] { CHECK(cudaGetDevice(&device)); }));
  sheet.measured("api.event_record_ns", call_ns([&] { CHECK(cudaEventRecord(event, stream)); }));
  sheet.measured("api.synchronize_ns", call_ns([&] { CHECK(cudaStreamSynchronize(stream)); }));

  const Owned<char> host = allocate_pinned(4 * kKiB), target = allocate<char>(4 * kKiB);
  const auto copy = [&] {
    CHECK(cudaMemcpyAsync(target.get(), host.get(), 4 * kKiB, cudaMemcpyHostToDevice, stream));
  };
  sheet.measured("api.copy_ns", call_ns(copy));
  sheet.measured("pcie.interval_ns", period_ns(stream, copy));
}

void measure_allocation(Sheet& sheet) {
  constexpr size_t kBytes = 64 * kMiB;
  std::vector<double> allocating, freeing, pinning;
  for (int i = 0; i < 7; ++i) {
    void* memory = nullptr;
    allocating.push_back(host_ns([&] { CHECK(cudaMalloc(&memory, kBytes)); }));
    freeing.push_back(host_ns([&] { CHECK(cudaFree(memory)); }));
    pinning.push_back(host_ns([&] { CHECK(cudaMallocHost(&memory, kBytes)); }));
    CHECK(cudaFreeHost(memory));
  }
  sheet.measured("api.malloc_ns", quantile(allocating, 0.5));
  sheet.measured("api.free_ns", quantile(freeing, 0.5));
  sheet.measured("api.pin_gbps", kBytes / quantile(pinning, 0.5));
}

const Topic topic("launch", [](Sheet& sheet) {
  measure_launches(sheet);
  measure_graphs(sheet);
  measure_calls(sheet);
  measure_allocation(sheet);
});

}  // namespace
}  // namespace calibrate
