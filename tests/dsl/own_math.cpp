// The functions that the library computes itself, against long double on the host. The bounds are those of
// docs/maths.md.
#include <bit>
#include <limits>
#include <numbers>
#include <random>
#include <sstream>

#include "dsl/helpers.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

namespace {

using Real = long double;

template <class T>
struct Row {
  const char* name;
  double most_ulps;
  Var<T> (*traced)(const Var<T>&, const Var<T>&);
  Real (*exact)(Real, Real);
};

#define OF_ONE(name, ulps) \
  {#name, ulps, [](const Var<T>& x, const Var<T>&) { return name(x); }, [](Real x, Real) { return std::name(x); }}
#define OF_TWO(name, host_name, ulps)                                             \
  {#host_name, ulps, [](const Var<T>& x, const Var<T>& y) { return name(x, y); }, \
   [](Real x, Real y) { return std::host_name(x, y); }}

template <class T>
std::vector<Row<T>> rows_of() {
  if constexpr (std::is_same_v<T, double>) {
    return {OF_ONE(erf, 2),        OF_ONE(expm1, 2), OF_ONE(log1p, 2), OF_ONE(exp, 1),   OF_ONE(exp2, 1),
            OF_ONE(log, 2),        OF_ONE(log2, 1),  OF_ONE(sin, 2),   OF_ONE(cos, 2),   OF_ONE(tan, 4),
            OF_ONE(asin, 4),       OF_ONE(acos, 4),  OF_ONE(atan, 4),  OF_ONE(sinh, 3),  OF_ONE(cosh, 3),
            OF_ONE(tanh, 3),       OF_ONE(asinh, 3), OF_ONE(acosh, 3), OF_ONE(atanh, 3), OF_TWO(pow, pow, 2),
            OF_TWO(atan, atan2, 4)};
  } else if constexpr (std::is_same_v<T, float>) {
    return {OF_ONE(erf, 3), OF_ONE(expm1, 2), OF_ONE(log1p, 2)};
  } else {
    return {OF_ONE(erf, 1), OF_ONE(expm1, 1), OF_ONE(log1p, 1)};
  }
}

template <class T>
struct Samples {
  std::vector<T> x, y;

  void add(double first, double second) {
    x.push_back(static_cast<T>(first));
    y.push_back(static_cast<T>(second));
  }
};

template <class T>
Samples<T> samples_of() {
  using Limits = std::numeric_limits<T>;
  Samples<T> samples;
  const double edges[] = {0,
                          Limits::denorm_min(),
                          Limits::min() / 3,
                          Limits::min(),
                          1e-30,
                          Limits::epsilon() / 2,
                          0.5,
                          1 - (Limits::epsilon() / 2),
                          1,
                          1 + Limits::epsilon(),
                          2,
                          3,
                          4,
                          6,
                          20,
                          88.7,
                          88.8,
                          709.78,
                          709.79,
                          710.4,
                          710.5,
                          744.4,
                          745.2,
                          1023.9,
                          1024,
                          1074,
                          1075,
                          0x1p20,
                          0x1p53 - 1,
                          0x1p60,
                          Limits::max(),
                          Limits::infinity(),
                          Limits::quiet_NaN()};
  for (const double x : edges) {
    for (const double y : edges) {
      for (const int signs : {0, 1, 2, 3}) samples.add(signs % 2 == 0 ? x : -x, signs / 2 == 0 ? y : -y);
    }
  }
  // Of all doubles, this is the nearest to a multiple of pi / 2.
  if (sizeof(T) == 8) samples.add(std::ldexp(6381956970095103.0, 797), 1);

  std::mt19937_64 random(16);
  const auto within = [&](double reach) { return reach * ((static_cast<double>(random() >> 11) * 0x1p-52) - 1); };
  const auto of_any_size = [&](int most_exponent) {
    const double significand = within(1);
    return std::ldexp(significand, static_cast<int>(within(most_exponent)));
  };
  for (int i = 0; i < 2000; ++i) {
    const double near_one = 1 + of_any_size(Limits::digits),
                 many_turns = std::round(of_any_size(40)) * std::numbers::pi / 2;
    for (const double x :
         {within(1), within(6), within(40), within(760), of_any_size(60), of_any_size(Limits::max_exponent - 1),
          within(Limits::min()), near_one, -near_one, many_turns}) {
      // Two powers in three have a result in range, and one of those two is whole.
      const double power = within(750) / std::log(std::abs(x));
      samples.add(x, i % 3 == 0 ? x * within(3) : i % 3 == 1 ? power : std::round(power));
    }
  }
  return samples;
}

template <>
Samples<half> samples_of() {
  Samples<half> all;
  for (uint32_t bits = 0; bits < 1U << 16; ++bits) all.x.push_back(half::from_bits(bits));
  all.y = all.x;
  return all;
}

/// NaN and the signs of zeros and infinities must match. An infinity counts as the next number after the largest.
template <class T>
double ulps_between(T computed, Real exact) {
  constexpr int digits = sizeof(T) == 8 ? 53 : sizeof(T) == 4 ? 24 : 11;
  constexpr int top_exponent = sizeof(T) == 8 ? 1023 : sizeof(T) == 4 ? 127 : 15;
  const auto got = static_cast<Real>(static_cast<double>(computed));
  if (std::isnan(got) || std::isnan(exact)) return std::isnan(got) && std::isnan(exact) ? 0 : HUGE_VAL;
  if (std::signbit(got) != std::signbit(exact)) return HUGE_VAL;
  if (exact == 0 || std::isinf(exact)) return got == exact ? 0 : HUGE_VAL;
  const int unit = std::clamp(std::ilogb(exact), 1 - top_exponent, top_exponent) - (digits - 1);
  const auto in_units = [&](Real x) {
    return std::min(std::ldexp(std::abs(x), -unit), std::ldexp(Real{1}, top_exponent + 1 - unit));
  };
  return static_cast<double>(std::abs(in_units(got) - in_units(exact)));
}

template <class T>
void check_bounds() {
  const std::vector<Row<T>> rows = rows_of<T>();
  const Samples<T> samples = samples_of<T>();
  const size_t count = samples.x.size();
  std::vector<Real> exact;
  for (const Row<T>& row : rows) {
    for (size_t i = 0; i < count; ++i)
      exact.push_back(row.exact(static_cast<double>(samples.x[i]), static_cast<double>(samples.y[i])));
  }
  // Where long double is only a double, the reference has an error of its own.
  const double slack = sizeof(T) == 8 && std::numeric_limits<Real>::digits == 53 ? 1 : 0;

  // Vulkan 1.1 has no float controls 2, so there the emitter does the fusing.
  const std::pair<Device, FloatRules> ways[] = {{device(), FloatRules::standard},
                                                {device(), FloatRules::fast},
                                                {make_device({.vulkan_minor = 1}), FloatRules::standard}};
  for (const auto& [gpu, rules] : ways) {
    const Kernel kernel({.workgroup = {64}, .float_rules = rules}, [&](Span<const T> x, Span<const T> y, Span<T> out) {
      const UInt i = global_id().x;
      return_if(i >= count);
      for (size_t k = 0; k < rows.size(); ++k) out[i + (k * count)] = rows[k].traced(x[i], y[i]);
    });
    Buffer<T> out(gpu, exact.size());
    gpu.run(kernel, Threads(count), Buffer(gpu, samples.x), Buffer(gpu, samples.y), out);
    const std::vector<T> got = out.download();
    const bool is_fast = rules == FloatRules::fast;
    for (size_t k = 0; k < rows.size(); ++k) {
      double worst = 0;
      size_t at = 0;
      for (size_t i = 0; i < count; ++i) {
        const Real wanted = exact[(k * count) + i];
        const auto x = static_cast<double>(samples.x[i]), y = static_cast<double>(samples.y[i]);
        const bool is_plain = std::isfinite(x) && std::isfinite(y) && std::isfinite(wanted) && wanted != 0;
        if (is_fast && !is_plain) continue;
        const double error = ulps_between(got[(k * count) + i], wanted);
        if (error > worst) worst = error, at = i;
      }
      std::ostringstream place;
      place << std::hexfloat << rows[k].name << " of " << static_cast<double>(samples.x[at]) << ", "
            << static_cast<double>(samples.y[at]) << " gave " << static_cast<double>(got[(k * count) + at]);
      CAPTURE(place.str(), is_fast);
      CHECK(worst <= rows[k].most_ulps + slack);
    }
  }
}

}  // namespace

TEST_CASE("erf, expm1 and log1p of every half keep their bounds") { check_bounds<half>(); }
TEST_CASE("erf, expm1 and log1p of floats keep their bounds") { check_bounds<float>(); }
TEST_CASE("the functions of doubles keep their bounds") { check_bounds<double>(); }

TEST_CASE("powers and logarithms of doubles are exact where the result is a double") {
  const std::vector<double> got = transform<double>({10, 22, -3, 33, 0x1p-1074, 81, 0.25, 180}, [](Span<double> v) {
    const Vec<double, 3> powers = pow(Vec<double, 3>{v[0], v[2], v[5]}, Vec<double, 3>{v[1], v[3], v[6]});
    for (int i = 0; i < 3; ++i) v[i] = powers[i];
    v[3] = pow(v[3], 2);
    v[4] = log2(v[4]);
    v[5] = pow(2, v[5]);
    v[6] = degrees(v[6] * std::numbers::pi);
    v[7] = radians(v[7]);
  });
  CHECK(got == std::vector<double>{1e22, -5559060566555523, 3, 1089, -1074, 0x1p81, 45, std::numbers::pi});
}

TEST_CASE("a function of ours takes vectors of any length, and is in the module once") {
  Floats values, expected;
  for (int i = 0; i < 8; ++i) values.push_back((static_cast<float>(i) - 3) / 4);
  for (const float x : values) expected.push_back(std::erf(std::erf(x)));
  const auto body = [](Span<float> v) {
    const Spec<uint32_t> n(0, 5);
    Vec<float> many(Shape{n});
    Vec3 few{v[5], v[6], v[7]};
    for_(0, n, [&](UInt i) { many[i] = erf(v[i]); });
    // This body captures a host variable, so the kernel is traced again without it.
    int first_of_few = 5;
    if_(v[0] < 0, [&] {
      few = erf(erf(few));
      for (int i = 0; i < 3; ++i) v[first_of_few + i] = few[i];
    });
    many = erf(many);
    for_(0, n, [&](UInt i) { v[i] = many[i]; });
  };
  check_near(transform(values, body), expected, 1e-6);
  CHECK(count(native(Kernel({}, body), {.optimize = false}), spv::OpFunction) == 2);
}

TEST_CASE("a function of ours may first be called in a body that the checks of host state skip") {
  const Floats got = transform<float>({0.5F, 0}, [](Span<float> v) {
    float offset = 1;
    if_(v[0] > 0, [&] { v[1] = expm1(v[0]) + offset; });
    v[0] = expm1(v[0]);
  });
  check_near(got, Floats{std::expm1(0.5F), std::exp(0.5F)}, 1e-6);
}
