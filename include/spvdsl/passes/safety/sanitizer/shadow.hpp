// Records the code that reaches the shadow buffer, and that lends a workgroup its slot there.
#pragma once

#include <algorithm>
#include <bit>
#include <map>

#include "spvdsl/ir/build/debugging.hpp"
#include "spvdsl/ir/build/synchronization.hpp"
#include "spvdsl/ir/core/bindings.hpp"
#include "spvdsl/passes/rewrite/idioms.hpp"
#include "spvdsl/passes/safety/sanitizer/model.hpp"
#include "spvdsl/passes/safety/sanitizer/shadow_plan.hpp"

namespace spvdsl::detail::passes::sanitizer {

inline Expr differs(Expr a, Expr b) { return a.apply(ir::Binary::not_equal, b); }
inline Expr greatest(Expr a, Expr b) { return choose(a < b, b, a); }

/// An access in one word, so that one atomic can swap it. From the top: a clock, who made it, and its site. Within a
/// workgroup, who is the local index. Between workgroups it is the invocation's number from 1, and there is no clock.
struct Stamps {
  uint32_t site_bits, local_bits;

  Stamps(size_t sites, uint32_t workgroup_size)
      : site_bits(static_cast<uint32_t>(std::bit_width(sites - 1))),
        local_bits(static_cast<uint32_t>(std::bit_width(workgroup_size - 1))) {}

  /// One bit is spare if there is nothing else, so that a limit above every clock exists.
  uint32_t clock_limit() const { return 1U << (32 - (std::max)(site_bits + local_bits, 1U)); }
  uint32_t local_mask() const { return (1U << local_bits) - 1; }
  uint32_t most_invocations() const { return ~0U >> site_bits; }

  Expr make(Expr clock, Expr local, Expr site) const { return (((clock << local_bits) | local) << site_bits) | site; }
  Expr site(Expr stamp) const { return stamp & ((1U << site_bits) - 1); }
  Expr local(Expr stamp) const { return (stamp >> site_bits) & local_mask(); }
  Expr clock(Expr stamp) const { return stamp >> (site_bits + local_bits); }
};

/// A variable that only grows: a number, or a set of bits.
struct Tally {
  Expr variable;
  bool is_set;
};

class Shadow {
 public:
  Shadow(ir::Builder& builder, ShadowPlan& shadow_plan)
      : b(builder),
        plan(shadow_plan),
        buffer_(builder, ir::word_buffer(builder, "shadow", shadow_plan.binding)),
        first_(variable("first_in_workgroup")),
        slot_(variable("slot")) {}

  ir::Builder& b;
  ShadowPlan& plan;

  Expr u32(uint32_t number) const { return {b, b.module.u32(number)}; }
  Expr boolean(bool truth) const { return {b, b.module.boolean(truth)}; }
  /// One for each invocation.
  Expr variable(std::string_view name, uint32_t initial = 0) const {
    return {b, b.global(ir::uint_type, spv::StorageClassPrivate, name, 0, u32(initial))};
  }
  Expr input(spv::BuiltIn which) const { return Expr(b, b.builtin_input(which, ir::uint_type)).load(); }
  Expr input3(spv::BuiltIn which) const {
    return Expr(b, b.builtin_input(which, b.module.vector(ir::uint_type, 3))).load();
  }

  // Invocations are numbered a workgroup at a time.
  Expr local() const { return input(spv::BuiltInLocalInvocationIndex); }
  Expr first_in_workgroup() const { return first_.load(); }
  Expr invocation() const { return first_in_workgroup() + local(); }

  /// A word that the host wrote.
  Expr given(Expr at) const { return word(at).load(); }
  Expr given(uint32_t at) const { return given(u32(at)); }
  // All the others are reached by atomics, which every invocation sees. Those that change a word give its old value.
  Expr load(Expr at) const { return update(spv::OpAtomicLoad, {word(at)}); }
  void store(Expr at, Expr value) const { ir::atomic(b, spv::OpAtomicStore, {word(at), value}); }
  Expr exchange(Expr at, Expr value) const { return update(spv::OpAtomicExchange, {word(at), value}); }
  Expr raise(Expr at, Expr value) const { return update(spv::OpAtomicUMax, {word(at), value}); }
  Expr set_bits(Expr at, Expr bits) const { return update(spv::OpAtomicOr, {word(at), bits}); }
  Expr count(Expr at) const { return update(spv::OpAtomicIAdd, {word(at), u32(1)}); }
  /// Stores the value if the word is 0.
  Expr claim(Expr at, Expr value) const { return update(spv::OpAtomicCompareExchange, {word(at), u32(0), value}); }

  void fence() const {
    ir::plain_barrier(b, spv::OpMemoryBarrier, spv::ScopeDevice, spv::MemorySemanticsUniformMemoryMask);
  }
  void barrier(Level level) const {
    fence();
    ir::plain_barrier(b, spv::OpControlBarrier, level == in_subgroup ? spv::ScopeSubgroup : spv::ScopeWorkgroup,
                      spv::MemorySemanticsUniformMemoryMask);
  }

