// Seeded random programs, run on plain C++ values and on traced ones by the same template. Every choice comes from a
// seed handed down the program's tree, so the host, which takes one path, and the trace, which takes all, agree on it.
// SPVDSL_RANDOM_PROGRAMS=COUNT runs more of them.
#include <cstdlib>
#include <deque>

#include <tuple>

#include "dsl/helpers.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

namespace {

struct Record {
  uint32_t word;
  std::array<int8_t, 3> bytes;
  uvec3 vector;
};
SPVDSL_STRUCT(Record, word, bytes, vector);

constexpr uint32_t memory_size = 8, invocations = 6;

class Seed {
 public:
  explicit Seed(uint64_t state) : state_(state) {}
  uint64_t bits() {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    return (state_ ^ state_ >> 29) * 0xbf58476d1ce4e5b9U;
  }
  uint32_t below(size_t count) { return static_cast<uint32_t>((bits() >> 33) % count); }
  Seed child() { return Seed(bits()); }

 private:
  uint64_t state_;
};

template <bool Traced>
class Program {
  template <class T>
  using V = std::conditional_t<Traced, Var<T>, T>;
  using Memory = std::conditional_t<Traced, Span<uint32_t>, uint32_t*>;
  template <class... T>
  using Variables = std::tuple<std::deque<V<T>>...>;
  enum class Flow { onward, leave_loop, next_pass, leave_function };

 public:
  explicit Program(const Memory& memory) : memory_(memory) {
    pool<uint32_t>().push_back(memory[0]);
    pool<int8_t>().push_back(V<int8_t>(memory[1]));
    pool<uint16_t>().push_back(V<uint16_t>(memory[2]));
    pool<int32_t>().push_back(V<int32_t>(memory[3]));
    pool<int64_t>().push_back(V<int64_t>(memory[4]));
    pool<Record>().emplace_back();
  }

  void run(Seed seed, int depth) {
    block(seed, depth, 6);
    if (flow_ == Flow::onward) observe(0, 0, 0, 0, 0, 0);
  }

 private:
  template <class T>
  std::deque<V<T>>& pool() {
    return std::get<std::deque<V<T>>>(variables_);
  }
  template <class T>
  V<T>& variable(Seed& seed) {
    return pool<T>()[seed.below(pool<T>().size())];
  }

  template <class F>
  static auto with_any_type(Seed& seed, const F& f) {
    switch (seed.below(6)) {
      case 0: return f(int8_t{});
      case 1: return f(uint16_t{});
      case 2: return f(int32_t{});
      case 3: return f(int64_t{});
      default: return f(uint32_t{});
    }
  }

  /// On the host, in a type whose arithmetic wraps.
  template <class X>
  static auto wrapping(const X& x) {
    return std::conditional_t<Traced, X, uint64_t>(x);
  }

  V<uint32_t> index(Seed& seed, int depth, uint32_t length) {
    return value<uint32_t>(seed.child(), depth - 1) % length;
  }

  template <class T>
  V<T>& place(Seed seed, int depth) {
    const uint32_t choice = seed.below(8);
    if constexpr (std::is_same_v<T, uint32_t>) {
      V<Record>& record = variable<Record>(seed);
      if (choice == 0) return record.word;
      if (choice == 1) return record.vector.y;
      if (choice == 2 && depth > 0) return record.vector[index(seed, depth, 3)];
      if (choice < 5) return depth > 0 ? memory_[index(seed, depth, memory_size)] : memory_[seed.below(memory_size)];
    } else if constexpr (std::is_same_v<T, int8_t>) {
      V<Record>& record = variable<Record>(seed);
      if (choice < 4 && depth > 0) return record.bytes[index(seed, depth, 3)];
    }
    return variable<T>(seed);
  }

  template <class T>
  V<T> arithmetic(Seed seed, int depth) {
    const V<T> a = value<T>(seed.child(), depth - 1);
    const V<T> b = value<T>(seed.child(), depth - 1);
    const V<T> count(b & (8 * sizeof(T) - 1));
    const V<T> divisor((b & 63) + 1);
    using std::max, std::min;
    switch (seed.below(12)) {
      case 0: return V<T>(wrapping(a) + wrapping(b));
      case 1: return V<T>(wrapping(a) - wrapping(b));
      case 2: return V<T>(wrapping(a) * wrapping(b));
      case 3: return V<T>(a / divisor);
      case 4: return V<T>(a % divisor);
      case 5: return V<T>(wrapping(a) << count);
      case 6: return V<T>(a >> count);
      case 7: return V<T>(a & ~b);
      case 8: return V<T>(a | b);
      case 9: return V<T>(-wrapping(a) ^ wrapping(b));
      case 10: return min(a, b);
      default: return max(a, b);
    }
  }

