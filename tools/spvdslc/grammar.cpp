#include "grammar.hpp"

#include <algorithm>

namespace spvdsl::tool::grammar {

const Entry* find(std::span<const Entry> entries, uint32_t value) {
  const auto found = std::ranges::lower_bound(entries, value, {}, &Entry::value);
  return found != entries.end() && found->value == value ? &*found : nullptr;
}

std::string name_of(std::string_view kind, uint32_t value) {
  const auto row = std::ranges::find(kinds, kind, &Kind::name);
  const Entry* entry = row != kinds.end() ? find(row->enumerants, value) : nullptr;
  return entry != nullptr ? std::string(entry->name) : std::to_string(value);
}

}  // namespace spvdsl::tool::grammar
