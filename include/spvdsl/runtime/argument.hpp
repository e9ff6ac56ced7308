#pragma once

#include <string>
#include <utility>

#include "spvdsl/runtime/internal/operands.hpp"

namespace spvdsl {

/// An argument of a launch by name. It copies a value, and shares a resource or a Changing.
///
/// A resource goes by its variable's name, its block's, that of a member of a block without a variable name, its
/// binding in set 0, or "SET.BINDING". A push constant goes by its member's name; a whole block of them, as a struct,
/// by the block's or by "push_constant". A span of std::byte stands for any plain data of its size.
class Argument {
 public:
  /// `given` is a Buffer, a Tensor, an Image, a Sampler, a range of any of those, an AnyTensor or plain data. The
  /// kernel may not write to one that is const.
  template <class Given>
  Argument(std::string name, Given&& given) : state_{.name = std::move(name)} {
    detail::runtime::take_operand(state_, given);
  }
  /// The same for a binding in set 0.
  template <class Given>
  Argument(int binding, Given&& given) : state_{.binding = binding} {
    detail::runtime::take_operand(state_, given);
  }

 private:
  friend struct detail::runtime::Access;

  detail::runtime::NamedOperand state_;
};

}  // namespace spvdsl
