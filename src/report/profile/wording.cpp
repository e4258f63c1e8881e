#include "report/profile/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>

namespace heddle::report {
namespace {

constexpr std::array<Term, kUnits> kUnitTerms{{
    {"issue", "instruction issue", "each warp scheduler starts one instruction a cycle"},
    {"fp32", "fp32 arithmetic", "single- and half-precision adds and multiplies"},
    {"fp64", "fp64 arithmetic", "double-precision adds and multiplies"},
    {"integer", "integer arithmetic", "integer adds, logic, shifts and comparisons"},
    {"special_function", "special functions", "reciprocals, roots, sines, exponentials and conversions"},
    {"tensor", "tensor cores", "matrix products"},
    {"load_store", "load/store issue", "the pipe that takes memory instructions"},
    {"l1", "L1 and shared memory", "the tags and data banks that they share"},
    {"texture", "texture units", "texture fetches and filtering"},
    {"crossbar", "crossbar bandwidth", "the links between the SMs and L2"},
    {"l2", "L2 bandwidth", "the cache that all SMs share"},
    {"atomics", "atomics in L2", "updates of one address take turns"},
    {"dram", "DRAM bandwidth", "the card's main memory"},
    {"block_launch", "starting blocks", "the rate at which blocks are handed to the SMs"},
}};

constexpr std::array<Term, kStalls> kStallTerms{{
    {"selected", "issuing", "issuing an instruction"},
    {"not_selected", "not selected", "for their turn to issue"},
    {"wait", "fixed latency", "for the result of an earlier instruction"},
    {"math_pipe_throttle", "busy pipe", "for a busy arithmetic pipe"},
    {"short_scoreboard", "short scoreboard", "for shared memory, shuffles or special functions"},
    {"long_scoreboard", "long scoreboard", "for data from global memory"},
    {"lg_throttle", "memory queue full", "for room in the queue of memory instructions"},
    {"barrier", "barrier", "for other warps at a barrier"},
    {"membar", "fence", "for a memory fence"},
    {"gmma", "warpgroup product", "for a warpgroup's matrix products"},
    {"sleeping", "sleeping", "in a sleep, or for an mbarrier"},
    {"drain", "drain", "for their last stores to finish"},
}};

constexpr std::array<Term, 8> kSpanTerms{{
    {"kernel", "kernel"},
    {"library", "library call"},
    {"copy", "copy"},
    {"fill", "fill"},
    {"migration", "migration"},
    {"host_function", "host function"},
    {"call", "CUDA call"},
    {"range", "NVTX range"},
}};

// Each prefix is a thousand times the one before.
std::string scaled(double value, std::span<const std::string_view> prefixes, std::string_view unit) {
  size_t step = 0;
  for (; value >= 999.5 && step + 1 < prefixes.size(); ++step) value /= 1000;
  const bool is_whole = value >= 99.95 || (step == 0 && value == std::floor(value));
  return fmt::format("{:.{}f} {}{}", value, is_whole ? 0 : (value >= 9.995 ? 1 : 2), prefixes[step], unit);
}

std::string describe_extent(const std::array<uint32_t, 3>& extent, std::string_view noun) {
  std::string text = std::to_string(extent[0]);
  if (extent[1] != 1 || extent[2] != 1) text += fmt::format("×{}", extent[1]);
  if (extent[2] != 1) text += fmt::format("×{}", extent[2]);
  return fmt::format("{} {}{}", text, noun, text == "1" ? "" : "s");
}

}  // namespace

const Term& term(Unit unit) { return kUnitTerms.at(static_cast<size_t>(unit)); }
const Term& term(Stall stall) { return kStallTerms.at(static_cast<size_t>(stall)); }
const Term& term(SpanKind kind) { return kSpanTerms.at(static_cast<size_t>(kind)); }

std::string format_time(double nanoseconds) {
  static constexpr std::array<std::string_view, 4> kPrefixes{"n", "µ", "m", ""};
  return scaled(std::round(nanoseconds), kPrefixes, "s");
}

std::string format_quantity(double value, std::string_view unit) {
  static constexpr std::array<std::string_view, 6> kPrefixes{"", "k", "M", "G", "T", "P"};
  return scaled(value, kPrefixes, unit);
}

std::string format_bytes(double bytes) { return format_quantity(std::round(bytes), "B"); }

std::string format_share(double share) { return fmt::format("{:.0f}%", share * 100); }

std::string describe_shape(const LaunchShape& shape) {
  return describe_extent(shape.grid, "block") + " of " + describe_extent(shape.block, "thread");
}

std::string describe_launches(const KernelGroup& group) {
  std::string text = counted(group.launches, "launch", "launches");
  if (group.launches == 1) return text;
  if (group.shapes > 1) text += fmt::format(" in {} shapes", format_count(group.shapes));
  const std::string shortest = format_time(group.shortest);
  const std::string longest = format_time(group.longest);
  return text + (shortest == longest ? " of " + shortest : fmt::format(", from {} to {}", shortest, longest));
}

std::string describe_work(const WorkTotal& work) {
  const double seconds = std::max(work.total, 1.0) * 1e-9;
  if (work.kind == SpanKind::Library) {
    return fmt::format("{}, {} (an estimate)", counted(work.count, "call", "calls"),
                       format_quantity(work.operations, "FLOP"));
  }
  return fmt::format("{} in {}, at {}", format_bytes(work.bytes), counted(work.count, "piece", "pieces"),
                     format_quantity(work.bytes / seconds, "B/s"));
}

std::vector<std::string> caveats(const ModelledDevice& device) {
  std::vector<std::string> sentences;
  if (!device.is_calibrated) {
    sentences.emplace_back(
        "This device is uncalibrated: its timing was not measured on such a card, so times are rough. "
        "`heddle calibrate` measures one.");
  }
  for (const std::string& change : device.changes)
    sentences.push_back(fmt::format("The device was changed: {}.", change));
  return sentences;
}

std::vector<std::string> caveats(const KernelGroup& group) {
  std::vector<std::string> sentences;
  const Sampling& sampling = group.typical->profile.sampling;
  if (sampling.is_sampled()) {
    sentences.push_back(fmt::format("Sampled: {} of {} blocks were simulated{}, and the figures scaled up.",
                                    format_count(sampling.simulated_blocks), format_count(sampling.blocks),
                                    sampling.is_cut_short ? " for the first part of their run" : ""));
  }
  if (group.repeats != 0) {
    sentences.push_back(
        fmt::format("Sampled: {} of the launches were steady repeats, which reuse earlier figures.",
                    format_count(group.repeats)));
  }
  return sentences;
}

}  // namespace heddle::report
