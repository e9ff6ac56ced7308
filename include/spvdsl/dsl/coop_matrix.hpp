// Cooperative matrices: a matrix that the invocations of a subgroup or a workgroup hold and multiply together.
#pragma once

#include "spvdsl/dsl/internal/coop_matrix.hpp"

namespace spvdsl {

/// Which elements reduce() combines: those of each row, of each column, all, or those of each 2 by 2 square.
enum class Reduce : uint32_t { row = 1, column = 2, all = 3, two_by_two = 4 };

/// The last argument of mul_add().
struct MulAddOptions {
  /// For integers: the addition of the accumulator saturates.
  bool saturate = false;
};

/// The left factor, the right factor and the sum of a product. `a * b + c` is one multiply-add. They have + - * and /
/// and functions such as exp() and max() by element, and an accumulator converts explicitly to the other two. All
/// invocations of the scope must run each operation, with the same operands. Offsets and strides count the span's
/// elements. The members:
///   load(span, offset, stride, layout), store(...)   by rows, or by columns with Layout::column_major
///   load(span, offset, tensor_layout, [view], [decode...]), store(span, offset, tensor_layout, [view])
///   rows(), columns()
///   length(), m[i]   the elements that this invocation holds; which ones they are is the device's choice
/// A decode lambda takes the span's element that is the block, the block's coordinates and the coordinates within it,
/// and gives one value. A second may give a vector of 2, 4 or 8 neighbours.
template <class T, uint32_t Rows = dynamic, uint32_t Columns = dynamic, Scope S = Scope::subgroup>
using CoopMatA = Var<detail::dsl::coop_mat<T, Rows, Columns, detail::dsl::Use::a, S>>;
template <class T, uint32_t Rows = dynamic, uint32_t Columns = dynamic, Scope S = Scope::subgroup>
using CoopMatB = Var<detail::dsl::coop_mat<T, Rows, Columns, detail::dsl::Use::b, S>>;
template <class T, uint32_t Rows = dynamic, uint32_t Columns = dynamic, Scope S = Scope::subgroup>
using Accumulator = Var<detail::dsl::coop_mat<T, Rows, Columns, detail::dsl::Use::accumulator, S>>;

/// `a * b + c`, with options.
template <class TA, uint32_t M, uint32_t KA, Scope SA, class TB, uint32_t KB, uint32_t N, Scope SB, class C>
Var<C> mul_add(const CoopMatA<TA, M, KA, SA>& a, const CoopMatB<TB, KB, N, SB>& b, const Var<C>& c,
               MulAddOptions options = {}, SPVDSL_AT) {
  using namespace detail::dsl;
  require_factors<TA, TB, KA, KB, SA, SB>();
  require_addend<coop_mat<TA, M, N, Use::accumulator, SA>, C>();
  return multiply_add(handle_of(a), handle_of(b), handle_of(c), options.saturate, at);
}

/// Combines elements with `combine(x, y)`, in no fixed order, and spreads each result over its row, its column or the
/// whole. The result has the shape of `m`.
template <class T, uint32_t Rows, uint32_t Columns, Scope S, class F>
Accumulator<T, Rows, Columns, S> reduce(const Accumulator<T, Rows, Columns, S>& m, Reduce how, const F& combine,
                                        SPVDSL_AT) {
  return detail::dsl::reduce_with<T>(handle_of(m), how, {}, combine, at);
}
/// With another size in the dimension that is reduced. Reduce::two_by_two halves both.
template <uint32_t NewRows, uint32_t NewColumns, class T, uint32_t Rows, uint32_t Columns, Scope S, class F>
Accumulator<T, NewRows, NewColumns, S> reduce(const Accumulator<T, Rows, Columns, S>& m, Reduce how, const F& combine,
                                              SPVDSL_AT) {
  return detail::dsl::reduce_with<T>(handle_of(m), how, Shape{{NewRows, at}, {NewColumns, at}}.args(), combine, at);
}
/// The same, with the new size as a Shape.
template <class T, uint32_t Rows, uint32_t Columns, Scope S, class F>
Accumulator<T, dynamic, dynamic, S> reduce(const Accumulator<T, Rows, Columns, S>& m, Reduce how, const F& combine,
                                           const Shape& shape) {
  return detail::dsl::reduce_with<T>(handle_of(m), how, shape.args(), combine, shape.extents[0].at);
}

/// The matrix of `f(row, column, element, extra...)`. The lambda is a function of its own, so the kernel's values reach
/// it only as `extra`; a matrix there gives its matching element.
template <detail::dsl::CoopMatrix M, class F, detail::dsl::Traced... Extra>
Var<M> per_element(const Var<M>& m, const F& f, const Extra&... extra) {
  using namespace detail::dsl;
  static_assert(((!CoopMatrix<HeldBy<Extra>> || same_type<M, HeldBy<Extra>>) && ...),
                "spvdsl: the matrices of per_element have one type");
  const CallSite at = last_call_site();
  const Arg arguments[] = {Arg::traced(handle_of(extra), at)..., {}};
  const auto call = [&](const Handle* parameters) {
    return call_per_element<ScalarOf<M>, Extra...>(f, parameters, at, std::index_sequence_for<Extra...>{});
  };
  return map_elements(handle_of(m), {arguments, sizeof...(Extra)}, call, at);
}

/// An accumulator, transposed, as the right factor of another product.
template <class T, uint32_t Rows, uint32_t Columns, Scope S>
CoopMatB<T, Columns, Rows, S> transpose(const Accumulator<T, Rows, Columns, S>& m, SPVDSL_AT) {
  return transpose_accumulator(handle_of(m), at);
}

}  // namespace spvdsl

#ifndef SPVDSL_COMPILED
#include "spvdsl/dsl/internal/coop_matrix.ipp"
#endif
