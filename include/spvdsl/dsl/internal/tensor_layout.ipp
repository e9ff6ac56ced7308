#include "spvdsl/dsl/tensor_layout.hpp"

#include "spvdsl/dsl/internal/trace.hpp"

namespace spvdsl::detail::dsl {

SPVDSL_INLINE Handle create_layout(uint32_t rank, Clamp clamp, CallSite at) {
  Trace& t = Trace::at(at);
  const ir::Value dimensions = t.module.u32(rank);
  const ir::TypeId type = ir::tensor_layout_type(t.module, dimensions, t.module.u32(static_cast<uint32_t>(clamp)));
  return t.variable(ir::create_addressing(t.b, type));
}

SPVDSL_INLINE Handle create_view(uint32_t rank, ir::List<uint32_t> permutation, Args dimensions, CallSite at) {
  Trace& t = Trace::at(at);
  ir::SmallList<ir::Value> order;
  for (uint32_t i = 0; i < rank; ++i) order.push_back(t.module.u32(permutation.empty() ? i : permutation[i]));
  const ir::Value count = t.module.u32(rank);
  const ir::TypeId type = ir::tensor_view_type(t.module, count, t.module.boolean(!dimensions.empty()), order);
  const Handle view = t.variable(ir::create_addressing(t.b, type));
  return dimensions.empty() ? view : with_setting(view, spv::OpTensorViewSetDimensionNV, dimensions);
}

SPVDSL_INLINE Handle with_setting(const Handle& addressing, spv::Op setter, Args first, Args second) {
  Trace& t = Trace::at(first[0].at, addressing);
  const ir::Value before = t.read(addressing);
  ir::SmallList<ir::Value> numbers;
  for (size_t i = 0; i < first.size(); ++i) {
    numbers.push_back(t.narrow_index(first[i]));
    if (!second.empty()) numbers.push_back(t.narrow_index(second[i]));
  }
  return t.variable(ir::set_addressing(t.b, setter, before, numbers));
}

}  // namespace spvdsl::detail::dsl
