// The outer products of a workgroup's invocations add up to one matrix product, whose depth is the number of samples.
// So the invocations put their vectors in shared memory, and each then sums a column of the result. An element takes
// one atomic addition for every round of up to 64 samples, instead of one for each.
#pragma once

#include <algorithm>

#include "spvdsl/ir/build/synchronization.hpp"
#include "spvdsl/passes/lower/matrix/matrix_team.hpp"
#include "spvdsl/passes/lower/matrix/team_shapes.hpp"

namespace spvdsl::detail::passes {

class WorkgroupOuterProducts {
 public:
  /// With no invocations or no words, nothing fits.
  WorkgroupOuterProducts(ir::Builder& builder, uint32_t invocations, uint32_t free_words)
      : b_(builder), invocations_(invocations), free_words_(free_words) {}

  bool fits(uint32_t rows, uint32_t columns) const { return samples_per_round(rows, columns) >= 16; }

  /// The whole workgroup runs this together. It calls `take(row, column, sum)` in one invocation for each element and
  /// round. Without a vector `down`, there is one row, which is the sum of the vectors `across`.
  template <class Take>
  void sum(Expr down, Expr across, Take&& take) {
    const uint32_t rows = down.id() ? down.type().length : 0, columns = across.type().length;
    const uint32_t pitch = pitch_of(rows, columns), samples = samples_per_round(rows, columns);
    const Expr stage = scratch_.reserve(b_, samples * pitch, 1);
    const Expr own = Expr(b_, b_.builtin_input(spv::BuiltInLocalInvocationIndex, ir::uint_type)).load();
    const auto staged = [&](Expr sample, Expr i) { return stage[(sample * pitch) + i].load().as(ir::float_type); };
    repeat(own.like((invocations_ + samples - 1) / samples), false, [&](Expr round) {
      const Expr first = round * samples, sample = own - first;
      const Expr present =
          invocations_ % samples == 0 ? own.like(samples) : least(own.like(invocations_) - first, own.like(samples));
      wait();
      when(samples == invocations_ ? own.with(b_.module.boolean(true)) : sample < samples, [&] {
        const Expr start = sample * pitch;
        for (uint32_t i = 0; i < columns + rows; ++i) {
          const Expr number = (i < columns ? across[i] : down[i - columns]).to(ir::float_type).as(ir::uint_type);
          stage[start + i].store(number);
        }
      });
      wait();
      repeat(own.like((columns + invocations_ - 1) / invocations_), false, [&](Expr turn) {
        const Expr column = (turn * invocations_) + own;
        when(column < columns, [&] { sum_column(rows, columns, column, present, staged, take); });
      });
    });
  }

 private:
  /// An odd one spreads the samples over the banks.
  static uint32_t pitch_of(uint32_t rows, uint32_t columns) { return (rows + columns) | 1U; }

  uint32_t samples_per_round(uint32_t rows, uint32_t columns) const {
    constexpr uint32_t most_samples = 64, longest = 256;
    return rows + columns > longest ? 0
                                    : (std::min)({invocations_, most_samples, free_words_ / pitch_of(rows, columns)});
  }

  void wait() {
    ir::plain_barrier(b_, spv::OpControlBarrier, spv::ScopeWorkgroup, spv::MemorySemanticsWorkgroupMemoryMask);
  }

  template <class Staged, class Take>
  void sum_column(uint32_t rows, uint32_t columns, Expr column, Expr samples, const Staged& staged, const Take& take) {
    const uint32_t together = rows == 0 ? 1 : power_of_two_in(8, rows);
    repeat(column.like((std::max)(rows, 1U) / together), false, [&](Expr block) {
      const Expr first = block * together, zero = column.with(b_.module.zero(ir::float_type));
      std::vector<Expr> sums;
      for (uint32_t i = 0; i < together; ++i) sums.push_back(spill(zero));
      repeat(samples, false, [&](Expr sample) {
        const Expr right = staged(sample, column);
        for (uint32_t i = 0; i < together; ++i) {
          const Expr term = rows == 0 ? right : staged(sample, first + (columns + i)) * right;
          sums[i].store(sums[i].load() + term);
        }
      });
      for (uint32_t i = 0; i < together; ++i) {
        const Expr row = first + i;
        take(row, column, sums[i].load());
      }
    });
  }

  ir::Builder& b_;
  uint32_t invocations_, free_words_;
  Scratch scratch_{Scratch::Unit::word};
};

}  // namespace spvdsl::detail::passes
