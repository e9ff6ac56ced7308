// How the parameters of a kernel map to bindings and push constants.
#pragma once

#include "spvdsl/dsl/internal/texel_format.hpp"
#include "spvdsl/dsl/layering.hpp"
#include "spvdsl/dsl/memory.hpp"

namespace spvdsl {

template <class T, uint32_t Rank>
class TensorSpan;
template <class T, uint32_t Rank, uint32_t Count>
class TensorArray;
template <class T, uint32_t Rank, Layering Layers>
class ImageSpan;
template <class T, uint32_t Rank, Layering Layers>
class Texture;
template <class T>
class TexelSpan;
template <class Resource, uint32_t Count>
class ResourceArray;

namespace detail {

enum class ParameterKind : uint8_t { value, storage, uniform, tensor, image, texture, texels };

/// Where an argument goes: a resource to `set` and `binding`, a value to the push constants at `offset`. A value is
/// the host's bytes, except that a bool is a uint32_t.
struct ArgumentBinding {
  uint32_t set = 0;
  uint32_t binding = 0;
  uint32_t offset = 0;
};

template <ParameterKind Kind, class T, uint32_t Rank = 0, uint32_t Count = 0, Layering Layers = Layering::none>
struct ParameterOf {
  static constexpr ParameterKind kind = Kind;
  using Host = std::remove_const_t<T>;
  static constexpr bool writable = !std::is_const_v<T>;
  static constexpr uint32_t rank = Rank;
  /// The length of an array of resources; 0 for any other parameter.
  static constexpr uint32_t count = Count;
  static constexpr Layering layering = Layers;
};

template <class P>
struct ParameterTraits : ParameterOf<ParameterKind::value, const float> {
  static_assert(!std::is_same_v<P, dsl::AutoParameter>,
                "spvdsl: a kernel's parameter cannot be auto; name its type, such as Float or Span<float>");
  static_assert(std::is_same_v<P, dsl::AutoParameter>,
                "spvdsl: a kernel's parameters are traced types: Float rather than float, Span, Uniform and so on");
};
template <class T>
struct ParameterTraits<Var<T>> : ParameterOf<ParameterKind::value, const T> {};
template <class T>
struct ParameterTraits<Span<T>> : ParameterOf<ParameterKind::storage, T> {};
template <class T>
struct ParameterTraits<Uniform<T>> : ParameterOf<ParameterKind::uniform, const T> {};
template <class T, uint32_t Rank>
struct ParameterTraits<TensorSpan<T, Rank>> : ParameterOf<ParameterKind::tensor, T, Rank> {};
template <class T, uint32_t Rank, uint32_t Count>
struct ParameterTraits<TensorArray<T, Rank, Count>> : ParameterOf<ParameterKind::tensor, T, Rank, Count> {};
template <class T, uint32_t Rank, Layering Layers>
struct ParameterTraits<ImageSpan<T, Rank, Layers>> : ParameterOf<ParameterKind::image, T, Rank, 0, Layers> {};
template <class T, uint32_t Rank, Layering Layers>
struct ParameterTraits<Texture<T, Rank, Layers>> : ParameterOf<ParameterKind::texture, const T, Rank, 0, Layers> {};
template <class T>
struct ParameterTraits<TexelSpan<T>> : ParameterOf<ParameterKind::texels, T, 1> {};
template <class Resource, uint32_t Count>
struct ParameterTraits<ResourceArray<Resource, Count>> : ParameterTraits<Resource> {
  using Each = Resource;
  static constexpr uint32_t count = Count;
};

namespace dsl {

/// A parameter that stands for several. See bundle.hpp, which the header of such a parameter includes.
template <class P>
concept Bundle = requires { typename ParameterTraits<P>::Parts; };
template <class... P>
struct Unbundled;

struct ParameterInfo {
  ParameterKind kind;
  /// The type of the value, of one element, or of one channel as the kernel sees it.
  const TypeInfo* type;
  bool writable;
  uint32_t rank;
  TexelFormat texel{};
  uint32_t count = 0;
  Layering layering = Layering::none;
  /// It belongs to the same bundle as the one before.
  bool is_later_part = false;

  /// These two are for the kinds that have texels.
  constexpr spv::Dim dim() const {
    if (kind == ParameterKind::texels) return spv::DimBuffer;
    return layering >= Layering::cube ? spv::DimCube : static_cast<spv::Dim>(rank - 1);
  }
  constexpr bool is_arrayed() const { return layering == Layering::array || layering == Layering::cube_array; }
};

template <class P>
constexpr ParameterInfo parameter_info() {
  using Mapping = ParameterTraits<P>;
  using Host = typename Mapping::Host;
  constexpr bool may_be_bool = Mapping::kind == ParameterKind::value || Mapping::kind == ParameterKind::tensor;
  if constexpr (Mapping::kind >= ParameterKind::image) {
    return {Mapping::kind,      &type_info<ScalarOf<TexelValue<Host>>>,
            Mapping::writable,  Mapping::rank,
            texel_format<Host>, Mapping::count,
            Mapping::layering};
  } else {
    if constexpr (!(may_be_bool && std::is_same_v<Host, bool>)) static_assert(is_storable<Host>());
    return {Mapping::kind, &type_info<Host>, Mapping::writable, Mapping::rank, {}, Mapping::count};
  }
}

struct Signature {
  const ParameterInfo* parameters;
  uint32_t count;
};

/// It has one spare entry, since a kernel may have no parameters and C++ has no empty arrays.
template <class... P>
inline constexpr ParameterInfo parameter_infos[] = {parameter_info<P>()..., {}};

template <class... P>
inline constexpr Signature signature_of = {parameter_infos<P...>, sizeof...(P)};

}  // namespace dsl
}  // namespace detail
}  // namespace spvdsl
