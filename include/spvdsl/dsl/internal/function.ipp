// SPIR-V cannot pass a pointer into a buffer or into a part of a variable. So a call passes what a place is made from,
// which is its local variable or its address and then its indices, and the function builds the same place from those.
#include "spvdsl/dsl/function.hpp"

#include <algorithm>

#include "spvdsl/dsl/internal/host_changes.hpp"
#include "spvdsl/dsl/internal/trace.hpp"
#include "spvdsl/ir/build/debugging.hpp"

namespace spvdsl::detail::dsl {

/// The arguments of one call, and the parameters that they become.
class CallArguments {
 public:
  CallArguments(Trace& t, ir::List<CallArgument> arguments) : t_(t) {
    arguments_.append(arguments);
    for (CallArgument& argument : arguments_) {
      if (argument.passing == Passing::either)
        argument.passing = may_change(argument) ? Passing::place : Passing::value;
      if (argument.passing == Passing::value) pass_value(argument);
    }
    for (const CallArgument& argument : arguments_) {
      if (argument.passing == Passing::place) pass_place(t.check(argument.value));
    }
  }

  ir::Values values() const { return values_; }

  /// Call it inside the function. Gives a handle for each argument.
  ir::SmallList<Handle> bind(ir::FunctionId function) {
    uint32_t next = 0;
    const auto next_parameter = [&] { return t_.module[function].parameter(next++); };
    ir::SmallList<Handle> handles;
    for (const CallArgument& argument : arguments_) {
      handles.push_back(argument.passing == Passing::value ? t_.variable(next_parameter()) : Handle{});
    }
    for (PassedLvalue& place : places_) place.inside = rebuild(place.outside, next_parameter);
    for (size_t i = 0; i < arguments_.size(); ++i) {
      if (arguments_[i].passing == Passing::place) handles[i] = t_.handle(inside(arguments_[i].value.handle.lvalue));
    }
    return handles;
  }

  /// Call it once the body is traced.
  void note_writes() {
    for (const PassedLvalue& place : places_) {
      if (t_.lvalues[place.inside].assigned) t_.note_write(place.outside);
    }
    ++t_.writes;
  }

 private:
  /// An lvalue of the caller, and the one that stands for it inside the function.
  struct PassedLvalue {
    uint32_t outside, inside;
  };

  uint32_t root_of(const CallArgument& argument) const { return t_.root(t_.check(argument.value)); }

  bool may_change(const CallArgument& argument) const {
    const uint32_t root = root_of(argument);
    if (const Lvalue& whole = t_.lvalues[root]; whole.kind == Lvalue::Kind::memory) {
      // A buffer that is read-only here may be written through another argument.
      const ir::Type pointer = t_.module.type_of(whole.pointer);
      return !whole.read_only || pointer.storage == spv::StorageClassStorageBuffer || pointer.is_address();
    }
    return std::ranges::any_of(arguments_, [&](const CallArgument& other) {
      return other.passing == Passing::place && root_of(other) == root;
    });
  }

  /// The index that chose a tensor or a buffer from an array of them; none for any other variable or memory.
  ir::Value resource_index(const Lvalue& root) const {
    const bool is_chosen = root.pointer && t_.module[root.pointer].op() == spv::OpAccessChain;
    return is_chosen ? ir::input(t_.module, root.pointer, ir::Role::index) : ir::Value{};
  }

  void pass_value(const CallArgument& argument) {
    const Arg& value = argument.value;
    const ir::TypeId given = value.is_traced() ? t_.module.plain(t_.type_of(t_.check(value.handle))) : ir::void_type;
    values_.push_back(t_.value(value, t_.host.plain_like(*argument.type, given)));
  }

  /// An lvalue is passed once however many arguments lead to it, so two references to one variable still alias.
  void pass_place(uint32_t lvalue) {
    const Lvalue at = t_.lvalues[lvalue];
    if (at.scope == 0 || std::ranges::count(places_, lvalue, &PassedLvalue::outside) != 0) return;
    if (at.kind <= Lvalue::Kind::memory) {
      values_.push_back(resource_index(at) ? resource_index(at) : t_.address(lvalue));
    } else {
      pass_place(at.parent);
      for (const ir::Value index : {at.value, at.count, at.reach}) {
        if (index && ir::is_bounds_note(t_.module, index)) {
          for (const ir::Operand each : t_.module.operands(index)) values_.push_back(each.value());
        } else if (index) {
          values_.push_back(index);
        }
      }
    }
    places_.push_back({lvalue, 0});
  }

  uint32_t inside(uint32_t outside) const {
    const auto passed = std::ranges::find(places_, outside, &PassedLvalue::outside);
    return passed != places_.end() ? passed->inside : outside;
  }

