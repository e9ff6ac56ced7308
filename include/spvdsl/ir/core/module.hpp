// A module: flat arrays of types, values, regions and functions. Types and constants are interned, so equal handles
// mean equal things. Types and instructions are handed out by value, and so never dangle as the module grows.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spvdsl/config.hpp"
#include "spvdsl/error.hpp"
#include "spvdsl/float_rules.hpp"
#include "spvdsl/ir/core/intern_table.hpp"
#include "spvdsl/ir/core/type.hpp"

namespace spvdsl::detail::ir {

/// What the builder and the passes throw. A front end catches this type to report the mistake in its own way.
class Refusal : public SourceError {
 public:
  using SourceError::SourceError;
};

/// One part of a refusal's message. Joining the parts in one place keeps the code that refuses small.
struct MessagePart {
  enum class Kind : uint8_t { text, signed_number, unsigned_number, type };

  MessagePart(const char* part) : text(part) {}
  MessagePart(std::string_view part) : text(part) {}
  MessagePart(const std::string& part) : text(part) {}
  /// Stands for the type's name.
  MessagePart(TypeId type) : kind(Kind::type), number(type.index) {}
  template <std::integral T>
    requires(!std::is_same_v<T, char>)
  MessagePart(T part)
      : kind(std::is_signed_v<T> ? Kind::signed_number : Kind::unsigned_number), number(static_cast<uint64_t>(part)) {}

  Kind kind = Kind::text;
  std::string_view text{};
  uint64_t number = 0;
};

struct Region {
  Value first{};
  Value last{};
};

struct Function {
  Text name{};
  TypeId result{};
  RegionId body{};
  /// Parameters are consecutive values.
  Value first_parameter{};
  uint32_t parameter_count = 0;

  Value parameter(uint32_t i) const { return {first_parameter.index + i}; }
};

/// A link in a list that runs from the newest to the oldest.
struct Decoration {
  spv::Decoration kind{};
  Slice operands{};
  Decorations next{};
};

/// The cold side of an instruction.
struct Details {
  Place place{};
  Text name{};
  Decorations decorations{};
};

struct ExecutionMode {
  spv::ExecutionMode mode{};
  std::vector<Operand> operands{};
};

/// Which SPIR-V extensions spell the operations on cooperative matrices. The IR is the same for all.
enum class MatrixDialect : uint8_t {
  standard,      // SPV_KHR_cooperative_matrix, with SPV_NV_cooperative_matrix2.
  maintenance1,  // The same with SPV_EXT_cooperative_matrix_maintenance1, wherever that has the operation.
  without_uses,  // SPV_NV_cooperative_matrix. Every matrix is an accumulator until it is multiplied.
};

/// What holds for the module as a whole.
struct Header {
  spv::ExecutionModel stage = spv::ExecutionModelGLCompute;
  FunctionId entry{};
  /// Constants or specialisation constants of type uint; none stands for 1.
  std::array<Value, 3> workgroup_size{};
  /// When not 0, the workgroup is this many of the target's subgroups wide, whatever workgroup_size[0] says.
  uint32_t subgroups = 0;
  /// What the code counts on, and SPIR-V has no way to demand: one subgroup size, if not 0, and full subgroups.
  uint32_t subgroup_size = 0;
  bool full_subgroups = false;
  std::vector<ExecutionMode> modes{};
  spv::SourceLanguage language = spv::SourceLanguageUnknown;
  uint32_t language_version = 0;
  /// Asked for outright. Cooperative types bring it in as well.
  bool vulkan_memory_model = false;
  bool indexing_64bit = false;
  /// A derivative reads buffers again, and so a launch must not let one argument overwrite another.
  bool needs_separate_buffers = false;
  FloatRules float_rules = FloatRules::fast;
  /// The source's. A device, which lists its matrices, gets the standard one all the same.
  MatrixDialect matrix_dialect = MatrixDialect::standard;
  /// Only what SPIR-V intrinsics and pragmas name: all else is derived.
  std::vector<spv::Capability> capabilities{};
  std::vector<std::string> extensions{};

