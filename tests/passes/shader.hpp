// GLSL for the lowering tests, with every extension on, and the ways to run it.
#pragma once

#include <string>
#include <vector>

#include "passes/numbers.hpp"
#include "spvdsl/glsl.hpp"
#include "spvdsl/runtime/options.hpp"

namespace spvdsl::test {

enum class Route : uint8_t {
  device_choice,  // Native where the device has it.
  lowered,        // For the device's subgroup size.
  portable,       // As `--lower=all` does, for no subgroup size in particular.
  dotted,         // The same, but with integer dot products, which count as fast.
  for_device,     // As `--device` does, less the masked features: the subgroup size is not certain.
  emulated,       // For the subgroups of Shader::emulate, which are then emulated in the workgroup.
};

/// What a target offers its lowered matrices for exchanging elements.
enum class Exchange : uint8_t { usual, no_room, no_shuffles, no_shuffles_or_room, no_full_subgroups };

struct Subgroups {
  uint32_t size;
  Exchange exchange;
};

class Shader {
 public:
  explicit Shader(std::string body) : body_(std::move(body)) {}

  Shader& define(const std::string& name, const std::string& text);
  Shader& define(const std::string& name, int64_t number) { return define(name, std::to_string(number)); }
  Shader& define(const std::string& name, const Scalar& type) { return define(name, type.glsl); }

  Shader& emulate(Subgroups subgroups) {
    emulated_ = subgroups;
    return *this;
  }

  /// Without the extension lines, for a failure's message.
  std::string text() const { return defines_ + body_; }
  /// SUBGROUP is the device's subgroup size, or the emulated one.
  Module compile() const;

  /// Runs it on buffers at bindings 0 onwards, and gives them back.
  std::vector<Memory> run(Route route, std::vector<Memory> buffers, unsigned groups = 1, RunOptions options = {}) const;

 private:
  std::string defines_, body_;
  Subgroups emulated_{};
};

Target dotted_target();

/// The module after the stages of lowering, and no other.
Module lowered_for(const Target& target, const Module& module);

/// How many instructions of a SPIR-V module have this opcode.
int count_of(const std::vector<uint32_t>& words, uint32_t opcode);

/// The features of these families, for RunOptions::masked.
Features features_of(std::initializer_list<const char*> families);

/// The numbers with commas between them.
std::string listed(const std::vector<int>& numbers);

}  // namespace spvdsl::test
