#include "support/unrunnable.h"

#include <gmock/gmock.h>

namespace heddle {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

TEST(Unrunnable, TellsHowToRebuildAProgram) {
  EXPECT_THAT(describe_static_runtime("./app"), AllOf(StartsWith("./app has"), HasSubstr("-cudart shared")));
  EXPECT_THAT(describe_machine_code("./app", 75), AllOf(StartsWith("./app holds"), HasSubstr("-arch=sm_75")));
}

TEST(Unrunnable, NamesAPythonPackage) {
  const std::string packages = "/venv/lib/python3.12/site-packages/";
  for (const auto& [file, name] : {std::pair{"cupy_backends/cuda/api/runtime.so", "CuPy has"},
                                   {"warp/bin/warp.so", "NVIDIA Warp has"},
                                   {"cuda/bindings/_internal/runtime.so", "cuda.bindings.runtime has"},
                                   {"warpy.cpython-312.so", "the Python package warpy has"}}) {
    EXPECT_THAT(describe_static_runtime(packages + file),
                AllOf(StartsWith(name), HasSubstr("statically"), HasSubstr(file), Not(HasSubstr("-cudart"))));
  }
  EXPECT_THAT(describe_machine_code("/usr/lib/python3/dist-packages/torch/lib/libtorch_cuda.so", 90),
              StartsWith("PyTorch ships its kernels as machine code"));
}

}  // namespace
}  // namespace heddle
