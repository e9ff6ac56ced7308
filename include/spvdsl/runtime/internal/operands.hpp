// A launch's arguments. The templates check what the compiler can, and hand on one untyped form.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "spvdsl/runtime/any_kernel.hpp"
#include "spvdsl/runtime/buffer.hpp"
#include "spvdsl/runtime/image.hpp"
#include "spvdsl/runtime/internal/argument_errors.hpp"
#include "spvdsl/runtime/internal/changing_value.hpp"
#include "spvdsl/runtime/tensor.hpp"

namespace spvdsl {
namespace detail {
template <class P>
struct ParameterTraits;
}
}  // namespace spvdsl

namespace spvdsl::detail::runtime {

// In all of these, `writable` says whether the caller passed the argument without const.

struct BufferOperand {
  const RawBuffer* buffer;
  Element element;
  bool writable;
  /// Set only in a launch by name. It is HostType::parts.
  const dsl::TypeInfo* parts = nullptr;
  /// For a texel buffer. It has no channels if the elements are no texels.
  TexelFormat texel{};
};

struct TensorOperand {
  const RawTensor* tensor;  // none for an array
  bool writable;
  std::vector<RawTensor> array{};

  std::span<const RawTensor> tensors() const { return tensor != nullptr ? std::span(tensor, 1) : std::span(array); }
};

/// A host number, yet to be converted to `type`.
struct NumberOperand {
  SpecValue value;
  Element type;
};

struct BytesOperand {
  std::span<const std::byte> bytes;
  bool is_address = false;
  /// Set only in a launch by name. For an address, it is the type pointed to.
  HostType type{};
};

/// A buffer passed by its address.
struct AddressOperand {
  const RawBuffer* buffer;
  bool writable;
};

struct ImageOperand {
  const RawImage* image;
  bool writable;
};

using Operand =
    std::variant<BufferOperand, TensorOperand, ImageOperand, Sampler, NumberOperand, BytesOperand, AddressOperand>;

/// Whether it goes to a binding, and not into the push constants.
inline bool is_resource(const Operand& operand) {
  return !std::holds_alternative<NumberOperand>(operand) && !std::holds_alternative<BytesOperand>(operand) &&
         !std::holds_alternative<AddressOperand>(operand);
}

/// A resource goes to `set` and `binding`, a value to the push constants at `offset`.
struct OperandPlace {
  uint32_t set = 0, binding = 0, offset = 0;
};

/// It has constructors since GCC clears a large aggregate before it fills it in, which slows every launch.
struct PlacedOperand : OperandPlace {
  PlacedOperand(OperandPlace where, Operand given, std::string_view called = {})
      : OperandPlace(where), operand(std::move(given)), name(called) {}
  /// `make` gives the operand, which then need not be moved.
  template <class Binding, class Make>
  PlacedOperand(const Binding& where, const ChangingHandle* source, const Make& make)
      : OperandPlace{where.set, where.binding, where.offset}, operand(make()), changing(source) {}

  Operand operand;
  std::string_view name{};  // for errors; without one, they count arguments
  const ChangingHandle* changing = nullptr;
  /// An array of buffers, images or samplers has an operand for each.
  std::optional<uint32_t> element{};
  /// It comes from the same argument as the one before, which is for a bundle.
  bool is_later_part = false;

