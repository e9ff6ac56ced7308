#include "spvdsl/spirv/emit/emit.hpp"

#include "spvdsl/spirv/emit/float_rules.hpp"
#include "spvdsl/spirv/emit/function_writer.hpp"
#include "spvdsl/spirv/emit/subgroup_notes.hpp"

namespace spvdsl::detail::spirv {

inline void write_workgroup_size(Declarations& declared, Id entry, Section& modes) {
  const ir::Module& module = declared.module;
  WordList numbers;
  bool specialized = false;
  for (const ir::Value size : module.header.workgroup_size) {
    numbers.push_back(size ? static_cast<uint32_t>(module.bits_of(module.default_of(size))) : 1);
    specialized = specialized || (size && !module.is_constant(size));
  }
  WordList ids;
  for (size_t i = 0; specialized && i < 3; ++i) {
    const ir::Value size = module.header.workgroup_size[i];
    ids.push_back(size ? declared.id(size) : declared.uint_constant(1));
  }
  if (declared.needs.note_workgroup_size()) {
    return modes.add(spv::OpExecutionModeId, {entry, spv::ExecutionModeLocalSizeId}, ids);
  }
  modes.add(spv::OpExecutionMode, {entry, spv::ExecutionModeLocalSize}, numbers);
  if (!specialized) return;
  const Id type = declared.unique_type(spv::OpTypeVector, {declared.id(ir::uint_type), 3});
  const Id size = declared.fresh();
  declared.globals.add(spv::OpSpecConstantComposite, {type, size}, ids);
  declared.decorate(size, spv::DecorationBuiltIn, {spv::BuiltInWorkgroupSize});
}

inline void write_mode(Declarations& declared, const ir::ExecutionMode& mode, Id entry, Section& modes) {
  WordList words;
  bool takes_ids = false;
  for (const ir::Operand operand : mode.operands) {
    takes_ids = takes_ids || operand.kind != ir::Operand::Kind::literal;
    declared.append(words, operand);
  }
  declared.needs.note_mode(mode);
  modes.add(takes_ids ? spv::OpExecutionModeId : spv::OpExecutionMode, {entry, uint32_t{mode.mode}}, words);
}

inline Section write_modes(Declarations& declared, Id entry) {
  const ir::Header& header = declared.module.header;
  Section modes;
  if (header.has_workgroups()) write_workgroup_size(declared, entry, modes);
  for (const ir::ExecutionMode& mode : header.modes) write_mode(declared, mode, entry, modes);
  if (header.indexing_64bit) write_mode(declared, {spv::ExecutionModeShader64BitIndexingEXT}, entry, modes);
  return modes;
}

/// All that comes before the names.
inline Section write_preamble(const Declarations& declared, Id entry, const Section& modes) {
  const ir::Header& header = declared.module.header;
  Section all;
  all.words.reserve(256);
  all.words.append({spv::MagicNumber, 0x10000U | (declared.minor << 8U), 0U, declared.bound(), 0U});
  for (const uint32_t capability : declared.needs.capabilities) all.add(spv::OpCapability, {capability});
  for (const std::string_view extension : declared.needs.extensions) all.add_with_text(spv::OpExtension, {}, extension);
  all.append(declared.imports);
  const bool has_addresses = declared.needs.has(spv::CapabilityPhysicalStorageBufferAddresses);
  const uint32_t addressing = has_addresses ? spv::AddressingModelPhysicalStorageBuffer64 : spv::AddressingModelLogical;
  const uint32_t model = declared.needs.vulkan_memory_model ? spv::MemoryModelVulkan : spv::MemoryModelGLSL450;
  all.add(spv::OpMemoryModel, {addressing, model});
  WordList entry_point{uint32_t{header.stage}, entry};
  append_text(entry_point, "main");
  all.add(spv::OpEntryPoint, entry_point, declared.entry_variables);
  all.append(modes);
  all.append(declared.strings);
  if (header.language != spv::SourceLanguageUnknown)
    all.add(spv::OpSource, {uint32_t{header.language}, header.language_version});
  if (header.full_subgroups) all.add_with_text(spv::OpSourceExtension, {}, full_subgroups_note);
  if (header.subgroup_size != 0) {
    all.add_with_text(spv::OpSourceExtension, {},
                      std::string(subgroup_size_note) + std::to_string(header.subgroup_size));
  }
  return all;
}

inline std::vector<uint32_t> join(const Declarations& declared, ir::List<const Section*> sections) {
  constexpr Id most_ids = 0x3fffff;
  size_t total = 0;
  for (const Section* section : sections) {
    if (section->overflowed || declared.bound() > most_ids)
      declared.module.refuse("the module is too large for SPIR-V", declared.needs.place);
    total += section->words.size();
  }
  std::vector<uint32_t> words;
  words.reserve(total);
  for (const Section* section : sections) words.insert(words.end(), section->words.begin(), section->words.end());
  return words;
}

SPVDSL_INLINE Emitted emit(const ir::Module& module, const Target& target, bool debug_info) {
  Declarations declared(module, target);
  const Id entry = declared.id(module.header.entry);
  // First, because the workgroup's size must precede any matrix of workgroup scope.
  Section modes = write_modes(declared, entry);
  for (const ir::Value global : module.globals) {
    declared.needs.place = module.details(global).place;
    declared.id(global);
  }

  Section functions;
  functions.words.reserve(size_t{module.value_count()} * 5);
  FunctionWriter writer(declared, debug_info, analysis::uses_float_controls2(target));
  for (size_t done = 0; done < declared.functions.size();) writer.write(declared.functions[done++], functions);
  write_float_modes(declared, entry, modes);
  declared.needs.finish();

  const Section preamble = write_preamble(declared, entry, modes);
  return {join(declared, {&preamble, &declared.names, &declared.annotations, &declared.globals, &functions}),
          std::move(static_cast<analysis::Needs&>(declared.needs))};
}

}  // namespace spvdsl::detail::spirv
