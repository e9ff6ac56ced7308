#include "windows_macros.hpp"
// Our headers must survive those macros.
#include <spvdsl/spvdsl.hpp>

spvdsl::Module traced_saxpy() {
  using namespace spvdsl;
  const Kernel saxpy({.workgroup = {256}}, [](Float a, Span<const float> x, Span<float> y) {
    UInt i = global_id().x;
    if_(i < y.size(), [&] { y[i] += a * x[i]; });
  });
  return saxpy.module();
}
