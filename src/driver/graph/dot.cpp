#include "driver/graph/dot.h"

#include <fmt/core.h>

#include <string>

#include "driver/graph/memory.h"
#include "driver/module/function.h"

namespace heddle::driver {
namespace {

// A label's first line, and the second with the flag that asks for it.
struct Label {
  std::string title;
  unsigned flag = 0;
  std::string details;
};

std::string text_of(device::Dim3 size) { return fmt::format("({},{},{})", size.x, size.y, size.z); }

std::string text_of(const Extent& extent) {
  return fmt::format("{} x {} x {} bytes", extent.width, extent.height, extent.depth);
}

std::string text_of(const GraphAllocation& memory) {
  return fmt::format("{} bytes at {:#x}", memory.request.size, memory.address());
}

// PTX names have no character that DOT would need escaped.
Label label_of(const Operation& operation) {
  switch (operation.type) {
    case CU_GRAPH_NODE_TYPE_KERNEL: {
      if (operation.kernel() == nullptr)
        return {fmt::format("KERNEL {}", operation.work<LibraryCall>().name)};
      const auto& kernel = operation.work<KernelLaunch>();
      const device::Launch& launch = kernel.launch;
      return {"KERNEL " + kernel.function->code().name, CU_GRAPH_DEBUG_DOT_FLAGS_KERNEL_NODE_PARAMS,
              fmt::format("<<<{},{},{}>>>", text_of(launch.grid), text_of(launch.block),
                          launch.dynamic_shared_bytes)};
    }
    case CU_GRAPH_NODE_TYPE_MEMCPY: {
      const auto& copy = operation.work<Copy>();
      return {"MEMCPY", CU_GRAPH_DEBUG_DOT_FLAGS_MEMCPY_NODE_PARAMS,
              fmt::format("{} from {:#x} to {:#x}", text_of(copy.extent), copy.source.address,
                          copy.destination.address)};
    }
    case CU_GRAPH_NODE_TYPE_MEMSET: {
      const auto& fill = operation.work<Fill>();
      return {
          "MEMSET", CU_GRAPH_DEBUG_DOT_FLAGS_MEMSET_NODE_PARAMS,
          fmt::format("{} at {:#x} to {:#x}", text_of(fill.extent), fill.destination.address, fill.value)};
    }
    case CU_GRAPH_NODE_TYPE_HOST:
      return {"HOST", CU_GRAPH_DEBUG_DOT_FLAGS_HOST_NODE_PARAMS,
              fmt::format("data {}", operation.work<HostCall>().plain.userData)};
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
      return {"EVENT_RECORD", CU_GRAPH_DEBUG_DOT_FLAGS_EVENT_NODE_PARAMS,
              fmt::format("{:#x}", operation.work<EventRecord>().event->handle_value())};
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
      return {"EVENT_WAIT", CU_GRAPH_DEBUG_DOT_FLAGS_EVENT_NODE_PARAMS,
              fmt::format("{:#x}", operation.work<EventWait>().event->handle_value())};
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
      return {"MEM_ALLOC", CU_GRAPH_DEBUG_DOT_FLAGS_MEM_ALLOC_NODE_PARAMS, text_of(*operation.memory)};
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
      return {"MEM_FREE", CU_GRAPH_DEBUG_DOT_FLAGS_MEM_FREE_NODE_PARAMS, text_of(*operation.memory)};
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP:
      return {"BATCH_MEM_OP", CU_GRAPH_DEBUG_DOT_FLAGS_BATCH_MEM_OP_NODE_PARAMS,
              fmt::format("{} operations", operation.works.size())};
    case CU_GRAPH_NODE_TYPE_CONDITIONAL: {
      constexpr const char* kControls[] = {"IF", "WHILE", "SWITCH"};
      return {"CONDITIONAL", CU_GRAPH_DEBUG_DOT_FLAGS_CONDITIONAL_NODE_PARAMS, kControls[operation.control]};
    }
    case CU_GRAPH_NODE_TYPE_GRAPH: return {"GRAPH"};
    default: return {"EMPTY"};
  }
}

void write_node(const Node& node, unsigned flags, std::ostream& out) {
  const auto wants = [&](unsigned flag) {
    return flag != 0 && (flags & (flag | CU_GRAPH_DEBUG_DOT_FLAGS_VERBOSE)) != 0;
  };
  const Label label = label_of(*node.operation());
  out << "    node_" << node.id() << " [label=\"" << label.title;
  if (wants(label.flag)) out << "\\n" << label.details;
  for (const auto& body : node.bodies()) out << "\\ngraph_" << body->id();
  if (wants(CU_GRAPH_DEBUG_DOT_FLAGS_HANDLES)) out << fmt::format("\\nnode {:#x}", node.handle_value());
  out << "\"];\n";
  for (const Edge& edge : node.dependencies()) {
    out << "    node_" << edge.node->id() << " -> node_" << node.id()
        << (edge.data.from_port != 0 ? " [style=dashed];\n" : ";\n");
  }
}

}  // namespace

void write_dot(Graph& graph, unsigned flags, std::ostream& out) {
  out << "digraph dot {\n  node [shape=box];\n";
  for (const auto& each : graph.tree()) {
    out << "  subgraph cluster_" << each->id() << " {\n    label=\"graph_" << each->id() << "\";\n";
    for (const auto& node : each->nodes()) write_node(*node, flags, out);
    out << "  }\n";
  }
  out << "}\n";
}

}  // namespace heddle::driver
