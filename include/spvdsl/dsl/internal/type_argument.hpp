// SPVDSL_WITH_TYPE(f, type, names...) calls f((type), names...).
//
// The preprocessor splits `Pair<uint32_t, float>` at its comma, and cannot see the bracket that ends `float>`. But no
// member's name starts with `float`, so such an argument is a part of the type, as are all those before it.
#pragma once

#include "spvdsl/dsl/internal/each_member.hpp"

// clang-format off
#define SPVDSL_TYPE_WORD_bool ~,
#define SPVDSL_TYPE_WORD_char ~,
#define SPVDSL_TYPE_WORD_short ~,
#define SPVDSL_TYPE_WORD_int ~,
#define SPVDSL_TYPE_WORD_long ~,
#define SPVDSL_TYPE_WORD_signed ~,
#define SPVDSL_TYPE_WORD_unsigned ~,
#define SPVDSL_TYPE_WORD_float ~,
#define SPVDSL_TYPE_WORD_double ~,
#define SPVDSL_TYPE_WORD_size_t ~,
#define SPVDSL_TYPE_WORD_int8_t ~,
#define SPVDSL_TYPE_WORD_uint8_t ~,
#define SPVDSL_TYPE_WORD_int16_t ~,
#define SPVDSL_TYPE_WORD_uint16_t ~,
#define SPVDSL_TYPE_WORD_int32_t ~,
#define SPVDSL_TYPE_WORD_uint32_t ~,
#define SPVDSL_TYPE_WORD_int64_t ~,
#define SPVDSL_TYPE_WORD_uint64_t ~,

#define SPVDSL_THIRD_OF(a, b, c, ...) c
#define SPVDSL_THIRD(...) SPVDSL_RESCAN(SPVDSL_THIRD_OF(__VA_ARGS__))
#define SPVDSL_IF_TYPE(argument, yes, no) SPVDSL_THIRD(SPVDSL_TYPE_WORD_##argument, yes, no, ~)
#define SPVDSL_TYPE_TAKER(a, b, c, d, ...) \
    SPVDSL_IF_TYPE(d, SPVDSL_TYPE_IN_4, SPVDSL_IF_TYPE(c, SPVDSL_TYPE_IN_3, SPVDSL_IF_TYPE(b, SPVDSL_TYPE_IN_2, \
                   SPVDSL_TYPE_IN_1)))
#define SPVDSL_WITH_TYPE(f, ...) SPVDSL_RESCAN(SPVDSL_RESCAN(SPVDSL_TYPE_TAKER(__VA_ARGS__, x, x, x))(f, __VA_ARGS__))

#define SPVDSL_TYPE_IN_1(f, a, ...) f((SPVDSL_BARE(a)), __VA_ARGS__)
#define SPVDSL_TYPE_IN_2(f, a, b, ...) f((a, b), __VA_ARGS__)
#define SPVDSL_TYPE_IN_3(f, a, b, c, ...) f((a, b, c), __VA_ARGS__)
#define SPVDSL_TYPE_IN_4(f, a, b, c, d, ...) f((a, b, c, d), __VA_ARGS__)

// SPVDSL_BARE(x) is x without the parentheses that it may have.
#define SPVDSL_BARE(x) SPVDSL_UNMARK(SPVDSL_MARK x)
#define SPVDSL_MARK(...) SPVDSL_MARK __VA_ARGS__
#define SPVDSL_UNMARK(...) SPVDSL_UNMARK_PASTED(__VA_ARGS__)
#define SPVDSL_UNMARK_PASTED(...) SPVDSL_DROP_##__VA_ARGS__
#define SPVDSL_DROP_SPVDSL_MARK

#define SPVDSL_TOKENS(...) __VA_ARGS__
#define SPVDSL_TEXT(...) #__VA_ARGS__
// clang-format on
