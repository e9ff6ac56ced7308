// Reads the text that dump() writes, so that a pass can be tested on a few lines:
//
//   global %out: pointer<uint, Private> = Variable [name "out"]
//   function @main "main" (): void {
//     %x: uint = Load %out
//     %small: bool = ULessThan %x, 8u
//     If %small, ^then, ^else, #0      ; a comment
//     ^then {
//       Exit ^then, yield, 0u
//     }
//     ^else {
//       Exit ^else, yield, %x
//     }
//     %chosen: uint = Phi
//     Store %out, %chosen
//   }
//
// A line is an instruction, with its operands in the IR's order. The labels after % (values), ^ (regions), @
// (functions) and $ (structs) are any words. #8 is a literal; 8, 8u, true and float(0.5) are constants, and float(#1)
// gives the bits. Attributes in square brackets are decorations, marks and names. An empty region needs no block.
// Without an `entry` line, the last function is the entry point.
#pragma once

#include <string_view>

#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::ir {

/// Each instruction's place is its line of the text. Throws Refusal, with that line, unless the module is valid.
SPVDSL_INLINE Module parse(std::string_view source);

}  // namespace spvdsl::detail::ir

#ifndef SPVDSL_COMPILED
#include "spvdsl/ir/text/parse.ipp"
#endif
