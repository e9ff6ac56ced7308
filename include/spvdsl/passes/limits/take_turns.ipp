// Runs a workgroup that is too large for the device on a smaller one.
//   before:  main()
//   after:   for (i = LocalInvocationIndex; i < invocations; i += width) { set the ids for i; main(); }
// Without shared memory, barriers or subgroups, one after another is an order in which the invocations might have run.
#include <algorithm>

#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/passes/limits/grid_inputs.hpp"
#include "spvdsl/passes/limits/passes.hpp"

namespace spvdsl::detail::passes {

class TurnTaking : public Rewriter {
 public:
  TurnTaking(const ir::Module& source, uint32_t most) : Rewriter(source), width_((std::min)(most, invocations_)) {}

 private:
  Value rewrite(Value old) override {
    if (const Value made = inputs_.stand_in(old)) return made;
    return copy(old);
  }

  ir::FunctionId rewrite_program() override {
    const ir::FunctionId invocation = copy_program();
    const ir::FunctionId entry = out.add_function(in[in[in.header.entry].name], ir::void_type, {});
    out.header.workgroup_size = {out.u32(width_), out.u32(1), out.u32(1)};
    b.cursor = b.end_of(out[entry].body);
    const Expr first = inputs_.actual(spv::BuiltInLocalInvocationId)[0U];
    b.count_to(u32((invocations_ + width_ - 1) / width_), [&](Value turn) {
      const Expr index = first + expr(turn) * width_;
      when(index < invocations_, [&] {
        start_afresh(index);
        b.call(invocation, {});
      });
    });
    return entry;
  }

  void start_afresh(Expr index) {
    const Expr x = index % size_[0], y = index / size_[0] % size_[1], z = index / (size_[0] * size_[1]);
    const Expr local = inputs_.vector(x, y, z);
    inputs_.fill(spv::BuiltInLocalInvocationIndex, [&] { return index; });
    inputs_.fill(spv::BuiltInLocalInvocationId, [&] { return local; });
    inputs_.fill(spv::BuiltInGlobalInvocationId, [&] {
      const Expr size = inputs_.workgroup_size();
      return inputs_.actual(spv::BuiltInWorkgroupId) * size + local;
    });
    for (const Value global : in.globals) {
      if (!is_global_in(in, global, spv::StorageClassPrivate) || in.operands(global).empty()) continue;
      if ((in.type_of(global).access & ir::access_read_only) == 0) value(global).store(operand(global, Role::initial));
    }
  }

  const std::array<uint32_t, 3> size_ = workgroup_size_of(in);
  const uint32_t invocations_ = size_[0] * size_[1] * size_[2];
  const uint32_t width_;
  GridInputs inputs_{*this,
                     {spv::BuiltInLocalInvocationIndex, spv::BuiltInLocalInvocationId, spv::BuiltInGlobalInvocationId}};
};

inline bool invocations_work_together(const ir::Module& module) {
  if (module.header.full_subgroups) return true;
  for (const Value global : module.globals) {
    if (is_global_in(module, global, spv::StorageClassWorkgroup)) return true;
    switch (builtin_of(module, global).value_or(spv::BuiltInWorkgroupId)) {
      case spv::BuiltInWorkgroupId:
      case spv::BuiltInNumWorkgroups:
      case spv::BuiltInLocalInvocationId:
      case spv::BuiltInLocalInvocationIndex:
      case spv::BuiltInGlobalInvocationId: break;
      default: return true;
    }
  }
  bool cooperates = ir::any_type(module, [](const ir::Type& type) { return type.kind == ir::Kind::coop_matrix; });
  for (const ir::FunctionId function : module.reachable_functions()) {
    module.walk(module[function].body, [&](Value id) {
      const ir::Operation& row = ir::operation_of(module, id);
      if (row.op() == spv::OpFunctionCall) return;
      cooperates = cooperates || row.has(ir::convergent) || row.group == Group::unknown;
    });
  }
  return cooperates;
}

SPVDSL_INLINE bool must_take_turns(const ir::Module& module, const LaunchLimits& limits) {
  // The workgroups that desktop GPUs take. A larger one is a mistake, and is refused.
  constexpr uint64_t most_invocations = 1024;
  const std::array<uint32_t, 3> size = workgroup_size_of(module);
  uint64_t invocations = 1;
  bool fits = true;
  for (size_t axis = 0; axis < 3; ++axis) {
    invocations *= size[axis];
    if (invocations == 0 || invocations > most_invocations) return false;
    fits = fits && size[axis] <= limits.workgroup_size[axis];
  }
  return (!fits || invocations > limits.invocations) && !invocations_work_together(module);
}

SPVDSL_INLINE ir::Module take_turns(const ir::Module& module, const LaunchLimits& limits, LaunchLayout& layout) {
  layout.workgroup_size = workgroup_size_of(module);
  return TurnTaking(module, (std::min)(limits.invocations, limits.workgroup_size[0])).run();
}

}  // namespace spvdsl::detail::passes
