// Recorded code by which an invocation sees the values of the others in its subgroup. It uses shuffles and ballots if
// the target has them, and otherwise shared memory and the subgroup barrier, which every device has.
//
// In shared memory each invocation writes only its own slot, so an exchange is right inside any branch. Those that take
// part mark their slots with a number of the exchange's own, which tells them from those that are elsewhere.
#pragma once

#include <array>

#include "spvdsl/ir/build/synchronization.hpp"
#include "spvdsl/ir/core/layout.hpp"
#include "spvdsl/passes/rewrite/idioms.hpp"

namespace spvdsl::detail::passes {

/// The bits of a scalar: a uint, or a uvec2 if there are 64.
inline Expr words_of_scalar(Expr x) {
  if (x.type().bits == 64) return x.with(x.builder().bitcast(x, x.module().vector(ir::uint_type, 2)));
  return (x.type().of_bools() ? x : x.as(unsigned_like(x))).to(ir::uint_type);
}

inline Expr scalar_of_words(Expr words, TypeId scalar) {
  const ir::Type type = words.module()[scalar];
  if (type.bits == 64) return words.with(words.builder().bitcast(words, scalar));
  return type.of_bools() ? words > 0 : words.to(words.module().integer(type.bits, false)).as(scalar);
}

class LaneExchange {
 public:
  LaneExchange(Rewriter& pass, Features native) : pass_(pass), b_(pass.b), module_(pass.out), native_(native) {}

  Expr lane() { return built_in(spv::BuiltInSubgroupLocalInvocationId); }
  Expr size() { return built_in(spv::BuiltInSubgroupSize); }

  /// The scalar that another invocation has. Undefined if that one takes no part.
  Expr read(Expr x, Expr from) {
    const Expr words = words_of_scalar(x);
    if (native_.has(Feature::subgroup_shuffle)) return scalar_of_words(shuffled(words, from), x.type_id());
    publish(words);
    wait();
    const Expr found = published(words, extended(GLSLstd450UMin, from, width() - 1));
    wait();
    return scalar_of_words(found, x.type_id());
  }

  /// Sets `total = step(total, value, lane)` for each invocation that takes part, in order, where `value` is the scalar
  /// `x` as that one has it. If `cluster` is given, only for those in the same run of that many.
  template <class Step>
  Expr fold(Expr x, Expr total, Expr cluster, Step&& step) {
    const Expr words = words_of_scalar(x);
    const bool is_native = native_.has(Feature::subgroup_shuffle) && native_.has(Feature::subgroup_ballot);
    const Expr present = is_native ? ballot_of_all() : mark_own_slot(words);
    const Expr count = is_native ? size() : width();
    const Expr first = cluster.id() ? lane() & ~(cluster - 1) : pass_.u32(0);
    const Expr result = spill(total);
    // All invocations go round equally often, so that they stay together.
    repeat(cluster.id() ? cluster : count, false, [&](Expr i) {
      const Expr other = first + i;
      const Expr slot = extended(GLSLstd450UMin, other, count - 1);
      const Expr is_present = is_native ? has_lane(present, slot) : equal(slot_in(marks_, slot).load(), present);
      const Expr value = scalar_of_words(is_native ? shuffled(words, slot) : published(words, slot), x.type_id());
      const Expr before = result.load();
      const Expr after = step(before, value, other);
      result.store(b_.select(is_present & (other < count), after, before));
    });
    if (!is_native) {
      wait();
      slot_in(marks_, lane()).store(pass_.u32(0));
    }
    return result.load();
  }

  /// Whether a ballot has the bit of this invocation.
  static Expr has_lane(Expr ballot, Expr which) {
    const Expr word = ballot[(which >> 5) & 3];
    return ((word >> (which & 31)) & 1) > 0;
  }

