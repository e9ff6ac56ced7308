// How many bits a type has, and which integers hold them.
#pragma once

#include "spvdsl/dsl/internal/builtin_call.hpp"

namespace spvdsl::detail::dsl {

template <class T>
inline constexpr uint32_t total_bits = bit_width_of<ScalarOf<T>> * Traits<T>::length;

template <uint32_t Bits>
using UnsignedOf = std::conditional_t<Bits == 8, uint8_t, std::conditional_t<Bits == 16, uint16_t, uint32_t>>;

/// One integer up to 32 bits, else words; up to sixteen 6-bit values fill three integers.
template <class T, uint32_t Bits = total_bits<T>>
using Packed = std::conditional_t<bit_width_of<ScalarOf<T>> == 6 && Bits <= 96, vec<UnsignedOf<Bits / 3>, 3>,
                                  std::conditional_t<Bits <= 32, UnsignedOf<Bits>, vec<uint32_t, (Bits + 31) / 32>>>;

}  // namespace spvdsl::detail::dsl
