// LLVM's side of the JIT: native code for this host, and loading it. All of it is thread-safe.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace llvm {
class Module;
}

namespace heddle::jit {

// All about the host that generated code depends on.
const std::string& host_identity();

// Whether the host has 512-bit vectors, with a register for their masks.
bool host_has_masks();

// Whether it can permute the words of a vector by another.
bool host_can_permute();

// Whether its instructions for gathers and scatters beat single loads and stores.
bool host_gathers_quickly();

enum class Effort : uint8_t { Least, Full };

// Optimises the module that `fill` makes, and returns it as an object file.
std::string generate_object(Effort effort, const std::function<void(llvm::Module&)>& fill);

// Calls `make` and loads what it returns, unless an object of that name has been loaded.
void load_object_once(const std::string& name, const std::function<std::string()>& make);
void* find_symbol(const std::string& name);

}  // namespace heddle::jit
