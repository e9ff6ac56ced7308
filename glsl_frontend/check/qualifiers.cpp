#include "check/qualifiers.hpp"

#include "check/declarations.hpp"

namespace spvdsl::glsl::detail {
namespace {

/// `attribute` and `varying`.
Storage legacy_storage(Checker& c, const Token& token) {
  const bool is_attribute = c.text(token.name) == "attribute";
  if (c.version.es || c.version.number >= 420) {
    c.error(token.location, "'{}' is no longer part of the language: use 'in' or 'out'", token.name);
  } else {
    c.require(since::always, is_attribute ? in_vertex : in_vertex | in_fragment, token.location, c.text(token.name));
  }
  return is_attribute || c.stage.interpolates_inputs ? Storage::in : Storage::out;
}

void add_storage(Checker& c, Qualifiers& qualifiers, const Token& token, Storage storage) {
  if (storage == Storage::none) storage = legacy_storage(c, token);
  const auto is_pair = [&](Storage a, Storage b) {
    return (qualifiers.storage == a && storage == b) || (qualifiers.storage == b && storage == a);
  };
  if (is_pair(Storage::constant, Storage::in) && !qualifiers.const_too) {
    qualifiers.const_too = true;
    storage = Storage::in;
  } else if (is_pair(Storage::in, Storage::out)) {
    storage = Storage::inout;
  } else if (qualifiers.storage != Storage::none) {
    c.fail(token.location, "'{}' cannot be combined with '{}'", token.name, name_of(qualifiers.storage));
  }
  qualifiers.storage = storage;
}

void add_bit(Checker& c, uint16_t& bits, const Token& token, uint32_t bit, uint32_t rivals) {
  if ((bits & bit) != 0) {
    c.error(token.location, "'{}' is given twice", token.name);
  } else if ((bit & rivals) != 0 && (bits & rivals) != 0) {
    c.error(token.location, "'{}' conflicts with an earlier qualifier", token.name);
  }
  bits |= static_cast<uint16_t>(bit);
}

/// A stage without workgroups cannot name their scope, so it takes the next wider one.
uint32_t access_in_stage(const Checker& c, uint32_t access) {
  const bool is_widened = access == ir::access_workgroup_coherent && !c.stage.is(in_workgroups | in_tess_control);
  return is_widened ? uint32_t{ir::access_queue_family_coherent} : access;
}

/// The position that old versions of GLSL require of a qualifier; 0 if it may stand anywhere.
int rank_of(const Keyword& keyword) {
  if (keyword.word == Word::precision_qualifier) return 6;
  if (keyword.word == Word::storage) return 5;
  if (keyword.word != Word::trait) return 0;
  if ((keyword.data & traits_auxiliary) != 0) return 4;
  if ((keyword.data & traits_of_interpolation) != 0) return 3;
  return keyword.data == trait_invariant ? 2 : keyword.data == trait_precise ? 1 : 0;
}

/// The spelling of the keyword that stands for the lowest of these bits, for an error message.
std::string_view first_named(const Checker& c, Word word, uint32_t bits) {
  for (uint32_t i = 1; i < c.name_count(); ++i) {
    const Keyword& keyword = c.info(static_cast<Name>(i)).keyword;
    if (keyword.word == word && keyword.data == (bits & (~bits + 1))) return c.text(static_cast<Name>(i));
  }
  return {};
}

}  // namespace

bool starts_qualifier(const Checker& c) {
  const Word word = c.word();
  return is_qualifier(word) && !(word == Word::trait && c.peek(1).kind == TokenKind::left_paren);
}

Qualifiers parse_qualifiers(Checker& c) {
  Qualifiers qualifiers;
  int rank = 0;
  while (starts_qualifier(c)) {
    if (qualifiers.at == Location::none) qualifiers.at = c.here();
    const Keyword keyword = c.info(c.peek().name).keyword;
    if (keyword.word == Word::spirv_qualifier) {
      parse_spirv_qualifier(c, qualifiers);
      continue;
    }
    const Token& token = c.advance();
    if (const int next = rank_of(keyword); next != 0 && next < std::exchange(rank, next)) {
      c.require(since::free_qualifier_order, token.location, "this order of qualifiers");
    }
    switch (keyword.word) {
      case Word::storage: add_storage(c, qualifiers, token, static_cast<Storage>(keyword.data)); break;
      case Word::memory:
        if (keyword.data == ir::access_shader_call_coherent)
          c.require(since::always, in_ray_tracing, token.location, c.text(token.name));
        add_bit(c, qualifiers.access, token, access_in_stage(c, keyword.data), ir::access_any_coherent);
        break;
      case Word::trait:
        if (keyword.data == trait_patch) c.require(since::always, in_tessellation, token.location, c.text(token.name));
        add_bit(
            c, qualifiers.traits, token, keyword.data,
            (keyword.data & traits_auxiliary) != 0 ? traits_auxiliary : traits_of_interpolation & ~trait_per_vertex);
        break;
      case Word::precision_qualifier:
        if (qualifiers.precision != Precision::none) c.error(token.location, "a precision is already given");
        qualifiers.precision = static_cast<Precision>(keyword.data);
        break;
      default:
        if (!qualifiers.layout.empty()) c.require(since::free_qualifier_order, token.location, "a second layout()");
        parse_layout(c, qualifiers);
    }
  }
  return qualifiers;
}

void check_qualifiers(Checker& c, const Qualifiers& qualifiers, const Allowed& allowed) {
  if (qualifiers.at == Location::none) return;
  for (const LayoutItem& item : qualifiers.layout) {
    if ((item.row->sites & allowed.sites) == 0) {
      c.error(item.at, "the layout qualifier '{}' does not apply to {}", item.row->name, allowed.subject);
    }
  }
  if (const uint32_t traits = qualifiers.traits & ~allowed.traits; traits != 0) {
    c.error(qualifiers.at, "'{}' does not apply to {}", first_named(c, Word::trait, traits), allowed.subject);
  }
  if (const uint32_t access = qualifiers.access & ~allowed.access; access != 0) {
    c.error(qualifiers.at, "'{}' does not apply to {}", first_named(c, Word::memory, access), allowed.subject);
  }
}

std::string_view name_of(Storage storage) {
  constexpr std::string_view names[] = {"",
                                        "const",
                                        "in",
                                        "out",
                                        "inout",
                                        "uniform",
                                        "buffer",
                                        "shared",
                                        "taskPayloadSharedEXT",
                                        "rayPayloadEXT",
                                        "rayPayloadInEXT",
                                        "callableDataEXT",
                                        "callableDataInEXT",
                                        "hitAttributeEXT",
                                        "hitObjectAttributeEXT",
                                        "tileImageEXT",
                                        "resourceheap",
                                        "samplerheap"};
  return names[static_cast<size_t>(storage)];
}

}  // namespace spvdsl::glsl::detail
