// The rules that say which capabilities, extensions, device features and SPIR-V version each part of a module needs.
// The emitter notes each part as it writes it, and features.ipp notes the same parts without writing anything.
// Where a need depends on how a part is spelt, the rule chooses the spelling and returns it.
#pragma once

#include <string>
#include <string_view>

#include "spvdsl/analysis/features/needs.hpp"
#include "spvdsl/ir/ops/operation.hpp"
#include "spvdsl/target.hpp"

namespace spvdsl::detail::analysis {

struct NeedRow;

inline bool uses_float_controls2(const Target& target) { return target.float_controls2 && target.spirv_minor >= 2; }

/// Whether other invocations can reach the memory behind a pointer.
constexpr bool is_seen_by_others(const ir::Type& pointer) {
  return pointer.storage == spv::StorageClassStorageBuffer || pointer.storage == spv::StorageClassWorkgroup ||
         pointer.storage == spv::StorageClassUniform || pointer.is_address();
}

/// Whether an instruction is sure to need nothing, as most are: it moves or computes bools, and 32- or 64-bit numbers.
/// `contents` is what the types of its result and operands hold.
inline bool is_plain(spv::Op op, unsigned contents) {
  using enum ir::Group;
  if ((contents & ~unsigned{ir::holds_bool}) != 0) return false;
  if (op == spv::OpLoad || op == spv::OpStore) return true;
  const ir::Operation& row = ir::operation(op);
  return row.is_in(composite, conversion, cast, arithmetic, linear_algebra, comparison, logic, shift, bits, extended) &&
         row.capability == spv::CapabilityShader;
}

/// The execution mode that states a module's FloatRules for one float type.
enum class FloatMode : uint8_t { none, fast_math_default, keep_special_values };

class Requirements : public Needs {
 public:
  SPVDSL_INLINE Requirements(const ir::Module& module, const Target& target);

  /// The module asks for it, or holds a cooperative type.
  const bool vulkan_memory_model;
  const ir::MatrixDialect matrix_dialect;
  ir::Pool<std::string_view> extensions;
  /// Where the part that is being noted comes from.
  ir::Place place;

  SPVDSL_INLINE bool has(spv::Capability capability) const;
  SPVDSL_INLINE void need(spv::Capability capability);
  SPVDSL_INLINE void need_extension(std::string_view name);
  /// Takes the ir::Contents of types that are used for more than storage. Only the 8- and 16-bit ones need anything.
  SPVDSL_INLINE void need_arithmetic(unsigned contents);

  // Declarations.
  /// Returns whether the size is stated with LocalSizeId.
  SPVDSL_INLINE bool note_workgroup_size();
  SPVDSL_INLINE void note_mode(const ir::ExecutionMode& mode);
  SPVDSL_INLINE void note_type(ir::TypeId id);
  /// For each type in use.
  SPVDSL_INLINE FloatMode note_float_rules(ir::TypeId id);
  /// A constant, an expression of specialisation constants, or a global variable.
  SPVDSL_INLINE void note_declared(ir::Value value);
  /// Only the first of the list.
  SPVDSL_INLINE void note_decoration(ir::Decorations decoration);
  void note_marks(ir::Value value) {
    if ((module_[value].marks & ir::mark_non_uniform) != 0) need(spv::CapabilityShaderNonUniform);
  }

  // Code.
  SPVDSL_INLINE void note_signature(ir::FunctionId id);
  void note_local(ir::Value variable) { need_arithmetic(module_[module_.type_of(variable).element].contents); }
  /// `contents` is as for is_plain.
  void note_instruction(ir::Value id, unsigned contents) {
    if (!is_plain(module_[id].op(), contents)) note_operation(id, contents);
  }
  /// `pointer` ends a run of access chains that starts by indexing `root` with `first_index`.
  SPVDSL_INLINE void note_access_chain(ir::Value pointer, ir::Value root, ir::Value first_index);
  /// These two return the scope at which an access must be made coherent, or CrossDevice if it need not be.
  SPVDSL_INLINE uint32_t note_memory_access(const ir::Type& pointer);
  SPVDSL_INLINE uint32_t note_texel_access(uint16_t access);
  /// Returns whether the splat is written with one part, because its components cannot be listed.
  SPVDSL_INLINE bool note_splat(ir::Value splat);
  /// Returns whether the instruction is a conversion that the driver must be told not to contract away.
  SPVDSL_INLINE bool note_rounding(ir::Value id);

  /// Whether nothing can follow the instruction. From SPIR-V 1.6 on, an invocation runs on after a discard.
  bool ends_block(spv::Op op) const {
    return ir::operation(op).has(ir::ends_region) || (op == spv::OpKill && minor_ < 6);
  }

  /// Call it once all else is noted.
  SPVDSL_INLINE void finish();

 private:
  SPVDSL_INLINE void need_version(uint32_t minor, std::string_view cause);
  SPVDSL_INLINE void need_scope(uint32_t scope);
  SPVDSL_INLINE void need_from(ir::List<NeedRow> rows, uint32_t enumerant);
  SPVDSL_INLINE void note_scalar(const ir::Type& type);
  SPVDSL_INLINE void note_global(ir::Value variable);
  SPVDSL_INLINE void note_storage(spv::StorageClass storage, ir::TypeId pointee);
  SPVDSL_INLINE void note_layout(spv::StorageClass storage, ir::TypeId block);
  SPVDSL_INLINE void note_built_in(uint32_t built_in);
  SPVDSL_INLINE void note_vertex_part(ir::Decorations list);
  SPVDSL_INLINE void note_layer(bool is_viewport);
  SPVDSL_INLINE void note_operation(ir::Value id, unsigned contents);
  SPVDSL_INLINE void note_atomic(ir::Value id);
  SPVDSL_INLINE void note_subgroup(ir::Value id);
  SPVDSL_INLINE void note_integer_dot(ir::Value id);
  SPVDSL_INLINE void note_image_type(const ir::Image& image);
  SPVDSL_INLINE void note_image_access(ir::Value id);
  SPVDSL_INLINE void note_matrix_access(ir::Value id);
  SPVDSL_INLINE void note_change_of_use(ir::Value id);
  SPVDSL_INLINE void note_wide_numbers(ir::Value id);
  SPVDSL_INLINE void note_by_opcode(ir::Value id, unsigned contents);
  SPVDSL_INLINE void note_scope(ir::Value id, ir::Role role);

  const ir::Module& module_;
  const Target& target_;
  uint32_t minor_;
  /// The narrow types that are declared, and those that a storage capability covers.
  unsigned declared_ = 0;
  unsigned stored_ = 0;
};

}  // namespace spvdsl::detail::analysis

#ifndef SPVDSL_COMPILED
#include "spvdsl/analysis/features/image_requirements.ipp"
#include "spvdsl/analysis/features/instruction_requirements.ipp"
#include "spvdsl/analysis/features/requirements.ipp"
#endif
