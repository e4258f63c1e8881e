// The nodes of graphs: adding each kind, and getting and setting its parameters.
#include <algorithm>
#include <cstring>

#include "api/cuda/code.h"
#include "api/cuda/graph.h"
#include "api/cuda/memory.h"
#include "api/cuda/stream.h"
#include "api/cuda/transfer.h"
#include "driver/graph/capture.h"
#include "driver/graph/memory.h"

namespace heddle::api {
namespace {

using driver::Dependency;
using driver::Graph;
using driver::Operation;
using driver::operation_for;
using Batch = std::vector<CUstreamBatchMemOpParams>;
using Dependencies = std::span<const Dependency>;

// These take either revision of their parameters.
Operation kernel_operation(const auto& kernel) {
  auto handle = kernel.func != nullptr ? kernel.func : reinterpret_cast<CUfunction>(kernel.kern);
  require(handle != nullptr);
  auto launched =
      function(handle, kernel.func == nullptr && kernel.ctx != nullptr ? &context(kernel.ctx) : nullptr);
  auto arguments = driver::pack_arguments(*launched, kernel.kernelParams, kernel.extra);
  const driver::LaunchShape shape{{kernel.gridDimX, kernel.gridDimY, kernel.gridDimZ},
                                  {kernel.blockDimX, kernel.blockDimY, kernel.blockDimZ},
                                  kernel.sharedMemBytes};
  return operation_for(driver::make_launch(std::move(launched), shape, std::move(arguments)));
}

Operation fill_operation(const auto& fill) {
  platform();
  require(fill.elementSize == 1 || fill.elementSize == 2 || fill.elementSize == 4);
  return operation_for(
      make_fill(fill.dst, fill.pitch, fill.value, fill.elementSize, fill.width, fill.height));
}

Operation host_operation(const auto& host) {
  require(host.fn != nullptr);
  return operation_for(host_call(host.fn, host.userData));
}

Operation batch_operation(const auto& batch) {
  return api::batch_operation(elements(batch.paramArray, batch.count), batch.flags);
}

Operation copy_operation(const CUDA_MEMCPY3D& copy) {
  platform();
  return api::copy_operation(make_copy(copy), copy);
}

template <class Work>
Operation event_operation(CUevent handle) {
  require(handle != nullptr);
  return operation_for(Work{event(handle)});
}

// For the types whose nodes are nothing but their operation.
Operation plain_operation(const CUgraphNodeParams& parameters) {
  switch (parameters.type) {
    case CU_GRAPH_NODE_TYPE_KERNEL: return kernel_operation(parameters.kernel);
    case CU_GRAPH_NODE_TYPE_MEMCPY: return copy_operation(parameters.memcpy.copyParams);
    case CU_GRAPH_NODE_TYPE_MEMSET: return fill_operation(parameters.memset);
    case CU_GRAPH_NODE_TYPE_HOST: return host_operation(parameters.host);
    case CU_GRAPH_NODE_TYPE_EMPTY: return {};
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT: return event_operation<driver::EventWait>(parameters.eventWait.event);
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
      return event_operation<driver::EventRecord>(parameters.eventRecord.event);
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP: return batch_operation(parameters.memOp);
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL:
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT:
      throw Unsupported("graph nodes for external semaphores are not implemented.");
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
    case CU_GRAPH_NODE_TYPE_CONDITIONAL: refuse(CUDA_ERROR_NOT_SUPPORTED);
    default: refuse();
  }
}

const CUgraphNodeParams& checked(const CUgraphNodeParams* parameters) {
  require(std::ranges::count(deref(parameters).reserved0, 0) == std::ssize(parameters->reserved0) &&
          parameters->reserved2 == 0);
  return *parameters;
}

std::shared_ptr<driver::Node> add_made(const NewNode& place, const auto& make) {
  const LockedGraph graph(place.graph);
  require(place.handle != nullptr);
  auto node = make(*graph, dependencies_of(place.dependencies, place.edge_data, place.count));
  *place.handle = node->template handle<CUgraphNode>();
  return node;
}

std::shared_ptr<Graph> take_child(const Graph& parent, const CUDA_CHILD_GRAPH_NODE_PARAMS& parameters) {
  const LockedGraph child(parameters.graph);
  require(child->parent() == nullptr, CUDA_ERROR_NOT_SUPPORTED);
  if (parameters.ownership == CU_GRAPH_CHILD_GRAPH_OWNERSHIP_CLONE) return child->clone();
  require(parameters.ownership == CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE);
  parent.check_move(*child);
  return child.shared();
}

void add_child(const NewNode& place, const CUDA_CHILD_GRAPH_NODE_PARAMS& parameters) {
  add_made(place, [&](Graph& graph, Dependencies after) {
    graph.check(after, CU_GRAPH_NODE_TYPE_GRAPH);
    auto child = take_child(graph, parameters);
    auto node = graph.add({.type = CU_GRAPH_NODE_TYPE_GRAPH}, after);
    node->add_body(std::move(child));
    return node;
  });
}

void add_conditional(const NewNode& place, CUDA_CONDITIONAL_NODE_PARAMS& parameters) {
  add_made(place, [&](Graph& graph, Dependencies after) {
    const Locked<driver::Condition> condition(pointer_to(parameters.handle));
    auto node = graph.add_conditional(condition.shared(), parameters.type, parameters.size, after);
    std::vector<void*>& bodies = node->loans().pointers;
    for (const auto& body : node->bodies()) bodies.push_back(body->handle<CUgraph>());
    parameters.phGraph_out = as<CUgraph>(bodies.data());
    return node;
  });
}

void add_allocation(const NewNode& place, auto& parameters) {
  const CUmemPoolProps& properties = parameters.poolProps;
  require(properties.allocType == CU_MEM_ALLOCATION_TYPE_PINNED &&
          properties.location.type == CU_MEM_LOCATION_TYPE_DEVICE);
  require(properties.handleTypes == CU_MEM_HANDLE_TYPE_NONE, CUDA_ERROR_NOT_SUPPORTED);
  driver::GraphAllocationRequest request{gpu_at(properties.location), parameters.bytesize, {}, properties};
  for (const CUmemAccessDesc& grant : elements(parameters.accessDescs, parameters.accessDescCount)) {
    require(is_valid(grant.flags));
    request.reach[&deref(gpu_at(grant.location))] = grant.flags;
    request.access.push_back(grant);
  }
  add_made(place, [&](Graph& graph, Dependencies after) {
    auto node = driver::add_allocation(graph, std::move(request), after);
    parameters.dptr = node->operation()->memory->address();
    return node;
  });
}

void add_free(const NewNode& place, CUdeviceptr address) {
  add_made(place, [&](Graph& graph, Dependencies after) { return driver::add_free(graph, address, after); });
}

// Of a single write or wait that was captured.
Batch describe(const driver::WordOperation& word) {
  using enum driver::WordOperation::Action;
  static_assert(static_cast<int>(AwaitNor) - static_cast<int>(AwaitAtLeast) == CU_STREAM_WAIT_VALUE_NOR);
  const bool wide = word.word.span == 8;
  CUstreamBatchMemOpParams one{};
  if (word.action == Write) {
    one.writeValue = {.operation = wide ? CU_STREAM_MEM_OP_WRITE_VALUE_64 : CU_STREAM_MEM_OP_WRITE_VALUE_32,
                      .address = word.word.address,
                      .value64 = word.value};
  } else {
    one.waitValue = {.operation = wide ? CU_STREAM_MEM_OP_WAIT_VALUE_64 : CU_STREAM_MEM_OP_WAIT_VALUE_32,
                     .address = word.word.address,
                     .value64 = word.value,
                     .flags = static_cast<unsigned>(word.action) - static_cast<unsigned>(AwaitAtLeast)};
  }
  return {one};
}

CUDA_MEMCPY3D describe(const driver::Copy& copy) {
  const auto type = [](const driver::Region& region) {
    return region.kind == driver::MemoryKind::Device ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
  };
  const auto rows = [](const driver::Region& region) {
    return region.pitch != 0 ? region.slice_pitch / region.pitch : 0;
  };
  const auto& [extent, to, from, staged] = copy;
  return {.srcMemoryType = type(from),
          .srcHost = pointer_to(from.address),
          .srcDevice = from.address,
          .srcPitch = from.pitch,
          .srcHeight = rows(from),
          .dstMemoryType = type(to),
          .dstHost = pointer_to(to.address),
          .dstDevice = to.address,
          .dstPitch = to.pitch,
          .dstHeight = rows(to),
          .WidthInBytes = extent.width,
          .Height = extent.height,
          .Depth = extent.depth};
}

void set_attributes(driver::Node& node, driver::KernelAttributes attributes) {
  node.set(driver::with_attributes(*node.operation(), std::move(attributes)));
}

}  // namespace

void add_node(const NewNode& place, Operation operation) {
  add_made(place, [&](Graph& graph, Dependencies after) { return graph.add(std::move(operation), after); });
}

void set_node(CUgraphNode handle, Operation operation) {
  const LockedNode node(handle);
  node->set(driver::replacing(*node->operation(), std::move(operation)));
}

void set_node(CUgraphExec executable, CUgraphNode node, Operation operation) {
  Locked<driver::Executable>(executable)->set(*LockedNode(node), std::move(operation));
}

driver::SharedOperation operation_of(CUgraphNode handle, CUgraphNodeType type) {
  const LockedNode node(handle);
  require(node->type() == type);
  return node->operation();
}

Operation copy_operation(driver::Copy copy, std::any description) {
  Operation operation = operation_for(std::move(copy));
  operation.description = std::move(description);
  return operation;
}

Operation batch_operation(std::span<const CUstreamBatchMemOpParams> batch, unsigned flags) {
  platform();
  const auto words = word_operations(batch, flags);
  return {.type = CU_GRAPH_NODE_TYPE_BATCH_MEM_OP,
          .works = {words.begin(), words.end()},
          .description = Batch(batch.begin(), batch.end())};
}

bool capture_allocation(driver::Stream& stream, driver::Pool& pool, size_t size, CUdeviceptr& address) {
  return driver::capture_node(stream, [&](Graph& graph, Dependencies after) {
    if (pool.gpu() == nullptr || pool.properties().allocType != CU_MEM_ALLOCATION_TYPE_PINNED) {
      throw Unsupported("only allocations of device memory can be captured.");
    }
    driver::GraphAllocationRequest request{pool.gpu(), size, {}, pool.properties()};
    request.properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, pool.gpu()->ordinal()};
    for (driver::Gpu& accessor : platform().gpus) request.reach[&accessor] = pool.arena().access(accessor);
    auto node = driver::add_allocation(graph, std::move(request), after);
    address = node->operation()->memory->address();
    return node;
  });
}

