// The events of mbarriers and bulk copies. The engine lands a copy as soon as a warp asks for it, so the
// model must hold that warp back until the copy would have landed on the card.
#pragma once

#include "profile/model/trace/recorder.h"

namespace heddle::profile::model {

bool has_async_event(const ptx::Instruction& instruction);
void run_and_note(const jit::Call& call, const jit::Operation& operation, Recorder& recorder);

}  // namespace heddle::profile::model
