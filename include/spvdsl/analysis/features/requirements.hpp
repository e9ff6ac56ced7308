// Capabilities, extensions and device features, worked out from what is emitted.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "spvdsl/feature.hpp"
#include "spvdsl/ir/build/images.hpp"

namespace spvdsl::detail::analysis {

struct NeedRow;

/// The newest SPIR-V that something in a module asks for.
struct VersionNeed {
  uint32_t minor = 0;
  std::string cause;
  ir::Place place;
};

class Requirements {
 public:
  Requirements(const ir::Module& module, uint32_t spirv_minor, bool vulkan_memory_model)
      : module_(module), minor_(spirv_minor), vulkan_memory_model_(vulkan_memory_model) {}

  std::vector<spv::Capability> capabilities;
  std::vector<std::string_view> extensions;
  Features features;
  VersionNeed version;
  /// Of what is being emitted.
  ir::Place place;

  SPVDSL_INLINE bool has(spv::Capability capability) const;
  SPVDSL_INLINE void need(spv::Capability capability);
  SPVDSL_INLINE void need_extension(std::string_view name);
  SPVDSL_INLINE void need_version(uint32_t minor, std::string_view cause);
  /// For 8- and 16-bit types (ir::Contents) that are used for more than storage.
  SPVDSL_INLINE void need_arithmetic(unsigned contents);
  SPVDSL_INLINE void need_scope(uint32_t scope);

  SPVDSL_INLINE void note_type(ir::TypeId id);
  SPVDSL_INLINE void note_global(ir::Value variable);
  /// `contents` is what the types of its result and operands hold.
  SPVDSL_INLINE void note_instruction(ir::Value id, unsigned contents);
  /// An array of descriptors is indexed.
  SPVDSL_INLINE void note_descriptor_choice(ir::Value array, ir::Value index, bool non_uniform);
  SPVDSL_INLINE void note_decoration(spv::Decoration kind, uint32_t first_operand);
  SPVDSL_INLINE void note_mode(spv::ExecutionMode mode);
  /// Once all else is noted.
  SPVDSL_INLINE void finish();

 private:
  SPVDSL_INLINE void need_from(ir::List<NeedRow> rows, uint32_t enumerant);
  SPVDSL_INLINE void note_scalar(const ir::Type& type);
  SPVDSL_INLINE void note_storage(spv::StorageClass storage, ir::TypeId pointee);
  SPVDSL_INLINE void note_layout(spv::StorageClass storage, ir::TypeId block);
  SPVDSL_INLINE void note_layer(bool is_viewport);
  SPVDSL_INLINE void note_atomic(ir::Value id);
  SPVDSL_INLINE void note_subgroup(ir::Value id);
  SPVDSL_INLINE void note_integer_dot(ir::Value id);
  SPVDSL_INLINE void note_image_type(const ir::Image& image);
  SPVDSL_INLINE void note_image_access(ir::Value id);
  SPVDSL_INLINE void note_special(ir::Value id);
  SPVDSL_INLINE void note_scope(ir::Operand scope);

  const ir::Module& module_;
  uint32_t minor_;
  bool vulkan_memory_model_;
  /// The narrow types that are declared, and those that a storage capability covers.
  unsigned declared_ = 0;
  unsigned stored_ = 0;
};

}  // namespace spvdsl::detail::analysis

#ifndef SPVDSL_COMPILED
#include "spvdsl/analysis/features/image_requirements.ipp"
#include "spvdsl/analysis/features/requirements.ipp"
#endif
