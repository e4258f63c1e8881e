#include "report/check/kinds.h"

#include "support/diagnostics.h"

namespace heddle::report {

FindingKind kind_named(std::string_view name) {
  std::string names;
  for (size_t i = 0; i < kKinds.size(); ++i) {
    if (kKinds[i].name == name) return static_cast<FindingKind>(i);
    names += (i == 0 ? "" : ", ") + std::string(kKinds[i].name);
  }
  throw Error("`" + std::string(name) + "` is not a kind of finding. The kinds are " + names + ".");
}

}  // namespace heddle::report
