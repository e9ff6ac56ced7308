// The builder is where meaning lives: it picks opcodes, broadcasts, converts and folds, for both front ends and every
// pass. Constant operands give a constant, and static ones a specialisation constant where SPIR-V can express it.
// It never converts an operand unasked, and throws Refusal at what is ill-typed.
#pragma once

#include "spvdsl/ir/core/module.hpp"
#include "spvdsl/ir/ops/operators.hpp"

namespace spvdsl::detail::ir {

/// New instructions go behind `after`, or first in the region if that is none.
struct Cursor {
  RegionId region{};
  Value after{};
};

struct Branch {
  RegionId then, otherwise;
};

struct Loop {
  RegionId body, continuing;
};

class Builder {
 public:
  explicit Builder(Module& into) : module(into) {}

  Module& module;
  /// Needs no region while only constants are made.
  Cursor cursor;
  /// Marks (precise, relaxed) that new arithmetic takes.
  uint8_t marks = 0;

  Cursor end_of(RegionId region) const { return {region, module[region].last}; }
  /// Runs `record` with the cursor at the end of a region, then puts the cursor back.
  template <class Record>
  void inside(RegionId region, Record&& record) {
    const Cursor outer = std::exchange(cursor, end_of(region));
    record();
    cursor = outer;
  }

  /// Appends an instruction as it is, unchecked and unfolded.
  SPVDSL_INLINE Value emit(spv::Op op, TypeId type, Operands operands);
  /// The same for one whose row has a rule on constants or sizes, which it must keep.
  SPVDSL_INLINE Value emit_checked(spv::Op op, TypeId type, Operands operands);
  /// The same for an instruction without side effects, which is folded where it can be.
  SPVDSL_INLINE Value compute(spv::Op op, TypeId type, Operands operands);
  /// Several may share an id, as a workgroup size and a named constant often do in GLSL.
  SPVDSL_INLINE Value spec_constant(uint32_t id, Value default_value, std::string_view name = {});

  // Arithmetic. A scalar operand broadcasts; a shift's count may be of any integer type.
  SPVDSL_INLINE Value unary(Unary op, Value x);
  SPVDSL_INLINE Value binary(Binary op, Value a, Value b);
  /// The same, but none where binary() refuses.
  SPVDSL_INLINE Value try_binary(Binary op, Value a, Value b);
  /// GLSL's `==`: one bool for two values of any one type.
  SPVDSL_INLINE Value all_equal(Value a, Value b);
  /// Takes values of any type under a scalar condition, and vectors under a vector.
  SPVDSL_INLINE Value select(Value condition, Value if_true, Value if_false);

  // Conversions.
  /// By value, between types of one shape; a cooperative accumulator may change its use too.
  SPVDSL_INLINE Value convert(Value x, TypeId to);
  Value convert_scalars(Value x, TypeId scalar) { return convert(x, module.with_scalar(module.type_id(x), scalar)); }
  /// To fp8, giving the largest finite value for whatever is beyond it.
  SPVDSL_INLINE Value convert_saturating(Value x, TypeId to);
  /// Between scalars, vectors and device addresses of one size. The first component has the lowest bits.
  SPVDSL_INLINE Value bitcast(Value x, TypeId to);
  /// The fp4 or fp6 value at one bit offset in each component of `bits`.
  SPVDSL_INLINE Value bitcast_extract(Value bits, Value offset, TypeId scalar);
  /// Between types that differ only in layout. Loads and stores do this themselves.
  SPVDSL_INLINE Value relayout(Value x, TypeId to);
  /// The same a part at a time, for targets without OpCopyLogical.
  SPVDSL_INLINE Value relayout_by_parts(Value x, TypeId to);

  // Composites.
  /// One value for each part. A vector may be given in scalars and shorter vectors.
  SPVDSL_INLINE Value construct(TypeId type, Values parts);
  /// Every component of a vector, matrix or cooperative type is `scalar`.
  SPVDSL_INLINE Value splat(TypeId type, Value scalar);
  /// A constant, unless the type holds device addresses.
  SPVDSL_INLINE Value zero(TypeId type);
  SPVDSL_INLINE Value extract(Value composite, uint32_t index);
  /// By an index of any integer type, known or not.
  SPVDSL_INLINE Value extract(Value composite, Value index);
  SPVDSL_INLINE Value insert(Value composite, uint32_t index, Value part);
  /// One component gives a scalar. A scalar has the one component 0.
  SPVDSL_INLINE Value swizzle(Value vector, List<uint32_t> components);

