// The kinds of finding, by the names that users and files know them by.
#pragma once

#include <array>
#include <string_view>

#include "report/finding.h"

namespace heddle::report {

struct KindName {
  std::string_view name;
  std::string_view meaning;
};

// In the order of FindingKind.
inline constexpr std::array<KindName, 12> kKinds = {{
    {"out-of-bounds", "An access leaves the allocation or variable that its pointer came from."},
    {"misaligned", "An address is not a multiple of the access's size."},
    {"use-after-free",
     "Memory is used after it was freed, or with nothing ordering the use before the free."},
    {"invalid-free", "Memory is freed twice, or through the wrong pointer or call."},
    {"leak", "Memory is never freed."},
    {"host-pointer", "A kernel is given host memory that the GPU cannot reach."},
    {"device-pointer", "Host code dereferences a pointer to device memory."},
    {"uninitialized", "A value that was never written decides a branch, an address or a result."},
    {"race", "Two accesses to the same memory, one of them a write, have nothing ordering them."},
    {"barrier", "Threads disagree about a barrier or a member mask, or misuse an mbarrier."},
    {"deadlock", "A kernel can make no progress."},
    {"api-error", "A CUDA call fails, and the program never looks at the error."},
}};
static_assert(kKinds.size() == static_cast<size_t>(FindingKind::ApiError) + 1);

inline std::string_view name_of(FindingKind kind) { return kKinds.at(static_cast<size_t>(kind)).name; }

// Throws Error, with the names that there are.
FindingKind kind_named(std::string_view name);

}  // namespace heddle::report
