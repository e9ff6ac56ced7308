#include "spvdsl/dsl/internal/host_data.hpp"

#include <cmath>
#include <cstdio>
#include <cstring>
#include <string>

#include "spvdsl/ir/build/builtins.hpp"

namespace spvdsl::detail::dsl {

SPVDSL_INLINE ir::Value HostData::extent(uint32_t fixed, ir::Values extents, size_t position, size_t rank) {
  ir::Module& module = b_.module;
  if (extents.empty() && fixed != dynamic) return module.u32(fixed);
  if (extents.size() != rank) {
    module.refuse(rank == 1 ? "this type needs Shape{length}" : "this type needs Shape{rows, columns}");
  }
  if (fixed != dynamic && module.known(extents[position]) != fixed) {
    module.refuse({"shapes disagree: the type fixes an extent at ", fixed});
  }
  return extents[position];
}

SPVDSL_INLINE ir::TypeId HostData::plain(const TypeInfo& type, ir::Values extents) {
  ir::Module& module = b_.module;
  switch (type.kind) {
    case TypeKind::scalar:
    case TypeKind::pointer: return ir::type_of(module, type.scalar);
    case TypeKind::vector:
      if (type.count != dynamic && extents.empty()) return module.vector(plain(*type.element), type.count);
      return module.vector(plain(*type.element), extent(type.count, extents, 0, 1));
    case TypeKind::matrix: return module.matrix(plain(*type.element), type.count);
    case TypeKind::array: return module.array(plain(*type.element), type.count);
    case TypeKind::structure: return structure(type, false);
    case TypeKind::coop_vector: return module.coop_vector(plain(*type.element), extent(type.count, extents, 0, 1));
    case TypeKind::coop_matrix: {
      const ir::TypeId scalar = plain(*type.element);
      return module.coop_matrix(scalar, {module.u32(type.scope), extent(type.rows, extents, 0, 2),
                                         extent(type.count, extents, 1, 2), module.u32(type.use)});
    }
    case TypeKind::opaque: break;
  }
  module.refuse("a tensor layout or view has no default value");
}

SPVDSL_INLINE ir::TypeId HostData::plain_like(const TypeInfo& type, ir::TypeId model) {
  ir::Module& module = b_.module;
  const ir::Kind kind = module[model].kind;
  if (type.kind == TypeKind::opaque) return model;
  if (kind == ir::Kind::coop_matrix) {
    const ir::MatrixShape shape = module.shape_of(model);
    return plain(type, {shape.rows, shape.columns});
  }
  if (kind == ir::Kind::vector || kind == ir::Kind::coop_vector) return plain(type, {module.length_of(model)});
  return plain(type);
}

SPVDSL_INLINE ir::TypeId HostData::laid(const TypeInfo& type) {
  ir::Module& module = b_.module;
  if (type.scalar == ir::Scalar::boolean) return module.stored_bool();
  switch (type.kind) {
    case TypeKind::matrix: return module.matrix(laid(*type.element), type.count, type.element->size);
    case TypeKind::array: return module.array(laid(*type.element), type.count, type.element->size);
    case TypeKind::structure: return structure(type, true);
    default: return plain(type);
  }
}

SPVDSL_INLINE ir::TypeId HostData::structure(const TypeInfo& type, bool is_laid) {
  for (const KnownStruct& known : structs_) {
    if (known.info == &type && known.is_laid == is_laid) return known.type;
  }
  ir::Module& module = b_.module;
  ir::Struct declaration{.name = module.add_text(type.name)};
  if (is_laid) declaration.plain = structure(type, false);
  for (const MemberInfo& member : ir::List<MemberInfo>(type.members, type.count)) {
    declaration.members.push_back({is_laid ? laid(*member.type) : plain(*member.type), module.add_text(member.name),
                                   is_laid ? member.offset : ir::no_offset});
  }
  structs_.push_back({&type, is_laid, module.structure(std::move(declaration))});
  return structs_.back().type;
}

SPVDSL_INLINE ir::TypeId HostData::block_of(ir::TypeId member) {
  ir::Module& module = b_.module;
  for (const ir::TypeId block : blocks_) {
    if (module.part_type(block, 0) == member) return block;
  }
  blocks_.push_back(module.structure({module.add_text("Block"), {{member, module.add_text("data"), 0}}, true}));
  return blocks_.back();
}

template <class Word>
uint64_t read_word(const void* bytes) {
  Word word;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

SPVDSL_INLINE ir::Value HostData::constant(const TypeInfo& type, const void* bytes) {
  if (type.kind == TypeKind::scalar || type.kind == TypeKind::pointer) {
    const uint64_t bits = type.size == 1   ? read_word<uint8_t>(bytes)
                          : type.size == 2 ? read_word<uint16_t>(bytes)
                          : type.size == 4 ? read_word<uint32_t>(bytes)
                                           : read_word<uint64_t>(bytes);
    return b_.module.constant(plain(type), bits);
  }
  ir::SmallList<ir::Value> parts;
  const auto* first = static_cast<const unsigned char*>(bytes);
  for (size_t i = 0; i < type.count; ++i) {
    parts.push_back(type.kind == TypeKind::structure ? constant(*type.members[i].type, first + type.members[i].offset)
                                                     : constant(*type.element, first + i * type.element->size));
  }
  return b_.construct(plain(type), parts);
}

/// A number may be rounded, but it must neither overflow nor round to zero.
inline bool float_holds(FloatFormat format, double value) {
  const double rounded = decode_float(format, encode_float(format, value));
  if (std::isnan(value)) return std::isnan(rounded);
  if (std::isinf(value) || value == 0) return rounded == value;
  const bool overflow_clamps = std::isfinite(decode_float(format, encode_float(format, HUGE_VAL)));
  if (overflow_clamps && std::abs(value) > decode_float(format, layout_of(format).largest)) return false;
  return std::isfinite(rounded) && rounded != 0;
}

inline bool integer_holds(const ir::Type& type, const Arg& value) {
  const bool negative = value.source == Arg::Source::signed_number && static_cast<int64_t>(value.whole) < 0;
  if (negative) return type.is_signed && ~value.whole >> (type.bits - 1) == 0;
  return value.whole >> (type.bits - 1) <= (type.is_signed ? 0U : 1U);
}

inline std::string text_of_number(const Arg& value) {
  if (value.source == Arg::Source::signed_number) return std::to_string(static_cast<int64_t>(value.whole));
  if (value.source == Arg::Source::unsigned_number) return std::to_string(value.whole);
  char text[32];
  std::snprintf(text, sizeof text, "%g", value.real);
  return text;
}

SPVDSL_INLINE ir::Value HostData::number(const Arg& value, ir::TypeId scalar) {
  ir::Module& module = b_.module;
  const ir::Type type = module[scalar];
  const bool is_real = value.source == Arg::Source::real_number;
  const bool is_bool = value.type->scalar == ir::Scalar::boolean;
  if (type.kind == ir::Kind::floating && !is_bool) {
    const double real = is_real ? value.real
                        : value.source == Arg::Source::signed_number
                            ? double_for(type.format, static_cast<int64_t>(value.whole))
                            : double_for(type.format, value.whole);
    if (float_holds(type.format, real)) return module.number(scalar, real);
  } else if (is_bool ? type.kind == ir::Kind::boolean : type.kind == ir::Kind::integer && !is_real) {
    if (is_bool || integer_holds(type, value)) return module.constant(scalar, value.whole);
  }
  module.refuse({"the host number ", text_of_number(value), " is out of range for ", scalar});
}

}  // namespace spvdsl::detail::dsl
