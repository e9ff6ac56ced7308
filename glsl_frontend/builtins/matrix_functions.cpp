// The functions of GL_KHR_cooperative_matrix, of the extensions that add to it, and of GL_NV_cooperative_matrix.
#include "builtins/custom_builtins.hpp"
#include "check/declarations.hpp"
#include "check/expressions.hpp"
#include "spvdsl/ir/ops/operation.hpp"

namespace spvdsl::glsl::detail {
namespace {

constexpr Since decode_vector = with({"GL_NV_cooperative_matrix_decode_vector"});

/// Which extension a function is from, where several have it.
enum Origin : uint32_t { from_khr_or_matrix2, from_maintenance1, from_older };

void note_origin(Checker& c, const Call& call) {
  if (call.variant == from_maintenance1) c.module.header.matrix_dialect = ir::MatrixDialect::maintenance1;
}

const Expr& matrix_argument(Checker& c, const Call& call, size_t i) {
  if (c.module.header.matrix_dialect == ir::MatrixDialect::without_uses && call.variant != from_older)
    fail_no_overload(c, call);
  return argument_of_kind(c, call, i, ir::Kind::coop_matrix, "a cooperative matrix");
}

ir::MatrixMemory matrix_memory(Checker& c, const Call& call, bool is_written) {
  expect_arguments(c, call, 5);
  matrix_argument(c, call, 0);
  const ir::Value array = array_argument(c, call, 1, ir::Reach::buffers_and_shared, is_written);
  if (!ir::is_array_of_numbers(c.module, call[1].type)) {
    c.fail(call[1].at, "'{}' needs an array of numbers or of vectors of them, not a {}", call.name, call[1].type);
  }
  ir::Value first = offset_argument(c, call[2]);
  // A load does not give an unsized array its size, so the index must not be checked against the size that is assumed
  // for it.
  if (call[1].deferred_id) first = as_run_time(c, first);
  const ir::Value stride = value_as(c, call[3], ir::uint_type, "the stride");
  if (call.variant != from_older)
    return {array, first, stride, static_as(c, call[4], ir::int_type, "the matrix layout")};
  const ir::Value is_column_major = static_as(c, call[4], ir::bool_type, "whether the matrix is column-major");
  return {array, first, stride, c.b.convert(is_column_major, ir::int_type)};
}

Expr load_matrix(Checker& c, const Call& call) {
  const ir::MatrixMemory memory = matrix_memory(c, call, false);
  return give_through(c, call, 0, ir::load_matrix(c.b, call[0].type, memory));
}

Expr store_matrix(Checker& c, const Call& call) {
  const ir::MatrixMemory memory = matrix_memory(c, call, true);
  ir::store_matrix(c.b, value_of(c, call[0]), memory);
  return {.at = call.at};
}

Expr mul_add(Checker& c, const Call& call) {
  constexpr int64_t saturating = spv::CooperativeMatrixOperandsSaturatingAccumulationKHRMask;
  expect_arguments(c, call, 3, 4);
  std::array<ir::Value, 3> matrices;
  for (size_t i = 0; i < matrices.size(); ++i) matrices[i] = value_of(c, matrix_argument(c, call, i));
  const int64_t operands = call.size() == 4 ? constant_integer(c, call[3], "the matrix operands") : 0;
  if ((operands & ~saturating) != 0) {
    c.fail(call[3].at, "the only matrix operand is gl_MatrixOperandsSaturatingAccumulation");
  }
  return value_expr(c, ir::mul_add(c.b, matrices[0], matrices[1], matrices[2], operands != 0), call.at);
}

/// Its matrices have no use, so the factors get theirs here.
Expr older_mul_add(Checker& c, const Call& call) {
  expect_arguments(c, call, 3);
  std::array<ir::Value, 3> matrices;
  for (uint32_t use = 0; use < matrices.size(); ++use) {
    const Expr& e = matrix_argument(c, call, use);
    ir::MatrixShape shape = c.module.shape_of(e.type);
    shape.use = c.module.u32(use);
    const ir::TypeId type = c.module.coop_matrix(c.module.scalar_of(e.type), shape);
    if (c.module[e.type].of_floats() != c.module[call[0].type].of_floats()) fail_no_overload(c, call);
    matrices[use] = c.b.convert(value_of(c, e), type);
  }
  return value_expr(c, ir::mul_add(c.b, matrices[0], matrices[1], matrices[2]), call.at);
}

bool is_addressing(const Checker& c, const Expr& e, spv::Op type) {
  return c.module[e.type].kind == ir::Kind::opaque && c.module[e.type].op() == type;
}

ir::Value addressing_argument(Checker& c, const Call& call, size_t i, spv::Op type) {
  if (!is_addressing(c, call[i], type)) {
    c.fail(call[i].at, "argument {} of '{}' must be a tensor {}", i + 1, call.name,
           type == spv::OpTypeTensorLayoutNV ? "layout" : "view");
  }
  return value_of(c, call[i]);
}

// element decode(const in reference, const in uint block[rank], const in uint within[rank])
ir::FunctionId decode_function(Checker& c, const Call& call, const Expr& e, bool gives_vector) {
  const UserFunction& function = callback_of(c, e, "a decode function");
  const ir::TypeId element = c.module.scalar_of(call[0].type);
  if (!ir::takes_block_and_coordinates(c.module, function.id, call[3].type)) {
    const ir::TypeId coordinates = c.module.array(ir::uint_type, ir::rank_of_addressing(c.module, call[3].type));
    c.fail(e.at, "'{}' must take a buffer reference and two arrays of type {}", function.name, coordinates);
  }
  if (!gives_vector && function.result != element) c.fail(e.at, "'{}' must return {}", function.name, element);
  if (gives_vector && !ir::is_decoded_vector(c.module, function.result, element)) {
    c.fail(e.at, "'{}' must return a vector of 2, 4 or 8 of {}", function.name, element);
  }
  return function.id;
}

// matrix, array, element, layout, view?, (decode, decode_vector?)?
ir::TensorMemory tensor_memory(Checker& c, const Call& call, bool is_written) {
  expect_arguments(c, call, 4, is_written ? 5 : 7);
  matrix_argument(c, call, 0);
  const bool has_view = call.size() > 4 && (is_written || call[4].category != Expr::Category::function);
  const size_t decode = has_view ? 5 : 4;
  expect_arguments(c, call, 4, decode + 2);
  const ir::Reach reach = call.size() > decode ? ir::Reach::buffers : ir::Reach::buffers_and_shared;
  ir::TensorMemory memory{array_argument(c, call, 1, reach, is_written), offset_argument(c, call[2]),
                          addressing_argument(c, call, 3, spv::OpTypeTensorLayoutNV)};
  if (has_view) memory.view = addressing_argument(c, call, 4, spv::OpTypeTensorViewNV);
  if (call.size() > decode) memory.decode = decode_function(c, call, call[decode], false);
  if (call.size() > decode + 1) {
    c.require(decode_vector, call[decode + 1].at, "a second decode function");
    memory.decode_vector = decode_function(c, call, call[decode + 1], true);
  }
  return memory;
}

Expr load_tensor(Checker& c, const Call& call) {
  const ir::TensorMemory memory = tensor_memory(c, call, false);
  return give_through(c, call, 0, ir::load_matrix(c.b, value_of(c, call[0]), memory));
}

Expr store_tensor(Checker& c, const Call& call) {
  const ir::TensorMemory memory = tensor_memory(c, call, true);
  ir::store_matrix(c.b, value_of(c, call[0]), memory);
  return {.at = call.at};
}

Expr reduce(Checker& c, const Call& call) {
  expect_arguments(c, call, 4);
  const ir::TypeId type = matrix_argument(c, call, 0).type;
  note_origin(c, call);
  const ir::Value matrix = value_of(c, matrix_argument(c, call, 1));
  const auto mask = static_cast<uint32_t>(constant_integer(c, call[2], "the reduction mask"));
  const UserFunction& combine = callback_of(c, call[3], "the combining function");
  const ir::TypeId element = c.module.scalar_of(call[1].type);
  if (!ir::is_combiner(c.module, combine.id, element)) {
    c.fail(call[3].at, "'{}' must take two values of type {} and return one", combine.name, element);
  }
  return give_through(c, call, 0, ir::reduce_matrix(c.b, type, matrix, mask, combine.id));
}

Expr per_element(Checker& c, const Call& call) {
  expect_arguments(c, call, 3, ~size_t{0});
  const ir::TypeId type = matrix_argument(c, call, 0).type;
  note_origin(c, call);
  const ir::Value matrix = value_as(c, call[1], type, "the matrix");
  const UserFunction& function = callback_of(c, call[2], "the element function");
  const ir::TypeId element = c.module.scalar_of(type);
  const auto& parameters = function.parameters;
  if (!ir::is_element_function(c.module, function.id, element, call.size() - 3)) {
    c.fail(call[2].at, "'{}' must take a uint row and column, a {} and {} more, and return {}", function.name, element,
           call.size() - 3, element);
  }
  ir::SmallList<ir::Value> extra;
  for (size_t i = 3; i < call.size(); ++i) {
    const bool by_element = call[i].type == type && parameters[i].type == element;
    extra.push_back(value_as(c, call[i], by_element ? type : parameters[i].type, "the argument"));
  }
  return give_through(c, call, 0, ir::per_element(c.b, matrix, function.id, extra));
}

Expr transpose(Checker& c, const Call& call) {
  expect_arguments(c, call, 2);
  const ir::TypeId type = matrix_argument(c, call, 0).type;
  ir::Value matrix = value_of(c, matrix_argument(c, call, 1));
  note_origin(c, call);
  if (call.variant == from_maintenance1) {
    matrix = c.b.convert_scalars(matrix, c.module.scalar_of(type));
  } else if (c.module.known(c.module.shape_of(type).use) == spv::CooperativeMatrixUseMatrixAKHR) {
    c.fail(call[0].at, "a B matrix is needed here, not {}", type);
  }
  return give_through(c, call, 0, ir::transpose_matrix(c.b, type, matrix));
}

Expr coordinate(Checker& c, const Call& call) {
  expect_arguments(c, call, 2);
  const ir::Value matrix = value_of(c, matrix_argument(c, call, 0));
  const ir::Value index = value_as(c, call[1], ir::uint_type, "the index");
  note_origin(c, call);
  const ir::TypeId type = c.module.vector(ir::uint_type, 2U);
  return value_expr(c, c.b.emit(spvdsl::detail::newer::OpCooperativeMatrixGetCoordinate, type, {matrix, index}),
                    call.at);
}

Expr create(Checker& c, const Call& call) {
  return value_expr(c, ir::create_addressing(c.b, addressing_type(c, static_cast<Word>(call.variant), call)), call.at);
}

Expr set(Checker& c, const Call& call) {
  const auto op = static_cast<spv::Op>(call.variant);
  const bool of_view = ir::operation(op).result == ir::Expect::tensor_view;
  expect_arguments(c, call, 1, ~size_t{0});
  const ir::Value subject =
      addressing_argument(c, call, 0, of_view ? spv::OpTypeTensorViewNV : spv::OpTypeTensorLayoutNV);
  expect_arguments(c, call, 1 + ir::count_of_settings(c.module, op, call[0].type));
  ir::SmallList<ir::Value> numbers;
  for (const Expr& number : call.arguments.subspan(1))
    numbers.push_back(value_as(c, number, ir::uint_type, "each number"));
  return value_expr(c, ir::set_addressing(c.b, op, subject, numbers), call.at);
}

constexpr CustomBuiltin matrix_rows[] = {
    {"coopMatLoad", since::coop_matrix, load_matrix},
    {"coopMatStore", since::coop_matrix, store_matrix},
    {"coopMatMulAdd", since::coop_matrix, mul_add},
    {"coopMatReduceEXT", since::matrix_maintenance, reduce, from_maintenance1},
    {"coopMatPerElementEXT", since::matrix_maintenance, per_element, from_maintenance1},
    {"coopMatTransposeEXT", since::matrix_maintenance, transpose, from_maintenance1},
    {"coopMatGetCoordinateEXT", since::matrix_maintenance, coordinate, from_maintenance1},
    {"coopMatLoadNV", since::older_matrix, load_matrix, from_older},
    {"coopMatStoreNV", since::older_matrix, store_matrix, from_older},
    {"coopMatMulAddNV", since::older_matrix, older_mul_add, from_older},
    {"coopMatLoadTensorNV", since::coop_matrix2, load_tensor},
    {"coopMatStoreTensorNV", since::coop_matrix2, store_tensor},
    {"coopMatReduceNV", since::coop_matrix2, reduce},
    {"coopMatPerElementNV", since::coop_matrix2, per_element},
    {"coopMatTransposeNV", since::coop_matrix2, transpose},
    {"createTensorLayoutNV", since::coop_matrix2, create, static_cast<uint32_t>(Word::tensor_layout)},
    {"createTensorViewNV", since::coop_matrix2, create, static_cast<uint32_t>(Word::tensor_view)},
    {"setTensorLayoutBlockSizeNV", since::coop_matrix2, set, spv::OpTensorLayoutSetBlockSizeNV},
    {"setTensorLayoutDimensionNV", since::coop_matrix2, set, spv::OpTensorLayoutSetDimensionNV},
    {"setTensorLayoutStrideNV", since::coop_matrix2, set, spv::OpTensorLayoutSetStrideNV},
    {"setTensorLayoutClampValueNV", since::coop_matrix2, set, spv::OpTensorLayoutSetClampValueNV},
    {"sliceTensorLayoutNV", since::coop_matrix2, set, spv::OpTensorLayoutSliceNV},
    {"setTensorViewDimensionsNV", since::coop_matrix2, set, spv::OpTensorViewSetDimensionNV},
    {"setTensorViewStrideNV", since::coop_matrix2, set, spv::OpTensorViewSetStrideNV},
    {"setTensorViewClipNV", since::coop_matrix2, set, spv::OpTensorViewSetClipNV},
};

}  // namespace

ir::Value change_use(Checker& c, ir::Value matrix, ir::TypeId type, Location at) {
  static constexpr Since either{0, 0, since::coop_matrix2.extensions | since::matrix_maintenance.extensions};
  const bool goes_back = c.module.known(c.module.shape_of(type).use) == spv::CooperativeMatrixUseMatrixAccumulatorKHR &&
                         c.module.known(c.module.shape_of(c.module.type_id(matrix)).use);
  if (goes_back) {
    c.require(since::matrix_maintenance, at, "making an accumulator of an A or B matrix");
  } else {
    c.require(either, at, "changing a cooperative matrix's use");
  }
  if (goes_back || !c.has(since::coop_matrix2)) c.module.header.matrix_dialect = ir::MatrixDialect::maintenance1;
  if (!goes_back) return c.b.convert(matrix, type);
  // The use changes first, since a device is likelier to have an accumulator of the new type than a factor.
  const ir::TypeId moved = c.module.with_scalar(type, c.module.type_of(matrix).element);
  return c.b.convert(c.b.emit(spv::OpCooperativeMatrixConvertNV, moved, {matrix}), type);
}

constinit const CustomBuiltinTable matrix_functions = table_of<matrix_rows>();

}  // namespace spvdsl::glsl::detail
