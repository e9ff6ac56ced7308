#include "spvdsl/ir/ops/operand_rules.hpp"

#include <bit>

#include "spvdsl/ir/ops/components.hpp"

namespace spvdsl::detail::ir {

class OperandRules {
 public:
  OperandRules(const Module& module, Value id) : module_(module), id_(id), result_(module.type_id(id)) {}

  void apply(Check check) const {
    switch (check) {
      case Check::texel: return check_lookup();
      case Check::cluster: return check_cluster_size();
      case Check::matrix_memory: return check_matrix_memory();
      case Check::matrix_product: return check_matrix_product();
      case Check::matrix_reduction: return check_reduction();
      case Check::matrix_transpose: return check_transpose();
      case Check::weights: return check_weights();
      case Check::tensor_dimension: return check_dimension();
      default: return;
    }
  }

 private:
  bool has(Role role) const { return has_operand(module_, id_, role); }
  TypeId type_in(Role role) const { return module_.type_id(input(module_, id_, role)); }
  std::string name_of(TypeId type) const { return module_.name_of(type); }
  /// Nothing if the operand is left out, or waits on specialisation.
  std::optional<int64_t> known(Role role) const {
    return has(role) ? module_.known(input(module_, id_, role)) : std::nullopt;
  }
  bool may_agree(Value a, Value b, int64_t ratio = 1) const {
    return !module_.known(a) || !module_.known(b) || *module_.known(a) == ratio * *module_.known(b);
  }

  void check_cluster_size() const {
    const int64_t size = known(Role::cluster_size).value_or(1);
    if (size > 0 && std::has_single_bit(static_cast<uint64_t>(size))) return;
    module_.refuse({"a cluster size must be a power of 2, and at least 1, not ", size});
  }

  void check_texel_offset(Value offset) const {
    constexpr int64_t least = -8, greatest = 7;  // What every device allows.
    if (module_[offset].op() == spv::OpCompositeConstruct ||
        module_[offset].op() == spv::OpCompositeConstructReplicateEXT) {
      for (const Operand part : module_.operands(offset)) check_texel_offset(part.value());
    } else if (const int64_t step = module_.known(offset).value_or(0); step < least || step > greatest) {
      module_.refuse({"the offset ", step, " is outside the range from -8 to 7"});
    }
  }

  void check_lookup() const {
    const int64_t component = known(Role::component).value_or(0);
    if (component < 0 || component > 3) module_.refuse("the component must be 0, 1, 2 or 3");
    // A gather's offsets have limits of their own, which only the device knows.
    const spv::Op op = module_[id_].op();
    if (has(Role::component) || op == spv::OpImageDrefGather || op == spv::OpImageSparseDrefGather) return;
    const uint32_t mask = flags_of(module_, id_);
    if ((mask & spv::ImageOperandsConstOffsetMask) == 0) return;
    // The options follow their mask in the order of its bits, and a gradient takes two.
    const uint32_t before = std::popcount(mask & (spv::ImageOperandsConstOffsetMask - 1U)) +
                            bit_if((mask & spv::ImageOperandsGradMask) != 0, 1);
    check_texel_offset(operands_from(module_, id_, Role::options).value(before));
  }

  /// A block has 4 rows of 16 bytes, and the stride counts the blocks that are interleaved.
  void check_interleaved(bool is_by_rows) const {
    const int64_t stride = known(Role::stride).value_or(1);
    if (!module_.is_static(input(module_, id_, Role::stride)) || (stride != 1 && stride != 2 && stride != 4))
      module_.refuse("the stride of an interleaved matrix is a constant: 1, 2 or 4");
    const TypeId matrix = result_ ? result_ : type_in(Role::matrix);
    const int64_t rows = 4 * (is_by_rows ? 1 : stride);
    const int64_t columns = 128 / module_[module_[matrix].element].bits * (is_by_rows ? stride : 1);
    const MatrixShape shape = module_.shape_of(matrix);
    if (module_.known(shape.rows).value_or(0) % rows != 0 || module_.known(shape.columns).value_or(0) % columns != 0)
      module_.refuse({"this interleaved matrix needs a multiple of ", rows, " rows and of ", columns, " columns"});
  }

  void check_matrix_memory() const {
    const int64_t layout = known(Role::layout).value_or(0);
    if (layout == spv::CooperativeMatrixLayoutRowBlockedInterleavedARM ||
        layout == spv::CooperativeMatrixLayoutColumnBlockedInterleavedARM) {
      check_interleaved(layout == spv::CooperativeMatrixLayoutRowBlockedInterleavedARM);
    } else if (layout != spv::CooperativeMatrixLayoutRowMajorKHR &&
               layout != spv::CooperativeMatrixLayoutColumnMajorKHR) {
      module_.refuse("a cooperative matrix is row-major or column-major");
    }
    if (!result_ && known(Role::stride) == 0) module_.refuse("a matrix cannot be stored with a stride of 0");
  }

  /// The shape of a matrix that must have this use.
  MatrixShape shape_as(spv::CooperativeMatrixUse use, TypeId type) const {
    constexpr const char* names[] = {"an A matrix", "a B matrix", "an accumulator"};
    const MatrixShape shape = module_.shape_of(type);
    if (module_.known(shape.use).value_or(use) != use) {
      module_.refuse({names[use], " is needed here, not ", name_of(type)});
    }
    return shape;
  }

