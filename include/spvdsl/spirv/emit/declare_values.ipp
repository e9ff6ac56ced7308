#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/spirv/emit/declarations.hpp"

namespace spvdsl::detail::spirv {

SPVDSL_INLINE Id Declarations::id(ir::FunctionId function) {
  Id& known = function_ids_[function.index];
  if (known == 0) {
    known = fresh();
    functions.push_back(function);
  }
  return known;
}

SPVDSL_INLINE Id Declarations::uint_constant(uint32_t number) {
  const uint32_t hash = ir::mix_hash(0, number);
  if (const uint32_t found = uint_table_.find(hash, [&](uint32_t i) { return uints_[i].number == number; })) {
    return uints_[found].id;
  }
  const Id type = id(ir::uint_type);
  uint_table_.insert(hash, static_cast<uint32_t>(uints_.size()));
  const Id made = fresh();
  uints_.push_back({number, made});
  globals.add(spv::OpConstant, {type, made, number});
  return made;
}

inline Id named_id(std::map<std::string_view, Id>& known, std::string_view name, Declarations& declarations,
                   Section& section, spv::Op op) {
  Id& id = known[name];
  if (id == 0) section.add_with_text(op, {id = declarations.fresh()}, name);
  return id;
}

SPVDSL_INLINE Id Declarations::string(ir::Text text) {
  return named_id(string_ids_, module[text], *this, strings, spv::OpString);
}

SPVDSL_INLINE Id Declarations::import(ir::Text name) {
  if (module[name].starts_with("NonSemantic.") && minor < 6) needs.need_extension("SPV_KHR_non_semantic_info");
  return named_id(import_ids_, name ? module[name] : "GLSL.std.450", *this, imports, spv::OpExtInstImport);
}

SPVDSL_INLINE uint32_t Declarations::default_scope() const {
  return needs.vulkan_memory_model ? spv::ScopeQueueFamily : spv::ScopeDevice;
}

SPVDSL_INLINE void Declarations::append(WordList& words, ir::Operand operand) {
  using Kind = ir::Operand::Kind;
  switch (operand.kind) {
    case Kind::value: return words.push_back(id(operand.value()));
    case Kind::type: return words.push_back(id(operand.type()));
    case Kind::function: return words.push_back(id(operand.function()));
    case Kind::text: return append_text(words, module[ir::Text{operand.word}]);
    case Kind::string: return words.push_back(string({operand.word}));
    case Kind::import: return words.push_back(import({operand.word}));
    case Kind::default_scope: return words.push_back(uint_constant(default_scope()));
    default: return words.push_back(operand.word);
  }
}

SPVDSL_INLINE void Declarations::decorate_part(Id target, uint32_t member, spv::Decoration kind, Words operands,
                                               spv::Op op) {
  if (member == whole) return annotations.add(op, {target, uint32_t{kind}}, operands);
  annotations.add(op == spv::OpDecorateString ? spv::OpMemberDecorateString : spv::OpMemberDecorate,
                  {target, member, uint32_t{kind}}, operands);
}

SPVDSL_INLINE void Declarations::decorate(Id target, spv::Decoration kind, Words operands) {
  decorate_part(target, whole, kind, operands);
}

SPVDSL_INLINE void Declarations::decorate_all(Id target, uint32_t member, ir::Decorations list) {
  for (; list; list = module[list].next) {
    WordList words;
    spv::Op op = spv::OpDecorate;
    for (const ir::Operand operand : module.operands(list)) {
      if (operand.kind == ir::Operand::Kind::text) op = spv::OpDecorateString;
      if (operand.is_value()) op = spv::OpDecorateId;
      append(words, operand);
    }
    if (op == spv::OpDecorateString && minor < 4) needs.need_extension("SPV_GOOGLE_decorate_string");
    needs.note_decoration(list);
    decorate_part(target, member, module[list].kind, words, op);
  }
}

SPVDSL_INLINE void Declarations::decorate_access(Id target, uint32_t member, unsigned access) {
  const auto mark = [&](unsigned bits, spv::Decoration kind) {
    if ((access & bits) != 0) decorate_part(target, member, kind);
  };
  mark(ir::access_read_only, spv::DecorationNonWritable);
  mark(ir::access_write_only, spv::DecorationNonReadable);
  mark(ir::access_restrict, spv::DecorationRestrict);
  // The Vulkan memory model says these on each access instead.
  if (needs.vulkan_memory_model) return;
  mark(ir::access_any_coherent | ir::access_volatile, spv::DecorationCoherent);
  mark(ir::access_volatile, spv::DecorationVolatile);
}

SPVDSL_INLINE void Declarations::write_annotations(Id target, ir::Value value) {
  const ir::Details& details = module.details(value);
  const ir::Instruction instruction = module[value];
  const spv::Op op = instruction.op();
  if (details.name) names.add_with_text(spv::OpName, {target}, module[details.name]);
  if (details.decorations) decorate_all(target, whole, details.decorations);
  if (op == spv::OpVariable || op == spv::OpFunctionParameter) {
    // Vulkan wants each holder of a device address to say whether it may alias.
    const ir::Type type = module[instruction.type];
    const bool indirect = type.kind == ir::Kind::pointer && !type.is_address();
    const spv::Decoration restricted = indirect ? spv::DecorationRestrictPointer : spv::DecorationRestrict;
    if (module[ir::innermost(module, indirect ? type.element : instruction.type)].is_address() &&
        !module.find_decoration(details.decorations, restricted)) {
      decorate(target, indirect ? spv::DecorationAliasedPointer : spv::DecorationAliased);
    }
  }
  if (instruction.marks == 0) return;
  const auto marked = [&](ir::Mark mark) { return (instruction.marks & mark) != 0; };
  needs.note_marks(value);
  // Under any other rules, write_float_rule says it.
  if (marked(ir::mark_precise) && ir::operation(op).can_contract() && module.header.float_rules == FloatRules::fast) {
    decorate(target, spv::DecorationNoContraction);
  }
  if (marked(ir::mark_non_uniform)) decorate(target, spv::DecorationNonUniform);
  if (marked(ir::mark_relaxed) && !module[instruction.type].of_bools())
    decorate(target, spv::DecorationRelaxedPrecision);
  if (marked(ir::mark_saturated)) decorate(target, spv::DecorationSaturatedToLargestFloat8NormalConversionEXT);
}

SPVDSL_INLINE spv::Op Declarations::composite_parts(WordList& words, ir::Value composite, Id first_part) {
  const ir::Type type = module.type_of(composite);
  if (needs.note_splat(composite)) {
    words.push_back(first_part);
    return spv::OpCompositeConstructReplicateEXT;
  }
  for (uint32_t i = 0; i < (type.kind == ir::Kind::coop_matrix ? 1 : type.length); ++i) words.push_back(first_part);
  return spv::OpCompositeConstruct;
}

SPVDSL_INLINE Id Declarations::declare_scalar(ir::Value value) {
  const bool is_spec = module[value].op() == spv::OpSpecConstant;
  const ir::Type type = module.type_of(value);
  const auto bits = static_cast<uint64_t>(module.integer_of(module.default_of(value)));
  const auto low = static_cast<uint32_t>(bits);
  if (!is_spec && type.of_integers() && type.bits == 32 && !type.is_signed) return uint_constant(low);
  const uint32_t head[] = {id(module.type_id(value)), fresh()};
  const uint32_t words[] = {low, static_cast<uint32_t>(bits >> 32U)};
  if (type.of_bools()) {
    const spv::Op truth = is_spec ? spv::OpSpecConstantTrue : spv::OpConstantTrue;
    const spv::Op falsehood = is_spec ? spv::OpSpecConstantFalse : spv::OpConstantFalse;
    globals.add(bits != 0 ? truth : falsehood, Words(head, 2));
  } else {
    globals.add(module[value].op(), Words(head, 2), Words(words, type.bits == 64 ? 2 : 1));
  }
  if (is_spec) decorate(head[1], spv::DecorationSpecId, {ir::operand(module, value, ir::Role::spec_id).word});
  return head[1];
}

SPVDSL_INLINE Id Declarations::declare_variable(ir::Value value) {
  const ir::Type pointer = module.type_of(value);
  if (pointer.is_in_heap()) return declare_heap(value);
  if (++variables_ > UINT16_MAX) module.refuse("a module can have at most 65535 global variables", needs.place);
  WordList words{id(module.type_id(value)), fresh(), uint32_t{storage_of(pointer)}};
  for (const ir::Operand initial : module.operands(value)) append(words, initial);
  globals.add(spv::OpVariable, words);
  const Id made = words[1];
  const bool is_stage_io = pointer.storage == spv::StorageClassInput || pointer.storage == spv::StorageClassOutput;
  if (is_stage_io || minor >= 4) entry_variables.push_back(made);
  if (pointer.storage == spv::StorageClassStorageBuffer || pointer.storage == spv::StorageClassUniformConstant) {
    decorate_access(made, whole, pointer.access);
  }
  // An invocation of a ray tracing stage may move to another subgroup, and so some of its inputs may change.
  if (module.header.is_ray_stage() && is_stage_io) decorate_access(made, whole, pointer.access);
  if (pointer.storage == spv::StorageClassWorkgroup && shared_blocks_ > 1 &&
      !module.find_decoration(module.details(value).decorations, spv::DecorationAliased)) {
    decorate(made, spv::DecorationAliased);
  }
  return made;
}

SPVDSL_INLINE Id Declarations::declare_one_value(ir::Value value) {
  const ir::Instruction instruction = module[value];
  spv::Op op = instruction.op();
  needs.note_declared(value);
  if (op == spv::OpVariable) return declare_variable(value);
  if (op == spv::OpConstant || op == spv::OpSpecConstant) return declare_scalar(value);
  WordList words;
  if (op == spv::OpCompositeConstructReplicateEXT) {
    op = composite_parts(words, value, id(ir::input(module, value, ir::Role::x)));
  } else {
    for (const ir::Operand operand : module.operands(value)) append(words, operand);
  }
  WordList head{id(instruction.type), fresh()};
  const bool is_spec = instruction.phase == ir::Phase::specialization;
  if (op == spv::OpCompositeConstruct) {
    op = is_spec ? spv::OpSpecConstantComposite : spv::OpConstantComposite;
  } else if (op == spv::OpCompositeConstructReplicateEXT) {
    op = is_spec ? spv::OpSpecConstantCompositeReplicateEXT : spv::OpConstantCompositeReplicateEXT;
  } else if (is_spec) {
    if (op == spv::OpCooperativeMatrixLengthKHR && needs.matrix_dialect == ir::MatrixDialect::without_uses)
      op = spv::OpCooperativeMatrixLengthNV;
    head.push_back(std::exchange(op, spv::OpSpecConstantOp));
  }
  globals.add(op, head, words);
  if (globals.overflowed) module.refuse("a constant can have at most 65532 parts", module.details(value).place);
  return head[1];
}

// Operands first, with a stack of our own: expressions of specialisation constants may be very deep.
SPVDSL_INLINE Id Declarations::declare_value(ir::Value value) {
  if (module[value].phase == ir::Phase::run_time) {
    module.refuse("internal error: a value is used where its definition does not reach", needs.place);
  }
  ir::Pool<ir::Value> waiting;
  for (ir::Value next = value;;) {
    ir::Value missing;
    for (const ir::Operand operand : module.operands(next)) {
      if (!operand.is_value() || value_ids_[operand.word] != 0) continue;
      if (module[operand.value()].phase == ir::Phase::specialization) {
        missing = operand.value();
        break;
      }
    }
    if (missing) {
      waiting.push_back(std::exchange(next, missing));
      continue;
    }
    if (value_ids_[next.index] == 0) {
      const Id made = value_ids_[next.index] = declare_one_value(next);
      if (module[next].phase != ir::Phase::constant) annotate(made, next);
    }
    if (waiting.empty()) return value_ids_[value.index];
    next = waiting.back();
    waiting.pop_back();
  }
}

}  // namespace spvdsl::detail::spirv
