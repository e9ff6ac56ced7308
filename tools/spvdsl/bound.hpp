// A command line's arguments, matched to a kernel's parameters and placed on a device.
#pragma once

#include <map>
#include <optional>
#include <variant>

#include "given.hpp"
#include "layout.hpp"
#include "parameters.hpp"
#include "spvdsl/runtime/device.hpp"

namespace spvdsl::tool {

/// An array that the kernel reaches through a buffer or a tensor.
struct Resource {
  Given given;
  /// As it was given.
  Array array;
  /// None where the array's bytes are the memory's.
  std::optional<Layout> layout;
  bool writable;
  std::variant<Buffer<std::byte>, detail::runtime::RawTensor> memory;

  void upload();
  Array download() const;
};

class Bound {
 public:
  /// Those named in `raw` keep their bytes, whatever the kernel's types. Throws an Error that names the argument.
  Bound(const Device& device, const Reflection& kernel, const std::vector<std::string>& arguments,
        const std::vector<std::string>& raw);

  std::vector<Resource> resources;
  std::vector<Argument> arguments;

 private:
  const Parameter& find(const Given& given) const;
  void bind(const Given& given, bool is_raw);
  void bind_member(const Parameter& parameter, const Given& given, bool is_raw);
  Resource& add_buffer(const Given& given, const std::optional<Layout>& layout, bool is_raw, bool writable);
  Resource& add_tensor(const Given& given, const Reflection::Binding& binding);
  void require_complete() const;
  bool has_given(const Parameter& parameter) const;
  Array read(const Given& given, const Scalar* wanted) const;

  const Device& device_;
  const Reflection& kernel_;
  std::vector<Parameter> parameters_;
  std::vector<const Parameter*> given_;
  /// The blocks that are given member by member, by slot.
  std::map<std::string, std::vector<std::byte>> blocks_;
};

}  // namespace spvdsl::tool
