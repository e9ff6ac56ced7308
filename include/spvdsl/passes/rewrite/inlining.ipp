// A body that returns early goes in a loop that runs once, and each return breaks from that. A break leaves only the
// innermost loop, so a return from a deeper one sets a flag, which is tested after each loop on the way out.
#include "spvdsl/passes/rewrite/inlining.hpp"

#include "spvdsl/ir/core/regions.hpp"

namespace spvdsl::detail::passes {

inline bool is_return(const ir::Module& module, Value id) {
  return module[id].op() == spv::OpReturn || module[id].op() == spv::OpReturnValue;
}

class EarlyReturns {
 public:
  /// Both are variables. `result` is none for a void function.
  EarlyReturns(ir::Module& module, Value result, Value returned) : b_(module), result_(result), returned_(returned) {}

  /// `loop` is the innermost around the region. Says whether the region held a return.
  bool replace_in(ir::RegionId region, Value loop) {
    ir::Module& module = b_.module;
    bool found = false;
    for (Value after; const Value id = module.following(region, after);) {
      module.place = module.details(id).place;
      if (is_return(module, id)) {
        module.remove_following(region, after);
        b_.cursor = {region, after};
        if (result_) b_.store(result_, ir::input(module, id, Role::value));
        b_.store(returned_, module.boolean(true));
        break_from(loop);
        after = b_.cursor.after;
        found = true;
        continue;
      }
      const bool is_loop = module[id].op() == spv::OpLoopMerge;
      bool found_inside = false;
      for (const ir::RegionId inner : module.regions_of(id)) {
        if (inner) found_inside = replace_in(inner, is_loop ? id : loop) || found_inside;
      }
      found = found || found_inside;
      after = id;
      if (!is_loop || !found_inside) continue;
      b_.cursor = {region, ir::last_of_construct(module, id)};
      b_.inside(b_.branch(b_.load(returned_)).then, [&] { break_from(loop); });
      after = b_.cursor.after;
    }
    return found;
  }

 private:
  /// Nothing reads the loop's results on this way out.
  void break_from(Value loop) {
    ir::SmallList<Value> passed;
    for (const Value phi : ir::results_of(b_.module, loop))
      passed.push_back(b_.emit(spv::OpUndef, b_.module.type_id(phi), {}));
    b_.leave(b_.module.regions_of(loop)[0], passed);
  }

  ir::Builder b_;
  Value result_, returned_;
};

inline Value inline_with_early_returns(ir::Builder& b, ir::RegionId body, TypeId result_type) {
  const ir::Place call_site = b.module.place;
  const Value result = result_type != ir::void_type ? b.variable(result_type) : Value{};
  const Value returned = b.variable(ir::bool_type, b.module.boolean(false));
  const ir::RegionId once = b.loop().body;
  b.module.splice(body, {}, once);
  EarlyReturns(b.module, result, returned).replace_in(once, b.cursor.after);
  b.module.place = call_site;
  if (ir::flows_on(b.module, once)) b.inside(once, [&] { b.leave(once); });
  return result ? b.load(result) : Value{};
}

SPVDSL_INLINE Value inline_body(ir::Builder& b, ir::RegionId body, TypeId result_type) {
  ir::Module& module = b.module;
  const Value last = module[body].last;
  bool returns_early = false;
  module.walk(body, [&](Value id) { returns_early = returns_early || (is_return(module, id) && id != last); });
  if (returns_early) return inline_with_early_returns(b, body, result_type);

  if (is_return(module, last)) module.keep_if(body, [&](Value id) { return id != last; });
  const Value end = module[body].last;
  module.insert_all(b.cursor.region, b.cursor.after, body);
  if (end) b.cursor.after = end;
  if (result_type == ir::void_type) return {};
  return is_return(module, last) ? ir::input(module, last, Role::value) : b.emit(spv::OpUndef, result_type, {});
}

SPVDSL_INLINE void require_room_to_inline(const ir::Module& module, std::string_view function_name) {
  constexpr uint32_t most_values = 1U << 22U;
  if (module.value_count() > most_values) module.refuse({"inlining '", function_name, "' makes the module too large"});
}

SPVDSL_INLINE Value inline_call(Rewriter& pass, ir::FunctionId old, ir::Values arguments) {
  const ir::Function callee = pass.in[old];
  require_room_to_inline(pass.out, pass.in[callee.name]);
  const ir::Place call_site = pass.out.place;
  const ir::RegionId body = pass.copy_body(old, arguments);
  pass.out.place = call_site;
  return inline_body(pass.b, body, pass.type(callee.result));
}

}  // namespace spvdsl::detail::passes
