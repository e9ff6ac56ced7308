// Single lowering passes on a few lines of IR. These show the shape of a rewrite; the device tests show its meaning.
#include <catch2/catch_test_macros.hpp>

#include "spvdsl/ir/text/dump.hpp"
#include "spvdsl/ir/text/parse.hpp"
#include "spvdsl/passes/lower/passes.hpp"
#include "spvdsl/passes/rewrite/rewriter.hpp"

using namespace spvdsl;
using detail::ir::parse;
namespace passes = detail::passes;

namespace {

/// A copy numbers the values in the order of their use, so that equal modules give equal text.
std::string text_of(const detail::ir::Module& module) { return dump(passes::Rewriter(module).run()); }

/// A kernel that starts by loading %given from %number.
detail::ir::Module kernel(const std::string& body, const std::string& declarations = "") {
  return parse(declarations + R"(
    global %number: pointer<uint, Private> = Variable
    function @main "main" (): void {
      %given: uint = Load %number)" +
               body + "\n}");
}

}  // namespace

TEST_CASE("an expectation becomes its first argument, and an assumption is dropped") {
  const auto before = kernel(R"(
      %likely: uint = ExpectKHR %given, 1u
      %small: bool = ULessThan %likely, 8u
      AssumeTrueKHR %small
      Store %number, %likely)");
  const auto after = kernel(R"(
      %small: bool = ULessThan %given, 8u
      Store %number, %given)");
  CHECK(text_of(passes::lower_hints(before)) == text_of(after));
}

TEST_CASE("a pass leaves an instruction from a SPIR-V intrinsic alone") {
  const auto before = kernel(R"(
      %likely: uint = ExpectKHR %given, 1u [opaque]
      Store %number, %likely)");
  CHECK(text_of(passes::lower_hints(before)) == text_of(before));
}

TEST_CASE("a lowered dot product of constants folds to its saturated value") {
  // The lanes are -128 four times, and 127 four times: their products sum to -65024.
  const auto dot_plus = [](const std::string& total) {
    return text_of(passes::lower_integer_dots(
        kernel("\n%dot: int = SDotAccSat int(#2155905152), int(#2139062143), " + total + R"(, #0
      %bits: uint = Bitcast %dot
      Store %number, %bits)")));
  };
  CHECK(dot_plus("65029") == text_of(kernel("\nStore %number, 5u")));
  CHECK(dot_plus("int(#2147483649)") == text_of(kernel("\nStore %number, 2147483648u")));
}

TEST_CASE("a 64-bit index into a bound array is narrowed") {
  const std::string array = "global %array: pointer<array<uint, 4>, Workgroup> = Variable";
  const auto before = kernel(R"(
      %wide: uint64_t = UConvert %given
      %element: pointer<uint, Workgroup> = AccessChain %array, %wide
      Store %element, 1u)",
                             array);
  const auto after = kernel(R"(
      %wide: uint64_t = UConvert %given
      %narrow: uint = UConvert %wide
      %element: pointer<uint, Workgroup> = AccessChain %array, %narrow
      Store %element, 1u)",
                            array);
  CHECK(text_of(passes::lower_wide_indices(before)) == text_of(after));
}

TEST_CASE("a shared float is changed to hold bits only if the target lacks its atomic") {
  const auto before = kernel(R"(
      %old: float = AtomicExchange %cell, default_scope 0, 0u, float(1))",
                             "global %cell: pointer<float, Workgroup> = Variable");
  const auto after = kernel(R"(
      %bits: uint = AtomicExchange %cell, default_scope 0, 0u, 1065353216u
      %old: float = Bitcast %bits)",
                            "global %cell: pointer<uint, Workgroup> = Variable");
  CHECK(text_of(passes::lower_float_atomics(before, {})) == text_of(after));
  CHECK(text_of(passes::lower_float_atomics(before, {Feature::shared_float32_atomics})) == text_of(before));
}
