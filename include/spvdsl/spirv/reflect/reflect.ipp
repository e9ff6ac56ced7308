// One walk over the module. SPIR-V puts names and decorations before what they describe, and types and constants
// before their uses, so each declaration is complete when it is met and nothing recurses.
#include "spvdsl/spirv/reflect.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "spvdsl/spirv/emit/subgroup_notes.hpp"
#include "spvdsl/spirv/instructions.hpp"
#include "spvdsl/spirv/reflect/reflect_constants.hpp"

namespace spvdsl {
namespace detail::spirv {

/// Sizes stop growing here, so that no sum or product of them wraps.
inline constexpr uint64_t size_ceiling = uint64_t{1} << 60;

inline uint64_t capped_sum(uint64_t a, uint64_t b) { return (std::min)(a + b, size_ceiling); }
inline uint64_t capped_product(uint64_t a, uint64_t b) { return b != 0 && a > size_ceiling / b ? size_ceiling : a * b; }

/// The bytes from the start of the first of `count` items to the end of the last.
inline uint64_t extent(uint64_t count, uint64_t stride, uint64_t item_size) {
  return count == 0 ? 0 : capped_sum(capped_product(count - 1, stride != 0 ? stride : item_size), item_size);
}

/// libstdc++ 12's std::stable_sort draws a deprecation warning from Clang 19, which users would see.
template <class Item, class Key>
void sort_stably(std::vector<Item>& items, const Key& key) {
  std::multimap<decltype(key(items[0])), Item> sorted;
  for (Item& item : items) sorted.emplace(key(item), std::move(item));
  items.clear();
  for (auto& entry : sorted) items.push_back(std::move(entry.second));
}

class Reflector {
 public:
  Reflector(std::span<const uint32_t> words, std::span<const SpecBits> specialisation)
      : specialisation_(specialisation) {
    result_.types.emplace_back();  // stands for every type that has no place in an interface
    read_instructions(words, [&](InstructionReader in) { read(in); });
    result_.version = words[1];
  }

  Reflection finish() && {
    for (size_t i = 0; i < result_.types.size(); ++i) {
      if (result_.types[i].kind == Kind::pointer) result_.types[i].pointee = type_index(pointees_[facts_[i].id]);
    }
    for (const PendingEntry& entry : entries_) result_.entry_points.push_back(entry_point(entry));
    result_.shared_bytes = capped_sum(result_.shared_bytes, largest_shared_block_);
    sort_stably(result_.bindings, [](const auto& b) { return std::pair(b.set, b.binding); });
    sort_stably(result_.spec_constants, [](const auto& constant) { return constant.id; });
    return std::move(result_);
  }

  Constants constants() && { return std::move(constants_); }

 private:
  using Kind = Reflection::TypeKind;
  using BindingKind = Reflection::BindingKind;
  using Triple = std::array<uint32_t, 3>;

  /// What is said of an id, or of one member of a struct.
  struct Notes {
    std::string name;
    std::map<spv::Decoration, uint32_t> decorations;  // with the first operand, if any

    bool has(spv::Decoration decoration) const { return decorations.contains(decoration); }
    std::optional<uint32_t> get(spv::Decoration decoration) const {
      const auto found = decorations.find(decoration);
      return found == decorations.end() ? std::nullopt : std::optional(found->second);
    }
  };

  struct TypeFacts {
    uint32_t id = 0;
    /// The id of a length in it that cannot be evaluated.
    std::optional<uint32_t> unknown_length{};
    uint32_t depth = 0;
    bool all_readonly = false;
    bool all_writeonly = false;
    /// As std430 would lay it out, which bounds what it takes of shared memory.
    uint64_t padded_size = 0;
    uint64_t alignment = 1;
  };

  struct PendingEntry {
    Reflection::EntryPoint entry;
    uint32_t function = 0;
    std::vector<uint32_t> variables;
  };

  struct LocalSize {
    Triple operands{};
    bool are_ids = false;
  };

  static constexpr uint32_t whole = 0xffffffff;
  static constexpr uint32_t depth_limit = 1024;