  template <class T>
  V<T> value(Seed seed, int depth) {
    switch (depth <= 0 ? seed.below(4) : seed.below(12)) {
      case 0: return V<T>(static_cast<T>(seed.bits() >> seed.below(64)));
      case 1:
      case 2:
      case 3: return place<T>(seed, depth);
      case 4: return with_any_type(seed, [&]<class U>(U) { return V<T>(value<U>(seed, depth - 1)); });
      case 5: {
        const Seed first = seed.child(), second = seed.child();
        const auto a = [&] { return value<T>(first, depth - 1); };
        const auto b = [&] { return value<T>(second, depth - 1); };
        if constexpr (Traced) {
          return select(condition(seed, depth - 1), a, b);
        } else {
          return condition(seed, depth - 1) ? a() : b();
        }
      }
      case 6: {
        V<T>& changed = place<T>(seed.child(), depth - 1);
        const V<T> before = changed;
        changed = value<T>(seed, depth - 1);
        return before;
      }
      default: return arithmetic<T>(seed, depth);
    }
  }

  V<bool> condition(Seed seed, int depth) {
    const Seed left = seed.child(), right = seed.child();
    const uint32_t choice = seed.below(depth > 0 ? 7 : 3);
    if (choice == 3) return condition(left, depth - 1) && condition(right, depth - 1);
    if (choice == 4) return condition(left, depth - 1) || !condition(right, depth - 1);
    return with_any_type(seed, [&]<class T>(T) -> V<bool> {
      const V<T> a = value<T>(left, depth);
      const V<T> b = value<T>(right, depth);
      if (choice == 0) return (a & 1) == (b & 1);
      return choice == 1 ? a >= b : a < b;
    });
  }

  /// Mixes the variables from these positions on into the memory.
  void observe(size_t words, size_t bytes, size_t shorts, size_t ints, size_t longs, size_t records) {
    const auto mix_in = [&](const V<uint32_t>& x) { memory_[7] = memory_[7] * 31U + x; };
    const auto from = [&](const auto& variables, size_t first) {
      for (size_t i = first; i < variables.size(); ++i) mix_in(V<uint32_t>(variables[i] ^ variables[i] >> 7));
    };
    from(pool<uint32_t>(), words), from(pool<int8_t>(), bytes), from(pool<uint16_t>(), shorts);
    from(pool<int32_t>(), ints), from(pool<int64_t>(), longs);
    for (size_t i = records; i < pool<Record>().size(); ++i) {
      const V<Record>& record = pool<Record>()[i];
      mix_in(record.word);
      for (uint32_t k = 0; k < 3; ++k) mix_in(record.vector[k] ^ V<uint32_t>(record.bytes[k]));
    }
  }

  void block(Seed seed, int depth, uint32_t least = 1) {
    const auto sizes = std::apply([](const auto&... each) { return std::array{each.size()...}; }, variables_);
    for (uint32_t left = least + seed.below(3); left > 0 && flow_ == Flow::onward; --left)
      statement(seed.child(), depth);
    if (flow_ == Flow::onward) std::apply([&](auto... first) { observe(first...); }, sizes);
    const size_t* size = sizes.data();
    const auto shrink = [&](auto& variables) {
      while (variables.size() > *size) variables.pop_back();
      ++size;
    };
    std::apply([&](auto&... each) { (shrink(each), ...); }, variables_);
  }

  template <class T>
  void assignment(Seed seed) {
    const uint32_t choice = seed.below(5);
    if (choice == 0) return pool<T>().push_back(value<T>(seed, 2));
    V<T>& target = place<T>(seed.child(), 1);
    if (choice == 1) return std::swap(target, place<T>(seed, 1));
    const V<T> given = value<T>(seed, 2);
    if (choice == 2) {
      target ^= given;
    } else {
      target = given;
    }
  }

  void whole_values(Seed seed) {
    V<Record>& target = variable<Record>(seed);
    const V<Record>& source = variable<Record>(seed);
    switch (seed.below(3)) {
      case 0: return pool<Record>().push_back(source);
      case 1: target = source; return;
      default:
        if constexpr (Traced) {
          target.vector["zx"] = source.vector["xy"] * 3 + source.word;
        } else {
          const uvec3 from = source.vector;
          target.vector.z = from.x * 3 + source.word;
          target.vector.x = from.y * 3 + source.word;
        }
    }
  }

  void branch(Seed seed, int depth) {
    const Seed tests[] = {seed.child(), seed.child()}, bodies[] = {seed.child(), seed.child(), seed.child()};
    const auto body = [&](int i) { return [&, i] { block(bodies[i], depth - 1); }; };
    if (seed.below(2) == 0) {
      if constexpr (Traced) {
        if_(condition(tests[0], 1), body(0)).else_if(condition(tests[1], 1), body(1)).else_(body(2));
      } else {
        body(condition(tests[0], 1) ? 0 : condition(tests[1], 1) ? 1 : 2)();
      }
      return;
    }
    const V<uint32_t> selector = index(seed, 2, 5);
    if constexpr (Traced) {
      switch_(selector).case_(1, body(0)).case_({0, 3}, body(1)).default_(body(2));
    } else {
      body(selector == 1 ? 0 : selector == 0 || selector == 3 ? 1 : 2)();
    }
  }

