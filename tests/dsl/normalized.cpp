#include <limits>

#include "helpers.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

namespace {

/// Compares with Vulkan's formulas. `one` is the integer that stands for 1.
template <class T>
void check_conversions(float lowest, int one) {
  Floats inputs{-0.0F, 1e-30F, 1.5F, -1.5F, HUGE_VALF, -HUGE_VALF, std::numeric_limits<float>::quiet_NaN(), 0.5F};
  for (int i = -one - 1; i <= one; i += 1 + one / 256) {
    const float tie = (static_cast<float>(i) + 0.5F) / static_cast<float>(one);
    inputs.insert(inputs.end(), {static_cast<float>(i) / static_cast<float>(one), std::nextafter(tie, -2.0F), tie,
                                 std::nextafter(tie, 2.0F)});
  }
  const Kernel kernel({.workgroup = {64}}, [](Span<vec4> floats, Span<vec<T, 4>> stored, Span<T> scalars) {
    const UInt i = global_id().x;
    return_if(i >= floats.size());
    stored[i] = cast<T>(floats[i]);
    floats[i] = Vec4(stored[i]);
    if_(i == 0, [&] {
      floats[0].x = Float(scalars[0]);
      scalars[0] = 1.0;
    });
  });
  Buffer<float> floats(device(), inputs);
  Buffer<T> stored(device(), inputs.size());
  Buffer scalars(device(), std::vector<T>{T{static_cast<decltype(T::bits)>(-one - 1)}});
  auto quads = stored.template as<vec<T, 4>>();
  device().run(kernel, Threads(quads.size()), floats.as<vec4>(), quads, scalars);

  const std::vector<T> got = stored.download();
  const Floats back = floats.download();
  for (size_t i = 1; i < inputs.size(); ++i) {
    const float clamped = std::isnan(inputs[i]) ? 0 : std::fmin(std::fmax(inputs[i], lowest), 1.0F);
    const float bits = std::nearbyint(clamped * static_cast<float>(one));
    const float fraction = bits / static_cast<float>(one);
    if (got[i].bits == bits && T::nearest(inputs[i]).bits == bits && float{got[i]} == fraction &&
        std::abs(back[i] - fraction) < 3e-7F)
      continue;
    FAIL(inputs[i] << " gives " << +got[i].bits << " on the device and " << +T::nearest(inputs[i]).bits
                   << " on the host, and reads as " << back[i]);
  }
  CHECK(back[0] == lowest);
  CHECK(scalars.download()[0].bits == one);
}

}  // namespace

TEST_CASE("unorm and snorm convert alike on the host and on the device") {
  check_conversions<unorm8>(0, 255);
  check_conversions<snorm8>(-1, 127);
  check_conversions<unorm16>(0, 65535);
  check_conversions<snorm16>(-1, 32767);
  static_assert(unorm8{.bits = 255} == unorm8::nearest(1) && float{snorm8{-128}} == -1);
}
