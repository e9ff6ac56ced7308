#include "random/ways.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "random/types.hpp"
#include "spvdsl/compiler/compile_for_launch.hpp"
#include "spvdsl/glsl.hpp"
#include "spvdsl/ir/core/verify.hpp"
#include "spvdsl/passes/optimize/expand.hpp"
#include "spvdsl/passes/optimize/simplify.hpp"
#include "spvdsl/runtime.hpp"
#include "spvdsl/spirv/reflect.hpp"
#include "support/paths.hpp"
#include "support/process.hpp"
#include "support/round_trip.hpp"

namespace spvdsl::test::random {
namespace {

using Words = std::vector<uint32_t>;

Words compiled_by_glslc(const std::string& source) {
  const ProcessResult result = run_process(
      {spirv_tools_dir() / "glslc", "-fshader-stage=compute", "--target-env=vulkan1.2", "-DPEER", "-", "-o", "-"},
      {.input = source});
  if (result.status != 0) throw std::runtime_error(result.err);
  Words words(result.out.size() / sizeof(uint32_t));
  std::memcpy(words.data(), result.out.data(), words.size() * sizeof(uint32_t));
  return words;
}

Words lane_inputs() {
  Dice dice(0);
  Words words(size_t{4} * lanes);
  for (uint32_t& word : words) {
    word = dice.any<uint32_t>(
        {dice.below(4), dice.below(9), ~dice.below(3), 1U << 31, static_cast<uint32_t>(dice.bits())});
  }
  words.resize(words.size() + 4);
  return words;
}

Words hashes_from(const Device& device, const AnyKernel& kernel, Batch programs, RunOptions options = {}) {
  // A compiler may drop the constants and the buffers that nothing uses.
  const auto interface = device.reflect(kernel);
  std::erase_if(options.specialize, [&](const SpecValue& given) {
    return std::ranges::count(interface->spec_constants, given.id(), &Reflection::SpecConstant::id) == 0;
  });
  Buffer<uint32_t> inputs(device, lane_inputs()), hashes(device, programs.size() * lanes);
  Buffer<std::byte> buffers[] = {inputs.as<std::byte>(), hashes.as<std::byte>(), {device, scratch_bytes}};
  std::vector<Argument> arguments;
  for (int i = 0; i < 3; ++i) {
    if (std::ranges::count(interface->bindings, i, &Reflection::Binding::binding) != 0)
      arguments.emplace_back(i, buffers[i]);
  }
  device.run(kernel, options, Groups(1), arguments);
  return hashes.download();
}

/// With its calls inlined and its counted loops unrolled. Each pass meets the phis that the one before it left.
Module expanded(const Module& source) {
  using namespace detail;
  ir::Module module = *source.ir();
  const auto all = [&](spv::Op op) {
    std::vector<ir::Value> found;
    for (const ir::FunctionId function : module.reachable_functions()) {
      module.walk(module[function].body, [&](ir::Value id) {
        if (module[id].op() == op) found.push_back(id);
      });
    }
    return found;
  };
  const auto simplify = [&] {
    ir::verify(module);
    passes::promote_variables(module);
    ir::verify(module);
    passes::number_values(module);
    ir::verify(module);
    passes::remove_dead_code(module);
  };
  passes::promote_variables(module);
  passes::inline_calls(module, all(spv::OpFunctionCall));
  simplify();
  passes::unroll_loops(module, all(spv::OpLoopMerge), 2000);
  simplify();
  return Module(std::move(module));
}

std::vector<SpecValue> constants_of(Batch programs) {
  std::vector<SpecValue> constants;
  for (const Program& each : programs) constants.insert(constants.end(), each.constants.begin(), each.constants.end());
  return constants;
}

uint64_t number_of(Batch programs) { return programs.front().seed / batch_size; }

Target target_for(Batch programs) { return Target::vulkan(1, 1 + (number_of(programs) / 2 % 2)); }

Words by_glslc(const Device& device, Batch programs) {
  return hashes_from(device, Precompiled(compiled_by_glslc(shader_of(programs))), programs);
}

/// The driver specialises this one, and we the others.
Words unoptimized(const Device& device, Batch programs) {
  const Words words = glsl::compile(shader_of(programs)).spirv(target_for(programs));
  return hashes_from(device, Precompiled(words), programs, {.specialize = constants_of(programs)});
}

Words specialized(const Device& device, const Module& module, Batch programs, bool optimize) {
  const Words words = module.spirv(target_for(programs), {.optimize = optimize, .specialize = constants_of(programs)});
  return hashes_from(device, Precompiled(words), programs);
}

Words optimized(const Device& device, Batch programs) {
  return specialized(device, glsl::compile(shader_of(programs)), programs, true);
}

/// Specialising copies the module, and so takes its phis through a Rewriter.
Words inlined(const Device& device, Batch programs) {
  const Module with_phis = expanded(glsl::compile(shader_of(programs)));
  if (const std::string fault = round_trip_fault(with_phis); !fault.empty()) throw std::runtime_error(fault);
  return specialized(device, with_phis, programs, false);
}

Words lowered(const Device& device, Batch programs) {
  const std::vector<std::vector<const char*>> choices = {
      {"optional"},       {"float16", "int8", "int16"}, {"narrow-storage", "int64"}, {"float16"},
      {"int16", "int64"}, {"int8", "narrow-storage"},   {"int16", "narrow-storage"}};
  Target target = target_for(programs);
  for (const char* family : choices[number_of(programs) % choices.size()]) target = target.lowering(family);
  const Module module = glsl::compile(shader_of(programs));
  const EmitOptions options{.optimize = number_of(programs) % 2 == 0, .specialize = constants_of(programs)};
  // Lowering asks for the values of some constants, so those that are not given are fixed too.
  const Words words = detail::compile_for_launch(*module.ir(), target, options, {.fix_all_constants = true}).words;
  return hashes_from(device, Precompiled(words), programs);
}

Words launched(const Device& device, Batch programs, bool checked) {
  const Spelling spelling{.hides_lengths = checked, .has_doubles = device.target().features.has(Feature::float64)};
  return hashes_from(device, glsl::compile(shader_of(programs, spelling)), programs,
                     {.specialize = constants_of(programs), .checked = checked});
}

}  // namespace

std::vector<Way> ways_to_compile(const Device& device) {
  return {{"glslc", std::bind_front(by_glslc, device)},
          {"-O0", std::bind_front(unoptimized, device)},
          {"-O", std::bind_front(optimized, device)},
          {"expanded", std::bind_front(inlined, device)}};
}

std::vector<Way> ways_to_launch(const Device& device) {
  return {{"unchecked", [=](Batch programs) { return launched(device, programs, false); }},
          {"checked", [=](Batch programs) { return launched(device, programs, true); }},
          {"lowered", std::bind_front(lowered, device)}};
}

Way on_another_driver(const Device& device) {
  return {"other driver", [=](Batch programs) { return launched(device, programs, number_of(programs) / 2 % 2 == 1); }};
}

}  // namespace spvdsl::test::random
