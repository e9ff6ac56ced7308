#include "spvdsl/passes/lower/subgroup/subgroup_operations.hpp"

#include <cmath>
#include <vector>

#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/passes/lower/subgroup/lane_exchange.hpp"
#include "spvdsl/passes/lower/widths.hpp"

namespace spvdsl::detail::passes {

inline bool takes_subgroup_value(const ir::Module& module, Value id) {
  return ir::operation_of(module, id).is_in(Group::subgroup, Group::subgroup_arithmetic) &&
         module[id].op() != spv::OpGroupNonUniformElect;
}

inline bool subgroups_lack(const ir::Type& type, Features native) {
  const bool is_extended = (type.contents & ir::holds_narrow) != 0 || is_wide_integer(type);
  return is_extended && (!native.has(Feature::subgroup_extended_types) || changes_width(type, native));
}

/// The value that an operation of subgroup arithmetic leaves any other as it is.
inline Expr identity_of(spv::Op op, Expr like) {
  const unsigned bits = like.type().bits;
  switch (op) {
    case spv::OpGroupNonUniformIMul:
    case spv::OpGroupNonUniformFMul:
    case spv::OpGroupNonUniformLogicalAnd: return like.like(1);
    case spv::OpGroupNonUniformUMin:
    case spv::OpGroupNonUniformBitwiseAnd: return largest_integer(like, bits, false);
    case spv::OpGroupNonUniformSMin: return largest_integer(like, bits, true);
    case spv::OpGroupNonUniformSMax: return ~largest_integer(like, bits, true);
    case spv::OpGroupNonUniformFMin: return like.like(HUGE_VAL);
    case spv::OpGroupNonUniformFMax: return like.like(-HUGE_VAL);
    default: return like.like(0);
  }
}

inline Expr combined_by(spv::Op op, Expr x, Expr y) {
  switch (op) {
    case spv::OpGroupNonUniformIAdd:
    case spv::OpGroupNonUniformFAdd: return x + y;
    case spv::OpGroupNonUniformIMul:
    case spv::OpGroupNonUniformFMul: return x * y;
    case spv::OpGroupNonUniformSMin: return extended(GLSLstd450SMin, x, y);
    case spv::OpGroupNonUniformUMin: return extended(GLSLstd450UMin, x, y);
    case spv::OpGroupNonUniformFMin: return extended(GLSLstd450NMin, x, y);
    case spv::OpGroupNonUniformSMax: return extended(GLSLstd450SMax, x, y);
    case spv::OpGroupNonUniformUMax: return extended(GLSLstd450UMax, x, y);
    case spv::OpGroupNonUniformFMax: return extended(GLSLstd450NMax, x, y);
    case spv::OpGroupNonUniformBitwiseAnd:
    case spv::OpGroupNonUniformLogicalAnd: return x & y;
    case spv::OpGroupNonUniformBitwiseOr:
    case spv::OpGroupNonUniformLogicalOr: return x | y;
    case spv::OpGroupNonUniformLogicalXor: return ~equal(x, y);
    default: return x ^ y;
  }
}

class SubgroupLowering final : public Rewriter {
 public:
  SubgroupLowering(const ir::Module& source, Features native)
      : Rewriter(source), native_(native), lanes_(*this, native) {}

 private:
  struct Mask {
    Value variable;
    uint32_t built_in;
  };

  bool is_clustered(Value old) const { return ir::has_operand(in, old, Role::cluster_size); }

