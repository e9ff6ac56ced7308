// Cooperative vectors: each invocation's own vector, multiplied by a matrix in a buffer.
#pragma once

#include <utility>

#include "spvdsl/dsl/coop_matrix.hpp"

namespace spvdsl {
namespace detail::dsl {

template <class T, uint32_t N>
struct coop_vec {};

template <class T, uint32_t N>
struct Traits<coop_vec<T, N>> : Traits<vec<T, N>> {
  static constexpr TypeKind kind = TypeKind::coop_vector;
  template <class Other>
  using With = coop_vec<Other, N>;
};

template <class T, uint32_t N>
struct Describe<coop_vec<T, N>> {
  static_assert(is_scalar<T> && !has_bools<T>, "spvdsl: a cooperative vector holds numbers");
  static constexpr TypeInfo info{
      .kind = TypeKind::coop_vector, .scalar = scalar_code<T>(), .count = N, .element = &type_info<T>};
};

template <class T, uint32_t N, uint32_t M>
inline constexpr bool same_type<coop_vec<T, N>, coop_vec<T, M>> = extents_agree(N, M);

/// Values of `scalar` in a span, from `offset` on. The offset counts the span's elements.
struct VectorMemory {
  Handle span, offset;
  uint32_t element_size;
  const TypeInfo* scalar;
  Handle length;
};

struct MatrixMemory {
  /// Its length is the number of rows.
  VectorMemory start;
  Handle columns;
  /// A handle to nothing, if the layout needs none.
  Handle stride;
  Layout layout;
  bool transposed;
};

struct InputVector {
  Handle vector;
  const TypeInfo* interpretation;
  bool packed;
};

/// `fixed` is the type's own extent. `given` may be null unless that is `dynamic`.
SPVDSL_INLINE Handle view_extent(uint32_t fixed, const Shape* given, uint32_t position, uint32_t rank, CallSite at);
/// Without a stride, rows or columns follow one another directly.
SPVDSL_INLINE Handle matrix_stride(const MatrixMemory& matrix, const Arg* stride, CallSite at);
SPVDSL_INLINE void load_cooperative_vector(const Handle& vector, const Handle& span, uint32_t element_size,
                                           const Arg& offset);
SPVDSL_INLINE void store_cooperative_vector(const Handle& vector, const Handle& span, uint32_t element_size,
                                            const Arg& offset);
SPVDSL_INLINE Handle multiply_vector(const TypeInfo& scalar, const MatrixMemory& weights, const InputVector& input,
                                     CallSite at);
/// Fused, if allowed, if `vector` still holds what multiply_vector gave it, and if no memory was written since.
SPVDSL_INLINE Handle add_bias(const Handle& vector, const VectorMemory& bias, bool may_fuse, CallSite at);
SPVDSL_INLINE void accumulate_outer_product(const MatrixMemory& into, const Handle& column, const Handle& row,
                                            CallSite at);
SPVDSL_INLINE void accumulate_sum(const VectorMemory& into, const Handle& vector, CallSite at);

template <class T, uint32_t N>
class Parts<coop_vec<T, N>> : public LongVector<T, N> {
 public:
  using LongVector<T, N>::LongVector;

  /// `offset` counts the span's elements, and lies at a multiple of 16 bytes.
  template <class E>
  void load(const Span<E>& from, const Index& offset) & {
    require_bits_of<T, E>();
    load_cooperative_vector(handle_of(*this), handle_of(from), sizeof(E), offset);
  }
  template <class E>
  void store(const Span<E>& to, const Index& offset) const {
    static_assert(!std::is_const_v<E>, "spvdsl: a Span<const T> cannot be written");
    require_bits_of<T, E>();
    store_cooperative_vector(handle_of(*this), handle_of(to), sizeof(E), offset);
  }
};

/// `w * x`. It is the product as a usable variable, and a bias added while it is a temporary is fused with it.
template <class T, uint32_t N>
class VectorProduct : public Var<coop_vec<T, N>> {
 public:
  explicit VectorProduct(const Handle& place) : Var<coop_vec<T, N>>(place) {}
  using Var<coop_vec<T, N>>::operator=;
};

/// A vector of T that a product reads as K values of type As.
template <class As, class T, uint32_t K>
struct Interpreted {
  InputVector input;
};

template <class T, class E>
VectorMemory vector_memory(const Span<E>& span, const Arg& offset, const Handle& length) {
  static_assert(std::is_const_v<T> || !std::is_const_v<E>,
                "spvdsl: a view of a Span<const T> needs a const element type");
  require_bits_of<T, E>();
  return {handle_of(span), copy(offset), sizeof(E), &type_info<std::remove_const_t<T>>, length};
}

template <class View>
struct LocatedView {
  LocatedView(const View& of, CallSite place = CallSite::current()) : view(of), at(place) {}
  const View& view;
  CallSite at;
};

}  // namespace detail::dsl

template <class T, uint32_t N = dynamic>
using CoopVec = Var<detail::dsl::coop_vec<T, N>>;

/// N values of T in a buffer: a bias. The offset counts the span's elements, and lies at a multiple of 16 bytes.
template <class T, uint32_t N = dynamic>
class VectorView {
  using Scalar = std::remove_const_t<T>;
  using Located = detail::dsl::LocatedView<VectorView>;