bool capture_free(driver::Stream& stream, CUdeviceptr address) {
  return driver::capture_node(
      stream, [&](Graph& graph, Dependencies after) { return driver::add_free(graph, address, after); });
}

void cuGraphAddNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, const CUgraphEdgeData* data,
                    size_t count, CUgraphNodeParams* parameters) {
  const NewNode place{node, graph, after, count, data};
  switch (checked(parameters).type) {
    case CU_GRAPH_NODE_TYPE_GRAPH: return add_child(place, parameters->graph);
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC: return add_allocation(place, parameters->alloc);
    case CU_GRAPH_NODE_TYPE_MEM_FREE: return add_free(place, parameters->free.dptr);
    case CU_GRAPH_NODE_TYPE_CONDITIONAL: return add_conditional(place, parameters->conditional);
    default: return add_node(place, plain_operation(*parameters));
  }
}

void cuGraphNodeSetParams(CUgraphNode handle, CUgraphNodeParams* parameters) {
  const LockedNode node(handle);
  require(checked(parameters).type == node->type());
  if (node->type() != CU_GRAPH_NODE_TYPE_GRAPH) return set_node(handle, plain_operation(*parameters));
  auto child = take_child(node->graph(), parameters->graph);
  node->remove_bodies();
  node->add_body(std::move(child));
}

