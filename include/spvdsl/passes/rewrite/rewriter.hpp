// Copies a module through a builder, so that what has become constant folds and dead branches are left behind.
// A pass overrides the hooks for the types and instructions that it replaces. Only what is in use is copied.
// Control flow, phis and undefined values never come to the hooks: they take the rewritten types and values.
#pragma once

#include <vector>

#include "spvdsl/ir/build/expr.hpp"
#include "spvdsl/ir/core/regions.hpp"
#include "spvdsl/ir/ops/operation.hpp"

namespace spvdsl::detail::passes {

using ir::Expr;
using ir::Group;
using ir::Role;
using ir::TypeId;
using ir::Value;

class Rewriter {
 public:
  SPVDSL_INLINE explicit Rewriter(const ir::Module& source);
  Rewriter(const Rewriter&) = delete;
  Rewriter& operator=(const Rewriter&) = delete;
  virtual ~Rewriter() = default;

  SPVDSL_INLINE ir::Module run();

  const ir::Module& in;
  ir::Module out;
  ir::Builder b{out};

  // What stands in `out` for something of `in`.
  SPVDSL_INLINE TypeId type(TypeId old);
  SPVDSL_INLINE Expr value(Value old);
  SPVDSL_INLINE ir::FunctionId function(ir::FunctionId old);
  Expr operand(Value old, Role role) { return value(ir::input(in, old, role)); }
  SPVDSL_INLINE ir::SmallList<ir::Operand> operands(ir::OperandView old);

  SPVDSL_INLINE ir::SmallList<Value> values(ir::OperandView old);
  /// OpNop for an instruction from a SPIR-V intrinsic, which is only ever copied.
  spv::Op op_of(Value old) const { return (in[old].marks & ir::mark_opaque) != 0 ? spv::OpNop : in[old].op(); }
  Group group_of(Value old) const { return ir::operation_of(in, old).group; }

  Expr expr(Value made) { return {b, made}; }
  Expr u32(uint32_t number) { return expr(out.u32(number)); }
  /// The number that a constant of `in` holds. Refuses a specialisation constant, naming those that it depends on.
  SPVDSL_INLINE uint32_t fixed(Value old, std::string_view role) const;
  /// The length of a vector or array of `in`, likewise.
  SPVDSL_INLINE uint32_t fixed_length(TypeId old) const;

  /// Rewrites a function's body into a new region, with values of `out` for its parameters. See inline_call.
  SPVDSL_INLINE ir::RegionId copy_body(ir::FunctionId old, ir::Values arguments);

 protected:
  virtual TypeId rewrite_type(TypeId old) { return copy_type(old); }
  /// Constants and globals come here too, when first used. Gives the result, if there is one.
  virtual Value rewrite(Value old) { return copy(old); }

  /// Gives the entry point.
  virtual ir::FunctionId rewrite_program() { return copy_program(); }

  /// Each call makes new copies of the entry point and all that it calls.
  SPVDSL_INLINE ir::FunctionId copy_program();
  /// The next copy of the program rewrites these types anew, with the constants and globals that have them.
  template <class Test>
  void forget_types(Test&& is_chosen) {
    for (TypeId old{1}; old.index < types_.size(); ++old.index) {
      if (is_chosen(old)) types_[old.index] = {};
    }
    for (Value old{1}; old.index < values_.size(); ++old.index) {
      if (in.type_id(old) && is_chosen(in.type_id(old))) values_[old.index] = {};
    }
  }
  SPVDSL_INLINE TypeId copy_type(TypeId old);
  SPVDSL_INLINE Value copy(Value old);
  /// A copy with another opcode, type or operands, which keeps the marks and decorations.
  SPVDSL_INLINE Value copy_as(Value old, spv::Op op, TypeId result, ir::Operands with);
  /// A read-only storage buffer to stand for a uniform block or the push constants.
  SPVDSL_INLINE Value copy_as_storage_buffer(Value old);
  /// An index or a length that has become constant may leave the index out of range, in code that will not run.
  SPVDSL_INLINE Expr index_into(TypeId whole, Expr index);
  /// A value asked for now must be static.
  bool is_making_type() const { return type_depth_ != 0; }
  SPVDSL_INLINE void copy_details(Value old, Value made);
  SPVDSL_INLINE ir::Decorations copy_decorations(ir::Decorations old);

 private:
  SPVDSL_INLINE TypeId copy_struct(TypeId old);
  SPVDSL_INLINE void copy_header();

  /// Rewrites a region's instructions at the cursor, up to `end`.
  SPVDSL_INLINE void copy_region(ir::RegionId old, Value end = {});
  /// The same into a region of `out`, with its parameters.
  SPVDSL_INLINE void copy_into(ir::RegionId made, ir::RegionId old);
  SPVDSL_INLINE void copy_phis(Value first);
  /// Lets each phi stand for the value that the edge, now the only one, passes to it.
  SPVDSL_INLINE void follow(ir::Edge old);
  SPVDSL_INLINE void copy_branch(Value old);
  SPVDSL_INLINE void copy_loop(Value old);
  SPVDSL_INLINE void copy_switch(Value old);
  SPVDSL_INLINE void copy_live_cases(Value old, int64_t selector);
  SPVDSL_INLINE void copy_exit(Value old);
  SPVDSL_INLINE Value copy_static(Value old);
  SPVDSL_INLINE Value copy_variable(Value old);
  SPVDSL_INLINE Value copy_operation(Value old);
  SPVDSL_INLINE bool stays_in_code(Value old, ir::Operands with) const;
  SPVDSL_INLINE bool has_ended() const;

  std::vector<TypeId> types_;
  std::vector<Value> values_;
  ir::Pool<ir::RegionId> regions_;
  std::vector<ir::FunctionId> functions_, waiting_;
  unsigned static_depth_ = 0;
  unsigned type_depth_ = 0;
};

}  // namespace spvdsl::detail::passes

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/rewrite/rewriter.ipp"
#include "spvdsl/passes/rewrite/rewriter_control.ipp"
#endif
