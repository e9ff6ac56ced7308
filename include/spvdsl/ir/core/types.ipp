#include <algorithm>
#include <utility>

#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::ir {

inline uint16_t own_contents(const Type& type) {
  unsigned contents = 0;
  const auto add = [&](bool condition, Contents bit) { contents |= condition ? unsigned{bit} : 0U; };
  const bool floating = type.kind == Kind::floating;
  add(type.kind == Kind::boolean, holds_bool);
  add(type.kind == Kind::integer && type.bits == 8, holds_int8);
  add(type.kind == Kind::integer && type.bits == 16, holds_int16);
  add(floating && type.format == FloatFormat::float16, holds_half);
  add(floating && row_of(type.format).kind != FloatKind::ieee, holds_small_float);
  add(floating && type.bits < 8, holds_sub_byte);
  add(type.stores_bool, holds_stored_bool);
  add(type.stores_bool || (type.stride != 0 && type.kind != Kind::pointer), holds_layout);
  add(type.kind == Kind::runtime_array, holds_runtime_array);
  add(type.kind == Kind::opaque || type.kind == Kind::tensor, holds_opaque);
  add(type.is_cooperative(), holds_cooperative);
  add(static_cast<bool>(type.extent), holds_specialized_size);
  add(type.is_address(), holds_address);
  return static_cast<uint16_t>(contents);
}

inline bool same_fields(const Type& a, const Type& b) {
  return a.kind == b.kind && a.element == b.element && a.length == b.length && a.bits == b.bits &&
         a.is_signed == b.is_signed && a.format == b.format && a.stores_bool == b.stores_bool &&
         a.row_major == b.row_major && a.code == b.code && a.access == b.access && a.storage == b.storage &&
         a.extent == b.extent && a.stride == b.stride;
}

inline constexpr unsigned deepest_type = 255;

SPVDSL_INLINE void Module::derive(Type& type) const {
  type.contents = own_contents(type);
  if (!type.element || type.kind == Kind::pointer) return;
  const Type& element = types_[type.element.index];
  if (type.kind != Kind::tensor) type.contents |= element.contents;
  type.depth = element.depth + 1;
  if (type.depth > deepest_type) refuse("types can be nested at most 255 deep");
}

SPVDSL_INLINE TypeId Module::intern(Type type, Operands operands) {
  if (type.is_scalar()) {
    type.scalar_kind = type.kind;
  } else if (type.is_vector() || type.kind == Kind::matrix || type.is_cooperative()) {
    const Type& element = types_[type.element.index];
    type.scalar_kind = element.scalar_kind;
    type.bits = element.bits;
    type.is_signed = element.is_signed;
    type.format = element.format;
  }
  uint32_t hash = mix_hash(static_cast<uint32_t>(type.kind) | (unsigned{type.bits} << 8U) | (type.storage << 16U),
                           type.element.index);
  hash = mix_hash(hash, type.length + (type.extent.index << 8U) + (type.stride << 16U));
  for (const Operand operand : operands) hash = mix_hash(hash, operand.word);
  const TypeId found{type_table_.find(hash, [&](uint32_t index) {
    return same_fields(types_[index], type) && holds(types_[index].operands, operands);
  })};
  if (found) return found;
  derive(type);
  type.operands = store(operands);
  types_.push_back(type);
  type_table_.insert(hash, type_count() - 1);
  return {type_count() - 1};
}

SPVDSL_INLINE TypeId Module::integer(unsigned bits, bool is_signed) {
  if (bits == 32) return is_signed ? int_type : uint_type;
  return intern({.kind = Kind::integer, .bits = static_cast<uint8_t>(bits), .is_signed = is_signed});
}

SPVDSL_INLINE TypeId Module::floating(FloatFormat format) {
  if (format == FloatFormat::float32) return float_type;
  return intern({.kind = Kind::floating, .bits = static_cast<uint8_t>(spvdsl::bits_of(format)), .format = format});
}

SPVDSL_INLINE TypeId Module::stored_bool() { return intern({.kind = Kind::integer, .bits = 32, .stores_bool = true}); }

SPVDSL_INLINE TypeId Module::sized(Type type, Value length) {
  if (!is_static(length) || type_of(length).kind != Kind::integer) refuse("a length must be a constant integer");
  if (const auto count = known(length)) {
    constexpr int64_t longest = 0x7fffffff;
    if (*count <= 0 || *count > longest) refuse({"a length must be from 1 to 2147483647, not ", *count});
    type.length = static_cast<uint32_t>(*count);
  } else {
    type.extent = length;
  }
  return intern(type);
}

