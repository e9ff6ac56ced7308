// Checks the arguments of a call over buffers.
#pragma once

#include <string>

#include "spvdsl/library/counted.hpp"
#include "spvdsl/library/internal/kernel_for.hpp"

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
  void require_apart(const Buffer<A>& a, const Buffer<B>& b) const {
    if (a.overlaps(b)) refuse("an output overlaps another argument");
  }
  /// For work in place, where each element takes the place of its own input.
  template <class A, class B>
  void require_same_or_apart(const Buffer<A>& a, const Buffer<B>& b) const {
    if (!a.overlaps(b) || (sizeof(A) == sizeof(B) && slice_of(a).offset == slice_of(b).offset)) return;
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

}  // namespace spvdsl::detail::library
