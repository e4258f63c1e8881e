#include "ptx/cubin_text.h"

#include <gmock/gmock.h>

#include "support/bytes.h"
#include "support/elf.h"
#include "tests/scratch.h"

namespace heddle::ptx {
namespace {

using testing::ElementsAre;
using testing::StartsWith;

std::string image(const std::string& name) { return test::read_file(IMAGES "/" + name); }

// Of the kernel's accesses to global memory.
std::vector<std::string> places(const std::string& cubin, const std::string& kernel) {
  const Module module = parse(sources_in_cubin(as_bytes(cubin)));
  const Function& function = module.functions.at(module.find_kernel(kernel).value_or(~0U));
  std::vector<std::string> found;
  for (const Instruction& instruction : function.body) {
    if (instruction.mnemonic->text.find(".global") != std::string::npos)
      found.push_back(module.describe_place(function, instruction));
  }
  return found;
}

size_t offset_of(const std::string& cubin, const char* section) {
  return as_text(elf_section(as_bytes(cubin), section)).data() - cubin.data();
}

TEST(CubinText, RecoversSourceLinesAndInlining) {
  for (const char* name : {"lines.cubin", "lines75.cubin", "lines_linked.cubin"}) {
    EXPECT_THAT(
        places(image(name), "first"),
        ElementsAre("/src/train.py:11", "/lib/helpers.py:7, inlined at /src/train.py:12", "/src/train.py:13"))
        << name;
    EXPECT_THAT(places(image(name), "last"),
                ElementsAre("/src/train.py:21",
                            "/lib/helpers.py:7, inlined at /lib/helpers.py:3, inlined at /src/train.py:22"))
        << name;
  }
}

TEST(CubinText, GivesNoLinesToAFileThatHadNone) {
  EXPECT_THAT(places(image("lines_linked.cubin"), "store"), ElementsAre(StartsWith("line 9 of the PTX")));
}

TEST(CubinText, ReadsAFileOnceThatWasLinkedTwice) {
  const std::string cubin = image("twice.cubin");
  ASSERT_NE(cubin.find(".version"), cubin.rfind(".version"));
  EXPECT_EQ(places(cubin, "store").size(), 1);
}

TEST(CubinText, SurvivesAnyDamagedByteOfALineTable) {
  const std::string cubin = image("lines.cubin");
  for (const char* section : {".debug_line", ".nv_debug_line_sass"}) {
    for (size_t i = 0; i < elf_section(as_bytes(cubin), section).size(); ++i) {
      for (const char byte : {'\0', '\xff'}) {
        std::string damaged = cubin;
        damaged[offset_of(cubin, section) + i] = byte;
        ASSERT_EQ(places(damaged, "first").size(), 3) << section << " " << i;
      }
    }
  }
}

TEST(CubinText, LoadsWhateverItsIsaVersion) {
  std::string cubin = image("lines.cubin");
  cubin.replace(cubin.find(".version 8.0"), 12, ".version 9.9");
  EXPECT_EQ(places(cubin, "first").size(), 3);
}

}  // namespace
}  // namespace heddle::ptx
