// The derivatives of loads, stores and atomic additions. Forward mode makes the same access to the shadow. In reverse,
// a load adds to the shadow, a store takes from it, and an addition reads it.
#pragma once

#include "spvdsl/ir/build/tensors.hpp"
#include "spvdsl/passes/differentiate/direction.hpp"

namespace spvdsl::detail::passes::gradients {

enum class Transfer : uint8_t { load, store, addition };

/// Whether the derivative of this transfer goes from the shadow to the value.
inline bool comes_from_shadow(const Direction& direction, Transfer transfer) {
  return (transfer == Transfer::load) != direction.is_reverse;
}

/// Gives what comes from the shadow, if anything does. Otherwise `derivative` goes into it.
inline Expr transfer_at(Direction& direction, Transfer transfer, const ShadowPlace& place, Expr derivative) {
  Shadows& shadows = direction.work.shadows;
  if (comes_from_shadow(direction, transfer))
    return transfer == Transfer::store ? shadows.take(place) : shadows.read(place);
  transfer == Transfer::store ? shadows.write(place, derivative) : shadows.add(place, derivative);
  return derivative;
}

/// The same for a value whose numbers lie apart. `each_number` is given a function, and calls it with the index in the
/// value and the place in the shadow for each of them.
using EachNumber = std::function<void(const std::function<void(Expr, ShadowPlace)>&)>;

inline void transfer_numbers(Direction& direction, Transfer transfer, Value value, const EachNumber& each_number) {
  const bool comes = comes_from_shadow(direction, transfer);
  const Expr numbers =
      spill(comes ? direction.work.numbers.zero(direction.work.module.type_id(value)) : direction.derivative(value));
  const bool is_one = direction.work.module[numbers.type().element].is_scalar();
  each_number([&](Expr i, const ShadowPlace& place) {
    const Expr number = is_one ? numbers : numbers[i];
    const Expr found = transfer_at(direction, transfer, place, comes ? Expr() : number.load());
    if (comes) number.store(found);
  });
  if (comes && direction.is_active(value)) direction.add(value, numbers.load());
}

class MemoryRules {
 public:
  MemoryRules(Direction& direction, Value id) : d_(direction), work_(direction.work), module_(work_.module), id_(id) {}

  /// False if it has no rule for the instruction.
  bool apply() {
    switch (work_.op_of(id_)) {
      case spv::OpLoad: plain(Transfer::load, input(Role::pointer), id_); return true;
      case spv::OpStore: plain(Transfer::store, input(Role::pointer), input(Role::stored)); return true;
      case spv::OpVariable: plain(Transfer::store, id_, input(Role::initial)); return true;
      case spv::OpAtomicFAddEXT:
        if (d_.is_active(id_)) refuse(module_, id_, "the result of an atomic addition, which depends on their order");
        if (d_.is_active(input(Role::value))) plain(Transfer::addition, input(Role::pointer), input(Role::value));
        return true;
      case spv::OpTensorReadARM: tensor(Transfer::load, id_); return true;
      case spv::OpTensorWriteARM: tensor(Transfer::store, input(Role::value)); return true;
      default: return false;
    }
  }

 private:
  Value input(Role role) const { return work_.input(id_, role); }

  void plain(Transfer transfer, Value pointer, Value value) {
    if (!holds_floats(module_, module_.type_id(value))) return;
    const ShadowPlace place = d_.shadow(pointer, id_);
    if (!comes_from_shadow(d_, transfer)) {
      transfer_at(d_, transfer, place, d_.derivative(value));
    } else if (d_.is_active(value)) {
      d_.add(value, transfer_at(d_, transfer, place, {}));
    } else {
      // What a store overwrote has no part in what came after.
      work_.shadows.clear(place);
    }
  }

  /// Outside a tensor, a read gives a constant and a write is dropped.
  void tensor(Transfer transfer, Value value) {
    const ShadowPlace elements = work_.shadows.elements_of(input(Role::tensor), id_);
    const Expr tensor = d_.primal(input(Role::tensor)), coordinates = d_.primal(input(Role::coordinates));
    Expr first = work_.u32(0), room = first, is_inside = work_.expr(module_.boolean(true));
    for (uint32_t i = 0; i < tensor.type().length; ++i) {
      const Expr size = tensor.with(ir::tensor_size(work_.b, tensor, module_.u32(i))), at = coordinates[i];
      is_inside = both(is_inside, at < size);
      first = (first * size) + at;
      room = size - at;
    }
    const TypeId type = module_.type_id(value);
    transfer_numbers(d_, transfer, value, [&](const auto& visit) {
      repeat(module_[type].is_array() ? work_.numbers.count_of_parts(type) : work_.u32(1), false,
             [&](Expr i) { when(is_inside & (i < room), [&] { visit(i, elements[first + i]); }); });
    });
  }

  Direction& d_;
  Work& work_;
  ir::Module& module_;
  Value id_;
};

/// The shadow of an array that a cooperative operation reads or writes as numbers of one type.
class NumberArray {
 public:
  NumberArray(Direction& direction, Value array, TypeId scalar, Value by) : place_(direction.shadow(array, by)) {
    const ir::Module& module = direction.work.module;
    const TypeId element = module[module.type_of(array).element].element;
    per_element = module[element].is_vector() ? module[element].length : 1;
    if (is_aggregate(module[element]) || module.scalar_of(element) != scalar || per_element == 3)
      refuse(module, by, "an access to " + module.name_of(scalar) + " in an array of " + module.name_of(element));
    bytes = module[scalar].bits / 8U;
  }

  /// The numbers in each element of the array, and the size of each in the primal.
  uint32_t per_element = 1, bytes = 0;

  const ShadowPlace& whole() const { return place_; }
  ShadowPlace number(Expr index) const {
    if (per_element == 1) return place_[index];
    const ShadowPlace element = place_[index / per_element];
    return element[index % per_element];
  }
  /// The shadow's offset or stride, in bytes, for one of the primal.
  Expr widened(Expr primal_bytes) const { return primal_bytes * ((std::max)(bytes, 4U) / bytes); }

 private:
  ShadowPlace place_;
};

}  // namespace spvdsl::detail::passes::gradients
