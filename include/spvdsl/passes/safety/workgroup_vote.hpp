// Records the function by which a whole workgroup learns whether any of it is about to leave, and from where.
#pragma once

#include <vector>

#include "spvdsl/ir/build/expr.hpp"
#include "spvdsl/ir/build/synchronization.hpp"

namespace spvdsl::detail::passes {

/// The function takes a uint, which is 0 in an invocation that stays. It gives 0 if all stay, and else the number of
/// one that does not. Every invocation must call it.
class WorkgroupVote {
  using Expr = ir::Expr;

 public:
  /// It needs 16 bytes of shared memory. Without room for those, it borrows a number of the kernel's and puts it back,
  /// which takes five barriers instead of one.
  WorkgroupVote(ir::Builder& b, bool shared_is_full) : b_(b), module_(b.module), borrows_(shared_is_full) {
    for (const ir::Value global : module_.globals) {
      if (module_.type_of(global).storage != spv::StorageClassWorkgroup || !is_variable(global)) continue;
      const ir::TypeId type = module_.type_of(global).element;
      // Shared blocks all start at the same byte, and allow no other variable beside them.
      borrows_ |= module_[type].kind == ir::Kind::structure && module_.declaration(type).is_block;
      Path path{global, {}};
      look_for_number(type, path);
    }
  }

  bool is_possible() const { return !borrows_ || borrowed_.variable; }

  /// Records the body at the cursor, and gives the result. `numbers` are all that can be passed, but for 0.
  Expr record(Expr own, const std::vector<uint32_t>& numbers) {
    if (!borrows_) return vote_in_slots(own);
    const Expr any = is_true_anywhere(~equal(own, 0));
    return guarded(any, own.like(0), [&] {
      Expr found = own.like(numbers[0]);
      for (size_t i = 1; i < numbers.size(); ++i)
        found = choose(is_true_anywhere(equal(own, numbers[i])), own.like(numbers[i]), found);
      return found;
    });
  }

  /// Records what the entry point must begin with. Call it after record().
  void record_start() {
    if (borrows_) return;
    when(is_first_invocation(), [&] {
      for (const uint32_t slot : {0U, 2U}) slots_[slot].store(module_.u32(0));
    });
    barrier();
  }

 private:
  struct Path {
    ir::Value variable;
    std::vector<uint32_t> indices;
  };

  bool is_variable(ir::Value id) const { return module_[id].op() == spv::OpVariable; }

  /// Prefers 32 bits, which need no feature, and then an integer, whose bits every driver keeps.
  void look_for_number(ir::TypeId id, Path& path) {
    const ir::Type type = module_[id];
    if (type.is_scalar()) {
      const int rank = type.of_microscaled() ? 0 : 1 + (type.bits == 32 ? 2 : 0) + (type.of_floats() ? 0 : 1);
      if (rank > borrowed_rank_) borrowed_ = path;
      borrowed_rank_ = (std::max)(borrowed_rank_, rank);
    } else if (type.kind != ir::Kind::pointer) {
      for (uint32_t i = 0; i < (type.kind == ir::Kind::structure ? type.length : 1); ++i) {
        path.indices.push_back(i);
        look_for_number(module_.part_type(id, i), path);
        path.indices.pop_back();
      }
    }
  }

  void barrier() {
    ir::plain_barrier(b_, spv::OpControlBarrier, spv::ScopeWorkgroup, spv::MemorySemanticsWorkgroupMemoryMask);
  }

  Expr is_first_invocation() {
    return equal(Expr(b_, b_.builtin_input(spv::BuiltInLocalInvocationIndex, ir::uint_type)).load(), 0);
  }

  void store_atomically(Expr pointer, Expr value) {
    const ir::Value relaxed = module_.u32(0);
    ir::atomic(b_, spv::OpAtomicStore, {pointer, value, module_.u32(spv::ScopeWorkgroup), relaxed, relaxed});
  }

  /// A slot holds the number of the latest vote in which one left, so it needs no clearing. Votes take the two slots in
  /// turn, so that a quick invocation cannot overwrite what a slow one is still to read.
  Expr vote_in_slots(Expr own) {
    slots_ = own.with(b_.global(module_.array(ir::uint_type, 4), spv::StorageClassWorkgroup, "leavers"));
    const Expr counter = own.with(b_.global(ir::uint_type, spv::StorageClassPrivate, "votes", 0, module_.u32(0)));
    const Expr vote = counter.load() + 1;
    counter.store(vote);
    const Expr slot = (vote & 1) * 2;
    const Expr stamp = slots_[slot.id()], number = slots_[(slot + 1).id()];
    when(~equal(own, 0), [&] {
      store_atomically(stamp, vote);
      store_atomically(number, own);
    });
    barrier();
    return guarded(equal(stamp.load(), vote), own.like(0), [&] { return number.load(); });
  }

  Expr is_true_anywhere(Expr truth) {
    Expr place = truth.with(borrowed_.variable);
    for (const uint32_t index : borrowed_.indices) place = place[index];
    const ir::TypeId type = module_.plain(place.type().element);
    const Expr zero = truth.with(module_.zero(type));
    const Expr one = zero.like(1);
    const Expr is_first = is_first_invocation();
    barrier();
    const Expr kept = guarded(is_first, zero, [&] {
      const Expr held = place.load();
      place.store(zero);
      return held;
    });
    barrier();
    const bool has_atomics = one.type().kind == ir::Kind::integer && one.type().bits == 32;
    when(truth, [&] { has_atomics ? store_atomically(place, one) : place.store(one); });
    barrier();
    const Expr seen = place.load();
    barrier();
    when(is_first, [&] { place.store(kept); });
    barrier();
    return seen.type().of_bools() ? seen : ~equal(seen.to(seen.type().of_floats() ? ir::float_type : ir::uint_type), 0);
  }

  ir::Builder& b_;
  ir::Module& module_;
  bool borrows_;
  Path borrowed_;
  int borrowed_rank_ = 0;
  Expr slots_;
};

}  // namespace spvdsl::detail::passes
