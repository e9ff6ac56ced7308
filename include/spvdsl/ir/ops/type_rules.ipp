#include "spvdsl/ir/ops/type_rules.hpp"

#include <bit>

namespace spvdsl::detail::ir {

SPVDSL_INLINE bool are_alike(const Module& module, TypeId first, TypeId second) {
  const Type a = module[first];
  const Type b = module[second];
  if (first == second || a.kind != b.kind) return first == second;
  if (a.kind == Kind::matrix) return a.element == b.element && a.length == b.length;
  return a.kind == Kind::pointer && a.storage == b.storage && are_alike(module, a.element, b.element);
}

SPVDSL_INLINE bool can_reinterpret(const Module& module, TypeId from, TypeId to) {
  const auto size_of = [](const Type& type) -> uint64_t {
    if (type.is_address()) return 64;
    return type.is_scalar() ? type.bits : type.is_vector() ? uint64_t{type.bits} * type.length : 0;
  };
  const Type a = module[from];
  const Type b = module[to];
  if (a.of_bools() || b.of_bools() || a.kind == Kind::matrix) return false;
  return (a.bits == b.bits && same_shape(module, from, to)) || (size_of(a) != 0 && size_of(a) == size_of(b));
}

class TypeRules {
 public:
  TypeRules(const Module& module, Value id)
      : module_(module), id_(id), op_(module[id].op()), result_(module.type_id(id)), with_(module.operands(id)) {}

  std::string fault() {
    const Operation& row = operation(op_);
    if (row.group == Group::unknown) return "opcode " + std::to_string(op_) + " has no row in the table of operations";
    std::string found = fault_in(row, 0);
    if (!found.empty()) return found;
    if (row.check == Check::extended) return fault_in_extended();
    const Verdict whole = judge(row.check);
    return whole.holds ? "" : name() + " " + whole.wanted;
  }

 private:
  struct Verdict {
    bool holds;
    const char* wanted;
  };

  std::string name() const { return std::string(opcode_name(op_)); }
  TypeId type_at(uint32_t position) const { return module_.type_id(with_.value(position)); }
  TypeId type_in(Role role) const { return module_.type_id(input(module_, id_, role)); }

  /// The list describes the operands from `start` on.
  std::string fault_in(const OperandList& list, uint32_t start) {
    const uint32_t given = with_.size() - start;
    if (!list.takes_count(given)) return name() + " cannot have " + std::to_string(with_.size()) + " operands";
    if (list.result != Expect::anything && static_cast<bool>(result_) == (list.result == Expect::nothing)) {
      return name() + (result_ ? " has no result" : " lacks the type of its result");
    }
    first_ = given != 0 && with_[start].is_value() ? type_at(start) : TypeId{};
    for (uint32_t i = start; i < with_.size(); ++i) {
      const Verdict verdict = judge(list.rule_at(i - start).expect, with_[i]);
      if (verdict.holds) continue;
      return "operand " + std::to_string(i + 1) + " of " + name() + " must be " + verdict.wanted +
             (with_[i].is_value() ? ", not " + module_.name_of(type_at(i)) : "");
    }
    const Verdict verdict = judge(list.result, result_);
    if (verdict.holds) return "";
    return "the result of " + name() + " must be " + verdict.wanted + ", not " + module_.name_of(result_);
  }

  std::string fault_in_extended() {
    const uint32_t which = operand(module_, id_, Role::instruction).word;
    if (operand(module_, id_, Role::set) != glsl_std_450 || which == 0 || which >= GLSLstd450Count) {
      return name() + " takes only the instructions of GLSL.std.450";
    }
    return fault_in(extended_operands(static_cast<GLSLstd450>(which)), position_of(op_, Role::arguments));
  }

  Verdict judge(Expect expect, Operand given) const {
    using Of = Operand::Kind;
    switch (expect) {
      case Expect::anything: return {true, ""};
      case Expect::literal: return {given.kind == Of::literal, "a literal"};
      case Expect::region: return {given.kind == Of::region, "a region"};
      case Expect::function: return {given.kind == Of::function, "a function"};
      case Expect::type: return {given.kind == Of::type, "a type"};
      case Expect::import: return {given.kind == Of::import, "a set of extended instructions"};
      case Expect::string: return {given.kind == Of::string, "a string"};
      case Expect::memory_access: return {given.kind == Of::reads || given.kind == Of::writes, "a memory access"};
      case Expect::scope: return {given == default_scope || judge(Expect::integer, given).holds, "a scope"};
      default: return given.is_value() ? judge(expect, module_.type_id(given.value())) : Verdict{false, "a value"};
    }
  }

