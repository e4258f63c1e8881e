#include "check/kernel/launch.h"

#include <fmt/core.h>

#include <algorithm>

#include "check/openmp.h"
#include "device/cluster.h"
#include "support/demangle.h"

namespace heddle::check {
namespace {

constexpr size_t kMostFindingsOfAnObject = 3;

bool is_in_library(std::string_view symbol) {
  return symbol.starts_with("_ZN3cub") || symbol.starts_with("_ZN6thrust");
}

// Leaves out the dimensions that the extent does not use.
std::string to_string(device::Dim3 index, device::Dim3 extent) {
  if (extent.z > 1) return fmt::format("({},{},{})", index.x, index.y, index.z);
  return extent.y > 1 ? fmt::format("({},{})", index.x, index.y) : std::to_string(index.x);
}

}  // namespace

CheckedKernel::CheckedKernel(const ptx::Module& code, const jit::KernelLayout& whole)
    : module(code),
      layout(whole),
      name(demangle(code.functions[whole.functions[0]].name)),
      is_of_library(is_in_library(code.functions[whole.functions[0]].name)),
      is_library_scan(is_of_library && whole.reach[whole.functions[0]] == jit::Reach::Grid),
      is_openmp(uses_openmp_runtime(code, whole)),
      arguments(code, whole),
      places(code) {
  for (const auto& [index, start] : layout.offsets) {
    const ptx::Variable& variable = module.variables[index];
    if (variable.space == ptx::Space::Shared)
      shared.push_back({index, start, static_cast<uint32_t>(variable.size), !variable.is_defined});
  }
  std::ranges::sort(shared, {},
                    [](const SharedVariable& each) { return std::pair(each.start, each.variable); });
}

bool CheckedKernel::is_in_runtime(PlaceId place) const {
  return is_openmp && is_in_openmp_runtime(places.frames(place));
}

Tally& CheckedKernel::note(Findings& findings, Symptom symptom, uint64_t object,
                           const std::function<report::Finding()>& make) {
  const std::lock_guard lock(mutex_);
  Tally*& tally = tallies_[symptom];
  std::vector<Tally*>& listed = by_object_[{symptom.kind, object}];
  if (tally == nullptr && listed.size() >= kMostFindingsOfAnObject) tally = listed.front();
  if (tally != nullptr) {
    ++*tally;
    return *tally;
  }
  report::Finding finding = make();
  finding.kind = symptom.kind;
  if (finding.kernel.empty()) finding.kernel = name;
  tally = &findings.add(std::move(finding));
  if (std::ranges::count(listed, tally) == 0) listed.push_back(tally);
  return *tally;
}

CheckedLaunch::CheckedLaunch(const device::Launch& launch, std::shared_ptr<CheckedKernel> checked,
                             ActivityPointer whose)
    : Actor(std::move(whose)),
      kernel(std::move(checked)),
      code_(launch.kernel),
      clusters_(device::cluster_grid(launch)),
      cluster_(launch.cluster),
      block_(launch.block) {}

std::string CheckedLaunch::describe_thread(uint64_t block, unsigned warp, unsigned lane) const {
  const device::Dim3 outer = clusters_.coordinates(block / cluster_size());
  const device::Dim3 inner = cluster_.coordinates(block % cluster_size());
  const device::Dim3 index{outer.x * cluster_.x + inner.x, outer.y * cluster_.y + inner.y,
                           outer.z * cluster_.z + inner.z};
  const device::Dim3 grid{clusters_.x * cluster_.x, clusters_.y * cluster_.y, clusters_.z * cluster_.z};
  return fmt::format("block {} thread {}", to_string(index, grid),
                     to_string(block_.coordinates(warp * device::kWarpSize + lane), block_));
}

report::Place CheckedLaunch::place(Cell cell, uint64_t block, device::Address address) const {
  const Traits of_cell = traits(cell);
  std::string actor = describe_thread(block, cell.warp, cell.lane_at(address, of_cell.size_shift));
  if (cell.has_company != 0) actor += " and others";
  return {describe_role(of_cell), std::move(actor), kernel->places.frames(cell.place)};
}

std::string describe_role(const Traits& traits) {
  if (traits.strength == Strength::Atomic) return traits.writes ? "atomic" : "atomic read";
  return std::string(traits.is_async ? "async " : "") + (traits.writes ? "write" : "read");
}

// A variable inside a function is named after the function too.
std::string source_name(const ptx::Variable& variable) {
  const std::string name = demangle(variable.name);
  const size_t scope = name.rfind("::");
  return scope != std::string::npos && name.find_first_of("<(", scope) == std::string::npos
             ? name.substr(scope + 2)
             : name;
}

}  // namespace heddle::check
