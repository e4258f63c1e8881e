#include "jit/backend.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/CodeGen/Passes.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/Pass.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/Transforms/Scalar.h>

#include <cfenv>
#include <cstdlib>

#include "jit/checked.h"
#include "jit/ternary_logic.h"

namespace heddle::jit {
namespace {

// HEDDLE_HOST_CPU names a lesser processor to generate code for, such as x86-64-v2.
const llvm::orc::JITTargetMachineBuilder& host() {
  static const auto& builder = *[] {
    auto* made =
        new llvm::orc::JITTargetMachineBuilder(checked(llvm::orc::JITTargetMachineBuilder::detectHost()));
    if (const char* cpu = std::getenv("HEDDLE_HOST_CPU")) made->setCPU(cpu).setFeatures("");
    made->setRelocationModel(llvm::Reloc::PIC_).setCodeModel(llvm::CodeModel::Small);
    made->getOptions().AllowFPOpFusion = llvm::FPOpFusion::Strict;
    return made;
  }();
  return builder;
}

bool initialize_llvm() {
  // This LLVM is private to Heddle, so its options are too.
  const char* options[] = {
      "heddle",
      // These passes cost compile time, and gain nothing on code like ours.
      "-disable-lsr",
      "-disable-post-ra",
      "-disable-constant-hoisting",
#ifdef __x86_64__
      // Checks nearly always pass, so a branch for each is cheaper than combining their flags.
      "-x86-br-merging-base-cost=-1",
      // This takes time in the square of a function's length.
      "-disable-x86-domain-reassignment",
#endif
  };
  return !llvm::InitializeNativeTarget() && !llvm::InitializeNativeTargetAsmPrinter() &&
         llvm::cl::ParseCommandLineOptions(std::size(options), options, "", &llvm::errs());
}

std::unique_ptr<llvm::TargetMachine> make_machine(Effort effort) {
  static const bool has_target = initialize_llvm();
  if (!has_target) throw Unsupported("LLVM cannot generate code for this host");
  const auto level = effort == Effort::Least ? llvm::CodeGenOptLevel::None : llvm::CodeGenOptLevel::Default;
  return checked(llvm::orc::JITTargetMachineBuilder(host()).setCodeGenOptLevel(level).createTargetMachine());
}

bool has_x86_feature(const char* feature) {
  return host().getTargetTriple().isX86() &&
         make_machine(Effort::Least)->getMCSubtargetInfo()->checkFeatures(feature);
}

// LLVM folds some constants with the host's arithmetic, and the program may have changed its mode.
class DefaultArithmetic {
 public:
  DefaultArithmetic() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultArithmetic() { std::fesetenv(&saved_); }
  DefaultArithmetic(const DefaultArithmetic&) = delete;
  DefaultArithmetic& operator=(const DefaultArithmetic&) = delete;

 private:
  std::fenv_t saved_{};
};

// Constants that are hoisted out of a convoy's loop are live in all of its blocks. With many of those, that
// can double the time of register allocation, and the constants are mostly loaded again anyway.
class Pipeline final : public llvm::legacy::PassManager {
 public:
  explicit Pipeline(const llvm::Module& module)
      : hoists_(llvm::all_of(module, [](const llvm::Function& each) { return each.size() <= kMostBlocks; })) {
  }

  void add(llvm::Pass* pass) override {
    if (hoists_ || pass->getPassID() != &llvm::EarlyMachineLICMID) return PassManager::add(pass);
    delete pass;
  }

 private:
  static constexpr size_t kMostBlocks = 300;
  bool hoists_;
};

}  // namespace

const std::string& host_identity() {
  static const auto& identity = *[] {
    std::vector<std::string> features = host().getFeatures().getFeatures();
    std::ranges::sort(features);
    return new std::string(LLVM_VERSION_STRING " " + host().getTargetTriple().str() + " " + host().getCPU() +
                           " " + llvm::join(features, ","));
  }();
  return identity;
}

bool host_has_masks() {
  static const bool has = has_x86_feature("+avx512bw");
  return has;
}

bool host_can_permute() {
  static const bool can = has_x86_feature("+avx2");
  return can;
}

// Intel's cores from Sapphire Rapids on. On earlier ones, microcode that closes a leak makes gathers slow.
bool host_gathers_quickly() {
  static const bool does = has_x86_feature("+fast-gather,+avx512fp16");
  return does;
}

std::string generate_object(Effort effort, const std::function<void(llvm::Module&)>& fill) {
  const DefaultArithmetic arithmetic;
  const std::unique_ptr<llvm::TargetMachine> machine = make_machine(effort);
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  llvm::Module module("heddle", context);
  module.setTargetTriple(machine->getTargetTriple().str());
  module.setDataLayout(machine->createDataLayout());
  fill(module);
  if (host_has_masks() && effort == Effort::Full) unmask_bit_merges(module);
  std::string complaint;
  if (llvm::raw_string_ostream stream(complaint); llvm::verifyModule(module, &stream)) {
    throw Unsupported("Heddle generated invalid code, which is a bug in Heddle: " + complaint);
  }

  // The emitters leave little for an optimiser to find, so the pipeline is short.
  Pipeline passes(module);
  passes.add(llvm::createTargetTransformInfoWrapperPass(machine->getTargetIRAnalysis()));
  passes.add(llvm::createEarlyCSEPass());
  passes.add(llvm::createDeadCodeEliminationPass());
  if (effort == Effort::Full) passes.add(llvm::createSinkingPass());
  llvm::SmallString<0> object;
  llvm::raw_svector_ostream stream(object);
  machine->addPassesToEmitFile(passes, stream, nullptr, llvm::CodeGenFileType::ObjectFile);
  passes.run(module);
  return std::string(object);
}

}  // namespace heddle::jit
