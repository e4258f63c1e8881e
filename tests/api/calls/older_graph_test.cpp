// The revisions that CUDA 13's header hides, called by name as older bindings do.
#include <dlfcn.h>

#include <array>

#include "testing.h"

namespace {

template <class... Arguments>
CUresult call(const char* name, Arguments... arguments) {
  return reinterpret_cast<CUresult (*)(Arguments...)>(dlsym(RTLD_DEFAULT, name))(arguments...);
}

TEST(OlderGraphs, AreBuiltRunAndUpdated) {
  unsigned* word = on_device<unsigned>();
  int value = 1;
  std::array<void*, 2> arguments = {&word, &value};
  CUDA_KERNEL_NODE_PARAMS_v1 kernel{nullptr, 1, 1, 1, 1, 1, 1, 0, arguments.data()};
  EXPECT_OK(cudaGetFuncBySymbol(&kernel.func, reinterpret_cast<void*>(store)));
  CUgraph graph = nullptr;
  CUgraphNode first = nullptr;
  CUgraphNode second = nullptr;
  CUgraphNodeParams empty{CU_GRAPH_NODE_TYPE_EMPTY};
  EXPECT_OK(cuGraphCreate(&graph, 0));
  EXPECT_OK(call("cuGraphAddNode", &first, graph, nullptr, size_t{0}, &empty));
  EXPECT_OK(call("cuGraphAddKernelNode", &second, graph, &first, size_t{1}, &kernel));

  CUgraphExec executable = nullptr;
  CUgraphNode found = first;
  const auto result = [&] {
    EXPECT_OK(cuGraphLaunch(executable, nullptr));
    return read(word);
  };
  EXPECT_OK(call("cuGraphInstantiate_v2", &executable, graph, &found, nullptr, size_t{0}));
  EXPECT_EQ(found, nullptr);
  EXPECT_EQ(result(), 1);
  value = 2;
  EXPECT_OK(call("cuGraphExecKernelNodeSetParams", executable, second, &kernel));
  EXPECT_EQ(result(), 2);
  value = 3;
  CUgraphExecUpdateResult outcome{};
  EXPECT_OK(call("cuGraphKernelNodeSetParams", second, &kernel));
  EXPECT_OK(call("cuGraphExecUpdate", executable, graph, &found, &outcome));
  EXPECT_EQ(result(), 3);

  std::array<CUDA_KERNEL_NODE_PARAMS_v1, 2> copies{{{}, kernel}};
  EXPECT_OK(call("cuGraphKernelNodeGetParams", second, copies.data()));
  EXPECT_EQ(copies[0].func, kernel.func);
  EXPECT_EQ(copies[1].func, kernel.func) << "the older structure is shorter";

  size_t count = 1;
  EXPECT_OK(call("cuGraphNodeGetDependencies", second, &found, &count));
  EXPECT_EQ(found, first);
  EXPECT_OK(call("cuGraphNodeGetDependentNodes", first, &found, &count));
  EXPECT_EQ(found, second);
  EXPECT_OK(call("cuGraphRemoveDependencies", graph, &first, &second, size_t{1}));
  EXPECT_EQ(call("cuGraphExecUpdate", executable, graph, &found, &outcome),
            CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
  EXPECT_EQ(outcome, CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED);
  EXPECT_OK(call("cuGraphAddDependencies", graph, &second, &first, size_t{1}));
  CUgraphNode to = nullptr;
  EXPECT_OK(call("cuGraphGetEdges", graph, &found, &to, &count));
  EXPECT_EQ(std::pair(found, to), std::pair(second, first));
}

TEST(OlderGraphs, AreCaptured) {
  cudaStream_t stream = new_stream();
  CUstreamCaptureStatus status{};
  CUgraph graph = nullptr;
  const CUgraphNode* after = nullptr;
  size_t count = 0;
  EXPECT_OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
  EXPECT_OK(launch(stream, nothing));
  EXPECT_OK(call("cuStreamGetCaptureInfo", stream, &status, nullptr));
  EXPECT_EQ(status, CU_STREAM_CAPTURE_STATUS_ACTIVE);
  for (const size_t expected : {1, 0}) {
    EXPECT_OK(call("cuStreamGetCaptureInfo_v2", stream, &status, nullptr, &graph, &after, &count));
    EXPECT_EQ(count, expected);
    EXPECT_OK(call("cuStreamUpdateCaptureDependencies", stream, nullptr, size_t{0},
                   CU_STREAM_SET_CAPTURE_DEPENDENCIES));
  }
  cuStreamEndCapture(stream, &graph);
}

}  // namespace
