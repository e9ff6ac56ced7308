// Lowers atomics on floats to integer atomics on their bits. One that computes becomes a compare-and-swap loop, which
// stores its result only if the bits have not changed since it read them, and so is still atomic.
//
// A buffer is reached through an alias of integers, where a half shares a word with its neighbour and the swap keeps
// that neighbour. Shared memory has no aliases and no layout, so there the variable itself is changed to hold integers,
// with a whole word for each half.
#include <algorithm>

#include "spvdsl/ir/core/layout.hpp"
#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/passes/lower/memory/raw_memory.hpp"
#include "spvdsl/passes/lower/passes.hpp"
#include "spvdsl/passes/rewrite/retyping.hpp"

namespace spvdsl::detail::passes {

class FloatAtomicLowering final : public Rewriter {
 public:
  FloatAtomicLowering(const ir::Module& source, Features native)
      : Rewriter(source),
        native_(native),
        memory_(*this, [this](Value pointer) { return is_retyped(pointer); }, convert_scalar) {
    for (const ir::FunctionId function : in.reachable_functions()) {
      in.walk(in[function].body, [&](Value id) {
        if (!is_lacking(id) || pointer_of(id).storage != spv::StorageClassWorkgroup) return;
        const Value variable = ir::root_of(in, ir::input(in, id, Role::pointer));
        if (!is_retyped(variable)) shared_.push_back(variable);
      });
    }
  }

 private:
  ir::Type pointer_of(Value atomic) const { return in.type_of(ir::input(in, atomic, Role::pointer)); }

  bool is_float_atomic(Value old) const {
    return group_of(old) == Group::atomic && in[pointer_of(old).element].of_floats() &&
           pointer_of(old).storage != spv::StorageClassImage;
  }

  bool is_lacking(Value old) const {
    return is_float_atomic(old) && !native_.has(ir::float_atomic_feature(in, in[old].op(), pointer_of(old)));
  }

  bool is_retyped(Value old_pointer) const {
    return std::find(shared_.begin(), shared_.end(), ir::root_of(in, old_pointer)) != shared_.end();
  }

  TypeId word_for(const ir::Type& real) { return out.integer(real.bits == 64 ? 64 : 32, false); }

  static Expr convert_scalar(Expr x, TypeId to) {
    if (x.type().of_floats()) return x.as(unsigned_like(x)).to(to);
    return x.to(x.module().integer(x.module()[to].bits, false)).as(to);
  }

  TypeId rewrite_type(TypeId old) override { return aliases_.without_restrict(copy_type(old)); }

  /// The type with a word in place of each float.
  TypeId with_words(TypeId id) {
    ir::Type source = out[id];
    if (source.kind == ir::Kind::matrix) {
      const ir::MatrixLines lines = ir::lines_of(out, source, source.row_major);
      return out.array(out.vector(word_for(source), lines.length), lines.count, source.stride);
    }
    if (source.of_floats() && !source.of_small_floats()) return out.with_scalar(id, word_for(source));
    if (source.is_array()) {
      source.element = with_words(source.element);
      return out.intern(source);
    }
    if (source.kind != ir::Kind::structure) return id;
    ir::Struct twin = out.declaration(id);
    twin.plain = {};
    for (ir::Member& member : twin.members) member.type = with_words(member.type);
    return out.structure(std::move(twin));
  }

  Value shared_variable(Value old) {
    const ir::Type pointer = in.type_of(old);
    const unsigned laid_halves = ir::holds_layout | ir::holds_half;
    if ((in[pointer.element].contents & laid_halves) == laid_halves) {
      out.refuse("float atomics in a shared block that holds halves cannot be lowered");
    }
    const TypeId words = with_words(type(pointer.element));
    const Value made =
        b.global(words, pointer.storage, {}, pointer.access, in.operands(old).empty() ? Value{} : out.zero(words));
    copy_details(old, made);
    return made;
  }

  static Expr updated(spv::Op op, Expr before, Expr given) {
    if (op == spv::OpAtomicFAddEXT) return before + given;
    if (op == spv::OpAtomicFMinEXT) return extended(GLSLstd450NMin, before, given);
    return op == spv::OpAtomicFMaxEXT ? extended(GLSLstd450NMax, before, given) : given;
  }

