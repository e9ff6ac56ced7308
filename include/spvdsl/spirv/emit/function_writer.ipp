#include "spvdsl/spirv/emit/function_writer.hpp"

#include <algorithm>
#include <array>

#include "spvdsl/ir/build/images.hpp"
#include "spvdsl/ir/core/layout.hpp"
#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/spirv/emit/fused_products.hpp"
#include "spvdsl/spirv/emit/matrix_dialects.hpp"

namespace spvdsl::detail::spirv {

SPVDSL_INLINE FunctionWriter::FunctionWriter(Declarations& declarations, bool debug_info, bool has_float_controls2)
    : declared_(declarations),
      module_(declarations.module),
      debug_info_(debug_info),
      has_float_controls2_(has_float_controls2),
      exits_(module_.region_count()),
      placed_(module_.value_count()) {
  code_.words.reserve(2048);
  if (module_.header.float_rules == FloatRules::standard && !has_float_controls2) {
    is_fused_product_ = find_fused_products(module_);
  }
}

SPVDSL_INLINE void FunctionWriter::write(ir::FunctionId which, Section& into) {
  const ir::Function function = module_[which];
  const Id id = declared_.id(which);
  WordList signature{declared_.id(function.result)};
  for (uint32_t i = 0; i < function.parameter_count; ++i) {
    signature.push_back(declared_.id(module_.type_id(function.parameter(i))));
  }
  declared_.needs.note_signature(which);
  into.add(spv::OpFunction,
           {signature[0], id, spv::FunctionControlMaskNone, declared_.unique_type(spv::OpTypeFunction, signature)});
  if (function.name) declared_.names.add_with_text(spv::OpName, {id}, module_[function.name]);
  for (uint32_t i = 0; i < function.parameter_count; ++i) {
    const Id parameter = declared_.define(function.parameter(i));
    into.add(spv::OpFunctionParameter, {signature[i + 1], parameter});
    declared_.annotate(parameter, function.parameter(i));
  }

  locals_.words.clear();
  code_.words.clear();
  line_ = {};
  block_ = declared_.fresh();
  into.add(spv::OpLabel, {block_});
  write_region(function.body);
  if (block_ != 0 && function.result == ir::void_type) {
    code_.add(spv::OpReturn, {});
  } else if (block_ != 0) {
    const Id undefined = declared_.fresh();
    code_.add(spv::OpUndef, {signature[0], undefined});
    code_.add(spv::OpReturnValue, {undefined});
  }
  constexpr size_t most_locals = 524287, words_of_variable = 4;
  if (locals_.words.size() > most_locals * words_of_variable) {
    module_.refuse("a function can have at most 524287 variables", declared_.needs.place);
  }
  into.append(locals_);
  into.append(code_);
  into.add(spv::OpFunctionEnd, {});
}

SPVDSL_INLINE void FunctionWriter::write_line(ir::Place place) {
  if (place.line == 0 || place == line_) return;
  line_ = place;
  code_.add(spv::OpLine, {declared_.string(place.file), place.line, place.column});
}

SPVDSL_INLINE ir::Value FunctionWriter::write_region(ir::RegionId region) {
  constexpr unsigned deepest = 1023;
  if (++depth_ > deepest) module_.refuse("control flow can be nested at most 1023 deep", declared_.needs.place);
  const ir::Value yield = ir::yield_of(module_, region);
  for (ir::Value id = module_[region].first; id != yield && block_ != 0; id = module_[id].next) {
    if (module_[id].op() == spv::OpAccessChain && (module_[id].marks & ir::mark_opaque) == 0) continue;
    declared_.needs.place = module_.details(id).place;
    if (debug_info_) write_line(declared_.needs.place);
    write_statement(id);
  }
  --depth_;
  return yield;
}

/// Most instructions take at most three values and are written as they stand, which is worth a shorter path.
inline bool takes_only_values(const ir::Module& module, ir::Value id, const ir::Operation& row) {
  if (row.op() == spv::OpLoad || row.op() == spv::OpStore)
    return module.type_of(ir::input(module, id, ir::Role::pointer)).storage == spv::StorageClassFunction;
  if (row.group != ir::Group::arithmetic && row.group != ir::Group::comparison && row.group != ir::Group::logic &&
      row.group != ir::Group::shift && row.group != ir::Group::conversion) {
    return false;
  }
  for (const ir::Operand operand : module.operand_list(id)) {
    if (!operand.is_value()) return false;
  }
  return module.operands(id).size() <= 3;
}

SPVDSL_INLINE void FunctionWriter::write_statement(ir::Value id) {
  const ir::Instruction instruction = module_[id];
  switch (instruction.op()) {
    case spv::OpSelectionMerge: return write_branch(id);
    case spv::OpLoopMerge: return write_loop(id);
    case spv::OpSwitch: return write_switch(id);
    case spv::OpVariable: return write_variable(id);
    case spv::OpBranchConditional: return write_test(id);
    case spv::OpBranch: {
      Exits& exits = exits_[ir::target_of(module_, id).index];
      return flow_to(ir::kind_of_exit(module_, id) == ir::exit_break ? exits.merge : exits.onward, id);
    }
    default: break;
  }
  if (!is_fused_product_.empty()) {
    const bool is_sum = instruction.op() == spv::OpFAdd || instruction.op() == spv::OpFSub;
    if (is_sum ? write_fused_sum(id) : is_fused_product_[id.index] != 0) return;
  }
  const ir::Operation& row = ir::operation_of(module_, id);
  if (takes_only_values(module_, id, row)) return write_values_only(id);
  // A phi is written with its block.
  if (row.op() == spv::OpPhi || row.op() == ir::own::OpCounterNote) return;
  write_instruction(id, instruction.type ? declared_.define(id) : 0);
  if (declared_.needs.ends_block(instruction.op())) block_ = 0;
}

SPVDSL_INLINE void FunctionWriter::write_values_only(ir::Value id) {
  const ir::Instruction instruction = module_[id];
  const Id result = instruction.type ? declared_.define(id) : 0;
  unsigned contents = module_[instruction.type].contents;
  std::array<uint32_t, 5> words{};
  size_t size = 0;
  if (result != 0) {
    words[size++] = declared_.id(instruction.type);
    words[size++] = result;
  }
  for (const ir::Operand operand : module_.operand_list(id)) {
    contents |= module_.type_of(operand.value()).contents;
    words[size++] = use(operand.value());
  }
  declared_.needs.note_instruction(id, contents);
  code_.add_some(instruction.op(), words, size);
  if (result != 0) annotate_result(id, result);
}

SPVDSL_INLINE bool FunctionWriter::write_fused_sum(ir::Value sum) {
  const spv::Op op = module_[sum].op();
  const bool product_is_first = is_fused_product_[ir::input(module_, sum, ir::Role::x).index] != 0;
  const ir::Value product = ir::input(module_, sum, product_is_first ? ir::Role::x : ir::Role::y);
  if (is_fused_product_[product.index] == 0) return false;

  const Id type = declared_.id(module_.type_id(sum));
  const auto write = [&](spv::Op step, Words operands) {
    const Id result = declared_.fresh();
    code_.add(step, {type, result}, operands);
    return result;
  };
  Id factor = use(ir::input(module_, product, ir::Role::x));
  Id other_factor = use(ir::input(module_, product, ir::Role::y));
  Id addend = use(ir::input(module_, sum, product_is_first ? ir::Role::y : ir::Role::x));
  if (module_[product].op() == spv::OpVectorTimesScalar) {
    other_factor = write(spv::OpCompositeConstruct, std::vector(module_.type_of(sum).length, other_factor));
  }
  if (op == spv::OpFSub) {
    Id& subtracted = product_is_first ? addend : factor;
    subtracted = write(spv::OpFNegate, {subtracted});
  }
  const Id result = declared_.define(sum);
  WordList words{type, result};
  declared_.append(words, ir::glsl_std_450);
  code_.add(spv::OpExtInst, words, {uint32_t{GLSLstd450Fma}, factor, other_factor, addend});
  declared_.decorate(result, spv::DecorationNoContraction);
  declared_.needs.need_arithmetic(module_.type_of(sum).contents);
  return true;
}

// Declared at first sight, which is not its own instruction if that stands where nothing reaches.
SPVDSL_INLINE Id FunctionWriter::local(ir::Value variable) {
  if (const Id known = declared_.known_id(variable)) return known;
  const Id id = declared_.define(variable);
  declared_.needs.note_local(variable);
  locals_.add(spv::OpVariable, {declared_.id(module_.type_id(variable)), id, spv::StorageClassFunction});
  declared_.annotate(id, variable);
  return id;
}

SPVDSL_INLINE void FunctionWriter::write_variable(ir::Value id) {
  const Id variable = local(id);
  for (const ir::Operand initial : module_.operands(id)) code_.add(spv::OpStore, {variable, use(initial.value())});
}

SPVDSL_INLINE Id FunctionWriter::place(ir::Value value) {
  const ir::Instruction instruction = module_[value];
  if (instruction.op() == spv::OpVariable && instruction.phase == ir::Phase::run_time) return local(value);
  const bool is_chain = instruction.op() == spv::OpAccessChain && (instruction.marks & ir::mark_opaque) == 0;
  if (!is_chain && (instruction.marks & ir::mark_device_sized) == 0) return declared_.id(value);
  if (placed_[value.index].block != block_) {
    const Id made = is_chain ? write_chain(value) : declared_.fresh();
    if (!is_chain) write_instruction(value, made);
    placed_[value.index] = {block_, made};
  }
  return placed_[value.index].id;
}

SPVDSL_INLINE Id FunctionWriter::write_chain(ir::Value pointer) {
  WordList words;
  ir::Value root = pointer;
  ir::Value first_index;
  while (module_[root].op() == spv::OpAccessChain && (module_[root].marks & ir::mark_opaque) == 0) {
    first_index = ir::input(module_, root, ir::Role::index);
    words.push_back(use(first_index));
    root = ir::input(module_, root, ir::Role::pointer);
  }
  words.push_back(use(root));
  const ir::Type base = module_.type_of(root);
  if (base.is_in_heap()) words.push_back(declared_.heap_type(base.element));
  std::reverse(words.begin(), words.end());
  declared_.needs.note_access_chain(pointer, root, first_index);
  const Id made = declared_.fresh();
  code_.add(base.is_in_heap() ? spv::OpUntypedAccessChainKHR : spv::OpAccessChain,
            {declared_.id(module_.type_id(pointer)), made}, words);
  if (module_[pointer].marks != 0) declared_.annotate(made, pointer);
  return made;
}

SPVDSL_INLINE void FunctionWriter::append_memory_operands(WordList& words, ir::Value pointer, bool writes,
                                                          bool always) {
  const ir::Type type = module_.type_of(pointer);
  const bool is_shared = analysis::is_seen_by_others(type);
  const bool by_model = is_shared && declared_.needs.vulkan_memory_model;
  const uint32_t scope = declared_.needs.note_memory_access(type);
  uint32_t mask = ir::bit_if(type.is_address(), spv::MemoryAccessAlignedMask);
  const bool is_input_by_model = type.storage == spv::StorageClassInput && declared_.needs.vulkan_memory_model;
  if ((is_shared || is_input_by_model) && (type.access & ir::access_volatile) != 0)
    mask |= spv::MemoryAccessVolatileMask;
  if (is_shared && (type.access & ir::access_non_temporal) != 0) mask |= spv::MemoryAccessNontemporalMask;
  if (by_model && (type.access & ir::access_non_private) != 0) mask |= spv::MemoryAccessNonPrivatePointerMask;
  if (scope != spv::ScopeCrossDevice) {
    mask |= spv::MemoryAccessNonPrivatePointerMask;
    mask |= writes ? spv::MemoryAccessMakePointerAvailableMask : spv::MemoryAccessMakePointerVisibleMask;
  }
  if (mask != 0 || always) words.push_back(mask);
  if (type.is_address())
    words.push_back((std::max)(type.stride, ir::alignment_of(module_, type.element, ir::Packing::scalar)));
  if (scope != spv::ScopeCrossDevice) words.push_back(declared_.uint_constant(scope));
}

SPVDSL_INLINE void FunctionWriter::append_texel_operands(WordList& words, size_t mask_at, uint16_t access,
                                                         bool writes) {
  words[mask_at] |=
      ir::bit_if(declared_.minor >= 6 && (access & ir::access_non_temporal) != 0, spv::ImageOperandsNontemporalMask);
  if (!declared_.needs.vulkan_memory_model) return;
  words[mask_at] |= ir::bit_if((access & ir::access_volatile) != 0, spv::ImageOperandsVolatileTexelMask);
  words[mask_at] |= ir::bit_if((access & ir::access_non_private) != 0, spv::ImageOperandsNonPrivateTexelMask);
  const uint32_t scope = declared_.needs.note_texel_access(access);
  if (scope == spv::ScopeCrossDevice) return;
  words[mask_at] |= spv::ImageOperandsNonPrivateTexelMask;
  words[mask_at] |= writes ? spv::ImageOperandsMakeTexelAvailableMask : spv::ImageOperandsMakeTexelVisibleMask;
  words.push_back(declared_.uint_constant(scope));
}

/// A pointer into a heap has no pointee type, so an instruction that derives another from it names one.
inline spv::Op spell_for_heap(Declarations& declared, ir::Value id, WordList& words) {
  if (declared.module[id].op() == ir::own::OpHeapOffset) {
    const Id bytes = declared.unique_type(spv::OpTypeRuntimeArray, {declared.unique_type(spv::OpTypeInt, {8, 0})}, 1);
    words = {words[0], words[1], bytes, words[2], words[3]};
    return spv::OpUntypedAccessChainKHR;
  }
  const ir::Type image = declared.module.type_of(ir::input(declared.module, id, ir::Role::pointer));
  if (!image.is_in_heap()) return spv::OpImageTexelPointer;
  const Id untyped = declared.unique_type(spv::OpTypeUntypedPointerKHR, {spv::StorageClassImage});
  words = {untyped, words[1], declared.id(image.element), words[2], words[3], words[4]};
  return spv::OpUntypedImageTexelPointerEXT;
}

SPVDSL_INLINE void FunctionWriter::write_instruction(ir::Value id, Id result) {
  const ir::Instruction instruction = module_[id];
  const ir::OperandView operands = module_.operands(id);
  spv::Op op = instruction.op();
  unsigned contents = module_[instruction.type].contents;
  WordList words;
  if (result != 0) {
    words.push_back(declared_.id(instruction.type));
    words.push_back(result);
  }
  for (uint32_t i = 0; i < operands.size(); ++i) {
    const ir::Operand operand = operands[i];
    if (operand.is_value()) {
      contents |= module_.type_of(operand.value()).contents;
      const Id used = use(operand.value());
      if (op == spv::OpCompositeConstructReplicateEXT) {
        op = declared_.composite_parts(words, id, used);
      } else {
        words.push_back(used);
      }
    } else if (operand.kind == ir::Operand::Kind::reads || operand.kind == ir::Operand::Kind::writes) {
      append_memory_operands(words, operands.value(operand.word), operand.kind == ir::Operand::Kind::writes,
                             i + 1 < operands.size());
    } else if (operand.kind == ir::Operand::Kind::texel_access) {
      // The mask is the fourth word of a write, and follows a read's result type and id, image and coordinates.
      append_texel_operands(words, result != 0 ? 4 : 3, static_cast<uint16_t>(operand.word), op == spv::OpImageWrite);
    } else {
      declared_.append(words, operand);
    }
  }
  if ((op == spv::OpLoad || op == spv::OpStore) && (instruction.marks & ir::mark_opaque) == 0) {
    // Most accesses are to local variables, which have no memory operands.
    const ir::Value pointer = operands.value(ir::fixed_position(ir::Role::pointer));
    if (module_.type_of(pointer).storage != spv::StorageClassFunction) {
      append_memory_operands(words, pointer, op == spv::OpStore, false);
    }
  }
  if (!analysis::is_plain(op, contents)) {
    declared_.needs.note_instruction(id, contents);
    if ((op == spv::OpImage || op == spv::OpSampledImage) && ir::is_texel_buffer(module_, instruction.type)) {
      op = spv::OpCopyObject;
      words = {words[0], words[1], words[2]};
    }
    if (op == spv::OpKill && declared_.minor >= 6) op = spv::OpDemoteToHelperInvocation;
    if (ir::operation_of(module_, id).has(ir::emitted_as_extended)) op = spv::OpExtInst;
    op = spell_in_dialect(declared_, id, op, words);
    if ((op == ir::own::OpHeapOffset || op == spv::OpImageTexelPointer) && (instruction.marks & ir::mark_opaque) == 0)
      op = spell_for_heap(declared_, id, words);
  }
  code_.add(op, words);
  if (code_.overflowed) module_.refuse("an instruction can have at most 65532 operands", declared_.needs.place);
  if (result != 0) annotate_result(id, result);
}

}  // namespace spvdsl::detail::spirv
