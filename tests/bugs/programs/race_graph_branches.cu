// Two kernels of a graph lack the edge between them.
// finds: race
#include "buffer.h"

__global__ void produce(int* value) {
  *value = 6;  // <- here
}

__global__ void consume(int* value) {
  value[1] = 7 * value[0];  // <- here
}

int main() {
  const Buffer<int> values(2);
  int* pointer = values;
  void* arguments[] = {&pointer};
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaGraphNode_t first, second;
  cudaGraphCreate(&graph, 0);
  cudaKernelNodeParams launch{reinterpret_cast<void*>(produce), 1, 1, 0, arguments};
  cudaGraphAddKernelNode(&first, graph, nullptr, 0, &launch);
  launch.func = reinterpret_cast<void*>(consume);
  cudaGraphAddKernelNode(&second, graph, nullptr, 0, &launch);
#ifndef BUG
  cudaGraphAddDependencies(graph, &first, &second, nullptr, 1);
#endif
  cudaGraphInstantiate(&executable, graph);
  for (int round = 0; round < 2; ++round) cudaGraphLaunch(executable, 0);
  const bool is_right = values.at(1) == 42;
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
  return conclude(is_right);
}
