#include "preprocess/condition.hpp"

#include "source/limits.hpp"
#include "source/literals.hpp"

namespace spvdsl::glsl::detail {

namespace conditions {
namespace {

using enum TokenKind;

struct Value {
  uint64_t bits = 0;
  bool is_unsigned = false;

  int64_t as_signed() const { return static_cast<int64_t>(bits); }
};

Value truth(bool holds) { return {holds ? 1u : 0u}; }

/// Zero for a token that is no binary operator.
int precedence(TokenKind kind) {
  switch (kind) {
      // clang-format off
    case star: case slash: case percent: return 10;
    case plus: case minus: return 9;
    case shift_left: case shift_right: return 8;
    case less: case greater: case less_equal: case greater_equal: return 7;
    case equal_equal: case bang_equal: return 6;
    // clang-format on
    case amp: return 5;
    case caret: return 4;
    case pipe: return 3;
    case amp_amp: return 2;
    case pipe_pipe: return 1;
    default: return 0;
  }
}

Value shift(TokenKind kind, Value a, Value b) {
  const bool fills = kind == shift_right && !a.is_unsigned && a.as_signed() < 0;
  if (b.bits >= 64) return {fills ? ~uint64_t{0} : 0, a.is_unsigned};
  return {kind == shift_left ? a.bits << b.bits : fills ? ~(~a.bits >> b.bits) : a.bits >> b.bits, a.is_unsigned};
}

Value divide(TokenKind kind, Value a, Value b) {
  const bool is_unsigned = a.is_unsigned || b.is_unsigned;
  if (b.bits == 0) return {0, is_unsigned};
  if (is_unsigned) return {kind == slash ? a.bits / b.bits : a.bits % b.bits, true};
  if (b.as_signed() == -1) return {kind == slash ? 0 - a.bits : 0};  // the least value would trap
  return {static_cast<uint64_t>(kind == slash ? a.as_signed() / b.as_signed() : a.as_signed() % b.as_signed())};
}

Value apply(TokenKind kind, Value a, Value b) {
  const bool is_unsigned = a.is_unsigned || b.is_unsigned;
  const auto below = [&](Value x, Value y) { return is_unsigned ? x.bits < y.bits : x.as_signed() < y.as_signed(); };
  switch (kind) {
    case star: return {a.bits * b.bits, is_unsigned};
    case plus: return {a.bits + b.bits, is_unsigned};
    case minus: return {a.bits - b.bits, is_unsigned};
    case amp: return {a.bits & b.bits, is_unsigned};
    case caret: return {a.bits ^ b.bits, is_unsigned};
    case pipe: return {a.bits | b.bits, is_unsigned};
    case less: return truth(below(a, b));
    case greater: return truth(below(b, a));
    case less_equal: return truth(!below(b, a));
    case greater_equal: return truth(!below(a, b));
    case equal_equal: return truth(a.bits == b.bits);
    case bang_equal: return truth(a.bits != b.bits);
    case amp_amp: return truth(a.bits != 0 && b.bits != 0);
    case pipe_pipe: return truth(a.bits != 0 || b.bits != 0);
    case shift_left:
    case shift_right: return shift(kind, a, b);
    default: return divide(kind, a, b);
  }
}

class Evaluator {
 public:
  Evaluator(Context& context, std::span<const Token>& tokens, Location directive, bool es)
      : context_(context), tokens_(tokens), last_(directive), es_(es) {}

  // binary: unary {operator unary}. An operand that && or || skips is not `live`, and may divide by zero.
  Value binary(int least_precedence, bool live) {
    Value left = unary(live);
    while (!failed_ && precedence(peek()) >= least_precedence) {
      const Token op = take();
      const bool skipped = (op.kind == amp_amp && left.bits == 0) || (op.kind == pipe_pipe && left.bits != 0);
      const Value right = binary(precedence(op.kind) + 1, live && !skipped);
      if (live && right.bits == 0 && (op.kind == slash || op.kind == percent)) fail(op.location, "division by zero");
      left = apply(op.kind, left, right);
    }
    return left;
  }

  bool failed() const { return failed_; }

 private:
  TokenKind peek() const { return tokens_.empty() ? end : tokens_.front().kind; }

  Token take() {
    if (tokens_.empty()) return {.kind = newline, .location = last_};
    const Token token = tokens_.front();
    tokens_ = tokens_.subspan(1);
    last_ = token.location;
    return token;
  }

  template <class... Arguments>
  Value fail(Location at, std::string_view format, const Arguments&... arguments) {
    if (!failed_) context_.diagnostics.error(at, format, arguments...);
    failed_ = true;
    return {};
  }

  // unary: number | name | '(' binary ')' | ('+' | '-' | '~' | '!') unary
  Value unary(bool live) {
    const Token token = take();
    if (token.kind == number) return literal(token);
    if (token.kind == identifier) {
      return es_ && live ? fail(token.location, "'{}' is not a macro, and ESSL does not read it as 0", token.name)
                         : Value{};
    }
    if (token.kind != left_paren && token.kind != plus && token.kind != minus && token.kind != tilde &&
        token.kind != bang) {
      return fail(token.location, "expected a value in this directive, not '{}'", spelling(token, context_.names));
    }
    if (++depth_ > limits::condition_nesting) {
      return fail(token.location, "this expression nests deeper than the limit of {}", limits::condition_nesting);
    }
    const Value operand = token.kind == left_paren ? binary(1, live) : unary(live);
    --depth_;
    if (token.kind == left_paren && take().kind != right_paren) return fail(last_, "expected ')' in this directive");
    if (token.kind == bang) return truth(operand.bits == 0);
    return {token.kind == minus   ? 0 - operand.bits
            : token.kind == tilde ? ~operand.bits
                                  : operand.bits,
            operand.is_unsigned};
  }

  Value literal(const Token& token) {
    const Number value = read_number(context_.names.text(token.name));
    if (value.fault != nullptr) return fail(token.location, "'{}' {}", token.name, value.fault);
    if (value.is_float()) return fail(token.location, "'{}' is not an integer, as a directive needs", token.name);
    return {value.bits,
            value.kind == NumberKind::uint32 || value.kind == NumberKind::uint16 || value.kind == NumberKind::uint64};
  }

  Context& context_;
  std::span<const Token>& tokens_;
  Location last_;
  bool es_;
  bool failed_ = false;
  size_t depth_ = 0;
};

}  // namespace
}  // namespace conditions

std::optional<int64_t> evaluate_condition(Context& context, std::span<const Token>& tokens, Location directive,
                                          bool es) {
  conditions::Evaluator evaluator(context, tokens, directive, es);
  const auto value = evaluator.binary(1, true);
  return evaluator.failed() ? std::nullopt : std::optional(value.as_signed());
}

}  // namespace spvdsl::glsl::detail