void cuGraphExecNodeSetParams(CUgraphExec executable, CUgraphNode node, CUgraphNodeParams* parameters) {
  if (checked(parameters).type != CU_GRAPH_NODE_TYPE_GRAPH)
    return set_node(executable, node, plain_operation(*parameters));
  api::cuGraphExecChildGraphNodeSetParams(executable, node, parameters->graph.graph);
}

void cuGraphAddKernelNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                          const CUDA_KERNEL_NODE_PARAMS* kernel) {
  add_node({node, graph, after, count}, kernel_operation(deref(kernel)));
}

void cuGraphKernelNodeSetParams(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* kernel) {
  set_node(node, kernel_operation(deref(kernel)));
}

void cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                    const CUDA_KERNEL_NODE_PARAMS* kernel) {
  set_node(executable, node, kernel_operation(deref(kernel)));
}

void cuGraphKernelNodeGetParams(CUgraphNode handle, CUDA_KERNEL_NODE_PARAMS* parameters) {
  const LockedNode node(handle);
  if (node->type() == CU_GRAPH_NODE_TYPE_KERNEL && node->operation()->kernel() == nullptr)
    throw Unsupported(
        "the node of a cuBLAS or cuSOLVER call has no kernel here whose parameters could be read.");
  const auto& kernel = node->operation()->work<driver::KernelLaunch>();
  const device::Launch& launch = kernel.launch;
  auto& [bytes, pointers] = node->loans();
  bytes = launch.parameters;
  pointers.clear();
  for (const auto& slot : kernel.function->parameters().slots) pointers.push_back(bytes.data() + slot.offset);
  deref(parameters) = {kernel.function->handle<CUfunction>(),
                       launch.grid.x,
                       launch.grid.y,
                       launch.grid.z,
                       launch.block.x,
                       launch.block.y,
                       launch.block.z,
                       launch.dynamic_shared_bytes,
                       pointers.data(),
                       nullptr,
                       nullptr,
                       kernel.function->context().handle<CUcontext>()};
}

