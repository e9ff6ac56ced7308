#include "kernel_file.hpp"

#include <cstdio>
#include <cstring>

#include "spvdsl/error.hpp"
#include "spvdsl/glsl.hpp"
#include "tools/common/files.hpp"
#include "tools/common/parsing.hpp"

namespace spvdsl::tool {

Loaded load_kernel(const KernelCommand& command) {
  std::string bytes;
  try {
    bytes = read_input(command.kernel);
  } catch (const Error& error) {
    throw Error(command.kernel + ": " + error.what());
  }
  if (bytes.starts_with("\x03\x02\x23\x07") || command.kernel.ends_with(".spv")) {
    if (bytes.empty() || bytes.size() % sizeof(uint32_t) != 0) throw Error(command.kernel + " is not whole SPIR-V");
    if (!command.defines.empty() || !command.lower.empty())
      throw Error("-D and --lower need GLSL, and the kernel is SPIR-V");
    std::vector<uint32_t> words(bytes.size() / sizeof(uint32_t));
    std::memcpy(words.data(), bytes.data(), bytes.size());
    return {Precompiled(words), true, {command.kernel}, [words] { return words; }};
  }
  glsl::Options options{.name = command.kernel, .include_dirs = command.include_dirs};
  const size_t dot = command.kernel.rfind('.');
  if (dot == std::string::npos || !glsl::is_stage_ending(command.kernel.substr(dot + 1)))
    options.stage = glsl::Stage::compute;
  for (const std::string& define : command.defines) {
    const auto [name, value] = name_and_value(define);
    options.defines.push_back({std::string(name), std::string(value)});
  }
  const glsl::Result<Module> result = glsl::try_compile(std::move(bytes), options);
  std::fputs(glsl::to_string(result.diagnostics).c_str(), stderr);
  if (!result.value) throw Error(command.kernel + " does not compile");
  return {*result.value, false, result.files, [module = *result.value] { return module.spirv(Target::vulkan(1, 4)); }};
}

SpecValue spec_value(const Reflection& kernel, const std::string& text) {
  const auto [name, value] = name_and_value(text);
  for (const Reflection::SpecConstant& constant : kernel.spec_constants) {
    if (name.empty() || (name != constant.name && name != std::to_string(constant.id))) continue;
    if (const std::optional<SpecValue> parsed = parse_value(constant.id, value)) return *parsed;
    throw Error("--spec " + text + ": the value must be a number, true or false");
  }
  throw Error("--spec " + text + ": the kernel has no such constant");
}

Features masked_by(const KernelCommand& command) {
  Target kept;
  for (const std::string& family : command.lower) kept = kept.lowering(family);
  return Features::all() - kept.features;
}

}  // namespace spvdsl::tool
