#include "jit/analysis/row_pointers.h"

#include <llvm/ADT/IntEqClasses.h>

#include <bit>
#include <map>
#include <set>

#include "jit/analysis/rewrite.h"
#include "jit/analysis/shapes.h"
#include "jit/analysis/steps.h"

namespace heddle::jit {
namespace {

using ptx::Opcode;
using ptx::Type;
using ptx::ValueKind;

constexpr uint64_t kLongestShift = 15;

// Of a register that always holds base + (index << shift), with the index widened as its type says.
struct Form {
  Type index_type;
  uint64_t shift;

  bool operator==(const Form&) const = default;
};
using Forms = std::map<RegisterId, Form>;

bool is_plain_register(const ptx::Value& value) {
  return value.kind == ValueKind::Register && value.bits == 0;
}

bool starts_from_index(const ptx::Instruction& instruction) {
  return instruction.opcode == Opcode::Cvt || instruction.opcode == Opcode::Mul ||
         instruction.opcode == Opcode::Mad;
}

std::optional<Form> form_from_index(const Subject& subject, const ptx::Instruction& instruction,
                                    const NodeShapes& shapes) {
  const std::vector<ptx::Value>& v = instruction.values;
  if (!is_plain_register(v[1]) || (v[1].type != Type::S32 && v[1].type != Type::U32) ||
      subject.register_bits(v[1].index) != 32 || !shapes[1].is_varying)
    return std::nullopt;
  if (instruction.opcode == Opcode::Cvt) return Form{v[1].type, 0};
  const bool scales = v[2].kind == ValueKind::Immediate && std::has_single_bit(v[2].bits);
  if (!scales || (instruction.opcode == Opcode::Mad && !shapes[3].is_uniform())) return std::nullopt;
  return Form{v[1].type, static_cast<uint64_t>(std::countr_zero(v[2].bits))};
}

// Which value of a move, a sum or a shift has a form, or else the first source.
size_t formed_source(const ptx::Instruction& instruction, const Forms& forms) {
  const ptx::Value& last = instruction.values.back();
  return instruction.opcode == Opcode::Add && is_plain_register(last) && forms.contains(last.index) ? 2 : 1;
}

std::optional<Form> form_of_result(const Subject& subject, const Node& node, const NodeShapes& shapes,
                                   const Forms& forms) {
  const ptx::Instruction& instruction = *node.instruction;
  const std::vector<ptx::Value>& v = instruction.values;
  if (node.guard || node.operation || node.guessed_step || v.size() < 2 || !ptx::is_integer(v[0].type) ||
      ptx::bits_of(v[0].type) != 64 || instruction.has_any({ptx::Modifier::Sat, ptx::Modifier::Cc}))
    return std::nullopt;
  if (starts_from_index(instruction)) return form_from_index(subject, instruction, shapes);
  const size_t from = formed_source(instruction, forms);
  if (!is_plain_register(v[from]) || !forms.contains(v[from].index)) return std::nullopt;
  const Form form = forms.at(v[from].index);
  switch (instruction.opcode) {
    case Opcode::Mov: return v.size() == 2 ? std::optional(form) : std::nullopt;
    case Opcode::Add: return shapes[3 - from].is_uniform() ? std::optional(form) : std::nullopt;
    case Opcode::Shl:
      if (v[2].kind != ValueKind::Immediate) return std::nullopt;
      return Form{form.index_type, form.shift + v[2].bits};
    default: return std::nullopt;
  }
}

// A register has one if every write gives it the same.
Forms find_forms(const Subject& subject, const Graph& graph, const Shapes& shapes) {
  std::set<RegisterId> formless;
  while (true) {
    Forms forms;
    bool has_lost_one = false;
    for (BlockId id = 0; id < graph.blocks.size(); ++id) {
      for (size_t at = 0; const Node& node : graph.blocks[id].nodes) {
        const NodeShapes& own = shapes.of_block(id)[at++];
        node.for_each_definition([&](RegisterId reg) {
          if (formless.contains(reg)) return;
          const std::optional<Form> form = form_of_result(subject, node, own, forms);
          if (form && form->shift <= kLongestShift && forms.try_emplace(reg, *form).first->second == *form)
            return;
          formless.insert(reg);
          has_lost_one |= forms.erase(reg) != 0;
        });
      }
    }
    if (!has_lost_one) return forms;
  }
}

const Form* form_written_by(const Node& node, const Forms& forms) {
  const std::vector<ptx::Value>& values = node.instruction->values;
  const auto found = !values.empty() && node.writes(values[0]) ? forms.find(values[0].index) : forms.end();
  return found != forms.end() ? &found->second : nullptr;
}

// Keeps the families of registers, each made from another, whose loops go forwards with all their lanes. A
// base that went backwards would leave the array, and loops that lanes leave are better as lists.
void keep_row_pointers(const Subject& subject, const Graph& graph, Forms& forms) {
  llvm::IntEqClasses families(subject.registers.size());
  graph.for_each_node([&](const Node& node) {
    const ptx::Instruction& instruction = *node.instruction;
    if (form_written_by(node, forms) != nullptr && !starts_from_index(instruction))
      families.join(instruction.values[0].index, instruction.values[formed_source(instruction, forms)].index);
  });
  std::map<RegisterId, bool> gains;  // by family
  for (const Loop& loop : find_innermost_loops(graph)) {
    const Steps steps(subject, graph, loop);
    const bool diverges =
        std::ranges::any_of(&graph.blocks[loop.header], &graph.blocks[loop.latch], &BasicBlock::diverges);
    for (BlockId id = loop.header; id < loop.latch; ++id) {
      for (size_t at = 0; at < graph.blocks[id].nodes.size(); ++at) {
        const ptx::Instruction& access = *graph.blocks[id].nodes[at].instruction;
        if (!is_access(access) || subject.space_of(access) != device::Space::Global) continue;
        const ptx::Value& address = address_operand(access);
        if (address.kind != ValueKind::Register || !forms.contains(address.index)) continue;
        const std::optional<Stepping> stepping = steps.of(address, id, at);
        gains.try_emplace(families.findLeader(address.index), true).first->second &=
            !diverges && stepping && stepping->step >= 0;
      }
    }
  }
  std::erase_if(forms, [&](const auto& each) { return !gains[families.findLeader(each.first)]; });
}

ptx::Instruction make_wide_sum(Type index_type) {
  static const auto& mnemonics = *[] {
    auto* made = new std::map<Type, ptx::Mnemonic>;
    for (const auto& [type, text] : {std::pair(Type::S32, "mad.wide.s32"), {Type::U32, "mad.wide.u32"}}) {
      ptx::Mnemonic& mnemonic =
          (*made)[type] = {.text = text, .types = {type}, .modifiers = {ptx::Modifier::Wide}};
      mnemonic.modifier_set.set(static_cast<size_t>(ptx::Modifier::Wide));
    }
    return made;
  }();
  return {.opcode = Opcode::Mad, .mnemonic = &mnemonics.at(index_type)};
}

class Splitter {
 public:
  Splitter(Subject& subject, Graph& graph, const Forms& forms) : graph_(graph), forms_(forms) {
    for (const auto& [reg, form] : forms)
      parts_[reg] = {subject.add_register(Type::B64), subject.add_register(Type::B32)};
  }

