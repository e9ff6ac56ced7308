// Attention that never stores its scores. A workgroup takes a few rows, each a query and a head, that share their keys
// and values. It walks the keys a block at a time, and rescales its sums as the largest score grows. Scores are kept as
// powers of two.
#pragma once

#include <bit>
#include <limits>

#include "spvdsl/library/internal/reader.hpp"
#include "spvdsl/library/matmul_plan.hpp"
#include "spvdsl/library/workgroup.hpp"

namespace spvdsl::detail::library {

struct AttentionForm {
  uint32_t heads, kv_heads, head_size, is_causal;
  /// A workgroup's size and its rows, and the keys that each invocation owns in a block.
  uint32_t invocations, rows, keys;
  /// Whether several workgroups share the keys of a row. Each then leaves its sums, its largest score and its total.
  uint32_t is_split;
  /// Zeros, unless cooperative matrices make the products.
  MatmulPlan::Native native{};

  bool cooperates() const { return native.m != 0; }
  bool is_for_cpu() const { return keys > 1; }
  uint32_t group() const { return heads / kv_heads; }
  /// Whether the rows of one workgroup may differ in the positions that they see.
  bool masks_some_rows() const { return is_causal != 0 && group() % rows != 0; }
  uint32_t block() const { return invocations * keys; }
  uint32_t features() const { return std::bit_ceil(divide_up(head_size, invocations)); }
  /// The features that a step of the scores takes. With many rows, a CPU compiles and runs a shorter step sooner.
  uint32_t key_step() const { return is_for_cpu() && rows > 8 ? 4 : 8; }
  uint32_t partial_size() const { return head_size + 2; }
};

inline constexpr float masked_score = std::numeric_limits<float>::lowest();

/// The rows of this workgroup. Those past the last repeat it.
class AttentionRows {
 public:
  AttentionRows(const AttentionForm& form, const UInt& queries, const UInt& length)
      : form_(form), queries_(queries), length_(length), first_(group_id().x * form.rows) {}

  Var<bool> exists(const UInt& r) const { return first_ + r < queries_ * form_.group(); }
  /// How many rows exist from the workgroup's first on.
  UInt count() const { return queries_ * form_.group() - first_; }
  /// A row's index among all queries and heads.
  UInt place_of(const UInt& r) const {
    const UInt row = row_of(r);
    return row / form_.group() * form_.heads + group_id().y * form_.group() + row % form_.group();
  }
  /// How many positions a row sees.
  UInt visible_to(const UInt& r) const {
    return form_.is_causal != 0 ? length_ - queries_ + row_of(r) / form_.group() + 1 : length_;
  }

  /// Their keys or values, of which a line is a position. `step` features are read at a time.
  template <class T>
  Reader<Float> reader(const Span<const T>& cache, uint32_t step) const {
    const uint32_t size = form_.head_size;
    const Reading reading{1, alignment_of<T>(size)};
    return {cache, reading, group_id().y * size, form_.kv_heads * size, length_, size, size % step == 0};
  }

 private:
  UInt row_of(const UInt& r) const { return (min)(first_ + r, queries_ * form_.group() - 1); }

  AttentionForm form_;
  UInt queries_, length_, first_;
};

}  // namespace spvdsl::detail::library
