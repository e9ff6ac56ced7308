#include "spvdsl/runtime/internal/matrix_uses.hpp"

#include <algorithm>

#include "spvdsl/ir/build/cooperative.hpp"
#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/passes/optimize/expand.hpp"
#include "spvdsl/passes/optimize/simplify.hpp"
#include "spvdsl/passes/optimize/specialize.hpp"

namespace spvdsl::detail::runtime {

inline bool takes_matrix(const ir::Module& module, ir::Value id) {
  return ir::operation_of(module, id).group == ir::Group::vector_access &&
         ir::has_operand(module, id, ir::Role::layout);
}

/// A copy with all its matrices in the entry point, and their offsets constant where they can be.
inline ir::Module with_matrices_in_view(const ir::Module& source, const std::vector<SpecValue>& constants) {
  ir::Module module = passes::specialize(source, constants, true, true);
  std::vector<bool> has_matrices(module.function_count());
  std::vector<ir::Value> calls;
  for (const ir::FunctionId function : module.reachable_functions()) {
    module.walk(module[function].body, [&](ir::Value id) {
      const bool is_such_a_call =
          module[id].op() == spv::OpFunctionCall && has_matrices[module.operands(id)[0].function().index];
      if (is_such_a_call) calls.push_back(id);
      if (is_such_a_call || takes_matrix(module, id)) has_matrices[function.index] = true;
    });
  }
  passes::inline_calls(module, calls);
  passes::promote_variables(module);
  try {
    passes::number_values(module);
  } catch (const ir::Refusal&) {
    // Inlining made a constant that is not allowed, in code that may never run. Fewer offsets are known, then.
    return passes::specialize(source, constants, true, true);
  }
  return module;
}

/// Where a pointer leads, from the variable or the address that it was derived from.
struct PointerPath {
  ir::Value root;
  std::optional<uint32_t> element{};
  std::optional<uint64_t> bytes = 0;
};

inline PointerPath path_of(const ir::Module& module, ir::Value pointer) {
  const spv::Op op = module[pointer].op();
  const auto operands = module.operands(pointer);
  if (op == spv::OpBitcast || op == spv::OpCopyObject || op == spv::OpConvertUToPtr)
    return path_of(module, operands.value(0));
  if (op != spv::OpAccessChain) return {pointer};
  PointerPath path = path_of(module, operands.value(0));
  ir::TypeId type = module.type_of(operands.value(0)).element;
  for (uint32_t i = 1; i < operands.size(); ++i) {
    const std::optional<int64_t> index = module.known(operands.value(i));
    const auto number = static_cast<uint32_t>(index.value_or(0));
    const bool is_struct = module[type].kind == ir::Kind::structure;
    if (!is_struct && module[type].stride == 0) {
      if (index) path.element = number;  // Only an array of buffers has no stride.
    } else if (index && path.bytes) {
      *path.bytes +=
          is_struct ? module.declaration(type).members[number].offset : uint64_t{number} * module[type].stride;
    } else {
      path.bytes.reset();
    }
    type = module.part_type(type, number);
  }
  return path;
}

inline std::optional<ArgumentUse> argument_of(const ir::Module& module, const PointerPath& path) {
  if (module[path.root].op() == spv::OpLoad) {
    const ir::Value pointer = ir::input(module, path.root, ir::Role::pointer);
    const std::optional<uint64_t> at = path_of(module, pointer).bytes;
    if (module.type_of(pointer).storage != spv::StorageClassPushConstant || !at) return {};
    return ArgumentUse{.address_at = static_cast<uint32_t>(*at)};
  }
  const ir::Decorations decorations = module.details(path.root).decorations;
  const auto binding = module.find_decoration(decorations, spv::DecorationBinding);
  if (!binding) return {};
  return ArgumentUse{module.find_decoration(decorations, spv::DecorationDescriptorSet).value_or(0), *binding,
                     path.element};
}

inline MatrixForm form_of(ir::Module& module, ir::Value id, bool accumulates) {
  const auto number = [&](ir::Role role) { return static_cast<uint32_t>(module.bits_of(ir::input(module, id, role))); };
  const auto extent = [&](ir::Role role) {
    return accumulates ? module.type_of(ir::input(module, id, role)).length : number(role);
  };
  // The way through the type turns a packed interpretation into its lanes.
  const ir::TypeId element = ir::type_of(module, static_cast<Component>(number(ir::Role::interpretation)));
  MatrixForm form{extent(ir::Role::rows), extent(ir::Role::columns),
                  (std::min)(static_cast<Layout>(number(ir::Role::layout)), Layout::training_optimal),
                  static_cast<uint32_t>(ir::component_of(module, element))};
  if (!accumulates && number(ir::Role::transpose) != 0) std::swap(form.rows, form.columns);
  return form;
}

inline void list_matrix_use(ir::Module& module, ir::Value id, uint32_t arm, std::vector<ArgumentUse>& uses) {
  const bool accumulates = module[id].op() == spv::OpCooperativeVectorOuterProductAccumulateNV;
  const PointerPath path = path_of(module, ir::input(module, id, accumulates ? ir::Role::pointer : ir::Role::weights));
  std::optional<ArgumentUse> found = argument_of(module, path);
  if (!found) return;
  const std::optional<int64_t> offset = module.known(ir::input(module, id, ir::Role::offset));
  const bool is_known = offset && *offset >= 0 && path.bytes;
  const ir::Place place = module.details(id).place;
  const std::string_view file = module[place.file];
  const std::string at = place.line == 0 ? ""
                                         : " at " + std::string(file.substr(file.find_last_of("/\\") + 1)) + ':' +
                                               std::to_string(place.line);
  found->use = {
      .matrix = {form_of(module, id, accumulates), is_known ? *path.bytes + static_cast<uint64_t>(*offset) : 0},
      .reader = accumulates ? "the outer product" + at + " adds to" : "the product" + at + " reads",
      .has_known_offset = is_known,
      .accumulates = accumulates,
      .arm = arm};
  uses.push_back(std::move(*found));
}

inline void list_matrix_uses(ir::Module& module, ir::RegionId region, uint32_t arm, std::vector<ArgumentUse>& uses) {
  module.for_each(region, [&](ir::Value id) {
    if (takes_matrix(module, id)) list_matrix_use(module, id, arm, uses);
    for (const ir::RegionId inner : module.regions_of(id)) {
      if (inner) list_matrix_uses(module, inner, module[id].op() == spv::OpLoopMerge ? arm : inner.index + 1, uses);
    }
  });
}

std::vector<ArgumentUse> matrix_uses(const ir::Module& source, const std::vector<SpecValue>& constants) {
  if (!ir::any_type(source, [](const ir::Type& type) { return type.kind == ir::Kind::coop_vector; })) return {};
  ir::Module module = with_matrices_in_view(source, constants);
  std::vector<ArgumentUse> uses;
  for (const ir::FunctionId function : module.reachable_functions())
    list_matrix_uses(module, module[function].body, 0, uses);
  return uses;
}

}  // namespace spvdsl::detail::runtime
