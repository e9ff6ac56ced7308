// One walk that knows the value in each cell. A store sets it and a load becomes it. Each way to the end of a construct
// notes the values of the cells that the construct stores to, and where they differ from those before it, a phi takes
// them. Structure says where control meets, so no dominance is computed.
#include <vector>

#include "spvdsl/ir/build/builder.hpp"
#include "spvdsl/passes/optimize/simplify.hpp"
#include "spvdsl/passes/optimize/variable_survey.hpp"

namespace spvdsl::detail::passes {

class VariablePromotion {
 public:
  VariablePromotion(ir::Module& module, bool follows_stores)
      : module_(module), b_(module), survey_(module, follows_stores) {}

  /// Without `MakesPhis`, a program that only traces does not compile the code for control flow.
  template <bool MakesPhis>
  void run(ir::RegionId body) {
    if (!survey_.run(body)) return;
    if (replacements_.empty()) {
      replacements_.resize(module_.value_count());
      if constexpr (MakesPhis) constructs_.resize(module_.region_count());
    }
    cells_.assign(survey_.cell_count(), {});
    if constexpr (MakesPhis) {
      stored_.clear();
      snapshots_.clear();
      arrivals_.clear();
      arrivals_.push_back({});
    }
    promote<MakesPhis>(body);
  }

 private:
  using Value = ir::Value;

  /// One way to a place where control meets.
  struct Arrival {
    /// The exit that takes it, or else the region that needs a yield to take it. Neither for a switch's own way.
    Value exit;
    ir::RegionId region;
    /// Where its values are in `snapshots_`.
    uint32_t values = 0;
    uint32_t previous = 0;
  };
  /// A construct that is being promoted.
  struct Construct {
    /// The cells that it stores to, in `stored_`.
    ir::Slice cells;
    /// The latest arrivals at its end, and at its next region.
    uint32_t at_end = 0, at_next = 0;
  };

  // Memory.

  ir::TypeId pointee(Value pointer) const { return module_.type_of(pointer).element; }
  Value base_of(Value chain) const { return ir::input(module_, chain, ir::Role::pointer); }
  uint32_t index_of(Value chain) const {
    return static_cast<uint32_t>(module_.bits_of(ir::input(module_, chain, ir::Role::index)));
  }
  bool is_promoted(Value pointer) const { return !survey_.variable_of(pointer).stays; }

  /// Whether it points to whole cells, and not into one.
  bool has_cells(Value pointer) const {
    const VariableSurvey::Variable& variable = survey_.variable_of(pointer);
    return pointer == variable.id ||
           (variable.is_split && VariableSurvey::is_aggregate(module_[pointee(base_of(pointer))]));
  }

  /// These two move `cell` past the leaves of the type.
  Value gather(ir::TypeId type, uint32_t& cell) {
    if (!VariableSurvey::is_aggregate(module_[type])) return cells_[cell++];
    ir::SmallList<ir::Operand> parts;
    for (uint32_t i = 0; i < module_[type].length; ++i) parts.push_back(gather(module_.part_type(type, i), cell));
    return b_.emit(spv::OpCompositeConstruct, type, parts);
  }
  /// No value leaves the cells undefined.
  void scatter(ir::TypeId type, Value value, uint32_t& cell) {
    if (!VariableSurvey::is_aggregate(module_[type])) {
      cells_[cell++] = value ? value : undefined(type);
      return;
    }
    for (uint32_t i = 0; i < module_[type].length; ++i)
      scatter(module_.part_type(type, i), value ? b_.extract(value, i) : value, cell);
  }

  Value undefined(ir::TypeId type) {
    const Value last = b_.cursor.after;
    return module_[last].op() == spv::OpUndef && module_.type_id(last) == type ? last : b_.emit(spv::OpUndef, type, {});
  }

  Value read(Value pointer) {
    if (!has_cells(pointer)) return b_.extract(read(base_of(pointer)), index_of(pointer));
    uint32_t cell = survey_.target_of(pointer).cell;
    return survey_.variable_of(pointer).is_split ? gather(pointee(pointer), cell) : cells_[cell];
  }

  void write(Value pointer, Value value) {
    if (!has_cells(pointer)) {
      const Value base = base_of(pointer);
      const Value whole = read(base);
      return write(base,
                   b_.emit(spv::OpCompositeInsert, pointee(base), {value, whole, ir::literal(index_of(pointer))}));
    }
    uint32_t cell = survey_.target_of(pointer).cell;
    if (survey_.variable_of(pointer).is_split) return scatter(pointee(pointer), value, cell);
    cells_[cell] = value ? value : undefined(pointee(pointer));
  }

