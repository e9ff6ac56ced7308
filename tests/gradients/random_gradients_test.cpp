// Random programs, each run on dual numbers on the host and differentiated in both modes on the device.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <random>

#include "gradients/agreement.hpp"

using namespace spvdsl;
using namespace spvdsl::test;

namespace {

constexpr uint32_t lanes = 16, inputs = 4, registers = 4, cells = 5;

enum class Kind : uint8_t {
  compute,
  gather,
  load,
  store,
  call,
  emit,
  branch,
  choose,
  count,
  repeat,
  leave,
  skip,
  finish
};

struct Statement {
  Kind kind;
  /// Registers, and a number whose meaning depends on the kind.
  uint32_t to, a, b, variant;
  std::vector<Statement> body{}, other{};
};
using Block = std::vector<Statement>;

Block random_block(std::mt19937& random, uint32_t depth, bool in_loop, uint32_t length) {
  const auto below = [&](uint32_t limit) { return static_cast<uint32_t>(random() % limit); };
  Block block;
  while (block.size() < length) {
    const Kind kind = below(3) == 0 ? Kind::compute : static_cast<Kind>(below(13));
    const bool nests = kind >= Kind::branch && kind <= Kind::repeat, jumps = kind == Kind::leave || kind == Kind::skip;
    if ((nests && depth == 3) || (jumps && !in_loop) || (kind == Kind::finish && below(3) != 0)) continue;
    Statement& made =
        block.emplace_back(Statement{kind, below(registers), below(registers), below(registers), below(60)});
    if (nests) made.body = random_block(random, depth + 1, in_loop || kind >= Kind::count, 2 + below(3));
    if (kind == Kind::branch || kind == Kind::choose) made.other = random_block(random, depth + 1, in_loop, below(3));
  }
  return block;
}

/// Each keeps numbers small.
template <class Real>
Real computed(uint32_t variant, const Real& a, const Real& b) {
  switch (variant % 6) {
    case 0: return sin(a + b * 0.5F);
    case 1: return a * b * 0.5F + 0.3F;
    case 2: return a / (b * b + 1.5F);
    case 3: return max(a * 0.9F, b * 0.8F + 0.1F);
    case 4: return exp(a * a * -1.0F) + b * -0.5F;
    default: return log(a * a + 1.0F) * 0.7F + sin(b) * 0.3F;
  }
}

/// Some loops pass more often than there are checkpoints.
template <class Whole>
Whole passes_of(const Statement& loop, uint32_t depth, const Whole& lane) {
  if (loop.variant % 5 == 0) return Whole(loop.variant % 4);
  return (lane * (loop.variant + 1) + loop.a) % 5U * (depth == 0 && loop.variant % 5 == 1 ? 45U : 1U);
}

// On the device.

struct Traced {
  Span<const float> x;
  Span<float> y;
  UInt lane = global_id().x;
  std::vector<Float> r = std::vector<Float>(registers);
  Array<float> memory{Array<float>(cells)};

  void run(const Block& block, const UInt& pass, uint32_t depth) {
    for (const Statement& each : block) run(each, pass, depth);
  }

