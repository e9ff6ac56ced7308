// The type behind CoopVec, and how its products see matrices and biases in memory.
#pragma once

#include <utility>

#include "spvdsl/dsl/coop_matrix.hpp"

namespace spvdsl::detail::dsl {

template <class T, uint32_t N>
struct coop_vec {};

template <class T, uint32_t N>
struct Traits<coop_vec<T, N>> : Traits<vec<T, N>> {
  static constexpr TypeKind kind = TypeKind::coop_vector;
  /// There are no cooperative vectors of bools, so a mask is a plain vector.
  template <class Other>
  using With = std::conditional_t<std::is_same_v<Other, bool>, vec<bool, N>, coop_vec<Other, N>>;
};

template <class T, uint32_t N>
struct Describe<coop_vec<T, N>> {
  static_assert(is_scalar<T> && !has_bools<T> && !is_normalized<T>, "spvdsl: a cooperative vector holds numbers");
  static constexpr TypeInfo info{
      .kind = TypeKind::coop_vector, .scalar = scalar_code<T>(), .count = N, .element = &type_info<T>};
};

template <class T, uint32_t N, uint32_t M>
inline constexpr bool same_type<coop_vec<T, N>, coop_vec<T, M>> = extents_agree(N, M);

template <class T, uint32_t N, class U, uint32_t M>
inline constexpr bool has_conversion<coop_vec<T, N>, vec<U, M>> = extents_agree(N, M);
template <class T, uint32_t N, class U, uint32_t M>
inline constexpr bool has_conversion<vec<T, N>, coop_vec<U, M>> = extents_agree(N, M);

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
  /// Empty if the layout needs no stride.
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
/// Records one multiply-add if `may_fuse` is set, `vector` still holds the result of multiply_vector, and no memory was
/// written since. Otherwise it records a plain addition.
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

/// The result of `w * x`. It can be used as any variable can. Adding a bias while it is a temporary records one
/// multiply-add.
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

template <class T, uint32_t Rows, uint32_t Columns, class E>
MatrixMemory matrix_memory(const Span<E>& span, const Index& offset, const Shape* shape, Layout layout,
                           const Index* stride) {
  MatrixMemory memory{vector_memory<T>(span, offset, view_extent(Rows, shape, 0, 2, offset.at)),
                      view_extent(Columns, shape, 1, 2, offset.at),
                      {},
                      layout,
                      false};
  memory.stride = matrix_stride(memory, stride, offset.at);
  return memory;
}

inline MatrixMemory transposed_memory(MatrixMemory memory) {
  std::swap(memory.start.length, memory.columns);
  if (memory.layout > Layout::column_major) {
    memory.transposed = !memory.transposed;
  } else {
    memory.layout = memory.layout == Layout::row_major ? Layout::column_major : Layout::row_major;
  }
  return memory;
}

/// For a bias of N values of `Scalar`, added to a vector of M values of U.
template <class Scalar, uint32_t N, class U, uint32_t M>
constexpr void require_sum() {
  require_arithmetic<Scalar>();
  static_assert(extents_agree(N, M), "spvdsl: shapes disagree: the bias is not the vector's length");
  static_assert(is_integer<U> == is_integer<Scalar>,
                "spvdsl: a product and its bias are both integer or both floating-point");
}

}  // namespace spvdsl::detail::dsl
