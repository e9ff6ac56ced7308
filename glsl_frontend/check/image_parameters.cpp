// An image's format is part of its SPIR-V type, but a GLSL parameter states none. A function that is passed images
// is therefore copied for each set of formats that its callers give it. The same goes for where a descriptor is: bound,
// in a heap, or a tile image.
#include <map>

#include "check/declarations.hpp"
#include "spvdsl/ir/ops/operation.hpp"
#include "spvdsl/passes/rewrite/cloning.hpp"

namespace spvdsl::glsl::detail {
namespace {

using spvdsl::detail::passes::Cloner;

bool leads_to_handle(const ir::Type& pointer) {
  return pointer.storage == spv::StorageClassUniformConstant || pointer.storage == spv::StorageClassTileImageEXT;
}

/// What is indexed or loaded from an image parameter takes its format.
void take_format(ir::Module& module, ir::Value id) {
  const spv::Op op = ir::operation_of(module, id).op();
  if (op != spv::OpLoad && op != spv::OpAccessChain) return;
  ir::Type pointer = module.type_of(ir::input(module, id, ir::Role::pointer));
  const ir::Value root = ir::root_of(module, ir::input(module, id, ir::Role::pointer));
  if (!leads_to_handle(pointer) || module[root].op() != spv::OpFunctionParameter) return;
  if (op == spv::OpAccessChain) pointer.element = module[pointer.element].element;
  const ir::TypeId type = op == spv::OpLoad ? pointer.element : module.intern(pointer);
  module.edit(id).type = type;
}

ir::FunctionId copy_function(ir::Module& module, Cloner& cloner, ir::FunctionId original, ir::List<ir::TypeId> types) {
  const ir::Function from = module[original];
  const ir::FunctionId made = module.add_function(std::string(module[from.name]), from.result, types);
  for (uint32_t i = 0; i < from.parameter_count; ++i) {
    const ir::Value parameter = module[made].parameter(i);
    cloner.bind(from.parameter(i), parameter);
    module.details(parameter) = module.details(from.parameter(i));
    module.edit(parameter).marks = module[from.parameter(i)].marks;
  }
  cloner.clone(module[made].body, module[from.body].first);
  module.walk(module[made].body, [&](ir::Value id) { take_format(module, id); });
  return made;
}

/// The callee's parameter types with the formats of a call's arguments; empty if they have them already.
std::vector<ir::TypeId> parameters_wanted(ir::Module& module, ir::Value call) {
  const ir::Function callee = module[ir::operand(module, call, ir::Role::callee).function()];
  std::vector<ir::TypeId> types;
  bool differ = false;
  for (uint32_t i = 0; i < callee.parameter_count; ++i) {
    ir::Type parameter = module.type_of(callee.parameter(i));
    const ir::Type given = module.type_of(ir::operands_from(module, call, ir::Role::arguments).value(i));
    const bool is_passed_handle = leads_to_handle(parameter);
    parameter.element = given.element;
    parameter.storage = given.storage;
    parameter.access =
        static_cast<uint16_t>((parameter.access & ~ir::access_any_heap) | (given.access & ir::access_any_heap));
    types.push_back(is_passed_handle ? module.intern(parameter) : module.type_id(callee.parameter(i)));
    differ |= types.back() != module.type_id(callee.parameter(i));
  }
  return differ ? types : std::vector<ir::TypeId>{};
}

}  // namespace

void give_parameters_formats(Checker& c) {
  ir::Module& module = c.module;
  std::map<std::vector<uint32_t>, ir::FunctionId> copies;
  Cloner cloner(module);
  const auto redirect = [&](ir::Value call) {
    if (module[call].op() != spv::OpFunctionCall || (module[call].marks & ir::mark_opaque) != 0) return;
    const std::vector<ir::TypeId> types = parameters_wanted(module, call);
    if (types.empty()) return;
    const ir::FunctionId callee = ir::operand(module, call, ir::Role::callee).function();
    std::vector<uint32_t> key{callee.index};
    for (const ir::TypeId type : types) key.push_back(type.index);
    ir::FunctionId& copy = copies[key];
    c.check_size();
    if (!copy) copy = copy_function(module, cloner, callee, types);
    module.set_operand(call, 0, copy);
  };
  for (ir::FunctionId each{1}; each.index < module.function_count(); ++each.index) {
    module.walk(module[each].body, redirect);
  }
}

}  // namespace spvdsl::glsl::detail
