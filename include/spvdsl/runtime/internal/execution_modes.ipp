#include "spvdsl/runtime/internal/execution_modes.hpp"

#include <set>
#include <string>

#include "spvdsl/spirv/instruction_reader.hpp"
#include "spvdsl/spirv/section.hpp"

namespace spvdsl::detail::runtime {

struct FloatControl {
  spv::ExecutionMode mode;
  spv::Capability capability;
  /// The one that a module may not have as well.
  spv::ExecutionMode opposite;
  /// Vulkan's properties: their name without the width, and those for 16, 32 and 64 bits.
  const char* property;
  VkBool32 VkPhysicalDeviceFloatControlsProperties::* widths[3];
};

#define SPVDSL_FLOAT_CONTROL(name, opposite)                                                                 \
  FloatControl {                                                                                             \
    spv::ExecutionMode##name, spv::Capability##name, spv::ExecutionMode##opposite, "shader" #name "Float", { \
      &VkPhysicalDeviceFloatControlsProperties::shader##name##Float16,                                       \
          &VkPhysicalDeviceFloatControlsProperties::shader##name##Float32,                                   \
          &VkPhysicalDeviceFloatControlsProperties::shader##name##Float64                                    \
    }                                                                                                        \
  }
inline constexpr FloatControl float_controls[] = {
    SPVDSL_FLOAT_CONTROL(DenormPreserve, DenormFlushToZero), SPVDSL_FLOAT_CONTROL(DenormFlushToZero, DenormPreserve),
    SPVDSL_FLOAT_CONTROL(RoundingModeRTE, RoundingModeRTZ), SPVDSL_FLOAT_CONTROL(RoundingModeRTZ, RoundingModeRTE),
    SPVDSL_FLOAT_CONTROL(SignedZeroInfNanPreserve, Max)};
#undef SPVDSL_FLOAT_CONTROL

class ModeEditor {
 public:
  explicit ModeEditor(std::vector<uint32_t>& words) : words_(words) {
    spirv::read_instructions(words, [&](spirv::InstructionReader in) {
      if (in.op() == spv::OpEntryPoint) {
        in.word();
        entry_ = in.word();
      } else if (in.op() == spv::OpExecutionMode) {
        in.word();
        const auto mode = in.enumerant<spv::ExecutionMode>();
        modes_.emplace(mode, in.done() ? 0 : in.word());
      } else if (in.op() == spv::OpTypeFloat) {
        in.word();
        if (const uint32_t width = in.word(); in.done()) float_widths_.insert(width);
      }
    });
  }

  const std::set<uint32_t>& float_widths() const { return float_widths_; }
  /// `operand` is 0 for a mode without one.
  bool has(spv::ExecutionMode mode, uint32_t operand) const { return modes_.contains({mode, operand}); }

  void add(spv::ExecutionMode mode, uint32_t operand, spv::Capability capability, const char* extension) {
    if (!modes_.emplace(mode, operand).second) return;
    const uint32_t operands[] = {entry_, mode, operand};
    spirv::Section declared, set;
    declared.add(spv::OpCapability, {uint32_t{capability}});
    if (extension != nullptr) declared.add_with_text(spv::OpExtension, {}, extension);
    set.add(spv::OpExecutionMode, {operands, operand == 0 ? 2U : 3U});
    insert_after_last(spv::OpEntryPoint, set);
    insert_after_last(spv::OpCapability, declared);
  }

 private:
  void insert_after_last(spv::Op op, const spirv::Section& section) {
    size_t after = 5;
    for (size_t at = after; at < words_.size(); at += words_[at] >> spv::WordCountShift) {
      if ((words_[at] & spv::OpCodeMask) == op) after = at + (words_[at] >> spv::WordCountShift);
    }
    words_.insert(words_.begin() + static_cast<ptrdiff_t>(after), section.words.begin(), section.words.end());
  }

  std::vector<uint32_t>& words_;
  uint32_t entry_ = 0;
  std::set<std::pair<spv::ExecutionMode, uint32_t>> modes_;
  std::set<uint32_t> float_widths_;
};

inline bool asks_for(const FloatControls& floats, spv::ExecutionMode mode) {
  switch (mode) {
    case spv::ExecutionModeDenormPreserve: return floats.denormals == Denormals::preserve;
    case spv::ExecutionModeDenormFlushToZero: return floats.denormals == Denormals::flush;
    case spv::ExecutionModeRoundingModeRTE: return floats.rounding == Rounding::nearest_even;
    case spv::ExecutionModeRoundingModeRTZ: return floats.rounding == Rounding::toward_zero;
    default: return floats.special_values;
  }
}

void add_execution_modes(PipelineSource& source, const FloatControls& floats, const PhysicalDevice& device) {
  ModeEditor module(source.words);
  if (source.needs.has(Feature::indexing_64bit)) {
    module.add(spv::ExecutionModeShader64BitIndexingEXT, 0, spv::CapabilityShader64BitIndexingEXT,
               "SPV_EXT_shader_64bit_indexing");
  }
  const char* extension = source.words[1] < 0x10400 ? "SPV_KHR_float_controls" : nullptr;
  for (const FloatControl& control : float_controls) {
    for (const uint32_t width : {16U, 32U, 64U}) {
      if (asks_for(floats, control.mode) && module.float_widths().contains(width)) {
        if (module.has(control.opposite, width)) throw Error("the float controls contradict the kernel's own");
        module.add(control.mode, width, control.capability, extension);
      }
      if (module.has(control.mode, width) && device.float_controls.*control.widths[width / 32] == VK_FALSE) {
        throw Error("the kernel needs " + (control.property + std::to_string(width)) + ", which is not available on " +
                    device.info.name);
      }
    }
  }
}

}  // namespace spvdsl::detail::runtime
