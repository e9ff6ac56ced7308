// Calls the decode function of a lowered tensor load. Such a function takes the address of a block, but the blocks may
// lie in a buffer that has a binding and no address. So the function is inlined with a byte offset in place of the
// address, and whatever it reads through the address is read from that buffer.
#pragma once

#include <optional>

#include "spvdsl/passes/lower/memory/raw_memory.hpp"

namespace spvdsl::detail::passes {

class BlockDecoder {
 public:
  explicit BlockDecoder(Rewriter& pass) : pass_(pass) {}

  /// Calls a decode function on the block with this index. The coordinates are arrays.
  SPVDSL_INLINE Expr decode(ir::FunctionId function, const RawMemory& blocks, Expr index, Value block,
                            Value within_block);
  /// The pass offers it each instruction that it would otherwise copy. Gives nothing where a copy is right.
  SPVDSL_INLINE std::optional<Value> rewrite(Value old);

 private:
  SPVDSL_INLINE bool is_offset(Value old);
  SPVDSL_INLINE bool takes_offset(Value old);
  SPVDSL_INLINE Value rewrite_with_offset(Value old);
  SPVDSL_INLINE Expr load_laid(TypeId laid, Expr offset);

  Rewriter& pass_;
  /// Null unless a decode function is being inlined.
  const RawMemory* blocks_ = nullptr;
};

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/lower/matrix/decoding.ipp"
#endif
