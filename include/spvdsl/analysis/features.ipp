// Finds the parts of a module that the emitter would write, and hands each to the rules in features/. No rule is here.
#include "spvdsl/analysis/features.hpp"

#include <utility>
#include <vector>

#include "spvdsl/analysis/features/requirements.hpp"
#include "spvdsl/ir/core/regions.hpp"

namespace spvdsl::detail::analysis {

class NeedFinder {
  using Role = ir::Role;
  using OperandKind = ir::Operand::Kind;

 public:
  NeedFinder(const ir::Module& module, const Target& target)
      : module_(module),
        needs_(module, target),
        type_seen_(module.type_count()),
        function_seen_(module.function_count()),
        value_seen_(module.value_count()),
        exits_(module.region_count()) {}

  Needs run() {
    visit_header();
    for (const ir::Value global : module_.globals) {
      needs_.place = module_.details(global).place;
      declare(global);
      visit_pending();
    }
    declare(module_.header.entry);
    for (size_t done = 0; done < functions_.size();) visit_function(functions_[done++]);
    for (ir::TypeId id{1}; id.index < module_.type_count(); ++id.index) {
      if (type_seen_[id.index] != 0) needs_.note_float_rules(id);
    }
    needs_.finish();
    return std::move(static_cast<Needs&>(needs_));
  }

  std::vector<DeadEnd> dead_ends;

 private:
  /// A value can be both declared and used in code. One that follows from a matrix's length is then computed there.
  enum Seen : uint8_t { seen_declared = 1, seen_in_code = 2 };

  bool is_new(ir::Value value, Seen how) {
    return (std::exchange(value_seen_[value.index], value_seen_[value.index] | how) & how) == 0;
  }

  // Types and constants wait on a stack, since they can nest deeper than recursion allows.
  void declare(ir::TypeId type) {
    if (type && std::exchange(type_seen_[type.index], 1) == 0) pending_.emplace_back(type);
  }
  void declare(ir::Value value) {
    if (is_new(value, seen_declared)) pending_.emplace_back(value);
  }
  void declare(ir::FunctionId function) {
    if (std::exchange(function_seen_[function.index], 1) == 0) functions_.push_back(function);
  }
  void declare_operand(ir::Operand operand) {
    if (operand.is_value()) declare(operand.value());
    if (operand.kind == OperandKind::type) declare(operand.type());
    if (operand.kind == OperandKind::function) declare(operand.function());
  }

  void visit_pending() {
    while (!pending_.empty()) {
      const ir::Operand next = pending_.back();
      pending_.pop_back();
      next.is_value() ? visit_declared(next.value()) : visit_type(next.type());
    }
  }

  void visit_header() {
    const ir::Header& header = module_.header;
    if (header.has_workgroups()) {
      needs_.note_workgroup_size();
      for (const ir::Value side : header.workgroup_size) {
        if (side && !module_.is_constant(side)) declare(side);
      }
    }
    for (const ir::ExecutionMode& mode : header.modes) {
      needs_.note_mode(mode);
      for (const ir::Operand operand : mode.operands) declare_operand(operand);
    }
    if (header.indexing_64bit) needs_.note_mode({spv::ExecutionModeShader64BitIndexingEXT});
  }

  void visit_type(ir::TypeId id) {
    const ir::Type type = module_[id];
    needs_.note_type(id);
    declare(type.element);
    if (type.extent) declare(type.extent);
    for (const ir::Operand operand : module_.operands(id)) declare_operand(operand);
    if (type.kind != ir::Kind::structure) return;
    for (const ir::Member& member : module_.declaration(id).members) {
      declare(member.type);
      visit_decorations(member.decorations);
    }
  }

  void visit_declared(ir::Value value) {
    needs_.note_declared(value);
    declare(module_.type_id(value));
    for (const ir::Operand operand : module_.operands(value)) declare_operand(operand);
    if (module_[value].op() == spv::OpCompositeConstructReplicateEXT) needs_.note_splat(value);
    if (!module_.is_constant(value)) visit_annotations(value);
  }

  void visit_decorations(ir::Decorations list) {
    for (; list; list = module_[list].next) {
      needs_.note_decoration(list);
      for (const ir::Operand operand : module_.operands(list)) declare_operand(operand);
    }
  }

  void visit_annotations(ir::Value value) {
    visit_decorations(module_.details(value).decorations);
    needs_.note_marks(value);
  }

  void visit_function(ir::FunctionId id) {
    const ir::Function function = module_[id];
    needs_.note_signature(id);
    declare(function.result);
    for (uint32_t i = 0; i < function.parameter_count; ++i) {
      declare(module_.type_id(function.parameter(i)));
      visit_annotations(function.parameter(i));
    }
    visit_region(function.body);
    visit_pending();
  }

  /// Returns whether control can reach the region's end.
  bool visit_region(ir::RegionId region) {
    for (ir::Value id = module_[region].first; id; id = module_[id].next) {
      // An access chain is written only where it is used.
      if (is_chain(id)) continue;
      needs_.place = module_.details(id).place;
      const bool goes_on = visit_statement(id);
      if (!pending_.empty()) visit_pending();
      if (goes_on) continue;
      if (ir::is_construct(module_, id)) note_dead_end(region, ir::last_of_construct(module_, id));
      return false;
    }
    return true;
  }

  void note_dead_end(ir::RegionId region, ir::Value last) {
    const ir::Value next = module_[last].next;
    if (next && !ir::operation_of(module_, next).has(ir::ends_region)) dead_ends.push_back({region, last});
  }

