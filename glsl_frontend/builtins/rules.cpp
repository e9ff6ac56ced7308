#include "builtins/rules.hpp"

#include "builtins/custom_builtins.hpp"

namespace spvdsl::glsl::detail {
namespace {

using ir::Scalar;

constexpr Since bit_encoding{330, 310, {"GL_ARB_shader_bit_encoding", "GL_ARB_gpu_shader5"}};
constexpr Since integer_functions{400, 310, {"GL_ARB_gpu_shader5"}};
constexpr Since packing400{400, 310, {"GL_ARB_shading_language_packing", "GL_ARB_gpu_shader5"}};
constexpr Since packing420{420, 310, {"GL_ARB_shading_language_packing"}};
constexpr Since fused{400, 320, since::gpu_shader5.extensions | since::doubles.extensions};
constexpr Since exponents{400, 310, integer_functions.extensions | since::doubles.extensions};
constexpr Since determinants{150, 310};
constexpr Since atomics{430, 310, since::buffers.extensions | since::compute.extensions};
constexpr Since memory_barriers{420, 310, since::images.extensions | since::compute.extensions};
constexpr Since integer_mix{450, 310, {"GL_EXT_shader_integer_mix"}};

struct Restriction {
  std::string_view name;
  const Since* since;
  Stages stages = in_any_stage;
};

constexpr Restriction restrictions[] = {
    {"floatBitsToInt", &bit_encoding},
    {"floatBitsToUint", &bit_encoding},
    {"intBitsToFloat", &bit_encoding},
    {"uintBitsToFloat", &bit_encoding},
    {"fma", &fused},
    {"frexp", &exponents},
    {"ldexp", &exponents},
    {"packUnorm2x16", &packing400},
    {"unpackUnorm2x16", &packing400},
    {"packUnorm4x8", &packing400},
    {"unpackUnorm4x8", &packing400},
    {"packSnorm4x8", &packing400},
    {"unpackSnorm4x8", &packing400},
    {"packSnorm2x16", &packing420},
    {"unpackSnorm2x16", &packing420},
    {"packHalf2x16", &packing420},
    {"unpackHalf2x16", &packing420},
    {"packDouble2x32", &since::doubles},
    {"unpackDouble2x32", &since::doubles},
    {"determinant", &determinants},
    {"uaddCarry", &integer_functions},
    {"usubBorrow", &integer_functions},
    {"umulExtended", &integer_functions},
    {"imulExtended", &integer_functions},
    {"bitfieldExtract", &integer_functions},
    {"bitfieldInsert", &integer_functions},
    {"bitfieldReverse", &integer_functions},
    {"bitCount", &integer_functions},
    {"findLSB", &integer_functions},
    {"findMSB", &integer_functions},
    {"atomicAdd", &atomics},
    {"atomicMin", &atomics},
    {"atomicMax", &atomics},
    {"atomicAnd", &atomics},
    {"atomicOr", &atomics},
    {"atomicXor", &atomics},
    {"atomicExchange", &atomics},
    {"atomicCompSwap", &atomics},
    {"barrier", &since::always, in_workgroups | in_tess_control},
    {"memoryBarrier", &memory_barriers},
    {"memoryBarrierBuffer", &memory_barriers},
    {"memoryBarrierImage", &memory_barriers},
    {"memoryBarrierShared", &since::always, in_workgroups},
    {"groupMemoryBarrier", &since::always, in_workgroups},
    {"subgroupMemoryBarrierShared", &since::always, in_workgroups},
};
constexpr NameIndex restriction_index(restrictions);

struct Needs {
  Since since = since::always;
  Stages stages = in_any_stage;
};

Needs needs_of(const ir::Builtin& row) {
  Needs needs;
  if (const Restriction* restriction = restriction_index.find(row.name)) {
    needs = {*restriction->since, restriction->stages};
  }
  if (!row.extension.empty()) {
    const size_t position = extension_index.position(row.extension, hash_of(row.extension));
    needs.since = {0, 0, static_cast<Extension>(position)};
  }
  return needs;
}

void require_subgroup_type(Checker& c, Scalar scalar, const Call& call) {
  static constexpr Since int8 = with({"GL_EXT_shader_subgroup_extended_types_int8"});
  static constexpr Since int16 = with({"GL_EXT_shader_subgroup_extended_types_int16"});
  static constexpr Since int64 = with({"GL_EXT_shader_subgroup_extended_types_int64"});
  static constexpr Since half = with({"GL_EXT_shader_subgroup_extended_types_float16"});
  const Since* since = scalar == Scalar::i8 || scalar == Scalar::u8     ? &int8
                       : scalar == Scalar::i16 || scalar == Scalar::u16 ? &int16
                       : scalar == Scalar::i64 || scalar == Scalar::u64 ? &int64
                       : scalar == Scalar::f16                          ? &half
                                                                        : nullptr;
  if (since != nullptr && !c.has(*since)) c.require(*since, call.at, describe(c, call));
}

void check_atomic_call(Checker& c, const ir::Builtin& row, const Call& call, ir::Values values) {
  const auto op = static_cast<spv::Op>(row.op.floating);
  size_t scope = 0;
  while (scope < values.size() && row.params[scope].passing != ir::Passing::constant) ++scope;
  const bool is_scoped = scope < values.size();
  // The extension that brings scopes brings their 64-bit overloads too.
  if (!is_scoped || c.module[call[0].type].of_floats()) require_atomic_type(c, call, op, call[0].type);
  if (!is_scoped) return;
  check_scope(c, call, values[scope]);
  check_semantics(c, call, op, values.from(scope + 1));
}

}  // namespace

bool has_scalar(const Checker& c, Scalar scalar) {
  switch (scalar) {
    case Scalar::i8:
    case Scalar::u8: return c.has(since::int8_arithmetic);
    case Scalar::i16:
    case Scalar::u16: return c.has(since::int16_arithmetic);
    case Scalar::i64:
    case Scalar::u64: return c.has(since::int64);
    case Scalar::f16: return c.has(since::half_arithmetic);
    case Scalar::f64: return c.has(since::doubles);
    default: return scalar < Scalar::bf16;
  }
}

bool has_builtin(const Checker& c, const ir::Builtin& row) {
  const Needs needs = needs_of(row);
  const auto is_known = [&](const ir::TypePattern& pattern) {
    return pattern.scalar >= Scalar::bf16 || has_scalar(c, pattern.scalar);
  };
  return c.has(needs.since) && c.stage.is(needs.stages) && is_known(row.result) && is_known(row.params[0]);
}

bool check_builtin(Checker& c, const ir::Builtin& row, Scalar generic, const Call& call, ir::Values values) {
  const uint32_t errors = c.context.diagnostics.error_count();
  const Needs needs = needs_of(row);
  if (!c.require(needs.since, needs.stages, call.at, call.name)) return false;
  if (c.stage.is(in_tess_control) && row.name == "barrier" && !is_always_reached(c)) {
    c.error(call.at, "in {}, barrier() must stand in main(), outside control flow and before any return",
            c.stage.phrase);
  }
  if (row.expansion == ir::Expansion::select && !c.module[call[0].type].of_floats()) {
    c.require(integer_mix, call.at, "mix() of integers or bools");
  } else if (row.expansion == ir::Expansion::subgroup || row.expansion == ir::Expansion::quad_swap) {
    require_subgroup_type(c, generic, call);
  } else if (row.expansion == ir::Expansion::atomic) {
    check_atomic_call(c, row, call, values);
  } else if ((row.expansion == ir::Expansion::control_barrier || row.expansion == ir::Expansion::memory_barrier) &&
             !values.empty()) {
    const bool controls = row.expansion == ir::Expansion::control_barrier;
    if (controls) check_scope(c, call, values[0], true);
    check_scope(c, call, values[values.size() - 3]);
    check_semantics(c, call, controls ? spv::OpControlBarrier : spv::OpMemoryBarrier, values.from(values.size() - 2));
  }
  return c.context.diagnostics.error_count() == errors;
}

}  // namespace spvdsl::glsl::detail
