// For passes that give a module a buffer of their own.
#pragma once

#include <algorithm>
#include <string_view>

#include "spvdsl/ir/build/builder.hpp"

namespace spvdsl::detail::ir {

/// The binding after the last one of set 0.
inline uint32_t first_free_binding(const Module& module) {
  uint32_t free = 0;
  for (const Value global : module.globals) {
    const Decorations decorations = module.details(global).decorations;
    const auto binding = module.find_decoration(decorations, spv::DecorationBinding);
    if (binding && module.find_decoration(decorations, spv::DecorationDescriptorSet).value_or(0) == 0) {
      free = (std::max)(free, *binding + 1);
    }
  }
  return free;
}

/// A storage buffer in set 0, whose one member is an array of uint.
inline Value word_buffer(Builder& b, std::string_view name, uint32_t binding, uint16_t access = 0) {
  Module& module = b.module;
  const Member words{module.runtime_array(uint_type, 4), module.add_text("words"), 0};
  const TypeId block = module.structure({module.add_text("Words"), {words}, true});
  const Value buffer = b.global(block, spv::StorageClassStorageBuffer, name, access);
  module.decorate(buffer, spv::DecorationDescriptorSet, {literal(0)});
  module.decorate(buffer, spv::DecorationBinding, {literal(binding)});
  return buffer;
}

}  // namespace spvdsl::detail::ir
