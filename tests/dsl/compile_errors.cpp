// What must not compile. Each case has a twin that must, so that a slip in a case cannot pass for a refusal.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <string>
#include <vector>

#include "compiler.hpp"
#include "support/process.hpp"

using namespace spvdsl::test;
using Catch::Matchers::ContainsSubstring;

namespace {

struct Case {
  const char* wrong;
  const char* right;
  /// Our own words, which are then the only error. Empty where they are the compiler's.
  const char* message = "";
};

// clang-format off
const Case statements[] = {
    {"buf[i++] = 0;", "buf[i] = 0; i++;"},
    {"buf[i += 1] = 0;", "i += 1; buf[i] = 0;"},
    {"x + x = x;", "x = x + x;"},
    {"(v + v).x = x;", "v.x = x;"},
    {"(v + v)[0] = x;", "v[0] = x;"},
    {"(v + v)[\"xy\"] *= 2;", "v[\"xy\"] *= 2;"},
    {"in[0] = 1;", "buf[0] = 1;"},
    {"atomic_add(in[0], 1);", "atomic_add(buf[0], 1);"},
    {"if (x > 0) x = 0;", "if_(x > 0, [&] { x = 0; });"},
    {"while (x > 0) x -= 1;", "while_([&] { return x > 0; }, [&] { x -= 1; });"},
    {"x = x > 0 ? x : -x;", "x = select(x > 0, x, -x);"},
    {"float host[2] = {}; x = host[i];", "float host[2] = {}; x = Array<const float>(host)[i];"},
    {"for_(0, 2, [&](Int) { break; });", "for_(0, 2, [&](Int) { break_(); });"},
    {"if_(x > 0, [&] { return x; });", "if_(x > 0, [&] { x = 0; });", "a body cannot return a value"},
    {"backward(x * x);", "backward([&] { return x * x; });", "backward takes a lambda"},
    {"if_(i, [&] { x = 0; });", "if_(i != 0, [&] { x = 0; });", "never convert implicitly"},
    {"Span<float> other = buf; other = buf;", "Span<float> other = buf; other[0] = 0;"},
    {"Span<float> other = buf; std::swap(other, buf);", "std::swap(buf[0], buf[1]);"},
    {"while_(x > 0, [&] { x -= 1; });", "while_([&] { return x > 0; }, [] {});", "is a lambda"},
    {"for_(0, i, [&](UInt) {});", "for_(0, i, [&](Int) {});", "in the type of the bounds"},
    {"for_(0, x, [&](Float) {});", "for_(0, Int(x), [&](auto) {});", "counts with integers"},
    {"i * 0.5;", "i * 2;", "cannot take an integer type"},
    {"Half(x) + x;", "Half(x) + Half(x);", "never convert implicitly"},
    {"i < UInt(i);", "i < Int(i);", "never convert implicitly"},
    {"i == UInt(i);", "i == Int(i);"},
    {"x = i;", "x = Float(i);", "never convert implicitly"},
    {"Float y = i;", "Float y(i);"},
    {"x += v;", "v += x;"},
    {"v + Vec2();", "v + Vec3();", "shapes disagree"},
    {"Vec3(x, x);", "Vec3(x, x, 1);", "number of components"},
    {"Vec2 part(v);", "Vec2 part(v[\"xy\"]);", "cannot change the shape"},
    {"v[\"xw\"];", "v[\"xz\"];"},
    {"buf[x];", "buf[i];", "must be an integer"},
    {"x % 2;", "mod(x, 2);", "needs integers"},
    {"sin(i);", "sin(x);", "sin() does not take this type"},
    {"any_of(v == v);", "any_of(equal(v, v));", "any_of() does not take this type"},
    {"bitcast<uint16_t>(x);", "bitcast<uint32_t>(x);", "number of bits"},
    {"Mat4() * v;", "Mat3() * v;", "matrix product disagree"},
    {"Var<e4m3>(x) * 2;", "Float(Var<e4m3>(x)) * 2;", "no arithmetic"},
    {"saturate_cast<bfloat16>(x);", "saturate_cast<e2m1>(x);", "8 bits or fewer"},
    {"normalize(Accumulator<float, 8, 8>());", "exp(Accumulator<float, 8, 8>());", "does not take this type"},
    {"Vec<float, 8> w{CoopVec<float, 4>()};", "Vec<float, 4> w{CoopVec<float, 4>()};", "cannot change the shape"},
    {"dfdx(Double(x));", "dfdx(Half(x));", "halves or floats"},
    {"Int(unpack<e2m1>(i)[0]);", "Half(unpack<e2m1>(i)[0]);", "only to floating-point"},
    {"Shared<e2m1> packed(8);", "Shared<e8m0> scales(8);", "live in memory packed"},
    {"CoopMatA<half, 16, 8>() * CoopMatB<half, 16, 16>();", "CoopMatA<half, 16, 8>() * CoopMatB<half, 8, 16>();", "shapes disagree"},
    {"CoopMatA<half, 8, 8>() * CoopMatB<half, 8, 8>() + Accumulator<float, 8, 16>();",
     "CoopMatA<half, 8, 8>() * CoopMatB<half, 8, 16>() + Accumulator<float, 8, 16>();", "shapes disagree"},
    {"CoopMatA<half, 8, 8> a; a.load(buf, 0, 8);", "CoopMatA<float, 8, 8> a; a.load(buf, 0, 8);", "converts nothing"},
    {"Accumulator<float, 8, 8>().store(in, 0, 8);", "Accumulator<float, 8, 8>().store(buf, 0, 8);", "cannot be written"},
    {"Accumulator<float> c;", "Accumulator<float> c(Shape{8, 8});", "needs a Shape"},
    {"MatrixView<float, 8, 4>(buf, 0) * CoopVec<float, 8>();", "MatrixView<float, 8, 4>(buf, 0) * CoopVec<float, 4>();", "shapes disagree"},
    {"CoopVec<float, 4>() + VectorView<float, 8>(buf, 0);", "CoopVec<float, 8>() + VectorView<float, 8>(buf, 0);", "shapes disagree"},
    {"Kernel({}, [](TensorSpan<float, 2> t) { t[{1, 2, 3}]; });", "Kernel({}, [](TensorSpan<float, 2> t) { t[{1, 2}]; });", "each dimension"},
    {"Kernel({}, [](Span<bool>) {});", "Kernel({}, [](Bool) {});", "use uint32_t"},
    {"Kernel({}, [](Span<Flagged>) {});", "Var<Flagged> local;", "use uint32_t"},
    {"Kernel({}, [](float) {});", "Kernel({}, [](Float) {});", "traced types"},
    {"Kernel({}, [](Float y) { return y; });", "Kernel({}, [] {});", "cannot return a value"},
        {"KernelFamily([&](int) { return kernel; });", "KernelFamily([](int) { return Kernel({}, [] {}); });", "cannot capture"},
    {"KernelFamily([](const char*) { return Kernel({}, [] {}); });", "KernelFamily([](std::string_view) { return Kernel({}, [] {}); });", "a pointer cannot be"},
    {"KernelFamily([](std::span<float>) { return Kernel({}, [] {}); });", "KernelFamily([](std::span<const float>) { return Kernel({}, [] {}); });", "this view cannot be"},
    {"KernelFamily([](Keyed<std::string_view>) { return 1; })({});", "KernelFamily([](Keyed<std::string>) { return 1; })({});", "cannot hold"},
    {"KernelFamily([](Keyed<Keyed<const float*>>) { return 1; })({});", "KernelFamily([](Keyed<Keyed<float (*)(float)>>) { return 1; })({});", "cannot hold"},
    {"KernelFamily([](Keyed<std::optional<std::string_view>>) { return 1; })({});", "KernelFamily([](Keyed<std::optional<std::string>>) { return 1; })({});", "cannot hold"},
    {"KernelFamily([](Keyed<std::array<std::string_view, 2>>) { return 1; })({});", "KernelFamily([](Keyed<std::array<vec2, 2>>) { return 1; })({});", "cannot hold"},
    {"for_(UInt(9), UInt(0), UInt8(1) - 2, [] {});", "for_(Int(9), Int(0), UInt8(1) - 2, [] {});", "step may be negative"},
    {"KernelFamily([](Keyed<std::shared_ptr<int>>) { return 1; })({});", "KernelFamily([](Keyed<std::shared_ptr<const int>>) { return 1; })({});", "cannot hold"},
    {"KernelFamily([](std::vector<Keyed<std::string_view>>) { return 1; })({});", "KernelFamily([](std::vector<Keyed<std::vector<half>>>) { return 1; })({});", "cannot hold"},
    {"KernelFamily([](std::pair<int, std::string_view>) { return 1; })({});", "KernelFamily([](std::pair<int, std::string>) { return 1; })({});", "cannot hold"},
    {"KernelFamily([](Label) { return 1; })(Label(\"a\"));", "KernelFamily([](Tree) { return 1; })({});", "cannot hold"},
    {"KernelFamily([](Referring) { return 1; })({1, 2});", "KernelFamily([](Keyed<const int>) { return 1; })({1, 2});", "cannot hold"},
    {"UInt64 bit = 1 << UInt64(i);", "UInt64 bit = uint64_t{1} << UInt64(i);"},
    {"add_sat(UInt8(i) & 15, UInt8(i));", "add_sat(UInt8(UInt8(i) & 15), UInt8(i));", "which type to saturate in"},
    {"x = UInt8(i) - 8;", "x = Float(UInt8(i) - 8);", "never convert implicitly"},
    {"print(\"{}\", Accumulator<float, 8, 8>());", "print(\"{}\", Accumulator<float, 8, 8>()[0]);", "print its elements"},
    {"Kernel({}, [](ImageSpan<const float> image) { image.write({0, 0}, 1); });", "Kernel({}, [](ImageSpan<float> image) { image.write({0, 0}, 1); });", "cannot be written"},
    {"Kernel({}, [](ImageSpan<vec3>) {});", "Kernel({}, [](ImageSpan<vec4>) {});", "a texel is"},
    {"Kernel({}, [](Texture<float> image) { image.read(global_id()); });", "Kernel({}, [](Texture<float, 3> image) { image.read(global_id()); });", "each dimension"},
    {"Kernel({}, [](ImageSpan<half> image) { image.atomic_add({0, 0}, 1); });", "Kernel({}, [](ImageSpan<int> image) { image.atomic_add({0, 0}, 1); });", "an atomic needs texels"},
    {"Kernel({}, [](CubeTexture<float> image) { image.read({0, 0, 0}); });", "Kernel({}, [](LayeredTexture<float> image) { image.read({0, 0, 0}); });", "only sampled"},
    {"Changing<Sampler> sampler;", "Changing<vec2> point;", "not a resource, a sampler or a view"},
    {"Kernel({}, [](TexelSpan<vec<srgb8, 4>>) {});", "Kernel({}, [](TexelSpan<vec<unorm8, 4>>) {});", "no texel buffers of sRGB"},
    {"gpu.run(Kernel({}, [](ResourceArray<Span<float>, 1>) {}), Groups(1), floats);", "gpu.run(Kernel({}, [](ResourceArray<Span<float>, 1>) {}), Groups(1), std::span(&floats, 1));", "argument 1 must be a std::array, vector or span"},
    {"Kernel({}, [](Float, auto) {});", "Kernel<void(Float)>({}, [](auto) {});", "spvdsl: a kernel's parameter cannot be auto"},
    {"Var<Flagged> one(x);", "Var<Flagged> one(x, true);", "one value for each member"},
    {"Var<unorm8> shade(i);", "Var<unorm8> shade(x);", "only to and from half, float and double"},
    {"Var<unorm8> shade = 1;", "Var<unorm8> shade = 1.0;", "a fraction, as 1.0"},
    {"subgroup_add(Var<unorm8>());", "subgroup_shuffle(Var<unorm8>(), 0);", "does not take this type"},
    {"gpu.run(kernel, Groups(1), 1);", "gpu.run(kernel, Groups(1), 1, floats);", "one argument for each"},
    {"gpu.run(kernel, Groups(1), 1.5, floats);", "gpu.run(kernel, Groups(1), 2, floats);", "spvdsl: argument 1 must be an integer"},
    {"gpu.run(kernel, Groups(1), 1, std::as_const(floats));", "gpu.run(kernel, Groups(1), 3, floats);", "spvdsl: argument 2 is const"},
    {"gpu.run(kernel, Groups(1), 1, floats.as<int>());", "gpu.run(kernel, Groups(1), 1, floats.as<float>());", "spvdsl: argument 2 must be a Buffer"},
    {"gpu.run(kernel, Groups(1), 1, 2.0f);", "gpu.run(kernel, Groups(1), 1, floats);", "spvdsl: argument 2 must be a Buffer"},
    {"gpu.run(kernel, Groups(1), floats, floats);", "gpu.run(kernel, Groups(1), Level::low, floats);", "spvdsl: argument 1 must be a number"},
    {"gpu.run(Kernel({}, [](Mat3) {}), Groups(1), Padded{});", "gpu.run(Kernel({}, [](Var<Padded>) {}), Groups(1), Padded{});", "spvdsl: argument 1 has other padding"},
};

const Case declarations[] = {
    {"#include <spvdsl/glm.hpp>\nvoid g(Mat3 a, Var<glm::mat3> b) { a /= b; }",
     "\n#include <spvdsl/glm.hpp>\nvoid g(Mat3 a, Var<glm::mat3> b) { a /= 2, a = a * inverse(b); }", "the one that you mean"},
    {"struct A { float a, b; }; SPVDSL_STRUCT(A, a);", "struct A { float a, b; }; SPVDSL_STRUCT(A, a, b);"},
    {"struct B { float a, b; }; SPVDSL_STRUCT(B, b, a);", "struct B { float a[2][2]; }; SPVDSL_STRUCT(B, a);", "in the order"},
    {"struct C { float v[2]; }; template <> struct spvdsl::Adapter<C> : LaidOutAs<vec3> {}; Kernel c({}, [](Span<C>) {});",
     "struct C { float v[3]; }; template <> struct spvdsl::Adapter<C> : LaidOutAs<vec3> {}; Kernel c({}, [](Span<C>) {});", "must have the size"},
    {"struct D { int x, y; }; template <> struct spvdsl::Adapter<D> : LaidOutAs<vec2> {}; Kernel d({}, [](Span<D>) {});",
     "struct D { int x, y; }; template <> struct spvdsl::Adapter<D> : LaidOutAs<ivec2> {}; Kernel d({}, [](Span<D>) {});", "another type of number"},
    {"struct E { float w, x, y, z; }; template <> struct spvdsl::Adapter<E> : LaidOutAs<vec4> {}; Kernel e({}, [](Span<E>) {});",
     "struct E { float x, y, z, w; }; template <> struct spvdsl::Adapter<E> : LaidOutAs<vec4> {}; Kernel e({}, [](Span<E>) {});", "in that order"},
};
// clang-format on

constexpr const char* prelude = R"(
#include <spvdsl/gradients.hpp>
#include <spvdsl/runtime.hpp>
#include <optional>
#include <utility>
using namespace spvdsl;
struct Flagged { float value; bool flag; };
SPVDSL_STRUCT(Flagged, value, flag);
enum class Level : uint32_t { low };
struct Padded { float columns[3][4]; };
template <> struct spvdsl::Adapter<Padded> : LaidOutAs<mat3> {};
template <class T> struct Keyed { int count; T member; bool operator==(const Keyed&) const = default; };
struct Tree { int value; std::vector<Tree> children; bool operator==(const Tree&) const = default; };
struct Referring { int count; const int& other; bool operator==(const Referring& b) const { return other == b.other; } };
class Label {
 public:
  explicit Label(std::string_view text) : text_(text) {}
  bool operator==(const Label&) const = default;
 private:
  std::string_view text_;
};
)";

