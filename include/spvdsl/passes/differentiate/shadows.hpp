// The memory that holds the derivatives of memory. A local or shared variable gets a shadow of its own shape, and a
// resource has the buffer that it is paired with.
#pragma once

#include <map>

#include "spvdsl/passes/differentiate/activity.hpp"
#include "spvdsl/passes/differentiate/ownership.hpp"

namespace spvdsl::detail::passes::gradients {

/// A place in a shadow, and the root that it shadows.
struct ShadowPlace {
  Expr pointer;
  Value root;

  ShadowPlace operator[](Expr index) const { return {pointer[index], root}; }
};

/// A matrix and its derivative may deal out their elements differently, unless they have one type.
inline void require_matching_elements(Numbers& numbers, const ir::Module& module, TypeId indexed, Value by) {
  if (module[indexed].kind == ir::Kind::coop_matrix && numbers.wide(indexed) != indexed)
    refuse(module, by, "an element of " + module.name_of(indexed) + "; use per_element, or a float accumulator");
}

class Shadows {
 public:
  /// Gives a value of the source, as the code that is being recorded can see it.
  using Primal = std::function<Expr(Value)>;

  /// Records, at the cursor, what sets the shadows up.
  Shadows(ir::Builder& builder, const Scope& scope, const Outline& outline, const Activity& activity, Numbers& numbers,
          Teamwork& team)
      : b_(builder), module_(builder.module), scope_(scope), outline_(outline), numbers_(numbers) {
    const Owners owners(module_, outline);
    std::vector<Value> shared;
    for (const Value id : outline.inside()) {
      for (const std::vector<Value>* roots : {&outline[id].reads, &outline[id].writes}) {
        for (const Value root : *roots) {
          if (!activity.is_active(root) || memory_.contains(root.index)) continue;
          Memory& memory = memory_[root.index] = {.first_use = id, .ownership = owners.of(root)};
          if (is_private(module_, root)) {
            memory.shadow = spill(numbers.zero(module_.type_of(root).element));
          } else if (is_shared(module_, root)) {
            memory.shadow = b_.global(numbers.wide(module_.type_of(root).element), spv::StorageClassWorkgroup, {});
            shared.push_back(root);
          } else {
            has_buffers_ = true;
            if (scope.mode == Mode::learn) memory.ownership = Ownership::none;
          }
        }
      }
    }
    has_shared_ = !shared.empty();
    if (has_shared_) clear_shared(shared, team);
    if (scope.mode == Mode::learn) read_loss_scales();
  }

  /// What a loss's adjoint starts as: the least scale that its parameters ask for.
  Expr loss_scale() const { return loss_scale_; }
  /// Whether that scale keeps adjoints within the range of a half.
  bool is_scaled() const { return is_scaled_; }
  bool has_shared() const { return has_shared_; }
  bool has_buffers() const { return has_buffers_; }

  /// `by` is the instruction to blame.
  ShadowPlace place_of(Value pointer, Value by, const Primal& primal) {
    return {mirrored(pointer, by, primal), outline_.root_of(pointer)};
  }

  /// The derivative of a tensor is a buffer of its packed elements.
  ShadowPlace elements_of(Value tensor, Value by) {
    return {variable_for(analysis::origin_of(module_, tensor), by)[0U], outline_.root_of(tensor)};
  }

  /// What is added to a learned buffer's gradient has that buffer's loss scale, whatever the loss's is.
  Expr rescaled(Value root, Expr adjoint) {
    const Value factor = memory_.at(root.index).factor;
    return factor ? adjoint * adjoint.with(factor) : adjoint;
  }

  Expr read(ShadowPlace from) {
    if (is_plain(from)) return from.pointer.load();
    return by_parts(from.pointer, {}, false, [](Expr part, Expr) { return part.load(); });
  }

  void write(ShadowPlace to, Expr value) {
    if (is_plain(to)) return to.pointer.store(value);
    by_parts(to.pointer, value, false, [](Expr part, Expr given) {
      part.store(given);
      return given;
    });
  }

  void add(ShadowPlace to, Expr adjoint) {
    update(to, adjoint, [&](Expr part, Expr given, bool is_alone) {
      given = rescaled(to.root, given);
      if (is_alone) {
        part.store(part.load() + given);
      } else {
        ir::atomic(b_, spv::OpAtomicFAddEXT, {part, given});
      }
      return given;
    });
  }

  void clear(ShadowPlace place) {
    if (memory_.at(place.root.index).ownership != Ownership::certain) {
      take(place);
    } else {
      place.pointer.store(b_.zero(place.pointer.type().element));
    }
  }

  /// Gives what is there, and leaves zero. Of several invocations that stored one value to one place, one gets it.
  Expr take(ShadowPlace from) {
    return update(from, {}, [&](Expr part, Expr, bool is_alone) {
      const Value zero = b_.zero(module_.plain(part.type().element));
      if (!is_alone) return part.with(ir::atomic(b_, spv::OpAtomicExchange, {part, zero}));
      const Expr found = part.load();
      part.store(zero);
      return found;
    });
  }

 private:
  struct Memory {
    Value first_use;
    Ownership ownership = Ownership::none;
    /// None for a resource.
    Value shadow{};
    Value factor{};
  };
  /// Takes a pointer, and the matching part of a value.
  using Leaf = std::function<Expr(Expr, Expr)>;

  void clear_shared(const std::vector<Value>& roots, Teamwork& team) {
    if (!team.all_reach(scope_.begin) && team.joins_within({}) < Across::workgroup) {
      refuse(module_, memory_.at(roots[0].index).first_use,
             "shared memory here: the whole workgroup must reach " + line_of(module_, scope_.begin) + " together");
    }
    // An earlier run of the scope may still be at work in them.
    if (!scope_.is_whole_kernel) team.wait();
    for (const Value root : roots) team.clear(memory_.at(root.index).shadow);
    team.wait();
  }

