// An image's format is part of its SPIR-V type, but a GLSL parameter states none. A function that is passed images
// is therefore copied for each set of formats that its callers give it.
#include <map>

#include "check/declarations.hpp"

namespace spvdsl::glsl::detail {
namespace {

class FunctionCopy {
 public:
  FunctionCopy(ir::Module& module, ir::FunctionId original, ir::List<ir::TypeId> parameters) : module_(module) {
    const ir::Function from = module[original];
    id = module.add_function(std::string(module[from.name]), from.result, parameters);
    for (uint32_t i = 0; i < from.parameter_count; ++i) pair_up(from.parameter(i), module[id].parameter(i));
    copy_region(from.body, module[id].body);
  }

  ir::FunctionId id;

 private:
  void pair_up(ir::Value old, ir::Value made) {
    values_[old.index] = made;
    module_.details(made) = module_.details(old);
    module_.edit(made).marks = module_[old].marks;
  }

  ir::Operand counterpart(ir::Operand operand) {
    if (operand.kind == ir::Operand::Kind::region) {
      ir::RegionId& region = regions_[operand.word];
      return region ? region : region = module_.add_region();
    }
    const auto found = operand.is_value() ? values_.find(operand.word) : values_.end();
    return found != values_.end() ? found->second : operand;
  }

  /// What is indexed or loaded from an image parameter takes its format.
  ir::TypeId type_for(ir::Value old, ir::Operands operands) {
    const spv::Op op = module_[old].op();
    if (op != spv::OpLoad && op != spv::OpAccessChain) return module_.type_id(old);
    ir::Type pointer = module_.type_of(operands[0].value());
    if (pointer.storage != spv::StorageClassUniformConstant) return module_.type_id(old);
    if (op == spv::OpLoad) return pointer.element;
    pointer.element = module_[pointer.element].element;
    return module_.intern(pointer);
  }

  ir::Value copy_instruction(ir::Value old) {
    ir::SmallList<ir::Operand> operands;
    for (const ir::Operand operand : module_.operands(old)) operands.push_back(counterpart(operand));
    const ir::Value made = module_.add(module_[old].op(), type_for(old, operands), operands);
    pair_up(old, made);
    return made;
  }

  void copy_region(ir::RegionId from, ir::RegionId to) {
    module_.for_each(from, [&](ir::Value old) {
      const ir::Value made = copy_instruction(old);
      module_.insert(to, module_[to].last, made);
      for (const ir::RegionId inner : module_.regions_of(old)) {
        if (inner) copy_region(inner, regions_[inner.index]);
      }
    });
  }

  ir::Module& module_;
  std::map<uint32_t, ir::Value> values_;
  std::map<uint32_t, ir::RegionId> regions_;
};

/// The callee's parameter types with the formats of a call's arguments; empty if they have them already.
std::vector<ir::TypeId> parameters_wanted(ir::Module& module, ir::Value call) {
  const ir::Function callee = module[module.operands(call)[0].function()];
  std::vector<ir::TypeId> types;
  bool differ = false;
  for (uint32_t i = 0; i < callee.parameter_count; ++i) {
    ir::Type parameter = module.type_of(callee.parameter(i));
    const ir::TypeId given = module.type_of(module.operands(call).value(i + 1)).element;
    const bool changes = parameter.storage == spv::StorageClassUniformConstant && parameter.element != given;
    parameter.element = given;
    types.push_back(changes ? module.intern(parameter) : module.type_id(callee.parameter(i)));
    differ |= changes;
  }
  return differ ? types : std::vector<ir::TypeId>{};
}

}  // namespace

void give_parameters_formats(Checker& c) {
  ir::Module& module = c.module;
  std::map<std::vector<uint32_t>, ir::FunctionId> copies;
  const auto redirect = [&](ir::Value call) {
    if (module[call].op() != spv::OpFunctionCall || (module[call].marks & ir::mark_opaque) != 0) return;
    const std::vector<ir::TypeId> types = parameters_wanted(module, call);
    if (types.empty()) return;
    const ir::FunctionId callee = module.operands(call)[0].function();
    std::vector<uint32_t> key{callee.index};
    for (const ir::TypeId type : types) key.push_back(type.index);
    ir::FunctionId& copy = copies[key];
    c.check_size();
    if (!copy) copy = FunctionCopy(module, callee, types).id;
    module.set_operand(call, 0, copy);
  };
  for (ir::FunctionId each{1}; each.index < module.function_count(); ++each.index) {
    module.walk(module[each].body, redirect);
  }
}

}  // namespace spvdsl::glsl::detail
