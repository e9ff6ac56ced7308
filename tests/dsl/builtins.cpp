#include <algorithm>
#include <bit>
#include <numeric>

#include "dsl/helpers.hpp"

// The built-ins must be usable beside the standard library's functions of the same names.
using namespace std;
using namespace spvdsl;
using namespace spvdsl::test;

TEST_CASE("calls on host numbers stay the host's") {
  static_assert(is_same_v<decltype(sqrt(2.0)), double>);
  static_assert(is_same_v<decltype(abs(-1)), int>);
  static_assert(is_same_v<decltype(min(1, 2)), const int&>);
  CHECK(test::transform(Ints{3, 5, 9}, [](Span<int> v) {
          const Int a = v[0];
          Int b = v[1];
          v[0] = min(a, b) + min(1, 2);
          v[1] = max(b, v[2]);
          v[2] = clamp(v[2], a, b);
        }) == Ints{4, 9, 5});
}

TEST_CASE("floating-point functions agree with the host's") {
  // The same text runs on floats and on Floats.
  const auto compute = [](const auto& x, const auto& y, const auto& put) {
    put(sin(x)), put(cos(x)), put(tan(x)), put(asin(x)), put(acos(x)), put(atan(x)), put(sinh(y)), put(cosh(y));
    put(tanh(y)), put(asinh(y)), put(acosh(y)), put(atanh(x)), put(exp(y)), put(log(y)), put(exp2(y)), put(log2(y));
    put(sqrt(y)), put(pow(y, x)), put(pow(2, y)), put(abs(-y)), put(floor(-y)), put(ceil(-y)), put(trunc(-y));
    put(round(y)), put(fma(x, y, 1)), put(ldexp(x, 3)), put(isnan(x)), put(isinf(y));
  };
  Floats expected = {0.375, 2.75};
  compute(0.375F, 2.75F, [&](auto result) { expected.push_back(static_cast<float>(result)); });
  Floats values = {0.375, 2.75};
  values.resize(expected.size());
  check_near(test::transform(values,
                             [&](Span<float> v) {
                               int next = 2;
                               compute(v[0], v[1], [&](const auto& result) { v[next++] = Float(result); });
                             }),
             expected, 1e-3);
}

TEST_CASE("GLSL's own floating-point functions, with scalars broadcast") {
  const Floats expected = {2.5, 4, 180,   0.5, -1, 2, 0.5, 1.5,  0.7853982F, 3.25, 1,  0.5, 3,    2.5,
                           0.5, 2, 0.625, 3,   10, 5, 5,   0.6F, 16,         16,   -4, -4,  0.6F, 0.0698132F};
  Floats values = {2.5, 4};
  values.resize(expected.size());
  check_near(test::transform(values,
                             [](Span<float> v) {
                               const Float x = v[0], four = v[1];
                               const Vec3 a(3, four, 0), up(0, 1, 0);
                               const auto [fraction, whole] = modf(x);
                               const auto [significand, exponent] = frexp(x * 2);
                               int next = 2;
                               for (const Float& result : {degrees(four * 0.78539816),
                                                           inversesqrt(four),
                                                           sign(-x),
                                                           round_even(x),
                                                           fract(x),
                                                           mod(-x, 4),
                                                           atan(x, x),
                                                           mix(x, four, 0.5),
                                                           step(x, a).y,
                                                           smoothstep(2, 6, a).y,
                                                           clamp(a, x, 3).y,
                                                           max(x, a).z,
                                                           fraction,
                                                           whole,
                                                           significand,
                                                           Float(exponent),
                                                           ldexp(Vec2(x), 2).y,
                                                           length(a),
                                                           distance(a, Vec3()),
                                                           normalize(a).x,
                                                           dot(a, Vec3(0, 4, 1)),
                                                           cross(a, Vec3(0, 0, 4)).x,
                                                           reflect(a, up).y,
                                                           faceforward(a, up, up).y,
                                                           refract(Vec3(0.6, -0.8, 0), up, four / 4).x,
                                                           radians(four)}) {
                                 v[next++] = result;
                               }
                             }),
             expected, 1e-4);
}

