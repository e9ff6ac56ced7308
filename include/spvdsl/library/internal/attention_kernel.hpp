// Attention in plain arithmetic. For the scores an invocation owns some keys, and for the sums some features, so both
// are read from memory once and without a copy.
#pragma once

#include "spvdsl/library/internal/attention_rows.hpp"
#include "spvdsl/library/internal/each_row.hpp"

namespace spvdsl::detail::library {

class AttentionKernel {
 public:
  AttentionKernel(const AttentionForm& form, const AttentionRows& rows)
      : form_(form),
        rows_(rows),
        scaled_queries_(form.head_size * form.rows),
        weights_(form.block() * form.rows),
        sums_(form.rows * form.features()),
        totals_(form.rows) {
    for (uint32_t r = 0; r < form.rows; ++r) largest_.emplace_back(masked_score);
  }

  template <class Q>
  void load_queries(const Span<const Q>& q, const Float& scale) const {
    for_(local_id().x, form_.head_size * form_.rows, form_.invocations, [&](const UInt& i) {
      const UInt row = i / form_.head_size, feature = i % form_.head_size;
      scaled_queries_[feature * form_.rows + row] = Float(q[rows_.place_of(row) * form_.head_size + feature]) * scale;
    });
    workgroup_barrier();
  }

  void attend(const Reader<Float>& keys, const Reader<Float>& values) {
    const UInt all = rows_.visible_to(form_.rows - 1);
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
    std::vector<Float> table;
    for (uint32_t r = 0; r < form_.rows; ++r) {
      for (uint32_t i = 0; i < features; ++i) table.push_back(sums_[r * features + i]);
      table.push_back(totals_[r]);
      table.push_back(largest_[r]);
    }
    each_row(table, features + 2, form_.is_for_cpu(), rows_.count(), [&](const UInt& r, const Float* sums) {
      const Float total = workgroup_add(sums[features]);
      const UInt row = rows_.place_of(r), partial = (row * group_count().z + group_id().z) * form_.partial_size();
      const Float share = select(total == 0, 0, 1 / total);
      if_(rows_.exists(r), [&] {
        for (uint32_t i = 0; i < features; ++i) {
          const UInt feature = local_id().x * features + i;
          if_(feature < form_.head_size, [&] {
            if (form_.is_split != 0) {
              partials[partial + feature] = sums[i];
            } else {
              out[row * form_.head_size + feature] = Var<Out>(sums[i] * share);
            }
          });
        }
        if (form_.is_split == 0) return;
        if_(local_id().x == 0, [&] {
          partials[partial + form_.head_size] = sums[features + 1];
          partials[partial + form_.head_size + 1] = total;
        });
      });
    });
  }

 private:
  /// By row, and then by this invocation's keys.
  std::vector<Float> scores_of(const Reader<Float>& keys, const UInt& first) const {
    const uint32_t key_step = form_.key_step();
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
      const UInt visible = rows_.visible_to(r);
      Float best = largest_[r];
      for (uint32_t j = 0; j < form_.keys; ++j) {
        best = (max)(best, select(first + own + j < visible, scores[r * form_.keys + j], masked_score));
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

  /// A weight of 0 would not hide a NaN, so the keys that only some rows see get a loop of their own.
  void add_values(const Reader<Float>& values, const UInt& first, const UInt& count) {
    const uint32_t features = form_.features();
    const auto add_keys = [&](const UInt& begin, const UInt& end, bool may_be_hidden) {
      for_(begin, end, [&](const UInt& key) {
        const std::vector<Float> value = values.tile(first + key, 1, local_id().x * features, features);
        for (uint32_t r = 0; r < form_.rows; ++r) {
          const auto add = [&] {
            const Float weight = weights_[key * form_.rows + r];
            for (uint32_t i = 0; i < features; ++i) sums_[r * features + i] += weight * value[i];
          };
          if (!may_be_hidden) {
            add();
          } else if (r > 0) {
            if_(first + key < rows_.visible_to(r), add);
          }
        }
      });
    };
    if (!form_.masks_some_rows()) return add_keys(0, count, false);
    const UInt seen_by_all = (min)((max)(rows_.visible_to(0), first) - first, count);
    add_keys(0, seen_by_all, false);
    add_keys(seen_by_all, count, true);
  }

  AttentionForm form_;
  const AttentionRows& rows_;
  Shared<float> scaled_queries_, weights_;
  std::vector<Float> sums_, totals_, largest_;
};

/// Feature i of the output, from what the workgroups that split its keys left.
inline Float merged(const UInt& i, const UInt& head_size, const UInt& splits, const Span<const float>& partials) {
  const UInt size = head_size + 2, first = i / head_size * splits * size, end = first + splits * size;
  Float largest = masked_score, sum, total;
  for_(first, end, size, [&](const UInt& at) { largest = (max)(largest, partials[at + head_size]); });
  for_(first, end, size, [&](const UInt& at) {
    const Float fade = exp2(partials[at + head_size] - largest);
    sum += fade * partials[at + i % head_size];
    total += fade * partials[at + head_size + 1];
  });
  return select(total == 0, 0, sum / total);
}

}  // namespace spvdsl::detail::library
