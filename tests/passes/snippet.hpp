// A few lines of IR text as a kernel of eight invocations, for testing one pass at a time.
#pragma once

#include <string>
#include <vector>

#include "spvdsl/ir/core/verify.hpp"

namespace spvdsl::test {

class Snippet {
 public:
  static constexpr uint32_t invocations = 8;

  /// The body sees `%x`, the invocation's index, and `%out`, a pointer to its result. `before` stands at the top level.
  explicit Snippet(const std::string& body, const std::string& before = "");

  /// Runs a pass, and verifies what it leaves.
  template <class Pass>
  Snippet& after(Pass pass) {
    pass(module);
    detail::ir::verify(module);
    return *this;
  }
  /// The same for the three passes of -O.
  Snippet& simplified();

  /// The instructions with this opcode in the functions that are in use, less those that define `%x` and `%out`.
  std::vector<detail::ir::Value> all(spv::Op op) const;
  size_t count(spv::Op op) const { return all(op).size(); }

  /// Validates it for the oldest and the newest SPIR-V, and requires each invocation's result on the device.
  void gives(uint32_t (*expected)(uint32_t x)) const;

  detail::ir::Module module;
};

}  // namespace spvdsl::test
