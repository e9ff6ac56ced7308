// Float arithmetic and <cmath>'s functions on the device, against the host's.
#include <bit>
#include <limits>

#include "dsl/helpers.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

/// As Vulkan 1.1, the device has no float controls 2.
Device device_of_each_kind() { return GENERATE(true, false) ? device() : make_device({.vulkan_minor = 1}); }

Floats run_on(const Device& gpu, const Floats& values, FloatRules rules, const std::function<void(Span<float>)>& body) {
  Buffer buffer(gpu, values);
  gpu.run(Kernel<void(Span<float>)>({.float_rules = rules}, body), Groups(1), buffer);
  return buffer.download();
}

/// NaN, the infinities and the zeros must match exactly.
bool is_close(float got, float wanted) {
  if (std::isnan(wanted)) return std::isnan(got);
  if (std::isinf(wanted) || wanted == 0) return std::bit_cast<uint32_t>(got) == std::bit_cast<uint32_t>(wanted);
  return std::abs(got - wanted) <= 1e-4F * std::abs(wanted);
}

/// Checks a function on each pair, with both read from memory, with either as a constant, and folded.
template <class F>
void check_pairs(const Floats& firsts, const Floats& seconds, const F& function) {
  Floats values = firsts;
  values.insert(values.end(), seconds.begin(), seconds.end());
  const size_t results = values.size();
  values.resize(results + 4 * firsts.size() * seconds.size());
  const Floats got = run_on(device(), values, FloatRules::standard, [&](Span<float> v) {
    size_t next = results;
    for (size_t i = 0; i < firsts.size(); ++i) {
      for (size_t k = 0; k < seconds.size(); ++k) {
        const Float x = v[i], y = v[firsts.size() + k], known_x = firsts[i], known_y = seconds[k];
        for (const Float& each :
             {function(x, y), function(known_x, y), function(x, known_y), function(known_x, known_y)})
          v[next++] = each;
      }
    }
  });
  const float* result = &got[results];
  for (const float x : firsts) {
    for (const float y : seconds) {
      for (int constants = 0; constants < 4; ++constants, ++result) {
        const float wanted = function(x, y);
        CAPTURE(x, y, constants, wanted, *result);
        CHECK(is_close(*result, wanted));
      }
    }
  }
}

template <class T>
void add_compensated(T& sum, T& lost, const T& x) {
  const T corrected = x - lost;
  const T total = sum + corrected;
  lost = (total - sum) - corrected;
  sum = total;
}

template <class T>
void check_compensated_sum(const Device& gpu, T large) {
  std::vector<T> terms(101, T(1));
  terms[0] = large;
  const Kernel sum_all({}, [](Span<T> v) {
    Var<T> sum, lost;
    for_(0, v.size(), [&](UInt i) { add_compensated<Var<T>>(sum, lost, v[i]); });
    v[0] = sum;
  });
  Buffer values(gpu, terms);
  gpu.run(sum_all, Groups(1), values);
  CHECK(static_cast<double>(values.download()[0]) == static_cast<double>(large) + 100);
}

}  // namespace

TEST_CASE("a compensated sum keeps its small terms in each width") {
  const Device gpu = device_of_each_kind();
  check_compensated_sum(gpu, 0x1p24F);
  if (gpu.target().features.has(Feature::float64)) check_compensated_sum(gpu, 0x1p53);
  if (gpu.target().features.has(Feature::float16)) check_compensated_sum(gpu, half(2048));
}

TEST_CASE("nothing is reassociated, and special values are kept") {
  const FloatRules rules = GENERATE(FloatRules::standard, FloatRules::unfused);
  const Floats got = run_on(
      device_of_each_kind(), {not_a_number, infinity, -0.0F, 1, 0x1p24F, 0.1F, 0, 0, 0}, rules, [](Span<float> v) {
        const Float nan = v[0], endless = v[1], zero = v[2], one = v[3], large = v[4];
        v[0] = nan * 0;
        v[1] = endless - endless;
        v[2] = zero + 0;
        v[3] = (one + large) - large;
        v[4] = (one + 0x1p24F) - 0x1p24F;
        v[5] = Float(Half(v[5]));
        v[6] = select(nan != nan && !(nan < one) && !(nan >= one) && isnan(endless * 0), 1.0F, 0.0F);
        v[7] = (Vec2(endless, one) * 0).x;
        v[8] = endless / endless;
      });
  const Floats wanted{not_a_number, not_a_number, 0, 0, 0, half(0.1F), 1, not_a_number, not_a_number};
  for (size_t i = 0; i < got.size(); ++i) {
    CAPTURE(i, got[i]);
    CHECK((std::isnan(wanted[i]) ? std::isnan(got[i]) : got[i] == wanted[i] && !std::signbit(got[i])));
  }
}

