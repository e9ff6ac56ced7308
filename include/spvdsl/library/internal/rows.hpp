// Kernels that give each row of a buffer to one workgroup.
#pragma once

#include <algorithm>
#include <bit>

#include "spvdsl/library/internal/call.hpp"
#include "spvdsl/library/internal/reader.hpp"
#include "spvdsl/library/workgroup.hpp"

namespace spvdsl::detail::library {

/// A workgroup takes a row, and each invocation `run` neighbours at a time.
struct RowForm {
  uint32_t invocations, run;
};

template <class In, class Out>
class Row {
 public:
  Row(const RowForm& form, const UInt& length, const Span<const In>& in, const Span<Out>& out)
      : form_(form), length_(length), start_(group_id().x * length), in_(in), out_(out) {}

  /// Folds `term(x)` over this invocation's values.
  template <class Op, class Term>
  Float fold(float initial, const Op& op, const Term& term) const {
    Float total = initial;
    for_runs([&](const UInt& column) {
      for (const Float& x : read_run<Float>(in_, start_ + column, form_.run)) total = op(total, term(x));
    });
    return total;
  }
  template <class Term>
  Float sum(const Term& term) const {
    return workgroup_add(fold(0, std::plus(), term));
  }
  template <class Term>
  Float mean(const Term& term) const {
    return sum(term) / Float(length_);
  }

  /// Stores `f(x, per_column[column]...)` for each value.
  template <class F, class... T>
  void store(const F& f, const Span<const T>&... per_column) const {
    for_runs([&](const UInt& column) {
      const auto put = [&](const std::vector<Float>& x, const auto&... factors) {
        for (uint32_t i = 0; i < form_.run; ++i) out_[start_ + column + i] = Var<Out>(f(x[i], factors[i]...));
      };
      put(read_run<Float>(in_, start_ + column, form_.run), read_run<Float>(per_column, column, form_.run)...);
    });
  }

 private:
  template <class F>
  void for_runs(const F& each) const {
    for_(local_id().x * form_.run, length_, form_.invocations * form_.run, each);
  }

  RowForm form_;
  UInt length_, start_;
  Span<const In> in_;
  Span<Out> out_;
};

template <class T>
bool starts_at_word(const Buffer<T>& buffer) {
  return runtime::Access::raw(buffer).slice().offset % 4 == 0;
}

/// Runs `body(row, parameter, per_column...)` for each row. Body has no state.
template <class In, class Out, class Body, class... T>
void run_rows(Stream& stream, const char* name, const Buffer<In>& in, Buffer<Out>& out, size_t length, float parameter,
              const Body& body, const Buffer<T>&... per_column) {
  static_assert(is_real<In> && is_real<Out> && (is_real<T> && ...),
                "spvdsl: softmax and the norms take float, half, bfloat16, e4m3 or e5m2");
  const Call call(name);
  if (length == 0 ? in.size() != 0 : call.count(in) % length != 0) {
    call.refuse(std::to_string(in.size()) + " values are not whole rows of " + std::to_string(length));
  }
  call.require_size("the output", out, in.size());
  (call.require_size("the bias", per_column, length), ...);
  call.require_same_or_apart(in, out);
  (call.require_apart(per_column, out), ...);
  if (length == 0) return;

  const Device device = stream.device();
  // Runs are loaded as words. A slice that starts inside one would be copied, which work in place does not allow.
  const uint32_t columns = call.count(length), run = starts_at_word(in) ? std::gcd(columns, 4U) : 1;
  const uint32_t most = (std::min)(device.info().limits.workgroup_invocations, 256U);
  const uint32_t invocations = is_cpu(device) ? cpu_width(device) : std::clamp(std::bit_ceil(columns / 8), 32U, most);
  const auto make = [](const RowForm& form, const Body& each) {
    return Kernel({.workgroup = {form.invocations}},
                  [&](UInt n, Float given, Span<const In> from, Span<Out> to, Span<const T>... factors) {
                    each(Row<In, Out>(form, n, from, to), given, factors...);
                  });
  };
  stream.run(kernel_for(make, RowForm{invocations, run}, {}, body), unchecked(name), Groups(in.size() / length),
             columns, parameter, in, out, per_column...);
}

}  // namespace spvdsl::detail::library
