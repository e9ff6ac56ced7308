// The type behind CoopMatA, CoopMatB and Accumulator, with its members and operators.
#pragma once

#include <utility>

#include "spvdsl/dsl/internal/callback.hpp"
#include "spvdsl/dsl/layout.hpp"
#include "spvdsl/dsl/memory.hpp"
#include "spvdsl/dsl/tensor_layout.hpp"

namespace spvdsl {
enum class Reduce : uint32_t;
}  // namespace spvdsl

namespace spvdsl::detail::dsl {

enum class Use : uint32_t { a, b, accumulator };

template <class T, uint32_t Rows, uint32_t Columns, Use U, Scope S>
struct coop_mat {};

template <class T, uint32_t Rows, uint32_t Columns, Use U, Scope S>
struct Traits<coop_mat<T, Rows, Columns, U, S>> {
  static constexpr TypeKind kind = TypeKind::coop_matrix;
  static constexpr uint32_t length = 0;
  static constexpr bool is_dynamic = Rows == dynamic || Columns == dynamic;
  using Scalar = T;
  template <class Other>
  using With = coop_mat<Other, Rows, Columns, U, S>;
};

template <class T, uint32_t Rows, uint32_t Columns, Use U, Scope S>
struct Describe<coop_mat<T, Rows, Columns, U, S>> {
  static_assert(is_scalar<T> && !has_bools<T> && !is_microscaling<T> && !is_normalized<T>,
                "spvdsl: a cooperative matrix holds integers, floats, bfloat16 or fp8");
  static_assert(S == Scope::subgroup || S == Scope::workgroup,
                "spvdsl: a cooperative matrix spans a subgroup or a workgroup");
  static constexpr TypeInfo info{.kind = TypeKind::coop_matrix,
                                 .scalar = scalar_code<T>(),
                                 .count = Columns,
                                 .element = &type_info<T>,
                                 .rows = Rows,
                                 .use = static_cast<uint32_t>(U),
                                 .scope = static_cast<uint32_t>(S)};
};

template <class T, uint32_t R1, uint32_t C1, uint32_t R2, uint32_t C2, Use U, Scope S>
inline constexpr bool same_type<coop_mat<T, R1, C1, U, S>, coop_mat<T, R2, C2, U, S>> =
    extents_agree(R1, R2) && extents_agree(C1, C2);

template <class T1, uint32_t R1, uint32_t C1, Use To, class T2, uint32_t R2, uint32_t C2, Use From, Scope S>
inline constexpr bool has_conversion<coop_mat<T1, R1, C1, To, S>, coop_mat<T2, R2, C2, From, S>> =
    extents_agree(R1, R2) && extents_agree(C1, C2) && (To == From || From == Use::accumulator);

template <class TA, uint32_t M, uint32_t KA, Scope SA, class TB, uint32_t KB, uint32_t N, Scope SB>
inline constexpr bool is_matrix_product<coop_mat<TA, M, KA, Use::a, SA>, coop_mat<TB, KB, N, Use::b, SB>> = true;

/// A load or a store converts nothing, so the array holds the values' own type, or unsigned integers as raw bits.
template <class T, class Element>
constexpr void require_bits_of() {
  using Stored = ScalarOf<std::remove_const_t<Element>>;
  static_assert(
      std::is_same_v<Stored, std::remove_const_t<T>> || (is_integer<Stored> && std::is_unsigned_v<Stored>),
      "spvdsl: a cooperative load or store converts nothing; the span holds this type, or raw unsigned words");
}

/// A function that the device calls for elements of a matrix. It is given the handles of its parameters.
using ElementFunction = Callback<Handle(const Handle*)>;

struct Decoder {
  ElementFunction function;
  const TypeInfo* result;
};

struct TensorAccess {
  Handle span;
  const TypeInfo* element;
  Arg offset;
  uint32_t rank;
  Handle layout;
  /// Empty if the access has no view.
  Handle view;
};

struct StridedAccess {
  Handle span;
  uint32_t element_size;
  Arg offset, stride;
  Layout layout;
};

SPVDSL_INLINE void load_strided(const Handle& matrix, const StridedAccess& from);
SPVDSL_INLINE void store_strided(const Handle& matrix, const StridedAccess& to);
SPVDSL_INLINE void load_addressed(const Handle& matrix, const TensorAccess& from,
                                  std::initializer_list<Decoder> decoders);
SPVDSL_INLINE void store_addressed(const Handle& matrix, const TensorAccess& to);
enum class Measure : uint8_t { rows, columns, length };
SPVDSL_INLINE Handle measure_matrix(const Handle& matrix, Measure which, CallSite at);
SPVDSL_INLINE Handle multiply_matrices(const TypeInfo& scalar, const Arg& a, const Handle& b);
/// Records one multiply-add if `product` still holds the result of multiply_matrices, and else a plain addition.
SPVDSL_INLINE Handle add_to_product(const Handle& product, const Arg& addend);
SPVDSL_INLINE Handle multiply_add(const Handle& a, const Handle& b, const Handle& c, bool saturate, CallSite at);
SPVDSL_INLINE Handle reduce_elements(const Handle& matrix, Reduce how, Args extents, ElementFunction combine,
                                     CallSite at);
SPVDSL_INLINE Handle map_elements(const Handle& matrix, Args extra, ElementFunction function, CallSite at);
SPVDSL_INLINE Handle transpose_accumulator(const Handle& matrix, CallSite at);

/// The result of `a * b`. It can be used as any variable can. Adding to it while it is a temporary records one
/// multiply-add.
template <class T>
class MatrixProduct : public Var<T> {
 public:
  explicit MatrixProduct(const Handle& place) : Var<T>(place) {}
  using Var<T>::operator=;
};

template <class A, class B>
using ProductScalar =
    std::conditional_t<!is_integer<A>, float,
                       std::conditional_t<std::is_signed_v<A> || std::is_signed_v<B>, int32_t, uint32_t>>;

template <class TA, class TB, uint32_t KA, uint32_t KB, Scope SA, Scope SB>
constexpr void require_factors() {
  static_assert(extents_agree(KA, KB) && SA == SB, "spvdsl: shapes disagree: A's columns are not B's rows");
  static_assert(is_integer<TA> == is_integer<TB>, "spvdsl: a product's matrices are all integer or all floating-point");
}

template <class Product, class Addend>
constexpr void require_addend() {
  static_assert(same_type<WithScalar<Product, ScalarOf<Addend>>, Addend>,
                "spvdsl: shapes disagree: the accumulator is not the product's shape");
  static_assert(has_integers<Product> == has_integers<Addend>,
                "spvdsl: a product's matrices are all integer or all floating-point");
}

template <class Element, uint32_t Rank, class T, class F>
struct DecodeCall {
  using Position = Var<std::array<uint32_t, Rank>>;
  using Returned = HeldBy<std::invoke_result_t<const F&, const Var<Element>&, Position, Position>>;
  using Result = WithScalar<Returned, T>;

