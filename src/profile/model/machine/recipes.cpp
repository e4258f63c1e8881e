#include "profile/model/machine/recipes.h"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "device/geometry.h"
#include "profile/model/machine/spellings.h"
#include "ptx/tensor.h"

namespace heddle::profile::model {
namespace {

using device::Timing;
using ptx::Instruction;
using ptx::Modifier;
using ptx::Opcode;
using ptx::Type;

uint16_t rounded(double value) { return std::lround(std::clamp(value, 0.0, double{UINT16_MAX})); }

Part on_pipe(Pipe pipe, device::PipeTiming timing, bool is_awaited = false) {
  return {.operation = {.pipe = pipe,
                        .interval = rounded(timing.interval * kTicksPerCycle),
                        .latency = rounded(timing.latency)},
          .is_awaited = is_awaited};
}

Part acting(Action action, double latency = 0) {
  return {.operation = {.action = action, .latency = rounded(latency)}};
}

// A scheduler hands instructions to the load/store unit's queue as fast as it does to its other narrow pipes.
Part through_memory_pipe(Action action, double latency, const Timing& timing) {
  Part part = on_pipe(Pipe::Memory, {timing.pipe.integer.interval, latency}, true);
  part.operation.action = action;
  return part;
}

Part branch(double stall) {
  return {.operation = {.stall = std::max<uint16_t>(rounded(stall), 1)}, .is_branch = true};
}

Part part_of(char letter, const Timing& timing) {
  const auto& pipe = timing.pipe;
  switch (letter) {
    case 'F': return on_pipe(Pipe::Fp32, {2 * pipe.fp32.interval, pipe.fp32.latency});
    case 'H': return on_pipe(Pipe::Half, pipe.half);
    case 'D': return on_pipe(Pipe::Fp64, pipe.fp64);
    case 'M': return on_pipe(Pipe::Multiply, pipe.multiply);
    case 'W': return on_pipe(Pipe::Multiply, pipe.wide_multiply);
    case 'S': return on_pipe(Pipe::Special, pipe.special, true);
    case 'C': return on_pipe(Pipe::Special, pipe.convert, true);
    case 'E': return on_pipe(Pipe::Special, pipe.convert64, true);
    case 'P': return on_pipe(Pipe::Special, pipe.bit_count, true);
    case 'V': return on_pipe(Pipe::Alu, pipe.vote);
    case 'R': return on_pipe(Pipe::Special, pipe.reduce, true);
    case 'X': return through_memory_pipe(Action::Exchange, pipe.shuffle.latency, timing);
    case 'G': return on_pipe(Pipe::None, {0, timing.constant_cache.latency}, true);
    case 'U': return on_pipe(Pipe::None, pipe.integer);
    case 'N': return {};
    case 'J': return branch(timing.branch.untaken_latency);
    case 'B':
    case 'Y': return branch(letter == 'B' ? timing.branch.taken_latency : 2 * timing.branch.untaken_latency);
    default: {
      Part part = on_pipe(Pipe::Alu, pipe.integer);
      part.can_multiply = letter == 'I';
      return part;
    }
  }
}

std::vector<Part> parts_of(std::string_view spelling, const Timing& timing) {
  std::vector<Part> parts;
  for (const char letter : spelling) {
    parts.push_back(part_of(static_cast<char>(std::toupper(letter)), timing));
    parts.back().is_chained = std::isupper(letter) != 0;
  }
  return parts;
}

Part access_part(const Instruction& instruction, const Timing& timing) {
  const auto part = [&](Action action, double latency) {
    return through_memory_pipe(action, latency, timing);
  };
  switch (instruction.opcode) {
    case Opcode::Ld:
      if (instruction.space() == ptx::Space::Const)
        return part(Action::Constant, timing.constant_cache.latency);
      return part(Action::Load, timing.shared.latency);
    case Opcode::Ldmatrix:
    case Opcode::WmmaLoad: return part(Action::Load, timing.shared.latency);
    case Opcode::Atom:
    case Opcode::Red:
    case Opcode::Sured: return part(Action::Atomic, timing.shared.atomic_latency);
    case Opcode::CpAsync: return part(Action::AsyncCopy, 0);
    case Opcode::Tex:
    case Opcode::Tld4:
    case Opcode::Suld: return part(Action::Texture, timing.texture.latency);
    default: return part(Action::Store, 0);
  }
}

std::vector<Part> expand_access(const Instruction& instruction, const Sites::Place& place,
                                const Timing& timing) {
  Part part = access_part(instruction, timing);
  part.is_chained = false;
  if (instruction.space() != ptx::Space::Shared && instruction.space() != ptx::Space::Const)
    part.reason = Stall::LongScoreboard;
  if (place.combines_lanes) part.operation.atomic = AtomicKind::Count;
  if (ptx::is_float(instruction.type())) part.operation.atomic = AtomicKind::Float;
  part.operation.bypasses_l1 =
      instruction.has_any({Modifier::CacheGlobal, Modifier::CacheVolatile, Modifier::Volatile, Modifier::Gpu,
                           Modifier::Sys, Modifier::Cluster}) &&
      instruction.space() != ptx::Space::Local;
  std::vector<Part> parts(place.count, part);
  for (uint16_t i = 0; i < place.count; ++i) parts[i].operation.argument = place.first + i;
  return parts;
}

// Multiply-adds that one scheduler's tensor core does in a cycle. A type that the card lacks counts as half.
double tensor_rate(const device::TensorRates& rates, Type type, const Timing& timing) {
  double rate = rates.f16;
  if (type == Type::TF32) rate = rates.tf32;
  if (type == Type::F64) rate = rates.f64;
  if (type == Type::E4M3 || type == Type::E5M2) rate = rates.fp8;
  if (ptx::is_integer(type)) rate = rates.int8 * 8 / ptx::bits_of(type);
  return std::max(rate > 0 ? rate : rates.f16, 1.0) / timing.sm.schedulers;
}

// A machine instruction takes a tile of 16 by 8, or all of a warp's share of a wgmma.
std::vector<Part> expand_product(const Instruction& instruction, const Timing& timing) {
  constexpr unsigned kTile = 16 * 8;
  constexpr unsigned kWarps = 4;
  constexpr double kRowBytes = 32;  // of A and B in a wgmma
  const auto [m, n, k] = instruction.mnemonic->shape;
  const Type type = ptx::ProductTypes(instruction).a;
  const bool is_warpgroup = instruction.opcode == Opcode::Wgmma;
  const unsigned count = is_warpgroup ? kWarps : std::max(m * n / kTile, 1U);
  const unsigned products = m * n * k / count;
  const double work = ptx::is_sparse(instruction) ? products / 2.0 : products;
  Part part;
  if (is_warpgroup) {
    const double rows = n + (ptx::WgmmaOperands(instruction).a_is_shared ? m : 0);
    part = acting(Action::WarpgroupProduct, timing.tensor.wgmma_latency);
    part.operation.interval =
        rounded(kTicksPerCycle *
                std::max(work / tensor_rate(timing.tensor.wgmma, type, timing),
                         rows * kRowBytes / (4.0 * timing.shared.banks) * timing.shared.wavefront_interval));
  } else {
    const double interval = work / tensor_rate(timing.tensor.mma, type, timing);
    const double usual = kTile * 16 / tensor_rate(timing.tensor.mma, Type::F16, timing);
    part = on_pipe(Pipe::Tensor, {interval, timing.tensor.mma_latency + interval - usual}, true);
    part.reason = Stall::Wait;
  }
  part.is_chained = false;
  part.origin = {.precision = Precision::Tensor, .arithmetic = 2 * products / device::kWarpSize};
  return std::vector(is_warpgroup ? 1 : count, part);
}

std::vector<Part> expand_group(const Analysis& analysis, const Instruction& instruction, Group group,
                               bool commits, bool waits) {
  std::vector<Part> parts;
  if (commits) parts.push_back(acting(Action::Commit));
  if (waits) parts.push_back(acting(Action::Wait));
  if (instruction.has_operand(0))
    parts.back().operation.argument = analysis.registers.constant(instruction.values[0]).value_or(0);
  for (Part& part : parts) part.operation.group = group;
  return parts;
}

std::vector<Part> expand_fence(const Instruction& fence, const Timing& timing) {
  const bool is_near = fence.has_any({Modifier::Cta, Modifier::Proxy, Modifier::Cluster});
  Part part = acting(Action::Fence, is_near ? timing.shared.latency : timing.barrier.fence_latency);
  part.operation.bypasses_l1 = !is_near;
  return {part};
}

std::vector<Part> expand_any(const Analysis& analysis, uint32_t index, const Timing& timing) {
  const Instruction& instruction = analysis.function.body[index];
  const Sites::Place& place = analysis.sites.places[index];
  if (is_access(instruction)) return expand_access(instruction, place, timing);
  switch (instruction.opcode) {
    case Opcode::Mma:
    case Opcode::WmmaMma:
    case Opcode::Wgmma: return expand_product(instruction, timing);
    case Opcode::CpAsyncCommit: return expand_group(analysis, instruction, Group::Copies, true, false);
    case Opcode::CpAsyncWait:
      return expand_group(analysis, instruction, Group::Copies, !instruction.has_operand(0), true);
    case Opcode::BulkCommit: return expand_group(analysis, instruction, Group::BulkStores, true, false);
    case Opcode::BulkWait: return expand_group(analysis, instruction, Group::BulkStores, false, true);
    case Opcode::WgmmaCommit: return expand_group(analysis, instruction, Group::Products, true, false);
    case Opcode::WgmmaWait: return expand_group(analysis, instruction, Group::Products, false, true);
    case Opcode::BarArrive: return {acting(Action::Arrive)};
    case Opcode::BarSync:
    case Opcode::BarRed: return {acting(Action::Barrier)};
    case Opcode::ClusterWait: return {acting(Action::ClusterWait)};
    case Opcode::Fence: return expand_fence(instruction, timing);
    case Opcode::Nanosleep: {
      Part part = acting(Action::Sleep);
      part.operation.argument = place.first;
      part.is_branch = true;
      return {part};
    }
    default: return parts_of(spell(analysis, index), timing);
  }
}

// As Nsight Compute does, it counts the sums and products that the machine code makes.
void count_arithmetic(const Instruction& instruction, Part& part, bool is_alone) {
  const Opcode opcode = instruction.opcode;
  const bool is_simple = opcode == Opcode::Add || opcode == Opcode::Sub || opcode == Opcode::Mul;
  if (is_alone && !is_simple && opcode != Opcode::Fma && opcode != Opcode::Mad) return;
  switch (part.operation.pipe) {
    case Pipe::Half: part.origin.precision = Precision::Fp16; break;
    case Pipe::Fp32: part.origin.precision = Precision::Fp32; break;
    case Pipe::Fp64: part.origin.precision = Precision::Fp64; break;
    default: return;
  }
  part.origin.arithmetic = (is_simple ? 1 : 2) * ptx::info(instruction.type()).elements;
}

}  // namespace

std::vector<Part> expand(const Analysis& analysis, uint32_t index, const Timing& timing) {
  if (analysis.outline.folds[index] == Fold::Free || analysis.sites.places[index].leader != index) return {};
  const Instruction& instruction = analysis.function.body[index];
  const Opcode opcode = instruction.opcode;
  std::vector<Part> parts = expand_any(analysis, index, timing);
  for (Part& part : parts) {
    part.origin.instruction = index;
    part.origin.is_division =
        opcode == Opcode::Div || opcode == Opcode::Rem || opcode == Opcode::Sqrt || opcode == Opcode::Rcp;
    count_arithmetic(instruction, part, parts.size() == 1);
  }
  if (analysis.outline.pauses[index] == Pause::UntilIssued) parts.back().is_branch = true;
  return parts;
}

// A kernel loads its stack pointer and the descriptor of global memory.
std::vector<Part> expand_entry(const Analysis& analysis, const Span& span, const Timing& timing) {
  const bool is_first = span.begin == 0 && analysis.function.is_kernel;
  std::vector<Part> parts = parts_of(is_first ? "nn" : (span.reconverges ? "nY" : ""), timing);
  for (Part& part : parts) part.origin.instruction = span.begin;
  return parts;
}

}  // namespace heddle::profile::model
