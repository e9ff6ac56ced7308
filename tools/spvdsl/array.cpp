#include "array.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <optional>

#include "spvdsl/error.hpp"

namespace spvdsl::tool {

namespace {

static_assert(std::endian::native == std::endian::little, "numbers are read as the low bytes of a uint64_t");

constexpr Scalar whole_scalars[] = {
    {"i8", Scalar::sint, 1},  {"i16", Scalar::sint, 2}, {"i32", Scalar::sint, 4},
    {"i64", Scalar::sint, 8}, {"u8", Scalar::uint, 1},  {"u16", Scalar::uint, 2},
    {"u32", Scalar::uint, 4}, {"u64", Scalar::uint, 8}, {"bool", Scalar::boolean, 1},
};

/// IEEE floats, integers, then the other floats that fill whole bytes.
std::vector<Scalar> all_scalars() {
  std::vector<Scalar> all;
  for (unsigned i = 0; i < float_format_count; ++i) {
    const auto format = static_cast<FloatFormat>(i);
    if (bits_of(format) >= 8) all.push_back({short_name_of(format), Scalar::floating, bits_of(format) / 8, format});
    if (format == FloatFormat::float64) all.insert(all.end(), std::begin(whole_scalars), std::end(whole_scalars));
  }
  return all;
}

/// The fewest digits that give the number back.
std::string number_text(const SpecValue& number, bool is_double) {
  if (number.is_whole()) {
    return number.real() < 0 ? std::to_string(static_cast<int64_t>(number.whole())) : std::to_string(number.whole());
  }
  char digits[32];
  const auto written = is_double ? std::to_chars(digits, std::end(digits), number.real())
                                 : std::to_chars(digits, std::end(digits), static_cast<float>(number.real()));
  return {digits, written.ptr};
}

/// Nothing if the type cannot hold the number.
std::optional<uint64_t> float_bits(FloatFormat format, const SpecValue& number) {
  const double value = number.real_for(format);
  const uint64_t bits = encode_float(format, value);
  const double kept = decode_float(format, bits);
  // A format with neither infinity nor NaN clamps. It may still take numbers up to the next power of two.
  const double top = decode_float(format, encode_float(format, HUGE_VAL));
  const bool is_clamped = std::isfinite(top) && std::abs(value) > std::exp2(std::ceil(std::log2(top)));
  if (is_clamped || std::isnan(kept) != std::isnan(value) || std::isinf(kept) != std::isinf(value)) return std::nullopt;
  return bits;
}

std::optional<uint64_t> integer_bits(const Scalar& type, const SpecValue& number) {
  const double real = number.real();
  uint64_t bits = number.whole();
  if (!number.is_whole()) {
    if (real != std::trunc(real) || real < -0x1p63 || real >= 0x1p64) return std::nullopt;
    bits = real < 0 ? static_cast<uint64_t>(static_cast<int64_t>(real)) : static_cast<uint64_t>(real);
  }
  const uint32_t width = type.kind == Scalar::boolean ? 1 : 8 * type.size - (type.kind == Scalar::sint ? 1 : 0);
  const uint64_t largest = UINT64_MAX >> (64 - width);
  const bool fits = real < 0 ? type.kind == Scalar::sint && ~bits <= largest : bits <= largest;
  return fits ? std::optional(bits) : std::nullopt;
}

}  // namespace

std::span<const Scalar> scalars() {
  static const std::vector<Scalar> all = all_scalars();
  return all;
}

const Scalar* scalar_named(std::string_view name) {
  const std::span<const Scalar> all = scalars();
  const auto found = std::ranges::find(all, name, &Scalar::name);
  return found == all.end() ? nullptr : &*found;
}

uint64_t size_in_bytes(const Scalar& type, std::span<const uint64_t> shape) {
  uint64_t bytes = type.size;
  for (const uint64_t length : shape) {
    if (length != 0 && bytes > PTRDIFF_MAX / length) throw Error("its shape has more elements than memory can hold");
    bytes *= length;
  }
  return bytes;
}

Array zeros(const Scalar& type, std::vector<uint64_t> shape) {
  std::vector<std::byte> bytes(size_in_bytes(type, shape));
  return {&type, std::move(shape), std::move(bytes)};
}

void store_number(const Scalar& type, const SpecValue& number, std::byte* to) {
  const auto bits = type.kind == Scalar::floating ? float_bits(type.format, number) : integer_bits(type, number);
  if (!bits) throw Error(std::string(type.name) + " cannot hold " + number_text(number, true));
  std::memcpy(to, &*bits, type.size);
}

void store_exactly(const Scalar& type, const SpecValue& number, std::byte* to) {
  store_number(type, number, to);
  if (!number.is_whole()) return;
  const auto kept = integer_bits(*scalar_named(number.real() < 0 ? "i64" : "u64"), load_number(type, to));
  if (kept != number.whole())
    throw Error(std::string(type.name) + " cannot hold " + number_text(number, true) + " exactly");
}

SpecValue load_number(const Scalar& type, const std::byte* from) {
  uint64_t bits = 0;
  std::memcpy(&bits, from, type.size);
  const uint32_t unused = 64 - 8 * type.size;
  switch (type.kind) {
    case Scalar::floating: return {0, decode_float(type.format, bits)};
    case Scalar::sint: return {0, static_cast<int64_t>(bits << unused) >> unused};
    case Scalar::boolean: return {0, bits != 0};
    default: return {0, bits};
  }
}

Array converted(Array array, const Scalar& type) {
  if (array.type == &type) return array;
  Array result = zeros(type, array.shape);
  for (size_t i = 0; i < array.count(); ++i) store_number(type, load_number(*array.type, array.at(i)), result.at(i));
  return result;
}

std::string type_text(const Array& array) {
  std::string lengths;
  for (const uint64_t length : array.shape) lengths += (lengths.empty() ? "" : ",") + std::to_string(length);
  return std::string(array.type->name) + '[' + lengths + ']';
}

std::string values_text(const Array& array, bool abridged) {
  constexpr size_t most_in_full = 1024, edge = 4;
  std::string text;
  const auto each_shown = [&](size_t count, char separator, const auto& write) {
    for (size_t index = 0; index < count; ++index) {
      if (index > 0) text += separator;
      if (abridged && array.count() > most_in_full && index == edge && count > 2 * edge + 1) {
        text.append("...") += separator;
        index = count - edge;
      }
      write(index);
    }
  };
  const size_t columns = array.shape.empty() || array.count() == 0 ? 1 : array.shape.back();
  each_shown(array.count() / columns, '\n', [&](size_t row) {
    each_shown(columns, ' ', [&](size_t column) {
      text += number_text(load_number(*array.type, array.at(row * columns + column)), array.type->size == 8);
    });
  });
  return text + '\n';
}

}  // namespace spvdsl::tool
