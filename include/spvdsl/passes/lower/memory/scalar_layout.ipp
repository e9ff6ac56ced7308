// Lowers scalar block layout. In a block that needs it, each vector becomes an array of scalars, and each matrix an
// array of those. Under std430 such arrays need only the alignment of their scalars, so every offset stays as it was.
//
// Scalar layout also lets a member lie in the padding at the end of a struct. That struct's wide scalars then become
// arrays of narrower pieces, which lowers its alignment until it has no such padding.
#include "spvdsl/ir/core/layout.hpp"
#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/passes/lower/passes.hpp"
#include "spvdsl/passes/rewrite/retyping.hpp"

namespace spvdsl::detail::passes {

class ScalarLayoutLowering final : public Rewriter {
 public:
  explicit ScalarLayoutLowering(const ir::Module& source)
      : Rewriter(source),
        memory_(
            *this, [this](Value pointer) { return is_retyped(pointer); }, convert_scalar),
        verdicts_(source.type_count()) {}

 private:
  bool needs_scalar_layout(TypeId old) const {
    auto& verdict = verdicts_[old.index];
    if (!verdict) {
      verdict = in[old].kind == ir::Kind::structure && in.declaration(old).is_block &&
                (in[old].contents & ir::holds_layout) != 0 && !ir::obeys(in, old, ir::Packing::std430);
    }
    return *verdict;
  }

  /// A type with the same bytes and no vectors or matrices, whose alignment is at most `alignment`.
  TypeId scalarized(TypeId old, uint32_t alignment) {
    ir::Type source = in[old];
    const uint32_t scalar_bytes = source.bits / 8U;
    if (source.is_scalar() && scalar_bytes > alignment) {
      return out.array(out.integer(8 * alignment, false), scalar_bytes / alignment, alignment);
    }
    if (source.is_vector()) return out.array(scalarized(source.element, alignment), source.length, scalar_bytes);
    if (source.kind == ir::Kind::matrix) {
      const ir::MatrixLines lines = ir::lines_of(in, source, source.row_major);
      const TypeId line = out.array(scalarized(in.scalar_of(old), alignment), lines.length, scalar_bytes);
      return out.array(line, lines.count, source.stride);
    }
    if (source.is_array()) {
      const TypeId element = scalarized(source.element, alignment);
      source = out[type(old)];
      source.element = element;
      return out.intern(source);
    }
    if (source.kind != ir::Kind::structure) return type(old);
    ir::Struct twin = out.declaration(type(old));
    twin.plain = {};
    for (uint32_t i = 0; i < source.length; ++i) twin.members[i].type = scalarized_member(old, i, alignment);
    return out.structure(std::move(twin));
  }

  TypeId scalarized_member(TypeId whole, uint32_t i, uint32_t alignment) {
    const std::vector<ir::Member>& members = in.declaration(whole).members;
    const uint64_t end = members[i].offset + ir::size_of(in, members[i].type);
    for (const ir::Member& other : members) {
      while (other.offset >= end && other.offset < ir::round_up(end, alignment)) alignment /= 2;
    }
    return scalarized(members[i].type, alignment);
  }

  TypeId rewrite_type(TypeId old) override {
    const TypeId made = copy_type(old);
    if (!needs_scalar_layout(old)) return made;
    out.plain(made);
    for (uint32_t i = 0; i < in[old].length; ++i) {
      const TypeId member = scalarized_member(old, i, sizeof(uint64_t));
      out.member(made, i).type = member;
    }
    return made;
  }

  bool is_retyped(Value old_pointer) const {
    return needs_scalar_layout(ir::innermost(in, in.type_of(ir::root_of(in, old_pointer)).element));
  }

  static Expr convert_scalar(Expr x, TypeId to) {
    const ir::Module& module = x.module();
    if (x.type().is_array()) return joined(x, to);
    if (!module[to].is_array()) return x.to(to);
    const Expr bits = x.type().of_bools() ? x.to(ir::uint_type) : x.as(unsigned_like(x));
    const TypeId piece = module[to].element;
    ir::SmallList<Value> pieces;
    for (uint32_t i = 0; i < module[to].length; ++i) pieces.push_back((bits >> (i * module[piece].bits)).to(piece));
    return x.with(x.builder().construct(to, pieces));
  }

  static Expr joined(Expr pieces, TypeId to) {
    ir::Module& module = pieces.module();
    const unsigned piece_bits = module[pieces.type().element].bits;
    const TypeId word = module.integer(piece_bits * pieces.type().length, false);
    Expr bits = pieces[0U].to(word);
    for (uint32_t i = 1; i < pieces.type().length; ++i) bits = bits | (pieces[i].to(word) << (i * piece_bits));
    return module[to].of_bools() ? bits.to(to) : bits.as(to);
  }

  Value rewrite(Value old) override {
    if (ir::operation_of(in, old).is_in(Group::atomic, Group::matrix_access) &&
        out[operand(old, Role::pointer).type().element].is_array() &&
        in[in.type_of(ir::input(in, old, Role::pointer)).element].is_scalar()) {
      out.refuse("without scalar layout, this operation cannot reach into a struct whose padding holds another member");
    }
    const std::optional<Value> access = memory_.rewrite(old);
    return access ? *access : copy(old);
  }

  RetypedMemory memory_;
  /// By type: whether it needs scalar layout, once that has been worked out.
  mutable ir::Pool<std::optional<bool>> verdicts_;
};

SPVDSL_INLINE ir::Module lower_scalar_layout(const ir::Module& module) { return ScalarLayoutLowering(module).run(); }

}  // namespace spvdsl::detail::passes
