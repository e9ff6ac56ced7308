#include "preprocess/preprocessor.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>
#include <map>
#include <random>

#include "source/literals.hpp"
#include "spvdsl/glsl/options.hpp"

using namespace spvdsl::glsl;
using namespace spvdsl::glsl::detail;

namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;
using Files = std::map<std::string, std::string>;

struct Outcome {
  std::string tokens;  // one space apart
  std::string report;
  std::string text;
  Preprocessed preprocessed;
};

Outcome run_whole(const std::string& source, Options options = {}, const Files& files = {}) {
  options.name = "dir/a.comp";
  options.read_file = [&](const std::string& path) {
    return files.contains(path) ? std::optional(files.at(path)) : std::nullopt;
  };
  Context context;
  Outcome outcome{.preprocessed = preprocess(context, source, options)};
  if (!context.diagnostics.failed()) {
    for (const Token& token : outcome.preprocessed.tokens) {
      if (token.kind != TokenKind::end)
        outcome.tokens.append(outcome.tokens.empty() ? "" : " ") += spelling(token, context.names);
    }
    outcome.text = to_text(context, outcome.preprocessed);
  }
  outcome.report = to_string(context.diagnostics.take());
  return outcome;
}

Outcome run(const std::string& body, const Options& options = {}, const Files& files = {}) {
  return run_whole("#version 460\n" + body, options, files);
}

std::string repeat(const std::string& text, int count) {
  std::string all;
  for (int n = 0; n < count; ++n) all += text;
  return all;
}

TEST_CASE("source text becomes the tokens that the specification gives, and so does its preprocessed text") {
  const auto [source, expected] = GENERATE(table<std::string, std::string>({
      {"a+++b<<=c>>d^^e", "a ++ + b <<= c >> d ^^ e"},
      {"#define a_same_ending 1\nb_same_ending a_same_ending same_ending", "b_same_ending 1 same_ending"},
      {"0x1e+1 1e+1 1.0.xx .5f v.x 1u.x", "0x1e + 1 1e+1 1.0 . xx .5f v . x 1u . x"},
      {"a/**/b /* * / */ c // d\ne /*/ f */", "a b c e"},
      {"fo\\\no 1\\\n\\\n2 <\\\n<\\\n= a\\\n b", "foo 12 <<= a b"},
      {"a /\\\n/ b\nd /\\\n* *\\\n/ e", "a d e"},
      {repeat("a\\\n", 100), repeat("a", 100)},
      {"\"a // \\\" b\" \"c\\\nd\"", "\"a // \\\" b\" \"cd\""},
      {" /**/ # /**/ define A 1\n#\nA", "1"},
      {"#define A A + B\n#define B A\nA B", "A + A A + B"},
      {"#define F(x) [x]\n#define G F\nG(1) G\n(2) F F(F(3)) F()", "[ 1 ] [ 2 ] F [ [ 3 ] ] [ ]"},
      {"#define F (x)\nF(1)", "( x ) ( 1 )"},
      {"#define F(a, b) b a\nF((1, 2), 3)", "3 ( 1 , 2 )"},
      {"#define f(a) a*g\n#define g(a) f(a)\nf(2)(9)", "2 * 9 * g"},
      {"#define I(x) x\n#define R I(R)\nI(R) I(I)(1)", "R I ( 1 )"},
      {"#define M -\n#define E\n-M +E+ 1 E.", "- - + + 1 ."},
      {"#define C(a, b) a ## b\n#define X 1\n#define XX 2\nC(X, X) C(, X) C(X,) C(,) C(<<, =) C(a b, c d)",
       "2 1 1 <<= a bc d"},
      {"#define C(a, b, c) x a ## b ## c\nC(1,,u) C(,,2) C(1.5, l, f)", "x 1u x 2 x 1.5lf"},
      {"#define S(a) #a\n#define T(a) S(a)\n#define X 1\nS( X +\"q\") T(X)", "\"X +\\\"q\\\"\" \"1\""},
      {"#define F(x) x\nF(\n#ifdef F\n1\n#else\n2\n#endif\n)", "1"},
      {"#define A 1 + 2\n#define A 1 /**/ +  2\n#undef A\n#undef B\nA", "A"},
      {"#if 0\n#if 1/0\n#else\n#bad '\n#endif\n/*\n#endif\n*/\n#elif 1\na\n#elif 1/0\n#else\nb\n#endif", "a"},
      {"#define L __LINE__\n\nL\n#line 50 7\nL __FILE__ __VERSION__\n#line 9\n__FILE__ L", "4 50 7 460 7 9"},
      {"VULKAN GL_core_profile GL_EXT_ray_query GL_ES GL_OES_gpu_shader5", "100 1 1 GL_ES GL_OES_gpu_shader5"},
  }));
  CAPTURE(source);
  const Outcome outcome = run(source);
  CHECK(outcome.report == "");
  CHECK(outcome.tokens == expected);
  CHECK(run_whole(outcome.text).tokens == expected);
}

