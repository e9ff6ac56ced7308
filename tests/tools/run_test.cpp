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
  CHECK(output({"tensor.comp", "t=fortran.npy", "found=-:i32[2]", "counts=-:u32[3]"}) ==
        "found = i32[2]\n0 21\ncounts = u32[3]\n1065353216 0 3\n");
  CHECK_THAT(refusal({"tensor.comp", "t=bool.npy"}), ContainsSubstring("has 3 dimensions"));
  CHECK_THAT(refusal({"tensor.comp", "Mixed=u8[7]"}), ContainsSubstring("too small"));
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

TEST_CASE_METHOD(Kernels, "spvdsl run abridges what it prints unasked, and timing leaves results alone") {
  CHECK(output({"keep.comp", "-DT=int", "data=i32[2000]"}) == "data = i32[2000]\n0 0 0 0 ... 0 0 0 0\n");
  CHECK(output({"keep.comp", "-DT=int", "data=-:i32[2000]"}).size() > 4000);
  kernel("count", "layout(binding = 0) buffer B { int count; };\nvoid main() { ++count; }");
  CHECK_THAT(output({"count.comp", "count=-:41", "--time"}),
             Matches("count = i32\\[1\\]\n42\ndevice time: [0-9.]+ ms .*\n"));
}

}  // namespace
