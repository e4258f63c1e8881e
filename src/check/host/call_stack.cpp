#include "check/host/call_stack.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "check/host/python_stack.h"

namespace heddle::check {
namespace {

namespace fs = std::filesystem;

constexpr size_t kKeptFrames = 24;
constexpr size_t kUnwoundFrames = kKeptFrames + 16;
constexpr size_t kRememberedStacks = 16;

const link_map* binary_at(uintptr_t address) {
  dl_find_object found{};
  return _dl_find_object(reinterpret_cast<void*>(address), &found) == 0 ? found.dlfo_link_map : nullptr;
}

// Heddle's libraries are those that share a folder with this one.
bool is_heddles(uintptr_t address) {
  const auto folder_of = [](uintptr_t code) {
    const link_map* binary = binary_at(code);
    const std::string_view path = binary != nullptr ? binary->l_name : "";
    return path.substr(0, path.rfind('/') + 1);
  };
  static const std::string_view own = folder_of(reinterpret_cast<uintptr_t>(&binary_at));
  return !own.empty() && folder_of(address) == own;
}

// The return addresses on a stack, and where each is stored. It has no destructor, so it outlasts exit().
struct Unwinding {
  struct Call {
    const uintptr_t* slot;
    uintptr_t address;
    bool is_kept;
  };

  const void* top = nullptr;
  size_t size = 0;
  std::array<Call, kUnwoundFrames> calls;

  [[nodiscard]] auto each() const { return std::span(calls).first(size); }

  void unwind() {
    size = 0;
    _Unwind_Backtrace(
        [](_Unwind_Context* frame, void* self) {
          auto& into = *static_cast<Unwinding*>(self);
          const uintptr_t address = _Unwind_GetIP(frame);
          if (address == 0) return _URC_END_OF_STACK;
          into.calls[into.size++] = {reinterpret_cast<const uintptr_t*>(_Unwind_GetCFA(frame)) - 1, address,
                                     !is_heddles(address)};
          return into.size < kUnwoundFrames ? _URC_NO_REASON : _URC_END_OF_STACK;
        },
        this);
  }

  // Each return address fixes the size of its frame, and so where the next must be.
  [[nodiscard, gnu::no_sanitize_address]] bool is_current(const void* frame) const {
    if (top != frame) return false;
    for (size_t i = 0; i < size; ++i) {
      if (calls[i].slot > frame && *calls[i].slot != calls[i].address) return false;
    }
    return true;
  }
};

// It has no destructor, since CUDA calls may follow those of a thread's variables.
struct PythonCallers {
  size_t size = 0;
  std::array<uintptr_t, kDeepestPythonStack> numbers;
};
thread_local PythonCallers python_callers;

CallStack kept(std::span<const Unwinding::Call> calls) {
  CallStack stack;
  stack.reserve(std::min(calls.size(), kKeptFrames));
  for (const Unwinding::Call& call : calls) {
    if (call.is_kept && stack.size() < kKeptFrames) stack.push_back(call.address);
  }
  std::copy_n(python_callers.numbers.begin(), python_callers.size, std::back_inserter(stack));
  return stack;
}

// With no cache to keep it in, a compiled program is started through a descriptor that `heddle` also holds.
fs::path own_program() {
  std::error_code ignored;
  const fs::path path = fs::read_symlink("/proc/self/exe", ignored);
  return fs::exists(path, ignored) ? path : fs::path(reinterpret_cast<const char*>(getauxval(AT_EXECFN)));
}

}  // namespace

[[gnu::noinline]] CallStack capture_call_stack() {
  thread_local std::array<Unwinding, kRememberedStacks> recent;
  thread_local size_t count = 0;
  const void* frame = __builtin_frame_address(0);
  for (const Unwinding& known : recent) {
    if (known.is_current(frame)) return kept(known.each());
  }
  Unwinding& fresh = recent[count++ % recent.size()];
  fresh.top = frame;
  fresh.unwind();
  return kept(fresh.each());
}

CallStack capture_interrupted_stack(uintptr_t instruction) {
  Unwinding all;
  all.unwind();
  const auto interrupted = std::ranges::find(all.each(), instruction, &Unwinding::Call::address);
  CallStack stack = kept({interrupted, all.each().end()});
  if (stack.empty()) stack.push_back(instruction);
  if (stack[0] == instruction) ++stack[0];
  return stack;
}

void set_python_callers(std::span<const uintptr_t> callers) {
  python_callers.size = callers.size();
  std::ranges::copy(callers, python_callers.numbers.begin());
}

std::vector<report::Frame> frames_of(std::span<const uintptr_t> stack) {
  // Python's lines stand for the interpreter's own frames, and for all that called it.
  const link_map* interpreter =
      !stack.empty() && python_frame(stack.back()) ? binary_at(python_interpreter()) : nullptr;
  bool is_interpreted = false;
  std::vector<report::Frame> frames;
  for (const uintptr_t address : stack) {
    if (std::optional<report::Frame> frame = python_frame(address)) frames.push_back(std::move(*frame));
    const link_map* binary = binary_at(address);
    is_interpreted |= binary != nullptr && binary == interpreter;
    if (binary == nullptr || is_interpreted) continue;
    std::error_code ignored;
    const fs::path path = *binary->l_name == '\0' ? own_program() : fs::absolute(binary->l_name, ignored);
    frames.push_back({.binary = path, .offset = address - binary->l_addr});
  }
  return frames;
}

}  // namespace heddle::check
