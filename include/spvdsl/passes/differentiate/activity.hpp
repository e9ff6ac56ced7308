// Which values and which memory have a derivative that matters: they depend on an input, and an output depends on them.
//
// A float's bits are followed through integers too. Bits that become a float again would lose their derivative, and so
// are refused.
#pragma once

#include "spvdsl/passes/differentiate/numbers.hpp"
#include "spvdsl/passes/differentiate/outline.hpp"

namespace spvdsl::detail::passes::gradients {

/// GLSLstd450Bad for any other instruction.
inline GLSLstd450 extended_op(const ir::Module& module, Value id) {
  if (ir::operation_of(module, id).op() != spv::OpExtInst) return GLSLstd450Bad;
  return static_cast<GLSLstd450>(ir::operand(module, id, Role::instruction).word);
}

class Activity {
 public:
  Activity(const ir::Module& module, const Scope& scope, const Outline& outline)
      : module_(module), scope_(scope), outline_(outline) {
    for (const Value id : outline.all()) add_flows(id);
    std::vector<Node> inputs, outputs;
    for (const Pairing& each : scope.pairings) {
      inputs.push_back(floats(each.member ? each.derivative : outline.root_of(each.values)));
      // A load of all the push constants at once reads this one too.
      for (const Value id : each.member ? outline.inside() : std::span<const Value>()) {
        if (module[id].op() == spv::OpLoad && ir::input(module, id, Role::pointer) == each.values)
          flows_.push_back({inputs.back(), floats(id), id});
      }
    }
    if (scope.is_whole_kernel) outputs = inputs;
    for (const Value id : outline.inside()) {
      if (module[id].op() == OpInput) inputs.push_back(floats(id));
    }
    if (!module.operands(scope.end).empty()) outputs.push_back(floats(module.operands(scope.end).value(0)));

    const auto is_in_scope = [&](const Flow& flow) { return outline.is_inside(flow.by); };
    varied_ = reached(inputs, true, is_in_scope);
    useful_ = reached(outputs, false, is_in_scope);
    if (scope.mode == Mode::learn) {
      refuse_earlier_reads(inputs, outputs);
      refuse_memory_of_earlier_passes();
    }
    refuse_floats_from_bits();
    refuse_what_rules_miss(outputs);
  }

  /// Of a value, or of a root.
  bool is_active(Value id) const { return floats(id) < varied_.size() && varied_[floats(id)] && useful_[floats(id)]; }

  /// Whether the instruction has a part in the derivative.
  bool takes_part(Value id) const {
    if (module_[id].op() != spv::OpVariable && is_active(id)) return true;
    return std::ranges::any_of(outline_[id].writes, [&](Value root) { return is_active(root); });
  }

 private:
  /// Each value and root has two: one for its floats, and one for the bits of floats that its integers hold.
  using Node = uint32_t;
  static Node floats(Value id) { return 2 * id.index; }
  static Node bits(Value id) { return (2 * id.index) + 1; }

  struct Flow {
    Node from, to;
    Value by;
    /// From what a user's rule gave.
    bool is_of_rule = false;
  };

  bool has_floats(Value id) const { return holds_floats(module_, module_.type_id(id)); }
  bool has_integers(Value id) const { return holds(module_, module_.type_id(id), ir::Kind::integer); }

  Value argument(Value call, uint32_t i) const { return ir::operands_from(module_, call, Role::arguments).value(i); }

  bool is_flat(Value id) const {
    const GLSLstd450 op = extended_op(module_, id);
    return op == GLSLstd450Floor || op == GLSLstd450Ceil || op == GLSLstd450Trunc || op == GLSLstd450Round ||
           op == GLSLstd450RoundEven || op == GLSLstd450FSign || op == GLSLstd450Step;
  }

  /// Whether it turns floats into bits, or bits into floats. Bits that are converted by value still follow their float.
  bool reinterprets(Value id) const {
    const GLSLstd450 op = extended_op(module_, id);
    return module_[id].op() == spv::OpBitcast || module_[id].op() == newer::OpBitcastExtract ||
           module_[id].op() == spv::OpConvertSToF || module_[id].op() == spv::OpConvertUToF ||
           (op >= GLSLstd450PackSnorm4x8 && op <= GLSLstd450UnpackDouble2x32);
  }

  /// Whether it loads or stores through a view of a buffer as integers.
  bool sees_integers(Value id) const {
    const spv::Op op = ir::operation_of(module_, id).op();
    if (op != spv::OpLoad && op != spv::OpStore) return false;
    const ir::Type whole = module_.type_of(ir::root_of(module_, ir::input(module_, id, Role::pointer)));
    return (whole.storage == spv::StorageClassStorageBuffer || whole.storage == spv::StorageClassWorkgroup) &&
           !holds_floats(module_, whole.element);
  }

  static bool only_chooses(Role role) {
    return role == Role::index || role == Role::lane || role == Role::offset || role == Role::bias_offset ||
           role == Role::stride || role == Role::coordinates || role == Role::length;
  }

  void add_copy(Value from, Value to, bool is_of_rule = false) {
    if (has_floats(to)) flows_.push_back({floats(from), floats(to), to, is_of_rule});
    if (has_integers(to)) flows_.push_back({bits(from), bits(to), to, is_of_rule});
  }

