#include "spvdsl/passes/optimize/specialize.hpp"

#include <algorithm>
#include <cmath>

#include "spvdsl/ir/build/cooperative.hpp"
#include "spvdsl/ir/build/debugging.hpp"
#include "spvdsl/ir/core/layout.hpp"
#include "spvdsl/ir/ops/operand_rules.hpp"
#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/passes/rewrite/rewriter.hpp"

namespace spvdsl::detail::passes {

class Specialization final : public Rewriter {
 public:
  Specialization(const ir::Module& source, ir::List<SpecValue> values, bool fix_all, bool is_checked)
      : Rewriter(source), values_(values), fix_all_(fix_all), is_checked_(is_checked) {}

  ir::Module run_and_check() {
    ir::Module result = run();
    // Only now are all structs complete, for one may hold the address of another that holds it.
    for (const auto& [laid, place] : resized_) ir::require_room(result, laid, place);
    if (const char* fault = ir::fault_in_workgroup(result)) throw Error(std::string("as specialised, ") + fault);
    return result;
  }

 private:
  Value constant_for(TypeId id, const SpecValue& given) {
    const ir::Type scalar = out[id];
    const Value made = given.is_whole() && !scalar.of_floats() ? out.constant(id, given.whole())
                                                               : out.number(id, given.real_for(scalar.format));
    const double kept = out.real_of(made);
    const bool fits = scalar.of_floats() ? std::isfinite(kept) || !std::isfinite(given.real()) : kept == given.real();
    if (!fits) {
      out.refuse({"the value given for specialisation constant ", given.id(), " does not fit in ", id});
    }
    return made;
  }

  /// Whether an instruction lists a number for each dimension of this tensor layout or view.
  bool is_given_dimensions(TypeId addressing) const {
    return ir::any_instruction(in, [&](Value id) {
      const spv::Op op = in[id].op();
      if (op == spv::OpCooperativeMatrixLoadTensorNV) {
        return in.type_id(ir::input(in, id, ir::Role::addressing)) == addressing &&
               (ir::flags_of(in, id) & spv::TensorAddressingOperandsDecodeFuncMask) != 0;
      }
      return in.type_id(id) == addressing && ir::sets_each_dimension(op);
    });
  }

  TypeId rewrite_type(TypeId old) override {
    constexpr unsigned laid_and_open = ir::holds_layout | ir::holds_specialized_size;
    if ((in[old].contents & laid_and_open) == laid_and_open) {
      const TypeId laid = copy_type(old);
      return resized_.emplace_back(laid, out.place).first;
    }
    const spv::Op op = in[old].op();
    if (op != spv::OpTypeTensorLayoutNV && op != spv::OpTypeTensorViewNV) return copy_type(old);
    ir::AddressingType made = ir::addressing_type(in, old);
    const auto rank = in.known(in.default_of(made.rank));
    made.rank = value(made.rank);
    if (out.known(out.default_of(made.rank)) != rank && is_given_dimensions(old)) {
      out.refuse({"this tensor layout or view is given ", rank.value_or(0),
                  " dimensions, and cannot be specialised to another number"});
    }
    if (op == spv::OpTypeTensorLayoutNV) return ir::tensor_layout_type(out, made.rank, value(made.clamp_mode));
    made.has_dimensions = value(made.has_dimensions);
    for (Value& each : made.permutation) each = value(each);
    return ir::tensor_view_type(out, made.rank, made.has_dimensions, made.permutation);
  }

  /// A literal index past the end is refused. One that specialising puts there may be in code that will not run, so it
  /// is refused only outside all branches. A read in C++ may be the arm of a select that is not chosen.
  void check_indices(Value old) {
    const bool is_sure = op_of(old) == spv::OpStore || in.header.language != spv::SourceLanguageUnknown;
    if (!is_sure || b.cursor.region != out[function(in.header.entry)].body) return;
    for (Value step = ir::input(in, old, ir::Role::pointer); in[step].op() == spv::OpAccessChain;) {
      const Value base = ir::input(in, step, ir::Role::pointer);
      const Value index = ir::input(in, step, ir::Role::index);
      const ir::Type whole = in[in.type_of(base).element];
      step = base;
      if (!in.is_static(index) || (in.is_constant(index) && !whole.extent)) continue;
      const TypeId resized = type(in.type_of(base).element);
      const int64_t known = value(index).known().value_or(0);
      if (known < 0 || (out[resized].length != 0 && known >= out[resized].length)) {
        out.refuse({"as specialised, the index ", known, " is out of range for ", resized});
      }
    }
  }

  /// A copy would use 0 for an index that has become a constant out of range. This hides it behind a note instead, so
  /// that it is checked where it runs. None for any other instruction.
  Value with_bad_index(Value old) {
    const bool is_chain = op_of(old) == spv::OpAccessChain;
    if (!is_chain && op_of(old) != spv::OpVectorExtractDynamic) return {};
    const Expr whole = operand(old, is_chain ? Role::pointer : Role::composite), index = operand(old, Role::index);
    if (ir::is_in_range(is_chain ? out[whole.type().element] : whole.type(), index.known().value_or(0))) return {};
    return whole[ir::with_bounds_note(b, index, u32(0), u32(1))];
  }

  Value rewrite(Value old) override {
    if (const Value made = is_checked_ && in[old].phase == ir::Phase::run_time ? with_bad_index(old) : Value{})
      return made;
    if (op_of(old) == spv::OpLoad || op_of(old) == spv::OpStore) check_indices(old);
    // The parts were listed for the default length, and the builder judges them for the one that is now fixed.
    if (op_of(old) == spv::OpCompositeConstruct && in.type_of(old).extent && !out[type(in.type_id(old))].extent) {
      const Value made = b.construct(type(in.type_id(old)), values(in.operands(old)));
      if (!out.is_static(made)) out.edit(made).marks |= in[old].marks;
      return made;
    }
    if (in[old].op() != spv::OpSpecConstant) {
      const Value made = copy(old);
      if (made && out[made].op() == op_of(old)) ir::check_operands(out, made);
      return made;
    }
    for (const SpecValue& given : values_) {
      if (given.id() == ir::operand(in, old, ir::Role::spec_id).word) return constant_for(type(in.type_id(old)), given);
    }
    return fix_all_ ? value(in.default_of(old)).id() : copy(old);
  }

  ir::List<SpecValue> values_;
  bool fix_all_, is_checked_;
  /// Laid types of `out` whose size may have changed, and where each was first used.
  std::vector<std::pair<TypeId, ir::Place>> resized_;
};

SPVDSL_INLINE ir::Module specialize(const ir::Module& module, ir::List<SpecValue> values, bool fix_all,
                                    bool is_checked) {
  for (const SpecValue& given : values) {
    const auto has_id = [&](Value global) {
      return module[global].op() == spv::OpSpecConstant &&
             ir::operand(module, global, ir::Role::spec_id).word == given.id();
    };
    if (std::none_of(module.globals.begin(), module.globals.end(), has_id)) {
      throw Error("the module has no specialisation constant " + std::to_string(given.id()));
    }
  }
  return Specialization(module, values, fix_all, is_checked).run_and_check();
}

}  // namespace spvdsl::detail::passes
