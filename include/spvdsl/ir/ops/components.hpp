// The scalars that the interpretations of cooperative vector operations stand for.
#pragma once

#include "spvdsl/ir/core/module.hpp"
#include "spvdsl/ir/ops/builtin_row.hpp"
#include "spvdsl/target.hpp"

namespace spvdsl::detail::ir {

struct ComponentRow {
  Component component;
  Scalar scalar;
};

inline constexpr ComponentRow integer_components[] = {
    {Component::int8, Scalar::i8},        {Component::int16, Scalar::i16},  {Component::int32, Scalar::i32},
    {Component::int64, Scalar::i64},      {Component::uint8, Scalar::u8},   {Component::uint16, Scalar::u16},
    {Component::uint32, Scalar::u32},     {Component::uint64, Scalar::u64}, {Component::int8_packed, Scalar::i8},
    {Component::uint8_packed, Scalar::u8}};

/// A packed interpretation gives its 8-bit lane. Refuses a number that is no interpretation.
inline Scalar scalar_of(const Module& module, Component component) {
  for (const FloatRow& row : float_rows) {
    const uint32_t floating = row.vulkan.component_type;
    if (floating != no_enumerant && floating == static_cast<uint32_t>(component)) return scalar_of(row.format);
  }
  for (const ComponentRow& row : integer_components) {
    if (row.component == component) return row.scalar;
  }
  module.refuse({static_cast<uint32_t>(component), " is not an interpretation"});
}

}  // namespace spvdsl::detail::ir
