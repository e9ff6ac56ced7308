// Arguments that several custom built-in functions take.
#include "builtins/custom_builtins.hpp"

namespace spvdsl::glsl::detail {

ir::Value array_argument(Checker& c, const Call& call, size_t i, ir::Reach reach, bool is_written) {
  const Expr& e = call[i];
  if (!e.is_lvalue() || !c.module[e.type].is_array() || !ir::is_array_in(c.module, e.id, reach)) {
    c.fail(e.at, "argument {} of '{}' must be an array in a buffer{}", i + 1, call.name,
           reach == ir::Reach::buffers_and_shared ? " or in shared memory" : "");
  }
  if (is_written) {
    require_writable(c, e);
  } else {
    make_readable(c, e);
  }
  return e.id;
}

ir::Value offset_argument(Checker& c, const Expr& e) {
  const ir::Type type = c.module[e.type];
  if (!is_integer(type) || type.bits < 64) return value_as(c, e, ir::uint_type, "an offset");
  c.require(since::indexing_64bit, e.at, "a 64-bit offset");
  return value_as(c, e, c.module.integer(64, false), "an offset");
}

const Expr& argument_of_kind(Checker& c, const Call& call, size_t i, ir::Kind kind, std::string_view wanted) {
  if (c.module[call[i].type].kind != kind) {
    c.fail(call[i].at, "argument {} of '{}' must be {}, but is of type {}", i + 1, call.name, wanted, call[i].type);
  }
  return call[i];
}

Expr give_through(Checker& c, const Call& call, size_t i, ir::Value result) {
  assign(c, call[i], result);
  return {.at = call.at};
}

bool is_always_reached(const Checker& c) {
  const UserFunction& function = c.functions[c.enclosing.function];
  return c.text(function.name) == "main" && c.b.cursor.region == c.module[function.id].body &&
         !c.enclosing.has_returned;
}

bool has_derivatives(Checker& c) {
  if (c.stage.derivatives != Derivatives::in_groups) return c.stage.derivatives == Derivatives::always;
  if (c.workgroup.derivatives_at != Location::none) return true;
  if (!c.workgroup.later_derivatives) c.workgroup.later_derivatives = c.deferred.open(0);
  return c.deferred[c.workgroup.later_derivatives].assumed != 0;
}

void require_derivatives(Checker& c, const Call& call) {
  if (c.stage.derivatives == Derivatives::always ||
      (c.stage.derivatives == Derivatives::in_groups && c.workgroup.derivatives_at != Location::none))
    return;
  c.error(call.at,
          "'{}' needs a fragment shader, or a compute, task or mesh shader with a derivative_group layout qualifier",
          call.name);
}

}  // namespace spvdsl::glsl::detail
