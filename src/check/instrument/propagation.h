// Gives each register that can hold undefined bytes a second one for its taint, and follows taints through
// arithmetic. It is exact to the byte where values are packed and unpacked, since that is how padding
// travels. Where it cannot be exact it leans towards "defined".
#pragma once

#include <optional>
#include <vector>

#include "check/instrument/writer.h"
#include "jit/analysis/subject.h"

namespace heddle::check {

// Whether the instruction's results get their taints from the checker, and not from its sources' registers.
bool is_taint_source(const jit::Subject& subject, const ptx::Instruction& instruction);

class Propagation {
 public:
  Propagation(const jit::Subject& subject, Writer& writer);

  // A register, or the constant zero.
  [[nodiscard]] ptx::Value taint_of(const ptx::Value& value) const;
  // At the function's start, where no register is undefined: the compiler may read one before it is set.
  void clear_all();
  // Writes the taints of an instruction's results. It goes before the instruction.
  void propagate(const ptx::Instruction& instruction);

 private:
  void find_tainted(const jit::Subject& subject);
  void find_uniformly_tainted(const jit::Subject& subject);
  [[nodiscard]] bool has_uniform_sources(const ptx::Instruction& instruction) const;

  ptx::Value result(const ptx::Instruction& instruction, size_t element);
  ptx::Value arithmetic(const ptx::Instruction& instruction, bool only_carries);
  ptx::Value regrouped(const ptx::Instruction& instruction, size_t element);
  ptx::Value converted(const ptx::Instruction& instruction);
  ptx::Value logic(const ptx::Instruction& instruction);
  ptx::Value shifted(const ptx::Instruction& instruction);
  ptx::Value rearranged(const ptx::Instruction& instruction);

  ptx::Value spread(const ptx::Value& taint);
  ptx::Value spread_upwards(const ptx::Value& taint, uint32_t from);
  ptx::Value merge(const ptx::Value& a, const ptx::Value& b);
  ptx::Value moved(const ptx::Value& taint, unsigned from, unsigned count, unsigned to);

  Writer& writer_;
  std::vector<std::optional<ptx::Value>> taints_;  // by register
  // Its taint is always of all its bytes or none, and computed. Arithmetic then needs only a maximum.
  std::vector<bool> is_uniform_;
};

}  // namespace heddle::check
