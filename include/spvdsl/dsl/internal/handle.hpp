// The untyped values that the public templates pass to the functions that record IR.
#pragma once

#include "spvdsl/dsl/internal/type_info.hpp"
#include "spvdsl/ir/core/list.hpp"

namespace spvdsl::detail::dsl {

/// A line of the user's C++.
struct CallSite {
  const char* file;
  uint32_t line;

  static constexpr CallSite current(const char* file = __builtin_FILE(), uint32_t line = __builtin_LINE()) {
    return {file, line};
  }
};

/// Names an lvalue of one trace. Neither number is ever reused. It also keeps the line where it was made, so that an
/// error can name that line after the trace has ended.
struct Handle {
  /// 0 in an empty handle.
  uint64_t trace = 0;
  uint32_t lvalue = 0;
  uint32_t line = 0;
  const char* file = nullptr;
};

/// The base of every traced object.
class Cell {
 public:
  explicit Cell(const Handle& place) : spvdsl_handle_(place) {}
  friend const Handle& handle_of(const Cell& cell) { return cell.spvdsl_handle_; }

 private:
  Handle spvdsl_handle_;
};

/// An operand, traced or from the host, and where it was written.
struct Arg {
  enum class Source : uint8_t { traced, bytes, signed_number, unsigned_number, real_number };

  Source source = Source::traced;
  Handle handle{};
  /// The type of the bytes, or the scalar type that a number takes.
  const TypeInfo* type = nullptr;
  union {
    const void* bytes = nullptr;
    uint64_t whole;
    double real;
  };
  CallSite at{};

  bool is_traced() const { return source == Source::traced; }

  /// `whole` keeps the address of the handle, which is that of the user's object: see Trace::objects.
  static Arg traced(const Handle& handle, CallSite at) {
    return {Source::traced, handle, nullptr, {.whole = reinterpret_cast<uintptr_t>(&handle)}, at};
  }
  static Arg host(const TypeInfo& type, const void* bytes, CallSite at) {
    return {Source::bytes, {}, &type, {bytes}, at};
  }
  static Arg number(const TypeInfo& type, uint64_t value, CallSite at) {
    return {Source::unsigned_number, {}, &type, {.whole = value}, at};
  }
  static Arg number(const TypeInfo& type, int64_t value, CallSite at) {
    return {Source::signed_number, {}, &type, {.whole = static_cast<uint64_t>(value)}, at};
  }
  static Arg number(const TypeInfo& type, double value, CallSite at) {
    return {Source::real_number, {}, &type, {.real = value}, at};
  }
  /// The number as a uint32_t if it fits, and else as a uint64_t.
  static Arg integer(uint64_t value, CallSite at) {
    return number(value >> 32 == 0 ? type_info<uint32_t> : type_info<uint64_t>, value, at);
  }
};

using Args = ir::List<Arg>;

}  // namespace spvdsl::detail::dsl

// A last parameter, named `at`, whose default is the caller's file and line. Errors and faults report that line.
#define SPVDSL_AT ::spvdsl::detail::dsl::CallSite at = ::spvdsl::detail::dsl::CallSite::current()
