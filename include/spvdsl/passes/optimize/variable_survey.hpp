// The first half of promote_variables: which local variables of a function can become values, and which constructs
// store to them. A variable has one cell for its value, or one for each leaf if it is an array or a struct that is
// stored a part at a time.
#pragma once

#include <algorithm>

#include "spvdsl/ir/core/regions.hpp"

namespace spvdsl::detail::passes {

class VariableSurvey {
 public:
  struct Variable {
    ir::Value id;
    ir::RegionId region;
    /// How many constructs are around it.
    uint32_t depth = 0;
    bool stays = false;
    /// A phi can hold each of its leaves, and they are few.
    bool can_be_carried = false;
    bool is_carried = false;
    bool is_split = false;
  };
  /// What a pointer leads to.
  struct Target {
    /// 0 if it is no local variable or part of one.
    uint32_t variable = 0;
    uint32_t cell = 0;
  };

  VariableSurvey(const ir::Module& module, bool follows_stores)
      : module_(module),
        follows_stores_(follows_stores),
        targets_(module.value_count()),
        regions_(module.region_count()),
        leaves_(module.type_count()) {}

  /// Says whether any variable can be promoted.
  bool run(ir::RegionId function_body) {
    variables_.assign(1, {.stays = true});
    cells_.clear();
    stores_.assign(1, {});
    work_ = 0;
    survey(function_body);
    if (work_ > most_work) {
      for (Variable& each : variables_) each.stays = each.stays || each.is_carried;
    }
    return std::any_of(variables_.begin(), variables_.end(), [](const Variable& each) { return !each.stays; });
  }

  /// A value that is newer than the survey leads to no variable.
  Target target_of(ir::Value pointer) const {
    return pointer.index < targets_.size() ? targets_[pointer.index] : Target{};
  }
  const Variable& variable_of(ir::Value pointer) const { return variables_[target_of(pointer).variable]; }
  const Variable& variable_with(uint32_t cell) const { return variables_[cells_[cell].variable]; }
  uint32_t cell_count() const { return static_cast<uint32_t>(cells_.size()); }

  /// Calls `visit` with each cell that a construct stores to, of the promoted variables that are declared outside it.
  template <class Visit>
  void for_each_stored(ir::Value construct, Visit&& visit) const {
    for (uint32_t i = state_of(construct).last_store; i != 0; i = stores_[i].previous) {
      const uint32_t cell = stores_[i].cell;
      const Variable& variable = variable_with(cell);
      if (!variable.stays && (variable.is_split || cell == targets_[variable.id.index].cell)) visit(cell);
    }
  }

  static bool is_aggregate(const ir::Type& type) {
    return type.kind == ir::Kind::array || type.kind == ir::Kind::structure;
  }

 private:
  static constexpr uint32_t most_leaves = 64, too_many = most_leaves + 1;
  /// Phis grow with the product of a construct's exits and the cells that it stores to. Past this sum of them in a
  /// function, or past what one OpPhi can list, variables that need phis stay.
  static constexpr uint64_t most_work = 1U << 20U;
  static constexpr uint32_t most_exits = 32765;

  struct Cell {
    uint32_t variable = 0;
    /// How many constructs had been opened at the latest store to it.
    uint32_t stored_at = 0;
  };
  struct Store {
    uint32_t cell = 0, previous = 0;
  };
  /// All but `is_open` describe the construct whose first region this is.
  struct RegionState {
    bool is_open = false;
    uint32_t number = 0, exits = 0, store_count = 0, last_store = 0;
  };

  const RegionState& state_of(ir::Value construct) const { return regions_[module_.regions_of(construct)[0].index]; }

  /// Counts only as far as `too_many`.
  uint32_t leaves_of(ir::TypeId id) {
    const ir::Type type = module_[id];
    if (!is_aggregate(type)) return 1;
    if (leaves_[id.index] != 0) return leaves_[id.index];
    uint32_t count = type.length == 0 || type.length > most_leaves ? too_many : 0;
    for (uint32_t i = 0; i < type.length && count < too_many; ++i) count += leaves_of(module_.part_type(id, i));
    return leaves_[id.index] = static_cast<uint8_t>((std::min)(count, too_many));
  }

  ir::TypeId pointee(ir::Value pointer) const { return module_.type_of(pointer).element; }

  void declare(ir::Value id, ir::RegionId region) {
    constexpr unsigned never_carried = ir::holds_opaque | ir::holds_address | ir::holds_layout | ir::holds_sub_byte;
    const uint32_t leaves = leaves_of(pointee(id));
    const Variable variable{
        .id = id,
        .region = region,
        .depth = static_cast<uint32_t>(open_.size()),
        .stays = module_[id].marks != 0 || module_.details(id).decorations || module_.type_of(id).access != 0,
        .can_be_carried = leaves <= most_leaves && (module_[pointee(id)].contents & never_carried) == 0};
    targets_[id.index] = {static_cast<uint32_t>(variables_.size()), cell_count()};
    for (uint32_t i = variable.can_be_carried ? leaves : 1; i-- > 0;) cells_.push_back({targets_[id.index].variable});
    variables_.push_back(variable);
  }

