#include "spvdsl/passes/differentiate/differentiate.hpp"

#include "spvdsl/ir/core/verify.hpp"
#include "spvdsl/passes/differentiate/forward_mode.hpp"
#include "spvdsl/passes/differentiate/pairings.hpp"
#include "spvdsl/passes/differentiate/preparation.hpp"
#include "spvdsl/passes/differentiate/reverse_mode.hpp"
#include "spvdsl/passes/rewrite/inlining.hpp"
#include "spvdsl/passes/rewrite/phi_demotion.hpp"

namespace spvdsl::detail::passes::gradients {

/// The scope that ends first, which holds no other. Callees come before their callers.
inline std::optional<Scope> next_scope(const ir::Module& module) {
  std::optional<Scope> found;
  for (const ir::FunctionId function : module.reachable_functions()) {
    Value begin;
    const std::function<void(ir::RegionId)> search = [&](ir::RegionId region) {
      module.for_each(region, [&](Value id) {
        if (module[id].op() == OpBegin) begin = id;
        if (module[id].op() == OpEnd && !found)
          found = {static_cast<Mode>(module.operands(begin)[0].word), function, region, begin, id};
        for (const ir::RegionId inner : module.regions_of(id)) {
          if (inner) search(inner);
        }
      });
    };
    search(module[function].body);
  }
  return found;
}

/// Records a scope's derivative, and puts it in the scope's place.
class ScopeDerivative {
 public:
  ScopeDerivative(ir::Module& module, const Scope& scope) : module_(module), scope_(scope), work_(module, scope) {}

  void run() {
    if (scope_.mode == Mode::learn && !work_.activity.is_active(output()))
      module_.refuse("this loss depends on no Learned parameter, so every gradient would be zero", place_of_end());
    scope_.mode == Mode::forward ? go_forward() : go_back();
  }

 private:
  Value output() const { return module_.operands(scope_.end).value(0); }
  ir::Place place_of_end() const { return module_.details(scope_.end).place; }

  void go_forward() {
    ForwardMode mode(work_);
    mode.copy_region();
    answer(mode);
    replace_scope(mode);
  }

  void go_back() {
    ir::Builder& b = work_.b;
    Tape tape(work_);
    Frame& frame = tape.open({});
    ReverseMode mode(work_, tape);
    const ir::RegionId reversed = module_.add_region();
    b.inside(reversed, [&] {
      mode.record([&] {
        if (scope_.is_whole_kernel || !mode.is_active(output())) return;
        const TypeId type = work_.numbers.wide(module_.type_id(output()));
        mode.add(output(), scope_.mode == Mode::learn ? work_.shadows.loss_scale().to(type)
                                                      : mode.wide(module_.operands(scope_.end).value(1)));
      });
      answer(mode);
    });

    std::optional<Slice> slice;
    if (scope_.is_whole_kernel) slice.emplace(work_, tape, frame);
    PrimalSweep sweep(work_, tape, frame, slice ? &*slice : nullptr);
    work_.put(frame.declarations);
    sweep.copy_region();
    module_.place = place_of_end();
    Checkpoints final_state(work_, scope_.is_whole_kernel ? std::vector<Value>() : outliving(tape.overwritten));
    final_state.allocate(work_.prologue, 1);
    final_state.save(work_.u32(0));
    work_.put(reversed);
    final_state.restore(work_.u32(0));
    if (!scope_.is_whole_kernel && tape.reads_common_memory_again()) wait_for_replays();

    module_.header.needs_separate_buffers |= scope_.is_whole_kernel || (tape.reads_buffers_again && writes_buffers());
    replace_scope(sweep);
    work_.team.clear_at_entry(tape.overwritten);
  }

  /// Later code may rely on a barrier of the scope to overwrite what was read before it, and replays come after that.
  void wait_for_replays() {
    Across widest = Across::nothing;
    for (const Value id : work_.outline.inside()) {
      if (ir::operation_of(module_, id).group == ir::Group::barrier) widest = (std::max)(widest, work_.team.joins(id));
    }
    if (widest != Across::nothing) work_.team.wait(widest, true);
  }

  bool writes_buffers() const {
    return std::ranges::any_of(work_.outline.inside(), [&](Value id) {
      return std::ranges::any_of(work_.outline[id].writes,
                                 [&](Value root) { return !is_private(module_, root) && !is_shared(module_, root); });
    });
  }

