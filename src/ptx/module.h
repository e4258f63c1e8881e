// A parsed, verified and linked PTX module.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ptx/instruction.h"

namespace heddle::ptx {

// A place in the user's source, from a `.loc` directive. Entry 0 of Module::locations is "unknown".
struct Location {
  uint32_t file = 0;  // index into Module::files
  uint32_t line = 0;
  uint32_t column = 0;
  uint32_t inlined_at = 0;  // index into Module::locations
};

// Part of an initial value that is only known once the module is in memory: bytes `first_byte` to
// `first_byte + size` of the target's address plus `addend`, written at `offset`.
struct Relocation {
  uint64_t offset = 0;
  ValueKind kind = ValueKind::Variable;  // or Function
  uint32_t target = 0;
  int64_t addend = 0;
  uint8_t first_byte = 0;
  uint8_t size = 8;
};

struct Variable {
  std::string name;
  Space space = Space::Global;
  uint64_t size = 0;
  uint32_t alignment = 1;
  bool is_defined = true;  // false for dynamic shared memory, and for an extern that nothing defines
  bool is_managed = false;
  std::optional<uint32_t> function;      // the function that declares it, if not the module
  std::vector<std::byte> initial_bytes;  // the rest, up to `size`, is zero
  std::vector<Relocation> relocations;
};

using Extent = std::array<uint32_t, 3>;

// The performance-tuning and cluster directives of a kernel (manual, sections 11.4 and 11.7).
struct LaunchDirectives {
  std::optional<Extent> max_threads;
  std::optional<Extent> required_threads;
  std::optional<Extent> required_cluster;
  std::optional<uint32_t> max_registers;
  std::optional<uint32_t> min_blocks_per_sm;
  std::optional<uint32_t> max_cluster_rank;
  bool explicit_cluster = false;
  bool blocks_are_clusters = false;  // the grid of a launch counts clusters, not blocks
};

struct Function {
  std::string name;
  bool is_kernel = false;
  bool is_defined = false;           // false for vprintf, malloc and anything else that is only declared
  uint32_t unit = 0;                 // index into Module::units
  std::vector<uint32_t> parameters;  // indices into Module::variables, like the next two
  std::vector<uint32_t> results;
  std::vector<uint32_t> variables;  // those declared in its body
  std::vector<Type> registers;
  std::vector<Instruction> body;       // ends in a `ret`
  std::vector<uint32_t> rolled_loops;  // the instructions that follow a "nounroll" pragma
  LaunchDirectives directives;
  std::optional<uint32_t> card_registers;  // what ptxas gave it, if that is known
};

// One PTX text among those that were linked.
struct Unit {
  std::string name;
  unsigned version = 0;                   // 91 for ISA 9.1
  unsigned target = 0;                    // 90 for sm_90 and sm_90a
  bool is_architecture_specific = false;  // sm_90a
  bool is_debug = false;
};

struct Module {
  Module() = default;
  Module(Module&&) = default;  // and no copies: instructions point into `mnemonics`
  Module& operator=(Module&&) = default;

  std::string hash;  // of all the text
  std::vector<Unit> units;
  std::vector<Variable> variables;
  std::vector<Function> functions;
  std::vector<std::string> files;
  std::vector<Location> locations{1};
  std::deque<Mnemonic> mnemonics;

  [[nodiscard]] std::optional<uint32_t> find_kernel(std::string_view name) const;
  // Among the variables in global and constant memory.
  [[nodiscard]] std::optional<uint32_t> find_variable(std::string_view name) const;

  // "a.cu:14", with the lines that it was inlined into, or else the line of the PTX.
  [[nodiscard]] std::string describe_place(const Function& function, const Instruction& instruction) const;
};

// Where each of a kernel's parameters lies in its argument buffer.
struct ParameterLayout {
  struct Slot {
    uint32_t offset;
    uint32_t size;
  };
  std::vector<Slot> slots;
  uint32_t size = 0;
};

ParameterLayout parameter_layout(const Module& module, const Function& kernel);

}  // namespace heddle::ptx
