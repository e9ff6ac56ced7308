#include "spvdsl/spirv/reflect/outline.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "spvdsl/analysis/features/capability_table.hpp"
#include "spvdsl/analysis/features/requirements.hpp"
#include "spvdsl/ir/core/layout.hpp"
#include "spvdsl/ir/ops/operand_rules.hpp"
#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/spirv/instructions.hpp"
#include "spvdsl/spirv/reflect/reflect_constants.hpp"

namespace spvdsl::detail::spirv {

/// The operands that an outline keeps: 'v' a value, 'c' a constant, 'l' a literal. Those after '|' are optional.
/// Empty for an instruction that it leaves out.
inline std::string_view outlined_operands(spv::Op op) {
  const ir::Group group = ir::operation(op).group;
  if (group == ir::Group::atomic) return "vv";
  if (group == ir::Group::subgroup_arithmetic) return "vlv|v";
  switch (op) {
    case spv::OpGroupNonUniformBroadcast:
    case spv::OpGroupNonUniformQuadBroadcast:
    case spv::OpGroupNonUniformRotateKHR: return "vvv|v";
    case spv::OpGroupNonUniformAllEqual: return "vv";
    case spv::OpReadClockKHR: return "v";
    case spv::OpCooperativeMatrixMulAddKHR: return "vvv|l";
    case spv::OpCooperativeVectorMatrixMulNV: return "vcvvccccc";
    case spv::OpCooperativeVectorMatrixMulAddNV: return "vcvvcvvccccc";
    case spv::OpCooperativeVectorOuterProductAccumulateNV: return "vvvvcc";
    case spv::OpCooperativeVectorReduceSumAccumulateNV: return "vvv";
    default: return group == ir::Group::subgroup ? "v" : "";
  }
}

class OutlineReader {
 public:
  OutlineReader(ir::Module& module, Constants constants, uint32_t minor)
      : module_(module), constants_(std::move(constants)), target_{.spirv_minor = minor}, needs_(module, target_) {}

  void read(InstructionReader in) {
    switch (in.op()) {
      case spv::OpExecutionModeId:
        in.word();
        if (in.word() == spv::ExecutionModeLocalSizeId) needs_.features.add(Feature::local_size_id);
        return;
      case spv::OpMemberName:
      case spv::OpDecorate:
      case spv::OpMemberDecorate: return read_note(in);
      case spv::OpGroupDecorate:
      case spv::OpGroupMemberDecorate: return read_group(in);
      case spv::OpTypeForwardPointer:
        types_[in.word()] = module_.pointer(other_type(), spv::StorageClassPhysicalStorageBuffer);
        return;
      default: break;
    }
    bool has_result = false, has_type = false;
    spv::HasResultAndType(in.op(), &has_result, &has_type);
    const ir::TypeId type = has_type ? type_of(in.word()) : ir::TypeId{};
    const uint32_t id = has_result ? in.word() : 0;
    if (has_type) value_types_[id] = type;
    if (in.op() == spv::OpVariable) return read_variable(in, type);
    if (!outlined_operands(in.op()).empty()) return read_operation(in, type);
    if (const ir::TypeId declared = has_result && !has_type ? read_type(in, id) : ir::TypeId{}) {
      types_[id] = declared;
      needs_.note_type(declared);
    }
  }

  Features needs() const { return needs_.features; }

 private:
  static constexpr uint32_t whole = 0xffffffff;

  struct Notes {
    ir::Text name{};
    uint32_t offset = ir::no_offset, array_stride = 0, matrix_stride = 0;
    bool row_major = false, is_block = false, is_buffer_block = false;
  };

  void read_note(InstructionReader& in) {
    const uint32_t id = in.word();
    Notes& notes = notes_[{id, in.op() == spv::OpDecorate ? whole : in.word()}];
    if (in.op() == spv::OpMemberName) {
      notes.name = module_.add_text(in.string());
      return;
    }
    switch (in.enumerant<spv::Decoration>()) {
      case spv::DecorationOffset: notes.offset = in.word(); break;
      case spv::DecorationArrayStride: notes.array_stride = in.word(); break;
      case spv::DecorationMatrixStride: notes.matrix_stride = in.word(); break;
      case spv::DecorationRowMajor: notes.row_major = true; break;
      case spv::DecorationBufferBlock: notes.is_buffer_block = true; [[fallthrough]];
      case spv::DecorationBlock: notes.is_block = true; break;
      default: break;
    }
  }

