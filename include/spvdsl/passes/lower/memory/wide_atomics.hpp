// Atomics on a 64-bit integer, as atomics on its two words. Nothing can read both words at one moment, and a lock could
// hang a device. But where every invocation only adds, or only ands, ors or xors, and none looks at the old value, the
// words end as the whole would: each addition passes its own carry on. All other atomics are refused.
#pragma once

#include <string>

#include "spvdsl/analysis/effects.hpp"
#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/passes/lower/memory/word_place.hpp"

namespace spvdsl::detail::passes {

/// Whether two pointers can be seen never to name the same place.
inline bool are_apart(const ir::Module& module, Value first, Value second) {
  if (!analysis::may_overlap(module, analysis::origin_of(module, first), analysis::origin_of(module, second)))
    return true;
  if (ir::root_of(module, first) != ir::root_of(module, second)) return false;
  const auto path_of = [&](Value pointer) {
    std::vector<std::optional<int64_t>> path;
    for (; module[pointer].op() == spv::OpAccessChain; pointer = ir::input(module, pointer, Role::pointer)) {
      path.insert(path.begin(), module.known(ir::input(module, pointer, Role::index)));
    }
    return path;
  };
  const auto left = path_of(first);
  const auto right = path_of(second);
  for (size_t i = 0; i < left.size() && i < right.size(); ++i) {
    if (left[i] && right[i] && left[i] != right[i]) return true;
  }
  return false;
}

/// `all` are the module's atomics on 64-bit integers.
inline void require_splittable(const ir::Module& module, Value atomic, bool is_used, const std::vector<Value>& all) {
  const Value pointer = ir::input(module, atomic, Role::pointer);
  const auto refuse = [&](const std::string& why) {
    const bool is_shared = module.type_of(pointer).storage == spv::StorageClassWorkgroup;
    module.refuse("this 64-bit atomic needs " +
                      to_string(is_shared ? Feature::shared_int64_atomics : Feature::buffer_int64_atomics) +
                      ", and cannot be lowered: " + why,
                  module.details(atomic).place);
  };
  const spv::Op op = module[atomic].op();
  if (op != spv::OpAtomicIAdd && op != spv::OpAtomicAnd && op != spv::OpAtomicOr && op != spv::OpAtomicXor) {
    refuse("only add, and, or and xor can");
  }
  if (is_used) refuse("its result is used");
  for (const Value other : all) {
    if (module[other].op() != op && !are_apart(module, pointer, ir::input(module, other, Role::pointer))) {
      refuse("the one at line " + std::to_string(module.details(other).place.line) +
             " may do another operation at the same place");
    }
  }
}

/// `with` are the operands of the whole atomic, whose pointer is ignored.
inline void split_atomic(spv::Op op, const WordPlace& place, Expr given, ir::SmallList<ir::Operand> with) {
  ir::Builder& b = given.builder();
  const auto apply = [&](uint32_t distance, Expr value) {
    with[ir::position_of(op, Role::pointer)] = place.word(distance).id();
    with[ir::position_of(op, Role::value)] = value.id();
    return value.with(b.emit(op, ir::uint_type, with));
  };
  const Expr words = given.with(b.bitcast(given, b.module.vector(ir::uint_type, 2)));
  const Expr low = words[0U];
  const Expr before = apply(0, low);
  const Expr carry = op == spv::OpAtomicIAdd ? (before + low < low).to(ir::uint_type) : low.like(0);
  apply(4, words[1U] + carry);
}

}  // namespace spvdsl::detail::passes
