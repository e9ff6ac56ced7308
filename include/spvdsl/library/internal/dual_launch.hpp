// Turns a launch's Dual arguments into a module and its operands.
#pragma once

#include "spvdsl/compiler/derived_kernels.hpp"
#include "spvdsl/dsl/gradients.hpp"
#include "spvdsl/runtime.hpp"

namespace spvdsl::detail::library {

using passes::gradients::DualResource;
using passes::gradients::Mode;

template <class T>
inline constexpr bool is_dual = false;
template <class Values, class Derivative>
inline constexpr bool is_dual<Dual<Values, Derivative>> = true;

template <class Given>
auto& values_in(Given& given) {
  if constexpr (is_dual<std::remove_const_t<Given>>) {
    return given.values;
  } else {
    return given;
  }
}

/// The elements of the buffer for the derivative of T.
template <class T>
struct DerivativeOf : std::type_identity<T> {};
template <class T>
  requires(dsl::is_scalar<dsl::ScalarOf<T>> && sizeof(dsl::ScalarOf<T>) < sizeof(float))
struct DerivativeOf<T> : std::type_identity<dsl::WithScalar<T, float>> {};

struct DualCall {
  Module module;
  std::vector<runtime::PlacedOperand> operands{};
  /// What some of the operands refer to.
  std::vector<std::shared_ptr<const void>> kept{};
};

class DualArguments {
 public:
  /// `where` is the kernel's place for the argument.
  template <class Parameter, size_t Position, class Given>
  void note(const ArgumentBinding& where, Given& given) {
    if constexpr (is_dual<std::remove_const_t<Given>>) {
      using Traits = ParameterTraits<Parameter>;
      static_assert(Traits::kind <= ParameterKind::tensor && Traits::count == 0,
                    "spvdsl: a Dual is for a value, a Span, a Uniform or a TensorSpan");
      const std::string name = "argument " + std::to_string(Position);
      constexpr bool is_value = Traits::kind == ParameterKind::value;
      duals_.push_back({name, where.set, where.binding, is_value ? std::optional(where.offset) : std::nullopt});
      using Element = typename DerivativeOf<typename Traits::Host>::type;
      static_assert(std::is_same_v<Element, typename Traits::Host> ||
                        !std::is_same_v<std::remove_cvref_t<decltype(given.derivative)>, Buffer<typename Traits::Host>>,
                    "spvdsl: the derivative of halves or small floats is a Buffer of floats");
      size_t wanted = 1;
      if constexpr (!is_value) wanted = count_of(given.values);
      if (count_of(given.derivative) != wanted) {
        throw Error(name + " has " + std::to_string(wanted) + " elements, and its derivative has " +
                    std::to_string(count_of(given.derivative)));
      }
      derivatives_.push_back(runtime::operand_for<Span<Element>, Position>(buffer_of(given.derivative)));
    }
  }

  DualCall call(const Module& kernel, Mode mode, std::span<const runtime::PlacedOperand> operands) {
    DualCall made{derived_kernel(kernel, mode, duals_), {operands.begin(), operands.end()}, std::move(kept_)};
    for (size_t i = 0; i < duals_.size(); ++i)
      made.operands.emplace_back(runtime::OperandPlace{duals_[i].set, duals_[i].derivative_binding}, derivatives_[i],
                                 "derivative");
    return made;
  }

 private:
  template <class Resource>
  static size_t count_of(const Resource& resource) {
    if constexpr (runtime::is_tensor<Resource>) {
      return resource.elements().size();
    } else {
      return resource.size();
    }
  }

  template <class Resource>
  auto& buffer_of(Resource& resource) {
    if constexpr (runtime::is_tensor<Resource>) {
      const auto elements = std::make_shared<decltype(resource.elements())>(resource.elements());
      kept_.push_back(elements);
      return *elements;
    } else {
      return resource;
    }
  }

  std::vector<DualResource> duals_;
  std::vector<runtime::Operand> derivatives_;
  std::vector<std::shared_ptr<const void>> kept_;
};

template <class... P, class... Arguments>
DualCall dual_call(const Kernel<void(P...)>& kernel, Mode mode, Arguments&... arguments) {
  static_assert((is_dual<std::remove_const_t<Arguments>> || ...),
                "spvdsl: give Dual(values, derivative) for each argument that has a derivative");
  static_assert(!(dsl::Bundle<P> || ...), "spvdsl: a kernel with a Learned gets its gradients from backward()");
  const auto operands = runtime::operands_for(kernel, values_in(arguments)...);
  DualArguments duals;
  if constexpr (sizeof...(P) == sizeof...(Arguments)) {
    [&]<size_t... I>(std::index_sequence<I...>) {
      (duals.note<P, I + 1>(kernel.bindings()[I], arguments), ...);
    }(std::index_sequence_for<P...>{});
  }
  return duals.call(kernel.module(), mode, operands);
}

}  // namespace spvdsl::detail::library
