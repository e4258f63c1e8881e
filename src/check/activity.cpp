#include "check/activity.h"

#include "check/host/call_stack.h"
#include "report/sources.h"
#include "support/demangle.h"

namespace heddle::check {

report::Place Activity::place(std::string role) const {
  return {.role = std::move(role),
          .actor = (name.starts_with("_Z") ? report::brief_name(demangle(name)) : name) +
                   (stream.empty() ? "" : " in " + stream),
          .frames = frames_of(called)};
}

}  // namespace heddle::check
