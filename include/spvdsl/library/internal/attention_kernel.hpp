// Attention that never stores its scores. A workgroup takes a few rows, each a query and a head, that share their keys
// and values. It walks the keys a block at a time, and rescales its sums as the largest score grows. For the scores an
// invocation owns some keys, and for the sums some features, so both are read from memory once and without a copy.
#pragma once

#include <limits>

#include "spvdsl/library/internal/reader.hpp"
#include "spvdsl/library/workgroup.hpp"

namespace spvdsl::detail::library {

struct AttentionForm {
  uint32_t heads, kv_heads, head_size, is_causal;
  /// A workgroup's size and its rows, and the keys that each invocation owns in a block.
  uint32_t invocations, rows, keys;
  /// Whether several workgroups share the keys of a row. Each then leaves its sums, its largest score and its total.
  uint32_t is_split;

  uint32_t group() const { return heads / kv_heads; }
  uint32_t block() const { return invocations * keys; }
  uint32_t features() const { return std::bit_ceil(divide_up(head_size, invocations)); }
  uint32_t partial_size() const { return head_size + 2; }
};

/// Scores are kept as powers of two.
class AttentionKernel {
 public:
  AttentionKernel(const AttentionForm& form, const UInt& queries, const UInt& length)
      : form_(form),
        queries_(queries),
        length_(length),
        first_row_(group_id().x * form.rows),
        scaled_queries_(form.head_size * form.rows),
        weights_(form.block() * form.rows),
        sums_(form.rows * form.features()),
        totals_(form.rows) {
    for (uint32_t r = 0; r < form.rows; ++r) largest_.emplace_back(masked);
  }

  /// Keys or values, of which a line is a position.
  template <class T>
  Reader<Float> reader(const Span<const T>& cache, uint32_t step) const {
    const uint32_t size = form_.head_size;
    return {cache,           {1, alignment_of<T>(size)}, group_id().y * size, form_.kv_heads * size, length_, size,
            size % step == 0};
  }

  template <class Q>
  void load_queries(const Span<const Q>& q, const Float& scale) const {
    for_(local_id().x, form_.head_size * form_.rows, form_.invocations, [&](const UInt& i) {
      const UInt row = i / form_.head_size, feature = i % form_.head_size;
      scaled_queries_[feature * form_.rows + row] = Float(q[place_of(row) * form_.head_size + feature]) * scale;
    });
    workgroup_barrier();
  }

  void attend(const Reader<Float>& keys, const Reader<Float>& values) {
    const UInt all = visible_to(form_.rows - 1);
    const UInt share = divide_up(divide_up(all, group_count().z), form_.block()) * form_.block();
    const UInt begin = (min)(group_id().z * share, all), end = (min)(begin + share, all);
    for_(begin, end, form_.block(), [&](const UInt& first) {
      weigh(first, scores_of(keys, first));
      workgroup_barrier();
      add_values(values, first, (min)(end - first, form_.block()));
      workgroup_barrier();
    });
  }

  template <class Out>
  void store(const Span<Out>& out, const Span<float>& partials) const {
    const uint32_t features = form_.features();
    for (uint32_t r = 0; r < form_.rows; ++r) {
      const Float total = workgroup_add(totals_[r]);
      const UInt row = place_of(r), partial = (row * group_count().z + group_id().z) * form_.partial_size();
      const Float share = select(total == 0, 0, 1 / total);
      if_(first_row_ + r < queries_ * form_.group(), [&] {
        for (uint32_t i = 0; i < features; ++i) {
          const UInt feature = local_id().x * features + i;
          if_(feature < form_.head_size, [&] {
            if (form_.is_split != 0) {
              partials[partial + feature] = sums_[r * features + i];
            } else {
              out[row * form_.head_size + feature] = Var<Out>(sums_[r * features + i] * share);
            }
          });
        }
        if (form_.is_split == 0) return;
        if_(local_id().x == 0, [&] {
          partials[partial + form_.head_size] = largest_[r];
          partials[partial + form_.head_size + 1] = total;
        });
      });
    }
  }

