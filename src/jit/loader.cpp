// Links object files into the process with ORC.
#include <llvm/ExecutionEngine/JITLink/EHFrameSupport.h>
#include <llvm/ExecutionEngine/Orc/Core.h>
#include <llvm/ExecutionEngine/Orc/ExecutionUtils.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>

#include <set>

#include "jit/backend.h"
#include "jit/checked.h"
#include "jit/runtime.h"

namespace heddle::jit {
namespace {

namespace orc = llvm::orc;

class Loader {
 public:
  Loader()
      : session_(checked(orc::SelfExecutorProcessControl::Create(
            nullptr, std::make_unique<orc::InPlaceTaskDispatcher>()))),
        layer_(session_),
        library_(session_.createBareJITDylib("kernels")) {
    layer_.addPlugin(std::make_unique<orc::EHFrameRegistrationPlugin>(
        session_, std::make_unique<llvm::jitlink::InProcessEHFrameRegistrar>()));
    orc::SymbolMap runtime;
#define EXPORT(name) \
  runtime[session_.intern(#name)] = {orc::ExecutorAddr::fromPtr(&(name)), llvm::JITSymbolFlags::Exported}
    EXPORT(heddle_operate);
    EXPORT(heddle_gather);
    EXPORT(heddle_scatter);
    EXPORT(heddle_stage);
    EXPORT(heddle_write_lanes);
    EXPORT(heddle_update_lanes);
    EXPORT(heddle_add_f32);
    EXPORT(heddle_special_register);
#undef EXPORT
    checked(library_.define(orc::absoluteSymbols(std::move(runtime))));
    // For what a lesser processor has no instruction for, such as fmaf.
    for (const char* path : {"libm.so.6", "libgcc_s.so.1"})
      library_.addGenerator(checked(orc::DynamicLibrarySearchGenerator::Load(path, 0)));
  }

  // Never destroyed, since kernels may be running while the process exits.
  static Loader& instance() {
    static auto* loader = new Loader;
    return *loader;
  }

  bool has(const std::string& name) {
    const std::lock_guard lock(mutex_);
    return names_.contains(name);
  }

  void add(const std::string& name, const std::string& object) {
    const std::lock_guard lock(mutex_);
    if (names_.insert(name).second)
      checked(layer_.add(library_, llvm::MemoryBuffer::getMemBufferCopy(object)));
  }

  void* find(const std::string& name) {
    const std::lock_guard lock(mutex_);
    return checked(session_.lookup({&library_}, name)).getAddress().toPtr<void*>();
  }

 private:
  std::mutex mutex_;
  orc::ExecutionSession session_;
  orc::ObjectLinkingLayer layer_;
  orc::JITDylib& library_;
  std::set<std::string> names_;
};

}  // namespace

void load_object_once(const std::string& name, const std::function<std::string()>& make) {
  if (!Loader::instance().has(name)) Loader::instance().add(name, make());
}

void* find_symbol(const std::string& name) { return Loader::instance().find(name); }

}  // namespace heddle::jit
