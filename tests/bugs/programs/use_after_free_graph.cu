// A graph is launched again after its buffer has been freed.
// finds: use-after-free
#include "buffer.h"

__global__ void bump(int* value) {
  ++*value;  // <- here
}

int main() {
  int* value;
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaMalloc(&value, sizeof(int));
  cudaMemset(value, 0, sizeof(int));
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  bump<<<1, 1, 0, stream>>>(value);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&executable, graph);
  cudaGraphLaunch(executable, stream);
#ifdef BUG
  cudaFree(value);
#endif
  cudaGraphLaunch(executable, stream);  // <- here
#ifndef BUG
  cudaFree(value);
#endif
  cudaStreamSynchronize(stream);
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
  cudaStreamDestroy(stream);
  return conclude(true);
}
