#include "interface/heaps.hpp"

#include "check/expressions.hpp"
#include "spvdsl/ir/core/layout.hpp"

namespace spvdsl::glsl::detail {

namespace heaps {
namespace {

bool holds_descriptors(const Checker& c, ir::TypeId type) { return (c.module[type].contents & ir::holds_opaque) != 0; }

/// Fails unless this heap can hold all the descriptors in a type.
void check_descriptors(Checker& c, ir::TypeId type, uint16_t heap, Location at) {
  const ir::TypeId element = ir::innermost(c.module, type);
  if (!holds_descriptors(c, element)) return check_storable(c, element, at, "a descriptor heap");
  if (c.module[element].kind == ir::Kind::structure) {
    for (const Field& field : c.record(element).fields) check_descriptors(c, field.type, heap, at);
    return;
  }
  const std::optional<ir::Image> image = ir::image_in(c.module, element);
  if (image && image->has_sampler)
    c.fail(at, "a {} cannot be in a descriptor heap: declare a texture and a sampler, and combine them", element);
  const bool is_sampler = c.module[element].op() == spv::OpTypeSampler;
  if (!is_handle(c.module, element) || is_tile_image(c, element) || is_sampler != (heap == ir::access_sampler_heap))
    c.fail(at, "a {} cannot be in the {} heap", element, heap == ir::access_sampler_heap ? "sampler" : "resource");
}

/// Plain data gets scalar layout. The emitter lays out the rest, but for a stride that the shader states.
ir::TypeId laid_in_heap(Checker& c, ir::TypeId id, bool row_major, uint32_t stride) {
  if (!holds_descriptors(c, id)) return ir::lay_out(c.module, id, ir::Packing::scalar, row_major);
  ir::Type type = c.module[id];
  if (type.is_array()) {
    type.stride = c.module[type.element].is_array() ? 0 : stride;
    type.element = laid_in_heap(c, type.element, row_major, stride);
    return c.module.intern(type);
  }
  if (type.kind != ir::Kind::structure) return id;
  ir::Struct laid{.name = c.module.declaration(id).name, .members = c.module.declaration(id).members, .plain = id};
  for (ir::Member& member : laid.members) member = {laid_in_heap(c, member.type, row_major, 0), member.name};
  return c.module.structure(std::move(laid));
}

/// A descriptor in a heap is no variable that could be decorated, so only the Vulkan memory model can make it coherent.
void note_access(Checker& c, uint16_t access) {
  c.module.header.vulkan_memory_model |= (access & (ir::access_any_coherent | ir::access_volatile)) != 0;
}

Symbol view_of(Checker& c, const Declarator& declarator, ir::TypeId laid, uint16_t access) {
  const auto& [name, type, qualifiers] = declarator;
  Symbol symbol{.name = name.name, .at = name.location, .type = type, .storage = qualifiers.storage};
  symbol.id = c.b.global(laid, spv::StorageClassUniformConstant, {}, access);
  symbol.heap_offset = {qualifiers.value_or(LayoutId::heap_offset, 0)};
  return symbol;
}

/// `access` is what the pointers to its elements have.
Symbol view_of_array(Checker& c, const Declarator& declarator, uint16_t access) {
  const auto& [name, type, qualifiers] = declarator;
  if (qualifiers.find(LayoutId::set) != nullptr || qualifiers.find(LayoutId::binding) != nullptr ||
      qualifiers.find(LayoutId::push_constant) != nullptr) {
    c.error(qualifiers.at, "what is in a descriptor heap has no set, binding or push_constant");
  }
  if (!c.module[type].is_array())
    c.fail(name.location, "'{}' is in a descriptor heap, so it must be an array", name.name);
  if (has_unsized_element(c.module, type)) c.fail(name.location, "only an array's outermost size can be left out");
  const bool of_samplers = c.module[ir::innermost(c.module, type)].op() == spv::OpTypeSampler;
  const uint16_t heap = of_samplers ? ir::access_sampler_heap : ir::access_resource_heap;
  check_descriptors(c, type, heap, name.location);
  note_access(c, access);
  const ir::TypeId laid = laid_in_heap(c, type, false, qualifiers.value_or(LayoutId::descriptor_stride, 0));
  return view_of(c, declarator, laid, static_cast<uint16_t>(access | heap));
}

// members
ir::TypeId parse_buffer_descriptor(Checker& c, const Qualifiers& qualifiers, const Token& name, uint32_t more_sites) {
  const bool is_uniform = qualifiers.storage == Storage::uniform;
  if (!is_uniform && qualifiers.storage != Storage::buffer)
    c.fail(name.location, "only a 'uniform' or a 'buffer' block has a descriptor");
  check_qualifiers(
      c, qualifiers,
      {"this block", (is_uniform ? on_uniform_block : on_buffer_block) | more_sites, trait_precise, any_access});
  if (qualifiers.find(LayoutId::buffer_reference) != nullptr)
    c.fail(qualifiers.at, "a buffer_reference block has no descriptor");
  const ir::TypeId block = parse_block_members(c, qualifiers, name);
  return c.module.opaque(spv::OpTypeBufferEXT,
                         {ir::literal(is_uniform ? spv::StorageClassUniform : spv::StorageClassStorageBuffer), block});
}

// type | members
ir::TypeId parse_member_type(Checker& c, const Qualifiers& qualifiers) {
  const Token unnamed{.location = c.here()};
  if (!c.at(TokenKind::left_brace)) {
    check_qualifiers(c, qualifiers, {"a member of a heap block", on_heap_member, 0, any_access});
    const ir::TypeId type = parse_type(c);
    const bool may_repeat_storage = ir::is_buffer_descriptor(c.module, ir::innermost(c.module, type)) &&
                                    (qualifiers.storage == Storage::uniform || qualifiers.storage == Storage::buffer);
    if (qualifiers.storage != Storage::none && !may_repeat_storage)
      c.error(qualifiers.at, "a member of this block cannot be '{}'", name_of(qualifiers.storage));
    return type;
  }
  if (qualifiers.storage != Storage::buffer || qualifiers.find(LayoutId::buffer_reference) == nullptr)
    return parse_buffer_descriptor(c, qualifiers, unnamed, on_heap_member | on_buffer_type);
  check_qualifiers(c, qualifiers, {"this block", on_buffer_block | on_heap_member, 0, any_access});
  return c.module.pointer(parse_block_members(c, qualifiers, unnamed), spv::StorageClassPhysicalStorageBuffer, 0,
                          qualifiers.value_or(LayoutId::reference_align, default_reference_alignment));
}

// "{" (qualifiers member-type name dimensions ("," name dimensions)* ";")+ "}"
std::vector<MemberDeclaration> parse_heap_members(Checker& c, uint16_t heap) {
  c.expect(TokenKind::left_brace);
  std::vector<MemberDeclaration> members;
  do {
    const Qualifiers qualifiers = parse_qualifiers(c);
    const ir::TypeId base = parse_member_type(c, qualifiers);
    do {
      const Token& name = c.expect_name();
      check_name(c, name);
      ir::TypeId type = parse_dimensions(c, base);
      if (type == ir::void_type) c.fail(name.location, "the member '{}' cannot be void", name.name);
      if (has_unsized_element(c.module, type)) c.fail(name.location, "only an array's outermost size can be left out");
      if (!members.empty() && is_unsized(c.module, members.back().field.type))
        c.fail(members.back().field.at, "only the last member of a heap block can be an array without a size");
      check_descriptors(c, type, heap, name.location);
      const Precision precision = precision_of(c, qualifiers.precision, type, name.location);
      if (qualifiers.find(LayoutId::format) != nullptr) type = apply_format(c, type, qualifiers, name.location);
      members.push_back({{name.name, name.location, type, precision}, qualifiers});
    } while (c.accept(TokenKind::comma));
    c.expect(TokenKind::semicolon);
  } while (!c.accept(TokenKind::right_brace));
  return members;
}

ir::Member laid_member(Checker& c, const Qualifiers& block, const MemberDeclaration& member) {
  const auto& [field, qualifiers] = member;
  const bool is_descriptor = is_handle(c.module, field.type);
  const uint32_t size = qualifiers.value_or(LayoutId::descriptor_size, 0);
  const uint32_t stride = qualifiers.value_or(LayoutId::descriptor_stride, size);
  if (stride != 0 && !is_descriptor)
    c.error(field.at, "'{}' is no descriptor, so it has no descriptor's size or stride", field.name);
  const bool row_major = qualifiers.value_or(LayoutId::row_major, block.value_or(LayoutId::row_major, 0)) != 0;
  ir::Member laid{laid_in_heap(c, field.type, row_major, stride), c.module.add_text(c.text(field.name)),
                  qualifiers.value_or(LayoutId::offset, ir::no_offset)};
  if (is_descriptor) laid.access = qualifiers.access;
  note_access(c, laid.access);
  if (size != 0) c.module.decorate(laid.decorations, spv::DecorationAlignment, {ir::literal(size)});
  return laid;
}

/// The fewest bytes that a type can span. Only the device knows a descriptor's size, unless the shader states it.
uint64_t least_size(const Checker& c, ir::TypeId id, uint32_t descriptor_size) {
  const ir::Type type = c.module[id];
  if (!holds_descriptors(c, id)) return ir::size_of(c.module, id);
  uint64_t size = 0;
  if (type.is_array()) {
    size = type.length * (type.stride != 0 ? type.stride : least_size(c, type.element, descriptor_size));
  } else if (type.kind == ir::Kind::structure) {
    for (const ir::Member& member : c.module.declaration(id).members) size += least_size(c, member.type, 1);
  } else {
    size = descriptor_size;
  }
  return std::min<uint64_t>(size, UINT32_MAX);
}

/// Checks the offsets that members state, and gives those before the first descriptor theirs. The emitter places the
/// rest.
void place_members(Checker& c, std::vector<ir::Member>& laid, const std::vector<MemberDeclaration>& members) {
  uint64_t end = 0;
  bool is_end_exact = true;
  for (size_t i = 0; i < laid.size(); ++i) {
    const auto& [field, qualifiers] = members[i];
    if (laid[i].offset < end) c.fail(field.at, "at its offset, '{}' overlaps the member before it", field.name);
    const bool is_plain = !holds_descriptors(c, laid[i].type);
    is_end_exact &= is_plain;
    const uint32_t alignment = is_plain ? ir::alignment_of(c.module, laid[i].type, ir::Packing::scalar) : 1;
    const uint64_t offset = laid[i].offset != ir::no_offset ? laid[i].offset : ir::round_up(end, alignment);
    if (offset % alignment != 0)
      c.error(field.at, "the offset of '{}' must be a multiple of its alignment, {}", field.name, alignment);
    const uint64_t size = least_size(c, laid[i].type, qualifiers.value_or(LayoutId::descriptor_size, 1));
    end = offset + ir::round_up(size, c.module[laid[i].type].is_array() ? 1 : alignment);
    if (end >= UINT32_MAX) c.fail(field.at, "'{}' ends beyond the 4 GiB that a block can span", field.name);
    if (is_end_exact) laid[i].offset = static_cast<uint32_t>(offset);
  }
}

// members name?
void parse_structured_view(Checker& c, const Qualifiers& qualifiers, const Token& name) {
  c.require(since::heaps, name.location, "a heap block");
  check_qualifiers(c, qualifiers, {"a heap block", on_heap_block, 0, ir::access_read_only});
  const uint16_t heap =
      qualifiers.storage == Storage::sampler_heap ? ir::access_sampler_heap : ir::access_resource_heap;
  const std::vector<MemberDeclaration> members = parse_heap_members(c, heap);
  ir::Struct declaration{.name = c.module.add_text(c.text(name.name)), .is_block = true};
  for (const MemberDeclaration& member : members) declaration.members.push_back(laid_member(c, qualifiers, member));
  place_members(c, declaration.members, members);
  const ir::TypeId block = c.module.structure(std::move(declaration));
  define_record(c, block, members, true);
  declare_block_name(c, qualifiers, name);

  const bool is_named = !c.at(TokenKind::semicolon);
  const Token& instance = is_named ? c.expect_name() : name;
  if (c.at(TokenKind::left_bracket)) c.fail(c.here(), "there are no arrays of heap blocks");
  Symbol symbol = view_of(c, {instance, block, qualifiers}, block, heap);
  if (is_named) {
    check_name(c, instance);
    declare(c, symbol);
    return;
  }
  for (symbol.member = 0; symbol.member < members.size(); ++symbol.member) {
    const Field& field = members[symbol.member].field;
    symbol.name = field.name;
    symbol.at = field.at;
    symbol.type = field.type;
    symbol.precision = field.precision;
    declare(c, symbol);
  }
}

// members name dimensions
void parse_buffer_array(Checker& c, const Qualifiers& qualifiers, const Token& name) {
  const ir::TypeId descriptor = parse_buffer_descriptor(c, qualifiers, name, on_heap_array);
  declare_block_name(c, qualifiers, name);
  if (c.at(TokenKind::semicolon))
    c.fail(name.location, "'{}' is in a descriptor heap, so it must be an array", name.name);
  const Token& instance = c.expect_name();
  check_name(c, instance);
  // The block's members have its memory qualifiers.
  declare(c, view_of_array(c, {instance, parse_dimensions(c, descriptor), qualifiers}, 0));
}

}  // namespace
}  // namespace heaps

bool concerns_heap(const Qualifiers& qualifiers) {
  return qualifiers.storage == Storage::resource_heap || qualifiers.storage == Storage::sampler_heap ||
         qualifiers.find(LayoutId::descriptor_heap) != nullptr || qualifiers.find(LayoutId::buffer_type) != nullptr;
}

ir::Value parse_heap_offset(Checker& c) {
  if (!c.symbols.at_global_scope()) c.fail(c.here(), "heap_offset belongs at global scope");
  const Expr e = parse_conditional(c);
  if (c.module[e.type].is_signed && !e.is_lvalue() && c.module.known(value_of(c, e)).value_or(0) < 0)
    c.fail(e.at, "heap_offset cannot be negative");
  const ir::Value offset = value_as(c, e, ir::uint_type, "heap_offset");
  if (c.module.is_static(offset)) return offset;
  const spv::StorageClass storage = e.is_lvalue() ? c.module.type_of(e.id).storage : spv::StorageClassMax;
  const bool is_read_only = storage == spv::StorageClassPushConstant || storage == spv::StorageClassUniform ||
                            storage == spv::StorageClassUniformConstant || storage == spv::StorageClassInput ||
                            (access_of(c, e) & ir::access_read_only) != 0;
  if (e.is_lvalue() && !is_read_only)
    c.fail(e.at, "heap_offset must be a constant, or a variable that the shader cannot write");
  const ir::Value variable = c.b.global(ir::uint_type, spv::StorageClassPrivate, "heap_offset");
  c.b.store(variable, offset);
  return variable;
}

SymbolId declare_heap_handles(Checker& c, Declarator& declarator) {
  const Token& name = declarator.name;
  const Qualifiers& qualifiers = declarator.qualifiers;
  if (qualifiers.storage != Storage::uniform || !is_handle(c.module, declarator.type))
    c.fail(name.location, "'{}' must be in a block, or else a uniform array of descriptors", name.name);
  check_qualifiers(c, qualifiers, {"this uniform", on_handle | on_heap_array, 0, any_access});
  const Precision precision = precision_of(c, qualifiers.precision, declarator.type, name.location);
  declarator.type = apply_format(c, declarator.type, qualifiers, name.location);
  Symbol symbol = heaps::view_of_array(c, declarator, qualifiers.access);
  symbol.precision = precision;
  return declare(c, symbol);
}

void parse_heap_block(Checker& c, const Qualifiers& qualifiers, const Token& name) {
  if (!c.symbols.at_global_scope()) c.fail(name.location, "a block is declared at global scope");
  check_name(c, name);
  if (qualifiers.find(LayoutId::buffer_type) != nullptr) {
    const ir::TypeId type = heaps::parse_buffer_descriptor(c, qualifiers, name, on_buffer_type);
    declare(c, {Symbol::Kind::type, name.name, name.location, type});
    if (!c.at(TokenKind::semicolon)) c.fail(c.here(), "a buffer_type block has no instance name");
  } else if (qualifiers.find(LayoutId::descriptor_heap) != nullptr) {
    heaps::parse_buffer_array(c, qualifiers, name);
  } else {
    heaps::parse_structured_view(c, qualifiers, name);
  }
  c.expect(TokenKind::semicolon);
}

ir::Value start_of_view(Checker& c, const Symbol& view) {
  if (c.module.known(view.heap_offset) == 0) return view.id;
  const ir::Value bytes = c.module.is_static(view.heap_offset) ? view.heap_offset : c.b.load(view.heap_offset);
  return c.b.emit(ir::own::OpHeapOffset, c.module.type_id(view.id), {view.id, bytes});
}

Expr open_buffer_descriptor(Checker& c, const Expr& descriptor) {
  const ir::OperandView operands = c.module.operands(descriptor.type);
  Expr block = descriptor;
  block.type = operands[1].type();
  const auto access = static_cast<uint16_t>(access_of(c, descriptor) & ~ir::access_any_heap);
  const ir::TypeId pointer = c.module.pointer(block.type, static_cast<spv::StorageClass>(operands[0].word), access);
  block.id = c.b.emit(spv::OpBufferPointerEXT, pointer, {descriptor.id});
  mark(c, block);
  return block;
}

void require_single_descriptor(Checker& c, const Expr& e) {
  const ir::Type type = c.module[e.type];
  if ((access_of(c, e) & ir::access_any_heap) != 0 && heaps::holds_descriptors(c, e.type) &&
      (type.is_array() || type.kind == ir::Kind::structure)) {
    c.fail(e.at, "the descriptors of a heap are used one at a time, not as a {}", e.type);
  }
}

}  // namespace spvdsl::glsl::detail
