// The ordered comparisons of integers.
#pragma once

#include <optional>

#include "spvdsl/ir/core/spirv_enums.hpp"

namespace spvdsl::detail::ir {

/// How one of the eight ordered comparisons of integers reads its operands.
struct Ordering {
  spv::Op op, mirrored;
  bool is_signed, is_upward, is_strict;
};

inline std::optional<Ordering> ordering_of(spv::Op compare) {
  static constexpr Ordering all[] = {{spv::OpULessThan, spv::OpUGreaterThan, false, true, true},
                                     {spv::OpSLessThan, spv::OpSGreaterThan, true, true, true},
                                     {spv::OpULessThanEqual, spv::OpUGreaterThanEqual, false, true, false},
                                     {spv::OpSLessThanEqual, spv::OpSGreaterThanEqual, true, true, false},
                                     {spv::OpUGreaterThan, spv::OpULessThan, false, false, true},
                                     {spv::OpSGreaterThan, spv::OpSLessThan, true, false, true},
                                     {spv::OpUGreaterThanEqual, spv::OpULessThanEqual, false, false, false},
                                     {spv::OpSGreaterThanEqual, spv::OpSLessThanEqual, true, false, false}};
  for (const Ordering& each : all) {
    if (each.op == compare) return each;
  }
  return std::nullopt;
}

}  // namespace spvdsl::detail::ir
