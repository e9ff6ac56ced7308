#include "spvdsl/passes/lower/matrix/matrix_products.hpp"

#include <algorithm>
#include <bit>

namespace spvdsl::detail::passes {

/// At each step along the depth, an invocation holds its lines of the factors on one side, and sweeps those of the
/// other side past them. It holds the side that has fewer.
class ProductWriter {
 public:
  ProductWriter(const Team& team, const std::vector<Factor>& factors, const std::vector<Product>& products)
      : team_(team), factors_(factors), products_(products), scalar_(products[0].sums.scalar()) {
    uint32_t left_lines = 0, right_lines = 0, exchanged_lines = 0;
    for (const Factor& factor : factors) {
      (factor.is_left ? left_lines : right_lines) += factor.lines().axis.slots();
      window_of_.push_back(windows_.size());
      if (factor.in_memory) continue;
      exchanged_lines += factor.lines().axis.length;
      windows_.push_back({factor.share, factor.is_left, {}});
    }
    holds_left_ = left_lines < right_lines;
    depth_ = factors[0].depth();
    through_memory_ = !windows_.empty() && team.uses_memory_for(scalar_, exchanged_lines);
    band_ = through_memory_ ? team.parts_at_once(scalar_, exchanged_lines, depth_) : depth_;
    const uint32_t affordable = std::bit_floor((std::max)(most_held / (std::min)(left_lines, right_lines), 2U));
    step_ = power_of_two_in((std::min)(affordable, longest_step), band_);
    choose_unrolling();
  }

  void run() {
    team_.each(depth_ / band_, along_depth_, [&](Expr band) {
      const Expr first = band * band_;
      for (Window& window : windows_) window.band = {first, band_};
      team_.look_at(windows_, through_memory_, [&] {
        team_.each(band_ / step_, along_depth_, [&](Expr step) { take_step(first + (step * step_)); });
      });
    });
  }

 private:
  /// The registers for the side that is held. Eight halves fill the widest load.
  static constexpr uint32_t most_held = 32, longest_step = 8;

  void choose_unrolling() {
    uint32_t all = 0, most = 0;
    for (const Product& product : products_) {
      over_slots_ = (std::min)(over_slots_, team_.unrolling(product.sums));
      all += product.sums.slot_count() * depth_;
      most = (std::max)(most, product.sums.slot_count() * depth_);
    }
    // A shuffle takes its slot from the depth, so a loop there would put the factor in memory.
    const bool shuffles = !windows_.empty() && !through_memory_;
    const bool unrolls = (shuffles ? most : all) <= team_.shape.most_unrolled_products;
    along_depth_ = unrolls ? over_slots_ : Unroll::never;
  }

  static bool lies_along_depth(const Factor& factor) { return factor.in_memory->by_rows == factor.is_left; }

  /// How many of an invocation's lines are neighbours in memory, and so are best fetched together.
  uint32_t lines_at_once(const Factor& factor) const {
    return (factor.in_memory ? !lies_along_depth(factor) : through_memory_) ? factor.lines().axis.run : 1;
  }

  std::vector<Expr> load(const Factor& factor, Expr slot, Expr depth) const {
    const Side& lines = factor.lines();
    const Expr zero = team_.u32(0);
    std::vector<Expr> block(size_t{lines_at_once(factor)} * step_);
    if (lies_along_depth(factor)) {
      const MatrixRuns runs(*factor.in_memory, step_, lines.origin(), zero);
      const Expr line = lines.step(slot);
      for (uint32_t k = 0; k < step_; k += runs.length())
        std::ranges::copy(runs.load(line, depth + k, scalar_), block.begin() + k);
      return block;
    }
    const MatrixRuns runs(*factor.in_memory, lines.axis.run, zero, lines.origin());
    for (uint32_t i = 0; i < lines.axis.run; i += runs.length()) {
      const Expr line = lines.step(slot) + i;
      for (uint32_t k = 0; k < step_; ++k) {
        const Elements run = runs.load(depth + k, line, scalar_);
        for (uint32_t j = 0; j < run.size(); ++j) block[((i + j) * step_) + k] = run[j];
      }
    }
    return block;
  }