  void read_group(InstructionReader& in) {
    const Notes group = notes_[{in.word(), whole}];
    while (!in.done()) {
      const uint32_t id = in.word();
      Notes& notes = notes_[{id, in.op() == spv::OpGroupDecorate ? whole : in.word()}];
      notes = {notes.name,
               (std::min)(notes.offset, group.offset),
               notes.array_stride | group.array_stride,
               notes.matrix_stride | group.matrix_stride,
               notes.row_major || group.row_major,
               notes.is_block || group.is_block,
               notes.is_buffer_block || group.is_buffer_block};
    }
  }

  /// Stands for every type that no rule looks into.
  ir::TypeId other_type() { return module_.opaque(spv::OpTypeOpaque, {}); }
  ir::TypeId type_of(uint32_t id) { return types_.contains(id) ? types_[id] : other_type(); }

  ir::Value value_of(uint32_t id) {
    const ir::TypeId type = value_types_.contains(id) ? value_types_[id] : other_type();
    const Constants::Part known = module_[type].is_scalar() ? constants_.part(id) : std::nullopt;
    return known ? module_.constant(type, known->bits) : module_.add(spv::OpUndef, type, {});
  }

  ir::Value constant_of(uint32_t id) {
    const ir::Value value = value_of(id);
    if (!module_.is_constant(value)) throw Error("cannot work out the value of SPIR-V id " + std::to_string(id));
    return value;
  }

  /// Only the device knows a length that is computed from a cooperative matrix's length(). No block can have such a
  /// length.
  ir::Value length_of(uint32_t id) { return constants_.part(id) ? constant_of(id) : module_.u32(1); }

  /// SPIR-V keeps a matrix's layout with the member that holds it.
  ir::TypeId with_matrix_layout(ir::TypeId id, const Notes& member) {
    ir::Type type = module_[id];
    if (type.kind == ir::Kind::matrix) {
      return module_.matrix(type.element, type.length, member.matrix_stride, member.row_major);
    }
    if (!type.is_array()) return id;
    type.element = with_matrix_layout(type.element, member);
    return module_.intern(type);
  }

  ir::TypeId read_struct(InstructionReader& in, uint32_t id) {
    ir::Struct declaration{.is_block = notes_[{id, whole}].is_block};
    for (uint32_t index = 0; !in.done(); ++index) {
      const Notes& member = notes_[{id, index}];
      declaration.members.push_back({with_matrix_layout(type_of(in.word()), member), member.name, member.offset});
    }
    const ir::TypeId made = module_.structure(std::move(declaration));
    if (notes_[{id, whole}].is_buffer_block) buffer_blocks_.push_back(made);
    return made;
  }

  ir::TypeId read_pointer(InstructionReader& in) {
    const auto storage = in.enumerant<spv::StorageClass>();
    const ir::TypeId pointee = type_of(in.word());
    const bool is_buffer = std::ranges::count(buffer_blocks_, ir::innermost(module_, pointee)) != 0;
    return module_.pointer(pointee,
                           is_buffer && storage == spv::StorageClassUniform ? spv::StorageClassStorageBuffer : storage);
  }

  ir::TypeId read_container(InstructionReader& in, uint32_t id) {
    const ir::TypeId element = type_of(in.word());
    const uint32_t stride = notes_[{id, whole}].array_stride;
    switch (in.op()) {
      case spv::OpTypeVector: return module_.vector(element, in.word());
      case spv::OpTypeMatrix: return module_.matrix(element, in.word());
      case spv::OpTypeRuntimeArray: return module_.runtime_array(element, stride);
      case spv::OpTypeArray: return module_.array(element, length_of(in.word()), stride);
      case spv::OpTypeTensorARM:
        return module_.tensor(element, in.done() ? 1 : static_cast<uint32_t>(module_.bits_of(constant_of(in.word()))));
      case spv::OpTypeCooperativeMatrixKHR:
        return module_.coop_matrix(
            element, {constant_of(in.word()), constant_of(in.word()), constant_of(in.word()), constant_of(in.word())});
      default: break;
    }
    // Long vectors and cooperative ones share their opcode.
    const ir::Value length = length_of(in.word());
    const bool is_cooperative = std::ranges::count(module_.header.capabilities, spv::CapabilityLongVectorEXT) == 0;
    return is_cooperative ? module_.coop_vector(element, length) : module_.vector(element, length);
  }

