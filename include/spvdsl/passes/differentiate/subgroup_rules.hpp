// The derivatives of subgroup operations. A sum and a broadcast are each other's transpose, a scan runs the other way,
// and a shuffle adds up what its readers send back. The same invocations are active as in the primal.
#pragma once

#include "spvdsl/passes/differentiate/direction.hpp"

namespace spvdsl::detail::passes::gradients {

class SubgroupRules {
 public:
  SubgroupRules(Direction& direction, Value id)
      : d_(direction), work_(direction.work), b_(work_.b), module_(work_.module), id_(id), op_(work_.op_of(id)) {}

  /// False if it has no rule for the instruction.
  bool apply() {
    if (!ir::operation_of(module_, id_).has(ir::convergent) || !ir::has_operand(module_, id_, Role::value))
      return false;
    value_ = work_.input(id_, Role::value);
    switch (op_) {
      case spv::OpGroupNonUniformFAdd:
        link([&](Expr d) { return summed(d); }, [&](Expr d) { return spread(d); });
        break;
      case spv::OpGroupNonUniformFMul: product(); break;
      case spv::OpGroupNonUniformFMin:
      case spv::OpGroupNonUniformFMax: is_scan() ? running_extreme() : extreme(); break;
      default: link([&](Expr d) { return like_primal(op_, d); }, [&](Expr d) { return sent_back(d); });
    }
    return true;
  }

 private:
  /// Takes another invocation's lane.
  using FromLane = std::function<Expr(Expr)>;

  void link(const Direction::Map& forward, const Direction::Map& backward) { d_.link(value_, id_, forward, backward); }

  /// The same operation over the same invocations, on another value.
  Expr like_primal(spv::Op op, Expr value) {
    ir::SmallList<ir::Operand> operands = module_.operands(id_).copy();
    for (ir::Operand& each : operands) {
      if (each.is_value()) each = (each.value() == value_ ? value : d_.primal(each.value())).id();
    }
    return value.with(b_.emit(op, value.type_id(), operands));
  }

  uint32_t grouping() const { return ir::operand(module_, id_, Role::group_operation).word; }
  bool is_scan() const {
    return grouping() == spv::GroupOperationInclusiveScan || grouping() == spv::GroupOperationExclusiveScan;
  }
  /// Whether a scan's result in one lane counts the value of another.
  Expr counts(Expr result_lane, Expr value_lane) const {
    return grouping() == spv::GroupOperationInclusiveScan ? value_lane <= result_lane : value_lane < result_lane;
  }

  Expr own_lane() { return built_in(b_, spv::BuiltInSubgroupLocalInvocationId); }
  Expr lane_count() { return built_in(b_, spv::BuiltInSubgroupSize); }
  Expr at(Expr lane, Expr x) {
    return in_subgroup(b_, spv::OpGroupNonUniformShuffle, x.type_id(), {x.id(), lane.id()});
  }
  Expr only_if(Expr condition, Expr x) { return x.with(b_.select(condition, x, b_.zero(x.type_id()))); }

  Expr active_lanes() {
    return in_subgroup(b_, spv::OpGroupNonUniformBallot, module_.vector(ir::uint_type, 4), {module_.boolean(true)});
  }
  Expr is_among(Expr lanes, Expr lane) {
    return in_subgroup(b_, spv::OpGroupNonUniformBallotBitExtract, ir::bool_type, {lanes.id(), lane.id()});
  }

  /// The sum of what `term` gives for each active lane. A difference of two sums would be quicker, but loses the digits
  /// of a small adjoint beside a large one.
  Expr over_lanes(TypeId type, const FromLane& term) {
    const Expr lanes = active_lanes(), sum = spill(work_.expr(b_.zero(type)));
    repeat(lane_count(), false, [&](Expr lane) {
      const Expr added = term(lane);
      const Expr counted = only_if(is_among(lanes, lane), added);
      sum.store(sum.load() + counted);
    });
    return sum.load();
  }

  Expr summed(Expr d) { return like_primal(spv::OpGroupNonUniformFAdd, d); }
  /// The transpose of summed().
  Expr spread(Expr d) {
    if (!is_scan()) return summed(d);
    const Expr own = own_lane();
    return over_lanes(d.type_id(), [&](Expr lane) {
      const Expr theirs = at(lane, d);
      return only_if(counts(lane, own), theirs);
    });
  }

