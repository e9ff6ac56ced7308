// Subgroup operations, native and lowered, inside a branch that only some invocations take.
#include <bit>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <map>
#include <optional>

#include "passes/shader.hpp"
#include "spvdsl/runtime.hpp"
#include "support/device.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

namespace {

/// One invocation's view: the values of those that take part, by lane.
struct Lanes {
  std::map<uint32_t, int64_t> values;
  uint32_t self = 0, size = 0;

  std::optional<int64_t> at(uint32_t lane) const {
    return values.contains(lane) ? std::optional(values.at(lane)) : std::nullopt;
  }
  /// Over the lanes from `first` up to `end`.
  template <class Step>
  int64_t fold(int64_t total, uint32_t first, uint32_t end, Step step) const {
    for (const auto& [lane, value] : values) {
      if (lane >= first && lane < end) total = step(total, value);
    }
    return total;
  }
  /// The first 32 lanes' votes for an odd value.
  uint32_t odd() const {
    uint32_t votes = 0;
    for (const auto& [lane, value] : values) votes |= lane < 32 ? static_cast<uint32_t>(value & 1) << lane : 0;
    return votes;
  }
};

/// The host gives nothing where the result is undefined.
struct Operation {
  const char* glsl;
  std::optional<int64_t> (*host)(const Lanes&);
};
#define OPERATION(glsl, ...)                                                   \
  Operation {                                                                  \
    glsl, [](const Lanes& l) -> std::optional<int64_t> { return __VA_ARGS__; } \
  }

int64_t add(int64_t a, int64_t b) { return static_cast<int64_t>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b)); }
int64_t times(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) * static_cast<uint64_t>(b));
}
int64_t least(int64_t a, int64_t b) { return std::min(a, b); }
int64_t most(int64_t a, int64_t b) { return std::max(a, b); }
int64_t odd_count(int64_t count, int64_t value) { return count + (value & 1); }

/// `x` is an int64_t.
const std::vector<Operation> on_words = {
    OPERATION("subgroupAdd(int(x))", int32_t(l.fold(0, 0, l.size, add))),
    OPERATION("subgroupInclusiveMul(int(x))", int32_t(l.fold(1, 0, l.self + 1, times))),
    OPERATION("subgroupExclusiveXor(uint(x))", uint32_t(l.fold(0, 0, l.self, std::bit_xor()))),
    OPERATION("subgroupClusteredAdd(ivec2(1, x), 2).y", int32_t(l.fold(0, l.self & ~1U, (l.self | 1) + 1, add))),
    OPERATION("subgroupMax(float(x >> 50))", l.fold(INT64_MIN, 0, l.size, most) >> 50),
    OPERATION("subgroupXor(is_odd)", l.fold(0, 0, l.size, odd_count) % 2),
    OPERATION("subgroupAll(is_odd)", l.fold(1, 0, l.size, std::bit_and())),
    OPERATION("subgroupAny(is_odd)", l.fold(0, 0, l.size, odd_count) > 0),
    OPERATION("subgroupAllEqual(uvec2(1, x < 0))",
              (l.fold(INT64_MAX, 0, l.size, least) < 0) == (l.fold(INT64_MIN, 0, l.size, most) < 0)),
    OPERATION("subgroupBallot(is_odd).x", l.odd()),
    OPERATION("subgroupBallotBitCount(subgroupBallot(is_odd))", l.fold(0, 0, l.size, odd_count)),
    OPERATION("subgroupBallotExclusiveBitCount(subgroupBallot(is_odd))", l.fold(0, 0, l.self, odd_count)),
    OPERATION("subgroupBallotInclusiveBitCount(uvec4(-1))", l.self + 1),
    OPERATION("subgroupBallotFindLSB(subgroupBallot(true))", l.values.begin()->first),
    OPERATION("subgroupBallotFindMSB(subgroupBallot(true))", l.values.rbegin()->first),
    OPERATION("subgroupInverseBallot(uvec4(0xaaaaaaaau))", l.self % 2),
    OPERATION("subgroupBallotBitExtract(gl_SubgroupLtMask, 1)", l.self > 1),
    OPERATION("subgroupBallotBitCount(gl_SubgroupGeMask | gl_SubgroupEqMask)", l.size - l.self),
    OPERATION("subgroupBallotBitCount(gl_SubgroupGtMask ^ gl_SubgroupLeMask)", l.size),
    OPERATION("subgroupBroadcastFirst(int(x))", int32_t(l.values.begin()->second)),
    OPERATION("subgroupBroadcast(x, 2)", l.at(2)),
    OPERATION("subgroupShuffle(x, 3 - lane % 4)", l.at(3 - (l.self % 4))),
    OPERATION("subgroupShuffleXor(x, 1)", l.at(l.self ^ 1U)),
    OPERATION("subgroupShuffleUp(x, 1)", l.at(l.self - 1)),
    OPERATION("subgroupShuffleDown(x, 2)", l.at(l.self + 2)),
    OPERATION("subgroupRotate(x, 3)", l.at((l.self + 3) % l.size)),
    OPERATION("subgroupClusteredRotate(x, 1, 4)", l.at((l.self & ~3U) + ((l.self + 1) % 4))),
    OPERATION("subgroupQuadBroadcast(x, 1)", l.at((l.self & ~3U) + 1)),
    OPERATION("subgroupQuadSwapVertical(x)", l.at(l.self ^ 2U)),
};

