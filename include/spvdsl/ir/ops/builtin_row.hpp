// The vocabulary of the built-in function table. A row has at most one generic type: any of its scalars in any of its
// shapes. Parameters and the result are described relative to that type.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "spvdsl/ir/core/spirv_enums.hpp"
#include "spvdsl/numeric/float_format.hpp"

namespace spvdsl::detail::ir {

/// One scalar type each, or one that follows from the generic type's. The floats run from `f16` in the order of
/// FloatFormat, and scalar_of() gives those that have no name here.
enum class Scalar : uint8_t {
  boolean,
  i8,
  u8,
  i16,
  u16,
  i32,
  u32,
  i64,
  u64,
  f16,
  f32,
  f64,
  bf16,
  generic = f16 + float_format_count,
  generic_signed,  // The signed integer as wide as the generic scalar.
  none,
};

constexpr Scalar scalar_of(FloatFormat format) {
  return static_cast<Scalar>(static_cast<unsigned>(Scalar::f16) + static_cast<unsigned>(format));
}
constexpr bool is_floating(Scalar scalar) { return scalar >= Scalar::f16 && scalar < Scalar::generic; }
/// The scalar must be a float.
constexpr FloatFormat format_of(Scalar scalar) {
  return static_cast<FloatFormat>(static_cast<unsigned>(scalar) - static_cast<unsigned>(Scalar::f16));
}
static_assert(scalar_of(FloatFormat::bfloat16) == Scalar::bf16);
static_assert(static_cast<unsigned>(Scalar::none) < 32, "a scalar_set has one bit for each");

template <class... Each>
constexpr uint32_t scalar_set(Each... each) {
  return ((1U << static_cast<unsigned>(each)) | ...);
}

/// Bits of Generic::shapes.
enum Shapes : uint8_t {
  shape_scalar = 1,
  shape_vector = 2,  // Long ones too.
  shape_vec3 = 4,
  shape_coop_vector = 8,
  shape_matrix = 16,
  shape_square = 32,
};

struct Generic {
  uint32_t scalars = 0;  // A scalar_set; empty if the row has no generic type.
  uint8_t shapes = 0;
};

enum class Shape : uint8_t {
  fixed,      // TypePattern::length components; 1 is a scalar.
  generic,    // The generic type's.
  or_scalar,  // That, or a scalar, which is broadcast.
  column,     // These three are of a generic matrix.
  row,
  transposed,
};

enum class Passing : uint8_t {
  in,
  constant,  // A constant or specialisation constant.
  memory,    // A pointer to the value, in a buffer, shared memory or an image.
  out,       // Not passed to call(), which returns it.
};

struct TypePattern {
  Scalar scalar = Scalar::none;
  Shape shape = Shape::fixed;
  uint8_t length = 1;
  Passing passing = Passing::in;
};

/// How a call becomes instructions.
enum class Expansion : uint8_t {
  core,       // One instruction, with the arguments as operands.
  extended,   // The same from GLSL.std.450.
  core_pair,  // Gives a struct of two: the result, then the `out` parameter.
  extended_pair,
  high_and_low,  // Gives a struct of the two `out` parameters, in the other order.
  bitcast,
  binary,  // The opcode is a Binary.
  complement,
  select,
  dot,
  by_column,
  bit_query,  // These two are defined on 32 bits only, in Vulkan.
  bit_field,
  subgroup,   // Takes the subgroup scope first, then `extra` less one as a group operation, if it is not 0.
  quad_swap,  // `extra` is the direction.
  atomic,
  control_barrier,  // Without arguments, `extra` is the scope and the opcode the storage semantics.
  memory_barrier,
  clock,  // `extra` is the scope.
};

/// The opcode for each kind of generic scalar. Where one is 0, `floating` serves.
struct Opcodes {
  uint16_t floating = 0, sint = 0, uint = 0, boolean = 0;
};

struct Builtin {
  /// As GLSL spells it. Overloads stand together.
  std::string_view name;
  Generic generic;
  /// Scalar::none for void.
  TypePattern result;
  std::array<TypePattern, 8> params;
  Expansion expansion;
  Opcodes op;
  /// The GLSL extension that brings it, if it needs one beyond those of its types.
  std::string_view extension{};
  uint8_t extra = 0;

  constexpr unsigned arity() const {
    unsigned count = 0;
    while (count < params.size() && params[count].scalar != Scalar::none) ++count;
    return count;
  }
};

}  // namespace spvdsl::detail::ir
