// Turns a simulation that has ended into its profile.
#pragma once

#include "profile/model/simulation.h"

namespace heddle::profile::model {

report::KernelProfile summarise(const Simulation& simulation);

}  // namespace heddle::profile::model