  /// Says whether the index is a constant in range.
  bool follow_access(ir::Value id, ir::Value base) {
    const ir::Type whole = module_[pointee(base)];
    const int64_t index = module_.known(ir::input(module_, id, ir::Role::index)).value_or(-1);
    if (index < 0 || index >= whole.length) return false;
    Target& target = targets_[id.index] = targets_[base.index];
    if (!is_aggregate(whole) || !variables_[target.variable].can_be_carried) return true;
    for (uint32_t i = 0; i < index; ++i) target.cell += leaves_of(module_.part_type(pointee(base), i));
    return true;
  }

  /// Says whether the variable can still be promoted.
  bool follow_store(ir::Value pointer, Variable& variable) {
    const bool is_whole = pointer == variable.id;
    const bool is_within_construct = open_.size() > variable.depth;
    if (!variable.can_be_carried) return is_whole && !is_within_construct;
    if (!is_whole) {
      // Once lowered, these are arrays, and each insertion would copy one.
      const ir::Type parent = module_[pointee(ir::input(module_, pointer, ir::Role::pointer))];
      if (parent.is_long_vector() || parent.is_cooperative()) return false;
      variable.is_split = is_aggregate(module_[pointee(variable.id)]);
    }
    if (!is_within_construct) return true;
    variable.is_carried = true;
    const uint32_t first = targets_[pointer.index].cell;
    for (uint32_t i = leaves_of(pointee(pointer)); i-- > 0 && work_ <= most_work;)
      note_store(first + i, variable.depth);
    return true;
  }

  void note_store(uint32_t cell, uint32_t depth) {
    const uint32_t earlier = std::exchange(cells_[cell].stored_at, opened_);
    for (size_t i = open_.size(); i > depth && open_[i - 1]->number > earlier; --i, ++work_) {
      RegionState& construct = *open_[i - 1];
      stores_.push_back({cell, std::exchange(construct.last_store, static_cast<uint32_t>(stores_.size()))});
      ++construct.store_count;
    }
  }

  void follow_use(ir::Value id, spv::Op op, ir::Value pointer) {
    Variable& variable = variables_[targets_[pointer.index].variable];
    if (variable.stays) return;
    const bool is_understood = regions_[variable.region.index].is_open &&
                               ((op == spv::OpLoad && module_[id].marks == 0) ||
                                (op == spv::OpStore && follows_stores_ && follow_store(pointer, variable)) ||
                                (op == spv::OpAccessChain && follow_access(id, pointer)));
    variable.stays = !is_understood;
  }

  void survey_construct(ir::Value id) {
    RegionState& construct = regions_[module_.regions_of(id)[0].index];
    construct.number = ++opened_;
    open_.push_back(&construct);
    ir::for_each_region_end(module_, id, [&](ir::RegionId inner, ir::Value) {
      ++construct.exits;
      survey(inner);
    });
    open_.pop_back();
    work_ += uint64_t{construct.store_count} * (construct.exits + 1);
    if (construct.store_count != 0 && construct.exits > most_exits) work_ += most_work;
  }

  void survey(ir::RegionId region) {
    regions_[region.index].is_open = true;
    module_.for_each(region, [&](ir::Value id) {
      const spv::Op op = (module_[id].marks & ir::mark_opaque) != 0 ? spv::OpNop : module_[id].op();
      for (const ir::Operand each : module_.operand_list(id)) {
        if (each.is_value() && targets_[each.word].variable != 0) follow_use(id, op, each.value());
      }
      if (op == spv::OpVariable) declare(id, region);
      if (module_.type_id(id)) return;
      if (ir::is_construct(module_, id)) {
        survey_construct(id);
      } else if (ir::is_exit_or_test(module_, id) && !ir::is_yield(module_, id)) {
        ++regions_[ir::target_of(module_, id).index].exits;
      }
    });
    regions_[region.index].is_open = false;
  }

  const ir::Module& module_;
  bool follows_stores_;
  ir::Pool<Target> targets_;
  ir::Pool<RegionState> regions_;
  ir::Pool<uint8_t> leaves_;
  ir::Pool<Variable> variables_;
  ir::Pool<Cell> cells_;
  ir::Pool<Store> stores_;
  /// The constructs around the instruction that is being surveyed.
  ir::Pool<RegionState*> open_;
  uint32_t opened_ = 0;
  uint64_t work_ = 0;
};

}  // namespace spvdsl::detail::passes
