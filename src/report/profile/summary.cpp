#include "report/profile/summary.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <tuple>

namespace heddle::report {
namespace {

// A measurement, and the launches that have it.
struct Use {
  const Measurement* measurement = nullptr;
  uint64_t launches = 0;
  uint64_t repeats = 0;

  [[nodiscard]] double each() const { return measurement->profile.nanoseconds; }
};

struct Fold {
  KernelGroup group;
  std::vector<Use> uses;
};

const Measurement* find_typical(const std::vector<Use>& shortest_first, double total) {
  auto middle = shortest_first.begin();
  for (double sum = 0; middle + 1 != shortest_first.end(); ++middle) {
    sum += middle->each() * middle->launches;
    if (sum >= total / 2) break;
  }
  const auto distance = [&](const Use& use) {
    return std::pair(!use.measurement->has_detail, std::abs(use.each() - middle->each()));
  };
  return std::ranges::min(shortest_first, {}, distance).measurement;
}

Fold fold(std::vector<Use> uses, size_t shapes) {
  std::ranges::sort(uses, {}, &Use::each);
  KernelGroup group{.shapes = shapes, .shortest = uses.front().each(), .longest = uses.back().each()};
  for (const Use& use : uses) {
    group.launches += use.launches;
    group.repeats += use.repeats;
    group.total += use.each() * use.launches;
  }
  group.typical = find_typical(uses, group.total);
  return {group, std::move(uses)};
}

std::vector<Fold> fold_kernels(const RunProfile& run) {
  std::vector<Use> uses(run.measurements.size());
  for (const Span& span : run.spans) {
    if (!run.is_selected_launch(span)) continue;
    Use& use = uses[span.measurement];
    use.measurement = &run.measurements[span.measurement];
    ++use.launches;
    use.repeats += span.is_repeat ? 1 : 0;
  }
  std::map<std::string_view, std::map<LaunchShape, std::vector<Use>>> kernels;
  for (const Use& use : uses) {
    if (use.launches != 0) kernels[use.measurement->signature][use.measurement->shape].push_back(use);
  }
  std::vector<Fold> folds;
  for (const auto& [signature, shapes] : kernels) {
    std::vector<Use> all;
    for (const auto& [shape, of_shape] : shapes) {
      if (shapes.size() <= kMostShapes) folds.push_back(fold(of_shape, 1));
      all.insert(all.end(), of_shape.begin(), of_shape.end());
    }
    if (shapes.size() > kMostShapes) folds.push_back(fold(std::move(all), shapes.size()));
  }
  std::ranges::sort(folds, std::greater(), [](const Fold& each) { return each.group.total; });
  return folds;
}

std::vector<WorkTotal> total_work(const RunProfile& run) {
  std::map<std::tuple<SpanKind, std::string_view, bool>, WorkTotal> totals;
  for (const Span& span : run.spans) {
    if (span.is_on_host() || span.kind == SpanKind::Kernel || span.kind == SpanKind::HostFunction) continue;
    WorkTotal& total = totals[{span.kind, span.name, span.is_pageable}];
    if (total.count++ == 0) total = {span.kind, span.name, span.is_pageable, 1};
    total.bytes += span.bytes;
    total.operations += span.operations;
    total.total += span.length();
  }
  std::vector<WorkTotal> work;
  work.reserve(totals.size());
  for (auto& [key, total] : totals) work.push_back(std::move(total));
  std::ranges::sort(work, std::greater(), &WorkTotal::total);
  return work;
}

double run_time(const RunProfile& run) {
  std::vector<double> ends(run.programs.size());
  for (const Span& span : run.spans) ends[span.process] = std::max(ends[span.process], span.end);
  return std::accumulate(ends.begin(), ends.end(), 0.0);
}

}  // namespace

ProfileSummary summarize(const RunProfile& run) {
  ProfileSummary summary{.work = total_work(run), .run_time = run_time(run)};
  summary.group_of.resize(run.measurements.size());
  for (const auto& [group, uses] : fold_kernels(run)) {
    for (const Use& use : uses)
      summary.group_of[use.measurement - run.measurements.data()] = summary.kernels.size();
    summary.kernels.push_back(group);
    summary.launches += group.launches;
    summary.kernel_time += group.total;
  }
  return summary;
}

}  // namespace heddle::report
