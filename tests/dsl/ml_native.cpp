// What the machine-learning types emit for a target that has them all.
#include "dsl/helpers.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

namespace {

using Halves = Span<half>;

Words emit(const std::function<void(Halves, Span<float>)>& body) {
  return native(Kernel<void(Halves, Span<float>)>({.subgroups = 1}, body));
}

std::string error_of(const std::function<void(Halves, Span<float>)>& body) {
  return trace_error([&](Span<int> v) { body(reinterpret<half>(v), reinterpret<float>(v)); });
}

struct Factors {
  explicit Factors(const Halves& from) {
    a.load(from, 0, 16);
    b.load(from, 256, 16);
  }
  CoopMatA<half, 16, 16> a;
  CoopMatB<half, 16, 16> b;
};

auto product_of(const Halves& from) {
  const Factors f(from);
  return f.a * f.b;
}

CoopVec<half, 64> layer(CoopVec<half, 32> x, Span<const half> weights, Span<const half> biases) {
  MatrixView<const half, 64, 32> w(weights, 0, Layout::inferencing_optimal);
  VectorView<const half, 64> bias(biases, 0);
  return max(w * x + bias, 0);
}

struct Block {
  half scale;
  int8_t codes[8];
};
SPVDSL_STRUCT(Block, scale, codes);

}  // namespace

TEST_CASE("a product and an addition are one MulAdd, in the accumulator's type") {
  using Sum = Accumulator<half, 16, 16>;
  const std::function<void(const Halves&, const Factors&, Sum&)> forms[] = {
      [](const Halves&, const Factors& f, Sum& c) { c = f.a * f.b + c; },
      [](const Halves&, const Factors& f, Sum& c) { c = c + f.a * f.b; },
      [](const Halves&, const Factors& f, Sum& c) { c += f.a * f.b; },
      [](const Halves&, const Factors& f, Sum& c) { c = mul_add(f.a, f.b, c); },
      [](const Halves&, const Factors& f, Sum& c) { for_(0, 4, [&](Int) { c += f.a * f.b; }); },
      [](const Halves& from, const Factors&, Sum& c) { c += product_of(from); },
  };
  for (const auto& form : forms) {
    const Words words = emit([&](Halves h, Span<float>) {
      Sum c;
      c.load(h, 512, 16);
      form(h, Factors(h), c);
      c.store(h, 0, 16);
    });
    CHECK(count(words, spv::OpCooperativeMatrixMulAddKHR) == 1);
    CHECK(count(words, spv::OpFAdd) + count(words, spv::OpFConvert) == 0);
    CHECK(count(words, spv::OpTypeCooperativeMatrixKHR) == 3);
  }
}

TEST_CASE("a product that is named or assigned is a 32-bit variable, and is not fused") {
  const Words words = emit([](Halves h, Span<float> out) {
    auto product = product_of(h);
    static_assert(std::is_base_of_v<Accumulator<float, 16, 16>, decltype(product)>);
    product *= 2;
    (product * product + product).store(out, 0, 16);
    (std::move(product) + Accumulator<half, 16, 16>(1)).store(h, 0, 16);
  });
  CHECK(count(words, spv::OpCooperativeMatrixMulAddKHR) == 1);
  CHECK(count(words, spv::OpFAdd) == 2);
  CHECK(count(words, spv::OpFMul) == 1);
}

TEST_CASE("integer products take their signedness from the types, and may saturate") {
  const Words words = native(Kernel({.subgroups = 1}, [](Span<const uint32_t> in, Span<int> out) {
    CoopMatA<uint8_t, 16, 32> a;
    CoopMatB<int8_t, 32, 16> b;
    a.load(in, 0, 8);
    b.load(in, 0, 8, Layout::column_major);
    mul_add(a, b, a * b, {.saturate = true}).store(out, 0, 16);
  }));
  const std::vector<Words> products = instructions(words, spv::OpCooperativeMatrixMulAddKHR);
  REQUIRE(products.size() == 2);
  CHECK(products[0].back() == 0x0e);
  CHECK(products[1].back() == 0x1e);
}

TEST_CASE("matrices of bfloat16 and fp8, with specialisation constants as their shape") {
  const Words words = native(Kernel({.subgroups = 1}, [](Span<const bfloat16> wide, Span<e4m3> narrow) {
    const Spec<uint32_t> n(0, 16);
    CoopMatA<bfloat16> a(Shape{n, n * 2});
    CoopMatB<bfloat16> b(Shape{n * 2, n});
    a.load(wide, 0, a.columns());
    b.load(wide, 0, b.columns());
    Array<Accumulator<float>> sums(2, Accumulator<float>(Shape{n, n}, 1));
    for_(0, 2, [&](Int i) { sums[i] += a * b; });
    saturate_cast<e4m3>(sums[1]).store(narrow, 0, n);
  }));
  CHECK(has_capability(words, spv::CapabilityBFloat16CooperativeMatrixKHR));
  CHECK(has_capability(words, spv::CapabilityFloat8CooperativeMatrixEXT));
  CHECK_THAT(disassemble(words), ContainsSubstring("SaturatedToLargestFloat8NormalConversionEXT"));
}

