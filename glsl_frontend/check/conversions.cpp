// Implicit conversions, and what the rest of the checker asks about types.
#include "check/expr.hpp"
#include "check/unrounded.hpp"
#include "source/literals.hpp"
#include "spvdsl/ir/ops/type_rules.hpp"

namespace spvdsl::glsl::detail {
namespace {

constexpr Since sized_types{0, 0,
                            since::int8_arithmetic.extensions | since::int16_arithmetic.extensions |
                                since::half_arithmetic.extensions | since::sized_int32.extensions |
                                since::sized_float32.extensions | since::sized_float64.extensions |
                                extension("GL_EXT_shader_explicit_arithmetic_types_int64")};
constexpr Since any_conversion{140, 0, sized_types.extensions | extension("GL_EXT_shader_implicit_conversions")};
constexpr Since int_to_uint{400, 0, any_conversion.extensions | extension("GL_ARB_gpu_shader5")};

bool small_float_converts(const ir::Type& from, const ir::Type& to) {
  if (!to.of_floats() || from.format == FloatFormat::e8m0) return false;
  if (from.format == FloatFormat::bfloat16) return to.bits >= 32;
  return to.bits >= 16 || (from.format == FloatFormat::e2m1 && to.of_fp8());
}

bool is_promotion(const ir::Type& from, const ir::Type& to) {
  if (from.of_integers()) return from.bits < 32 && to.of_integers() && to.bits == 32 && to.is_signed;
  return to.bits == 64;
}

}  // namespace

bool scalar_converts(const Checker& c, const ir::Type& from, const ir::Type& to) {
  if (from.scalar_kind == to.scalar_kind && from.bits == to.bits && from.is_signed == to.is_signed &&
      from.format == to.format) {
    return true;
  }
  if (from.of_small_floats()) return small_float_converts(from, to);
  if (from.of_bools() || to.of_bools() || to.of_small_floats()) return false;
  if (!c.has(from.bits < 32 ? sized_types : any_conversion)) return false;
  if (from.of_floats()) return to.of_floats() && to.bits > from.bits;
  if (to.of_floats()) return to.bits >= from.bits;
  return to.bits > from.bits || (to.bits == from.bits && from.is_signed && (to.bits != 32 || c.has(int_to_uint)));
}

bool converts(const Checker& c, ir::TypeId from, ir::TypeId to) {
  if (from == to) return true;
  const ir::Type a = c.module[from];
  const ir::Type b = c.module[to];
  return !a.is_cooperative() && ir::same_shape(c.module, from, to) && scalar_converts(c, a, b);
}

bool converts_better(const Checker& c, ir::TypeId from, ir::TypeId a, ir::TypeId b) {
  if (a == b || from == b) return false;
  if (from == a) return true;
  const ir::Type source = c.module[from];
  const ir::Type first = c.module[a];
  const ir::Type second = c.module[b];
  if (is_promotion(source, first) != is_promotion(source, second)) return is_promotion(source, first);
  return source.of_integers() && first.of_floats() && first.bits == 32 && second.of_floats() && second.bits == 64;
}

bool unify_scalars(Checker& c, ir::Value& a, ir::Value& b) {
  const ir::TypeId left = c.module.type_id(a);
  const ir::TypeId right = c.module.type_id(b);
  if (left == right) return true;
  const ir::Type first = c.module[left];
  const ir::Type second = c.module[right];
  if (first.scalar_kind == ir::Kind::none || second.scalar_kind == ir::Kind::none) return false;
  if (c.module.scalar_of(left) == c.module.scalar_of(right)) return true;
  if (!first.is_cooperative() && scalar_converts(c, first, second)) {
    a = c.b.convert_scalars(a, c.module.scalar_of(right));
  } else if (!second.is_cooperative() && scalar_converts(c, second, first)) {
    b = c.b.convert_scalars(b, c.module.scalar_of(left));
  } else {
    return false;
  }
  return true;
}

bool has_arithmetic(const Checker& c, ir::TypeId type) {
  const uint16_t contents = c.module[type].contents;
  return ((contents & ir::holds_int8) == 0 || c.has(since::int8_arithmetic)) &&
         ((contents & ir::holds_int16) == 0 || c.has(since::int16_arithmetic)) &&
         ((contents & ir::holds_half) == 0 || c.has(since::half_arithmetic));
}

void require_narrow_arithmetic(Checker& c, ir::TypeId type, Location at, std::string_view what) {
  const uint16_t contents = c.module[type].contents;
  if ((contents & ir::holds_cooperative) != 0 || has_arithmetic(c, type)) return;
  const std::string subject = std::string(what) + " of type " + c.module.name_of(type);
  if ((contents & ir::holds_int8) != 0) c.require(since::int8_arithmetic, at, subject);
  if ((contents & ir::holds_int16) != 0) c.require(since::int16_arithmetic, at, subject);
  if ((contents & ir::holds_half) != 0) c.require(since::half_arithmetic, at, subject);
}

ir::Value value_as(Checker& c, const Expr& e, ir::TypeId type, std::string_view role) {
  const ir::Value value = value_of(c, e);
  if (e.type == type) return value;
  if (!converts(c, e.type, type)) c.fail(e.at, "{} must be of type {}, but is of type {}", role, type, e.type);
  return c.b.convert(e.unrounded ? unrounded_for(c, e, type).id : value, type);
}

ir::Value static_as(Checker& c, const Expr& e, ir::TypeId type, std::string_view role) {
  const ir::Value value = value_as(c, e, type, role);
  if (!c.module.is_static(value)) c.fail(e.at, "{} must be a constant expression", role);
  return value;
}

ir::Value static_integer(Checker& c, const Expr& e, std::string_view role) {
  const ir::Value value = value_of(c, e);
  if (!is_integer(c.module[e.type]) || !c.module.is_static(value)) {
    c.fail(e.at, "{} must be a constant integer expression", role);
  }
  return value;
}

int64_t constant_integer(Checker& c, const Expr& e, std::string_view role) {
  const ir::Value value = static_integer(c, e, role);
  if (!c.module.is_constant(value)) c.fail(e.at, "{} cannot be a specialization constant", role);
  return c.module.integer_of(value);
}

std::string string_of(Checker& c, const Expr& e, std::string_view role) {
  if (e.category != Expr::Category::string) c.fail(e.at, "{} must be a string literal", role);
  std::optional<std::string> text = read_string(c.text(static_cast<Name>(e.id.index)));
  if (!text) c.fail(e.at, "this string has an unknown escape sequence");
  return std::move(*text);
}

bool is_handle(const ir::Module& module, ir::TypeId type) {
  const ir::Type element = module[ir::innermost(module, type)];
  if (element.kind != ir::Kind::opaque) return element.kind == ir::Kind::tensor;
  return element.op() == spv::OpTypeImage || element.op() == spv::OpTypeBufferEXT ||
         element.op() == spv::OpTypeSampledImage || element.op() == spv::OpTypeSampler ||
         element.op() == spv::OpTypeAccelerationStructureKHR;
}

bool is_ray_object(const ir::Module& module, ir::TypeId type) {
  const spv::Op op = module[ir::innermost(module, type)].op();
  return op == spv::OpTypeRayQueryKHR || op == spv::OpTypeHitObjectEXT;
}

bool is_uncopyable(const ir::Module& module, ir::TypeId type) {
  if ((module[type].contents & ir::holds_opaque) == 0) return false;
  const ir::TypeId element = ir::innermost(module, type);
  if (module[element].kind != ir::Kind::structure) {
    return is_handle(module, element) || is_ray_object(module, element);
  }
  for (const ir::Member& member : module.declaration(element).members) {
    if (is_uncopyable(module, member.type)) return true;
  }
  return false;
}

std::string describe(const Checker& c, const Call& call) {
  std::string text = std::string(call.name) + "(";
  for (const Expr& argument : call.arguments) {
    if (text.back() != '(') text += ", ";
    if (text.size() > 200) return text + "...)";
    text += argument.category == Expr::Category::string     ? "string"
            : argument.category == Expr::Category::function ? "function"
                                                            : c.module.name_of(argument.type);
  }
  return text + ")";
}

void expect_arguments(Checker& c, const Call& call, size_t least, size_t most) {
  if (call.size() >= least && call.size() <= most) return;
  const bool few = call.size() < least;
  const size_t bound = few ? least : most;
  c.fail(call.at, "'{}' takes {}{} argument{}, but was given {}", call.name,
         least == most ? ""
         : few         ? "at least "
                       : "at most ",
         bound, bound == 1 ? "" : "s", call.size());
}

void fail_no_overload(Checker& c, const Call& call) {
  c.fail(call.at, "no overload of '{}' matches the call {}", call.name, describe(c, call));
}

}  // namespace spvdsl::glsl::detail
