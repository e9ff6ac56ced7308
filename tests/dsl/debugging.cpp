// print, assertions and checks.
#include "dsl/helpers.hpp"
#include "spvdsl/glsl.hpp"
#include "spvdsl/runtime.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

namespace {

using Lines = std::vector<std::string>;
using Body = std::function<void(Span<int>)>;

struct Outcome {
  Lines lines;
  std::string fault;
  Ints values;
};

Outcome outcome_of(const Kernel<void(Span<int>)>& kernel, const Ints& values, const RunOptions& options = {},
                   uint32_t groups = 1) {
  Outcome outcome;
  const Device gpu = make_device({.on_print = [&](std::string_view line) { outcome.lines.emplace_back(line); }});
  Buffer buffer(gpu, values);
  try {
    gpu.run(kernel, options, Groups(groups), buffer);
  } catch (const KernelFault& fault) {
    outcome.fault = fault.what();
  }
  outcome.values = buffer.download();
  return outcome;
}

Outcome outcome_of(const Body& body, const Ints& values, const KernelOptions& shape = {},
                   const RunOptions& options = {}) {
  return outcome_of(Kernel<void(Span<int>)>(shape, body), values, options);
}

Kernel<void(Span<int>)> shader(const std::string& text) {
  return Kernel<void(Span<int>)>(
      glsl::compile("#version 460\n"
                    "#extension GL_EXT_debug_printf : require\n"
                    "#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
                    "layout(binding = 3) buffer V { int v[]; };\n" +
                        text,
                    {.name = "test.comp"}));
}

struct Sample {
  vec2 position;
  std::array<int8_t, 2> tags;
};
SPVDSL_STRUCT(Sample, position, tags);

}  // namespace

TEST_CASE("print shows values of every kind") {
  const auto body = [](Span<int> v) {
    const Int x = v[0];
    print("{} {} {} {} {}", x, UInt(x), Int64(x) << 40, UInt8(x), x < 0);
    print("{} {} {} {}", Float(x) / 10, Double(x) / 4, Half(x) / 4, Var<e4m3>(Float(x)));
    print("{} {} {}", IVec3(x, 1, 2), Mat2(Float(x)), Var<Sample>(Vec2(1, 0.5), std::array<int8_t, 2>{-1, 7}));
    print("{:#010x}|{:+5}|{:.3f}|{:8.1e}|{:x}", UInt(-x), -x, Float(x), Float(x), UInt64(x));
    print(std::string("100% {{{}}} {} {} %d"), "%s{}", 2.5, true);
    print("");
  };
  CHECK(outcome_of(body, {-3}).lines == Lines{"-3 4294967293 -3298534883328 253 1", "-0.3 -0.75 -0.75 -3",
                                              "(-3, 1, 2) ((-3, 0), (0, -3)) {position = (1, 0.5), tags = [-1, 7]}",
                                              "0x00000003|   +3|-3.000|-3.0e+00|fffffffffffffffd",
                                              "100% {%s{}} 2.5 1 %d", ""});
}

TEST_CASE("lines come an invocation at a time, from loops, branches and Functions") {
  const Function show = [](UInt id, Int i) { print("{}:{}", id, i); };
  const Kernel kernel({.workgroup = {2}}, [&](Span<int> v) {
    for_(0, v[0], [&](Int i) { if_(i != 1, [&] { show(global_id().x, i); }).else_([&] { print("-"); }); });
  });
  CHECK(outcome_of(kernel, {3}, {}, 2).lines ==
        Lines{"0:0", "-", "0:2", "1:0", "-", "1:2", "2:0", "-", "2:2", "3:0", "-", "3:2"});
  CHECK_THAT(disassemble(native(kernel)), ContainsSubstring("NonSemantic.DebugPrintf") && ContainsSubstring("%u:%d"));
}

TEST_CASE("a full log counts the lines that it drops, and still reports a failure") {
  constexpr size_t count = 64 * 1000;
  const Kernel kernel({.workgroup = {64}}, [](Span<int> v) {
    print("{} {} {}", v[0], v[0], v[0]);
    assert_(global_id().x != 63999);
  });
  const Outcome outcome = outcome_of(kernel, {7}, {}, count / 64);
  const size_t kept = outcome.lines.size() - 1;
  CHECK(kept > 30000);
  CHECK(static_cast<size_t>(std::ranges::count(outcome.lines, "7 7 7")) == kept);
  CHECK(outcome.lines.back() == "(" + std::to_string(count - kept) + " more lines did not fit the log)");
  CHECK_THAT(outcome.fault, ContainsSubstring("assertion failed, in invocation (63999, 0, 0)"));
}

