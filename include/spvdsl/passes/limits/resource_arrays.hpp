// Gives each array of resources without a length the number that the launch passes. Its indices can then be checked,
// and the device need not have runtimeDescriptorArray.
#pragma once

#include <algorithm>
#include <span>

#include "spvdsl/passes/launch_needs.hpp"
#include "spvdsl/passes/rewrite/rewriter.hpp"

namespace spvdsl::detail::passes {

inline bool is_unsized_array_of_resources(const ir::Module& module, Value id) {
  return module[id].phase == ir::Phase::global && module[module.type_of(id).element].kind == ir::Kind::runtime_array;
}

class ResourceArraySizes final : public Rewriter {
 public:
  ResourceArraySizes(const ir::Module& source, std::span<const ResourceCount> counts)
      : Rewriter(source), counts_(counts) {}

 private:
  Value rewrite(Value old) override {
    if (!is_unsized_array_of_resources(in, old)) return copy(old);
    const auto number = [&](spv::Decoration which) {
      return in.find_decoration(in.details(old).decorations, which).value_or(0);
    };
    const auto given = std::ranges::find_if(counts_, [&](const ResourceCount& each) {
      return each.set == number(spv::DecorationDescriptorSet) && each.binding == number(spv::DecorationBinding);
    });
    if (given == counts_.end()) return copy(old);
    const ir::Type pointer = in.type_of(old);
    const TypeId array = out.array(type(in[pointer.element].element), given->count);
    const Value made = b.global(array, pointer.storage, {}, pointer.access);
    copy_details(old, made);
    return made;
  }

  std::span<const ResourceCount> counts_;
};

inline bool has_unsized_arrays_of_resources(const ir::Module& module) {
  return std::ranges::any_of(module.globals, [&](Value each) { return is_unsized_array_of_resources(module, each); });
}

inline ir::Module size_resource_arrays(const ir::Module& module, std::span<const ResourceCount> counts) {
  return ResourceArraySizes(module, counts).run();
}

}  // namespace spvdsl::detail::passes
