#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "spvdsl/config.hpp"
#include "spvdsl/feature.hpp"

namespace spvdsl {

/// How the bits of a matrix or vector element are read. The numbers are VkComponentTypeKHR's.
enum class Component : uint32_t {
  float16 = 0,
  float32 = 1,
  float64 = 2,
  int8 = 3,
  int16 = 4,
  int32 = 5,
  int64 = 6,
  uint8 = 7,
  uint16 = 8,
  uint32 = 9,
  uint64 = 10,
  bfloat16 = 1000141000,
  int8_packed = 1000491000,
  uint8_packed = 1000491001,
  e4m3 = 1000491002,
  e5m2 = 1000491003,
};

/// One cooperative matrix multiply-add that a device runs natively.
struct MatrixSupport {
  uint32_t m = 0, n = 0, k = 0;
  Component a{}, b{}, c{}, result{};
  bool saturating = false;
  /// Any multiples of m, n and k will do, up to Target::max_flexible_dimension.
  bool flexible = false;
  /// The workgroup size that an entry of workgroup scope is for; 0 for subgroup scope.
  uint32_t workgroup_invocations = 0;
};

/// One cooperative vector multiply that a device runs natively.
struct VectorSupport {
  Component input{}, input_interpretation{}, matrix{}, bias{}, result{};
  bool transpose = false;
};

/// What a device can promise of a subgroup after a branch, beyond Vulkan's rule for whole workgroups.
enum class Reconvergence : uint8_t { none, subgroup_uniform, maximal };

/// What a module is compiled for. What a kernel needs and `features` lacks is lowered, or else is an error.
/// An empty list or a limit of 0 stands for "no restriction".
struct Target {
  /// The module is SPIR-V 1.`spirv_minor`.
  uint32_t spirv_minor = 0;
  Features features = Features::all();
  /// The size that the pipeline will be made with; 0 where it is not known, and lowered code then works at any size.
  uint32_t subgroup_size = 0;
  std::vector<MatrixSupport> matrices{};
  uint32_t max_flexible_dimension = 0;
  std::vector<VectorSupport> vectors{};
  uint32_t max_cooperative_vector_length = 0;
  bool trains_in_float16 = true;
  bool trains_in_float32 = true;
  uint32_t max_long_vector_length = 0;
  uint32_t max_tensor_rank = 0;
  uint32_t max_tensor_access_length = 0;
  uint32_t max_tensor_access_bytes = 0;
  /// False in a device's target, whose modules may meet another subgroup size: lowered code then works at any.
  bool subgroup_size_is_certain = true;
  /// What lowered matrices ask for, so that invocations that took different branches meet again before a shuffle.
  Reconvergence reconvergence = Reconvergence::none;
  /// Whether `shaderFloatControls2` is turned on. A C++ kernel then states its FloatRules with that extension.
  bool float_controls2 = false;
  /// Failing that, the widths of float for which the module can ask to keep NaN, infinity and -0: any of 16 | 32 | 64.
  uint32_t special_value_widths = 0;
  /// Whether a pipeline can be promised full subgroups. If not, lowered matrices emulate theirs in the workgroup.
  bool full_subgroups = true;
  /// The shared memory that lowered code must fit in. 0 stands for the 16 KiB of every device.
  uint32_t max_shared_bytes = 0;
  /// False for a driver that cannot hold long unrolled code. No loop then asks to be unrolled.
  bool unrolls_loops = true;
  /// Whether the device says that its dot products of packed bytes are fast. Lowered matrices of bytes then use them.
  bool accelerated_integer_dot = false;
  /// Where `subgroup_size` is not certain, the least that it may be. 0 stands for 4.
  uint32_t min_subgroup_size = 0;

  /// The newest SPIR-V of a Vulkan version, with every feature, so that nothing is lowered unasked.
  static SPVDSL_INLINE Target vulkan(uint32_t major_version, uint32_t minor_version);

  /// The names that lowering() takes, besides "all" and "optional".
  static SPVDSL_INLINE std::vector<std::string_view> families();
  /// This target without the features of one family, so that they are lowered. "all" stands for the extensions'
  /// families, and "optional" for those and the narrow types, wide integers and subgroup operations. Throws on another
  /// name.
  SPVDSL_INLINE Target lowering(std::string_view family) const;
};

}  // namespace spvdsl

#ifndef SPVDSL_COMPILED
#include "spvdsl/ir/ops/target.ipp"
#endif
