#include "validator.hpp"

#include <spirv-tools/libspirv.h>

#include <array>
#include <memory>

namespace spvdsl::fuzz {

std::string validation_errors(const detail::Compiled& module) {
  static const std::array by_minor_version = {spvContextCreate(SPV_ENV_VULKAN_1_0),
                                              spvContextCreate(SPV_ENV_VULKAN_1_1),
                                              spvContextCreate(SPV_ENV_VULKAN_1_1),
                                              spvContextCreate(SPV_ENV_VULKAN_1_1),
                                              spvContextCreate(SPV_ENV_VULKAN_1_1_SPIRV_1_4),
                                              spvContextCreate(SPV_ENV_VULKAN_1_2),
                                              spvContextCreate(SPV_ENV_VULKAN_1_3)};
  const std::unique_ptr<spv_validator_options_t, decltype(&spvValidatorOptionsDestroy)> options(
      spvValidatorOptionsCreate(), spvValidatorOptionsDestroy);
  const Features& needs = module.needs;
  spvValidatorOptionsSetScalarBlockLayout(options.get(), needs.has(Feature::scalar_block_layout));
  spvValidatorOptionsSetWorkgroupScalarBlockLayout(options.get(), needs.has(Feature::workgroup_explicit_layout_scalar));
  spvValidatorOptionsSetUniformBufferStandardLayout(options.get(), needs.has(Feature::uniform_buffer_standard_layout));
  spvValidatorOptionsSetAllowLocalSizeId(options.get(), needs.has(Feature::local_size_id));
  spvValidatorOptionsSetFriendlyNames(options.get(), false);

  spv_const_binary_t binary{module.words.data(), module.words.size()};
  spv_diagnostic diagnostic = nullptr;
  const bool is_valid = spvValidateWithOptions(by_minor_version.at(module.words.at(1) >> 8 & 0xff), options.get(),
                                               &binary, &diagnostic) == SPV_SUCCESS;
  const std::string reason = diagnostic == nullptr ? "" : diagnostic->error;
  spvDiagnosticDestroy(diagnostic);
  return is_valid ? "" : "spirv-val: " + reason;
}

}  // namespace spvdsl::fuzz
