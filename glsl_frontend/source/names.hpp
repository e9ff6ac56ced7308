// Spellings are interned once into dense ids, so that whatever is known about a name is an array look-up.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

#include "spvdsl/ir/core/pool.hpp"

namespace spvdsl::glsl::detail {

namespace ir = spvdsl::detail::ir;

/// Index of a distinct spelling in Names. `none` is the empty spelling.
enum class Name : uint32_t { none };

constexpr uint32_t index_of(Name name) { return static_cast<uint32_t>(name); }

constexpr char lower_case(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

/// The last eight bytes of a spelling. They tell most names apart, and a scanner gets them a byte at a time.
constexpr uint64_t extend_tail(uint64_t tail, char c) { return tail << 8U | static_cast<uint8_t>(c); }

constexpr uint64_t tail_of(std::string_view text) {
  uint64_t tail = 0;
  for (size_t at = text.size() > sizeof tail ? text.size() - sizeof tail : 0; at < text.size(); ++at)
    tail = extend_tail(tail, text[at]);
  return tail;
}

constexpr uint32_t hash_of(std::string_view text, uint64_t tail) {
  constexpr uint64_t odd = 0x9e3779b97f4a7c15U;
  uint64_t hash = tail;
  for (size_t at = 0; at + sizeof tail < text.size(); ++at) hash = (hash ^ static_cast<uint8_t>(text[at])) * odd;
  return static_cast<uint32_t>((hash ^ hash >> 32U) * odd >> 32U);
}
constexpr uint32_t hash_of(std::string_view text) { return hash_of(text, tail_of(text)); }

class Names {
 public:
  Names();

  /// `text` is kept as a view, so it must outlive this table: source text or a literal.
  Name intern(std::string_view text) { return intern(text, tail_of(text)); }
  SPVDSL_HOT Name intern(std::string_view text, uint64_t tail) {
    const uint32_t hash = hash_of(text, tail);
    const size_t mask = slots_.size() - 1;
    for (size_t slot = hash & mask;; slot = (slot + 1) & mask) {
      const Name name = slots_[slot];
      if (name == Name::none) return add(text, tail, hash, slot);
      const Entry& entry = entries_[index_of(name)];
      if (entry.tail == tail && entry.size == text.size() && (text.size() <= sizeof tail || this->text(name) == text))
        return name;
    }
  }
  Name intern_copy(std::string_view text);

  /// Name::none when the text was never interned.
  Name find(std::string_view text) const;

  std::string_view text(Name name) const { return {entries_[index_of(name)].data, entries_[index_of(name)].size}; }
  uint32_t hash(Name name) const { return entries_[index_of(name)].hash; }
  /// Every Name is below this.
  uint32_t size() const { return static_cast<uint32_t>(entries_.size()); }

 private:
  struct Entry {
    const char* data;
    uint32_t size;
    uint32_t hash;
    uint64_t tail;
  };

  Name add(std::string_view text, uint64_t tail, uint32_t hash, size_t slot);
  void grow();

  ir::Pool<Entry> entries_;
  ir::Pool<Name> slots_;
  std::deque<std::string> copies_;
};

/// A hash index, built at compile time, over a constant array whose rows have a `name`. Rows that share a name must
/// be adjacent; the first is found.
///   inline constexpr NameIndex keyword_index(keywords);
///   const Keyword* row = keyword_index.find(names, token.name);
template <class Row, size_t Count>
class NameIndex {
 public:
  consteval explicit NameIndex(const Row (&rows)[Count]) : rows_(rows) { build(); }
  consteval explicit NameIndex(const std::array<Row, Count>& rows) : rows_(rows.data()) { build(); }

  /// The row's position, or Count when there is none.
  constexpr size_t position(std::string_view text, uint32_t hash) const {
    for (size_t slot = hash & mask; slots_[slot].row_plus_one != 0; slot = (slot + 1) & mask) {
      const size_t row = slots_[slot].row_plus_one - 1u;
      if (slots_[slot].check == check_of(hash) && text == rows_[row].name) return row;
    }
    return Count;
  }
  const Row* find(std::string_view text, uint32_t hash) const {
    const size_t row = position(text, hash);
    return row == Count ? nullptr : rows_ + row;
  }
  const Row* find(std::string_view text) const { return find(text, hash_of(text)); }
  const Row* find(const Names& names, Name name) const { return find(names.text(name), names.hash(name)); }

 private:
  static_assert(Count < 0xffff);
  static constexpr size_t mask = std::bit_ceil(2 * Count) - 1;
  static constexpr uint16_t check_of(uint32_t hash) { return static_cast<uint16_t>(hash >> 16); }

  consteval void build() {
    for (size_t row = 0; row < Count; ++row) {
      if (row > 0 && std::string_view(rows_[row].name) == rows_[row - 1].name) continue;
      const uint32_t hash = hash_of(rows_[row].name);
      size_t slot = hash & mask;
      while (slots_[slot].row_plus_one != 0) slot = (slot + 1) & mask;
      slots_[slot] = {static_cast<uint16_t>(row + 1), check_of(hash)};
    }
  }

  struct Slot {
    uint16_t row_plus_one;
    uint16_t check;
  };

  const Row* rows_;
  Slot slots_[mask + 1] = {};
};

}  // namespace spvdsl::glsl::detail
