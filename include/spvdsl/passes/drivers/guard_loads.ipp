#include "spvdsl/passes/drivers/guard_loads.hpp"

#include "spvdsl/passes/rewrite/rewriter.hpp"

namespace spvdsl::detail::passes {

class LoadGuard : public Rewriter {
 public:
  LoadGuard(const ir::Module& source, Features available) : Rewriter(source) {
    if (!available.has(Feature::int8)) only_stored_ |= ir::holds_int8;
    if (!available.has(Feature::int16)) only_stored_ |= ir::holds_int16;
    if (!available.has(Feature::float16)) only_stored_ |= ir::holds_half;
  }

 private:
  /// Tests that the launch has workgroups, which the driver cannot fold. DontFlatten keeps it from joining two such
  /// branches into one.
  ir::RegionId branch_always_taken(uint32_t axis) {
    const Expr groups = expr(b.builtin_input(spv::BuiltInNumWorkgroups, out.vector(ir::uint_type, 3)));
    return b.branch(groups[axis].load() > 0, spv::SelectionControlDontFlattenMask).then;
  }

  Value rewrite(Value old) override {
    if (op_of(old) != spv::OpLoad || !in.type_of(ir::input(in, old, Role::pointer)).is_address() ||
        (in.type_of(old).contents & only_stored_) != 0) {
      return copy(old);
    }
    const TypeId loaded = type(in.type_id(old));
    const TypeId kept = out[loaded].kind > ir::Kind::matrix ? out.plain(loaded) : loaded;
    const Expr result = expr(b.variable(kept));
    const ir::RegionId outer = branch_always_taken(0);
    b.inside(outer, [&] {
      b.inside(branch_always_taken(1), [&] { b.emit(spv::OpStore, {}, {result.id(), b.relayout(copy(old), kept)}); });
    });
    return b.relayout(b.emit(spv::OpLoad, kept, {result.id()}), loaded);
  }

  /// Types that no variable can hold on this device.
  uint16_t only_stored_ = 0;
};

SPVDSL_INLINE ir::Module guard_address_loads(const ir::Module& module, Features available) {
  return LoadGuard(module, available).run();
}

}  // namespace spvdsl::detail::passes