  uint32_t rebuild(uint32_t outside, Callback<ir::Value()> next_parameter) {
    Lvalue twin = t_.lvalues[outside];
    if (twin.kind <= Lvalue::Kind::memory) {
      ir::Value pointer = next_parameter();
      if (const ir::Value index = resource_index(twin)) {
        pointer = t_.b.access(ir::input(t_.module, twin.pointer, ir::Role::pointer),
                              t_.module.is_static(index) ? index : pointer);
        t_.module.edit(pointer).marks = t_.module[twin.pointer].marks;
      }
      return t_.add({.kind = twin.kind, .read_only = twin.read_only, .pointer = pointer}).lvalue;
    }
    twin.parent = inside(twin.parent);
    if (twin.kind == Lvalue::Kind::part && twin.value) twin.index = 0;
    for (ir::Value* index : {&twin.value, &twin.count, &twin.reach}) {
      if (!*index) continue;
      const bool is_bounded = ir::is_bounds_note(t_.module, *index);
      *index = next_parameter();
      if (!is_bounded) continue;
      const ir::Value in_view = next_parameter();
      *index = ir::with_bounds_note(t_.b, *index, in_view, next_parameter());
    }
    return t_.add(twin).lvalue;
  }

  Trace& t_;
  ir::Pool<CallArgument> arguments_;
  ir::SmallList<ir::Value> values_;
  /// A part comes later in this list than the whole that it belongs to.
  ir::Pool<PassedLvalue> places_;
};

inline bool can_return_early(const ir::Module& module, ir::RegionId body) {
  bool found = false;
  module.walk(body, [&](ir::Value id) {
    found |= module[id].op() == spv::OpReturn || (module[id].op() == spv::OpReturnValue && id != module[body].last);
  });
  return found;
}

inline ir::FunctionId trace_function(Trace& t, FunctionBody body, const TypeInfo* result, CallArguments& arguments) {
  ir::SmallList<ir::TypeId> types;
  for (const ir::Value value : arguments.values()) types.push_back(t.module.type_id(value));
  const ir::FunctionId function = t.module.add_function({}, ir::void_type, types);
  const bool is_open = result != nullptr && is_open_type(*result);
  if (result != nullptr) t.module.edit(function).result = is_open ? ir::TypeId{} : t.host.plain(*result);
  const auto run = [&] {
    const ir::SmallList<Handle> parameters = arguments.bind(function);
    BodyRun body_run(t, t.place());
    if (!body_run.is_wanted()) return;
    const Handle returned = body.run(parameters.data());
    if (result != nullptr) {
      const Arg value = Arg::traced(returned, t.place());
      record_jump(Jump::leave_function, nullptr, &value, value.at);
    }
    // A body that always runs to its end changes host variables just as the same C++ would.
    const bool may_mislead = body.closure.size != 0 && !is_open && can_return_early(t.module, t.module[function].body);
    body_run.end({may_mislead ? body.closure : Closure{}});
  };
  t.inside(t.module[function].body, run, {}, function);
  return function;
}

/// The body may read host values that have changed since an earlier call, so only tracing it shows if it is the same.
inline ir::FunctionId trace_or_reuse(Trace& t, const std::shared_ptr<const void>& identity,
                                     Callback<ir::FunctionId()> trace) {
  for (const TracedFunction& known : t.functions) {
    if (known.identity == identity && !known.function) t.module.refuse("a Function cannot call itself");
  }
  const ModuleMark begun(t.module);
  const size_t entry = t.functions.size();
  t.functions.push_back({identity, begun, {}});
  const ir::FunctionId traced = trace();
  t.functions[entry].function = traced;
  for (size_t i = 0; i < entry; ++i) {
    const TracedFunction& known = t.functions[i];
    if (known.identity == identity &&
        SameCode(t.module, known.begun, begun).functions(t.module[known.function], t.module[traced])) {
      t.drop_run(begun);
      return known.function;
    }
  }
  return traced;
}

SPVDSL_INLINE Handle record_call(const std::shared_ptr<const void>& identity, FunctionBody body, const TypeInfo* result,
                                 std::initializer_list<CallArgument> arguments, CallSite at) {
  Trace& t = Trace::at(at);
  CallArguments passed(t, arguments);
  const ir::FunctionId function = trace_or_reuse(t, identity, [&] { return trace_function(t, body, result, passed); });
  t.move_to(at);
  const ir::Value returned = t.b.call(function, passed.values());
  passed.note_writes();
  return result != nullptr ? t.variable(returned) : Handle{};
}

}  // namespace spvdsl::detail::dsl
