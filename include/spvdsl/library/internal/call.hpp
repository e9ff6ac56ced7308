// What the calls over buffers share: the checks of their arguments, and the keeping of their kernels.
#pragma once

#include <functional>
#include <string>
#include <tuple>

#include "spvdsl/library/counted.hpp"

namespace spvdsl::detail::library {

template <class Given>
struct Elements {};
template <class T>
struct Elements<Buffer<T>> : std::type_identity<T> {};
template <class T>
struct Elements<Counted<T>> : std::remove_const<T> {};
template <class Given>
using ElementOf = typename Elements<std::remove_cvref_t<Given>>::type;

/// A Buffer or a Counted.
template <class Given>
concept Input = requires { typename ElementOf<Given>; };
/// A Buffer that is not const.
template <class Given>
concept Output = runtime::WritableBuffer<Given>;

template <class T>
const Buffer<T> buffer_of(const Buffer<T>& buffer) {
  return Held(buffer).buffer();
}
template <class T>
Buffer<T> buffer_of(Buffer<T>& buffer) {
  return Held(buffer).buffer();
}
template <class T>
auto buffer_of(const Counted<T>& counted) -> decltype(counted.buffer()) {
  return counted.buffer();
}

/// Indices are 32 bits, with room to round up.
inline constexpr size_t max_count = 0x7fffffff;

/// Checks one call's arguments. Each refusal names the call.
class Call {
 public:
  explicit Call(const char* name) : name_(name) {}

  [[noreturn]] void refuse(const std::string& reason) const { throw Error(std::string(name_) + ": " + reason); }

  uint32_t count(size_t elements) const {
    if (elements > max_count) refuse(std::to_string(elements) + " elements are more than 2^31 - 1");
    return static_cast<uint32_t>(elements);
  }
  template <class T>
  uint32_t count(const Buffer<T>& buffer) const {
    if (uint64_t{buffer.size()} * sizeof(T) > UINT32_MAX) refuse("a buffer holds 4 GiB or more: pass it in slices");
    return count(buffer.size());
  }

  template <class T>
  void require_size(const char* what, const Buffer<T>& buffer, size_t size) const {
    if (count(buffer) == size) return;
    refuse(std::string(what) + " has " + std::to_string(buffer.size()) + " elements, not " + std::to_string(size));
  }

  template <class A, class B>
  static bool overlap(const Buffer<A>& first, const Buffer<B>& second) {
    const runtime::Slice &a = slice_of(first), &b = slice_of(second);
    return a.storage == b.storage && (std::max)(a.offset, b.offset) < (std::min)(a.offset + a.size, b.offset + b.size);
  }
  template <class A, class B>
  void require_apart(const Buffer<A>& a, const Buffer<B>& b) const {
    if (overlap(a, b)) refuse("an output overlaps another argument");
  }
  /// For work in place, where each element takes the place of its own input.
  template <class A, class B>
  void require_same_or_apart(const Buffer<A>& a, const Buffer<B>& b) const {
    if (!overlap(a, b) || (sizeof(A) == sizeof(B) && slice_of(a).offset == slice_of(b).offset)) return;
    refuse("the output overlaps an input, and not element for element");
  }

  /// A buffer of another device would be refused only after the call's first commands.
  template <class... T>
  void require_device(const Stream& stream, const Buffer<T>&... buffers) const {
    const runtime::DeviceState* const device = runtime::Access::state(stream.device()).get();
    if (((&runtime::Access::raw(buffers).device() != device) || ...)) refuse("a buffer belongs to another device");
  }

 private:
  template <class T>
  static const runtime::Slice& slice_of(const Buffer<T>& buffer) {
    return runtime::Access::raw(buffer).slice();
  }

  const char* name_;
};

/// For a kernel that runs none of the user's code: the host has checked the sizes, which bound every index.
inline RunOptions unchecked(const char* name) { return {.checked = false, .name = name}; }

inline bool is_cpu(const Device& device) { return device.info().kind == DeviceKind::cpu; }

/// On a CPU a workgroup is one thread's work, and its barriers cost least if it is one vector wide.
inline uint32_t cpu_width(const Device& device) { return (std::max)(device.target().subgroup_size, 4U); }

/// A key for kernels that have one form.
struct OneForm {
  uint32_t unused = 0;
};

/// `make(key, functions...)`. Functions without state are known by their types, so their kernel is traced once for each
/// key. Others may have changed since the last call, and are traced again.
template <class Make, class Key, class... F>
decltype(auto) kernel_for(const Make& make, const Key& key, const F&... functions) {
  if constexpr (((std::is_empty_v<F> && std::is_default_constructible_v<F>) && ...)) {
    static const KernelFamily family([](Key wanted) { return Make()(wanted, F()...); });
    return family(key);
  } else {
    return make(key, functions...);
  }
}

/// The types of the parameters that take a call's further arguments.
template <class... P>
struct Extras {};

/// Wrapper is std::function or Function.
template <size_t Skipped, template <class> class Wrapper, class R, class... P>
auto parameters_after(const Wrapper<R(P...)>*) {
  using All = std::tuple<std::remove_cvref_t<P>...>;
  return []<size_t... I>(std::index_sequence<I...>) {
    return Extras<std::tuple_element_t<Skipped + I, All>...>();
  }(std::make_index_sequence<(std::max)(sizeof...(P), Skipped) - Skipped>());
}

/// The parameters of a user's function that take the call's last arguments, after the `Own` that the library gives.
template <size_t Own, class F, class... Arguments>
auto extra_parameters() {
  if constexpr (sizeof...(Arguments) == 0) {
    return Extras<>();
  } else if constexpr (requires(const F* f) { parameters_after<Own>(f); }) {
    return parameters_after<Own>(static_cast<const F*>(nullptr));
  } else if constexpr (requires(F f) { std::function(f); }) {
    using Wrapped = decltype(std::function(std::declval<F>()));
    return parameters_after<Own>(static_cast<const Wrapped*>(nullptr));
  } else {
    static_assert(sizeof(F*) == 0, "spvdsl: a lambda that takes further arguments must name its parameters' types");
  }
}

}  // namespace spvdsl::detail::library
