#include "spvdsl/module.hpp"

#include <utility>

#include "spvdsl/compiler/compile.hpp"
#include "spvdsl/ir/text/dump.hpp"

namespace spvdsl {

SPVDSL_INLINE Module::Module(detail::ir::Module&& ir) : ir_(std::make_shared<detail::ir::Module>(std::move(ir))) {}

SPVDSL_INLINE std::vector<uint32_t> Module::spirv(const Target& target, const EmitOptions& options) const {
  return detail::compile(*ir_, target, options).words;
}

SPVDSL_INLINE std::string Module::dump() const { return detail::ir::dump(*ir_); }

}  // namespace spvdsl