  /// Whether the target has the operation, for 32-bit values at least.
  bool is_native(Value old) const {
    using enum Feature;
    const spv::Op op = in[old].op();
    if (group_of(old) == Group::subgroup_arithmetic) {
      return native_.has(is_clustered(old) ? subgroup_clustered : subgroup_arithmetic);
    }
    const bool broadcasts = op == spv::OpGroupNonUniformBroadcast || op == spv::OpGroupNonUniformQuadBroadcast;
    if (broadcasts && !in.is_static(ir::input(in, old, Role::lane)) && !native_.has(subgroup_broadcast_dynamic_id)) {
      return false;
    }
    switch (ir::operation(op).capability) {
      case spv::CapabilityGroupNonUniformVote: return native_.has(subgroup_vote);
      case spv::CapabilityGroupNonUniformBallot: return native_.has(subgroup_ballot);
      case spv::CapabilityGroupNonUniformShuffle: return native_.has(subgroup_shuffle);
      case spv::CapabilityGroupNonUniformShuffleRelative: return native_.has(subgroup_shuffle_relative);
      case spv::CapabilityGroupNonUniformQuad: return native_.has(subgroup_quad);
      default: return native_.has(subgroup_rotate) && (!is_clustered(old) || native_.has(subgroup_rotate_clustered));
    }
  }

  /// The same operation on another value.
  Expr natively(Value old, Expr x) {
    auto with = operands(in.operands(old));
    with[ir::position_of(in[old].op(), Role::value)] = x.id();
    const bool votes = in[old].op() == spv::OpGroupNonUniformAllEqual;
    return expr(copy_as(old, in[old].op(), votes ? ir::bool_type : x.type_id(), with));
  }

  Expr number(Value old, Role role) { return operand(old, role).to(ir::uint_type); }
  uint32_t group_operation(Value old) const { return ir::operand(in, old, Role::group_operation).word; }

  Expr fold_arithmetic(Value old, Expr x) {
    const spv::Op op = in[old].op();
    const uint32_t kind = group_operation(old);
    const Expr self = lanes_.lane();
    const Expr cluster = is_clustered(old) ? number(old, Role::cluster_size) : Expr();
    return lanes_.fold(x, identity_of(op, x), cluster, [&](Expr total, Expr value, Expr lane) {
      const Expr more = combined_by(op, total, value);
      if (kind == spv::GroupOperationInclusiveScan) return choose(lane <= self, more, total);
      return kind == spv::GroupOperationExclusiveScan ? choose(lane < self, more, total) : more;
    });
  }

  /// Sums of 16 bits from 128 invocations leave room for their carries.
  Expr wide_sum(Value old, Expr x) {
    const Expr words = words_of_scalar(x);
    const Expr low = words[0U];
    const Expr pieces = expr(b.construct(out.vector(ir::uint_type, 3), {low & 0xffff, low >> 16, words[1U]}));
    const Expr sums = natively(old, pieces).to(x.type_id());
    const Expr lower = sums[0U];
    const Expr both = lower + (sums[1U] << 16);
    return both + (sums[2U] << 32);
  }

  Expr arithmetic(Value old, Expr x) {
    const spv::Op op = in[old].op();
    if (!is_native(old)) return fold_arithmetic(old, x);
    if (x.type().bits == 64) {
      const bool by_bits = op == spv::OpGroupNonUniformBitwiseAnd || op == spv::OpGroupNonUniformBitwiseOr ||
                           op == spv::OpGroupNonUniformBitwiseXor;
      if (by_bits) return scalar_of_words(natively(old, words_of_scalar(x)), x.type_id());
      return op == spv::OpGroupNonUniformIAdd ? wide_sum(old, x) : fold_arithmetic(old, x);
    }
    const TypeId working = working_type(out, x.type_id());
    const Expr wide = natively(old, x.to(working));
    // The first invocation of an exclusive scan gets the identity of the wider type.
    const bool is_bound = op == spv::OpGroupNonUniformSMin || op == spv::OpGroupNonUniformSMax;
    return (is_bound ? combined_by(op, wide, identity_of(op, x).to(working)) : wide).to(x.type_id());
  }

