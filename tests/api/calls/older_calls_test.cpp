// The driver's deprecated calls, some of which PyCUDA makes: a launch in steps, and counted contexts.
#include "testing.h"

#pragma clang diagnostic ignored "-Wdeprecated-declarations"

namespace {

constexpr const char* kCount = R"(
.version 7.0
.target sm_70
.address_size 64
.visible .entry count(.param .u64 total, .param .u32 step, .param .f32 more) {
  .reg .b32 a, b;
  .reg .b64 p;
  ld.param.u64 p, [total];
  ld.param.u32 a, [step];
  ld.param.f32 b, [more];
  cvt.rzi.u32.f32 b, b;
  add.u32 a, a, b;
  mov.u32 b, %dynamic_smem_size;
  add.u32 a, a, b;
  red.add.u32 [p], a;
})";

TEST(OlderCalls, ALaunchUsesWhatWasSetBeforeIt) {
  unsigned* total = on_device<unsigned>();
  EXPECT_OK(cudaMemset(total, 0, sizeof *total));
  CUmodule module = nullptr;
  CUfunction count = nullptr;
  EXPECT_OK(cuModuleLoadData(&module, kCount));
  EXPECT_OK(cuModuleGetFunction(&count, module, "count"));
  EXPECT_OK(cuFuncSetBlockShape(count, 5, 2, 3));
  EXPECT_OK(cuFuncSetSharedSize(count, 64));
  EXPECT_OK(cuParamSetv(count, 0, static_cast<void*>(&total), sizeof(void*)));
  EXPECT_OK(cuParamSeti(count, 8, 30));
  EXPECT_OK(cuParamSetf(count, 12, 6));
  EXPECT_OK(cuParamSetSize(count, 16));
  EXPECT_OK(cuLaunch(count));
  EXPECT_EQ(read(total), 30 * 100);
  EXPECT_OK(cuParamSeti(count, 8, 130));
  EXPECT_OK(cuLaunchGrid(count, 2, 3));
  EXPECT_EQ(read(total), 30 * 100 + 6 * 30 * 200);

  EXPECT_EQ(cuParamSeti(count, -4, 0), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuParamSeti(count, 1 << 20, 0), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuLaunchGrid(count, 0, 1), CUDA_ERROR_INVALID_VALUE);
  EXPECT_OK(cuModuleUnload(module));
}

TEST(OlderCalls, TheLastDetachDestroysAContext) {
  CUcontext made = nullptr;
  CUcontext found = nullptr;
  EXPECT_OK(cuInit(0));
  EXPECT_OK(cuCtxCreate(&made, nullptr, 0, 0));
  EXPECT_EQ(cuCtxAttach(&found, 1), CUDA_ERROR_INVALID_VALUE);
  EXPECT_OK(cuCtxAttach(&found, 0));
  EXPECT_EQ(found, made);
  EXPECT_OK(cuCtxDetach(made));
  EXPECT_OK(cuCtxPopCurrent(nullptr));
  EXPECT_EQ(cuCtxDetach(made), CUDA_ERROR_INVALID_CONTEXT) << "it must be current";
  EXPECT_OK(cuCtxPushCurrent(made));
  EXPECT_OK(cuCtxDetach(made));
  EXPECT_OK(cuCtxGetCurrent(&found));
  EXPECT_NE(found, made);
  EXPECT_EQ(cuCtxPushCurrent(made), CUDA_ERROR_INVALID_CONTEXT);
}

TEST(OlderCalls, DetachingSparesAPrimaryContext) {
  unsigned* word = on_device<unsigned>();
  CUcontext primary = nullptr;
  EXPECT_OK(cuCtxGetCurrent(&primary));
  EXPECT_OK(cuCtxPushCurrent(primary));
  EXPECT_OK(cuCtxDetach(primary));
  EXPECT_OK(cudaMemset(word, 1, sizeof *word));
}

}  // namespace
