#include "spvdsl/compiler/derived_kernels.hpp"

#include <algorithm>
#include <mutex>

#include "spvdsl/ir/ops/queries.hpp"

namespace spvdsl::detail {

/// The set and the binding; nothing for a variable that is no resource.
inline std::optional<std::pair<uint32_t, uint32_t>> binding_of_global(const ir::Module& module, ir::Value global) {
  const ir::Decorations decorations = module.details(global).decorations;
  const auto binding = module.find_decoration(decorations, spv::DecorationBinding);
  if (!binding) return std::nullopt;
  return std::pair(module.find_decoration(decorations, spv::DecorationDescriptorSet).value_or(0), *binding);
}

inline void bind_derivatives(const ir::Module& module, std::vector<passes::gradients::DualResource>& duals) {
  for (auto dual = duals.begin(); dual != duals.end(); ++dual) {
    uint32_t next = 0;
    for (const ir::Value global : module.globals) {
      const auto bound = binding_of_global(module, global);
      if (bound && bound->first == dual->set) next = (std::max)(next, bound->second + 1);
    }
    for (auto earlier = duals.begin(); earlier != dual; ++earlier) {
      if (earlier->set != dual->set) continue;
      if (earlier->offset == dual->offset && earlier->binding == dual->binding)
        throw Error("'" + dual->name + "' is listed twice");
      next = earlier->derivative_binding + 1;
    }
    dual->derivative_binding = next;
  }
}

SPVDSL_INLINE Module derived_kernel(const Module& kernel, passes::gradients::Mode mode,
                                    std::vector<passes::gradients::DualResource>& duals) {
  struct Known {
    std::weak_ptr<const ir::Module> source;
    passes::gradients::Mode mode;
    std::vector<passes::gradients::DualResource> duals;
    Module derived;
  };
  static std::mutex mutex;
  static std::vector<Known> known;

  bind_derivatives(*kernel.ir(), duals);
  const std::lock_guard lock(mutex);
  std::erase_if(known, [](const Known& each) { return each.source.expired(); });
  for (const Known& each : known) {
    if (each.mode == mode && each.source.lock() == kernel.ir() && each.duals == duals) return each.derived;
  }
  known.push_back(
      {kernel.ir(), mode, duals, Module(passes::gradients::differentiate_kernel(*kernel.ir(), mode, duals))});
  return known.back().derived;
}

SPVDSL_INLINE passes::gradients::DualResource resource_named(const ir::Module& module, const std::string& name) {
  for (const ir::Value global : module.globals) {
    if (module[global].phase != ir::Phase::global) continue;
    const ir::TypeId type = ir::innermost(module, module.type_of(global).element);
    const ir::Struct block = module[type].kind == ir::Kind::structure ? module.declaration(type) : ir::Struct{};
    const auto member =
        std::ranges::find(block.members, name, [&](const ir::Member& each) { return module[each.name]; });
    if (module.type_of(global).storage == spv::StorageClassPushConstant && member != block.members.end())
      return {.name = name, .offset = member->offset};
    const auto bound = binding_of_global(module, global);
    if (!bound || name.empty()) continue;
    const std::string_view own = module[module.details(global).name];
    if (name == own || name == module[block.name] || (own.empty() && member != block.members.end()) ||
        name == std::to_string(bound->first) + "." + std::to_string(bound->second))
      return {name, bound->first, bound->second};
  }
  throw Error("the kernel has no resource or push constant named '" + name + "'");
}

}  // namespace spvdsl::detail
