// What the parser refuses. Each limit is far above any real program, and keeps a malformed one from
// exhausting the host's stack or memory.
#pragma once

#include <cstdint>

namespace heddle::ptx {

inline constexpr uint64_t kMaxTextBytes = uint64_t{1} << 30;
inline constexpr unsigned kMaxNesting = 256;  // of braces, and of constant expressions
inline constexpr uint64_t kMaxVariableBytes = uint64_t{1} << 40;
inline constexpr uint64_t kMaxOnChipBytes = uint64_t{1} << 24;  // of a shared, local or parameter variable
inline constexpr uint64_t kMaxInitializedBytes = uint64_t{1} << 30;  // in one module
inline constexpr uint64_t kMaxAlignment = uint64_t{1} << 21;
inline constexpr uint64_t kMaxNumberedVariables = 65536;  // declared as `name<count>` in one module
inline constexpr uint64_t kMaxNumberedName = 1024;
inline constexpr uint64_t kMaxValues = 65535;          // in one instruction, which bounds a jump table too
inline constexpr uint64_t kMaxParameterBytes = 32764;  // of a kernel; this one is the card's own

}  // namespace heddle::ptx