  Notes& notes(uint32_t id, uint32_t member = whole) { return notes_[uint64_t{id} << 32 | member]; }

  void read(InstructionReader& in) {
    switch (in.op()) {
      case spv::OpCapability: return result_.capabilities.push_back(in.enumerant<spv::Capability>());
      case spv::OpExtension: return result_.extensions.push_back(in.string());
      case spv::OpSourceExtension: return read_subgroup_note(in.string());
      case spv::OpEntryPoint: return read_entry_point(in);
      case spv::OpExecutionMode:
      case spv::OpExecutionModeId: return read_execution_mode(in);
      case spv::OpName:
      case spv::OpMemberName:
      case spv::OpDecorate:
      case spv::OpMemberDecorate: return read_note(in);
      case spv::OpGroupDecorate:
      case spv::OpGroupMemberDecorate: return read_group(in);
      case spv::OpConstant:
      case spv::OpConstantTrue:
      case spv::OpConstantFalse:
      case spv::OpConstantNull:
      case spv::OpSpecConstant:
      case spv::OpSpecConstantTrue:
      case spv::OpSpecConstantFalse: return read_scalar_constant(in);
      case spv::OpConstantComposite:
      case spv::OpSpecConstantComposite:
      case spv::OpConstantCompositeReplicateEXT:
      case spv::OpSpecConstantCompositeReplicateEXT: return read_composite(in);
      case spv::OpSpecConstantOp: return read_expression(in);
      case spv::OpVariable:
      case spv::OpUntypedVariableKHR: return read_variable(in);
      default: return read_type(in);
    }
  }

  void read_subgroup_note(std::string_view text) {
    if (text == full_subgroups_note) result_.full_subgroups = true;
    if (!text.starts_with(subgroup_size_note)) return;
    std::from_chars(text.data() + subgroup_size_note.size(), text.data() + text.size(), result_.subgroup_size);
  }

  void read_entry_point(InstructionReader& in) {
    PendingEntry& pending = entries_.emplace_back();
    pending.entry.stage = in.enumerant<spv::ExecutionModel>();
    pending.function = in.word();
    pending.entry.name = in.string();
    while (!in.done()) pending.variables.push_back(in.word());
  }

  void read_execution_mode(InstructionReader& in) {
    const uint32_t function = in.word();
    const auto mode = in.enumerant<spv::ExecutionMode>();
    if (mode == spv::ExecutionModeOutputVertices) output_vertices_[function] = in.word();
    if (mode == spv::ExecutionModeOutputPrimitivesEXT) output_primitives_[function] = in.word();
    if (mode != spv::ExecutionModeLocalSize && mode != spv::ExecutionModeLocalSizeId) return;
    local_sizes_[function] = {{in.word(), in.word(), in.word()}, mode == spv::ExecutionModeLocalSizeId};
  }

  void read_note(InstructionReader& in) {
    const uint32_t id = in.word();
    Notes& target = notes(id, in.op() == spv::OpMemberName || in.op() == spv::OpMemberDecorate ? in.word() : whole);
    if (in.op() == spv::OpName || in.op() == spv::OpMemberName) {
      target.name = in.string();
    } else {
      const auto decoration = in.enumerant<spv::Decoration>();
      // Nearly all the decorations that reflection needs have low numbers. Keeping only those limits how much a
      // decoration group can copy.
      if (decoration <= spv::DecorationOffset || decoration == spv::DecorationPerPrimitiveEXT)
        target.decorations[decoration] = in.done() ? 0 : in.word();
    }
  }

  void read_group(InstructionReader& in) {
    const auto decorations = notes(in.word()).decorations;
    while (!in.done()) {
      const uint32_t id = in.word();
      Notes& target = notes(id, in.op() == spv::OpGroupMemberDecorate ? in.word() : whole);
      target.decorations.insert(decorations.begin(), decorations.end());
    }
  }

  // Constants