  /// The scalar of the first invocation that takes part.
  Expr first_of(Expr x) {
    const Expr first = lanes_.fold(u32(0), u32(UINT32_MAX), {}, [](Expr least, Expr /*value*/, Expr lane) {
      return extended(GLSLstd450UMin, least, lane);
    });
    return lanes_.read(x, first);
  }

  Expr source_lane(Value old) {
    const Expr self = lanes_.lane();
    const Expr given = number(old, Role::lane);
    switch (in[old].op()) {
      case spv::OpGroupNonUniformShuffleXor: return self ^ given;
      case spv::OpGroupNonUniformShuffleUp: return self - given;
      case spv::OpGroupNonUniformShuffleDown: return self + given;
      case spv::OpGroupNonUniformQuadBroadcast: return (self & ~3U) + given;
      case spv::OpGroupNonUniformQuadSwap: return self ^ (given + 1);
      case spv::OpGroupNonUniformRotateKHR: {
        const Expr last = (is_clustered(old) ? number(old, Role::cluster_size) : lanes_.size()) - 1;
        const Expr start = self & ~last;
        return start | ((self + given) & last);
      }
      default: return given;
    }
  }

  Expr moved(Value old, Expr x) {
    if (is_native(old)) return scalar_of_words(natively(old, words_of_scalar(x)), x.type_id());
    return in[old].op() == spv::OpGroupNonUniformBroadcastFirst ? first_of(x) : lanes_.read(x, source_lane(old));
  }

  Expr are_all_equal(Value old, Expr x) {
    if (is_native(old)) return natively(old, x.type().of_floats() ? x.to(ir::float_type) : words_of_scalar(x));
    // Whatever the values are, each invocation finds one that differs from its own, or none does.
    return lanes_.fold(x, expr(out.boolean(true)), {},
                       [&](Expr so_far, Expr value, Expr /*lane*/) { return so_far & equal(value, x); });
  }

  /// A ballot of the invocations below this one, which is at most 128.
  Expr lanes_below(Expr end) {
    return gather(b, 4, [&](uint32_t i) {
      const Expr within = end - (32 * i);
      const Expr some = (u32(1) << (within & 31)) - 1;
      const Expr filled = choose(within < 32, some, u32(UINT32_MAX));
      return choose(end < 32 * i, u32(0), filled);
    });
  }

  Expr ballot(Expr vote) {
    const Expr none = expr(out.zero(out.vector(ir::uint_type, 4)));
    return lanes_.fold(vote, none, {}, [&](Expr so_far, Expr value, Expr lane) {
      const Expr bit = value.to(ir::uint_type) << (lane & 31);
      return so_far | gather(b, 4, [&](uint32_t i) { return choose(equal(lane >> 5, i), bit, u32(0)); });
    });
  }

  Expr count_in_ballot(Value old, Expr votes) {
    const uint32_t kind = group_operation(old);
    const Expr end = kind == spv::GroupOperationReduce
                         ? lanes_.size()
                         : lanes_.lane() + ir::bit_if(kind == spv::GroupOperationInclusiveScan, 1);
    const Expr counts = expr(b.compute(spv::OpBitCount, votes.type_id(), {(votes & lanes_below(end)).id()}));
    Expr total = counts[0U];
    for (uint32_t i = 1; i < 4; ++i) total = total + counts[i];
    return total;
  }

  Expr find_in_ballot(Expr votes, bool lowest) {
    const Expr counted = votes & lanes_below(lanes_.size());
    Expr found = u32(UINT32_MAX);
    for (uint32_t step = 0; step < 4; ++step) {
      const uint32_t i = lowest ? 3 - step : step;
      const Expr word = counted[i];
      const Expr place = extended(lowest ? GLSLstd450FindILsb : GLSLstd450FindUMsb, word) + (32 * i);
      found = choose(word > 0, place, found);
    }
    return found;
  }

