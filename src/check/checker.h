// The observer behind `heddle check`. It turns the driver's tasks into activities, and hands each event to
// the part that checks it.
#pragma once

#include <memory>

#include "check/findings.h"
#include "check/host/api_errors.h"
#include "driver/observer.h"

namespace heddle::check {

std::unique_ptr<driver::Observer> make_checker(Findings::Sink sink, ApiErrors::Describe describe_status);

}  // namespace heddle::check
