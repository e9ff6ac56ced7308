// Finds the terms that come from memory which the host knows: push constants, and tables that nothing writes.
#pragma once

#include <optional>
#include <vector>

#include "spvdsl/analysis/effects.hpp"
#include "spvdsl/analysis/launch/formula.hpp"
#include "spvdsl/analysis/launch/terms.hpp"

namespace spvdsl::detail::analysis {

class FixedMemory {
  using Role = ir::Role;

 public:
  explicit FixedMemory(const ir::Module& module) : module_(module), effects_(module) {}

  /// Nothing if the term comes from other memory.
  std::optional<Formula::Node> read(Term term, Formula& formula) const {
    const ir::Type type = module_.type_of(term.value);
    if (!type.of_integers()) return std::nullopt;
    Path path;
    if (type.is_vector()) path.emplace_back(term.component);
    const ir::Value root = trace_back(term.value, path);
    if (module_[root].op() != spv::OpVariable) return std::nullopt;
    if (module_.type_of(root).storage == spv::StorageClassPushConstant) {
      const std::optional<uint32_t> offset = offset_in(module_.type_of(root).element, path);
      if (!offset) return std::nullopt;
      return formula.input({LaunchInput::Kind::push_constant, type.bits, *offset});
    }
    const bool is_table = module_.type_of(root).storage == spv::StorageClassPrivate &&
                          !module_.operands(root).empty() &&
                          !effects_.may_write(effects_.of(module_.header.entry), root);
    if (!is_table) return std::nullopt;
    return formula.constant(entries_of(ir::input(module_, root, Role::initial), path, path.size(), type.bits));
  }

  /// Of an OpArrayLength.
  std::optional<Formula::Node> length(ir::Value measured, Formula& formula) const {
    const ir::Value buffer = ir::input(module_, measured, Role::pointer);
    if (module_[buffer].phase != ir::Phase::global) return std::nullopt;
    const ir::Member array =
        module_.declaration(module_.type_of(buffer).element).members[ir::operand(module_, measured, Role::member).word];
    const auto number = [&](spv::Decoration which) {
      return module_.find_decoration(module_.details(buffer).decorations, which).value_or(0);
    };
    return formula.input({LaunchInput::Kind::array_length, module_.type_of(measured).bits, array.offset,
                          number(spv::DecorationDescriptorSet), number(spv::DecorationBinding),
                          module_[array.type].stride});
  }

 private:
  /// The indices that lead to a scalar, the last one first. Nothing stands for one that is not a constant.
  using Path = std::vector<std::optional<int64_t>>;

  ir::Value trace_back(ir::Value value, Path& path) const {
    for (bool has_loaded = false;;) {
      const spv::Op op = ir::operation_of(module_, value).op();
      if (op == spv::OpCompositeExtract) {
        path.emplace_back(ir::operand(module_, value, Role::index).word);
      } else if (op == spv::OpAccessChain) {
        path.push_back(module_.known(ir::input(module_, value, Role::index)));
      } else if (op == spv::OpLoad && !has_loaded) {
        has_loaded = true;
      } else if (op != spv::OpCopyLogical) {
        return value;
      }
      value = module_.operands(value).value(0);
    }
  }

  std::optional<uint32_t> offset_in(ir::TypeId block, const Path& path) const {
    uint32_t offset = 0;
    for (size_t left = path.size(); left > 0; --left) {
      const ir::Type whole = module_[block];
      const int64_t index = path[left - 1].value_or(-1);
      if (index < 0 || index >= whole.length) return std::nullopt;
      const auto which = static_cast<uint32_t>(index);
      if (whole.kind == ir::Kind::structure) {
        offset += module_.declaration(block).members[which].offset;
      } else {
        offset += which * (whole.is_array() ? whole.stride : whole.bits / 8U);
      }
      block = module_.part_type(block, which);
    }
    return offset;
  }

  Interval entries_of(ir::Value constant, const Path& path, size_t steps_left, unsigned bits) const {
    const spv::Op op = module_[constant].op();
    if (op == spv::OpConstantNull) return Interval::exactly(bits, 0);
    if (op == spv::OpConstant) return Interval::exactly(bits, module_.bits_of(constant));
    const ir::OperandView parts = module_.operands(constant);
    if (op != spv::OpCompositeConstruct || steps_left == 0 || parts.size() != module_.type_of(constant).length)
      return Interval::all(bits);
    const std::optional<int64_t> index = path[steps_left - 1];
    if (index && *index >= 0 && *index < parts.size())
      return entries_of(parts.value(static_cast<size_t>(*index)), path, steps_left - 1, bits);
    Interval all(bits);
    for (const ir::Operand part : parts) all = all.join(entries_of(part.value(), path, steps_left - 1, bits));
    return all;
  }

  const ir::Module& module_;
  Effects effects_;
};

}  // namespace spvdsl::detail::analysis
