// Vectors, matrices and device addresses as the host holds them. They are plain data without padding, and a kernel
// sees exactly this layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace spvdsl {

/// An extent that is given when the value is made, as in std::span.
inline constexpr uint32_t dynamic = 0xffffffff;

/// N values of T. Those of 2 to 4 components name them x, y, z and w.
template <class T, uint32_t N>
struct vec {
  static_assert(N > 0, "spvdsl: a vector needs at least one component");
  T components[N];

  constexpr T& operator[](size_t i) { return components[i]; }
  constexpr const T& operator[](size_t i) const { return components[i]; }
  friend constexpr bool operator==(const vec&, const vec&) = default;
};

/// Only a traced vector can have a length that is chosen later.
template <class T>
struct vec<T, dynamic> {
  vec() = delete;
};

template <class T>
struct vec<T, 2> {
  T x, y;

  constexpr T& operator[](size_t i) { return i == 0 ? x : y; }
  constexpr const T& operator[](size_t i) const { return i == 0 ? x : y; }
  friend constexpr bool operator==(const vec&, const vec&) = default;
};

template <class T>
struct vec<T, 3> {
  T x, y, z;

  constexpr T& operator[](size_t i) { return i == 0 ? x : i == 1 ? y : z; }
  constexpr const T& operator[](size_t i) const { return i == 0 ? x : i == 1 ? y : z; }
  friend constexpr bool operator==(const vec&, const vec&) = default;
};

template <class T>
struct vec<T, 4> {
  T x, y, z, w;

  constexpr T& operator[](size_t i) { return i == 0 ? x : i == 1 ? y : i == 2 ? z : w; }
  constexpr const T& operator[](size_t i) const { return i == 0 ? x : i == 1 ? y : i == 2 ? z : w; }
  friend constexpr bool operator==(const vec&, const vec&) = default;
};

/// A column-major matrix: m[column][row], as in GLSL.
template <class T, uint32_t Columns, uint32_t Rows>
struct mat {
  static_assert(Columns >= 2 && Columns <= 4 && Rows >= 2 && Rows <= 4, "spvdsl: a matrix has 2 to 4 columns and rows");
  vec<T, Rows> columns[Columns];

  constexpr vec<T, Rows>& operator[](size_t column) { return columns[column]; }
  constexpr const vec<T, Rows>& operator[](size_t column) const { return columns[column]; }
  friend constexpr bool operator==(const mat&, const mat&) = default;
};

/// The device address of an array of T. A kernel sees it as a Ptr<T>.
template <class T>
struct device_ptr {
  uint64_t address = 0;

  constexpr operator device_ptr<const T>() const
    requires(!std::is_const_v<T>)
  {
    return {address};
  }
  constexpr device_ptr operator+(uint64_t elements) const { return {address + elements * sizeof(T)}; }
  friend constexpr bool operator==(const device_ptr&, const device_ptr&) = default;
};

/// GLSL's names, for the host's types.
using vec2 = vec<float, 2>;
using vec3 = vec<float, 3>;
using vec4 = vec<float, 4>;
using ivec2 = vec<int32_t, 2>;
using ivec3 = vec<int32_t, 3>;
using ivec4 = vec<int32_t, 4>;
using uvec2 = vec<uint32_t, 2>;
using uvec3 = vec<uint32_t, 3>;
using uvec4 = vec<uint32_t, 4>;
using mat2 = mat<float, 2, 2>;
using mat3 = mat<float, 3, 3>;
using mat4 = mat<float, 4, 4>;

}  // namespace spvdsl
