#include "cli/nvcc.h"

#include <gmock/gmock.h>

#include "cli/installation.h"
#include "tests/scratch.h"

namespace heddle::cli {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Nvcc, AddsTheSharedRuntimeAndSourceLines) {
  EXPECT_THAT(adapt_nvcc_arguments({"-DX=1", "a.cu"}, 90),
              ElementsAre("-cudart=shared", "-lineinfo", "-DX=1", "a.cu"));
}

TEST(Nvcc, ReplacesAStaticRuntimeButRespectsNone) {
  EXPECT_THAT(adapt_nvcc_arguments({"-G", "--cudart=static"}, 90), ElementsAre("-G", "--cudart", "shared"));
  EXPECT_THAT(adapt_nvcc_arguments({"-G", "-cudart", "none", "-lcudart_static"}, 90),
              ElementsAre("-G", "-cudart", "none", "-lcudart"));
}

TEST(Nvcc, TakesNativeToMeanTheDevice) {
  EXPECT_THAT(adapt_nvcc_arguments({"-G", "-arch=native"}, 89),
              ElementsAre("-cudart=shared", "-G", "-arch", "sm_89"));
}

TEST(Nvcc, EmbedsPtxForEveryVirtualArchitecture) {
  const Words arguments = {"-gencode", "arch=compute_80,code=sm_80",
                           "--generate-code=code=[sm_90a],arch=compute_90a", "-arch=compute_75",
                           "-code=sm_75"};
  EXPECT_THAT(adapt_nvcc_arguments(arguments, 90),
              testing::IsSupersetOf({"-gencode=arch=compute_75,code=compute_75",
                                     "-gencode=arch=compute_80,code=compute_80",
                                     "-gencode=arch=compute_90a,code=compute_90a"}));
}

TEST(Nvcc, AddsNoTargetWhereNvccWouldRefuseIt) {
  EXPECT_THAT(adapt_nvcc_arguments({"-dlto", "-arch=compute_90"}, 90),
              ElementsAre("-cudart=shared", "-lineinfo", "-dlto", "-arch", "compute_90"));
  EXPECT_THAT(adapt_nvcc_arguments({"-cubin", "-gencode=arch=compute_90,code=sm_90"}, 90),
              ElementsAre("-cudart=shared", "-lineinfo", "-cubin", "-gencode", "arch=compute_90,code=sm_90"));
}

TEST(Nvcc, KeepsTheOneArchitectureThatSuitsTheDevice) {
  const std::string old = "arch=compute_80,code=[compute_80,sm_80]";
  const std::string own = "code=sm_90a,arch=compute_90a";
  const Words arguments = {"-gencode=arch=compute_100,code=sm_100", "-gencode", own, "-gencode=" + old,
                           "a.cu"};
  EXPECT_THAT(keep_one_architecture(arguments, 90), ElementsAre("-gencode", own, "a.cu"));
  EXPECT_THAT(keep_one_architecture(arguments, 89), ElementsAre("-gencode", old, "a.cu"));
  EXPECT_THAT(keep_one_architecture(arguments, 75), ElementsAre("-gencode", old, "a.cu"));
  EXPECT_THAT(keep_one_architecture({"-arch=all-major"}, 90), ElementsAre("-arch", "native"));
  EXPECT_THAT(keep_one_architecture({"-gencode", "typo"}, 90), ElementsAre("-gencode", "typo"));
}

TEST(Nvcc, LeavesOtherToolsFlagsAlone) {
  EXPECT_FALSE(names_a_target({"-Xptxas", "-arch=sm_90"}));
  EXPECT_TRUE(names_a_target({"-Xptxas=-v", "-arch=sm_90"}));
}

TEST(Nvcc, TakesFlagsFromItsOwnVariables) {
  const test::ScopedVariable before("NVCC_PREPEND_FLAGS", "-G  -I \"my folder\"");
  const test::ScopedVariable after("NVCC_APPEND_FLAGS", "-O3");
  EXPECT_THAT(with_flags_from_environment({"a.cu"}), ElementsAre("-G", "-I", "my folder", "a.cu", "-O3"));
}

TEST(Toolkit, PassesOverOlderOnes) {
  test::ScratchFolder folder;
  folder.write("12/lib64/libcudart.so.12", "");
  folder.write("13/lib/libcudart.so.13", "");
  const std::vector<std::filesystem::path> compilers = {"/no/nvcc", folder.write("12/bin/nvcc", ""),
                                                        folder.write("13/bin/nvcc", "")};
  EXPECT_EQ(require_toolkit(first_toolkit(compilers)).nvcc, std::filesystem::canonical(compilers[2]));
  EXPECT_THAT(test::message_of<Error>([&] { require_toolkit(first_toolkit(std::span(compilers).first(2))); }),
              testing::AllOf(HasSubstr("no nvcc from CUDA 13"), HasSubstr("set CUDA_HOME")));
}

}  // namespace
}  // namespace heddle::cli
