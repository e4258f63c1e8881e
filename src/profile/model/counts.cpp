#include "profile/model/counts.h"

#include "report/sources.h"

namespace heddle::profile::model {
namespace {

using report::AccessCost;
using report::LineProfile;

void add(AccessCost& sum, const OperationTally::Cost& cost, double scale) {
  sum.requests += static_cast<double>(cost.requests) * scale;
  sum.actual += static_cast<double>(cost.actual) * scale;
  sum.ideal += static_cast<double>(cost.ideal) * scale;
}

class Adder {
 public:
  explicit Adder(double scale) : scale_(scale) {}

  void add_function(const Tally& tally) {
    const std::vector<Segment>& segments = tally.code.segments;
    waste_.clear();
    for (uint32_t id = 0; id < segments.size(); ++id) {
      const uint32_t rolled = segments[id].rolled;
      const SegmentTally& whole = tally.segments[rolled];
      if (whole.recorded == 0) continue;
      const uint32_t unrolled = segments[rolled].unrolled;
      const uint64_t timed =
          whole.timed + (unrolled != rolled ? tally.segments[unrolled].timed * kUnrolling : 0);
      // Turns that were only skimmed are taken to be like those that were timed.
      const double all = scale_ * static_cast<double>(whole.recorded);
      const double scale = timed > 0 ? all / static_cast<double>(timed) : 0;
      const double runs =
          timed == 0 && id == rolled ? all : static_cast<double>(tally.segments[id].timed) * scale;
      const double lanes = static_cast<double>(whole.recorded_lanes) / static_cast<double>(whole.recorded);
      for (uint32_t index = segments[id].first; runs > 0 && index < segments[id].end; ++index)
        add_operation(tally, index, runs, lanes, scale);
    }
    for (const auto& [instruction, example] : tally.examples) {
      consider(tally, instruction, waste_[instruction].global, worst_global_, counts_.worst_global);
      consider(tally, instruction, waste_[instruction].shared, worst_shared_, counts_.worst_shared);
    }
  }

  Counts finish() && {
    for (auto& [place, line] : lines_) counts_.lines.push_back(std::move(line));
    return std::move(counts_);
  }

 private:
  struct Waste {
    double global = 0;
    double shared = 0;
  };

  bool is_users(const std::string& file) {
    const auto [known, is_new] = users_files_.try_emplace(file);
    if (is_new) known->second = report::is_users_file(file);
    return known->second;
  }

  // The innermost of the user's lines that an instruction was inlined into.
  LineProfile& line_of(const Analysis& analysis, uint32_t index) {
    const ptx::Instruction& instruction = analysis.function.body[index];
    const ptx::Module& module = analysis.module;
    const ptx::Location* location = &module.locations[instruction.location];
    while (location->inlined_at != 0 && !is_users(module.files[location->file]))
      location = &module.locations[location->inlined_at];
    const bool is_known = instruction.location != 0;
    const std::string_view file =
        is_known ? std::string_view(module.files[location->file]) : std::string_view();
    const uint32_t number = is_known ? location->line : instruction.line;
    const auto [entry, is_new] = lines_.try_emplace({file, number});
    if (is_new) entry->second = {.file = std::string(file), .line = number};
    return entry->second;
  }

  void add_operation(const Tally& tally, uint32_t index, double runs, double lanes, double scale) {
    const Operation& operation = tally.code.operations[index];
    const Origin& origin = tally.code.origins[index];
    const OperationTally& counted = tally.operations[index];
    LineProfile& line = line_of(tally.analysis, origin.instruction);
    line.instructions += runs;
    line.lane_instructions += runs * lanes;
    if (operation.pipe == Pipe::Fp64) line.fp64_instructions += runs;
    if (origin.is_division) line.division_instructions += runs;
    counts_.instructions += runs;
    counts_.lane_instructions += runs * lanes;
    counts_.arithmetic[static_cast<size_t>(origin.precision)] += runs * lanes * origin.arithmetic;
    for (size_t reason = 0; reason < report::kStalls; ++reason) {
      const double cycles = static_cast<Stall>(reason) == Stall::Selected
                                ? runs
                                : static_cast<double>(counted.stalls[reason]) * scale;
      line.stalls[reason] += cycles;
      counts_.stalls[reason] += cycles;
    }
    if (operation.pipe != Pipe::Memory) return;
    counts_.memory_instructions += runs;
    const ptx::Instruction& instruction = tally.analysis.function.body[origin.instruction];
    if (instruction.space() == ptx::Space::Shared && instruction.opcode == ptx::Opcode::Ld)
      counts_.shared_load_instructions += runs;
    if (instruction.space() == ptx::Space::Shared && instruction.opcode == ptx::Opcode::St)
      counts_.shared_store_instructions += runs;
    add_costs(operation.action, counted, scale, line);
    if (operation.action == Action::Atomic) return;
    waste_[origin.instruction].global +=
        static_cast<double>(counted.global.actual - counted.global.ideal) * scale;
    waste_[origin.instruction].shared +=
        static_cast<double>(counted.shared.actual - counted.shared.ideal) * scale;
  }

  void add_costs(Action action, const OperationTally& counted, double scale, LineProfile& line) {
    Counts::Accesses* kind = &counts_.loads;
    if (action == Action::Store) kind = &counts_.stores;
    if (action == Action::Atomic) kind = &counts_.atomics;
    if (action == Action::Texture) kind = &counts_.textures;
    add(kind->global, counted.global, scale);
    add(kind->local, counted.local, scale);
    add(kind->shared, counted.shared, scale);
    add(action == Action::Atomic ? line.atomic : line.global, counted.global, scale);
    add(action == Action::Atomic ? line.atomic : line.shared, counted.shared, scale);
    add(line.local, counted.local, scale);
  }

  void consider(const Tally& tally, uint32_t instruction, double waste, double& most,
                std::optional<report::WarpAccess>& worst) {
    if (waste <= most) return;
    most = waste;
    const LineProfile& line = line_of(tally.analysis, instruction);
    worst = tally.examples.at(instruction);
    worst->file = line.file;
    worst->line = line.line;
  }

  double scale_;
  Counts counts_;
  std::map<std::pair<std::string_view, uint32_t>, LineProfile> lines_;
  std::map<std::string, bool> users_files_;
  std::map<uint32_t, Waste> waste_;  // by instruction
  double worst_global_ = 0;
  double worst_shared_ = 0;
};

}  // namespace

Counts add_up(const std::deque<Tally>& tallies, double scale) {
  Adder adder(scale);
  for (const Tally& tally : tallies) adder.add_function(tally);
  return std::move(adder).finish();
}

}  // namespace heddle::profile::model
