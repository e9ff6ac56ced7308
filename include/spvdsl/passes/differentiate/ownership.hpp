// Whether each element of some memory is touched by one invocation only, so that its adjoint needs no atomics.
#pragma once

#include "spvdsl/ir/build/debugging.hpp"
#include "spvdsl/passes/differentiate/teamwork.hpp"

namespace spvdsl::detail::passes::gradients {

enum class Ownership : uint8_t {
  none,
  /// The index is global_id().x, which invocations share unless the grid is one row.
  in_one_row,
  certain,
};

class Owners {
 public:
  Owners(const ir::Module& module, const Outline& outline) : module_(module), outline_(outline) {}

  Ownership of(Value root) const {
    if (is_private(module_, root)) return Ownership::certain;
    const auto& [x, y, z] = module_.header.workgroup_size;
    if ((y && module_.known(y) != 1) || (z && module_.known(z) != 1)) return Ownership::none;
    const int64_t width = x && module_.header.subgroups == 0 ? module_.known(x).value_or(0) : 0;
    const bool is_in_workgroup = is_shared(module_, root);
    for (const Value id : outline_.inside()) {
      if (!has(outline_[id].reads, root) && !has(outline_[id].writes, root)) continue;
      const Value index = element_index(id, root);
      if (!index || !(is_in_workgroup ? is_own_residue(index, width) : is_input(index, spv::BuiltInGlobalInvocationId)))
        return Ownership::none;
    }
    return is_in_workgroup ? Ownership::certain : Ownership::in_one_row;
  }

 private:
  spv::Op op_of(Value id) const { return ir::operation_of(module_, id).op(); }
  Value input(Value id, Role role) const { return ir::input(module_, id, role); }

  /// The index into the outermost array, for a load or a store through the root's own variable.
  Value element_index(Value access, Value root) const {
    if (op_of(access) != spv::OpLoad && op_of(access) != spv::OpStore) return {};
    Value pointer = input(access, Role::pointer), index;
    for (; op_of(pointer) == spv::OpAccessChain; pointer = input(pointer, Role::pointer)) {
      if (module_[module_.type_of(input(pointer, Role::pointer)).element].is_array())
        index = input(pointer, Role::index);
    }
    return pointer == root ? index : Value{};
  }

  Value without_casts(Value index) const {
    while (op_of(index) == spv::OpBitcast || ir::is_bounds_note(module_, index))
      index = module_.operands(index).value(0);
    return index;
  }

  /// Whether it is a built-in input, or the first component of one.
  bool is_input(Value index, spv::BuiltIn which) const {
    index = without_casts(index);
    if (op_of(index) == spv::OpCompositeExtract && ir::operand(module_, index, Role::index).word == 0)
      index = input(index, Role::composite);
    if (op_of(index) != spv::OpLoad) return false;
    Value pointer = input(index, Role::pointer);
    if (op_of(pointer) == spv::OpAccessChain && module_.known(input(pointer, Role::index)) == 0)
      pointer = input(pointer, Role::pointer);
    return module_.find_decoration(module_.details(pointer).decorations, spv::DecorationBuiltIn) == uint32_t{which};
  }

  bool is_multiple(Value index, int64_t width) const {
    index = without_casts(index);
    const auto is_known_multiple = [&](Value x) {
      return width != 0 && module_.known(x) && *module_.known(x) % width == 0;
    };
    return is_known_multiple(index) || (op_of(index) == spv::OpIMul && (is_known_multiple(input(index, Role::x)) ||
                                                                        is_known_multiple(input(index, Role::y))));
  }

  /// Whether it is the invocation's place in the workgroup, plus multiples of the workgroup's width.
  bool is_own_residue(Value index, int64_t width) const {
    index = without_casts(index);
    while (op_of(index) == spv::OpIAdd) {
      const Value x = input(index, Role::x), y = input(index, Role::y);
      if (!is_multiple(x, width) && !is_multiple(y, width)) return false;
      index = without_casts(is_multiple(x, width) ? y : x);
    }
    return is_input(index, spv::BuiltInLocalInvocationId) || is_input(index, spv::BuiltInLocalInvocationIndex);
  }

  const ir::Module& module_;
  const Outline& outline_;
};

}  // namespace spvdsl::detail::passes::gradients