void cuGraphKernelNodeGetAttribute(CUgraphNode node, CUkernelNodeAttrID which, CUkernelNodeAttrValue* value) {
  deref(value) = driver::kernel_attribute(*LockedNode(node)->operation(), which);
}

void cuGraphKernelNodeSetAttribute(CUgraphNode handle, CUkernelNodeAttrID which,
                                   const CUkernelNodeAttrValue* value) {
  const LockedNode node(handle);
  driver::kernel_attribute(*node->operation(), which);
  CUlaunchAttribute attribute{.id = which, .value = deref(value)};
  launch_shape({.attrs = &attribute, .numAttrs = 1});  // refuses what a launch would
  driver::KernelAttributes attributes = node->operation()->attributes;
  attributes[which] = *value;
  set_attributes(*node, std::move(attributes));
}

void cuGraphKernelNodeCopyAttributes(CUgraphNode to, CUgraphNode from) {
  set_attributes(*LockedNode(to), operation_of(from, CU_GRAPH_NODE_TYPE_KERNEL)->attributes);
}

void cuGraphAddMemcpyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                          const CUDA_MEMCPY3D* copy, CUcontext) {
  add_node({node, graph, after, count}, copy_operation(deref(copy)));
}

void cuGraphMemcpyNodeSetParams(CUgraphNode node, const CUDA_MEMCPY3D* copy) {
  set_node(node, copy_operation(deref(copy)));
}

void cuGraphExecMemcpyNodeSetParams(CUgraphExec executable, CUgraphNode node, const CUDA_MEMCPY3D* copy,
                                    CUcontext) {
  set_node(executable, node, copy_operation(deref(copy)));
}

void cuGraphMemcpyNodeGetParams(CUgraphNode node, CUDA_MEMCPY3D* copy) {
  const auto operation = operation_of(node, CU_GRAPH_NODE_TYPE_MEMCPY);
  const auto* given = std::any_cast<CUDA_MEMCPY3D>(&operation->description);
  deref(copy) = given != nullptr ? *given : describe(operation->work<driver::Copy>());
}

void cuGraphAddMemsetNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                          const CUDA_MEMSET_NODE_PARAMS* fill, CUcontext) {
  add_node({node, graph, after, count}, fill_operation(deref(fill)));
}

void cuGraphMemsetNodeSetParams(CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS* fill) {
  set_node(node, fill_operation(deref(fill)));
}

void cuGraphExecMemsetNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                    const CUDA_MEMSET_NODE_PARAMS* fill, CUcontext) {
  set_node(executable, node, fill_operation(deref(fill)));
}

void cuGraphMemsetNodeGetParams(CUgraphNode node, CUDA_MEMSET_NODE_PARAMS* parameters) {
  const driver::Fill fill = operation_of(node, CU_GRAPH_NODE_TYPE_MEMSET)->work<driver::Fill>();
  deref(parameters) = {fill.destination.address,
                       fill.destination.pitch,
                       fill.value,
                       fill.value_size,
                       fill.extent.width / fill.value_size,
                       fill.extent.height};
}

void cuGraphAddHostNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                        const CUDA_HOST_NODE_PARAMS* host) {
  add_node({node, graph, after, count}, host_operation(deref(host)));
}

void cuGraphHostNodeSetParams(CUgraphNode node, const CUDA_HOST_NODE_PARAMS* host) {
  set_node(node, host_operation(deref(host)));
}

void cuGraphExecHostNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                  const CUDA_HOST_NODE_PARAMS* host) {
  set_node(executable, node, host_operation(deref(host)));
}

void cuGraphHostNodeGetParams(CUgraphNode node, CUDA_HOST_NODE_PARAMS* host) {
  deref(host) = operation_of(node, CU_GRAPH_NODE_TYPE_HOST)->work<driver::HostCall>().plain;
}

void cuGraphAddEventRecordNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                               CUevent handle) {
  add_node({node, graph, after, count}, event_operation<driver::EventRecord>(handle));
}

void cuGraphEventRecordNodeSetEvent(CUgraphNode node, CUevent handle) {
  set_node(node, event_operation<driver::EventRecord>(handle));
}

void cuGraphExecEventRecordNodeSetEvent(CUgraphExec executable, CUgraphNode node, CUevent handle) {
  set_node(executable, node, event_operation<driver::EventRecord>(handle));
}

void cuGraphEventRecordNodeGetEvent(CUgraphNode node, CUevent* handle) {
  deref(handle) = operation_of(node, CU_GRAPH_NODE_TYPE_EVENT_RECORD)
                      ->work<driver::EventRecord>()
                      .event->handle<CUevent>();
}

void cuGraphAddEventWaitNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                             CUevent handle) {
  add_node({node, graph, after, count}, event_operation<driver::EventWait>(handle));
}

void cuGraphEventWaitNodeSetEvent(CUgraphNode node, CUevent handle) {
  set_node(node, event_operation<driver::EventWait>(handle));
}

void cuGraphExecEventWaitNodeSetEvent(CUgraphExec executable, CUgraphNode node, CUevent handle) {
  set_node(executable, node, event_operation<driver::EventWait>(handle));
}

void cuGraphEventWaitNodeGetEvent(CUgraphNode node, CUevent* handle) {
  deref(handle) =
      operation_of(node, CU_GRAPH_NODE_TYPE_WAIT_EVENT)->work<driver::EventWait>().event->handle<CUevent>();
}

void cuGraphAddBatchMemOpNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                              const CUDA_BATCH_MEM_OP_NODE_PARAMS* batch) {
  add_node({node, graph, after, count}, batch_operation(deref(batch)));
}

void cuGraphBatchMemOpNodeSetParams(CUgraphNode node, const CUDA_BATCH_MEM_OP_NODE_PARAMS* batch) {
  set_node(node, batch_operation(deref(batch)));
}

void cuGraphExecBatchMemOpNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_BATCH_MEM_OP_NODE_PARAMS* batch) {
  set_node(executable, node, batch_operation(deref(batch)));
}

void cuGraphBatchMemOpNodeGetParams(CUgraphNode handle, CUDA_BATCH_MEM_OP_NODE_PARAMS* parameters) {
  const auto operation = operation_of(handle, CU_GRAPH_NODE_TYPE_BATCH_MEM_OP);
  const auto* given = std::any_cast<Batch>(&operation->description);
  const Batch batch = given != nullptr ? *given : describe(operation->work<driver::WordOperation>());
  const auto source = std::as_bytes(std::span(batch));
  const LockedNode node(handle);
  std::vector<std::byte>& bytes = node->loans().bytes;
  bytes.assign(source.begin(), source.end());
  deref(parameters) = {context().handle<CUcontext>(), static_cast<unsigned>(batch.size()),
                       reinterpret_cast<CUstreamBatchMemOpParams*>(bytes.data())};
}

void cuGraphAddEmptyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count) {
  add_node({node, graph, after, count}, {});
}

void cuGraphAddChildGraphNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                              CUgraph child) {
  add_child({node, graph, after, count}, {child});
}

void cuGraphChildGraphNodeGetGraph(CUgraphNode handle, CUgraph* child) {
  const LockedNode node(handle);
  require(node->type() == CU_GRAPH_NODE_TYPE_GRAPH);
  deref(child) = node->bodies()[0]->handle<CUgraph>();
}

void cuGraphAddMemAllocNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                            CUDA_MEM_ALLOC_NODE_PARAMS* parameters) {
  add_allocation({node, graph, after, count}, deref(parameters));
}

void cuGraphMemAllocNodeGetParams(CUgraphNode node, CUDA_MEM_ALLOC_NODE_PARAMS* parameters) {
  const auto memory = operation_of(node, CU_GRAPH_NODE_TYPE_MEM_ALLOC)->memory;
  const driver::GraphAllocationRequest& request = memory->request;
  deref(parameters) = {request.properties, request.access.data(), request.access.size(), request.size,
                       memory->address()};
}

void cuGraphAddMemFreeNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                           CUdeviceptr address) {
  add_free({node, graph, after, count}, address);
}

void cuGraphMemFreeNodeGetParams(CUgraphNode node, CUdeviceptr* address) {
  deref(address) = operation_of(node, CU_GRAPH_NODE_TYPE_MEM_FREE)->memory->address();
}

}  // namespace heddle::api
