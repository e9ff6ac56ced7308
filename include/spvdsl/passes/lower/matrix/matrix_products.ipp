#include "spvdsl/passes/lower/matrix/matrix_products.hpp"

#include <algorithm>
#include <bit>

#include "spvdsl/ir/build/integer_dot.hpp"
#include "spvdsl/passes/lower/matrix/matrix_algebra.hpp"

namespace spvdsl::detail::passes {

/// At each step along the depth, an invocation holds its lines of the factors on one side, and sweeps those of the
/// other side past them. It holds the side that has fewer.
class ProductWriter {
 public:
  ProductWriter(const Team& team, const std::vector<Factor>& factors, const std::vector<Product>& products)
      : team_(team),
        factors_(factors),
        products_(products),
        scalar_(products[0].sums.scalar()),
        depth_(factors[0].depth()) {
    uint32_t left_lines = 0, right_lines = 0, exchanged_lines = 0;
    for (const Factor& factor : factors) {
      (factor.is_left ? left_lines : right_lines) += factor.lines().axis.slots();
      if (!factor.in_memory) exchanged_lines += factor.lines().axis.length;
    }
    holds_left_ = left_lines < right_lines;
    through_memory_ = exchanged_lines != 0 && team.uses_memory_for(scalar_, exchanged_lines);
    // Four steps of the depth fill a uvec4 of the scratch array, or a word of packed bytes.
    const uint32_t unit = depth_ % 4 == 0 && team.has_room_for(scalar_, 4 * exchanged_lines) ? 4 : 1;
    band_ = through_memory_ ? unit * team.parts_at_once(scalar_, unit * exchanged_lines, depth_ / unit) : depth_;
    choose_arithmetic();
    const uint32_t per_term = arithmetic_ == Arithmetic::packed_bytes ? 4 : 1;
    // A CPU has too few registers for the sums anyway, and a long step goes to their memory less often.
    const bool shuffles = exchanged_lines != 0 && !through_memory_;
    const uint32_t shortest = shuffles && team.shape.size <= largest_cpu_team ? 8 : 2;
    const uint32_t affordable = std::bit_floor((std::max)(most_held / (std::min)(left_lines, right_lines), shortest));
    // A longer step would hold more registers, and make no load wider.
    const bool only_exchanges =
        through_memory_ && std::ranges::none_of(factors, [](const Factor& each) { return each.in_memory.has_value(); });
    const uint32_t longest = only_exchanges ? 4 : per_term == 1 ? 8 : 16;
    step_ = power_of_two_in((std::min)(affordable * per_term, longest), band_);
    terms_ = step_ / per_term;
    choose_unrolling(shuffles);
  }

  void run() {
    // Floats that stand for integers must keep their precision.
    if (arithmetic_ != Arithmetic::plain) team_.b.marks = 0;
    // One branch round the steps costs far less than one round each load.
    Expr checks_hold(team_.b, team_.b.module.boolean(true));
    for (const Factor& factor : factors_) {
      if (factor.is_checked) checks_hold = both(checks_hold, factor.is_loaded);
      window_of_.push_back(windows_.size());
      if (!factor.in_memory) windows_.push_back({converted(team_, factor.share, scalar_), factor.is_left, {}});
    }
    team_.each(depth_ / band_, along_depth_, [&](Expr band) {
      const Expr first = band * band_;
      for (Window& window : windows_) window.band = {first, band_};
      team_.look_at(windows_, through_memory_, [&] {
        when(checks_hold,
             [&] { team_.each(band_ / step_, along_depth_, [&](Expr step) { take_step(first + (step * step_)); }); });
      });
    });
  }

 private:
  /// GPUs are slow to multiply integers. So bytes go four at a time through a dot product, or else as floats, which
  /// hold the sum of one step's products exactly.
  enum class Arithmetic : uint8_t { plain, packed_bytes, bytes_as_floats };

  /// The registers for the side that is held, and the multiply-adds of an invocation that are unrolled.
  static constexpr uint32_t most_held = 32, most_unrolled = 2048;

