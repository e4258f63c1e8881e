// Tells from the program's machine code whether it looks at what a call returns.
#pragma once

#include <cstdint>
#include <span>

namespace heddle::check {

// Whether every path from the first return address overwrites the result unread. A path that returns it goes
// on at the next address. In any doubt, the answer is no.
bool ignores_result(std::span<const uintptr_t> return_addresses);

}  // namespace heddle::check
