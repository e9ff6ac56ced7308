// The inputs and outputs of the graphics stages: their types, interpolation and locations.
#include <algorithm>

#include "check/declarations.hpp"

namespace spvdsl::glsl::detail {
namespace {

constexpr uint32_t most_locations = 4096;
constexpr uint32_t vertices_per_primitive = 3;
constexpr uint8_t all_components = 0xf;
constexpr Since wide_attributes{
    410, 0, {"GL_ARB_vertex_attrib_64bit", "GL_EXT_shader_explicit_arithmetic_types_float64"}};
constexpr Since locations_between_stages{410, 310, {"GL_ARB_separate_shader_objects"}};

template <class Test>
bool any_part(const ir::Module& module, ir::TypeId id, const Test& test) {
  const ir::Type type = module[id];
  if (test(type)) return true;
  if (type.is_array()) return any_part(module, type.element, test);
  return type.kind == ir::Kind::structure &&
         std::ranges::any_of(module.declaration(id).members,
                             [&](const ir::Member& member) { return any_part(module, member.type, test); });
}

uint64_t locations_in(const ir::Module& module, ir::TypeId id) {
  const ir::Type type = module[id];
  if (type.is_array() || type.kind == ir::Kind::matrix) {
    const auto length =
        type.extent ? static_cast<uint32_t>(module.integer_of(module.default_of(type.extent))) : type.length;
    return std::min<uint64_t>(length * locations_in(module, type.element), most_locations + 1);
  }
  if (type.kind != ir::Kind::structure) return type.bits == 64 && type.length > 2 ? 2 : 1;
  uint64_t total = 0;
  for (const ir::Member& member : module.declaration(id).members) total += locations_in(module, member.type);
  return total;
}

/// Why the stage's interface to the pipeline, or ESSL, does not take this type; null if it does.
const char* shape_fault(const Checker& c, ir::TypeId id, bool is_output) {
  const ir::Type type = c.module[id];
  const ir::TypeId innermost = ir::innermost(c.module, id);
  const ir::Type element = c.module[innermost];
  const bool is_struct = element.kind == ir::Kind::structure;
  if (c.stage.peer(is_output) == Peer::vertex_buffers) {
    return is_struct ? "a struct" : (c.version.es || c.version.number < 150) && type.is_array() ? "an array" : nullptr;
  }
  if (c.stage.peer(is_output) == Peer::attachments) {
    if (is_struct || element.kind == ir::Kind::matrix) return is_struct ? "a struct" : "a matrix";
    if (element.bits == 64) return "of a 64-bit type";
  }
  if (!c.version.es || !c.stage.is(in_vertex | in_fragment)) return nullptr;
  if (type.is_array() && (is_struct || type.element != innermost)) return "an array of arrays or of structs";
  const bool nests = is_struct && std::ranges::any_of(c.module.declaration(id).members, [&](const ir::Member& member) {
                       return !is_basic(c.module[member.type]);
                     });
  return nests ? "a struct that holds an array or a struct" : nullptr;
}

constexpr bool is_double(const ir::Type& type) { return type.of_floats() && type.bits == 64; }

bool lacks_flat(const Checker& c, ir::TypeId input, int traits) {
  return c.stage.interpolates_inputs && (traits & (trait_flat | trait_per_vertex)) == 0 &&
         any_part(c.module, input, [](const ir::Type& part) { return part.of_integers() || is_double(part); });
}

void check_type(Checker& c, const Field& field, bool is_output) {
  constexpr uint16_t never = ir::holds_bool | ir::holds_opaque | ir::holds_cooperative | ir::holds_small_float |
                             ir::holds_address | ir::holds_int8;
  const std::string_view role = is_output ? "output" : "input";
  if ((c.module[field.type].contents & never) != 0 || holds_long_vector(c.module, field.type)) {
    c.fail(field.at, "the {} '{}' cannot be of type {}", role, field.name, field.type);
  }
  if (c.stage.peer(is_output) == Peer::vertex_buffers && any_part(c.module, field.type, is_double)) {
    c.require(wide_attributes, field.at, "a vertex input of doubles");
  }
}

uint8_t components_of(Checker& c, ir::TypeId type, const LayoutItem* component) {
  const ir::Type element = c.module[ir::innermost(c.module, type)];
  const bool is_simple = element.is_scalar() || element.is_vector();
  const uint32_t count = is_simple ? std::max(element.length, 1U) * (element.bits == 64 ? 2 : 1) : 4;
  if (component == nullptr) return count > 4 ? all_components : static_cast<uint8_t>((1U << count) - 1);
  if (!is_simple) c.fail(component->at, "'component' does not apply to a {}", type);
  if (component->value + count > 4)
    c.fail(component->at, "a {} does not fit from component {} on", type, component->value);
  if (element.bits == 64 && component->value % 2 != 0)
    c.fail(component->at, "a 64-bit type starts at an even component");
  return static_cast<uint8_t>(((1U << count) - 1) << component->value);
}

/// Claims the locations of a variable or member, and gives the one after them.
uint32_t place(Checker& c, const Field& field, const Qualifiers& qualifiers, bool is_output, uint32_t location,
               ir::Decorations& list) {
  const uint64_t count = locations_in(c.module, field.type);
  if (location + count > most_locations) c.fail(field.at, "locations must be below {}", most_locations);
  const LayoutItem* component = qualifiers.find(LayoutId::component);
  const ir::TypeId element = ir::innermost(c.module, field.type);
  Varying varying{field.at,
                  is_output,
                  location,
                  static_cast<uint32_t>(count),
                  qualifiers.value_or(LayoutId::index, 0),
                  components_of(c, field.type, component),
                  is_basic(c.module[element]) ? c.module.scalar_of(element) : element,
                  static_cast<uint16_t>(qualifiers.traits & (traits_of_interpolation | traits_auxiliary | trait_patch) &
                                        ~trait_smooth)};
  if (const ir::Type type = c.module[field.type]; type.is_vector() && type.bits == 64 && type.length == 3) {
    // A dvec3 leaves half of its second location free.
    varying.count = 1;
    claim_locations(c, varying);
    ++varying.location;
    varying.components = 0x3;
  }
  claim_locations(c, varying);
  c.module.decorate(list, spv::DecorationLocation, {ir::literal(location)});
  if (component != nullptr) c.module.decorate(list, spv::DecorationComponent, {ir::literal(component->value)});
  return location + static_cast<uint32_t>(count);
}

/// The type that takes up locations: an arrayed input or output has one set of them for all its elements.
ir::TypeId located_type(Checker& c, const Declarator& declarator) {
  if (elements_per(c, declarator.qualifiers) != Per::nothing) return c.module[declarator.type].element;
  if ((declarator.qualifiers.traits & trait_per_vertex) == 0) return declarator.type;
  const ir::Type type = c.module[declarator.type];
  if (declarator.qualifiers.storage != Storage::in || !type.is_array() || type.length > vertices_per_primitive) {
    c.fail(declarator.name.location, "pervertexEXT applies to an input array of up to 3 elements");
  }
  return type.element;
}

void locate(Checker& c, ir::Value variable, const Declarator& declarator) {
  const Qualifiers& qualifiers = declarator.qualifiers;
  const Field field{declarator.name.name, declarator.name.location, located_type(c, declarator)};
  const bool is_output = qualifiers.storage == Storage::out;
  if (const LayoutItem* location = qualifiers.find(LayoutId::location)) {
    if (c.stage.peer(is_output) == Peer::another_stage)
      c.require(locations_between_stages, location->at, "a location here");
    place(c, field, qualifiers, is_output, location->value, c.module.details(variable).decorations);
  } else if (qualifiers.find(LayoutId::component) != nullptr || qualifiers.find(LayoutId::index) != nullptr) {
    c.error(field.at, "'component' and 'index' need a 'location' too");
  } else if (!c.module.find_decoration(qualifiers.decorations, spv::DecorationBuiltIn) &&
             !c.module.find_decoration(qualifiers.decorations, spv::DecorationLocation)) {
    c.interface.unlocated.push_back({variable, field.at, static_cast<uint32_t>(locations_in(c.module, field.type))});
  }
}

ir::Value variable_of(Checker& c, const Declarator& declarator) {
  const bool is_output = declarator.qualifiers.storage == Storage::out;
  const ir::Value variable = c.b.global(declarator.type, is_output ? spv::StorageClassOutput : spv::StorageClassInput,
                                        c.text(declarator.name.name));
  const uint16_t by_pragma = is_output && c.interface.all_invariant ? int{trait_invariant} : 0;
  // A block's members say these two for it.
  const ir::TypeId element = ir::innermost(c.module, declarator.type);
  const bool is_block = c.module[element].kind == ir::Kind::structure && c.record(element).is_block;
  const uint16_t traits = declarator.qualifiers.traits & (is_block ? ~(trait_patch | trait_per_primitive) : ~0);
  decorate_interpolation(c, c.module.details(variable).decorations, traits | by_pragma);
  return variable;
}

/// The qualifiers that an input or output, or a member of a block of them, can have.
uint16_t traits_allowed(const Checker& c, const Qualifiers& qualifiers, bool is_output) {
  if (c.stage.peer(is_output) != Peer::another_stage) return trait_invariant | trait_precise;
  // What a whole patch shares is never interpolated.
  const int interpolation =
      (qualifiers.traits & trait_patch) != 0 ? trait_invariant : traits_of_varyings & ~trait_per_vertex;
  return static_cast<uint16_t>(interpolation | trait_precise | traits_of_rates(c, is_output));
}

void locate_members(Checker& c, const Declarator& instance, const std::vector<MemberDeclaration>& members) {
  const ir::TypeId block = ir::innermost(c.module, instance.type);
  if (located_type(c, instance) != block) {
    c.fail(instance.qualifiers.at, "the members of an array of blocks cannot have locations");
  }
  const bool has_start = instance.qualifiers.find(LayoutId::location) != nullptr;
  uint32_t next = instance.qualifiers.value_or(LayoutId::location, 0);
  for (uint32_t i = 0; i < members.size(); ++i) {
    const auto& [field, qualifiers] = members[i];
    if (!has_start && qualifiers.find(LayoutId::location) == nullptr) {
      c.fail(instance.name.location, "either the block or every one of its members needs a location");
    }
    next = place(c, field, qualifiers, instance.qualifiers.storage == Storage::out,
                 qualifiers.value_or(LayoutId::location, next), c.module.member(block, i).decorations);
  }
}

}  // namespace

ir::Value declare_varying(Checker& c, const Declarator& declarator) {
  const auto& [name, type, qualifiers] = declarator;
  const bool is_output = qualifiers.storage == Storage::out;
  const std::string_view role = is_output ? "output" : "input";
  if (c.stage.peer(is_output) == Peer::nothing) {
    // A header that several stages share may declare one. glslc takes that, so only a use is an error.
    if (c.stage.is(in_compute)) c.fail(name.location, "{} has no {} variables", c.stage.phrase, role);
    check_type(c, {name.name, name.location, type}, is_output);
    return c.module.add(spv::OpVariable, c.module.pointer(type, spv::StorageClassPrivate), {}, ir::Phase::global);
  }
  const auto traits =
      static_cast<uint16_t>(traits_allowed(c, qualifiers, is_output) | (is_output ? 0 : int{trait_non_uniform}));
  check_qualifiers(c, qualifiers, {is_output ? "this output" : "this input", is_output ? on_output : on_input, traits});
  if ((qualifiers.traits & trait_invariant) != 0) check_invariant(c, qualifiers.storage, name.location);
  check_type(c, {name.name, name.location, type}, is_output);
  if (!is_output && lacks_flat(c, type, qualifiers.traits)) {
    c.error(name.location, "the input '{}' must be flat, as a {} cannot be interpolated", name.name, type);
  }
  if (const char* fault = shape_fault(c, located_type(c, declarator), is_output)) {
    c.fail(name.location, "the {} '{}' cannot be {}", role, name.name, fault);
  }
  const ir::Value variable = variable_of(c, declarator);
  locate(c, variable, declarator);
  if (const LayoutItem* index = qualifiers.find(LayoutId::index)) {
    if (index->value > 1) c.error(index->at, "'index' must be 0 or 1");
    c.module.decorate(variable, spv::DecorationIndex, {ir::literal(index->value)});
  }
  if (is_output) capture_variable(c, variable, type, qualifiers);
  assign_stream(c, variable, qualifiers);
  return variable;
}

ir::Value declare_varying_block(Checker& c, const Declarator& instance, const std::vector<MemberDeclaration>& members) {
  const ir::TypeId block = ir::innermost(c.module, instance.type);
  const bool is_output = instance.qualifiers.storage == Storage::out;
  const std::vector<uint32_t> offsets = capture_members(c, instance.qualifiers, members);
  bool members_located = false;
  for (uint32_t i = 0; i < members.size(); ++i) {
    const auto& [field, qualifiers] = members[i];
    const auto traits = static_cast<uint16_t>(traits_allowed(c, qualifiers, is_output) & ~trait_patch);
    check_qualifiers(c, qualifiers, {"a member of this block", is_output ? on_output_member : on_input_member, traits});
    check_type(c, field, is_output);
    ir::Decorations& list = c.module.member(block, i).decorations;
    // glslc lets a block's member omit `flat` where it cannot be interpolated. It can only mean flat, so it gets that.
    const bool implies_flat = !is_output && lacks_flat(c, field.type, qualifiers.traits | instance.qualifiers.traits);
    decorate_interpolation(
        c, list, implies_flat ? trait_flat | (qualifiers.traits & ~traits_of_interpolation) : qualifiers.traits);
    decorate_interpolation(c, list, instance.qualifiers.traits & (trait_patch | trait_per_primitive));
    if (offsets[i] != ir::no_offset) c.module.decorate(list, spv::DecorationOffset, {ir::literal(offsets[i])});
    members_located |=
        qualifiers.find(LayoutId::location) != nullptr || qualifiers.find(LayoutId::component) != nullptr;
  }
  const ir::Value variable = variable_of(c, instance);
  assign_stream(c, variable, instance.qualifiers, members);
  if (members_located) {
    locate_members(c, instance, members);
  } else {
    locate(c, variable, instance);
  }
  if (std::ranges::any_of(offsets, [](uint32_t offset) { return offset != ir::no_offset; })) {
    capture_in_buffer(c, variable, instance.qualifiers);
  }
  return variable;
}

bool holds_long_vector(const ir::Module& module, ir::TypeId type) {
  return any_part(module, type, [](const ir::Type& part) { return part.is_long_vector(); });
}

uint16_t traits_of_rates(const Checker& c, bool of_outputs) {
  if (c.stage.is(of_outputs ? in_tess_control : in_tess_evaluation)) return trait_patch;
  if (of_outputs) return c.stage.is(in_mesh) ? int{trait_per_primitive} : 0;
  return c.stage.is(in_fragment) ? trait_per_primitive | trait_per_vertex : 0;
}

void check_invariant(Checker& c, Storage storage, Location at) {
  const bool inputs_too = !c.version.es && c.version.number < 420 && c.stage.inputs == Peer::another_stage;
  if (storage != Storage::out && !(storage == Storage::in && inputs_too)) c.fail(at, "only an output can be invariant");
}

void decorate_interpolation(Checker& c, ir::Decorations& list, uint16_t traits) {
  constexpr std::pair<Trait, spv::Decoration> decorations[] = {
      {trait_flat, spv::DecorationFlat},         {trait_no_perspective, spv::DecorationNoPerspective},
      {trait_centroid, spv::DecorationCentroid}, {trait_per_vertex, spv::DecorationPerVertexKHR},
      {trait_sample, spv::DecorationSample},     {trait_invariant, spv::DecorationInvariant},
      {trait_patch, spv::DecorationPatch},       {trait_per_primitive, spv::DecorationPerPrimitiveEXT}};
  for (const auto& [trait, decoration] : decorations) {
    if ((traits & trait) != 0 && !c.module.find_decoration(list, decoration)) c.module.decorate(list, decoration);
  }
}

void claim_locations(Checker& c, const Varying& varying) {
  for (const Varying& other : c.interface.varyings) {
    const uint32_t first = std::max(varying.location, other.location);
    const uint32_t end = std::min(varying.location + varying.count, other.location + other.count);
    if (other.is_output != varying.is_output || other.index != varying.index || first >= end) continue;
    const bool collides = (other.components & varying.components) != 0;
    const ir::Type a = c.module[varying.scalar];
    const ir::Type b = c.module[other.scalar];
    if (!collides && a.kind == b.kind && a.bits == b.bits && other.traits == varying.traits) continue;
    c.error(varying.at,
            collides ? "location {} is already taken" : "what shares location {} must agree in type and interpolation",
            first)
        .note(other.at, "this has it too");
    return;
  }
  c.interface.varyings.push_back(varying);
}

void locate_the_rest(Checker& c) {
  std::array<uint32_t, 2> next{};
  for (const auto& [variable, at, count] : c.interface.unlocated) {
    const bool is_output = c.module.type_of(variable).storage == spv::StorageClassOutput;
    if (!c.options.auto_map_locations) {
      c.error(at, "this {} needs layout(location = ...)", is_output ? "output" : "input")
          .note(Location::none, "or pass -fauto-map-locations");
    }
    uint32_t& location = next[is_output ? 1 : 0];
    for (bool moved = true; std::exchange(moved, false);) {
      for (const Varying& taken : c.interface.varyings) {
        if (taken.is_output != is_output || taken.location >= location + count ||
            taken.location + taken.count <= location)
          continue;
        location = taken.location + taken.count;
        moved = true;
      }
    }
    c.module.decorate(variable, spv::DecorationLocation, {ir::literal(location)});
    location += count;
  }
}

}  // namespace spvdsl::glsl::detail