TEST_CASE("a format that does not fit its values is an error at its line") {
  const std::pair<Body, const char*> wrong[] = {
      {[](Span<int> v) { print("{} {}", v[0]); }, "takes 2 values, one for each {}, and is given 1"},
      {[](Span<int> v) { print("x", v[0]); }, "takes 0 values"},
      {[](Span<int> v) { print("{", v[0]); }, "no partner"},
      {[](Span<int> v) { print("{} }", v[0]); }, "no partner"},
      {[](Span<int> v) { print("{0}", v[0]); }, "{0} is no format"},
      {[](Span<int> v) { print("{:n}", v[0]); }, "{:n} is no format"},
      {[](Span<int> v) { print("{:.2f}", v[0]); }, "does not suit int"},
      {[](Span<int>) { print("{}", Var<std::array<int, 2000>>()); }, "at most 1024"},
      {[](Span<int> v) { assert_(v[0] > 0, "{}"); }, "takes 1 values"},
  };
  for (const auto& [body, message] : wrong)
    CHECK_THAT(trace_error(body), ContainsSubstring(__FILE__) && ContainsSubstring(message));
}

TEST_CASE("a failed assertion names its line, its values and the invocation, after the kernel has run") {
  const int line = __LINE__ + 3;
  const auto body = [](Span<int> v) {
    auto& mine = v[local_id().x];
    assert_(mine >= 0, "{} is negative", mine);
    mine += 10;
  };
  const Outcome one = outcome_of(body, {1, 2, -5, 3}, {.workgroup = {4}});
  CHECK(one.fault == line_of(line) + ": assertion failed: -5 is negative, in invocation (2, 0, 0)");
  CHECK(one.values == Ints{11, 12, 5, 13});
  CHECK_THAT(outcome_of(body, {-1, -2, -5, 3}, {.workgroup = {4}}).fault, ContainsSubstring("3 failures in all"));
  CHECK(outcome_of(body, {1, 2, 5, 3}, {.workgroup = {4}}).fault.empty());
}

TEST_CASE("a fault names the line, the index and the length, and drops the write") {
  const int line = __LINE__ + 2;
  const auto body = [](Span<int> v) {
    auto& element = v[v[0]];
    Int nine = 9;
    element = nine;
  };
  const int index = GENERATE(3, -1, 1 << 30);
  const Outcome outcome = outcome_of(body, {index, 0, 0});
  CHECK(outcome.fault == line_of(line) + ": index " + std::to_string(index) +
                             " is out of range for a length of 3, in invocation (0, 0, 0)");
  CHECK(outcome.values == Ints{index, 0, 0});
}

TEST_CASE("the checks know the length of everything that is indexed") {
  // Each is right while v[0] is 3, and wrong at 4.
  const Body bodies[] = {
      [](Span<int> v) { Shared<int>(Spec<uint32_t>(0, 4))[v[0]] = 1; },
      [](Span<int> v) { v[1] = Array<int>(4)[v[0]]; },
      [](Span<int> v) { v[1] = Array<const int>{1, 2, 3, 4}[Int64(v[0])]; },
      [](Span<int> v) { v[1] = IVec4(v[2])[UInt8(v[0])]; },
      [](Span<int> v) { v[1] = Int(Mat4(Float(v[2]))[v[0]].x); },
      [](Span<int> v) { atomic_add(v.subspan(2, 4)[v[0]], 1); },
      [](Span<int> v) { v[1] = v.subspan(0, 7 - v[0])[3]; },
      [](Span<int> v) { Function([&](Span<int> part) { part[v[0]] = 1; })(v.subspan(1, 4)); },
      [](Span<int> v) { v[1] = reinterpret<ivec4>(v)[v[0]].y; },
  };
  for (const Body& body : bodies) {
    CAPTURE(&body - bodies);
    Ints values(16);
    values[0] = 3;
    const Outcome right = outcome_of(body, values);
    CHECK(right.fault.empty());
    CHECK(right.values == transform(values, body));
    values[0] = 4;
    CHECK_THAT(outcome_of(body, values).fault, ContainsSubstring(__FILE__) && ContainsSubstring("is out of range"));
  }
}

TEST_CASE("the checks follow a span at an address") {
  Buffer values(device(), Ints{1, 2, 3});
  const Kernel kernel({}, [](Ptr<int> first, UInt i) { Span<int>(first, 2)[i] += 1; });
  device().run(kernel, Groups(1), values, 1);
  for (const uint32_t index : {2U, 1U << 30}) {
    CHECK_THROWS_WITH(device().run(kernel, Groups(1), values, index), ContainsSubstring("for a length of 2"));
  }
  CHECK(values.download() == Ints{1, 3, 3});
}