  Handle operator()(const Handle* parameters) const {
    const Var<Element>& block = reference_to<Element>(parameters[0]);
    return copy(operand<Result>(decode(block, Position(parameters[1]), Position(parameters[2])), at));
  }
  const F& decode;
  CallSite at;
};

template <class T, uint32_t Rows, uint32_t Columns, Use U, Scope S>
class Parts<coop_mat<T, Rows, Columns, U, S>> : public Indexable<T> {
  using Self = coop_mat<T, Rows, Columns, U, S>;
  template <uint32_t Rank>
  using LayoutOf = Var<tensor_layout<Rank>>;
  template <uint32_t Rank>
  using ViewOf = Var<tensor_view<Rank>>;

 public:
  using Indexable<T>::Indexable;

  UInt rows(SPVDSL_AT) const { return measure_matrix(handle_of(*this), Measure::rows, at); }
  UInt columns(SPVDSL_AT) const { return measure_matrix(handle_of(*this), Measure::columns, at); }
  /// How many elements this invocation holds, as m[i]. Which ones they are is the device's choice.
  UInt length(SPVDSL_AT) const { return measure_matrix(handle_of(*this), Measure::length, at); }

  /// `offset` and `stride` count the span's elements.
  template <class E>
  void load(const Span<E>& from, const Index& offset, const Index& stride, Layout layout = Layout::row_major) & {
    require_bits_of<T, E>();
    load_strided(handle_of(*this), {handle_of(from), sizeof(E), offset, stride, layout});
  }
  template <class E>
  void store(const Span<E>& to, const Index& offset, const Index& stride, Layout layout = Layout::row_major) const {
    require_writable<E>();
    store_strided(handle_of(*this), {handle_of(to), sizeof(E), offset, stride, layout});
  }

