#include "ptx/parser.h"

#include <gmock/gmock.h>

#include <bit>
#include <cstring>

#include "ptx/forms.h"
#include "ptx/missing.h"
#include "support/diagnostics.h"

namespace heddle::ptx {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* kHeader = ".version 9.0\n.target sm_90\n.address_size 64\n";

Module module_of(const std::string& text) { return parse(Source{"test.ptx", kHeader + text}); }

// The body starts on line 5.
Module kernel_of(const std::string& body) {
  return module_of(".entry k() { .reg .b32 r<9>; .reg .b64 d<9>; .reg .pred p<9>;\n" + body + "\n}");
}

template <class Parse>
std::string error_from(Parse attempt) {
  try {
    attempt();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

std::string body_error(const std::string& body) {
  return error_from([&] { kernel_of(body); });
}

uint64_t immediate(const std::string& instruction) {
  return kernel_of(instruction).functions[0].body[0].operand(1)[0].bits;
}

TEST(Parser, DecodesModifiersInAnyOrder) {
  const Module module = kernel_of("@!p1 atom.add.relaxed.global.gpu.u32 r1, [d1+-8], 3;");
  const Instruction& atom = module.functions[0].body[0];
  EXPECT_EQ(atom.opcode, Opcode::Atom);
  EXPECT_EQ(atom.space(), Space::Global);
  EXPECT_EQ(atom.type(), Type::U32);
  EXPECT_TRUE(atom.has(Modifier::Relaxed));
  EXPECT_TRUE(atom.guard.value_or(Value{}).negated);
  EXPECT_TRUE(atom.operand(0)[0].is_destination);
  EXPECT_EQ(atom.operand(1)[0].bits, uint64_t{0} - 8);
  EXPECT_FALSE(atom.has_operand(3));
}

TEST(Parser, KeepsTheOrderOfTypes) {
  const Module module = kernel_of("cvt.u64.s32 d1, r1;");
  EXPECT_EQ(module.functions[0].body[0].type(0), Type::U64);
  EXPECT_EQ(module.functions[0].body[0].type(1), Type::S32);
}

TEST(Parser, FillsOptionalOperandsByCount) {
  const Module module = kernel_of("bar.red.popc.u32 r1, 1, p1; bar.red.popc.u32 r1, 1, 64, !p1;");
  EXPECT_FALSE(module.functions[0].body[0].has_operand(2));
  EXPECT_EQ(module.functions[0].body[1].operand(2)[0].bits, 64U);
  EXPECT_TRUE(module.functions[0].body[1].operand(3)[0].negated);
}

TEST(Parser, EvaluatesConstants) {
  EXPECT_EQ(immediate("mov.u32 r1, (1 + 2) * 010 - 0b11 << 1;"), 42U);
  EXPECT_EQ(immediate("mov.u32 r1, -1;"), 0xffffffffU);
  EXPECT_EQ(immediate("mov.u32 r1, -1 < 0U ? 5 : WARP_SZ;"), 32U);
  EXPECT_EQ(immediate("mov.u32 r1, 0x1e+1;"), 31U);
  EXPECT_EQ(immediate("mov.f32 r1, 1.5e-1;"), std::bit_cast<uint32_t>(0.15F));
  EXPECT_EQ(immediate("mov.f32 r1, 0f7F800001;"), 0x7f800001U);
  EXPECT_EQ(immediate("mov.f64 d1, -0f3F800000;"), std::bit_cast<uint64_t>(-1.0));
}

TEST(Parser, ScopesLabelsAndRegistersToTheirBraces) {
  const Module module =
      kernel_of("{ .reg .b32 t; L: mov.b32 t, 1; bra L; } { .reg .b32 t; bra L; L: mov.b32 t, 2; }");
  const std::vector<Instruction>& body = module.functions[0].body;
  EXPECT_EQ(body[1].values[0].index, 0U);
  EXPECT_EQ(body[2].values[0].index, 3U);
  EXPECT_NE(body[0].values[0].index, body[3].values[0].index);
}

TEST(Parser, NumbersVariablesLikeRegisters) {
  const Module module = module_of(
      ".global .u32 g<2>; .entry k() { .reg .b32 r; .param .b32 %arg<3>; st.param.b32 [%arg2], r; }");
  ASSERT_EQ(module.variables.size(), 5U);
  EXPECT_EQ(module.variables[1].name, "g1");
  EXPECT_EQ(module.variables[4].name, "%arg2");
  EXPECT_THAT(body_error(".local .b32 v<2>; ld.local.b32 r1, [v2];"), HasSubstr("`v2` is not declared"));
  EXPECT_THAT(body_error(".local .b32 v<2>[4];"), HasSubstr("neither arrays nor initialised"));
  EXPECT_THAT(body_error(".local .b32 v<100000>;"), HasSubstr("over the limit"));
}

// The spelling that an instruction has today, or "unimplemented".
std::string meaning_of(const std::string& instruction, const std::string& version,
                       const std::string& target) {
  const Module module =
      parse(Source{"old.ptx", ".version " + version + "\n.target " + target +
                                  "\n.entry k { .reg .f32 f; .reg .f64 d;" + instruction + "}"});
  const Instruction& first = module.functions[0].body[0];
  return first.opcode == Opcode::Unimplemented ? "unimplemented" : first.mnemonic->text;
}

TEST(Parser, AddsTheModifiersThatOldPtxImplies) {
  EXPECT_EQ(meaning_of("mad.f32 f, f, f, f;", "1.4", "sm_10, map_f64_to_f32"), "mad.f32.rn.ftz");
  EXPECT_EQ(meaning_of("mad.f32 f, f, f, f;", "3.1", "sm_20"), "mad.f32.rn");
  EXPECT_EQ(meaning_of("mad.f32 f, f, f, f;", "3.2", "sm_20"), "unimplemented");
  EXPECT_EQ(meaning_of("add.f32 f, f, f;", "1.4", "sm_13"), "add.f32.ftz");
  EXPECT_EQ(meaning_of("add.f32 f, f, f;", "2.0", "sm_20"), "add.f32");
  EXPECT_EQ(meaning_of("mov.f32 f, f;", "1.4", "sm_13"), "mov.f32");
  EXPECT_EQ(meaning_of("sqrt.f32 f, f;", "1.3", "sm_13"), "sqrt.f32.approx.ftz");
  EXPECT_EQ(meaning_of("sqrt.f64 d, d;", "1.3", "sm_13"), "sqrt.f64.rn");
  EXPECT_EQ(meaning_of("cvt.f64.f32 d, f;", "1.4", "sm_13"), "cvt.f64.f32");
  EXPECT_EQ(meaning_of("cvt.f64.f32 d, f;", "2.0", "sm_13"), "cvt.f64.f32.ftz");
}

TEST(Parser, DoesNotRunDemotedDoublesAtFullPrecision) {
  EXPECT_EQ(meaning_of("add.f64 d, d, d;", "1.4", "sm_10, map_f64_to_f32"), "unimplemented");
  EXPECT_THAT(error_from([] { meaning_of("exit;", "1.4", "sm_13, map_f64_to_f32"); }),
              HasSubstr("only for targets before sm_13"));
}

TEST(Parser, LaysOutInitialValues) {
  const Module module = module_of(
      ".global .s16 m[][3] = {{1, 2}, {-1}}; .global .u64 p = generic(m) + 6; .global .u8 b[] = {0xff00(m), "
      "7};");
  std::vector<int16_t> values(4);
  std::memcpy(values.data(), module.variables[0].initial_bytes.data(), 8);
  EXPECT_EQ(module.variables[0].size, 12U);
  EXPECT_THAT(values, ElementsAre(1, 2, 0, -1));
  EXPECT_EQ(module.variables[1].relocations.at(0).addend, 6);
  EXPECT_EQ(module.variables[2].relocations.at(0).first_byte, 1);
}

TEST(Parser, FollowsInlining) {
  const Module module = module_of(R"(.entry k() {
    .loc 1 20 3
    .loc 2 5 1, function_name f, inlined_at 1 20 3
    .loc 2 9 1, function_name g, inlined_at 2 5 1
    trap; }
    .file 1 "a.cu"
    .file 2 "sub/../caf\303\251.h")");
  const Function& kernel = module.functions[0];
  EXPECT_EQ(module.describe_place(kernel, kernel.body[0]),
            "café.h:9, inlined at café.h:5, inlined at a.cu:20");
}

TEST(Parser, ReadsTextAsEditorsSaveIt) {
  const Source source{"saved.ptx",
                      "\xef\xbb\xbf.version 9.0\r\n.target sm_90\r\n.entry k() {\r\n trap; // é\r\n}"};
  EXPECT_EQ(parse(source).functions[0].body[0].line, 4U);
  EXPECT_THAT(error_from([] { parse(Source{"wide.ptx", "\xff\xfe."}); }), HasSubstr("UTF-16"));
}

TEST(Parser, NamesTheLineAndTheCause) {
  EXPECT_THAT(body_error("zzz.s32 r1, r1;"), HasSubstr("test.ptx, line 5: `zzz` is not an instruction"));
  EXPECT_THAT(body_error("add.fast.s32 r1, r1, r1;"),
              HasSubstr("`.fast` in `add.fast.s32` is not a modifier"));
  EXPECT_THAT(body_error("add.s32 r1, r1;"), HasSubstr("too few operands"));
  EXPECT_THAT(body_error("add.s32 r1, r1, d1;"), HasSubstr("`d1` is .b64, where .s32 is needed"));
  EXPECT_THAT(body_error("add.s32 r1, r1, r9;"), HasSubstr("`r9` is not declared"));
  EXPECT_THAT(body_error("add.s32 4, r1, r1;"), HasSubstr("cannot be written"));
  EXPECT_THAT(body_error("ld.global.v2.u32 {r1}, [d1];"), HasSubstr("wrong number of elements"));
  EXPECT_THAT(body_error("bra away;"), HasSubstr("`away` is not defined"));
  EXPECT_THAT(body_error("@r1 trap;"), HasSubstr("not a predicate"));
  EXPECT_THAT(error_from([] { module_of(".entry k() { ret"); }), HasSubstr("truncated"));
}

TEST(Parser, RefusesWhatIsPastItsLimits) {
  EXPECT_THAT(body_error(std::string(100000, '{')), HasSubstr("nesting is over the limit"));
  EXPECT_THAT(body_error("mov.u32 r1, " + std::string(100000, '(')), HasSubstr("nesting is over the limit"));
  EXPECT_THAT(body_error(".local .b8 a[1 << 20][1 << 20];"), HasSubstr("over the limit"));
  EXPECT_THAT(error_from([] { module_of(".global .b8 a[2][1 << 38] = {{1}, {1}};"); }),
              HasSubstr("over the limit"));
  EXPECT_THROW(parse(Source{"new.ptx", ".version 9.6\n.target sm_90"}), Unsupported);
}

TEST(Parser, DefersInstructionsThatItLacks) {
  const Module module = kernel_of("tcgen05.fence::before_thread_sync;");
  EXPECT_THAT(missing_features(module, module.functions[0]),
              ElementsAre(AllOf(HasSubstr("`tcgen05.fence::before_thread_sync`"), HasSubstr("line 5"))));
}

TEST(Linker, JoinsExternalSymbolsAndKeepsOthersApart) {
  const std::string header = kHeader;
  const Source sources[] = {
      {"a", header +
                ".extern .func f(); .extern .global .u32 g; .global .u32 own = 1; .weak .func w() { trap; }"
                ".entry k() { .reg .b32 r; ld.global.u32 r, [g]; call f; call w; }"},
      {"b",
       header +
           ".visible .func f() {} .visible .global .u32 g = 5; .global .u32 own = 2; .visible .func w() {}"}};
  const Module module = parse(sources);
  const Function& kernel = module.functions[module.find_kernel("k").value_or(0)];
  EXPECT_THAT(missing_features(module, kernel), IsEmpty());
  EXPECT_EQ(module.variables.size(), 3U);
  EXPECT_EQ(module.functions[kernel.body[2].operand(1)[0].index].unit, 1U);

  const Module alone = parse(sources[0]);
  EXPECT_THAT(missing_features(alone, alone.functions.back()),
              ElementsAre(HasSubstr("`g`"), HasSubstr("`f`")));
  const Source twice[] = {sources[1], sources[1]};
  EXPECT_THAT(error_from([&] { parse(twice); }), HasSubstr("`f` is defined twice"));
}

TEST(Forms, SpellsOutEveryChoice) {
  EXPECT_THAT(spellings({Opcode::Abs, "abs ftz? f32|f16", "d a"}),
              ElementsAre("abs.f32", "abs.f16", "abs.ftz.f32", "abs.ftz.f16"));
}

}  // namespace
}  // namespace heddle::ptx
