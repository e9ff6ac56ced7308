// The types and operations of five of glslang's test shaders, written in C++, with their results stored. No device here
// runs most of them natively, so they are judged by spirv-val and by the operations that they hold.
#include "dsl/helpers.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

namespace {

template <class T, class U>
void store_dots(const Span<int64_t>& v, int& next) {
  const auto with_length = [&]<uint32_t N>(std::integral_constant<uint32_t, N>) {
    const Vec<T, N> a(v[0]);
    const Vec<U, N> b(v[1]);
    const auto plain = dot(a, b);
    v[next++] = Int64(plain);
    v[next++] = Int64(dot_acc_sat(a, b, plain));
  };
  with_length(std::integral_constant<uint32_t, 2>{});
  with_length(std::integral_constant<uint32_t, 3>{});
  with_length(std::integral_constant<uint32_t, 4>{});
}

template <class Signed, class Unsigned = std::make_unsigned_t<Signed>>
void store_dots_of_width(const Span<int64_t>& v, int& next) {
  store_dots<Signed, Signed>(v, next);
  store_dots<Unsigned, Unsigned>(v, next);
  store_dots<Signed, Unsigned>(v, next);
  store_dots<Unsigned, Signed>(v, next);
}

}  // namespace

TEST_CASE("twin of spv.64bit_indexing.comp") {
  const Words words =
      native(Kernel({.workgroup = {64}, .indexing_64bit = true}, [](UInt64 element, Span<uint32_t> buffer) {
        const Span<uint32_t> block = coherent(buffer);
        CoopMatA<half, 16, 16> m;
        m.load(block, element, 128);
        m.store(block, element, 128);

        const MatrixView<half, 2, 2> w(block, element, Layout::row_major, 4);
        const VectorView<half, 2> bias(block, element);
        CoopVec<half, 2> v;
        v.load(block, element);
        v = w * v + bias;
        v = w * v;
        v.store(block, element);
        outer_product_accumulate(w, v, v);
        reduce_sum_accumulate(bias, v);

        const Span<float> x = reinterpret<float>(block);
        x[0] = x[element] + Float(x.size()) + Float(x.size64());
      }));
  for (const auto capability :
       {spv::CapabilityShader64BitIndexingEXT, spv::CapabilityCooperativeMatrixKHR, spv::CapabilityCooperativeVectorNV,
        spv::CapabilityCooperativeVectorTrainingNV, spv::CapabilityVulkanMemoryModel}) {
    CHECK(has_capability(words, capability));
  }
  for (const auto op :
       {spv::OpCooperativeMatrixLoadKHR, spv::OpCooperativeMatrixStoreKHR, spv::OpCooperativeVectorMatrixMulAddNV,
        spv::OpCooperativeVectorMatrixMulNV, spv::OpCooperativeVectorLoadNV, spv::OpCooperativeVectorStoreNV,
        spv::OpCooperativeVectorOuterProductAccumulateNV, spv::OpCooperativeVectorReduceSumAccumulateNV}) {
    CHECK(count(words, op) == 1);
  }
  CHECK_THAT(disassemble(words), ContainsSubstring("OpArrayLength %ulong") && ContainsSubstring("OpArrayLength %uint"));
}

TEST_CASE("twin of spv.longVectorBuiltinsSpecConst.comp") {
  const auto body = [](Float f, Int i, Span<float> out) {
    const Spec<uint32_t> length(0, 5);
    Vec<float> vf(Shape{length}, f);
    Vec<uint32_t> vu(Shape{length}, UInt(i));
    Vec<int32_t> vi(Shape{length}, i);
    Vec<half> vh(Shape{length}, Half(f));

    vf = atanh(acosh(asinh(tanh(cosh(sinh(atan(atan(acos(asin(tan(cos(sin(degrees(radians(vf)))))))), vf)))))));
    vf = inversesqrt(sqrt(log2(exp2(log(exp(pow(vf, vf)))))));
    vf = mod(mod(fract(ceil(round_even(round(trunc(floor(sign(abs(vf)))))))), f), vf);
    vf = clamp(clamp(max(max(min(min(modf(vf).whole, f), vf), f), vf), f, f), vf, vf);
    vf = smoothstep(f, f, smoothstep(vf, vf, step(f, step(vf, mix(vf, mix(vf, vf, f), vf)))));
    vf += cast<float>(smoothstep(vh, vh, vh));
    Vec<bool> vb = isnan(vf) | isinf(vf);
    vi += bitcast<int32_t>(vf);
    vu += bitcast<uint32_t>(vf);
    const auto [significand, exponent] = frexp(fma(bitcast<float>(vi), bitcast<float>(vu), vf));
    vf = refract(reflect(faceforward(normalize(ldexp(significand, exponent)), vf, vf), vf), vf, f);
    vb ^= less_than(vf, f) & less_than_equal(vf, f) & greater_than(vf, f) & greater_than_equal(vf, f) & equal(vf, f) &
          not_equal(vf, f);
    vu = umul_extended(usub_borrow(uadd_carry(vu, vu).carry, vu).value, vu).high;
    vu = bitfield_reverse(bitfield_insert(bitfield_extract(vu, i, i), vu, i, i));
    vi = imul_extended(vi, bit_count(vu) + find_lsb(vu) + find_msb(vu)).low;
    vu = expect(select(select(vb, !vb, vb), vu, cast<uint32_t>(vi)), vu);

    out[0] = spvdsl::length(vf) + distance(vf, f) + dot(vf, vf) + Float(any_of(vb)) + Float(all_of(vb));
    for_(0, vu.size(), [&](UInt k) { out[k + 1] = Float(vu[k]) + select(vb, vf, 0)[k]; });
  };
  native(Kernel({.workgroup = {64}}, body));
  const Words words = native(Kernel({.workgroup = {64}, .float_rules = FloatRules::fast}, body));
  CHECK(has_capability(words, spv::CapabilityLongVectorEXT));
  CHECK(count(words, spv::OpTypeVectorIdEXT) == 5);
  CHECK(count(words, spv::OpExtInst) == 55);
  for (const auto op : {spv::OpExpectKHR, spv::OpIsNan, spv::OpIsInf, spv::OpDot, spv::OpAny, spv::OpAll,
                        spv::OpIAddCarry, spv::OpISubBorrow, spv::OpUMulExtended, spv::OpSMulExtended,
                        spv::OpBitFieldUExtract, spv::OpBitFieldInsert, spv::OpBitReverse, spv::OpBitCount}) {
    CHECK(count(words, op) == 1);
  }
}