TEST_CASE("dynamic shapes that disagree, and constants that break an alignment, are errors at their line") {
  const std::string message =
      error_of([](Halves, Span<float>) { CoopMatA<half>(Shape{8, 16}) * CoopMatB<half>(Shape{8, 8}); });
  CHECK_THAT(message, ContainsSubstring(line_of(__LINE__ - 1)));
  const std::function<void(Halves, Span<float>)> wrong[] = {
      [](Halves, Span<float>) {
        CoopMatA<half>(Shape{8, 8}) * CoopMatB<half>(Shape{8, 8}) + Accumulator<float>(Shape{8, 16});
      },
      [](Halves, Span<float>) { Accumulator<float>(Shape{8, 8}) + Accumulator<float, 8, 16>(); },
      [](Halves, Span<float>) {
        Accumulator<float, 8, 8> c;
        c = Accumulator<float>(Shape{16, 8});
      },
      [](Halves, Span<float>) { Accumulator<float, 8, 8>(Accumulator<float>(Shape{16, 8})); },
      [](Halves, Span<float>) { Accumulator<float, 8>(Shape{16, 8}); },
      [](Halves, Span<float>) { Accumulator<float>(Shape{8}); },
      [](Halves, Span<float>) { Vec<float>(Shape{5}) + Vec<float>(Shape{6}); },
      [](Halves h, Span<float>) { MatrixView<half>(h, 0, Shape{8, 8}) * CoopVec<half>(Shape{16}); },
      [](Halves h, Span<float>) { CoopVec<half, 8>() + VectorView<half>(h, 0, Shape{16}); },
      [](Halves h, Span<float>) { MatrixView<half, 8, 8>(h, 8) * CoopVec<half, 8>(); },
      [](Halves h, Span<float>) { MatrixView<half, 8, 4>(h, 0); },
      [](Halves h, Span<float>) { CoopVec<half, 8>().store(h, 4); },
      [](Halves h, Span<float>) { CoopMatA<half, 16, 16>().store(h, 0, 20); },
      [](Halves h, Span<float>) { CoopMatA<half, 16, 16>().store(h, 0, 0); },
      [](Halves, Span<float>) { CoopMatA<half, 16, 16>().store(Array<half>(256), 0, 16); },
      [](Halves, Span<float>) { MatrixView<half, 8, 8>(Shared<half>(64), 0) * CoopVec<half, 8>(); },
      [](Halves, Span<float>) { TensorView<2>::permuted({1, 1}); },
      [](Halves, Span<float>) { reduce(Accumulator<float, 8, 8>(), Reduce::two_by_two, std::plus{}); },
      [](Halves, Span<float> v) {
        const Float k = v[0];
        per_element(Accumulator<float, 8, 8>(), [&](UInt, UInt, Float x) { return x * k; });
      },
  };
  for (const auto& body : wrong) {
    CAPTURE(&body - wrong);
    CHECK_THAT(error_of(body), ContainsSubstring(__FILE__));
  }
}

TEST_CASE("workgroup matrices load through layouts, views and decode lambdas") {
  const Words words = native(Kernel({.workgroup = {128}}, [](UInt n, Span<const Block> blocks, Halves h) {
    const auto quantised = TensorLayout<2>(Clamp::constant).block_size({1, 8}).dimensions({n, n}).clamp_bits(0x3c00);
    TensorLayout<2> plain = TensorLayout<2>().dimensions({n, n}).strides({n + 8, 1});
    CoopMatA<half, 32, 32, Scope::workgroup> a;
    CoopMatB<half, 32, 32, Scope::workgroup> b;
    a.load(
        blocks, 0, quantised.slice({-1, 0}, {32, 32}),
        [](const Var<Block>& block, auto, auto within) { return Half(block.codes[within[1]]) * block.scale; },
        [](const auto& block, auto, auto within) {
          return Vec<half, 2>(Half(block.codes[within[1]]), Half(block.codes[within[1] + 1])) * block.scale;
        });
    for_(0, 2, [&](Int) { plain = plain.slice({32, 0}, {32, 32}); });
    b.load(h, 0, plain, TensorView<2>::permuted({1, 0}).clip({0, 0}, {n, 32}));
    cast<half>(a * b).store(h, 8, plain, TensorView<3>::reshaped({2, 16, 32}, {1, 0, 2}).strides({512, 32, 1}));
    b.store(h, 16, plain);
  }));
  constexpr uint32_t decode_vector = 5447;
  for (const uint32_t capability :
       Words{spv::CapabilityCooperativeMatrixBlockLoadsNV, spv::CapabilityTensorAddressingNV, decode_vector}) {
    CHECK(has_capability(words, capability));
  }
  CHECK(count(words, spv::OpCooperativeMatrixLoadTensorNV) == 2);
  CHECK(count(words, spv::OpCooperativeMatrixStoreTensorNV) == 2);
}

