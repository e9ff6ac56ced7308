// A decode function takes the address of a block, but the blocks may lie in a buffer that has only a binding. So the
// function is inlined with a byte offset in the address's stead, and what it reads is read from that buffer.
#pragma once

#include "spvdsl/passes/lower/memory/raw_memory.hpp"

namespace spvdsl::detail::passes {

class DecodingRewriter : public AliasingRewriter {
 public:
  using AliasingRewriter::AliasingRewriter;

 protected:
  /// Calls a decode function on the block with this index. The coordinates are arrays.
  SPVDSL_INLINE Expr decode(ir::FunctionId function, const RawMemory& blocks, Expr index, Value block,
                            Value within_block);
  SPVDSL_INLINE Value rewrite(Value old) override;

 private:
  SPVDSL_INLINE bool is_offset(Value old);
  SPVDSL_INLINE Value rewrite_in_decoder(Value old);
  SPVDSL_INLINE Expr load_laid(TypeId laid, Expr offset);

  const RawMemory* blocks_ = nullptr;
};

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/lower/matrix/decoding.ipp"
#endif
