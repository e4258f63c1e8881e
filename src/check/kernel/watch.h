// What all the checks of one cluster share: whose it is, and how to report.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>

#include "check/instrument/instrument.h"
#include "check/kernel/launch.h"
#include "check/shadow/memory.h"
#include "device/cluster.h"

namespace heddle::check {

class Watch {
 public:
  Watch(Memory& all, Findings& into) : memory(all), findings(into) {}

  // Returns whether the cluster is of another launch than the last.
  bool start(device::Cluster& next, const Serials& of_launch);

  // Of the instruction that a site is for. A site has at most one set of traits that reads, and one that
  // writes.
  PlaceId place_of(const device::Split& split, const Site& site, const Traits& traits) {
    auto key = reinterpret_cast<uint64_t>(&site) + (traits.writes ? 1 : 0) + (traits.is_strong() ? 2 : 0);
    for (size_t level = 0; level + 1 < split.depth; ++level)
      key = (key ^ split.calls[level].call_instruction) * kMixer;
    auto& [known, id] = recent_places_[key * kMixer >> 56];
    if (known != key) id = kernel().places.intern(split, site.subject, traits);
    known = key;
    return id;
  }

  // The block's number in the launch.
  [[nodiscard]] uint64_t number_of(unsigned rank) const {
    return cluster->index() * launch->cluster_size() + rank;
  }
  [[nodiscard]] report::Place place(std::string role, const device::Warp& warp, unsigned lane,
                                    PlaceId id) const {
    return {std::move(role), launch->describe_thread(number_of(warp.block().rank()), warp.index(), lane),
            kernel().places.frames(id)};
  }

  // Makes the finding only if it is new.
  template <class Make>
  void report(Symptom symptom, uint64_t object, Make make) {
    if (const auto known = tallies_.find(symptom); known != tallies_.end()) {
      ++*known->second;
    } else {
      tallies_[symptom] = &kernel().note(findings, symptom, object, [&] { return with_launch(make()); });
    }
  }

  [[nodiscard]] CheckedKernel& kernel() const { return *launch->kernel; }
  [[nodiscard]] const Activity& activity() const { return *launch->activity; }

  Memory& memory;
  Findings& findings;
  device::Cluster* cluster = nullptr;
  const CheckedLaunch* launch = nullptr;
  Serials serials;  // of the launch

 private:
  static constexpr uint64_t kMixer = 0x9e3779b97f4a7c15;

  [[nodiscard]] report::Finding with_launch(report::Finding finding) const;

  std::array<std::pair<uint64_t, PlaceId>, 256> recent_places_{};
  std::map<Symptom, Tally*> tallies_;
};

// The site of an instruction in the function that a split is running.
const Site& site_at(const device::Split& split, uint32_t instruction);
const ptx::Instruction& instruction_at(const device::Split& split, uint32_t instruction);

}  // namespace heddle::check
