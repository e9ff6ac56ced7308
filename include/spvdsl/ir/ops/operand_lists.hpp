// The results and operands that the rows of operation_table.ipp name.
#pragma once

#include "spvdsl/ir/ops/operation_row.hpp"

namespace spvdsl::detail::ir::operations {

using E = Expect;
using R = Role;

constexpr OperandRule maybe(Role role, Expect expect) { return {role, expect, use_none, Presence::optional}; }
constexpr OperandRule many(Role role, Expect expect) { return {role, expect, use_none, Presence::repeated}; }

constexpr OperandList one(E gives, E x, Check check = Check::none) { return {gives, {{R::x, x}}, check}; }
constexpr OperandList two(E gives, E x, E y, Check check = Check::none) {
  return {gives, {{R::x, x}, {R::y, y}}, check};
}
constexpr OperandList three(E gives, E first_two, E last) {
  return {gives, {{R::x, first_two}, {R::y, first_two}, {R::arguments, last}}};
}

// clang-format off
inline constexpr OperandList no_operands{E::nothing, {}};
inline constexpr OperandList unknown{E::anything, {{R::arguments, E::anything, use_both, Presence::repeated}}};
inline constexpr OperandRule flags = maybe(R::flags, E::literal), options = many(R::options, E::anything);

// Arithmetic. SPIR-V's integer instructions ignore the sign of a type.
inline constexpr OperandList one_integer = one(E::integers, E::result_width);
inline constexpr OperandList one_float = one(E::floats, E::result_type);
inline constexpr OperandList two_integers = two(E::integers, E::result_width, E::result_width);
inline constexpr OperandList two_floats = two(E::floats, E::result_type, E::result_type);
inline constexpr OperandList two_bools = two(E::bools, E::result_type, E::result_type);
inline constexpr OperandList integer_comparison = two(E::bools, E::shaped_integers, E::first_width);
inline constexpr OperandList float_comparison = two(E::bools, E::shaped_floats, E::first_width);
inline constexpr OperandList shift = two(E::integers, E::result_width, E::shaped_integers);
inline constexpr OperandList with_high_part = two(E::structure, E::integers, E::first_width, Check::pair);
inline constexpr OperandList bit_field{E::integers, {{R::x, E::result_type}, {R::bit_offset, E::integer}, {R::bit_count, E::integer}}};
inline constexpr OperandList integer_dot{E::integer, {{R::x, E::integers}, {R::y, E::first_width}, flags}};
inline constexpr OperandList accumulating_dot{E::integer, {{R::x, E::integers}, {R::y, E::first_width}, {R::addend, E::result_type}, flags}};
inline constexpr OperandRule set{R::set, E::import}, instruction{R::instruction, E::literal}, arguments = many(R::arguments, E::value);
inline constexpr OperandList print{E::value, {set, instruction, {R::format, E::string}, arguments}};

// Memory and synchronisation.
constexpr OperandRule pointer(MemoryUse use) { return {R::pointer, E::pointer, use}; }
constexpr OperandRule array(MemoryUse use, Role role = R::pointer) { return {role, E::array_pointer, use}; }
inline constexpr OperandRule memory_access{R::memory_access, E::memory_access};
inline constexpr OperandRule execution_scope{R::execution_scope, E::scope}, memory_scope{R::memory_scope, E::scope};
inline constexpr OperandRule semantics{R::semantics, E::integer};
constexpr OperandList atomic(E gives) {
  return {gives, {pointer(use_both), memory_scope, semantics, {R::value, E::pointee}}, Check::atomic};
}
inline constexpr OperandList integer_atomic = atomic(E::integer), float_atomic = atomic(E::floating);
inline constexpr OperandList atomic_step{E::integer, {pointer(use_both), memory_scope, semantics}, Check::atomic};
inline constexpr OperandList control_barrier{E::nothing, {execution_scope, memory_scope, semantics}};

// Subgroups.
inline constexpr OperandRule group_operation{R::group_operation, E::literal}, cluster_size = maybe(R::cluster_size, E::integer);
constexpr OperandList across(E gives, E value) { return {gives, {execution_scope, {R::value, value}}}; }
constexpr OperandList scan(E gives) { return {gives, {execution_scope, group_operation, {R::value, E::result_type}, cluster_size}, Check::cluster}; }
inline constexpr OperandList from_lane{E::value, {execution_scope, {R::value, E::result_type}, {R::lane, E::integer}}};
inline constexpr OperandList vote{E::boolean, {{R::value, E::boolean}}};

// Images. A sparse look-up gives a struct of a residency code and the texel.
inline constexpr OperandRule coordinates{R::coordinates, E::numbers}, texel_coordinates{R::coordinates, E::integers};
inline constexpr OperandRule sampled{R::image, E::sampled_image, use_read};
inline constexpr OperandList sample{E::value, {sampled, coordinates, flags, options}, Check::texel};
inline constexpr OperandList sample_depth{E::value, {sampled, coordinates, {R::reference, E::floating}, flags, options}, Check::texel};
inline constexpr OperandList gather{E::value, {sampled, coordinates, {R::component, E::integer}, flags, options}, Check::texel};
inline constexpr OperandList fetch{E::value, {{R::image, E::image, use_read}, texel_coordinates, flags, options}, Check::texel};
inline constexpr OperandList image_query{E::integers, {{R::image, E::image}}};

// Cooperative matrices and vectors, and tensors.
inline constexpr OperandRule layout{R::layout, E::integer}, stride{R::stride, E::integer}, offset{R::offset, E::integer};
inline constexpr OperandRule interpretation{R::interpretation, E::integer}, vector{R::vector, E::coop_vector};
inline constexpr OperandRule input_interpretation{R::input_interpretation, E::integer}, transpose{R::transpose, E::boolean};
inline constexpr OperandRule rows{R::rows, E::integer}, columns{R::columns, E::integer};
inline constexpr OperandRule tensor_layout{R::addressing, E::tensor_layout}, callee{R::callee, E::function};
inline constexpr OperandList product{E::coop_vector, {vector, input_interpretation, array(use_read, R::weights), offset, interpretation,
                                                      rows, columns, layout, transpose, stride, flags}, Check::weights};
inline constexpr OperandList product_with_bias{E::coop_vector, {vector, input_interpretation, array(use_read, R::weights), offset, interpretation,
                                                                array(use_read, R::bias), {R::bias_offset, E::integer}, {R::bias_interpretation, E::integer},
                                                                rows, columns, layout, transpose, stride, flags}, Check::weights};
inline constexpr OperandList layout_setter{E::tensor_layout, {{R::addressing, E::result_type}, many(R::arguments, E::integer)}};
inline constexpr OperandList view_setter{E::tensor_view, {{R::addressing, E::result_type}, many(R::arguments, E::integer)}};

// Ray queries.
inline constexpr OperandRule changed_query{R::query, E::ray_query, use_both};
constexpr OperandList of_ray(E gives) { return {gives, {{R::query, E::ray_query, use_read}}}; }
constexpr OperandList of_hit(E gives) { return {gives, {{R::query, E::ray_query, use_read}, {R::intersection, E::integer}}}; }

// Stages. A payload comes last among the arguments.
inline constexpr OperandRule arguments_and_payload{R::arguments, E::value, use_both, Presence::repeated};
inline constexpr OperandList hand_over{E::nothing, {arguments_and_payload}};
inline constexpr OperandList trace{E::nothing, {{R::scene, E::scene}, arguments_and_payload}};
// clang-format on

}  // namespace spvdsl::detail::ir::operations