TEST_CASE("a layer is one MatMulAdd") {
  const Words words = emit([](Halves h, Span<float>) {
    CoopVec<half, 32> x;
    x.load(h, 0);
    layer(x, h, h).store(h, 0);
  });
  CHECK(count(words, spv::OpCooperativeVectorMatrixMulAddNV) == 1);
  CHECK(count(words, spv::OpCooperativeVectorMatrixMulNV) + count(words, spv::OpFAdd) == 0);
}

TEST_CASE("a transposed matrix and an interpreted input still make one MatMulAdd, in the bias's type") {
  const Words words = emit([](Halves h, Span<float> out) {
    const MatrixView<const e4m3, 16, 32> w(reinterpret<e4m3>(h), 64, Layout::training_optimal);
    CoopVec<half, 16> x;
    x.load(h, 0);
    const CoopVec<float, 32> y = transposed(w) * interpret<e4m3>(x) + VectorView<const float, 32>(out, 4);
    y.store(out, 0);
  });
  REQUIRE(count(words, spv::OpCooperativeVectorMatrixMulAddNV) == 1);
  CHECK(count(words, spv::OpCooperativeVectorMatrixMulNV) + count(words, spv::OpFConvert) == 0);
  CHECK_THAT(disassemble(words),
             ContainsSubstring("%uint_64 %uint_1000491002") && ContainsSubstring("%uint_32 %uint_16 %uint_3 %true"));
}

TEST_CASE("w * x is not fused across a write to memory") {
  const Words words = emit([](Halves h, Span<float>) {
    auto product = MatrixView<half, 8, 8>(h, 0) * CoopVec<half, 8>(1);
    static_assert(std::is_base_of_v<CoopVec<half, 8>, decltype(product)>);
    h[0] = 0;
    (std::move(product) + VectorView<half, 8>(h, 64)).store(h, 0);
  });
  CHECK(count(words, spv::OpCooperativeVectorMatrixMulNV) == 1);
  CHECK(count(words, spv::OpCooperativeVectorMatrixMulAddNV) == 0);
}

TEST_CASE("add_sat of a temporary dot product is one instruction") {
  const Words words = native(Kernel({}, [](Span<const vec<int8_t, 4>> q, Span<int> v) {
    v[0] = add_sat(dot(q[0], q[1]), v[0]);
    v[1] = add_sat(v[1], dot_packed4x8(v[2], v[3]));
    const auto named = dot(q[2], q[3]);
    v[2] = add_sat(named, v[2]);
  }));
  CHECK(count(words, spv::OpSDotAccSat) == 2);
  CHECK(count(words, spv::OpSDot) == 1);
}

TEST_CASE("tensors, small floats and hints emit their own instructions") {
  const Words words =
      native(Kernel({}, [](TensorSpan<const bfloat16, 3> in, TensorSpan<e5m2, 1> out, Span<const mxint8> mx, UInt i) {
        assume(i < 64);
        Var<std::array<bfloat16, 2>> pair;
        in.read_or({i, 0, 1}, pair, 1);
        const Vec<bfloat16, 2> v(pair[0], in[{1, i, expect(i, 0)}]);
        out[i] = saturate_cast<e5m2>(Float(dot(v, v)) * Float(mx[i]));
      }));
  CHECK(count(words, spv::OpTensorReadARM) == 2);
  for (const auto op : {spv::OpTensorWriteARM, spv::OpAssumeTrueKHR, spv::OpExpectKHR}) CHECK(count(words, op) == 1);
  CHECK(has_capability(words, spv::CapabilityBFloat16DotProductKHR));
  CHECK_THROWS_WITH(Kernel({}, [](TensorSpan<float, 2> t) { t.size(2); }), ContainsSubstring("no dimension 2"));
  CHECK_THROWS_WITH(Kernel({}, [](TensorSpan<float, 1> t, Float x) { t.read_or(0, x); }),
                    ContainsSubstring("outside a tensor"));
}

TEST_CASE("with 64-bit indexing, a uint index is widened so that it is not read as negative") {
  const auto body = [](UInt i, Span<float> v) { v[i] = 0; };
  CHECK(count(native(Kernel({.indexing_64bit = true}, body)), spv::OpUConvert) == 1);
  CHECK(count(native(Kernel({}, body)), spv::OpUConvert) == 0);
}
