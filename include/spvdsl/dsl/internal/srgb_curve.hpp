// sRGB's transfer function, for storage, where devices do not apply it. Both take four floats, and leave alpha alone.
#pragma once

#include "spvdsl/ir/build/expr.hpp"

namespace spvdsl::detail::dsl {

inline ir::Expr decode_srgb(ir::Expr coded) {
  const ir::Expr curve = extended(GLSLstd450Pow, (coded + 0.055) / 1.055, 2.4);
  const ir::Expr line = coded / 12.92;
  const ir::Expr light = choose(coded <= 0.04045, line, curve);
  return light.with(light.builder().insert(light, 3, coded[3U]));
}

inline ir::Expr encode_srgb(ir::Expr unclamped) {
  const ir::Expr light = extended(GLSLstd450NClamp, unclamped, 0, 1);
  const ir::Expr curve = extended(GLSLstd450Pow, light, 1 / 2.4) * 1.055 - 0.055;
  const ir::Expr line = light * 12.92;
  const ir::Expr coded = choose(light <= 0.0031308, line, curve);
  return coded.with(coded.builder().insert(coded, 3, light[3U]));
}

}  // namespace spvdsl::detail::dsl
