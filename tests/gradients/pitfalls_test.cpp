// Programs whose derivatives are easily wrong without a sign of it.
#include <cmath>

#include "gradients/agreement.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

namespace {

using Catch::Matchers::ContainsSubstring;

template <class F>
auto slope_of(const F& f) {
  return [f](Float at) { return std::get<1>(value_and_gradient(f, at)); };
}

Floats computed(const MappingBody& body, const Floats& x, size_t count) {
  Buffer<float> y(device(), count);
  device().run(mapping({}, body), Groups(1), Buffer(device(), x), y);
  return y.download();
}

TEST_CASE("a second derivative is right where the first is zero") {
  const auto body = [](Span<const float> x, Span<float> y) {
    const auto slope = slope_of([](Float t) {
      const Float error = exp(t) - 1;
      return error * error;
    });
    y[0] = slope_of(slope)(x[0]);
    y[1] = std::get<1>(value_and_tangent(slope, Dual(x[0], 1.0F)));
  };
  CHECK(computed(body, {0}, 2) == Floats{2, 2});
}

TEST_CASE("a NaN that the program discards stays out of its gradient") {
  const auto body = [](Span<const float> x, Span<float> y) {
    const Float missing = x[1];
    y[0] = slope_of([&](Float t) { return t + select(isnan(missing), 0, (t - missing) * (t - missing)); })(x[0]);
    y[1] = slope_of([&](Float t) {
      Float sum;
      for_(0, x.size(), [&](UInt k) {
        const Float term = dot(Vec2(t), Vec2(x[k]));
        continue_if(isnan(term));
        sum += term;
      });
      return sum;
    })(x[0]);
    y[2] = slope_of([&](Float t) {
      const Array<float> both{t * missing, t * 3};
      return Float(both[x.size() - 1]);
    })(x[0]);
    y[3] = slope_of([&](Float t) { return max(t * missing, t * 5); })(x[0]);
  };
  CHECK(computed(body, {2, NAN}, 4) == Floats{1, 4, 3, 5});
}

TEST_CASE("a subgroup operation in a loop's condition counts the invocations that then leave") {
  const Mapping kernel = mapping({.workgroup = {8}}, [](Span<const float> x, Span<float> y) {
    UInt pass, present;
    Float v = x[local_id().x];
    const auto goes_on = [&] {
      present = subgroup_add(UInt(1));
      return pass < local_id().x % 4;
    };
    while_(goes_on, [&] {
      v *= Float(present);
      pass += 1;
    });
    y[local_id().x] = v;
  });
  Buffer<float> y(device(), 8);
  device().run(kernel, Groups(1), Buffer(device(), Floats(8, 1)), y);
  CHECK(gradient_of(kernel, Groups(1), Floats(8, 1), Floats(8, 1)) == y.download());
}

TEST_CASE("a loop's end may take any number of steps to work out") {
  const auto body = [](Span<const float> x, Span<float> y) {
    UInt end = local_id().x;
    for (uint32_t steps = 0; steps < 36; ++steps) {
      end = steps % 2 == 0 ? end ^ 5 : end + 1;
      for_(0, end, [&](UInt k) { y[0] += x[k] * x[k]; });
    }
  };
  CHECK(refusal_of(body).empty());
}

TEST_CASE("code after a gradient may rely on a barrier within it") {
  const Mapping kernel = mapping({.workgroup = {2}}, [](Span<const float> x, Span<float> y) {
    Shared<float> table(2);
    const UInt i = local_id().x;
    table[i] = x[i];
    workgroup_barrier();
    table[i] = y[i] = slope_of([&](Float t) {
      Float sum;
      for_(0, x.size(), [&](UInt k) { sum += t * table[k]; });
      workgroup_barrier();
      return sum;
    })(x[0]);
  });
  Buffer<float> y(device(), 2);
  device().run(kernel, {.sanitize = true}, Groups(1), Buffer(device(), Floats{2, 3}), y);
  CHECK(y.download() == Floats{5, 5});
}

TEST_CASE("one value may have a derivative while another is constant") {
  const Device& gpu = device();
  const Kernel product({}, [](Float a, Float b, Span<float> y) { y[0] = a * b; });
  Buffer<float> by_a(gpu, 1);
  gpu.run(adjoint(product), Groups(1), Dual(2.0F, by_a), 3.0F, Dual(Buffer<float>(gpu, 1), Buffer(gpu, Floats{1})));
  CHECK(by_a.download() == Floats{3});
}

TEST_CASE("a derivative that would get lost on its way is refused") {
  using In = Span<const float>;
  using Out = Span<float>;
  CHECK_THAT(refusal_of([](In x, Out y) { y[0] = Float(bitcast<int32_t>(x[0])); }),
             ContainsSubstring("bits of another"));

  const auto captures = [](In x, Out y) {
    y[0] = custom_derivative([&](Float a) { return a * x[1]; }, [&](Float, Float da) { return da * x[1]; })(x[0]);
  };
  CHECK_THAT(refusal_of(captures), ContainsSubstring("captures a value"));

  const auto ruled = custom_derivative([](Float a) { return a * a; }, [](Float a, Float da) { return 2 * a * da; });
  CHECK_THAT(refusal_of([&](In x, Out y) { y[0] = pow(slope_of(ruled)(x[0]), 2.5); }),
             ContainsSubstring("a second time"));
  CHECK_THAT(refusal_of([&](In x, Out y) { y[0] = ruled(slope_of(ruled)(x[0])); }), ContainsSubstring("a second time"));
  const auto nested = custom_derivative(ruled, [&](Float a, Float da) { return ruled(a) * da; });
  CHECK(refusal_of([&](In x, Out y) { y[0] = ruled(nested(x[0])); }).empty());
}

TEST_CASE("a loss that reads what an earlier one stored is refused, unless that is detached") {
  const auto recurrent = [](bool detaches) {
    return Kernel({}, [&](Learned<float> w) {
      Array<float> state(4, 1.0F);
      for_(0, w.size(), [&](UInt k) {
        backward([&] {
          const Float next = state[k % 4] * w[k];
          state[(k + 1) % 4] = detaches ? detach(next) : next;
          return next;
        });
      });
    });
  };
  CHECK_THROWS_WITH(recurrent(false), ContainsSubstring("an earlier backward()"));
  CHECK_NOTHROW(recurrent(true));
}

TEST_CASE("the gradient check is misled neither by rounding nor by a pole nearby") {
  const Device& gpu = device();
  const auto passes = [&](const MappingBody& body, const Floats& x) {
    return static_cast<bool>(
        check_gradient(gpu, mapping({}, body), {.samples = 2}, Groups(1), Buffer(gpu, x), Buffer<float>(gpu, 1)));
  };
  CHECK_FALSE(passes([](Span<const float> x, Span<float> y) { y[0] = detach(x[0]) + 2000; }, {0.5F}));
  CHECK(passes([](Span<const float> x, Span<float> y) { y[0] = log(x[0]); }, {1e-5F}));
  // One huge error must not widen the tolerance unseen.
  const auto one_wrong = [](Span<const float> x, Span<float> y) {
    for_(0, x.size(), [&](UInt k) { y[0] += x[k]; });
    y[0] += with_derivative_of(Float(0), x[7] * 1e6);
  };
  CHECK_FALSE(passes(one_wrong, Floats(40)));
}

}  // namespace
