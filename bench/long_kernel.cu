// The time to load and first launch a kernel of about so many PTX instructions, which repeats one kind of
// step.
#include <cuda.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <regex>
#include <string>

// Each turns %x and %n into new values. `#` stands for the number of the step.
const std::map<std::string, std::string> kSteps = {
    {"arithmetic",
     "fma.rn.f32 %f#, %x, %x, 0f3E000000; cvt.rzi.s32.f32 %r#, %f#; xor.b32 %n, %n, %r#; mad.lo.s32 %n, %n, "
     "3, #;"
     "mul.f32 %x, %f#, 0f3F000000;"},
    {"memory",
     "ld.global.f32 %f#, [%own+128]; add.f32 %x, %x, %f#; st.global.f32 [%own], %x; and.b32 %r#, %n, 255;"
     "mul.wide.u32 %d#, %r#, 4; add.s64 %d#, %d#, %data; ld.global.u32 %r#, [%d#]; mad.lo.s32 %n, %n, 3, "
     "%r#;"},
    {"branches",
     "and.b32 %r#, %n, #; setp.eq.s32 %p#, %r#, 0; @%p# bra ELSE#; mad.lo.s32 %n, %n, 3, 1; bra END#;"
     "ELSE#: shr.u32 %n, %n, 1; add.f32 %x, %x, %x; END#:"},
    {"loops",
     "mov.u32 %r#, 0; LOOP#: st.shared.f32 [%place], %x; bar.sync 0; ld.shared.f32 %f#, [%place+4];"
     "add.f32 %x, %x, %f#; add.s32 %r#, %r#, 1; setp.lt.s32 %p#, %r#, 2; @%p# bra LOOP#;"}};

std::string make_ptx(const std::string& step, long instructions) {
  const long steps = instructions / std::count(step.begin(), step.end(), ';');
  const std::regex number("#");
  std::string ptx = std::regex_replace(
      ".version 8.0\n.target sm_90\n.address_size 64\n.entry run(.param .u64 data) {"
      ".reg .f32 %f<#>, %x; .reg .b32 %r<#>, %n, %place; .reg .b64 %d<#>, %data, %own; .reg .pred %p<#>;"
      ".shared .align 4 .b8 tile[1024]; ld.param.u64 %data, [data]; mov.u32 %n, %tid.x; cvt.rn.f32.u32 %x, "
      "%n;"
      "mad.wide.u32 %own, %n, 4, %data; mov.u32 %place, tile; mad.lo.s32 %place, %n, 4, %place;\n",
      number, std::to_string(steps));
  for (long i = 0; i < steps; ++i) ptx += std::regex_replace(step, number, std::to_string(i)) + "\n";
  return ptx + "st.global.f32 [%own], %x; st.global.u32 [%own+512], %n; ret; }";
}

void check(CUresult status) {
  if (status == CUDA_SUCCESS) return;
  std::fprintf(stderr, "error: CUDA status %d\n", status);
  std::exit(1);
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const std::string ptx = make_ptx(kSteps.at(argv[1]), std::atol(argv[2]));
  CUcontext context;
  CUdeviceptr data;
  check(cuInit(0));
  check(cuDevicePrimaryCtxRetain(&context, 0));
  check(cuCtxSetCurrent(context));
  check(cuMemAlloc(&data, 4096));
  check(cuMemsetD8(data, 0, 4096));

  const auto start = std::chrono::steady_clock::now();
  CUmodule module;
  CUfunction kernel;
  void* arguments[] = {&data};
  check(cuModuleLoadData(&module, ptx.c_str()));
  check(cuModuleGetFunction(&kernel, module, "run"));
  check(cuLaunchKernel(kernel, 1, 1, 1, 64, 1, 1, 0, nullptr, arguments, nullptr));
  check(cuCtxSynchronize());
  std::printf("seconds %.6f\n",
              std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}
