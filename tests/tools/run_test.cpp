#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "project.hpp"

using namespace spvdsl;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::Matches;

namespace {

struct Kernels : test::Project {
  Kernels() : Project({"spvdsl", "run"}) {
    environment = {"SPVDSL_CACHE="};
    std::filesystem::copy(test::tests_dir() / "tools/npy", folder.path());
    kernel("scale", R"(layout(local_size_x = 8) in;
      layout(constant_id = 7) const float bias = 0;
      layout(binding = 0) readonly buffer X { float x[]; };
      layout(binding = 1) writeonly buffer Y { float y[]; };
      layout(push_constant) uniform Push { uint n; float a; };
      void main() { uint i = gl_GlobalInvocationID.x; if (i < n) y[i] = a * x[i] + bias; })");
    kernel("keep", "layout(binding = 0) buffer Data { T data[]; };\nvoid main() { data[0] = data[0]; }");
  }

  void kernel(const std::string& name, const std::string& text) const {
    folder.write(name + ".comp", "#version 460\n#extension GL_EXT_shader_explicit_arithmetic_types : require\n" + text);
  }
  /// Saves numbers as NumPy would an array of this GLSL type.
  void save(const std::string& name, const std::string& type, const std::string& numbers) const {
    output({"keep.comp", "-DT=" + type, "data=" + name + ':' + numbers});
  }
  std::string refusal(const std::vector<std::string>& arguments) const {
    const test::ProcessResult result = run(arguments);
    CHECK(result.status == 1);
    return result.err;
  }
};

TEST_CASE_METHOD(Kernels, "spvdsl run reads what NumPy saves, and writes the bytes that NumPy would") {
  for (const std::string name :
       {"float32", "float16", "int64", "uint8", "big_endian", "fortran", "version2", "version3"}) {
    CAPTURE(name);
    CHECK(output({"keep.comp", "-DT=float", "data=résultat 1.npy:" + name + ".npy"}).empty());
    CHECK(read("résultat 1.npy") == read("float32.npy"));
  }
  output({"keep.comp", "-DT=uint8_t", "data=out.npy:float16.npy"});
  CHECK(read("out.npy") == read("uint8.npy"));
  output({"keep.comp", "-DT=float", "data=out.npy:scalar.npy"});
  CHECK(read("out.npy") == read("scalar.npy"));
  CHECK(output({"keep.comp", "-DT=int", "data=bool.npy"}) == "data = i32[3]\n1 0 1\n");
}

TEST_CASE_METHOD(Kernels, "spvdsl run says why it cannot read a file") {
  const std::string good = read("float32.npy");
  const auto with = [&](const std::string& old, const std::string& replacement) {
    return std::string(good).replace(good.find(old), replacement.size(), replacement);
  };
  folder.write("short.npy", good.substr(0, good.size() - 1));
  folder.write("header.npy", good.substr(0, 40));
  folder.write("twice.npy", good + good);
  folder.write("future.npy", with("NUMPY", "NUMPY\4"));
  folder.write("damaged.npy", with("shape", "shope"));
  folder.write("huge.npy", with("(2,", "(4294967296, 4294967296), }"));
  for (const auto& [file, reason] :
       std::vector<std::pair<std::string, std::string>>{{"complex.npy", "complex numbers"},
                                                        {"text.npy", "text:"},
                                                        {"records.npy", "named fields"},
                                                        {"objects.npy", "Python objects"},
                                                        {"archive.npz", "unzip"},
                                                        {"empty.npy", "too small"},
                                                        {"short.npy", "cut short"},
                                                        {"header.npy", "cut short in its header"},
                                                        {"twice.npy", "one array"},
                                                        {"future.npy", "version 4"},
                                                        {"damaged.npy", "header is damaged"},
                                                        {"huge.npy", "more elements"},
                                                        {"keep.comp", "not a .npy"},
                                                        {"absent.npy", "cannot read"}}) {
    CHECK_THAT(refusal({"keep.comp", "-DT=float", "data=" + file}),
               ContainsSubstring(file) && ContainsSubstring(reason));
  }
}

TEST_CASE_METHOD(Kernels, "spvdsl run binds by name or by binding, from GLSL or SPIR-V") {
  CHECK(output({"scale.comp", "x=1,2,-0.25", "y=f32[2,2]", "n=3", "a=scalar.npy"}) ==
        "y = f32[2,2]\n2.5 5\n-0.625 0\n");
  output({"scale.comp", "--threads", "24", "X=int64.npy", "1=out.npy:[2,3,4]", "n=0x18", "a=1"});
  CHECK(read("out.npy") == read("float32.npy"));

  CHECK(output({"scale.comp", "--lower", "bfloat16,tensors", "--spec", "bias=0.5", "x=1", "y=[1]", "n=1", "a=3"}) ==
        "y = f32[1]\n3.5\n");
  CHECK_THAT(refusal({"scale.comp", "--spec", "skew=1"}), ContainsSubstring("--spec bias: float"));
  CHECK_THAT(refusal({"scale.comp", "--lower", "nothing"}), ContainsSubstring("cannot lower 'nothing'"));
  CHECK_THAT(refusal({"scale.comp", "x=1", "y=[1]", "n=1", "a=2.0f"}), ContainsSubstring("'2.0f' is no number"));
  CHECK_THAT(refusal({"scale.comp", "x=1", "y=new.npy", "n=1", "a=2"}), ContainsSubstring("y=new.npy:[LENGTH]"));

  REQUIRE(test::run_process({test::bin_dir() / "spvdslc", "scale.comp"}, {.directory = folder.path()}).status == 0);
  CHECK(output({"a.spv", "--spec", "bias=0.5", "x=1,2", "y=-:f32[2]", "n=2", "a=3"}) == "y = f32[2]\n3.5 6.5\n");
  REQUIRE(test::run_process({test::spirv_tools_dir() / "spirv-opt", "--strip-debug", "a.spv", "-o", "nameless.spv"},
                            {.directory = folder.path()})
              .status == 0);
  CHECK(output({"nameless.spv", "--spec", "7=1", "0=1,2", "1=[2]", "push:0=2", "push:1=3"}) == "1 = f32[2]\n4 7\n");
}

TEST_CASE_METHOD(Kernels, "spvdsl run puts padding where the kernel's layout has it") {
  kernel("padded", R"(layout(set = 1, binding = 2) buffer Points { vec3 points[]; };
    layout(binding = 0) uniform Settings { layout(row_major) mat3 turn; float weights[2]; int sign; } settings;
    layout(push_constant) uniform Push { vec3 shift; };
    void main() {
      uint i = gl_GlobalInvocationID.x;
      points[i] = settings.sign * settings.weights[i] * (settings.turn * points[i]) + shift;
    })");
  std::vector<std::string> arguments = {"padded.comp",           "--groups=2", "turn=0,1,0,0,0,1,1,0,0",
                                        "settings.weights=1,10", "sign=-1",    "shift=0,0,0.5",
                                        "1.2=1,2,3,4,5,6"};
  CHECK(output(arguments) == "1.2 = f32[6]\n-3 -1 -1.5 -60 -40 -49.5\n");
  arguments.back() = "points=float32.npy";
  CHECK_THAT(refusal(arguments), ContainsSubstring("leave the padding out"));
  arguments.push_back("--raw=points");
  CHECK_THAT(output(arguments), ContainsSubstring("-3 -1 -1.5 4\n-70 -50 -59.5 8\n"));
}

TEST_CASE_METHOD(Kernels, "spvdsl run passes tensors, buffer references and blocks of mixed types") {
  kernel("tensor", R"(#extension GL_ARM_tensors : require
    #extension GL_EXT_buffer_reference : require
    layout(buffer_reference) buffer Ints { int at[]; };
    layout(binding = 0) uniform tensorARM<int16_t, 3> t;
    layout(binding = 1) buffer Mixed { float scale; uint counts[]; };
    layout(push_constant) uniform Push { Ints found; };
    void main() {
      int16_t value;
      tensorReadARM(t, uint[](1, 2, 0), value);
      found.at[1] = value;
      counts[1] = tensorSizeARM(t, 1);
      scale = 1.0;
    })");
  CHECK(output({"tensor.comp", "t=fortran.npy", "found=-:i32[2]", "Mixed=-:u32[3]"}) ==
        "found = i32[2]\n0 21\nMixed = u32[3]\n1065353216 0 3\n");
  CHECK_THAT(refusal({"tensor.comp", "t=bool.npy"}), ContainsSubstring("has 3 dimensions"));
  CHECK_THAT(refusal({"tensor.comp", "Mixed=u8[7]"}), ContainsSubstring("too small"));
}

TEST_CASE_METHOD(Kernels, "spvdsl run converts what a buffer reference points to") {
  kernel("far", R"(#extension GL_EXT_buffer_reference2 : require
    layout(buffer_reference) buffer Points;
    layout(push_constant) uniform Push { Points points; };
    layout(buffer_reference) buffer Points { vec3 at[]; };
    layout(buffer_reference, buffer_reference_align = 4) buffer One { float value; };
    layout(binding = 0) uniform Settings { One factors; };
    void main() { points.at[1] *= factors[1].value; })");
  for (const std::string type : {"double", "float16_t", "int64_t", "uint8_t"}) {
    save("in.npy", type, "1,2,3,4,5,6");
    CHECK(output({"far.comp", "points=-:in.npy", "factors=in.npy"}) == "points = f32[6]\n1 2 3 8 10 12\n");
  }
  CHECK(output({"far.comp", "points=-:0,0,0,1,2,3", "factors=0,0.5"}) == "points = f32[6]\n0 0 0 0.5 1 1.5\n");
  CHECK_THAT(refusal({"far.comp", "points=f64[6]"}), ContainsSubstring("has f32 there"));
}

TEST_CASE_METHOD(Kernels, "spvdsl run converts each number of a mixed struct to its own type") {
  kernel("mixed", R"(struct Item { float16_t weight; int count; double total; };
    layout(binding = 0) buffer Items { Item items[]; };
    layout(push_constant) uniform Push { Item extra; };
    void main() { items[1].total = float(items[0].weight * extra.weight) + items[1].count * extra.count; })");
  for (const std::string type : {"double", "float", "int64_t"}) {
    save("in.npy", type, "3,0,0,1,-7,0");
    CHECK(output({"mixed.comp", "items=in.npy", "extra=0.5,2,0"}) == "items = f64[6]\n3 0 0 1 -7 -12.5\n");
  }
  save("words.npy", "uint", "0,0,0,0,0,5,0,0");
  CHECK_THAT(refusal({"mixed.comp", "items=words.npy"}), ContainsSubstring("values or their bits"));
  CHECK(output({"mixed.comp", "items=words.npy", "--raw=items", "extra=0,0,0"}) == "items = u32[8]\n0 0 0 0 0 5 0 0\n");
  CHECK_THAT(refusal({"mixed.comp", "extra=1,1.5,1"}), ContainsSubstring("i32 cannot hold 1.5"));
  CHECK_THAT(refusal({"mixed.comp", "items=float32.npy"}), ContainsSubstring("elements is 3 numbers"));

  kernel("wide", "layout(binding = 0) buffer B { float f; int64_t n; };\nvoid main() { n = 2 * n + 1; }");
  CHECK_THAT(refusal({"wide.comp", "B=0,9007199254740993"}), ContainsSubstring("exactly"));
  CHECK_THAT(refusal({"wide.comp", "B=0,4503599627370496"}), ContainsSubstring("exactly"));
  CHECK(output({"wide.comp", "f=0", "n=-:4503599627370496"}) == "n = i64[1]\n9007199254740993\n");
}

TEST_CASE_METHOD(Kernels, "a member's name stands for that member alone") {
  kernel("header", R"(layout(binding = 0) buffer B { uint used; float scale; vec3 d[]; };
    void main() { d[1] = scale * d[0]; used = d.length(); })");
  CHECK(output({"header.comp", "d=10,20,30,0,0,0", "scale=2", "used=[1]"}) ==
        "d = f32[6]\n10 20 30 20 40 60\nscale = f32[1]\n2\nused = u32[1]\n2\n");
  CHECK(output({"header.comp", "B=0,2,1,2,3,0,0,0"}) == "B = f64[8]\n2 2 1 2 3 2 4 6\n");
  CHECK_THAT(refusal({"header.comp", "d=10,20,30"}), ContainsSubstring("no argument is given for 'used', 'scale'"));
  CHECK_THAT(refusal({"header.comp", "d=10,20,30", "B=[5]"}), ContainsSubstring("given twice"));
}

TEST_CASE_METHOD(Kernels, "without a grid, spvdsl run refuses what one workgroup may leave undone") {
  kernel("step", R"(layout(local_size_x = 4) in;
    layout(binding = 0) buffer Y { float y[]; };
    layout(push_constant) uniform Push { uint n; };
    void main() { if (I < n) y[I] += 1; })");
  CHECK(output({"step.comp", "-DI=gl_GlobalInvocationID.x", "y=1,2,3,4", "n=4"}) == "y = f32[4]\n2 3 4 5\n");
  CHECK(output({"step.comp", "-DI=gl_LocalInvocationID.x", "y=[5]", "n=5"}) == "y = f32[5]\n1 1 1 1 0\n");
  CHECK(output({"step.comp", "-DI=gl_GlobalInvocationID.x", "y=[5]", "n=5", "--groups=1"}) ==
        "y = f32[5]\n1 1 1 1 0\n");
  for (const auto& [index, y, n] : std::vector<std::array<std::string, 3>>{{"gl_GlobalInvocationID.x", "[5]", "1"},
                                                                           {"gl_GlobalInvocationID.x", "[4]", "1000"},
                                                                           {"gl_GlobalInvocationID.y", "[2]", "2"},
                                                                           {"gl_WorkGroupID.x", "[2]", "2"}}) {
    CHECK_THAT(refusal({"step.comp", "-DI=" + index, "y=out.npy:" + y, "n=" + n}), ContainsSubstring("add --threads"));
  }
  CHECK(!has("out.npy"));

  kernel("count", R"(layout(local_size_x = 4) in;
    layout(constant_id = 0) const uint N = 4;
    layout(binding = 0) buffer Y { uint count; };
    layout(binding = 1) uniform P { float scale; uint n; } p;
    void main() { if (gl_GlobalInvocationID.x < max(N, p.n)) atomicAdd(count, 1u); })");
  CHECK_THAT(output({"count.comp", "count=0", "p=0.5,4"}), ContainsSubstring("4"));
  CHECK_THAT(refusal({"count.comp", "count=0", "p=0.5,1000"}), ContainsSubstring("--threads 1000"));
  CHECK_THAT(refusal({"count.comp", "count=0", "p=0.5,4", "--spec", "N=99"}), ContainsSubstring("--threads 99"));
}

TEST_CASE_METHOD(Kernels, "a wrong argument is named, beside the kernel's interface") {
  for (const auto& [last, reason] :
       std::vector<std::pair<std::string, std::string>>{{"--groups=1", "no argument is given for 'y', 'a'"},
                                                        {"z=1", "has no 'z'"},
                                                        {"y", "NAME=VALUE"},
                                                        {"0=1", "given twice"},
                                                        {"y=f32[0]", "too small"},
                                                        {"y=u32[4]", "has f32 there"},
                                                        {"y=float[4]", "one of"},
                                                        {"y=f32[4x4]", "a shape is"},
                                                        {"y=f32[99999999999]", "largest buffer"},
                                                        {"a=1,5", "too large"},
                                                        {"a=1e99", "f32 cannot hold"},
                                                        {"a=-:1", "no result"},
                                                        {"--spec=8=1", "no such constant"},
                                                        {"--raw=q", "--raw q"}}) {
    CHECK_THAT(refusal({"scale.comp", "x=1,2", "n=2", last}),
               ContainsSubstring(reason) && ContainsSubstring("y: float[], write-only at binding 1") &&
                   ContainsSubstring("a: float, push constant"));
  }
  for (const std::string value : {"-1", "1.5", "4294967296", "nan"}) {
    CHECK_THAT(refusal({"scale.comp", "n=" + value}), ContainsSubstring("u32 cannot hold " + value));
  }
  CHECK_THAT(refusal({"scale.comp", "x=1,2", "y=out.npy:f32[4]", "n=4", "a=1"}),
             ContainsSubstring("scale.comp:8") && ContainsSubstring("The kernel takes"));
  CHECK(!has("out.npy"));
}

TEST_CASE_METHOD(Kernels, "spvdsl run --sanitize reports a race") {
  kernel("count", "layout(binding = 0) buffer B { int count; };\nvoid main() { ++count; }");
  CHECK_THAT(refusal({"count.comp", "count=0", "--groups", "2", "--sanitize"}), ContainsSubstring("data race"));
}

TEST_CASE_METHOD(Kernels, "spvdsl run abridges what it prints unasked, and timing leaves results alone") {
  CHECK(output({"keep.comp", "-DT=int", "data=i32[2000]"}) == "data = i32[2000]\n0 0 0 0 ... 0 0 0 0\n");
  CHECK(output({"keep.comp", "-DT=int", "data=-:i32[2000]"}).size() > 4000);
  kernel("count", "layout(binding = 0) buffer B { int count; };\nvoid main() { ++count; }");
  CHECK_THAT(output({"count.comp", "count=-:41", "--time"}),
             Matches("count = i32\\[1\\]\n42\ndevice time: [0-9.]+ ms .*\n"));
}

}  // namespace
