#include "check/instrument/instrument.h"

#include <algorithm>
#include <bit>

#include "check/instrument/flow.h"
#include "check/instrument/propagation.h"
#include "check/openmp.h"
#include "check/shadow/taint.h"
#include "jit/analysis/rewrite.h"

namespace heddle::check {
namespace {

using ptx::Instruction;
using ptx::Modifier;
using ptx::Opcode;
using ptx::Value;
using Role = Site::Role;

Scope scope_of(const Instruction& instruction) {
  if (instruction.has(Modifier::Cta)) return Scope::Block;
  if (instruction.has(Modifier::Cluster)) return Scope::Cluster;
  return instruction.has_any({Modifier::Sys, Modifier::Volatile}) ? Scope::System : Scope::Gpu;
}

Strength strength_of(const Instruction& instruction) {
  if (instruction.opcode == Opcode::Atom || instruction.opcode == Opcode::Red ||
      instruction.has_any({Modifier::Relaxed, Modifier::Acquire, Modifier::Release})) {
    return Strength::Atomic;
  }
  return instruction.has(Modifier::Volatile) ? Strength::Volatile : Strength::Weak;
}

device::Space space_of(const Instruction& instruction) {
  if (instruction.space() == ptx::Space::Generic) return device::Space::Generic;
  return instruction.space() == ptx::Space::Shared ? device::Space::Shared : device::Space::Global;
}

class Pass {
 public:
  Pass(ptx::Function& function, const jit::Setting& setting, const Arguments& arguments)
      : function_(function),
        subject_{setting.module, function, setting.kernel, setting.locals, setting.block},
        provenance_(setting.module, function, arguments),
        flow_(setting.module, function),
        writer_(function),
        taints_(subject_, writer_),
        is_of_runtime_(is_of_openmp_runtime(function.name) &&
                       uses_openmp_runtime(setting.module, setting.kernel)) {}

  std::vector<Site> run() {
    writer_.at = function_.body.data();
    taints_.clear_all();
    if (!subject_.locals.offsets.empty()) add(jit::make_probe(*writer_.at, {}), {.role = Role::Entry});
    std::vector<uint32_t> starts;
    for (index_ = 0; index_ < function_.body.size(); ++index_) {
      writer_.at = &function_.body[index_];
      starts.push_back(writer_.body.size());
      first_probe_ = sites_.size();
      visit(*writer_.at);
    }
    sites_.resize(writer_.body.size());
    jit::replace_body(function_, std::move(writer_.body), starts);
    return std::move(sites_);
  }

 private:
  void visit(const Instruction& instruction) {
    if (instruction.opcode == Opcode::Hint) return keep(instruction, {});
    check_uses(instruction);
    const Site site = describe(instruction);
    switch (instruction.opcode) {
      case Opcode::Ld: return visit_load(instruction, site);
      case Opcode::St: return visit_store(instruction, site);
      case Opcode::Atom:
      case Opcode::Red:
      case Opcode::Shfl:
      case Opcode::Redux: return visit_with_taints(instruction, site);
      case Opcode::Fence: probe(Role::Fence, site, {}); return keep(instruction, site);
      case Opcode::Bra:
        if (last_barrier_ && instruction.values[0].index <= *last_barrier_) probe(Role::Turn, site, {});
        return keep(instruction, site);
      case Opcode::BarSync:
        if (site.is_aligned && !instruction.has_operand(1)) last_barrier_ = index_;
        return keep(instruction, site);
      case Opcode::ClusterWait: keep(instruction, site); return probe(Role::AfterClusterWait, site, {});
      default: taints_.propagate(instruction); return keep(instruction, site);
    }
  }

  [[nodiscard]] Site describe(const Instruction& instruction) const {
    Site site{.traits = {.strength = strength_of(instruction), .scope = scope_of(instruction)},
              .space = space_of(instruction),
              .acquires = instruction.has_any({Modifier::Acquire, Modifier::AcqRel}),
              .releases = instruction.has_any({Modifier::Release, Modifier::AcqRel})};
    const std::string& text = instruction.mnemonic->text;
    site.is_aligned = text.starts_with("bar.") || text.find(".aligned") != std::string::npos;
    size_t count = 0;
    for (const ptx::Operand& operand : instruction.operands) {
      if (operand.is_address && count < site.sources.size())
        site.sources[count++] = provenance_.of(instruction.values[operand.first]);
    }
    const Opcode opcode = instruction.opcode;
    if (opcode != Opcode::Ld && opcode != Opcode::St && opcode != Opcode::Atom && opcode != Opcode::Red)
      return site;

    const auto data = instruction.operand(opcode == Opcode::Ld || opcode == Opcode::Atom ? 0 : 1);
    if (opcode == Opcode::Ld || opcode == Opcode::St) site.space = subject_.space_of(instruction);
    site.element_bytes = ptx::bytes_of(data[0].type);
    site.elements = data.size();
    site.is_signed = ptx::is_signed(data[0].type);
    Traits& traits = site.traits;
    if (is_of_runtime_ && !traits.is_strong()) traits.strength = Strength::Volatile;
    traits.size_shift = std::countr_zero(site.element_bytes * data.size());
    traits.writes = opcode != Opcode::Ld;
    traits.skips_l1 =
        traits.is_strong() || instruction.has_any({Modifier::CacheGlobal, Modifier::CacheVolatile});
    traits.stores_constant = opcode == Opcode::St && std::ranges::all_of(data, [&](const Value& value) {
                               return flow_.is_constant(value);
                             });
    if (traits.is_strong()) flow_.follow_result(index_, traits);
    // The loop of a compare-and-swap corrects whatever its first read got wrong.
    if (opcode == Opcode::Ld && !traits.is_strong() && flow_.is_guess(data[0]))
      traits.strength = Strength::Atomic;
    return site;
  }