 public:
  template <class E>
    requires(N != dynamic)
  VectorView(const Span<E>& span, const detail::dsl::Index& offset)
      : memory_(detail::dsl::vector_memory<T>(span, offset, view_extent(N, nullptr, 0, 1, offset.at))) {}
  template <class E>
  VectorView(const Span<E>& span, const detail::dsl::Index& offset, const Shape& shape)
      : memory_(detail::dsl::vector_memory<T>(span, offset, view_extent(N, &shape, 0, 1, offset.at))) {}
  VectorView(const VectorView&) = default;
  VectorView& operator=(const VectorView&) = delete;

  template <class U, uint32_t M>
  friend CoopVec<Scalar, M> operator+(detail::dsl::VectorProduct<U, M>&& product, const Located& bias) {
    require_sum<U, M>();
    return add_bias(handle_of(product), bias.view.memory_, true, bias.at);
  }
  template <class U, uint32_t M>
  friend CoopVec<Scalar, M> operator+(const Located& bias, detail::dsl::VectorProduct<U, M>&& product) {
    return std::move(product) + bias;
  }
  template <class U, uint32_t M>
  friend CoopVec<Scalar, M> operator+(const CoopVec<U, M>& x, const Located& bias) {
    require_sum<U, M>();
    static_assert(std::is_same_v<U, Scalar>, "spvdsl: traced types never convert implicitly; write cast<T>(x)");
    return add_bias(handle_of(x), bias.view.memory_, false, bias.at);
  }
  template <class U, uint32_t M>
  friend CoopVec<Scalar, M> operator+(const Located& bias, const CoopVec<U, M>& x) {
    return x + bias;
  }
  friend const detail::dsl::VectorMemory& memory_of(const VectorView& view) { return view.memory_; }

 private:
  template <class U, uint32_t M>
  static constexpr void require_sum() {
    detail::dsl::require_arithmetic<Scalar>();
    static_assert(detail::dsl::extents_agree(N, M), "spvdsl: shapes disagree: the bias is not the vector's length");
    static_assert(detail::dsl::is_integer<U> == detail::dsl::is_integer<Scalar>,
                  "spvdsl: a product and its bias are both integer or both floating-point");
  }

  detail::dsl::VectorMemory memory_;
};

/// A matrix of T in a buffer: weights. The offset and the stride count the span's elements, and lie at multiples of 64
/// and 16 bytes. Without a stride, rows (or columns) follow one another directly; the optimal layouts have none.
template <class T, uint32_t Rows = dynamic, uint32_t Columns = dynamic>
class MatrixView {
  using Index = detail::dsl::Index;
  using Located = detail::dsl::LocatedView<MatrixView>;
  static constexpr bool is_fixed = Rows != dynamic && Columns != dynamic;

 public:
  template <class E>
    requires is_fixed
  MatrixView(const Span<E>& span, const Index& offset, Layout layout = Layout::row_major)
      : memory_(describe(span, offset, nullptr, layout, nullptr)) {}
  template <class E>
    requires is_fixed
  MatrixView(const Span<E>& span, const Index& offset, Layout layout, const Index& stride)
      : memory_(describe(span, offset, nullptr, layout, &stride)) {}
  template <class E>
  MatrixView(const Span<E>& span, const Index& offset, const Shape& shape, Layout layout = Layout::row_major)
      : memory_(describe(span, offset, &shape, layout, nullptr)) {}
  template <class E>
  MatrixView(const Span<E>& span, const Index& offset, const Shape& shape, Layout layout, const Index& stride)
      : memory_(describe(span, offset, &shape, layout, &stride)) {}
  explicit MatrixView(const detail::dsl::MatrixMemory& memory) : memory_(memory) {}
  MatrixView(const MatrixView&) = default;
  MatrixView& operator=(const MatrixView&) = delete;

