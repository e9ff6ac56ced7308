#include "spvdsl/passes/lower/memory/constant_tables.hpp"

#include <bit>
#include <unordered_map>

#include "spvdsl/ir/core/bindings.hpp"
#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/passes/optimize/simplify.hpp"
#include "spvdsl/passes/rewrite/inlining.hpp"
#include "spvdsl/passes/rewrite/rewriter.hpp"

namespace spvdsl::detail::passes {

/// How many words a value takes in the buffer; 0 for a type that cannot be moved.
inline uint64_t table_words_in(const ir::Module& module, TypeId id) {
  constexpr uint16_t immovable = ir::holds_opaque | ir::holds_cooperative | ir::holds_sub_byte | ir::holds_address |
                                 ir::holds_specialized_size | ir::holds_layout;
  const ir::Type type = module[id];
  if ((type.contents & immovable) != 0) return 0;
  if (type.is_scalar()) return type.bits == 64 ? 2 : 1;
  if (type.kind != ir::Kind::structure) return type.length * table_words_in(module, type.element);
  uint64_t words = 0;
  for (const ir::Member& member : module.declaration(id).members) words += table_words_in(module, member.type);
  return words;
}

inline bool is_large_constant(const ir::Module& module, Value id) {
  // Smaller tables compile at once, and a driver that unrolls the loops over one can fold its values into the code.
  constexpr uint64_t least_words = 65;
  if (module[id].op() != spv::OpCompositeConstruct || !module.is_constant(id)) return false;
  const ir::Kind kind = module.type_of(id).kind;
  return (kind == ir::Kind::array || kind == ir::Kind::structure) &&
         table_words_in(module, module.type_id(id)) >= least_words;
}

class TableMover : public Rewriter {
 public:
  TableMover(const ir::Module& source, Features available, ConstantTables& tables)
      : Rewriter(source), tables_(tables), has_int16_(available.has(Feature::int16)), is_changed_(in.value_count()) {
    tables_.binding = ir::first_free_binding(in);
    for (const ir::FunctionId each : in.reachable_functions()) {
      in.walk(in[each].body, [&](Value id) {
        if (op_of(id) == spv::OpLoad || op_of(id) == spv::OpAccessChain) return;
        for (const ir::Operand used : in.operands(id)) {
          if (used.is_value()) is_changed_[ir::root_of(in, used.value()).index] = true;
        }
      });
    }
  }

 private:
  /// The large constant that a value is known to be, if any.
  Value table_in(Value old) const {
    if (is_large_constant(in, old)) return old;
    if (op_of(old) == spv::OpLoad) {
      const Value from = ir::input(in, old, Role::pointer);
      return is_changed_[from.index] ? Value{} : initial_table(from);
    }
    const auto parameter = inlined_tables_.find(old.index);
    return parameter == inlined_tables_.end() ? Value{} : parameter->second;
  }

  Value initial_table(Value old) const {
    return in[old].op() == spv::OpVariable && ir::has_operand(in, old, Role::initial)
               ? table_in(ir::input(in, old, Role::initial))
               : Value{};
  }

  /// Whether it points into a variable that starts as a table and never changes. Such a pointer becomes the index of a
  /// word in the buffer.
  bool is_only_read(Value pointer) const {
    const Value root = ir::root_of(in, pointer);
    return initial_table(root) && !is_changed_[root.index];
  }

  Value rewrite(Value old) override {
    if (is_large_constant(in, old)) return read(in.type_id(old), u32(start_of(old)));
    if (initial_table(old)) {
      if (is_only_read(old)) return u32(start_of(initial_table(old)));
      if (in[old].phase == ir::Phase::run_time) {
        const Expr local = expr(b.variable(type(in.type_of(old).element), {}, in[in.details(old).name]));
        fill(local, in.type_of(old).element, u32(start_of(initial_table(old))));
        return local;
      }
      filled_at_entry_.push_back(old);
      return b.global(type(in.type_of(old).element), spv::StorageClassPrivate, in[in.details(old).name]);
    }
    const spv::Op op = op_of(old);
    if (op == spv::OpFunctionCall) return call(old);
    if (const Value table = op == spv::OpStore ? table_in(ir::input(in, old, Role::stored)) : Value{}) {
      fill(operand(old, Role::pointer), in.type_id(table), u32(start_of(table)));
      return {};
    }
    if ((op != spv::OpLoad && op != spv::OpAccessChain) || !is_only_read(ir::input(in, old, Role::pointer)))
      return copy(old);
    const TypeId whole = in.type_of(ir::input(in, old, Role::pointer)).element;
    const Expr first = operand(old, Role::pointer);
    return op == spv::OpLoad ? read(whole, first)
                             : start_of_part(whole, first, operand(old, Role::index).to(ir::uint_type));
  }

  /// A function that is given a table is inlined, so that it reads the buffer and not a copy.
  Value call(Value old) {
    const ir::FunctionId callee = ir::operand(in, old, Role::callee).function();
    const ir::OperandView arguments = ir::operands_from(in, old, Role::arguments);
    const auto outer = inlined_tables_;
    for (uint32_t i = 0; i < arguments.size(); ++i) {
      if (const Value table = table_in(arguments.value(i))) inlined_tables_[in[callee].parameter(i).index] = table;
    }
    const Value result =
        inlined_tables_.size() == outer.size() ? copy(old) : inline_call(*this, callee, values(arguments));
    inlined_tables_ = outer;
    return result;
  }

