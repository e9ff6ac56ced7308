#include "preprocess/language_directives.hpp"

#include <algorithm>

#include "source/literals.hpp"

namespace spvdsl::glsl::detail {

namespace {

constexpr uint32_t desktop_versions[] = {140, 150, 330, 400, 410, 420, 430, 440, 450, 460};
constexpr uint32_t es_versions[] = {310, 320};

struct Behaviour {
  std::string_view name;
  bool enables;
  bool warns;
};
constexpr Behaviour behaviours[] = {
    {"require", true, false}, {"enable", true, false}, {"warn", true, true}, {"disable", false, false}};

void set_behaviour(ExtensionState& state, size_t row, const Behaviour& behaviour) {
  state.enabled.set(static_cast<Extension>(row), behaviour.enables);
  state.warned.set(static_cast<Extension>(row), behaviour.warns);
  const std::string_view implied = extension_rows[row].implies;
  if (implied.ends_with('*')) {
    for (size_t part = 0; part < extension_count; ++part) {
      if (extension_rows[part].name.starts_with(implied.substr(0, implied.size() - 1)))
        set_behaviour(state, part, behaviour);
    }
  } else if (!implied.empty() && behaviour.enables) {  // others may need it too, so it is never turned off from here
    const size_t needed = extension_index.position(implied, hash_of(implied));
    if (!behaviour.warns || !state.enabled.has(static_cast<Extension>(needed))) set_behaviour(state, needed, behaviour);
  }
}

// Build scripts search for exactly these words, and some of them break if the message has a semicolon.
void report_unsupported(Context& context, const Token& name, bool required) {
  constexpr std::string_view format = "extension not supported: {}";
  const Diagnostics::Report report = required ? context.diagnostics.error(name.location, format, name.name)
                                              : context.diagnostics.warning(name.location, format, name.name);
  NearestName nearest(context.names.text(name.name));
  for (const ExtensionRow& row : extension_rows) nearest.consider(row.name);
  if (!nearest.best().empty()) report.note(Location::none, "did you mean {}?", nearest.best());
}

}  // namespace

std::optional<LanguageVersion> read_version(Context& context, std::span<const Token> words, Location directive) {
  const bool has_number = !words.empty() && words[0].kind == TokenKind::number;
  const Number number = has_number ? read_number(context.names.text(words[0].name)) : Number{};
  const std::string_view profile = words.size() > 1 ? spelling(words[1], context.names) : "core";
  if (!has_number || number.fault != nullptr || number.kind != NumberKind::int32 || words.size() > 2) {
    context.diagnostics.error(directive, "expected '#version NUMBER' or '#version NUMBER PROFILE'");
  } else if (profile == "compatibility") {
    context.diagnostics.error(words[1].location, "the compatibility profile cannot be compiled to SPIR-V");
  } else if (profile != "core" && profile != "es") {
    context.diagnostics.error(words[1].location, "'{}' is not a profile: use core or es", profile);
  } else if (words.size() > 1 && number.bits < 150) {
    context.diagnostics.error(words[1].location, "versions before 150 have no profile");
  } else {
    return LanguageVersion{static_cast<uint32_t>(number.bits), profile == "es", directive};
  }
  return std::nullopt;
}

bool check_version(Context& context, const LanguageVersion& version) {
  const bool is_es = std::ranges::count(es_versions, version.number) != 0;
  if (version.es ? is_es : std::ranges::count(desktop_versions, version.number) != 0) return true;
  if (is_es) {
    context.diagnostics.error(version.location, "version {} needs the profile 'es'", version.number);
  } else {
    context.diagnostics.error(version.location,
                              "version {}{} is not supported: Vulkan takes 140 to 460, 310 es and 320 es",
                              version.number, version.es ? " es" : "");
  }
  return false;
}

ExtensionState initial_extensions() {
  return {.enabled = {"GL_GOOGLE_include_directive", "GL_GOOGLE_cpp_style_line_directive"}};
}

void apply_extension(Context& context, std::span<const Token> words, Location directive, ExtensionState& state) {
  if (words.size() != 3 || words[0].kind != TokenKind::identifier || words[1].kind != TokenKind::colon) {
    context.diagnostics.error(directive, "expected '#extension NAME : BEHAVIOR'");
    return;
  }
  const std::string_view wish = spelling(words[2], context.names);
  const Behaviour* const behaviour = std::ranges::find(behaviours, wish, &Behaviour::name);
  const std::string_view name = context.names.text(words[0].name);
  const size_t row = extension_index.position(name, context.names.hash(words[0].name));
  if (behaviour == std::end(behaviours)) {
    context.diagnostics.error(words[2].location, "'{}' is not a behavior: use require, enable, warn or disable", wish);
  } else if (row < extension_count) {
    set_behaviour(state, row, *behaviour);
  } else if (name != "all") {
    report_unsupported(context, words[0], wish == "require");
  } else if (behaviour->enables && !behaviour->warns) {
    context.diagnostics.error(words[2].location, "'#extension all' takes only warn or disable");
  } else {
    for (size_t each = 0; each < extension_count; ++each) set_behaviour(state, each, *behaviour);
  }
}

}  // namespace spvdsl::glsl::detail