  static constexpr uint32_t key_step = 8;
  static constexpr float masked = std::numeric_limits<float>::lowest();

 private:
  /// Rows past the last repeat it.
  UInt row_of(const UInt& r) const { return (min)(first_row_ + r, queries_ * form_.group() - 1); }
  /// A row's index among all queries and heads.
  UInt place_of(const UInt& r) const {
    const UInt row = row_of(r);
    return row / form_.group() * form_.heads + group_id().y * form_.group() + row % form_.group();
  }
  UInt visible_to(uint32_t r) const {
    return form_.is_causal != 0 ? length_ - queries_ + row_of(r) / form_.group() + 1 : length_;
  }

  /// By row, and then by this invocation's keys.
  std::vector<Float> scores_of(const Reader<Float>& keys, const UInt& first) const {
    std::vector<Float> scores(form_.rows * form_.keys);
    const auto add_step = [&](const UInt& step) {
      const std::vector<Float> key = keys.tile(first + local_id().x * form_.keys, form_.keys, step, key_step);
      for (uint32_t i = 0; i < key_step; ++i) {
        const UInt feature = form_.head_size % key_step == 0 ? step + i : (min)(step + i, form_.head_size - 1);
        for (uint32_t r = 0; r < form_.rows; ++r) {
          const Float query = scaled_queries_[feature * form_.rows + r];
          for (uint32_t j = 0; j < form_.keys; ++j) scores[r * form_.keys + j] += query * key[j * key_step + i];
        }
      }
    };
    for_(0U, form_.head_size, key_step, add_step, {.unroll = Unroll::never});
    return scores;
  }

  /// Puts the block's weights in shared memory, and brings the sums so far to their scale.
  void weigh(const UInt& first, const std::vector<Float>& scores) {
    const uint32_t features = form_.features();
    const UInt own = local_id().x * form_.keys;
    for (uint32_t r = 0; r < form_.rows; ++r) {
      const UInt visible = visible_to(r);
      Float best = largest_[r];
      for (uint32_t j = 0; j < form_.keys; ++j) {
        best = (max)(best, select(first + own + j < visible, scores[r * form_.keys + j], masked));
      }
      best = workgroup_max(best);
      const Float fade = exp2(largest_[r] - best);
      largest_[r] = best;
      totals_[r] *= fade;
      for (uint32_t i = 0; i < features; ++i) sums_[r * features + i] *= fade;
      for (uint32_t j = 0; j < form_.keys; ++j) {
        const Float weight = select(first + own + j < visible, exp2(scores[r * form_.keys + j] - best), 0);
        weights_[(own + j) * form_.rows + r] = weight;
        totals_[r] += weight;
      }
    }
  }

  void add_values(const Reader<Float>& values, const UInt& first, const UInt& count) {
    const uint32_t features = form_.features();
    for_(0U, count, [&](const UInt& key) {
      const std::vector<Float> value = values.tile(first + key, 1, local_id().x * features, features);
      for (uint32_t r = 0; r < form_.rows; ++r) {
        const Float weight = weights_[key * form_.rows + r];
        for (uint32_t i = 0; i < features; ++i) sums_[r * features + i] += weight * value[i];
      }
    });
  }

  AttentionForm form_;
  UInt queries_, length_, first_row_;
  Shared<float> scaled_queries_, weights_;
  std::vector<Float> sums_, totals_, largest_;
};

/// Feature i of the output, from what the workgroups that split its keys left.
inline Float merged(const UInt& i, const UInt& head_size, const UInt& splits, const Span<const float>& partials) {
  const UInt size = head_size + 2, first = i / head_size * splits * size, end = first + splits * size;
  Float largest = AttentionKernel::masked, sum, total;
  for_(first, end, size, [&](const UInt& at) { largest = (max)(largest, partials[at + head_size]); });
  for_(first, end, size, [&](const UInt& at) {
    const Float fade = exp2(partials[at + head_size] - largest);
    sum += fade * partials[at + i % head_size];
    total += fade * partials[at + head_size + 1];
  });
  return select(total == 0, 0, sum / total);
}

}  // namespace spvdsl::detail::library