  /// Through a tensor layout. The comment on CoopMatA describes the decode lambdas.
  template <class E, uint32_t Rank, class... Decode>
    requires(!Traced<Decode> && ...)
  void load(const Span<E>& from, const Index& offset, const LayoutOf<Rank>& layout, const Decode&... decode) & {
    load_with<E, Rank>(access(from, offset, layout, {}), decode...);
  }
  template <class E, uint32_t Rank, uint32_t ViewRank, class... Decode>
  void load(const Span<E>& from, const Index& offset, const LayoutOf<Rank>& layout, const ViewOf<ViewRank>& view,
            const Decode&... decode) & {
    load_with<E, Rank>(access(from, offset, layout, handle_of(view)), decode...);
  }
  template <class E, uint32_t Rank>
  void store(const Span<E>& to, const Index& offset, const LayoutOf<Rank>& layout) const {
    require_writable<E>();
    store_addressed(handle_of(*this), access(to, offset, layout, {}));
  }
  template <class E, uint32_t Rank, uint32_t ViewRank>
  void store(const Span<E>& to, const Index& offset, const LayoutOf<Rank>& layout, const ViewOf<ViewRank>& view) const {
    require_writable<E>();
    store_addressed(handle_of(*this), access(to, offset, layout, handle_of(view)));
  }

  template <class TB, uint32_t K, uint32_t N, Scope SB>
    requires(U == Use::a)
  friend auto operator*(const Located<Self>& a, const Var<coop_mat<TB, K, N, Use::b, SB>>& b) {
    require_factors<T, TB, Columns, K, S, SB>();
    using Wide = ProductScalar<T, TB>;
    return MatrixProduct<coop_mat<Wide, Rows, N, Use::accumulator, S>>(
        multiply_matrices(type_info<Wide>, a, handle_of(b)));
  }

 private:
  template <class E>
  static constexpr void require_writable() {
    static_assert(!std::is_const_v<E>, "spvdsl: a Span<const T> cannot be written");
    require_bits_of<T, E>();
  }

  template <class E, uint32_t Rank>
  static TensorAccess access(const Span<E>& span, const Arg& offset, const LayoutOf<Rank>& layout, const Handle& view) {
    return {handle_of(span), &type_info<std::remove_const_t<E>>, offset, Rank, handle_of(layout), view};
  }

  template <class E, uint32_t Rank, class... Decode>
  void load_with(const TensorAccess& from, const Decode&... decode) {
    static_assert(sizeof...(Decode) <= 2, "spvdsl: a load takes a scalar decode lambda, and at most a vector one too");
    if constexpr (sizeof...(Decode) == 0) require_bits_of<T, E>();
    using Block = std::remove_const_t<E>;
    load_addressed(handle_of(*this), from,
                   {Decoder{DecodeCall<Block, Rank, T, Decode>{decode, from.offset.at},
                            &type_info<typename DecodeCall<Block, Rank, T, Decode>::Result>}...});
  }
};

template <class T>
concept CoopMatrix = kind_of<T> == TypeKind::coop_matrix;

template <class P, CoopMatrix C>
Var<C> operator+(MatrixProduct<P>&& product, const Var<C>& addend) {
  require_addend<P, C>();
  return add_to_product(handle_of(product), Arg::traced(handle_of(addend), last_call_site()));
}
template <class P, CoopMatrix C>
Var<C> operator+(const Var<C>& addend, MatrixProduct<P>&& product) {
  return std::move(product) + addend;
}
template <class P, class C>
Var<C> operator+(MatrixProduct<C>&& addend, MatrixProduct<P>&& product) {
  return std::move(product) + static_cast<const Var<C>&>(addend);
}
template <class P, CoopMatrix C>
void operator+=(Var<C>& sum, MatrixProduct<P>&& product) {
  sum = std::move(product) + sum;
}

/// An extra argument of per_element: a matrix gives its matching element.
template <class U>
using PerElement = Var<std::conditional_t<CoopMatrix<HeldBy<U>>, ScalarOf<HeldBy<U>>, HeldBy<U>>>;

template <class T, class... Extra, class F, size_t... I>
Handle call_per_element(const F& f, const Handle* parameters, CallSite at, std::index_sequence<I...>) {
  return copy(operand<T>(
      f(UInt(parameters[0]), UInt(parameters[1]), Var<T>(parameters[2]), PerElement<Extra>(parameters[3 + I])...), at));
}

template <class T, class F>
Handle reduce_with(const Handle& matrix, Reduce how, Args extents, const F& combine, CallSite at) {
  return reduce_elements(
      matrix, how, extents,
      [&](const Handle* parameters) {
        return copy(operand<T>(combine(Var<T>(parameters[0]), Var<T>(parameters[1])), at));
      },
      at);
}

}  // namespace spvdsl::detail::dsl