TEST_CASE("twin of spv.int_dot.frag") {
  const auto body = [](Span<int64_t> v) {
    int next = 2;
    const Int s(v[0]);
    const UInt u(v[1]);
    const auto packed = [&](const auto& a, const auto& b) {
      const auto plain = dot_packed4x8(a, b);
      v[next++] = Int64(plain);
      v[next++] = Int64(dot_packed4x8_acc_sat(a, b, plain));
    };
    packed(s, s), packed(u, u), packed(s, u), packed(u, s);
    store_dots_of_width<int8_t>(v, next);
    store_dots_of_width<int16_t>(v, next);
    store_dots_of_width<int32_t>(v, next);
    store_dots_of_width<int64_t>(v, next);
  };
  const Words words = native(Kernel({}, body));
  for (const auto op : {spv::OpSDot, spv::OpUDot, spv::OpSDotAccSat, spv::OpUDotAccSat}) CHECK(count(words, op) == 13);
  for (const auto op : {spv::OpSUDot, spv::OpSUDotAccSat}) CHECK(count(words, op) == 26);
  for (const auto capability : {spv::CapabilityDotProductInputAll, spv::CapabilityDotProductInput4x8Bit,
                                spv::CapabilityDotProductInput4x8BitPacked}) {
    CHECK(has_capability(words, capability));
  }
}

TEST_CASE("twin of spv.tensorARM.size.comp") {
  const Words words = native(
      Kernel({}, [](TensorSpan<int, 1> rank1, TensorSpan<float, 2> rank2, TensorSpan<uint32_t, 4> rank4,
                    Span<uint32_t> out) { out[0] = rank1.size(0) + rank2.size(0) + rank2.size(1) + rank4.size(3); }));
  CHECK(has_capability(words, spv::CapabilityTensorsARM));
  CHECK(count(words, spv::OpTypeTensorARM) == 3);
  CHECK(count(words, spv::OpTensorQuerySizeARM) == 4);
}

namespace {
struct Wrapped {
  e2m1 value;
};
SPVDSL_STRUCT(Wrapped, value);
}  // namespace

TEST_CASE("twin of spv.floate2m1.comp") {
  const Words words = native(Kernel({}, [](UVec2 bits, Span<double> out, Span<uint32_t> packed, Span<e5m2> narrow) {
    const Function identity = [](Var<e2m1> x) { return x; };
    const Spec<e2m1> special(1, 6);
    const Var<Wrapped> wrapped = Wrapped{e2m1(6)};
    const Array<const e2m1> table{e2m1(6), e2m1(1)};
    const UInt8 byte(bits.x);
    const Var<e2m1> b = identity(bitcast_extract<e2m1>(byte, 2));
    narrow[0] = Var<e5m2>(b);
    out[0] = Double(Half(b)) + Double(Float(b)) + Double(b) + Double(special) + Double(wrapped.value) +
             Double(table[bits.y]);

    const auto reversed = [](auto v) {
      std::swap(v[0], v[v.size() - 1]);
      return v;
    };
    packed[0] = UInt(pack(reversed(unpack<e2m1>(byte))));
    packed[1] = UInt(pack(reversed(unpack<e2m1>(UInt16(bits.x)))));
    packed[2] = pack(reversed(unpack<e2m1>(bits.x)));
    packed[3] = pack(reversed(unpack<e2m1>(bits))).y;
    out[1] = cast<double>(bitcast_extract<e2m1>(Vec<uint8_t, 4>(byte), 2)).w;
    out[2] = cast<double>(bitcast_extract<e2m1>(Vec<uint8_t, 7>(byte), 3))[6];
  }));
  constexpr uint32_t float4 = 4229, bitcast_extract_capability = 4232, op_bitcast_extract = 4195;
  for (const uint32_t capability :
       Words{float4, bitcast_extract_capability, spv::CapabilityFloat8EXT, spv::CapabilityLongVectorEXT}) {
    CHECK(has_capability(words, capability));
  }
  CHECK(count(words, op_bitcast_extract) == 3);
  CHECK(count(words, spv::OpBitcast) == 8);
  CHECK(count(words, spv::OpSpecConstant) == 1);
}
