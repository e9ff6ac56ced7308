// What makes a copy of a kernel fit for analysis: one function, with local variables only, and a note for each check.
#pragma once

#include <map>
#include <vector>

#include "spvdsl/ir/build/debugging.hpp"
#include "spvdsl/passes/rewrite/rewriter.hpp"

namespace spvdsl::detail::passes {

class Survey {
 public:
  explicit Survey(Rewriter& pass) : pass_(pass) {
    const ir::Module& in = pass.in;
    // Past this size, calls stay calls, and less is proved.
    constexpr uint64_t most_instructions = 100'000;
    std::vector<uint64_t> sizes(in.function_count());
    for (const ir::FunctionId function : in.reachable_functions()) {
      uint64_t& size = sizes[function.index];
      in.walk(in[function].body, [&](Value id) {
        size = (std::min)(size + 1, most_instructions);
        if (ir::operation_of(in, id).has(ir::ends_invocation)) size = most_instructions;
        for (const ir::Operand each : in.operands(id)) {
          if (each.kind != ir::Operand::Kind::function) continue;
          size += sizes[each.word];
          has_callbacks_ |= pass.op_of(id) != spv::OpFunctionCall;
        }
      });
    }
    inlines_ = sizes[in.header.entry.index] < most_instructions;
  }

  bool inlines() const { return inlines_; }

  /// GLSL's global variables become the entry point's, so that they can be promoted. Tables stay.
  bool makes_local(Value old) const {
    const ir::Module& in = pass_.in;
    if (in[old].phase != ir::Phase::global || !inlines_ || has_callbacks_) return false;
    const ir::Type pointer = in.type_of(old);
    return pointer.storage == spv::StorageClassPrivate &&
           (in.operands(old).empty() || !in[pointer.element].is_array()) &&
           (pointer.access & ir::access_read_only) == 0 && (in[pointer.element].contents & ir::holds_opaque) == 0;
  }

  /// The Rewriter asks at every use, since a global has become code.
  Value local_for(Value old) {
    if (const auto known = local_of_.find(old.index); known != local_of_.end()) return known->second;
    const Value initial = pass_.in.operands(old).empty() ? Value{} : pass_.operand(old, Role::initial).id();
    Value made;
    pass_.b.inside(locals_, [&] { made = pass_.b.variable(pass_.type(pass_.in.type_of(old).element), initial); });
    return local_of_[old.index] = made;
  }

  void note(Value check, Value passes) { ir::print(pass_.b, ir::own::OpFailure, {}, {pass_.u32(check.index), passes}); }

  Value unknown_bool() {
    if (!unknown_) unknown_ = pass_.b.global(ir::bool_type, spv::StorageClassPrivate, {});
    return pass_.b.load(unknown_);
  }

  void finish(ir::FunctionId entry) { pass_.out.insert_all(pass_.out[entry].body, {}, locals_); }

 private:
  Rewriter& pass_;
  ir::RegionId locals_ = pass_.out.add_region();
  std::map<uint32_t, Value> local_of_;
  Value unknown_;
  bool inlines_ = false, has_callbacks_ = false;
};

}  // namespace spvdsl::detail::passes
