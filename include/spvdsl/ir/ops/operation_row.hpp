// The form of a row in the table of operations: operands, type rule, effects and needs.
#pragma once

#include "spvdsl/ir/core/instruction.hpp"
#include "spvdsl/ir/ops/roles.hpp"

namespace spvdsl::detail::ir {

/// Opcodes of the IR alone, with numbers that SPIR-V does not use.
namespace own {
/// Gives `position`, and tells the checks that it is element `index` of a view of `length` elements.
inline constexpr auto OpBoundsNote = static_cast<spv::Op>(4000);
/// A debug print, and one that reports a failed assertion.
inline constexpr auto OpPrint = static_cast<spv::Op>(4001);
inline constexpr auto OpFailure = static_cast<spv::Op>(4002);
/// The interpolation functions of GLSL.std.450, which unlike its others read an input.
inline constexpr auto OpInterpolate = static_cast<spv::Op>(4003);
/// Stands in the continuing region of a loop that counts without a first test to show it. See counter_of.
inline constexpr auto OpCounterNote = static_cast<spv::Op>(4010);
/// A pointer into a descriptor heap, moved by a number of bytes.
inline constexpr auto OpHeapOffset = static_cast<spv::Op>(4020);
}  // namespace own

/// Operations that passes treat alike.
enum class Group : uint8_t {
  unknown,
  constant,
  variable,
  memory,
  composite,
  conversion,           // Keeps the number.
  cast,                 // Keeps the bits.
  arithmetic,           // By component.
  linear_algebra,       // Across components.
  extended_arithmetic,  // Gives a low and a high part.
  comparison,
  logic,
  shift,
  bits,
  extended,  // GLSL.std.450.
  derivative,
  control,
  atomic,
  barrier,
  subgroup,
  subgroup_arithmetic,
  image,
  image_access,
  integer_dot,
  matrix,
  matrix_access,
  vector_access,  // Each array that it takes is followed by a byte offset.
  tensor,
  tensor_addressing,
  ray_query,
  stage,  // Hands data to the pipeline or runs another shader, and so may touch any memory.
  debugging,
  other,
};

enum Trait : uint16_t {
  reads_memory = 1,
  writes_memory = 2,
  /// Other accesses to memory may not be moved across it.
  orders_memory = 4,
  /// Any other reason to run it where and as often as it is written: it prints, jumps, or reads a clock.
  has_side_effect = 8,
  /// Nothing after it in its region runs.
  ends_region = 16,
  /// What it does depends on which invocations run it together.
  convergent = 32,
  /// Equal operands may give different results in different invocations. Plain reads leave that to their memory.
  varies = 64,
  /// Its result is the same across a subgroup, whatever its operands are.
  subgroup_uniform = 128,
  /// It is undefined for some operands, as a division is for a divisor of zero.
  partial = 256,
  /// It is neither merged with an equal instruction nor moved.
  pinned = 512,
  /// OpSpecConstantOp takes it under the Shader capability, in every SPIR-V version.
  specializes = 1024,
  /// It is written to SPIR-V as an OpExtInst.
  emitted_as_extended = 2048,
  /// It terminates the invocation, or makes it a helper.
  ends_invocation = 4096,

