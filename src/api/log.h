// The callbacks that a program registers for the driver's log. They get the reasons that Heddle gives for
// failed calls, which it also prints.
#pragma once

#include <cuda.h>

#include <string_view>

namespace heddle::api {

CUlogsCallbackHandle add_log_callback(CUlogsCallback function, void* data);
// False if there is no such callback.
bool remove_log_callback(CUlogsCallbackHandle handle);

void log_error(std::string_view reason);

}  // namespace heddle::api