  void choose_arithmetic() {
    const ir::Module& module = team_.b.module;
    const auto is_of_bytes = [&](const Factor& factor) { return module[factor.scalar()].bits == 8; };
    if (!module[scalar_].of_integers() || module[scalar_].bits != 32 || !std::ranges::all_of(factors_, is_of_bytes))
      return;
    const bool packs = team_.shape.has_integer_dot && band_ % 4 == 0;
    arithmetic_ = packs ? Arithmetic::packed_bytes : Arithmetic::bytes_as_floats;
    scalar_ = packs ? ir::uint_type : ir::float_type;
  }

  void choose_unrolling(bool shuffles) {
    uint32_t all = 0, most = 0;
    for (const Product& product : products_) {
      over_slots_ = (std::min)(over_slots_, team_.unrolling(product.sums));
      all += product.sums.slot_count() * depth_;
      most = (std::max)(most, product.sums.slot_count() * depth_);
    }
    // A shuffle takes its slot from the depth, so a loop there would put the factor in memory.
    const bool unrolls = (shuffles ? most : all) <= most_unrolled;
    along_depth_ = unrolls ? over_slots_ : Unroll::never;
  }

  static bool lies_along_depth(const Factor& factor) { return factor.in_memory->by_rows == factor.is_left; }

  /// How many of an invocation's lines are neighbours in memory, and so are best fetched together.
  static uint32_t lines_at_once(const Factor& factor) {
    return factor.in_memory && !lies_along_depth(factor) ? factor.lines().axis.run : 1;
  }

  /// Turns elements into terms.
  std::vector<Expr> packed(std::vector<Expr> elements) const {
    if (arithmetic_ != Arithmetic::packed_bytes) return elements;
    for (size_t i = 0; i < elements.size(); i += 4) {
      Expr word = elements[i] & 0xffU;
      for (uint32_t k = 1; k < 4; ++k) word = word | ((elements[i + k] & 0xffU) << (8 * k));
      elements[i / 4] = word;
    }
    elements.resize(elements.size() / 4);
    return elements;
  }

  std::vector<Expr> load_line(const StridedMatrix& matrix, const Side& lines, Expr slot, Expr first,
                              uint32_t count) const {
    std::vector<Expr> elements(count);
    const MatrixRuns runs(matrix, count, lines.origin(), team_.u32(0));
    const Expr line = lines.step(slot);
    for (uint32_t k = 0; k < count; k += runs.length())
      std::ranges::copy(runs.load(line, first + k, scalar_), elements.begin() + k);
    return elements;
  }

  std::vector<Expr> load(const Factor& factor, Expr slot, Expr depth) const {
    const Side& lines = factor.lines();
    const StridedMatrix& matrix = *factor.in_memory;
    if (lies_along_depth(factor)) {
      const bool is_in_words = matrix.memory.alignment() >= 4 && matrix.stride.known().value_or(0) % 4 == 0;
      if (arithmetic_ != Arithmetic::packed_bytes || !is_in_words)
        return packed(load_line(matrix, lines, slot, depth, step_));
      const StridedMatrix words{matrix.memory, ir::uint_type, matrix.by_rows, matrix.line_length / 4, matrix.stride};
      return load_line(words, lines, slot, depth / 4, terms_);
    }
    std::vector<Expr> block(size_t{lines.axis.run} * step_);
    const MatrixRuns runs(matrix, lines.axis.run, team_.u32(0), lines.origin());
    for (uint32_t i = 0; i < lines.axis.run; i += runs.length()) {
      const Expr line = lines.step(slot) + i;
      for (uint32_t k = 0; k < step_; ++k) {
        const Elements run = runs.load(depth + k, line, scalar_);
        for (uint32_t j = 0; j < run.size(); ++j) block[((i + j) * step_) + k] = run[j];
      }
    }
    return packed(std::move(block));
  }