  bool has_workgroups() const {
    return stage == spv::ExecutionModelGLCompute || stage == spv::ExecutionModelTaskEXT ||
           stage == spv::ExecutionModelMeshEXT;
  }
  bool is_ray_stage() const {
    return stage >= spv::ExecutionModelRayGenerationKHR && stage <= spv::ExecutionModelCallableKHR;
  }
};

/// Every module starts with these types.
inline constexpr TypeId void_type{1}, bool_type{2}, int_type{3}, uint_type{4}, float_type{5};

class Module {
 public:
  SPVDSL_INLINE Module();

  Header header;
  /// Where new instructions come from, and what a refusal blames.
  Place place;
  /// Module-level variables and specialisation constants, in order. They are emitted even when unused.
  std::vector<Value> globals;

  [[noreturn]] SPVDSL_INLINE void refuse(const char* reason) const;
  [[noreturn]] SPVDSL_INLINE void refuse(std::initializer_list<MessagePart> reason) const;
  [[noreturn]] SPVDSL_INLINE void refuse(std::string reason) const;
  [[noreturn]] SPVDSL_INLINE void refuse(std::string reason, Place at) const;

  // Text is not interned: keep the handle of a file name.
  Text add_text(std::string_view text) { return text.empty() ? Text{} : store_text(text); }
  std::string_view operator[](Text text) const { return texts_.data() + text.index; }
  /// Makes every Text of another module good in this one, which has none yet.
  void adopt_texts(const Module& other) { texts_ = other.texts_; }

  // Types.
  Type operator[](TypeId id) const { return types_[id.index]; }
  uint32_t type_count() const { return static_cast<uint32_t>(types_.size()); }
  SPVDSL_INLINE TypeId integer(unsigned bits, bool is_signed);
  SPVDSL_INLINE TypeId floating(FloatFormat format);
  /// What a bool becomes in laid memory.
  SPVDSL_INLINE TypeId stored_bool();
  /// A length of 1 gives a long vector, not a scalar. Each Value length is a constant or specialisation constant.
  SPVDSL_INLINE TypeId vector(TypeId scalar, uint32_t length);
  SPVDSL_INLINE TypeId vector(TypeId scalar, Value length);
  SPVDSL_INLINE TypeId coop_vector(TypeId scalar, Value length);
  SPVDSL_INLINE TypeId matrix(TypeId column, uint32_t columns, uint32_t stride = 0, bool row_major = false);
  SPVDSL_INLINE TypeId array(TypeId element, uint32_t length, uint32_t stride = 0);
  SPVDSL_INLINE TypeId array(TypeId element, Value length, uint32_t stride = 0);
  SPVDSL_INLINE TypeId runtime_array(TypeId element, uint32_t stride = 0);
  SPVDSL_INLINE TypeId pointer(TypeId pointee, spv::StorageClass storage, uint16_t access = 0, uint32_t alignment = 0);
  SPVDSL_INLINE TypeId coop_matrix(TypeId scalar, MatrixShape shape);
  SPVDSL_INLINE TypeId tensor(TypeId scalar, uint32_t rank);
  SPVDSL_INLINE TypeId opaque(spv::Op op, Operands operands);
  /// A new type on each call.
  SPVDSL_INLINE TypeId structure(Struct declaration);
  /// In two steps, for a block that device addresses point to before it is complete.
  SPVDSL_INLINE TypeId declare_struct();
  SPVDSL_INLINE void define_struct(TypeId id, Struct declaration);
  /// Any other type, from a changed copy of one.
  SPVDSL_INLINE TypeId intern(Type type, Operands operands = {});