SPVDSL_INLINE TypeId Module::vector(TypeId scalar, uint32_t length) {
  if (length < 2 || length > 4 || !(*this)[scalar].is_scalar()) return vector(scalar, u32(length));
  TypeId& recent = recent_types_[(5 * scalar.index + length) % recent_types_.size()];
  const Type& known = types_[recent.index];
  if (known.is_vector() && known.element == scalar && known.length == length) return recent;
  return recent = intern({.kind = Kind::vector, .element = scalar, .length = length});
}

SPVDSL_INLINE TypeId Module::vector(TypeId scalar, Value length) {
  if (!(*this)[scalar].is_scalar()) refuse({"a vector cannot hold ", scalar});
  return sized({.kind = Kind::vector, .element = scalar}, length);
}

inline bool is_number(const Type& type) { return type.kind == Kind::integer || type.kind == Kind::floating; }

SPVDSL_INLINE TypeId Module::coop_vector(TypeId scalar, Value length) {
  if (!is_number((*this)[scalar])) refuse({"a cooperative vector cannot hold ", scalar});
  return sized({.kind = Kind::coop_vector, .element = scalar}, length);
}

SPVDSL_INLINE TypeId Module::matrix(TypeId column, uint32_t columns, uint32_t stride, bool row_major) {
  const Type type = (*this)[column];
  if (!type.is_vector() || type.is_long_vector() || !type.of_floats() || type.of_small_floats() || columns < 2 ||
      columns > 4) {
    refuse("a matrix has two to four columns, each of two to four halves, floats or doubles");
  }
  return intern({.kind = Kind::matrix, .row_major = row_major, .element = column, .length = columns, .stride = stride});
}

SPVDSL_INLINE TypeId Module::array(TypeId element, uint32_t length, uint32_t stride) {
  return array(element, u32(length), stride);
}

SPVDSL_INLINE TypeId Module::array(TypeId element, Value length, uint32_t stride) {
  if (element == void_type) refuse("an array cannot hold void");
  return sized({.kind = Kind::array, .element = element, .stride = stride}, length);
}

SPVDSL_INLINE TypeId Module::runtime_array(TypeId element, uint32_t stride) {
  if (element == void_type) refuse("an array cannot hold void");
  return intern({.kind = Kind::runtime_array, .element = element, .stride = stride});
}

SPVDSL_INLINE TypeId Module::pointer(TypeId pointee, spv::StorageClass storage, uint16_t access, uint32_t alignment) {
  TypeId& recent = recent_types_[(5 * pointee.index + 11 * uint32_t{storage} + access / 16U) % recent_types_.size()];
  const Type& known = types_[recent.index];
  if (known.kind == Kind::pointer && known.element == pointee && known.storage == storage && known.access == access &&
      known.stride == alignment) {
    return recent;
  }
  return recent = intern(
             {.kind = Kind::pointer, .access = access, .storage = storage, .element = pointee, .stride = alignment});
}

/// Constants become uints, so that a shape is one type however it was spelt.
inline Value shape_operand(Module& module, Value number, int64_t least, int64_t most, const char* role) {
  if (!module.is_static(number) || module.type_of(number).kind != Kind::integer || module.type_of(number).bits != 32) {
    module.refuse({"a cooperative matrix's ", role, " must be a constant 32-bit integer"});
  }
  const auto known = module.known(number);
  if (!known) return number;
  if (*known < least || *known > most) {
    module.refuse({"a cooperative matrix's ", role, " cannot be ", *known});
  }
  return module.u32(static_cast<uint32_t>(*known));
}

SPVDSL_INLINE TypeId Module::coop_matrix(TypeId scalar, MatrixShape shape) {
  if (!is_number((*this)[scalar]) || (*this)[scalar].of_microscaled()) {
    refuse({"a cooperative matrix cannot hold ", scalar});
  }
  constexpr int64_t longest_side = 32768;
  return intern({.kind = Kind::coop_matrix, .code = spv::OpTypeCooperativeMatrixKHR, .element = scalar},
                {scalar, shape_operand(*this, shape.scope, spv::ScopeWorkgroup, spv::ScopeSubgroup, "scope"),
                 shape_operand(*this, shape.rows, 1, longest_side, "row count"),
                 shape_operand(*this, shape.columns, 1, longest_side, "column count"),
                 shape_operand(*this, shape.use, 0, 2, "use")});
}

SPVDSL_INLINE TypeId Module::tensor(TypeId scalar, uint32_t rank) {
  const Type element = (*this)[scalar];
  if (!element.is_scalar() || element.of_microscaled()) refuse({"a tensor cannot hold ", scalar});
  constexpr uint32_t highest_rank = 255;
  if (rank == 0 || rank > highest_rank) refuse("a tensor's rank must be from 1 to 255");
  return intern({.kind = Kind::tensor, .code = spv::OpTypeTensorARM, .element = scalar, .length = rank},
                {scalar, u32(rank)});
}

