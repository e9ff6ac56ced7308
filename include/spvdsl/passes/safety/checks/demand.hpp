#pragma once

#include <string>
#include <vector>

#include "spvdsl/passes/rewrite/idioms.hpp"

namespace spvdsl::detail::passes {

/// Something that must hold for an access to be legal.
struct Demand {
  Expr holds;
  /// What a fault says, with a conversion for each of the two integers.
  std::string complaint;
  Expr found, limit;
};

using Demands = std::vector<Demand>;

inline constexpr const char* index_complaint = "index %d is out of range for a length of %u";

inline Demand demand_index(Expr index, Expr length) {
  ir::Module& module = index.module();
  const TypeId common = module.integer(index.type().bits == 64 ? 64 : length.type().bits, false);
  const Expr unsigned_index = index.to(common);
  // The C++ front end casts every index to unsigned. A report shows it from before the cast, so that -1 reads as -1.
  const Expr source = module[index.id()].op() == spv::OpBitcast ? index.with(ir::input(module, index, Role::x)) : index;
  return {unsigned_index < length.to(common), index_complaint, source.type().kind == ir::Kind::integer ? source : index,
          length};
}

/// `start + count * stride`, or the type's largest value if that would wrap. All three have one unsigned type.
inline Expr saturating_reach(Expr start, Expr count, Expr stride) {
  const Expr largest = largest_integer(start, start.type().bits, false);
  const Expr most_stride = largest / extended(GLSLstd450UMax, count, 1);
  const Expr moved = count * stride;
  const Expr has_product = stride <= most_stride;
  const Expr fits = both(has_product, start <= largest - moved);
  return choose(fits, start + moved, largest);
}

}  // namespace spvdsl::detail::passes
