#include "spvdsl/ir/ops/operand_rules.hpp"

#include <bit>

#include "spvdsl/ir/ops/opcodes.hpp"

namespace spvdsl::detail::ir {

inline void check_cluster_size(const Module& module, Value id) {
  const OperandView with = module.operands(id);
  // Only the clustered forms have a fourth operand.
  const auto size = with.size() > 3 ? module.known(with.value(3)) : std::nullopt;
  if (size && !std::has_single_bit(static_cast<uint64_t>(*size))) {
    module.refuse("a cluster size must be a power of 2, and at least 1, not " + std::to_string(*size));
  }
}

inline void check_matrix_place(const Module& module, Value id) {
  const OperandView with = module.operands(id);
  const bool writes = module[id].op() == spv::OpCooperativeMatrixStoreKHR;
  const int64_t layout = module.known(with.value(writes ? 2 : 1)).value_or(0);
  if (layout != spv::CooperativeMatrixLayoutRowMajorKHR && layout != spv::CooperativeMatrixLayoutColumnMajorKHR &&
      layout != spv::CooperativeMatrixLayoutRowBlockedInterleavedARM &&
      layout != spv::CooperativeMatrixLayoutColumnBlockedInterleavedARM) {
    module.refuse("a cooperative matrix is row-major or column-major");
  }
  if (writes && module.known(with.value(3)) == 0) module.refuse("a matrix cannot be stored with a stride of 0");
}

inline void check_texel_offset(const Module& module, Value offset) {
  constexpr int64_t least = -8, greatest = 7;  // What every device allows.
  if (module[offset].op() == spv::OpCompositeConstruct ||
      module[offset].op() == spv::OpCompositeConstructReplicateEXT) {
    for (const Operand part : module.operands(offset)) check_texel_offset(module, part.value());
  } else if (const int64_t step = module.known(offset).value_or(0); step < least || step > greatest) {
    module.refuse("the offset " + std::to_string(step) + " is outside the range from -8 to 7");
  }
}

inline void check_lookup(const Module& module, Value id) {
  const spv::Op op = module[id].op();
  const OperandView with = module.operands(id);
  if (op == spv::OpImageGather || op == spv::OpImageSparseGather) {
    const int64_t component = module.known(with.value(2)).value_or(0);
    if (component < 0 || component > 3) module.refuse("the component must be 0, 1, 2 or 3");
    return;
  }
  if (op == spv::OpImageDrefGather || op == spv::OpImageSparseDrefGather) return;
  for (uint32_t i = 0; i < with.size(); ++i) {
    if (with[i].kind != Operand::Kind::literal) continue;
    // The image operands follow their mask in the order of its bits, and a gradient takes two.
    const uint32_t mask = with[i].word;
    const uint32_t before = std::popcount(mask & (spv::ImageOperandsConstOffsetMask - 1U)) +
                            bit_if((mask & spv::ImageOperandsGradMask) != 0, 1);
    if ((mask & spv::ImageOperandsConstOffsetMask) != 0) check_texel_offset(module, with.value(i + 1 + before));
    return;
  }
}

SPVDSL_INLINE Value checked_operands(const Module& module, Value instruction) {
  const spv::Op op = module[instruction].op();
  if (is_subgroup_operation(op)) check_cluster_size(module, instruction);
  if (is_image_access(op)) check_lookup(module, instruction);
  if (within(op, spv::OpCooperativeMatrixLoadKHR, spv::OpCooperativeMatrixStoreKHR)) {
    check_matrix_place(module, instruction);
  }
  return instruction;
}

SPVDSL_INLINE const char* fault_in_workgroup(const Module& module) {
  std::array<uint64_t, 3> size{};
  for (size_t axis = 0; axis < size.size(); ++axis) {
    const Value side = module.header.workgroup_size[axis];
    size[axis] = side ? static_cast<uint64_t>(module.known(side).value_or(4)) : 1;
    if (size[axis] == 0) return "a workgroup needs at least one invocation in each dimension";
  }
  for (const ExecutionMode& each : module.header.modes) {
    if (each.mode == spv::ExecutionModeDerivativeGroupQuadsKHR && (size[0] % 2 != 0 || size[1] % 2 != 0)) {
      return "derivatives in quads need an even local_size_x and local_size_y";
    }
    if (each.mode == spv::ExecutionModeDerivativeGroupLinearKHR && size[0] * size[1] * size[2] % 4 != 0) {
      return "linear derivatives need a multiple of 4 invocations in a workgroup";
    }
  }
  return nullptr;
}

}  // namespace spvdsl::detail::ir
