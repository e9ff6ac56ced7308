#pragma once

#include <bit>
#include <cmath>
#include <optional>

#include "spvdsl/runtime/argument.hpp"
#include "spvdsl/spirv/reflect.hpp"

namespace spvdsl::detail::runtime {

static_assert(std::endian::native == std::endian::little, "numbers are narrowed by taking their first bytes");

/// The number as its type holds it; nothing if it is outside that type's range.
inline std::optional<uint64_t> bits_of_number(const NumberOperand& number) {
  const SpecValue& value = number.value;
  const Element& type = number.type;
  if (type.kind == Element::Kind::floating) {
    const FloatLayout layout = layout_of(type.format);
    const uint64_t bits = encode_float(type.format, value.real_for(type.format));
    const double narrowed = decode_float(type.format, bits);
    const bool was_clamped = layout.nan == 0 && !(std::abs(value.real()) <= decode_float(type.format, layout.largest));
    const bool overflowed = std::isfinite(value.real()) && !std::isfinite(narrowed);
    return was_clamped || overflowed ? std::nullopt : std::optional(bits);
  }
  const bool is_signed = type.kind == Element::Kind::sint, is_negative = value.real() < 0;
  const uint64_t largest = UINT64_MAX >> (64 - type.width + (is_signed ? 1 : 0));
  const bool fits = is_negative ? is_signed && ~value.whole() <= largest : value.whole() <= largest;
  return fits && value.is_whole() ? std::optional(value.whole()) : std::nullopt;
}

/// The innermost numbers of a scalar, vector, matrix, array, tensor or image. Of any other type, the kind is `other`.
inline Element component_of(const Reflection& module, uint32_t type) {
  const Reflection::Type* inner = &module.types[type];
  while (inner->element != 0) inner = &module.types[inner->element];
  switch (inner->kind) {
    case Reflection::TypeKind::boolean: return {1, Element::Kind::boolean, 8};
    case Reflection::TypeKind::sint: return {inner->size, Element::Kind::sint, inner->width};
    case Reflection::TypeKind::uint: return {inner->size, Element::Kind::uint, inner->width};
    case Reflection::TypeKind::floating: return {inner->size, Element::Kind::floating, inner->width, inner->format};
    default: return {};
  }
}

}  // namespace spvdsl::detail::runtime
