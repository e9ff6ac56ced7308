// Operations on cooperative matrices and vectors, beyond the arithmetic, conversions, splats and element access that
// the builder gives every type. `array` is always a pointer to an array in a buffer or in shared memory.
#pragma once

#include "spvdsl/ir/build/builder.hpp"
#include "spvdsl/target.hpp"

namespace spvdsl::detail::ir {

// The rules that a front end asks about first, so that it can word the error itself.

enum class Reach : uint8_t { buffers, buffers_and_shared };

inline bool is_array_in(const Module& module, Value pointer, Reach reach) {
  const Type type = module.type_of(pointer);
  const bool reached = type.storage == spv::StorageClassStorageBuffer || type.is_address() ||
                       (reach == Reach::buffers_and_shared && type.storage == spv::StorageClassWorkgroup);
  return type.kind == Kind::pointer && reached && module[type.element].is_array();
}

/// Vectors of numbers count too.
inline bool is_array_of_numbers(const Module& module, TypeId array) {
  const Type element = module[module[array].element];
  return (element.is_scalar() || element.is_vector()) && !element.of_bools();
}

inline bool have_outer_product(const Module& module, TypeId column, TypeId row) {
  return module[column].element == module[row].element;
}

/// Whether the function can combine two elements of a reduction.
SPVDSL_INLINE bool is_combiner(const Module& module, FunctionId function, TypeId element);
/// Whether it takes a row, a column, an element and this many values more, and gives an element.
SPVDSL_INLINE bool is_element_function(const Module& module, FunctionId function, TypeId element, size_t more);
/// Whether it takes a device address, then two arrays of coordinates for this tensor layout.
SPVDSL_INLINE bool takes_block_and_coordinates(Module& module, FunctionId function, TypeId layout);
/// Whether a second decode function may give this type.
SPVDSL_INLINE bool is_decoded_vector(const Module& module, TypeId result, TypeId element);

/// The number of dimensions that a tensor layout or view has by default.
SPVDSL_INLINE uint32_t rank_of_addressing(const Module& module, TypeId type);
/// Whether this operation on a tensor layout or view takes numbers for each of its dimensions.
SPVDSL_INLINE bool sets_each_dimension(spv::Op op);
/// How many numbers set_addressing() takes.
SPVDSL_INLINE uint32_t count_of_settings(const Module& module, spv::Op setter, TypeId layout_or_view);

/// Where a cooperative matrix lies. Both numbers count the array's elements; `layout` is static.
struct MatrixMemory {
  Value array, element, stride, layout;
};

SPVDSL_INLINE Value load_matrix(Builder& b, TypeId type, const MatrixMemory& memory);
SPVDSL_INLINE void store_matrix(Builder& b, Value matrix, const MatrixMemory& memory);
/// left * right + addend, in the addend's type. Signedness comes from the element types.
SPVDSL_INLINE Value mul_add(Builder& b, Value left, Value right, Value addend, bool saturate = false);
/// How many elements each invocation holds, as a uint.
SPVDSL_INLINE Value matrix_length(Builder& b, TypeId type);
/// `mask` is spv::CooperativeMatrixReduceMask.
SPVDSL_INLINE Value reduce_matrix(Builder& b, TypeId type, Value matrix, uint32_t mask, FunctionId combine);
/// `function` takes row, column, element, then the extra arguments.
SPVDSL_INLINE Value per_element(Builder& b, Value matrix, FunctionId function, Values extra = {});
SPVDSL_INLINE Value transpose_matrix(Builder& b, TypeId type, Value matrix);

/// The operands of a layout's type or a view's. Only a layout has a clamp mode, and only a view has the last two.
struct AddressingType {
  Value rank{}, clamp_mode{}, has_dimensions{};
  SmallList<Value> permutation{};
};

SPVDSL_INLINE AddressingType addressing_type(const Module& module, TypeId layout_or_view);

/// Every argument is static.
SPVDSL_INLINE TypeId tensor_layout_type(Module& module, Value rank, Value clamp_mode);
SPVDSL_INLINE TypeId tensor_view_type(Module& module, Value rank, Value has_dimensions, Values permutation);
/// A layout or a view in its initial state.
SPVDSL_INLINE Value create_addressing(Builder& b, TypeId type);
/// A changed copy. `setter` is an OpTensorLayoutSet..., OpTensorLayoutSliceNV or OpTensorViewSet...; the numbers are
/// 32-bit integers.
SPVDSL_INLINE Value set_addressing(Builder& b, spv::Op setter, Value layout_or_view, Values numbers);

/// `element` counts the array's elements. All from `view` on are optional, and stores have no decoding.
struct TensorMemory {
  Value array{}, element{}, layout{}, view{};
  FunctionId decode{}, decode_vector{};
};

/// Elements that the view clips keep their values from `before`.
SPVDSL_INLINE Value load_matrix(Builder& b, Value before, const TensorMemory& memory);
SPVDSL_INLINE void store_matrix(Builder& b, Value matrix, const TensorMemory& memory);

/// Offsets and strides of cooperative vector operations count bytes.
SPVDSL_INLINE Value load_vector(Builder& b, TypeId type, Value array, Value offset);
SPVDSL_INLINE void store_vector(Builder& b, Value vector, Value array, Value offset);

/// An interpretation is a static Component. `layout` and `transpose` are static too; `stride` is optional.
struct Weights {
  Value array{}, offset{}, interpretation{}, layout{}, stride{}, transpose{};
};

struct Bias {
  Value array{}, offset{}, interpretation{};
};

/// weights * input + bias, where the weights have m rows of k (both static). A bias without an array is left out.
SPVDSL_INLINE Value matrix_times_vector(Builder& b, TypeId result, Value input, Value input_interpretation,
                                        const Weights& weights, Value m, Value k, const Bias& bias = {});
SPVDSL_INLINE void outer_product_accumulate(Builder& b, Value column, Value row, const Weights& into);
SPVDSL_INLINE void reduce_sum_accumulate(Builder& b, Value vector, Value array, Value offset);

/// Refuses a scalar type that no Component names.
SPVDSL_INLINE Component component_of(const Module& module, TypeId scalar);
/// The scalar type of a Component; a packed one gives its 8-bit lane.
SPVDSL_INLINE TypeId type_of(Module& module, Component component);

}  // namespace spvdsl::detail::ir

#ifndef SPVDSL_COMPILED
#include "spvdsl/ir/build/cooperative_matrix.ipp"
#include "spvdsl/ir/build/cooperative_vector.ipp"
#endif
