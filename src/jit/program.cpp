#include "jit/program.h"

#include <cstring>
#include <map>
#include <mutex>

#include "jit/analysis/frame_plan.h"
#include "jit/kernel.h"
#include "ptx/runtime_calls.h"

namespace heddle::jit {
namespace {

constexpr device::Address kFunctionSpacing = 16;
// Above the windows of the state spaces, so that no load from a function's address succeeds.
std::atomic<device::Address> next_function_address = device::Address{0x8004} << 32;

// ptxas rematerialises and reorders, so an estimate is rough. It stays low enough for any block to launch,
// since no launch should fail on the strength of one.
uint32_t count_registers(const ptx::Function& kernel, const device::Spec& spec) {
  constexpr uint32_t kLeast = 8;
  if (kernel.card_registers) return *kernel.card_registers;
  Graph graph = build_graph(kernel);
  find_live_registers(graph, kernel.registers.size());
  return std::max(
      std::min(peak_live_words(kernel, graph), spec.registers_per_block / spec.max_threads_per_block),
      kLeast);
}

void note_runtime_calls(const ptx::Module& module, const KernelLayout& layout, Resources& resources) {
  using enum ptx::RuntimeCall;
  for (const uint32_t index : layout.functions) {
    const auto call = ptx::find_runtime_call(module.functions[index].name);
    if (!call || module.functions[index].is_defined) continue;
    resources.calls_runtime = true;
    resources.uses_heap |= call == Malloc;
    resources.launches_graphs |= call == GraphLaunch;
    resources.is_parent |= call != GraphLaunch && call != GraphSetConditional;
  }
}

}  // namespace

struct Program::State {
  struct Entry {
    KernelLayout layout;
    Resources resources;
    std::mutex compiling;
    std::map<std::tuple<uint32_t, uint32_t, uint32_t, bool, Instrumenter*>, std::unique_ptr<CompiledKernel>>
        variants;
  };

  Entry& entry(uint32_t kernel) {
    const std::lock_guard lock(mutex);
    if (const auto known = entries.find(kernel); known != entries.end()) return known->second;
    KernelLayout layout = lay_out_kernel(*module, kernel, spec);
    const uint32_t registers = count_registers(module->functions[kernel], spec);
    Entry& made = entries[kernel];
    made.resources = {layout.static_shared_bytes, layout.stack_bytes, registers, layout.uses_heap};
    note_runtime_calls(*module, layout, made.resources);
    made.layout = std::move(layout);
    return made;
  }

  std::shared_ptr<const ptx::Module> module;
  std::vector<device::Address> symbols;
  device::Spec spec;
  std::mutex mutex;
  std::map<uint32_t, Entry> entries;
  std::map<device::Address, uint64_t, std::greater<>> constant_sizes;
};

Program::Program(std::shared_ptr<const ptx::Module> module, std::vector<device::Address> addresses,
                 const device::Spec& spec)
    : state_(new State{std::move(module), std::move(addresses), spec}) {
  const size_t functions = state_->module->functions.size();
  const device::Address first = next_function_address.fetch_add(functions * kFunctionSpacing);
  for (size_t index = 0; index < functions; ++index)
    state_->symbols.push_back(first + index * kFunctionSpacing);
  for (size_t index = 0; index < state_->module->variables.size(); ++index) {
    const ptx::Variable& variable = state_->module->variables[index];
    if (variable.space == ptx::Space::Const) state_->constant_sizes[state_->symbols[index]] = variable.size;
  }
}

Program::~Program() = default;

const ptx::Module& Program::module() const { return *state_->module; }

std::span<const device::Address> Program::symbols() const { return state_->symbols; }

bool Program::is_constant(device::Address address) const {
  const auto below = state_->constant_sizes.lower_bound(address);
  return below != state_->constant_sizes.end() && address - below->first < below->second;
}

device::Address Program::function_address(uint32_t function) const {
  return state_->symbols[module().variables.size() + function];
}

std::optional<uint32_t> Program::function_at(device::Address address) const {
  const device::Address offset = address - function_address(0);
  if (offset % kFunctionSpacing != 0 || offset / kFunctionSpacing >= module().functions.size())
    return std::nullopt;
  return offset / kFunctionSpacing;
}

void Program::initialize(uint32_t variable, std::span<std::byte> bytes) const {
  const ptx::Variable& declared = module().variables[variable];
  std::ranges::copy(declared.initial_bytes, bytes.begin());
  for (const ptx::Relocation& relocation : declared.relocations) {
    const device::Address target = relocation.kind == ptx::ValueKind::Function
                                       ? function_address(relocation.target)
                                       : state_->symbols[relocation.target];
    const uint64_t value = (target + relocation.addend) >> 8 * relocation.first_byte;
    std::memcpy(&bytes[relocation.offset], &value, relocation.size);
  }
}

Resources Program::resources(uint32_t kernel) { return state_->entry(kernel).resources; }

std::shared_ptr<device::Kernel> Program::kernel(uint32_t kernel, device::Dim3 block, bool clustered,
                                                Instrumenter* instrumenter) {
  State::Entry& entry = state_->entry(kernel);
  const std::lock_guard lock(entry.compiling);
  std::unique_ptr<CompiledKernel>& variant =
      entry.variants[{block.x, block.y, block.z, clustered, instrumenter}];
  if (variant == nullptr)
    variant = std::make_unique<CompiledKernel>(*this, entry.layout, block, clustered, instrumenter);
  return {shared_from_this(), variant.get()};
}

}  // namespace heddle::jit