TEST_CASE("#if computes as C++ does") {
  const std::string condition = GENERATE(
      "1 + 2 * 3 == 7", "1 << 2 + 1 == 8", "(1 | 2 ^ 3 & 4) == 3", "-7 / 2 == -3 && -7 % 2 == -1", "-1 > 0u", "-1 < 0",
      "-8 >> 1 == -4", "0x7fffffff + 1 > 0", "010 == 8", "!(0 && 1 / 0)", "1 || 1 % 0", "MISSING == 0", "~0 == -1",
      "defined ONE && !defined(MISSING)", "IS_SET", "(1 << 63) / -1 != 0", "3 >= 3 && 3 <= 3", "1 << 64 == 0");
  CAPTURE(condition);
  const std::string head = "#define ONE 1\n#define IS_SET defined(ONE)\n";
  CHECK(run(head + "#if " + condition + "\nyes\n#else\nno\n#endif").tokens == "yes");
  CHECK(run(head + "#if !(" + condition + ")\nyes\n#else\nno\n#endif").tokens == "no");
}

TEST_CASE("a mistake is reported at its place") {
  const auto [source, expected] = GENERATE(table<std::string, std::string>({
      {"#defien A", "2:2: error: '#defien' is not a directive"},
      {"#define A 1\n#define A 2", "3:9: error: macro 'A' is redefined"},
      {"#define A(x) x\n#define A(y) y", "3:9: error: macro 'A' is redefined"},
      {"#define GL_mine", "2:9: error: 'GL_mine' is reserved"},
      {"#define F(a, a)", "2:14: error: expected distinct names"},
      {"#define F(a", "2:11: error: expected ',' or ')'"},
      {"#define F(a, b)\n F(1)", "3:2: error: macro 'F' takes 2 arguments, not 1"},
      {"#define F(a)\nF((1)", "3:1: error: this call of macro 'F' has no closing"},
      {"#define C(a, b) a ## b\nC(a, +)", "3:1: error: pasting 'a' and '+'"},
      {"#define C(a) a ##\nC(a)", "3:1: error: macro 'C' has '##' at an end"},
      {"#if 1 / 0\n#endif", "2:7: error: division by zero"},
      {"#if 1.5\n#endif", "2:5: error: '1.5' is not an integer"},
      {"#if (1\n#endif", "2:6: error: expected ')'"},
      {"#if 1 2\n#endif", "2:7: error: unexpected '2'"},
      {"#if defined(\n#endif", "2:5: error: expected 'defined NAME'"},
      {"#if 0\n", "2:2: error: this conditional has no #endif"},
      {"#endif", "2:2: error: #endif has no #if"},
      {"#if 1\n#else\n#elif 1\n#endif", "4:2: error: #elif comes after #else"},
      {"#error it's {} broken // why", "2:2: error: #error it's {} broken\n"},
      {"#version 450", "2:2: error: #version must come before"},
      {"#extension GL_none : require", "2:12: error: extension not supported: GL_none\n"},
      {"#extension GL_none : enable", "2:12: warning: extension not supported: GL_none\n"},
      {"#extension all : enable", "2:18: error: '#extension all' takes only"},
      {"#include \"absent.h\"", "2:2: error: cannot find or read the include file \"absent.h\""},
      {"a /* b", "2:3: error: this comment is never closed"},
      {"a # b", "2:3: error: stray '#'"},
      {"a\xc2\xa0", "2:2: error: stray byte 0xc2"},
      {std::string("a\0b", 3), "2:2: error: stray byte 0x00"},
      {"a \\ \n", "2:3: error: a backslash continues"},
      {"\"open\n", "2:1: error: this string has no closing quote"},
  }));
  CAPTURE(source);
  CHECK_THAT(run(source).report, StartsWith("dir/a.comp:" + expected));
}

