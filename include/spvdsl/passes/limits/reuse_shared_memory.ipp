// Lets shared variables that are never live together use the same memory.
//   before:  first[i], second[j]
//   after:   pool[i + offset of first], pool[j + offset of second]
// Arrays of one element type always share where the kernel's own barriers allow. Only if the kernel would not fit
// otherwise do different types share, and failing that it gains as few barriers as make it fit.
#include <algorithm>
#include <vector>

#include "spvdsl/ir/build/synchronization.hpp"
#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/passes/limits/grid_inputs.hpp"
#include "spvdsl/passes/limits/passes.hpp"
#include "spvdsl/passes/limits/shared_plan.hpp"

namespace spvdsl::detail::passes {

class SharedPooling : public Rewriter {
 public:
  SharedPooling(const ir::Module& source, const std::vector<analysis::SharedVariable>& variables,
                const SharedPlan& plan)
      : Rewriter(source), plan_(plan), seats_(source.value_count()), pools_(plan.pools.size()) {
    for (size_t i = 0; i < variables.size(); ++i) seats_[variables[i].variable.index] = &plan.seats[i];
  }

 private:
  const SharedPlan::Seat* seat_of(Value pointer) const { return seats_[ir::root_of(in, pointer).index]; }
  Sharing sharing_of(Value pointer) const {
    const SharedPlan::Seat* seat = seat_of(pointer);
    return seat != nullptr ? plan_.pools[seat->pool].sharing : Sharing::none;
  }

  Value rewrite(Value old) override {
    if (in[old].phase == ir::Phase::global) return sharing_of(old) == Sharing::none ? copy(old) : declare(old);
    for (const ir::Operand each : in.operands(old)) {
      if (!each.is_value() || in.type_of(each.value()).kind != ir::Kind::pointer) continue;
      switch (sharing_of(each.value())) {
        case Sharing::elements:
          if (in[each.value()].phase == ir::Phase::global) return element(old);
          break;
        case Sharing::words: return in_words(old);
        case Sharing::blocks: return in_block(old);
        case Sharing::none: break;
      }
    }
    return copy(old);
  }

  /// In a pool of words, an offset stands for each pointer.
  Value declare(Value old) {
    const SharedPlan::Seat& seat = *seat_of(old);
    const SharedPlan::Pool& pool = plan_.pools[seat.pool];
    const auto offset = static_cast<uint32_t>(seat.offset);
    if (pool.sharing == Sharing::blocks) {
      const TypeId laid = ir::lay_out(out, type(in.type_of(old).element), ir::Packing::std430);
      const TypeId block =
          out.structure({.members = {{laid, {}, offset}}, .is_block = true, .packing = ir::Packing::std430});
      return b.global(block, spv::StorageClassWorkgroup, in[in.details(old).name], in.type_of(old).access);
    }
    Value& array = pools_[seat.pool];
    if (!array) {
      const TypeId element = pool.sharing == Sharing::words ? ir::uint_type : type(pool.element);
      array = b.global(out.array(element, static_cast<uint32_t>(pool.length)), spv::StorageClassWorkgroup, "pool",
                       pool.access);
    }
    return pool.sharing == Sharing::words ? out.u32(offset) : array;
  }

  Value element(Value old) {
    const Value array = ir::input(in, old, Role::pointer);
    return b.access(value(array), operand(old, Role::index) + seat_of(array)->offset);
  }

  Value in_block(Value old) {
    ir::SmallList<ir::Operand> with = operands(in.operands(old));
    for (uint32_t i = 0; i < with.size(); ++i) {
      const ir::Operand given = in.operands(old)[i];
      if (given.is_value() && seats_[given.word] != nullptr) with[i] = b.access(with[i].value(), 0U);
    }
    // The builder converts between a laid type and its plain twin.
    switch (in[old].op()) {
      case spv::OpAccessChain: return b.access(with[0].value(), with[1].value());
      case spv::OpLoad: return b.load(with[0].value());
      case spv::OpStore: b.store(with[0].value(), with[1].value()); return {};
      default: return copy_as(old, in[old].op(), type(in.type_id(old)), with);
    }
  }

  /// How many words of a composite of `in` lie before one of its parts.
  Expr words_before(TypeId whole, Expr index) {
    if (in[whole].kind != ir::Kind::structure) return index.to(ir::uint_type) * packed_words(in, in[whole].element);
    uint64_t words = 0;
    for (uint32_t i = 0; i < *index.known(); ++i) words += packed_words(in, in.part_type(whole, i));
    return u32(static_cast<uint32_t>(words));
  }

  Value in_words(Value old) {
    const Value pointer = ir::input(in, old, Role::pointer);
    const TypeId pointee = in.type_of(pointer).element;
    const Expr pool = expr(pools_[seat_of(pointer)->pool]);
    const Expr offset = value(pointer);
    switch (in[old].op()) {
      case spv::OpAccessChain: return offset + words_before(pointee, operand(old, Role::index));
      case spv::OpLoad: return load_words(pool, offset, pointee);
      case spv::OpStore: store_words(pool, offset, pointee, operand(old, Role::stored)); return {};
      default: break;
    }
    // An atomic's opcode says whether it is signed, whatever its type.
    ir::SmallList<ir::Operand> with = operands(in.operands(old));
    with[0] = pool[offset.id()].id();
    for (size_t i = with.size() - ir::count_of_atomic_values(in[old].op()); i < with.size(); ++i)
      with[i] = b.bitcast(with[i].value(), ir::uint_type);
    const Value result = copy_as(old, in[old].op(), in.type_id(old) ? ir::uint_type : TypeId{}, with);
    return in.type_id(old) ? b.bitcast(result, type(pointee)) : Value{};
  }

