#include "ptx/grid_library.h"

#include <algorithm>

namespace heddle::ptx {
namespace {

// A handle is the address of the cooperative launch's workspace, whose second word `grid.sync()` uses too.
// The blocks' arrivals add up to 2^31, so the last one flips that word's top bit.
constexpr const char* kText = R"(
.version 8.0
.target sm_75
.address_size 64

.weak .func (.param .b64 handle) cudaCGGetIntrinsicHandle(.param .b32 scope) {
  .reg .b32 %scope, %low, %high;
  .reg .b64 %workspace;
  .reg .pred %is_grid;
  ld.param.b32 %scope, [scope];
  setp.eq.u32 %is_grid, %scope, 1;
  mov.b32 %high, %envreg1;
  mov.b32 %low, %envreg2;
  mov.b64 %workspace, {%low, %high};
  selp.b64 %workspace, %workspace, 0, %is_grid;
  st.param.b64 [handle], %workspace;
  ret;
}

.weak .func (.param .b32 status) cudaCGSynchronize(.param .b64 handle, .param .b32 flags) {
  .reg .b32 %x, %y, %z, %step, %before, %now;
  .reg .b64 %workspace;
  .reg .pred %p;
  ld.param.b64 %workspace, [handle];
  setp.eq.u64 %p, %workspace, 0;
  @%p trap;
  barrier.sync 0;
  mov.u32 %x, %tid.x;
  mov.u32 %y, %tid.y;
  mov.u32 %z, %tid.z;
  or.b32 %x, %x, %y;
  or.b32 %x, %x, %z;
  setp.ne.u32 %p, %x, 0;
  @%p bra leave;

  mov.u32 %x, %nctaid.x;
  mov.u32 %y, %nctaid.y;
  mov.u32 %z, %nctaid.z;
  mul.lo.u32 %x, %x, %y;
  mul.lo.u32 %x, %x, %z;
  sub.u32 %step, 0x80000001, %x;
  mov.u32 %x, %ctaid.x;
  mov.u32 %y, %ctaid.y;
  mov.u32 %z, %ctaid.z;
  or.b32 %x, %x, %y;
  or.b32 %x, %x, %z;
  setp.eq.u32 %p, %x, 0;
  selp.b32 %step, %step, 1, %p;
  atom.add.release.gpu.u32 %before, [%workspace + 4], %step;
poll:
  ld.acquire.gpu.u32 %now, [%workspace + 4];
  xor.b32 %now, %now, %before;
  setp.ge.s32 %p, %now, 0;
  @%p bra poll;

leave:
  barrier.sync 0;
  st.param.b32 [status], 0;
  ret;
}
)";

}  // namespace

bool needs_grid_library(const Module& module) {
  return std::ranges::any_of(module.functions, [](const Function& function) {
    return !function.is_defined && function.name.starts_with("cudaCG");
  });
}

const Source& grid_library() {
  static const auto* const library = new Source{"Heddle's device runtime", kText};
  return *library;
}

}  // namespace heddle::ptx