  /// Records what must run first in the entry point.
  void prepare() {
    if (!width_) return;
    const Expr self = built_in(spv::BuiltInLocalInvocationIndex);
    // A driver may report a subgroup size beyond the invocations that it puts in one, so they are counted.
    const Expr widest = pass_.expr(b_.global(ir::uint_type, spv::StorageClassWorkgroup, "subgroup_width"));
    when(equal(self, 0), [&] { widest.store(pass_.u32(0)); });
    wait(spv::ScopeWorkgroup);
    b_.emit(spv::OpAtomicUMax, ir::uint_type,
            {widest.id(), module_.u32(spv::ScopeWorkgroup), module_.u32(0), (lane() + 1).id()});
    if (marks_) {
      repeat(pass_.u32((slot_count() + invocations() - 1) / invocations()), false, [&](Expr i) {
        const Expr slot = self + (i * invocations());
        when(slot < slot_count(), [&] { pass_.expr(marks_)[slot].store(pass_.u32(0)); });
      });
    }
    wait(spv::ScopeWorkgroup);
    b_.store(width_, widest.load());
  }

 private:
  Expr built_in(spv::BuiltIn which) {
    return pass_.expr(b_.builtin_input(which, ir::uint_type)).load().to(ir::uint_type);
  }
  Value scope() { return module_.u32(spv::ScopeSubgroup); }

  void wait(spv::Scope among = spv::ScopeSubgroup) {
    ir::plain_barrier(b_, spv::OpControlBarrier, among, spv::MemorySemanticsWorkgroupMemoryMask);
  }

  Expr shuffled(Expr words, Expr from) {
    return words.with(b_.emit(spv::OpGroupNonUniformShuffle, words.type_id(), {scope(), words.id(), from.id()}));
  }

  Expr ballot_of_all() {
    return pass_.expr(
        b_.emit(spv::OpGroupNonUniformBallot, module_.vector(ir::uint_type, 4), {scope(), module_.boolean(true)}));
  }

  uint32_t invocations() const {
    uint32_t count = 1;
    for (const Value side : pass_.in.header.workgroup_size) {
      if (side) count *= pass_.fixed(side, "the size of a workgroup whose subgroups meet in shared memory");
    }
    return count;
  }

  /// Enough for subgroups of any size.
  uint32_t slot_count() const { return static_cast<uint32_t>(ir::round_up(invocations(), 128)); }

  /// The slots that each subgroup has.
  Expr width() {
    if (module_.header.stage != spv::ExecutionModelGLCompute) {
      module_.refuse("this subgroup operation cannot be lowered outside a compute shader: it needs " +
                     to_string(Features{Feature::subgroup_shuffle, Feature::subgroup_ballot} - native_));
    }
    if (!width_) width_ = b_.global(ir::uint_type, spv::StorageClassPrivate, "slots_of_subgroup");
    return pass_.expr(width_).load();
  }

  Expr slot_in(Value& array, Expr which) {
    const Expr count = width();
    if (!array) array = b_.global(module_.array(ir::uint_type, slot_count()), spv::StorageClassWorkgroup, "lanes");
    return pass_.expr(array)[(built_in(spv::BuiltInSubgroupId) * count) + which];
  }

  void publish(Expr words) {
    for (uint32_t i = 0; i < component_count(words); ++i) {
      const Expr word = component(words, i);
      slot_in(words_[i], lane()).store(word);
    }
  }

  Expr published(Expr like, Expr from) {
    return gather(b_, component_count(like), [&](uint32_t i) { return slot_in(words_[i], from).load(); });
  }

  /// Gives the mark.
  Expr mark_own_slot(Expr words) {
    const Expr mark = pass_.u32(++exchanges_);
    publish(words);
    slot_in(marks_, lane()).store(mark);
    wait();
    return mark;
  }

  Rewriter& pass_;
  ir::Builder& b_;
  ir::Module& module_;
  Features native_;
  /// Variables, each declared at its first use.
  Value width_, marks_;
  std::array<Value, 2> words_{};
  uint32_t exchanges_ = 0;
};

}  // namespace spvdsl::detail::passes