  // Memory. Loads give, and stores take, the plain twin of the type pointed to.
  /// A local variable.
  SPVDSL_INLINE Value variable(TypeId type, Value initial = {}, std::string_view name = {});
  /// A module-level variable, whose initial value is static. Bindings, locations and built-ins are decorations.
  SPVDSL_INLINE Value global(TypeId type, spv::StorageClass storage, std::string_view name, uint16_t access = 0,
                             Value initial = {});
  /// The one Input variable for a built-in, declared at first use.
  SPVDSL_INLINE Value builtin_input(spv::BuiltIn which, TypeId type);
  /// A pointer to a member, element, column or component. It gains a member's qualifiers.
  SPVDSL_INLINE Value access(Value pointer, Value index);
  Value access(Value pointer, uint32_t index) { return access(pointer, module.u32(index)); }
  SPVDSL_INLINE Value load(Value pointer);
  SPVDSL_INLINE void store(Value pointer, Value value);
  /// Writes just these components of a vector, one by one.
  SPVDSL_INLINE void store_components(Value pointer, List<uint32_t> components, Value value);
  /// Of the runtime array that `array` points to, as a uint of 32 or 64 bits.
  SPVDSL_INLINE Value array_length(Value array, unsigned bits = 32);
  /// A device address moved by a number of bytes of any integer type.
  SPVDSL_INLINE Value offset_address(Value address, Value bytes);

  // Control flow. Each construct is appended with empty regions, and the cursor stays behind it. `passed`
  // are the values for the phis that control goes to, as instruction.hpp sets out.
  SPVDSL_INLINE Branch branch(Value condition, uint32_t control = 0);
  /// Repeats until it is left. `control` is SPIR-V's loop control mask, then that mask's parameters.
  SPVDSL_INLINE Loop loop(List<uint32_t> control = {}, Values passed = {});
  /// Gives the region that names the switch in add_case and leave.
  SPVDSL_INLINE RegionId switch_on(Value selector, uint32_t control = 0, Values passed = {});
  /// Labels are constants of the selector's type. A case falls through unless it leaves.
  SPVDSL_INLINE RegionId add_case(RegionId cases, Values labels, bool is_default);
  /// `break`, from a loop's body or a switch's cases. It may cross switches to reach the innermost loop.
  SPVDSL_INLINE void leave(RegionId construct, Values passed = {});
  /// A loop's test. It stands directly in the body, or in the continuing region with at most a yield behind it.
  SPVDSL_INLINE void leave_unless(Value condition, RegionId loop_body, Values passed = {});
  /// `continue`.
  SPVDSL_INLINE void repeat(RegionId loop_body, Values passed = {});
  /// Ends the cursor's region.
  SPVDSL_INLINE void yield(Values passed);
  /// The next result of the construct that the cursor is behind, or the next parameter of the region that it heads.
  Value phi(TypeId type) { return emit(spv::OpPhi, type, {}); }
  SPVDSL_INLINE void return_(Value result = {});
  /// A pointer argument is a whole variable or a parameter, but for opaque types and device addresses.
  SPVDSL_INLINE Value call(FunctionId function, Values arguments);

  /// Records a loop that calls `body` with each uint from 0 up to `count`.
  template <class Body>
  void count_to(Value count, Body&& body, uint32_t control = 0) {
    const Value counter = variable(uint_type, module.u32(0));
    const Loop made = loop({control});
    inside(made.body, [&] {
      const Value i = load(counter);
      leave_unless(binary(Binary::less, i, convert(count, uint_type)), made.body);
      body(i);
    });
    inside(made.continuing, [&] { store(counter, binary(Binary::add, load(counter), module.u32(1))); });
  }

  /// Refuses unless the value is of this type. `role` names the value in the message.
  void expect(Value x, TypeId type, std::string_view role) const {
    if (module.type_id(x) != type) refuse_type(x, module.name_of(type), role);
  }
  [[noreturn]] SPVDSL_INLINE void refuse_type(Value x, std::string_view wanted, std::string_view role) const;

 private:
  SPVDSL_INLINE Value try_binary_of_shapes(Binary op, Value a, Value b);
  SPVDSL_INLINE Value multiply_matrices(Value a, Value b);
  SPVDSL_INLINE Value convert_numbers(Value x, TypeId to);
  SPVDSL_INLINE Value resize_integers(Value x, TypeId to);
  SPVDSL_INLINE Value widen_index(Value index);
};

}  // namespace spvdsl::detail::ir

#ifndef SPVDSL_COMPILED
#include "spvdsl/ir/build/builder_arithmetic.ipp"
#include "spvdsl/ir/build/builder_composites.ipp"
#include "spvdsl/ir/build/builder_control.ipp"
#include "spvdsl/ir/build/builder_conversions.ipp"
#include "spvdsl/ir/build/builder_memory.ipp"
#endif
