// What a kernel takes, by the names that a command line can use.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "spvdsl/spirv/reflect.hpp"

namespace spvdsl::tool {

/// A resource, or one member of a block. A storage block with a single member is only a resource.
struct Parameter {
  /// The first is shown. Views of one binding are parameters of their own.
  std::vector<std::string> names;
  /// Its place in its block. For a resource, only `type` and `size`.
  Reflection::Member member;
  /// Null for a push constant.
  const Reflection::Binding* binding = nullptr;
  bool is_member = false;

  /// What the runtime calls its binding, or the block of push constants.
  std::string slot() const;
  bool is_in_storage_block() const;
};

/// They refer to the reflection.
std::vector<Parameter> parameters_of(const Reflection& kernel);

/// A line for each parameter and specialisation constant.
std::string interface_text(const Reflection& kernel);

}  // namespace spvdsl::tool
