#include "check/activity.h"

#include "check/host/call_stack.h"
#include "support/demangle.h"

namespace heddle::check {

report::Place Activity::place(std::string role) const {
  return {.role = std::move(role),
          .actor = demangle(name) + (stream.empty() ? "" : " in " + stream),
          .frames = frames_of(called)};
}

}  // namespace heddle::check
