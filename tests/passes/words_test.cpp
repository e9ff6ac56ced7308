// Memory that is declared as words, because the device cannot store what it holds.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <numeric>

#include "passes/shader.hpp"
#include "spvdsl/spirv/reflect.hpp"
#include "spvdsl/spvdsl.hpp"
#include "support/device.hpp"

using namespace spvdsl;
using namespace spvdsl::test;
using Catch::Matchers::ContainsSubstring;

namespace {

/// A part of a block, as GLSL names it, and the scalars in it.
struct Part {
  struct Leaf {
    std::string path;
    int offset, bytes;
  };
  std::string path;
  std::vector<Leaf> leaves;
};

/// A block of random members. Its layout comes from the reflection of the module that is not lowered.
class RandomBlock {
 public:
  RandomBlock(Dice& dice, const std::string& packing) : dice_(dice) {
    structs = "struct Inner { " + any_members(3, false) + "};\n";
    members = any_members(6, true);
    rules = packing + (dice.toss() ? ", row_major" : "");
    module_ = reflect(Shader(structs + "layout(binding = 0, " + rules + ") buffer B { " + members + "}; void main() {}")
                          .compile()
                          .spirv(Target::vulkan(1, 3)));
    const Reflection::Type& block = module_.types[module_.bindings.at(0).type];
    size = static_cast<int>(block.size);
    for (const Reflection::Member& member : block.members)
      add("." + member.name, member.type, member.offset, member, 0);
  }

  std::string structs, members, rules;
  int size = 0;
  /// At every depth, each after its own parts.
  std::vector<Part> parts;

 private:
  std::string any_members(int count, bool may_nest) {
    std::string text;
    for (int i = 0; i < count; ++i) {
      text += may_nest && dice_.between(0, 3) == 0
                  ? "Inner"
                  : dice_.among({"uint8_t", "int8_t", "i8vec2", "u8vec3", "u8vec4", "int16_t", "u16vec3", "float16_t",
                                 "f16vec2", "f16vec4", "f16mat2x3", "uint", "vec2", "uint64_t", "i64vec3"});
      text += " m" + std::to_string(i) + dice_.among({"", "", "[2]", "[3]"}) + "; ";
    }
    return text;
  }

  /// `step` is the distance between a vector's components, if they are not neighbours.
  std::vector<Part::Leaf> add(const std::string& path, uint32_t id, uint32_t offset, const Reflection::Member& owner,
                              uint32_t step) {
    using Kind = Reflection::TypeKind;
    const Reflection::Type& type = module_.types[id];
    std::vector<Part::Leaf> leaves;
    const auto take = [&](const std::vector<Part::Leaf>& more) {
      leaves.insert(leaves.end(), more.begin(), more.end());
    };
    for (const Reflection::Member& member : type.members) {
      take(add(path + "." + member.name, member.type, offset + member.offset, member, 0));
    }
    const bool is_matrix = type.kind == Kind::matrix;
    if (type.kind == Kind::vector || is_matrix || type.kind == Kind::array) {
      uint32_t stride = type.kind == Kind::array ? type.stride
                        : step != 0              ? step
                                                 : module_.types[type.element].width / 8;
      if (is_matrix) stride = owner.row_major ? 2 : owner.matrix_stride;
      for (uint32_t i = 0; i < type.count; ++i) {
        const std::string index = "[" + std::to_string(i) + (dice_.toss() ? "]" : " + gl_WorkGroupID.y]");
        take(add(path + index, type.element, offset + (i * stride), owner,
                 is_matrix && owner.row_major ? owner.matrix_stride : 0));
      }
    }
    if (leaves.empty()) leaves.push_back({path, static_cast<int>(offset), static_cast<int>(type.width / 8)});
    parts.push_back({path, leaves});
    return leaves;
  }

