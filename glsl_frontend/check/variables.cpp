// Declaring a variable or a constant.
#include "check/declarations.hpp"
#include "check/expressions.hpp"
#include "interface/heaps.hpp"

namespace spvdsl::glsl::detail {
namespace {

constexpr Since null_initializers = with({"GL_EXT_null_initializer"});
constexpr Since global_expressions{140, 0, {"GL_EXT_shader_non_constant_global_initializers"}};

constexpr uint16_t traits_of_values = trait_precise | trait_non_uniform;

/// Memory qualifiers on a reference apply to what it points to.
uint16_t access_allowed(const Checker& c, ir::TypeId type) {
  return c.module[ir::innermost(c.module, type)].is_address() ? any_access : 0;
}

void declare_constant(Checker& c, const Declarator& declarator, ir::Value initial, Symbol& symbol) {
  const Token& name = declarator.name;
  const bool is_global = c.symbols.at_global_scope();
  check_qualifiers(c, declarator.qualifiers, {"a constant", on_constant, trait_precise});
  if (!initial) c.fail(name.location, "the constant '{}' needs an initializer", name.name);
  if ((c.module[symbol.type].contents & ir::holds_address) != 0) {
    c.error(name.location, "'{}' holds a buffer reference, so it cannot be const", name.name);
  }
  if (declarator.qualifiers.find(LayoutId::constant_id) != nullptr) {
    initial = specialization_constant(c, declarator.qualifiers, name, initial);
  }
  if (c.module.is_static(initial)) {
    symbol.kind = Symbol::Kind::value;
    symbol.id = initial;
  } else if (is_global) {
    c.fail(name.location, "the initializer of the global constant '{}' must be a constant expression", name.name);
  } else {
    c.require(since::pack420, name.location, "a const variable whose initializer is not constant");
  }
}

ir::Value private_variable(Checker& c, const Declarator& declarator, ir::Value initial) {
  const std::string_view name = c.text(declarator.name.name);
  const spv::StorageClass storage = declarator.qualifiers.storage_class.value_or(spv::StorageClassPrivate);
  // An initializer that depends on a specialization constant is stored at the start of main(), since lowering may turn
  // it into instructions.
  if (!initial || c.module.is_constant(initial)) return c.b.global(declarator.type, storage, name, 0, initial);
  if (!c.module.is_static(initial)) {
    c.require(global_expressions, declarator.name.location, "a global variable whose initializer is not constant");
  }
  const ir::Value variable = c.b.global(declarator.type, storage, name);
  c.b.store(variable, initial);
  return variable;
}

ir::Value local_variable(Checker& c, const Declarator& declarator, ir::Value initial) {
  const std::string_view name = c.text(declarator.name.name);
  // A later case can reach the variable without passing its declaration.
  if (!initial || c.symbols.depth() != c.enclosing.switch_scope) return c.b.variable(declarator.type, initial, name);
  const ir::Value variable = c.b.variable(declarator.type, {}, name);
  c.b.store(variable, initial);
  return variable;
}

ir::Value plain_variable(Checker& c, const Declarator& declarator, ir::Value initial) {
  const Token& name = declarator.name;
  const bool is_global = c.symbols.at_global_scope();
  if (declarator.qualifiers.storage == Storage::none) {
    // glslc lets `centroid` stand on a global that is no input or output, where it means nothing.
    const uint16_t traits = is_global ? traits_of_values | trait_centroid : traits_of_values;
    // A storage class from an intrinsic may be a payload's, whose location means nothing in SPIR-V.
    const uint32_t sites = declarator.qualifiers.storage_class ? on_payload : on_nothing;
    check_qualifiers(
        c, declarator.qualifiers,
        {is_global ? "a global variable" : "a local variable", sites, traits, access_allowed(c, declarator.type)});
  }
  if (!is_uncopyable(c.module, declarator.type)) {
    return is_global ? private_variable(c, declarator, initial) : local_variable(c, declarator, initial);
  }
  if (!is_ray_object(c.module, declarator.type)) {
    c.fail(name.location, "'{}' is of type {}, so it must be a uniform or a parameter", name.name, declarator.type);
  }
  if (c.module[ir::innermost(c.module, declarator.type)].op() == spv::OpTypeHitObjectEXT) {
    c.require(since::always, in_tracers, name.location, "hitObjectEXT");
  }
  // Functions take a ray object by reference, so all must be of one storage class.
  return private_variable(c, declarator, {});
}

ir::Value shared_variable(Checker& c, const Declarator& declarator, ir::Value initial) {
  const Location at = declarator.name.location;
  c.require(since::compute, in_workgroups, at, "shared");
  check_qualifiers(c, declarator.qualifiers, {"a shared variable", on_nothing, traits_of_values, any_access});
  check_storable(c, declarator.type, at, "shared memory");
  c.interface.shared_variable_at = at;
  return c.b.global(declarator.type, spv::StorageClassWorkgroup, c.text(declarator.name.name),
                    declarator.qualifiers.access, initial);
}

void check_storage(Checker& c, const Declarator& declarator) {
  const auto& [name, type, qualifiers] = declarator;
  const Storage storage = qualifiers.storage;
  if (type == ir::void_type) c.fail(name.location, "the variable '{}' cannot be void", name.name);
  if (qualifiers.instruction != 0) c.error(qualifiers.at, "spirv_instruction applies only to a function");
  if (storage == Storage::inout || qualifiers.const_too) {
    c.fail(qualifiers.at, "'{}' applies only to a parameter", qualifiers.const_too ? "const in" : "inout");
  }
  if (storage > Storage::constant && !c.symbols.at_global_scope()) {
    c.fail(qualifiers.at, "'{}' variables are declared at global scope", name_of(storage));
  }
  if (storage == Storage::buffer)
    c.fail(name.location, "'{}' must be in a block, as it is a buffer variable", name.name);
  if (storage <= Storage::constant || storage == Storage::shared || is_payload(storage))
    require_arithmetic(c, type, name.location, "a variable");
}

/// The result has no id if the variable has no initializer.
Expr parse_initial_value(Checker& c, Declarator& declarator) {
  if (!c.accept(TokenKind::equal)) return {};
  const Token& name = declarator.name;
  const Storage storage = declarator.qualifiers.storage;
  const bool is_null = c.at(TokenKind::left_brace) && c.peek(1).kind == TokenKind::right_brace;
  if (storage > Storage::constant && !(storage == Storage::shared && is_null)) {
    c.fail(name.location, "'{}' is declared '{}', so it cannot have an initializer", name.name, name_of(storage));
  }
  if (is_uncopyable(c.module, declarator.type))
    c.fail(name.location, "a {} cannot have an initializer", declarator.type);
  if (!is_null) {
    const Expr value = parse_initializer(c, declarator.type);
    declarator.type = value.type;
    return value;
  }
  c.require(null_initializers, c.advance().location, "an empty initializer");
  c.advance();
  if (is_unsized(c.module, declarator.type)) c.fail(name.location, "the array '{}' needs a size", name.name);
  if (storage == Storage::shared && (c.module[declarator.type].contents & ir::holds_address) != 0) {
    c.fail(name.location, "'{}' is shared and holds a buffer reference, so it cannot be initialized", name.name);
  }
  // OpConstantNull is the only initializer that shared memory may have.
  if (storage == Storage::shared)
    return {.id = c.module.intern(spv::OpConstantNull, declarator.type, {}, ir::Phase::constant)};
  return {.id = c.b.zero(declarator.type)};
}

/// A second declaration of an array, which gives it its size. False if this is no such thing.
bool redeclare_array(Checker& c, const Declarator& declarator) {
  const SymbolId id = c.symbols.find(declarator.name.name);
  if (!id || !c.module[declarator.type].is_array() || c.at(TokenKind::equal)) return false;
  const Symbol symbol = c.symbols[id];
  // The stage's layout may have given an arrayed input or output its size already.
  const bool is_same_size = elements_per(c, declarator.qualifiers) != Per::nothing &&
                            (symbol.type == declarator.type || is_unsized(c.module, declarator.type));
  if (symbol.kind != Symbol::Kind::variable || !(symbol.deferred_id || is_same_size) || symbol.member != no_member ||
      symbol.depth != c.symbols.depth() || symbol.storage != declarator.qualifiers.storage ||
      c.module[symbol.type].element != c.module[declarator.type].element) {
    return false;
  }
  if (symbol.deferred_id && c.module[declarator.type].kind == ir::Kind::array)
    resize(c, id, declarator.type, declarator.name.location);
  return true;
}

SymbolId define_variable(Checker& c, Declarator& declarator, const Expr& initializer) {
  if (concerns_heap(declarator.qualifiers)) return declare_heap_handles(c, declarator);
  const ir::Value initial = initializer.id;
  const Token& name = declarator.name;
  const Qualifiers& qualifiers = declarator.qualifiers;
  Symbol symbol{.name = name.name, .at = name.location, .storage = qualifiers.storage};
  symbol.precision = precision_of(c, qualifiers.precision, declarator.type, name.location);
  symbol.non_uniform = (qualifiers.traits & trait_non_uniform) != 0;
  symbol.access = qualifiers.access;
  symbol.deferred_id = size_declared(
      c, declarator, qualifiers.storage == Storage::uniform ? Unsized::descriptors : Unsized::by_constants);
  if (symbol.deferred_id && qualifiers.find(LayoutId::xfb_offset) != nullptr)
    c.error(name.location, "'{}' needs a size to be captured", name.name);
  symbol.type = declarator.type;
  if (qualifiers.storage == Storage::constant) declare_constant(c, declarator, initial, symbol);
  if (symbol.kind == Symbol::Kind::value) {
    if (c.module.is_constant(symbol.id)) symbol.unrounded = initializer.unrounded;
    return declare(c, symbol);
  }
  switch (qualifiers.storage) {
    case Storage::in:
    case Storage::out: symbol.id = declare_varying(c, declarator); break;
    case Storage::uniform: symbol.id = declare_handle(c, declarator); break;
    case Storage::tile_image: symbol.id = declare_tile_image(c, declarator); break;
    case Storage::shared: symbol.id = shared_variable(c, declarator, initial); break;
    default:
      symbol.id =
          is_payload(qualifiers.storage) ? declare_payload(c, declarator) : plain_variable(c, declarator, initial);
  }
  symbol.type = declarator.type;
  if (is_relaxed(symbol.precision)) c.module.edit(symbol.id).marks |= ir::mark_relaxed;
  note_precise(c, symbol.id, symbol.type, qualifiers.traits);
  apply_spirv_decorations(c, c.module.details(symbol.id).decorations, qualifiers);
  return declare(c, symbol);
}

}  // namespace

SymbolId declare_variable(Checker& c, Declarator declarator) {
  if ((c.symbols.at_global_scope() && redeclare_builtin(c, declarator)) || redeclare_array(c, declarator)) {
    return c.symbols.find(declarator.name.name);
  }
  check_name(c, declarator.name);
  if (c.version.es && c.symbols.at_global_scope() && has_builtin_function(c, declarator.name.name)) {
    c.error(declarator.name.location, "in ESSL, a global cannot have the name of the built-in function '{}'",
            declarator.name.name);
  }
  check_storage(c, declarator);
  Expr initial;
  if (c.attempt([&] { initial = parse_initial_value(c, declarator); })) return define_variable(c, declarator, initial);
  // Declare the variable despite the error, so that the statements that use it can be checked.
  if (declarator.qualifiers.storage == Storage::none && !is_unsized(c.module, declarator.type)) {
    define_variable(c, declarator, {});
  }
  throw Recover{};
}

SymbolId declare(Checker& c, const Symbol& symbol) {
  const SymbolId earlier = c.symbols.find(symbol.name);
  if (!earlier || c.symbols[earlier].depth != c.symbols.depth()) return c.symbols.add(symbol);
  const auto report = c.error(symbol.at, "'{}' is already declared in this scope", symbol.name);
  if (c.symbols[earlier].at != Location::none) report.note(c.symbols[earlier].at, "it was declared here");
  throw Recover{};
}

ir::Value specialization_constant(Checker& c, const Qualifiers& qualifiers, const Token& name, ir::Value initial) {
  const LayoutItem& id = *qualifiers.find(LayoutId::constant_id);
  if (!c.module.type_of(initial).is_scalar()) c.fail(id.at, "constant_id applies only to a scalar");
  if (!c.module.is_constant(initial)) {
    c.fail(name.location,
           "'{}' has a constant_id, so its initializer must be a constant, and no specialization constant", name.name);
  }
  if (c.interface.constant_ids.emplace(id.value, id.at).first->second != id.at)
    c.error(id.at, "constant_id {} is already used", id.value);
  return c.b.spec_constant(id.value, initial, c.text(name.name));
}

DeferredId assume_size(Checker& c, ir::TypeId& type, Location at, Unsized kind) {
  if (!c.module[type].is_array()) return {};
  if (has_unsized_element(c.module, type)) c.fail(at, "only an array's outermost size can be left out");
  if (c.module[type].kind == ir::Kind::array) return {};
  const bool may_stay_open = kind == Unsized::stays_open || (kind == Unsized::descriptors && c.has(since::non_uniform));
  if (c.version.es && !may_stay_open) c.fail(at, "this array needs a size");
  const DeferredId deferred_id = c.deferred.open(1);
  c.deferred[deferred_id].kind = kind;
  const uint32_t size = c.deferred[deferred_id].assumed;
  if (size != DeferredNumbers::unbounded) type = array_of(c, c.module[type].element, c.module.u32(size), at);
  return deferred_id;
}

void resize(Checker& c, SymbolId id, ir::TypeId type, Location at) {
  Symbol& symbol = c.symbols[id];
  if (!symbol.deferred_id) c.fail(at, "'{}' already has a size", symbol.name);
  const uint32_t length = c.module[type].length;
  DeferredNumbers::Number& size = c.deferred[std::exchange(symbol.deferred_id, {})];
  if (length == 0) c.fail(at, "'{}' cannot be given a specialized size afterwards", symbol.name);
  if (length < size.found) c.error(at, "'{}' is already indexed beyond this size", symbol.name);
  if (length > size.most) c.error(at, "'{}' can have at most {} elements", symbol.name, size.most);
  size.found = length;
  if (type == symbol.type) return;
  // The guess was wrong, so this module will be dropped. The new variable serves only the checks that follow.
  const spv::StorageClass storage = c.module.type_of(symbol.id).storage;
  symbol.id = storage == spv::StorageClassFunction ? c.b.variable(type) : c.b.global(type, storage, {});
  symbol.type = type;
}

void note_precise(Checker& c, ir::Value variable, ir::TypeId type, uint16_t traits) {
  const ir::TypeId element = ir::innermost(c.module, type);
  const bool in_part = c.module[element].kind == ir::Kind::structure && c.record(element).has_precise_member;
  if ((traits & trait_precise) != 0 || in_part) c.precise.push_back(variable);
}

}  // namespace spvdsl::glsl::detail
