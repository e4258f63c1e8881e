#include "report/profile/encoding.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "support/diagnostics.h"

namespace heddle::report {

using nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Occupancy, registers_per_thread, shared_bytes_per_block, blocks_per_sm,
                                   limit, theoretical, achieved, waves)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sampling, blocks, simulated_blocks, sms, simulated_sms, is_cut_short)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Traffic, global_loads, global_stores, local_loads, local_stores,
                                   texture_loads, shared_loads, shared_stores, l2_to_sm, sm_to_l2, dram_reads,
                                   dram_writes, host_reads, host_writes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Arithmetic, operations, peak_per_second)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Roofline, fp16, fp32, fp64, tensor, dram_bytes_per_second,
                                   l2_bytes_per_second)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AccessCost, requests, actual, ideal)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LineProfile, file, line, instructions, lane_instructions, stalls, global,
                                   local, shared, atomic, fp64_instructions, division_instructions)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WarpAccess, file, line, is_store, bytes_per_lane, lanes, addresses, actual,
                                   ideal)

// There are thousands of these, so they are arrays.
void to_json(json& to, const BlockSpan& span) {
  to = {span.block, span.sm, std::llround(span.start), std::llround(span.end)};
}

void from_json(const json& from, BlockSpan& span) { span = {from.at(0), from.at(1), from.at(2), from.at(3)}; }

void to_json(json& to, const std::optional<WarpAccess>& access) {
  if (access) to = *access;
}

void from_json(const json& from, std::optional<WarpAccess>& access) {
  if (!from.is_null()) access = from.get<WarpAccess>();
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelProfile, nanoseconds, metrics, sampling, bound, busiest, utilisation,
                                   occupancy, stalls, traffic, roofline, blocks, lines, worst_global,
                                   worst_shared)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LaunchShape, grid, block, dynamic_shared_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Measurement, name, signature, shape, profile, has_detail)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelProgress, name, finished_blocks, blocks)

void from_json(const json& from, Span& span) {
  span = {from.at(0), from.at(1), from.at(2), from.at(3), from.at(4), from.at(5),
          from.at(6), from.at(7), from.at(8), from.at(9), from.at(10)};
}

namespace {

std::string dump(const json& value) { return value.dump(-1, ' ', false, json::error_handler_t::replace); }

void parse(std::string_view text, auto& value) try {
  json::parse(text).get_to(value);
} catch (const json::exception& error) {
  throw Error(fmt::format("a record of the profile is damaged: {}", error.what()));
}

}  // namespace

std::string encode(std::string_view text) { return dump(text); }
std::string encode(const Measurement& measurement) { return dump(measurement); }
std::string encode(const KernelProgress& progress) { return dump(progress); }

std::string encode(const Span& span) {
  return fmt::format("[{},{},{:.0f},{:.0f},{},{},{},{},{},{},{}]", static_cast<int>(span.kind),
                     encode(span.name), span.start, span.end, span.gpu, span.lane, span.bytes,
                     span.operations, span.is_pageable, span.measurement, span.is_repeat);
}

void decode(std::string_view text, Measurement& measurement) { parse(text, measurement); }
void decode(std::string_view text, KernelProgress& progress) { parse(text, progress); }
void decode(std::string_view text, Span& span) { parse(text, span); }

}  // namespace heddle::report