  ir::FunctionId rewrite_program() override {
    const ir::FunctionId entry = copy_program();
    b.cursor = {out[entry].body, {}};
    for (const Value old : filled_at_entry_) {
      fill(value(old), in.type_of(old).element, u32(start_of(initial_table(old))));
    }
    if (!buffer_) tables_.words.clear();
    return entry;
  }

  uint32_t words_in(TypeId old) const { return static_cast<uint32_t>(table_words_in(in, old)); }

  Expr start_of_part(TypeId whole, Expr first, Expr index) const {
    if (in[whole].kind != ir::Kind::structure) return first + index * words_in(in[whole].element);
    uint32_t before = 0;
    for (uint32_t i = 0; i < index.known(); ++i) before += words_in(in.part_type(whole, i));
    return first + before;
  }

  /// A device may have halves, and no 16-bit integers to make them from.
  bool is_kept_as_float(const ir::Type& scalar) const {
    return scalar.of_floats() && scalar.format == FloatFormat::float16 && !has_int16_;
  }

  uint32_t start_of(Value constant) {
    const auto [known, is_new] = starts_.try_emplace(constant.index, static_cast<uint32_t>(tables_.words.size()));
    if (!is_new) return known->second;
    constexpr uint64_t most_words = uint64_t{1} << 25U;  // the least maxStorageBufferRange
    if (tables_.words.size() + table_words_in(in, in.type_id(constant)) > most_words) {
      out.refuse("a kernel's constant tables can hold at most " + std::to_string(most_words) + " words");
    }
    append(constant);
    return known->second;
  }

  void append(Value constant) {
    const ir::Type type = in.type_of(constant);
    const ir::OperandView parts = in.operands(constant);
    if (in[constant].op() == spv::OpConstantNull) {
      tables_.words.resize(tables_.words.size() + words_in(in.type_id(constant)));
    } else if (!type.is_scalar()) {
      // A replicated composite lists its one part.
      for (uint32_t i = 0; i < type.length; ++i) append(parts.value(parts.size() == 1 ? 0 : i));
    } else if (is_kept_as_float(type)) {
      tables_.words.push_back(std::bit_cast<uint32_t>(static_cast<float>(in.real_of(constant))));
    } else {
      tables_.words.push_back(static_cast<uint32_t>(in.bits_of(constant)));
      if (type.bits == 64) tables_.words.push_back(static_cast<uint32_t>(in.bits_of(constant) >> 32U));
    }
  }

  Expr word(Expr index) {
    if (!buffer_) buffer_ = ir::word_buffer(b, "tables", tables_.binding, ir::access_read_only);
    return expr(buffer_)[0U][index.id()].load();
  }

  Value read_scalar(TypeId old, Expr first) {
    const ir::Type scalar = in[old];
    const Expr low = word(first);
    if (scalar.of_bools()) return low > 0;
    if (is_kept_as_float(scalar)) return low.as(ir::float_type).to(type(old));
    if (scalar.bits < 64) return low.to(out.integer(scalar.bits, false)).as(type(old));
    const Expr high = word(first + 1);
    return b.bitcast(b.construct(out.vector(ir::uint_type, 2), {low.id(), high.id()}), type(old));
  }

  Value read(TypeId old, Expr first) {
    const ir::Type whole = in[old];
    if (whole.is_scalar()) return read_scalar(old, first);
    if (is_read_by_loop(whole)) {
      const Expr copy = expr(b.variable(type(old)));
      fill(copy, old, first);
      return copy.load();
    }
    ir::SmallList<Value> parts;
    for (uint32_t i = 0; i < whole.length; ++i) {
      parts.push_back(read(in.part_type(old, i), start_of_part(old, first, u32(i))));
    }
    return b.construct(type(old), parts);
  }

  static bool is_read_by_loop(const ir::Type& whole) { return whole.kind == ir::Kind::array && whole.length > 16; }

  void fill(Expr variable, TypeId old, Expr first) {
    const ir::Type whole = in[old];
    const auto fill_part = [&](Value index, uint32_t member) {
      fill(variable[index], in.part_type(old, member), start_of_part(old, first, expr(index)));
    };
    if (whole.kind == ir::Kind::array) return b.count_to(u32(whole.length), [&](Value i) { fill_part(i, 0); });
    if (whole.kind != ir::Kind::structure) return variable.store(read(old, first));
    for (uint32_t i = 0; i < whole.length; ++i) fill_part(u32(i), i);
  }

  ConstantTables& tables_;
  bool has_int16_;
  /// For each variable: whether anything but a load uses it.
  std::vector<bool> is_changed_;
  std::unordered_map<uint32_t, uint32_t> starts_;
  /// By parameter, in the functions that are being inlined.
  std::unordered_map<uint32_t, Value> inlined_tables_;
  std::vector<Value> filled_at_entry_;
  Value buffer_;
};

SPVDSL_INLINE bool has_large_constants(const ir::Module& module) {
  return ir::any_instruction(module, [&](Value id) { return is_large_constant(module, id); });
}

SPVDSL_INLINE ir::Module move_large_constants(const ir::Module& module, Features available, ConstantTables& tables) {
  ir::Module moved = TableMover(module, available, tables).run();
  remove_dead_code(moved);  // such as the copies that inlined functions did not need
  return moved;
}

}  // namespace spvdsl::detail::passes
