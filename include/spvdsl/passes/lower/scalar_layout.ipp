// In a block that needs scalar layout, each vector becomes an array of scalars and each matrix an array of those. Such
// arrays need only their scalars' alignment under std430, so no offset changes.
#include "spvdsl/ir/layout.hpp"
#include "spvdsl/ir/opcodes.hpp"
#include "spvdsl/passes/lower/passes.hpp"
#include "spvdsl/passes/lower/retyping.hpp"

namespace spvdsl::detail::passes {

class ScalarLayoutLowering final : public Retyping {
 public:
  explicit ScalarLayoutLowering(const ir::Module& source) : Retyping(source), verdicts_(source.type_count()) {}

 private:
  bool needs_scalar_layout(TypeId old) const {
    auto& verdict = verdicts_[old.index];
    if (!verdict) {
      verdict = in[old].kind == ir::Kind::structure && in.declaration(old).is_block &&
                (in[old].contents & ir::holds_layout) != 0 && !ir::obeys(in, old, ir::Packing::std430);
    }
    return *verdict;
  }

  TypeId scalarized(TypeId old) {
    ir::Type source = in[old];
    const uint32_t scalar_bytes = source.bits / 8U;
    if (source.is_vector()) return out.array(type(source.element), source.length, scalar_bytes);
    if (source.kind == ir::Kind::matrix) {
      const uint32_t rows = in[source.element].length;
      const TypeId line = out.array(type(in.scalar_of(old)), source.row_major ? source.length : rows, scalar_bytes);
      return out.array(line, source.row_major ? rows : source.length, source.stride);
    }
    if (source.is_array()) {
      const TypeId element = scalarized(source.element);
      source = out[type(old)];
      source.element = element;
      return out.intern(source);
    }
    if (source.kind != ir::Kind::structure) return type(old);
    ir::Struct twin = out.declaration(type(old));
    twin.plain = {};
    for (uint32_t i = 0; i < source.length; ++i) twin.members[i].type = scalarized(in.part_type(old, i));
    return out.structure(std::move(twin));
  }

  TypeId rewrite_type(TypeId old) override {
    const TypeId made = copy_type(old);
    if (!needs_scalar_layout(old)) return made;
    out.plain(made);
    for (uint32_t i = 0; i < in[old].length; ++i) {
      const TypeId member = scalarized(in.part_type(old, i));
      out.member(made, i).type = member;
    }
    return made;
  }

  bool is_retyped(Value old_pointer) const override {
    return needs_scalar_layout(ir::innermost(in, in.type_of(ir::root_of(in, old_pointer)).element));
  }

  Expr convert_scalar(Expr x, TypeId to) override { return x.to(to); }

  mutable std::vector<std::optional<bool>> verdicts_;
};

SPVDSL_INLINE ir::Module lower_scalar_layout(const ir::Module& module) { return ScalarLayoutLowering(module).run(); }

}  // namespace spvdsl::detail::passes
