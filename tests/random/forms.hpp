// The shapes that a random expression can take. Each is defined for all operands, and has one exact result.
//
// Every float is a multiple of 0.5 and at most 8 either side of zero. Sums and products of a few such numbers are exact
// even in 16 bits, however a driver fuses or reorders them, and TAME brings the result back into that range.
//
// In a pattern, `#T` is the name of the result's type, `#S` that of its scalar and `#W` its width less one. A `$` makes
// an operand, whose type the next letter gives:
//   T  the result's             S  its scalar                2  a pair of those       L  a vector of those
//   M  T, S, or a type that converts to T by itself          B  bool                  I  int
//   V  as many bools as T has components; N as many integers; F as many floats; U as many unsigned
//   A  as many numbers; Z any type, even a struct. Both keep their choice throughout the pattern, as L does
//   P  a place of type T, which is written; Q the same with constant indices, and q that place again
#pragma once

#include <string_view>

#include "random/types.hpp"

namespace spvdsl::test::random {

inline constexpr std::string_view form_macros = "#define TAME(T, x) clamp(floor((x) * T(2)) * T(0.5), T(-8), T(8))\n";

enum Trait : uint8_t {
  scalars = 1,
  vectors = 2,
  only_32_bits = 4,
  in_order = 8,      // Each operand is complete before the next begins.
  writes = 16,       // So it is no constant.
  specializes = 32,  // It may be applied to specialisation constants.
  only_wide = 64,    // 32 bits or more.
};

struct Form {
  unsigned kinds;
  std::string_view pattern;
  unsigned traits = 0;
};

inline constexpr unsigned any_kind = truth | number;

inline constexpr Form forms[] = {
    {integer, "($T + $M)", specializes},
    {integer, "($M - $T)", specializes},
    {integer, "($T * $M)", specializes},
    {integer, "($T & $T)", specializes},
    {integer, "($S | $T)", specializes},
    {integer, "($T ^ $T)", specializes},
    {integer, "($T + $T * $T - $T)", specializes},
    {integer, "($T | $T ^ $T & $T)", specializes},
    {integer, "(- $T)", specializes},
    {integer, "(~$T)", specializes},
    {integer, "($T << ($I & #W))", specializes},
    {integer, "($T >> (#T($N) & #T(#W)))", specializes},
    {uint, "($T / ($T | #S(1)))", specializes},
    {uint, "($T % ($S | #S(1)))", specializes},
    {sint, "($T / (($T & #S(15)) + #S(1)))", specializes},
    {sint, "(($T | #S(1)) / (($T & #S(15)) - #S(16)))", specializes},
    {sint, "(($T & #S(127)) % (($S & #S(15)) + #S(1)))", specializes},
    {integer, "#T($N)", specializes},
    {integer, "#T($N)", specializes},
    {any_kind, "#T($V)", specializes},
    {sint, "#T($F)"},
    {uint, "#T(abs($F))"},
    {sint, "findMSB($T)", only_32_bits},
    {sint, "findLSB($T)", only_32_bits},
    {integer, "#T(bitCount($T))", only_32_bits},
    {integer, "bitfieldReverse($T)", only_32_bits},
    {integer, "bitfieldExtract($T, $I & 15, ($I & 15) + 1)", only_32_bits},
    {integer, "bitfieldInsert($T, $T, $I & 15, $I & 15)", only_32_bits},
    {uint, "uaddCarry($T, $T, $P)", only_32_bits | writes},
    {uint, "usubBorrow($T, $T, $P)", only_32_bits | writes},
    {integer, "#T(pack32(u8vec4($I, $I, $I, 7)))", scalars},
    {integer, "#T(unpack16($I)[$I & 1])", scalars},
    {integer, "#T(packUint2x32(uvec2($I, $I)) >> 17)", scalars},
    {integer, "#T(floatBitsToInt(float($F) + 9.0))", scalars},

    {number, "min($T, $T)"},
    {number, "max($T, $S)"},
    {number, "clamp($T, #S(1), #S(6))"},
    {sint | real, "abs(UNFOLDED(#T, $T))"},
    {sint | real, "sign(UNFOLDED(#T, $T))"},

    {real, "TAME(#T, $T + $M)"},
    {real, "TAME(#T, $M - $T)"},
    {real, "TAME(#T, $T * $M)"},
    {real, "TAME(#T, fma($T, $T, $T))"},
    {real, "TAME(#T, mix($T, $T, #S(0.5)))"},
    {real, "TAME(#T, dot($L, $L))", scalars},
    {real, "TAME(#T, (mat2($2, $2) * vec2($2)).y)", scalars | only_wide},
    {real, "TAME(#T, (vec2($2) * transpose(mat2($S, 1, $2)) * mat2($S))[$I & 1])", scalars | only_wide},
    {real, "(- $T)"},
    {real, "floor($T)"},
    {real, "ceil($T)"},
    {real, "trunc($T)"},
    {real, "roundEven($T)"},
    {real, "fract($T)"},
    {real, "mod($T, #S(2))"},
    {real, "step($S, $T)"},
    {real, "#T($F)"},
    {real, "#T($U % 9u)"},
    {real, "#T(($I & 15) - 8)"},

    {truth, "($A < $A)", scalars | specializes},
    {truth, "($A >= $A)", scalars | specializes},
    {truth, "($A > $A)", scalars | specializes},
    {truth, "($A <= $A)", scalars | specializes},
    {truth, "($Z == $Z)", scalars},
    {truth, "($Z != $Z)", scalars},
    {truth, "($B && $B)", scalars | in_order | specializes},
    {truth, "($B || $B)", scalars | in_order | specializes},
    {truth, "($B || $B && $B)", scalars | in_order | specializes},
    {truth, "($B ^^ $B)", scalars | specializes},
    {truth, "(!$B)", scalars | specializes},
    {truth, "any($L)", scalars},
    {truth, "all($L)", scalars},
    {truth, "#T($A)", specializes},
    {truth, "lessThan($A, $A)", vectors},
    {truth, "greaterThanEqual($A, $A)", vectors},
    {truth, "notEqual($A, $A)", vectors},
    {truth, "equal($T, $T)", vectors},
    {truth, "not($T)", vectors},

    {any_kind, "mix($T, $T, $V)"},
    {any_kind, "#T($S)", vectors},
    {any_kind, "#T($S, $L.yxy)", vectors},
    {any_kind, "$L[$I & 1]", scalars},
    {any_kind, "$L.y", scalars},
    {any_kind, "($B ? $T : $T)", in_order | specializes},
    {any_kind, "($B ? $T : $T)", in_order | specializes},
    {any_kind, "($Z, $T)", in_order | writes},

    {any_kind, "($P = $T)", in_order | writes},
    {any_kind, "($P = $T)", in_order | writes},
    {integer, "($P += $M)", writes},
    {integer, "($P -= $M)", writes},
    {integer, "($P *= $M)", writes},
    {integer, "($P ^= $T)", writes},
    {integer, "($P >>= $I & #W)", writes},
    {uint, "($P %= $T | #S(1))", writes},
    {integer, "($P++)", writes},
    {integer, "(--$P)", writes},
    {real, "($Q += $M, $q = TAME(#T, $q))", writes},
    {real, "($Q *= $M, $q = TAME(#T, $q))", writes},
    {real, "($Q--, $q = TAME(#T, $q))", writes},
};

/// For structs and arrays.
inline constexpr Form aggregate_forms[] = {
    {0, "($B ? $T : $T)", in_order},
    {0, "($P = $T)", in_order | writes},
};

}  // namespace spvdsl::test::random
