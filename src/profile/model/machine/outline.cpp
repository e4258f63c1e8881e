#include "profile/model/machine/outline.h"

#include <algorithm>

#include "ptx/special_register.h"

namespace heddle::profile::model {
namespace {

using ptx::Instruction;
using ptx::Modifier;
using ptx::Opcode;

// The most instructions that ptxas 13 predicates. It takes more for the sake of a global load.
constexpr unsigned kMostPredicated = 8;
constexpr unsigned kMostPredicatedWithLoad = 20;

// A warp can pause after this many accesses or instructions, even in straight code.
constexpr unsigned kAccessesBetweenPauses = 192;
constexpr unsigned kInstructionsBetweenPauses = 8192;

bool is_strong(const Instruction& instruction) {
  return instruction.space() != ptx::Space::Shared && instruction.space() != ptx::Space::Local &&
         instruction.has_any({Modifier::Volatile, Modifier::Relaxed, Modifier::Acquire, Modifier::Release});
}

Pause pause_of(const Instruction& instruction) {
  switch (instruction.opcode) {
    case Opcode::BarSync:
    case Opcode::BarArrive:
    case Opcode::BarRed:
    case Opcode::ClusterArrive:
    case Opcode::ClusterWait:
    case Opcode::MbarrierBytes:
    case Opcode::MbarrierArrive:
    case Opcode::MbarrierDrop:
    case Opcode::MbarrierTest:
    case Opcode::CpAsyncArrive:
    case Opcode::BulkCopy:
    case Opcode::TensorCopy:
    case Opcode::StAsync:
    case Opcode::WgmmaWait: return Pause::UntilIssued;
    case Opcode::Fence: return instruction.has(Modifier::Proxy) ? Pause::None : Pause::UntilIssued;
    case Opcode::Ld:
    case Opcode::St: return is_strong(instruction) ? Pause::UntilDue : Pause::None;
    case Opcode::Red:
    case Opcode::Atom:
      return instruction.has_any({Modifier::Release, Modifier::AcqRel}) ||
                     (instruction.values[0].is_destination && is_register(instruction.values[0]))
                 ? Pause::UntilDue
                 : Pause::None;
    default: return reads_clock(instruction) ? Pause::UntilDue : Pause::None;
  }
}

bool leaves(const Instruction& instruction) {
  return instruction.opcode == Opcode::Ret || instruction.opcode == Opcode::Exit;
}

class Outliner {
 public:
  Outliner(const ptx::Function& function, const Registers& registers, Outline& outline)
      : function_(function),
        body_(function.body),
        registers_(registers),
        outline_(outline),
        jumps_to_(body_.size() + 1) {}

  void run() {
    for (uint32_t index = 0; index < body_.size(); ++index) {
      outline_.pauses[index] = pause_of(body_[index]);
      if (body_[index].opcode != Opcode::Bra) continue;
      jumps_to_[target(index)].push_back(index);
      outline_.is_label[target(index)] = true;
    }
    for (uint32_t index = 0; index < body_.size(); ++index) {
      if (!is_jump(index)) continue;
      if (const std::optional<uint32_t> end = predicated_end(index)) predicate(index, *end);
    }
    drop_needless_jumps();
    cut();
  }

 private:
  [[nodiscard]] uint32_t target(uint32_t branch) const { return body_[branch].values[0].index; }
  [[nodiscard]] bool is_jump(uint32_t index) const {
    return body_[index].opcode == Opcode::Bra && outline_.folds[index] != Fold::Free;
  }
  [[nodiscard]] bool is_exit(uint32_t index) const {
    return index == body_.size() || (function_.is_kernel && leaves(body_[index]) && !body_[index].guard);
  }

  [[nodiscard]] bool can_predicate(uint32_t index) const {
    const Instruction& instruction = body_[index];
    switch (instruction.opcode) {
      case Opcode::Bra: return target(index) > index;
      case Opcode::Div:
      case Opcode::Rem:
      case Opcode::Sqrt:
      case Opcode::Rcp: return instruction.has(Modifier::Approx);
      case Opcode::Atom:
      case Opcode::Red:
      case Opcode::Call:
      case Opcode::Shfl:
      case Opcode::Trap: return false;
      default: return !leaves(instruction) && outline_.pauses[index] == Pause::None;
    }
  }

  // The end of the region that a branch opens, if it is short and has no other way in.
  [[nodiscard]] std::optional<uint32_t> predicated_end(uint32_t branch) const {
    uint32_t end = target(branch);
    if (!body_[branch].guard || end <= branch || is_exit(end)) return std::nullopt;
    unsigned size = 0;
    unsigned most = kMostPredicated;
    for (uint32_t index = branch + 1; index < end; ++index) {
      const Instruction& instruction = body_[index];
      const bool is_entered = std::ranges::any_of(
          jumps_to_[index], [&](uint32_t from) { return from < branch || from >= index; });
      if (is_entered || !can_predicate(index) || size > kMostPredicatedWithLoad) return std::nullopt;
      if (instruction.opcode == Opcode::Ld && instruction.space() == ptx::Space::Global)
        most = kMostPredicatedWithLoad;
      if (instruction.opcode == Opcode::Bra) end = std::max(end, target(index));
      if (instruction.opcode != Opcode::Bra && outline_.folds[index] != Fold::Free) ++size;
    }
    return size <= most ? std::optional(end) : std::nullopt;
  }