  /// One step's terms of the lines from `slot` on, a line after another.
  std::vector<Expr> fetch(size_t which, Expr slot, Expr depth) const {
    const Factor& factor = factors_[which];
    if (!factor.in_memory) {
      const Elements line = team_.read_own(windows_[window_of_[which]], depth, step_, slot);
      return packed({line.begin(), line.end()});
    }
    if (factor.is_checked || factor.is_loaded.known() == 1) return load(factor, slot, depth);
    std::vector<Expr> block(size_t{lines_at_once(factor)} * terms_);
    for (Expr& each : block) each = local(team_.b, scalar_, team_.b.module.zero(scalar_));
    when(factor.is_loaded, [&] {
      const std::vector<Expr> loaded = load(factor, slot, depth);
      for (size_t i = 0; i < block.size(); ++i) block[i].store(loaded[i]);
    });
    for (Expr& each : block) each = each.load();
    return block;
  }

  /// Calls `body(slot, terms)` with one step's terms of each of the invocation's lines of a factor.
  template <class Body>
  void each_line(size_t which, Expr depth, Body&& body) const {
    const uint32_t together = lines_at_once(factors_[which]);
    team_.each(factors_[which].lines().axis.slots() / together, over_slots_, [&](Expr turn) {
      const Expr first = turn * together;
      const std::vector<Expr> block = fetch(which, first, depth);
      for (uint32_t i = 0; i < together; ++i) body(first + i, ir::List<Expr>(block.data() + (i * terms_), terms_));
    });
  }

  Expr hold(size_t which, Expr depth) const {
    const Expr held = local(team_.b, team_.b.module.array(scalar_, factors_[which].lines().axis.slots() * terms_));
    each_line(which, depth, [&](Expr slot, ir::List<Expr> line) {
      for (uint32_t k = 0; k < terms_; ++k) held[(slot * terms_) + k].store(line[k]);
    });
    return held;
  }

  Expr add_term(const Product& product, Expr left, Expr right, Expr sum) const {
    if (arithmetic_ != Arithmetic::packed_bytes)
      return sum.type().of_floats() ? extended(GLSLstd450Fma, left, right, sum) : (left * right) + sum;
    const auto as_bytes_of = [&](size_t factor, Expr word) {
      return word.as(word.module()[factors_[factor].scalar()].is_signed ? ir::int_type : ir::uint_type);
    };
    const Expr x = as_bytes_of(product.left, left);
    return sum.with(ir::integer_dot(team_.b, x, as_bytes_of(product.right, right))).as(sum.type_id()) + sum;
  }

  void add_line(const Product& product, Expr held, Expr swept_slot, ir::List<Expr> swept) const {
    const Share& sums = product.sums;
    team_.each((holds_left_ ? sums.rows : sums.columns).axis.slots(), over_slots_, [&](Expr slot) {
      const Expr place = sums[holds_left_ ? Cell{slot, swept_slot} : Cell{swept_slot, slot}];
      const Expr first = slot * terms_;
      const bool is_apart = arithmetic_ == Arithmetic::bytes_as_floats;
      Expr sum = is_apart ? swept[0] * held[first].load() : place.load();
      for (uint32_t k = is_apart ? 1 : 0; k < terms_; ++k) {
        const Expr other = held[first + k].load();
        sum = holds_left_ ? add_term(product, other, swept[k], sum) : add_term(product, swept[k], other, sum);
      }
      if (is_apart) sum = sum.to(ir::int_type).as(sums.scalar());
      place.store(is_apart ? place.load() + sum : sum);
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
            add_line(product, held[holds_left_ ? product.left : product.right], slot, line);
        }
      });
    }
  }

  const Team& team_;
  const std::vector<Factor>& factors_;
  const std::vector<Product>& products_;
  Arithmetic arithmetic_ = Arithmetic::plain;
  /// What the factors' elements are converted to.
  TypeId scalar_;
  std::vector<Window> windows_;
  /// For each factor that is not in memory.
  std::vector<size_t> window_of_;
  bool holds_left_, through_memory_;
  /// Windows show a band of the depth at a time, and a band is taken in steps. A step has a term for each element,
  /// or for each four that are packed.
  uint32_t depth_, band_, step_, terms_;
  Unroll over_slots_ = Unroll::here, along_depth_ = Unroll::never;
};

SPVDSL_INLINE void accumulate_products(const Team& team, const std::vector<Factor>& factors,
                                       const std::vector<Product>& products) {
  ProductWriter(team, factors, products).run();
}

}  // namespace spvdsl::detail::passes
