// Guesses which pointer each global address was computed from: a parameter of the kernel, or a variable.
// Each such root has a slot in the block's WindowCache.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "jit/analysis/graph.h"
#include "jit/analysis/subject.h"

namespace heddle::jit {

class Roots {
 public:
  Roots(const Subject& subject, const Graph& graph);

  [[nodiscard]] std::optional<unsigned> slot_of(const ptx::Value& address) const;

 private:
  // A variable's index and an offset in it.
  using Root = std::pair<uint32_t, uint64_t>;
  static constexpr Root kUnknown{UINT32_MAX, 0};

  struct Origin {
    std::optional<Root> root;  // none for a mere number
    bool is_pointer = false;   // known to be, where a parameter might also be a size

    bool operator==(const Origin&) const = default;
  };

  static Origin join(const Origin& a, const Origin& b);
  [[nodiscard]] Origin read(const ptx::Value& value) const;
  [[nodiscard]] Origin result_of(const Subject& subject, const ptx::Instruction& instruction,
                                 size_t element) const;
  bool visit(const Subject& subject, const Node& node);

  std::vector<Origin> origins_;  // by register
  std::map<Root, unsigned> slots_;
};

}  // namespace heddle::jit
