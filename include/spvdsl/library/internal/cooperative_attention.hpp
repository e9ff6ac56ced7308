// Attention for many rows, with cooperative matrices. Each subgroup keeps the queries and the sums of one matrix's
// height of rows. Which invocation holds which element is the device's choice, so the scores go through shared memory,
// where a few invocations share each row.
//
// A product cannot hide a NaN or an infinity from some of its rows. So where only some see one, it gets zero instead,
// and the value is added to those rows at the end.
#pragma once

#include <cmath>

#include "spvdsl/library/internal/attention_rows.hpp"

namespace spvdsl::detail::library {

class CooperativeAttention {
 public:
  static constexpr uint32_t block = 32;
  /// Rows in shared memory are padded by 16 bytes, to start in different banks.
  static constexpr uint32_t score_stride = block + 4, weight_stride = block + 8;

  static uint32_t shared_bytes(const AttentionForm& form) {
    return 2 * tile_size(form) + form.rows * (4 * score_stride + 2 * weight_stride + 4 * form.native.n) + 16;
  }

  CooperativeAttention(const AttentionForm& form, const AttentionRows& rows)
      : form_(form),
        rows_(rows),
        stride_(form.head_size + 8),
        tiles_(tile_size(form)),
        weights_(form.rows * weight_stride),
        scores_(form.rows * score_stride),
        fades_(form.rows * form.native.n),
        has_set_aside_(1),
        top_(subgroup_id() * form.native.m),
        row_(local_invocation_index() % form.rows),
        part_(local_invocation_index() / form.rows),
        parts_(invocation_count() / form.rows) {
    sums_.reserve(form.head_size / form.native.n);
    while (sums_.size() < form.head_size / form.native.n) sums_.emplace_back(Shape{form.native.m, form.native.n});
  }

  template <class Q>
  void load_queries(const Span<const Q>& q) {
    fill(0, form_.rows, [&](const UInt& row, const UInt& feature) {
      return read_run<Float>(q, rows_.place_of(row) * form_.head_size + feature, 8);
    });
    if (form_.masks_some_rows()) if_(local_invocation_index() == 0, [&] { has_set_aside_[0] = 0; });
    workgroup_barrier();
    queries_.reserve(form_.head_size / form_.native.k);
    for (uint32_t feature = 0; feature < form_.head_size; feature += form_.native.k) {
      queries_.emplace_back(Shape{form_.native.m, form_.native.k}).load(tiles_, top_ * stride_ + feature, stride_);
    }
    workgroup_barrier();
  }

  void attend(const Reader<Float>& keys, const Reader<Float>& values, const Float& scale) {
    for_(0U, rows_.visible_to(form_.rows - 1), block, [&](const UInt& first) {
      fill(0, block, [&](const UInt& key, const UInt& feature) { return keys.tile(first + key, 1, feature, 8); });
      fill(block, block,
           [&](const UInt& key, const UInt& feature) { return safe_values(values, first + key, feature); });
      workgroup_barrier();
      score();
      workgroup_barrier();
      weigh(first, scale);
      workgroup_barrier();
      add_values();
      workgroup_barrier();
    });
    if (form_.masks_some_rows()) sum_what_was_set_aside(values);
  }

  template <class Out>
  void store(const Span<Out>& out) const {
    const uint32_t n = form_.native.n;
    scores_[row_ * score_stride + part_] = total_;
    workgroup_barrier();
    Float total;
    for_(0U, parts_, [&](const UInt& part) { total += scores_[row_ * score_stride + part]; });
    const Float share = select(total == 0, 0, 1 / total);
    const UInt start = rows_.place_of(row_) * form_.head_size;
    for (uint32_t i = 0; i < sums_.size(); ++i) {
      sums_[i].store(fades_, top_ * n, n);
      workgroup_barrier();
      for_(part_, select(rows_.exists(row_), n, 0U), parts_, [&](const UInt& column) {
        Float result = fades_[row_ * n + column] * share;
        if (form_.masks_some_rows()) result += Float(tiles_[row_ * stride_ + i * n + column]);
        out[start + i * n + column] = Var<Out>(result);
      });
      workgroup_barrier();
    }
  }

 private:
  /// It holds the queries at first, then each block's keys and values, and at last what was set aside.
  static uint32_t tile_size(const AttentionForm& form) {
    return (std::max)(form.rows, 2 * block) * (form.head_size + 8);
  }