  /// Returns whether control can reach the next one.
  bool visit_statement(ir::Value id) {
    const spv::Op op = module_[id].op();
    switch (static_cast<uint32_t>(op)) {
      case spv::OpSelectionMerge: {
        use_operands(id);
        const auto [then, otherwise] = module_.regions_of(id);
        const bool then_goes_on = visit_region(then);
        return visit_region(otherwise) || then_goes_on;
      }
      case spv::OpLoopMerge: {
        use_operands(id);
        const auto [body, continuing] = module_.regions_of(id);
        if (visit_region(body) || is_taken(body, ir::exit_continue)) visit_region(continuing);
        return is_taken(body, ir::exit_break);
      }
      case spv::OpSwitch: return visit_switch(id);
      case spv::OpBranchConditional:
        if (module_.known(ir::input(module_, id, Role::condition)) != 1) visit_exit(id);
        return true;
      case spv::OpBranch: visit_exit(id); return ir::is_yield(module_, id);
      case ir::own::OpCounterNote: return true;
      case spv::OpVariable:
        use(id);
        use_operands(id);
        return true;
      default: visit_instruction(id); return !needs_.ends_block(op);
    }
  }

  void visit_exit(ir::Value id) {
    use_operands(id);
    exits_[ir::target_of(module_, id).index] |= 1U << ir::kind_of_exit(module_, id);
  }

  bool is_taken(ir::RegionId target, ir::Exit kind) const { return (exits_[target.index] & (1U << kind)) != 0; }

  bool visit_switch(ir::Value id) {
    const ir::RegionId cases = ir::operand(module_, id, Role::cases).region();
    use_operands(id);
    needs_.need_arithmetic(module_.type_of(ir::input(module_, id, Role::selector)).contents);
    bool has_default = false;
    bool last_goes_on = false;
    module_.for_each(cases, [&](ir::Value each) {
      has_default = has_default || ir::is_default_case(module_, each);
      last_goes_on = visit_region(ir::operand(module_, each, Role::body).region());
    });
    return last_goes_on || !has_default || is_taken(cases, ir::exit_break);
  }

  void visit_instruction(ir::Value id) {
    const ir::Instruction instruction = module_[id];
    const spv::Op op = instruction.op();
    const ir::OperandView operands = module_.operands(id);
    unsigned contents = module_[instruction.type].contents;
    declare(instruction.type);
    for (const ir::Operand operand : operands) {
      if (operand.is_value()) {
        contents |= module_.type_of(operand.value()).contents;
        use(operand.value());
      } else if (operand.kind == OperandKind::reads || operand.kind == OperandKind::writes) {
        needs_.note_memory_access(module_.type_of(operands.value(operand.word)));
      } else if (operand.kind == OperandKind::texel_access) {
        needs_.note_texel_access(static_cast<uint16_t>(operand.word));
      } else {
        declare_operand(operand);
      }
    }
    if ((op == spv::OpLoad || op == spv::OpStore) && (instruction.marks & ir::mark_opaque) == 0) {
      needs_.note_memory_access(module_.type_of(ir::input(module_, id, Role::pointer)));
    }
    if (op == spv::OpCompositeConstructReplicateEXT) needs_.note_splat(id);
    needs_.note_instruction(id, contents);
    if (instruction.type && (instruction.marks != 0 || module_.details(id).decorations)) visit_annotations(id);
    if (op == spv::OpFConvert) needs_.note_rounding(id);
  }

  bool is_chain(ir::Value id) const {
    return module_[id].op() == spv::OpAccessChain && (module_[id].marks & ir::mark_opaque) == 0;
  }

  void use_operands(ir::Value id) {
    for (const ir::Operand operand : module_.operands(id)) {
      if (operand.is_value()) use(operand.value());
    }
  }

  void use(ir::Value value) {
    if (is_new(value, seen_in_code)) visit_first_use(value);
  }

  void visit_first_use(ir::Value value) {
    const ir::Instruction instruction = module_[value];
    if ((instruction.marks & ir::mark_device_sized) != 0) {
      visit_instruction(value);
    } else if (instruction.phase != ir::Phase::run_time) {
      declare(value);
    } else if (is_chain(value)) {
      visit_chain(value);
    } else if (instruction.op() == spv::OpVariable) {
      needs_.note_local(value);
      declare(instruction.type);
      visit_annotations(value);
    }
  }

  /// A run of access chains is written as one, so only the last one's type is declared.
  void visit_chain(ir::Value pointer) {
    ir::Value root = pointer;
    ir::Value first_index;
    for (; is_chain(root); root = ir::input(module_, root, Role::pointer)) {
      first_index = ir::input(module_, root, Role::index);
      use(first_index);
    }
    use(root);
    needs_.note_access_chain(pointer, root, first_index);
    declare(module_.type_id(pointer));
    if (module_[pointer].marks != 0) visit_annotations(pointer);
  }

  const ir::Module& module_;
  Requirements needs_;
  std::vector<uint8_t> type_seen_, function_seen_, value_seen_;
  /// For a loop's body or a switch's cases: a bit for each kind of exit that can be reached.
  std::vector<uint8_t> exits_;
  std::vector<ir::Operand> pending_;
  std::vector<ir::FunctionId> functions_;
};

SPVDSL_INLINE Needs needs_of(const ir::Module& module, const Target& target) {
  return NeedFinder(module, target).run();
}

SPVDSL_INLINE std::vector<DeadEnd> dead_ends_of(const ir::Module& module, const Target& target) {
  NeedFinder finder(module, target);
  finder.run();
  return std::move(finder.dead_ends);
}

}  // namespace spvdsl::detail::analysis
