// Arithmetic on intervals that the host can work out for each launch, from its grid, values and lengths.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "spvdsl/analysis/interval.hpp"

namespace spvdsl::detail::analysis {

/// A number that is fixed for one launch.
struct LaunchInput {
  enum class Kind : uint8_t { group_count, push_constant, array_length };
  Kind kind = Kind::group_count;
  uint32_t bits = 32;
  /// The axis of a count. Otherwise the bytes before the value in the push constants, or before the array in its
  /// buffer.
  uint32_t offset = 0;
  uint32_t set = 0, binding = 0, stride = 0;

  friend bool operator==(const LaunchInput&, const LaunchInput&) = default;
};

class Formula {
 public:
  using Node = uint32_t;

  enum class Op : uint8_t {
    constant,
    input,
    // These three look at an operand only if they need it, and an empty one does not make them empty.
    join,
    select,
    either,  // true if one of two bools is sure to be
    meet,
    plus,
    times,
    divided,
    remainder,
    shifted_left,
    shifted_right,
    bit_and,
    bit_or,
    bit_xor,
    resized,
    smaller,
    larger,
    where,         // the part of the first that stands in the order to the second
    compared,      // whether the first stands in the order to the second
    gap,           // the second less the first, given that they stand in the order
    toward_zero,   // all from the operand to zero
    power_of_two,  // the operand, given that it is zero or one of those
    counter,       // from start, end and step: the counter's values for which its comparison holds
    passes_done,   // from the same: how many passes came before
  };

  struct Step {
    Op op = Op::constant;
    std::array<Node, 3> operands{};
    bool is_signed = false;
    /// For a counter, `equal` means that the sign of the step gives the direction.
    Order order = Order::equal;
    bool may_wrap = false;
    /// Of the result, if the operands do not tell.
    uint8_t bits = 0;

    friend auto operator<=>(const Step&, const Step&) = default;
  };

  SPVDSL_INLINE Node constant(Interval value);
  SPVDSL_INLINE Node input(const LaunchInput& wanted);
  /// Folds what no input affects, and shares equal steps.
  SPVDSL_INLINE Node add(const Step& step);
  Node add(Op op, Node a, Node b, bool is_signed = false, Order order = Order::equal) {
    return add({op, {a, b}, is_signed, order});
  }

  const Interval* known(Node node) const {
    return nodes_[node].step.op == Op::constant ? &nodes_[node].value : nullptr;
  }
  /// Whether all invocations of a launch have the same single value.
  bool is_fixed(Node node) const { return nodes_[node].is_fixed; }
  const std::vector<LaunchInput>& inputs() const { return inputs_; }

  /// A copy with only what these nodes need. It changes them to the copy's, which can gain no more.
  SPVDSL_INLINE Formula reduced_to(std::span<Node> wanted) const;

  /// Works out each node at most once, when it is asked for.
  class Evaluation {
   public:
    /// There is an interval for each of the formula's inputs.
    Evaluation(const Formula& formula, std::span<const Interval> inputs)
        : formula_(formula), inputs_(inputs), values_(formula.nodes_.size()) {}

    SPVDSL_INLINE Interval of(Node node);
    /// Whether a bool is never false.
    bool holds(Node node) { return !of(node).contains(0); }

   private:
    const Formula& formula_;
    std::span<const Interval> inputs_;
    std::vector<std::optional<Interval>> values_;
  };

 private:
  struct Entry {
    Step step;
    Interval value{};
    bool is_fixed = false;
  };

  SPVDSL_INLINE std::optional<Node> simplified(const Step& step);
  Node append(const Entry& entry) {
    nodes_.push_back(entry);
    return static_cast<Node>(nodes_.size() - 1);
  }

  /// The first stands for every operand that a step does not have.
  std::vector<Entry> nodes_{{{}, Interval::exactly(32, 0), true}};
  std::vector<LaunchInput> inputs_;
  std::map<Step, Node> steps_;
  std::map<Interval, Node> constants_;
};

}  // namespace spvdsl::detail::analysis

#ifndef SPVDSL_COMPILED
#include "spvdsl/analysis/launch/formula.ipp"
#endif
