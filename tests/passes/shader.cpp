#include "passes/shader.hpp"

#include "spvdsl/passes/lower/matrix/emulated_subgroups.hpp"
#include "spvdsl/passes/pipeline.hpp"
#include "spvdsl/runtime.hpp"
#include "support/device.hpp"

namespace spvdsl::test {

namespace {

/// The code that a device with these subgroups would get, made to run on any other.
Module lowered_and_emulated(const Module& module, Subgroups subgroups) {
  using enum Exchange;
  Target target = Target::vulkan(1, 3).lowering("all");
  target.subgroup_size = subgroups.size;
  target.full_subgroups = subgroups.exchange != no_full_subgroups;
  if (subgroups.exchange == no_room || subgroups.exchange == no_shuffles_or_room) target.max_shared_bytes = 1;
  if (subgroups.exchange >= no_shuffles) target.features = target.features - Features{Feature::subgroup_shuffle};
  const Module lowered = lowered_for(target, module);
  return Module(detail::passes::emulate_subgroups(*lowered.ir(), subgroups.size));
}

}  // namespace

Shader& Shader::define(const std::string& name, const std::string& text) {
  defines_ += "#define " + name + " " + text + "\n";
  return *this;
}

Module Shader::compile() const {
  std::string source = "#version 460\n";
  for (const char* extension : {"EXT_shader_explicit_arithmetic_types",
                                "KHR_memory_scope_semantics",
                                "KHR_shader_subgroup_arithmetic",
                                "KHR_cooperative_matrix",
                                "NV_cooperative_matrix2",
                                "NV_cooperative_vector",
                                "ARM_tensors",
                                "ARM_tensors_bfloat16",
                                "EXT_bfloat16",
                                "EXT_float_e4m3",
                                "EXT_float_e5m2",
                                "EXT_float_e2m1",
                                "EXT_float_e2m3",
                                "EXT_float_e3m2",
                                "EXT_float_ue8m0",
                                "EXT_float_mxint8",
                                "EXT_long_vector",
                                "EXT_integer_dot_product",
                                "EXT_buffer_reference2",
                                "EXT_expect_assume",
                                "EXT_scalar_block_layout",
                                "EXT_shader_atomic_float",
                                "EXT_shader_atomic_float2"}) {
    source.append("#extension GL_").append(extension).append(" : require\n");
  }
  source += "#define SUBGROUP " +
            std::to_string(emulated_.size != 0 ? emulated_.size : device().target().subgroup_size) + "\n";
  return glsl::compile(source + text());
}

std::vector<Memory> Shader::run(Route route, std::vector<Memory> buffers, unsigned groups, RunOptions options) const {
  Module module = compile();
  if (route == Route::lowered) options.lowering = Lowering::always;
  if (route == Route::portable) module = lowered_for(Target::vulkan(1, 3).lowering("all"), module);
  if (route == Route::dotted) module = lowered_for(dotted_target(), module);
  if (route == Route::for_device) {
    Target target = device().target();
    target.features = target.features - options.masked;
    module = lowered_for(target, module);
  }
  if (route == Route::emulated) module = lowered_and_emulated(module, emulated_);
  // Checks come before lowering, so a module that is lowered already cannot get them.
  if (route >= Route::portable) options.checked = false;
  std::vector<Buffer<std::byte>> on_device;
  on_device.reserve(buffers.size());
  std::vector<Argument> arguments;
  for (const Memory& memory : buffers) {
    const auto binding = static_cast<int>(arguments.size());
    arguments.emplace_back(binding, on_device.emplace_back(device(), memory.bytes));
    trust_layouts(on_device.back());
  }
  device().run(module, options, Groups(groups), arguments);
  for (size_t i = 0; i < buffers.size(); ++i) buffers[i].bytes = on_device[i].download();
  return buffers;
}

Target dotted_target() {
  Target target = Target::vulkan(1, 3).lowering("cooperative-matrix");
  target.accelerated_integer_dot = true;
  return target;
}

Module lowered_for(const Target& target, const Module& module) {
  const EmitOptions options;
  const detail::LaunchNeeds launch;
  detail::passes::Compilation work(*module.ir(), target, options, launch);
  detail::passes::lower(work);
  return Module(std::move(work.edit()));
}

int count_of(const std::vector<uint32_t>& words, uint32_t opcode) {
  int count = 0;
  for (size_t at = 5; at < words.size(); at += words[at] >> 16U) count += (words[at] & 0xffffU) == opcode ? 1 : 0;
  return count;
}

Features features_of(std::initializer_list<const char*> families) {
  Target rest;
  for (const char* family : families) rest = rest.lowering(family);
  return Features::all() - rest.features;
}

std::string listed(const std::vector<int>& numbers) {
  std::string text;
  for (const int number : numbers) text.append(text.empty() ? "" : ", ") += std::to_string(number);
  return text;
}

}  // namespace spvdsl::test