  /// A helper invocation's atomics do nothing, so its swap might never succeed.
  Expr is_helper() {
    if (ir::has_instruction(in, spv::OpDemoteToHelperInvocation))
      return expr(b.emit(spv::OpIsHelperInvocationEXT, ir::bool_type, {}));
    return expr(b.builtin_input(spv::BuiltInHelperInvocation, ir::bool_type)).load();
  }

  /// The float lies in `word`, `shift` bits up. Gives the word as it was.
  Expr swap_until_done(Value old, Expr word, Expr shift) {
    const auto with = operands(in.operands(old));
    const ir::Operand scope = with[ir::position_of(in[old].op(), Role::memory_scope)];
    const ir::Operand semantics = with[ir::position_of(in[old].op(), Role::semantics)];
    const Expr given = operand(old, Role::value);
    const TypeId bits = word.type().element;
    const Expr seen = spill(expr(b.emit(spv::OpAtomicLoad, bits, {word.id(), scope, out.u32(0)})));
    const ir::Loop loop = b.loop();
    b.inside(loop.body, [&] {
      const Expr expected = seen.load();
      const Expr after = updated(in[old].op(), convert_scalar(expected >> shift, given.type_id()), given);
      Expr wanted = convert_scalar(after, bits) << shift;
      if (given.type().bits == 16) wanted = wanted | (expected & ~(expected.like(0xffff) << shift));
      const Expr found = expr(b.emit(spv::OpAtomicCompareExchange, bits,
                                     {word.id(), scope, semantics, out.u32(0), wanted.id(), expected.id()}));
      seen.store(found);
      const Expr failed = ~equal(found, expected);
      b.leave_unless(in.header.stage == spv::ExecutionModelFragment ? failed & ~is_helper() : failed, loop.body);
    });
    return seen.load();
  }

  Value atomic(Value old) {
    const spv::Op op = in[old].op();
    const TypeId real = type(pointer_of(old).element);
    const TypeId bits = word_for(out[real]);
    Expr word = operand(old, Role::pointer);
    Expr shift = u32(0);
    bool fills_word = true;
    if (word.type().storage == spv::StorageClassTaskPayloadWorkgroupEXT) {
      out.refuse("a float atomic on a task's payload cannot be lowered: use a shared variable, and copy it");
    }
    if (word.type().storage != spv::StorageClassWorkgroup) {
      const RawMemory memory(aliases_, word);
      fills_word = out[real].bits != 16;
      if (!fills_word) shift = memory.position(u32(0)) % 4 * 8;
      word = memory.pointer(bits, u32(0));
    }
    Expr before;
    if (op == spv::OpAtomicLoad || (fills_word && (op == spv::OpAtomicStore || op == spv::OpAtomicExchange))) {
      auto with = operands(in.operands(old));
      with[ir::position_of(op, Role::pointer)] = word.id();
      if (op != spv::OpAtomicLoad) {
        with[ir::position_of(op, Role::value)] = convert_scalar(operand(old, Role::value), bits).id();
      }
      before = expr(b.emit(op, op == spv::OpAtomicStore ? TypeId{} : bits, with));
    } else {
      before = swap_until_done(old, word, shift);
    }
    return op == spv::OpAtomicStore ? Value{} : convert_scalar(before >> shift, real).id();
  }

  Value rewrite(Value old) override {
    if (in[old].op() == spv::OpVariable && is_retyped(old)) return shared_variable(old);
    if (is_lacking(old) || (is_float_atomic(old) && is_retyped(ir::input(in, old, Role::pointer)))) return atomic(old);
    const std::optional<Value> access = memory_.rewrite(old);
    return access ? *access : copy(old);
  }

  Features native_;
  BufferAliases aliases_{b};
  RetypedMemory memory_;
  /// The shared variables that are changed to hold integers.
  std::vector<Value> shared_;
};

SPVDSL_INLINE ir::Module lower_float_atomics(const ir::Module& module, Features native) {
  return FloatAtomicLowering(module, native).run();
}

}  // namespace spvdsl::detail::passes