  void read_scalar_constant(InstructionReader& in) {
    const uint32_t type = type_index(in.word());
    const uint32_t id = in.word();
    uint64_t bits = in.op() == spv::OpConstantTrue || in.op() == spv::OpSpecConstantTrue ? 1 : 0;
    if (!in.done()) bits = in.word();
    if (!in.done()) bits |= uint64_t{in.word()} << 32;
    ScalarConstant value = scalar(bits, type);
    if (const auto spec_id = notes(id).get(spv::DecorationSpecId)) {
      result_.spec_constants.push_back({notes(id).name, *spec_id, type, value.bits});
      for (const SpecBits& given : specialisation_) {
        if (given.id == *spec_id) value = scalar(given.bits, type);
      }
    }
    constants_.define(id, value);
  }

  uint32_t width_of(uint32_t type) const {
    return result_.types[type].kind == Kind::boolean ? 1 : result_.types[type].width;
  }
  ScalarConstant scalar(uint64_t bits, uint32_t type) const { return ScalarConstant::truncated(bits, width_of(type)); }

  void read_composite(InstructionReader& in) {
    const uint32_t count = result_.types[type_index(in.word())].count;
    const uint32_t id = in.word();
    std::vector<uint32_t> parts;
    while (!in.done()) parts.push_back(in.word());
    if (parts.size() == 1 && count <= 4) parts.resize(count, parts[0]);  // a replicated vector
    if (notes(id).get(spv::DecorationBuiltIn) == spv::BuiltInWorkgroupSize && parts.size() == 3) {
      built_in_size_ = {{parts[0], parts[1], parts[2]}, true};
    }
    constants_.compose(id, parts);
  }

  /// What it cannot evaluate stays unknown, which is an error only if a size depends on it.
  void read_expression(InstructionReader& in) {
    const uint32_t type = type_index(in.word());
    const uint32_t id = in.word();
    const auto op = in.enumerant<spv::Op>();
    std::vector<uint32_t> operands;
    while (!in.done()) operands.push_back(in.word());
    const bool is_vector = result_.types[type].kind == Kind::vector;
    constants_.evaluate(id, op, operands, is_vector ? result_.types[type].count : 1,
                        width_of(is_vector ? result_.types[type].element : type));
  }

  [[noreturn]] static void refuse_size(uint32_t id) {
    throw Error("cannot work out the size that SPIR-V id " + std::to_string(id) + " gives");
  }

  uint32_t size_constant(uint32_t id) const {
    const auto found = constants_.part(id);
    if (!found) refuse_size(id);
    return static_cast<uint32_t>(std::min<uint64_t>(found->bits, 0xffffffff));
  }

  // Types

  uint32_t type_index(uint32_t id) const {
    const auto found = type_indices_.find(id);
    return found == type_indices_.end() ? 0 : found->second;
  }

  static Kind kind_of(spv::Op op) {
    switch (op) {
      case spv::OpTypeBool: return Kind::boolean;
      case spv::OpTypeInt: return Kind::uint;
      case spv::OpTypeFloat: return Kind::floating;
      case spv::OpTypeVector:
      case spv::OpTypeVectorIdEXT: return Kind::vector;
      case spv::OpTypeMatrix: return Kind::matrix;
      case spv::OpTypeArray: return Kind::array;
      case spv::OpTypeRuntimeArray: return Kind::runtime_array;
      case spv::OpTypeStruct: return Kind::structure;
      case spv::OpTypePointer:
      case spv::OpTypeUntypedPointerKHR:
      case spv::OpTypeForwardPointer: return Kind::pointer;
      case spv::OpTypeImage: return Kind::image;
      case spv::OpTypeSampler: return Kind::sampler;
      case spv::OpTypeSampledImage: return Kind::sampled_image;
      case spv::OpTypeTensorARM: return Kind::tensor;
      case spv::OpTypeAccelerationStructureKHR: return Kind::acceleration_structure;
      default: return Kind::other;
    }
  }