  /// The reference lasts until the next struct is declared.
  const Struct& declaration(TypeId id) const { return structs_[types_[id.index].declaration]; }
  Member& member(TypeId id, uint32_t i) { return structs_[types_[id.index].declaration].members[i]; }
  OperandView operands(TypeId id) const { return {operands_, types_[id.index].operands}; }
  SPVDSL_INLINE MatrixShape shape_of(TypeId coop_matrix) const;
  /// The type of a member, element, column or component.
  SPVDSL_INLINE TypeId part_type(TypeId composite, uint32_t index) const;
  /// The scalar of a scalar, vector, matrix or cooperative type.
  TypeId scalar_of(TypeId id) const {
    while (types_[id.index].element && types_[id.index].scalar_kind != Kind::none) id = types_[id.index].element;
    return id;
  }
  /// The same shape with another scalar.
  SPVDSL_INLINE TypeId with_scalar(TypeId shape, TypeId scalar);
  /// An array's or vector's length as a constant or specialisation constant.
  SPVDSL_INLINE Value length_of(TypeId id);
  /// The type without offsets and strides, and with real bools.
  TypeId plain(TypeId id) { return (types_[id.index].contents & holds_layout) == 0 ? id : without_layout(id); }
  /// As GLSL spells it.
  SPVDSL_INLINE std::string name_of(TypeId id) const;

  // Values.
  Instruction operator[](Value id) const { return instructions_[id.index]; }
  /// The reference lasts until the next value is added.
  Instruction& edit(Value id) { return instructions_[id.index]; }
  uint32_t value_count() const { return static_cast<uint32_t>(instructions_.size()); }
  TypeId type_id(Value id) const { return instructions_[id.index].type; }
  Type type_of(Value id) const { return (*this)[type_id(id)]; }
  OperandView operands(Value id) const { return {operands_, instructions_[id.index].operands}; }
  /// Quicker to read, but it lasts only until the module next gains an operand.
  Operands operand_list(Value id) const {
    const Slice slice = instructions_[id.index].operands;
    return {operands_.data() + slice.first, slice.size};
  }
  void set_operand(Value id, uint32_t i, Operand operand) { operands_[(*this)[id].operands.first + i] = operand; }
  /// The operands lie outside the module.
  void set_operands(Value id, Operands operands) { edit(id).operands = store(operands); }
  /// Makes it another instruction, for all its uses at once. It keeps its type and its place.
  void change(Value id, spv::Op op, Operands operands) {
    edit(id).code = static_cast<uint16_t>(op);
    set_operands(id, operands);
  }
  const Details& details(Value id) const { return details_[id.index]; }
  Details& details(Value id) { return details_[id.index]; }
  /// Adds an instruction that stands in no region yet.
  SPVDSL_INLINE Value add(spv::Op op, TypeId type, Operands operands, Phase phase = Phase::run_time);
  /// Adds one to a region, as insert() would. Most have few operands and find room, and then it calls nothing.
  SPVDSL_HOT Value add_behind(RegionId region, Value after, spv::Op op, TypeId type, Operands operands) {
    if (operands.size() > 3 || !instructions_.has_room(1) || !details_.has_room(1) || !operands_.has_room(3))
      return add_and_insert(region, after, op, type, operands);
    const Value added{value_count()};
    const Slice stored{static_cast<uint32_t>(operands_.size()), static_cast<uint32_t>(operands.size())};
    copy_few(operands, operands_.extend_in_room(operands.size()));
    *details_.extend_in_room(1) = {place, {}, {}};
    const Value next = std::exchange(after ? edit(after).next : edit(region).first, added);
    if (!next) edit(region).last = added;
    *instructions_.extend_in_room(1) = {static_cast<uint16_t>(op), Phase::run_time, 0, type, stored, next};
    return added;
  }
  /// Finds or adds a constant or a specialisation constant expression.
  SPVDSL_INLINE Value intern(spv::Op op, TypeId type, Operands operands, Phase phase);