std::string in_function(const std::string& statement) {
  return "void f(Float x, Int i, Vec3 v, Span<float> buf, Span<const float> in, Device& gpu, Buffer<float>& floats,\n"
         "       Kernel<void(UInt, Span<float>)>& kernel) {\n" +
         statement + "\n}\n";
}

class Compiler {
 public:
  ProcessResult run(const std::string& source, const std::vector<std::string>& flags = {}) const {
    std::vector<std::string> command = compiler_command;
    command.insert(command.end(), {"-std=c++20", "-DSPVDSL_COMPILED", "-w"});
    command.insert(command.end(), flags.begin(), flags.end());
    command.push_back(source);
    return run_process(command, {.directory = folder_.path(), .environment = {"LC_ALL=C"}});
  }

  void precompile() const {
    folder_.write("prelude.hpp", prelude);
    const ProcessResult result = run("prelude.hpp", {"-x", "c++-header", "-o", "prelude.hpp.gch"});
    REQUIRE(result.err.empty());
  }

  ProcessResult check(const std::string& text, bool with_prelude = true) const {
    folder_.write("case.cpp", text);
    return with_prelude ? run("case.cpp", {"-fsyntax-only", "-include", "prelude.hpp"})
                        : run("case.cpp", {"-fsyntax-only"});
  }

