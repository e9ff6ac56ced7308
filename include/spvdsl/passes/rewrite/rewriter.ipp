#include "spvdsl/passes/rewrite/rewriter.hpp"

#include <algorithm>

#include "spvdsl/ir/build/cooperative.hpp"
#include "spvdsl/ir/core/verify.hpp"
#include "spvdsl/ir/fold/fold.hpp"
#include "spvdsl/ir/ops/queries.hpp"

namespace spvdsl::detail::passes {

SPVDSL_INLINE Rewriter::Rewriter(const ir::Module& source)
    : in(source),
      types_(source.type_count()),
      values_(source.value_count()),
      regions_(source.region_count()),
      functions_(source.function_count()) {
  out.adopt_texts(in);
  out.header = in.header;
}

SPVDSL_INLINE ir::Module Rewriter::run() {
  copy_header();
  for (const Value global : in.globals) value(global);
  out.header.entry = rewrite_program();
  ir::verify_if_asked(out);
  return std::move(out);
}

SPVDSL_INLINE ir::FunctionId Rewriter::copy_program() {
  for (const ir::FunctionId old : std::exchange(waiting_, {})) {
    functions_[old.index] = {};
    in.walk(in[old].body, [&](Value id) { values_[id.index] = {}; });
  }
  const ir::FunctionId entry = function(in.header.entry);
  for (size_t done = 0; done < waiting_.size();) {
    const ir::FunctionId old = waiting_[done++];
    const ir::Function made = out[functions_[old.index]];
    for (uint32_t i = 0; i < made.parameter_count; ++i) {
      values_[in[old].parameter(i).index] = made.parameter(i);
      copy_details(in[old].parameter(i), made.parameter(i));
    }
    b.cursor = b.end_of(made.body);
    copy_region(in[old].body);
  }
  return entry;
}

SPVDSL_INLINE void Rewriter::copy_header() {
  for (Value& size : out.header.workgroup_size) {
    if (size) size = value(size);
  }
  for (ir::ExecutionMode& mode : out.header.modes) {
    for (ir::Operand& each : mode.operands) {
      if (each.is_value()) each = value(each.value()).id();
      if (each.kind == ir::Operand::Kind::type) each = type(each.type());
    }
  }
}

SPVDSL_INLINE TypeId Rewriter::type(TypeId old) {
  if (old && !types_[old.index]) {
    // Device addresses can lead from one struct to the next without end.
    constexpr unsigned deepest = 1024;
    if (++type_depth_ > deepest) out.refuse("types can refer to one another at most 1024 deep");
    const TypeId made = rewrite_type(old);
    --type_depth_;
    types_[old.index] = made;
  }
  return types_[old.index];
}

SPVDSL_INLINE Expr Rewriter::value(Value old) {
  if (values_[old.index]) return expr(values_[old.index]);
  if (in[old].phase == ir::Phase::run_time) {
    if (in[old].op() != spv::OpVariable) out.refuse("internal error: a value is used before it is defined");
    // Its declaration stood in dead code, which a later case of a switch can still see.
    return expr(values_[old.index] = rewrite(old));
  }
  const ir::Place here = out.place;
  if (!in.is_constant(old)) out.place = in.details(old).place;
  constexpr unsigned deepest = 512;
  if (++static_depth_ > deepest) out.refuse("an expression of specialisation constants can be at most 512 deep");
  const Value made = rewrite(old);
  --static_depth_;
  out.place = here;
  // What has become code is computed anew at each use.
  if (out[made].phase != ir::Phase::run_time && (in[old].marks & ir::mark_device_sized) == 0) values_[old.index] = made;
  return expr(made);
}

SPVDSL_INLINE ir::FunctionId Rewriter::function(ir::FunctionId old) {
  if (functions_[old.index]) return functions_[old.index];
  const ir::Function source = in[old];
  ir::SmallList<TypeId> parameters;
  for (uint32_t i = 0; i < source.parameter_count; ++i) parameters.push_back(type(in.type_id(source.parameter(i))));
  const TypeId result = type(source.result);
  waiting_.push_back(old);
  return functions_[old.index] = out.add_function(in[source.name], result, parameters);
}

SPVDSL_INLINE ir::SmallList<ir::Operand> Rewriter::operands(ir::OperandView old) {
  ir::SmallList<ir::Operand> made;
  for (const ir::Operand each : old) {
    switch (each.kind) {
      case ir::Operand::Kind::value: made.push_back(value(each.value()).id()); break;
      case ir::Operand::Kind::type: made.push_back(type(each.type())); break;
      case ir::Operand::Kind::function: made.push_back(function(each.function())); break;
      case ir::Operand::Kind::region: made.push_back(regions_[each.word]); break;
      default: made.push_back(each);
    }
  }
  return made;
}

SPVDSL_INLINE ir::SmallList<Value> Rewriter::values(ir::OperandView old) {
  ir::SmallList<Value> made;
  for (const ir::Operand each : old) made.push_back(value(each.value()));
  return made;
}

SPVDSL_INLINE uint32_t Rewriter::fixed(Value old, std::string_view role) const {
  if (const auto known = in.known(old)) return static_cast<uint32_t>(*known);
  std::string names;
  std::vector<Value> seen{old};
  for (size_t i = 0; i < seen.size(); ++i) {
    const Value each = seen[i];
    if (in[each].op() == spv::OpSpecConstant) {
      names.append(names.empty() ? "" : ", ") += std::to_string(ir::operand(in, each, Role::spec_id).word);
      if (in.details(each).name) names += " ('" + std::string(in[in.details(each).name]) + "')";
    }
    for (const ir::Operand part : in.operands(each)) {
      if (part.is_value() && std::find(seen.begin(), seen.end(), part.value()) == seen.end())
        seen.push_back(part.value());
    }
  }
  out.refuse(std::string(role) + " must be known before lowering" +
             (names.empty() ? "" : ": give a value to specialisation constant " + names));
}

SPVDSL_INLINE uint32_t Rewriter::fixed_length(TypeId old) const {
  return in[old].extent ? fixed(in[old].extent, "the length of " + in.name_of(old)) : in[old].length;
}

SPVDSL_INLINE ir::Decorations Rewriter::copy_decorations(ir::Decorations old) {
  if (!old) return {};
  ir::Decorations list = copy_decorations(in[old].next);
  out.decorate(list, in[old].kind, operands(in.operands(old)));
  return list;
}

SPVDSL_INLINE Value Rewriter::copy_as_storage_buffer(Value old) {
  const ir::Type pointer = in.type_of(old);
  const Value made = b.global(type(pointer.element), spv::StorageClassStorageBuffer, {},
                              static_cast<uint16_t>(pointer.access | ir::access_read_only));
  copy_details(old, made);
  return made;
}

SPVDSL_INLINE void Rewriter::copy_details(Value old, Value made) {
  const ir::Decorations decorations = copy_decorations(in.details(old).decorations);
  out.details(made).name = in.details(old).name;
  out.details(made).decorations = decorations;
  out.edit(made).marks |= in[old].marks;
}

SPVDSL_INLINE TypeId Rewriter::copy_struct(TypeId old) {
  // Declared first: a member may hold its address.
  const TypeId made = types_[old.index] = out.declare_struct();
  ir::Struct declaration = in.declaration(old);
  for (ir::Member& member : declaration.members) {
    member.type = type(member.type);
    member.decorations = copy_decorations(member.decorations);
  }
  declaration.plain = type(declaration.plain);
  out.define_struct(made, std::move(declaration));
  return made;
}

SPVDSL_INLINE TypeId Rewriter::copy_type(TypeId old) {
  ir::Type made = in[old];
  if (made.kind == ir::Kind::structure) return copy_struct(old);
  made.element = type(made.element);
  if (made.kind == ir::Kind::coop_matrix) {
    const auto [scope, rows, columns, use] = in.shape_of(old);
    return out.coop_matrix(made.element, {value(scope), value(rows), value(columns), value(use)});
  }
  if (!made.extent) return out.intern(made, operands(in.operands(old)));
  const Value length = value(made.extent);

  if (made.kind == ir::Kind::array) return out.array(made.element, length, made.stride);
  return made.is_vector() ? out.vector(made.element, length) : out.coop_vector(made.element, length);
}

SPVDSL_INLINE Value Rewriter::copy_variable(Value old) {
  const ir::Type pointer = out[type(in.type_id(old))];
  const Value initial = in.operands(old).empty() ? Value{} : operand(old, Role::initial).id();
  Value made;
  // Lowering may turn the contents of a table into code.
  if (in[old].phase == ir::Phase::run_time || (initial && !out.is_static(initial))) {
    made = b.variable(pointer.element, initial);
  } else if (initial && (pointer.access & ir::access_read_only) != 0) {
    made = out.intern(spv::OpVariable, type(in.type_id(old)), {initial}, ir::Phase::global);
  } else {
    // Shared memory starts as OpConstantNull or as nothing, and a copy of that may be spelt as other zeros.
    const bool is_cleared = initial && pointer.storage == spv::StorageClassWorkgroup;
    made = b.global(pointer.element, pointer.storage, {}, pointer.access,
                    is_cleared ? out.intern(spv::OpConstantNull, pointer.element, {}, ir::Phase::constant) : initial);
  }
  copy_details(old, made);
  return made;
}

SPVDSL_INLINE Value Rewriter::copy_static(Value old) {
  const TypeId made = type(in.type_id(old));
  switch (in[old].op()) {
    case spv::OpConstant: return out.constant(made, in.bits_of(old));
    case spv::OpConstantNull: return out.zero(made);
    case spv::OpCooperativeMatrixLengthKHR: return ir::matrix_length(b, type(ir::operand(in, old, Role::type).type()));
    default:
      return b.spec_constant(ir::operand(in, old, Role::spec_id).word, value(in.default_of(old)),
                             in[in.details(old).name]);
  }
}

SPVDSL_INLINE Value Rewriter::copy_operation(Value old) {
  const auto with = operands(in.operands(old));
  return copy_as(old, in[old].op(), type(in.type_id(old)), with);
}

SPVDSL_INLINE Expr Rewriter::index_into(TypeId whole, Expr index) {
  return is_in_range(out[whole], index.known().value_or(0)) ? index : u32(0);
}

// Code on specialisation constants stays code. As a constant, a division would escape the branch that guards it, and a
// long chain would pass the limit on depth.
SPVDSL_INLINE bool Rewriter::stays_in_code(Value old, ir::Operands with) const {
  if (in[old].phase != ir::Phase::run_time) return false;
  ir::Phase latest = ir::Phase::constant;
  for (const ir::Operand each : with) {
    if (each.is_value()) latest = (std::max)(latest, out[each.value()].phase);
  }
  return latest == ir::Phase::specialization;
}

SPVDSL_INLINE Value Rewriter::copy_as(Value old, spv::Op op, TypeId result, ir::Operands with) {
  const bool may_fold = (in[old].marks & (ir::mark_opaque | ir::mark_saturated)) == 0;
  const auto given = [&](Role role) { return ir::operand_in(op, with, role); };
  if (may_fold && op == spv::OpCompositeExtract) {
    const Value whole = given(Role::composite).value();
    if (!is_in_range(out.type_of(whole), given(Role::index).word)) return b.extract(whole, 0);
    if (const Value part = ir::known_part(out, whole, given(Role::index).word)) return part;
  }
  if (may_fold && op == spv::OpCompositeInsert && !is_in_range(out[result], given(Role::part_index).word))
    return given(Role::whole).value();
  if (may_fold && op == spv::OpSelect && out.known(given(Role::condition).value()))
    return b.select(given(Role::condition).value(), given(Role::if_true).value(), given(Role::if_false).value());
  if (may_fold && op == spv::OpCompositeConstructReplicateEXT) return b.splat(result, given(Role::x).value());
  const uint32_t first_new = out.value_count();
  const bool computes = may_fold && result && ir::operation(op).is_pure() && !stays_in_code(old, with);
  const Value made = computes ? b.compute(op, result, with) : b.emit(op, result, with);
  if (made.index >= first_new && !out.is_constant(made)) copy_details(old, made);
  if (out[made].phase == ir::Phase::run_time) out.edit(made).marks &= static_cast<uint8_t>(~ir::mark_device_sized);
  return made;
}

SPVDSL_INLINE Value Rewriter::copy(Value old) {
  if ((in[old].marks & ir::mark_opaque) != 0) return copy_operation(old);
  switch (in[old].op()) {
    case spv::OpVariable: return copy_variable(old);
    case spv::OpConstant:
    case spv::OpConstantNull:
    case spv::OpSpecConstant:
    case spv::OpCooperativeMatrixLengthKHR: return copy_static(old);
    case spv::OpAccessChain: {
      // The result takes its storage and qualifiers from the base, which a pass may have changed.
      const Expr base = operand(old, Role::pointer);
      const Value made = b.access(base, index_into(base.type().element, operand(old, Role::index)));
      out.edit(made).marks |= in[old].marks;
      return made;
    }
    default: return copy_operation(old);
  }
}

}  // namespace spvdsl::detail::passes
