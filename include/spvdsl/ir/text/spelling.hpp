// The words that the text form's writer and reader share.
#pragma once

#include <string>
#include <string_view>

#include "spvdsl/ir/ops/operation.hpp"

namespace spvdsl::detail::ir::text {

/// SPIR-V's name without "Op", except where the IR gives the opcode another meaning. "Op" and its number if it has
/// none.
inline std::string mnemonic(spv::Op op) {
  switch (op) {
    case spv::OpSelectionMerge: return "If";
    case spv::OpLoopMerge: return "Loop";
    case spv::OpLabel: return "Case";
    case spv::OpBranch: return "Exit";
    case spv::OpBranchConditional: return "ExitUnless";
    default: break;
  }
  const std::string_view name = opcode_name(op);
  return name.starts_with("Op") ? std::string(name.substr(2)) : "Op" + std::to_string(op);
}

/// By the number of the Mark's bit.
inline constexpr std::string_view mark_names[] = {"precise", "non_uniform",  "relaxed",  "saturated",
                                                  "opaque",  "device_sized", "in_range", "check"};

/// By Exit.
inline constexpr std::string_view exit_names[] = {"break", "continue", "yield"};

/// By Phase. A line at the top level starts with one of these.
inline constexpr std::string_view phase_names[] = {"const", "spec", "global"};

/// By Operand::Kind, for those that are written as a name and their word.
inline constexpr std::pair<Operand::Kind, std::string_view> named_operands[] = {
    {Operand::Kind::default_scope, "default_scope"},
    {Operand::Kind::reads, "reads"},
    {Operand::Kind::writes, "writes"},
    {Operand::Kind::texel_access, "texel_access"}};

/// Calls `visit` with the name of each field of the header that is one number, and with the field.
template <class AnyHeader, class Visit>
void each_header_number(AnyHeader& header, Visit&& visit) {
  visit("subgroups", header.subgroups);
  visit("subgroup_size", header.subgroup_size);
  visit("full_subgroups", header.full_subgroups);
  visit("language", header.language);
  visit("language_version", header.language_version);
  visit("vulkan_memory_model", header.vulkan_memory_model);
  visit("indexing_64bit", header.indexing_64bit);
  visit("float_rules", header.float_rules);
  visit("matrix_dialect", header.matrix_dialect);
}

}  // namespace spvdsl::detail::ir::text