  // These two merge tallies into a row of words, and back. They loop, since drivers compile each atomic slowly.
  void contribute(const std::vector<Tally>& tallies, Expr row) const {
    repeat(u32(static_cast<uint32_t>(tallies.size())), false, [&](Expr which) {
      Expr number = u32(0), bits = u32(0);
      for (uint32_t i = 0; i < tallies.size(); ++i) {
        Expr& chosen = tallies[i].is_set ? bits : number;
        chosen = choose(equal(which, i), tallies[i].variable.load(), chosen);
      }
      when(number > 0, [&] { raise(row + which, number); });
      when(bits > 0, [&] { set_bits(row + which, bits); });
    });
  }
  void collect(const std::vector<Tally>& tallies, Expr row) const {
    repeat(u32(static_cast<uint32_t>(tallies.size())), false, [&](Expr which) {
      const Expr word = load(row + which);
      for (uint32_t i = 0; i < tallies.size(); ++i) {
        const Expr own = tallies[i].variable.load(), found = choose(equal(which, i), word, u32(0));
        tallies[i].variable.store(tallies[i].is_set ? own | found : greatest(own, found));
      }
    });
  }

  /// Calls `body` with a count from 0, and the loop. Its own bound tells the index checks that it needs no watching.
  template <class Test, class Body>
  void repeat_while(Test&& goes_on, Body&& body) const {
    const Expr count = spill(u32(0));
    const ir::Loop loop = b.loop({spv::LoopControlDontUnrollMask});
    b.inside(loop.body, [&] {
      const Expr i = count.load();
      b.leave_unless(i < (1U << 30U), loop.body);
      b.leave_unless(goes_on(i), loop.body);
      count.store(i + 1);
      body(i, loop.body);
    });
  }

  /// Calls a function of uints that `record` writes on first use, given the parameters.
  template <class Key, class Record>
  Expr call(std::map<Key, ir::FunctionId>& known, const Key& key, std::string_view name, TypeId result,
            ir::Values arguments, Record&& record) const {
    ir::FunctionId& function = known[key];
    if (!function) {
      function = b.module.add_function(name, result, std::vector<TypeId>(arguments.size(), ir::uint_type));
      std::vector<Expr> parameters;
      for (uint32_t i = 0; i < arguments.size(); ++i) parameters.emplace_back(b, b.module[function].parameter(i));
      b.inside(b.module[function].body, [&] { record(parameters); });
    }
    return {b, b.call(function, arguments)};
  }

  /// Sets aside words in every slot, which start as zeros. Gives their offset, for in_slot.
  uint32_t reserve(uint64_t words) {
    plan.slot_words = std::max<uint64_t>(plan.slot_words, fixed_words) + words;
    if (plan.slot_words >= ShadowPlan::most_bytes) b.module.refuse("the shared memory is too large to sanitize");
    return static_cast<uint32_t>(plan.slot_words - words);
  }
  Expr in_slot(Expr offset) const { return slot_.load() + offset; }
  Expr in_slot(uint32_t offset) const { return in_slot(u32(offset)); }

  /// The first code of the kernel.
  void enter(uint32_t most_invocations) const {
    const Expr id = input3(spv::BuiltInWorkgroupId), counts = input3(spv::BuiltInNumWorkgroups);
    const Expr group = (id[2U] * counts[1U] + id[1U]) * counts[0U] + id[0U];
    first_.store(group * plan.workgroup_size);
    const Expr most_groups = u32(most_invocations / plan.workgroup_size);
    when(counts[0U] > most_groups / counts[1U] / counts[2U], [&] {
      ir::print(b, ir::own::OpFailure, "the sanitizer can tell apart only %u workgroups of this kernel", {most_groups});
    });
    if (plan.slot_words == 0) return;

    // The kernel may have filled shared memory, so the others learn of the slot by looking for their workgroup's name.
    const Expr name = group + 1;
    when(equal(local(), 0), [&] { find_slot(group, 64, [&](Expr at) { return equal(claim(at, name), 0); }); });
    barrier(in_workgroup);
    slot_.store(u32(0));
    find_slot(group, 1, [&](Expr at) { return equal(load(at), name); });
    when(equal(slot_.load(), 0), [&] {
      ir::print(b, ir::own::OpFailure, "more workgroups run at once than the sanitizer has room for", {});
      slot_.store(given(ShadowPlan::slots_start));
    });
    const auto words = static_cast<uint32_t>(plan.slot_words);
    repeat(divide_up(u32(words - 1), u32(plan.workgroup_size)), false,
           [&](Expr i) { store(in_slot(least(i * plan.workgroup_size + local() + 1, u32(words - 1))), u32(0)); });
    barrier(in_workgroup);
  }

  /// The last code of the kernel. The invocation that ends last runs `at_last`, and frees the slot.
  template <class Record>
  void leave(Record&& at_last) const {
    if (plan.slot_words == 0) return;
    fence();
    when(equal(count(in_slot(departures)), plan.workgroup_size - 1), [&] {
      fence();
      at_last();
      fence();
      store(in_slot(tenant), u32(0));
    });
  }

 private:
  enum SlotWord : uint8_t { tenant, departures, fixed_words };

  Expr word(Expr at) const {
    const Expr pointer = buffer_[0U][at.id()];
    b.module.edit(pointer).marks |= ir::mark_in_range;
    return pointer;
  }
  Expr update(spv::Op op, ir::Values arguments) const { return {b, ir::atomic(b, op, arguments)}; }

  template <class Test>
  void find_slot(Expr group, uint32_t rounds, Test&& is_it) const {
    const Expr slots = given(ShadowPlan::slot_count);
    repeat_while([&](Expr i) { return i < slots * rounds; },
                 [&](Expr i, ir::RegionId loop) {
                   const Expr at =
                       given(ShadowPlan::slots_start) + (group + i) % slots * static_cast<uint32_t>(plan.slot_words);
                   when(is_it(at), [&] {
                     slot_.store(at);
                     b.leave(loop);
                   });
                 });
  }

  Expr buffer_, first_, slot_;
};

}  // namespace spvdsl::detail::passes::sanitizer