TEST_CASE("integer functions") {
  const Words expected = {0xf0f00010, 9, 4, 31,         0x08000f0f, 0x0f,       0xffffffff, 0xf0f00a10, 0xe1e00020, 1,
                          0x0f0ffff0, 1, 1, 0xe1e00020, 0xffffffff, 0xffffffff, 0x7fffffff, 0x80000000, 0x0f0ffff0, 6};
  Words values = {0xf0f00010};
  values.resize(expected.size());
  CHECK(test::transform(values, [](Span<uint32_t> v) {
          const UInt x = v[0];
          const Int s = Int(x);
          const auto sum = uadd_carry(x, x), difference = usub_borrow(x * 0, x);
          const auto [high, low] = umul_extended(x, 2);
          int next = 1;
          for (const UInt& result :
               {UInt(bit_count(x)), UInt(find_lsb(x)), UInt(find_msb(x)), bitfield_reverse(x),
                bitfield_extract(x, 20, UInt8(8)), UInt(bitfield_extract(s, 28, 4)), bitfield_insert(x, 0xa, 8, 4),
                sum.value, sum.carry, difference.value, difference.carry, high, low, UInt(imul_extended(s, 2).high),
                add_sat(x, x), UInt(add_sat(-s, INT32_MAX)), UInt(add_sat(IVec2(s), INT32_MIN).y), UInt(abs(s)),
                UInt(add_sat(s - s + 8, -2))}) {
            v[next++] = result;
          }
        }) == expected);
}

TEST_CASE("packing, bitcasts and casts") {
  const Words expected = {0x40ff0100, 0x40ff0100, 0x3c00c000, 0x7fff8001, 0x40, 0xffffffff,
                          0x0001ff40, 0x3f800000, 7,          0x40ff0100, 64,   2};
  Words values = {0x40ff0100};
  values.resize(expected.size());
  CHECK(test::transform(values, [](Span<uint32_t> v) {
          const UInt x = v[0];
          const Float one = Float(x >> 30);
          v[1] = pack_unorm4x8(unpack_unorm4x8(x));
          v[2] = pack_half2x16(Vec2(-2, one));
          v[3] = pack_snorm2x16(Vec2(-2, one));
          v[4] = UInt(unpack<uint8_t>(x).w);
          v[5] = UInt(cast<int>(unpack<int8_t>(x)).z);
          v[6] = pack(unpack<uint8_t>(x)["wzyx"]);
          v[7] = bitcast<uint32_t>(Vec2(0, one)).y;
          v[8] = bitcast<uvec2>(UInt64(x) | uint64_t{7} << 32).y;
          v[9] = unpack_double2x32(pack_double2x32(UVec2(1, x))).y;
          v[10] = UInt(unpack_unorm4x8(x).w * 255 + 0.5);
          v[11] = UInt(unpack<half>(x).y);
        }) == expected);
}

TEST_CASE("invocations know where they stand") {
  const Kernel kernel({.workgroup = {2, 3}}, [](Span<uvec4> out) {
    const UVec3 size = workgroup_size() * group_count();
    out[global_id().y * size.x + global_id().x] = {group_id().x, local_id()["xy"], local_invocation_index()};
  });
  Buffer<uvec4> out(device(), 12);
  device().run(kernel, Groups(2), out);
  vector<uvec4> expected;
  for (uint32_t y = 0; y < 3; ++y) {
    for (uint32_t x = 0; x < 4; ++x) expected.push_back({x / 2, x % 2, y, y * 2 + x % 2});
  }
  CHECK(out.download() == expected);
}

TEST_CASE("atomics, in buffers and in shared memory") {
  const Ints result = test::transform(Ints{0, 100, -100, -1, 0, 0, 5, 0, 0},
                                      [](Span<int> v) {
                                        const Int i = Int(local_id().x);
                                        Shared<int> winners(1);
                                        if_(i == 0, [&] { winners[0] = 0; });
                                        workgroup_barrier();
                                        atomic_add(v[0], i);
                                        atomic_min(v[1], i - 3);
                                        atomic_max(v[2], i - 3);
                                        atomic_and(v[3], ~(1 << i));
                                        atomic_or(v[4], 1 << i);
                                        atomic_xor(v[5], 3 << i);
                                        if_(atomic_exchange(v[6], 9) == 5, [&] { atomic_add(winners[0], 1); });
                                        if_(atomic_comp_swap(v[7], 0, 4) == 0, [&] { atomic_add(winners[0], 10); });
                                        workgroup_barrier();
                                        v[8] = winners[0];
                                      },
                                      {.workgroup = {16}});
  CHECK(result == Ints{120, -3, 12, ~0xffff, 0xffff, 0x10001, 9, 4, 11});
}

