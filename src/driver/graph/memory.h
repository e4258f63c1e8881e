// The memory of allocation nodes. Its address is fixed when the node is made, and it exists from a launch
// until whatever frees it. As with pools, both happen in the order of the program's calls, and the bytes
// stay mapped while work may still use them.
#pragma once

#include <cuda.h>

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "driver/graph/graph.h"
#include "driver/memory/allocation.h"

namespace heddle::driver {

class Stream;
struct GraphPages;

struct GraphAllocationRequest {
  Gpu* gpu;
  uint64_t size;
  Reach reach;
  CUmemPoolProps properties;
  std::vector<CUmemAccessDesc> access;
};

class GraphAllocation final : public Object {
 public:
  GraphAllocation(GraphAllocationRequest asked, std::shared_ptr<GraphPages> place, uint64_t graph_id)
      : request(std::move(asked)), pages(std::move(place)), graph(graph_id) {}

  [[nodiscard]] Address address() const;

  const GraphAllocationRequest request;
  const std::shared_ptr<GraphPages> pages;
  const uint64_t graph;            // the id of the one that allocates it
  std::vector<uint64_t> freed_by;  // the ids of graphs
};

std::shared_ptr<Node> add_allocation(Graph& graph, GraphAllocationRequest request,
                                     std::span<const Dependency> dependencies);
std::shared_ptr<Node> add_free(Graph& graph, Address address, std::span<const Dependency> dependencies);

// Reserves the memory for a graph's allocation and free nodes, given in an order that they may run in.
void reserve_graph_memory(std::span<const Operation* const> nodes);
// Also performs them, or refuses and performs none. The memory stays mapped while the result is held.
Keepsake launch_graph_memory(std::span<const Operation* const> nodes, bool frees_first);

// What an allocation node has an address for, whether or not it exists now. Or else null.
std::shared_ptr<Allocation> planned_allocation(Address address);
// What the node allocates.
Allocation allocation_of(const std::shared_ptr<GraphAllocation>& memory);
// For release().
void end_graph_allocation(const Allocation& allocation);
void free_graph_allocation(Stream& stream, const Allocation& allocation);

uint64_t graph_memory_attribute(Gpu& gpu, CUgraphMem_attribute which);
void reset_graph_memory_attribute(Gpu& gpu, CUgraphMem_attribute which);
void trim_graph_memory(Gpu& gpu);

}  // namespace heddle::driver
