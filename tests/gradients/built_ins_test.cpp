#include <cmath>

#include "gradients/agreement.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

struct Ball {
  vec3 centre;
  uint32_t material;
  half radius;
};
SPVDSL_STRUCT(Ball, centre, material, radius);

namespace {

/// Hands each function inputs of its own, and stores all that it gives.
class Table {
 public:
  Table(const Span<const float>& x, const Span<float>& y) : x_(x), y_(y) {}

  Float f() { return x_[read_++]; }
  Vec3 v() { return Vec3{f(), f(), f()}; }
  Mat3 m() { return Mat3{v(), v(), v()}; }

  void operator<<(const Float& result) { y_[written_++] = result; }
  template <uint32_t N>
  void operator<<(const Vec<float, N>& result) {
    for (uint32_t i = 0; i < N; ++i) *this << Float(result[i]);
  }
  void operator<<(const Mat3& result) {
    for (int i = 0; i < 3; ++i) *this << Vec3(result[i]);
  }

 private:
  Span<const float> x_;
  Span<float> y_;
  uint32_t read_ = 0, written_ = 0;
};

template <class Real>
void functions_of_one(Table& t) {
  const auto x = [&] { return Real(t.f()); };
  const auto give = [&](const Real& y) { t << Float(y); };
  for (const Real& y : {sin(x()),  cos(x()),   tan(x()),   asin(x()),         acos(x()),        atan(x()),
                        sinh(x()), cosh(x()),  tanh(x()),  asinh(x()),        acosh(x() + 1),   atanh(x()),
                        exp(x()),  exp2(x()),  log(x()),   log2(x()),         sqrt(x()),        inversesqrt(x() + 1),
                        erf(x()),  expm1(x()), log1p(x()), radians(x()) * 50, degrees(x()) / 50})
    give(y);
  const Real a = x(), b = x(), c = x(), d = x();
  give(pow(a, b));
  give(atan(c, -d));
}

void functions_of_several(Table& t) {
  const Float a = t.f(), b = t.f() + 1, c = t.f() + 2;
  for (const Float& y :
       {abs(-a), fract(a + 3), mod(c, b), modf(c).fraction, frexp(c).significand, ldexp(a, 1), -a / b, min(a, b),
        max(b, c), clamp(a, b, c), clamp(b, a, c), clamp(c, a, b), mix(b, c, a), smoothstep(a, c, b), fma(a, b, c),
        pow(-b, Float(floor(c) + 1)), select(a < b, b, c), a + floor(c) + round(b) + sign(a) + step(a, b)})
    t << y;
}

void geometry(Table& t) {
  const Vec3 u = t.v(), v = t.v() - 1, n = normalize(t.v());
  t << length(u), t << distance(u, v), t << dot(u, v), t << cross(u, v), t << n;
  t << faceforward(u, v, n), t << reflect(u, n), t << refract(normalize(v), n, t.f());
  t << Vec4{u["zx"], v["yy"]} * t.f();
  t << Float(u[UInt(t.f() * 2.5)]);
}

void matrices(Table& t) {
  const Mat3 a = t.m() + Mat3(1), b = t.m();
  const Vec3 u = t.v(), v = t.v();
  t << a * u, t << u * b, t << a * b, t << transpose(a) * t.f(), t << outer_product(u, v), t << matrix_comp_mult(a, b);
  t << determinant(a), t << inverse(a), t << determinant(Mat2{u["xy"], v["yz"]});
  t << determinant(Mat4{Vec4{a[0], 1}, Vec4{a[1], t.f()}, Vec4{a[2], 0}, Vec4{u, t.f()}});
  // The determinant has a derivative where there is no inverse.
  t << determinant(Mat3{u, v, u * t.f()});
}

void aggregates(Table& t) {
  Var<Ball> ball{t.v(), 3U, Half(1)};
  ball.centre.y *= t.f();
  Array<float> weights(5);
  for (int i = 0; i < 5; ++i) weights[i] = t.f();
  const UInt which = UInt(t.f() * 4) + global_id().x;
  weights[which] = weights[(which + 1) % 5] * length(ball.centre);
  Vec<float, 9> wide;
  for (int i = 0; i < 9; ++i) wide[i] = weights[i % 5] * t.f();
  t << tanh(wide * dot(wide, wide));
  const Var<Ball> other = select(which > 1, ball, Var<Ball>{t.v(), 1U, Half(2)});
  t << other.centre * Float(other.radius);
}

TEST_CASE("every built-in has its derivative, in both modes") {
  const auto [name, body] = GENERATE(table<const char*, void (*)(Table&)>({{"floats", functions_of_one<Float>},
                                                                           {"several", functions_of_several},
                                                                           {"geometry", geometry},
                                                                           {"matrices", matrices},
                                                                           {"aggregates", aggregates}}));
  INFO(name);
  const Mapping kernel = mapping({}, [body = body](Span<const float> x, Span<float> y) {
    Table table(x, y);
    body(table);
  });
  check_both_modes(kernel, Groups(1), floats_between(48, 1, 0.3F, 0.7F), 64, {.samples = 48, .tolerance = 0.001});
}

TEST_CASE("the functions of doubles have their derivatives", "[slow]") {
  const Mapping kernel = mapping({}, [](Span<const float> x, Span<float> y) {
    Table table(x, y);
    functions_of_one<Double>(table);
  });
  check_both_modes(kernel, Groups(1), floats_between(27, 1, 0.3F, 0.7F), 25, {.samples = 27, .tolerance = 0.001});
}

TEST_CASE("derivatives are right at special points") {
  const Mapping kernel = mapping({}, [](Span<const float> x, Span<float> y) {
    const Float zero = x[0], one = x[1], minus = x[2], large = x[3];
    y[0] = pow(one, Float(2.5F)) + pow(zero, detach(one));
    y[1] = atan(zero, one * 2);
    // What is not chosen has a NaN or an infinity for its derivative.
    const Float root = minus * sqrt(minus), soft = log(1 + exp(large));
    y[2] = select(minus > 0, root, 3 * minus) + select(large > 20, large, soft);
    y[3] = length(Vec2{zero, zero}) + max(zero, 0) + abs(zero);
  });
  const Floats at{0, 1, -2, 500};
  const std::vector<Floats> expected{{1, 2.5F, 0, 0}, {0.5F, 0, 0, 0}, {0, 0, 3, 1}, {0.5F, 0, 0, 0}};
  for (size_t i = 0; i < 4; ++i) {
    Floats unit(4);
    unit[i] = 1;
    const Floats row = gradient_of(kernel, Groups(1), at, unit), column = tangents_of(kernel, Groups(1), at, unit, 4);
    for (size_t k = 0; k < 4; ++k) {
      CAPTURE(i, k);
      CHECK(std::abs(row[k] - expected[i][k]) < 1e-5);
      CHECK(std::abs(column[k] - expected[k][i]) < 1e-5);
    }
  }
}

TEST_CASE("adjoints of halves are summed in floats") {
  const Mapping kernel = mapping({}, [](Span<const float> x, Span<float> y) {
    const Half each(x[0]);
    for_(0, UInt(x[1]), [&](UInt i) { y[i] = Float(each * 2); });
  });
  CHECK(gradient_of(kernel, Groups(1), {1, 4096}, Floats(4096, 0x1p-30F))[0] == 0x1p-17F);
}

}  // namespace