  void read_loss_scales() {
    loss_scale_ = {b_, module_.number(ir::float_type, 1)};
    std::map<uint32_t, Expr> scales;
    for (const Pairing& each : scope_.pairings) {
      const Value root = outline_.root_of(each.values);
      if (!memory_.contains(root.index) || root != each.values) continue;
      const Expr scale = scales[root.index] = Expr(b_, each.scale)[0U][0U].load();
      if ((module_[module_.type_of(root).element].contents & ir::holds_half) == 0) continue;
      loss_scale_ = std::exchange(is_scaled_, true) ? least(loss_scale_, scale) : scale;
    }
    for (const auto& [root, scale] : scales) {
      if (is_scaled_ && scale.id() != loss_scale_.id()) memory_.at(root).factor = scale / loss_scale_;
    }
  }

  Expr variable_for(Value variable, Value by) {
    const Value root = variable ? outline_.root_of(variable) : variable;
    if (const Value shadow = memory_.contains(root.index) ? memory_.at(root.index).shadow : Value{}) {
      if (root != variable) refuse(module_, by, "shared blocks that overlap");
      return {b_, shadow};
    }
    const auto paired = std::ranges::find(scope_.pairings, variable, &Pairing::values);
    if (paired == scope_.pairings.end() || paired->member) {
      refuse(module_, by,
             "this access: a derivative passes through the memory, which has no buffer for one. Keep the value in a "
             "variable or in shared memory, or give the kernel's adjoint a Dual for it");
    }
    if (!paired->derivative) refuse(module_, by, "a buffer that is reinterpreted as numbers of another type");
    return {b_, paired->derivative};
  }

  Expr mirrored(Value pointer, Value by, const Primal& primal) {
    if (module_[pointer].op() != spv::OpAccessChain)
      return variable_for(module_[pointer].op() == spv::OpVariable ? pointer : Value{}, by);
    const Value base = ir::input(module_, pointer, Role::pointer);
    if (const Pairing* pushed = outline_.pushed_pairing(pointer); pushed != nullptr && base == pushed->values)
      return Expr(b_, pushed->derivative)[0U];
    const TypeId whole = module_.type_of(base).element;
    require_matching_elements(numbers_, module_, whole, by);
    const Expr outer = mirrored(base, by, primal);
    const Expr made = outer[primal(ir::input(module_, pointer, Role::index)).id()];
    module_.edit(made).marks |= module_[pointer].marks & ir::mark_in_range;
    return made;
  }

  /// A buffer's integers belong to the user, so only other shadows move whole.
  bool is_plain(const ShadowPlace& place) const { return static_cast<bool>(memory_.at(place.root.index).shadow); }

  /// Applies `leaf` to each vector of floats, or to each float, and gives what it makes of them. `value` may be none.
  Expr by_parts(Expr pointer, Expr value, bool to_scalars, const Leaf& leaf) {
    const TypeId id = module_.plain(pointer.type().element);
    const ir::Type type = module_[id];
    if (!holds_floats(module_, id)) return {b_, b_.zero(id)};
    if (type.is_scalar() || (!is_aggregate(type) && !to_scalars)) return leaf(pointer, value);
    if (type.kind != ir::Kind::structure && !Numbers::is_short(type, Numbers::longest_unrolled_array)) {
      const Expr parts = value.id() ? spill(value) : local(b_, id);
      repeat(numbers_.count_of_parts(id), false, [&](Expr i) {
        const Expr given = value.id() ? parts[i].load() : value;
        const auto visit = [&] { return by_parts(pointer[i], given, to_scalars, leaf); };
        if (!value.id()) return parts[i].store(visit());
        // Only atomic additions take scalars, and the adjoint of a long array is often sparse.
        when(
            to_scalars ? ~given.with(b_.all_equal(given, b_.zero(given.type_id()))) : given.with(module_.boolean(true)),
            visit);
      });
      return value.id() ? value : parts.load();
    }
    ir::SmallList<Value> parts;
    for (uint32_t i = 0; i < type.length; ++i) {
      const Expr given = value.id() ? value[i] : value;
      parts.push_back(by_parts(pointer[i], given, to_scalars, leaf));
    }
    return {b_, b_.construct(id, parts)};
  }

  /// `change` is told whether this invocation has the place to itself. If not, it gets one float at a time.
  Expr update(const ShadowPlace& place, Expr value, const std::function<Expr(Expr, Expr, bool)>& change) {
    const auto with = [&](bool is_alone) {
      return by_parts(place.pointer, value, !is_alone,
                      [&](Expr part, Expr given) { return change(part, given, is_alone); });
    };
    const Ownership ownership = memory_.at(place.root.index).ownership;
    if (ownership != Ownership::in_one_row) return with(ownership == Ownership::certain);
    const Expr groups = built_in(b_, spv::BuiltInNumWorkgroups, module_.vector(ir::uint_type, 3));
    const Expr result = local(b_, module_.plain(place.pointer.type().element));
    const Expr rows = groups[1U];
    const ir::Branch branch = b_.branch(equal(rows | groups[2U], 1));
    b_.inside(branch.then, [&] { result.store(with(true)); });
    b_.inside(branch.otherwise, [&] { result.store(with(false)); });
    return result.load();
  }

  ir::Builder& b_;
  ir::Module& module_;
  const Scope& scope_;
  const Outline& outline_;
  Numbers& numbers_;
  std::map<uint32_t, Memory> memory_;
  Expr loss_scale_;
  bool is_scaled_ = false, has_shared_ = false, has_buffers_ = false;
};

}  // namespace spvdsl::detail::passes::gradients