  // Constants.
  bool is_constant(Value id) const { return (*this)[id].phase == Phase::constant; }
  /// A constant, a specialisation constant, or an expression of them.
  bool is_static(Value id) const { return (*this)[id].phase <= Phase::specialization; }
  /// A scalar from its bit pattern; bits beyond the type's width are dropped.
  SPVDSL_INLINE Value constant(TypeId scalar, uint64_t bits);
  Value u32(uint32_t number) { return constant(uint_type, number); }
  Value i32(int32_t number) { return constant(int_type, static_cast<uint32_t>(number)); }
  Value boolean(bool truth) { return constant(bool_type, truth ? 1 : 0); }
  /// A scalar of any type from a number, rounded to nearest even if it is floating.
  SPVDSL_INLINE Value number(TypeId scalar, double value);
  /// No constant holds a device address: see Builder::zero.
  SPVDSL_INLINE Value zero(TypeId type);
  /// Of a scalar constant: its bit pattern, its value (a signed one sign-extended), and its value as a double.
  SPVDSL_INLINE uint64_t bits_of(Value constant) const;
  SPVDSL_INLINE int64_t integer_of(Value constant) const;
  SPVDSL_INLINE double real_of(Value constant) const;
  /// The value of an integer or bool constant; nothing for any other value.
  std::optional<int64_t> known(Value id) const {
    if ((*this)[id].op() != spv::OpConstant || type_of(id).of_floats()) return std::nullopt;
    return integer_of(id);
  }
  /// The constant that a static value is when nothing is specialised.
  Value default_of(Value id) const { return is_constant(id) ? id : (*this)[id].next; }

  // Decorations. Memory qualifiers, layout and marks have fields of their own instead.
  SPVDSL_INLINE void decorate(Decorations& list, spv::Decoration kind, Operands operands = {});
  void decorate(Value id, spv::Decoration kind, Operands operands = {}) {
    decorate(details(id).decorations, kind, operands);
  }
  Decoration operator[](Decorations id) const { return decorations_[id.index]; }
  OperandView operands(Decorations id) const { return {operands_, decorations_[id.index].operands}; }
  /// The decoration's first literal, or 0 if it has none; nothing if it is absent.
  SPVDSL_INLINE std::optional<uint32_t> find_decoration(Decorations list, spv::Decoration kind) const;

  // Regions and functions.
  SPVDSL_INLINE RegionId add_region();
  Region operator[](RegionId id) const { return regions_[id.index]; }
  Region& edit(RegionId id) { return regions_[id.index]; }
  uint32_t region_count() const { return static_cast<uint32_t>(regions_.size()); }
  /// Links an instruction in behind `after`, or first if that is none.
  void insert(RegionId region, Value after, Value instruction) {
    Value& link = after ? edit(after).next : edit(region).first;
    edit(instruction).next = link;
    if (!link) edit(region).last = instruction;
    link = instruction;
  }
  /// The instruction behind `after`, or the region's first if that is none.
  Value following(RegionId region, Value after) const { return after ? (*this)[after].next : (*this)[region].first; }
  /// Unlinks that instruction.
  void remove_following(RegionId region, Value after) {
    Value& link = after ? edit(after).next : edit(region).first;
    link = (*this)[link].next;
    if (!link) edit(region).last = after;
  }
  /// Moves all of the region `from` in behind `after`.
  SPVDSL_INLINE void insert_all(RegionId region, Value after, RegionId from);
  /// Moves all that follows `after` in one region (all of it, if that is none) to the end of another.
  SPVDSL_INLINE void splice(RegionId from, Value after, RegionId to);
  /// A parameter that the callee may write is a pointer to Function storage. Only functions in use are emitted.
  SPVDSL_INLINE FunctionId add_function(std::string_view name, TypeId result, List<TypeId> parameters);
  Function operator[](FunctionId id) const { return functions_[id.index]; }
  Function& edit(FunctionId id) { return functions_[id.index]; }
  uint32_t function_count() const { return static_cast<uint32_t>(functions_.size()); }

