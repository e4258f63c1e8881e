#include "jit/emit/lane_turn.h"

#include "jit/emit/lane_array.h"
#include "jit/emit/lane_atomic.h"
#include "jit/emit/lane_runtime.h"
#include "jit/emit/nodes.h"

namespace heddle::jit {

using llvm::Value;
using ptx::Opcode;
using ptx::ValueKind;

namespace {

// As Code::if_likely, for ways that give values.
Values choose_likely(Code& code, Value* condition, llvm::function_ref<Values()> likely,
                     llvm::function_ref<Values()> rare) {
  std::vector<std::pair<Values, llvm::BasicBlock*>> ways;
  const auto take = [&](llvm::function_ref<Values()> way) {
    const Values values = way();
    ways.emplace_back(values, code.ir.GetInsertBlock());
  };
  code.if_likely(condition, [&] { take(likely); }, [&] { take(rare); });
  if (ways.size() == 1) return ways[0].first;
  Values chosen;
  for (size_t i = 0; i < ways[0].first.size(); ++i) {
    llvm::PHINode* phi = code.ir.CreatePHI(ways[0].first[i]->getType(), 2);
    for (const auto& [values, from] : ways) phi->addIncoming(values[i], from);
    chosen.push_back(phi);
  }
  return chosen;
}

}  // namespace

bool suits_one_lane(const Subject& subject, const Node& node) {
  const ptx::Instruction& instruction = *node.instruction;
  if (std::ranges::count(instruction.values, ValueKind::Special, &ptx::Value::kind) != 0) return false;
  if (!is_access(instruction))
    return !node.operation && instruction.opcode != Opcode::Fence &&
           instruction.opcode != Opcode::CreatePolicy;
  if (node.guard || subject.space_of(instruction) != device::Space::Global) return false;
  if (instruction.opcode == Opcode::Ld || instruction.opcode == Opcode::St)
    return !node.operation && !is_strong_access(instruction);
  return is_host_atomic(instruction);
}

bool changes_memory(const Node& node) {
  return is_access(*node.instruction) && node.instruction->opcode != Opcode::Ld;
}

bool is_gather(const Plan& plan, BlockId id, size_t at) {
  const ptx::Instruction& access = *plan.graph.blocks[id].nodes[at].instruction;
  return is_access(access) && plan.shapes_in(Version::Converged)
                                  .of_block(id)[at][&address_operand(access) - access.values.data()]
                                  .is_varying;
}

Turn::Turn(const LaneLoop& lanes, BlockId id, llvm::BasicBlock* give_up, Input input, Shortcut shortcut)
    : lanes_(lanes),
      registers_(lanes.registers),
      ir_(registers_.code.ir),
      block_(registers_.plan.graph.blocks[id]),
      nodes_(block_.nodes),
      give_up_(give_up),
      input_(std::move(input)),
      shortcut_(std::move(shortcut)),
      results_(nodes_.size()),
      taken_(nodes_.size()) {}

void Turn::access_memory() {
  for (size_t at = 0; at < nodes_.size(); ++at) {
    const Opcode opcode = nodes_[at].instruction->opcode;
    if (nodes_[at].operation) {
      update(at);
    } else if (opcode == Opcode::St) {
      store(at);
    } else if (opcode == Opcode::Ld) {
      results_of(at);
    }
  }
}

Value* Turn::read(const ptx::Value& source, size_t end) {
  for (size_t at = end; source.kind == ValueKind::Register && at-- > 0;) {
    const std::vector<ptx::Value>& values = nodes_[at].instruction->values;
    for (size_t i = values.size(); i-- > 0;) {
      if (nodes_[at].writes(values[i]) && values[i].index == source.index) return results_of(at)[i];
    }
  }
  return input_(source);
}

const Values& Turn::results_of(size_t at) {
  if (!results_[at].empty()) return results_[at];
  const ptx::Instruction& instruction = *nodes_[at].instruction;
  if (instruction.opcode == Opcode::Ld) {
    load_group(at);
    return results_[at];
  }
  Values sources;
  for (const ptx::Value& value : instruction.values) {
    if (!value.is_destination) sources.push_back(read(value, at));
  }
  Values results;
  if (is_elementwise_move(instruction)) {
    for (size_t i = 0; i < sources.size(); ++i)
      results.push_back(registers_.adjust(instruction.values[sources.size() + i], sources[i]));
  } else {
    const auto escape = [this](Value* condition) { give_up_if(condition); };
    results = nodes_[at].guard || give_up_ == nullptr ? lower_node(registers_, instruction, sources)
                                                      : lower_node(registers_, instruction, sources, escape);
  }
  if (const std::optional<ptx::Value>& guard = nodes_[at].guard) {
    Value* is_set = registers_.adjust(*guard, read(*guard, at));
    for (size_t i = 0; i < results.size(); ++i) {
      if (nodes_[at].writes(instruction.values[i]))
        results[i] = ir_.CreateSelect(is_set, results[i], read(instruction.values[i], at));
    }
  }
  return results_[at] = results;
}

Checked Turn::check(const AccessGroup& group) {
  if (const std::optional<Checked> quick = shortcut_ ? shortcut_(group) : std::nullopt) return *quick;
  Value* base = read(group.base, group.members[0]);
  if (const std::optional<ArrayPlace> place = find_array(lanes_, group.site, base))
    return check_element(lanes_, *place);
  // A call of the runtime may fill the window.
  const auto window = give_up_ == nullptr ? std::nullopt : lanes_.loop.beforehand([&] {
    return prepare_window(registers_.code, group.site);
  });
  const Checked checked = window ? window->check(ir_, ir_.CreateZExt(base, ir_.getInt64Ty()))
                                 : check_run(registers_, group, uniform_scalars(base), 0, group.site.extent);
  prefetch_for_next_warp(registers_.code, checked.host);
  return checked;
}

void Turn::give_up_if(Value* condition) {
  registers_.code.leave_if(condition, [&] { ir_.CreateBr(give_up_); }, Odds::Rare);
}

void Turn::load_group(size_t first) {
  Code& code = registers_.code;
  const AccessGroup group = find_access_group(registers_.plan, block_, first, Scalars{}, taken_);
  const Checked checked = check(group);
  const auto load_quickly = [&] {
    Values elements;
    for (const AccessPart& part : group.parts) {
      for (int64_t i = 0; i < part.elements; ++i) {
        elements.push_back(
            code.load(ir_.getIntNTy(8 * part.element_bytes),
                      code.at(checked.host, part.offset - group.site.lowest + i * part.element_bytes)));
      }
    }
    return elements;
  };
  Values elements;
  if (give_up_ != nullptr) {
    give_up_if(ir_.CreateNot(checked.is_valid));
    elements = load_quickly();
  } else {
    Value* address = read(group.base, first);
    elements = choose_likely(code, checked.is_valid, load_quickly,
                             [&] { return load_slowly(lanes_, group, address); });
  }
  const auto* element = elements.begin();
  for (size_t index = 0; index < group.parts.size(); ++index) {
    const size_t at = group.members[index];
    taken_[at] = true;
    for (size_t i = 0; i < group.parts[index].elements; ++i)
      results_[at].push_back(registers_.widen(nodes_[at].instruction->values[i], *element++));
  }
}

void Turn::store(size_t at) {
  Code& code = registers_.code;
  const AccessGroup group = find_access_group(registers_.plan, block_, at, Scalars{});
  const int64_t bytes = group.parts[0].element_bytes;
  Values data;
  for (const ptx::Value& value : data_operand(*nodes_[at].instruction))
    data.push_back(ir_.CreateTrunc(registers_.adjust(value, read(value, at)), ir_.getIntNTy(8 * bytes)));
  Value* address = read(group.base, at);
  const Checked checked = check(group);
  code.if_likely(
      checked.is_valid,
      [&] {
        for (int64_t i = 0; i < std::ssize(data); ++i) {
          auto* cast = llvm::dyn_cast<llvm::BitCastInst>(data[i]);  // a float need not leave its register
          code.store(cast != nullptr ? cast->getOperand(0) : data[i], code.at(checked.host, i * bytes));
        }
      },
      [&] { store_slowly(lanes_, group, address, data); });
}

void Turn::update(size_t at) {
  const ptx::Instruction& atomic = *nodes_[at].instruction;
  Values sources;
  for (const ptx::Value& value : atomic.values) {
    if (!value.is_destination) sources.push_back(registers_.adjust(value, read(value, at)));
  }
  AccessGroup group = find_access_group(registers_.plan, block_, at, Scalars{});
  group.site.window = AccessSite::kNoWindow;  // an operation would not fill it
  const Checked checked = check(group);
  const auto update_quickly = [&] {
    return Values{
        emit_host_atomic(registers_.code, atomic, checked.host, llvm::ArrayRef(sources).drop_front())};
  };
  Value* old = choose_likely(registers_.code, checked.is_valid, update_quickly,
                             [&] { return Values{update_slowly(lanes_, nodes_[at], sources)}; })[0];
  if (atomic.opcode == Opcode::Atom) results_[at] = {registers_.widen(atomic.values[0], old)};
}

void prefetch_for_next_warp(Code& code, Value* host) {
  constexpr int64_t kBytesAhead = 3072;
  emit_prefetch(code.ir, code.at(host, kBytesAhead));
}

}  // namespace heddle::jit
