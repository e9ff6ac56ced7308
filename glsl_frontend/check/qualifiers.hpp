// The qualifiers in front of a declaration.
#pragma once

#include "check/checker.hpp"
#include "language/stages.hpp"

namespace spvdsl::glsl::detail {

enum class LayoutId : uint8_t {
  // These take a number.
  location,
  component,
  index,
  set,
  binding,
  offset,
  align,
  constant_id,
  input_attachment_index,
  xfb_buffer,
  xfb_offset,
  xfb_stride,
  stream,
  output_vertices,
  output_primitives,
  invocations,
  reference_align,
  descriptor_stride,
  descriptor_size,
  heap_offset,  // Its value is the index of an ir::Value: see parse_heap_offset.
  local_size_x,
  local_size_y,
  local_size_z,
  local_size_x_id,
  local_size_y_id,
  local_size_z_id,
  // These have the value of their row.
  packing,
  row_major,
  format,
  push_constant,
  shader_record,
  primitive,
  spacing,
  vertex_order,
  primitive_culling,
  buffer_reference,
  descriptor_heap,
  buffer_type,
  mode,  // An execution mode.
  no_effect,
  refused,
};

/// The kinds of declaration that a layout qualifier can stand on.
enum Sites : uint32_t {
  on_nothing = 0,
  on_input = 1U << 0,
  on_output = 1U << 1,
  on_input_block = 1U << 2,
  on_output_block = 1U << 3,
  on_input_member = 1U << 4,
  on_output_member = 1U << 5,
  on_handle = 1U << 6,
  on_uniform_block = 1U << 7,
  on_buffer_block = 1U << 8,
  on_shared_block = 1U << 9,
  on_laid_member = 1U << 10,
  on_constant = 1U << 11,
  on_all_inputs = 1U << 12,
  on_all_outputs = 1U << 13,
  on_all_blocks = 1U << 14,
  on_frag_coord = 1U << 15,
  on_frag_depth = 1U << 16,
  on_image_parameter = 1U << 17,
  on_nothing_else = 1U << 18,  // `layout(...);`
  on_payload = 1U << 24,
  on_tile_image = 1U << 26,
  on_heap_array = 1U << 27,
  on_heap_block = 1U << 28,
  on_heap_member = 1U << 29,
  on_buffer_type = 1U << 30,
};

struct LayoutRow {
  std::string_view name;
  LayoutId id;
  uint32_t sites;
  uint32_t value = 0;
  const Since* since = &since::always;
  Stages stages = in_any_stage;
};

struct LayoutItem {
  const LayoutRow* row = nullptr;
  uint32_t value = 0;
  Location at = Location::none;
};

struct Qualifiers {
  /// Of the first qualifier; none if there is none.
  Location at = Location::none;
  Storage storage = Storage::none;
  /// `const` with `in`, on a parameter.
  bool const_too = false;
  Precision precision = Precision::none;
  uint16_t traits = 0;
  uint16_t access = 0;
  ir::SmallList<LayoutItem, 4> layout;
  // From SPIR-V intrinsics.
  ir::Decorations decorations{};
  std::optional<spv::StorageClass> storage_class;
  uint32_t instruction = 0;

  /// The last one given, or null.
  const LayoutItem* find(LayoutId id) const {
    for (size_t i = layout.size(); i-- > 0;) {
      if (layout[i].row->id == id) return &layout[i];
    }
    return nullptr;
  }
  uint32_t value_or(LayoutId id, uint32_t otherwise) const {
    const LayoutItem* item = find(id);
    return item != nullptr ? item->value : otherwise;
  }
};

/// Whether a qualifier is next. `nonuniformEXT(` starts an expression instead.
bool starts_qualifier(const Checker& c);
Qualifiers parse_qualifiers(Checker& c);
/// `layout(...)`, from the parenthesis on.
void parse_layout(Checker& c, Qualifiers& qualifiers);

/// What a kind of declaration accepts.
struct Allowed {
  std::string_view subject;  ///< As in "a local variable".
  uint32_t sites = on_nothing;
  uint16_t traits = 0;
  uint16_t access = 0;
};
inline constexpr uint16_t any_access = 0xffff;
inline constexpr uint16_t traits_of_varyings = traits_of_interpolation | traits_auxiliary | trait_invariant;

/// Reports each layout, interpolation, memory or other qualifier that does not apply. Storage is not looked at.
void check_qualifiers(Checker& c, const Qualifiers& qualifiers, const Allowed& allowed);
std::string_view name_of(Storage storage);

}  // namespace spvdsl::glsl::detail