TEST_CASE("the checks find the last element of a cooperative matrix or vector") {
  const auto matrix = [](Span<int> v) { Accumulator<int, 8, 8>(1).store(v, 8, UInt(v[0])); };
  const auto vector = [](Span<int> v) { CoopVec<int, 8>(1).store(v, UInt(v[0]) * 8); };
  const RunOptions options = {.lowering = GENERATE(Lowering::where_needed, Lowering::always)};
  const auto fault = [&](const Body& body, int first) {
    Ints values(72);
    values[0] = first;
    return outcome_of(body, values, {.subgroups = 1}, options).fault;
  };
  CHECK(fault(matrix, 8).empty());
  CHECK_THAT(fault(matrix, 12), ContainsSubstring("index 99 is out of range for a length of 72"));
  CHECK(fault(vector, 8).empty());
  CHECK_THAT(fault(vector, 9), ContainsSubstring("index 79 is out of range for a length of 72"));
}

TEST_CASE("the checks keep a subspan within the one that it was cut from") {
  const Body bodies[] = {
      [](Span<int> v) { v.first(4).subspan(v[0])[0] = 1; },
      [](Span<int> v) { v.first(4).subspan(2, 6).subspan(0, 6)[v[0] - 2] = 1; },
      [](Span<int> v) { v.subspan(3, 3).last(v[0])[0] = 1; },
  };
  for (const Body& body : bodies) {
    CHECK(outcome_of(body, {3, 0, 0, 0, 0, 0, 0, 0}).values[3] == 1);
    CHECK_THAT(outcome_of(body, {5, 0, 0, 0, 0, 0, 0, 0}).fault, ContainsSubstring("out of range"));
  }
}

TEST_CASE("the checks find cooperative accesses that are misaligned, and weights that are too short") {
  const Kernel kernel({.subgroups = 1}, [](Span<half> v, UVec4 at, UVec2 strides) {
    CoopVec<half, 12> x;
    x.load(v, at.x);
    const CoopVec<half, 4> y =
        MatrixView<const half, 4, 12>(v, at.y, Layout::row_major, strides.x) * x + VectorView<const half, 4>(v, at.z);
    y.store(v, 0);
    Accumulator<half, 8, 8>().store(v, at.w, strides.y);
  });
  Buffer<half> values(device(), 128);
  const auto run = [&](uvec4 at, uvec2 strides) { device().run(kernel, Groups(1), values, at, strides); };
  run({8, 64, 120, 8}, {16, 8});
  CHECK_THROWS_WITH(run({12, 0, 0, 8}, {16, 8}), ContainsSubstring("offset is 24 bytes, and must be a multiple of 16"));
  CHECK_THROWS_WITH(run({0, 8, 0, 8}, {16, 8}), ContainsSubstring("must be a multiple of 64"));
  CHECK_THROWS_WITH(run({0, 0, 0, 8}, {12, 8}), ContainsSubstring("stride is 24 bytes"));
  CHECK_THROWS_WITH(run({0, 96, 0, 8}, {16, 8}), ContainsSubstring("index 155 is out of range"));
  CHECK_THROWS_WITH(run({0, 0, 128, 8}, {16, 8}), ContainsSubstring("index 131 is out of range"));
  CHECK_THROWS_WITH(run({0, 0, 0, 4}, {16, 8}), ContainsSubstring("offset is 8 bytes"));
  CHECK_THROWS_WITH(run({0, 0, 0, 8}, {16, 9}), ContainsSubstring("stride is 18 bytes"));
}

TEST_CASE("an element of a subspan is checked where it is accessed, and not where it is named") {
  const auto body = [](Span<int> v) {
    const auto part = v.subspan(1, 2);
    auto& element = part[v[0]];
    if_(UInt(v[0]) < part.size(), [&] { element = 7; });
  };
  CHECK(outcome_of(body, {5, 0, 0, 0}).fault.empty());
  CHECK(outcome_of(body, {1, 0, 0, 0}).values == Ints{1, 0, 7, 0});
}

TEST_CASE("a stride so large that the last element's index wraps is a fault") {
  const auto store = [](Span<int> v) { Accumulator<int, 8, 8>(1).store(v, 0, UInt(v[0])); };
  Ints values(72);
  values[0] = 613'566'760;  // Seven times this is 2^32 + 24.
  CHECK_THAT(outcome_of(store, values, {.subgroups = 1}).fault, ContainsSubstring("out of range"));
}