  any_effect = writes_memory | orders_memory | has_side_effect | ends_region,
};

/// What an operand or a result must be.
enum class Expect : uint8_t {
  anything,
  nothing,  // Only of a result.
  // Operands that are not values.
  literal,
  region,
  function,
  type,
  import,
  string,
  memory_access,
  scope,  // An integer, or the default scope.
  // Values. A plural takes a scalar or any shape of them.
  value,
  boolean,
  integer,
  floating,
  bools,
  integers,
  floats,
  numbers,
  lanes,  // A uvec4.
  vec3,
  vector,
  matrix,
  structure,
  pointer,
  address,
  array_pointer,
  image,
  sampled_image,
  sampler,
  coop_matrix,
  coop_vector,
  tensor,
  tensor_layout,
  tensor_view,
  ray_query,  // A pointer to one.
  scene,      // An acceleration structure.
  // Values whose type follows from the result's.
  result_type,
  result_width,  // The same, but an integer's sign may differ.
  result_scalar,
  shaped_integers,  // These two have the result's shape.
  shaped_floats,
  // Values whose type follows from the first operand's.
  first_width,
  pointee,
};

/// The part of an operation's rule that Expect cannot say.
enum class Check : uint8_t {
  none,
  // Rules on types, in type_rules.ipp.
  initial_value,
  access,
  array_length,
  atomic,
  construction,
  extraction,
  insertion,
  shuffle,
  copy,
  resize,
  same_size,
  selection,
  product,
  pair,
  extended,
  tensor_data,
  texel,  // This one has a part in both files.
  // Rules on constants and sizes, which specialising can still break, in operand_rules.ipp.
  cluster,
  matrix_memory,
  matrix_product,
  matrix_reduction,
  matrix_transpose,
  weights,
  tensor_dimension,
};

enum class Presence : uint8_t { required, optional, repeated /* any number, none too */ };

/// What an operation does to the memory that an operand leads to.
enum MemoryUse : uint8_t { use_none = 0, use_read = 1, use_write = 2, use_both = 3 };

struct OperandRule {
  Role role = Role::none;
  Expect expect = Expect::anything;
  MemoryUse use = use_none;
  Presence presence = Presence::required;
};

/// The result and operands, which many rows share.
struct OperandList {
  Expect result = Expect::anything;
  Check check = Check::none;
  uint8_t count = 0;
  OperandRule rules[14]{};

  constexpr OperandList() = default;
  constexpr OperandList(Expect gives, std::initializer_list<OperandRule> takes, Check also = Check::none)
      : result(gives), check(also) {
    for (const OperandRule rule : takes) rules[count++] = rule;
  }

  constexpr List<OperandRule> operands() const { return {rules, count}; }
  /// The last rule serves for all further operands.
  constexpr OperandRule rule_at(uint32_t position) const { return rules[position < count ? position : count - 1]; }
  constexpr bool takes_count(uint32_t given) const {
    if (given < count) return rules[given].presence != Presence::required;
    return given == count || (count != 0 && rules[count - 1].presence == Presence::repeated);
  }
};

/// A row. It holds no pointer, so a program that starts has nothing in the table to relocate.
struct Operation : OperandList {
  uint16_t code = 0;
  uint16_t traits = 0;
  Group group = Group::unknown;
  /// What it always needs. What it needs for some operands or types is in analysis/requirements.
  spv::Capability capability = spv::CapabilityShader;

  constexpr Operation(spv::Op opcode, Group in, const OperandList& list, unsigned with = 0,
                      spv::Capability needs = spv::CapabilityShader)
      : OperandList(list),
        code(static_cast<uint16_t>(opcode)),
        traits(static_cast<uint16_t>(with)),
        group(in),
        capability(needs) {}

  constexpr spv::Op op() const { return static_cast<spv::Op>(code); }
  template <class... Groups>
  constexpr bool is_in(Groups... any) const {
    return (((uint64_t{1} << static_cast<unsigned>(any)) | ...) >> static_cast<unsigned>(group) & 1U) != 0;
  }
  /// Whether it has any of these traits.
  constexpr bool has(unsigned some) const { return (traits & some) != 0; }
  /// Its result follows from its operands alone, so it may be folded, merged with its equal, or removed if unused.
  constexpr bool is_pure() const { return !has(any_effect | reads_memory | convergent | varies | pinned); }
  /// A driver may fuse it with its neighbours, unless it is marked precise.
  constexpr bool can_contract() const { return is_in(Group::arithmetic, Group::linear_algebra); }

  constexpr bool takes(Role role) const { return position_of(role) != no_position; }
  constexpr uint32_t position_of(Role role) const {
    for (uint32_t i = 0; i < count; ++i) {
      if (rules[i].role == role) return i;
    }
    return no_position;
  }
};

}  // namespace spvdsl::detail::ir
