// Bodies of non-template functions live in .ipp files. By default each header includes its own; with SPVDSL_COMPILED
// they are compiled once, into a library.
#pragma once

#ifdef SPVDSL_COMPILED
#define SPVDSL_INLINE
#else
#define SPVDSL_INLINE inline
#endif

// For the rare branch of a hot function, which is then small enough to inline.
#ifdef __GNUC__
#define SPVDSL_COLD [[gnu::noinline]]
#else
#define SPVDSL_COLD
#endif
