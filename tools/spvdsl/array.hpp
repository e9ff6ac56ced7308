// Arrays of numbers whose type is known only at run time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spvdsl/emit_options.hpp"
#include "spvdsl/numeric/float_format.hpp"

namespace spvdsl::tool {

struct Scalar {
  /// NumPy's letters.
  enum Kind : char { boolean = 'b', sint = 'i', uint = 'u', floating = 'f' };

  std::string_view name;
  Kind kind;
  uint32_t size;
  FloatFormat format = FloatFormat::float32;
};

/// Every Scalar is one of these, so they can be compared by address. IEEE floats come before other floats of their
/// size.
std::span<const Scalar> scalars();
/// Null if there is none.
const Scalar* scalar_named(std::string_view name);

/// Elements in C order and the host's byte order.
struct Array {
  const Scalar* type = nullptr;
  std::vector<uint64_t> shape;
  std::vector<std::byte> bytes;

  size_t count() const { return bytes.size() / type->size; }
  std::byte* at(size_t index) { return &bytes[index * type->size]; }
  const std::byte* at(size_t index) const { return &bytes[index * type->size]; }
};

/// Throws Error if it overflows.
uint64_t size_in_bytes(const Scalar& type, std::span<const uint64_t> shape);
Array zeros(const Scalar& type, std::vector<uint64_t> shape);

/// Floats are rounded to nearest. Throws Error for a number that the type cannot hold.
void store_number(const Scalar& type, const SpecValue& number, std::byte* to);
/// The same, but also throws rather than round a whole number.
void store_exactly(const Scalar& type, const SpecValue& number, std::byte* to);
SpecValue load_number(const Scalar& type, const std::byte* from);
/// As store_number() for each element.
Array converted(Array array, const Scalar& type);

/// "f32[2,3]"
std::string type_text(const Array& array);
/// A line for each row. Abridged, a large array shows only its edges.
std::string values_text(const Array& array, bool abridged);

}  // namespace spvdsl::tool