TEST_CASE("scopes and semantics order a hand-over under the Vulkan memory model") {
  const auto body = [](Span<int> buffer) {
    const Span<int> v = coherent(buffer, Scope::workgroup);
    constexpr MemoryOrder release{Scope::workgroup, Storage::buffer, Semantics::release | Semantics::make_available};
    constexpr MemoryOrder acquire{Scope::workgroup, Storage::buffer, Semantics::acquire | Semantics::make_visible};
    if_(local_id().x == 15, [&] {
      v[0] = 42;
      atomic_store(v[1], 1, release);
    });
    control_barrier(Scope::workgroup,
                    {Scope::workgroup, Storage::buffer | Storage::shared, Semantics::acquire_release});
    if_(atomic_load(v[1], acquire) == 1, [&] { atomic_add(v[2], v[0], {.scope = Scope::queue_family}); });
    memory_barrier(release);
    atomic_comp_swap(v[3], 0, 7, {Scope::workgroup, Storage::buffer, Semantics::acquire_release}, Semantics::acquire);
  };
  CHECK(test::transform(Ints(4), body, {.workgroup = {16}}) == Ints{42, 1, 42 * 16, 7});
  const Words words = native(Kernel({.workgroup = {16}}, body));
  CHECK(has_capability(words, spv::CapabilityVulkanMemoryModel));
  CHECK_THAT(disassemble(words), ContainsSubstring("MakePointerAvailable"));
}

TEST_CASE("a coherent buffer and the plain barriers need no memory model") {
  const Words words = native(Kernel({}, [](Span<int> v) {
    coherent(v)[0] = 1;
    memory_barrier(), memory_barrier_buffer(), memory_barrier_shared(), group_memory_barrier();
    subgroup_barrier(), subgroup_memory_barrier(), subgroup_memory_barrier_buffer(), subgroup_memory_barrier_shared();
  }));
  CHECK(!has_capability(words, spv::CapabilityVulkanMemoryModel));
  CHECK(count(words, spv::OpMemoryBarrier) == 7);
  CHECK_THAT(disassemble(words), ContainsSubstring("Coherent"));
}

TEST_CASE("subgroup operations, at the device's subgroup size", "[subgroups]") {
  const uint32_t n = device().target().subgroup_size;
  static constexpr uint32_t each = 26;
  Words expected;
  for (uint32_t i = 0; i < n; ++i) {
    expected.insert(expected.end(), {n * (n - 1) / 2,
                                     i * (i + 1) / 2,
                                     i,
                                     n - 1,
                                     5,
                                     n - 1,
                                     1U << min(i, 31U) >> (i > 31),
                                     2,
                                     0,
                                     n - 1 - i,
                                     i ^ 1,
                                     i == 0 ? 0 : i - 1,
                                     min(i + 1, n - 1),
                                     i / 4 * 16 + 6,
                                     i ^ 2,
                                     i / 4 * 4 + 3,
                                     i == 0,
                                     0,
                                     1,
                                     0,
                                     n / 2,
                                     i / 2,
                                     1,
                                     i % 2,
                                     i,
                                     n + 1});
  }
  CHECK(test::transform(Words(n * each),
                        [](Span<uint32_t> v) {
                          const UInt i = subgroup_invocation_id(), size = subgroup_size();
                          const UVec4 odd = subgroup_ballot(i % 2 == 1);
                          uint32_t next = 0;
                          for (const UInt& result : {subgroup_add(i),
                                                     subgroup_inclusive_add(i),
                                                     subgroup_exclusive_add(i * 0 + 1),
                                                     subgroup_max(i),
                                                     subgroup_min(UVec2(i, i + 5)).y,
                                                     subgroup_or(i),
                                                     subgroup_eq_mask().x,
                                                     subgroup_broadcast(i, 2),
                                                     subgroup_broadcast_first(i),
                                                     subgroup_shuffle(i, size - 1 - i),
                                                     subgroup_shuffle_xor(i, 1),
                                                     select(i == 0, 0, subgroup_shuffle_up(i, 1)),
                                                     select(i == size - 1, i, subgroup_shuffle_down(i, 1)),
                                                     subgroup_clustered_add(i, 4),
                                                     subgroup_quad_swap_vertical(i),
                                                     subgroup_quad_broadcast(i, 3),
                                                     UInt(subgroup_elect()),
                                                     UInt(subgroup_all(i > 0)),
                                                     UInt(subgroup_any(i > 0)),
                                                     UInt(subgroup_all_equal(i)),
                                                     subgroup_ballot_bit_count(odd),
                                                     subgroup_ballot_exclusive_bit_count(odd),
                                                     subgroup_ballot_find_lsb(odd),
                                                     UInt(subgroup_ballot_bit_extract(odd, i)),
                                                     subgroup_ballot_bit_count(subgroup_lt_mask()),
                                                     workgroup_size().x + num_subgroups() + subgroup_id()}) {
                            v[i * each + next++] = result;
                          }
                        },
                        {.subgroups = 1}) == expected);
}

