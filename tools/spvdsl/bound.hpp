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

/// An argument's array as it was given, and the way from there to the kernel's memory.
struct Contents {
  Array array;
  /// None where the array's bytes are the memory's.
  std::optional<Layout> layout;

  std::vector<std::byte> to_memory() const { return layout ? layout->to_memory(array) : array.bytes; }
};

/// An array that the kernel reaches through a buffer, a member of one, or a tensor.
struct Resource {
  Given given;
  Contents contents;
  bool writable;
  std::variant<std::monostate, Buffer<std::byte>, AnyTensor> memory{};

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
  /// The most numbers in an argument, or the largest integer that is given as a value, whichever is more.
  uint64_t largest_count = 0;
  /// Raises `largest_count` to a number, if that is whole.
  void count_as_work(const SpecValue& number);

 private:
  /// A block that is given member by member.
  struct Block {
    /// Where one of `resources` lies in it.
    struct Part {
      size_t resource, offset, size;
    };
    std::vector<std::byte> bytes;
    std::vector<Part> parts;
  };

  const Parameter& find(const Given& given) const;
  void bind(const Given& given, bool is_raw);
  void bind_member(const Parameter& parameter, const Given& given, bool is_raw);
  Resource& add_buffer(const Given& given, const Layout& layout, bool is_raw, bool writable);
  Resource& add_tensor(const Given& given, const Reflection::Binding& binding);
  void require_complete() const;
  bool has_given(const Parameter& parameter) const;
  bool is_written(const Parameter& parameter) const;
  Contents read(const Given& given, const Layout& layout, bool is_raw);
  void place_blocks();

  const Device& device_;
  const Reflection& kernel_;
  std::vector<Parameter> parameters_;
  std::vector<const Parameter*> given_;
  std::map<std::string, Block> blocks_;  // by slot
};

}  // namespace spvdsl::tool
