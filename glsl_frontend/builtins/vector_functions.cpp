// The functions of GL_NV_cooperative_vector.
#include "builtins/custom_builtins.hpp"
#include "spvdsl/ir/build/cooperative.hpp"

namespace spvdsl::glsl::detail {
namespace {

const Expr& vector_argument(Checker& c, const Call& call, size_t i) {
  return argument_of_kind(c, call, i, ir::Kind::coop_vector, "a cooperative vector");
}

ir::Value interpretation(Checker& c, const Expr& e) { return static_as(c, e, ir::int_type, "an interpretation"); }
ir::Value matrix_layout(Checker& c, const Expr& e) { return static_as(c, e, ir::int_type, "the matrix layout"); }
ir::Value stride(Checker& c, const Expr& e) { return value_as(c, e, ir::uint_type, "the stride"); }

// result, input, interpretation, (array, offset, interpretation) once or twice, m, k, layout, transpose, stride
Expr multiply(Checker& c, const Call& call) {
  const bool has_bias = call.variant != 0;
  const size_t shape = has_bias ? 9 : 6;
  expect_arguments(c, call, shape + 5);
  const ir::TypeId type = vector_argument(c, call, 0).type;
  const ir::Value input = value_of(c, vector_argument(c, call, 1));
  const ir::Value read_as = interpretation(c, call[2]);
  ir::Weights weights{array_argument(c, call, 3, ir::Reach::buffers, false), offset_argument(c, call[4]),
                      interpretation(c, call[5])};
  ir::Bias bias;
  if (has_bias) {
    bias = {array_argument(c, call, 6, ir::Reach::buffers, false), offset_argument(c, call[7]),
            interpretation(c, call[8])};
  }
  const ir::Value m = static_as(c, call[shape], ir::uint_type, "M");
  const ir::Value k = static_as(c, call[shape + 1], ir::uint_type, "K");
  weights.layout = matrix_layout(c, call[shape + 2]);
  weights.transpose = static_as(c, call[shape + 3], ir::bool_type, "the transpose flag");
  weights.stride = stride(c, call[shape + 4]);
  return give_through(c, call, 0, ir::matrix_times_vector(c.b, type, input, read_as, weights, m, k, bias));
}

Expr load_vector(Checker& c, const Call& call) {
  expect_arguments(c, call, 3);
  const ir::TypeId type = vector_argument(c, call, 0).type;
  const ir::Value array = array_argument(c, call, 1, ir::Reach::buffers_and_shared, false);
  return give_through(c, call, 0, ir::load_vector(c.b, type, array, offset_argument(c, call[2])));
}

Expr store_or_add(Checker& c, const Call& call) {
  const bool adds = call.variant != 0;
  expect_arguments(c, call, 3);
  const ir::Value vector = value_of(c, vector_argument(c, call, 0));
  const ir::Value array = array_argument(c, call, 1, adds ? ir::Reach::buffers : ir::Reach::buffers_and_shared, true);
  (adds ? ir::reduce_sum_accumulate : ir::store_vector)(c.b, vector, array, offset_argument(c, call[2]));
  return {.at = call.at};
}

// column, row, array, offset, stride, layout, interpretation
Expr outer_product(Checker& c, const Call& call) {
  expect_arguments(c, call, 7);
  const ir::Value column = value_of(c, vector_argument(c, call, 0));
  const ir::Value row = value_of(c, vector_argument(c, call, 1));
  if (!ir::have_outer_product(c.module, call[0].type, call[1].type)) {
    c.fail(call.at, "the vectors of '{}' must have one component type", call.name);
  }
  ir::Weights into{array_argument(c, call, 2, ir::Reach::buffers, true), offset_argument(c, call[3])};
  into.stride = stride(c, call[4]);
  into.layout = matrix_layout(c, call[5]);
  into.interpretation = interpretation(c, call[6]);
  ir::outer_product_accumulate(c.b, column, row, into);
  return {.at = call.at};
}

constexpr CustomBuiltin vector_rows[] = {
    {"coopVecMatMulNV", since::coop_vector, multiply},
    {"coopVecMatMulAddNV", since::coop_vector, multiply, 1},
    {"coopVecLoadNV", since::coop_vector, load_vector},
    {"coopVecStoreNV", since::coop_vector, store_or_add},
    {"coopVecReduceSumAccumulateNV", since::coop_vector, store_or_add, 1},
    {"coopVecOuterProductAccumulateNV", since::coop_vector, outer_product},
};

}  // namespace

constinit const CustomBuiltinTable vector_functions = table_of<vector_rows>();

}  // namespace spvdsl::glsl::detail