  Dice& dice_;
  Reflection module_;
};

constexpr const char* bits_of_any = R"(
  uint64_t bits(uint8_t x) { return x; }
  uint64_t bits(int8_t x) { return uint8_t(x); }
  uint64_t bits(uint16_t x) { return x; }
  uint64_t bits(int16_t x) { return uint16_t(x); }
  uint64_t bits(float16_t x) { return float16BitsToUint16(x); }
  uint64_t bits(uint x) { return x; }
  uint64_t bits(float x) { return floatBitsToUint(x); }
  uint64_t bits(uint64_t x) { return x; }
  uint64_t bits(int64_t x) { return uint64_t(x); }
)";

const RunOptions without_any{.masked = features_of({"optional"})};

}  // namespace

TEST_CASE("parts of random blocks are read and copied where they lie, and no other byte changes") {
  const unsigned seed = GENERATE(range(0U, seeds(12)));
  Dice dice(seed);
  const RandomBlock block(dice, dice.among({"std430", "scalar", "scalar", "std140"}));
  const bool is_uniform = seed % 3 == 0 && !block.rules.starts_with("scalar");
  Memory source(block.size), wanted(block.size);
  // No float is a NaN or subnormal, which a native conversion might change.
  for (std::byte& each : source.bytes) each = static_cast<std::byte>((dice.word() & 0xbfU) | 4U);
  std::string body;
  std::vector<Part::Leaf> seen;
  for (int i = 0; i < 8; ++i) {
    const Part& copied = block.parts[dice.word() % block.parts.size()];
    body += "to" + copied.path + " = from" + copied.path + ";\n";
    for (const Part::Leaf& leaf : copied.leaves)
      wanted.set_bits(leaf.bytes, leaf.offset, source.bits(leaf.bytes, leaf.offset));
    seen.push_back(block.parts[dice.word() % block.parts.size()].leaves.back());
    body += "seen[" + std::to_string(i) + "] = bits(from" + seen.back().path + ");\n";
  }
  const Shader shader(block.structs + bits_of_any + "layout(binding = 0, " + block.rules + ") " +
                      (is_uniform ? "uniform" : "buffer") + " From { " + block.members + "} from;\n" +
                      "layout(binding = 1, " + block.rules + ") buffer To { " + block.members + "} to;\n" +
                      "layout(binding = 2) buffer Seen { uint64_t seen[]; };\nvoid main() {\n" + body + "}");
  const Features masked = seed % 4 == 1   ? features_of({"float16", "int8", "int16"})
                          : seed % 4 == 3 ? features_of({"narrow-storage"})
                                          : without_any.masked;
  CAPTURE(seed, shader.text());
  const auto after = shader.run(Route::device_choice, {source, Memory(block.size), Memory(64)}, 1,
                                {.masked = masked, .optimize = dice.toss()});
  CHECK(after[1].bytes == wanted.bytes);
  for (int i = 0; i < 8; ++i) CHECK(after[2].bits(8, 8 * i) == source.bits(seen[i].bytes, seen[i].offset));
}

TEST_CASE("neighbouring bytes from different invocations all survive, in a slice of any start and length") {
  const Kernel fill({.workgroup = {64}}, [](Span<uint8_t> bytes, Span<half> halves, UInt8 base, Half step, UInt64 far) {
    // Neighbours are in different workgroups.
    UInt i = local_id().x * group_count().x + group_id().x;
    if_(i < bytes.size(), [&] { bytes[i] = UInt8(i) + base + UInt8(far >> 40); });
    if_(i < halves.size(), [&] { halves[i] = Half(Float(i % 1024)) * step; });
  });
  const auto [first, count] = GENERATE(table<size_t, size_t>({{0, 5001}, {1, 5002}, {256, 4099}, {3, 1}}));
  Buffer bytes(device(), std::vector<uint8_t>(6000, 0xee));
  Buffer halves(device(), std::vector(6000, half(-1.0F)));
  device().run(fill, without_any, Threads(6000), bytes.slice(first, count), halves.slice(first, count), uint8_t{3},
               half(0.5F), uint64_t{4} << 40U);
  std::vector<uint8_t> wanted_bytes(6000, 0xee);
  std::vector<float> wanted_halves(6000, -1), found_halves;
  for (size_t i = 0; i < count; ++i) {
    wanted_bytes[first + i] = static_cast<uint8_t>(i + 7);
    wanted_halves[first + i] = static_cast<float>(i % 1024) / 2;
  }
  for (const half each : halves.download()) found_halves.push_back(static_cast<float>(each));
  CHECK(bytes.download() == wanted_bytes);
  CHECK(found_halves == wanted_halves);
}