SPVDSL_INLINE TypeId Module::opaque(spv::Op op, Operands operands) {
  return intern({.kind = Kind::opaque, .code = static_cast<uint16_t>(op)}, operands);
}

SPVDSL_INLINE TypeId Module::declare_struct() {
  types_.push_back({.kind = Kind::structure, .declaration = static_cast<uint32_t>(structs_.size())});
  structs_.emplace_back();
  return {type_count() - 1};
}

SPVDSL_INLINE void Module::define_struct(TypeId id, Struct declaration) {
  constexpr size_t most_members = 16383;
  if (declaration.members.size() > most_members) refuse("a struct can have at most 16383 members");
  Type& type = types_[id.index];
  type.length = static_cast<uint32_t>(declaration.members.size());
  for (const Member& member : declaration.members) {
    if (member.type == void_type) refuse("a member cannot be void");
    type.contents |= types_[member.type.index].contents | (member.offset == no_offset ? 0 : holds_layout);
    type.depth = (std::max<uint16_t>)(type.depth, types_[member.type.index].depth + 1);
  }
  if (type.depth > deepest_type) refuse("types can be nested at most 255 deep");
  structs_[type.declaration] = std::move(declaration);
}

SPVDSL_INLINE TypeId Module::structure(Struct declaration) {
  const TypeId id = declare_struct();
  define_struct(id, std::move(declaration));
  return id;
}

SPVDSL_INLINE MatrixShape Module::shape_of(TypeId coop_matrix) const {
  const OperandView with = operands(coop_matrix);
  return {with.value(1), with.value(2), with.value(3), with.value(4)};
}

SPVDSL_INLINE TypeId Module::part_type(TypeId composite, uint32_t index) const {
  const Type& type = types_[composite.index];
  if (type.kind < Kind::vector || type.kind == Kind::pointer || type.kind > Kind::coop_matrix) {
    refuse({composite, " has no parts to index"});
  }
  if (index >= type.length && (type.length != 0 || type.kind == Kind::structure)) {
    refuse({"index ", index, " is out of range for ", composite});
  }
  return type.kind == Kind::structure ? declaration(composite).members[index].type : type.element;
}

SPVDSL_INLINE TypeId Module::with_scalar(TypeId shape, TypeId scalar) {
  Type type = (*this)[shape];
  if (type.is_scalar()) return scalar;
  if (type.element == scalar) return shape;
  if (type.kind == Kind::matrix) return matrix(with_scalar(type.element, scalar), type.length);
  if (type.kind == Kind::coop_matrix) return coop_matrix(scalar, shape_of(shape));
  if (type.kind == Kind::coop_vector) return coop_vector(scalar, length_of(shape));
  if (!type.is_vector()) refuse({shape, " is not made of numbers or bools"});
  if (!type.is_long_vector() && (*this)[scalar].is_scalar()) return vector(scalar, type.length);
  type.element = scalar;
  return intern(type);
}

SPVDSL_INLINE Value Module::length_of(TypeId id) {
  const Type type = (*this)[id];
  return type.extent ? type.extent : u32(type.length);
}

SPVDSL_INLINE TypeId Module::without_layout(TypeId id) {
  Type type = (*this)[id];
  if (type.stores_bool) return bool_type;
  if (type.kind != Kind::structure) {
    type.element = plain(type.element);
    type.stride = 0;
    type.row_major = false;
    return intern(type);
  }
  if (!declaration(id).plain) {
    Struct twin{declaration(id).name, declaration(id).members};
    for (Member& member : twin.members) member = {plain(member.type), member.name};
    const TypeId made = structure(std::move(twin));
    structs_[type.declaration].plain = made;
  }
  return declaration(id).plain;
}

SPVDSL_INLINE std::optional<Image> image_in(const Module& module, TypeId type) {
  if (module[type].kind != Kind::opaque) return std::nullopt;
  const bool has_sampler = module[type].op() == spv::OpTypeSampledImage && module.operands(type).size() == 1;
  if (has_sampler) type = module.operands(type)[0].type();
  const OperandView with = module.operands(type);
  if (module[type].op() != spv::OpTypeImage || with.size() < 7 || with[0].kind != Operand::Kind::type)
    return std::nullopt;
  return Image{.scalar = with[0].type(),
               .dim = static_cast<spv::Dim>(with[1].word),
               .depth = with[2].word == 1,
               .arrayed = with[3].word != 0,
               .multisampled = with[4].word != 0,
               .storage = with[5].word == 2,
               .format = static_cast<spv::ImageFormat>(with[6].word),
               .has_sampler = has_sampler};
}

}  // namespace spvdsl::detail::ir