  Verdict judge(Expect expect, TypeId id) const {
    const Type type = module_[id];
    const Type element = module_[type.element];
    const bool is_pointer = type.kind == Kind::pointer;
    switch (expect) {
      case Expect::boolean: return {type.kind == Kind::boolean, "a bool"};
      case Expect::integer: return {type.kind == Kind::integer, "an integer"};
      case Expect::floating: return {type.kind == Kind::floating, "a float"};
      case Expect::bools: return {type.of_bools(), "made of bools"};
      case Expect::integers: return {type.of_integers(), "made of integers"};
      case Expect::floats: return {type.of_floats(), "made of floats"};
      case Expect::numbers: return {type.of_integers() || type.of_floats(), "made of numbers"};
      case Expect::lanes: return {type.is_vector() && type.length == 4 && type.element == uint_type, "a uvec4"};
      case Expect::vec3: return {type.is_vector() && type.length == 3 && type.element == float_type, "a vec3"};
      case Expect::vector: return {type.is_vector(), "a vector"};
      case Expect::matrix: return {type.kind == Kind::matrix, "a matrix"};
      case Expect::structure: return {type.kind == Kind::structure, "a struct"};
      case Expect::pointer: return {is_pointer, "a pointer"};
      case Expect::address: return {type.is_address(), "a device address"};
      case Expect::array_pointer: return {is_pointer && element.is_array(), "a pointer to an array"};
      case Expect::image: return {type.op() == spv::OpTypeImage, "an image"};
      case Expect::sampled_image: return {type.op() == spv::OpTypeSampledImage, "an image with a sampler"};
      case Expect::sampler: return {type.op() == spv::OpTypeSampler, "a sampler"};
      case Expect::coop_matrix: return {type.kind == Kind::coop_matrix, "a cooperative matrix"};
      case Expect::coop_vector: return {type.kind == Kind::coop_vector, "a cooperative vector"};
      case Expect::tensor: return {type.kind == Kind::tensor, "a tensor"};
      case Expect::tensor_layout: return {type.op() == spv::OpTypeTensorLayoutNV, "a tensor layout"};
      case Expect::tensor_view: return {type.op() == spv::OpTypeTensorViewNV, "a tensor view"};
      case Expect::ray_query: return {is_pointer && element.op() == spv::OpTypeRayQueryKHR, "a pointer to a ray query"};
      case Expect::scene: return {type.op() == spv::OpTypeAccelerationStructureKHR, "an acceleration structure"};
      case Expect::result_type: return {are_alike(module_, id, result_), "of the result's type"};
      case Expect::result_width: return {differ_in_sign_at_most(id, result_), "of the result's type, in either sign"};
      case Expect::result_scalar: return {id == module_.scalar_of(result_), "the result's scalar"};
      case Expect::shaped_integers:
        return {type.of_integers() && has_result_shape(id), "integers in the result's shape"};
      case Expect::shaped_floats: return {type.of_floats() && has_result_shape(id), "floats in the result's shape"};
      case Expect::first_width: return {differ_in_sign_at_most(id, first_), "of the first one's type, in either sign"};
      case Expect::pointee: return {are_alike(module_, id, module_[first_].element), "of the type pointed to"};
      default: return {true, ""};
    }
  }

  bool differ_in_sign_at_most(TypeId first, TypeId second) const {
    const Type a = module_[first];
    const Type b = module_[second];
    return same_shape(module_, first, second) && a.scalar_kind == b.scalar_kind && a.bits == b.bits &&
           a.format == b.format;
  }

  /// A conversion may change a cooperative matrix's use.
  bool has_result_shape(TypeId id) const {
    const bool of_matrices = module_[id].kind == Kind::coop_matrix && module_[result_].kind == Kind::coop_matrix;
    return of_matrices ? differ_in_use_at_most(module_, id, result_) : same_shape(module_, id, result_);
  }

  /// Each operand is known to meet its own rule by now.
  Verdict judge(Check check) const {
    const Type first = module_[first_];
    const Type result = module_[result_];
    switch (check) {
      case Check::initial_value:
        return {with_.empty() || first_ == result.element, "needs an initial value of the variable's type"};
      case Check::access: return {points_to_part(), "must point to a part of the whole"};
      case Check::array_length: {
        const TypeId member = part_of(first.element, operand(module_, id_, Role::member).word);
        return {module_[member].kind == Kind::runtime_array, "must name a member that is a runtime array"};
      }
      case Check::atomic:
        return {
            has_atomics(first.storage) && module_[first.element].is_scalar() && (!result_ || result_ == first.element),
            "works on a scalar in a buffer, an image or shared memory, and gives that type"};
      case Check::construction: return {lists_every_part(), "must be given each part of its result"};
      case Check::extraction: {
        const Operand index = operand(module_, id_, Role::index);
        return {are_alike(module_, part_of(first_, index.is_value() ? 0 : index.word), result_),
                "must give the type of the part that it names"};
      }
      case Check::insertion:
        return {are_alike(module_, part_of(result_, operand(module_, id_, Role::part_index).word), first_),
                "must be given the type of the part that it names"};
      case Check::shuffle: return {picks_every_component(), "must pick a component for each of its result's"};
      case Check::copy: return {is_copy(first_, result_), "cannot change the type, but for its layout"};
      case Check::resize: return {first.bits != result.bits || first.format != result.format, "must change the width"};
      case Check::same_size: return {can_reinterpret(module_, first_, result_), "cannot change the number of bits"};
      case Check::selection:
        return {first.is_scalar() || same_shape(module_, first_, result_),
                "needs one condition, or one for each component"};
      case Check::product: return {sizes_agree(), "needs one scalar type, and rows and columns that agree"};
      case Check::pair:
        return {result.length == 2 && part_of(result_, 0) == first_ && part_of(result_, 1) == first_,
                "must give two values of its operands' type"};
      case Check::texel: return judge_texel();
      case Check::tensor_data:
        return {is_tensor_data(module_, first_, result_ ? result_ : type_in(Role::value)),
                "moves the tensor's element, or an array of them"};
      default: return {true, ""};
    }
  }

