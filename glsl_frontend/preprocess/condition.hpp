#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "preprocess/preprocessor.hpp"

namespace spvdsl::glsl::detail {

/// Evaluates the integer expression at the front of `tokens`, whose macros are expanded, and removes it from them.
/// The arithmetic is the C++ preprocessor's, in 64 bits. Empty after an error; `directive` places a missing operand.
std::optional<int64_t> evaluate_condition(Context& context, std::span<const Token>& tokens, Location directive,
                                          bool es);

}  // namespace spvdsl::glsl::detail
