#include "spvdsl/dsl/tensor.hpp"

#include "spvdsl/dsl/internal/trace.hpp"
#include "spvdsl/ir/build/tensors.hpp"
#include "spvdsl/ir/ops/operation.hpp"

namespace spvdsl::detail::dsl {

inline ir::Value coordinates_of(Trace& t, Args coordinates) {
  ir::SmallList<ir::Value> values;
  for (const Arg& coordinate : coordinates) values.push_back(t.narrow_index(coordinate));
  return t.b.construct(t.module.array(ir::uint_type, static_cast<uint32_t>(values.size())), values);
}

SPVDSL_INLINE Handle tensor_extent(const Handle& tensor, uint32_t dimension, CallSite at) {
  Trace& t = Trace::at(at, tensor);
  const ir::Value value = t.read(tensor);
  return t.variable(ir::tensor_size(t.b, value, t.module.u32(dimension)));
}

SPVDSL_INLINE Handle tensor_element(const Handle& tensor, Args coordinates) {
  Trace& t = Trace::at(coordinates[0].at, tensor);
  return t.add(
      {.kind = Lvalue::Kind::tensor_element, .parent = t.check(tensor), .value = coordinates_of(t, coordinates)});
}

SPVDSL_INLINE Handle read_elements(const Handle& tensor, const TypeInfo& result, Args coordinates, const Arg* outside) {
  Trace& t = Trace::at(coordinates[0].at, tensor);
  const ir::Value value = t.read(tensor);
  const ir::Value where = coordinates_of(t, coordinates);
  const ir::Value otherwise = outside != nullptr ? t.static_value(*outside, "the value outside a tensor") : ir::Value{};
  return t.variable(ir::read_tensor(t.b, t.host.plain(result), value, where, otherwise));
}

SPVDSL_INLINE void write_elements(const Handle& tensor, Args coordinates, const Handle& values) {
  Trace& t = Trace::at(coordinates[0].at, tensor);
  const ir::Value value = t.read(tensor);
  const ir::Value where = coordinates_of(t, coordinates);
  ++t.writes;
  ir::write_tensor(t.b, value, where, t.read(values));
}

}  // namespace spvdsl::detail::dsl
