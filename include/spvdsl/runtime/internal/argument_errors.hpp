// SPVDSL_REFUSE_ARGUMENT(why) fails to compile with "spvdsl: argument 2 " and then `why`, in a template whose
// parameter `Position` counts the kernel's arguments from 1. A message must be a literal, hence one for each position.
#pragma once

// clang-format off
#define SPVDSL_REFUSE_AT(n, why) static_assert(Position != n, "spvdsl: argument " #n " " why);
#define SPVDSL_REFUSE_ARGUMENT(why) \
  SPVDSL_REFUSE_AT(1, why) SPVDSL_REFUSE_AT(2, why) SPVDSL_REFUSE_AT(3, why) SPVDSL_REFUSE_AT(4, why) \
  SPVDSL_REFUSE_AT(5, why) SPVDSL_REFUSE_AT(6, why) SPVDSL_REFUSE_AT(7, why) SPVDSL_REFUSE_AT(8, why) \
  SPVDSL_REFUSE_AT(9, why) SPVDSL_REFUSE_AT(10, why) SPVDSL_REFUSE_AT(11, why) SPVDSL_REFUSE_AT(12, why) \
  SPVDSL_REFUSE_AT(13, why) SPVDSL_REFUSE_AT(14, why) SPVDSL_REFUSE_AT(15, why) SPVDSL_REFUSE_AT(16, why) \
  SPVDSL_REFUSE_AT(17, why) SPVDSL_REFUSE_AT(18, why) SPVDSL_REFUSE_AT(19, why) SPVDSL_REFUSE_AT(20, why) \
  SPVDSL_REFUSE_AT(21, why) SPVDSL_REFUSE_AT(22, why) SPVDSL_REFUSE_AT(23, why) SPVDSL_REFUSE_AT(24, why) \
  static_assert(Position <= 24, "spvdsl: an argument after the 24th " why)
// clang-format on
