#include "spvdsl/passes/contract.hpp"

#include <string>

#include "spvdsl/analysis/features.hpp"
#include "spvdsl/analysis/features/requirements.hpp"

namespace spvdsl::detail::passes {

SPVDSL_INLINE Usage usage_of(const ir::Module& module, const Target& target) {
  Usage usage(analysis::needs_of(module, target).features);
  if (module.header.subgroups != 0) usage = {usage, Construct::size_in_subgroups};
  for (const ir::FunctionId function : module.reachable_functions()) {
    module.walk(module[function].body, [&](ir::Value id) {
      const spv::Op op = ir::operation_of(module, id).op();
      if (op == ir::own::OpBoundsNote) usage = {usage, Construct::bounds_note};
      if (op == ir::own::OpPrint || op == ir::own::OpFailure) usage = {usage, Construct::print};
      if (op == spv::OpCopyLogical) usage = {usage, Construct::logical_copy};
    });
  }
  return usage;
}

/// What SPIR-V intrinsics ask for by name. No pass can remove that.
inline Features stated_features(const ir::Module& module, const Target& target) {
  analysis::Requirements stated(module, target);
  for (const spv::Capability capability : module.header.capabilities) stated.need(capability);
  for (const ir::ExecutionMode& mode : module.header.modes) stated.note_mode(mode);
  return stated.features;
}

inline std::string names_in(Usage usage) {
  std::string names = to_string(usage.features);
  const auto add = [&](Construct construct, const char* name) {
    if (!usage.within(construct).empty()) names.append(names.empty() ? "" : ", ") += name;
  };
  add(Construct::size_in_subgroups, "a size in subgroups");
  add(Construct::bounds_note, "a bounds note");
  add(Construct::print, "a print");
  add(Construct::logical_copy, "a logical copy");
  return names;
}

SPVDSL_INLINE void check_contract(std::string_view pass, Contract contract, Usage before, const ir::Module& after,
                                  const Target& target) {
  const auto require_none = [&](Usage found, const char* fault) {
    if (!found.empty()) throw Error("internal error: the pass '" + std::string(pass) + "' " + fault + names_in(found));
  };
  const Usage usage = usage_of(after, target);
  require_none(usage.within(contract.removes).without(target.features | stated_features(after, target)), "left ");
  require_none(usage.without({before, contract.may_introduce, contract.may_use & target.features}), "introduced ");
}

}  // namespace spvdsl::detail::passes