  /// `read(line, feature)` gives eight values.
  template <class Read>
  void fill(uint32_t first_line, uint32_t lines, const Read& read) const {
    const uint32_t pieces = form_.head_size / 8;
    for_(local_invocation_index(), lines * pieces, invocation_count(), [&](const UInt& piece) {
      const UInt line = piece / pieces, feature = piece % pieces * 8;
      const std::vector<Float> values = read(line, feature);
      for (uint32_t i = 0; i < 8; ++i) tiles_[(first_line + line) * stride_ + feature + i] = Half(values[i]);
    });
  }

  static Var<bool> fits_half(const Float& value) { return abs(value) < 65520; }

  std::vector<Float> safe_values(const Reader<Float>& values, const UInt& key, const UInt& feature) const {
    std::vector<Float> eight = values.tile(key, 1, feature, 8);
    if (!form_.masks_some_rows()) return eight;
    if_(key >= rows_.visible_to(0), [&] {
      Var<bool> all_fit = true;
      for (Float& value : eight) {
        all_fit &= fits_half(value);
        value = select(fits_half(value), value, 0);
      }
      if_(!all_fit, [&] { atomic_or(has_set_aside_[0], 1); });
    });
    return eight;
  }

  void sum_what_was_set_aside(const Reader<Float>& values) const {
    fill(0, form_.rows, [&](const UInt& row, const UInt& feature) {
      std::vector<Float> sums(8);
      for_(rows_.visible_to(0), select(has_set_aside_[0] != 0, rows_.visible_to(row), 0), [&](const UInt& key) {
        const std::vector<Float> eight = values.tile(key, 1, feature, 8);
        for (uint32_t i = 0; i < 8; ++i) sums[i] += select(fits_half(eight[i]), 0, eight[i] * INFINITY);
      });
      return sums;
    });
  }

  void score() const {
    const MatmulPlan::Native native = form_.native;
    for (uint32_t key = 0; key < block; key += native.n) {
      Accumulator<float> scores(Shape{native.m, native.n});
      for (uint32_t i = 0; i < queries_.size(); ++i) {
        CoopMatB<half> features(Shape{native.k, native.n});
        features.load(tiles_, key * stride_ + i * native.k, stride_, Layout::column_major);
        scores += queries_[i] * features;
      }
      scores.store(scores_, top_ * score_stride + key, score_stride);
    }
  }

  /// Each of a row's invocations finds its largest score, and then weighs its own share of the keys.
  void weigh(const UInt& first, const Float& scale) {
    const UInt visible = rows_.visible_to(row_), seen = (min)(visible - (min)(visible, first), block);
    const auto score_of = [&](const UInt& key) { return scores_[row_ * score_stride + key] * scale; };
    Float best = largest_;
    for_(0U, seen, [&](const UInt& key) { best = (max)(best, score_of(key)); });
    const Float fade = exp2(largest_ - best);
    largest_ = best;
    total_ *= fade;
    for_(part_, block, parts_, [&](const UInt& key) {
      const Half weight(select(key < seen, exp2(score_of(key) - best), 0));
      weights_[row_ * weight_stride + key] = weight;
      total_ += Float(weight);
    });
    for_(part_, form_.native.n, parts_, [&](const UInt& column) { fades_[row_ * form_.native.n + column] = fade; });
  }

  void add_values() {
    const MatmulPlan::Native native = form_.native;
    Accumulator<float> fade(Shape{native.m, native.n});
    fade.load(fades_, top_ * native.n, native.n);
    for (Accumulator<float>& sum : sums_) sum = sum * fade;
    for (uint32_t key = 0; key < block; key += native.k) {
      CoopMatA<half> weights(Shape{native.m, native.k});
      weights.load(weights_, top_ * weight_stride + key, weight_stride);
      for (uint32_t i = 0; i < sums_.size(); ++i) {
        CoopMatB<half> values(Shape{native.k, native.n});
        values.load(tiles_, (block + key) * stride_ + i * native.n, stride_);
        sums_[i] += weights * values;
      }
    }
  }

  AttentionForm form_;
  const AttentionRows& rows_;
  uint32_t stride_;
  Shared<half> tiles_, weights_;
  Shared<float> scores_, fades_;
  Shared<uint32_t> has_set_aside_;
  /// The subgroup's first row; and the row that this invocation weighs, with its place among those that do.
  UInt top_, row_, part_, parts_;
  Float largest_ = masked_score, total_;
  std::vector<CoopMatA<half>> queries_;
  std::vector<Accumulator<float>> sums_;
};

}  // namespace spvdsl::detail::library