TEST_CASE("unfused products round before they are added") {
  // The square is 1 + 2^-11 + 2^-24, which rounds to the second value.
  const Floats got = run_on(device_of_each_kind(), {1 + 0x1p-12F, 1 + 0x1p-11F}, FloatRules::unfused,
                            [](Span<float> v) { v[0] = v[0] * v[0] - v[1]; });
  CHECK(got[0] == 0);
}

TEST_CASE("a module states its float rules as its target allows") {
  const auto text = [](FloatRules rules, const Target& target) {
    const Words words = Kernel({.float_rules = rules}, [](Span<float> v) { v[0] = v[1] * v[2] + v[3]; }).spirv(target);
    require_valid(words);
    return disassemble(words);
  };
  Target newest = Target::vulkan(1, 4);
  newest.float_controls2 = true;
  CHECK_THAT(text(FloatRules::standard, newest), ContainsSubstring("FPFastMathDefault %float %uint_65536"));
  CHECK_THAT(text(FloatRules::unfused, newest), ContainsSubstring("FPFastMathDefault %float %uint_0"));
  CHECK_THAT(text(FloatRules::standard, Target::vulkan(1, 2)), ContainsSubstring("SignedZeroInfNanPreserve 32") &&
                                                                   ContainsSubstring("NoContraction") &&
                                                                   ContainsSubstring("Fma"));
  CHECK_THAT(text(FloatRules::unfused, Target::vulkan(1, 1)),
             ContainsSubstring("NoContraction") && !ContainsSubstring("Fma") && !ContainsSubstring("OpExtension"));
  for (const Target& target : {newest, Target::vulkan(1, 2)}) {
    CHECK_THAT(text(FloatRules::fast, target),
               !ContainsSubstring("NoContraction") && !ContainsSubstring("FastMath") && !ContainsSubstring("Preserve"));
  }
}

TEST_CASE("the exact steps of a lowered fma of halves are kept from fusing, under any rules") {
  for (const FloatRules rules : {FloatRules::standard, FloatRules::unfused, FloatRules::fast}) {
    for (const bool float_controls2 : {false, true}) {
      Target target = Target::vulkan(1, 4).lowering("optional");
      target.float_controls2 = float_controls2;
      const Words words =
          Kernel({.float_rules = rules}, [](Span<half> v) { v[0] = fma(v[1], v[2], v[3]); }).spirv(target);
      require_valid(words);
      const bool has_modes = float_controls2 && rules != FloatRules::fast;
      CHECK_THAT(disassemble(words), ContainsSubstring(has_modes ? "FPFastMathMode None" : "NoContraction"));
    }
  }
}

TEST_CASE("each way to add a product gives its value where fusing is ours to do") {
  const Floats got =
      run_on(make_device({.vulkan_minor = 1}), {2, 3, 5, 7, 0, 0}, FloatRules::standard, [](Span<float> v) {
        const Float a = v[0], b = v[1], c = v[2], d = v[3];
        const Float twice_used = a * d;
        v[0] = a * b + c;
        v[1] = c - a * b;
        v[2] = a * b - d;
        v[3] = a * b - c * d;
        v[4] = (Vec2(c, d) + Vec2(a, b) * c).y;
        v[5] = (twice_used + b) * twice_used;
      });
  CHECK(got == Floats{11, -1, -1, -29, 22, 238});
}

TEST_CASE("a launch may ask for special values of a kernel that keeps them already") {
  Buffer values(device(), Floats{infinity});
  const FloatRules rules = GENERATE(FloatRules::standard, FloatRules::fast);
  const Kernel kernel({.float_rules = rules}, [](Span<float> v) { v[0] *= 0; });
  device().run(kernel, {.floats = {.special_values = true}}, Groups(1), values);
  CHECK(std::isnan(values.download()[0]));
}