  void read_type(InstructionReader& in) {
    Reflection::Type type{.kind = kind_of(in.op())};
    if (type.kind == Kind::other) return;
    TypeFacts facts{.id = in.word()};
    type.name = notes(facts.id).name;
    switch (type.kind) {
      case Kind::boolean: type.size = 4; break;
      case Kind::uint:
      case Kind::floating: read_number(in, type); break;
      case Kind::structure: read_members(in, type, facts); break;
      case Kind::pointer:
        type.size = 8;
        in.word();
        if (!in.done()) pointees_[facts.id] = in.word();
        break;
      case Kind::sampler:
      case Kind::acceleration_structure: break;
      default: read_container(in, type, facts);
    }
    if (facts.depth > depth_limit) malformed("types nest more than " + std::to_string(depth_limit) + " deep");
    pad_as_std430(type, facts);
    type_indices_[facts.id] = static_cast<uint32_t>(result_.types.size());
    result_.types.push_back(std::move(type));
    facts_.push_back(facts);
  }

  static uint64_t aligned(uint64_t size, uint64_t alignment) {
    return capped_sum(size, (alignment - size % alignment) % alignment);
  }

  void pad_as_std430(const Reflection::Type& type, TypeFacts& facts) const {
    const TypeFacts& element = facts_[type.element];
    if (type.kind == Kind::structure) {
      for (const Reflection::Member& member : type.members) {
        const TypeFacts& part = facts_[member.type];
        facts.padded_size = capped_sum(aligned(facts.padded_size, part.alignment), part.padded_size);
        facts.alignment = (std::max)(facts.alignment, part.alignment);
      }
      facts.padded_size = aligned(facts.padded_size, facts.alignment);
    } else if (type.kind == Kind::array || type.kind == Kind::matrix) {
      facts.alignment = element.alignment;
      facts.padded_size = capped_product(type.count, aligned(element.padded_size, element.alignment));
    } else if (type.kind == Kind::vector) {
      facts.alignment = capped_product(element.alignment, type.count > 2 ? 4 : (std::max)(type.count, 1U));
      facts.padded_size = type.size;
    } else {
      facts.alignment = std::max<uint64_t>(type.size, 1);
      facts.padded_size = type.size;
    }
  }

  static void read_number(InstructionReader& in, Reflection::Type& type) {
    type.width = in.word();
    type.size = (uint64_t{type.width} + 7) / 8;
    if (type.kind == Kind::floating) {
      type.format = float_format(type.width, in.done() ? std::nullopt : std::optional(in.word()));
    } else if (in.word() != 0) {
      type.kind = Kind::sint;
    }
  }

  void read_container(InstructionReader& in, Reflection::Type& type, TypeFacts& facts) {
    type.element = type_index(in.word());
    facts.depth = facts_[type.element].depth + 1;
    facts.unknown_length = facts_[type.element].unknown_length;
    if (type.kind == Kind::image) {
      type.image = {.dim = in.enumerant<spv::Dim>(), .depth = in.word() == 1, .arrayed = in.word() != 0};
      type.image.multisampled = in.word() != 0;
      type.image.storage = in.word() == 2;
      type.image.format = in.enumerant<spv::ImageFormat>();
    } else if (!in.done()) {
      const bool is_literal = in.op() == spv::OpTypeVector || in.op() == spv::OpTypeMatrix;
      const uint32_t length = in.word();
      if (is_literal || constants_.part(length)) {
        type.count = is_literal ? length : size_constant(length);
      } else {
        facts.unknown_length = length;
      }
    }
    type.stride = notes(facts.id).get(spv::DecorationArrayStride).value_or(0);
    if (type.kind != Kind::tensor) type.size = extent(type.count, type.stride, result_.types[type.element].size);
  }

