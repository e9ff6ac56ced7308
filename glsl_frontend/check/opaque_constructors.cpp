// The two opaque types that have constructors: a texture with a sampler, and an acceleration structure.
#include "builtins/custom_builtins.hpp"
#include "spvdsl/ir/build/images.hpp"

namespace spvdsl::glsl::detail {
namespace {

Expr combine_with_sampler(Checker& c, ir::TypeId type, const ir::Image& wanted, const Call& call) {
  expect_arguments(c, call, 2);
  const std::optional<ir::Image> given = ir::image_in(c.module, call[0].type);
  if (!given || given->has_sampler || given->storage || given->scalar != wanted.scalar || given->dim != wanted.dim ||
      given->arrayed != wanted.arrayed || given->multisampled != wanted.multisampled) {
    c.fail(call[0].at, "a {} needs a texture of the same shape and sampled type, not a {}", type, call[0].type);
  }
  if (c.module[call[1].type].op() != spv::OpTypeSampler) {
    c.fail(call[1].at, "the second argument must be a sampler or a samplerShadow, not a {}", call[1].type);
  }
  const ir::Value texture = value_of(c, call[0]);
  Expr result = value_expr(c, ir::combine(c.b, type, texture, value_of(c, call[1])), call.at);
  result.non_uniform = call[0].non_uniform || call[1].non_uniform;
  mark(c, result);
  return result;
}

}  // namespace

Expr construct_opaque(Checker& c, ir::TypeId type, const Call& call) {
  if (const std::optional<ir::Image> image = ir::image_in(c.module, type); image && image->has_sampler) {
    return combine_with_sampler(c, type, *image, call);
  }
  if (c.module[type].op() != spv::OpTypeAccelerationStructureKHR) c.fail(call.at, "{} has no constructor", type);
  expect_arguments(c, call, 1);
  const ir::TypeId address =
      c.module[call[0].type].is_vector() ? c.module.vector(ir::uint_type, 2U) : c.module.integer(64, false);
  const ir::Value value = value_as(c, call[0], address, "the address");
  return value_expr(c, c.b.emit(spv::OpConvertUToAccelerationStructureKHR, type, {value}), call.at);
}

}  // namespace spvdsl::glsl::detail