TEST_CASE("folding rounds where the device does") {
  const Floats got = run_on(device(), {0x1p100F, 0, 0}, FloatRules::unfused, [](Span<float> v) {
    v[1] = length(Vec2(v[0], 1));
    v[2] = length(Vec2(0x1p100F, 1));
    v[0] = (Float(1) + 0x1p24F) - 0x1p24F;
  });
  CHECK(got[0] == 0);
  CHECK(got[1] == got[2]);
}

TEST_CASE("a long double rounds once on its way to a traced float") {
  constexpr long double past_a_tie = 1 + 0x1p-24L + 0x1p-60L;
  CHECK(transform(Floats{0}, [&](Span<float> v) { v[0] = past_a_tie; }) == Floats{static_cast<float>(past_a_tie)});
}

TEST_CASE("pow gives what std::pow gives") {
  using std::pow;
  check_pairs({-infinity, -2, -1, -0.5F, -0.0F, 0, 0.5F, 1, 3, infinity, not_a_number},
              {-infinity, -3, -2, -0.5F, 0, 0.5F, 1, 2, 7, 17, 18, infinity, not_a_number},
              [](const auto& x, const auto& y) { return pow(x, y); });
  CHECK(transform(Floats{-2, -3}, [](Span<float> v) {
          const Vec2 cubes = pow(Vec2(v[0], v[1]), 3);
          v[1] = round(Float(pow(Vec<half, 2>(Half(v[0])), Vec<half, 2>(2, 3)).y)) + cubes.y;
          v[0] = cubes.x;
        }) == Floats{-8, -35});
}

TEST_CASE("round, tanh, min, max and atan give what <cmath> gives where GLSL leaves it open") {
  using std::round;
  check_pairs({-infinity, -2.5F, -0.5F, -0.25F, 0.49999997F, 0.5F, 1.5F, 2.5F, 8388609, not_a_number}, {1},
              [](const auto& x, const auto&) { return round(x); });
  using std::tanh;
  check_pairs({-infinity, -200, -9, 0.5F, 9.2F, 1e30F, not_a_number}, {1},
              [](const auto& x, const auto&) { return tanh(x); });
  const Floats some{-infinity, -1, 2, infinity, not_a_number};
  check_pairs(some, some, []<class T>(const T& x, const T& y) {
    if constexpr (std::is_same_v<T, float>) {
      return std::fmin(x, y) + 2 * std::fmax(x, y);
    } else {
      return min(x, y) + 2 * max(x, y);
    }
  });
  const Floats around_the_origin{-infinity, -1, -0.0F, 0, 2, infinity, not_a_number};
  check_pairs(around_the_origin, around_the_origin, []<class T>(const T& y, const T& x) {
    if constexpr (std::is_same_v<T, float>) {
      return std::atan2(y, x);
    } else {
      return atan(y, x);
    }
  });
}

TEST_CASE("a dot product keeps a NaN that meets a constant zero") {
  const Floats got = transform(Floats{INFINITY, 1, 0}, [](Span<float> v) {
    const Float infinity = v[0];
    v[0] = Float(isnan(dot(Vec2(infinity, v[1]), Vec2(0, 1))));
    v[2] = Float(isnan(dot(Vec<float, 8>(infinity), Vec<float, 8>(0))));
  });
  CHECK(got == Floats{1, 1, 1});
}

TEST_CASE("logarithms and exponentials keep special values") {
  const Floats inputs{0, -1, NAN, INFINITY, -INFINITY};
  const Kernel kernel({}, [](Span<const float> x, Span<vec4> y) {
    const Float own = x[global_id().x];
    y[global_id().x] = Vec4{log(own), log2(Vec2(own)).y, exp(own), exp2(Vec2(own)).y};
  });
  Buffer<float> out(device(), 4 * inputs.size());
  device().run(kernel, Groups(inputs.size()), Buffer(device(), inputs), out.as<vec4>());
  const Floats got = out.download();
  for (size_t i = 0; i < got.size(); ++i) {
    const float x = inputs[i / 4], wanted = std::array{std::log(x), std::log2(x), std::exp(x), std::exp2(x)}[i % 4];
    CAPTURE(x, i % 4, got[i]);
    CHECK((std::isnan(wanted) ? std::isnan(got[i]) : got[i] == wanted || std::abs(got[i] - wanted) < 1e-6F));
  }
}
