#include "spvdsl/passes/drivers/resource_sizes.hpp"

#include <algorithm>

#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/passes/rewrite/idioms.hpp"
#include "spvdsl/passes/rewrite/rewriter.hpp"

namespace spvdsl::detail::passes {

/// The access chain by which each invocation picks what this instruction measures; none if there is no such chain.
inline Value pick_behind(const ir::Module& module, Value query, bool images) {
  const spv::Op op = ir::operation_of(module, query).op();
  const bool is_of_image =
      op == spv::OpImageQuerySize || op == spv::OpImageQuerySizeLod || op == spv::OpImageQueryLevels;
  if (op != spv::OpArrayLength && !(images && is_of_image)) return {};
  Value from = module.operands(query).value(0);
  while (module[from].op() == spv::OpLoad || module[from].op() == spv::OpImage ||
         module[from].op() == spv::OpSampledImage)
    from = module.operands(from).value(0);
  if (module[from].op() != spv::OpAccessChain || (module[from].marks & ir::mark_non_uniform) == 0) return {};
  const bool is_sized = module[module.type_of(ir::input(module, from, Role::pointer)).element].kind == ir::Kind::array;
  return is_sized && !module.is_static(ir::input(module, from, Role::index)) ? from : Value{};
}

class ResourceSizes final : public Rewriter {
 public:
  ResourceSizes(const ir::Module& source, bool images) : Rewriter(source), images_(images) {}

 private:
  /// A longer array is measured in a loop, since lavapipe takes seconds to compile thousands of queries.
  static constexpr uint32_t most_unrolled = 256;

  /// What a step between the pick and the query would give for one resource.
  Value for_resource(Value old, Expr index) {
    const Value from = in.operands(old).value(0);
    if (op_of(old) == spv::OpAccessChain) return b.access(value(from), Value(index));
    if (op_of(old) == spv::OpLoad) return b.load(for_resource(from, index));
    if (op_of(from) == spv::OpSampledImage) return for_resource(ir::input(in, from, Role::image), index);
    return b.emit(spv::OpImage, type(in.type_id(old)), {for_resource(from, index)});
  }

  Value rewrite(Value old) override {
    const Value pick = pick_behind(in, old, images_);
    if (!pick) return copy(old);
    const auto measure = [&](Expr index) {
      ir::SmallList<ir::Operand> with = operands(in.operands(old));
      with[0] = for_resource(in.operands(old).value(0), index);
      return expr(b.emit(op_of(old), type(in.type_id(old)), with));
    };
    const uint32_t count = fixed_length(in.type_of(ir::input(in, pick, Role::pointer)).element);
    Expr size = measure(u32(0));
    if (count > most_unrolled) {
      const Expr found = spill(size), picked = operand(pick, Role::index).to(ir::uint_type);
      repeat(u32(count), false, [&](Expr i) {
        const Expr other = measure(i);
        found.store(choose(equal(picked, i), other, found.load()));
      });
      return found.load();
    }
    for (uint32_t i = 1; i < count; ++i) {
      const Expr other = measure(u32(i));
      size = choose(equal(operand(pick, Role::index), i), other, size);
    }
    return size;
  }

  bool images_;
};

SPVDSL_INLINE bool measures_picked_resources(const ir::Module& module, bool images) {
  const auto is_array = [&](Value global) { return module[module.type_of(global).element].is_array(); };
  return std::ranges::any_of(module.globals, is_array) &&
         ir::any_instruction(module, [&](Value id) { return static_cast<bool>(pick_behind(module, id, images)); });
}

SPVDSL_INLINE ir::Module measure_each_resource(const ir::Module& module, bool images) {
  return ResourceSizes(module, images).run();
}

}  // namespace spvdsl::detail::passes
