// Makes read-only storage buffers of push constants that are too large, and of uniform blocks that are too large or too
// many. Each keeps its offsets, since a storage buffer takes any layout that the other two do.
#include <algorithm>
#include <vector>

#include "spvdsl/ir/core/bindings.hpp"
#include "spvdsl/passes/limits/grid_inputs.hpp"
#include "spvdsl/passes/limits/passes.hpp"

namespace spvdsl::detail::passes {

inline std::pair<uint32_t, uint32_t> set_and_binding_of(const ir::Module& module, Value global) {
  const ir::Decorations decorations = module.details(global).decorations;
  return {module.find_decoration(decorations, spv::DecorationDescriptorSet).value_or(0),
          module.find_decoration(decorations, spv::DecorationBinding).value_or(0)};
}

/// Fills in the layout's members for values and for uniform blocks.
inline void choose_blocks_to_move(const ir::Module& module, const LaunchLimits& limits, bool splits_grid,
                                  LaunchLayout& layout) {
  std::vector<std::pair<uint32_t, uint32_t>> kept;
  for (const Value global : module.globals) {
    const TypeId block = module.type_of(global).element;
    if (is_global_in(module, global, spv::StorageClassPushConstant)) {
      const uint64_t bytes = ir::round_up(ir::size_of(module, block), 4);
      if ((splits_grid ? end_of_block(module, block) + sizeof(GridPiece) : bytes) <= limits.push_bytes) continue;
      layout.values_bytes = static_cast<uint32_t>(bytes);
      layout.values_binding = ir::first_free_binding(module);
    } else if (is_global_in(module, global, spv::StorageClassUniform) && !module[block].is_array()) {
      const auto binding = set_and_binding_of(module, global);
      const bool is_known = std::count(kept.begin(), kept.end(), binding) != 0;
      if (ir::size_of(module, block) > limits.uniform_bytes || (!is_known && kept.size() >= limits.uniform_blocks)) {
        layout.uniform_blocks.push_back(binding);
      } else if (!is_known) {
        kept.push_back(binding);
      }
    }
  }
}

class BlockMoving : public Rewriter {
 public:
  BlockMoving(const ir::Module& source, const LaunchLayout& layout) : Rewriter(source), layout_(layout) {}

 private:
  Value rewrite(Value old) override {
    if (layout_.values_bytes != 0 && is_global_in(in, old, spv::StorageClassPushConstant)) {
      const Value made = copy_as_storage_buffer(old);
      out.decorate(made, spv::DecorationDescriptorSet, {ir::literal(0)});
      out.decorate(made, spv::DecorationBinding, {ir::literal(layout_.values_binding)});
      return made;
    }
    const auto& moved = layout_.uniform_blocks;
    const bool is_moved = is_global_in(in, old, spv::StorageClassUniform) &&
                          std::count(moved.begin(), moved.end(), set_and_binding_of(in, old)) != 0;
    return is_moved ? copy_as_storage_buffer(old) : copy(old);
  }

  const LaunchLayout& layout_;
};

SPVDSL_INLINE bool must_move_blocks(const ir::Module& module, const LaunchLimits& limits, bool splits_grid) {
  LaunchLayout layout;
  choose_blocks_to_move(module, limits, splits_grid, layout);
  return layout.values_bytes != 0 || !layout.uniform_blocks.empty();
}

SPVDSL_INLINE ir::Module move_blocks(const ir::Module& module, const LaunchLimits& limits, bool splits_grid,
                                     LaunchLayout& layout) {
  choose_blocks_to_move(module, limits, splits_grid, layout);
  return BlockMoving(module, layout).run();
}

}  // namespace spvdsl::detail::passes
