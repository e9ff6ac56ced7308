// Fuses a formula in x and y, typed at run time, into one kernel: the parser computes on traced values, so parsing is
// compiling. Usage: formula ["sqrt(x * x + y * y) / 2" ...]
#include <algorithm>
#include <cstdlib>

#include "common.hpp"

using namespace spvdsl;

namespace {

/// Evaluates a formula on Float, which records it, or on double, which gives the reference.
template <class Number>
class Evaluator {
 public:
  Evaluator(std::string_view formula, const Number& x, const Number& y) : rest_(formula), x_(x), y_(y) {}

  Number whole() {
    Number result = sum();
    if (skip_spaces(); !rest_.empty()) fail("an operator");
    return result;
  }

 private:
  // sum: product (('+' | '-') product)*
  Number sum() {
    Number result = product();
    for (char op = 0; (op = take_one_of("+-")) != 0;) result = op == '+' ? result + product() : result - product();
    return result;
  }

  // product: factor (('*' | '/') factor)*
  Number product() {
    Number result = factor();
    for (char op = 0; (op = take_one_of("*/")) != 0;) result = op == '*' ? result * factor() : result / factor();
    return result;
  }

  // factor: '-' factor | number | 'x' | 'y' | function? '(' sum ')'
  Number factor() {
    using std::abs, std::cos, std::exp, std::log, std::sin, std::sqrt, std::tanh;
    if (take("-")) return -factor();
    if (take("abs")) return abs(in_parentheses());
    if (take("cos")) return cos(in_parentheses());
    if (take("exp")) return exp(in_parentheses());
    if (take("log")) return log(in_parentheses());
    if (take("sin")) return sin(in_parentheses());
    if (take("sqrt")) return sqrt(in_parentheses());
    if (take("tanh")) return tanh(in_parentheses());
    if (take("x")) return x_;
    if (take("y")) return y_;
    if (rest_.starts_with('(')) return in_parentheses();
    const std::string text(rest_);
    char* end = nullptr;
    const double number = std::strtod(text.c_str(), &end);
    if (end == text.c_str()) fail("a number, x, y or a function");
    rest_.remove_prefix(end - text.c_str());
    return number;
  }

  Number in_parentheses() {
    if (!take("(")) fail("(");
    Number result = sum();
    if (!take(")")) fail(")");
    return result;
  }

  void skip_spaces() {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
  }
  bool take(std::string_view word) {
    skip_spaces();
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }
  char take_one_of(std::string_view operators) {
    for (const char& op : operators) {
      if (take({&op, 1})) return op;
    }
    return 0;
  }
  [[noreturn]] void fail(const std::string& expected) const {
    throw std::runtime_error("expected " + expected + (rest_.empty() ? " at the end" : " at: " + std::string(rest_)));
  }

  std::string_view rest_;
  Number x_, y_;
};

auto fuse(std::string_view formula) {
  return Kernel({.workgroup = {256}}, [&](Span<const float> x, Span<const float> y, Span<float> out) {
    UInt i = global_id().x;
    if_(i < out.size(), [&] { out[i] = Evaluator<Float>(formula, x[i], y[i]).whole(); });
  });
}

}  // namespace

int main(int argc, char** argv) {
  return example::run([&](const Device& gpu) {
    std::vector<std::string> formulas(argv + 1, argv + argc);
    if (formulas.empty()) formulas = {"x * y + 1", "0.5 * x * (1 + tanh(0.8 * (x - y * y / 3)))", "x * y + 1"};

    const std::vector<float> xs = example::random_floats(10'000, 1, 0.5, 2),
                             ys = example::random_floats(xs.size(), 2, 0.5, 2);
    const Buffer x(gpu, xs), y(gpu, ys);
    Buffer<float> out(gpu, xs.size());
    const KernelFamily fused(fuse);
    for (const std::string& formula : formulas) {
      gpu.run(fused(formula), Threads(out.size()), x, y, out);
      std::vector<double> expected;
      double largest = 1;
      for (size_t i = 0; i < xs.size(); ++i) {
        expected.push_back(Evaluator<double>(formula, xs[i], ys[i]).whole());
        largest = std::max(largest, std::abs(expected.back()));
      }
      example::expect_close(formula.c_str(), out.download(), expected, 2e-3 * largest);
    }
    std::printf("%zu formulas took %d traces\n", formulas.size(), static_cast<int>(fused.counts().traces));
  });
}
