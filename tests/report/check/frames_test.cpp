#include "report/check/frames.h"

#include <gtest/gtest.h>

#include "report/sources.h"

namespace heddle::report {
namespace {

constexpr const char* kHeader = "/gone/cuda/bin/../targets/x86_64-linux/include/cuda_runtime.h";

Frame host(const char* function, const char* file = "/src/a.cu") {
  return {.file = file, .function = function, .binary = "/src/a"};
}

std::string functions_kept(std::vector<Frame> frames) {
  drop_scaffolding(frames);
  std::string names;
  for (const Frame& frame : frames) names += bare_name(frame.function) + ' ';
  return names;
}

TEST(Frames, ALaunchIsWhereTheUserWroteIt) {
  const Frame stub = host("__device_stub__Z5scalePf(float*)", "/tmp/tmpxft_0_a.cudafe1.stub.c");
  EXPECT_EQ(functions_kept({stub, host("scale(float*)"), host("step()"), host("main"), host("entry")}),
            "step main ");
  EXPECT_EQ(functions_kept({stub, host("step()"), host("main")}), "step main ");
  EXPECT_EQ(functions_kept({stub, host("void __wrapper__device_stub_scale<float>(float*&)"),
                            host("void scale<float>(float*)"), host("main")}),
            "main ");
}

TEST(Frames, WrappersGoWithOrWithoutLines) {
  EXPECT_EQ(functions_kept({host("cudaError cudaMalloc<int>(int**, unsigned long)", kHeader), host("main")}),
            "main ");
  EXPECT_EQ(functions_kept({host("cudaError cudaMalloc<int>(int**, unsigned long)", ""), host("grow()", "")}),
            "grow ");
}

TEST(Frames, OfAPythonStackOnlyTheUsersLinesStay) {
  const auto python = [](const char* function, const char* file) {
    return Frame{.file = file, .function = function, .binary = kPythonBinary};
  };
  const Frame with_lines{
      .file = "/build/wrap.cpp", .function = "wrap()", .binary = "/venv/site-packages/pycuda/_driver.so"};
  EXPECT_EQ(functions_kept({host("binding()", ""), with_lines, host("extension()"),
                            python("to_device", "/venv/lib/python3.11/site-packages/numba/api.py"),
                            python("main", "/src/train.py"), python("top", "/src/train.py"),
                            python("_run_code", "<frozen runpy>")}),
            "extension main top ");
}

TEST(Names, LoseTheirSignatures) {
  EXPECT_EQ(name_without_signature("void ns::f<a (*)(int), b c>(int (*)(int))"), "ns::f<a (*)(int), b c>");
  EXPECT_EQ(name_without_signature("(anonymous namespace)::k(float*)"), "(anonymous namespace)::k");
  EXPECT_EQ(name_without_signature("main::'lambda'()::operator()() const"), "main::'lambda'()::operator()");
  EXPECT_EQ(bare_name("void ns::f<a::b>(int)"), "f");
  EXPECT_EQ(bare_name("plain"), "plain");
}

}  // namespace
}  // namespace heddle::report
