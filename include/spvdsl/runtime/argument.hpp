// A launch's arguments. The templates check what the compiler can, and hand on one untyped form.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "spvdsl/module.hpp"
#include "spvdsl/runtime/buffer.hpp"
#include "spvdsl/runtime/tensor.hpp"

namespace spvdsl {
namespace detail {
template <class P>
struct ParameterTraits;
}

namespace detail::runtime {

struct BufferOperand {
  const RawBuffer* buffer;
  Element element;
  bool writable;  // as the caller passed it
};

struct TensorOperand {
  const RawTensor* tensor;
  bool writable;
};

/// A host number, yet to be converted to `type`.
struct NumberOperand {
  SpecValue value;
  Element type;
};

struct BytesOperand {
  std::span<const std::byte> bytes;
};

/// A buffer passed by its address.
struct AddressOperand {
  const RawBuffer* buffer;
};

using Operand = std::variant<BufferOperand, TensorOperand, NumberOperand, BytesOperand, AddressOperand>;

/// A resource goes to `set` and `binding`, a value to the push constants at `offset`.
struct PlacedOperand {
  uint32_t set = 0, binding = 0, offset = 0;
  Operand operand;
  std::string_view name{};  // for errors; without one, they count arguments
};

struct NamedOperand {
  std::string name{};
  std::optional<int> binding{};
  Operand operand = BytesOperand{};
  std::vector<std::byte> bytes{};  // what a BytesOperand stands for, kept here so that it can be copied
  Element element{};               // of those bytes
};

struct Access {
  template <class Resource>
  static const auto* raw(const Resource& resource) {
    return &resource.raw_;
  }
  template <class Handle>
  static const auto& state(const Handle& handle) {
    return handle.state_;
  }
};

template <class T>
inline constexpr bool is_number = std::is_arithmetic_v<T> || is_small_float<T>;

template <class T>
struct Pointee : std::type_identity<void> {};
template <class T>
struct Pointee<device_ptr<T>> : std::type_identity<T> {};

template <class Number>
SpecValue number_of(Number value) {
  if constexpr (is_small_float<Number>) {
    return {0, float{value}};
  } else {
    return {0, value};
  }
}

template <class Host, class Given>
Operand value_operand(Given& given) {
  using Plain = std::remove_const_t<Given>;
  using Target = typename Pointee<Host>::type;
  if constexpr (std::is_same_v<Host, bool>) {
    static_assert(std::is_same_v<Plain, bool>, "spvdsl: a Bool parameter takes a bool");
    return NumberOperand{{0, given}, element_of<uint32_t>()};
  } else if constexpr (is_number<Host> && !std::is_same_v<Host, Plain>) {
    static_assert(is_number<Plain> && !std::is_same_v<Plain, bool>, "spvdsl: this parameter takes a number");
    static_assert(std::is_integral_v<Plain> || !std::is_integral_v<Host>, "spvdsl: this parameter takes an integer");
    return NumberOperand{number_of(given), element_of<Host>()};
  } else if constexpr (std::is_same_v<Plain, Buffer<std::remove_const_t<Target>>>) {
    static_assert(std::is_const_v<Target> || !std::is_const_v<Given>, "spvdsl: a const Buffer needs a Ptr<const T>");
    return AddressOperand{Access::raw(given)};
  } else {
    static_assert(std::is_same_v<Plain, Host> || std::is_same_v<Plain, device_ptr<std::remove_const_t<Target>>>,
                  "spvdsl: this argument's type is not its parameter's");
    return BytesOperand{std::as_bytes(std::span<const Plain>(&given, 1))};
  }
}

/// The result refers to `given`.
template <class Parameter, class Given>
Operand operand_for(Given& given) {
  using Traits = ParameterTraits<Parameter>;
  using Kind = decltype(Traits::kind);
  using Host = typename Traits::Host;
  using Plain = std::remove_const_t<Given>;
  if constexpr (Traits::kind == Kind::value) {
    return value_operand<Host>(given);
  } else {
    static_assert(!Traits::writable || !std::is_const_v<Given>, "spvdsl: the kernel may write to this const argument");
    if constexpr (Traits::kind == Kind::tensor) {
      static_assert(std::is_same_v<Plain, Tensor<Host, Traits::rank>>,
                    "spvdsl: this parameter takes a Tensor of the same element type and rank");
      return TensorOperand{Access::raw(given), Traits::writable};
    } else {
      static_assert(std::is_same_v<Plain, Buffer<Host>>,
                    "spvdsl: this parameter takes a Buffer of the same element type");
      return BufferOperand{Access::raw(given), element_of<Host>(), Traits::writable};
    }
  }
}

template <class Slot>
PlacedOperand place(const Slot& slot, const Operand& operand) {
  return {slot.set, slot.binding, slot.offset, operand};
}

template <class T>
inline constexpr bool is_tensor = false;
template <class T, uint32_t Rank>
inline constexpr bool is_tensor<Tensor<T, Rank>> = true;

template <class T>
struct BufferElement : std::type_identity<void> {};
template <class T>
struct BufferElement<Buffer<T>> : std::type_identity<T> {};

}  // namespace detail::runtime

/// An argument of a launch by name. It copies a value, and refers to a Buffer or Tensor.
///
/// A resource goes by its variable's name, its block's, that of a member of a block without a variable name, or its
/// binding in set 0. A push constant goes by its member's name; a whole block of them, as a struct, by the block's.
class Argument {
 public:
  template <class Given>
  Argument(std::string name, Given&& given) : state_{.name = std::move(name)} {
    take(given);
  }
  template <class Given>
  Argument(int binding, Given&& given) : state_{.binding = binding} {
    take(given);
  }

 private:
  friend struct detail::runtime::Access;

  template <class Given>
  void take(Given& given) {
    using namespace detail::runtime;
    using Plain = std::remove_const_t<Given>;
    using Held = typename BufferElement<Plain>::type;
    if constexpr (!std::is_void_v<Held>) {
      state_.operand = BufferOperand{Access::raw(given), element_of<Held>(), !std::is_const_v<Given>};
    } else if constexpr (is_tensor<Plain>) {
      state_.operand = TensorOperand{Access::raw(given), !std::is_const_v<Given>};
    } else if constexpr (is_number<Plain>) {
      state_.operand = NumberOperand{number_of(given), element_of<Plain>()};
    } else {
      static_assert(std::is_trivially_copyable_v<Plain> && !std::is_pointer_v<Plain> &&
                        element_of<Plain>().kind != Element::Kind::boolean,
                    "spvdsl: an argument is a Buffer, a Tensor, or plain data without bool");
      const auto bytes = std::as_bytes(std::span<const Plain>(&given, 1));
      state_.bytes.assign(bytes.begin(), bytes.end());
      state_.element = element_of<Plain>();
    }
  }

  detail::runtime::NamedOperand state_;
};

}  // namespace spvdsl