  void check_uses(const Instruction& instruction) {
    // A guard on mere arithmetic is no branch.
    if (instruction.guard && instruction.opcode >= Opcode::Ld)
      check_use(*instruction.guard, Use::Branch, std::nullopt);
    for (const ptx::Operand& operand : instruction.operands) {
      if (operand.is_address) check_use(instruction.values[operand.first], Use::Address, instruction.guard);
    }
    if (instruction.opcode == Opcode::Call)
      check_use(instruction.operand(1)[0], Use::Address, instruction.guard);
  }

  void check_use(const Value& value, Use use, const std::optional<Value>& guard) {
    const Value taint = taints_.taint_of(value);
    if (Writer::is_zero(taint)) return;
    const Value is_undefined = writer_.is_at_least(taint, 1U << kTaintShift);
    Instruction check = jit::make_probe(*writer_.at, {taint});
    check.guard = guard ? writer_.both(is_undefined, *guard) : is_undefined;
    add(std::move(check), {.role = Role::Use, .use = use});
  }

  void visit_load(const Instruction& load, const Site& site) {
    const Value& address = jit::address_operand(load);
    if (!is_taint_source(subject_, load)) {
      taints_.propagate(load);
      if (site.space != device::Space::Param && !is_inside_variable(address, site))
        probe(Role::Load, site, {address});
      return keep(load, site);
    }
    std::vector<Value> results;
    for (const Value& value : jit::data_operand(load)) {
      const Value taint = taints_.taint_of(value);
      results.push_back(jit::written(Writer::is_zero(taint) ? Value{.type = ptx::Type::U32} : taint));
    }
    if (!site.traits.is_strong()) {
      results.insert(results.begin(), address);
      probe(Role::Load, site, results);
      return keep(load, site);
    }
    // What it has seen is known only afterwards, when the address may have been overwritten.
    probe(Role::BeforeStrongLoad, site, {address});
    keep(load, site);
    probe(Role::AfterStrongLoad, site, results);
  }

  [[nodiscard]] bool is_inside_variable(const Value& address, const Site& site) const {
    if (address.kind != ptx::ValueKind::Variable) return false;
    const uint64_t size = subject_.module.variables[address.index].size;
    return address.bits < size && site.traits.size() <= size - address.bits;
  }

  void visit_store(const Instruction& store, const Site& site) {
    std::vector<Value> values = {jit::address_operand(store)};
    for (const Value& value : jit::data_operand(store)) values.push_back(value);
    for (const Value& value : jit::data_operand(store)) values.push_back(taints_.taint_of(value));
    probe(Role::Store, site, values);
    keep(store, site);
  }

  // The last value stays last, since it may be a member mask.
  void visit_with_taints(Instruction instruction, Site site) {
    Value given = Writer::constant(0);
    const bool has_one_datum = instruction.opcode == Opcode::Red || instruction.opcode == Opcode::Redux;
    for (const Value& value : instruction.operand(has_one_datum ? 1 : 2))
      given = writer_.max(given, taints_.taint_of(value));
    const Value taken = writer_.new_word();
    if (instruction.guard) writer_.move(taken, Writer::constant(0), std::nullopt);

    const bool has_mask = instruction.has(Modifier::Sync);
    site.taints = instruction.values.size() - (has_mask ? 1 : 0);
    instruction.values.insert(instruction.values.begin() + site.taints, {given, jit::written(taken)});
    if (has_mask) instruction.operands.back().first += 2;
    instruction.operands.insert(instruction.operands.end() - (has_mask ? 1 : 0), {site.taints, 2});
    keep(instruction, site);
    if (instruction.opcode == Opcode::Red) return;
    for (const Value& value : instruction.operand(0)) {
      const Value taint = taints_.taint_of(value);
      if (!Writer::is_zero(taint)) writer_.move(taint, taken, instruction.guard);
    }
  }

  void probe(Role role, Site site, const std::vector<Value>& values) {
    Instruction made = jit::make_probe(*writer_.at, values);
    made.guard = writer_.at->guard;
    if (role == Role::Load || role == Role::Store || role == Role::BeforeStrongLoad)
      jit::mark_as_address(made, 0);
    site.role = role;
    site.subject = last_kept_;
    add(std::move(made), std::move(site));
  }

  // Adds the instruction itself, and makes it the subject of the probes around it.
  void keep(Instruction instruction, Site site) {
    last_kept_ = writer_.body.size();
    add(std::move(instruction), std::move(site));
    for (size_t index = first_probe_; index < sites_.size(); ++index) sites_[index].subject = last_kept_;
  }

  void add(Instruction instruction, Site site) {
    sites_.resize(writer_.body.size());
    sites_.push_back(std::move(site));
    writer_.body.push_back(std::move(instruction));
  }

  ptx::Function& function_;
  const jit::Subject subject_;
  const Provenance provenance_;
  const Flow flow_;
  Writer writer_;
  Propagation taints_;
  const bool is_of_runtime_;
  std::vector<Site> sites_;
  uint32_t index_ = 0;  // in the old body
  std::optional<uint32_t> last_barrier_;
  size_t first_probe_ = 0;
  uint32_t last_kept_ = 0;
};

}  // namespace

std::vector<Site> instrument(ptx::Function& function, const jit::Setting& setting,
                             const Arguments& arguments) {
  return Pass(function, setting, arguments).run();
}

}  // namespace heddle::check