  /// Calls `visit` on each instruction of a region, but not of the regions within.
  template <class Visit>
  void for_each(RegionId region, Visit&& visit) const {
    for (Value id = (*this)[region].first; id; id = (*this)[id].next) visit(id);
  }

  /// Unlinks the instructions of a region for which `keep`, asked in order, does not hold.
  template <class Keep>
  void keep_if(RegionId region, Keep&& keep) {
    Value id = std::exchange(edit(region), {}).first;
    while (id) {
      const Value next = (*this)[id].next;
      if (keep(id)) insert(region, (*this)[region].last, id);
      id = next;
    }
  }

  /// Calls `visit` on each instruction of a region and of the regions within, in order.
  template <class Visit>
  void walk(RegionId region, Visit&& visit) const {
    for (Value id = (*this)[region].first; id; id = (*this)[id].next) {
      visit(id);
      if (type_id(id)) continue;  // What has a result owns no region.
      for (const RegionId inner : regions_of(id)) {
        if (inner) walk(inner, visit);
      }
    }
  }

  /// The regions that an instruction owns, then none.
  SPVDSL_HOT std::array<RegionId, 2> regions_of(Value id) const {
    const OperandView with = operands(id);
    switch ((*this)[id].op()) {
      case spv::OpSelectionMerge: return {with[1].region(), with[2].region()};
      case spv::OpLoopMerge: return {with[0].region(), with[1].region()};
      case spv::OpSwitch: return {with[1].region()};
      case spv::OpLabel: return {with[0].region()};
      default: return {};
    }
  }

  /// The entry point and all that it can call, each once, callees first. Refuses recursion.
  SPVDSL_INLINE std::vector<FunctionId> reachable_functions() const;

 private:
  /// For at most three operands, which are too few for a call of memcpy to pay.
  static void copy_few(Operands operands, Operand* room) {
    if (operands.empty()) return;
    room[0] = operands[0];
    room[operands.size() / 2] = operands[operands.size() / 2];
    room[operands.size() - 1] = operands[operands.size() - 1];
  }
  SPVDSL_HOT Slice store(Operands operands) {
    const Slice slice{static_cast<uint32_t>(operands_.size()), static_cast<uint32_t>(operands.size())};
    operands.size() > 3 ? operands_.append(operands) : copy_few(operands, operands_.extend(operands.size()));
    return slice;
  }
  SPVDSL_INLINE Value add_and_insert(RegionId region, Value after, spv::Op op, TypeId type, Operands operands);
  SPVDSL_INLINE Text store_text(std::string_view text);
  SPVDSL_INLINE TypeId without_layout(TypeId id);
  SPVDSL_INLINE Value add_interned(uint32_t hash, spv::Op op, TypeId type, Operands operands, Phase phase);
  SPVDSL_INLINE bool holds(Slice slice, Operands operands) const;
  SPVDSL_INLINE void derive(Type& type) const;
  SPVDSL_INLINE TypeId sized(Type type, Value length);

  Pool<Type> types_;
  std::vector<Struct> structs_;
  Pool<Instruction> instructions_;
  Pool<Details> details_;
  Pool<Operand> operands_;
  Pool<Decoration> decorations_;
  Pool<Region> regions_;
  Pool<Function> functions_;
  Pool<char> texts_;
  InternTable type_table_;
  InternTable value_table_;
  /// The latest pointer or short vector that was asked for, by a few bits of its fields. Most are asked for often.
  std::array<TypeId, 64> recent_types_{};
};

/// Nothing for a type that is no image.
SPVDSL_INLINE std::optional<Image> image_in(const Module& module, TypeId type);

}  // namespace spvdsl::detail::ir

#ifndef SPVDSL_COMPILED
#include "spvdsl/ir/core/module.ipp"
#include "spvdsl/ir/core/type_names.ipp"
#include "spvdsl/ir/core/types.ipp"
#endif
