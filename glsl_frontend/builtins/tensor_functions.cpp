// The functions of GL_ARM_tensors.
#include "builtins/custom_builtins.hpp"
#include "spvdsl/ir/build/tensors.hpp"
#include "spvdsl/ir/ops/operand_rules.hpp"
#include "spvdsl/ir/ops/type_rules.hpp"

namespace spvdsl::glsl::detail {
namespace {

constexpr int64_t non_temporal_operand = spv::TensorOperandsNontemporalARMMask;
constexpr int64_t out_of_bounds_value = spv::TensorOperandsOutOfBoundsValueARMMask;

ir::Value tensor_argument(Checker& c, const Call& call) {
  return value_of(c, argument_of_kind(c, call, 0, ir::Kind::tensor, "a tensor"));
}

Expr size(Checker& c, const Call& call) {
  expect_arguments(c, call, 2);
  const ir::Value tensor = tensor_argument(c, call);
  const ir::Value dimension = static_as(c, call[1], ir::uint_type, "the dimension");
  if (!ir::has_dimension(c.module, call[0].type, dimension)) {
    c.fail(call[1].at, "a {} has no dimension {}", call[0].type, c.module.integer_of(dimension));
  }
  return value_expr(c, ir::tensor_size(c.b, tensor, dimension), call.at);
}

// tensor, coordinates, data, (operands, out_of_bounds_value?)?
Expr read_or_write(Checker& c, const Call& call) {
  const bool writes = call.variant != 0;
  expect_arguments(c, call, 3, 5);
  const ir::Value tensor = tensor_argument(c, call);
  const ir::Type type = c.module[call[0].type];
  if ((access_of(c, call[0]) & (writes ? ir::access_read_only : ir::access_write_only)) != 0) {
    c.fail(call.at, "'{}' cannot use a {} tensor", call.name, writes ? "readonly" : "writeonly");
  }
  const ir::Value coordinates = value_as(c, call[1], c.module.array(ir::uint_type, type.length), "the coordinates");
  if (!ir::is_tensor_data(c.module, call[0].type, call[2].type)) {
    c.fail(call[2].at, "the data must be a {} or an array of them, but is of type {}", type.element, call[2].type);
  }
  const int64_t operands = call.size() > 3 ? constant_integer(c, call[3], "the tensor operands") : 0;
  if ((operands & ~(writes ? non_temporal_operand : non_temporal_operand | out_of_bounds_value)) != 0) {
    c.fail(call[3].at, "'{}' does not take these tensor operands", call.name);
  }
  const bool has_outside = (operands & out_of_bounds_value) != 0;
  expect_arguments(c, call, has_outside ? 5 : 3, has_outside ? 5 : 4);
  const bool streams = (operands & non_temporal_operand) != 0;
  if (writes) {
    ir::write_tensor(c.b, tensor, coordinates, value_of(c, call[2]), streams);
    return {.at = call.at};
  }
  if (has_outside && call[4].type != type.element) {
    c.fail(call[4].at, "the out-of-bounds value must be of type {}", type.element);
  }
  const ir::Value outside = has_outside ? static_as(c, call[4], type.element, "the out-of-bounds value") : ir::Value{};
  return give_through(c, call, 2, ir::read_tensor(c.b, call[2].type, tensor, coordinates, outside, streams));
}

constexpr CustomBuiltin tensor_rows[] = {
    {"tensorSizeARM", since::tensors, size},
    {"tensorReadARM", since::tensors, read_or_write},
    {"tensorWriteARM", since::tensors, read_or_write, 1},
};

}  // namespace

constinit const CustomBuiltinTable tensor_functions = table_of<tensor_rows>();

}  // namespace spvdsl::glsl::detail