  Expr lower(Value old) {
    const Expr x = operand(old, Role::value);
    const auto vote = [&](spv::Op by) {
      return lanes_.fold(x, identity_of(by, x), {},
                         [&](Expr so_far, Expr value, Expr /*lane*/) { return combined_by(by, so_far, value); });
    };
    switch (const spv::Op op = in[old].op()) {
      case spv::OpGroupNonUniformAll: return vote(spv::OpGroupNonUniformLogicalAnd);
      case spv::OpGroupNonUniformAny: return vote(spv::OpGroupNonUniformLogicalOr);
      case spv::OpGroupNonUniformAllEqual:
        return all_components(x, [&](Expr each) { return are_all_equal(old, each); });
      case spv::OpGroupNonUniformBallot: return ballot(x);
      case spv::OpGroupNonUniformInverseBallot: return LaneExchange::has_lane(x, lanes_.lane());
      case spv::OpGroupNonUniformBallotBitExtract: return LaneExchange::has_lane(x, number(old, Role::lane));
      case spv::OpGroupNonUniformBallotBitCount: return count_in_ballot(old, x);
      case spv::OpGroupNonUniformBallotFindLSB:
      case spv::OpGroupNonUniformBallotFindMSB: return find_in_ballot(x, op == spv::OpGroupNonUniformBallotFindLSB);
      default:
        return gather(b, component_count(x), [&](uint32_t i) {
          return group_of(old) == Group::subgroup ? moved(old, component(x, i)) : arithmetic(old, component(x, i));
        });
    }
  }

  Expr mask_of(uint32_t built_in) {
    const Expr self = lanes_.lane();
    const Expr below = lanes_below(self);
    const Expr through = lanes_below(self + 1);
    switch (built_in) {
      case spv::BuiltInSubgroupEqMask: return through ^ below;
      case spv::BuiltInSubgroupGeMask: return lanes_below(lanes_.size()) ^ below;
      case spv::BuiltInSubgroupGtMask: return lanes_below(lanes_.size()) ^ through;
      case spv::BuiltInSubgroupLeMask: return through;
      default: return below;
    }
  }

  /// The masks come with ballots. Without those they are private variables, which the entry point fills.
  Value variable(Value old) {
    const uint32_t built_in = in.find_decoration(in.details(old).decorations, spv::DecorationBuiltIn).value_or(0);
    if (built_in < spv::BuiltInSubgroupEqMask || built_in > spv::BuiltInSubgroupLtMask ||
        native_.has(Feature::subgroup_ballot)) {
      return copy(old);
    }
    const Value made = b.global(type(in.type_of(old).element), spv::StorageClassPrivate, in[in.details(old).name]);
    masks_.push_back({made, built_in});
    return made;
  }

  Value rewrite(Value old) override {
    if (op_of(old) == spv::OpVariable) return variable(old);
    if (!takes_subgroup_value(in, old)) return copy(old);
    if (is_native(old) && !subgroups_lack(in.type_of(ir::input(in, old, Role::value)), native_)) return copy(old);
    b.marks &= static_cast<uint8_t>(~ir::mark_relaxed);
    return lower(old);
  }

  ir::FunctionId rewrite_program() override {
    const ir::FunctionId entry = copy_program();
    b.cursor = {out[entry].body, {}};
    b.marks = 0;
    lanes_.prepare();
    for (const Mask& mask : masks_) b.store(mask.variable, mask_of(mask.built_in));
    return entry;
  }

  Features native_;
  LaneExchange lanes_;
  std::vector<Mask> masks_;
};

SPVDSL_INLINE bool has_subgroup_types_to_lower(const ir::Module& module, Features native) {
  return ir::any_instruction(module, [&](Value id) {
    return takes_subgroup_value(module, id) &&
           subgroups_lack(module.type_of(ir::input(module, id, Role::value)), native);
  });
}

SPVDSL_INLINE ir::Module lower_subgroup_operations(const ir::Module& module, Features native) {
  return SubgroupLowering(module, native).run();
}

}  // namespace spvdsl::detail::passes
