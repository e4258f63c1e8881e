// A cubin carries its PTX only if it was made with -lineinfo. This preloaded library adds that option to the
// calls of NVRTC and nvJitLink, whether a program links with them or finds their functions with dlsym. It is
// in every process of a run, so it needs nothing but libc.
#include <dlfcn.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <utility>

#define EXPORT extern "C" [[gnu::visibility("default")]]

namespace heddle::cli {
namespace {

// Both nvrtcCompileProgram and nvJitLinkCreate have this form.
using Compile = int (*)(void* object, int count, const char* const* options);
using Lookup = void* (*)(void* library, const char* name);

constexpr int kNvrtcInternalError = 11;
constexpr int kNvJitLinkInternalError = 6;

// A call with one of these keeps its options. The last two make LTO-IR, whose PTX comes from the later link.
constexpr std::array kLeftAlone = {"-lineinfo", "--generate-line-info", "-g", "-G", "--device-debug",
                                   "-dlto",     "--dlink-time-opt"};

// What follows `start` in the text, or null. A sanitizer looks libc's string functions up with dlsym, and
// until then they cannot be called.
const char* after(const char* text, const char* start) {
  for (; *start != '\0'; ++text, ++start) {
    if (*text != *start) return nullptr;
  }
  return text;
}

bool is_hooked(const char* name) {
  const auto is = [&](const char* whole) {
    return after(name, whole) != nullptr && *after(name, whole) == '\0';
  };
  return is("nvrtcCompileProgram") || is("nvJitLinkCreate") || after(name, "__nvJitLinkCreate_") != nullptr;
}

bool needs_line_information(int count, const char* const* options) {
  if (count < 0 || (count > 0 && options == nullptr)) return false;  // for the library to refuse
  for (int i = 0; i < count; ++i) {
    for (const char* option : kLeftAlone) {
      if (options[i] == nullptr || std::strcmp(options[i], option) == 0) return false;
    }
  }
  return true;
}

int compile_with_lines(Compile compile, void* object, int count, const char* const* options) {
  auto* all = needs_line_information(count, options)
                  ? static_cast<const char**>(std::malloc((count + 1UL) * sizeof *options))
                  : nullptr;
  if (all == nullptr) return compile(object, count, options);
  for (int i = 0; i < count; ++i) all[i] = options[i];
  all[count] = "-lineinfo";
  const int status = compile(object, count + 1, all);
  std::free(static_cast<void*>(all));
  return status;
}

// A process may hold several versions of each library, so each function that dlsym finds gets its own
// wrapper.
constexpr size_t kWrappers = 32;
std::array<std::atomic<Compile>, kWrappers> wrapped;

constexpr auto kWrapper = []<size_t... Slot>(std::index_sequence<Slot...>) {
  return std::array<Compile, kWrappers>{[](void* object, int count, const char* const* options) {
    return compile_with_lines(wrapped[Slot], object, count, options);
  }...};
}(std::make_index_sequence<kWrappers>());

Compile wrap(Compile compile) {
  for (size_t slot = 0; compile != nullptr && slot < kWrappers; ++slot) {
    Compile known = nullptr;
    if (wrapped[slot].compare_exchange_strong(known, compile) || known == compile) return kWrapper[slot];
  }
  return compile;
}

// A sanitizer calls dlsym before any constructor has run.
Lookup next_dlsym() {
  static std::atomic<Lookup> known;
  if (known == nullptr) known = reinterpret_cast<Lookup>(dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5"));
  return known;
}

bool is_own(void* function) {
  Dl_info found{};
  Dl_info self{};
  return dladdr(function, &found) != 0 && dladdr(&wrapped, &self) != 0 && found.dli_fbase == self.dli_fbase;
}

// What a search of `library` would find if this library defined no such function.
Compile original(void* library, const char* name) {
  void* found = next_dlsym()(library, name);
  return reinterpret_cast<Compile>(is_own(found) ? next_dlsym()(RTLD_NEXT, name) : found);
}

// The dependencies of a plug-in, such as a Python module, are outside the global scope.
Compile original_for(void* caller, const char* name) {
  Compile found = original(RTLD_DEFAULT, name);
  Dl_info file{};
  if (found != nullptr || dladdr(caller, &file) == 0) return found;
  if (void* plugin = dlopen(file.dli_fname, RTLD_LAZY | RTLD_NOLOAD)) {
    found = original(plugin, name);
    dlclose(plugin);
  }
  return found;
}

}  // namespace

// glibc decides the scope of a search from the return address, which only a tail call keeps.
EXPORT void* hooked_dlsym(void* library, const char* name) __asm__("dlsym");
void* hooked_dlsym(void* library, const char* name) {
  if (is_hooked(name)) return reinterpret_cast<void*>(wrap(original(library, name)));
  [[clang::musttail]] return next_dlsym()(library, name);
}

#define HOOK(name, failure)                                                                      \
  EXPORT int hooked_##name(void* object, int count, const char* const* options) __asm__(#name);  \
  int hooked_##name(void* object, int count, const char* const* options) {                       \
    const Compile compile = original_for(__builtin_return_address(0), #name);                    \
    return compile != nullptr ? compile_with_lines(compile, object, count, options) : (failure); \
  }

HOOK(nvrtcCompileProgram, kNvrtcInternalError)
HOOK(nvJitLinkCreate, kNvJitLinkInternalError)
// nvJitLink.h calls the function under the name of its own release.
HOOK(__nvJitLinkCreate_13_0, kNvJitLinkInternalError)
HOOK(__nvJitLinkCreate_13_1, kNvJitLinkInternalError)
HOOK(__nvJitLinkCreate_13_2, kNvJitLinkInternalError)
HOOK(__nvJitLinkCreate_13_3, kNvJitLinkInternalError)
HOOK(__nvJitLinkCreate_13_4, kNvJitLinkInternalError)
HOOK(__nvJitLinkCreate_13_5, kNvJitLinkInternalError)
HOOK(__nvJitLinkCreate_13_6, kNvJitLinkInternalError)
HOOK(__nvJitLinkCreate_13_7, kNvJitLinkInternalError)
HOOK(__nvJitLinkCreate_13_8, kNvJitLinkInternalError)
HOOK(__nvJitLinkCreate_13_9, kNvJitLinkInternalError)

}  // namespace heddle::cli
