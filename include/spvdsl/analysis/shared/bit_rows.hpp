#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace spvdsl::detail::analysis {

/// A set of small numbers for each of some rows.
class BitRows {
 public:
  BitRows() = default;
  BitRows(size_t rows, size_t columns) : width_((columns + 63) / 64), words_(rows * width_) {}

  bool has(size_t row, size_t column) const { return (words_[(row * width_) + (column / 64)] & bit(column)) != 0; }
  void add(size_t row, size_t column) { words_[(row * width_) + (column / 64)] |= bit(column); }
  void remove(size_t row, size_t column) { words_[(row * width_) + (column / 64)] &= ~bit(column); }

  /// `other` has as many columns. True if the row grew.
  bool add_all(size_t row, const BitRows& other, size_t other_row) {
    uint64_t gained = 0;
    for (size_t i = 0; i < width_; ++i) {
      const uint64_t more = other.words_[(other_row * width_) + i];
      gained |= more & ~words_[(row * width_) + i];
      words_[(row * width_) + i] |= more;
    }
    return gained != 0;
  }
  void clear() { std::fill(words_.begin(), words_.end(), uint64_t{0}); }

  template <class Visit>
  void for_each(size_t row, Visit&& visit) const {
    for (size_t i = 0; i < width_; ++i) {
      for (uint64_t rest = words_[(row * width_) + i]; rest != 0; rest &= rest - 1)
        visit(static_cast<uint32_t>((i * 64) + static_cast<size_t>(std::countr_zero(rest))));
    }
  }

 private:
  static uint64_t bit(size_t column) { return uint64_t{1} << (column % 64); }

  size_t width_ = 0;
  std::vector<uint64_t> words_;
};

}  // namespace spvdsl::detail::analysis
