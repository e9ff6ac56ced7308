// The primal code of a frame, with the stores that keep what its reverse sweep asks for.
#pragma once

#include "spvdsl/passes/differentiate/copier.hpp"
#include "spvdsl/passes/differentiate/slice.hpp"

namespace spvdsl::detail::passes::gradients {

class PrimalSweep final : public Copier {
 public:
  /// Without a slice, it copies everything.
  PrimalSweep(Work& work, Tape& tape, Frame& frame, const Slice* slice)
      : Copier(work), tape_(tape), frame_(frame), slice_(slice) {}

  /// Declares the variables that hold the carried values of the frame's loop.
  Checkpoints::Cells declare_state() {
    declare_inner_cells(frame_.loop);
    return cells();
  }

  /// Runs one pass of a loop that has a sole test.
  void replay(Expr pass) {
    start_pass(pass);
    for (const ir::RegionId region : module_.regions_of(frame_.loop)) copy_region(region);
  }

  /// Runs the passes from `first` up to `end`. The frame keeps the values of the last.
  void replay(Expr first, Expr end) {
    const Expr counter = spill(first);
    const ir::Loop made = b_.loop({spv::LoopControlDontUnrollMask});
    b_.inside(made.body, [&] {
      const Expr pass = counter.load();
      b_.leave_unless(pass < end, made.body);
      start_pass(pass);
    });
    b_.inside(made.continuing, [&] { counter.store(counter.load() + 1); });
    copy_loop_into(frame_.loop, made);
  }

 private:
  Checkpoints::Cells cells() {
    return [this](Value phi) { return cell(phi); };
  }

  void start_pass(Expr pass) {
    for (const auto* flags : {&frame_.went_on, &frame_.entered}) {
      for (const auto& [id, flag] : *flags) flag.store(module_.boolean(false));
    }
    for (const auto& [phi, induction] : tape_.shapes[frame_.loop].inductions) {
      if (keeps({phi})) cell({phi}).store(tape_.counted({phi}, pass));
    }
  }

  bool keeps(Value id) const override { return slice_ == nullptr || slice_->has(id); }

  bool passes(Value phi, Value) const override {
    const bool is_own = frame_.loop && outline_[phi].owner == frame_.loop && outline_.is_carried(phi);
    return keeps(phi) && (!is_own || (slice_->advances() && tape_.shapes.induction(phi) == nullptr));
  }

  Expr from_outside(Value old) override { return tape_.recall(old); }

  void before(Value id) override {
    const auto [first, end] = frame_.snapshots.equal_range(id.index);
    for (auto each = first; each != end; ++each) each->second.save(work_.u32(0));
  }

  void after(Value id) override {
    if (const auto saved = frame_.saved.find(id.index); saved != frame_.saved.end())
      b_.emit(spv::OpStore, {}, {saved->second.id(), value(id).id()});
    if (work_.op_of(id) != spv::OpBranchConditional) return set(frame_.went_on, id.index, module_.boolean(true));
    if (const LoopRecord* record = record_of(outline_[id].parent);
        record != nullptr && has_sole_test(outline_[id].parent))
      count_pass(*record);
  }

  void testing(Value id, Expr condition) override { set(frame_.went_on, id.index, condition); }

  void starting(Value loop) override {
    const LoopRecord* record = record_of(loop);
    if (record == nullptr) return;
    record->passes.store(module_.u32(0));
    if (!record->saves_each_pass) record->checkpoints.save(work_.u32(0), cells());
  }

  void entered(ir::RegionId region) override {
    set(frame_.entered, region.index, module_.boolean(true));
    for (const auto& [loop, record] : frame_.loops) {
      if (module_.regions_of({loop})[0] == region && !has_sole_test({loop})) count_pass(record);
    }
  }

  /// Nothing before a sole test changes the state, so it can be saved behind it.
  void count_pass(const LoopRecord& record) {
    const Expr earlier = record.passes.load();
    if (record.saves_each_pass)
      when(earlier < record.checkpoints.slots(), [&] { record.checkpoints.save(earlier, cells()); });
    record.passes.store(earlier + 1);
  }

  bool has_sole_test(Value loop) const { return static_cast<bool>(tape_.shapes[loop].sole_test); }

  const LoopRecord* record_of(Value loop) const {
    const auto found = frame_.loops.find(loop.index);
    return found != frame_.loops.end() ? &found->second : nullptr;
  }

  static void set(const std::map<uint32_t, Expr>& flags, uint32_t key, Value truth) {
    if (const auto flag = flags.find(key); flag != flags.end()) flag->second.store(truth);
  }

  Tape& tape_;
  Frame& frame_;
  const Slice* slice_;
};

}  // namespace spvdsl::detail::passes::gradients