  /// None if the instruction declares no type that matters here.
  ir::TypeId read_type(InstructionReader& in, uint32_t id) {
    switch (in.op()) {
      case spv::OpTypeBool: return ir::bool_type;
      case spv::OpTypeInt: {
        const uint32_t width = in.word();
        if (width == 0 || width > 64) malformed("an integer cannot have " + std::to_string(width) + " bits");
        return module_.integer(width, in.word() != 0);
      }
      case spv::OpTypeFloat: {
        const uint32_t width = in.word();
        return module_.floating(float_format(width, in.done() ? std::nullopt : std::optional(in.word())));
      }
      case spv::OpTypeStruct: return read_struct(in, id);
      case spv::OpTypePointer: return read_pointer(in);
      case spv::OpTypeVector:
      case spv::OpTypeVectorIdEXT:
      case spv::OpTypeMatrix:
      case spv::OpTypeArray:
      case spv::OpTypeRuntimeArray:
      case spv::OpTypeTensorARM:
      case spv::OpTypeCooperativeMatrixKHR: return read_container(in, id);
      default: return {};
    }
  }

  void read_variable(InstructionReader& in, ir::TypeId pointer) {
    if (in.word() == spv::StorageClassFunction) return;
    ir::SmallList<ir::Operand> initial;
    if (!in.done()) initial.push_back(value_of(in.word()));
    needs_.note_declared(module_.add(spv::OpVariable, pointer, initial, ir::Phase::global));
  }

  /// In a multiply-add, the instruction and not the type says whether integers are signed.
  ir::TypeId with_sign(ir::TypeId matrix, bool is_signed) {
    const ir::Type type = module_[matrix];
    if (type.kind != ir::Kind::coop_matrix) malformed("a multiply-add takes cooperative matrices");
    return type.of_integers() ? module_.with_scalar(matrix, module_.integer(type.bits, is_signed)) : matrix;
  }

  void read_operation(InstructionReader& in, ir::TypeId type) {
    ir::SmallList<ir::Operand> operands;
    bool is_optional = false;
    for (const char kind : outlined_operands(in.op())) {
      is_optional = is_optional || kind == '|';
      if (kind == '|' || (is_optional && in.done())) continue;
      const uint32_t word = in.word();
      operands.push_back(kind == 'l' ? ir::literal(word) : kind == 'c' ? constant_of(word) : value_of(word));
    }
    if (in.op() == spv::OpCooperativeMatrixMulAddKHR) {
      const uint32_t signs = operands.size() > 3 ? operands[3].word : 0;
      for (uint32_t i = 0; i < 3; ++i) {
        const ir::TypeId read_as = with_sign(module_.type_id(operands[i].value()), ((signs >> i) & 1U) != 0);
        operands[i] = module_.add(spv::OpUndef, read_as, {});
      }
      type = with_sign(type, (signs & spv::CooperativeMatrixOperandsMatrixResultSignedComponentsKHRMask) != 0);
    }
    const ir::Value made = module_.add(in.op(), type, operands);
    // The other rules look at operands and types that an outline leaves out.
    if (ir::operation(in.op()).check == ir::Check::cluster) ir::check_operands(module_, made);
    needs_.note_instruction(made, 0);
  }

  ir::Module& module_;
  Constants constants_;
  Target target_;
  analysis::Requirements needs_;
  std::map<std::pair<uint32_t, uint32_t>, Notes> notes_;
  std::unordered_map<uint32_t, ir::TypeId> types_, value_types_;
  std::vector<ir::TypeId> buffer_blocks_;
};

SPVDSL_INLINE Outline outline(std::span<const uint32_t> words, std::span<const SpecBits> specialisation,
                              const Reflection& reflected) {
  Outline made;
  ir::Module& module = made.module;
  module.header.capabilities = reflected.capabilities;
  for (size_t axis = 0; axis < 3; ++axis) {
    module.header.workgroup_size[axis] = module.u32(reflected.entry_points.at(0).workgroup_size[axis]);
  }
  OutlineReader reader(module, constants_in(words, specialisation), (reflected.version >> 8U) & 0xffU);
  read_instructions(words, [&](InstructionReader in) { reader.read(in); });
  for (ir::TypeId id{1}; !specialisation.empty() && id.index < module.type_count(); ++id.index) {
    ir::require_room(module, id, {});
  }
  // For a feature that has a capability, trust the capabilities that the module declares.
  Features with_capabilities, declared;
  for (const analysis::CapabilityRow& row : analysis::table::capabilities) {
    if (!row.feature) continue;
    with_capabilities.add(*row.feature);
    if (std::ranges::count(reflected.capabilities, row.capability) != 0) declared.add(*row.feature);
  }
  if (reader.needs().has(Feature::subgroup_basic)) declared.add(Feature::subgroup_basic);
  made.needs = (reader.needs() - with_capabilities) | declared;
  return made;
}

}  // namespace spvdsl::detail::spirv
