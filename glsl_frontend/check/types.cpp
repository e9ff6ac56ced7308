// Type specifiers: built-in names and their parameters, structs, and array dimensions.
#include <algorithm>
#include <numeric>

#include "check/declarations.hpp"
#include "check/expressions.hpp"
#include "spvdsl/ir/build/cooperative.hpp"

namespace spvdsl::glsl::detail {
namespace {

constexpr uint64_t most_scalars = uint64_t{1} << 30;
constexpr uint64_t most_nested_members = uint64_t{1} << 18;
constexpr size_t most_members = 16383;  // SPIR-V's own limit.
constexpr uint32_t most_type_depth = 64;
constexpr int64_t most_components = 65000;  // An instruction has fewer than 2^16 words.
constexpr int64_t most_tensor_rank = 255;
constexpr size_t most_fields_searched = 16;

struct Weight {
  uint64_t members, scalars;
};

Weight weight_of(Checker& c, ir::TypeId id) {
  const ir::Type type = c.module[id];
  if (type.kind == ir::Kind::structure) return {c.record(id).member_count, c.record(id).scalar_count};
  if (!type.is_array() && !type.is_vector() && type.kind != ir::Kind::matrix) return {0, 1};
  const Weight element = weight_of(c, type.element);
  return {element.members, element.scalars * std::max(type.length, 1U)};
}

void check_weight(Checker& c, ir::TypeId type, Location at) {
  const Weight weight = weight_of(c, type);
  if (weight.scalars > most_scalars) c.fail(at, "this type is too large: the limit is {} scalars", most_scalars);
  if (weight.members > most_nested_members) {
    c.fail(at, "this type is too large: the limit is {} members at all depths", most_nested_members);
  }
  if (c.module[type].depth > most_type_depth) c.fail(at, "types nest too deeply: the limit is {}", most_type_depth);
}

/// A plain constant becomes a uint, so that its spelling does not tell two types apart.
ir::Value size_argument(Checker& c, const Expr& e, std::string_view role, int64_t least, int64_t most) {
  const ir::Value value = static_integer(c, e, role);
  const std::optional<int64_t> known = c.module.known(value);
  if (!known) return c.module[e.type].bits == 32 ? value : c.b.convert(value, ir::uint_type);
  if (*known < least) c.fail(e.at, "{} must be at least {}, but is {}", role, least, *known);
  if (*known > most) c.fail(e.at, "{} is too large: the limit is {}", role, most);
  return c.module.u32(static_cast<uint32_t>(*known));
}

ir::TypeId tensor_type(Checker& c, ir::TypeId element, const Call& call) {
  expect_arguments(c, call, 1);
  const ir::Type scalar = c.module[element];
  if (scalar.of_small_floats()) {
    c.require(since::tensors_of(scalar.format), call.at, "a tensor of " + c.module.name_of(element));
  }
  constant_integer(c, call[0], "a tensor's rank");
  const ir::Value rank = size_argument(c, call[0], "a tensor's rank", 1, most_tensor_rank);
  return c.module.tensor(element, static_cast<uint32_t>(c.module.integer_of(rank)));
}

/// `arguments` start with the scope, the rows and the columns.
ir::TypeId matrix_type(Checker& c, ir::TypeId element, std::span<const Expr> arguments) {
  return c.module.coop_matrix(
      element, {size_argument(c, arguments[0], "a matrix's scope", spv::ScopeDevice, spv::ScopeQueueFamily),
                size_argument(c, arguments[1], "the number of rows", 1, most_components),
                size_argument(c, arguments[2], "the number of columns", 1, most_components),
                arguments.size() > 3 ? size_argument(c, arguments[3], "a matrix's use", 0, 2)
                                     : c.module.u32(spv::CooperativeMatrixUseMatrixAccumulatorKHR)});
}

/// fcoopmatNV and its like, which have no use.
ir::TypeId older_matrix_type(Checker& c, const Call& call) {
  expect_arguments(c, call, 4);
  const char kind = call.name.front();
  const int64_t bits = constant_integer(c, call[0], "the number of bits");
  if (bits != 16 && bits != 32 && bits != (kind == 'f' ? 64 : 8))
    c.fail(call[0].at, "a {} has components of {} bits", call.name, kind == 'f' ? "16, 32 or 64" : "8, 16 or 32");
  const FloatFormat format = bits == 16   ? FloatFormat::float16
                             : bits == 32 ? FloatFormat::float32
                                          : FloatFormat::float64;
  if (!c.has_matrices_with_uses) c.module.header.matrix_dialect = ir::MatrixDialect::without_uses;
  return matrix_type(
      c, kind == 'f' ? c.module.floating(format) : c.module.integer(static_cast<unsigned>(bits), kind == 'i'),
      call.arguments.subspan(1));
}

ir::TypeId instantiate(Checker& c, Word word, ir::TypeId element, const Call& call) {
  const ir::Type scalar = c.module[element];
  const bool takes_bools = word == Word::long_vector || word == Word::tensor;
  if (!scalar.is_scalar() || (scalar.of_bools() && !takes_bools) ||
      (scalar.of_microscaled() && word != Word::long_vector)) {
    c.fail(call.at, "the components of a {} cannot be of type {}", call.name, element);
  }
  if (word == Word::tensor) return tensor_type(c, element, call);
  if (word == Word::coop_matrix) {
    expect_arguments(c, call, 4);
    if (!std::exchange(c.has_matrices_with_uses, true)) c.module.header.matrix_dialect = ir::MatrixDialect::standard;
    return matrix_type(c, element, call.arguments);
  }
  expect_arguments(c, call, 1);
  const ir::Value length = size_argument(c, call[0], "a vector's length", 1, most_components);
  return word == Word::long_vector ? c.module.vector(element, length) : c.module.coop_vector(element, length);
}

// name "<" (type ",")? argument ("," argument)* ">"
ir::TypeId parse_parameterized(Checker& c) {
  const Checker::Nested nested(c);
  const Word word = c.word();
  const Token& name = c.advance();
  if (!c.accept(TokenKind::less)) c.fail(name.location, "'{}' needs parameters in '<' and '>'", name.name);
  const bool has_element = word != Word::tensor_layout && word != Word::tensor_view && word != Word::older_matrix;
  const ir::TypeId element = has_element ? parse_type(c) : ir::TypeId{};
  ir::SmallList<Expr> arguments;
  if (!has_element) arguments.push_back(parse_type_argument(c));
  while (c.accept(TokenKind::comma)) arguments.push_back(parse_type_argument(c));
  c.expect(TokenKind::greater);
  const Call call{c.text(name.name), name.location, {arguments.data(), arguments.size()}};
  if (word == Word::older_matrix) return older_matrix_type(c, call);
  return has_element ? instantiate(c, word, element, call) : addressing_type(c, word, call);
}

void check_struct_member(Checker& c, const MemberDeclaration& member) {
  const Qualifiers& qualifiers = member.qualifiers;
  if (qualifiers.storage != Storage::none) {
    c.error(qualifiers.at, "'{}' does not apply to a member of a struct", name_of(qualifiers.storage));
  }
  check_qualifiers(c, qualifiers, {"a member of a struct", on_nothing, trait_precise | trait_invariant});
  if (is_unsized(c.module, member.field.type)) {
    c.fail(member.field.at, "the array '{}' needs a size, as it is a member of a struct", member.field.name);
  }
}

// "struct" name? members
ir::TypeId parse_struct(Checker& c) {
  const Checker::Nested nested(c);
  const Location at = c.advance().location;
  const Token* name = c.at(TokenKind::left_brace) ? nullptr : &c.expect_name();
  if (name != nullptr) check_name(c, *name);
  const std::vector<MemberDeclaration> members = parse_members(c);
  ir::Struct declaration{c.module.add_text(name != nullptr ? c.text(name->name) : "")};
  for (const MemberDeclaration& member : members) {
    check_struct_member(c, member);
    declaration.members.push_back({member.field.type, c.module.add_text(c.text(member.field.name))});
    apply_spirv_decorations(c, declaration.members.back().decorations, member.qualifiers);
  }
  const ir::TypeId type = c.module.structure(std::move(declaration));
  define_record(c, type, members, false);
  check_weight(c, type, at);
  if (name != nullptr) declare(c, {Symbol::Kind::type, name->name, name->location, type});
  return type;
}

ir::TypeId parse_type_name(Checker& c) {
  const Token& token = c.peek();
  NameInfo& info = c.info(token.name);
  if (info.word >= Word::void_type && info.word <= Word::opaque_type) {
    c.advance();
    if (info.cached == 0) info.cached = type_named(c.module, info.keyword).index;
    return {info.cached};
  }
  if (info.word == Word::structure) return parse_struct(c);
  if (info.word == Word::spirv_type) return parse_spirv_type(c);
  if (is_type(info.word)) return parse_parameterized(c);
  if (token.kind != TokenKind::identifier || info.word != Word::none) c.fail_expected("a type");
  const SymbolId id = c.symbols.find(token.name);
  if (!id) fail_undeclared(c, token, "type");
  if (c.symbols[id].kind != Symbol::Kind::type) c.fail(token.location, "'{}' is not a type", token.name);
  c.advance();
  c.symbols[id].used = true;
  return c.symbols[id].type;
}

/// Whether a keyword that this version lacks is still reserved. ESSL reserves all of desktop GLSL's keywords, and older
/// versions reserve the names of later types.
bool is_reserved(const Checker& c, Name name) {
  const Keyword& keyword = c.info(name).keyword;
  if (keyword.word == Word::none || keyword.since->glsl == 0) return false;
  return c.version.es || (keyword.word == Word::numeric_type && !c.text(name).starts_with("dmat")) ||
         (keyword.word == Word::image_type && keyword.since->glsl >= 400);
}

void check_distinct(Checker& c, Record& record) {
  std::vector<uint32_t> order(record.fields.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](uint32_t i) { return std::pair(record.fields[i].name, i); });
  for (size_t i = 1; i < order.size(); ++i) {
    const Field& field = record.fields[order[i]];
    if (field.name == record.fields[order[i - 1]].name) c.error(field.at, "there is already a member '{}'", field.name);
  }
  if (order.size() > most_fields_searched) record.by_name = std::move(order);
}

}  // namespace