 private:
  TempDir folder_;
};

size_t count_errors(const std::string& output) {
  size_t errors = 0;
  for (size_t at = output.find("error: "); at != std::string::npos; at = output.find("error: ", at + 1)) ++errors;
  return errors;
}

void check_refused(const Compiler& compiler, const Case& each, const std::string& text) {
  const ProcessResult result = compiler.check(text);
  CAPTURE(each.wrong, result.err);
  CHECK(result.status == 1);
  if (*each.message == 0) return;
  CHECK_THAT(result.err, ContainsSubstring(each.message));
  CHECK(count_errors(result.err) == 1);
}

}  // namespace

TEST_CASE("misuse does not compile", "[compiler][slow]") {
  const Compiler compiler;
  compiler.precompile();
  std::string twins, body;
  for (const Case& each : declarations) twins += each.right;
  for (const Case& each : statements) body += "{ " + std::string(each.right) + " }\n";
  REQUIRE(compiler.check(twins + in_function(body)).err == "");

  for (const Case& each : statements) check_refused(compiler, each, in_function(each.wrong));
  for (const Case& each : declarations) check_refused(compiler, each, each.wrong);

  // The compiler adds a few errors of its own, since the preprocessor has cut the type in two.
  REQUIRE(compiler
              .check("SPVDSL_STRUCT((std::pair<float, vec2>), first, second);"
                     "void f() { Var<std::pair<float, vec2>> pair; pair.first = pair.second.x; }")
              .err == "");
  const std::string cut = compiler.check("SPVDSL_STRUCT(std::pair<float, vec2>, first, second);").err;
  CHECK(cut.find("spvdsl: put a type with a comma in parentheses") < cut.find('\n', cut.find("error: ")));
  CHECK(count_errors(cut) < 10);
}

TEST_CASE("the headers survive the macros and names of other libraries", "[compiler]") {
  const ProcessResult result = Compiler().check(R"(
    #include <algorithm>
    #include <any>
    #include <barrier>
    #include <cmath>
    #include <functional>
    #include <future>
    #include <memory>
    #include <numeric>
    #include <vector>
    #include <sys/select.h>
    #include <unistd.h>
    #define Bool int
    #define min(a, b) ((a) < (b) ? (a) : (b))
    #define max(a, b) ((a) > (b) ? (a) : (b))
    #include <spvdsl/spvdsl.hpp>
    using namespace std;
    using namespace spvdsl;
    void f(Float x, Float y, Var<bool> b) { x = select(b, (min)(x, y), sqrt(y) + sqrt(2.0)); workgroup_barrier(); }
  )",
                                                false);
  CHECK(result.err == "");
}
