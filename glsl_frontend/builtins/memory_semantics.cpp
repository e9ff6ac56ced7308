// Reports the faults in scopes and memory semantics under the name of the call, and says which types have atomics.
#include "builtins/custom_builtins.hpp"
#include "spvdsl/ir/build/synchronization.hpp"

namespace spvdsl::glsl::detail {

void check_semantics(Checker& c, const Call& call, spv::Op op, ir::Values storage_and_semantics) {
  for (const ir::Value each : storage_and_semantics) {
    if (!c.module.known(each)) c.fail(call.at, "the semantics of '{}' cannot be specialization constants", call.name);
  }
  if (const char* fault = ir::fault_in_semantics(c.module, op, storage_and_semantics)) {
    c.fail(call.at, "'{}' {}", call.name, fault);
  }
}

void check_scope(Checker& c, const Call& call, ir::Value scope, bool of_execution) {
  const std::optional<int64_t> known = c.module.known(scope);
  if (!known) c.fail(call.at, "the scope of '{}' cannot be a specialization constant", call.name);
  if (const char* fault = ir::fault_in_scope(c.module, *known, of_execution))
    c.fail(call.at, "'{}' {}", call.name, fault);
}

void require_atomic_type(Checker& c, const Call& call, spv::Op op, ir::TypeId type) {
  static constexpr Since int64 = with({"GL_EXT_shader_atomic_int64"});
  static constexpr Since floats = with({"GL_EXT_shader_atomic_float"});
  static constexpr Since more_floats = with({"GL_EXT_shader_atomic_float2"});
  const ir::Type scalar = c.module[type];
  const bool compares = op == spv::OpAtomicFMinEXT || op == spv::OpAtomicFMaxEXT;
  const Since& since = !scalar.of_floats()             ? (scalar.bits == 64 ? int64 : since::always)
                       : scalar.bits == 16 || compares ? more_floats
                                                       : floats;
  if (!c.has(since)) c.require(since, call.at, "'" + std::string(call.name) + "' of " + c.module.name_of(type));
}

}  // namespace spvdsl::glsl::detail
