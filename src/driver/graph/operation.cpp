#include "driver/graph/operation.h"

#include "driver/module/launch.h"

namespace heddle::driver {
namespace {

struct Typer {
  CUgraphNodeType operator()(const KernelLaunch&) const { return CU_GRAPH_NODE_TYPE_KERNEL; }
  CUgraphNodeType operator()(const LibraryCall&) const { return CU_GRAPH_NODE_TYPE_KERNEL; }
  CUgraphNodeType operator()(const EventRecord&) const { return CU_GRAPH_NODE_TYPE_EVENT_RECORD; }
  CUgraphNodeType operator()(const EventWait&) const { return CU_GRAPH_NODE_TYPE_WAIT_EVENT; }
  CUgraphNodeType operator()(const WordOperation&) const { return CU_GRAPH_NODE_TYPE_BATCH_MEM_OP; }
  CUgraphNodeType operator()(const HostCall&) const { return CU_GRAPH_NODE_TYPE_HOST; }
  CUgraphNodeType operator()(const Copy& copy) const {
    require(!copy.extent.empty());
    return CU_GRAPH_NODE_TYPE_MEMCPY;
  }
  CUgraphNodeType operator()(const Fill& fill) const {
    require(!fill.extent.empty());
    return CU_GRAPH_NODE_TYPE_MEMSET;
  }
  CUgraphNodeType operator()(const auto&) const { refuse(); }
};

KernelAttributes attributes_of(const KernelLaunch& kernel) {
  const device::Launch& launch = kernel.launch;
  KernelAttributes attributes;
  if (launch.priority != 0) attributes[CU_LAUNCH_ATTRIBUTE_PRIORITY].priority = launch.priority;
  if (kernel.workspace) attributes[CU_LAUNCH_ATTRIBUTE_COOPERATIVE].cooperative = 1;
  if (launch.explicit_cluster && launch.cluster != kernel.function->settings().required_cluster) {
    attributes[CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION].clusterDim = {launch.cluster.x, launch.cluster.y,
                                                                    launch.cluster.z};
  }
  return attributes;
}

}  // namespace

Operation operation_for(Work work) {
  Operation operation{.type = std::visit(Typer(), work)};
  if (const auto* kernel = std::get_if<KernelLaunch>(&work)) operation.attributes = attributes_of(*kernel);
  operation.works.push_back(std::move(work));
  return operation;
}

CUlaunchAttributeValue kernel_attribute(const Operation& kernel, CUlaunchAttributeID which) {
  CUlaunchAttributeValue value{};
  const int priority = kernel.work<KernelLaunch>().launch.priority;
  switch (which) {
    case CU_LAUNCH_ATTRIBUTE_PRIORITY:
      value.priority = priority;
      return value;  // clamped to the card's range
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP: value.memSyncDomainMap = {0, 1}; break;
    case CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW:
    case CU_LAUNCH_ATTRIBUTE_COOPERATIVE:
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN:
    case CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE:
    case CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT: break;
    default: refuse();
  }
  const auto set = kernel.attributes.find(which);
  return set == kernel.attributes.end() ? value : set->second;
}

Operation with_attributes(const Operation& kernel, KernelAttributes attributes) {
  const auto& old = kernel.work<KernelLaunch>();
  LaunchShape shape{old.launch.grid, old.launch.block, old.launch.dynamic_shared_bytes};
  for (const auto& [which, value] : attributes) {
    if (which == CU_LAUNCH_ATTRIBUTE_PRIORITY) shape.priority = value.priority;
    if (which == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) shape.cooperative = value.cooperative != 0;
    if (which == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) {
      shape.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
    }
  }
  Operation changed = operation_for(make_launch(old.function, shape, old.launch.parameters));
  changed.attributes = std::move(attributes);
  return changed;
}

Operation replacing(const Operation& old, Operation fresh) {
  require(fresh.type == old.type);
  if (old.attributes.empty()) return fresh;
  return with_attributes(fresh, old.attributes);
}

}  // namespace heddle::driver
