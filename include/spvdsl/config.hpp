// Bodies of non-template functions live in .ipp files. By default each header includes its own; with SPVDSL_COMPILED
// they are compiled once, into a library.
#pragma once

#ifdef SPVDSL_COMPILED
#define SPVDSL_INLINE
#else
#define SPVDSL_INLINE inline
#endif

// SPVDSL_COLD is for the rare branch of a hot function, which is then small enough to inline. SPVDSL_HOT is for an
// accessor that comes to a few instructions, but only once it is inlined. Header-only users are spared the compile
// time. SPVDSL_RARE is for a function that reports a mistake: the code that leads to it is then kept out of the way.
#ifdef __GNUC__
#define SPVDSL_COLD [[gnu::noinline]]
#define SPVDSL_RARE [[gnu::cold, gnu::noinline]]
#else
#define SPVDSL_COLD
#define SPVDSL_RARE
#endif
#if defined(__GNUC__) && defined(__OPTIMIZE__) && defined(SPVDSL_COMPILED)
#define SPVDSL_HOT [[gnu::always_inline]] inline
#else
#define SPVDSL_HOT inline
#endif
