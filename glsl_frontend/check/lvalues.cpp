// Reading and writing lvalues, and selecting parts of them: subscripts, fields, swizzles and length().
#include "check/declarations.hpp"
#include "check/expressions.hpp"
#include "interface/heaps.hpp"
#include "spvdsl/ir/build/cooperative.hpp"

namespace spvdsl::glsl::detail {
namespace {

using Components = ir::SmallList<uint32_t, 4>;

Components picked_of(const Expr& e) {
  Components components;
  for (uint8_t i = 0; i < e.picked_count; ++i) components.push_back(e.picked[i]);
  return components;
}

std::string subject_of(Checker& c, const Expr& e) {
  return e.symbol ? "'" + std::string(c.text(c.symbols[e.symbol].name)) + "'" : "this expression";
}

[[noreturn]] void fail_to_read(Checker& c, const Expr& e) {
  if (e.category == Expr::Category::string) c.fail(e.at, "a string cannot be used as a value");
  if (e.category == Expr::Category::function) c.fail(e.at, "{} is a function, and must be called", subject_of(c, e));
  c.fail(e.at, "this expression is void, and has no value");
}

void check_readable(Checker& c, const Expr& e) {
  if ((access_of(c, e) & ir::access_write_only) != 0 && !is_handle(c.module, e.type)) {
    c.fail(e.at, "{} is writeonly, and cannot be read", subject_of(c, e));
  }
  if (c.stage.is(in_mesh) && c.module.type_of(e.id).storage == spv::StorageClassOutput)
    c.fail(e.at, "{} cannot be read: a mesh shader only writes its outputs", subject_of(c, e));
  const ir::Type type = c.module[e.type];
  if (type.op() == spv::OpTypeBufferEXT)
    c.fail(e.at, "{} is a block, and only its members can be used", subject_of(c, e));
  if (type.kind < ir::Kind::array || type.kind > ir::Kind::structure) return;
  require_single_descriptor(c, e);
  if (e.deferred_id || (type.contents & ir::holds_runtime_array) != 0) {
    c.fail(e.at, "an array without a size cannot be used as a whole");
  }
  const ir::TypeId element = ir::innermost(c.module, e.type);
  if (c.module[element].kind == ir::Kind::structure && c.record(element).is_block) {
    c.fail(e.at, "{} is a block, and only its members can be used", subject_of(c, e));
  }
  require_arithmetic(c, e.type, e.at, "copying a value");
}

/// Part of `base`, reached by `id`.
Expr part_of(Checker& c, const Expr& base, ir::Value id, ir::TypeId type) {
  Expr part{.id = id,
            .type = type,
            .at = base.at,
            .category = base.category,
            .precision = base.precision,
            .non_uniform = base.non_uniform,
            .symbol = base.symbol};
  if (part.non_uniform && c.module[id].phase == ir::Phase::run_time) c.module.edit(id).marks |= ir::mark_non_uniform;
  return part;
}

Expr member_of(Checker& c, const Expr& base, ir::TypeId structure, uint32_t member) {
  const Field field = c.record(structure).fields[member];
  Expr part =
      part_of(c, base, base.is_lvalue() ? c.b.access(base.id, member) : c.b.extract(base.id, member), field.type);
  part.precision = field.precision;
  part.deferred_id = field.deferred_id;
  return part;
}

[[noreturn]] void fail_no_member(Checker& c, ir::TypeId structure, const Token& field) {
  const auto report = c.error(field.location, "{} has no member named '{}'", structure, field.name);
  NearestName nearest(c.text(field.name));
  for (const Field& each : c.record(structure).fields) nearest.consider(c.text(each.name));
  if (!nearest.best().empty()) report.note(Location::none, "did you mean '{}'?", nearest.best());
  throw Recover{};
}

Components read_swizzle(Checker& c, const Expr& base, const Token& field) {
  constexpr std::string_view letters = "xyzwrgbastpq";
  const std::string_view text = c.text(field.name);
  const ir::Type type = c.module[base.type];
  Components components;
  for (const char letter : text) {
    const size_t position = letters.find(letter);
    if (position == std::string_view::npos || text.size() > 4) {
      c.fail(field.location, "'{}' is not a swizzle, and {} has no other members", text, base.type);
    }
    if (position / 4 != letters.find(text[0]) / 4) {
      c.fail(field.location, "the swizzle '{}' mixes the sets xyzw, rgba and stpq", text);
    }
    if (position % 4 >= (type.is_scalar() ? 1 : type.length)) {
      c.fail(field.location, "the swizzle '{}' names a component that {} lacks", text, base.type);
    }
    components.push_back(position % 4);
  }
  return components;
}

Expr swizzle(Checker& c, const Expr& base, const Token& field) {
  Components components = read_swizzle(c, base, field);
  const bool of_scalar = c.module[base.type].is_scalar();
  if (of_scalar) c.require(since::pack420, field.location, "a swizzle of a scalar");
  if (of_scalar && components.size() == 1) return base;
  const ir::TypeId scalar = c.module.scalar_of(base.type);
  const auto count = static_cast<uint32_t>(components.size());
  const ir::TypeId type = count == 1 ? scalar : c.module.vector(scalar, count);
  if (count > 1) require_arithmetic(c, base.type, field.location, "a swizzle");
  if (of_scalar || !base.is_lvalue()) {
    const Expr whole = loaded(c, base);
    return part_of(c, whole, c.b.swizzle(whole.id, components), type);
  }
  if (base.picked_count > 0) {
    for (uint32_t& component : components) component = base.picked[component];
  }
  if (count == 1) return part_of(c, base, c.b.access(base.id, components[0]), type);
  Expr result = base;
  result.type = type;
  result.picked_count = static_cast<uint8_t>(count);
  for (uint32_t i = 0; i < count; ++i) result.picked[i] = static_cast<uint8_t>(components[i]);
  return result;
}

bool is_descriptor_array(Checker& c, const Expr& e) {
  const ir::TypeId element = ir::innermost(c.module, e.type);
  if (!e.is_lvalue() || element == e.type) return false;
  const spv::StorageClass storage = c.module.type_of(e.id).storage;
  if (storage != spv::StorageClassUniform && storage != spv::StorageClassStorageBuffer) {
    return storage == spv::StorageClassUniformConstant;
  }
  return c.module[element].kind == ir::Kind::structure && c.record(element).is_block;
}

/// Indexes a constant table by a specialization constant, and gives a specialization constant. SPIR-V has no such
/// operation, so this is a chain of selections.
ir::Value choose_element(Checker& c, ir::Value table, ir::Value index) {
  ir::Value chosen = c.b.extract(table, 0U);
  for (uint32_t i = 1; i < c.module.type_of(table).length; ++i) {
    const ir::Value is_this = c.b.binary(ir::Binary::equal, index, c.module.constant(c.module.type_id(index), i));
    chosen = c.b.select(is_this, c.b.extract(table, i), chosen);
  }
  return chosen;
}

/// Records the size that an index needs of an unsized array, and gives an index that is within the size assumed for
/// now.
ir::Value index_unsized(Checker& c, const Expr& base, const Expr& index, ir::Value value) {
  DeferredNumbers::Number& size = c.deferred[base.deferred_id];
  const std::optional<int64_t> known = c.module.known(value);
  if (!known) {
    if (size.kind == Unsized::by_constants) {
      c.fail(index.at, "{} must be declared with a size before it is indexed by a variable", subject_of(c, base));
    }
    if (size.kind == Unsized::descriptors) {
      c.require(since::non_uniform, index.at, "a variable index into an array of descriptors without a size");
    }
    size.found = DeferredNumbers::unbounded;
    return value;
  }
  if (*known >= std::min(size.most, 1U << 24)) {
    c.fail(index.at, "the index {} is out of range for {}", *known, subject_of(c, base));
  }
  if (size.found != DeferredNumbers::unbounded) size.found = std::max(size.found, static_cast<uint32_t>(*known) + 1);
  return size.assumed == DeferredNumbers::unbounded || *known < size.assumed ? value : c.module.u32(0);
}

void check_variable_index(Checker& c, const Expr& base, const Expr& index) {
  if (!base.is_lvalue() || !c.module[base.type].is_array()) return;
  const spv::StorageClass storage = c.module.type_of(base.id).storage;
  if (is_descriptor_array(c, base)) {
    if (c.version.es && storage == spv::StorageClassStorageBuffer && !c.has(since::non_uniform)) {
      c.error(index.at, "in ESSL, an array of buffer blocks needs a constant index");
    }
    c.require(since::gpu_shader5, index.at, "a variable index into an array of descriptors");
  } else if (c.version.es && c.stage.outputs == Peer::attachments && storage == spv::StorageClassOutput &&
             c.symbols[base.symbol].at != Location::none) {
    c.error(index.at, "in ESSL, an array of fragment outputs needs a constant index");
  }
}

ir::Value checked_index(Checker& c, const Expr& base, const Expr& index) {
  ir::Value value = value_of(c, index);
  const ir::Type type = c.module[base.type];
  const ir::Type index_type = c.module[index.type];
  if (!is_integer(index_type)) c.fail(index.at, "an index must be an integer, but this is of type {}", index.type);
  if (index_type.bits == 64) c.require(since::indexing_64bit, index.at, "a 64-bit index");
  const std::optional<int64_t> known = c.module.known(value);
  if (known && *known < 0) c.fail(index.at, "the index {} is negative", *known);
  if (base.deferred_id) return index_unsized(c, base, index, value);
  if (known && !type.is_cooperative()) {
    // If the length is one specialization constant, the index is checked against its default. The default of an
    // expression of them proves nothing.
    const bool by_default = type.is_array() && type.extent && c.module[type.extent].op() == spv::OpSpecConstant;
    const int64_t length = by_default ? c.module.integer_of(c.module.default_of(type.extent)) : type.length;
    if ((by_default || type.length != 0) && *known >= length) {
      c.fail(index.at, "the index {} is out of range for {}", *known, base.type);
    }
  }
  if (!c.module.is_static(value)) check_variable_index(c, base, index);
  if (c.promotes_indices && index.type == ir::uint_type && type.kind == ir::Kind::runtime_array) {
    value = c.b.convert(value, c.module.integer(64, false));
  }
  return value;
}

}  // namespace

void mark(Checker& c, const Expr& e) {
  if (!e.non_uniform && !is_relaxed(e.precision)) return;
  if (!e.id || c.module[e.id].phase != ir::Phase::run_time) return;
  const ir::Type type = c.module[e.type];
  if (e.non_uniform) c.module.edit(e.id).marks |= ir::mark_non_uniform;
  if (is_relaxed(e.precision) && is_basic(type) && type.bits == 32) c.module.edit(e.id).marks |= ir::mark_relaxed;
}

uint16_t access_of(const Checker& c, const Expr& e) { return e.is_lvalue() ? c.module.type_of(e.id).access : 0; }

ir::Value read_lvalue(Checker& c, const Expr& e) {
  if (!e.is_lvalue()) fail_to_read(c, e);
  check_readable(c, e);
  const ir::Cursor end = c.b.cursor;
  if (e.read_at.region) c.b.cursor = e.read_at;
  Expr result{.id = c.b.load(e.id), .type = e.type, .precision = e.precision, .non_uniform = e.non_uniform};
  if (e.picked_count > 0) result.id = c.b.swizzle(result.id, picked_of(e));
  if (e.read_at.region) c.b.cursor = end;
  mark(c, result);
  return result.id;
}

Expr loaded(Checker& c, const Expr& e) {
  return {.id = value_of(c, e),
          .type = e.type,
          .at = e.at,
          .precision = e.precision,
          .non_uniform = e.non_uniform,
          .unrounded = e.unrounded};
}

void make_readable(Checker& c, const Expr& e) {
  if ((access_of(c, e) & ir::access_write_only) == 0) return;
  for (ir::Value link = e.id;; link = ir::input(c.module, link, ir::Role::pointer)) {
    ir::Type pointer = c.module.type_of(link);
    pointer.access &= ~ir::access_write_only;
    if (!pointer.is_address() || c.module[link].op() == spv::OpAccessChain)
      c.module.edit(link).type = c.module.intern(pointer);
    if (c.module[link].op() != spv::OpAccessChain) return;
    const ir::TypeId whole = c.module.type_of(ir::input(c.module, link, ir::Role::pointer)).element;
    if (c.module[whole].kind == ir::Kind::structure) {
      const auto member = static_cast<uint32_t>(c.module.bits_of(ir::input(c.module, link, ir::Role::index)));
      c.module.member(whole, member).access &= ~ir::access_write_only;
    }
  }
}

void require_writable(Checker& c, const Expr& e) {
  const auto refuse = [&](std::string_view why) { c.fail(e.at, "{} cannot be written: {}", subject_of(c, e), why); };
  const Storage declared = e.symbol ? c.symbols[e.symbol].storage : Storage::none;
  if (declared == Storage::constant) refuse("it is const");
  if (!e.is_lvalue()) refuse("it is not a variable");
  const ir::Type pointer = c.module.type_of(e.id);
  if (declared == Storage::in) refuse("it is an input");
  if (declared == Storage::uniform) refuse("it is a uniform");
  if ((pointer.access & ir::access_read_only) != 0) refuse("it is readonly");
  if (pointer.storage == spv::StorageClassShaderRecordBufferKHR) refuse("it is in a shader record");
  if (const char* fault = is_payload(declared) ? payload_write_fault(c, declared) : nullptr) refuse(fault);
  if (declared == Storage::out && c.stage.is(in_tess_control)) check_own_vertex(c, e);
  if (is_uncopyable(c.module, e.type)) refuse("its type is opaque");
  for (uint8_t i = 1; i < e.picked_count; ++i) {
    for (uint8_t j = 0; j < i; ++j) {
      if (e.picked[i] == e.picked[j]) refuse("the swizzle repeats a component");
    }
  }
}

void assign(Checker& c, const Expr& lvalue, ir::Value value) {
  require_writable(c, lvalue);
  const ir::TypeId type = c.module.type_id(value);
  if (lvalue.deferred_id) c.fail(lvalue.at, "an array without a size cannot be assigned as a whole");
  if (type != lvalue.type) {
    if (!converts(c, type, lvalue.type)) {
      c.fail(lvalue.at, "a value of type {} cannot be assigned to {}, which is of type {}", type, subject_of(c, lvalue),
             lvalue.type);
    }
    value = c.b.convert(value, lvalue.type);
  }
  ++c.effects;
  if (lvalue.picked_count > 0) {
    c.b.store_components(lvalue.id, picked_of(lvalue), value);
  } else {
    c.b.store(lvalue.id, value);
  }
}

Expr symbol_expr(Checker& c, SymbolId id, Location at) {
  Symbol& symbol = c.symbols[id];
  if (!symbol.used && symbol.storage == Storage::out) note_output_use(c, symbol.name, at);
  const bool is_output = symbol.storage == Storage::out;
  if ((is_output || symbol.storage == Storage::in) && symbol.depth == 0 && symbol.at != Location::none &&
      c.stage.peer(is_output) == Peer::nothing) {
    c.fail(at, "'{}' cannot be used: {} has no {} variables", symbol.name, c.stage.phrase,
           is_output ? "output" : "input");
  }
  symbol.used = true;
  if (symbol.is_derived) return {.id = derived_builtin(c, symbol), .type = symbol.type, .at = at, .symbol = id};
  Expr e{.id = symbol.id,
         .type = symbol.type,
         .at = at,
         .category = symbol.kind == Symbol::Kind::variable ? Expr::Category::lvalue : Expr::Category::value,
         .precision = symbol.precision,
         .non_uniform = symbol.non_uniform,
         .symbol = id,
         .deferred_id = symbol.deferred_id,
         .unrounded = symbol.unrounded};
  if (symbol.heap_offset) e.id = start_of_view(c, symbol);
  if (symbol.member != no_member) e.id = c.b.access(e.id, symbol.member);
  return e;
}

Expr subscript(Checker& c, const Expr& base, const Expr& index) {
  const ir::Type type = c.module[base.type];
  if (type.is_address()) {
    const ir::Value reference = value_of(c, base);
    return value_expr(c, offset_reference(c, reference, value_of(c, index), false, index.at), base.at);
  }
  if (!type.is_array() && !type.is_vector() && !type.is_cooperative() && type.kind != ir::Kind::matrix) {
    c.fail(base.at, "{} cannot be indexed: it is of type {}", subject_of(c, base), base.type);
  }
  ir::Value position = checked_index(c, base, index);
  if (type.is_vector() && !c.module.is_static(position))
    require_arithmetic(c, base.type, index.at, "indexing a vector");
  if (base.picked_count > 0) {
    ir::SmallList<ir::Value, 4> components;
    for (const uint32_t component : picked_of(base)) components.push_back(c.module.u32(component));
    const ir::TypeId table = c.module.vector(ir::uint_type, uint32_t{base.picked_count});
    position = c.b.extract(c.b.construct(table, components), position);
  }
  Expr whole = base;
  whole.non_uniform |= index.non_uniform;
  const ir::TypeId element =
      type.is_array() || type.kind == ir::Kind::matrix ? type.element : c.module.scalar_of(base.type);
  constexpr uint32_t longest_choice = 256;
  if (c.symbols.at_global_scope() && c.module[position].phase == ir::Phase::specialization &&
      c.module.is_static(base.id) && type.length != 0 && type.length <= longest_choice && is_basic(c.module[element])) {
    return part_of(c, whole, choose_element(c, base.id, position), element);
  }
  return part_of(c, whole, base.is_lvalue() ? c.b.access(base.id, position) : c.b.extract(base.id, position), element);
}

Expr select_field(Checker& c, const Expr& base, const Token& field) {
  const ir::Type type = c.module[base.type];
  if (type.is_scalar() || (type.is_vector() && !type.is_long_vector())) return swizzle(c, base, field);
  if (ir::is_buffer_descriptor(c.module, base.type) && base.is_lvalue())
    return select_field(c, open_buffer_descriptor(c, base), field);
  if (type.kind != ir::Kind::structure && !type.is_address()) {
    if (c.text(field.name) == "length") c.fail(field.location, "length() is called with parentheses");
    c.fail(field.location, "'.{}' does not apply to a value of type {}", field.name, base.type);
  }
  const ir::TypeId structure = type.is_address() ? type.element : base.type;
  if (base.symbol && c.symbols[base.symbol].at == Location::none) require_vertex_member(c, field);
  const uint32_t member = find_field(c.record(structure), field.name);
  if (member == no_member) fail_no_member(c, structure, field);
  if (!type.is_address()) return member_of(c, base, structure, member);
  // The memory behind a reference is not part of the variable that holds the reference. It inherits only that
  // variable's memory qualifiers.
  const Expr block{.id = value_of(c, base), .type = structure, .at = base.at, .category = Expr::Category::lvalue};
  const Expr part = member_of(c, block, structure, member);
  if (base.symbol && c.symbols[base.symbol].access != 0) {
    ir::Type pointer = c.module.type_of(part.id);
    // glslc lets a shader write through a readonly variable's reference.
    pointer.access |= c.symbols[base.symbol].access & ~ir::access_read_only;
    // The older memory model has no way to say that one pointer is coherent.
    c.module.header.vulkan_memory_model |=
        (c.symbols[base.symbol].access & (ir::access_any_coherent | ir::access_volatile)) != 0;
    const ir::TypeId qualified = c.module.intern(pointer);
    c.module.edit(part.id).type = qualified;
  }
  return part;
}

Expr call_method(Checker& c, const Expr& base, const Token& method) {
  const bool wide = c.text(method.name) == "length64";
  if (!wide && c.text(method.name) != "length") {
    c.fail(method.location, "there is no method '{}': the only one is length()", method.name);
  }
  if (wide) c.require(since::indexing_64bit, method.location, "length64()");
  const ir::Type type = c.module[base.type];
  ir::Value length;
  if (base.deferred_id || (type.kind == ir::Kind::runtime_array && is_descriptor_array(c, base))) {
    c.fail(method.location, "{} must be declared with a size before its length is taken", subject_of(c, base));
  } else if (type.kind == ir::Kind::runtime_array) {
    if (c.module.type_of(base.id).storage != spv::StorageClassStorageBuffer) {
      c.fail(method.location, "only an array in a bound buffer block has a length at run time");
    }
    length = c.b.array_length(base.id, wide ? 64 : 32);
  } else if (type.kind == ir::Kind::coop_matrix) {
    length = ir::matrix_length(c.b, base.type);
  } else if (type.is_array() || type.is_vector() || type.kind == ir::Kind::coop_vector ||
             type.kind == ir::Kind::matrix) {
    constexpr Since of_vectors{420, 310, {"GL_ARB_shading_language_420pack"}};
    if (!type.is_array()) c.require(of_vectors, method.location, "length() of a vector or matrix");
    length = type.extent ? type.extent : c.module.u32(type.length);
  } else {
    c.fail(method.location, "a value of type {} has no length()", base.type);
  }
  return value_expr(c, c.b.convert(length, c.module.integer(wide ? 64 : 32, true)), base.at);
}

}  // namespace spvdsl::glsl::detail