const std::vector<Operation> on_other_widths = {
    OPERATION("subgroupAdd(x)", l.fold(0, 0, l.size, add)),
    OPERATION("subgroupExclusiveAdd(i64vec2(1, x)).y", l.fold(0, 0, l.self, add)),
    OPERATION("subgroupMul(x)", l.fold(1, 0, l.size, times)),
    OPERATION("subgroupInclusiveMin(x)", l.fold(INT64_MAX, 0, l.self + 1, least)),
    OPERATION("subgroupOr(x)", l.fold(0, 0, l.size, std::bit_or())),
    OPERATION("subgroupAllEqual(x & 1l << 40)",
              ((l.fold(-1, 0, l.size, std::bit_and()) ^ l.fold(0, 0, l.size, std::bit_or())) >> 40 & 1) == 0),
    OPERATION("subgroupBroadcastFirst(x)", l.values.begin()->second),
    OPERATION("subgroupAdd(int8_t(x))", int8_t(l.fold(0, 0, l.size, add))),
    OPERATION("subgroupExclusiveMin(int8_t(x >> 56))", l.fold(INT64_MAX, 0, l.self, least) >> 56),
    OPERATION("subgroupExclusiveMax(int16_t(x >> 48))", l.fold(INT64_MIN, 0, l.self, most) >> 48),
    OPERATION("subgroupExclusiveAnd(uint16_t(x))", uint16_t(l.fold(-1, 0, l.self, std::bit_and()))),
    OPERATION("subgroupAdd(float16_t(is_odd))", l.fold(0, 0, l.size, odd_count)),
    OPERATION("subgroupShuffleXor(f16vec2(1, x >> 54), 1).y",
              l.at(l.self ^ 1U) ? std::optional(*l.at(l.self ^ 1U) >> 54) : std::nullopt),
};

