// The revisions of the graph and capture functions that CUDA 13's header hides. Bindings that were generated
// from an older header, such as tinygrad's, still call them by name.
#include <cstring>

#include "api/call.h"

namespace heddle::api {
namespace {

// The newer structure only adds members at the end.
CUDA_KERNEL_NODE_PARAMS widen(const CUDA_KERNEL_NODE_PARAMS_v1* older) {
  CUDA_KERNEL_NODE_PARAMS kernel{};
  std::memcpy(&kernel, &deref(older), sizeof *older);
  return kernel;
}

}  // namespace

void cuGraphAddKernelNode_v1(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                             const CUDA_KERNEL_NODE_PARAMS_v1* older) {
  const CUDA_KERNEL_NODE_PARAMS kernel = widen(older);
  api::cuGraphAddKernelNode(node, graph, after, count, &kernel);
}

void cuGraphKernelNodeSetParams_v1(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS_v1* older) {
  const CUDA_KERNEL_NODE_PARAMS kernel = widen(older);
  api::cuGraphKernelNodeSetParams(node, &kernel);
}

void cuGraphExecKernelNodeSetParams_v1(CUgraphExec executable, CUgraphNode node,
                                       const CUDA_KERNEL_NODE_PARAMS_v1* older) {
  const CUDA_KERNEL_NODE_PARAMS kernel = widen(older);
  api::cuGraphExecKernelNodeSetParams(executable, node, &kernel);
}

void cuGraphKernelNodeGetParams_v1(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS_v1* older) {
  CUDA_KERNEL_NODE_PARAMS kernel{};
  api::cuGraphKernelNodeGetParams(node, &kernel);
  std::memcpy(&deref(older), &kernel, sizeof *older);
}

void cuGraphAddNode_v1(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                       CUgraphNodeParams* parameters) {
  api::cuGraphAddNode(node, graph, after, nullptr, count, parameters);
}

void cuGraphAddDependencies_v1(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to, size_t count) {
  api::cuGraphAddDependencies(graph, from, to, nullptr, count);
}

void cuGraphRemoveDependencies_v1(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                                  size_t count) {
  api::cuGraphRemoveDependencies(graph, from, to, nullptr, count);
}

void cuGraphGetEdges_v1(CUgraph graph, CUgraphNode* from, CUgraphNode* to, size_t* count) {
  api::cuGraphGetEdges(graph, from, to, nullptr, count);
}

void cuGraphNodeGetDependencies_v1(CUgraphNode node, CUgraphNode* nodes, size_t* count) {
  api::cuGraphNodeGetDependencies(node, nodes, nullptr, count);
}

void cuGraphNodeGetDependentNodes_v1(CUgraphNode node, CUgraphNode* nodes, size_t* count) {
  api::cuGraphNodeGetDependentNodes(node, nodes, nullptr, count);
}

void cuGraphInstantiate_v2(CUgraphExec* executable, CUgraph graph, CUgraphNode* culprit, char* log,
                           size_t log_size) {
  store_if_wanted(culprit, nullptr);
  if (log_size > 0) store_if_wanted(log, '\0');
  CUDA_GRAPH_INSTANTIATE_PARAMS outcome{};
  try {
    api::cuGraphInstantiateWithParams(executable, graph, &outcome);
  } catch (const driver::Refusal&) {
    store_if_wanted(culprit, outcome.hErrNode_out);
    throw;
  }
}

void cuGraphExecUpdate_v1(CUgraphExec executable, CUgraph graph, CUgraphNode* culprit,
                          CUgraphExecUpdateResult* result) {
  CUgraphExecUpdateResultInfo outcome{CU_GRAPH_EXEC_UPDATE_ERROR};
  const auto tell = [&] {
    store_if_wanted(culprit, outcome.errorNode);
    store_if_wanted(result, outcome.result);
  };
  try {
    api::cuGraphExecUpdate(executable, graph, &outcome);
  } catch (const driver::Refusal&) {
    tell();
    throw;
  }
  tell();
}

void cuStreamGetCaptureInfo_v2(CUstream queue, CUstreamCaptureStatus* status, cuuint64_t* id, CUgraph* graph,
                               const CUgraphNode** after, size_t* count) {
  api::cuStreamGetCaptureInfo(queue, status, id, graph, after, nullptr, count);
}

void cuStreamGetCaptureInfo_v1(CUstream queue, CUstreamCaptureStatus* status, cuuint64_t* id) {
  api::cuStreamGetCaptureInfo(queue, status, id, nullptr, nullptr, nullptr, nullptr);
}

void cuStreamUpdateCaptureDependencies_v1(CUstream queue, CUgraphNode* after, size_t count, unsigned flags) {
  api::cuStreamUpdateCaptureDependencies(queue, after, nullptr, count, flags);
}

}  // namespace heddle::api
