// Handles, operands and instructions.
//
// An instruction is a SPIR-V opcode with its operands in SPIR-V's order, less the result type and id. These differ:
//
//   OpSelectionMerge     if:       condition, then region, else region, control mask
//   OpLoopMerge          loop:     body region, continuing region, control mask and its parameters, values passed
//   OpSwitch             switch:   selector, a region that holds only cases, control mask, values passed
//   OpLabel              case:     region, whether it is the default, constants; it falls through to the next case
//   OpBranch             exit:     a loop's body, a switch's cases or the region that it ends; an Exit; values passed
//   OpBranchConditional  test:     condition, a loop's body, values passed; leaves the loop unless the condition holds
//   OpPhi                no operands: its value is passed to it
//   OpKill               discard; from SPIR-V 1.6 on a demotion, after which the invocation runs on as a helper
//   OpVariable           an optional initial value; a local takes it each time the instruction is reached
//   OpAccessChain        pointer and exactly one index; emission joins a run of them where it is used
//   OpLoad, OpStore      no memory operands: they follow from the pointer's type
//   OpConstant           low word, high word; of bool type too
//   OpSpecConstant       the constant's id
//
// A value is visible to the end of its region and in the regions within. A local variable without an initial value is
// undefined each time its instruction is reached, and is visible in the rest of its function. Whatever follows an exit
// or a return in its region is never emitted. An instruction in a region may use a value with a higher index.
//
// Regions receive and give values through runs of phis, which take the values passed to them in order:
//
//   phis that stand             are its          and are passed by
//   right after an if           results          the yield of each arm
//   right after a loop          results          its tests and breaks
//   right after a switch        results          its breaks, the last case's yield, and the switch if it has no default
//   first in a loop's body      carried values   the loop, and the continuing region's yield
//   first in a continuing one   parameters       the body's yield, and continues
//   first in a case             parameters       the switch, and the yield of the case before
//
// A switch lists the values for each case in turn, then those for its results. Carried values are visible in the
// continuing region too. A region whose end leads to phis ends in a yield, unless it ends in another exit or a return.
// No phi is a logical pointer or of an opaque type. Front ends emit variables instead: see promote_variables.
#pragma once

#include <cstdint>
#include <vector>

#include "spvdsl/ir/core/small_list.hpp"
#include "spvdsl/ir/core/spirv_enums.hpp"

namespace spvdsl::detail::ir {

/// An index into one of a module's arrays; 0 is none.
template <class Tag>
struct Handle {
  uint32_t index = 0;
  explicit constexpr operator bool() const { return index != 0; }
  friend constexpr bool operator==(Handle, Handle) = default;
};

using Value = Handle<struct ValueTag>;
using TypeId = Handle<struct TypeTag>;
using RegionId = Handle<struct RegionTag>;
using FunctionId = Handle<struct FunctionTag>;
using Text = Handle<struct TextTag>;
using Decorations = Handle<struct DecorationsTag>;

using Values = List<Value>;

struct Place {
  Text file{};
  uint32_t line = 0;
  uint32_t column = 0;
  friend constexpr bool operator==(const Place&, const Place&) = default;
};

struct Operand {
  enum class Kind : uint32_t {
    literal,
    value,
    type,
    region,
    function,
    text,           // A literal string.
    string,         // The id of an OpString.
    import,         // The id of the extended instruction set with this name; no name stands for GLSL.std.450.
    default_scope,  // Device, or QueueFamily under the Vulkan memory model.
    reads,          // The memory operands for reading through the operand at this position.
    writes,
    texel_access,  // Last in an image read or write: Access bits, which add to its mask of image operands.
  };

  Kind kind = Kind::literal;
  uint32_t word = 0;

  constexpr Operand() = default;
  constexpr Operand(Kind of_kind, uint32_t with_word) : kind(of_kind), word(with_word) {}
  constexpr Operand(Value id) : kind(Kind::value), word(id.index) {}
  constexpr Operand(TypeId id) : kind(Kind::type), word(id.index) {}
  constexpr Operand(RegionId id) : kind(Kind::region), word(id.index) {}
  constexpr Operand(FunctionId id) : kind(Kind::function), word(id.index) {}

  constexpr bool is_value() const { return kind == Kind::value; }
  constexpr Value value() const { return {word}; }
  constexpr TypeId type() const { return {word}; }
  constexpr RegionId region() const { return {word}; }
  constexpr FunctionId function() const { return {word}; }
  friend constexpr bool operator==(Operand, Operand) = default;
};

constexpr Operand literal(uint32_t word) { return {Operand::Kind::literal, word}; }
constexpr uint32_t bit_if(bool condition, uint32_t bit) { return condition ? bit : 0; }
inline constexpr Operand glsl_std_450{Operand::Kind::import, 0};
inline constexpr Operand default_scope{Operand::Kind::default_scope, 0};

using Operands = List<Operand>;

/// Where an instruction, type or decoration keeps its operands in the module's pool.
struct Slice {
  uint32_t first = 0;
  uint32_t size = 0;
};

/// Reads a slice. It stays good while the module grows.
class OperandView {
 public:
  struct Iterator {
    const Pool<Operand>* pool;
    uint32_t index;
    Operand operator*() const { return (*pool)[index]; }
    void operator++() { ++index; }
    bool operator==(const Iterator&) const = default;
  };

  OperandView(const Pool<Operand>& pool, Slice slice) : pool_(&pool), slice_(slice) {}

  uint32_t size() const { return slice_.size; }
  bool empty() const { return slice_.size == 0; }
  Operand operator[](size_t i) const { return (*pool_)[slice_.first + i]; }
  Value value(size_t i) const { return (*this)[i].value(); }
  OperandView from(uint32_t first) const { return {*pool_, {slice_.first + first, slice_.size - first}}; }
  Iterator begin() const { return {pool_, slice_.first}; }
  Iterator end() const { return {pool_, slice_.first + slice_.size}; }
  SmallList<Operand> copy() const {
    SmallList<Operand> operands;
    for (const Operand operand : *this) operands.push_back(operand);
    return operands;
  }

 private:
  const Pool<Operand>* pool_;
  Slice slice_;
};

/// When a value is known. The first three belong to the module and stand in no region.
enum class Phase : uint8_t { constant, specialization, global, run_time };

/// A yield stands last in the region that it names, and goes where that region's end would.
enum Exit : uint8_t { exit_break, exit_continue, exit_yield };

/// Bits of Instruction::marks.
enum Mark : uint8_t {
  mark_precise = 1,
  mark_non_uniform = 2,
  mark_relaxed = 4,
  mark_saturated = 8,
  mark_opaque = 16,        // From a SPIR-V intrinsic: passes neither read nor remove it.
  mark_device_sized = 32,  // Follows from a matrix's length: static, but computed in code wherever it can be.
  mark_in_range = 64,      // An index that the pass which made it vouches for, and that is not checked.
  mark_check = 128,        // An if that is false only in a launch with a fault to report, or a loop's fault.
};

struct Instruction {
  uint16_t code = 0;
  Phase phase = Phase::run_time;
  uint8_t marks = 0;
  /// None when there is no result. A call of a void function has the void type.
  TypeId type{};
  Slice operands{};
  /// The next in its region. A specialisation-time value keeps here the constant that it has by default.
  Value next{};

  constexpr spv::Op op() const { return static_cast<spv::Op>(code); }
};

}  // namespace spvdsl::detail::ir