  void run(const Statement& s, const UInt& pass, uint32_t depth) {
    static const Function search = [](Float& value, Float limit, UInt tries) -> Float {
      for_(0, tries, [&](UInt) {
        value = sin(value * 2.0F);
        return_if(value > limit, value * limit);
      });
      return value + 0.25F;
    };
    const UInt index = pass + lane + s.variant;
    const auto holds = [&] { return s.variant % 2 == 0 ? Bool(r[s.a] + 0.05F < r[s.b]) : Bool(index % 3 == 0); };
    const auto inner = [&](const Block& block) {
      return [&] {
        run(block, pass, depth + 1);
        r[s.to] *= 0.9F;
      };
    };
    switch (s.kind) {
      case Kind::compute: r[s.to] = computed(s.variant, r[s.a], r[s.b]); break;
      case Kind::gather: r[s.to] = r[s.to] * 0.5F + x[lane * inputs + index % inputs]; break;
      case Kind::load: r[s.to] = sin(memory[index % cells] + r[s.a]); break;
      case Kind::store: memory[index % cells] = r[s.a]; break;
      case Kind::call: r[s.to] = search(r[s.a], r[s.b] * 0.5F, index % 3); break;
      case Kind::emit: atomic_add(y[lane], r[s.a] * 0.125F); break;
      case Kind::branch: if_(holds(), inner(s.body)).else_(inner(s.other)); break;
      case Kind::choose: switch_(index % 4).case_({0, 2}, inner(s.body)).case_(1, inner(s.other)); break;
      case Kind::count: for_(0U, passes_of(s, depth, lane), [&](UInt i) { run(s.body, i, depth + 1); }); break;
      case Kind::repeat: {
        UInt left = passes_of(s, depth, lane);
        while_([&] { return left > 0 && r[s.a] < 0.9F; },
               [&] {
                 left -= 1;
                 run(s.body, left, depth + 1);
               });
        break;
      }
      case Kind::leave: break_if(holds()); break;
      case Kind::skip: continue_if(holds()); break;
      case Kind::finish: return_if(holds()); break;
    }
  }
};

Mapping traced(const Block& program) {
  return mapping({.workgroup = {lanes}, .retrace_loops = false}, [&](Span<const float> x, Span<float> y) {
    Traced state{x, y};
    for (uint32_t i = 0; i < registers; ++i) state.r[i] = x[state.lane * inputs + i];
    atomic_add(y[state.lane], state.r[0] * 0.01F);
    state.run(program, 0U, 0);
    for (const Float& each : state.r) atomic_add(y[state.lane], each);
  });
}

// On the host.

struct Number {
  double value = 0;
  std::array<double, inputs> slopes{};

  Number(float constant = 0) : value(constant) {}
  Number(double result, const Number& a, double by_a, const Number& b = {}, double by_b = 0) : value(result) {
    for (size_t i = 0; i < inputs; ++i) slopes[i] = (a.slopes[i] * by_a) + (b.slopes[i] * by_b);
    for (const double each : slopes) steepest = (std::max)(steepest, std::abs(each));
  }

  /// How near a comparison has come to going the other way, and how much a rounding may have grown.
  static inline double margin = 0, steepest = 0;

  friend Number operator+(const Number& a, const Number& b) { return {a.value + b.value, a, 1, b, 1}; }
  friend Number operator*(const Number& a, const Number& b) { return {a.value * b.value, a, b.value, b, a.value}; }
  friend Number operator/(const Number& a, const Number& b) {
    return {a.value / b.value, a, 1 / b.value, b, -a.value / b.value / b.value};
  }
  friend Number sin(const Number& a) { return {std::sin(a.value), a, std::cos(a.value)}; }
  friend Number exp(const Number& a) { return {std::exp(a.value), a, std::exp(a.value)}; }
  friend Number log(const Number& a) { return {std::log(a.value), a, 1 / a.value}; }
  friend bool operator<(const Number& a, const Number& b) {
    margin = (std::min)(margin, std::abs(a.value - b.value));
    return a.value < b.value;
  }
  friend Number max(const Number& a, const Number& b) { return a < b ? b : a; }
};

struct Interpreter {
  uint32_t lane;
  std::array<Number, inputs> x{};
  std::array<Number, registers> r{};
  std::array<Number, cells> memory{};
  Number y{};

  /// Gives the jump that ended it, or `compute`.
  Kind run(const Block& block, uint32_t pass, uint32_t depth) {
    for (const Statement& each : block) {
      if (const Kind jump = run(each, pass, depth); jump != Kind::compute) return jump;
    }
    return Kind::compute;
  }

  static Number search(Number& value, const Number& limit, uint32_t tries) {
    for (; tries > 0; --tries) {
      value = sin(value * 2.0F);
      if (limit < value) return value * limit;
    }
    return value + 0.25F;
  }

  Kind loop(const Statement& s, uint32_t depth) {
    const uint32_t passes = passes_of(s, depth, lane);
    for (uint32_t i = 0; i < passes && (s.kind == Kind::count || r[s.a] < 0.9F); ++i) {
      const Kind jump = run(s.body, s.kind == Kind::count ? i : passes - 1 - i, depth + 1);
      if (jump == Kind::leave) break;
      if (jump == Kind::finish) return jump;
    }
    return Kind::compute;
  }

