// A loop counts if its first test compares a carried value with a fixed bound, and each pass adds a fixed step to that
// value. A loop that counts by other means says so in a counter note.
#include "spvdsl/ir/core/regions.hpp"
#include "spvdsl/ir/ops/orderings.hpp"

namespace spvdsl::detail::ir {

/// A counter's course, with its values renumbered from 0 to `top` in the order that it meets them.
struct CounterCourse {
  uint64_t top = 0, stride = 0;
  std::optional<uint64_t> start;
  /// The last value for which the comparison may hold; nothing if it never does.
  std::optional<uint64_t> last;

  bool is_empty() const { return !last || (start && *start > *last); }
  bool may_wrap() const {
    if (is_empty() || stride == 0) return false;
    const uint64_t reached = start ? *last - ((*last - *start) % stride) : *last;
    return stride > top - reached;
  }
};

/// Nothing unless the step is a constant.
inline std::optional<CounterCourse> course_of(const Module& module, const Counter& counter) {
  const auto step = module.known(counter.step);
  if (!step) return std::nullopt;
  const spv::Op by_sign = *step < 0 ? spv::OpSGreaterThan : spv::OpSLessThan;
  const Ordering order = *ordering_of(counter.compare == spv::OpNop ? by_sign : counter.compare);
  CounterCourse course{.top = ~uint64_t{0} >> (64 - module.type_of(counter.value).bits)};
  const auto renumbered = [&](Value constant) {
    const uint64_t rank = module.bits_of(constant) ^ (order.is_signed ? (course.top >> 1U) + 1 : 0);
    return order.is_upward ? rank : course.top - rank;
  };
  const auto bits = static_cast<uint64_t>(*step);
  course.stride = (order.is_upward == counter.subtracts ? 0 - bits : bits) & course.top;
  if (module.known(counter.start)) course.start = renumbered(counter.start);
  const uint64_t end = module.known(counter.end) ? renumbered(counter.end) : course.top;
  if (!order.is_strict || end != 0) course.last = order.is_strict ? end - 1 : end;
  return course;
}

class CounterSearch {
 public:
  CounterSearch(const Module& module, Value loop)
      : module_(module), loop_(loop), body_(module.regions_of(loop)[0]), continuing_(module.regions_of(loop)[1]) {}

  std::optional<Counter> run() {
    for (Value id = module_[continuing_].first; id; id = module_[id].next) {
      if (op_of(id) == own::OpCounterNote) return from_note(id);
    }
    const Value test = first_test();
    const Value comparison = test ? input(module_, test, Role::condition) : Value{};
    const auto order = ordering_of(op_of(comparison));
    if (!order) return std::nullopt;
    const Value x = input(module_, comparison, Role::x);
    const Value y = input(module_, comparison, Role::y);
    const auto counter = from_test(test, x, order->op, y);
    return counter ? counter : from_test(test, y, order->mirrored, x);
  }

 private:
  spv::Op op_of(Value id) const { return operation_of(module_, id).op(); }

  /// What `source` passes for a carried value; none for any other value.
  Value passed_for(Value carried, Value source) const {
    uint32_t i = 0;
    for (Value phi = first_parameter(module_, body_); phi && source; phi = next_phi(module_, phi), ++i) {
      if (phi == carried) return passed_by(module_, source).value(i);
    }
    return {};
  }

  std::optional<Counter> from_note(Value note) const {
    const Value value = input(module_, note, Role::value);
    const Value start = passed_for(value, loop_);
    if (!start) return std::nullopt;
    return Counter{.value = value,
                   .start = start,
                   .end = input(module_, note, Role::end),
                   .step = input(module_, note, Role::step),
                   .compare = static_cast<spv::Op>(operand(module_, note, Role::comparison).word),
                   .may_wrap = false,
                   .test = first_test()};
  }

  /// None if a pass can go round it.
  Value first_test() const {
    Value test;
    bool continues = false;
    module_.walk(body_, [&](Value id) {
      if (test || !is_exit_or_test(module_, id) || target_of(module_, id) != body_) return;
      if (op_of(id) == spv::OpBranchConditional) test = id;
      continues = continues || kind_of_exit(module_, id) == exit_continue;
    });
    return continues ? Value{} : test;
  }

  Value without_sign_cast(Value x) const {
    if (op_of(x) != spv::OpBitcast) return x;
    const Value source = input(module_, x, Role::x);
    return module_.type_of(source).kind == Kind::integer ? source : x;
  }

  /// The value that a parameter of the continuing region always gets; the value itself if there is no such.
  Value sole_incoming(Value x) const {
    Value sole;
    for_each_incoming(module_, loop_, [&](Value phi, Value incoming, Value) {
      if (phi == x) sole = !sole || sole == incoming ? incoming : x;
    });
    return sole ? sole : x;
  }

  /// Of the values in the loop, only those directly in its two regions can reach its test or its step.
  bool is_fixed(Value x) {
    bool is_inside = false;
    for (const RegionId region : {body_, continuing_})
      module_.for_each(region, [&](Value id) { is_inside |= id == x; });
    if (!is_inside) return true;
    constexpr unsigned most_steps = 64;
    if (++steps_ > most_steps || !is_repeatable(module_, x)) return false;
    for (const Operand each : module_.operands(x)) {
      if (each.is_value() && !is_fixed(each.value())) return false;
    }
    return true;
  }

  std::optional<Counter> from_test(Value test, Value compared, spv::Op compare, Value end) {
    Counter counter{.value = without_sign_cast(compared), .end = end, .compare = compare, .test = test};
    counter.start = passed_for(counter.value, loop_);
    const Value passed = passed_for(counter.value, yield_of(module_, continuing_));
    if (!passed) return std::nullopt;
    const Value next = sole_incoming(passed);
    counter.subtracts = op_of(next) == spv::OpISub;
    if (op_of(next) != spv::OpIAdd && !counter.subtracts) return std::nullopt;
    const Value x = input(module_, next, Role::x);
    const Value y = input(module_, next, Role::y);
    if (x != counter.value && (y != counter.value || counter.subtracts)) return std::nullopt;
    counter.step = x == counter.value ? y : x;
    if (!is_fixed(counter.end) || !is_fixed(counter.step)) return std::nullopt;
    const auto course = course_of(module_, counter);
    counter.may_wrap = !course || course->may_wrap();
    return counter;
  }

  const Module& module_;
  Value loop_;
  RegionId body_, continuing_;
  unsigned steps_ = 0;
};

SPVDSL_INLINE std::optional<Counter> counter_of(const Module& module, Value loop) {
  return CounterSearch(module, loop).run();
}

SPVDSL_INLINE std::optional<uint64_t> trip_count(const Module& module, Value loop) {
  const auto counter = counter_of(module, loop);
  if (!counter || counter->may_wrap || !module.known(counter->end)) return std::nullopt;
  const auto course = course_of(module, *counter);
  if (!course || !course->start) return std::nullopt;
  if (course->is_empty()) return 0;
  if (course->stride == 0) return std::nullopt;
  return ((*course->last - *course->start) / course->stride) + 1;
}

}  // namespace spvdsl::detail::ir
