#include "spvdsl/compiler/back_end.hpp"

#include "spvdsl/compiler/compile.hpp"
#include "spvdsl/ir/text/dump.hpp"
#include "spvdsl/passes/optimize/specialize.hpp"

namespace spvdsl::detail {

template <class T>
std::vector<uint32_t> BackEnd<T>::spirv(const ir::Module& module, const Target& target, const EmitOptions& options) {
  return compile(module, target, options).words;
}

template <class T>
std::string BackEnd<T>::dump(const ir::Module& module) {
  return ir::dump(module);
}

template <class T>
ir::Module BackEnd<T>::specialize(const ir::Module& module, const std::vector<SpecValue>& values) {
  return passes::specialize(module, values, false);
}

#ifdef SPVDSL_COMPILED
template struct BackEnd<>;
#endif

}  // namespace spvdsl::detail
