#include "spvdsl/dsl/coop_matrix.hpp"

#include "spvdsl/dsl/internal/array_access.hpp"
#include "spvdsl/ir/core/layout.hpp"

namespace spvdsl::detail::dsl {

inline ir::MatrixMemory strided_memory(Trace& t, ir::TypeId matrix, const StridedAccess& access) {
  if (access.layout > Layout::column_major) t.module.refuse("a cooperative matrix is row_major or column_major");
  const ArrayAccess start = access_array(t, access.span, t.index(access.offset), Reach::buffers_and_shared);
  const ir::Value stride = t.narrow_index(access.stride);
  const ir::MatrixShape shape = t.module.shape_of(matrix);
  if (const auto run = t.module.known(access.layout == Layout::row_major ? shape.columns : shape.rows)) {
    const uint64_t bytes = static_cast<uint64_t>(*run) * t.module[matrix].bits / 8;
    const uint64_t alignment = bytes < 16 ? bytes : 16;
    check_alignment(t, start.element, access.element_size, alignment, "the matrix's offset");
    check_alignment(t, stride, access.element_size, alignment, "the matrix's stride");
  }
  return {start.array, start.element, stride, t.module.u32(static_cast<uint32_t>(access.layout))};
}

SPVDSL_INLINE void load_strided(const Handle& matrix, const StridedAccess& from) {
  Trace& t = Trace::at(from.offset.at, matrix);
  const uint32_t lvalue = t.check(matrix);
  const ir::TypeId type = t.type_of(lvalue);
  t.write(lvalue, ir::load_matrix(t.b, type, strided_memory(t, type, from)));
}

SPVDSL_INLINE void store_strided(const Handle& matrix, const StridedAccess& to) {
  Trace& t = Trace::at(to.offset.at, matrix);
  const ir::Value value = t.read(matrix);
  const ir::MatrixMemory memory = strided_memory(t, t.module.type_id(value), to);
  ++t.writes;
  ir::store_matrix(t.b, value, memory);
}

/// A parameter that is a device address stands for the block that it points to.
inline ir::FunctionId trace_element_function(Trace& t, ir::TypeId result, ir::List<ir::TypeId> parameters,
                                             ElementFunction body) {
  const CallSite at = t.place();
  const ir::FunctionId function = t.module.add_function({}, result, parameters);
  const auto run = [&] {
    ir::SmallList<Handle> handles;
    for (uint32_t i = 0; i < parameters.size(); ++i) {
      const ir::Value parameter = t.module[function].parameter(i);
      handles.push_back(t.module[parameters[i]].is_address()
                            ? member(t.add({.kind = Lvalue::Kind::memory, .read_only = true, .pointer = parameter}), 0)
                            : t.variable(parameter));
    }
    t.b.return_(t.value(Arg::traced(body(handles.data()), at), result));
  };
  t.inside(t.module[function].body, run, {}, function);
  t.move_to(at);
  return function;
}

inline ir::FunctionId trace_decoder(Trace& t, const TensorAccess& from, const Decoder& decoder) {
  const ir::TypeId block = t.host.block_of(t.host.laid(*from.element));
  if (ir::size_of(t.module, block) != from.element->size) {
    t.module.refuse("a decoded block cannot end in padding, which the device would not count; make it a member");
  }
  const ir::TypeId address = t.module.pointer(block, spv::StorageClassPhysicalStorageBuffer, ir::access_read_only,
                                              alignment_of(*from.element));
  const ir::TypeId position = t.module.array(ir::uint_type, from.rank);
  return trace_element_function(t, t.host.plain(*decoder.result), {address, position, position}, decoder.function);
}

inline ir::TensorMemory addressed_memory(Trace& t, const TensorAccess& access, Reach reach) {
  const ArrayAccess start = access_array(t, access.span, t.index(access.offset), reach);
  check_alignment(t, start.element, access.element->size, 16, "the tensor's offset");
  return {start.array, start.element, t.read(access.layout),
          access.view.trace != 0 ? t.read(access.view) : ir::Value{}};
}

SPVDSL_INLINE void load_addressed(const Handle& matrix, const TensorAccess& from,
                                  std::initializer_list<Decoder> decoders) {
  Trace& t = Trace::at(from.offset.at, matrix);
  const uint32_t lvalue = t.check(matrix);
  ir::TensorMemory memory =
      addressed_memory(t, from, decoders.size() == 0 ? Reach::buffers_and_shared : Reach::buffers);
  for (const Decoder& decoder : decoders) {
    const bool is_vector = decoder.result->kind == TypeKind::vector;
    if (is_vector != static_cast<bool>(memory.decode)) {
      t.module.refuse("the first decode lambda gives a scalar, and the second a vector");
    }
    (is_vector ? memory.decode_vector : memory.decode) = trace_decoder(t, from, decoder);
  }
  t.write(lvalue, ir::load_matrix(t.b, t.read(lvalue), memory));
}

SPVDSL_INLINE void store_addressed(const Handle& matrix, const TensorAccess& to) {
  Trace& t = Trace::at(to.offset.at, matrix);
  const ir::Value value = t.read(matrix);
  ++t.writes;
  ir::store_matrix(t.b, value, addressed_memory(t, to, Reach::buffers_and_shared));
}

SPVDSL_INLINE Handle measure_matrix(const Handle& matrix, Measure which, CallSite at) {
  Trace& t = Trace::at(at, matrix);
  const ir::TypeId type = t.type_of(t.check(matrix));
  if (which == Measure::length) return t.variable(ir::matrix_length(t.b, type));
  return t.variable(which == Measure::rows ? t.module.shape_of(type).rows : t.module.shape_of(type).columns);
}

SPVDSL_INLINE Handle multiply_matrices(const TypeInfo& scalar, const Arg& a, const Handle& b) {
  Trace& t = Trace::at(a);
  const ir::Value left = t.value(a);
  const ir::Value right = t.read(b);
  ir::MatrixShape shape = t.module.shape_of(t.module.type_id(left));
  shape.columns = t.module.shape_of(t.module.type_id(right)).columns;
  shape.use = t.module.u32(static_cast<uint32_t>(Use::accumulator));
  const ir::Value zero = t.module.zero(t.module.coop_matrix(t.host.plain(scalar), shape));
  t.products.push_back({ir::mul_add(t.b, left, right, zero), left, right});
  return t.variable(t.products.back().result);
}

SPVDSL_INLINE Handle add_to_product(const Handle& product, const Arg& addend) {
  Trace& t = Trace::at(addend.at, product);
  const ir::Value unfused = t.read(product);
  const ir::Value sum = t.value(addend);
  if (const Product* factors = t.find_product(unfused))
    return t.variable(ir::mul_add(t.b, factors->left, factors->right, sum));
  return t.variable(t.b.binary(ir::Binary::add, t.b.convert(unfused, t.module.type_id(sum)), sum));
}

SPVDSL_INLINE Handle multiply_add(const Handle& a, const Handle& b, const Handle& c, bool saturate, CallSite at) {
  Trace& t = Trace::at(at, a);
  const ir::Value operands[] = {t.read(a), t.read(b), t.read(c)};
  return t.variable(ir::mul_add(t.b, operands[0], operands[1], operands[2], saturate));
}

SPVDSL_INLINE Handle reduce_elements(const Handle& matrix, Reduce how, Args extents, ElementFunction combine,
                                     CallSite at) {
  Trace& t = Trace::at(at, matrix);
  const ir::Value value = t.read(matrix);
  const ir::TypeId scalar = t.module.scalar_of(t.module.type_id(value));
  ir::MatrixShape shape = t.module.shape_of(t.module.type_id(value));
  if (extents.size() == 2) {
    shape.rows = t.extent(extents[0]);
    shape.columns = t.extent(extents[1]);
  } else if (!extents.empty() || how == Reduce::two_by_two) {
    t.module.refuse(
        "this reduction needs the result's rows and columns: reduce<R, C>(...), or a last argument Shape{r, c}");
  }
  const ir::FunctionId function = trace_element_function(t, scalar, {scalar, scalar}, combine);
  return t.variable(
      ir::reduce_matrix(t.b, t.module.coop_matrix(scalar, shape), value, static_cast<uint32_t>(how), function));
}

SPVDSL_INLINE Handle map_elements(const Handle& matrix, Args extra, ElementFunction function, CallSite at) {
  Trace& t = Trace::at(at, matrix);
  const ir::Value value = t.read(matrix);
  const ir::TypeId scalar = t.module.scalar_of(t.module.type_id(value));
  ir::SmallList<ir::TypeId> parameters{ir::uint_type, ir::uint_type, scalar};
  ir::SmallList<ir::Value> values;
  for (const Arg& argument : extra) {
    values.push_back(t.value(argument));
    const ir::TypeId type = t.module.type_id(values.back());
    parameters.push_back(t.module[type].kind == ir::Kind::coop_matrix ? scalar : type);
  }
  return t.variable(ir::per_element(t.b, value, trace_element_function(t, scalar, parameters, function), values));
}

SPVDSL_INLINE Handle transpose_accumulator(const Handle& matrix, CallSite at) {
  Trace& t = Trace::at(at, matrix);
  const ir::Value value = t.read(matrix);
  const ir::TypeId type = t.module.type_id(value);
  const ir::MatrixShape from = t.module.shape_of(type);
  const ir::MatrixShape to{from.scope, from.columns, from.rows, t.module.u32(static_cast<uint32_t>(Use::b))};
  return t.variable(ir::transpose_matrix(t.b, t.module.coop_matrix(t.module.scalar_of(type), to), value));
}

}  // namespace spvdsl::detail::dsl
