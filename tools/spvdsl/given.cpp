#include "given.hpp"

#include <filesystem>
#include <tuple>

#include "npy.hpp"
#include "spvdsl/error.hpp"
#include "tools/common/files.hpp"
#include "tools/common/parsing.hpp"

namespace spvdsl::tool {

namespace {

const Scalar& type_of_zeros(std::string_view name, const Scalar* wanted) {
  if (name.empty() && wanted != nullptr) return *wanted;
  const Scalar* const named = scalar_named(name);
  if (named == nullptr) {
    std::string names;
    for (const Scalar& scalar : scalars()) names.append(" ").append(scalar.name);
    throw Error("the type before '[' must be one of" + names);
  }
  if (wanted != nullptr && named != wanted) {
    throw Error("the kernel has " + std::string(wanted->name) + " there, not " + std::string(name) +
                ": --raw passes bytes unchecked");
  }
  return *named;
}

Array read_zeros(std::string_view text, const Scalar* wanted, uint64_t most_bytes) {
  const size_t bracket = text.find('[');
  const Scalar& type = type_of_zeros(text.substr(0, bracket), wanted);
  std::vector<uint64_t> shape;
  for (const std::string_view part : split(text.substr(bracket + 1, text.size() - bracket - 2), ',')) {
    const std::optional<uint64_t> length = parse<uint64_t>(part);
    if (!length) throw Error("a shape is whole numbers with commas between, as in f32[4,256]");
    shape.push_back(*length);
  }
  if (size_in_bytes(type, shape) > most_bytes) {
    throw Error("it is larger than the device's largest buffer, of " + std::to_string(most_bytes) + " bytes");
  }
  return zeros(type, std::move(shape));
}

Array read_numbers(std::string_view text, const Scalar* wanted, decltype(store_number)& store) {
  if (wanted == nullptr) throw Error("it takes bytes, from a .npy file or as TYPE[SHAPE]");
  const std::vector<std::string_view> parts = split(text, ',');
  Array array = zeros(*wanted, {parts.size()});
  for (size_t i = 0; i < parts.size(); ++i) {
    std::optional<SpecValue> number = parse_value(0, parts[i]);
    if (!number) throw Error("'" + std::string(parts[i]) + "' is not a number");
    // Read directly, a float is rounded only once.
    if (const auto single = wanted->name == "f32" ? parse_real<float>(parts[i]) : std::nullopt)
      number = SpecValue(0, *single);
    store(*wanted, *number, array.at(i));
  }
  return array;
}

}  // namespace

Given::Given(std::string_view text) {
  constexpr std::string_view file_end = ".npy:", print = "-:";
  std::tie(name, text) = name_and_value(text);
  if (text.empty()) throw Error("an argument is NAME=VALUE");
  // Other colons belong to paths.
  if (const size_t found = text.find(file_end); text.starts_with(print) || found != std::string_view::npos) {
    destination = text.substr(0, text.starts_with(print) ? 1 : found + file_end.size() - 1);
    text.remove_prefix(destination.size() + 1);
  }
  source = text;
}

bool Given::is_numbers() const {
  return !source.ends_with(".npy") && parse_value(0, split(source, ',')[0]).has_value();
}

bool Given::is_zeros() const { return source.ends_with(']') && source.find('[') != std::string::npos; }

Array Given::read_as_given(const Scalar* otherwise, uint64_t most_bytes) const {
  if (is_numbers()) return read_numbers(source, otherwise, store_exactly);
  return read(is_zeros() && source.starts_with('[') ? otherwise : nullptr, most_bytes);
}

Array Given::read(const Scalar* wanted, uint64_t most_bytes) const {
  if (is_numbers()) return read_numbers(source, wanted, store_number);
  if (is_zeros()) return read_zeros(source, wanted, most_bytes);
  if (source != "-" && !std::filesystem::exists(source)) {
    if (!source.ends_with(".npy")) throw Error("'" + source + "' is no number, shape or file");
    throw Error(
        "cannot read this file, which does not exist" +
        (destination.empty() ? "; a result needs a shape too, as in " + name + '=' + source + ":[LENGTH]" : ""));
  }
  Array array = read_npy(read_input(source));
  if (wanted != nullptr) return converted(std::move(array), *wanted);
  return array;
}

}  // namespace spvdsl::tool