TEST_CASE("an array that starts or ends inside a word has its own length") {
  const Module module = Shader(R"(
    layout(binding = 0, scalar) buffer In { uint head; uint8_t tag; u8vec3 triples[]; };
    layout(binding = 1) buffer Out { uint count, last; };
    void main() {
      count = triples.length();
      last = triples[triples.length() - 1].z;
    })")
                            .compile();
  const uint32_t count = GENERATE(1, 2, 3, 4);
  std::vector<uint8_t> bytes(5 + (3 * count));
  std::iota(bytes.begin(), bytes.end(), uint8_t{1});
  Buffer<uint32_t> results(device(), 2);
  device().run(module, without_any, Groups(1),
               {{0, Buffer(device(), bytes).as<std::byte>()}, {1, results.as<std::byte>()}});
  CHECK(results.download() == std::vector<uint32_t>{count, bytes.back()});
}

TEST_CASE("narrow values are reached through a device address of any alignment") {
  if (!device().target().features.has(Feature::buffer_device_address)) SKIP("the device has no addresses");
  const Module module = Shader(R"(
    layout(local_size_x = 8) in;
    layout(buffer_reference, buffer_reference_align = 1) buffer Bytes { int8_t v[]; };
    layout(buffer_reference, buffer_reference_align = 2) buffer Short { int16_t v; };
    layout(push_constant) uniform Given { uint64_t start; };
    void main() {
      uint i = gl_LocalInvocationIndex;
      (Short(start + 18) + i).v = int16_t(Bytes(start + 3).v[i]) * 3s;
    })")
                            .compile();
  std::vector<int16_t> memory = {0, -256, 0x0302, 0x0504, 0x0706, 0x0080, 0, 0, 9, 0, 0, 0, 0, 0, 0, 0, 0, 9};
  Buffer buffer(device(), memory);
  device().run(module, without_any, Groups(1), {{"start", buffer.address()}});
  std::ranges::copy(std::vector<int16_t>{-3, 6, 9, 12, 15, 18, 21, -384}, memory.begin() + 9);
  CHECK(buffer.download() == memory);
}

TEST_CASE("narrow shared memory is packed where a word for each value might not fit") {
  const int count = GENERATE(256, 15000);
  const Shader shader = Shader(R"(
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer Out { uint sums[]; };
    struct Pair { float16_t real; bool is_odd; };
    shared uint8_t bytes[COUNT];
    shared Pair pairs[64];
    void main() {
      uint self = gl_LocalInvocationIndex, sum = 0;
      for (uint i = self; i < COUNT; i += 64) bytes[i] = uint8_t(i * 7);
      pairs[self] = Pair(float16_t(self), self % 2 == 1);
      barrier();
      for (uint i = 63 - self; i < COUNT; i += 64) sum += bytes[i];
      Pair other = pairs[63 - self];
      sums[63 - self] = sum + (other.is_odd ? uint(other.real) : 0);
    })")
                            .define("COUNT", count);
  std::vector<double> wanted(64);
  for (int i = 0; i < count; ++i) wanted[i % 64] += (i * 7 % 256) + (i < 64 && i % 2 == 1 ? i : 0);
  CHECK(shader.run(Route::device_choice, {Memory(256)}, 1, without_any)[0].numbers(scalars::u32, 64) == wanted);
  CHECK(reflect(device().prepare(shader.compile(), without_any).spirv).shared_bytes <= 16384);
}