  /// Those of the variables that code after the scope may read.
  std::vector<Value> outliving(std::vector<Value> roots) const {
    std::erase_if(roots, [&](Value root) {
      return work_.outline.is_inside(root) && std::ranges::none_of(work_.outline.all(), [&](Value id) {
               return !work_.outline.is_inside(id) && has(work_.outline[id].reads, root);
             });
    });
    return roots;
  }

  /// Records what the markers behind the end ask for.
  void answer(Direction& mode) {
    for (Value id = module_[scope_.end].next; module_[id].op() == OpDerivative; id = module_[id].next) {
      module_.place = module_.details(id).place;
      answers_.emplace_back(
          id, work_.numbers.converted(mode.derivative(module_.operands(id).value(0)), module_.type_id(id)));
    }
  }

  void replace_scope(Copier& copies) {
    for (const auto& [marker, derivative] : answers_) {
      module_.change(marker, spv::OpCopyObject, {derivative});
      module_.edit(marker).marks = 0;
    }
    for (const Value id : work_.outline.all()) {
      if (work_.outline.is_inside(id) || id == scope_.end) continue;
      const ir::OperandView operands = module_.operands(id);
      for (uint32_t i = 0; i < operands.size(); ++i) {
        if (operands[i].is_value() && work_.outline.is_inside(operands.value(i)))
          module_.set_operand(id, i, copies.value(operands.value(i)).id());
      }
    }
    module_.insert_all(scope_.region, scope_.end, work_.made);
    module_.insert_all(scope_.region, scope_.end, work_.prologue);
    module_.keep_if(scope_.region,
                    [&](Value id) { return id != scope_.begin && id != scope_.end && !work_.outline.is_inside(id); });
  }

  ir::Module& module_;
  const Scope& scope_;
  Work work_;
  std::vector<std::pair<Value, Value>> answers_;
};

inline void differentiate(ir::Module& module, const Scope& scope) {
  prepare(module, scope);
  while (true) {
    ir::Module source = module;
    try {
      return ScopeDerivative(module, scope).run();
    } catch (const PrivateCopyWanted& wanted) {
      module = std::move(source);
      PrivateCopy(module, scope, wanted).make();
    }
  }
}

/// The checks expect variables. The copy leaves behind the source of the scopes, and the types that only it used.
inline ir::Module finished(ir::Module& module) {
  simplify(module);
  PhiDemotion(module).run();
  return Rewriter(module).run();
}

SPVDSL_INLINE void differentiate_scopes(ir::Module& module) {
  Pairings learned(module);
  module.keep_if(module[module.header.entry].body, [&](Value id) {
    if (module[id].op() != OpLearned) return true;
    const ir::OperandView buffers = module.operands(id);
    learned.pair_learned(buffers.value(0), buffers.value(1), buffers.value(2));
    return false;
  });
  if (!next_scope(module)) return;
  for (flatten(module); std::optional<Scope> scope = next_scope(module); flatten(module)) {
    if (scope->mode == Mode::learn) scope->pairings = learned.made;
    differentiate(module, *scope);
  }
  module = finished(module);
}

SPVDSL_INLINE ir::Module differentiate_kernel(ir::Module module, Mode mode, const std::vector<DualResource>& duals) {
  if (module.header.stage != spv::ExecutionModelGLCompute) throw Error("only a compute shader can be differentiated");
  Pairings pairings(module);
  for (const DualResource& each : duals) pairings.pair(each);

  const ir::FunctionId entry = module.header.entry;
  const ir::RegionId source = module[entry].body;
  Scope scope{.mode = mode,
              .function = entry,
              .region = module.add_region(),
              .is_whole_kernel = true,
              .pairings = pairings.made};
  ir::Builder b(module);
  b.cursor = b.end_of(scope.region);
  module.place = module.details(module[source].first).place;
  scope.begin = mark(b, OpBegin, {}, {ir::literal(static_cast<uint32_t>(mode))});
  inline_body(b, source, ir::void_type);
  scope.end = mark(b, OpEnd, {}, {});
  module.edit(entry).body = scope.region;
  flatten(module);

  const Outline outline(module, scope);
  const auto is_output = [&](const Pairing& each) {
    const Value root = outline.root_of(each.values);
    return std::ranges::any_of(outline.inside(), [&](Value id) { return has(outline[id].writes, root); });
  };
  if (std::ranges::none_of(scope.pairings, is_output))
    throw Error("the kernel writes none of the resources that have derivatives, so there is nothing to differentiate");
  differentiate(module, scope);
  return finished(module);
}

}  // namespace spvdsl::detail::passes::gradients
