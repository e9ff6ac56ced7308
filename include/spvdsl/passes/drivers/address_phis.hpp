// Works round a fault of SwiftShader. It turns local variables into phis, and then crashes on a phi of a device
// address, as in a loop along a linked list. So a local variable holds an address as two words.
#pragma once

#include <set>

#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/passes/rewrite/rewriter.hpp"

namespace spvdsl::detail::passes {

inline bool is_address_variable(const ir::Module& module, Value id) {
  return module[id].op() == spv::OpVariable && module.type_of(id).storage == spv::StorageClassFunction &&
         module[module.type_of(id).element].is_address();
}

inline bool has_address_variables(const ir::Module& module) {
  return ir::any_instruction(module, [&](Value id) { return is_address_variable(module, id); });
}

class AddressesAsWords : public Rewriter {
 public:
  explicit AddressesAsWords(const ir::Module& source) : Rewriter(source) {
    for (const ir::FunctionId function : in.reachable_functions()) {
      in.walk(in[function].body, [&](Value id) {
        if (op_of(id) == spv::OpLoad || op_of(id) == spv::OpStore) return;
        for (const ir::Operand each : in.operands(id)) {
          if (each.is_value() && is_address_variable(in, each.value())) lent_.insert(each.value().index);
        }
      });
    }
  }

 private:
  bool holds_words(Value old) const { return is_address_variable(in, old) && !lent_.contains(old.index); }

  Value rewrite(Value old) override {
    const spv::Op op = op_of(old);
    const bool is_access = op == spv::OpLoad || op == spv::OpStore;
    if (!holds_words(is_access ? ir::input(in, old, Role::pointer) : old)) return copy(old);
    const TypeId words = out.vector(ir::uint_type, 2);
    if (op == spv::OpLoad) return b.bitcast(operand(old, Role::pointer).load(), type(in.type_id(old)));
    const Value variable = is_access ? operand(old, Role::pointer).id() : b.variable(words);
    // A store's value comes after its pointer, and a variable may have a first value.
    const ir::SmallList<Value> given = values(in.operands(old));
    const size_t position = is_access ? 1 : 0;
    if (position < given.size()) b.store(variable, b.emit(spv::OpBitcast, words, {given[position]}));
    return is_access ? Value{} : variable;
  }

  /// Variables that a call takes by reference keep their type.
  std::set<uint32_t> lent_;
};

inline ir::Module hold_addresses_as_words(const ir::Module& module) { return AddressesAsWords(module).run(); }

}  // namespace spvdsl::detail::passes