  template <class As, class U, uint32_t K>
  friend auto operator*(const Located& w, const detail::dsl::Interpreted<As, U, K>& x) {
    using namespace detail::dsl;
    using Weight = std::remove_const_t<T>;
    static_assert(extents_agree(Columns, K),
                  "spvdsl: shapes disagree: the matrix's columns are not the vector's length");
    static_assert(is_integer<As> == is_integer<Weight>,
                  "spvdsl: the weights and the input are both integer or both floating-point; see interpret<T>(x)");
    using Result = std::conditional_t<!is_integer<As> && is_float<U>, U, ProductScalar<As, Weight>>;
    return VectorProduct<Result, Rows>(multiply_vector(type_info<Result>, w.view.memory_, x.input, w.at));
  }
  template <class U, uint32_t K>
  friend auto operator*(const Located& w, const CoopVec<U, K>& x) {
    return w * detail::dsl::Interpreted<U, U, K>{{handle_of(x), &detail::dsl::type_info<U>, false}};
  }
  friend const detail::dsl::MatrixMemory& memory_of(const MatrixView& view) { return view.memory_; }

 private:
  template <class E>
  static detail::dsl::MatrixMemory describe(const Span<E>& span, const Index& offset, const Shape* shape, Layout layout,
                                            const Index* stride) {
    using namespace detail::dsl;
    MatrixMemory memory{vector_memory<T>(span, offset, view_extent(Rows, shape, 0, 2, offset.at)),
                        view_extent(Columns, shape, 1, 2, offset.at),
                        {},
                        layout,
                        false};
    memory.stride = matrix_stride(memory, stride, offset.at);
    return memory;
  }

  detail::dsl::MatrixMemory memory_;
};

/// The same memory, read as the transposed matrix.
template <class T, uint32_t Rows, uint32_t Columns>
MatrixView<T, Columns, Rows> transposed(const MatrixView<T, Rows, Columns>& w) {
  detail::dsl::MatrixMemory memory = memory_of(w);
  std::swap(memory.start.length, memory.columns);
  if (memory.layout > Layout::column_major) {
    memory.transposed = !memory.transposed;
  } else {
    memory.layout = memory.layout == Layout::row_major ? Layout::column_major : Layout::row_major;
  }
  return MatrixView<T, Columns, Rows>(memory);
}

/// As the input of a product, `x` is converted to As first. Conversions to integers round to even and saturate.
template <class As, class T, uint32_t N>
detail::dsl::Interpreted<As, T, N> interpret(const CoopVec<T, N>& x, SPVDSL_AT) {
  using namespace detail::dsl;
  return {{copy(Arg::traced(handle_of(x), at)), &type_info<As>, false}};
}

/// As the input of a product, each word of `x` is four values of As, the low byte first.
template <class As, uint32_t N>
detail::dsl::Interpreted<As, uint32_t, dynamic> interpret_packed(const CoopVec<uint32_t, N>& x, SPVDSL_AT) {
  using namespace detail::dsl;
  static_assert(is_one_of<As, int8_t, uint8_t>, "spvdsl: packed inputs are int8_t or uint8_t");
  return {{copy(Arg::traced(handle_of(x), at)), &type_info<As>, true}};
}

/// Atomically adds `column * transpose(row)` to a matrix.
template <class T, uint32_t Rows, uint32_t Columns, class U, uint32_t M, uint32_t N>
void outer_product_accumulate(const MatrixView<T, Rows, Columns>& w, const CoopVec<U, M>& column,
                              const CoopVec<U, N>& row, SPVDSL_AT) {
  using namespace detail::dsl;
  static_assert(!std::is_const_v<T>, "spvdsl: a view of const elements cannot be written");
  static_assert(extents_agree(Rows, M) && extents_agree(Columns, N), "spvdsl: shapes disagree in the outer product");
  accumulate_outer_product(memory_of(w), handle_of(column), handle_of(row), at);
}

/// Atomically adds `x` to a vector.
template <class T, uint32_t N, class U, uint32_t M>
void reduce_sum_accumulate(const VectorView<T, N>& sums, const CoopVec<U, M>& x, SPVDSL_AT) {
  using namespace detail::dsl;
  static_assert(!std::is_const_v<T>, "spvdsl: a view of const elements cannot be written");
  static_assert(std::is_same_v<std::remove_const_t<T>, U>,
                "spvdsl: traced types never convert implicitly; write cast<T>(x)");
  static_assert(extents_agree(N, M), "spvdsl: shapes disagree in the sum");
  accumulate_sum(memory_of(sums), handle_of(x), at);
}

}  // namespace spvdsl

#ifndef SPVDSL_COMPILED
#include "spvdsl/dsl/internal/coop_vector.ipp"
#endif
