#include "spvdsl/runtime/internal/execution_modes.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <string>

#include "spvdsl/spirv/emit/section.hpp"
#include "spvdsl/spirv/instructions.hpp"

namespace spvdsl::detail::runtime {

struct FloatControl {
  spv::ExecutionMode mode;
  spv::Capability capability;
  /// The mode that conflicts with this one.
  spv::ExecutionMode opposite;
  /// Vulkan's properties: their name without the width, and those for 16, 32 and 64 bits.
  const char* property;
  VkBool32 VkPhysicalDeviceFloatControlsProperties::* widths[3];
  /// The property that says which widths may differ in this control; null if all may.
  VkShaderFloatControlsIndependence VkPhysicalDeviceFloatControlsProperties::* independence;
};

#define SPVDSL_FLOAT_CONTROL(name, opposite, independence)                                                 \
  FloatControl {                                                                                           \
    spv::ExecutionMode##name, spv::Capability##name, spv::ExecutionMode##opposite, "shader" #name "Float", \
        {&VkPhysicalDeviceFloatControlsProperties::shader##name##Float16,                                  \
         &VkPhysicalDeviceFloatControlsProperties::shader##name##Float32,                                  \
         &VkPhysicalDeviceFloatControlsProperties::shader##name##Float64},                                 \
        independence                                                                                       \
  }
inline constexpr auto denormal_independence = &VkPhysicalDeviceFloatControlsProperties::denormBehaviorIndependence;
inline constexpr auto rounding_independence = &VkPhysicalDeviceFloatControlsProperties::roundingModeIndependence;
inline constexpr FloatControl float_controls[] = {
    SPVDSL_FLOAT_CONTROL(DenormPreserve, DenormFlushToZero, denormal_independence),
    SPVDSL_FLOAT_CONTROL(DenormFlushToZero, DenormPreserve, denormal_independence),
    SPVDSL_FLOAT_CONTROL(RoundingModeRTE, RoundingModeRTZ, rounding_independence),
    SPVDSL_FLOAT_CONTROL(RoundingModeRTZ, RoundingModeRTE, rounding_independence),
    SPVDSL_FLOAT_CONTROL(SignedZeroInfNanPreserve, Max, nullptr)};
#undef SPVDSL_FLOAT_CONTROL

class ModeEditor {
 public:
  explicit ModeEditor(std::vector<uint32_t>& words) : words_(words) {
    read_instructions(words, [&](InstructionReader in) {
      if (in.op() == spv::OpEntryPoint) {
        in.word();
        entry_ = in.word();
      } else if (in.op() == spv::OpExecutionMode) {
        in.word();
        const auto mode = in.enumerant<spv::ExecutionMode>();
        modes_.emplace(mode, in.done() ? 0 : in.word());
      } else if (in.op() == spv::OpExecutionModeId) {
        in.word();
        if (in.enumerant<spv::ExecutionMode>() != spv::ExecutionModeFPFastMathDefault) return;
        in.word();
        fast_math_defaults_[in.word()] = 0;
      } else if (in.op() == spv::OpConstant) {
        in.word();
        const auto flags = fast_math_defaults_.find(in.word());
        if (flags != fast_math_defaults_.end()) flags->second = in.word();
      } else if (in.op() == spv::OpTypeFloat) {
        in.word();
        if (const uint32_t width = in.word(); in.done()) float_widths_.insert(width);
      }
    });
  }

  const std::set<uint32_t>& float_widths() const { return float_widths_; }
  /// `operand` is 0 for a mode without one.
  bool has(spv::ExecutionMode mode, uint32_t operand) const { return modes_.contains({mode, operand}); }

  bool has_fast_math_defaults() const { return !fast_math_defaults_.empty(); }
  bool defaults_drop_special_values() const {
    const uint32_t dropping =
        spv::FPFastMathModeNotNaNMask | spv::FPFastMathModeNotInfMask | spv::FPFastMathModeNSZMask;
    return std::ranges::any_of(fast_math_defaults_, [&](const auto& each) { return (each.second & dropping) != 0; });
  }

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
  /// The flags of each FPFastMathDefault mode, by the id of their constant.
  std::map<uint32_t, uint32_t> fast_math_defaults_;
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

/// Another width that has the control, where the device cannot set the two apart. 0 if there is none.
inline uint32_t width_tied_to(uint32_t width, const FloatControl& control, const ModeEditor& module,
                              const PhysicalDevice& device) {
  if (control.independence == nullptr) return 0;
  const VkShaderFloatControlsIndependence independence = device.float_controls.*control.independence;
  if (independence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL) return 0;
  for (const uint32_t other : {16U, 32U, 64U}) {
    const bool tied = independence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE || (width != 32 && other != 32);
    if (tied && other != width && module.has(control.mode, other)) return other;
  }
  return 0;
}

inline void apply_float_control(ModeEditor& module, const FloatControl& control, bool is_asked_for,
                                const char* extension, const PhysicalDevice& device) {
  for (const uint32_t width : {16U, 32U, 64U}) {
    const bool is_used = module.float_widths().contains(width);
    const bool has_opposite = module.has(control.opposite, width);
    if (is_asked_for && is_used && has_opposite) throw Error("the float controls contradict the kernel's own");
    const uint32_t tied = width_tied_to(width, control, module, device);
    if (tied != 0 && has_opposite) {
      const char* limit = control.independence == denormal_independence ? "denormBehavior" : "roundingMode";
      throw Error("the kernel has opposite float controls for " + std::to_string(tied) + " and " +
                  std::to_string(width) + " bits, which " + limit + "Independence forbids on " + device.info.name);
    }
    if (is_used && (is_asked_for || tied != 0)) module.add(control.mode, width, control.capability, extension);
    if (module.has(control.mode, width) && device.float_controls.*control.widths[width / 32] == VK_FALSE) {
      throw Error("the kernel needs " + (control.property + std::to_string(width)) + ", which is not available on " +
                  device.info.name);
    }
  }
}

void add_execution_modes(PipelineSource& source, FloatControls floats, const PhysicalDevice& device) {
  ModeEditor module(source.words);
  if (source.needs.has(Feature::indexing_64bit)) {
    module.add(spv::ExecutionModeShader64BitIndexingEXT, 0, spv::CapabilityShader64BitIndexingEXT,
               "SPV_EXT_shader_64bit_indexing");
  }
  // A module that uses float controls 2 already says what happens to special values, and may not have the older mode as
  // well.
  if (module.has_fast_math_defaults() && std::exchange(floats.special_values, false) &&
      module.defaults_drop_special_values()) {
    throw Error("the float controls contradict the kernel's own");
  }
  const char* extension = source.words[1] < 0x10400 ? "SPV_KHR_float_controls" : nullptr;
  for (const FloatControl& control : float_controls) {
    apply_float_control(module, control, asks_for(floats, control.mode), extension, device);
  }
}

}  // namespace spvdsl::detail::runtime
