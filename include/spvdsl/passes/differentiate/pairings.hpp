// Gives resources the buffers that hold their derivatives. Such a buffer has the layout of its resource, with floats in
// place of narrower ones. That of a tensor holds its packed elements, and that of a push constant one value.
#pragma once

#include "spvdsl/ir/core/layout.hpp"
#include "spvdsl/passes/differentiate/differentiate.hpp"
#include "spvdsl/passes/differentiate/numbers.hpp"
#include "spvdsl/passes/differentiate/outline.hpp"

namespace spvdsl::detail::passes::gradients {

class Pairings {
 public:
  explicit Pairings(ir::Module& module) : module_(module), b_(module), numbers_(b_) {}

  std::vector<Pairing> made;

  /// `values` and `gradient` are the variables of two buffers that the kernel declares.
  void pair_learned(Value values, Value gradient, Value scale) {
    pair_views(binding_of(values), binding_of(gradient), {}, scale);
  }

  void pair(const DualResource& dual) {
    if (dual.offset) return pair_pushed(dual);
    pair_views({dual.set, dual.binding}, {dual.set, dual.derivative_binding}, dual.name, {});
  }

 private:
  using Binding = std::pair<uint32_t, uint32_t>;

  std::optional<uint32_t> find(Value global, spv::Decoration kind) const {
    return module_.find_decoration(module_.details(global).decorations, kind);
  }
  Binding binding_of(Value global) const {
    return {find(global, spv::DecorationDescriptorSet).value_or(0), find(global, spv::DecorationBinding).value_or(~0U)};
  }
  std::vector<Value> variables_at(Binding binding) const {
    std::vector<Value> found;
    std::ranges::copy_if(module_.globals, std::back_inserter(found),
                         [&](Value each) { return binding_of(each) == binding; });
    return found;
  }

  TypeId block_of(TypeId member) {
    return module_.structure({.name = module_.add_text("Derivative"),
                              .members = {{member, module_.add_text("derivative"), 0}},
                              .is_block = true});
  }

  TypeId first_float_in(TypeId id) const {
    if (!is_aggregate(module_[id])) return module_.scalar_of(id);
    uint32_t i = 0;
    while (!holds_floats(module_, module_.part_type(id, i))) ++i;
    return first_float_in(module_.part_type(id, i));
  }

  /// None if it has no floats, or narrow ones among other things.
  TypeId derivative_block(TypeId resource) {
    const ir::Type type = module_[resource];
    if (type.kind == ir::Kind::tensor && module_[type.element].of_floats()) {
      const TypeId scalar = numbers_.wide(type.element);
      return block_of(module_.runtime_array(scalar, module_[scalar].bits / 8U));
    }
    if (type.kind != ir::Kind::structure || !holds_floats(module_, resource)) return {};
    if ((type.contents & (ir::holds_half | ir::holds_small_float)) == 0) return without_qualifiers(resource);
    const ir::Member member = module_.declaration(resource).members[0];
    const ir::Type array = module_[member.type];
    if (type.length != 1 || member.offset != 0 || !array.is_array() || module_[array.element].kind > ir::Kind::vector)
      return {};
    const TypeId element = numbers_.wide(array.element);
    const uint32_t stride = array.stride * 32 / module_[array.element].bits;
    return block_of(array.kind == ir::Kind::array ? module_.array(element, module_.length_of(member.type), stride)
                                                  : module_.runtime_array(element, stride));
  }

  /// The derivative of a read-only buffer is written, and that of a write-only one is read. The members lose their
  /// names, by which a launch knows the primal.
  TypeId without_qualifiers(TypeId block) {
    ir::Struct declaration = module_.declaration(block);
    declaration.name = module_.add_text("Derivative");
    declaration.plain = {};
    for (ir::Member& member : declaration.members) {
      member.access &= ir::access_any_coherent;
      member.name = module_.add_text("d_" + std::string(module_[member.name]));
    }
    return module_.structure(std::move(declaration));
  }

  Value declare(TypeId block, Binding binding, const std::string& name, uint16_t access) {
    const std::vector<Value> others = variables_at(binding);
    for (const Value other : others) {
      const TypeId declared = module_.type_of(other).element;
      if (module_[block].length == 1 && module_.part_type(declared, 0) == module_.part_type(block, 0)) return other;
    }
    const Value global =
        b_.global(block, spv::StorageClassStorageBuffer, "d_" + name, access & ir::access_any_coherent);
    module_.decorate(global, spv::DecorationDescriptorSet, {ir::literal(binding.first)});
    module_.decorate(global, spv::DecorationBinding, {ir::literal(binding.second)});
    for (const Value each : others.empty() ? others : variables_at(binding)) {
      if (!find(each, spv::DecorationAliased)) module_.decorate(each, spv::DecorationAliased);
    }
    return global;
  }

  /// The first view that has floats says what they are. Others have a derivative if theirs are the same.
  void pair_views(Binding values, Binding derivative, const std::string& name, Value scale) {
    TypeId scalar;
    for (const Value view : variables_at(values)) {
      const ir::Type pointer = module_.type_of(view);
      const TypeId block = derivative_block(pointer.element);
      if (block && !scalar) scalar = first_float_in(pointer.element);
      const bool fits = block && first_float_in(pointer.element) == scalar;
      made.push_back({view, fits ? declare(block, derivative, name, pointer.access) : Value{}, {}, scale});
    }
    if (!scalar) refuse_resource(name);
  }

  void pair_pushed(const DualResource& dual) {
    for (const Value global : module_.globals) {
      if (module_.type_of(global).storage != spv::StorageClassPushConstant) continue;
      const std::vector<ir::Member> members = module_.declaration(module_.type_of(global).element).members;
      const auto found = std::ranges::find(members, *dual.offset, &ir::Member::offset);
      if (found == members.end() || !holds_floats(module_, found->type)) break;
      const TypeId wide = numbers_.wide(found->type);
      const bool is_narrow = wide != module_.plain(found->type);
      if (is_narrow && module_[wide].kind > ir::Kind::vector) break;
      const Value derivative =
          declare(block_of(is_narrow ? wide : found->type), {dual.set, dual.derivative_binding}, dual.name, 0);
      return made.push_back({global, derivative, static_cast<uint32_t>(found - members.begin())});
    }
    refuse_resource(dual.name);
  }

  [[noreturn]] static void refuse_resource(const std::string& name) {
    throw Error("'" + name +
                "' cannot have a derivative: that takes a buffer, a tensor or a push constant with floating-point "
                "numbers, and narrow ones must not be in a struct or a matrix");
  }

  ir::Module& module_;
  ir::Builder b_;
  Numbers numbers_;
};

}  // namespace spvdsl::detail::passes::gradients
