#include "source/names.hpp"

namespace spvdsl::glsl::detail {

namespace {
constexpr size_t initial_slots = 1024;
}

Names::Names() : slots_(initial_slots) {
  entries_.reserve(initial_slots / 2);
  entries_.push_back({"", 0, hash_of(""), 0});
}

Name Names::intern_copy(std::string_view text) {
  const Name known = find(text);
  return known != Name::none ? known : intern(copies_.emplace_back(text));
}

Name Names::find(std::string_view text) const {
  const size_t mask = slots_.size() - 1;
  size_t slot = hash_of(text) & mask;
  while (slots_[slot] != Name::none && this->text(slots_[slot]) != text) slot = (slot + 1) & mask;
  return slots_[slot];
}

Name Names::add(std::string_view text, uint64_t tail, uint32_t hash, size_t slot) {
  if (text.empty()) return Name::none;
  const Name name{size()};
  entries_.push_back({text.data(), static_cast<uint32_t>(text.size()), hash, tail});
  slots_[slot] = name;
  if (2 * entries_.size() > slots_.size()) grow();
  return name;
}

SPVDSL_COLD void Names::grow() {
  slots_.assign(4 * slots_.size(), Name::none);
  const size_t mask = slots_.size() - 1;
  for (uint32_t index = 1; index < size(); ++index) {
    size_t slot = entries_[index].hash & mask;
    while (slots_[slot] != Name::none) slot = (slot + 1) & mask;
    slots_[slot] = Name{index};
  }
}

}  // namespace spvdsl::glsl::detail
