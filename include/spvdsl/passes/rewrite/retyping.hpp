// Rewrites the accesses to memory whose type a pass changes, while the values in it keep theirs. A load or a store is
// split until it reaches parts that kept their type, or scalars that the pass converts.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "spvdsl/passes/rewrite/idioms.hpp"

namespace spvdsl::detail::passes {

class RetypedMemory {
 public:
  /// Says whether a pointer of the old module leads to memory that was given another type.
  using IsRetyped = std::function<bool(Value old_pointer)>;
  /// Converts between a scalar and what holds it in memory, in either direction.
  using Convert = Expr (*)(Expr x, TypeId to);

  RetypedMemory(Rewriter& pass, IsRetyped is_retyped, Convert convert)
      : pass_(pass), is_retyped_(std::move(is_retyped)), convert_(convert), columns_(pass.in.value_count()) {}

  /// Gives nothing for an instruction that the pass should copy.
  SPVDSL_INLINE std::optional<Value> rewrite(Value old);

 private:
  /// Where a row-major matrix has become an array of rows, no pointer can name a column. The matrix and an index do.
  struct Pointer {
    Expr pointer;
    Value column{};
  };

  // `whole` is the type that the memory had in the old module.
  SPVDSL_INLINE static Pointer part(const ir::Type& whole, const Pointer& target, Value index);
  SPVDSL_INLINE bool kept_its_type(TypeId whole, const Pointer& target);
  SPVDSL_INLINE Expr load(TypeId whole, const Pointer& target);
  SPVDSL_INLINE void store(TypeId whole, const Pointer& target, Expr value);

  Rewriter& pass_;
  IsRetyped is_retyped_;
  Convert convert_;
  /// By old pointer.
  std::vector<Value> columns_;
};

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/rewrite/retyping.ipp"
#endif
