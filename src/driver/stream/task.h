// Tells the observer of the starts and ends of tasks. None of it is used without one.
#pragma once

#include "driver/observer.h"

namespace heddle::driver {

// As start() in work.h.
bool start_task(const TaskPointer& task, const Work& work, Context& context, Completion& completion,
                bool caller_waits);

// A task whose work is only to be told, so that it has ended when this returns.
TaskPointer pass_task(const Submission& submission);

}  // namespace heddle::driver