  /// Does at the cursor what a variable, an access, a load or a store does, if it is promoted. Says whether it is.
  bool interpret(Value id) {
    const spv::Op op = module_[id].op();
    if (op == spv::OpAccessChain) return is_promoted(id);
    const ir::OperandView with = module_.operands(id);
    if ((module_[id].marks & ir::mark_opaque) != 0) return false;
    const Value pointer = op == spv::OpVariable ? id : ir::input(module_, id, ir::Role::pointer);
    if (!is_promoted(pointer)) return false;
    module_.place = module_.details(id).place;
    if (op == spv::OpLoad) {
      replacements_[id.index] = read(pointer);
    } else {
      write(pointer, with.empty() ? Value{} : with.value(with.size() - 1));
    }
    return true;
  }

  // Control flow.

  Value& cell_of(const Construct& construct, uint32_t i) { return cells_[stored_[construct.cells.first + i]]; }

  uint32_t snapshot(const Construct& construct) {
    const auto start = static_cast<uint32_t>(snapshots_.size());
    Value* const values = snapshots_.extend(construct.cells.size);
    for (uint32_t i = 0; i < construct.cells.size; ++i) values[i] = cell_of(construct, i);
    return start;
  }

  void restore(const Construct& construct, uint32_t values) {
    for (uint32_t i = 0; i < construct.cells.size; ++i) cell_of(construct, i) = snapshots_[values + i];
  }

  void arrive(uint32_t& latest, Value exit, ir::RegionId region, uint32_t values) {
    arrivals_.push_back({exit, region, values, std::exchange(latest, static_cast<uint32_t>(arrivals_.size()))});
  }

  void promote_and_arrive(ir::RegionId region, const Construct& construct, uint32_t& latest) {
    promote(region);
    if (ir::flows_on(module_, region)) arrive(latest, ir::yield_of(module_, region), region, snapshot(construct));
  }

  ir::Cursor behind_parameters(ir::RegionId region) const {
    const Value first = ir::first_parameter(module_, region);
    return {region, first ? ir::last_of_construct(module_, first) : first};
  }

  /// Adds the values of the cells in `changed_` to those that an arrival passes.
  void pass(const Arrival& arrival) {
    operands_.clear();
    if (arrival.exit) {
      for (const ir::Operand each : module_.operands(arrival.exit)) operands_.push_back(each);
    } else if (arrival.region) {
      operands_.push_back(arrival.region);
      operands_.push_back(ir::literal(ir::exit_yield));
    } else {
      return;
    }
    for (const uint32_t i : changed_) operands_.push_back(snapshots_[arrival.values + i]);
    if (arrival.exit) return module_.set_operands(arrival.exit, operands_);
    module_.insert(arrival.region, module_[arrival.region].last, module_.add(spv::OpBranch, {}, operands_));
  }

  /// Sets the cells to what they hold where the arrivals meet, with new phis at `at`. `before` are values visible
  /// there.
  void meet(const Construct& construct, uint32_t latest, uint32_t before, ir::Cursor at) {
    b_.cursor = at;
    changed_.clear();
    for (uint32_t i = 0; i < construct.cells.size; ++i) {
      const Value earlier = snapshots_[before + i];
      const Value one = latest != 0 ? snapshots_[arrivals_[latest].values + i] : earlier;
      bool needs_phi = one != earlier && !module_.is_static(one);
      for (uint32_t way = latest; way != 0 && !needs_phi; way = arrivals_[way].previous)
        needs_phi = snapshots_[arrivals_[way].values + i] != one;
      cell_of(construct, i) = needs_phi ? b_.phi(module_.type_id(earlier)) : one;
      if (needs_phi) changed_.push_back(i);
    }
    if (changed_.size() == 0) return;
    for (uint32_t way = latest; way != 0; way = arrivals_[way].previous) pass(arrivals_[way]);
  }

  void promote_branch(Value id, Construct& construct, uint32_t before) {
    for (const ir::RegionId arm : module_.regions_of(id)) {
      restore(construct, before);
      promote_and_arrive(arm, construct, construct.at_end);
    }
  }

  void promote_loop(Value id, Construct& construct, uint32_t before) {
    const auto [body, continuing] = module_.regions_of(id);
    b_.cursor = behind_parameters(body);
    for (uint32_t i = 0; i < construct.cells.size; ++i) {
      const Value phi = cell_of(construct, i) = b_.phi(module_.type_id(cell_of(construct, i)));
      module_.details(phi).name = module_.details(survey_.variable_with(stored_[construct.cells.first + i]).id).name;
    }
    const uint32_t carried = snapshot(construct);
    promote_and_arrive(body, construct, construct.at_next);
    module_.place = module_.details(id).place;
    meet(construct, construct.at_next, carried, behind_parameters(continuing));
    promote(continuing);
    changed_.clear();
    for (uint32_t i = 0; i < construct.cells.size; ++i) changed_.push_back(i);
    pass({id, {}, before});
    if (ir::flows_on(module_, continuing)) pass({ir::yield_of(module_, continuing), continuing, snapshot(construct)});
  }

