// Constructs become blocks, and the values that exits pass become the operands of OpPhi. Only branches that are
// written count as ways to a block, so a phi never names a block that cannot reach it.
#include "spvdsl/spirv/emit/function_writer.hpp"

namespace spvdsl::detail::spirv {

SPVDSL_INLINE void FunctionWriter::begin_block(Id label) {
  code_.add(spv::OpLabel, {label});
  block_ = label;
  line_ = {};
}

SPVDSL_INLINE void FunctionWriter::flow_to(Id label) {
  if (std::exchange(block_, 0) != 0) code_.add(spv::OpBranch, {label});
}

SPVDSL_INLINE void FunctionWriter::arrive(Join& join, ir::Value source, uint32_t position) {
  join.reached = true;
  if (!join.first_phi) return;
  if (arrivals_.size() == 0) arrivals_.push_back(0);
  arrivals_.push_back(std::exchange(join.last_arrival, static_cast<uint32_t>(arrivals_.size())));
  arrivals_.push_back(block_);
  ir::for_each_passed(module_, {source, position, join.first_phi},
                      [&](ir::Value, ir::Value incoming, ir::Value) { arrivals_.push_back(use(incoming)); });
}

SPVDSL_INLINE void FunctionWriter::flow_to(Join& join, ir::Value exit) {
  if (block_ == 0) return;
  arrive(join, exit);
  flow_to(join.label);
}

SPVDSL_INLINE void FunctionWriter::write_phi(ir::Value phi, Words values_and_blocks) {
  const Id result = declared_.define(phi);
  code_.add(spv::OpPhi, {declared_.id(module_.type_id(phi)), result}, values_and_blocks);
  if (code_.overflowed) module_.refuse("at most 32766 exits can pass values to one place", declared_.needs.place);
  declared_.annotate(result, phi);
}

SPVDSL_INLINE void FunctionWriter::begin_join(const Join& join, bool keeps_every_phi) {
  begin_block(join.label);
  if (join.last_arrival == 0) return;
  uint32_t offset = 2;
  for (ir::Value phi = join.first_phi; phi; phi = ir::next_phi(module_, phi), ++offset) {
    WordList incoming;
    bool is_one_value = !keeps_every_phi && module_[phi].marks == 0;
    for (uint32_t at = join.last_arrival; at != 0; at = arrivals_[at]) {
      incoming.append({arrivals_[at + offset], arrivals_[at + 1]});
      is_one_value = is_one_value && arrivals_[at + offset] == incoming[0];
    }
    declared_.needs.note_instruction(phi, module_.type_of(phi).contents);
    is_one_value ? declared_.alias(phi, incoming[0]) : write_phi(phi, incoming);
  }
}

SPVDSL_INLINE void FunctionWriter::begin_merge(const Join& join, bool keeps_every_phi) {
  begin_join(join, keeps_every_phi);
  if (join.reached) return;
  code_.add(spv::OpUnreachable, {});
  block_ = 0;
}

SPVDSL_INLINE void FunctionWriter::write_branch(ir::Value id) {
  const auto [then_region, else_region] = module_.regions_of(id);
  const Id condition = use(ir::input(module_, id, ir::Role::condition));
  const ir::Value else_yield = ir::yield_of(module_, else_region);
  const bool has_else = module_[else_region].first != else_yield;
  const Id then = declared_.fresh();
  const Id otherwise = declared_.fresh();
  Join merge{has_else ? declared_.fresh() : otherwise, ir::first_result(module_, id)};
  if (!has_else) arrive(merge, else_yield);
  code_.add(spv::OpSelectionMerge, {merge.label, ir::operand(module_, id, ir::Role::control).word});
  code_.add(spv::OpBranchConditional, {condition, then, otherwise});
  begin_block(then);
  flow_to(merge, write_region(then_region));
  if (has_else) {
    begin_block(otherwise);
    flow_to(merge, write_region(else_region));
  }
  begin_merge(merge);
}

// Each phi first names its initial value twice. That stands if the way back is never reached.
SPVDSL_INLINE size_t FunctionWriter::begin_loop_header(ir::Value loop, Id label) {
  Join entry{label, ir::first_parameter(module_, module_.regions_of(loop)[0])};
  flow_to(entry, loop);
  begin_block(label);
  const size_t phis_at = code_.words.size();
  uint32_t at = entry.last_arrival + 2;
  for (ir::Value phi = entry.first_phi; phi; phi = ir::next_phi(module_, phi), ++at) {
    declared_.needs.note_instruction(phi, module_.type_of(phi).contents);
    write_phi(phi, {arrivals_[at], arrivals_[entry.last_arrival + 1], arrivals_[at], 0});
  }
  return phis_at;
}

SPVDSL_INLINE void FunctionWriter::close_loop_header(const Join& header, size_t phis_at) {
  constexpr size_t words_of_phi = 7;
  uint32_t at = header.last_arrival + 2;
  for (ir::Value phi = header.first_phi; phi; phi = ir::next_phi(module_, phi), ++at) {
    phis_at += words_of_phi;
    if (header.reached) code_.words[phis_at - 2] = arrivals_[at];
    code_.words[phis_at - 1] = header.reached ? arrivals_[header.last_arrival + 1] : block_;
  }
}

// Hints that the version lacks are dropped. Parameters follow the mask in the order of their bits.
SPVDSL_INLINE void FunctionWriter::write_loop_merge(ir::Value id, const Exits& exits) {
  const ir::OperandView hints = ir::operands_from(module_, id, ir::Role::control);
  const uint32_t older_hints = declared_.minor == 0 ? 0x3 : 0xf;
  WordList control{declared_.minor < 4 ? hints[0].word & older_hints : hints[0].word};
  const bool has_length = (control[0] & spv::LoopControlDependencyLengthMask) != 0;
  for (const ir::Operand parameter : hints.from(1)) {
    if (parameter.is_value()) break;
    if (declared_.minor >= 4 || (has_length && control.size() == 1)) control.push_back(parameter.word);
  }
  code_.add(spv::OpLoopMerge, {exits.merge.label, exits.onward.label}, control);
}

SPVDSL_INLINE void FunctionWriter::write_loop(ir::Value id) {
  const auto [body, continuing] = module_.regions_of(id);
  const Id header = declared_.fresh();
  Exits& exits = exits_[body.index] = {{declared_.fresh(), ir::first_result(module_, id)},
                                       {declared_.fresh(), ir::first_parameter(module_, continuing)}};
  const Id first_block = declared_.fresh();
  const size_t phis_at = begin_loop_header(id, header);
  write_loop_merge(id, exits);
  flow_to(first_block);
  begin_block(first_block);
  flow_to(exits.onward, write_region(body));

  const bool repeats = exits.onward.reached;
  begin_join(exits.onward);
  exits.onward = {header, ir::first_parameter(module_, body)};
  exits.is_continuing = true;
  if (repeats) flow_to(exits.onward, write_region(continuing));
  if (repeats && !exits.onward.reached && !exits.merge.reached)
    module_.refuse("a loop's step cannot jump", declared_.needs.place);
  close_loop_header(exits.onward, phis_at);
  // The way back must be there even where nothing reaches it.
  flow_to(header);
  // Invocations leave a loop in different passes, and a phi says that each keeps its own last value.
  begin_merge(exits.merge, true);
}

SPVDSL_INLINE void FunctionWriter::write_test(ir::Value id) {
  Exits& exits = exits_[ir::target_of(module_, id).index];
  const ir::Value holds = ir::input(module_, id, ir::Role::condition);
  if (module_.known(holds) == 1) return;
  const Id condition = use(holds);
  arrive(exits.merge, id);
  if (exits.is_continuing) arrive(exits.onward, module_[id].next);
  const Id next = exits.is_continuing ? exits.onward.label : declared_.fresh();
  code_.add(spv::OpBranchConditional, {condition, next, exits.merge.label});
  block_ = 0;
  if (!exits.is_continuing) begin_block(next);
}

SPVDSL_INLINE ir::Pool<FunctionWriter::Join> FunctionWriter::write_switch_header(ir::Value id, Join& merge) {
  const ir::Value selector = ir::input(module_, id, ir::Role::selector);
  const bool is_wide = module_.type_of(selector).bits == 64;
  declared_.needs.need_arithmetic(module_.type_of(selector).contents);
  WordList targets{use(selector), merge.label};
  ir::Pool<Join> blocks;
  uint32_t position = ir::first_passed(module_, id);
  module_.for_each(module_.regions_of(id)[0], [&](ir::Value each) {
    blocks.push_back({declared_.fresh(), ir::first_parameter(module_, module_.regions_of(each)[0])});
    Join& block = blocks.back();
    arrive(block, id, position);
    for (ir::Value phi = block.first_phi; phi; phi = ir::next_phi(module_, phi)) ++position;
    if (ir::is_default_case(module_, each)) {
      targets[1] = block.label;
      return;
    }
    for (const ir::Operand constant : ir::operands_from(module_, each, ir::Role::labels)) {
      const auto bits = static_cast<uint64_t>(module_.integer_of(constant.value()));
      targets.push_back(static_cast<uint32_t>(bits));
      if (is_wide) targets.push_back(static_cast<uint32_t>(bits >> 32U));
      targets.push_back(block.label);
    }
  });
  if (targets[1] == merge.label) arrive(merge, id, position);
  constexpr size_t most_labels = 16383;
  if ((targets.size() - 2) / (is_wide ? 3 : 2) > most_labels) {
    module_.refuse("a switch can have at most 16383 labels", declared_.needs.place);
  }
  code_.add(spv::OpSelectionMerge, {merge.label, ir::operand(module_, id, ir::Role::control).word});
  code_.add(spv::OpSwitch, targets);
  block_ = 0;
  return blocks;
}

SPVDSL_INLINE void FunctionWriter::write_switch(ir::Value id) {
  const ir::RegionId cases = module_.regions_of(id)[0];
  Exits& exits = exits_[cases.index] = {.merge = {declared_.fresh(), ir::first_result(module_, id)}};
  ir::Pool<Join> blocks = write_switch_header(id, exits.merge);
  auto block = blocks.begin();
  module_.for_each(cases, [&](ir::Value each) {
    begin_join(*block);
    const ir::Value yield = write_region(module_.regions_of(each)[0]);
    flow_to(++block != blocks.end() ? *block : exits.merge, yield);
  });
  begin_merge(exits.merge);
}

}  // namespace spvdsl::detail::spirv
