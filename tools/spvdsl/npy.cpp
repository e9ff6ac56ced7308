// A file is a magic string, two version bytes, the header's length, the header, and the elements. The header is a
// Python literal: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }
#include "npy.hpp"

#include <algorithm>
#include <cstring>
#include <optional>

#include "spvdsl/error.hpp"
#include "tools/common/parsing.hpp"

namespace spvdsl::tool {

namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";
constexpr size_t most_dimensions = 64;  // as in NumPy

bool numpy_has(const Scalar& type) { return type.format <= FloatFormat::float64; }

std::string type_code(const Scalar& type) { return static_cast<char>(type.kind) + std::to_string(type.size); }

[[noreturn]] void refuse_type(std::string_view code) {
  constexpr std::pair<std::string_view, const char*> explanations[] = {
      {"c", "complex numbers: save a.view(a.real.dtype)"},
      {"O", "Python objects: save an array of numbers"},
      {"SUa", "text: save an array of numbers"},
      {"Mm", "dates or durations: save a.view('i8')"},
      {"V", "elements that only another package can read: save a.astype('f4')"},
      {"f", "floats of a size that no device has: save a.astype('f8')"},
  };
  for (const auto& [letters, explanation] : explanations) {
    if (!code.empty() && letters.find(code[0]) != std::string_view::npos)
      throw Error(std::string("it holds ") + explanation);
  }
  throw Error("its header names an unknown type");
}

struct NpyHeader {
  const Scalar* type = nullptr;
  bool is_big_endian = false;
  std::optional<bool> is_fortran_order;
  std::optional<std::vector<uint64_t>> shape;
};

class NpyHeaderParser {
 public:
  explicit NpyHeaderParser(std::string_view text) : rest_(text) {}

  // header: '{' (string ':' value ','?)* '}'
  NpyHeader header() {
    NpyHeader header;
    expect("{");
    while (!accept("}")) {
      const std::string_view key = string();
      expect(":");
      if (key == "descr") {
        read_type(header);
      } else if (key == "shape") {
        header.shape = shape();
      } else {
        require(key == "fortran_order");
        header.is_fortran_order = accept("True");
        if (!*header.is_fortran_order) expect("False");
      }
      accept(",");
    }
    require(header.type != nullptr && header.is_fortran_order.has_value() && header.shape.has_value());
    return header;
  }

 private:
  static void require(bool holds) {
    if (!holds) throw Error("its header is damaged");
  }

  std::string_view take_while(std::string_view characters) {
    const std::string_view taken = rest_.substr(0, rest_.find_first_not_of(characters));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool accept(std::string_view text) {
    take_while(" \t\r\n");
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }
  void expect(std::string_view text) { require(accept(text)); }

  std::string_view string() {
    const std::string_view quote = accept("\"") ? "\"" : "'";
    if (quote == "'") expect(quote);
    const std::string_view text = rest_.substr(0, rest_.find(quote));
    rest_.remove_prefix(text.size());
    expect(quote);
    return text;
  }

  // shape: '(' (digits 'L'? ','?)* ')', where the L is Python 2's
  std::vector<uint64_t> shape() {
    std::vector<uint64_t> lengths;
    expect("(");
    while (!accept(")")) {
      const std::optional<uint64_t> length = parse<uint64_t>(take_while("0123456789"));
      require(length.has_value() && lengths.size() < most_dimensions);
      lengths.push_back(*length);
      accept("L");
      accept(",");
    }
    return lengths;
  }

  void read_type(NpyHeader& header) {
    if (accept("["))
      throw Error(
          "it holds records with named fields: save numpy.lib.recfunctions.structured_to_unstructured(a, 'f8'), or "
          "a.view('u1') if it is laid out as the kernel's");
    std::string_view code = string();
    header.is_big_endian = code.starts_with('>');
    if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
    const auto found =
        std::ranges::find_if(scalars(), [&](const Scalar& type) { return numpy_has(type) && type_code(type) == code; });
    if (found == scalars().end()) refuse_type(code);
    header.type = &*found;
  }

  std::string_view rest_;
};

/// Removes all before the elements from `file`.
NpyHeader take_header(std::string_view& file) {
  if (file.starts_with("PK\3\4")) throw Error("it is a .npz archive: unzip it, or save one array with numpy.save");
  if (!file.starts_with(npy_magic)) throw Error("it is not a .npy file, as numpy.save writes them");
  const auto take = [&](size_t size) {
    if (file.size() < size) throw Error("it is cut short in its header");
    const std::string_view taken = file.substr(0, size);
    file.remove_prefix(size);
    return taken;
  };
  take(npy_magic.size());
  const auto major = static_cast<uint8_t>(take(2)[0]);
  if (major < 1 || major > 3) throw Error("it has format version " + std::to_string(major) + ", and 1 to 3 are read");
  const std::string_view length_bytes = take(major == 1 ? 2 : 4);
  uint32_t length = 0;
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  return NpyHeaderParser(take(length)).header();
}

/// In Fortran order the first index runs fastest.
Array in_c_order(const Array& fortran) {
  Array result = zeros(*fortran.type, fortran.shape);
  for (size_t from = 0; from < fortran.count(); ++from) {
    size_t to = 0, rest = from;
    for (const uint64_t length : fortran.shape) {
      to = to * length + rest % length;
      rest /= length;
    }
    std::memcpy(result.at(to), fortran.at(from), fortran.type->size);
  }
  return result;
}

}  // namespace

Array read_npy(std::string_view file) {
  const NpyHeader header = take_header(file);
  Array array{header.type, *header.shape};
  const uint64_t size = size_in_bytes(*array.type, array.shape);
  if (file.size() != size) {
    throw Error("it has " + std::to_string(file.size()) + " bytes of elements, and " + type_text(array) + " takes " +
                std::to_string(size) + (file.size() < size ? ": it is cut short" : ": save one array to a file"));
  }
  const auto elements = std::as_bytes(std::span(file));
  array.bytes.assign(elements.begin(), elements.end());
  if (header.is_big_endian) {
    for (size_t i = 0; i < array.count(); ++i) std::reverse(array.at(i), array.at(i) + array.type->size);
  }
  if (*header.is_fortran_order) return in_c_order(array);
  return array;
}

std::string write_npy(Array array) {
  constexpr size_t alignment = 64, before_header = npy_magic.size() + 4;
  if (!numpy_has(*array.type)) array = converted(std::move(array), *scalar_named("f32"));
  if (array.shape.size() > most_dimensions) throw Error("a .npy file has at most 64 dimensions");
  std::string lengths;
  for (const uint64_t length : array.shape) lengths += (lengths.empty() ? "" : ", ") + std::to_string(length);
  std::string header = std::string("{'descr': '") + (array.type->size == 1 ? '|' : '<') + type_code(*array.type) +
                       "', 'fortran_order': False, 'shape': (" + lengths + (array.shape.size() == 1 ? ",), }" : "), }");
  header.append(alignment - 1 - (before_header + header.size()) % alignment, ' ') += '\n';

  std::string file(npy_magic);
  file += {1, 0, static_cast<char>(header.size() & 0xff), static_cast<char>(header.size() >> 8)};
  return file.append(header).append(reinterpret_cast<const char*>(array.bytes.data()), array.bytes.size());
}

}  // namespace spvdsl::tool
