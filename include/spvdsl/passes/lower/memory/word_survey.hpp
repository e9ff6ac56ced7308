// Finds the memory that must be declared as words.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "spvdsl/analysis/effects.hpp"
#include "spvdsl/ir/core/layout.hpp"
#include "spvdsl/ir/ops/queries.hpp"
#include "spvdsl/passes/lower/widths.hpp"

namespace spvdsl::detail::passes {

class WordSurvey {
  using Value = ir::Value;
  using TypeId = ir::TypeId;

 public:
  /// `max_shared_bytes` is as in Target.
  WordSurvey(const ir::Module& module, Features native, uint32_t max_shared_bytes = 0)
      : module_(module), native_(with_their_widths(native)), wide_(module.type_count()) {
    for (const ir::FunctionId function : module.reachable_functions()) {
      module.walk(module[function].body, [&](Value id) { note(id); });
    }
    // While there is room, a word for each value is quicker than atomics. The margin is for padding.
    const double room = 0.9 * (max_shared_bytes != 0 ? max_shared_bytes : 16384);
    double shared_bytes = 0;
    for (const Value global : module.globals) {
      if (is_plain_shared(module.type_of(global))) shared_bytes += widened_bytes(module.type_of(global).element);
    }
    is_short_of_shared_ = shared_bytes > room;
  }

  /// The atomics on 64-bit integers that the target lacks.
  const std::vector<Value>& wide_atomics() const { return wide_atomics_; }

  /// For the type of a block's variable or of a device address: whether any of what it points to becomes words.
  bool changes(const ir::Type& pointer) const {
    if (pointer.kind != ir::Kind::pointer) return false;
    const TypeId whole = ir::innermost(module_, pointer.element);
    const bool is_block = module_[whole].kind == ir::Kind::structure && module_.declaration(whole).is_block;
    if (!pointer.is_address() && (!is_block || (module_[whole].contents & ir::holds_layout) == 0)) return false;
    return lacks_narrow(pointer.storage, whole) || lacks_wide(pointer.storage, whole) || lacks_layout(pointer, whole);
  }

  /// Whether a member of a block that changes is among those that become words. A word must have one owner, so one
  /// narrow type takes all the others with it.
  bool changes_member(const ir::Type& pointer, TypeId member) const {
    const bool is_narrow = (module_[member].contents & (ir::holds_narrow | ir::holds_small_float)) != 0;
    return lacks_wide(pointer.storage, member) || (is_narrow && (lacks_narrow(pointer.storage, pointer.element) ||
                                                                 lacks_wide(pointer.storage, pointer.element)));
  }

  /// Whether a shared variable that is no block becomes words.
  bool packs(Value variable) const {
    const ir::Type pointer = module_.type_of(variable);
    if (module_[variable].op() != spv::OpVariable || !is_plain_shared(pointer)) return false;
    const auto is_on_it = [&](Value atomic) { return ir::root_of(module_, pointer_of(atomic)) == variable; };
    if (std::ranges::any_of(wide_atomics_, is_on_it)) return true;
    const unsigned contents = module_[pointer.element].contents;
    return is_short_of_shared_ && (contents & lacking_in_arithmetic(native_)) != 0 &&
           (contents & ir::holds_specialized_size) == 0 && std::ranges::count(pinned_, variable) == 0;
  }

  /// Whether the module stores narrow values in the memory that a pointer leads into.
  bool is_contended(Value pointer) const {
    const Value origin = analysis::origin_of(module_, pointer);
    const spv::StorageClass storage = module_.type_of(pointer).storage;
    return storage != spv::StorageClassUniform && storage != spv::StorageClassPushConstant &&
           std::ranges::any_of(written_, [&](Value other) { return analysis::may_overlap(module_, origin, other); });
  }

  bool holds_wide(TypeId id) const {
    std::optional<bool>& known = wide_[id.index];
    if (known) return *known;
    const ir::Type type = module_[id];
    bool holds = type.is_array() ? holds_wide(type.element) : is_wide_integer(type);
    for (uint32_t i = 0; type.kind == ir::Kind::structure && i < type.length; ++i) {
      holds = holds || holds_wide(module_.part_type(id, i));
    }
    known = holds;
    return holds;
  }

 private:
  Value pointer_of(Value access) const { return ir::input(module_, access, ir::Role::pointer); }

  bool is_plain_shared(const ir::Type& pointer) const {
    return pointer.kind == ir::Kind::pointer && pointer.storage == spv::StorageClassWorkgroup &&
           (module_[pointer.element].contents & ir::holds_layout) == 0;
  }

  bool has_wide_atomics(spv::StorageClass storage) const {
    return native_.has(storage == spv::StorageClassWorkgroup ? Feature::shared_int64_atomics
                                                             : Feature::buffer_int64_atomics);
  }

  void note(Value id) {
    const ir::Operation& row = ir::operation_of(module_, id);
    if (row.op() != spv::OpStore && !row.is_in(ir::Group::atomic, ir::Group::matrix_access)) return;
    const ir::Type pointer = module_.type_of(pointer_of(id));
    const Value origin = analysis::origin_of(module_, pointer_of(id));
    const auto add = [&](std::vector<Value>& list) {
      if (std::ranges::count(list, origin) == 0) list.push_back(origin);
    };
    if (row.op() != spv::OpStore) add(pinned_);
    const bool is_own = pointer.storage == spv::StorageClassFunction || pointer.storage == spv::StorageClassPrivate;
    if (!is_own && (module_[pointer.element].contents & (ir::holds_narrow | ir::holds_small_float)) != 0) add(written_);
    if (row.group == ir::Group::atomic && is_wide_integer(module_[pointer.element]) &&
        pointer.storage != spv::StorageClassImage && !has_wide_atomics(pointer.storage)) {
      wide_atomics_.push_back(id);
    }
  }

  bool lacks_narrow(spv::StorageClass storage, TypeId id) const {
    return (module_[id].contents & lacking_in_blocks(native_, storage)) != 0;
  }

  bool lacks_wide(spv::StorageClass storage, TypeId id) const {
    const auto is_there = [&](Value atomic) { return module_.type_of(pointer_of(atomic)).storage == storage; };
    return (!native_.has(Feature::int64) || std::ranges::any_of(wide_atomics_, is_there)) && holds_wide(id);
  }

  bool lacks_layout(const ir::Type& pointer, TypeId block) const {
    return pointer.storage == spv::StorageClassUniform && !native_.has(Feature::uniform_buffer_standard_layout) &&
           !ir::obeys(module_, block, ir::Packing::std140) && ir::obeys(module_, block, ir::Packing::std430);
  }

  /// What a type would take once each of its scalars had at least a word.
  double widened_bytes(TypeId id) const {
    const ir::Type type = module_[id];
    if (type.is_scalar() || type.is_address()) return type.bits == 64 || type.is_address() ? 8 : 4;
    const uint32_t length = type.is_vector() && type.length == 3 ? 4 : type.length;
    if (type.kind != ir::Kind::structure) return length * widened_bytes(type.element);
    double bytes = 0;
    for (uint32_t i = 0; i < length; ++i) bytes += widened_bytes(module_.part_type(id, i));
    return bytes;
  }

  const ir::Module& module_;
  Features native_;
  bool is_short_of_shared_ = false;
  std::vector<Value> wide_atomics_;
  /// Origins: those that narrow values are stored in, and those whose type an atomic or a native matrix counts on.
  std::vector<Value> written_, pinned_;
  /// By type, once it has been worked out.
  mutable ir::Pool<std::optional<bool>> wide_;
};

}  // namespace spvdsl::detail::passes