  /// The switch lists its values a case at a time, so the new ones go in among those that it has.
  void promote_switch(Value id, Construct& construct, uint32_t before, ir::RegionId around) {
    const ir::OperandView old = module_.operands(id);
    std::vector<ir::Operand> operands;
    uint32_t copied = 0;
    const auto copy_old = [&](size_t count) {
      while (count-- > 0) operands.push_back(old[copied++]);
    };
    const auto enter = [&](uint32_t& latest, Value first_phi, ir::Cursor at) {
      copy_old(ir::phis_from(module_, first_phi).size());
      arrive(latest, {}, {}, before);
      module_.place = module_.details(id).place;
      meet(construct, std::exchange(latest, 0), before, at);
      for (const uint32_t i : changed_) operands.emplace_back(snapshots_[before + i]);
    };
    copy_old(ir::first_passed(module_, id));
    bool has_default = false;
    module_.for_each(module_.regions_of(id)[0], [&](Value label) {
      const ir::RegionId body = module_.regions_of(label)[0];
      has_default = has_default || ir::is_default_case(module_, label);
      enter(construct.at_next, ir::first_parameter(module_, body), behind_parameters(body));
      promote_and_arrive(body, construct, module_[label].next ? construct.at_next : construct.at_end);
    });
    const ir::Cursor end{around, ir::last_of_construct(module_, id)};
    has_default ? meet(construct, construct.at_end, before, end)
                : enter(construct.at_end, ir::first_result(module_, id), end);
    module_.set_operands(id, operands);
  }

  void promote_construct(Value id, ir::RegionId around) {
    Construct& construct = constructs_[module_.regions_of(id)[0].index];
    construct.cells.first = static_cast<uint32_t>(stored_.size());
    survey_.for_each_stored(id, [&](uint32_t cell) { stored_.push_back(cell); });
    construct.cells.size = static_cast<uint32_t>(stored_.size()) - construct.cells.first;
    if (construct.cells.size == 0)
      return ir::for_each_region_end(module_, id, [&](ir::RegionId inner, Value) { promote(inner); });
    const uint32_t before = snapshot(construct);
    module_.place = module_.details(id).place;
    if (module_[id].op() == spv::OpSwitch) return promote_switch(id, construct, before, around);
    module_[id].op() == spv::OpLoopMerge ? promote_loop(id, construct, before) : promote_branch(id, construct, before);
    module_.place = module_.details(id).place;
    meet(construct, construct.at_end, before, {around, ir::last_of_construct(module_, id)});
  }

  void note_exit(Value id) {
    Construct& left = constructs_[ir::target_of(module_, id).index];
    if (left.cells.size == 0 || ir::is_yield(module_, id)) return;
    arrive(ir::kind_of_exit(module_, id) == ir::exit_break ? left.at_end : left.at_next, id, {}, snapshot(left));
  }

  template <bool MakesPhis = true>
  void promote(ir::RegionId region) {
    Value after;
    for (Value id = module_[region].first; id; id = module_[id].next) {
      uint32_t position = 0;
      for (const ir::Operand each : module_.operand_list(id)) {
        if (each.is_value() && replacements_[each.word]) module_.set_operand(id, position, replacements_[each.word]);
        ++position;
      }
      switch (module_[id].op()) {
        case spv::OpVariable:
        case spv::OpAccessChain:
        case spv::OpLoad:
        case spv::OpStore:
          b_.cursor = {region, after};
          if (!interpret(id)) break;
          after = b_.cursor.after;
          module_.remove_following(region, after);
          continue;
        default: break;
      }
      after = id;
      if (module_.type_id(id)) continue;  // What has a result neither jumps nor owns a region.
      if constexpr (MakesPhis) {
        if (ir::is_construct(module_, id)) promote_construct(id, region);
        if (ir::is_exit_or_test(module_, id)) note_exit(id);
      } else {
        for (const ir::RegionId inner : module_.regions_of(id)) {
          if (inner) promote<false>(inner);
        }
      }
    }
  }

  ir::Module& module_;
  ir::Builder b_;
  VariableSurvey survey_;
  /// For each load that is gone, its value.
  ir::Pool<Value> replacements_;
  /// By the construct's first region.
  ir::Pool<Construct> constructs_;
  ir::Pool<Value> cells_;
  ir::Pool<uint32_t> stored_;
  ir::Pool<Value> snapshots_;
  ir::Pool<Arrival> arrivals_;
  /// Which of a construct's cells got phis at the latest meeting.
  ir::Pool<uint32_t> changed_;
  ir::Pool<ir::Operand> operands_;
};

template <bool MakesPhis>
void promote_in_every_function(ir::Module& module) {
  const ir::Place place = module.place;
  VariablePromotion promotion(module, MakesPhis);
  for (uint32_t i = 1; i < module.function_count(); ++i) promotion.run<MakesPhis>(module[ir::FunctionId{i}].body);
  module.place = place;
}

SPVDSL_INLINE void promote_variables(ir::Module& module) { promote_in_every_function<true>(module); }
SPVDSL_INLINE void promote_unchanged_variables(ir::Module& module) { promote_in_every_function<false>(module); }

}  // namespace spvdsl::detail::passes
