#include "jit/tier.h"

#include "support/diagnostics.h"
#include "support/environment.h"

namespace heddle::jit {

Optimizing chosen_optimizing() {
  const std::string choice = environment_variable("HEDDLE_OPTIMIZE").value_or("hot");
  if (choice == "hot") return Optimizing::WhenHot;
  if (choice == "always") return Optimizing::Always;
  if (choice == "never") return Optimizing::Never;
  throw Error("HEDDLE_OPTIMIZE must be hot, always or never, not `" + choice + "`");
}

}  // namespace heddle::jit
