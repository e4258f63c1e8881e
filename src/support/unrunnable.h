// The messages for the two commonest reasons that a program does not run. The command gives them where the
// file shows the cause, and the driver API where only the program's calls do.
#pragma once

#include <string>
#include <string_view>

namespace heddle {

// `holder` names a program or a library. If it is a file of a Python package, whose user cannot simply link
// it again, the message names the package.
std::string describe_static_runtime(std::string_view holder);
std::string describe_machine_code(std::string_view holder, unsigned architecture);

}  // namespace heddle
