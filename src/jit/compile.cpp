#include "jit/compile.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>

#include <cstring>

#include "jit/analysis/plan.h"
#include "jit/backend.h"
#include "jit/emit/routine.h"
#include "support/disk_cache.h"
#include "support/hash.h"

namespace heddle::jit {

// A hash of the sources that generated code depends on, from the build.
extern const char* const kSourceHash;

namespace {

constexpr size_t kLayoutWords = sizeof(device::FrameLayout) / sizeof(uint32_t);

void add_description(const FramePlan& frame, llvm::Module& module, const std::string& name) {
  std::vector<uint32_t> words(kLayoutWords + frame.resume_points.size() + 1);
  std::memcpy(words.data(), &frame.layout, sizeof frame.layout);
  size_t point = kLayoutWords;
  for (const std::vector<uint32_t>& offsets : frame.live_scalars) {
    words[point++] = words.size();
    words.insert(words.end(), offsets.begin(), offsets.end());
  }
  words[point] = words.size();
  llvm::Constant* contents = llvm::ConstantDataArray::get(module.getContext(), words);
  module.insertGlobalVariable(new llvm::GlobalVariable(contents->getType(), true,
                                                       llvm::GlobalValue::ExternalLinkage, contents, name));
}

// A long function with probes spends its time in them, however good the code between them is.
Effort effort_for(const ptx::Function& function, Tier tier) {
  constexpr size_t kLongFunction = 1500;
  const bool has_probes =
      std::ranges::count(function.body, ptx::Opcode::Probe, &ptx::Instruction::opcode) != 0;
  return tier == Tier::Draft || (has_probes && function.body.size() > kLongFunction) ? Effort::Least
                                                                                     : Effort::Full;
}

// The subject's function has been through rewrite() already.
void translate(const Subject& subject, Tier tier, llvm::Module& module, const std::string& name) {
  const Plan plan(subject, tier);
  emit_routine(plan, module, name);
  add_description(plan.frame, module, name + ".frame");
}

std::string key_of(const std::string& identity, Tier tier) {
  return identity + (tier == Tier::Draft ? " draft\n" : "\n") + kSourceHash + "\n" + host_identity();
}

}  // namespace

device::FrameLayout NativeRoutine::frame() const {
  device::FrameLayout layout{};
  std::memcpy(&layout, description, sizeof layout);
  return layout;
}

std::span<const uint32_t> NativeRoutine::live_scalars(uint32_t resume_point) const {
  const uint32_t* bounds = description + kLayoutWords + resume_point;
  return {description + bounds[0], description + bounds[1]};
}

NativeRoutine compile(const Subject& subject, const std::string& identity, Tier tier) {
  const std::string key = key_of(identity, tier);
  const std::string name = "heddle." + content_hash(key);
  const auto make_object = [&] {
    const DiskCache cache = DiskCache::named("kernels");
    if (std::optional<std::string> cached = cache.find(key)) return std::move(*cached);
    std::string object = generate_object(effort_for(subject.function, tier), [&](llvm::Module& module) {
      translate(subject, tier, module, name);
    });
    cache.store(key, object);
    return object;
  };
  load_object_once(name, make_object);
  return {reinterpret_cast<device::Routine::Code*>(find_symbol(name)),
          static_cast<const uint32_t*>(find_symbol(name + ".frame")), tier};
}

bool is_cached(const std::string& identity) {
  return DiskCache::named("kernels").find(key_of(identity, Tier::Final)).has_value();
}

}  // namespace heddle::jit
