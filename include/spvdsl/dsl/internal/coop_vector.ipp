#include "spvdsl/dsl/coop_vector.hpp"

#include "spvdsl/dsl/internal/array_access.hpp"

namespace spvdsl::detail::dsl {

// A view's extents, offset and stride are variables that nothing can assign, so their initial values always hold.
inline ir::Value fixed_value(Trace& t, const Handle& handle) { return t.lvalues[t.check(handle)].value; }

inline ir::Value in_bytes(Trace& t, ir::Value elements, uint32_t element_size) {
  return t.b.binary(ir::Binary::multiply, elements, t.module.constant(t.module.type_id(elements), element_size));
}

/// The result's `element` is a number of bytes.
inline ArrayAccess byte_access(Trace& t, const Handle& span, const Arg& offset, uint32_t element_size,
                               uint32_t alignment, Reach reach) {
  const ArrayAccess start = access_array(t, span, t.index(offset), reach);
  check_alignment(t, start.element, element_size, alignment, "the offset");
  return {start.array, in_bytes(t, start.element, element_size)};
}

inline ArrayAccess byte_access(Trace& t, const VectorMemory& memory, uint32_t alignment) {
  const Arg offset = Arg::traced(t.variable(fixed_value(t, memory.offset)), t.place());
  return byte_access(t, memory.span, offset, memory.element_size, alignment, Reach::buffers);
}

inline ir::Value interpretation_of(Trace& t, const TypeInfo& scalar) {
  return t.module.u32(static_cast<uint32_t>(ir::component_of(t.module, t.host.plain(scalar))));
}

inline void require_length(Trace& t, ir::Value vector, const Handle& extent, const char* role) {
  if (t.module.length_of(t.module.type_id(vector)) == fixed_value(t, extent)) return;
  t.module.refuse({"shapes disagree: ", t.module.type_id(vector), " does not fit ", role});
}

inline ir::Weights weights_of(Trace& t, const MatrixMemory& matrix) {
  const ArrayAccess start = byte_access(t, matrix.start, 64);
  return {start.array,
          start.element,
          interpretation_of(t, *matrix.start.scalar),
          t.module.u32(static_cast<uint32_t>(matrix.layout)),
          matrix.stride.trace != 0 ? fixed_value(t, matrix.stride) : ir::Value{},
          t.module.boolean(matrix.transposed)};
}

SPVDSL_INLINE Handle view_extent(uint32_t fixed, const Shape* given, uint32_t position, uint32_t rank, CallSite at) {
  Trace& t = Trace::at(at);
  if (given == nullptr) return t.variable(t.extent(Arg::integer(fixed, at)));
  if (given->rank != rank)
    t.module.refuse(rank == 1 ? "this view needs Shape{length}" : "this view needs Shape{rows, columns}");
  const ir::Value extent = t.extent(given->extents[position]);
  if (fixed != dynamic && t.module.known(extent) != fixed) {
    t.module.refuse({"shapes disagree: the type fixes an extent at ", fixed});
  }
  return t.variable(extent);
}

SPVDSL_INLINE Handle matrix_stride(const MatrixMemory& matrix, const Arg* stride, CallSite at) {
  Trace& t = Trace::at(at);
  if (matrix.layout > Layout::column_major) {
    if (stride != nullptr) t.module.refuse("an optimal layout has no stride");
    return {};
  }
  const Handle& run = matrix.layout == Layout::row_major ? matrix.columns : matrix.start.length;
  const ir::Value bytes = stride != nullptr ? in_bytes(t, t.narrow_index(*stride), matrix.start.element_size)
                                            : in_bytes(t, fixed_value(t, run), matrix.start.scalar->size);
  check_alignment(t, bytes, 1, 16, "the matrix's stride");
  return t.variable(bytes);
}

SPVDSL_INLINE void load_cooperative_vector(const Handle& vector, const Handle& span, uint32_t element_size,
                                           const Arg& offset) {
  Trace& t = Trace::at(offset.at, vector);
  const uint32_t lvalue = t.check(vector);
  const ArrayAccess from = byte_access(t, span, offset, element_size, 16, Reach::buffers_and_shared);
  t.write(lvalue, ir::load_vector(t.b, t.type_of(lvalue), from.array, from.element));
}

SPVDSL_INLINE void store_cooperative_vector(const Handle& vector, const Handle& span, uint32_t element_size,
                                            const Arg& offset) {
  Trace& t = Trace::at(offset.at, vector);
  const ir::Value value = t.read(vector);
  const ArrayAccess to = byte_access(t, span, offset, element_size, 16, Reach::buffers_and_shared);
  ++t.writes;
  ir::store_vector(t.b, value, to.array, to.element);
}

inline ir::Value record_product(Trace& t, const Product& product, ir::TypeId scalar, const ir::Bias& bias) {
  return ir::matrix_times_vector(t.b, t.module.coop_vector(scalar, product.rows), product.right, product.interpretation,
                                 product.weights, product.rows, product.columns, bias);
}

SPVDSL_INLINE Handle multiply_vector(const TypeInfo& scalar, const MatrixMemory& weights, const InputVector& input,
                                     CallSite at) {
  Trace& t = Trace::at(at, input.vector);
  Product product{.right = t.read(input.vector),
                  .weights = weights_of(t, weights),
                  .interpretation = interpretation_of(t, *input.interpretation),
                  .rows = fixed_value(t, weights.start.length),
                  .columns = fixed_value(t, weights.columns),
                  .writes = t.writes};
  if (input.packed) {
    const bool is_signed = input.interpretation->scalar == ir::Scalar::i8;
    product.interpretation =
        t.module.u32(static_cast<uint32_t>(is_signed ? Component::int8_packed : Component::uint8_packed));
    const auto columns = t.module.known(product.columns);
    const uint32_t words = t.module.type_of(product.right).length;
    if (columns && words != 0 && (*columns + 3) / 4 != words) {
      t.module.refuse({"shapes disagree: ", *columns, " columns do not pack into ", words, " words"});
    }
  } else {
    require_length(t, product.right, weights.columns, "the matrix's columns");
  }
  product.result = record_product(t, product, t.host.plain(scalar), {});
  t.products.push_back(product);
  return t.variable(product.result);
}

SPVDSL_INLINE Handle add_bias(const Handle& vector, const VectorMemory& bias, bool may_fuse, CallSite at) {
  Trace& t = Trace::at(at, vector);
  const ir::Value unfused = t.read(vector);
  require_length(t, unfused, bias.length, "the bias");
  const ir::TypeId scalar = t.host.plain(*bias.scalar);
  const ArrayAccess from = byte_access(t, bias, 16);
  if (const Product* product = t.find_product(unfused); may_fuse && product != nullptr && product->writes == t.writes) {
    return t.variable(
        record_product(t, *product, scalar, {from.array, from.element, interpretation_of(t, *bias.scalar)}));
  }
  const ir::Value converted = t.b.convert_scalars(unfused, scalar);
  return t.variable(t.b.binary(ir::Binary::add, converted,
                               ir::load_vector(t.b, t.module.type_id(converted), from.array, from.element)));
}

SPVDSL_INLINE void accumulate_outer_product(const MatrixMemory& into, const Handle& column, const Handle& row,
                                            CallSite at) {
  Trace& t = Trace::at(at, column);
  ir::Value factors[] = {t.read(column), t.read(row)};
  require_length(t, factors[0], into.start.length, "the matrix's rows");
  require_length(t, factors[1], into.columns, "the matrix's columns");
  ir::Weights weights = weights_of(t, into);
  if (into.transposed) std::swap(factors[0], factors[1]);
  weights.transpose = t.module.boolean(false);
  ++t.writes;
  ir::outer_product_accumulate(t.b, factors[0], factors[1], weights);
}

SPVDSL_INLINE void accumulate_sum(const VectorMemory& into, const Handle& vector, CallSite at) {
  Trace& t = Trace::at(at, vector);
  const ir::Value value = t.read(vector);
  require_length(t, value, into.length, "the sums");
  const ArrayAccess to = byte_access(t, into, 16);
  ++t.writes;
  ir::reduce_sum_accumulate(t.b, value, to.array, to.element);
}

}  // namespace spvdsl::detail::dsl