  void read_members(InstructionReader& in, Reflection::Type& type, TypeFacts& facts) {
    facts.all_readonly = facts.all_writeonly = !in.done();
    for (uint32_t index = 0; !in.done(); ++index) {
      const Notes& said = notes(facts.id, index);
      Reflection::Member member{.name = said.name,
                                .type = type_index(in.word()),
                                .offset = said.get(spv::DecorationOffset).value_or(0),
                                .matrix_stride = said.get(spv::DecorationMatrixStride).value_or(0),
                                .row_major = said.has(spv::DecorationRowMajor)};
      member.size = size_of(member);
      type.size =
          (std::max)(type.size, capped_sum(said.has(spv::DecorationOffset) ? member.offset : type.size, member.size));
      facts.depth = (std::max)(facts.depth, facts_[member.type].depth + 1);
      if (!facts.unknown_length) facts.unknown_length = facts_[member.type].unknown_length;
      facts.all_readonly &= said.has(spv::DecorationNonWritable);
      facts.all_writeonly &= said.has(spv::DecorationNonReadable);
      type.members.push_back(std::move(member));
    }
  }

  /// A matrix's stride belongs to the member that holds it, so its type's size knows nothing of it.
  uint64_t size_of(const Reflection::Member& member) const {
    const Reflection::Type* type = &result_.types[member.type];
    const uint64_t packed_size = type->size;
    if (member.matrix_stride == 0 || packed_size == 0) return packed_size;
    while (type->kind == Kind::array) type = &result_.types[type->element];
    if (type->kind != Kind::matrix || type->size > packed_size) return packed_size;
    const Reflection::Type& column = result_.types[type->element];
    const uint64_t row_size = capped_product(type->count, result_.types[column.element].size);
    const uint64_t matrix_size = member.row_major ? extent(column.count, member.matrix_stride, row_size)
                                                  : extent(type->count, member.matrix_stride, column.size);
    return capped_sum(packed_size - type->size, matrix_size);
  }

  // Variables

  void read_variable(InstructionReader& in) {
    const uint32_t pointer = in.word();
    const uint32_t id = in.word();
    const auto storage = in.enumerant<spv::StorageClass>();
    const bool names_its_type = in.op() == spv::OpUntypedVariableKHR && !in.done();
    const uint32_t type = type_index(names_its_type ? in.word() : pointees_[pointer]);
    // Only the device knows a cooperative matrix's length(), which may size an array that is no part of the interface.
    if (storage == spv::StorageClassPrivate || storage == spv::StorageClassFunction) return;
    if (facts_[type].unknown_length) refuse_size(*facts_[type].unknown_length);
    switch (storage) {
      case spv::StorageClassInput: inputs_[id] = type; break;
      case spv::StorageClassOutput: outputs_[id] = type; break;
      case spv::StorageClassPushConstant: result_.push_constants.push_back({notes(id).name, type}); break;
      case spv::StorageClassWorkgroup: add_shared(type); break;
      case spv::StorageClassShaderRecordBufferKHR: result_.shader_records.push_back({notes(id).name, type}); break;
      case spv::StorageClassTaskPayloadWorkgroupEXT:
      case spv::StorageClassRayPayloadKHR:
      case spv::StorageClassIncomingRayPayloadKHR:
      case spv::StorageClassCallableDataKHR:
      case spv::StorageClassIncomingCallableDataKHR:
      case spv::StorageClassHitAttributeKHR:
      case spv::StorageClassHitObjectAttributeEXT: result_.payloads.push_back({notes(id).name, type, storage}); break;
      case spv::StorageClassUniformConstant:
      case spv::StorageClassUniform:
      case spv::StorageClassStorageBuffer: add_binding(id, type, storage); break;
      default: break;
    }
  }

  void add_shared(uint32_t type) {
    const uint64_t size = result_.types[type].size;
    if (notes(facts_[type].id).has(spv::DecorationBlock)) {
      largest_shared_block_ = (std::max)(largest_shared_block_, size);  // shared blocks overlap
    } else {
      result_.shared_bytes =
          capped_sum(aligned(result_.shared_bytes, facts_[type].alignment), facts_[type].padded_size);
    }
  }