bool starts_type(Checker& c, uint32_t ahead) {
  const Token& token = c.peek(ahead);
  if (const Word word = c.info(token.name).word; word != Word::none) return is_type(word);
  const SymbolId id = c.symbols.find(token.name);
  return id && c.symbols[id].kind == Symbol::Kind::type;
}

ir::TypeId parse_type(Checker& c) { return parse_dimensions(c, parse_type_name(c)); }

// ("[" conditional? "]")*
ir::TypeId parse_dimensions(Checker& c, ir::TypeId element) {
  if (!c.at(TokenKind::left_bracket) || starts_attributes(c)) return element;
  const Checker::Nested nested(c);
  const Location at = c.advance().location;
  ir::Value length;
  if (!c.at(TokenKind::right_bracket))
    length = size_argument(c, parse_conditional(c), "an array's size", 1, most_scalars);
  if (length && c.module[length].op() == spv::OpSpecConstant && c.module.integer_of(c.module.default_of(length)) < 1) {
    c.error(at, "an array's size must be at least 1, by default too");
  }
  c.expect(TokenKind::right_bracket);
  element = parse_dimensions(c, element);
  if (element == ir::void_type) c.fail(at, "there are no arrays of void");
  if (c.module[element].is_array()) c.require(since::arrays_of_arrays, at, "an array of arrays");
  return array_of(c, element, length, at);
}