  Kind run(const Statement& s, uint32_t pass, uint32_t depth) {
    const uint32_t index = pass + lane + s.variant;
    const auto holds = [&] { return s.variant % 2 == 0 ? r[s.a] + 0.05F < r[s.b] : index % 3 == 0; };
    const auto inner = [&](const Block& block) {
      const Kind jump = run(block, pass, depth + 1);
      if (jump == Kind::compute) r[s.to] = r[s.to] * 0.9F;
      return jump;
    };
    switch (s.kind) {
      case Kind::compute: r[s.to] = computed(s.variant, r[s.a], r[s.b]); break;
      case Kind::gather: r[s.to] = r[s.to] * 0.5F + x[index % inputs]; break;
      case Kind::load: r[s.to] = sin(memory[index % cells] + r[s.a]); break;
      case Kind::store: memory[index % cells] = r[s.a]; break;
      case Kind::call: r[s.to] = search(r[s.a], r[s.b] * 0.5F, index % 3); break;
      case Kind::emit: y = y + r[s.a] * 0.125F; break;
      case Kind::branch: return inner(holds() ? s.body : s.other);
      case Kind::choose: return index % 4 == 3 ? Kind::compute : inner(index % 4 == 1 ? s.other : s.body);
      case Kind::count:
      case Kind::repeat: return loop(s, depth);
      default: return holds() ? s.kind : Kind::compute;
    }
    return Kind::compute;
  }
};

/// Nothing if rounding to floats could change the path or the result.
std::optional<Number> on_host(const Block& program, const Floats& x, uint32_t lane) {
  Number::margin = Number::steepest = 1;
  Interpreter state{lane};
  for (uint32_t i = 0; i < inputs; ++i) {
    state.x[i] = x[(lane * inputs) + i];
    state.x[i].slopes[i] = 1;
  }
  state.r = state.x;
  state.y = state.r[0] * 0.01F;
  if (state.run(program, 0, 0) != Kind::finish) {
    for (const Number& each : state.r) state.y = state.y + each;
  }
  const bool is_sound = Number::margin > 1e-3 && Number::steepest < 50 && std::abs(state.y.value) < 1e3;
  return is_sound ? std::optional(state.y) : std::nullopt;
}

TEST_CASE("reverse mode, forward mode and dual numbers agree on random programs", "[random]") {
  uint32_t first = 0, count = 12;
  if (const char* given = std::getenv("SPVDSL_SEEDS")) std::istringstream(given) >> first >> count;
  uint32_t compared = 0;
  for (uint32_t seed = first; seed < first + count; ++seed) {
    std::mt19937 random(seed);
    const Block program = random_block(random, 0, false, 6);
    const Floats x = floats_between(lanes * inputs, seed), direction = floats_between(x.size(), seed + 1);
    CAPTURE(seed);
    const Mapping kernel = traced(program);
    const Floats gradient = gradient_of(kernel, Groups(1), x, Floats(lanes, 1));
    const Floats tangents = tangents_of(kernel, Groups(1), x, direction, lanes);
    uint32_t wrong_gradients = 0, wrong_tangents = 0;
    for (uint32_t lane = 0; lane < lanes; ++lane) {
      const std::optional<Number> expected = on_host(program, x, lane);
      if (!expected) continue;
      ++compared;
      const double tolerance = 2e-4 * Number::steepest * Number::steepest;
      double along = 0;
      for (uint32_t i = 0; i < inputs; ++i) {
        along += expected->slopes[i] * direction[(lane * inputs) + i];
        wrong_gradients += std::abs(gradient[(lane * inputs) + i] - expected->slopes[i]) <= tolerance ? 0 : 1;
      }
      wrong_tangents += std::abs(tangents[lane] - along) <= tolerance ? 0 : 1;
    }
    CHECK(wrong_gradients == 0);
    CHECK(wrong_tangents == 0);
  }
  CHECK(compared > count * lanes * 3 / 4);
}

}  // namespace
