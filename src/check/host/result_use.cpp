#include "check/host/result_use.h"

#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCInstrAnalysis.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>

#include <mutex>
#include <set>

#include "check/host/python_stack.h"

namespace heddle::check {
namespace {

constexpr const char* kTriple = "x86_64-linux-gnu";
constexpr size_t kLongestInstruction = 15;
constexpr size_t kLongestSearch = 512;

// What one instruction means for the result, and where control goes next.
struct Step {
  enum class Effect : uint8_t { None, Reads, Overwrites, Returns };

  Effect effect = Effect::Reads;
  std::vector<uintptr_t> next;
};

const llvm::Target& host_target() {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86Disassembler();
  std::string error;
  return *llvm::TargetRegistry::lookupTarget(kTriple, error);
}

class Decoder {
 public:
  Decoder() {
    while (llvm::StringRef(registers_->getName(result_)) != "RAX") ++result_;
  }

  Step decode(uintptr_t address) const {
    llvm::MCInst instruction;
    uint64_t size = 0;
    if (disassembler_->getInstruction(instruction, size,
                                      {reinterpret_cast<const uint8_t*>(address), kLongestInstruction},
                                      address, llvm::nulls()) != llvm::MCDisassembler::Success) {
      return {};
    }
    const llvm::MCInstrDesc& form = instructions_->get(instruction.getOpcode());
    if (form.isReturn()) return {Step::Effect::Returns};
    Step step{effect_of(instruction, form)};
    if (step.effect != Step::Effect::None) return step;
    if (!form.isBarrier()) step.next.push_back(address + size);
    if (!form.isBranch()) return step;
    uint64_t target = 0;
    if (analysis_->evaluateBranch(instruction, address, size, target)) {
      step.next.push_back(target);
    } else if (analysis_->evaluateMemoryOperandAddress(instruction, subtarget_.get(), address, size)) {
      step.effect = Step::Effect::Overwrites;  // a tail call through the linkage table
    } else {
      step.effect = Step::Effect::Reads;
    }
    return step;
  }

 private:
  [[nodiscard]] Step::Effect effect_of(const llvm::MCInst& instruction, const llvm::MCInstrDesc& form) const {
    const auto is_result = [&](unsigned each) { return each != 0 && registers_->regsOverlap(each, result_); };
    const auto names_result = [&](const llvm::MCOperand& each) {
      return each.isReg() && is_result(each.getReg());
    };
    const llvm::StringRef name = instructions_->getName(instruction.getOpcode());
    if (name.starts_with("NOOP")) return Step::Effect::None;
    const std::span operands(instruction.begin(), instruction.end());
    const auto sources = operands.subspan(form.getNumDefs());
    const bool clears =
        name.starts_with("XOR") && sources.size() == 2 && std::ranges::all_of(sources, names_result);
    if (!clears &&
        (std::ranges::any_of(sources, names_result) || llvm::any_of(form.implicit_uses(), is_result)))
      return Step::Effect::Reads;
    const bool writes = form.isCall() || form.isTrap() || llvm::any_of(form.implicit_defs(), is_result) ||
                        std::ranges::any_of(operands.first(form.getNumDefs()), names_result);
    return writes ? Step::Effect::Overwrites : Step::Effect::None;
  }

  const llvm::Target& target_ = host_target();
  std::unique_ptr<llvm::MCRegisterInfo> registers_{target_.createMCRegInfo(kTriple)};
  std::unique_ptr<llvm::MCAsmInfo> syntax_{target_.createMCAsmInfo(*registers_, kTriple, {})};
  std::unique_ptr<llvm::MCSubtargetInfo> subtarget_{target_.createMCSubtargetInfo(kTriple, "", "")};
  std::unique_ptr<llvm::MCInstrInfo> instructions_{target_.createMCInstrInfo()};
  std::unique_ptr<llvm::MCInstrAnalysis> analysis_{target_.createMCInstrAnalysis(instructions_.get())};
  llvm::MCContext context_{llvm::Triple(kTriple), syntax_.get(), registers_.get(), subtarget_.get()};
  std::unique_ptr<llvm::MCDisassembler> disassembler_{target_.createMCDisassembler(*subtarget_, context_)};
  unsigned result_ = 1;
};

}  // namespace

bool ignores_result(std::span<const uintptr_t> return_addresses) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  static const auto* const decoder = new Decoder;
  for (const uintptr_t start : return_addresses) {
    if (python_frame(start)) return false;
    std::vector<uintptr_t> pending{start};
    std::set<uintptr_t> seen{start};
    bool is_returned = false;
    while (!pending.empty()) {
      const Step step = decoder->decode(pending.back());
      pending.pop_back();
      if (step.effect == Step::Effect::Reads || seen.size() > kLongestSearch) return false;
      is_returned |= step.effect == Step::Effect::Returns;
      std::ranges::copy_if(step.next, std::back_inserter(pending),
                           [&](uintptr_t next) { return seen.insert(next).second; });
    }
    if (!is_returned) return true;
  }
  return false;
}

}  // namespace heddle::check