  /// One step's elements of the lines from `slot` on, a line after another.
  std::vector<Expr> fetch(size_t which, Expr slot, Expr depth) const {
    const Factor& factor = factors_[which];
    if (factor.in_memory && factor.is_loaded.known() == 1) return load(factor, slot, depth);
    std::vector<Expr> block(size_t{lines_at_once(factor)} * step_);
    if (factor.in_memory) {
      for (Expr& each : block) each = local(team_.b, scalar_, team_.b.module.zero(scalar_));
      when(factor.is_loaded, [&] {
        const std::vector<Expr> loaded = load(factor, slot, depth);
        for (size_t i = 0; i < block.size(); ++i) block[i].store(loaded[i]);
      });
      for (Expr& each : block) each = each.load();
      return block;
    }
    for (uint32_t k = 0; k < step_; ++k) {
      const Expr position = depth + k;
      for (uint32_t i = 0; i < lines_at_once(factor); ++i)
        block[(i * step_) + k] = team_.read_own(windows_[window_of_[which]], position, slot + i);
    }
    return block;
  }

  /// Calls `body(slot, elements)` with one step's elements of each of the invocation's lines of a factor.
  template <class Body>
  void each_line(size_t which, Expr depth, Body&& body) const {
    const uint32_t together = lines_at_once(factors_[which]);
    team_.each(factors_[which].lines().axis.slots() / together, over_slots_, [&](Expr turn) {
      const Expr first = turn * together;
      const std::vector<Expr> block = fetch(which, first, depth);
      for (uint32_t i = 0; i < together; ++i) body(first + i, ir::List<Expr>(block.data() + (i * step_), step_));
    });
  }

  Expr hold(size_t which, Expr depth) const {
    const Expr held = local(team_.b, team_.b.module.array(scalar_, factors_[which].lines().axis.slots() * step_));
    each_line(which, depth, [&](Expr slot, ir::List<Expr> line) {
      for (uint32_t k = 0; k < step_; ++k) held[(slot * step_) + k].store(line[k]);
    });
    return held;
  }

  void add_line(const Share& sums, Expr held, Expr swept_slot, ir::List<Expr> swept) const {
    team_.each((holds_left_ ? sums.rows : sums.columns).axis.slots(), over_slots_, [&](Expr slot) {
      const Expr place = sums[holds_left_ ? Cell{slot, swept_slot} : Cell{swept_slot, slot}];
      const Expr first = slot * step_;
      Expr sum = place.load();
      for (uint32_t k = 0; k < step_; ++k) {
        const Expr other = held[first + k].load();
        sum = sum.type().of_floats() ? extended(GLSLstd450Fma, swept[k], other, sum) : (swept[k] * other) + sum;
      }
      place.store(sum);
    });
  }

  void take_step(Expr depth) const {
    std::vector<Expr> held(factors_.size());
    for (size_t i = 0; i < factors_.size(); ++i) {
      if (factors_[i].is_left == holds_left_) held[i] = hold(i, depth);
    }
    for (size_t i = 0; i < factors_.size(); ++i) {
      if (factors_[i].is_left == holds_left_) continue;
      each_line(i, depth, [&](Expr slot, ir::List<Expr> line) {
        for (const Product& product : products_) {
          if ((holds_left_ ? product.right : product.left) == i)
            add_line(product.sums, held[holds_left_ ? product.left : product.right], slot, line);
        }
      });
    }
  }

  const Team& team_;
  const std::vector<Factor>& factors_;
  const std::vector<Product>& products_;
  TypeId scalar_;
  std::vector<Window> windows_;
  /// For each factor that is not in memory.
  std::vector<size_t> window_of_;
  bool holds_left_, through_memory_;
  /// Windows show a band of the depth at a time, and a band is taken in steps.
  uint32_t depth_, band_, step_;
  Unroll over_slots_ = Unroll::here, along_depth_ = Unroll::never;
};

SPVDSL_INLINE void accumulate_products(const Team& team, const std::vector<Factor>& factors,
                                       const std::vector<Product>& products) {
  ProductWriter(team, factors, products).run();
}

}  // namespace spvdsl::detail::passes