  void add_binding(uint32_t id, uint32_t type, spv::StorageClass storage) {
    uint64_t count = 1;
    while (result_.types[type].kind == Kind::array || result_.types[type].kind == Kind::runtime_array) {
      count = std::min<uint64_t>(count * result_.types[type].count, 0xffffffff);
      type = result_.types[type].element;
    }
    const std::optional<BindingKind> kind = binding_kind(type, storage);
    if (!kind) return;
    const bool is_storage = kind == BindingKind::storage_buffer || kind == BindingKind::storage_image ||
                            kind == BindingKind::storage_texel_buffer || kind == BindingKind::tensor;
    const Notes& said = notes(id);
    result_.bindings.push_back(
        {.name = said.name,
         .set = said.get(spv::DecorationDescriptorSet).value_or(0),
         .binding = said.get(spv::DecorationBinding).value_or(0),
         .kind = *kind,
         .type = type,
         .count = static_cast<uint32_t>(count),
         .readable = !said.has(spv::DecorationNonReadable) && !facts_[type].all_writeonly,
         .writable = is_storage && !said.has(spv::DecorationNonWritable) && !facts_[type].all_readonly});
  }

  std::optional<BindingKind> binding_kind(uint32_t index, spv::StorageClass storage) {
    using enum Reflection::BindingKind;
    if (storage == spv::StorageClassStorageBuffer) return storage_buffer;
    if (storage == spv::StorageClassUniform) {
      return notes(facts_[index].id).has(spv::DecorationBufferBlock) ? storage_buffer : uniform_buffer;
    }
    const Reflection::Type& type = result_.types[index];
    switch (type.kind) {
      case Kind::sampler: return sampler;
      case Kind::tensor: return tensor;
      case Kind::acceleration_structure: return acceleration_structure;
      case Kind::sampled_image:
        return result_.types[type.element].image.dim == spv::DimBuffer ? uniform_texel_buffer : combined_image_sampler;
      case Kind::image:
        if (type.image.dim == spv::DimSubpassData) return input_attachment;
        if (type.image.dim == spv::DimBuffer) return type.image.storage ? storage_texel_buffer : uniform_texel_buffer;
        return type.image.storage ? storage_image : sampled_image;
      default: return std::nullopt;
    }
  }

  Reflection::Variable stage_variable(uint32_t id, uint32_t type) {
    const Notes& said = notes(id);
    Reflection::Variable variable{said.name, type, said.get(spv::DecorationLocation),
                                  said.get(spv::DecorationComponent).value_or(0)};
    if (const auto built_in = said.get(spv::DecorationBuiltIn)) {
      variable.built_in = static_cast<spv::BuiltIn>(*built_in & 0x7fffffff);
    }
    // A block's members say these for it.
    while (result_.types[type].kind == Kind::array) type = result_.types[type].element;
    const Notes& of_member = notes(facts_[type].id, 0);
    variable.per_patch = said.has(spv::DecorationPatch) || of_member.has(spv::DecorationPatch);
    variable.per_primitive = said.has(spv::DecorationPerPrimitiveEXT) || of_member.has(spv::DecorationPerPrimitiveEXT);
    return variable;
  }

  Reflection::EntryPoint entry_point(const PendingEntry& pending) {
    Reflection::EntryPoint entry = pending.entry;
    for (const uint32_t id : pending.variables) {
      if (inputs_.contains(id)) entry.inputs.push_back(stage_variable(id, inputs_[id]));
      if (outputs_.contains(id)) entry.outputs.push_back(stage_variable(id, outputs_[id]));
    }
    entry.output_vertices = output_vertices_[pending.function];
    entry.output_primitives = output_primitives_[pending.function];
    // The built-in overrides the execution mode.
    const bool has_workgroups = entry.stage == spv::ExecutionModelGLCompute || local_sizes_.contains(pending.function);
    const LocalSize size = has_workgroups && built_in_size_ ? *built_in_size_ : local_sizes_[pending.function];
    for (size_t axis = 0; axis < 3; ++axis) {
      entry.workgroup_size[axis] = size.are_ids ? size_constant(size.operands[axis]) : size.operands[axis];
    }
    return entry;
  }