  /// Dividing the product by a factor would fail at zero, so the zeros are counted apart.
  void product() {
    const Expr x = d_.wide(value_), is_zero = equal(x, 0), nonzero = choose(is_zero, x.like(1), x);
    const Expr rest = like_primal(op_, nonzero), zeros = summed(choose(is_zero, x.like(1), x.like(0)));
    const auto with_zeros = [&](int count, Expr d) {
      const Expr scaled = d * rest;
      return only_if(equal(zeros, count), scaled);
    };
    const auto forward = [&](Expr d) {
      const Expr usual = with_zeros(0, summed(d / nonzero));
      return usual + with_zeros(1, summed(only_if(is_zero, d)));
    };
    link(forward, [&](Expr d) {
      const Expr usual = spread(with_zeros(0, d)) / nonzero;
      return choose(is_zero, spread(with_zeros(1, d)), usual);
    });
  }

  static Expr ones_where(Expr condition, Expr like) { return choose(condition, like.like(1), like.like(0)); }

  /// The invocations that tie share the derivative equally.
  void extreme() {
    const Expr x = d_.wide(value_), is_chosen = equal(x, d_.wide(id_));
    const Expr ties = extended(GLSLstd450FMax, summed(ones_where(is_chosen, x)), 1);
    link([&](Expr d) { return summed(only_if(is_chosen, d)) / ties; },
         [&](Expr d) { return only_if(is_chosen, summed(d) / ties); });
  }

  void running_extreme() {
    const Expr x = d_.wide(value_), result = d_.wide(id_), own = own_lane();
    const auto from_chosen = [&](Expr of) {
      return over_lanes(of.type_id(), [&](Expr lane) {
        const Expr theirs = at(lane, of);
        const Expr if_chosen = only_if(equal(at(lane, x), result), theirs);
        return only_if(counts(own, lane), if_chosen);
      });
    };
    const Expr ties = extended(GLSLstd450FMax, from_chosen(x.like(1).shaped_as(x)), 1);
    link([&](Expr d) { return from_chosen(d) / ties; },
         [&](Expr d) {
           const Expr each = d / ties;
           return over_lanes(d.type_id(), [&](Expr lane) {
             const Expr theirs = at(lane, each);
             const Expr if_chosen = only_if(equal(at(lane, result), x), theirs);
             return only_if(counts(lane, own), if_chosen);
           });
         });
  }

  /// The lane that an invocation reads, or with `inverse` the one that reads it if all have this argument.
  Expr partner(Expr own, Expr argument, bool inverse) {
    switch (op_) {
      case spv::OpGroupNonUniformShuffleXor: return own ^ argument;
      case spv::OpGroupNonUniformQuadSwap: return own ^ (argument + 1);
      case spv::OpGroupNonUniformShuffleUp: return inverse ? own + argument : own - argument;
      case spv::OpGroupNonUniformShuffleDown: return inverse ? own - argument : own + argument;
      case spv::OpGroupNonUniformQuadBroadcast: return (own & ~3U) + argument;
      case spv::OpGroupNonUniformRotateKHR: {
        const bool has_clusters = ir::has_operand(module_, id_, Role::cluster_size);
        const Expr size =
            has_clusters ? d_.primal(work_.input(id_, Role::cluster_size)).to(ir::uint_type) : lane_count();
        const Expr mask = size - 1, cluster = own & ~mask;
        return cluster | ((inverse ? own - argument : own + argument) & mask);
      }
      default: return argument;
    }
  }

  Expr sent_back(Expr d) {
    const auto total = [&] {
      return in_subgroup(b_, spv::OpGroupNonUniformFAdd, d.type_id(), {ir::literal(spv::GroupOperationReduce), d.id()});
    };
    if (!ir::has_operand(module_, id_, Role::lane)) {
      const Expr all = total();
      return only_if(in_subgroup(b_, spv::OpGroupNonUniformElect, ir::bool_type, {}), all);
    }
    const Value given = work_.input(id_, Role::lane);
    const Expr own = own_lane(), argument = d_.primal(given).to(ir::uint_type);
    const bool is_broadcast = op_ == spv::OpGroupNonUniformBroadcast || op_ == spv::OpSubgroupReadInvocationKHR;
    const bool is_alike = work_.team.uniformity().of(given) >= Across::subgroup;
    if (is_broadcast || (is_alike && op_ == spv::OpGroupNonUniformShuffle)) {
      const Expr all = total();
      return only_if(equal(own, argument), all);
    }
    if (is_alike && op_ != spv::OpGroupNonUniformQuadBroadcast) {
      const Expr reader = partner(own, argument, true), exists = reader < lane_count();
      const Expr lane = choose(exists, reader, own), theirs = at(lane, d);
      return only_if(exists & is_among(active_lanes(), lane), theirs);
    }
    const Expr source = partner(own, argument, false);
    return over_lanes(d.type_id(), [&](Expr lane) {
      const Expr theirs = at(lane, d);
      return only_if(equal(at(lane, source), own), theirs);
    });
  }

  Direction& d_;
  Work& work_;
  ir::Builder& b_;
  ir::Module& module_;
  Value id_, value_;
  spv::Op op_;
};

}  // namespace spvdsl::detail::passes::gradients
