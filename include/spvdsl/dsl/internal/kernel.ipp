#include "spvdsl/dsl/kernel.hpp"

#include "spvdsl/dsl/internal/host_changes.hpp"
#include "spvdsl/dsl/internal/resources.hpp"
#include "spvdsl/ir/core/layout.hpp"
#include "spvdsl/ir/ops/operand_rules.hpp"
#include "spvdsl/passes/optimize/simplify.hpp"

namespace spvdsl::detail {
namespace dsl {

/// Values are aligned as std430 would align them, so that a vector among them does not call for scalar layout.
inline std::vector<ArgumentBinding> bindings_in_order(Trace& t, Signature signature) {
  std::vector<ArgumentBinding> arguments;
  arguments.reserve(signature.count);
  uint32_t bindings = 0;
  uint32_t bytes = 0;
  for (const ParameterInfo& parameter : ir::List<ParameterInfo>(signature.parameters, signature.count)) {
    if (parameter.kind != ParameterKind::value) {
      arguments.push_back({.binding = bindings++});
      continue;
    }
    const uint32_t alignment = ir::alignment_of(t.module, t.host.laid(*parameter.type), ir::Packing::std430);
    arguments.push_back({.offset = static_cast<uint32_t>(ir::round_up(bytes, alignment))});
    bytes = arguments.back().offset + (parameter.type->scalar == ir::Scalar::boolean ? 4 : parameter.type->size);
    if (parameter.type->kind > TypeKind::vector) bytes = static_cast<uint32_t>(ir::round_up(bytes, alignment));
  }
  return arguments;
}

inline ir::Value push_constant_block(Trace& t, Signature signature, const std::vector<ArgumentBinding>& arguments) {
  ir::Struct block{.name = t.module.add_text("Values"), .is_block = true};
  for (uint32_t i = 0; i < signature.count; ++i) {
    if (signature.parameters[i].kind != ParameterKind::value) continue;
    block.members.reserve(signature.count);
    const ir::Text name = t.module.add_text("value" + std::to_string(block.members.size()));
    block.members.push_back({t.host.laid(*signature.parameters[i].type), name, arguments[i].offset});
  }
  if (block.members.empty()) return {};
  return t.b.global(t.module.structure(std::move(block)), spv::StorageClassPushConstant, "values");
}

/// A texel buffer that is only read is a uniform one.
inline bool is_sampled(const ParameterInfo& parameter) {
  return parameter.kind == ParameterKind::texture || (parameter.kind == ParameterKind::texels && !parameter.writable);
}

/// Of one resource, if the parameter is an array of them.
inline ir::TypeId resource_type(Trace& t, const ParameterInfo& parameter) {
  if (parameter.kind == ParameterKind::storage) return array_block(t, *parameter.type);
  const ir::TypeId scalar = t.host.plain(*parameter.type);
  if (parameter.kind == ParameterKind::tensor) return t.module.tensor(scalar, parameter.rank);
  const bool is_storage = !is_sampled(parameter);
  const ir::Operand no = ir::literal(0), arrayed = ir::literal(parameter.is_arrayed() ? 1 : 0);
  const ir::Operand format = ir::literal(is_storage ? image_format(parameter.texel) : spv::ImageFormatUnknown);
  const ir::TypeId image = t.module.opaque(spv::OpTypeImage, {scalar, ir::literal(parameter.dim()), no, arrayed, no,
                                                              ir::literal(is_storage ? 2 : 1), format});
  return parameter.kind == ParameterKind::texture ? t.module.opaque(spv::OpTypeSampledImage, {image}) : image;
}

inline Handle declare_resource(Trace& t, const ParameterInfo& parameter, uint32_t binding) {
  const uint16_t access = parameter.writable || is_sampled(parameter) ? 0 : ir::access_read_only;
  const bool is_buffer = parameter.kind == ParameterKind::storage;
  if (is_buffer && parameter.count == 0) return buffer_view(t, binding, *parameter.type, access);
  if (parameter.kind == ParameterKind::uniform) {
    const ir::TypeId block = t.host.block_of(t.host.laid(*parameter.type));
    return contents_of(t, bound_global(t, block, spv::StorageClassUniform, binding, 0), true);
  }
  const ir::TypeId each = resource_type(t, parameter);
  const ir::Value global =
      bound_global(t, parameter.count != 0 ? t.module.array(each, parameter.count) : each,
                   is_buffer ? spv::StorageClassStorageBuffer : spv::StorageClassUniformConstant, binding, access);
  return t.add({.kind = Lvalue::Kind::memory, .read_only = !parameter.writable, .pointer = global}, true);
}

inline ir::SmallList<Handle> declare_parameters(Trace& t, Signature signature,
                                                const std::vector<ArgumentBinding>& arguments) {
  const ir::Value values = push_constant_block(t, signature, arguments);
  ir::SmallList<Handle> handles;
  uint32_t next_value = 0;
  for (uint32_t i = 0; i < signature.count; ++i) {
    handles.push_back(signature.parameters[i].kind == ParameterKind::value
                          ? t.variable(t.b.load(t.b.access(values, next_value++)))
                          : declare_resource(t, signature.parameters[i], arguments[i].binding));
  }
  return handles;
}

inline void apply_options(Trace& t, const KernelOptions& options) {
  const auto [x, y, z] = options.workgroup;
  t.module.header.workgroup_size = {t.module.u32(x), t.module.u32(y), t.module.u32(z)};
  if (options.derivatives == DerivativeGroups::quads)
    t.module.header.modes.push_back({spv::ExecutionModeDerivativeGroupQuadsKHR});
  if (options.derivatives == DerivativeGroups::linear)
    t.module.header.modes.push_back({spv::ExecutionModeDerivativeGroupLinearKHR});
  // The width of a workgroup in subgroups is not known yet, and it is one row.
  if (options.subgroups == 0 || options.derivatives == DerivativeGroups::quads) {
    if (const char* fault = ir::fault_in_workgroup(t.module)) t.module.refuse(fault);
  }
  if (options.subgroups != 0 && (x != 1 || y != 1 || z != 1))
    t.module.refuse("give `workgroup` or `subgroups`, not both");
  t.module.header.subgroups = options.subgroups;
  t.module.header.indexing_64bit = options.indexing_64bit;
  t.module.header.float_rules = options.float_rules;
  t.retrace_loops = options.retrace_loops && t.watch == nullptr;
}

inline ir::Module trace_kernel(const KernelOptions& options, Signature signature, Callback<void(const Handle*)> body,
                               Closure closure, std::vector<ArgumentBinding>& arguments, CallSite at) {
  const auto record = [&](Trace& t) {
    apply_options(t, options);
    t.kernel_closure = closure;
    arguments = bindings_in_order(t, signature);
    const ir::FunctionId entry = t.module.header.entry = t.module.add_function("main", ir::void_type, {});
    t.inside(t.module[entry].body, [&] { body(declare_parameters(t, signature, arguments).data()); }, {}, entry);
    if (t.spoiled.file != nullptr) {
      t.move_to(t.spoiled);
      t.module.refuse("an exception left a traced body half recorded, and was caught inside the kernel");
    }
  };
  Trace t(at);
  record(t);
  if (t.has_suspect_body) refuse_host_changes(record, at);
  passes::promote_unchanged_variables(t.module);
  passes::remove_dead_code(t.module);
  if (t.guard_arms != nullptr) t.guard_arms(t);
  if (t.refuse_endless_loops != nullptr) t.refuse_endless_loops(t.module);
  if (t.finish != nullptr) t.finish(t.module);
  return std::move(t.module);
}

}  // namespace dsl

SPVDSL_INLINE KernelBase::KernelBase(const KernelOptions& options, dsl::Signature signature,
                                     dsl::Callback<void(const dsl::Handle*)> body, dsl::Closure closure,
                                     dsl::CallSite at)
    : module_(dsl::trace_kernel(options, signature, body, closure, bindings_, at)) {}

SPVDSL_INLINE KernelBase::KernelBase(Module module, dsl::Signature signature)
    : bindings_(dsl::match_signature(module, signature)), module_(std::move(module)) {}

}  // namespace spvdsl::detail
