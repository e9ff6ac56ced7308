#include "spvdsl/adjoint.hpp"

#include "spvdsl/compiler/derived_kernels.hpp"

namespace spvdsl {
namespace detail {

inline spvdsl::Module derived_by_name(const spvdsl::Module& module, passes::gradients::Mode mode,
                                      const std::vector<std::string>& names) {
  std::vector<passes::gradients::DualResource> duals;
  for (const std::string& name : names) duals.push_back(resource_named(*module.ir(), name));
  return derived_kernel(module, mode, duals);
}

}  // namespace detail

SPVDSL_INLINE Module adjoint(const Module& module, const std::vector<std::string>& duals) {
  return detail::derived_by_name(module, detail::passes::gradients::Mode::reverse, duals);
}

SPVDSL_INLINE Module tangent(const Module& module, const std::vector<std::string>& duals) {
  return detail::derived_by_name(module, detail::passes::gradients::Mode::forward, duals);
}

}  // namespace spvdsl