  void check_matrix_product() const {
    const MatrixShape x = shape_as(spv::CooperativeMatrixUseMatrixAKHR, type_in(Role::x));
    const MatrixShape y = shape_as(spv::CooperativeMatrixUseMatrixBKHR, type_in(Role::y));
    const MatrixShape z = shape_as(spv::CooperativeMatrixUseMatrixAccumulatorKHR, result_);
    if (!may_agree(x.columns, y.rows) || !may_agree(x.rows, z.rows) || !may_agree(y.columns, z.columns) ||
        !may_agree(x.scope, z.scope) || !may_agree(y.scope, z.scope)) {
      module_.refuse({"the shapes of ", name_of(type_in(Role::x)), " * ", name_of(type_in(Role::y)), " + ",
                      name_of(result_), " do not agree"});
    }
    const bool saturates = (flags_of(module_, id_) & spv::CooperativeMatrixOperandsSaturatingAccumulationKHRMask) != 0;
    if (saturates && !module_[result_].of_integers()) module_.refuse("only integer matrices saturate");
  }

  bool reduces(const MatrixShape& from, const MatrixShape& to) const {
    switch (const uint32_t mask = flags_of(module_, id_)) {
      case spv::CooperativeMatrixReduceRowMask: return may_agree(from.rows, to.rows);
      case spv::CooperativeMatrixReduceColumnMask: return may_agree(from.columns, to.columns);
      case spv::CooperativeMatrixReduce2x2Mask:
        return may_agree(from.rows, to.rows, 2) && may_agree(from.columns, to.columns, 2);
      default: return mask == (uint32_t{spv::CooperativeMatrixReduceRowMask} | spv::CooperativeMatrixReduceColumnMask);
    }
  }

  void check_reduction() const {
    const TypeId source = type_in(Role::matrix);
    const MatrixShape from = shape_as(spv::CooperativeMatrixUseMatrixAccumulatorKHR, source);
    const MatrixShape to = shape_as(spv::CooperativeMatrixUseMatrixAccumulatorKHR, result_);
    if (module_[source].element != module_[result_].element || !may_agree(from.scope, to.scope) || !reduces(from, to)) {
      module_.refuse({"this reduction cannot make ", name_of(result_), " of ", name_of(source)});
    }
  }

  void check_transpose() const {
    const TypeId source = type_in(Role::matrix);
    const MatrixShape from = shape_as(spv::CooperativeMatrixUseMatrixAccumulatorKHR, source);
    const bool gives_a = module_.known(module_.shape_of(result_).use) == spv::CooperativeMatrixUseMatrixAKHR;
    const MatrixShape to = gives_a ? module_.shape_of(result_) : shape_as(spv::CooperativeMatrixUseMatrixBKHR, result_);
    if (module_[source].element != module_[result_].element || !may_agree(from.scope, to.scope) ||
        !may_agree(from.rows, to.columns) || !may_agree(from.columns, to.rows)) {
      module_.refuse({name_of(result_), " is not the transpose of ", name_of(source)});
    }
  }

  void check_weights() const {
    for (const Role role : {Role::input_interpretation, Role::interpretation, Role::bias_interpretation}) {
      if (const auto number = known(role)) scalar_of(module_, static_cast<Component>(*number));
    }
    if (result_) check_vector_product();
    if (static_cast<uint64_t>(known(Role::layout).value_or(0)) > spv::CooperativeVectorMatrixLayoutTrainingOptimalNV) {
      module_.refuse("there is no such matrix layout");
    }
  }

  void check_vector_product() const {
    const Type result = module_[result_];
    if (!result.extent && known(Role::rows).value_or(result.length) != result.length) {
      module_.refuse({"M must be the length of ", name_of(result_)});
    }
    const TypeId vector = type_in(Role::vector);
    const Type given = module_[vector];
    const auto interpretation = known(Role::input_interpretation);
    const auto depth = known(Role::columns);
    if (!interpretation || !depth || given.extent) return;
    const auto component = static_cast<Component>(*interpretation);
    const bool packed = component == Component::int8_packed || component == Component::uint8_packed;
    if (packed && (!given.of_integers() || given.bits != 32)) {
      module_.refuse({"a packed input holds 32-bit integers, unlike ", name_of(vector)});
    }
    if (packed ? *depth < 0 || given.length < (*depth + 3) / 4 : given.length != *depth) {
      module_.refuse({"K is ", *depth, ", which does not fit ", name_of(vector)});
    }
  }

  void check_dimension() const {
    if (has_dimension(module_, type_in(Role::tensor), input(module_, id_, Role::dimension))) return;
    module_.refuse({"a tensor of rank ", module_[type_in(Role::tensor)].length, " has no dimension ",
                    known(Role::dimension).value_or(0)});
  }

  const Module& module_;
  Value id_;
  TypeId result_;
};

SPVDSL_INLINE void check_operands(const Module& module, Value instruction) {
  const Check check = operation_of(module, instruction).check;
  if (check != Check::none) OperandRules(module, instruction).apply(check);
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
