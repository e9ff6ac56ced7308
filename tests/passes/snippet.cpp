#include "passes/snippet.hpp"

#include <catch2/catch_test_macros.hpp>

#include "spvdsl/ir/text/parse.hpp"
#include "spvdsl/passes/optimize/simplify.hpp"
#include "spvdsl/runtime.hpp"
#include "support/device.hpp"
#include "support/round_trip.hpp"
#include "support/spirv_tools.hpp"

namespace spvdsl::test {

using namespace detail;

Snippet::Snippet(const std::string& body, const std::string& before)
    : module(ir::parse(R"(
        struct $Words "Words", block 1 {
          runtime_array<uint, stride 4> "words", offset 0
        }
        global %buffer: pointer<$Words, StorageBuffer> = Variable [DescriptorSet #0] [Binding #0]
        global %index: pointer<uint, Input> = Variable [BuiltIn #29]
        workgroup_size 0, 8u
        )" + before + R"(
        function @main "main" (): void {
          %x: uint = Load %index [name "given"]
          %words: pointer<runtime_array<uint, stride 4>, StorageBuffer> = AccessChain %buffer, 0u [name "given"]
          %out: pointer<uint, StorageBuffer> = AccessChain %words, %x [name "given"]
        )" + body + "\n}")) {}

Snippet& Snippet::simplified() {
  return after(passes::promote_variables).after(passes::number_values).after(passes::remove_dead_code);
}

std::vector<ir::Value> Snippet::all(spv::Op op) const {
  std::vector<ir::Value> found;
  for (const ir::FunctionId function : module.reachable_functions()) {
    module.walk(module[function].body, [&](ir::Value id) {
      if (module[id].op() == op && module[module.details(id).name] != "given") found.push_back(id);
    });
  }
  return found;
}

void Snippet::gives(uint32_t (*expected)(uint32_t)) const {
  const Module kernel{ir::Module(module)};
  INFO(kernel.dump());
  REQUIRE(round_trip_fault(kernel).empty());
  require_valid(kernel.spirv(Target::vulkan(1, 0)));
  require_valid(kernel.spirv(Target::vulkan(1, 3), {.debug_info = true}));
  std::vector<uint32_t> wanted;
  for (uint32_t x = 0; x < invocations; ++x) wanted.push_back(expected(x));
  Buffer results(device(), std::vector<uint32_t>(invocations));
  device().run(Precompiled(kernel.spirv(Target::vulkan(1, 1))), Groups(1), {{0, results}});
  REQUIRE(results.download() == wanted);
}

}  // namespace spvdsl::test
