// Works out what an access that is in no object was meant for, and says so.
#include <fmt/core.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cstring>

#include "check/kernel/bounds.h"

namespace heddle::check {
namespace {

using device::Space;
using report::FindingKind;

// Below this, an address is a null pointer with an index.
constexpr Address kLowestPointer = Address{1} << 16;

bool host_can_read(Address address) {
  char byte = 0;
  const iovec to{&byte, 1};
  const iovec from{reinterpret_cast<void*>(address), 1};
  return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1;
}

// The first byte at fault.
int64_t offset_from(const Run& run, Address start, uint64_t size) {
  return static_cast<int64_t>(run.address - start < size ? size : run.address - start);
}

}  // namespace

report::Finding Bounds::describe(const WarpAccess& access, const Run& run, const std::string& where) const {
  const std::string role = describe_role(access.traits);
  report::Place launch = watch_.activity().place("launched");
  launch.is_at_fault = false;
  return {.summary = fmt::format("the {}-byte {} is {}", run.bytes, role, where),
          .places = {watch_.place(role, access.warp(), device::first_lane(run.lanes), access.place),
                     std::move(launch)}};
}

void Bounds::refuse(const WarpAccess& access, const Run& run) {
  has_refused = true;
  if (run.space == Space::Global) return refuse_global(access, run);
  Run own = run;
  if (run.space == Space::Shared && device::rank_of(run.address) < watch_.cluster->blocks().size())
    own.address = device::in_block(run.address, 0);
  own.address = static_cast<int32_t>(own.address);  // an index below zero has wrapped
  const SharedVariable* variable =
      run.space == Space::Shared ? nearest_shared(own.address, access.sources) : nullptr;
  watch_.report({FindingKind::OutOfBounds, access.place}, variable != nullptr ? variable->start : 0, [&] {
    Extent extent{};
    std::string name = "shared memory";
    std::string advice = "Check the index against the array's length.";
    if (run.space == Space::Local) {
      extent = local_extent(access, device::first_lane(run.lanes));
      name = "the thread's local arrays";
    } else if (variable != nullptr) {
      extent = extent_of(*variable);
      name = fmt::format("shared `{}`", source_name(watch_.kernel().module.variables[variable->variable]));
      if (variable->is_dynamic) advice = "Its size is the launch's third argument, which counts bytes.";
    }
    report::Finding finding =
        describe(access, run,
                 describe_offset(offset_from(own, extent.start, extent.size), extent.size,
                                 fmt::format("{} ({} bytes)", name, extent.size)));
    finding.advice = std::move(advice);
    return finding;
  });
}

// The allocation that the kernel's argument or the variable is in, if the address was made from just one.
std::shared_ptr<Region> Bounds::intended_region(const WarpAccess& access) const {
  if (access.sources.size() != 1) return nullptr;
  const auto [variable, offset] = access.sources[0];
  const device::Launch& launch = access.warp().block().launch();
  Address pointer = launch.kernel->symbols[variable];
  if (watch_.kernel().module.variables[variable].space == ptx::Space::Param) {
    const size_t start = size_t{watch_.kernel().layout.offsets.at(variable)} + offset;
    if (start + sizeof pointer > launch.parameters.size()) return nullptr;
    std::memcpy(&pointer, &launch.parameters[start], sizeof pointer);
  }
  return watch_.memory.find(pointer);
}

void Bounds::refuse_global(const WarpAccess& access, const Run& run) {
  const Symptom as_host_pointer{FindingKind::HostPointer, access.place};
  std::shared_ptr<Region> region = intended_region(access);
  if (region == nullptr) region = watch_.memory.find(run.address);
  if (region == nullptr && !watch_.memory.is_reserved(run.address) && host_can_read(run.address)) {
    return watch_.report(as_host_pointer, 0, [&] {
      report::Finding finding =
          describe(access, run, fmt::format("at {:#x}, which is the host's own memory", run.address));
      finding.advice =
          "A kernel cannot reach it. Copy the data to memory from cudaMalloc, or allocate it with "
          "cudaMallocManaged. A pointer inside a copied struct still points to the host.";
      return finding;
    });
  }
  if (region == nullptr) region = watch_.memory.nearest(run.address);
  const bool is_freed = region != nullptr && region->is_freed();
  const FindingKind kind = is_freed ? FindingKind::UseAfterFree : FindingKind::OutOfBounds;
  const bool is_one_of_many = region == nullptr || region->kind == Allocation::Kind::Heap;
  watch_.report({kind, access.place}, is_one_of_many ? 0 : region->address, [&] {
    if (region == nullptr) {
      const bool is_null = run.address < kLowestPointer;
      report::Finding finding =
          describe(access, run, fmt::format("at {:#x}, which is near no allocation", run.address));
      finding.advice = is_null ? "The pointer is null. Did its allocation fail, or come after it was passed?"
                               : "The pointer may never have been set.";
      return finding;
    }
    const int64_t offset = is_freed ? static_cast<int64_t>(run.address - region->address)
                                    : offset_from(run, region->address, region->size);
    report::Finding finding = describe(
        access, run,
        describe_offset(offset, region->size, region->describe()) + (is_freed ? ", which was freed" : ""));
    std::ranges::copy(region->places(), std::back_inserter(finding.places));
    finding.advice =
        is_freed ? "Free it only after the last work that uses it."
                 : "Check the index against the number of elements, and that the allocation counts bytes.";
    if (!is_freed && std::abs(offset) > INT32_MAX)
      finding.advice = "An index this far out has usually overflowed. Compute it in size_t.";
    return finding;
  });
}

}  // namespace heddle::check
