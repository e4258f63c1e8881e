// What a call into cuBLAS or cuSOLVER does to the shadow memory, and what can be wrong with its operands.
#pragma once

#include "check/activity.h"
#include "check/findings.h"
#include "check/host/ledger.h"
#include "check/shadow/memory.h"
#include "driver/stream/library_call.h"

namespace heddle::check {

// Reports races, and values that decide the result but were never written. Defines what the call writes.
void follow_operand(const driver::Operand& operand, driver::Operand::Use use, const ActivityPointer& by,
                    Memory& memory, Findings& findings);

report::Finding explain(const driver::BadOperand& bad, const Activity& call, const Ledger& ledger,
                        const Memory& memory);

}  // namespace heddle::check
