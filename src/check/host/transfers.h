// What copies, fills and word operations do to the shadow memory.
#pragma once

#include "check/activity.h"
#include "check/host/ledger.h"
#include "check/shadow/memory.h"
#include "driver/stream/work.h"

namespace heddle::check {

// Records the work's accesses, and carries definedness along. Other kinds of work have none.
void follow_transfer(const driver::Work& work, const ActivityPointer& by, Ledger& ledger, Memory& memory);

}  // namespace heddle::check
