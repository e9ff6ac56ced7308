#include "spvdsl/module.hpp"

#include <utility>

#include "spvdsl/compiler/back_end.hpp"

namespace spvdsl {

SPVDSL_INLINE Module::Module(detail::ir::Module&& ir) : ir_(std::make_shared<detail::ir::Module>(std::move(ir))) {}

SPVDSL_INLINE std::vector<uint32_t> Module::spirv(const Target& target, const EmitOptions& options) const {
  return detail::BackEnd<>::spirv(*ir_, target, options);
}

SPVDSL_INLINE std::string Module::dump() const { return detail::BackEnd<>::dump(*ir_); }

}  // namespace spvdsl