std::string wrong_results(const std::vector<Operation>& operations, int invocations, Features masked) {
  const int columns = static_cast<int>(operations.size()) + 3;
  std::string body;
  for (int i = 3; i < columns; ++i)
    body += "row[" + std::to_string(i) + "] = int64_t(" + operations[i - 3].glsl + "); ";
  Dice dice(static_cast<unsigned>(invocations));
  Memory rows(8 * columns * invocations), inputs(8 * invocations);
  for (int i = 0; i < 2 * invocations; ++i) inputs.set_bits(4, 4 * i, dice.word());
  std::string extensions;
  for (const char* kind : {"vote", "ballot", "shuffle", "shuffle_relative", "clustered", "quad", "rotate"}) {
    extensions += "#extension GL_KHR_shader_subgroup_" + std::string(kind) + " : require\n";
  }
  for (const char* type : {"int8", "int16", "int64", "float16"}) {
    extensions += "#extension GL_EXT_shader_subgroup_extended_types_" + std::string(type) + " : require\n";
  }
  rows = Shader(extensions + R"(
    layout(local_size_x = INVOCATIONS) in;
    layout(binding = 0) buffer Out { int64_t rows[][COLUMNS]; };
    layout(binding = 1) buffer In { int64_t inputs[]; };
    #define row rows[gl_LocalInvocationIndex]
    void main() {
      int64_t x = inputs[gl_LocalInvocationIndex];
      uint lane = gl_SubgroupInvocationID;
      bool is_odd = (x & 1) != 0;
      row[0] = gl_SubgroupID, row[1] = lane, row[2] = gl_SubgroupSize;
      if ((x & 6) != 0) { BODY }
    })")
             .define("INVOCATIONS", invocations)
             .define("COLUMNS", columns)
             .define("BODY", body)
             .run(Route::device_choice, {rows, inputs}, 1, {.masked = masked})[0];
  const auto cell = [&](int row, int column) {
    return static_cast<int64_t>(rows.bits(8, 8 * ((row * columns) + column)));
  };
  std::string wrong;
  for (int self = 0; self < invocations; ++self) {
    Lanes lanes{{}, static_cast<uint32_t>(cell(self, 1)), static_cast<uint32_t>(cell(self, 2))};
    for (int other = 0; other < invocations; ++other) {
      const auto x = static_cast<int64_t>(inputs.bits(8, 8 * other));
      if (cell(other, 0) == cell(self, 0) && (x & 6) != 0) lanes.values[static_cast<uint32_t>(cell(other, 1))] = x;
    }
    for (int i = 3; i < columns && lanes.at(lanes.self) && wrong.size() < 1000; ++i) {
      const int64_t wanted = operations[i - 3].host(lanes).value_or(cell(self, i));
      if (cell(self, i) == wanted) continue;
      wrong += std::string(operations[i - 3].glsl) + " in invocation " + std::to_string(self) + " is " +
               std::to_string(cell(self, i)) + ", not " + std::to_string(wanted) + "\n";
    }
  }
  return wrong;
}

}  // namespace

TEST_CASE("subgroup operations give the host's results, whichever of them the device has", "[subgroups]") {
  const Features all = features_of({"subgroup-operations"});
  Features masked = GENERATE_COPY(Features{}, all, all - Features{Feature::subgroup_shuffle},
                                  all - Features{Feature::subgroup_shuffle, Feature::subgroup_ballot});
  // Made 16 wide, lavapipe aborts on any module that joins two words from shared memory into a 64-bit integer.
  if (device().target().subgroup_size == 16) masked.add(Feature::int64);
  CAPTURE(to_string(masked));
  // The last subgroup is not full.
  CHECK(wrong_results(on_words, 70, masked) == "");
}

TEST_CASE("subgroup operations take narrow and wide types that the device's do not") {
  const Features masked = GENERATE(features_of({"subgroup-types"}), features_of({"int8", "int16", "int64", "float16"}),
                                   features_of({"optional"}));
  CAPTURE(to_string(masked));
  CHECK(wrong_results(on_other_widths, 70, masked) == "");
}

TEST_CASE("a subgroup operation that would need shared memory is refused outside a compute shader") {
  const Module module = glsl::compile(R"(#version 460
    #extension GL_KHR_shader_subgroup_arithmetic : require
    layout(location = 0) out float total;
    void main() { total = subgroupAdd(gl_FragCoord.x); })",
                                      {.stage = glsl::Stage::fragment});
  CHECK_THROWS_WITH(
      module.spirv(Target::vulkan(1, 1).lowering("subgroup-operations")),
      Catch::Matchers::ContainsSubstring(":4:") && Catch::Matchers::ContainsSubstring("subgroup_shuffle"));
}