TEST_CASE("only versions that Vulkan takes are accepted") {
  CHECK(run_whole("// banner\n\n#version 450 core\n__VERSION__").tokens == "450");
  CHECK(run_whole("#version 310 es\nGL_ES GL_core_profile").tokens == "1 GL_core_profile");
  CHECK(run_whole("#version 150\n#line 10\n__LINE__").tokens == "11");
  CHECK(run_whole("__VERSION__", {.version = Version{430}}).tokens == "430");
  CHECK_THAT(run_whole("#version 310 es\n#if A\n#endif").report, ContainsSubstring("'A' is not a macro"));
  const std::string refused =
      GENERATE("", "int a;", "#version", "#version 130", "#version 455", "#version 310", "#version 450 es",
               "#version 450 compatibility", "#version 140 core", "\n#version 310 es");
  CHECK_THAT(run_whole(refused).report, ContainsSubstring("error"));
}

TEST_CASE("a report shows the line, a caret, and the macro and include trails") {
  const Files files = {{"dir/b.h", "#define INNER @\n#define OUTER (INNER)\n\t/* é */ OUTER\n"}};
  CHECK(run("#include \"b.h\"\n", {}, files).report ==
        "dir/b.h:3:11: error: stray '@'\n"
        "  \t/* é */ OUTER\n"
        "  \t        ^\n"
        "dir/b.h:2:16: note: expanded from macro 'OUTER'\n"
        "  #define OUTER (INNER)\n"
        "                 ^\n"
        "dir/b.h:1:15: note: expanded from macro 'INNER'\n"
        "  #define INNER @\n"
        "                ^\n"
        "dir/a.comp:2:2: note: included from here\n");
  CHECK_THAT(run("#line 70 \"other.glsl\"\n\n@").report, StartsWith("other.glsl:71:1:"));
  CHECK_THAT(run("#extension GL_EXT_ray_qeury : require").report, ContainsSubstring("did you mean GL_EXT_ray_query?"));
}

TEST_CASE("quoted includes are found beside their includer first, others only in the include folders") {
  const Files files = {{"dir/x.h", "near"},
                       {"lib/x.h", "far\n#include \"y.h\""},
                       {"lib/y.h", "#pragma once\ny"},
                       {"lib/../lib/y.h", "again"}};
  const Outcome outcome =
      run("#include \"x.h\"\n#include <x.h>\n#include \"../lib/y.h\"\nend", {.include_dirs = {"none", "lib"}}, files);
  CHECK(outcome.tokens == "near far y end");
  CHECK(run_whole(outcome.text).tokens == outcome.tokens);
  CHECK_THAT(run("#if 1\n#include \"x.h\"\n#endif", {}, {{"dir/x.h", "#endif"}}).report,
             StartsWith("dir/x.h:1:2: error"));
}

TEST_CASE("defines are one macro each, whatever their text") {
  CHECK(run("A F(2) E", {.defines = {{"A", "0"}, {"A", "(1)"}, {"F(x)", "x x"}, {"E"}}}).tokens == "( 1 ) 2 2");
  CHECK_THAT(run("", {.defines = {{"A", "1\n#error no"}}}).report, ContainsSubstring("line break"));
  CHECK_THAT(run("", {.defines = {{"A B", "1"}}}).report, ContainsSubstring("'A B' is not a macro name"));
}

TEST_CASE("#extension holds from its place on, with what it implies") {
  const Preprocessed source = run("a\n#extension GL_KHR_shader_subgroup_vote : warn\n"
                                  "#extension GL_EXT_shader_explicit_arithmetic_types : enable\n"
                                  "b\n#extension all : disable\nc")
                                  .preprocessed;
  constexpr Extension basic = extension("GL_KHR_shader_subgroup_basic");
  constexpr Extension int8 = extension("GL_EXT_shader_explicit_arithmetic_types_int8");
  CHECK(!source.extension_changes.at(0).state.enabled.has(basic));
  CHECK(source.extension_changes.at(1).state.warned.has(basic));
  CHECK(source.extension_changes.at(1).state.enabled.has(int8));
  CHECK(!source.extension_changes.at(1).state.warned.has(int8));
  CHECK(source.extension_changes.at(2).state.enabled.empty());
}