  void rewrite(BasicBlock& block) {
    std::set<RegisterId> joined;
    for (const Node& node : std::exchange(block.nodes, {})) {
      const auto add = [&](ptx::Instruction instruction) {
        block.nodes.push_back({graph_.adopt(std::move(instruction)), node.index});
      };
      if (form_written_by(node, forms_) != nullptr) {
        std::ranges::for_each(write_parts(*node.instruction), add);
        joined.erase(node.instruction->values[0].index);
        continue;
      }
      node.for_each_use([&](RegisterId reg) {
        if (forms_.contains(reg) && joined.insert(reg).second) add(join(reg));
      });
      block.nodes.push_back(node);
    }
  }

 private:
  struct Parts {
    RegisterId base;
    RegisterId index;
  };

  [[nodiscard]] std::vector<ptx::Instruction> write_parts(const ptx::Instruction& instruction) const {
    const Parts& to = parts_.at(instruction.values[0].index);
    if (starts_from_index(instruction)) {
      ptx::Instruction base = make_copy(to.base, to.base, Type::B64);
      base.values[1] = instruction.opcode == Opcode::Mad
                           ? instruction.values[3]
                           : ptx::Value{.kind = ValueKind::Immediate, .type = Type::B64};
      return {base, make_copy(to.index, instruction.values[1].index, Type::B32)};
    }
    const size_t source = formed_source(instruction, forms_);
    const Parts& from = parts_.at(instruction.values[source].index);
    ptx::Instruction base = instruction;
    base.values[0].index = to.base;
    base.values[source].index = from.base;
    if (from.index == to.index) return {base};
    return {base, make_copy(to.index, from.index, Type::B32)};
  }

  [[nodiscard]] ptx::Instruction join(RegisterId reg) const {
    const auto [index_type, shift] = forms_.at(reg);
    const Type wide = ptx::is_signed(index_type) ? Type::S64 : Type::U64;
    ptx::Instruction sum = make_wide_sum(index_type);
    set_operands(sum, {written({.kind = ValueKind::Register, .type = wide, .index = reg}),
                       {.kind = ValueKind::Register, .type = index_type, .index = parts_.at(reg).index},
                       {.kind = ValueKind::Immediate, .type = index_type, .bits = uint64_t{1} << shift},
                       {.kind = ValueKind::Register, .type = wide, .index = parts_.at(reg).base}});
    return sum;
  }

  Graph& graph_;
  const Forms& forms_;
  std::map<RegisterId, Parts> parts_;
};

}  // namespace

void split_row_pointers(Subject& subject, Graph& graph) {
  if (find_innermost_loops(graph).empty()) return;
  find_live_registers(graph, subject.registers.size());
  Forms forms = find_forms(subject, graph, Shapes::of_converged_warp(Shapes(subject, graph), graph));
  keep_row_pointers(subject, graph, forms);
  Splitter splitter(subject, graph, forms);
  for (BasicBlock& block : graph.blocks) {
    splitter.rewrite(block);
    block.forget_analyses();
  }
}

}  // namespace heddle::jit
