// Bounds on a shader, far above real use. Past one, the compile stops with an error that names it.
#pragma once

#include <cstddef>

namespace spvdsl::glsl::detail::limits {

inline constexpr size_t source_bytes = size_t{32} << 20;  ///< Over all files, counting each inclusion.
inline constexpr size_t tokens = size_t{1} << 23;
inline constexpr size_t directive_tokens = size_t{1} << 22;
inline constexpr size_t spellings = size_t{1} << 20;  ///< Distinct names, numbers and strings.
inline constexpr size_t include_depth = 200;
inline constexpr size_t inclusions = 65536;
inline constexpr size_t expanded_tokens = size_t{1} << 23;  ///< Tokens read as arguments or made by macros.
inline constexpr size_t macro_nesting = 256;                ///< Calls within the arguments of calls.
inline constexpr size_t macro_parameters = 1024;
inline constexpr size_t condition_nesting = 256;  ///< Parentheses and unary operators in #if.
inline constexpr size_t name_length = 1024;
inline constexpr size_t instructions = size_t{1} << 22;  ///< As many as SPIR-V has ids.

/// Thrown, after its error is reported, when going on would only cascade or take too long.
struct Abandoned {};

}  // namespace spvdsl::glsl::detail::limits
