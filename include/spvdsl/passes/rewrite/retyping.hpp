// A base for passes that change the type of memory but not of the values in it. Loads and stores go down to the parts
// that kept their type or that the pass converts.
#pragma once

#include "spvdsl/passes/lower/memory/raw_memory.hpp"

namespace spvdsl::detail::passes {

/// A pointer. Where a row-major matrix has become an array of rows, a column of it is the matrix and an index.
struct RetypedPointer {
  Expr pointer;
  Value column{};
};

class Retyping : public AliasingRewriter {
 public:
  explicit Retyping(const ir::Module& source) : AliasingRewriter(source), columns_(source.value_count()) {}

 protected:
  /// Whether this memory was given another type, and so takes plain values.
  virtual bool is_retyped(Value old_pointer) const = 0;
  /// Between a scalar and what holds it in memory.
  virtual Expr convert_scalar(Expr x, TypeId to) = 0;

  SPVDSL_INLINE Value rewrite(Value old) override;

 private:
  /// `whole` is the type that the memory had in `in`.
  SPVDSL_INLINE static RetypedPointer part(const ir::Type& whole, const RetypedPointer& target, Value index);
  SPVDSL_INLINE Expr load(TypeId whole, const RetypedPointer& target);
  SPVDSL_INLINE void store(TypeId whole, const RetypedPointer& target, Expr value);
  SPVDSL_INLINE RetypedPointer retyped_pointer(Value old_pointer);
  SPVDSL_INLINE bool kept_its_type(TypeId whole, const RetypedPointer& target);

  std::vector<Value> columns_;
};

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/rewrite/retyping.ipp"
#endif