  void add_flows(Value id) {
    const Outline::Spot& spot = outline_[id];
    const ir::Operation& row = ir::operation_of(module_, id);
    const std::string_view callee = callee_name(module_, id);
    for (const Outline::Incoming& each : spot.incoming) add_copy(each.value, id);
    if (is_surrogate(callee)) return add_copy(argument(id, 1), id, callee == rule_result_name);
    if (module_[id].op() == OpInput) return add_copy(module_.operands(id).value(0), id);
    if (callee == detach_name || callee == rule_input_name || is_flat(id)) return;
    if (row.group == ir::Group::control && row.op() != spv::OpFunctionCall) return;

    std::vector<Node> sources, targets;
    const ir::OperandView operands = module_.operands(id);
    for (uint32_t i = 0; i < operands.size(); ++i) {
      if (!operands[i].is_value() || module_.is_static(operands.value(i))) continue;
      if (has_floats(operands.value(i))) sources.push_back(floats(operands.value(i)));
      if (has_integers(operands.value(i)) && !only_chooses(row.rule_at(i).role))
        sources.push_back(bits(operands.value(i)));
    }
    for (const Value root : spot.reads) sources.insert(sources.end(), {floats(root), bits(root)});
    if (has_floats(id)) targets.push_back(floats(id));
    if (has_integers(id)) targets.push_back(bits(id));
    for (const Value root : spot.writes) targets.insert(targets.end(), {floats(root), bits(root)});
    const bool crosses = reinterprets(id) || sees_integers(id);
    for (const Node from : sources) {
      for (const Node to : targets) {
        if (crosses || from % 2 == to % 2) flows_.push_back({from, to, id});
      }
    }
  }

  template <class Counts>
  std::vector<bool> reached(std::vector<Node> waiting, bool forwards, const Counts& counts) const {
    std::vector<std::vector<Node>> next(size_t{2} * module_.value_count());
    for (const Flow& flow : flows_) {
      if (counts(flow)) next[forwards ? flow.from : flow.to].push_back(forwards ? flow.to : flow.from);
    }
    std::vector<bool> seen(next.size());
    while (!waiting.empty()) {
      const Node node = waiting.back();
      waiting.pop_back();
      if (seen[node]) continue;
      seen[node] = true;
      waiting.insert(waiting.end(), next[node].begin(), next[node].end());
    }
    return seen;
  }

  void refuse_earlier_reads(const std::vector<Node>& inputs, const std::vector<Node>& outputs) const {
    Value outermost = scope_.end;
    for (Value around = outermost; around; around = outline_[around].parent) {
      if (module_[around].op() == spv::OpLoopMerge) outermost = around;
    }
    const auto may_come_first = [&](const Flow& flow) { return outline_[flow.by].order <= outline_[outermost].last; };
    const std::vector<bool> varied = reached(inputs, true, may_come_first);
    const std::vector<bool> useful = reached(outputs, false, may_come_first);
    for (const Flow& flow : flows_) {
      if (!may_come_first(flow) || outline_.is_inside(flow.by) || !varied[flow.from] || !useful[flow.to]) continue;
      refuse(module_, flow.by,
             "this value: it depends on learned parameters, and the loss at " + line_of(module_, scope_.end) +
                 " on it, but it is computed outside backward(). Move it inside, or detach it");
    }
  }

  /// For a loss in a loop that reads an array before it writes it, and so gets what its last pass left there.
  void refuse_memory_of_earlier_passes() const {
    Value loop = outline_[scope_.begin].parent;
    while (loop && !outline_.repeats(loop)) loop = outline_[loop].parent;
    if (!loop) return;
    std::vector<Value> seen;
    for (const Value id : outline_.inside()) {
      for (const Value root : outline_[id].reads) {
        if (!is_active(id) || !is_active(root) || outline_.is_inside(root, loop) || has(seen, root)) continue;
        seen.push_back(root);
        Value whole = id;
        while (outline_[whole].loop) whole = outline_[whole].loop;
        std::vector<Value> writers;
        std::ranges::copy_if(outline_.inside(loop), std::back_inserter(writers),
                             [&](Value each) { return has(outline_[each].writes, root); });
        if (writers.empty() || outline_[writers.front()].order <= outline_[whole].last ||
            !outline_.is_inside(writers.back()))
          continue;
        refuse(module_, id,
               "this read: an earlier backward() stored the value, at " + line_of(module_, writers.front()) +
                   ", and it depends on learned parameters. Move the loop inside, or detach what is stored");
      }
    }
  }

  void refuse_floats_from_bits() const {
    for (const Value id : outline_.inside()) {
      const bool stores_bits = sees_integers(id) && module_[id].op() == spv::OpStore && takes_part(id);
      if ((reinterprets(id) && is_active(id)) || stores_bits) {
        refuse(module_, id,
               "a float that is made from the bits of another; convert it by value, detach it, or give it a rule");
      }
    }
  }

  /// A user's rule gives one derivative, and only by its arguments. This adds flows that lead round each rule.
  void refuse_what_rules_miss(const std::vector<Node>& outputs) {
    for (const Value id : outline_.inside()) {
      if (callee_name(module_, id) != rule_result_name) continue;
      for (const ir::Operand each : ir::operands_from(module_, id, Role::arguments).from(2))
        flows_.push_back({floats(each.value()), floats(id), id});
    }
    const std::vector<bool> needed_directly =
        reached(outputs, false, [&](const Flow& flow) { return outline_.is_inside(flow.by) && !flow.is_of_rule; });
    for (const Value id : outline_.inside()) {
      const std::string_view callee = callee_name(module_, id);
      if (callee == rule_input_name && needed_directly[floats(id)] && varied_[floats(argument(id, 0))])
        refuse(module_, id, "a custom derivative a second time, or what its function stores");
      if (callee == rule_result_name && useful_[floats(id)] && varied_[floats(argument(id, 0))]) {
        refuse(module_, id,
               "this custom derivative: its function captures a value that has a derivative. Make that an argument, "
               "or detach it");
      }
    }
  }

  const ir::Module& module_;
  const Scope& scope_;
  const Outline& outline_;
  std::vector<Flow> flows_;
  std::vector<bool> varied_, useful_;
};

}  // namespace spvdsl::detail::passes::gradients
