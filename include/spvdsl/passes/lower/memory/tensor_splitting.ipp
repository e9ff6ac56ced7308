// Splits a native tensor access that is longer than the target allows into one access for each element. An access
// covers consecutive elements of the last dimension, and checks the bounds of each by itself, so the results are equal.
#include "spvdsl/passes/lower/passes.hpp"
#include "spvdsl/passes/rewrite/idioms.hpp"

namespace spvdsl::detail::passes {

class TensorSplitting final : public Rewriter {
 public:
  TensorSplitting(const ir::Module& source, const Target& target) : Rewriter(source), target_(target) {}

 private:
  bool is_too_long(TypeId data) const {
    if (!in[data].is_array()) return false;
    const uint32_t length = fixed_length(data);
    const uint32_t bytes = length * (in[data].element == ir::bool_type ? 1U : in[in[data].element].bits / 8U);
    return (target_.max_tensor_access_length != 0 && length > target_.max_tensor_access_length) ||
           (target_.max_tensor_access_bytes != 0 && bytes > target_.max_tensor_access_bytes);
  }

  /// Moves along the last dimension. The sum saturates, so that a coordinate cannot wrap back into bounds.
  Value moved(Expr coordinates, Expr by) {
    const uint32_t last = coordinates.type().length - 1;
    return b.insert(coordinates, last, saturating_add(coordinates[last], by));
  }

  Value rewrite(Value old) override {
    const bool reads = op_of(old) == spv::OpTensorReadARM;
    if (!reads && op_of(old) != spv::OpTensorWriteARM) return copy(old);
    const TypeId data = in.type_id(reads ? old : ir::input(in, old, Role::value));
    if (!is_too_long(data)) return copy(old);
    auto with = operands(in.operands(old));
    const uint32_t coordinates_at = ir::position_of(op_of(old), Role::coordinates);
    const Expr coordinates = operand(old, Role::coordinates);
    const Expr elements = local(b, type(data), reads ? Value{} : operand(old, Role::value).id());
    repeat(u32(fixed_length(data)), true, [&](Expr i) {
      with[coordinates_at] = moved(coordinates, i);
      if (!reads) with[ir::position_of(op_of(old), Role::value)] = elements[i].load().id();
      const Value made = b.emit(in[old].op(), reads ? type(in[data].element) : TypeId{}, with);
      if (reads) elements[i].store(made);
    });
    return reads ? elements.load().id() : Value{};
  }

  const Target& target_;
};

SPVDSL_INLINE ir::Module split_tensor_accesses(const ir::Module& module, const Target& target) {
  return TensorSplitting(module, target).run();
}

}  // namespace spvdsl::detail::passes
