// Interface blocks: uniform, buffer, push constant and shared ones with their layout, and buffer references.
#include <algorithm>

#include "check/declarations.hpp"
#include "spvdsl/ir/core/layout.hpp"

namespace spvdsl::glsl::detail {
namespace {

using Members = std::vector<MemberDeclaration>;

constexpr Since shared_blocks = with({"GL_EXT_shared_memory_block"});
constexpr Since varying_blocks{
    150, 320, {"GL_EXT_shader_io_blocks", "GL_OES_shader_io_blocks", "GL_ARB_separate_shader_objects"}};
constexpr Since unsized_uniforms = with({"GL_EXT_uniform_buffer_unsized_array"});

/// The memory qualifiers that have an effect on a uniform block, which is never written. glslc accepts the others too.
constexpr uint16_t uniform_access = ir::access_non_private | ir::access_non_temporal;

uint16_t meaningful_access(const Qualifiers& block) {
  return block.storage == Storage::uniform ? uniform_access : any_access;
}

bool is_varying(Storage storage) { return storage == Storage::in || storage == Storage::out; }
bool has_layout(Storage storage) { return !is_varying(storage) && !is_payload(storage); }

void check_block(Checker& c, const Qualifiers& qualifiers, const Token& name) {
  if (!c.symbols.at_global_scope()) c.fail(name.location, "a block is declared at global scope");

  switch (qualifiers.storage) {
    case Storage::uniform: return check_qualifiers(c, qualifiers, {"a uniform block", on_uniform_block, 0, any_access});
    case Storage::buffer:
      return check_qualifiers(c, qualifiers, {"a buffer block", on_buffer_block, trait_precise, any_access});
    case Storage::shared:
      c.require(shared_blocks, in_workgroups, name.location, "shared");
      return check_qualifiers(c, qualifiers, {"a shared block", on_shared_block, 0, any_access});
    case Storage::in:
    case Storage::out: {
      const bool is_input = qualifiers.storage == Storage::in;
      if (c.stage.peer(!is_input) != Peer::another_stage) {
        c.fail(name.location, "{} has no {} blocks", c.stage.phrase, is_input ? "input" : "output");
      }
      if (c.stage.is(in_vertex | in_fragment)) c.require(varying_blocks, name.location, "a block of inputs or outputs");
      return check_qualifiers(c, qualifiers,
                              {"this block", is_input ? on_input_block : on_output_block,
                               static_cast<uint16_t>(traits_of_rates(c, !is_input) | trait_precise)});
    }
    case Storage::task_payload:
      c.fail(name.location, "a taskPayloadSharedEXT variable cannot be a block: use a struct");
    default:
      if (!is_payload(qualifiers.storage))
        c.fail(name.location, "a block must be 'uniform', 'buffer', 'in', 'out' or 'shared'");
  }
}

void check_member(Checker& c, const Qualifiers& block, MemberDeclaration& member, bool is_last) {
  auto& [field, qualifiers] = member;
  check_name(c, {.name = field.name, .location = field.at});
  if (qualifiers.storage != Storage::none && qualifiers.storage != block.storage) {
    c.error(qualifiers.at, "a member of this block cannot be '{}'", name_of(qualifiers.storage));
  }
  check_storable(c, field.type, field.at, "a block");
  // Vulkan has no runtime arrays in a shader record.
  const bool is_in_memory = block.storage == Storage::buffer && block.find(LayoutId::shader_record) == nullptr;
  if (!is_last || !is_in_memory || has_unsized_element(c.module, field.type)) {
    const bool may_stay_open = is_last && block.storage == Storage::uniform && c.has(unsized_uniforms);
    field.deferred_id =
        assume_size(c, field.type, field.at, may_stay_open ? Unsized::stays_open : Unsized::by_constants);
  }
  if (is_payload(block.storage)) check_qualifiers(c, qualifiers, {"a member of this block", on_nothing, trait_precise});
  if (!has_layout(block.storage)) return;
  const ir::TypeId element = ir::innermost(c.module, field.type);
  if (c.module[element].is_vector() && c.module[element].extent) {
    c.fail(field.at, "a vector whose length is a specialization constant cannot be in a block");
  }
  check_qualifiers(c, qualifiers, {"a member of this block", on_laid_member, trait_precise, any_access});
}

BlockDefaults layout_of(Checker& c, const Qualifiers& qualifiers) {
  const bool is_pushed = qualifiers.find(LayoutId::push_constant) != nullptr;
  const bool is_uniform = qualifiers.storage == Storage::uniform;
  BlockDefaults layout = is_uniform                              ? c.interface.uniform_defaults
                         : qualifiers.storage == Storage::buffer ? c.interface.buffer_defaults
                                                                 : c.interface.shared_defaults;
  if (is_pushed || qualifiers.find(LayoutId::shader_record) != nullptr) layout.packing = ir::Packing::std430;
  layout.packing =
      static_cast<ir::Packing>(qualifiers.value_or(LayoutId::packing, static_cast<uint32_t>(layout.packing)));
  layout.row_major = qualifiers.value_or(LayoutId::row_major, layout.row_major ? 1 : 0) != 0;
  if (is_uniform && !is_pushed && layout.packing == ir::Packing::std430) {
    c.require(since::scalar_layout, qualifiers.at, "a uniform block in std430");
  }
  return layout;
}

struct Extent {
  uint64_t begin, end;
  const Field* field;
};

void check_disjoint(Checker& c, std::vector<Extent>& extents) {
  std::ranges::sort(extents, {}, [](const Extent& extent) { return std::pair(extent.begin, extent.field); });
  for (size_t i = 1; i < extents.size(); ++i) {
    if (extents[i].begin >= extents[i - 1].end) continue;
    const auto [first, second] = std::minmax(extents[i - 1].field, extents[i].field);
    c.fail(second->at, "at its offset, '{}' overlaps '{}'", second->name, first->name);
  }
}

void lay_out_members(Checker& c, const Qualifiers& block, const Members& members, ir::Struct& declaration) {
  const BlockDefaults layout = layout_of(c, block);
  declaration.packing = layout.packing;
  std::vector<Extent> extents;
  uint64_t offset = 0;
  bool in_order = true;
  for (size_t i = 0; i < members.size(); ++i) {
    const auto& [field, qualifiers] = members[i];
    const bool row_major = qualifiers.value_or(LayoutId::row_major, layout.row_major ? 1 : 0) != 0;
    const ir::TypeId laid = ir::lay_out(c.module, field.type, layout.packing, row_major);
    const uint32_t alignment = ir::alignment_of(c.module, laid, layout.packing);
    if (const LayoutItem* stated = qualifiers.find(LayoutId::offset)) {
      if (stated->value % alignment != 0) {
        c.error(stated->at, "the offset of '{}' must be a multiple of its alignment, {}", field.name, alignment);
      }
      in_order &= stated->value >= offset;
      offset = stated->value;
    }
    offset = ir::round_up(
        offset, std::max(alignment, qualifiers.value_or(LayoutId::align, block.value_or(LayoutId::align, 1))));
    const bool is_open = c.module[laid].kind == ir::Kind::runtime_array;
    const uint64_t end = offset + ir::padded_size_of(c.module, laid, layout.packing);
    if (end > UINT32_MAX) c.fail(field.at, "'{}' ends beyond the 4 GiB that a block can span", field.name);
    declaration.members[i].type = laid;
    declaration.members[i].offset = static_cast<uint32_t>(offset);
    declaration.members[i].access = (block.access | qualifiers.access) & meaningful_access(block);
    extents.push_back({offset, is_open ? UINT64_MAX : end, &field});
    offset = end;
  }
  if (!in_order) check_disjoint(c, extents);
}

void define_block(Checker& c, ir::TypeId type, const Token& name, const Qualifiers& qualifiers,
                  const Members& members) {
  ir::Struct declaration{.name = c.module.add_text(c.text(name.name)), .is_block = true};
  for (const MemberDeclaration& member : members) {
    declaration.members.push_back({member.field.type, c.module.add_text(c.text(member.field.name))});
    ir::Decorations& list = declaration.members.back().decorations;
    if (is_relaxed(member.field.precision)) c.module.decorate(list, spv::DecorationRelaxedPrecision);
    apply_spirv_decorations(c, list, member.qualifiers);
  }
  if (has_layout(qualifiers.storage)) lay_out_members(c, qualifiers, members, declaration);
  c.module.define_struct(type, std::move(declaration));
  define_record(c, type, members, true);
}

SymbolId declare_reference(Checker& c, const Token& name, uint32_t alignment, DeferredId deferred_id) {
  const ir::TypeId type =
      c.module.pointer(c.module.declare_struct(), spv::StorageClassPhysicalStorageBuffer, 0, alignment);
  return declare(
      c,
      {.kind = Symbol::Kind::type, .name = name.name, .at = name.location, .type = type, .deferred_id = deferred_id});
}

/// Gives the block that the references point to, not yet defined.
ir::TypeId open_reference(Checker& c, const Qualifiers& qualifiers, const Token& name) {
  const uint32_t alignment = qualifiers.value_or(LayoutId::reference_align, default_reference_alignment);
  SymbolId id = c.symbols.find(name.name);
  if (id && c.symbols[id].kind == Symbol::Kind::type && c.symbols[id].deferred_id) {
    c.deferred[std::exchange(c.symbols[id].deferred_id, {})].found = alignment;
  } else {
    id = declare_reference(c, name, alignment, {});
  }
  return c.module[c.symbols[id].type].element;
}

/// The size in bytes of the widest number in a type. References do not count, as glslang's own tests put them in blocks
/// that are aligned to 4.
uint32_t widest_number(Checker& c, ir::TypeId type) {
  const ir::TypeId element = ir::innermost(c.module, type);
  if (is_basic(c.module[element])) return c.module[element].of_bools() ? 4 : c.module[element].bits / 8U;
  uint32_t widest = 0;
  if (c.module[element].kind != ir::Kind::structure) return widest;
  for (const Field& field : c.record(element).fields) widest = std::max(widest, widest_number(c, field.type));
  return widest;
}

void note_alignment(Checker& c, const Qualifiers& qualifiers, const Token& name, ir::TypeId block) {
  const LayoutItem* const stated = qualifiers.find(LayoutId::reference_align);
  if (stated == nullptr) return;
  const uint32_t least = widest_number(c, block);
  if (stated->value < least) c.interface.under_aligned.push_back({c.symbols.find(name.name), stated->at, least});
}

ir::Value declare_laid_block(Checker& c, const Declarator& instance) {
  const auto& [name, type, qualifiers] = instance;
  const auto variable_in = [&](spv::StorageClass storage) {
    return c.b.global(instance.type, storage, c.text(instance.name.name),
                      instance.qualifiers.access & meaningful_access(instance.qualifiers));
  };
  if (qualifiers.storage == Storage::shared) {
    if (c.module[type].is_array()) c.fail(name.location, "Vulkan has no arrays of shared blocks");
    c.interface.shared_block_at = name.location;
    const ir::Value variable = variable_in(spv::StorageClassWorkgroup);
    c.module.decorate(variable, spv::DecorationAliased);
    return variable;
  }
  if (qualifiers.find(LayoutId::shader_record) != nullptr) {
    if (qualifiers.find(LayoutId::set) != nullptr || qualifiers.find(LayoutId::binding) != nullptr) {
      c.error(qualifiers.at, "a shaderRecordEXT block has no set or binding");
    }
    if (c.module[type].is_array()) c.fail(qualifiers.at, "a shaderRecordEXT block cannot be an array");
    if (std::exchange(c.interface.has_shader_record, true))
      c.error(qualifiers.at, "there is already a shaderRecordEXT block");
    return variable_in(spv::StorageClassShaderRecordBufferKHR);
  }
  if (qualifiers.find(LayoutId::push_constant) == nullptr) {
    const bool is_uniform = qualifiers.storage == Storage::uniform;
    const ir::Value variable = variable_in(is_uniform ? spv::StorageClassUniform : spv::StorageClassStorageBuffer);
    bind_resource(c, variable, qualifiers, name.location);
    return variable;
  }
  if (qualifiers.find(LayoutId::set) != nullptr || qualifiers.find(LayoutId::binding) != nullptr) {
    c.error(qualifiers.at, "a push_constant block has no set or binding");
  }
  if (c.module[type].is_array()) c.fail(qualifiers.at, "a push_constant block cannot be an array");
  if (std::exchange(c.interface.has_push_constants, true))
    c.error(qualifiers.at, "there is already a push_constant block");
  return variable_in(spv::StorageClassPushConstant);
}

// (name dimensions)?
void declare_instance(Checker& c, ir::TypeId block, const Token& name, const Qualifiers& qualifiers,
                      const Members& members) {
  const bool is_named = !c.at(TokenKind::semicolon);
  const Token unnamed{.location = name.location};
  const Token& token = is_named ? c.expect_name() : unnamed;
  if (is_named) check_name(c, token);
  // As in glslc, what is wrong with an array of vertices is reported where its block begins.
  const Token blamed{.name = token.name,
                     .location = elements_per(c, qualifiers) == Per::nothing ? token.location : name.location};
  Declarator instance{blamed, parse_dimensions(c, block), qualifiers};
  Symbol symbol{.name = token.name, .at = token.location, .storage = qualifiers.storage};
  symbol.deferred_id =
      size_declared(c, instance, has_layout(qualifiers.storage) ? Unsized::descriptors : Unsized::by_constants);
  symbol.type = instance.type;
  symbol.id = is_varying(qualifiers.storage)   ? declare_varying_block(c, instance, members)
              : is_payload(qualifiers.storage) ? declare_payload(c, instance)
                                               : declare_laid_block(c, instance);
  note_precise(c, symbol.id, block, qualifiers.traits);
  apply_spirv_decorations(c, c.module.details(symbol.id).decorations, qualifiers);
  if (const SymbolId earlier = is_named ? c.symbols.find(token.name) : SymbolId{}) {
    c.error(name.location, "the instance name of '{}' is taken: '{}' is already declared in this scope", name.name,
            token.name)
        .note(c.symbols[earlier].at, "it was declared here");
    throw Recover{};
  }
  if (is_named) declare(c, symbol);
  for (uint32_t i = 0; !is_named && i < members.size(); ++i) {
    const Field& field = members[i].field;
    if (const SymbolId earlier = c.symbols.find(field.name)) {
      c.error(name.location, "'{}' has no instance name, so its member '{}' clashes with a global", name.name,
              field.name)
          .note(c.symbols[earlier].at, "that is declared here");
      continue;
    }
    declare(c, {.name = field.name,
                .at = field.at,
                .type = field.type,
                .id = symbol.id,
                .storage = qualifiers.storage,
                .precision = field.precision,
                .member = i,
                .deferred_id = field.deferred_id});
  }
}

}  // namespace

// name members (name dimensions)? ";"
void parse_block(Checker& c, const Qualifiers& qualifiers) {
  const Token& name = c.advance();
  check_block(c, qualifiers, name);
  if (parse_builtin_block(c, qualifiers, name)) return;
  check_name(c, name);
  const bool is_reference =
      qualifiers.storage == Storage::buffer && qualifiers.find(LayoutId::buffer_reference) != nullptr;
  const ir::TypeId referent = is_reference ? open_reference(c, qualifiers, name) : ir::TypeId{};
  Members members = parse_members(c);
  for (MemberDeclaration& member : members) check_member(c, qualifiers, member, &member == &members.back());
  if (is_reference) {
    define_block(c, referent, name, qualifiers, members);
    note_alignment(c, qualifiers, name, referent);
  } else {
    declare_block_name(c, qualifiers, name);
  }
  if (!is_reference || !c.at(TokenKind::semicolon)) {
    const ir::TypeId block = c.module.declare_struct();
    define_block(c, block, name, qualifiers, members);
    declare_instance(c, block, name, qualifiers, members);
  }
  c.expect(TokenKind::semicolon);
}

void declare_block_name(Checker& c, const Qualifiers& qualifiers, const Token& name) {
  if (!c.interface.block_names.emplace(qualifiers.storage, name.name).second) {
    c.fail(name.location, "there is already a {} block named '{}'", name_of(qualifiers.storage), name.name);
  }
  const SymbolId earlier = c.symbols.find(name.name);
  if (!earlier || c.symbols[earlier].kind != Symbol::Kind::block_name) {
    declare(c, {Symbol::Kind::block_name, name.name, name.location});
  }
}

ir::TypeId parse_block_members(Checker& c, const Qualifiers& qualifiers, const Token& name) {
  Members members = parse_members(c);
  for (MemberDeclaration& member : members) check_member(c, qualifiers, member, &member == &members.back());
  const ir::TypeId block = c.module.declare_struct();
  define_block(c, block, name, qualifiers, members);
  return block;
}

void declare_reference_ahead(Checker& c, const Qualifiers& qualifiers, const Token& name) {
  check_block(c, qualifiers, name);
  check_name(c, name);
  const SymbolId earlier = c.symbols.find(name.name);
  if (earlier && c.symbols[earlier].kind == Symbol::Kind::type && c.module[c.symbols[earlier].type].is_address())
    return;
  // The alignment is part of the type, and only the definition gives it.
  const DeferredId deferred_id = c.deferred.open(default_reference_alignment);
  c.interface.references_ahead.push_back(declare_reference(c, name, c.deferred[deferred_id].assumed, deferred_id));
}

void finish_references(Checker& c) {
  // An instance that nothing uses is only a slip of the pen, and must not take a binding from another resource.
  std::vector<bool> is_used(c.interface.reference_instances.empty() ? 0 : c.module.value_count());
  for (ir::Value id{1}; id.index < is_used.size(); ++id.index) {
    for (const ir::Operand operand : c.module.operands(id)) {
      if (operand.is_value()) is_used[operand.word] = true;
    }
  }
  for (const ir::Value instance : c.interface.reference_instances) {
    if (is_used[instance.index]) continue;
    std::erase(c.module.globals, instance);
    std::erase_if(c.interface.unbound, [&](const Interface::Unplaced& each) { return each.variable == instance; });
  }
  // glslc does not check this alignment, so shared headers declare such types. It is an error only if the shader uses
  // one.
  for (const auto& [type, at, least] : c.interface.under_aligned) {
    if (!c.symbols[type].used) continue;
    c.error(at, "the buffer_reference_align of '{}' must be at least {}, the size of its widest scalar",
            c.symbols[type].name, least);
  }
  for (const SymbolId id : c.interface.references_ahead) {
    const Symbol& symbol = c.symbols[id];
    if (!symbol.deferred_id) continue;
    // A reference that is never defined can still be passed around.
    const ir::Struct empty{c.module.add_text(c.text(symbol.name)), {{.type = ir::uint_type, .offset = 0}}, true};
    c.module.define_struct(c.module[symbol.type].element, empty);
  }
}

}  // namespace spvdsl::glsl::detail
