// SPIR-V's grammar as constant tables, which grammar/generate.cpp writes from SPIRV-Headers at build time.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace spvdsl::tool::grammar {

enum class Category : uint8_t {
  result_type,
  result,
  id,
  integer,
  real,
  string,
  typed_number,
  extended_op,
  opcode,
  pair,
  value_enum,
  bit_enum
};

struct Operand {
  uint16_t kind;  ///< Index into `kinds`.
  bool repeats;
};

/// An instruction or an enumerant, with the operands that follow it.
struct Entry {
  uint32_t value;
  std::string_view name;
  std::span<const Operand> operands;
};

struct Kind {
  std::string_view name;
  Category category;
  std::span<const Entry> enumerants;  ///< By value.
  std::span<const Operand> parts;     ///< Of a pair.
};

extern const std::span<const Kind> kinds;
extern const std::span<const Entry> instructions;
extern const std::span<const Entry> glsl_instructions;

/// Null if there is none.
const Entry* find(std::span<const Entry> entries, uint32_t value);
/// The enumerant's name, or else its number.
std::string name_of(std::string_view kind, uint32_t value);

}  // namespace spvdsl::tool::grammar