ir::TypeId array_of(Checker& c, ir::TypeId element, ir::Value length, Location at) {
  const ir::TypeId type = length ? c.module.array(element, length) : c.module.runtime_array(element);
  check_weight(c, type, at);
  return type;
}

bool is_unsized(const ir::Module& module, ir::TypeId type) {
  return module[type].kind == ir::Kind::runtime_array || has_unsized_element(module, type);
}

bool has_unsized_element(const ir::Module& module, ir::TypeId type) {
  return module[type].is_array() && is_unsized(module, module[type].element);
}

ir::TypeId addressing_type(Checker& c, Word which, const Call& call) {
  constexpr int64_t most_dimensions = 5;
  expect_arguments(c, call, 1, which == Word::tensor_layout ? 2 : 2 + most_dimensions);
  const ir::Value rank = size_argument(c, call[0], "the number of dimensions", 1, most_dimensions);
  if (which == Word::tensor_layout) {
    return ir::tensor_layout_type(
        c.module, rank, call.size() > 1 ? size_argument(c, call[1], "the clamp mode", 0, 4) : c.module.u32(0));
  }
  const ir::Value has_dimensions =
      call.size() > 1 ? static_as(c, call[1], ir::bool_type, "whether a view has dimensions") : c.module.boolean(false);
  const auto count = static_cast<uint32_t>(c.module.integer_of(c.module.default_of(rank)));
  expect_arguments(c, call, 1, 2 + std::min<size_t>(count, most_dimensions));
  ir::SmallList<ir::Value> permutation;
  for (uint32_t i = 0; i < count && i < most_dimensions; ++i) {
    permutation.push_back(2 + i < call.size() ? size_argument(c, call[2 + i], "a permuted dimension", 0, count - 1)
                                              : c.module.u32(i));
  }
  return ir::tensor_view_type(c.module, rank, has_dimensions, permutation);
}

