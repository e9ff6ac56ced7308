// The limits of docs/limits.md, on a thread with a small stack.
#include <pthread.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "spvdsl/glsl.hpp"
#include "support/spirv_tools.hpp"

using namespace spvdsl;

namespace {

#if defined(__SANITIZE_ADDRESS__) || !defined(NDEBUG)
constexpr size_t stack_bytes = size_t{16} << 20U;  // The promise is for optimised builds, whose frames are smaller.
#else
constexpr size_t stack_bytes = size_t{1} << 20U;
#endif

struct Job {
  std::string source;
  std::vector<uint32_t> words{};
  std::string error{};
};

void* compile_job(void* argument) {
  Job& job = *static_cast<Job*>(argument);
  try {
    const Module shader = glsl::compile(job.source);
    shader.spirv(Target::vulkan(1, 3), {.optimize = true});
    shader.spirv(Target::vulkan(1, 3), {.specialize = {{9, 1}}});
    job.words = shader.spirv(Target::vulkan(1, 3));
  } catch (const Error& error) {
    job.error = error.what();
  }
  return nullptr;
}

Job compile_on_small_stack(const std::string& globals, const std::string& body) {
  Job job{R"(#version 460
    #extension GL_EXT_buffer_reference : require
    #extension GL_EXT_null_initializer : require
    layout(binding = 0) buffer B { uint o[]; };
    layout(constant_id = 9) const uint given = 0;
  )" + globals +
          "\nvoid main() { uint x = o[1];\n" + body + "\no[0] = x; }"};
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  REQUIRE(pthread_attr_setstacksize(&attributes, stack_bytes) == 0);
  pthread_t thread{};
  REQUIRE(pthread_create(&thread, &attributes, compile_job, &job) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  return job;
}

/// `text` for each number from 1 to `count`, with '$' standing for the number and '@' for the one before.
std::string times(int count, std::string_view text) {
  std::string all;
  for (int n = 1; n <= count; ++n) {
    for (const char c : text)
      all += c == '$' ? std::to_string(n) : c == '@' ? std::to_string(n - 1) : std::string(1, c);
  }
  return all;
}

}  // namespace

TEST_CASE("nesting just within the limits compiles to a valid module") {
  const auto [globals, body] = GENERATE(table<std::string, std::string>({
      {"uint f(uint a) { return a; }", "x = " + times(390, "f(") + "x" + times(390, ")") + ";"},
      {"", "x = " + times(390, "max(x, ") + "x" + times(390, ")") + ";"},
      {"", "x = " + times(390, "o[") + "x" + times(390, "]") + ";"},
      {"", times(390, "{") + "++x;" + times(390, "}")},
      {"", times(200, "if (x == $u) x = o[$]; else ") + "x = " + times(100, "x > o[1] ? o[2] : ") + "x;"},
      {"#define F(a) a", "x = " + times(250, "F(") + "x" + times(250, ")") + ";"},
  }));
  const Job job = compile_on_small_stack(globals, body);
  REQUIRE(job.error.empty());
  test::require_valid(job.words);
}

TEST_CASE("past a limit, the error names it", "[slow]") {
  const std::string reference = "layout(buffer_reference) buffer R0 { int a; };";
  const std::string chain = reference + times(2000, "layout(buffer_reference) buffer R$ { R@ a; };");
  const std::string rows[][3] = {
      {"", "x = " + times(5000, "(") + "x" + times(5000, ")") + ";", "the limit is 400 levels"},
      {"", times(5000, "if (x > 0u) ") + "++x;", "the limit is 400 levels"},
      {"", times(1000, "if (x == $u) ++x; else ") + "++x;", "the limit is 620 levels"},
      {"", "uint a[2000000000];", "the limit is 1073741824"},
      {"", "uint a" + times(100, "[1]") + ";", "types nest too deeply"},
      {"struct S0 { uint a; };" + times(40, "struct S$ { S@ a, b; };"), "", "the limit is 262144 members"},
      {times(2100, "void f(uint a[$]) {}"), "", "too many overloads"},
      {times(66000, "uint g$;"), "", "at most 65535 global variables"},
      {"const uint t[] = {" + times(66000, "1u,") + "};", "x = t[x];", "at most 65532 parts"},
      {reference, "R0 many[500000000] = {};", "too many addresses"},
      {chain, "R2000 r; r.a.a.a = r.a.a.a;", "at most 1024 deep"},
      {"layout(constant_id = 0) const uint c0 = 1;" + times(600, "const uint c$ = c@ + 1u;"), "x = c600;",
       "at most 512 deep"},
  };
  for (const auto& [globals, body, words] : rows) {
    CHECK_THAT(compile_on_small_stack(globals, body).error, Catch::Matchers::ContainsSubstring(words));
  }
}

TEST_CASE("vast constants are compared in a loop, not while compiling") {
  CHECK(compile_on_small_stack("", "const uint a[60000][10000] = {}; x = uint(a == a);").error.empty());
}
