#include "spvdsl/runtime/internal/indirect_guard.hpp"

#include <array>
#include <string>

#include "spvdsl/ir/build/debugging.hpp"
#include "spvdsl/ir/build/expr.hpp"
#include "spvdsl/passes/safety/kernel_log.hpp"

namespace spvdsl::detail::runtime {

inline ir::Module make_indirect_guard() {
  ir::Module module;
  ir::Builder b(module);
  const auto three_words = [&](spv::StorageClass storage, uint16_t access) {
    const std::vector<ir::Member> members = {{ir::uint_type, {}, 0}, {ir::uint_type, {}, 4}, {ir::uint_type, {}, 8}};
    return ir::Expr(b, b.global(module.structure({.members = members, .is_block = true}), storage, {}, access));
  };
  const auto buffer = [&](uint32_t binding, uint16_t access) {
    const ir::Expr made = three_words(spv::StorageClassStorageBuffer, access);
    module.decorate(made.id(), spv::DecorationDescriptorSet, {ir::literal(0)});
    module.decorate(made.id(), spv::DecorationBinding, {ir::literal(binding)});
    return made;
  };
  const ir::Expr given = buffer(0, ir::access_read_only), allowed = buffer(1, 0);
  const ir::Expr limits = three_words(spv::StorageClassPushConstant, 0);
  module.header.entry = module.add_function("main", ir::void_type, {});
  b.cursor = b.end_of(module[module.header.entry].body);

  std::array<ir::Expr, 3> counts, most;
  ir::Expr fits(b, module.boolean(true));
  for (uint32_t axis = 0; axis < 3; ++axis) {
    counts[axis] = given[axis].load();
    most[axis] = limits[axis].load();
    fits = fits & (counts[axis] <= most[axis]);
  }
  for (uint32_t axis = 0; axis < 3; ++axis) {
    const ir::Expr count = choose(fits, counts[axis], counts[axis].like(0));
    allowed[axis].store(count);
  }
  when(~fits, [&] {
    ir::print(b, ir::own::OpFailure,
              KernelLog::list_mark + std::string("the indirect grid was not run, as it has %u by %u by %u workgroups "
                                                 "and the device allows %u by %u by %u "
                                                 "(maxComputeWorkGroupCount)"),
              {counts[0], counts[1], counts[2], most[0], most[1], most[2]});
  });
  return module;
}

const Code& indirect_guard() {
  static const Code code{std::make_shared<const ir::Module>(make_indirect_guard())};
  return code;
}

}  // namespace spvdsl::detail::runtime