void check_name(Checker& c, const Token& name) {
  const std::string_view text = c.text(name.name);
  if (is_reserved(c, name.name)) c.error(name.location, "'{}' is a reserved word", text);
  if (text.find('_') == std::string_view::npos || c.has(since::intrinsics)) return;
  if (text.starts_with("gl_")) c.error(name.location, "'{}' is reserved, as it starts with 'gl_'", text);
  if (text.find("__") != std::string_view::npos) {
    c.warn(name.location, "'{}' is reserved, as it has two underscores in a row", text);
  }
}

// "{" (qualifiers type name dimensions ("," name dimensions)* ";")+ "}"
std::vector<MemberDeclaration> parse_members(Checker& c) {
  c.expect(TokenKind::left_brace);
  std::vector<MemberDeclaration> members;
  do {
    const Qualifiers qualifiers = parse_qualifiers(c);
    if (c.word() == Word::structure) c.error(c.here(), "a struct cannot be defined inside a struct or a block");
    const ir::TypeId base = parse_type(c);
    do {
      const Token& name = c.expect_name();
      const ir::TypeId type = parse_dimensions(c, base);
      if (type == ir::void_type) c.fail(name.location, "the member '{}' cannot be void", name.name);
      if (members.size() == most_members) c.fail(name.location, "too many members: the limit is {}", most_members);
      const Precision precision = precision_of(c, qualifiers.precision, type, name.location);
      members.push_back({{name.name, name.location, type, precision}, qualifiers});
    } while (c.accept(TokenKind::comma));
    c.expect(TokenKind::semicolon);
  } while (!c.accept(TokenKind::right_brace));
  return members;
}

void define_record(Checker& c, ir::TypeId type, const std::vector<MemberDeclaration>& members, bool is_block) {
  Record record{.is_block = is_block};
  record.fields.reserve(members.size());
  for (const MemberDeclaration& member : members) {
    const Weight weight = weight_of(c, member.field.type);
    const ir::TypeId element = ir::innermost(c.module, member.field.type);
    record.fields.push_back(member.field);
    record.member_count += 1 + weight.members;
    record.scalar_count += weight.scalars;
    record.has_precise_member |=
        (member.qualifiers.traits & trait_precise) != 0 ||
        (c.module[element].kind == ir::Kind::structure && c.record(element).has_precise_member);
  }
  check_distinct(c, record);
  c.record(type) = std::move(record);
}

void check_storable(Checker& c, ir::TypeId type, Location at, std::string_view where) {
  if ((c.module[type].contents & (ir::holds_opaque | ir::holds_cooperative | ir::holds_sub_byte)) != 0) {
    c.fail(at, "a value of type {} cannot be in {}", type, where);
  }
}

uint32_t find_field(const Record& record, Name name) {
  if (record.by_name.empty()) {
    const auto found = std::ranges::find(record.fields, name, &Field::name);
    return found == record.fields.end() ? no_member : static_cast<uint32_t>(found - record.fields.begin());
  }
  const auto found =
      std::ranges::lower_bound(record.by_name, name, {}, [&](uint32_t i) { return record.fields[i].name; });
  return found != record.by_name.end() && record.fields[*found].name == name ? *found : no_member;
}

}  // namespace spvdsl::glsl::detail
