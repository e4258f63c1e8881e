#include <dlfcn.h>

#include <string>

#include "api/table.h"
#include "testing.h"

namespace {

// More zeros than any function has words of arguments.
int call_with_zeros(void* function) {
  struct Zeros {
    long words[32];
  };
  return reinterpret_cast<int (*)(long, long, long, long, long, long, long, long, Zeros)>(function)(
      0, 0, 0, 0, 0, 0, 0, 0, {});
}

TEST(EntryPoints, AllLinkAndSurviveNullArguments) {
  const auto call_all = [] {
    for (const auto& [library, name, implemented] : heddle::api::platform_functions()) {
      void* function = dlsym(RTLD_DEFAULT, std::string(name).c_str());
      ASSERT_NE(function, nullptr) << name;
      if (name.starts_with("__") || name == "cudaCreateChannelDesc") continue;
      cudaFree(nullptr);
      const int status = call_with_zeros(function);
      EXPECT_TRUE(implemented || status == cudaErrorNotSupported) << name;
    }
  };
  EXPECT_PASSES_AFRESH(call_all, "");
}

TEST(EntryPoints, AMissingFunctionSaysItsNameOnce) {
  const auto call_twice = [] {
    for (int i = 0; i < 2; ++i)
      EXPECT_EQ(cudaDeviceGetNvSciSyncAttributes(nullptr, 0, 0), cudaErrorNotSupported);
    EXPECT_EQ(cudaGetLastError(), cudaErrorNotSupported);
  };
  EXPECT_PASSES_AFRESH(call_twice, "^heddle: cudaDeviceGetNvSciSyncAttributes is not implemented[^\n]*\n$");
}

TEST(EntryPoints, ALogCallbackGetsTheReasonForAFailure) {
  std::string log;
  const auto append = [](void* text, cudaLogLevel, char* message, size_t size) {
    static_cast<std::string*>(text)->append(message, size);
  };
  cudaLogsCallbackHandle handle = nullptr;
  EXPECT_OK(cudaLogsRegisterCallback(append, &log, &handle));
  cuDeviceGetNvSciSyncAttributes(nullptr, 0, 0);
  EXPECT_TRUE(log.starts_with("cuDeviceGetNvSciSyncAttributes is not implemented")) << log;
  log.clear();
  EXPECT_OK(cuLogsUnregisterCallback(handle));
  EXPECT_EQ(cuLogsUnregisterCallback(handle), CUDA_ERROR_INVALID_VALUE);
  cuDeviceGetNvSciSyncAttributes(nullptr, 0, 0);
  EXPECT_EQ(log, "");
}

TEST(EntryPoints, PerThreadVariantsUseTheThreadsOwnStream) {
  using GetId = CUresult (*)(CUstream, unsigned long long*);
  const auto null_stream = [](unsigned long long flags) {
    void* function = nullptr;
    unsigned long long id = 0;
    EXPECT_OK(cudaFree(nullptr));
    EXPECT_OK(cudaGetDriverEntryPointByVersion("cuStreamGetId", &function, CUDA_VERSION, flags));
    EXPECT_OK(reinterpret_cast<GetId>(function)(nullptr, &id));
    return id;
  };
  unsigned long long legacy = 0;
  unsigned long long own = 0;
  EXPECT_OK(cudaStreamGetId(cudaStreamLegacy, &legacy));
  EXPECT_OK(cudaStreamGetId(cudaStreamPerThread, &own));
  EXPECT_NE(legacy, own);
  EXPECT_EQ(null_stream(cudaEnableLegacyStream), legacy);
  EXPECT_EQ(null_stream(cudaEnablePerThreadDefaultStream), own);
  std::thread([&] {
    EXPECT_EQ(null_stream(cudaEnableLegacyStream), legacy);
    EXPECT_NE(null_stream(cudaEnablePerThreadDefaultStream), own);
  }).join();
}

TEST(EntryPoints, PrivateTablesAreNotSupported) {
  const void* table = &table;
  const CUuuid id{};
  EXPECT_EQ(cuGetExportTable(&table, &id), CUDA_ERROR_NOT_SUPPORTED);
  EXPECT_EQ(table, nullptr);
}

// The card crashes on most of these, so they cannot be in the probe.
TEST(Handles, StaleAndMistakenOnesAreRefused) {
  cudaStream_t stream = new_stream();
  cudaEvent_t event = new_event();
  EXPECT_EQ(cudaStreamQuery(reinterpret_cast<cudaStream_t>(event)), cudaErrorInvalidResourceHandle);
  EXPECT_EQ(cudaEventQuery(pointer<CUevent_st>(0x1234)), cudaErrorInvalidResourceHandle);
  EXPECT_OK(cudaStreamDestroy(stream));
  EXPECT_OK(cudaEventDestroy(event));
  EXPECT_OK(cudaStreamDestroy(new_stream()));
  EXPECT_EQ(cudaStreamDestroy(stream), cudaErrorInvalidResourceHandle);
  EXPECT_EQ(launch(stream, nothing), cudaErrorInvalidResourceHandle);
  EXPECT_EQ(cudaEventRecord(event), cudaErrorInvalidResourceHandle);

  CUmodule module = nullptr;
  CUfunction function = nullptr;
  EXPECT_OK(cuModuleLoadData(&module, ".version 8.0\n.target sm_80\n.address_size 64\n.entry k() { ret; }"));
  EXPECT_OK(cuModuleGetFunction(&function, module, "k"));
  EXPECT_OK(cuModuleUnload(module));
  EXPECT_EQ(cuModuleUnload(module), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_EQ(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr),
            CUDA_ERROR_INVALID_HANDLE);
}

TEST(Handles, EndWithTheirContext) {
  CUcontext context = nullptr;
  EXPECT_OK(cudaFree(nullptr));
  EXPECT_OK(cuCtxCreate(&context, nullptr, 0, 0));
  cudaStream_t stream = new_stream();
  int* memory = on_device();
  EXPECT_OK(launch(stream, store, memory, 1));
  EXPECT_OK(cuCtxDestroy(context));
  EXPECT_EQ(cuCtxSetCurrent(context), CUDA_ERROR_INVALID_CONTEXT);
  EXPECT_EQ(cudaStreamQuery(stream), cudaErrorInvalidResourceHandle);
  EXPECT_EQ(cudaFree(memory), cudaErrorInvalidValue);
}

TEST(Sizes, ImpossibleOnesAreRefused) {
  int* memory = on_device();
  int word = 0;
  EXPECT_EQ(cuMemsetD32(address(memory), 0, SIZE_MAX / 2), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cudaMemset2D(memory, SIZE_MAX / 2 + 1, 0, 1, 3), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemcpy(&word, &word, SIZE_MAX, cudaMemcpyHostToHost), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemcpy(memory, pointer(16), 4, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  EXPECT_EQ(cudaHostRegister(&word, SIZE_MAX, 0), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMallocManaged(&memory, SIZE_MAX), cudaErrorMemoryAllocation);
  EXPECT_EQ(cudaMallocAsync(&memory, SIZE_MAX, nullptr), cudaErrorMemoryAllocation);
}

}  // namespace
