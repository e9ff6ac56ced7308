#include "parameters.hpp"

#include <algorithm>
#include <utility>

namespace spvdsl::tool {

namespace {

using BindingKind = Reflection::BindingKind;

std::string number_of(const Reflection::Binding& binding) {
  return (binding.set == 0 ? "" : std::to_string(binding.set) + '.') + std::to_string(binding.binding);
}

/// A module without names leaves only the member's position: push:0, or 2:0 for the block at binding 2.
void add_members(std::vector<Parameter>& parameters, const Reflection::Type& block, const std::string& variable,
                 const Reflection::Binding* binding) {
  for (size_t i = 0; i < block.members.size(); ++i) {
    const Reflection::Member& member = block.members[i];
    Parameter& added = parameters.emplace_back(Parameter{{}, member, binding, true});
    if (!member.name.empty()) added.names.push_back(member.name);
    if (!member.name.empty() && !variable.empty()) added.names.push_back(variable + '.' + member.name);
    added.names.push_back((binding != nullptr ? number_of(*binding) : "push") + ':' + std::to_string(i));
  }
}

Parameter resource(const Reflection& kernel, const Reflection::Binding& binding) {
  const Reflection::Type& block = kernel.types[binding.type];
  Parameter parameter{{binding.name}, {.type = binding.type, .size = block.size}, &binding};
  if (block.members.size() == 1 && binding.kind != BindingKind::uniform_buffer) {
    parameter.names.push_back(block.members[0].name);
  }
  parameter.names.push_back(block.name);
  parameter.names.push_back(number_of(binding));
  parameter.names.push_back(parameter.slot());
  std::erase(parameter.names, "");
  return parameter;
}

std::string contents_text(const Reflection& kernel, const Parameter& parameter) {
  const auto& members = kernel.types[parameter.member.type].members;
  if (members.empty()) return kernel.type_name(parameter.member.type);
  if (members.size() == 1) return kernel.type_name(members[0].type);
  std::string text = "{";
  for (const auto& member : members)
    text += ' ' + kernel.type_name(member.type) + (member.name.empty() ? "" : " ") + member.name + ';';
  return text + " }";
}

std::string role_text(const Parameter& parameter) {
  const Reflection::Binding* const binding = parameter.binding;
  if (binding == nullptr) return "push constant";
  const char* const role = parameter.is_member                            ? "member of the uniform block"
                           : binding->kind == BindingKind::uniform_buffer ? "uniform block"
                           : !binding->writable                           ? "read-only"
                           : binding->readable                            ? "read-write"
                                                                          : "write-only";
  return role + (" at binding " + number_of(*binding));
}

}  // namespace

std::string Parameter::slot() const {
  return binding == nullptr ? "push_constant" : std::to_string(binding->set) + '.' + std::to_string(binding->binding);
}

bool Parameter::is_in_storage_block() const {
  return is_member && binding != nullptr && binding->kind == BindingKind::storage_buffer;
}

std::vector<Parameter> parameters_of(const Reflection& kernel) {
  std::vector<Parameter> parameters;
  for (const Reflection::Binding& binding : kernel.bindings) {
    parameters.push_back(resource(kernel, binding));
    if (binding.kind == BindingKind::uniform_buffer || kernel.types[binding.type].members.size() > 1)
      add_members(parameters, kernel.types[binding.type], binding.name, &binding);
  }
  for (const auto& block : kernel.push_constants)
    add_members(parameters, kernel.types[block.type], block.name, nullptr);
  return parameters;
}

std::string interface_text(const Reflection& kernel) {
  std::string text;
  std::string last_slot;
  for (const Parameter& parameter : parameters_of(kernel)) {
    if (parameter.is_in_storage_block()) continue;
    // Lowering adds views of a binding, which have no name.
    const bool is_another_view = std::exchange(last_slot, parameter.slot()) == parameter.slot() && !parameter.is_member;
    if (is_another_view && parameter.names[0] == number_of(*parameter.binding)) continue;
    text += "\n  " + parameter.names[0] + ": " + contents_text(kernel, parameter) + ", " + role_text(parameter);
  }
  for (const Reflection::SpecConstant& constant : kernel.spec_constants) {
    text += "\n  --spec " + (constant.name.empty() ? std::to_string(constant.id) : constant.name) + ": " +
            kernel.type_name(constant.type) + ", optional";
  }
  return text.empty() ? "The kernel takes nothing." : "The kernel takes:" + text;
}

}  // namespace spvdsl::tool
