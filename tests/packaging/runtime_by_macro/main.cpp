#define VOLK_IMPLEMENTATION
#include <volk.h>

#include <spvdsl/runtime.hpp>

int main() {
  using namespace spvdsl;
  const Device gpu;
  Buffer numbers(gpu, std::vector{1, 2, 3});
  gpu.run(Kernel({}, [](Span<int> v) { v[global_id().x] *= 2; }), Groups(3), numbers);
  const bool our_volk_is_untouched = vkCreateInstance == nullptr;
  return numbers.download() == std::vector{2, 4, 6} && our_volk_is_untouched ? 0 : 1;
}