TEST_CASE("files as people save them read like clean ones") {
  const std::string source = GENERATE(
      "\xEF\xBB\xBF#version 460\n#define A \\\n1\nA __LINE__\n", "#version 460\r\n#define A \\\r\n1\r\nA __LINE__",
      "#version 460\r#define A \\\r1\rA __LINE__\r", "#version\t460 // \xe9\n#define A \\\n1\nA /*\xff*/\f__LINE__//");
  CHECK(run_whole(source).tokens == "1 4");
}

TEST_CASE("absurd input is refused briefly, naming the limit") {
  std::string doubling = "#define A0 x\n";
  for (int n = 1; n <= 60; ++n)
    doubling += "#define A" + std::to_string(n) + repeat(" A" + std::to_string(n - 1), 2) + "\n";
  const Files files = {{"dir/loop.h", repeat("#include \"loop.h\"\n", 2)}};
  const std::string sources[] = {
      doubling + "A60",
      "#define F(a) a\n" + repeat("F(", 300) + repeat(")", 300),
      "#define C(a) a##a\n#define D(a) C(a)\n" + repeat("D(", 60) + "1" + repeat(")", 60),
      "#if " + repeat("(", 100000) + "\n#endif",
      "#include \"loop.h\"",
  };
  for (const std::string& source : sources) {
    const std::string report = run(source, {}, files).report;
    CHECK_THAT(report, ContainsSubstring("limit of"));
    CHECK(report.size() < 3000);
  }
  CHECK(run(repeat("@ ", 10000)).report.size() < 15000);
  CHECK_THAT(run(repeat("a", 1025)).report, ContainsSubstring("at most 1024 characters"));
}

TEST_CASE("random fragments give an error, or text that reads back as the same tokens") {
  const std::string pieces[] = {"\n#define A ",
                                "\n#define F(x) ",
                                "\n#undef A\n",
                                "\n#if A\n",
                                "\n#else\n",
                                "\n#endif\n",
                                "A",
                                "F(",
                                "x",
                                ")",
                                "(",
                                "##",
                                "#",
                                "\n",
                                "\\\n",
                                " ",
                                "1",
                                "e",
                                "+",
                                ".",
                                "/",
                                "*",
                                "<",
                                "=",
                                "\"",
                                ","};
  std::mt19937 random(1);
  int accepted = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string source;
    for (int piece = 0; piece < 10; ++piece) source += pieces[random() % std::size(pieces)];
    const Outcome outcome = run(source);
    if (!outcome.report.empty()) continue;
    ++accepted;
    CAPTURE(source, outcome.text);
    REQUIRE(run_whole(outcome.text).tokens == outcome.tokens);
  }
  CHECK(accepted > 300);
}

TEST_CASE("a line comment that ends in a backslash takes in the next line, with a warning") {
  const Outcome outcome = run("a /\\\n/ b \\\n c\nd");
  CHECK(outcome.report.starts_with("dir/a.comp:3:5: warning: this comment ends in a backslash"));
  CHECK(outcome.tokens == "a d");
  CHECK(run_whole(outcome.text).tokens == "a d");
}

TEST_CASE("literals have the value and kind that they spell") {
  const auto [text, kind, bits] = GENERATE(table<std::string, NumberKind, uint64_t>({
      {"0", NumberKind::int32, 0},
      {"017", NumberKind::int32, 15},
      {"0XfF", NumberKind::int32, 255},
      {"4294967295U", NumberKind::uint32, 0xffffffff},
      {"65535us", NumberKind::uint16, 0xffff},
      {"0xffffffffffffffffUL", NumberKind::uint64, ~uint64_t{0}},
  }));
  CHECK(read_number(text).kind == kind);
  CHECK(read_number(text).bits == bits);
}

TEST_CASE("float literals round to the nearest double, and malformed literals say why") {
  CHECK(read_number("010.5").real == 10.5);
  CHECK(read_number("25E-2hf").real == 0.25);
  CHECK(read_number("6.fe2m1").format == spvdsl::FloatFormat::e2m1);
  CHECK(std::isinf(read_number("0.01e999").real));
  CHECK(read_number("100e-999").real == 0);
  for (const char* text :
       {"4294967296", "65536s", "18446744073709551616ul", "08", "0x", "1f", "1e", "1e+", "1.0u", "2x"}) {
    CAPTURE(text);
    CHECK(read_number(text).fault != nullptr);
  }
  CHECK(read_string(R"("a\n\x41\101\"\\")") == "a\nAA\"\\");
}

}  // namespace