  /// None if there is no such part.
  TypeId part_of(TypeId whole, uint64_t index) const {
    const Type type = module_[whole];
    const bool has_parts = type.kind >= Kind::vector && type.kind <= Kind::coop_matrix && type.kind != Kind::pointer;
    const bool is_open = type.length == 0 && type.kind != Kind::structure;
    return has_parts && (is_open || index < type.length) ? module_.part_type(whole, static_cast<uint32_t>(index))
                                                         : TypeId{};
  }

  bool points_to_part() const {
    const Type whole = module_[first_];
    const auto index =
        module_[whole.element].kind == Kind::structure ? module_.known(input(module_, id_, Role::index)) : 0;
    return index && module_[result_].storage == whole.storage &&
           module_[result_].element == part_of(whole.element, static_cast<uint64_t>(*index));
  }

  bool lists_every_part() const {
    const Type result = module_[result_];
    uint64_t count = 0;
    for (uint32_t i = 0; i < with_.size(); ++i) {
      const Type given = module_[type_at(i)];
      const bool is_run = result.is_vector() && given.is_vector();
      if (!are_alike(module_, is_run ? given.element : type_at(i), part_of(result_, count))) return false;
      count += is_run ? given.length : 1;
    }
    return result.extent || count == result.length;
  }

  bool picks_every_component() const {
    const Type result = module_[result_];
    const Type x = module_[first_];
    const Type y = module_[type_in(Role::y)];
    const OperandView picked = operands_from(module_, id_, Role::components);
    for (const Operand component : picked) {
      if (!x.extent && !y.extent && component.word >= x.length + y.length) return false;
    }
    return x.element == result.element && y.element == result.element && picked.size() == result.length;
  }

  bool is_copy(TypeId from, TypeId to) const {
    const Type a = module_[from];
    const Type b = module_[to];
    if (are_alike(module_, from, to)) return true;
    if (a.length != b.length || a.extent != b.extent) return false;
    // A long and a cooperative vector of a specialised length are one type in SPIR-V.
    if (op_ == spv::OpCopyObject) return a.extent && !a.is_array() && !b.is_array() && a.element == b.element;
    if (a.kind != b.kind || (a.kind != Kind::array && a.kind != Kind::structure)) return false;
    for (uint32_t i = 0; i < (a.kind == Kind::array ? 1 : a.length); ++i) {
      if (!is_copy(module_.part_type(from, i), module_.part_type(to, i))) return false;
    }
    return true;
  }

  struct Size {
    uint32_t rows, columns;
  };

  Size size_of(TypeId id, bool vector_is_row) const {
    const Type type = module_[id];
    if (type.kind == Kind::matrix) return {module_[type.element].length, type.length};
    const uint32_t length = type.is_scalar() ? 1 : type.length;
    return vector_is_row ? Size{1, length} : Size{length, 1};
  }

  bool sizes_agree() const {
    const TypeId scalar = module_.scalar_of(result_);
    const bool is_outer = op_ == spv::OpOuterProduct;
    const Size x = size_of(first_, !is_outer);
    const Size result = size_of(result_, op_ == spv::OpVectorTimesMatrix);
    if (module_.scalar_of(first_) != scalar) return false;
    if (op_ == spv::OpTranspose) return result.rows == x.columns && result.columns == x.rows;
    const Size y = size_of(type_in(Role::y), is_outer);
    return module_.scalar_of(type_in(Role::y)) == scalar && x.columns == y.rows && result.rows == x.rows &&
           result.columns == y.columns;
  }

  Verdict judge_texel() const {
    const uint32_t mask = flags_of(module_, id_);
    uint32_t options = 0;
    for (uint32_t i = position_of(op_, Role::options); i < with_.size(); ++i) options += with_[i].is_value() ? 1 : 0;
    // A gradient takes two operands.
    if (options != std::popcount(mask) + bit_if((mask & spv::ImageOperandsGradMask) != 0, 1)) {
      return {false, "needs an operand for each bit of its mask"};
    }
    const TypeId moved = result_ ? result_ : type_in(Role::value);
    const TypeId texel = module_[moved].kind == Kind::structure ? part_of(moved, 1) : moved;
    return {module_.scalar_of(texel) == image_in(module_, first_)->scalar, "moves texels of its image's scalar type"};
  }

  const Module& module_;
  Value id_;
  spv::Op op_;
  TypeId result_;
  OperandView with_;
  /// Of the first operand, if that is a value.
  TypeId first_;
};

SPVDSL_INLINE std::string fault_in_types(const Module& module, Value id) {
  return (module[id].marks & mark_opaque) != 0 ? "" : TypeRules(module, id).fault();
}

}  // namespace spvdsl::detail::ir