  void predicate(uint32_t branch, uint32_t end) {
    for (uint32_t index = branch; index < end; ++index) {
      if (index > branch) outline_.predicates[index] = body_[branch].guard->index;
      if (body_[index].opcode != Opcode::Bra) continue;
      outline_.folds[index] = Fold::Free;
      std::erase(jumps_to_[target(index)], index);
    }
  }

  // The exit of a kernel is counted when its warp ends. A jump that a branch skips is that branch, inverted.
  void drop_needless_jumps() {
    for (uint32_t index = 0; index < body_.size(); ++index) {
      const bool is_skipped = index > 0 && is_jump(index) && !body_[index].guard && is_jump(index - 1) &&
                              target(index - 1) == index + 1 && !outline_.is_label[index];
      if (is_skipped || is_exit(index)) outline_.folds[index] = Fold::Free;
    }
  }

  [[nodiscard]] bool parts_lanes(uint32_t index) const {
    return is_jump(index) && body_[index].guard && !registers_.is_uniform(*body_[index].guard);
  }

  [[nodiscard]] bool reconverges(uint32_t index) const {
    if (is_exit(index) || body_[index].opcode == Opcode::Bra) return false;
    if (index > 0 && parts_lanes(index - 1) && target(index - 1) < index) return true;
    return std::ranges::any_of(jumps_to_[index],
                               [&](uint32_t from) { return from + 2 < index && parts_lanes(from); });
  }

  [[nodiscard]] bool ends_span(uint32_t index) const {
    return is_jump(index) || leaves(body_[index]) || body_[index].opcode == Opcode::Call ||
           outline_.pauses[index] == Pause::UntilIssued;
  }

  void cut() {
    unsigned accesses = 0;
    unsigned instructions = 0;
    for (uint32_t index = 0; index < body_.size(); ++index) {
      Pause& pause = outline_.pauses[index];
      const bool is_loop = !jumps_to_[index].empty() && jumps_to_[index].back() >= index;
      const bool is_overdue = !outline_.predicates[index] && (accesses >= kAccessesBetweenPauses ||
                                                              instructions >= kInstructionsBetweenPauses);
      if (pause == Pause::None && (is_loop || is_overdue || (index == 0 && !function_.is_kernel)))
        pause = Pause::IfAhead;
      if (pause != Pause::None) accesses = instructions = 0;
      if (index == 0 || ends_span(index - 1) || !jumps_to_[index].empty() || pause == Pause::IfAhead ||
          pause == Pause::UntilDue) {
        outline_.spans.push_back({.begin = index, .reconverges = reconverges(index)});
      }
      outline_.spans.back().end = index + 1;
      outline_.spans.back().is_empty &= outline_.folds[index] == Fold::Free;
      if (is_access(body_[index]) && body_[index].space() != ptx::Space::Shared) ++accesses;
      ++instructions;
    }
  }

  const ptx::Function& function_;
  const std::vector<Instruction>& body_;
  const Registers& registers_;
  Outline& outline_;
  std::vector<std::vector<uint32_t>> jumps_to_;
};

}  // namespace

Outline::Outline(const ptx::Function& function, const Registers& registers)
    : folds(find_folds(function, registers)),
      pauses(function.body.size()),
      is_label(function.body.size()),
      predicates(function.body.size()) {
  Outliner(function, registers, *this).run();
}

bool is_access(const Instruction& instruction) {
  switch (instruction.opcode) {
    case Opcode::Ld:
      return instruction.space() != ptx::Space::Param &&
             (instruction.space() != ptx::Space::Const || is_register(instruction.operand(1)[0]));
    case Opcode::St: return instruction.space() != ptx::Space::Param;
    case Opcode::Atom:
    case Opcode::Red:
    case Opcode::CpAsync:
    case Opcode::Ldmatrix:
    case Opcode::Stmatrix:
    case Opcode::WmmaLoad:
    case Opcode::WmmaStore:
    case Opcode::Tex:
    case Opcode::Tld4:
    case Opcode::Suld:
    case Opcode::Sust:
    case Opcode::Sured: return true;
    default: return false;
  }
}

bool reads_clock(const Instruction& instruction) {
  if (instruction.opcode != Opcode::Mov || instruction.values[1].kind != ptx::ValueKind::Special)
    return false;
  const auto name = static_cast<ptx::SpecialRegister>(instruction.values[1].index);
  return name >= ptx::SpecialRegister::Clock && name <= ptx::SpecialRegister::GlobalTimerHi;
}

}  // namespace heddle::profile::model