TEST_CASE("atomics work beside narrow values, and on halves") {
  const Shader shader(R"(
    layout(local_size_x = 64) in;
    struct Tally { int least; float total; uint8_t tag; float16_t halves[3]; };
    layout(binding = 0) buffer Out { Tally tallies[]; };
    void main() {
      uint i = gl_GlobalInvocationID.x;
      atomicMin(tallies[i % 2].least, -int(i));
      atomicAdd(tallies[i % 2].total, 0.5);
      atomicAdd(tallies[i % 2].halves[i % 3], 1.0hf);
      tallies[i % 2].tag = uint8_t(i % 2 + 5);
    })");
  const Features masked = GENERATE(without_any.masked, features_of({"narrow-storage"}), features_of({"float16"}));
  const Memory zeros(scalars::u32, std::vector<double>(8));
  const Memory after = shader.run(Route::device_choice, {zeros}, 3, {.masked = masked})[0];
  for (int i = 0; i < 2; ++i) {
    CHECK(after.get(scalars::i32, 16 * i) == -190 - i);
    CHECK(after.get(scalars::f32, (16 * i) + 4) == 48);
    CHECK(after.get(scalars::u8, (16 * i) + 8) == 5 + i);
    for (int j = 0; j < 3; ++j) CHECK(after.get(scalars::f16, (16 * i) + 10 + (2 * j)) == 32);
  }
}

TEST_CASE("64-bit atomics are split where that is exact, and refused by name elsewhere") {
  const auto shader = [](const char* more) {
    return Shader(R"(#extension GL_EXT_shader_atomic_int64 : require
      layout(local_size_x = 64) in;
      layout(binding = 0) buffer Out { int64_t sum; uint64_t seen; };
      shared int64_t of_group;
      void main() {
        uint i = gl_GlobalInvocationID.x;
        if (i % 64 == 0) of_group = 0;
        barrier();
        atomicAdd(of_group, i % 3 == 0 ? -0x7fffffffl : 0xfffffff1l);
        atomicOr(seen, 1ul << i % 32 * 2);
        barrier();
        if (i % 64 == 0) atomicAdd(sum, of_group);
        MORE;
      })")
        .define("MORE", more);
  };
  const RunOptions options{
      .masked = GENERATE(without_any.masked, (Features{Feature::buffer_int64_atomics, Feature::shared_int64_atomics}))};
  const Memory after = shader("").run(Route::device_choice, {Memory(scalars::i64, {0, 0})}, 3, options)[0];
  CHECK(after.bits(8, 0) == (128 * 0xfffffff1ULL) - (64 * 0x7fffffffULL));
  CHECK(after.bits(8, 8) == 0x5555555555555555);
  for (const auto& [more, why] : {std::pair("atomicMax(of_group, 1l)", "shared_int64_atomics"),
                                  std::pair("seen = atomicAdd(sum, 1l)", "its result is used"),
                                  std::pair("atomicXor(seen, 1ul)", "another operation at the same place")}) {
    CHECK_THROWS_WITH(device().prepare(shader(more).compile(), options), ContainsSubstring(why));
  }
}

TEST_CASE("members that the target can store keep their names and types") {
  const Reflection lowered = reflect(Shader(R"(
    layout(push_constant) uniform Given { float scale; uint8_t a; float16_t b; uvec2 size; };
    layout(binding = 0) buffer Out { float result; };
    void main() { result = scale * float(a) * float(b) * float(size.x); })")
                                         .compile()
                                         .spirv(Target::vulkan(1, 1).lowering("optional")));
  std::string members;
  for (const Reflection::Member& each : lowered.types[lowered.push_constants.at(0).type].members) {
    members += lowered.type_name(each.type) + " " + each.name + " " + std::to_string(each.offset) + "; ";
  }
  CHECK(members == "float scale 0; uint[1] a 4; uvec2 size 8; ");
}
