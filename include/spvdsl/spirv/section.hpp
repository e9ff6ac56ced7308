#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "spvdsl/ir/module.hpp"

namespace spvdsl::detail::spirv {

using Id = uint32_t;
using Words = ir::List<uint32_t>;
using WordList = ir::SmallList<uint32_t, 16>;

/// Appends a literal string: low byte first, then a zero, then padding.
template <class Sink>
void append_text(Sink& words, std::string_view text) {
  for (size_t at = 0; at <= text.size(); at += 4) {
    uint32_t word = 0;
    for (size_t i = 0; i < 4 && at + i < text.size(); ++i)
      word |= uint32_t{static_cast<uint8_t>(text[at + i])} << (8 * i);
    words.push_back(word);
  }
}

/// One part of a module's logical layout.
class Section {
 public:
  std::vector<uint32_t> words;
  /// An instruction was too long for its word count.
  bool overflowed = false;

  /// What is pushed from here until close() is one instruction.
  size_t open(spv::Op op) {
    words.push_back(op);
    return words.size() - 1;
  }
  void push_back(uint32_t word) { words.push_back(word); }
  void close(size_t start) {
    const size_t count = words.size() - start;
    overflowed = overflowed || count > 0xffff;
    words[start] |= static_cast<uint32_t>(count) << 16U;
  }

  void add(spv::Op op, Words first, Words rest = {}) {
    const size_t start = open(op);
    for (const uint32_t word : first) words.push_back(word);
    for (const uint32_t word : rest) words.push_back(word);
    close(start);
  }

  void add_with_text(spv::Op op, Words first, std::string_view text) {
    const size_t start = open(op);
    for (const uint32_t word : first) words.push_back(word);
    append_text(words, text);
    close(start);
  }

  void append(const Section& other) {
    words.insert(words.end(), other.words.begin(), other.words.end());
    overflowed = overflowed || other.overflowed;
  }
};

}  // namespace spvdsl::detail::spirv