  /// Says whether a loop on the host goes on.
  bool pass(Seed seed, int depth, const V<int32_t>& i) {
    ++loops_;
    pool<int32_t>().push_back(i);
    block(seed, depth - 1, 2);
    pool<int32_t>().pop_back();
    --loops_;
    const bool goes_on = flow_ == Flow::onward || flow_ == Flow::next_pass;
    if (flow_ != Flow::leave_function) flow_ = Flow::onward;
    return goes_on;
  }

  void loop(Seed seed, int depth) {
    const Seed body = seed.child(), test = seed.child();
    const V<int32_t> count(index(seed, 2, 5));
    const uint32_t choice = seed.below(4);
    if (choice == 0) {
      V<int32_t> i = 0;
      const auto goes_on = [&] { return i < 3 && (i < count || condition(test, 1)); };
      const auto step = [&] { return ++i, pass(body, depth, i); };
      if constexpr (Traced) {
        while_(goes_on, [&] { step(); });
      } else {
        while (goes_on() && step()) continue;
      }
      return;
    }
    const int step = choice == 1 ? -2 : static_cast<int>(choice) - 1;
    const V<int32_t> begin = step < 0 ? count : V<int32_t>(0), end = step < 0 ? V<int32_t>(-1) : count;
    if constexpr (Traced) {
      for_(begin, end, step, [&](Int i) { pass(body, depth, i); });
    } else {
      for (int i = begin; (step < 0 ? i > end : i < end) && pass(body, depth, i); i += step) continue;
    }
  }

  void jump(Seed seed) {
    const uint32_t choice = loops_ == 0 ? 0 : seed.below(7);
    const Flow flow = choice == 0 ? Flow::leave_function : choice < 4 ? Flow::leave_loop : Flow::next_pass;
    const bool always = choice % 3 == 1 && seed.below(2) == 0;
    const V<bool> taken = always || index(seed, 2, choice == 0 ? 7 : 2) == 1U;
    if constexpr (Traced) {
      if (flow == Flow::leave_function) return_if(taken);
      if (flow == Flow::leave_loop) always ? break_() : break_if(taken);
      if (flow == Flow::next_pass) always ? continue_() : continue_if(taken);
    } else if (taken) {
      flow_ = flow;
    }
  }

  void call(Seed seed, int depth) {
    const auto body = [&, inner = seed.child()](V<uint32_t>& in_out, V<int64_t> given, Memory memory) {
      Program callee(memory);
      callee.pool<int64_t>().push_back(given);
      in_out += callee.value<uint32_t>(inner, 1);
      callee.block(inner, depth - 1, 2);
      if (callee.flow_ == Flow::onward) in_out ^= callee.value<uint32_t>(inner, 2);
    };
    V<uint32_t>& target = place<uint32_t>(seed.child(), 1);
    const V<int64_t> given = value<int64_t>(seed, 1);
    if constexpr (Traced) {
      Function<void(UInt&, Int64, Span<uint32_t>)>{body}(target, given, memory_);
    } else {
      body(target, given, memory_);
    }
  }

  void statement(Seed seed, int depth) {
    switch (seed.below(depth > 0 ? 14 : 8)) {
      case 0: return whole_values(seed);
      case 1: return jump(seed);
      case 8:
      case 9: return branch(seed, depth);
      case 10:
      case 11:
      case 12: return loop(seed, depth);
      case 13: return call(seed, depth);
      default: return with_any_type(seed, [&]<class T>(T) { assignment<T>(seed); });
    }
  }

  Memory memory_;
  Variables<uint32_t, int8_t, uint16_t, int32_t, int64_t, Record> variables_;
  int loops_ = 0;
  /// Only the host's ever changes.
  Flow flow_ = Flow::onward;
};

}  // namespace

TEST_CASE("random programs give the host's results", "[random][slow]") {
  const char* asked = std::getenv("SPVDSL_RANDOM_PROGRAMS");
  const uint64_t programs = asked != nullptr ? std::stoull(asked) : 16;
  for (uint64_t number = 1; number <= programs; ++number) {
    CAPTURE(number);
    Seed seed(number);
    Words inputs(invocations * memory_size);
    for (uint32_t& input : inputs) input = static_cast<uint32_t>(seed.bits() >> 32);
    const int depth = number % 8 == 0 ? 3 : 2;

    Words expected = inputs;
    for (uint32_t i = 0; i < invocations; ++i) Program<false>(&expected[i * memory_size]).run(seed, depth);
    const auto traced = [&](Span<uint32_t> all) {
      Program<true>(all.subspan(local_id().x * memory_size, memory_size)).run(seed, depth);
    };
    CHECK(transform(inputs, traced, {.workgroup = {invocations}}) == expected);
  }
}
