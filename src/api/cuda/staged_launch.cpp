// The deprecated launch, whose shape and arguments are set on the function beforehand.
#include <algorithm>
#include <array>

#include "api/cuda/code.h"

namespace heddle::api {
namespace {

using Staged = driver::Function::Staged;

constexpr size_t kMostArgumentBytes = 4096;

}  // namespace

void cuFuncSetBlockShape(CUfunction handle, int x, int y, int z) {
  const device::Dim3 block(x, y, z);
  function(handle)->with_staged([&](Staged& staged) { staged.block = block; });
}

void cuFuncSetSharedSize(CUfunction handle, unsigned bytes) {
  function(handle)->with_staged([&](Staged& staged) { staged.dynamic_shared_bytes = bytes; });
}

void cuParamSetSize(CUfunction handle, unsigned bytes) {
  function(handle)->with_staged([&](Staged& staged) {
    require(bytes <= kMostArgumentBytes);
    staged.argument_bytes = bytes;
  });
}

void cuParamSetv(CUfunction handle, int offset, void* value, unsigned bytes) {
  function(handle)->with_staged([&](Staged& staged) {
    const size_t end = static_cast<size_t>(offset) + bytes;
    require(offset >= 0 && end <= kMostArgumentBytes);
    staged.arguments.resize(std::max(staged.arguments.size(), end));
    std::ranges::copy(elements(static_cast<std::byte*>(value), bytes), staged.arguments.begin() + offset);
  });
}

void cuParamSeti(CUfunction handle, int offset, unsigned value) {
  api::cuParamSetv(handle, offset, &value, sizeof value);
}

void cuParamSetf(CUfunction handle, int offset, float value) {
  api::cuParamSetv(handle, offset, &value, sizeof value);
}

void cuLaunchGridAsync(CUfunction handle, int width, int height, CUstream queue) {
  const auto launched = function(handle);
  Staged staged = launched->with_staged([](const Staged& now) { return now; });
  staged.arguments.resize(staged.argument_bytes);
  std::array<void*, 5> extra{CU_LAUNCH_PARAM_BUFFER_POINTER, staged.arguments.data(),
                             CU_LAUNCH_PARAM_BUFFER_SIZE, &staged.argument_bytes, CU_LAUNCH_PARAM_END};
  api::cuLaunchKernel(handle, width, height, 1, staged.block.x, staged.block.y, staged.block.z,
                      staged.dynamic_shared_bytes, queue, nullptr, extra.data());
}

void cuLaunchGrid(CUfunction handle, int width, int height) {
  api::cuLaunchGridAsync(handle, width, height, nullptr);
}

void cuLaunch(CUfunction handle) { api::cuLaunchGrid(handle, 1, 1); }

}  // namespace heddle::api
