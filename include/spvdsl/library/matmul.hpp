// Matrix products of any shape, from a matrix times a vector up.
#pragma once

#include <vector>

#include "spvdsl/library/internal/matmul.hpp"

namespace spvdsl {

/// c = a * b. The factors hold float, half, bfloat16, e4m3, e5m2, int8_t or blocks, in any pairing. Sums are floats,
/// or 32-bit integers if both hold int8_t. A factor with fewer batches than c shares each among neighbouring ones.
template <class A, class B, class C>
void matmul(Stream& stream, const Matrix<A>& a, const Matrix<B>& b, const Matrix<C>& c,
            const MatmulOptions& options = {}) {
  using namespace detail::library;
  run_matmul(stream, a, b, c, options, NoEpilogue(), Extras<>());
}

/// Stores `epilogue(row, column, sum, arguments...)` in place of each sum. Rows are counted through all the batches.
template <class A, class B, class C, detail::library::Epilogue F, class... Arguments>
void matmul(Stream& stream, const Matrix<A>& a, const Matrix<B>& b, const Matrix<C>& c, const MatmulOptions& options,
            F epilogue, Arguments&&... arguments) {
  using namespace detail::library;
  run_matmul(stream, a, b, c, options, epilogue, extra_parameters<3, F, Arguments...>(), arguments...);
}
template <class A, class B, class C, detail::library::Epilogue F, class... Arguments>
void matmul(Stream& stream, const Matrix<A>& a, const Matrix<B>& b, const Matrix<C>& c, F epilogue,
            Arguments&&... arguments) {
  matmul(stream, a, b, c, MatmulOptions{}, epilogue, arguments...);
}

/// The plans that suit this product on this device. The first is the default.
template <class A, class B, class C>
std::vector<MatmulPlan> matmul_plans(const Device& device, const Matrix<A>& a, const Matrix<B>& b, const Matrix<C>& c,
                                     const MatmulOptions& options = {}) {
  const auto plans = detail::library::plans_for(device, detail::library::problem_of(a, b, c, options));
  return {plans.all().begin(), plans.all().end()};
}

/// x / (1 + e^-x), for epilogues.
template <class T>
Var<T> silu(const Var<T>& x) {
  return x / (1 + exp(-x));
}

}  // namespace spvdsl
