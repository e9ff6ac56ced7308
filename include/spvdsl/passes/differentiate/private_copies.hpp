// A loop that part of a workgroup runs cannot have shared memory restored for it, since that takes everyone. So each
// invocation copies the variable where the workgroup is last together, and then reads its copy and writes to both.
// With no barrier in between, it could not have seen the others' stores anyway.
#pragma once

#include "spvdsl/passes/differentiate/teamwork.hpp"

namespace spvdsl::detail::passes::gradients {

/// Reverse mode throws this, and starts again once the copy is there.
struct PrivateCopyWanted {
  Value variable, loop, reader;
};

class PrivateCopy {
 public:
  PrivateCopy(ir::Module& module, const Scope& scope, const PrivateCopyWanted& wanted)
      : module_(module), b_(module), outline_(module, scope), team_(b_, outline_), wanted_(wanted) {}

  void make() {
    Value anchor = wanted_.loop;
    while (module_[anchor].op() == spv::OpLabel || !team_.all_reach(anchor)) {
      anchor = outline_[anchor].parent;
      if (!outline_.is_inside(anchor)) refuse_reader();
    }
    move_before(anchor);
    team_.wait();
    const Value copy = spill(Expr(b_, wanted_.variable).load());
    team_.wait();
    for (const Value id : outline_.inside(anchor)) redirect(id, copy);
    team_.clear_at_entry({wanted_.variable});
  }

 private:
  [[noreturn]] void refuse_reader() const {
    refuse(module_, wanted_.reader,
           "this read of shared memory: it is overwritten and must be restored, but only part of the workgroup may "
           "reach the loop at " +
               line_of(module_, wanted_.loop));
  }

  void move_before(Value id) {
    module_.place = module_.details(id).place;
    b_.cursor = {outline_[id].region};
    while (module_.following(b_.cursor.region, b_.cursor.after) != id)
      b_.cursor.after = module_.following(b_.cursor.region, b_.cursor.after);
  }

  Value within(Value copy, Value pointer) {
    if (module_[pointer].op() != spv::OpAccessChain) return copy;
    return b_.access(within(copy, ir::input(module_, pointer, Role::pointer)),
                     ir::input(module_, pointer, Role::index));
  }

  void redirect(Value id, Value copy) {
    const ir::Operation& row = ir::operation_of(module_, id);
    if (row.group == ir::Group::barrier) refuse_reader();
    if (!has(outline_[id].reads, wanted_.variable) && !has(outline_[id].writes, wanted_.variable)) return;
    if (row.op() != spv::OpLoad && row.op() != spv::OpStore) refuse_reader();
    move_before(id);
    const Value own = within(copy, ir::input(module_, id, Role::pointer));
    if (row.op() == spv::OpLoad) {
      module_.set_operand(id, 0, own);
    } else {
      b_.store(own, ir::input(module_, id, Role::stored));
    }
  }

  ir::Module& module_;
  ir::Builder b_;
  const Outline outline_;
  Teamwork team_;
  PrivateCopyWanted wanted_;
};

}  // namespace spvdsl::detail::passes::gradients
