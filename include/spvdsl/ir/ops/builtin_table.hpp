// Every built-in function that works on plain values: one row each, which the GLSL checker reads and the DSL names.
#pragma once

#include "spvdsl/ir/ops/builtin_row.hpp"
#include "spvdsl/ir/ops/operators.hpp"

namespace spvdsl::detail::ir {
namespace rows {

using enum Scalar;
using enum FloatFormat;

/// GLSL's genType over these scalars.
template <class... Each>
constexpr Generic gen(Each... each) {
  return {scalar_set(each...), shape_scalar | shape_vector};
}
constexpr Generic shaped(Generic type, unsigned shapes) { return {type.scalars, static_cast<uint8_t>(shapes)}; }
constexpr Generic or_coop(Generic type) { return shaped(type, type.shapes | shape_coop_vector); }

inline constexpr Generic short_floats = gen(f16, f32);
inline constexpr Generic floats = gen(f16, f32, f64);
inline constexpr Generic integers = gen(i8, u8, i16, u16, i32, u32, i64, u64);
inline constexpr Generic signed_numbers = gen(i8, i16, i32, i64, f16, f32, f64);
inline constexpr Generic numbers{integers.scalars | floats.scalars, floats.shapes};
inline constexpr Generic logicals{integers.scalars | scalar_set(boolean), floats.shapes};
inline constexpr Generic values{numbers.scalars | scalar_set(boolean), floats.shapes};
inline constexpr Generic atomic_integers = shaped(gen(i32, u32, i64, u64), shape_scalar);
inline constexpr Generic atomics{atomic_integers.scalars | floats.scalars, shape_scalar};

constexpr TypePattern one(Scalar scalar) { return {scalar}; }
constexpr TypePattern vec(Scalar scalar, uint8_t length) { return {scalar, Shape::fixed, length}; }
/// The generic type's shape with another scalar.
constexpr TypePattern each(Scalar scalar) { return {scalar, Shape::generic}; }
constexpr TypePattern out(TypePattern pattern) { return {pattern.scalar, pattern.shape, pattern.length, Passing::out}; }
constexpr uint16_t code(Binary op) { return static_cast<uint16_t>(op); }

inline constexpr TypePattern nothing{};
inline constexpr TypePattern same = each(generic);
inline constexpr TypePattern or_scalar{generic, Shape::or_scalar};
inline constexpr TypePattern element = one(generic);
inline constexpr TypePattern memory{generic, Shape::generic, 1, Passing::memory};
inline constexpr TypePattern flags{i32, Shape::fixed, 1, Passing::constant};
inline constexpr TypePattern count{u32, Shape::fixed, 1, Passing::constant};
inline constexpr TypePattern lanes = vec(u32, 4);

inline constexpr uint16_t buffer_memory = spv::MemorySemanticsUniformMemoryMask;
inline constexpr uint16_t shared_memory = spv::MemorySemanticsWorkgroupMemoryMask;
inline constexpr uint16_t image_memory = spv::MemorySemanticsImageMemoryMask;
inline constexpr uint16_t all_memory = buffer_memory | shared_memory | image_memory;

inline constexpr uint8_t reduce = 1 + spv::GroupOperationReduce;
inline constexpr uint8_t inclusive = 1 + spv::GroupOperationInclusiveScan;
inline constexpr uint8_t exclusive = 1 + spv::GroupOperationExclusiveScan;
inline constexpr uint8_t in_clusters = 1 + spv::GroupOperationClusteredReduce;

inline constexpr Opcodes group_add{spv::OpGroupNonUniformFAdd, spv::OpGroupNonUniformIAdd, spv::OpGroupNonUniformIAdd};
inline constexpr Opcodes group_mul{spv::OpGroupNonUniformFMul, spv::OpGroupNonUniformIMul, spv::OpGroupNonUniformIMul};
inline constexpr Opcodes group_min{spv::OpGroupNonUniformFMin, spv::OpGroupNonUniformSMin, spv::OpGroupNonUniformUMin};
inline constexpr Opcodes group_max{spv::OpGroupNonUniformFMax, spv::OpGroupNonUniformSMax, spv::OpGroupNonUniformUMax};
inline constexpr Opcodes group_and{spv::OpGroupNonUniformBitwiseAnd, 0, 0, spv::OpGroupNonUniformLogicalAnd};
inline constexpr Opcodes group_or{spv::OpGroupNonUniformBitwiseOr, 0, 0, spv::OpGroupNonUniformLogicalOr};
inline constexpr Opcodes group_xor{spv::OpGroupNonUniformBitwiseXor, 0, 0, spv::OpGroupNonUniformLogicalXor};

inline constexpr std::string_view memory_scopes = "GL_KHR_memory_scope_semantics";
inline constexpr std::string_view basic = "GL_KHR_shader_subgroup_basic";
inline constexpr std::string_view vote = "GL_KHR_shader_subgroup_vote";
inline constexpr std::string_view ballot = "GL_KHR_shader_subgroup_ballot";
inline constexpr std::string_view shuffle = "GL_KHR_shader_subgroup_shuffle";
inline constexpr std::string_view relative = "GL_KHR_shader_subgroup_shuffle_relative";
inline constexpr std::string_view rotate = "GL_KHR_shader_subgroup_rotate";
inline constexpr std::string_view arithmetic = "GL_KHR_shader_subgroup_arithmetic";
inline constexpr std::string_view clustered = "GL_KHR_shader_subgroup_clustered";
inline constexpr std::string_view quad = "GL_KHR_shader_subgroup_quad";

// clang-format off
inline constexpr Builtin builtin_table[] = {
    // Angles and exponentials.
    {"radians", short_floats, same, {same}, Expansion::extended, {GLSLstd450Radians}},
    {"degrees", short_floats, same, {same}, Expansion::extended, {GLSLstd450Degrees}},
    {"sin", short_floats, same, {same}, Expansion::extended, {GLSLstd450Sin}},
    {"cos", short_floats, same, {same}, Expansion::extended, {GLSLstd450Cos}},
    {"tan", short_floats, same, {same}, Expansion::extended, {GLSLstd450Tan}},
    {"asin", short_floats, same, {same}, Expansion::extended, {GLSLstd450Asin}},
    {"acos", short_floats, same, {same}, Expansion::extended, {GLSLstd450Acos}},
    {"sinh", short_floats, same, {same}, Expansion::extended, {GLSLstd450Sinh}},
    {"cosh", short_floats, same, {same}, Expansion::extended, {GLSLstd450Cosh}},
    {"asinh", short_floats, same, {same}, Expansion::extended, {GLSLstd450Asinh}},
    {"acosh", short_floats, same, {same}, Expansion::extended, {GLSLstd450Acosh}},
    {"atanh", short_floats, same, {same}, Expansion::extended, {GLSLstd450Atanh}},
    {"exp2", short_floats, same, {same}, Expansion::extended, {GLSLstd450Exp2}},
    {"log2", short_floats, same, {same}, Expansion::extended, {GLSLstd450Log2}},
    {"tanh", or_coop(short_floats), same, {same}, Expansion::extended, {GLSLstd450Tanh}},
    {"exp", or_coop(short_floats), same, {same}, Expansion::extended, {GLSLstd450Exp}},
    {"log", or_coop(short_floats), same, {same}, Expansion::extended, {GLSLstd450Log}},
    {"atan", or_coop(short_floats), same, {same}, Expansion::extended, {GLSLstd450Atan}},
    {"atan", short_floats, same, {same, same}, Expansion::extended, {GLSLstd450Atan2}},
    {"pow", short_floats, same, {same, same}, Expansion::extended, {GLSLstd450Pow}},
    {"sqrt", floats, same, {same}, Expansion::extended, {GLSLstd450Sqrt}},
    {"inversesqrt", floats, same, {same}, Expansion::extended, {GLSLstd450InverseSqrt}},
    // Common functions.
    {"abs", signed_numbers, same, {same}, Expansion::extended, {GLSLstd450FAbs, GLSLstd450SAbs}},
    {"sign", signed_numbers, same, {same}, Expansion::extended, {GLSLstd450FSign, GLSLstd450SSign}},
    {"floor", floats, same, {same}, Expansion::extended, {GLSLstd450Floor}},
    {"trunc", floats, same, {same}, Expansion::extended, {GLSLstd450Trunc}},
    {"round", floats, same, {same}, Expansion::extended, {GLSLstd450Round}},
    {"roundEven", floats, same, {same}, Expansion::extended, {GLSLstd450RoundEven}},
    {"ceil", floats, same, {same}, Expansion::extended, {GLSLstd450Ceil}},
    {"fract", floats, same, {same}, Expansion::extended, {GLSLstd450Fract}},
    {"mod", floats, same, {same, or_scalar}, Expansion::core, {spv::OpFMod}},
    {"modf", floats, same, {same, out(same)}, Expansion::extended_pair, {GLSLstd450ModfStruct}},
    {"min", or_coop(numbers), same, {same, or_scalar},
     Expansion::extended, {GLSLstd450FMin, GLSLstd450SMin, GLSLstd450UMin}},
    {"max", or_coop(numbers), same, {same, or_scalar},
     Expansion::extended, {GLSLstd450FMax, GLSLstd450SMax, GLSLstd450UMax}},
    {"clamp", or_coop(numbers), same, {same, or_scalar, or_scalar},
     Expansion::extended, {GLSLstd450FClamp, GLSLstd450SClamp, GLSLstd450UClamp}},
    {"mix", floats, same, {same, same, or_scalar}, Expansion::extended, {GLSLstd450FMix}},
    {"mix", values, same, {same, same, each(boolean)}, Expansion::select, {}},
    {"step", or_coop(floats), same, {or_scalar, same}, Expansion::extended, {GLSLstd450Step}},
    {"smoothstep", floats, same, {or_scalar, or_scalar, same}, Expansion::extended, {GLSLstd450SmoothStep}},
    {"isnan", floats, each(boolean), {same}, Expansion::core, {spv::OpIsNan}},
    {"isinf", floats, each(boolean), {same}, Expansion::core, {spv::OpIsInf}},
    {"fma", or_coop(floats), same, {same, same, same}, Expansion::extended, {GLSLstd450Fma}},
    {"frexp", floats, same, {same, out(each(i32))}, Expansion::extended_pair, {GLSLstd450FrexpStruct}},
    {"ldexp", floats, same, {same, each(i32)}, Expansion::extended, {GLSLstd450Ldexp}},
    // Reinterpreting bits.
    {"floatBitsToInt", gen(f32), each(i32), {same}, Expansion::bitcast, {}},
    {"intBitsToFloat", gen(i32), each(f32), {same}, Expansion::bitcast, {}},
    {"floatBitsToUint", gen(f32), each(u32), {same}, Expansion::bitcast, {}},
    {"uintBitsToFloat", gen(u32), each(f32), {same}, Expansion::bitcast, {}},
    {"doubleBitsToInt64", gen(f64), each(i64), {same}, Expansion::bitcast, {}},
    {"int64BitsToDouble", gen(i64), each(f64), {same}, Expansion::bitcast, {}},
    {"doubleBitsToUint64", gen(f64), each(u64), {same}, Expansion::bitcast, {}},
    {"uint64BitsToDouble", gen(u64), each(f64), {same}, Expansion::bitcast, {}},
    {"float16BitsToInt16", gen(f16), each(i16), {same}, Expansion::bitcast, {}},
    {"int16BitsToFloat16", gen(i16), each(f16), {same}, Expansion::bitcast, {}},
    {"float16BitsToUint16", gen(f16), each(u16), {same}, Expansion::bitcast, {}},
    {"uint16BitsToFloat16", gen(u16), each(f16), {same}, Expansion::bitcast, {}},
    {"halfBitsToInt16", gen(f16), each(i16), {same}, Expansion::bitcast, {}},
    {"int16BitsToHalf", gen(i16), each(f16), {same}, Expansion::bitcast, {}},
    {"halfBitsToUint16", gen(f16), each(u16), {same}, Expansion::bitcast, {}},
    {"uint16BitsToHalf", gen(u16), each(f16), {same}, Expansion::bitcast, {}},
    {"bfloat16BitsToIntEXT", gen(bf16), each(i16), {same}, Expansion::bitcast, {}, "GL_EXT_bfloat16"},
    {"intBitsToBFloat16EXT", gen(i16), each(bf16), {same}, Expansion::bitcast, {}, "GL_EXT_bfloat16"},
    {"bfloat16BitsToUintEXT", gen(bf16), each(u16), {same}, Expansion::bitcast, {}, "GL_EXT_bfloat16"},
    {"uintBitsToBFloat16EXT", gen(u16), each(bf16), {same}, Expansion::bitcast, {}, "GL_EXT_bfloat16"},
    {"floate4m3BitsToIntEXT", gen(scalar_of(e4m3)), each(i8), {same}, Expansion::bitcast, {}, "GL_EXT_float_e4m3"},
    {"intBitsToFloate4m3EXT", gen(i8), each(scalar_of(e4m3)), {same}, Expansion::bitcast, {}, "GL_EXT_float_e4m3"},
    {"floate4m3BitsToUintEXT", gen(scalar_of(e4m3)), each(u8), {same}, Expansion::bitcast, {}, "GL_EXT_float_e4m3"},
    {"uintBitsToFloate4m3EXT", gen(u8), each(scalar_of(e4m3)), {same}, Expansion::bitcast, {}, "GL_EXT_float_e4m3"},
    {"floate5m2BitsToIntEXT", gen(scalar_of(e5m2)), each(i8), {same}, Expansion::bitcast, {}, "GL_EXT_float_e5m2"},
    {"intBitsToFloate5m2EXT", gen(i8), each(scalar_of(e5m2)), {same}, Expansion::bitcast, {}, "GL_EXT_float_e5m2"},
    {"floate5m2BitsToUintEXT", gen(scalar_of(e5m2)), each(u8), {same}, Expansion::bitcast, {}, "GL_EXT_float_e5m2"},
    {"uintBitsToFloate5m2EXT", gen(u8), each(scalar_of(e5m2)), {same}, Expansion::bitcast, {}, "GL_EXT_float_e5m2"},
    {"floatue8m0BitsToIntEXT", gen(scalar_of(e8m0)), each(i8), {same}, Expansion::bitcast, {}, "GL_EXT_float_ue8m0"},
    {"intBitsToFloatue8m0EXT", gen(i8), each(scalar_of(e8m0)), {same}, Expansion::bitcast, {}, "GL_EXT_float_ue8m0"},
    {"floatue8m0BitsToUintEXT", gen(scalar_of(e8m0)), each(u8), {same}, Expansion::bitcast, {}, "GL_EXT_float_ue8m0"},
    {"uintBitsToFloatue8m0EXT", gen(u8), each(scalar_of(e8m0)), {same}, Expansion::bitcast, {}, "GL_EXT_float_ue8m0"},
    {"floatmxint8BitsToIntEXT", gen(scalar_of(mxint8)), each(i8), {same}, Expansion::bitcast, {}, "GL_EXT_float_mxint8"},
    {"intBitsToFloatmxint8EXT", gen(i8), each(scalar_of(mxint8)), {same}, Expansion::bitcast, {}, "GL_EXT_float_mxint8"},
    {"floatmxint8BitsToUintEXT", gen(scalar_of(mxint8)), each(u8), {same}, Expansion::bitcast, {}, "GL_EXT_float_mxint8"},
    {"uintBitsToFloatmxint8EXT", gen(u8), each(scalar_of(mxint8)), {same}, Expansion::bitcast, {}, "GL_EXT_float_mxint8"},
    // Packing.
    {"packUnorm2x16", {}, one(u32), {vec(f32, 2)}, Expansion::extended, {GLSLstd450PackUnorm2x16}},
    {"unpackUnorm2x16", {}, vec(f32, 2), {one(u32)}, Expansion::extended, {GLSLstd450UnpackUnorm2x16}},
    {"packSnorm2x16", {}, one(u32), {vec(f32, 2)}, Expansion::extended, {GLSLstd450PackSnorm2x16}},
    {"unpackSnorm2x16", {}, vec(f32, 2), {one(u32)}, Expansion::extended, {GLSLstd450UnpackSnorm2x16}},
    {"packUnorm4x8", {}, one(u32), {vec(f32, 4)}, Expansion::extended, {GLSLstd450PackUnorm4x8}},
    {"unpackUnorm4x8", {}, vec(f32, 4), {one(u32)}, Expansion::extended, {GLSLstd450UnpackUnorm4x8}},
    {"packSnorm4x8", {}, one(u32), {vec(f32, 4)}, Expansion::extended, {GLSLstd450PackSnorm4x8}},
    {"unpackSnorm4x8", {}, vec(f32, 4), {one(u32)}, Expansion::extended, {GLSLstd450UnpackSnorm4x8}},
    {"packHalf2x16", {}, one(u32), {vec(f32, 2)}, Expansion::extended, {GLSLstd450PackHalf2x16}},
    {"unpackHalf2x16", {}, vec(f32, 2), {one(u32)}, Expansion::extended, {GLSLstd450UnpackHalf2x16}},
    {"packDouble2x32", {}, one(f64), {vec(u32, 2)}, Expansion::extended, {GLSLstd450PackDouble2x32}},
    {"unpackDouble2x32", {}, vec(u32, 2), {one(f64)}, Expansion::extended, {GLSLstd450UnpackDouble2x32}},
    {"packFloat2x16", {}, one(u32), {vec(f16, 2)}, Expansion::bitcast, {}},
    {"unpackFloat2x16", {}, vec(f16, 2), {one(u32)}, Expansion::bitcast, {}},
    {"packInt2x16", {}, one(i32), {vec(i16, 2)}, Expansion::bitcast, {}},
    {"unpackInt2x16", {}, vec(i16, 2), {one(i32)}, Expansion::bitcast, {}},
    {"packInt4x16", {}, one(i64), {vec(i16, 4)}, Expansion::bitcast, {}},
    {"unpackInt4x16", {}, vec(i16, 4), {one(i64)}, Expansion::bitcast, {}},
    {"packInt2x32", {}, one(i64), {vec(i32, 2)}, Expansion::bitcast, {}},
    {"unpackInt2x32", {}, vec(i32, 2), {one(i64)}, Expansion::bitcast, {}},
    {"packUint2x16", {}, one(u32), {vec(u16, 2)}, Expansion::bitcast, {}},
    {"unpackUint2x16", {}, vec(u16, 2), {one(u32)}, Expansion::bitcast, {}},
    {"packUint4x16", {}, one(u64), {vec(u16, 4)}, Expansion::bitcast, {}},
    {"unpackUint4x16", {}, vec(u16, 4), {one(u64)}, Expansion::bitcast, {}},
    {"packUint2x32", {}, one(u64), {vec(u32, 2)}, Expansion::bitcast, {}},
    {"unpackUint2x32", {}, vec(u32, 2), {one(u64)}, Expansion::bitcast, {}},
    {"pack16", {}, one(i16), {vec(i8, 2)}, Expansion::bitcast, {}},
    {"pack16", {}, one(u16), {vec(u8, 2)}, Expansion::bitcast, {}},
    {"pack32", {}, one(i32), {vec(i8, 4)}, Expansion::bitcast, {}},
    {"pack32", {}, one(u32), {vec(u8, 4)}, Expansion::bitcast, {}},
    {"pack32", {}, one(i32), {vec(i16, 2)}, Expansion::bitcast, {}},
    {"pack32", {}, one(u32), {vec(u16, 2)}, Expansion::bitcast, {}},
    {"pack64", {}, one(i64), {vec(i16, 4)}, Expansion::bitcast, {}},
    {"pack64", {}, one(u64), {vec(u16, 4)}, Expansion::bitcast, {}},
    {"pack64", {}, one(i64), {vec(i32, 2)}, Expansion::bitcast, {}},
    {"pack64", {}, one(u64), {vec(u32, 2)}, Expansion::bitcast, {}},
    {"unpack8", {}, vec(i8, 2), {one(i16)}, Expansion::bitcast, {}},
    {"unpack8", {}, vec(u8, 2), {one(u16)}, Expansion::bitcast, {}},
    {"unpack8", {}, vec(i8, 4), {one(i32)}, Expansion::bitcast, {}},
    {"unpack8", {}, vec(u8, 4), {one(u32)}, Expansion::bitcast, {}},
    {"unpack16", {}, vec(i16, 2), {one(i32)}, Expansion::bitcast, {}},
    {"unpack16", {}, vec(u16, 2), {one(u32)}, Expansion::bitcast, {}},
    {"unpack16", {}, vec(i16, 4), {one(i64)}, Expansion::bitcast, {}},
    {"unpack16", {}, vec(u16, 4), {one(u64)}, Expansion::bitcast, {}},
    {"unpack32", {}, vec(i32, 2), {one(i64)}, Expansion::bitcast, {}},
    {"unpack32", {}, vec(u32, 2), {one(u64)}, Expansion::bitcast, {}},
    {"packFloat2xfe2m1EXT", {}, one(u8), {vec(scalar_of(e2m1), 2)}, Expansion::bitcast, {}, "GL_EXT_float_e2m1"},
    {"unpackFloat2xfe2m1EXT", {}, vec(scalar_of(e2m1), 2), {one(u8)}, Expansion::bitcast, {}, "GL_EXT_float_e2m1"},
    {"packFloat4xfe2m1EXT", {}, one(u16), {vec(scalar_of(e2m1), 4)}, Expansion::bitcast, {}, "GL_EXT_float_e2m1"},
    {"unpackFloat4xfe2m1EXT", {}, vec(scalar_of(e2m1), 4), {one(u16)}, Expansion::bitcast, {}, "GL_EXT_float_e2m1"},
    {"packFloat8xfe2m1EXT", {}, one(u32), {vec(scalar_of(e2m1), 8)}, Expansion::bitcast, {}, "GL_EXT_float_e2m1"},
    {"unpackFloat8xfe2m1EXT", {}, vec(scalar_of(e2m1), 8), {one(u32)}, Expansion::bitcast, {}, "GL_EXT_float_e2m1"},
    {"packFloat16xfe2m1EXT", {}, vec(u32, 2), {vec(scalar_of(e2m1), 16)}, Expansion::bitcast, {}, "GL_EXT_float_e2m1"},
    {"unpackFloat16xfe2m1EXT", {}, vec(scalar_of(e2m1), 16), {vec(u32, 2)}, Expansion::bitcast, {}, "GL_EXT_float_e2m1"},
    {"packFloat4xfe2m3EXT", {}, vec(u8, 3), {vec(scalar_of(e2m3), 4)}, Expansion::bitcast, {}, "GL_EXT_float_e2m3"},
    {"unpackFloat4xfe2m3EXT", {}, vec(scalar_of(e2m3), 4), {vec(u8, 3)}, Expansion::bitcast, {}, "GL_EXT_float_e2m3"},
    {"packFloat8xfe2m3EXT", {}, vec(u16, 3), {vec(scalar_of(e2m3), 8)}, Expansion::bitcast, {}, "GL_EXT_float_e2m3"},
    {"unpackFloat8xfe2m3EXT", {}, vec(scalar_of(e2m3), 8), {vec(u16, 3)}, Expansion::bitcast, {}, "GL_EXT_float_e2m3"},
    {"packFloat16xfe2m3EXT", {}, vec(u32, 3), {vec(scalar_of(e2m3), 16)}, Expansion::bitcast, {}, "GL_EXT_float_e2m3"},
    {"unpackFloat16xfe2m3EXT", {}, vec(scalar_of(e2m3), 16), {vec(u32, 3)}, Expansion::bitcast, {}, "GL_EXT_float_e2m3"},
    {"packFloat4xfe3m2EXT", {}, vec(u8, 3), {vec(scalar_of(e3m2), 4)}, Expansion::bitcast, {}, "GL_EXT_float_e3m2"},
    {"unpackFloat4xfe3m2EXT", {}, vec(scalar_of(e3m2), 4), {vec(u8, 3)}, Expansion::bitcast, {}, "GL_EXT_float_e3m2"},
    {"packFloat8xfe3m2EXT", {}, vec(u16, 3), {vec(scalar_of(e3m2), 8)}, Expansion::bitcast, {}, "GL_EXT_float_e3m2"},
    {"unpackFloat8xfe3m2EXT", {}, vec(scalar_of(e3m2), 8), {vec(u16, 3)}, Expansion::bitcast, {}, "GL_EXT_float_e3m2"},
    {"packFloat16xfe3m2EXT", {}, vec(u32, 3), {vec(scalar_of(e3m2), 16)}, Expansion::bitcast, {}, "GL_EXT_float_e3m2"},
    {"unpackFloat16xfe3m2EXT", {}, vec(scalar_of(e3m2), 16), {vec(u32, 3)}, Expansion::bitcast, {}, "GL_EXT_float_e3m2"},
    // Geometry and matrices.
    {"length", floats, element, {same}, Expansion::extended, {GLSLstd450Length}},
    {"distance", floats, element, {same, same}, Expansion::extended, {GLSLstd450Distance}},
    {"dot", gen(f16, f32, f64, bf16), element, {same, same}, Expansion::dot, {}},
    {"cross", shaped(floats, shape_vec3), same, {same, same}, Expansion::extended, {GLSLstd450Cross}},
    {"normalize", floats, same, {same}, Expansion::extended, {GLSLstd450Normalize}},
    {"faceforward", floats, same, {same, same, same}, Expansion::extended, {GLSLstd450FaceForward}},
    {"reflect", floats, same, {same, same}, Expansion::extended, {GLSLstd450Reflect}},
    {"refract", floats, same, {same, same, element}, Expansion::extended, {GLSLstd450Refract}},
    {"matrixCompMult", shaped(floats, shape_matrix), same, {same, same}, Expansion::by_column, {}},
    {"outerProduct", shaped(floats, shape_matrix), same, {TypePattern{generic, Shape::column}, TypePattern{generic, Shape::row}},
     Expansion::core, {spv::OpOuterProduct}},
    {"transpose", shaped(floats, shape_matrix), {generic, Shape::transposed}, {same}, Expansion::core, {spv::OpTranspose}},
    {"determinant", shaped(floats, shape_square), element, {same}, Expansion::extended, {GLSLstd450Determinant}},
    {"inverse", shaped(floats, shape_square), same, {same}, Expansion::extended, {GLSLstd450MatrixInverse}},
    // Comparing vectors.
    {"lessThan", shaped(numbers, shape_vector), each(boolean), {same, same}, Expansion::binary, {code(Binary::less)}},
    {"lessThanEqual", shaped(numbers, shape_vector), each(boolean), {same, same},
     Expansion::binary, {code(Binary::less_equal)}},
    {"greaterThan", shaped(numbers, shape_vector), each(boolean), {same, same}, Expansion::binary, {code(Binary::greater)}},
    {"greaterThanEqual", shaped(numbers, shape_vector), each(boolean), {same, same},
     Expansion::binary, {code(Binary::greater_equal)}},
    {"equal", shaped(values, shape_vector), each(boolean), {same, same}, Expansion::binary, {code(Binary::equal)}},
    {"notEqual", shaped(values, shape_vector), each(boolean), {same, same}, Expansion::binary, {code(Binary::not_equal)}},
    {"any", shaped(gen(boolean), shape_vector), element, {same}, Expansion::core, {spv::OpAny}},
    {"all", shaped(gen(boolean), shape_vector), element, {same}, Expansion::core, {spv::OpAll}},
    {"not", shaped(gen(boolean), shape_vector), same, {same}, Expansion::complement, {}},
    // Integers.
    {"uaddCarry", gen(u32), same, {same, same, out(same)}, Expansion::core_pair, {spv::OpIAddCarry}},
    {"usubBorrow", gen(u32), same, {same, same, out(same)}, Expansion::core_pair, {spv::OpISubBorrow}},
    {"umulExtended", gen(u32), nothing, {same, same, out(same), out(same)}, Expansion::high_and_low, {spv::OpUMulExtended}},
    {"imulExtended", gen(i32), nothing, {same, same, out(same), out(same)}, Expansion::high_and_low, {spv::OpSMulExtended}},
    {"bitfieldExtract", integers, same, {same, one(i32), one(i32)},
     Expansion::bit_field, {0, spv::OpBitFieldSExtract, spv::OpBitFieldUExtract}},
    {"bitfieldInsert", integers, same, {same, same, one(i32), one(i32)}, Expansion::bit_field, {spv::OpBitFieldInsert}},
    {"bitfieldReverse", integers, same, {same}, Expansion::bit_field, {spv::OpBitReverse}},
    {"bitCount", integers, each(generic_signed), {same}, Expansion::bit_query, {spv::OpBitCount}},
    {"findLSB", integers, each(generic_signed), {same}, Expansion::bit_query, {GLSLstd450FindILsb}},
    {"findMSB", integers, each(generic_signed), {same}, Expansion::bit_query, {0, GLSLstd450FindSMsb, GLSLstd450FindUMsb}},
    // Atomics. Scope, storage semantics and semantics are optional.
    {"atomicAdd", atomics, same, {memory, same},
     Expansion::atomic, {spv::OpAtomicFAddEXT, spv::OpAtomicIAdd, spv::OpAtomicIAdd}},
    {"atomicAdd", atomics, same, {memory, same, flags, flags, flags},
     Expansion::atomic, {spv::OpAtomicFAddEXT, spv::OpAtomicIAdd, spv::OpAtomicIAdd}, memory_scopes},
    {"atomicMin", atomics, same, {memory, same},
     Expansion::atomic, {spv::OpAtomicFMinEXT, spv::OpAtomicSMin, spv::OpAtomicUMin}},
    {"atomicMin", atomics, same, {memory, same, flags, flags, flags},
     Expansion::atomic, {spv::OpAtomicFMinEXT, spv::OpAtomicSMin, spv::OpAtomicUMin}, memory_scopes},
    {"atomicMax", atomics, same, {memory, same},
     Expansion::atomic, {spv::OpAtomicFMaxEXT, spv::OpAtomicSMax, spv::OpAtomicUMax}},
    {"atomicMax", atomics, same, {memory, same, flags, flags, flags},
     Expansion::atomic, {spv::OpAtomicFMaxEXT, spv::OpAtomicSMax, spv::OpAtomicUMax}, memory_scopes},
    {"atomicAnd", atomic_integers, same, {memory, same}, Expansion::atomic, {spv::OpAtomicAnd}},
    {"atomicAnd", atomic_integers, same, {memory, same, flags, flags, flags},
     Expansion::atomic, {spv::OpAtomicAnd}, memory_scopes},
    {"atomicOr", atomic_integers, same, {memory, same}, Expansion::atomic, {spv::OpAtomicOr}},
    {"atomicOr", atomic_integers, same, {memory, same, flags, flags, flags},
     Expansion::atomic, {spv::OpAtomicOr}, memory_scopes},
    {"atomicXor", atomic_integers, same, {memory, same}, Expansion::atomic, {spv::OpAtomicXor}},
    {"atomicXor", atomic_integers, same, {memory, same, flags, flags, flags},
     Expansion::atomic, {spv::OpAtomicXor}, memory_scopes},
    {"atomicExchange", atomics, same, {memory, same}, Expansion::atomic, {spv::OpAtomicExchange}},
    {"atomicExchange", atomics, same, {memory, same, flags, flags, flags},
     Expansion::atomic, {spv::OpAtomicExchange}, memory_scopes},
    {"atomicCompSwap", atomic_integers, same, {memory, same, same}, Expansion::atomic, {spv::OpAtomicCompareExchange}},
    {"atomicCompSwap", atomic_integers, same, {memory, same, same, flags, flags, flags, flags, flags},
     Expansion::atomic, {spv::OpAtomicCompareExchange}, memory_scopes},
    {"atomicLoad", atomics, same, {memory, flags, flags, flags}, Expansion::atomic, {spv::OpAtomicLoad}, memory_scopes},
    {"atomicStore", atomics, nothing, {memory, same, flags, flags, flags},
     Expansion::atomic, {spv::OpAtomicStore}, memory_scopes},
    // Barriers.
    {"barrier", {}, nothing, {}, Expansion::control_barrier, {shared_memory}, {}, spv::ScopeWorkgroup},
    {"controlBarrier", {}, nothing, {flags, flags, flags, flags}, Expansion::control_barrier, {}, memory_scopes},
    {"memoryBarrier", {}, nothing, {flags, flags, flags}, Expansion::memory_barrier, {}, memory_scopes},
    {"memoryBarrier", {}, nothing, {}, Expansion::memory_barrier, {all_memory}, {}, spv::ScopeDevice},
    {"memoryBarrierBuffer", {}, nothing, {}, Expansion::memory_barrier, {buffer_memory}, {}, spv::ScopeDevice},
    {"memoryBarrierShared", {}, nothing, {}, Expansion::memory_barrier, {shared_memory}, {}, spv::ScopeDevice},
    {"memoryBarrierImage", {}, nothing, {}, Expansion::memory_barrier, {image_memory}, {}, spv::ScopeDevice},
    {"groupMemoryBarrier", {}, nothing, {}, Expansion::memory_barrier, {all_memory}, {}, spv::ScopeWorkgroup},
    {"subgroupBarrier", {}, nothing, {}, Expansion::control_barrier, {all_memory}, basic, spv::ScopeSubgroup},
    {"subgroupMemoryBarrier", {}, nothing, {}, Expansion::memory_barrier, {all_memory}, basic, spv::ScopeSubgroup},
    {"subgroupMemoryBarrierBuffer", {}, nothing, {}, Expansion::memory_barrier, {buffer_memory}, basic, spv::ScopeSubgroup},
    {"subgroupMemoryBarrierShared", {}, nothing, {}, Expansion::memory_barrier, {shared_memory}, basic, spv::ScopeSubgroup},
    {"subgroupMemoryBarrierImage", {}, nothing, {}, Expansion::memory_barrier, {image_memory}, basic, spv::ScopeSubgroup},
    // Subgroups.
    {"subgroupElect", {}, one(boolean), {}, Expansion::subgroup, {spv::OpGroupNonUniformElect}, basic},
    {"subgroupAll", {}, one(boolean), {one(boolean)}, Expansion::subgroup, {spv::OpGroupNonUniformAll}, vote},
    {"subgroupAny", {}, one(boolean), {one(boolean)}, Expansion::subgroup, {spv::OpGroupNonUniformAny}, vote},
    {"subgroupAllEqual", values, one(boolean), {same}, Expansion::subgroup, {spv::OpGroupNonUniformAllEqual}, vote},
    {"subgroupBroadcast", values, same, {same, one(u32)}, Expansion::subgroup, {spv::OpGroupNonUniformBroadcast}, ballot},
    {"subgroupBroadcastFirst", values, same, {same}, Expansion::subgroup, {spv::OpGroupNonUniformBroadcastFirst}, ballot},
    {"subgroupBallot", {}, lanes, {one(boolean)}, Expansion::subgroup, {spv::OpGroupNonUniformBallot}, ballot},
    {"subgroupInverseBallot", {}, one(boolean), {lanes}, Expansion::subgroup, {spv::OpGroupNonUniformInverseBallot}, ballot},
    {"subgroupBallotBitExtract", {}, one(boolean), {lanes, one(u32)},
     Expansion::subgroup, {spv::OpGroupNonUniformBallotBitExtract}, ballot},
    {"subgroupBallotBitCount", {}, one(u32), {lanes},
     Expansion::subgroup, {spv::OpGroupNonUniformBallotBitCount}, ballot, reduce},
    {"subgroupBallotInclusiveBitCount", {}, one(u32), {lanes},
     Expansion::subgroup, {spv::OpGroupNonUniformBallotBitCount}, ballot, inclusive},
    {"subgroupBallotExclusiveBitCount", {}, one(u32), {lanes},
     Expansion::subgroup, {spv::OpGroupNonUniformBallotBitCount}, ballot, exclusive},
    {"subgroupBallotFindLSB", {}, one(u32), {lanes}, Expansion::subgroup, {spv::OpGroupNonUniformBallotFindLSB}, ballot},
    {"subgroupBallotFindMSB", {}, one(u32), {lanes}, Expansion::subgroup, {spv::OpGroupNonUniformBallotFindMSB}, ballot},
    {"subgroupShuffle", values, same, {same, one(u32)}, Expansion::subgroup, {spv::OpGroupNonUniformShuffle}, shuffle},
    {"subgroupShuffleXor", values, same, {same, one(u32)}, Expansion::subgroup, {spv::OpGroupNonUniformShuffleXor}, shuffle},
    {"subgroupShuffleUp", values, same, {same, one(u32)}, Expansion::subgroup, {spv::OpGroupNonUniformShuffleUp}, relative},
    {"subgroupShuffleDown", values, same, {same, one(u32)},
     Expansion::subgroup, {spv::OpGroupNonUniformShuffleDown}, relative},
    {"subgroupRotate", values, same, {same, one(u32)}, Expansion::subgroup, {spv::OpGroupNonUniformRotateKHR}, rotate},
    {"subgroupClusteredRotate", values, same, {same, one(u32), count},
     Expansion::subgroup, {spv::OpGroupNonUniformRotateKHR}, rotate},
    {"subgroupAdd", numbers, same, {same}, Expansion::subgroup, group_add, arithmetic, reduce},
    {"subgroupMul", numbers, same, {same}, Expansion::subgroup, group_mul, arithmetic, reduce},
    {"subgroupMin", numbers, same, {same}, Expansion::subgroup, group_min, arithmetic, reduce},
    {"subgroupMax", numbers, same, {same}, Expansion::subgroup, group_max, arithmetic, reduce},
    {"subgroupAnd", logicals, same, {same}, Expansion::subgroup, group_and, arithmetic, reduce},
    {"subgroupOr", logicals, same, {same}, Expansion::subgroup, group_or, arithmetic, reduce},
    {"subgroupXor", logicals, same, {same}, Expansion::subgroup, group_xor, arithmetic, reduce},
    {"subgroupInclusiveAdd", numbers, same, {same}, Expansion::subgroup, group_add, arithmetic, inclusive},
    {"subgroupInclusiveMul", numbers, same, {same}, Expansion::subgroup, group_mul, arithmetic, inclusive},
    {"subgroupInclusiveMin", numbers, same, {same}, Expansion::subgroup, group_min, arithmetic, inclusive},
    {"subgroupInclusiveMax", numbers, same, {same}, Expansion::subgroup, group_max, arithmetic, inclusive},
    {"subgroupInclusiveAnd", logicals, same, {same}, Expansion::subgroup, group_and, arithmetic, inclusive},
    {"subgroupInclusiveOr", logicals, same, {same}, Expansion::subgroup, group_or, arithmetic, inclusive},
    {"subgroupInclusiveXor", logicals, same, {same}, Expansion::subgroup, group_xor, arithmetic, inclusive},
    {"subgroupExclusiveAdd", numbers, same, {same}, Expansion::subgroup, group_add, arithmetic, exclusive},
    {"subgroupExclusiveMul", numbers, same, {same}, Expansion::subgroup, group_mul, arithmetic, exclusive},
    {"subgroupExclusiveMin", numbers, same, {same}, Expansion::subgroup, group_min, arithmetic, exclusive},
    {"subgroupExclusiveMax", numbers, same, {same}, Expansion::subgroup, group_max, arithmetic, exclusive},
    {"subgroupExclusiveAnd", logicals, same, {same}, Expansion::subgroup, group_and, arithmetic, exclusive},
    {"subgroupExclusiveOr", logicals, same, {same}, Expansion::subgroup, group_or, arithmetic, exclusive},
    {"subgroupExclusiveXor", logicals, same, {same}, Expansion::subgroup, group_xor, arithmetic, exclusive},
    {"subgroupClusteredAdd", numbers, same, {same, count}, Expansion::subgroup, group_add, clustered, in_clusters},
    {"subgroupClusteredMul", numbers, same, {same, count}, Expansion::subgroup, group_mul, clustered, in_clusters},
    {"subgroupClusteredMin", numbers, same, {same, count}, Expansion::subgroup, group_min, clustered, in_clusters},
    {"subgroupClusteredMax", numbers, same, {same, count}, Expansion::subgroup, group_max, clustered, in_clusters},
    {"subgroupClusteredAnd", logicals, same, {same, count}, Expansion::subgroup, group_and, clustered, in_clusters},
    {"subgroupClusteredOr", logicals, same, {same, count}, Expansion::subgroup, group_or, clustered, in_clusters},
    {"subgroupClusteredXor", logicals, same, {same, count}, Expansion::subgroup, group_xor, clustered, in_clusters},
    {"subgroupQuadBroadcast", values, same, {same, one(u32)},
     Expansion::subgroup, {spv::OpGroupNonUniformQuadBroadcast}, quad},
    {"subgroupQuadSwapHorizontal", values, same, {same}, Expansion::quad_swap, {spv::OpGroupNonUniformQuadSwap}, quad, 0},
    {"subgroupQuadSwapVertical", values, same, {same}, Expansion::quad_swap, {spv::OpGroupNonUniformQuadSwap}, quad, 1},
    {"subgroupQuadSwapDiagonal", values, same, {same}, Expansion::quad_swap, {spv::OpGroupNonUniformQuadSwap}, quad, 2},
    // Hints and clocks.
    {"assumeEXT", {}, nothing, {one(boolean)}, Expansion::core, {spv::OpAssumeTrueKHR}, "GL_EXT_expect_assume"},
    {"expectEXT", logicals, same, {same, same}, Expansion::core, {spv::OpExpectKHR}, "GL_EXT_expect_assume"},
    {"clockARB", {}, one(u64), {}, Expansion::clock, {}, "GL_ARB_shader_clock", spv::ScopeSubgroup},
    {"clock2x32ARB", {}, vec(u32, 2), {}, Expansion::clock, {}, "GL_ARB_shader_clock", spv::ScopeSubgroup},
    {"clockRealtimeEXT", {}, one(u64), {}, Expansion::clock, {}, "GL_EXT_shader_realtime_clock", spv::ScopeDevice},
    {"clockRealtime2x32EXT", {}, vec(u32, 2), {}, Expansion::clock, {}, "GL_EXT_shader_realtime_clock", spv::ScopeDevice},
};
// clang-format on

}  // namespace rows

using rows::builtin_table;

}  // namespace spvdsl::detail::ir
