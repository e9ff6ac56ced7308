// The names of operands. The table of operations says which of them each opcode has, and in what order.
#pragma once

#include <cstdint>

namespace spvdsl::detail::ir {

enum class Role : uint8_t {
  none,
  // Arithmetic.
  x,
  y,
  addend,
  condition,
  if_true,
  if_false,
  inserted,
  bit_offset,
  bit_count,
  flags,
  // Constants and composites.
  low_word,
  high_word,
  spec_id,
  composite,
  index,
  parts,
  part,  // An insertion puts `part` into `whole` at `part_index`.
  whole,
  part_index,
  components,
  // Memory.
  initial,
  pointer,
  stored,
  member,
  memory_access,
  // Calls and extended instructions.
  set,
  instruction,
  format,
  callee,
  arguments,
  // Control flow.
  then,
  otherwise,
  body,
  continuing,
  selector,
  cases,
  is_default,
  labels,
  target,
  exit,
  control,
  results,
  end,
  step,
  comparison,
  // Synchronisation and subgroups.
  execution_scope,
  memory_scope,
  semantics,
  unequal_semantics,
  value,
  comparator,
  group_operation,
  lane,  // An invocation's index, or the mask, distance or direction that leads to it.
  cluster_size,
  // Images and tensors.
  image,
  sampler,
  coordinates,
  reference,
  component,
  lod,
  sample,
  options,  // The operands that the bits of `flags` call for.
  tensor,
  dimension,
  // Cooperative matrices and vectors.
  type,
  matrix,
  weights,
  vector,
  layout,
  stride,
  offset,
  interpretation,
  input_interpretation,
  bias,
  bias_offset,
  bias_interpretation,
  rows,
  columns,
  transpose,
  addressing,  // A tensor layout or view.
  // Ray queries.
  query,
  scene,
  cull_mask,
  origin,
  direction,
  nearest,
  farthest,
  intersection,
  // Bounds notes.
  position,
  length,
};

inline constexpr uint32_t no_position = ~0U;

/// The commonest roles stand at one position in every operation that has them, and so need no look-up.
constexpr uint32_t fixed_position(Role role) {
  switch (role) {
    case Role::x:
    case Role::condition:
    case Role::composite:
    case Role::initial:
    case Role::pointer:
    case Role::spec_id:
    case Role::selector:
    case Role::set: return 0;
    case Role::y:
    case Role::index:
    case Role::stored:
    case Role::exit:
    case Role::is_default:
    case Role::instruction: return 1;
    default: return no_position;
  }
}

}  // namespace spvdsl::detail::ir
