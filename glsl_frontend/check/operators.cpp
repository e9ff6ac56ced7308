// What operands each operator takes. The builder chooses the instructions.
#include <algorithm>

#include "check/expressions.hpp"
#include "check/unrounded.hpp"
#include "spvdsl/ir/build/references.hpp"

namespace spvdsl::glsl::detail {
namespace {

using ir::Binary;

constexpr Since reference_arithmetic = with({"GL_EXT_buffer_reference2"});

/// For a compound assignment too.
constexpr Binary operation_of(TokenKind kind) {
  using enum TokenKind;
  switch (kind) {
    case plus:
    case plus_equal: return Binary::add;
    case minus:
    case minus_equal: return Binary::subtract;
    case star:
    case star_equal: return Binary::multiply;
    case slash:
    case slash_equal: return Binary::divide;
    case percent:
    case percent_equal: return Binary::modulo;
    case shift_left:
    case shift_left_equal: return Binary::shift_left;
    case shift_right:
    case shift_right_equal: return Binary::shift_right;
    case amp:
    case amp_equal: return Binary::bit_and;
    case pipe:
    case pipe_equal: return Binary::bit_or;
    case equal_equal: return Binary::equal;
    case bang_equal: return Binary::not_equal;
    case less: return Binary::less;
    case less_equal: return Binary::less_equal;
    case greater: return Binary::greater;
    case greater_equal: return Binary::greater_equal;
    default: return Binary::bit_xor;
  }
}

constexpr bool is_shift(Binary op) { return op == Binary::shift_left || op == Binary::shift_right; }
constexpr bool is_numeric(const ir::Type& type) {
  return type.of_integers() || (type.of_floats() && !type.of_small_floats());
}

/// The IR has more operators than GLSL: `%` of floats, `<` of vectors, and scalars that broadcast to cooperative types.
bool is_in_language(const ir::Module& module, Binary op, ir::TypeId left, ir::TypeId right) {
  const ir::Type a = module[left];
  const ir::Type b = module[right];
  if (op == Binary::multiply && a.kind == ir::Kind::coop_matrix && b.kind == ir::Kind::coop_matrix &&
      module.header.matrix_dialect == ir::MatrixDialect::without_uses)
    return false;
  if (a.is_cooperative() || b.is_cooperative())
    return a.is_scalar() || b.is_scalar() ? op == Binary::multiply : left == right;
  if (op == Binary::modulo) return a.of_integers();
  return op < Binary::less || (a.is_scalar() && b.is_scalar());
}

/// None if the operator does not take these operands.
ir::Value arithmetic(Checker& c, Binary op, ir::Value a, ir::Value b) {
  // A small float that converts to the other operand's type would have arithmetic, but the extensions give it none.
  if (!is_numeric(c.module.type_of(a)) || !is_numeric(c.module.type_of(b))) return {};
  if (!is_shift(op) && !unify_scalars(c, a, b)) return {};
  return is_in_language(c.module, op, c.module.type_id(a), c.module.type_id(b)) ? c.b.try_binary(op, a, b)
                                                                                : ir::Value{};
}

ir::Value equality(Checker& c, Binary op, ir::Value a, ir::Value b) {
  const ir::Type type = c.module.type_of(a);
  if (!ir::is_comparable(type) || !ir::is_comparable(c.module.type_of(b))) return {};
  if (!type.is_vector() && (type.contents & ir::holds_specialized_size) != 0) return {};
  if (!unify_scalars(c, a, b) || c.module.type_id(a) != c.module.type_id(b)) return {};
  if (type.is_scalar()) return c.b.binary(op, a, b);
  const ir::Value same = c.b.all_equal(a, b);
  return op == Binary::equal ? same : c.b.unary(ir::Unary::complement, same);
}

ir::Value block_size(Checker& c, ir::TypeId reference, Location at) {
  c.require(reference_arithmetic, at, "arithmetic on a buffer reference");
  const ir::Type type = c.module[reference];
  if (c.record(type.element).fields.empty() || (c.module[type.element].contents & ir::holds_runtime_array) != 0) {
    c.fail(at, "{} has no fixed size, so a reference to it has no arithmetic", type.element);
  }
  return ir::stride_of_reference(c.b, reference);
}

ir::Value reference_operation(Checker& c, Binary op, Location at, ir::Value a, ir::Value b) {
  if (op == Binary::add && !c.module.type_of(a).is_address()) std::swap(a, b);
  if ((op != Binary::add && op != Binary::subtract) || !c.module.type_of(a).is_address()) return {};
  if (is_integer(c.module.type_of(b))) return offset_reference(c, a, b, op == Binary::subtract, at);
  if (op != Binary::subtract || c.module.type_id(a) != c.module.type_id(b)) return {};
  const ir::Value size = block_size(c, c.module.type_id(a), at);
  const auto number = [&](ir::Value address) {
    return c.b.convert(c.b.bitcast(address, c.module.integer(64, false)), c.module.integer(64, true));
  };
  const ir::Value first = number(a);
  return c.b.binary(Binary::divide, c.b.binary(Binary::subtract, first, number(b)), size);
}

Expr result_of(Checker& c, ir::Value value, const Expr& a, const Expr& b) {
  Expr result = value_expr(c, value, a.at);
  if (!c.module[result.type].of_bools()) result.precision = std::max(a.precision, b.precision);
  result.non_uniform = a.non_uniform || b.non_uniform;
  mark(c, result);
  return result;
}

/// Whether a region is short, and harmless to run even when its result is not wanted.
bool is_cheap(const ir::Module& module, ir::RegionId region) {
  constexpr uint32_t most = 6;
  uint32_t count = 0;
  for (ir::Value id = module[region].first; id; id = module[id].next) {
    if (++count > most || !ir::is_harmless(module, id) || module.type_of(id).kind > ir::Kind::matrix) return false;
    if (module[id].op() == spv::OpLoad &&
        module.type_of(ir::input(module, id, ir::Role::pointer)).storage != spv::StorageClassFunction)
      return false;
  }
  return true;
}

/// Moves what a region holds to where the builder is.
void run_here(Checker& c, ir::RegionId region) {
  if (!c.module[region].first) return;
  c.module.splice(region, {}, c.b.cursor.region);
  c.b.cursor = c.b.end_of(c.b.cursor.region);
}

/// An arm without a region is a constant.
ir::Value choose(Checker& c, ir::Value condition, const Arm& yes, const Arm& no) {
  if (const std::optional<int64_t> known = c.module.known(condition)) {
    const Arm& taken = *known != 0 ? yes : no;
    if (taken.region) run_here(c, taken.region);
    return taken.result.id;
  }
  const bool has_value = yes.result.type != ir::void_type;
  const ir::Value result = has_value ? c.b.variable(yes.result.type) : ir::Value{};
  const ir::Branch branch = c.b.branch(condition);
  for (const auto& [arm, region] : {std::pair(&yes, branch.then), std::pair(&no, branch.otherwise)}) {
    if (arm->region) c.module.splice(arm->region, {}, region);
    if (has_value) c.b.inside(region, [&, value = arm->result.id] { c.b.store(result, value); });
  }
  return has_value ? c.b.load(result) : result;
}

void convert_arm(Checker& c, Arm& arm, ir::TypeId type) {
  c.b.inside(arm.region, [&] { arm.result.id = c.b.convert(unrounded_for(c, arm.result, type).id, type); });
  arm.result.type = type;
  arm.result.unrounded.reset();
}

}  // namespace

ir::Value offset_reference(Checker& c, ir::Value reference, ir::Value count, bool backwards, Location at) {
  if (!is_integer(c.module.type_of(count))) c.fail(at, "a buffer reference is indexed by an integer");
  const ir::Value size = block_size(c, c.module.type_id(reference), at);
  const ir::Value bytes = c.b.binary(Binary::multiply, c.b.convert(count, c.module.type_id(size)), size);
  return c.b.offset_address(reference, backwards ? c.b.unary(ir::Unary::negate, bytes) : bytes);
}

Expr unary_operation(Checker& c, const Token& op, const Expr& operand) {
  const ir::Value value = value_of(c, operand);
  const ir::Type type = c.module[operand.type];
  const ir::Unary operation =
      op.kind == TokenKind::bang || op.kind == TokenKind::tilde ? ir::Unary::complement : ir::Unary::negate;
  // `!` takes one bool, and no other operator takes any. `+` takes what `-` does.
  const bool fits = op.kind == TokenKind::bang ? operand.type == ir::bool_type
                                               : !type.of_bools() && ir::opcode_for(operation, type) != spv::OpNop;
  if (!fits) c.fail(op.location, "'{}' does not take an operand of type {}", spelling(op.kind), operand.type);
  require_arithmetic(c, operand.type, op.location, "arithmetic on a value");
  Expr result = result_of(c, op.kind == TokenKind::plus ? value : c.b.unary(operation, value), operand, operand);
  result.at = op.location;
  if (operand.unrounded) result.unrounded = op.kind == TokenKind::minus ? -*operand.unrounded : *operand.unrounded;
  return result;
}

Expr binary_operation(Checker& c, TokenKind op, Location at, const Expr& left, const Expr& right) {
  const ir::Value first = left.unrounded ? unrounded_for(c, left, right.type).id : left.id;
  const ir::Value second = right.unrounded ? unrounded_for(c, right, left.type).id : value_of(c, right);
  const Binary operation = operation_of(op);
  require_arithmetic(c, left.type, at, "arithmetic on a value");
  require_arithmetic(c, right.type, at, "arithmetic on a value");
  ir::Value value;
  if (op == TokenKind::caret_caret) {
    if (left.type == ir::bool_type && right.type == ir::bool_type) value = c.b.binary(operation, first, second);
  } else if (operation == Binary::equal || operation == Binary::not_equal) {
    value = equality(c, operation, first, second);
  } else if (c.module[left.type].is_address() || c.module[right.type].is_address()) {
    value = reference_operation(c, operation, at, first, second);
  } else {
    value = arithmetic(c, operation, first, second);
  }
  if (!value) c.fail(at, "'{}' does not take operands of types {} and {}", spelling(op), left.type, right.type);
  Expr other = right;
  if (is_shift(operation)) other.precision = Precision::none;
  Expr result = result_of(c, value, left, other);
  if (result.type == ir::float_type) result.unrounded = unrounded_result(c, operation, left, right);
  return result;
}

Expr assignment(Checker& c, const Token& op, const Expr& target, const Expr& source) {
  Expr result = loaded(c, source);
  if (op.kind != TokenKind::equal) {
    require_writable(c, target);
    // A small float has no arithmetic, but here it is converted to the target's components first.
    const ir::Type given = c.module[result.type];
    if (given.of_small_floats() && is_basic(given) && scalar_converts(c, given, c.module[target.type])) {
      result = value_expr(c, c.b.convert_scalars(result.id, c.module.scalar_of(target.type)), result.at);
    }
    make_readable(c, target);
    result = binary_operation(c, op.kind, op.location, loaded(c, target), result);
  }
  if (result.type != target.type && converts(c, result.type, target.type)) {
    result.id = c.b.convert(unrounded_for(c, result, target.type).id, target.type);
  }
  assign(c, target, result.id);
  return {.id = result.id,
          .type = target.type,
          .at = target.at,
          .precision = target.precision,
          .non_uniform = target.non_uniform};
}

Expr increment(Checker& c, const Token& op, const Expr& target, bool gives_old_value) {
  require_writable(c, target);
  const ir::Type type = c.module[target.type];
  if (!is_numeric(type) || type.kind == ir::Kind::coop_matrix) {
    c.fail(op.location, "'{}' does not take an operand of type {}", spelling(op.kind), target.type);
  }
  require_arithmetic(c, target.type, op.location, "arithmetic on a value");
  const Expr before = loaded(c, target);
  const Binary operation = op.kind == TokenKind::plus_plus ? Binary::add : Binary::subtract;
  const ir::Value one = c.module.number(c.module.scalar_of(target.type), 1);
  const Expr after = result_of(c, c.b.binary(operation, before.id, one), before, before);
  assign(c, target, after.id);
  return gives_old_value ? before : after;
}

Expr logical_operation(Checker& c, const Token& op, ir::Value left, const Arm& right) {
  const bool is_and = op.kind == TokenKind::amp_amp;
  const ir::Value second = condition_of(c, right.result);
  if (is_cheap(c.module, right.region)) {
    run_here(c, right.region);
    return value_expr(c, c.b.binary(is_and ? Binary::bit_and : Binary::bit_or, left, second), op.location);
  }
  const Arm settled{value_expr(c, c.module.boolean(!is_and), op.location), {}};
  return value_expr(c, is_and ? choose(c, left, right, settled) : choose(c, left, settled, right), op.location);
}

Expr conditional_operation(Checker& c, Location at, ir::Value condition, Arm yes, Arm no) {
  if (yes.result.type != no.result.type) {
    if (converts(c, yes.result.type, no.result.type)) {
      convert_arm(c, yes, no.result.type);
    } else if (converts(c, no.result.type, yes.result.type)) {
      convert_arm(c, no, yes.result.type);
    } else {
      c.fail(at, "the two sides of '?:' are of types {} and {}, and neither converts to the other", yes.result.type,
             no.result.type);
    }
  }
  const ir::TypeId type = yes.result.type;
  if (is_uncopyable(c.module, type)) c.fail(at, "'?:' cannot choose between values of the opaque type {}", type);
  const bool all_static = type != ir::void_type && c.module.is_static(condition) && c.module.is_static(yes.result.id) &&
                          c.module.is_static(no.result.id);
  const bool selects = (all_static || is_basic(c.module[type])) && !c.module.is_constant(condition) &&
                       is_cheap(c.module, yes.region) && is_cheap(c.module, no.region);
  if (selects) {
    run_here(c, yes.region);
    run_here(c, no.region);
  }
  const ir::Value value = selects ? c.b.select(condition, yes.result.id, no.result.id) : choose(c, condition, yes, no);
  Expr result = result_of(c, value, yes.result, no.result);
  if (const std::optional<int64_t> known = c.module.known(condition))
    result.unrounded = (*known != 0 ? yes : no).result.unrounded;
  return result;
}

}  // namespace spvdsl::glsl::detail
