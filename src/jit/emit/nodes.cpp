#include "jit/emit/nodes.h"

#include "jit/emit/atomics.h"
#include "jit/emit/collective.h"
#include "jit/emit/loads.h"
#include "jit/emit/operation.h"
#include "jit/emit/ramp.h"
#include "jit/emit/stores.h"
#include "jit/emit/verdict.h"

namespace heddle::jit {
namespace {

using llvm::Value;
using ptx::Instruction;
using ptx::Modifier;
using ptx::Opcode;

// A longer queue would gain nothing, and LLVM's time grows faster than a basic block does.
constexpr size_t kLongestQueue = 256;

std::vector<Held> fetch_sources(Registers& registers) {
  std::vector<Held> sources;
  for (const ptx::Value& value : registers.node().instruction->values) {
    if (!value.is_destination) sources.push_back(registers.fetch(value));
  }
  return sources;
}

// A result that may overflow has that from one source: one that may already, or a narrow one that it widens.
Value* find_headroom(Registers& registers, const std::vector<Held>& sources, unsigned row) {
  Builder& ir = registers.code.ir;
  const Instruction& instruction = *registers.node().instruction;
  const NodeShapes& shapes = registers.shapes(registers.position);
  for (size_t i = 1; i < shapes.size(); ++i) {
    if (shapes[i].overflow) return std::get<Scalars>(sources[i - 1]).headroom[row];
  }
  const size_t narrow = shapes[1].is_flat() ? 2 : 1;
  const ptx::Value& value = instruction.values[narrow];
  Value* base = registers.adjust(value, std::get<Scalars>(sources[narrow - 1]).base[row]);
  const uint32_t lowest = ptx::is_signed(value.type) ? 0x80000000 : 0;
  return ir.CreateXor(base, std::ranges::max(*shapes[narrow].pattern) > 0 ? ~lowest : lowest);
}

void emit_on_scalars(Registers& registers, const std::vector<Held>& sources) {
  const Instruction& instruction = *registers.node().instruction;
  const NodeShapes& shapes = registers.shapes(registers.position);
  const Subject& subject = registers.plan.subject;
  const Shape any_rows{.by_row = std::ranges::any_of(shapes, &Shape::by_row)};
  std::array<Values, kMaxRows> results;
  for_each_row(subject, any_rows, [&](unsigned row) {
    Values bases;
    for (const Held& source : sources) bases.push_back(std::get<Scalars>(source).base[row]);
    results[row] = lower_node(registers, instruction, bases);
    return results[row][0];
  });
  for (size_t i = 0; i < shapes.size(); ++i) {
    if (!instruction.values[i].is_destination) continue;
    Scalars result{shapes[i],
                   for_each_row(subject, shapes[i], [&](unsigned row) { return results[row][i]; })};
    if (shapes[i].overflow) {
      result.headroom = for_each_row(subject, shapes[i],
                                     [&](unsigned row) { return find_headroom(registers, sources, row); });
    }
    registers.define(i, result);
  }
}

// Logic on predicates works on all their lanes at once.
void emit_on_masks(Registers& registers) {
  const Instruction& instruction = *registers.node().instruction;
  Lowering lowering{registers.code.ir, instruction};
  for (const ptx::Value& value : instruction.values)
    lowering.values.push_back(value.is_destination ? nullptr : registers.mask_of(value));
  lower_inline(lowering);
  registers.define(0, Masked{lowering.values[0]});
}

void emit_on_strips(Registers& registers, std::vector<Held> sources) {
  const Instruction& instruction = *registers.node().instruction;
  const Queued first =
      registers.queue.add(std::move(sources), [&registers, &instruction](Strip, const Values& values) {
        return lower_node(registers, instruction, values);
      });
  for (uint32_t i = 0; i < instruction.values.size(); ++i) registers.define(i, Queued{first.step, i});
}

// Each element is a move of its own, since they may differ in shape.
void emit_copies(Registers& registers, const std::vector<Held>& sources) {
  const Instruction& instruction = *registers.node().instruction;
  const NodeShapes& shapes = registers.shapes(registers.position);
  std::vector<Held> results;
  for (size_t i = 0; i < sources.size(); ++i) {
    const ptx::Value& source = instruction.values[sources.size() + i];
    if (shapes[i].is_varying) {
      results.emplace_back(registers.queue.add({sources[i]}, [&registers, &source](Strip, const Values& v) {
        return Values{registers.adjust(source, v[0])};
      }));
      continue;
    }
    const auto& kept = std::get<Scalars>(sources[i]);
    const auto adjusted = [&](unsigned row) { return registers.adjust(source, kept.base[row]); };
    results.emplace_back(
        Scalars{shapes[i], for_each_row(registers.plan.subject, shapes[i], adjusted), kept.headroom});
  }
  for (size_t i = 0; i < results.size(); ++i) registers.define(i, results[i]);
}

void emit_inline(Registers& registers) {
  const Instruction& instruction = *registers.node().instruction;
  if (instruction.opcode == Opcode::CreatePolicy) {  // caches are not modelled, so a policy says nothing
    return registers.define(0, uniform_scalars(registers.code.ir.getInt64(0)));
  }
  std::vector<Held> sources = fetch_sources(registers);
  const bool has_queued =
      std::ranges::any_of(sources, [](const Held& each) { return std::holds_alternative<Queued>(each); });
  const std::optional<Verdict> verdict = find_verdict(registers, sources);
  if (is_elementwise_move(instruction)) {
    emit_copies(registers, sources);
  } else if (!registers.shapes(registers.position)[0].is_varying) {
    emit_on_scalars(registers, sources);
  } else if (Value* lanes = compare_with_ramp(registers, sources)) {
    registers.define(0, Masked{lanes});
  } else if (instruction.type() == ptx::Type::Pred && !has_queued) {
    emit_on_masks(registers);
  } else {
    emit_on_strips(registers, std::move(sources));
  }
  if (verdict) registers.note_verdict(*verdict);
}

// A block runs on one host thread at a time, so only wider scopes need the host's fences.
void emit_fence(Registers& registers) {
  const Instruction& fence = *registers.node().instruction;
  registers.flush();
  if (fence.has_any({Modifier::Cta, Modifier::Cluster, Modifier::Proxy})) return;
  const bool is_light = fence.has_any({Modifier::AcqRel, Modifier::Acquire, Modifier::Release});
  registers.code.ir.CreateFence(is_light ? llvm::AtomicOrdering::AcquireRelease
                                         : llvm::AtomicOrdering::SequentiallyConsistent);
}

}  // namespace

Values lower_node(Registers& registers, const Instruction& instruction, const Values& sources,
                  Lowering::Escape escape) {
  Lowering lowering{.ir = registers.code.ir, .instruction = instruction, .escape_if = escape};
  const auto* source = sources.begin();
  for (const ptx::Value& value : instruction.values) {
    lowering.values.push_back(value.is_destination ? nullptr : registers.adjust(value, *source++));
  }
  const ptx::Value& first = instruction.values[0];
  lowering.nan_bits_matter =
      first.kind == ptx::ValueKind::Register && registers.plan.nan_bits_matter[first.index];
  if (instruction.opcode == Opcode::Isspacep) {
    Code& code = registers.code;
    lowering.shared_window = code.load_fixed(
        code.ir.getInt32Ty(), code.at(code.block, offsetof(device::BlockState, shared_window)));
  }
  lower_inline(lowering);
  for (size_t i = 0; i < instruction.values.size(); ++i) {
    if (instruction.values[i].is_destination)
      lowering.values[i] = registers.widen(instruction.values[i], lowering.values[i]);
  }
  return lowering.values;
}

Value* emit_nodes(Registers& registers, const Precomputed& precomputed) {
  const std::vector<Node>& nodes = registers.block.nodes;
  LoadEmitter loads(registers);
  for (size_t& position = registers.position; position < nodes.size(); ++position) {
    const Node& node = nodes[position];
    if (registers.queue.size() >= kLongestQueue) registers.flush();
    if (const auto found = precomputed.find(position); found != precomputed.end()) {
      for (const auto& [value, slot] : found->second) registers.define(value, slot);
      continue;
    }
    if (node.operation && try_inline_collective(registers)) continue;
    if (position + 1 == nodes.size() && registers.block.ending == BasicBlock::Ending::Suspend)
      return emit_operation(registers, true);
    if (const auto reduction = reduction_of(registers.plan.subject, *node.instruction)) {
      emit_atomic(registers, *reduction);
    } else if (node.operation) {
      emit_operation(registers, false);
    } else if (node.instruction->opcode == Opcode::Ld) {
      loads.emit();
    } else if (node.instruction->opcode == Opcode::St) {
      emit_store(registers);
    } else if (node.instruction->opcode == Opcode::Fence) {
      emit_fence(registers);
    } else {
      emit_inline(registers);
    }
  }
  registers.flush();
  return registers.code.ir.getFalse();
}

}  // namespace heddle::jit
