// What a shader's declarations have said so far about the shader as a whole.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "check/symbols.hpp"
#include "language/stages.hpp"

namespace spvdsl::glsl::detail {

/// What a variable index does to an array without a size.
enum class Unsized : uint8_t {
  by_constants,  // It is an error.
  descriptors,   // With GL_EXT_nonuniform_qualifier, the array stays open.
  stays_open,
};

/// A few declarations need a number that only later text gives, such as the size of `float a[];`. The shader is read
/// with a guess for each, and if one was wrong, once more with what was found.
class DeferredNumbers {
 public:
  /// The size of an array that stays open.
  static constexpr uint32_t unbounded = 0;

  struct Number {
    uint32_t assumed;
    uint32_t found;
    uint32_t most = ~0U;
    Unsized kind = Unsized::by_constants;
  };

  DeferredId open(uint32_t guess) {
    numbers_.push_back({numbers_.size() < earlier_.size() ? earlier_[numbers_.size()].found : guess, guess});
    return {static_cast<uint32_t>(numbers_.size())};
  }
  Number& operator[](DeferredId id) { return numbers_[id.index - 1]; }
  bool guessed_right() const {
    for (const Number& number : numbers_) {
      if (number.assumed != number.found) return false;
    }
    return true;
  }
  void read_again() { earlier_ = std::exchange(numbers_, {}); }
  bool is_second_reading() const { return !earlier_.empty(); }

 private:
  std::vector<Number> numbers_, earlier_;
};

struct Workgroup {
  static constexpr std::array<int32_t, 3> largest = {1024, 1024, 64};

  std::array<std::optional<uint32_t>, 3> size, constant_id;
  bool declared = false;
  /// Once gl_WorkGroupSize is read, the size cannot change.
  bool fixed = false;
  /// Of a derivative_group qualifier.
  Location derivatives_at = Location::none;
  /// The deferred number is 1 if that qualifier comes only after a texture was sampled.
  DeferredId later_derivatives{};
};

/// What the layout qualifiers of a geometry, tessellation or mesh shader have said.
struct Primitives {
  /// An arrayed input or output that is declared before the qualifier that sizes it.
  struct Waiting {
    Name name;
    Per per;
  };

  /// These four are execution modes.
  std::optional<uint32_t> input, output, spacing, order;
  /// The output primitive that the array of indices in use is for.
  std::optional<uint32_t> indexed;
  std::optional<uint32_t> input_vertices, output_vertices, output_primitives, invocations;
  std::vector<Waiting> waiting;
  uint32_t default_stream = 0;
  bool has_streams = false;
  /// Each output of a geometry shader, with its stream.
  std::vector<std::pair<ir::Value, uint32_t>> streams;
};

struct Payload {
  Storage storage;
  ir::Value variable;
  Location at;
  std::optional<uint32_t> location;
};

struct BlockDefaults {
  ir::Packing packing;
  bool row_major = false;
};

/// An input or output, or one member of a block of them, with a location.
struct Varying {
  Location at;
  bool is_output;
  uint32_t location, count, index;
  uint8_t components;  ///< A bit for each that it takes, in each of its locations.
  ir::TypeId scalar;
  uint16_t traits;
};

struct FeedbackBuffer {
  struct Range {
    uint64_t begin, end;
  };
  Location at = Location::none;
  std::optional<uint32_t> stride;
  std::vector<Range> ranges;
  /// That of its widest component.
  uint32_t alignment = 1;
  std::vector<ir::Value> variables;
};

struct Interface {
  /// A reference type whose buffer_reference_align, stated at `at`, is below the `least` that its members need.
  struct UnderAligned {
    SymbolId type;
    Location at;
    uint32_t least;
  };

  struct Unplaced {
    ir::Value variable;
    Location at;
    uint32_t number;  ///< A resource's set, or how many locations a varying takes.
  };

  BlockDefaults uniform_defaults{ir::Packing::std140};
  BlockDefaults buffer_defaults{ir::Packing::std430};
  BlockDefaults shared_defaults{ir::Packing::std430};
  std::set<std::pair<Storage, Name>> block_names;
  std::set<std::pair<uint32_t, uint32_t>> bindings;
  /// The qualifier that gave each constant_id, which the names of one declaration share.
  std::map<uint32_t, Location> constant_ids;
  std::vector<Unplaced> unbound, unlocated;
  std::vector<Varying> varyings, tile_images;
  std::vector<SymbolId> references_ahead;
  /// Instances of buffer_reference blocks that state no binding.
  std::vector<ir::Value> reference_instances;
  std::vector<UnderAligned> under_aligned;
  std::map<uint32_t, FeedbackBuffer> feedback;
  std::vector<Payload> payloads;
  /// Built-in outputs that gl_PerVertex lists, and that would need a device feature even if they were never used.
  std::vector<SymbolId> optional_outputs;
  SymbolId micromap_switch{};  ///< gl_EnableOpacityMicromapEXT
  bool has_shader_record = false;
  uint32_t feedback_buffer = 0;
  bool has_push_constants = false;
  bool per_vertex_redeclared = false;
  bool all_invariant = false;
  bool has_interlock = false;
  Location shared_block_at = Location::none;
  Location shared_variable_at = Location::none;
};

struct DefaultPrecision {
  ir::TypeId type;
  Precision precision;
  uint32_t depth;
};

/// A spirv_instruction qualifier.
struct RawInstruction {
  uint32_t code = 0;
  std::string set;
  std::vector<spv::Capability> capabilities;
  std::vector<std::string> extensions;
};

}  // namespace spvdsl::glsl::detail
