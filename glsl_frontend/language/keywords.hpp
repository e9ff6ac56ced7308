// Keywords, built-in type names among them. Each distinct spelling of a source is classified once.
#pragma once

#include "check/translate.hpp"
#include "language/availability.hpp"

namespace spvdsl::glsl::detail {

enum class Word : uint8_t {
  none,
  // Types.
  void_type,
  numeric_type,
  image_type,
  opaque_type,  // `data` is the opcode.
  coop_matrix,
  older_matrix,
  coop_vector,
  long_vector,
  tensor,
  tensor_layout,
  tensor_view,
  spirv_type,
  structure,
  // Qualifiers. `data` is a Storage, Precision, ir::Access or Trait.
  storage,
  precision_qualifier,
  memory,
  trait,
  layout,
  spirv_qualifier,
  // The rest.
  precision,
  spirv_execution_mode,
  truth,
  if_,
  else_,
  switch_,
  case_,
  default_,
  while_,
  do_,
  for_,
  break_,
  continue_,
  return_,
  stage_exit,  // `data` is the opcode.
  reserved,
  not_in_vulkan,
};

constexpr bool is_type(Word word) { return word >= Word::void_type && word <= Word::structure; }
constexpr bool is_qualifier(Word word) { return word >= Word::storage && word <= Word::spirv_qualifier; }

enum class Storage : uint8_t {
  none,
  constant,
  in,
  out,
  inout,
  uniform,
  buffer,
  shared,
  task_payload,
  ray_payload,
  incoming_ray_payload,
  callable_data,
  incoming_callable_data,
  hit_attribute,
  hit_object_attribute,
  tile_image,
  resource_heap,
  sampler_heap,
};

/// What one shader hands to another other than through inputs and outputs.
constexpr bool is_payload(Storage storage) {
  return storage >= Storage::task_payload && storage <= Storage::hit_object_attribute;
}

/// lowp and mediump are both SPIR-V's relaxed precision. A literal has none.
enum class Precision : uint8_t { none, low, medium, high };

enum Trait : uint16_t {
  trait_flat = 1,
  trait_smooth = 2,
  trait_no_perspective = 4,
  trait_per_vertex = 8,
  traits_of_interpolation = 15,
  trait_centroid = 16,
  trait_sample = 32,
  traits_auxiliary = 48,
  trait_invariant = 64,
  trait_precise = 128,
  trait_non_uniform = 256,
  trait_by_reference = 512,
  trait_literal = 1024,
  trait_per_primitive = 2048,
  trait_patch = 4096,
};

struct Keyword {
  Word word = Word::none;
  uint32_t data = 0;
  /// Elsewhere the spelling is an ordinary name.
  const Since* since = &since::always;
};

Keyword classify(std::string_view text, uint32_t hash);
/// The type that a void_type, numeric_type, image_type or opaque_type names.
ir::TypeId type_named(ir::Module& module, const Keyword& keyword);
void suggest_keywords(NearestName& nearest);

}  // namespace spvdsl::glsl::detail
