// What a node of a graph does. An operation never changes, so graphs, their clones, executable graphs and
// launches in flight all share it, and setting a node's parameters replaces it.
#pragma once

#include <cuda.h>

#include <any>
#include <atomic>
#include <map>
#include <memory>
#include <vector>

#include "driver/object.h"
#include "driver/stream/work.h"

namespace heddle::driver {

class GraphAllocation;

// The value that kernels set and a conditional node reads.
class Condition final : public Object {
 public:
  Condition(unsigned initial, bool resets) : initial_(initial), resets_(resets), value_(initial) {}

  [[nodiscard]] unsigned value() const { return value_; }
  void set(unsigned value) { value_ = value; }
  void begin_launch() {
    if (resets_) value_ = initial_;
  }

  bool has_node = false;

 private:
  unsigned initial_;
  bool resets_;
  std::atomic<unsigned> value_;
};

using KernelAttributes = std::map<CUlaunchAttributeID, CUlaunchAttributeValue>;

struct Operation {
  CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
  std::vector<Work> works;  // in order; only a batch has several
  KernelAttributes attributes;
  std::shared_ptr<GraphAllocation> memory;  // that it allocates or frees
  std::shared_ptr<Condition> condition;
  CUgraphConditionalNodeType control = CU_GRAPH_COND_TYPE_IF;
  std::any description;  // of a copy or a batch, as the program gave it

  // Refuses if the node does some other kind of work.
  template <class Kind>
  [[nodiscard]] const Kind& work() const {
    return deref(works.empty() ? nullptr : std::get_if<Kind>(works.data()));
  }

  // Null for any other work, which in a kernel node is a library's call.
  [[nodiscard]] const KernelLaunch* kernel() const {
    return works.empty() ? nullptr : std::get_if<KernelLaunch>(works.data());
  }

  [[nodiscard]] bool is_memory_node() const { return memory != nullptr; }
};

using SharedOperation = std::shared_ptr<const Operation>;

inline SharedOperation share(Operation operation) {
  return std::make_shared<Operation>(std::move(operation));
}

// Refuses work that no node can do.
Operation operation_for(Work work);

// A kernel node's attribute, whether or not it has been set.
CUlaunchAttributeValue kernel_attribute(const Operation& kernel, CUlaunchAttributeID which);

// The same launch, checked again with those attributes.
Operation with_attributes(const Operation& kernel, KernelAttributes attributes);

// New parameters for a node, which keeps its type and its attributes.
Operation replacing(const Operation& old, Operation fresh);

}  // namespace heddle::driver