  Value load_words(Expr pool, Expr offset, TypeId old_type) {
    const ir::Type loaded = in[old_type];
    if (loaded.is_scalar()) {
      const Expr low = pool[offset.id()].load();
      if (loaded.of_bools()) return low > 0;
      if (loaded.bits == 32) return b.bitcast(low, type(old_type));
      const Expr high = pool[(offset + 1).id()].load();
      return b.bitcast(b.construct(out.vector(ir::uint_type, 2), {low, high}), type(old_type));
    }
    ir::SmallList<Value> parts;
    for (uint32_t i = 0; i < loaded.length; ++i)
      parts.push_back(load_words(pool, offset + words_before(old_type, u32(i)), in.part_type(old_type, i)));
    return b.construct(type(old_type), parts);
  }

  void store_words(Expr pool, Expr offset, TypeId old_type, Expr stored) {
    const ir::Type whole = in[old_type];
    if (!whole.is_scalar()) {
      for (uint32_t i = 0; i < whole.length; ++i) {
        const Expr part = stored[i];
        store_words(pool, offset + words_before(old_type, u32(i)), in.part_type(old_type, i), part);
      }
    } else if (whole.bits == 64) {
      const Expr halves = expr(b.bitcast(stored, out.vector(ir::uint_type, 2)));
      for (uint32_t i = 0; i < 2; ++i) store_words(pool, offset + i, ir::uint_type, halves[i]);
    } else {
      const Expr word = whole.of_bools() ? stored.to(ir::uint_type) : stored.as(ir::uint_type);
      pool[offset.id()].store(word);
    }
  }

  const SharedPlan& plan_;
  std::vector<const SharedPlan::Seat*> seats_;
  std::vector<Value> pools_;
};

/// The best way that the target has to overlap variables of different types.
inline Sharing sharing_across_types(const ir::Module& module, const std::vector<analysis::SharedVariable>& variables,
                                    const Target& target) {
  Features needs{Feature::workgroup_explicit_layout};
  for (const analysis::SharedVariable& each : variables) {
    if (each.is_pinned) return Sharing::words;
    const unsigned contents = module[module.type_of(each.variable).element].contents;
    if ((contents & (ir::holds_int8 | ir::holds_small_float)) != 0) needs.add(Feature::workgroup_explicit_layout_8bit);
    if ((contents & (ir::holds_int16 | ir::holds_half | ir::holds_small_float)) != 0)
      needs.add(Feature::workgroup_explicit_layout_16bit);
  }
  return target.spirv_minor >= 4 && (needs - target.features).empty() ? Sharing::blocks : Sharing::words;
}

SPVDSL_INLINE bool may_reuse_shared_memory(const ir::Module& module) {
  // Placing them takes time that grows with the square of their number.
  constexpr size_t most_variables = 4096;
  size_t count = 0;
  for (const Value global : module.globals) {
    if (!is_global_in(module, global, spv::StorageClassWorkgroup)) continue;
    const TypeId type = module.type_of(global).element;
    if ((module[type].contents & (ir::holds_layout | ir::holds_specialized_size)) != 0) return false;
    if (module[type].kind == ir::Kind::structure && module.declaration(type).is_block) return false;
    ++count;
  }
  return count >= 2 && count <= most_variables;
}

SPVDSL_INLINE void reuse_shared_memory(ir::Module& module, const Target& target, uint32_t room) {
  const analysis::SharedLifetimes lifetimes(module);
  const SharedPlanner planner(module, lifetimes.variables());
  const Sharing across_types = sharing_across_types(module, lifetimes.variables(), target);
  const auto plan_with = [&](const std::vector<ir::Cursor>& barriers) {
    const analysis::BitRows clashes = lifetimes.clashes(barriers);
    SharedPlan plain = planner.plan(Sharing::elements, clashes);
    if (plain.bytes <= room) return plain;
    SharedPlan mixed = planner.plan(across_types, clashes);
    return mixed.bytes < plain.bytes ? mixed : plain;
  };

  std::vector<ir::Cursor> barriers;
  SharedPlan plan = plan_with(barriers);
  if (plan.bytes > room) {
    barriers = lifetimes.places_for_barriers();
    plan = plan_with(barriers);
    // Later places go first, so a barrier before a loop is kept rather than one in it.
    const size_t variables = lifetimes.variables().size();
    size_t tries = (size_t{1} << 24U) / (variables * variables);
    for (size_t i = barriers.size(); i-- > 0 && plan.bytes <= room && tries-- > 0;) {
      std::vector<ir::Cursor> fewer = barriers;
      fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(i));
      if (SharedPlan other = plan_with(fewer); other.bytes <= room) {
        barriers = std::move(fewer);
        plan = std::move(other);
      }
    }
  }
  const auto is_shared = [](const SharedPlan::Pool& pool) { return pool.sharing != Sharing::none; };
  if (plan.bytes > INT32_MAX || std::none_of(plan.pools.begin(), plan.pools.end(), is_shared)) return;

  ir::Builder b(module);
  for (const ir::Cursor& place : barriers) {
    b.cursor = place;
    ir::plain_barrier(b, spv::OpControlBarrier, spv::ScopeWorkgroup, spv::MemorySemanticsWorkgroupMemoryMask);
  }
  module = SharedPooling(module, lifetimes.variables(), plan).run();
}

}  // namespace spvdsl::detail::passes