TEST_CASE("the checks follow a tensor layout to the last element that is accessed") {
  const Kernel kernel({.subgroups = 1}, [](UInt rows, UInt row, Span<const float> in, Span<float> out) {
    const auto whole = TensorLayout<2>(Clamp::constant).dimensions({rows, 10});
    const Function slice_at([](decltype(whole) all, UInt first) { return all.slice({first, 0}, {8, 8}); });
    Accumulator<float, 8, 8> tile;
    tile.load(in, 0, slice_at(whole, row));
    tile.store(out, 0, TensorLayout<2>().dimensions({8, 8}));
  });
  const Buffer in(device(), std::vector<float>(118, 1));
  Buffer<float> out(device(), 64);
  // The tile ends two columns before the tensor does, and clamping covers the rows past it.
  device().run(kernel, Groups(1), 12, 8, in, out);
  CHECK(out.download()[31] == 1);
  CHECK(out.download()[32] == 0);
  device().run(kernel, Groups(1), 100, 4, in, out);
  CHECK_THROWS_WITH(device().run(kernel, Groups(1), 100, 5, in, out),
                    ContainsSubstring("index 127 is out of range for a length of 118"));
  CHECK_THROWS_WITH(device().run(kernel, Groups(1), 12, 0, in, out.slice(0, 63)),
                    ContainsSubstring("index 63 is out of range for a length of 63"));
}

TEST_CASE("the checks find the end of the memory that training adds to") {
  const Kernel kernel({}, [](Span<float> weights, Span<float> bias) {
    const CoopVec<float, 4> ones(1);
    outer_product_accumulate(MatrixView<float, 4, 4>(weights, 0, Layout::row_major, 8), ones, ones);
    reduce_sum_accumulate(VectorView<float, 4>(bias, 0), ones);
  });
  const auto run = [&](size_t weights, size_t bias) {
    device().run(kernel, Groups(1), Buffer<float>(device(), weights), Buffer<float>(device(), bias));
  };
  run(28, 4);
  CHECK_THROWS_WITH(run(27, 4), ContainsSubstring("index 27 is out of range for a length of 27"));
  CHECK_THROWS_WITH(run(28, 3), ContainsSubstring("index 3 is out of range for a length of 3"));
}

TEST_CASE("an assertion and a bad index in one invocation report the earlier of the two") {
  const auto guards = [](Span<int> v) {
    assert_(v[0] < 2, "too far");
    v[v[0]] = 1;
  };
  const auto follows = [](Span<int> v) { assert_(v[v[0]] == 1, "not one"); };
  CHECK_THAT(outcome_of(guards, {5, 0}).fault, ContainsSubstring("too far") && !ContainsSubstring("in all"));
  CHECK_THAT(outcome_of(follows, {5, 0}).fault, ContainsSubstring("index 5"));
}

TEST_CASE("GLSL is checked too, and an access that a condition guards is not reported") {
  const auto kernel = shader(R"(shared int grid[2][3];
    void main() {
      v[1] = v[0] < v.length() ? v[v[0]] : 5;
      grid[1][v[0]] = 1;
    })");
  CHECK(outcome_of(kernel, {1, 0}).fault.empty());
  const Outcome outcome = outcome_of(kernel, {3, 0});
  CHECK(outcome.fault == "test.comp:8: index 3 is out of range for a length of 3, in invocation (0, 0, 0)");
  CHECK(outcome.values == Ints{3, 5});
}

TEST_CASE("debugPrintfEXT prints without a layer") {
  const auto kernel = shader(R"(void main() {
    debugPrintfEXT("%d %u %x %5.2f %.1v3f %v2i\n", v[0], 7u, v[0], 0.5, vec3(1, 2, v[0]), i8vec2(v[0]));
    debugPrintfEXT("%lu %ld %f %d 50%% %s %n", uint64_t(1) << 40, int64_t(v[0]), float16_t(1.5), v[0] < 0, 1);
    debugPrintfEXT("%g %d", mat2(v[0]));
  })");
  CHECK(outcome_of(kernel, {-2}).lines ==
        Lines{"-2 7 fffffffe  0.50 1.0, 2.0, -2.0 -2, -2", "1099511627776 -2 1.500000 1 50% %s %n", "-2, 0, 0, -2 %d"});
}

TEST_CASE("a stream prints on each replay, and a slice is checked against its own length") {
  Lines lines;
  const Device gpu = make_device({.on_print = [&](std::string_view line) { lines.emplace_back(line); }});
  const Kernel count_up({}, [](UInt i, Span<int> v) {
    v[i] += 1;
    print("{}", v[0]);
  });
  Buffer whole(gpu, Ints{10, 20, 30, 40});
  auto slice = whole.slice(1, 2);
  Stream stream(gpu);
  stream.run(count_up, Groups(1), 0, whole).run(count_up, Groups(1), 0, slice);
  for (int replay = 0; replay < 2; ++replay) stream.submit().wait();
  CHECK(lines == Lines{"11", "21", "12", "22"});
  CHECK_THROWS_WITH(gpu.run(count_up, Groups(1), 2, slice),
                    ContainsSubstring("index 2 is out of range for a length of 2"));
  CHECK(whole.download() == Ints{12, 22, 30, 40});
}
