#include "driver/graph/memory.h"

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>
#include <unordered_map>
#include <unordered_set>

#include "driver/context.h"
#include "driver/platform.h"

namespace heddle::driver {

// A range of addresses, which allocations that follow each other in one graph share.
struct GraphPages {
  GraphPages(Gpu& home, uint64_t bytes, Reach who);
  ~GraphPages();
  GraphPages(const GraphPages&) = delete;
  GraphPages& operator=(const GraphPages&) = delete;

  void set_mapped(bool wanted);

  Gpu& gpu;
  const uint64_t size;
  const Reach reach;
  const Address address;
  std::weak_ptr<GraphAllocation> latest;  // the last to be given the range
  bool is_mapped = false;
  bool is_allocated = false;
  unsigned users = 0;  // launches and frees in flight
};

namespace {

// The step in which the card reserves memory for graphs.
constexpr uint64_t kReservationStep = 16 * kPageSize;
// How many nodes are searched for a free whose addresses a new allocation can take.
constexpr size_t kLongestSearch = 256;

struct Usage {
  uint64_t allocated = 0;
  uint64_t reserved = 0;
  std::map<CUgraphMem_attribute, uint64_t> high{{CU_GRAPH_MEM_ATTR_USED_MEM_HIGH, 0},
                                                {CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH, 0}};
};

struct Registry {
  std::recursive_mutex mutex;  // also guards what changes in GraphPages
  std::map<Address, GraphPages*> pages;
  std::map<Gpu*, Usage> usage;
};

Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

GraphPages* pages_at(Address address) {
  const auto after = registry().pages.upper_bound(address);
  if (after == registry().pages.begin()) return nullptr;
  GraphPages* pages = std::prev(after)->second;
  return address - pages->address < pages->size ? pages : nullptr;
}

uint64_t page_bytes(const GraphPages& pages) { return device::align_up(pages.size, kPageSize); }

bool frees(const Operation& node) { return node.type == CU_GRAPH_NODE_TYPE_MEM_FREE; }

std::shared_ptr<GraphPages> find_reusable(const Graph& graph, const GraphAllocationRequest& request,
                                          std::span<const Dependency> dependencies) {
  std::deque<const Node*> queue;
  std::unordered_set<const Node*> seen;
  const auto visit = [&](const Node* node) {
    if (seen.size() < kLongestSearch && seen.insert(node).second) queue.push_back(node);
    return seen.size() < kLongestSearch;
  };
  for (const Dependency& dependency : dependencies) visit(dependency.node.get());
  for (; !queue.empty(); queue.pop_front()) {
    const Operation& operation = *queue.front()->operation();
    if (frees(operation) && operation.memory->graph == graph.id()) {
      const auto& pages = operation.memory->pages;
      if (pages->latest.lock() == operation.memory && pages->size >= request.size &&
          pages->reach == request.reach)
        return pages;
    }
    for (const Edge& edge : queue.front()->dependencies()) {
      if (!visit(edge.node)) break;
    }
  }
  return nullptr;
}

void reserve(Gpu& gpu, uint64_t bytes) {
  Usage& usage = registry().usage[&gpu];
  const uint64_t wanted = std::max(usage.reserved, device::align_up(bytes, kReservationStep));
  require(gpu.charge(wanted - usage.reserved), CUDA_ERROR_OUT_OF_MEMORY);
  usage.reserved = wanted;
  for (auto& [which, high] : usage.high) high = std::max(high, wanted);
}

void allocate(const std::shared_ptr<GraphAllocation>& memory) {
  GraphPages& pages = *memory->pages;
  platform().allocations.add(allocation_of(memory));
  pages.set_mapped(true);
  pages.is_allocated = true;
  registry().usage[&pages.gpu].allocated += pages.size;
}

void release_if_allocated(const GraphPages& pages) {
  if (const auto allocation = platform().allocations.find(pages.address)) release_in_order(*allocation);
}

// Refuses if a node would allocate what exists, or free what does not.
void check_order(std::span<const Operation* const> nodes, bool frees_first) {
  std::unordered_map<const GraphPages*, bool> exists;
  for (const Operation* node : nodes) {
    const GraphPages& pages = *node->memory->pages;
    bool& now =
        exists.try_emplace(&pages, pages.is_allocated && (frees(*node) || !frees_first)).first->second;
    if (now == frees(*node)) {
      now = !now;
      continue;
    }
    throw Refusal(
        CUDA_ERROR_INVALID_VALUE,
        now ? "a graph was launched again before the memory that it allocated was freed. Free it, or "
              "instantiate the graph with cudaGraphInstantiateFlagAutoFreeOnLaunch."
            : "a graph would free memory that is not allocated.");
  }
}

Keepsake keep_mapped(std::vector<std::shared_ptr<GraphPages>> used) {
  for (const auto& pages : used) ++pages->users;
  return {nullptr, [all = std::move(used)](void*) {
            const std::lock_guard lock(registry().mutex);
            for (const auto& pages : all) --pages->users;
          }};
}

}  // namespace

GraphPages::GraphPages(Gpu& home, uint64_t bytes, Reach who)
    : gpu(home),
      size(bytes),
      reach(std::move(who)),
      address(platform().addresses.reserve(Side::Device, bytes)) {
  const std::lock_guard lock(registry().mutex);
  registry().pages.emplace(address, this);
}

GraphPages::~GraphPages() {
  const std::lock_guard lock(registry().mutex);
  registry().pages.erase(address);
  set_mapped(false);
  platform().addresses.release(address, page_bytes(*this));
}

void GraphPages::set_mapped(bool wanted) {
  if (std::exchange(is_mapped, wanted) == wanted) return;
  for (const auto& [accessor, access] : reach) {
    accessor->set_access(address, page_bytes(*this), wanted ? access : CU_MEM_ACCESS_FLAGS_PROT_NONE);
  }
}

Address GraphAllocation::address() const { return pages->address; }

std::shared_ptr<Node> add_allocation(Graph& graph, GraphAllocationRequest request,
                                     std::span<const Dependency> dependencies) {
  require(request.size != 0);
  graph.check(dependencies, CU_GRAPH_NODE_TYPE_MEM_ALLOC);
  request.reach[request.gpu] = CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
  const std::lock_guard lock(registry().mutex);
  auto pages = find_reusable(graph, request, dependencies);
  if (!pages) pages = std::make_shared<GraphPages>(*request.gpu, request.size, request.reach);
  auto memory = std::make_shared<GraphAllocation>(std::move(request), pages, graph.id());
  pages->latest = memory;
  return graph.add({.type = CU_GRAPH_NODE_TYPE_MEM_ALLOC, .memory = std::move(memory)}, dependencies);
}

std::shared_ptr<Node> add_free(Graph& graph, Address address, std::span<const Dependency> dependencies) {
  const std::lock_guard lock(registry().mutex);
  const GraphPages* pages = pages_at(address);
  const auto memory = pages != nullptr && pages->address == address ? pages->latest.lock() : nullptr;
  require(memory != nullptr);
  // Either the graph that allocates it frees it, or others do, each of them once.
  for (const uint64_t other : memory->freed_by) {
    require(other != graph.id() && other != memory->graph && graph.id() != memory->graph);
  }
  auto node = graph.add({.type = CU_GRAPH_NODE_TYPE_MEM_FREE, .memory = memory}, dependencies);
  memory->freed_by.push_back(graph.id());
  return node;
}

void reserve_graph_memory(std::span<const Operation* const> nodes) {
  const std::lock_guard lock(registry().mutex);
  std::map<Gpu*, int64_t> change;
  for (const Operation* node : nodes) {
    const GraphPages& pages = *node->memory->pages;
    if (!frees(*node) && pages.is_allocated) continue;
    const int64_t more = change[&pages.gpu] += frees(*node) ? -pages.size : pages.size;
    if (more > 0) reserve(pages.gpu, registry().usage[&pages.gpu].allocated + more);
  }
}

Keepsake launch_graph_memory(std::span<const Operation* const> nodes, bool frees_first) {
  if (nodes.empty()) return nullptr;
  const std::lock_guard lock(registry().mutex);
  check_order(nodes, frees_first);
  reserve_graph_memory(nodes);
  std::vector<std::shared_ptr<GraphPages>> used;
  for (const Operation* node : nodes) {
    used.push_back(node->memory->pages);
    release_if_allocated(*used.back());
    if (!frees(*node)) allocate(node->memory);
  }
  return keep_mapped(std::move(used));
}

std::shared_ptr<Allocation> planned_allocation(Address address) {
  if (!platform().addresses.is_device(address)) return nullptr;
  const std::lock_guard lock(registry().mutex);
  const GraphPages* pages = pages_at(address);
  if (pages == nullptr) return nullptr;
  return std::make_shared<Allocation>(Allocation{
      .address = pages->address, .size = pages->size, .origin = Origin::Graph, .gpu = &pages->gpu});
}

Allocation allocation_of(const std::shared_ptr<GraphAllocation>& memory) {
  return {.address = memory->address(),
          .size = memory->request.size,
          .origin = Origin::Graph,
          .gpu = &memory->pages->gpu,
          .source = memory};
}

void end_graph_allocation(const Allocation& allocation) {
  const std::lock_guard lock(registry().mutex);
  GraphPages& pages = *static_cast<GraphAllocation&>(*allocation.source).pages;
  pages.is_allocated = false;
  registry().usage[&pages.gpu].allocated -= pages.size;
}

void free_graph_allocation(Stream& stream, const Allocation& allocation) {
  std::unique_lock lock(registry().mutex);
  const Keepsake mapped = keep_mapped({static_cast<GraphAllocation&>(*allocation.source).pages});
  release_in_order(allocation);
  lock.unlock();
  stream.submit(Free{allocation.address, [mapped] {}});
}

// The card counts all that it has reserved as used.
uint64_t graph_memory_attribute(Gpu& gpu, CUgraphMem_attribute which) {
  const std::lock_guard lock(registry().mutex);
  const Usage& usage = registry().usage[&gpu];
  if (usage.high.contains(which)) return usage.high.at(which);
  require(which == CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT || which == CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT);
  return usage.reserved;
}

void reset_graph_memory_attribute(Gpu& gpu, CUgraphMem_attribute which) {
  const std::lock_guard lock(registry().mutex);
  Usage& usage = registry().usage[&gpu];
  require(usage.high.contains(which));
  usage.high[which] = usage.reserved;
}

void trim_graph_memory(Gpu& gpu) {
  const std::lock_guard lock(registry().mutex);
  uint64_t needed = 0;
  for (const auto& [address, pages] : registry().pages) {
    if (&pages->gpu != &gpu) continue;
    pages->set_mapped(pages->is_allocated || pages->users != 0);
    if (pages->is_mapped) needed += pages->size;
  }
  uint64_t& reserved = registry().usage[&gpu].reserved;
  const uint64_t kept = std::min(reserved, device::align_up(needed, kReservationStep));
  gpu.refund(std::exchange(reserved, kept) - kept);
}

}  // namespace heddle::driver
