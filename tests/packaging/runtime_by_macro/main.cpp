#define VOLK_IMPLEMENTATION
#include <volk.h>

#include <spvdsl/profile_trace.hpp>
#include <spvdsl/tuner.hpp>

int main() {
  using namespace spvdsl;
  const Device gpu;
  Buffer numbers(gpu, std::vector{1, 2, 3});
  const Kernel twice({}, [](Span<int> v) { v[global_id().x] *= 2; });
  const Candidate only{"only", [&](Stream& stream) { stream.run(twice, Groups(3), numbers); }};
  tune(gpu, "twice", {only}, {.runs = 1});
  if (trace_json({}).find("traceEvents") == std::string::npos) return 1;
  // This file has no back end of its own, and finds each of these in the runtime's.
  const Kernel<void(Span<int>)> again(specialized(twice.module(), {}));
  if (again.spirv(Target::vulkan(1, 3)).empty() || again.module().dump().empty()) return 1;
  gpu.run(again, Groups(3), numbers);
  const bool our_volk_is_untouched = vkCreateInstance == nullptr;
  return numbers.download() == std::vector{2, 4, 6} && our_volk_is_untouched ? 0 : 1;
}