TEST_CASE("each subgroup arithmetic operation, whole, as scans and in clusters", "[subgroups]") {
  struct Operation {
    uint32_t identity;
    std::function<uint32_t(uint32_t, uint32_t)> host;
    UVec4 (*device)(const UInt&);
  };
#define FORMS(op)                                                                          \
  [](const UInt& x) {                                                                      \
    return UVec4{subgroup_##op(x), subgroup_inclusive_##op(x), subgroup_exclusive_##op(x), \
                 subgroup_clustered_##op(x, 2)};                                           \
  }
  const Operation operations[] = {
      {0, std::plus(), FORMS(add)},
      {1, std::multiplies(), FORMS(mul)},
      {~0U, [](uint32_t a, uint32_t b) { return min(a, b); }, FORMS(min)},
      {0, [](uint32_t a, uint32_t b) { return max(a, b); }, FORMS(max)},
      {~0U, std::bit_and(), FORMS(and)},
      {0, std::bit_or(), FORMS(or)},
      {0, std::bit_xor(), FORMS(xor)},
  };
#undef FORMS
  const uint32_t n = device().target().subgroup_size;
  const auto input = [](const auto& lane) { return (lane + 3U) * 2654435761U | 0x101U; };
  vector<uvec4> expected;
  for (const Operation& op : operations) {
    const auto over = [&](uint32_t first, uint32_t end) {
      uint32_t result = op.identity;
      for (uint32_t lane = first; lane < end; ++lane) result = op.host(result, input(lane));
      return result;
    };
    for (uint32_t i = 0; i < n; ++i)
      expected.push_back({over(0, n), over(0, i + 1), over(0, i), over(i & ~1U, (i | 1) + 1)});
  }
  const auto body = [&](Span<uvec4> v) {
    const UInt i = subgroup_invocation_id();
    for (const Operation& op : operations) v[i + (&op - operations) * n] = op.device(input(i));
  };
  CHECK(test::transform(vector<uvec4>(expected.size()), body, {.subgroups = 1}) == expected);
}

TEST_CASE("subgroup rotations, quad swaps and masks", "[subgroups]") {
  const uint32_t n = device().target().subgroup_size;
  vector<uvec4> expected;
  for (uint32_t i = 0; i < n; ++i) {
    expected.push_back({(i + 3) % n, i / 4 * 4 + (i + 1) % 4, i ^ 1, i ^ 3});
    expected.push_back({n - i, n - 1 - i, i + 1, n - 2});
    expected.push_back({i / 2 + 1, i % 2 == 0, 0, 0});
  }
  const auto body = [](Span<uvec4> v) {
    const UInt i = subgroup_invocation_id();
    const UVec4 even = subgroup_ballot(i % 2 == 0);
    v[3 * i] = {subgroup_rotate(i, 3), subgroup_clustered_rotate(i, 1, 4), subgroup_quad_swap_horizontal(i),
                subgroup_quad_swap_diagonal(i)};
    v[3 * i + 1] = {subgroup_ballot_bit_count(subgroup_ge_mask()), subgroup_ballot_bit_count(subgroup_gt_mask()),
                    subgroup_ballot_bit_count(subgroup_le_mask()), subgroup_ballot_find_msb(even)};
    v[3 * i + 2] = {subgroup_ballot_inclusive_bit_count(even), UInt(subgroup_inverse_ballot(even)), 0, 0};
  };
  CHECK(test::transform(vector<uvec4>(expected.size()), body, {.subgroups = 1}) == expected);
}

TEST_CASE("normalised packing, and the product of matrices by component") {
  check_near(test::transform(Floats{-0.5, 0, 0, 0, 0, 0},
                             [](Span<float> v) {
                               const Vec2 pair(v[0], 0.25);
                               v[1] = unpack_unorm2x16(pack_unorm2x16(pair)).x + unpack_unorm2x16(0x40000000).y;
                               v[2] = unpack_snorm2x16(pack_snorm2x16(pair)).x;
                               v[3] = unpack_snorm4x8(pack_snorm4x8(Vec4(pair, pair * 4))).z;
                               v[4] = unpack_half2x16(pack_half2x16(pair)).y;
                               v[5] = matrix_comp_mult(Mat2(pair, pair), Mat2(1, 2, 3, 4))[1].x;
                             }),
             Floats{-0.5, 0.25, -0.5, -1, 0.25, -1.5}, 1e-4);
}
