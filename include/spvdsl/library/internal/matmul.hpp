// Checks a product's sizes, and joins its method to its element types and its epilogue.
#pragma once

#include "spvdsl/library/internal/product_plans.hpp"

namespace spvdsl::detail::library {

template <class A, class B>
inline constexpr bool are_bytes = std::is_same_v<std::pair<A, B>, std::pair<int8_t, int8_t>>;
template <class A, class B>
inline constexpr bool are_bfloats = std::is_same_v<std::pair<A, B>, std::pair<bfloat16, bfloat16>>;

template <class A, class B>
using SumOf = std::conditional_t<are_bytes<A, B>, int32_t, float>;

template <class A, class B, class C>
Problem problem_of(const Matrix<A>& a, const Matrix<B>& b, const Matrix<C>& c, const MatmulOptions& options) {
  using Left = std::remove_const_t<A>;
  using Right = std::remove_const_t<B>;
  static_assert(is_readable<Left> && is_readable<Right>,
                "spvdsl: matmul's factors hold float, half, bfloat16, e4m3, e5m2, int8_t or blocks");
  const MatrixSize left = a.size(), right = b.size(), result = c.size();
  const auto shares = [&](size_t batches) {
    return batches == result.batches || (batches != 0 && result.batches % batches == 0);
  };
  if (left.columns != right.rows || result.rows != left.rows || result.columns != right.columns ||
      !shares(left.batches) || !shares(right.batches)) {
    Call("matmul").refuse(to_string(left) + " times " + to_string(right) + " does not give " + to_string(result));
  }
  const auto m = static_cast<uint32_t>(result.rows), n = static_cast<uint32_t>(result.columns);
  const bool is_turned = n <= 8 && n < m;
  std::optional<Component> factor;
  if (are_bytes<Left, Right>) {
    factor = Component::int8;
  } else if (are_bfloats<Left, Right>) {
    factor = Component::bfloat16;
  } else if (options.round_to_half ||
             (dsl::is_one_of<Left, half, e4m3, e5m2, int8_t> && dsl::is_one_of<Right, half, e4m3, e5m2, int8_t>)) {
    factor = Component::float16;
  }
  return {.batches = static_cast<uint32_t>(result.batches),
          .m = is_turned ? n : m,
          .n = is_turned ? m : n,
          .k = static_cast<uint32_t>(left.columns),
          .is_turned = is_turned,
          .b_is_along_depth = is_turned ? !a.stored().is_transposed : b.stored().is_transposed,
          .has_blocks = BlockFormat<Left> || BlockFormat<Right>,
          .is_integer = are_bytes<Left, Right>,
          .factor = factor};
}

/// All that shapes a product's kernel. Sizes do not, so that a sequence that grows compiles nothing new.
struct ProductForm {
  MatmulPlan plan;
  Reading a, b;
  uint32_t is_turned, depth_is_whole;
};

struct NoEpilogue {
  template <class T>
  Var<T> operator()(const UInt& /*row*/, const UInt& /*column*/, const Var<T>& sum) const {
    return sum;
  }
};
template <>
inline constexpr bool is_ours<NoEpilogue> = true;

template <class C, class T>
Var<C> converted_result(const Var<T>& value) {
  static_assert(std::is_same_v<C, T> || !std::is_integral_v<C>,
                "spvdsl: matmul will not narrow its sums to this integer type: convert them in an epilogue");
  return Var<C>(value);
}

template <class Factor, class T>
void multiply(const MatmulPlan& plan, const Product<Var<T>>& product) {
  using enum MatmulPlan::Method;
  switch (plan.method) {
    case registers: return multiply_in_registers(plan, product);
    case dots: return multiply_by_dots(plan, product);
    case cooperative: return multiply_cooperatively<Factor>(plan, product);
    default: return multiply_in_tiles(plan, product, plan.method == packed_tiles);
  }
}

/// A factor's place is its row stride, its batch stride, and the batches of the result that share each of its own.
/// The result's is its strides between rows, columns and batches.
template <class A, class B, class C, class F, class... P>
struct MakeProduct {
  auto operator()(const ProductForm& form, const F& epilogue) const {
    using Sum = Var<SumOf<A, B>>;
    using Factor = std::conditional_t<are_bytes<A, B>, int8_t, std::conditional_t<are_bfloats<A, B>, bfloat16, half>>;
    const bool cooperates = form.plan.method == MatmulPlan::Method::cooperative;
    const KernelOptions options = cooperates ? KernelOptions{.subgroups = cooperating_subgroups}
                                             : KernelOptions{.workgroup = {form.plan.invocations}};
    return Kernel(options, [&](UVec3 size, UVec3 a_place, UVec3 b_place, UVec3 c_place, Span<const A> a,
                               Span<const B> b, Span<C> c, P... extra) {
      const UInt m = size.x, n = size.y, k = size.z, batch = group_id().z;
      const bool is_whole = form.depth_is_whole != 0, is_turned = form.is_turned != 0;
      const Reader<Sum> left(a, form.a, batch / a_place.z * a_place.y, a_place.x, m, k, is_whole);
      const Reader<Sum> right(b, form.b, batch / b_place.z * b_place.y, b_place.x, n, k, is_whole);
      const auto store = [&](const UInt& first, const UInt& second, const Sum& sum) {
        const UInt &row = is_turned ? second : first, &column = is_turned ? first : second;
        if_(row < m && column < n, [&] {
          c[batch * c_place.z + row * c_place.x + column * c_place.y] =
              converted_result<C>(call_given(epilogue, batch * m + row, UInt(column), Sum(sum), extra...));
        });
      };
      multiply<Factor>(
          form.plan, is_turned ? Product<Sum>{right, left, n, m, k, store} : Product<Sum>{left, right, m, n, k, store});
    });
  }
};

template <class A, class B, class C, class F, class... P, class... Arguments>
void run_matmul(Stream& stream, const Matrix<A>& a, const Matrix<B>& b, const Matrix<C>& c,
                const MatmulOptions& options, const F& epilogue, Extras<P...>, Arguments&... arguments) {
  static_assert(!std::is_const_v<C> && !BlockFormat<C>, "spvdsl: matmul's result holds numbers, and is not const");
  using Left = std::remove_const_t<A>;
  using Right = std::remove_const_t<B>;
  const Call call("matmul");
  const Problem problem = problem_of(a, b, c, options);
  const Buffer<Left> left = a.buffer();
  const Buffer<Right> right = b.buffer();
  Buffer<C> result = c.buffer();
  call.require_apart(left, result);
  call.require_apart(right, result);

  const Plans plans = plans_for(stream.device(), problem);
  const MatmulPlan plan = options.plan.value_or(plans.all().front());
  if (std::ranges::find(plans.all(), plan) == plans.all().end()) {
    call.refuse("the plan is not one that matmul_plans gives for these matrices on this device");
  }
  const Stored &x = a.stored(), &y = b.stored(), &z = c.stored();
  const ProductForm form{plan,
                         {!x.is_transposed, alignment_of<Left>(x.columns, x.stride)},
                         {y.is_transposed, alignment_of<Right>(y.columns, y.stride)},
                         problem.is_turned,
                         problem.k % plan.depth == 0};
  const auto place = [&](const Stored& factor) {
    return uvec3{factor.stride, factor.rows * factor.stride, problem.batches / (std::max)(factor.batches, 1U)};
  };
  const auto [rows, columns] = group_tile(plan);
  const std::string code = code_of<C, uint32_t, uint32_t, SumOf<Left, Right>>(epilogue, Extras<P...>());
  stream.run(kernel_for(MakeProduct<Left, Right, C, F, P...>(), form, code, epilogue),
             std::is_same_v<F, NoEpilogue> ? unchecked("matmul") : RunOptions{.name = "matmul"},
             Groups(divide_up(problem.n, columns), divide_up(problem.m, rows), problem.batches),
             uvec3{problem.is_turned ? problem.n : problem.m, problem.is_turned ? problem.m : problem.n, problem.k},
             place(x), place(y),
             uvec3{z.is_transposed ? 1 : z.stride, z.is_transposed ? z.stride : 1, z.rows * z.stride}, left, right,
             result, arguments...);
}

template <class F>
concept Epilogue = !std::is_same_v<F, MatmulOptions>;

}  // namespace spvdsl::detail::library
