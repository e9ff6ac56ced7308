// For passes that change what a kernel learns of its place in the grid.
#pragma once

#include <initializer_list>
#include <optional>
#include <vector>

#include "spvdsl/ir/core/layout.hpp"
#include "spvdsl/passes/rewrite/rewriter.hpp"

namespace spvdsl::detail::passes {

inline std::optional<uint32_t> builtin_of(const ir::Module& module, Value id) {
  if (module[id].phase != ir::Phase::global) return std::nullopt;
  return module.find_decoration(module.details(id).decorations, spv::DecorationBuiltIn);
}

inline bool is_global_in(const ir::Module& module, Value id, spv::StorageClass storage) {
  return module[id].phase == ir::Phase::global && module.type_of(id).storage == storage;
}

/// An axis whose size is not a constant gives 0.
inline std::array<uint32_t, 3> workgroup_size_of(const ir::Module& module) {
  std::array<uint32_t, 3> size{};
  for (size_t axis = 0; axis < 3; ++axis) {
    const Value given = module.header.workgroup_size[axis];
    size[axis] = given ? static_cast<uint32_t>(module.known(given).value_or(0)) : 1;
  }
  return size;
}

/// The first offset at which a member can be added to a block.
inline uint64_t end_of_block(const ir::Module& module, TypeId block) {
  return ir::round_up(ir::padded_size_of(module, block, ir::Packing::std430), 4);
}

/// Puts private variables in place of some built-in inputs. The pass fills them before the kernel's own code runs.
class GridInputs {
 public:
  GridInputs(Rewriter& pass, std::initializer_list<spv::BuiltIn> replaced) : pass_(pass), replaced_(replaced) {}

  /// None unless `old` is one of those inputs.
  Value stand_in(Value old) {
    const std::optional<uint32_t> which = builtin_of(pass_.in, old);
    for (const spv::BuiltIn each : replaced_) {
      if (which != uint32_t{each}) continue;
      const TypeId type = pass_.type(pass_.in.type_of(old).element);
      return made_.emplace_back(each, pass_.b.global(type, spv::StorageClassPrivate, {})).second;
    }
    return {};
  }

  /// Calls `compute` only if the kernel has this input.
  template <class Compute>
  void fill(spv::BuiltIn which, Compute&& compute) {
    for (const auto& [each, variable] : made_) {
      if (each == which) pass_.b.store(variable, pass_.b.bitcast(compute(), pass_.out.type_of(variable).element));
    }
  }

  /// What the device gives for an input of three components.
  Expr actual(spv::BuiltIn which) {
    const TypeId type = pass_.out.vector(ir::uint_type, 3);
    return pass_.expr(pass_.b.builtin_input(which, type)).load().as(ir::uint_type);
  }

  Expr vector(Value x, Value y, Value z) {
    return pass_.expr(pass_.b.construct(pass_.out.vector(ir::uint_type, 3), {x, y, z}));
  }
  /// The source's.
  Expr workgroup_size() {
    const std::array<uint32_t, 3> size = workgroup_size_of(pass_.in);
    const Value x = pass_.u32(size[0]), y = pass_.u32(size[1]), z = pass_.u32(size[2]);
    return vector(x, y, z);
  }

 private:
  Rewriter& pass_;
  std::vector<spv::BuiltIn> replaced_;
  std::vector<std::pair<spv::BuiltIn, Value>> made_;
};

}  // namespace spvdsl::detail::passes
