// Reads tiles of a matrix of any element type, in the widest loads that its sizes allow. The type is erased here, so
// the kernels that use a Reader are not templates of it.
#pragma once

#include <functional>
#include <numeric>
#include <vector>

#include "spvdsl/library/internal/decode.hpp"

namespace spvdsl::detail::library {

template <class T>
inline constexpr bool is_real = dsl::is_one_of<T, float, half, bfloat16, e4m3, e5m2>;
template <class T>
inline constexpr bool is_readable = is_real<T> || std::is_same_v<T, int8_t> || BlockFormat<T>;

/// Appends the values of T in a word, each as a Value: Float, or Int.
template <class T, class Value>
void unpack_word(const UInt& word, std::vector<Value>& values) {
  if constexpr (std::is_same_v<T, float>) {
    values.push_back(bitcast<float>(word));
  } else if constexpr (std::is_same_v<T, bfloat16>) {
    values.push_back(bitcast<float>(word << 16));
    values.push_back(bitcast<float>(word & 0xffff0000U));
  } else if constexpr (std::is_same_v<T, int8_t>) {
    for (int bit = 0; bit < 32; bit += 8) values.emplace_back(bitfield_extract(Int(word), bit, 8));
  } else {
    const auto widened = cast<float>(unpack<T>(word));
    for (uint32_t i = 0; i < 4 / sizeof(T); ++i) values.push_back(widened[i]);
  }
}

/// `count` neighbouring values. It is a power of two, and divides `first`.
template <class Value, class T>
std::vector<Value> read_run(const Span<const T>& span, const UInt& first, uint32_t count) {
  if constexpr (BlockFormat<T>) {
    return decode_values(span[first / block_size<T>], first % block_size<T>, count);
  } else {
    constexpr uint32_t per_word = 4 / sizeof(T);
    std::vector<Value> values;
    const auto read_vectors = [&]<uint32_t Words>(std::integral_constant<uint32_t, Words>) {
      for (uint32_t i = 0; i < count / (Words * per_word); ++i) {
        const auto words = reinterpret<vec<uint32_t, Words>>(span)[first / (Words * per_word) + i];
        for (uint32_t j = 0; j < Words; ++j) unpack_word<T>(words[j], values);
      }
    };
    if (count >= 4 * per_word) {
      read_vectors(std::integral_constant<uint32_t, 4>());
    } else if (count == 2 * per_word) {
      read_vectors(std::integral_constant<uint32_t, 2>());
    } else if (count == per_word) {
      unpack_word<T>(reinterpret<uint32_t>(span)[first / per_word], values);
    } else {
      for (uint32_t i = 0; i < count; ++i) values.emplace_back(span[first + i]);
    }
    return values;
  }
}

/// The longest run of T that starts and ends where all these counts of values do.
template <class T, class... Counts>
uint32_t alignment_of(Counts... counts) {
  uint32_t run = BlockFormat<T> ? 32 : 16 / sizeof(T);
  ((run = std::gcd(run, counts)), ...);
  return run;
}

/// What a kernel is told of a factor while it is traced. A factor has lines, which are the rows of a left factor or
/// the columns of a right one, and a depth along which products are summed.
struct Reading {
  /// Whether neighbours in memory are along the depth, and not across the lines.
  uint32_t is_along_depth;
  uint32_t alignment;
};

template <class Value>
class Reader {
 public:
  /// A tile may pass the last line. Unless `depth_is_whole`, it may pass the depth too, and is then filled with zeros.
  template <class T>
  Reader(const Span<const T>& span, Reading reading, const UInt& start, const UInt& stride, const UInt& lines,
         const UInt& depth, bool depth_is_whole)
      : run_([span](const UInt& first, uint32_t count) { return read_run<Value>(span, first, count); }),
        reading_(reading),
        depth_is_whole_(depth_is_whole),
        start_(start),
        stride_(stride),
        lines_(lines),
        depth_(depth) {}

  bool is_along_depth() const { return reading_.is_along_depth != 0; }

  /// The values by line, and then by depth. The size along memory is a power of two, and divides the start there.
  std::vector<Value> tile(const UInt& first_line, uint32_t lines, const UInt& first_step, uint32_t steps) const {
    const bool along = is_along_depth();
    const uint32_t rows = along ? lines : steps, columns = along ? steps : lines;
    const uint32_t run = (std::min)(columns, reading_.alignment);
    std::vector<Value> values(lines * steps);
    for (uint32_t row = 0; row < rows; ++row) {
      for (uint32_t column = 0; column < columns; column += run) {
        const UInt line = (min)(first_line + (along ? row : column), lines_ - (along ? 1 : run));
        const UInt wanted = first_step + (along ? column : row);
        const UInt step = depth_is_whole_ ? wanted : (min)(wanted, depth_ - (along ? run : 1));
        const std::vector<Value> found = run_(start_ + (along ? line * stride_ + step : step * stride_ + line), run);
        for (uint32_t i = 0; i < run; ++i) {
          const uint32_t at = along ? row * steps + column + i : (column + i) * steps + row;
          values[at] = depth_is_whole_ ? found[i] : select(wanted < depth_, found[i], 0);
        }
      }
    }
    return values;
  }

 private:
  std::function<std::vector<Value>(const UInt& first, uint32_t count)> run_;
  Reading reading_;
  bool depth_is_whole_;
  UInt start_, stride_, lines_, depth_;
};

}  // namespace spvdsl::detail::library
