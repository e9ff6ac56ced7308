#include "spvdsl/passes/lower/matrix/emulated_subgroups.hpp"

#include <algorithm>
#include <optional>
#include <string>

#include "spvdsl/analysis/uniformity.hpp"
#include "spvdsl/passes/lower/subgroup/subgroup_operations.hpp"
#include "spvdsl/passes/rewrite/idioms.hpp"

namespace spvdsl::detail::passes {

/// Which of the subgroup's built-ins a value is the variable of, if any.
inline std::optional<uint32_t> subgroup_built_in(const ir::Module& module, Value id) {
  if (module[id].phase != ir::Phase::global) return std::nullopt;
  const auto which = module.find_decoration(module.details(id).decorations, spv::DecorationBuiltIn);
  const bool is_of_subgroup = (which >= spv::BuiltInSubgroupSize && which <= spv::BuiltInSubgroupLocalInvocationId) ||
                              (which >= spv::BuiltInSubgroupEqMask && which <= spv::BuiltInSubgroupLtMask);
  return is_of_subgroup ? which : std::nullopt;
}

inline bool has_subgroup_scope(const ir::Module& module, Value id, Role scope) {
  if (!ir::has_operand(module, id, scope)) return false;
  const ir::Operand given = ir::operand(module, id, scope);
  return given.is_value() && module.known(module.default_of(given.value())) == spv::ScopeSubgroup;
}

inline bool is_subgroup_operation(const ir::Module& module, Value id) {
  return ir::operation_of(module, id).is_in(Group::subgroup, Group::subgroup_arithmetic) ||
         std::ranges::any_of(module.operand_list(id), [&](ir::Operand each) {
           return each.is_value() && subgroup_built_in(module, each.value());
         });
}

SPVDSL_INLINE bool observes_subgroups(const ir::Module& module) {
  bool observes = false;
  for (const ir::FunctionId function : module.reachable_functions()) {
    module.walk(module[function].body, [&](Value id) {
      observes = observes || (module[id].marks & ir::mark_opaque) != 0 || is_subgroup_operation(module, id) ||
                 has_subgroup_scope(module, id, Role::execution_scope);
    });
  }
  return observes;
}

class SubgroupEmulation final : public Rewriter {
 public:
  SubgroupEmulation(const ir::Module& source, uint32_t size) : Rewriter(source), size_(size) {
    for (const Value side : in.header.workgroup_size) invocations_ *= side ? fixed(side, "the size of a workgroup") : 1;
    out.header.subgroup_size = 0;
    out.header.full_subgroups = false;
  }

 private:
  static uint16_t widened(uint16_t access) {
    if ((access & ir::access_subgroup_coherent) == 0) return access;
    return static_cast<uint16_t>((access & ~ir::access_subgroup_coherent) | ir::access_workgroup_coherent);
  }

  TypeId rewrite_type(TypeId old) override {
    const TypeId copied = copy_type(old);
    ir::Type type = out[copied];
    for (uint32_t i = 0; type.kind == ir::Kind::structure && i < type.length; ++i)
      out.member(copied, i).access = widened(out.member(copied, i).access);
    type.access = widened(type.access);
    return type.kind == ir::Kind::pointer ? out.intern(type) : copied;
  }

  [[noreturn]] void refuse(const std::string& what) const {
    out.refuse("the target cannot promise full subgroups, so those of this kernel's matrices are emulated, and " +
               what);
  }

  void require_uniform(Value old, analysis::Across scope) {
    if (!uniformity_) uniformity_.emplace(in);
    if (uniformity_->of_control(old) >= scope) return;
    refuse(scope == analysis::Across::subgroup
               ? "all invocations of a subgroup must reach this operation together"
               : "all invocations of the workgroup must reach this exchange between invocations together");
  }

  Expr invocation() { return expr(b.builtin_input(spv::BuiltInLocalInvocationIndex, ir::uint_type)).load(); }

  Value built_in(uint32_t which) {
    switch (which) {
      case spv::BuiltInSubgroupSize: return u32(size_);
      case spv::BuiltInNumSubgroups: return u32(invocations_ / size_);
      case spv::BuiltInSubgroupId: return size_ == invocations_ ? u32(0) : invocation() / size_;
      default: return invocation() % size_;
    }
  }

  Value with_wider_scopes(Value old) {
    auto with = operands(in.operands(old));
    for (const Role scope : {Role::execution_scope, Role::memory_scope}) {
      if (has_subgroup_scope(in, old, scope)) with[ir::position_of(op_of(old), scope)] = out.u32(spv::ScopeWorkgroup);
    }
    if (has_subgroup_scope(in, old, Role::execution_scope)) require_uniform(old, analysis::Across::workgroup);
    return copy_as(old, op_of(old), type(in.type_id(old)), with);
  }

  Value rewrite(Value old) override {
    // The variable itself would still ask for subgroups.
    if (subgroup_built_in(in, old)) return u32(0);
    if (in[old].phase != ir::Phase::run_time) return copy(old);
    if (group_of(old) == Group::barrier || group_of(old) == Group::atomic) return with_wider_scopes(old);
    if (!is_subgroup_operation(in, old)) return copy(old);
    if (op_of(old) != spv::OpGroupNonUniformElect)
      return built_in(*subgroup_built_in(in, ir::input(in, old, Role::pointer)));
    require_uniform(old, analysis::Across::subgroup);
    return equal(invocation() % size_, 0);
  }

  uint32_t size_, invocations_ = 1;
  std::optional<analysis::Uniformity> uniformity_;
};

SPVDSL_INLINE ir::Module emulate_subgroups(const ir::Module& module, uint32_t size) {
  // That leaves of the subgroup only its barriers, its elections, and the built-ins that are not masks.
  const ir::Module basic = lower_subgroup_operations(module, {Feature::subgroup_basic});
  return SubgroupEmulation(basic, size).run();
}

}  // namespace spvdsl::detail::passes
