// What the checker keeps of a kernel, and of each of its launches.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "check/findings.h"
#include "check/instrument/provenance.h"
#include "check/kernel/places.h"
#include "check/shadow/actors.h"
#include "device/launch.h"
#include "jit/analysis/layout.h"

namespace heddle::check {

// A kind of finding at one or two places.
struct Symptom {
  report::FindingKind kind;
  PlaceId place = 0;
  PlaceId other = 0;

  auto operator<=>(const Symptom&) const = default;
};

// Where a variable is in shared memory. The dynamic ones have no size of their own.
struct SharedVariable {
  uint32_t variable;
  uint32_t start;
  uint32_t size;
  bool is_dynamic;
};

class CheckedKernel {
 public:
  CheckedKernel(const ptx::Module& code, const jit::KernelLayout& layout);

  // One bug shows at many lines, so after the first few findings on an object the rest are only counted.
  // This is thread-safe.
  Tally& note(Findings& findings, Symptom symptom, uint64_t object,
              const std::function<report::Finding()>& make);

  [[nodiscard]] bool is_in_runtime(PlaceId place) const;

  const ptx::Module& module;
  const jit::KernelLayout& layout;
  const std::string name;    // demangled
  const bool is_of_library;  // of CUB or Thrust
  // The scans of CUB and Thrust work in place. A block overwrites what others have read once their status
  // says so, with no fence: the status depends on those reads, which is enough on the card but not in the
  // memory model.
  const bool is_library_scan;
  const bool is_openmp;  // see openmp.h
  const Arguments arguments;
  Places places;
  std::vector<SharedVariable> shared;  // in order

 private:
  std::mutex mutex_;
  std::map<Symptom, Tally*> tallies_;
  std::map<std::pair<report::FindingKind, uint64_t>, std::vector<Tally*>> by_object_;
};

// Its blocks are numbered cluster by cluster.
class CheckedLaunch final : public Actor {
 public:
  CheckedLaunch(const device::Launch& launch, std::shared_ptr<CheckedKernel> checked, ActivityPointer whose);

  [[nodiscard]] bool is_kernel() const override { return true; }
  [[nodiscard]] Traits traits(Cell cell) const override { return kernel->places.traits(cell.place); }
  [[nodiscard]] report::Place place(Cell cell, uint64_t block, device::Address address) const override;
  // "block (0,0,0) thread (3,1,0)"
  [[nodiscard]] std::string describe_thread(uint64_t block, unsigned warp, unsigned lane) const;
  [[nodiscard]] uint64_t cluster_size() const { return cluster_.volume(); }

  const std::shared_ptr<CheckedKernel> kernel;

 private:
  std::shared_ptr<device::Kernel> code_;  // keeps the module
  device::Dim3 clusters_;
  device::Dim3 cluster_;
  device::Dim3 block_;
};

// "read", "atomic", "asynchronous write" and so on.
std::string describe_role(const Traits& traits);
// The name that the program gave a variable.
std::string source_name(const ptx::Variable& variable);

}  // namespace heddle::check