  std::span<const SpecBits> specialisation_;
  Reflection result_;
  std::vector<TypeFacts> facts_ = {TypeFacts{}};  // beside result_.types
  std::vector<PendingEntry> entries_;
  std::optional<LocalSize> built_in_size_;
  uint64_t largest_shared_block_ = 0;
  // These are indexed by id. They are maps, since an array as long as the header's bound on ids could take any amount
  // of memory.
  std::unordered_map<uint64_t, Notes> notes_;
  std::unordered_map<uint32_t, uint32_t> type_indices_, pointees_, inputs_, outputs_, output_vertices_,
      output_primitives_;
  Constants constants_;
  std::unordered_map<uint32_t, LocalSize> local_sizes_;
};

SPVDSL_INLINE Constants constants_in(std::span<const uint32_t> words, std::span<const SpecBits> specialisation) {
  return Reflector(words, specialisation).constants();
}

/// A scalar's name in GLSL, and the prefix of its vectors and matrices.
inline std::pair<std::string, std::string> scalar_names(const Reflection::Type& type) {
  const std::string width = std::to_string(type.width);
  if (type.kind == Reflection::TypeKind::boolean) return {"bool", "b"};
  if (type.kind != Reflection::TypeKind::floating) {
    const std::string name = type.kind == Reflection::TypeKind::sint ? "int" : "uint", prefix = name.substr(0, 1);
    return type.width == 32 ? std::pair(name, prefix) : std::pair(name + width + "_t", prefix + width);
  }
  return {row_of(type.format).glsl.scalar, row_of(type.format).glsl.prefix};
}

inline std::string image_name(const Reflection& module, const Reflection::Type& type, const char* noun) {
  constexpr std::array<const char*, 6> shapes = {"1D", "2D", "3D", "Cube", "2DRect", "Buffer"};
  const Reflection::Image& image = type.image;
  const std::string prefix = scalar_names(module.types[type.element]).second;
  const char* samples = image.multisampled ? "MS" : "";
  if (image.dim == spv::DimTileImageDataEXT) return prefix + "attachmentEXT";
  if (image.dim >= shapes.size()) return prefix + "subpassInput" + samples;
  return prefix + noun + shapes.at(image.dim) + samples + (image.arrayed ? "Array" : "");
}

}  // namespace detail::spirv

SPVDSL_INLINE std::string Reflection::type_name(uint32_t type) const {
  using detail::spirv::image_name;
  using detail::spirv::scalar_names;
  std::string sizes;
  const Type* base = &types.at(type);
  for (; base->kind == TypeKind::array || base->kind == TypeKind::runtime_array; base = &types[base->element]) {
    sizes += base->kind == TypeKind::array ? '[' + std::to_string(base->count) + ']' : "[]";
  }
  const Type& element = types[base->element];
  const std::string count = std::to_string(base->count);
  switch (base->kind) {
    case TypeKind::vector:
      if (base->count < 2 || base->count > 4)
        return "vector<" + scalar_names(element).first + ", " + count + '>' + sizes;
      return scalar_names(element).second + "vec" + count + sizes;
    case TypeKind::matrix:
      return scalar_names(types[element.element]).second + "mat" + count +
             (element.count == base->count ? "" : 'x' + std::to_string(element.count)) + sizes;
    case TypeKind::structure: return (base->name.empty() ? "struct" : base->name) + sizes;
    case TypeKind::pointer: return "pointer" + sizes;
    case TypeKind::image: return image_name(*this, *base, base->image.storage ? "image" : "texture") + sizes;
    case TypeKind::sampler: return "sampler" + sizes;
    case TypeKind::sampled_image:
      return image_name(*this, element, "sampler") + (element.image.depth ? "Shadow" : "") + sizes;
    case TypeKind::tensor: return "tensorARM<" + scalar_names(element).first + ", " + count + '>' + sizes;
    case TypeKind::acceleration_structure: return "accelerationStructureEXT" + sizes;
    case TypeKind::other: return "opaque" + sizes;
    default: return scalar_names(*base).first + sizes;
  }
}

SPVDSL_INLINE Reflection reflect(std::span<const uint32_t> words, std::span<const SpecBits> specialisation) {
  return detail::spirv::Reflector(words, specialisation).finish();
}

}  // namespace spvdsl
