// Lets several dispatches stand for one grid that is too large for the device.
//   before:  WorkgroupId, GlobalInvocationId, NumWorkgroups
//   after:   WorkgroupId + first, GlobalInvocationId + first * WorkgroupSize, whole
// `first` and `whole` follow the kernel's own push constants. vkCmdDispatchBase is no help: its base counts against the
// same limit.
#include "spvdsl/passes/limits/grid_inputs.hpp"
#include "spvdsl/passes/limits/passes.hpp"

namespace spvdsl::detail::passes {

class GridSplitting : public Rewriter {
 public:
  GridSplitting(const ir::Module& source, LaunchLayout& layout) : Rewriter(source), layout_(layout) {}

 private:
  Value rewrite(Value old) override {
    if (const Value made = inputs_.stand_in(old)) return made;
    if (!is_global_in(in, old, spv::StorageClassPushConstant)) return copy(old);
    const TypeId block = type(in.type_of(old).element);
    declare_constants(out.declaration(block), static_cast<uint32_t>(end_of_block(out, block)));
    copy_details(old, constants_);
    return constants_;
  }

  void declare_constants(ir::Struct block, uint32_t offset) {
    layout_.piece_offset = offset;
    first_member_ = static_cast<uint32_t>(block.members.size());
    block.plain = {};
    for (uint32_t byte = 0; byte < sizeof(GridPiece); byte += 4)
      block.members.push_back({ir::uint_type, {}, offset + byte});
    constants_ = b.global(out.structure(std::move(block)), spv::StorageClassPushConstant, {});
  }

  Expr three_from(uint32_t member) {
    const auto word = [&](uint32_t i) { return expr(constants_)[first_member_ + member + i].load(); };
    const Expr x = word(0), y = word(1), z = word(2);
    return inputs_.vector(x, y, z);
  }

  ir::FunctionId rewrite_program() override {
    const ir::FunctionId entry = copy_program();
    if (!constants_) declare_constants({.is_block = true}, 0);
    b.cursor = {out[entry].body, {}};
    const Expr first = three_from(0);
    inputs_.fill(spv::BuiltInWorkgroupId, [&] { return inputs_.actual(spv::BuiltInWorkgroupId) + first; });
    inputs_.fill(spv::BuiltInGlobalInvocationId, [&] {
      const Expr skipped = first * inputs_.workgroup_size();
      return inputs_.actual(spv::BuiltInGlobalInvocationId) + skipped;
    });
    inputs_.fill(spv::BuiltInNumWorkgroups, [&] { return three_from(3); });
    return entry;
  }

  LaunchLayout& layout_;
  GridInputs inputs_{*this, {spv::BuiltInWorkgroupId, spv::BuiltInGlobalInvocationId, spv::BuiltInNumWorkgroups}};
  Value constants_;
  uint32_t first_member_ = 0;
};

SPVDSL_INLINE ir::Module split_grid(const ir::Module& module, LaunchLayout& layout) {
  return GridSplitting(module, layout).run();
}

}  // namespace spvdsl::detail::passes