  /// Takes the present value of a Changing. Bytes need no update, since they lie in the Changing itself.
  void update() {
    auto* number = std::get_if<NumberOperand>(&operand);
    if (changing != nullptr && number != nullptr) number->value = (*changing)->number;
  }
};

struct NamedOperand {
  std::string name{};
  std::optional<int> binding{};
  Operand operand = BytesOperand{};
  std::shared_ptr<const void> owner{};  // of what the operand refers to
  ChangingHandle changing{};
  /// If so, `elements` stands in place of `operand`.
  bool is_array = false;
  std::vector<NamedOperand> elements{};
};

template <class T>
inline constexpr bool is_number = std::is_arithmetic_v<T> || is_small_float<T>;

template <class T>
struct Pointee : std::type_identity<void> {};
template <class T>
struct Pointee<device_ptr<T>> : std::type_identity<T> {};

template <class T>
inline constexpr bool is_device_ptr = !std::is_void_v<typename Pointee<T>::type>;

template <class T>
inline constexpr bool is_tensor = false;
template <class T, uint32_t Rank>
inline constexpr bool is_tensor<Tensor<T, Rank>> = true;

template <class T>
concept TensorRange = is_tensor<std::remove_const_t<typename T::value_type>>;

template <class Range>
TensorOperand array_operand(const Range& tensors, bool writable) {
  TensorOperand operand{nullptr, writable};
  for (const auto& each : tensors) operand.array.push_back(Access::raw(each));
  return operand;
}

template <class T>
inline constexpr bool is_image = false;
template <class T, uint32_t Rank>
inline constexpr bool is_image<Image<T, Rank>> = true;

template <class T>
struct BufferElement : std::type_identity<void> {};
template <class T>
struct BufferElement<Buffer<T>> : std::type_identity<T> {};

template <class Given>
using ElementIn = typename BufferElement<std::remove_reference_t<Given>>::type;

/// A Buffer that is not const. It may be a temporary, as slices mostly are.
template <class Given>
concept WritableBuffer = !std::is_void_v<ElementIn<Given>>;

/// The same for an Image.
template <class Given>
concept WritableImage = is_image<std::remove_reference_t<Given>>;

template <class Given>
using TexelIn = typename std::remove_reference_t<Given>::value_type;

/// A std::array, vector or span of Buffers, Images or Samplers.
template <class T>
concept ResourceRange = WritableBuffer<typename T::value_type> || is_image<typename T::value_type> ||
                        std::is_same_v<typename T::value_type, Sampler>;

/// A Buffer whose elements a kernel can read as T.
template <class Given, class T>
concept BufferOf =
    WritableBuffer<Given> && dsl::SameLayout<ElementIn<Given>, T> && dsl::is_soundly_adapted<ElementIn<Given>>;

/// Specialise it for a class of several buffers that is the argument for a bundle. `part<I>(given)` gives each Buffer.
/// Where one buffer is wanted, the first stands for the whole.
template <class Given>
struct BuffersOf {};
template <class Given>
concept HasBuffers = requires { BuffersOf<Given>::count; };
/// See bundle_operands.hpp.
template <class... Parameters>
struct BundleOperands;

template <class Number>
SpecValue number_of(Number value) {
  if constexpr (is_small_float<Number>) {
    return {0, float{value}};
  } else {
    return {0, value};
  }
}

template <class Host, size_t Position, class Given>
Operand value_operand(Given& given) {
  using Plain = std::remove_const_t<Given>;
  using Target = typename Pointee<Host>::type;
  using Held = std::remove_const_t<Target>;
  if constexpr (std::is_same_v<Host, bool>) {
    if constexpr (std::is_same_v<Plain, bool>) {
      return NumberOperand{{0, given}, element_of<uint32_t>()};
    } else {
      SPVDSL_REFUSE_ARGUMENT("must be a bool");
      return {};
    }
  } else if constexpr (dsl::StandsFor<Plain, Host> || std::is_same_v<Plain, device_ptr<Held>>) {
    // A vector's padding is at its end, so it can be left out.
    if constexpr (dsl::kind_of<Host> != dsl::TypeKind::matrix || sizeof(Plain) == sizeof(Host)) {
      static_assert(dsl::is_soundly_adapted<Plain>);
      return BytesOperand{
          std::as_bytes(std::span<const Plain>(&given, 1)).first((std::min)(sizeof(Plain), sizeof(Host))),
          is_device_ptr<Plain>};
    } else {
      SPVDSL_REFUSE_ARGUMENT("has other padding than its parameter; declare that as a Var of the argument's type");
      return {};
    }
  } else if constexpr (is_number<Host>) {
    if constexpr (!is_number<Plain> || std::is_same_v<Plain, bool>) {
      SPVDSL_REFUSE_ARGUMENT("must be a number");
      return {};
    } else if constexpr (std::is_integral_v<Host> && !std::is_integral_v<Plain>) {
      SPVDSL_REFUSE_ARGUMENT("must be an integer");
      return {};
    } else {
      return NumberOperand{number_of(given), element_of<Host>()};
    }
  } else if constexpr (!BufferOf<Plain, Held>) {
    SPVDSL_REFUSE_ARGUMENT("must have its parameter's type");
    return {};
  } else if constexpr (std::is_const_v<Given> && !std::is_const_v<Target>) {
    SPVDSL_REFUSE_ARGUMENT("is const, so its parameter must be a Ptr<const T>");
    return {};
  } else {
    return AddressOperand{&Access::raw(given), !std::is_const_v<Target>};
  }
}

template <class Parameter, size_t Position, class Given>
Operand operand_for(Given& given) {
  using Traits = ParameterTraits<Parameter>;
  using Kind = decltype(Traits::kind);
  using Host = typename Traits::Host;
  using Plain = std::remove_const_t<Given>;
  if constexpr (Traits::kind == Kind::value) {
    return value_operand<Host, Position>(given);
  } else if constexpr (HasBuffers<Plain>) {
    return operand_for<Parameter, Position>(BuffersOf<Plain>::template part<0>(given));
  } else if constexpr (Traits::writable && std::is_const_v<Given>) {
    SPVDSL_REFUSE_ARGUMENT("is const, and the kernel may write to it");
    return {};
  } else if constexpr (Traits::count != 0) {
    if constexpr (std::is_same_v<Plain, std::array<Tensor<Host, Traits::rank>, Traits::count>>) {
      return array_operand(given, Traits::writable);
    } else {
      SPVDSL_REFUSE_ARGUMENT("must be a std::array of as many Tensors, of its parameter's element type and rank");
      return {};
    }
  } else if constexpr (Traits::kind == Kind::tensor) {
    if constexpr (std::is_same_v<Plain, Tensor<Host, Traits::rank>>) {
      return TensorOperand{&Access::raw(given), Traits::writable};
    } else {
      SPVDSL_REFUSE_ARGUMENT("must be a Tensor of its parameter's element type and rank");
      return {};
    }
  } else if constexpr (Traits::kind == Kind::image || Traits::kind == Kind::texture) {
    if constexpr (std::is_same_v<Plain, Image<Host, Traits::rank>>) {
      return ImageOperand{&Access::raw(given), Traits::writable};
    } else {
      SPVDSL_REFUSE_ARGUMENT("must be an Image of its parameter's texel type and rank");
      return {};
    }
  } else if constexpr (BufferOf<Plain, Host>) {
    return BufferOperand{&Access::raw(given), element_of<Host>(), Traits::writable, nullptr,
                         texel_format_if_any<Host>()};
  } else {
    SPVDSL_REFUSE_ARGUMENT("must be a Buffer of its parameter's element type");
    return {};
  }
}

template <class Parameter, size_t Position, class Binding, class Given>
PlacedOperand place(const Binding& where, Given& given) {
  return {where, changing_in(given), [&] { return operand_for<Parameter, Position>(present_value(given)); }};
}

template <class Parameter>
concept IsBundle = requires { typename ParameterTraits<Parameter>::Parts; };
template <class Parameter>
concept IsResourceArray = requires { typename ParameterTraits<Parameter>::Each; };

/// Throws unless an array has as many resources as its parameter. `before` has the earlier arguments.
void require_array_length(std::span<const PlacedOperand> before, size_t given, uint32_t wanted);

template <class Parameter, size_t Position, class Binding, class Given>
void append_operands(std::vector<PlacedOperand>& placed, const Binding& where, Given& given) {
  using Traits = ParameterTraits<Parameter>;
  using Plain = std::remove_const_t<Given>;
  if constexpr (!IsResourceArray<Parameter>) {
    placed.push_back(place<Parameter, Position>(where, given));
  } else if constexpr (!ResourceRange<Plain>) {
    SPVDSL_REFUSE_ARGUMENT("must be a std::array, vector or span of resources");
  } else if constexpr (requires { requires std::tuple_size<Plain>::value != Traits::count; }) {
    SPVDSL_REFUSE_ARGUMENT("must have as many resources as its parameter");
  } else {
    require_array_length(placed, given.size(), Traits::count);
    uint32_t index = 0;
    for (auto& each : given) {
      placed.push_back(place<typename Traits::Each, Position>(where, each));
      placed.back().element = index++;
    }
  }
}

template <class... Parameters, size_t... I, class... Arguments>
auto placed_operands([[maybe_unused]] const Kernel<void(Parameters...)>& kernel, std::index_sequence<I...>,
                     Arguments&... arguments) {
  if constexpr ((IsBundle<Parameters> || ...)) {
    return BundleOperands<Parameters...>::template of<I...>(kernel.bindings(), arguments...);
  } else if constexpr ((IsResourceArray<Parameters> || ...)) {
    std::vector<PlacedOperand> placed;
    (append_operands<Parameters, I + 1>(placed, kernel.bindings()[I], arguments), ...);
    return placed;
  } else {
    return std::array<PlacedOperand, sizeof...(Parameters)>{
        place<Parameters, I + 1>(kernel.bindings()[I], arguments)...};
  }
}

/// The result refers to the arguments.
template <class... Parameters, class... Arguments>
auto operands_for(const Kernel<void(Parameters...)>& kernel, Arguments&... arguments) {
  constexpr bool counts_agree = sizeof...(Parameters) == sizeof...(Arguments);
  // A kernel with an auto parameter has been refused already.
  constexpr bool is_refused = (std::is_same_v<Parameters, dsl::AutoParameter> || ...);
  static_assert(counts_agree || is_refused, "spvdsl: a launch takes one argument for each of the kernel's parameters");
  if constexpr (counts_agree && !is_refused) {
    return placed_operands(kernel, std::index_sequence_for<Parameters...>{}, arguments...);
  } else {
    return std::span<const PlacedOperand>();
  }
}

/// It stands for a kernel in a launch, and its `call_with(arguments...)` gives a module and the operands for it.
template <class Stand>
concept MakesItsModule = requires { typename Stand::SpvdslMakesItsModule; };

/// Makes the argument own a copy, and gives that.
template <class Kept>
const Kept* keep(NamedOperand& argument, Kept kept) {
  auto owner = std::make_shared<const Kept>(std::move(kept));
  argument.owner = owner;
  return owner.get();
}

inline void take_bytes(NamedOperand& argument, std::span<const std::byte> bytes, HostType type,
                       bool is_address = false) {
  argument.operand = BytesOperand{*keep(argument, std::vector(bytes.begin(), bytes.end())), is_address, type};
}

/// Sets the operand of an argument by name.
template <class Given>
void take_operand(NamedOperand& argument, Given& given) {
  using Plain = std::remove_const_t<Given>;
  constexpr bool writable = !std::is_const_v<Given>;
  if constexpr (is_changing<Plain>) {
    take_operand(argument, given.get());
    argument.changing = Access::state(given);
    if (auto* data = std::get_if<BytesOperand>(&argument.operand))
      data->bytes = std::as_bytes(std::span(&given.get(), 1));
  } else if constexpr (HasBuffers<Plain>) {
    take_operand(argument, BuffersOf<Plain>::template part<0>(given));
  } else if constexpr (WritableBuffer<Plain>) {
    constexpr HostType type = host_type_of<ElementIn<Plain>>();
    argument.operand = BufferOperand{keep(argument, Access::raw(given)), type.element, writable, type.parts,
                                     texel_format_if_any<ElementIn<Plain>>()};
  } else if constexpr (is_tensor<Plain> || std::is_same_v<Plain, AnyTensor>) {
    argument.operand = TensorOperand{keep(argument, Access::raw(given)), writable};
  } else if constexpr (TensorRange<Plain>) {
    argument.operand = array_operand(given, !std::is_const_v<std::remove_reference_t<decltype(*given.begin())>>);
  } else if constexpr (ResourceRange<Plain>) {
    argument.is_array = true;
    for (auto& each : given) take_operand(argument.elements.emplace_back(), each);
  } else if constexpr (is_image<Plain>) {
    argument.operand = ImageOperand{keep(argument, Access::raw(given)), writable};
  } else if constexpr (std::is_same_v<Plain, Sampler>) {
    argument.operand = given;
  } else if constexpr (is_number<Plain>) {
    argument.operand = NumberOperand{number_of(given), element_of<Plain>()};
  } else if constexpr (std::is_convertible_v<Given&, std::span<const std::byte>>) {
    take_bytes(argument, given, host_type_of<std::byte>());
  } else if constexpr (is_device_ptr<Plain>) {
    using Target = std::remove_const_t<typename Pointee<Plain>::type>;
    take_bytes(argument, std::as_bytes(std::span<const Plain>(&given, 1)), host_type_of<Target>(), true);
  } else {
    static_assert(std::is_trivially_copyable_v<Plain> && !std::is_pointer_v<Plain> &&
                      element_of<Plain>().kind != Element::Kind::boolean,
                  "spvdsl: an argument is a Buffer, a Tensor, an Image, a Sampler, or plain data without bool");
    take_bytes(argument, std::as_bytes(std::span<const Plain>(&given, 1)), host_type_of<Plain>());
  }
}

}  // namespace spvdsl::detail::runtime
