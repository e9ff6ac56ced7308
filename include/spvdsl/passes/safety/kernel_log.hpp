// What a kernel tells the host: printed lines, failed assertions and bad indices. They travel in one storage buffer:
//
//   header   four counters: words printed, lines dropped, failures, and a workgroup that is stopping after one
//   failure  the record of the first failure
//   prints   records, one after another
//
// A record is the number of its site, the invocation's global id, and the site's values, low words first.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spvdsl/config.hpp"
#include "spvdsl/error.hpp"

namespace spvdsl::detail {

struct KernelLog {
  enum Counter : uint32_t { words_printed, lines_dropped, failures, stopping_workgroup, counter_count };
  static constexpr uint32_t most_bytes = 1U << 20U;
  static constexpr uint32_t header_bytes = 4 * counter_count;
  /// The words of a record before its values.
  static constexpr uint32_t record_start = 4;
  static constexpr uint32_t longest_record = 4096;
  static constexpr uint32_t prints_start = counter_count + longest_record;
  static constexpr uint32_t print_capacity = most_bytes / 4 - prints_start;
  /// Stands in place of the first record that did not fit.
  static constexpr uint32_t end_of_records = ~0U;

  /// A failure whose format starts with this mark is a whole message, with no place or invocation added. Further marks
  /// set off a list of texts after it, and each %s shows the text whose number is its value.
  static constexpr char list_mark = '\x1e';

  /// A scalar, or the components of a vector or a matrix.
  struct Field {
    enum class Kind : uint8_t { sint, uint, real };
    Kind kind;
    uint32_t words_each;
    uint32_t components;
  };

  struct Site {
    /// As debugPrintfEXT takes it.
    std::string format;
    std::vector<Field> fields;
    /// File and line.
    std::string place;
    uint32_t record_words;
  };

  /// In set 0.
  uint32_t binding = 0;
  std::vector<Site> sites;
  /// False if all of its sites are failures.
  bool has_prints = false;
  /// In words.
  uint32_t longest_failure = 0;

  uint32_t bytes() const { return has_prints ? most_bytes : 4 * (counter_count + longest_failure); }
  /// Whether it fits in a slot, which costs a dispatch next to nothing.
  bool is_small() const { return bytes() <= 256; }

  /// Hands each line to `print`, or to standard output if that is empty, an invocation at a time. Then throws
  /// KernelFault if anything failed.
  SPVDSL_INLINE void read(std::span<const uint32_t> words, const std::function<void(std::string_view)>& print) const;
};

}  // namespace spvdsl::detail

#ifndef SPVDSL_COMPILED
#include "spvdsl/passes/safety/kernel_log.ipp"
#endif
