#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "spvdsl/ir/core/module.hpp"

namespace spvdsl::detail::spirv {

using Id = uint32_t;
using Words = ir::List<uint32_t>;
using WordList = ir::SmallList<uint32_t, 16>;

constexpr size_t words_of_text(std::string_view text) { return (text.size() / 4) + 1; }

/// A word of a literal string: low byte first, then a zero, then padding.
constexpr uint32_t word_of_text(std::string_view text, size_t index) {
  uint32_t word = 0;
  for (size_t at = (std::min)(4 * (index + 1), text.size()); at-- > 4 * index;)
    word = word << 8U | static_cast<uint8_t>(text[at]);
  return word;
}

inline void append_text(WordList& words, std::string_view text) {
  for (size_t i = 0; i < words_of_text(text); ++i) words.push_back(word_of_text(text, i));
}

/// One part of a module's logical layout.
class Section {
 public:
  ir::Pool<uint32_t> words;
  /// An instruction was too long for its word count.
  bool overflowed = false;

  void add(spv::Op op, Words first, Words rest = {}) { put(rest, put(first, open(op, first.size() + rest.size()))); }

  /// Words in braces, whose number is known, are copied without a loop.
  template <size_t Count>
  SPVDSL_HOT void add(spv::Op op, const uint32_t (&first)[Count], Words rest = {}) {
    uint32_t* const room = open(op, Count + rest.size());
    std::memcpy(room, first, sizeof first);
    put(rest, room + Count);
  }

  /// Writes the first `count` words.
  template <size_t Most>
  SPVDSL_HOT void add_some(spv::Op op, const std::array<uint32_t, Most>& some, size_t count) {
    words.reserve(words.size() + 1 + Most);
    std::memcpy(open(op, count), some.data(), sizeof some);
  }

  void add_with_text(spv::Op op, Words first, std::string_view text) {
    uint32_t* const room = put(first, open(op, first.size() + words_of_text(text)));
    if constexpr (std::endian::native == std::endian::little) {
      room[words_of_text(text) - 1] = 0;
      if (!text.empty()) std::memcpy(room, text.data(), text.size());
    } else {
      for (size_t i = 0; i < words_of_text(text); ++i) room[i] = word_of_text(text, i);
    }
  }

  void append(const Section& other) {
    words.append(other.words);
    overflowed = overflowed || other.overflowed;
  }

 private:
  /// Starts an instruction, and gives the room for its operands.
  SPVDSL_HOT uint32_t* open(spv::Op op, size_t operands) {
    overflowed |= operands >= 0xffff;
    uint32_t* const start = words.extend(operands + 1);
    *start = static_cast<uint32_t>((operands + 1) << 16U) | op;
    return start + 1;
  }

  SPVDSL_HOT static uint32_t* put(Words some, uint32_t* room) {
    if (!some.empty()) std::memcpy(room, some.data(), some.size() * sizeof(uint32_t));
    return room + some.size();
  }
};

}  // namespace spvdsl::detail::spirv
