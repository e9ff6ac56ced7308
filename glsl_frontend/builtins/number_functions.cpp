// Integer dot products, and the conversions of small floats that are functions.
#include <algorithm>

#include "builtins/custom_builtins.hpp"
#include "spvdsl/ir/build/integer_dot.hpp"

namespace spvdsl::glsl::detail {
namespace {

constexpr Since integer_dot = with({"GL_EXT_integer_dot_product"});
constexpr Since fp8 = [] {
  Since any{};
  for (const auto& row : spvdsl::detail::float_rows) {
    if (row.kind == spvdsl::detail::FloatKind::fp8)
      any.extensions = any.extensions | since::values_of(row.format).extensions;
  }
  return any;
}();

enum DotVariant : uint32_t { packed = 1, accumulates = 2 };

Expr dot(Checker& c, const Call& call) {
  const bool has_accumulator = (call.variant & accumulates) != 0;
  expect_arguments(c, call, has_accumulator ? 3 : 2);
  const ir::Type a = c.module[call[0].type];
  const ir::Type b = c.module[call[1].type];
  const unsigned bits = std::max(a.bits, b.bits);
  const bool is_packed = (call.variant & packed) != 0;
  if (!a.of_integers() || !b.of_integers() || is_packed != a.is_scalar()) fail_no_overload(c, call);
  const auto widened = [&](const Expr& e) {
    const ir::TypeId scalar = c.module.integer(is_packed ? std::max(bits, 32U) : bits, c.module[e.type].is_signed);
    return c.b.convert_scalars(value_of(c, e), scalar);
  };
  const ir::Value left = widened(call[0]);
  const ir::Value right = widened(call[1]);
  if (!ir::have_integer_dot(c.module, c.module.type_id(left), c.module.type_id(right))) fail_no_overload(c, call);
  const ir::TypeId result = c.module.integer(std::max(bits, 32U), a.is_signed || b.is_signed);
  const ir::Value accumulator = has_accumulator ? value_as(c, call[2], result, "the accumulator") : ir::Value{};
  return value_expr(c, ir::integer_dot(c.b, left, right, accumulator), call.at);
}

Expr convert_saturating(Checker& c, const Call& call) {
  expect_arguments(c, call, 2);
  const ir::Type from = c.module[call[1].type];
  if (!ir::can_saturate(from, c.module[call[0].type])) fail_no_overload(c, call);
  ir::Value value = value_of(c, call[1]);
  // A matrix may change its use too.
  if (from.kind == ir::Kind::coop_matrix) value = c.b.convert(value, c.module.with_scalar(call[0].type, from.element));
  return give_through(c, call, 0, c.b.convert_saturating(value, call[0].type));
}

Expr bitcast_extract(Checker& c, const Call& call) {
  expect_arguments(c, call, 2);
  const ir::Type source = c.module[call[0].type];
  if (!source.of_integers() || !is_basic(source)) fail_no_overload(c, call);
  const ir::Value bits =
      value_as(c, call[0], c.module.with_scalar(call[0].type, c.module.integer(8, false)), "the bits");
  const ir::Value offset = value_as(c, call[1], ir::uint_type, "the bit offset");
  const ir::TypeId scalar = c.module.floating(static_cast<FloatFormat>(call.variant));
  return value_expr(c, c.b.bitcast_extract(bits, offset, scalar), call.at);
}

constexpr CustomBuiltin number_rows[] = {
    {"dotEXT", integer_dot, dot},
    {"dotAccSatEXT", integer_dot, dot, accumulates},
    {"dotPacked4x8EXT", integer_dot, dot, packed},
    {"dotPacked4x8AccSatEXT", integer_dot, dot, packed | accumulates},
    {"saturatedConvertEXT", fp8, convert_saturating},
    {"bitcastExtractfe2m1EXT", since::values_of(FloatFormat::e2m1), bitcast_extract,
     static_cast<uint32_t>(FloatFormat::e2m1)},
    {"bitcastExtractfe2m3EXT", since::values_of(FloatFormat::e2m3), bitcast_extract,
     static_cast<uint32_t>(FloatFormat::e2m3)},
    {"bitcastExtractfe3m2EXT", since::values_of(FloatFormat::e3m2), bitcast_extract,
     static_cast<uint32_t>(FloatFormat::e3m2)},
};

}  // namespace

constinit const CustomBuiltinTable number_functions = table_of<number_rows>();

}  // namespace spvdsl::glsl::detail
