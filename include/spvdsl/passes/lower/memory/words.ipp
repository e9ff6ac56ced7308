// Lowers memory that holds types which the target cannot store there, by declaring it as words. Every byte stays where
// it was, and each value is put together from its words when it is loaded: see word_place.hpp.
//   a storage buffer, push constants or a shared block   each run of such members becomes one array of uint
//   what a device address points to                      all of it becomes one
//   a uniform block                                      all of it becomes an array of uvec4, which suits std140
//   a shared variable                                    likewise of uint, if it has 64-bit atomics or space is short
#include <algorithm>
#include <map>
#include <unordered_map>

#include "spvdsl/analysis/uses.hpp"
#include "spvdsl/passes/lower/memory/raw_memory.hpp"
#include "spvdsl/passes/lower/memory/wide_atomics.hpp"
#include "spvdsl/passes/lower/memory/word_survey.hpp"
#include "spvdsl/passes/lower/widths.hpp"

namespace spvdsl::detail::passes {

class WordLowering final : public Rewriter {
 public:
  WordLowering(const ir::Module& source, const Target& target)
      : Rewriter(source), survey_(source, target.features, target.max_shared_bytes), uses_(source) {}

 private:
  /// Where a member of a block has gone.
  struct Slot {
    uint32_t index = 0;
    bool is_in_words = false;
  };

  struct Block {
    TypeId type;
    std::vector<Slot> slots;
  };

  /// For a pointer that has no counterpart in the new module. `whole` is the buffer or address that it leads into.
  struct Located {
    WordPlace place;
    Expr whole;
    /// Where the array of words starts in that.
    uint32_t start = 0;
  };

  /// What words keep of their members' qualifiers. A narrow store reads as well as writes.
  static uint16_t access_of_words(uint16_t access) { return access & static_cast<uint16_t>(~ir::access_write_only); }

  /// Refuses a type whose size still depends on a specialisation constant.
  void require_fixed_size(TypeId old) const {
    if ((in[old].contents & ir::holds_specialized_size) == 0) return;
    if (in[old].kind != ir::Kind::structure) fixed_length(old);
    for (uint32_t i = 0; i < (in[old].kind == ir::Kind::structure ? in[old].length : 1); ++i) {
      require_fixed_size(in.part_type(old, i));
    }
  }

  TypeId words_between(uint64_t start, uint64_t end) {
    return out.array(ir::uint_type, static_cast<uint32_t>((end - start + 3) / 4), 4);
  }

  /// One array for some members that lie together. `is_last` says that they end the block.
  ir::Member run_of(const std::vector<ir::Member>& members, bool is_last, spv::StorageClass storage) {
    const ir::Member& last = members.back();
    ir::Member run{
        .name = members.front().name, .offset = members.front().offset & ~3U, .access = ir::access_read_only};
    for (const ir::Member& member : members) {
      run.access &= static_cast<uint16_t>(member.access | ~ir::access_read_only);
      run.access |=
          static_cast<uint16_t>(access_of_words(member.access) & ~(ir::access_read_only | ir::access_restrict));
    }
    const bool may_grow = (in[last.type].contents & (ir::holds_runtime_array | ir::holds_specialized_size)) != 0;
    if (is_last && may_grow && storage == spv::StorageClassStorageBuffer) {
      run.type = out.runtime_array(ir::uint_type, 4);
      return run;
    }
    if (is_last) require_fixed_size(last.type);
    run.type = words_between(run.offset, last.offset + ir::size_of(in, last.type));
    return run;
  }

  Block block_with_runs(const ir::Type& pointer, TypeId old) {
    const std::vector<ir::Member> members = in.declaration(old).members;
    std::vector<uint32_t> order(members.size());
    for (uint32_t i = 0; i < order.size(); ++i) order[i] = i;
    std::ranges::sort(order, {}, [&](uint32_t i) { return members[i].offset; });
    Block made{{}, std::vector<Slot>(members.size())};
    ir::Struct declaration{in.declaration(old).name, {}, true, in.declaration(old).packing};
    std::vector<ir::Member> run;
    const auto end_run = [&](bool is_last) {
      if (!run.empty()) declaration.members.push_back(run_of(std::exchange(run, {}), is_last, pointer.storage));
    };
    for (const uint32_t i : order) {
      ir::Member member = members[i];
      const bool is_in_words = survey_.changes_member(pointer, member.type);
      // Members keep an array of their own wherever no word joins them, and so keep their names and qualifiers.
      if (!is_in_words || member.offset % 4 == 0) end_run(false);
      made.slots[i] = {static_cast<uint32_t>(declaration.members.size()), is_in_words};
      if (is_in_words) {
        run.push_back(member);
      } else {
        member.type = type(member.type);
        member.decorations = copy_decorations(member.decorations);
        declaration.members.push_back(member);
      }
    }
    end_run(true);
    made.type = aliases_.without_restrict(out.structure(std::move(declaration)));
    return made;
  }

  Block block_of_quads(TypeId old) {
    require_fixed_size(ir::last_member(in, old)->type);
    const auto quads = static_cast<uint32_t>((ir::size_of(in, old) + 15) / 16);
    const ir::Member all{out.array(out.vector(ir::uint_type, 4), quads, 16), out.add_text("words"), 0};
    return {out.structure({in.declaration(old).name, {all}, true, ir::Packing::std140}),
            std::vector<Slot>(in[old].length, {0, true})};
  }

  /// `pointer` is the type of the block's variable.
  const Block& block_for(const ir::Type& pointer) {
    const TypeId old = ir::innermost(in, pointer.element);
    const std::pair key(old.index, pointer.storage);
    if (!blocks_.contains(key)) {
      blocks_[key] = pointer.storage == spv::StorageClassUniform ? block_of_quads(old) : block_with_runs(pointer, old);
    }
    return blocks_[key];
  }

  TypeId endless_words() {
    if (!endless_words_) {
      const ir::Member all{out.runtime_array(ir::uint_type, 4), out.add_text("words"), 0};
      endless_words_ = out.structure({out.add_text("Words"), {all}, true});
    }
    return endless_words_;
  }

  /// A block, or an array of them, with another type for the block.
  TypeId around(TypeId old, TypeId block) {
    if (!in[old].is_array()) return block;
    ir::Type array = out[type(old)];
    array.element = around(in[old].element, block);
    return out.intern(array);
  }

  TypeId rewrite_type(TypeId old) override {
    ir::Type source = in[old];
    if (!survey_.changes(source)) return copy_type(old);
    source.element = source.is_address() ? endless_words() : around(source.element, block_for(source).type);
    source.access = access_of_words(source.access);
    return aliases_.without_restrict(out.intern(source));
  }

  TypeId packed_type(Value variable) {
    TypeId& laid = packed_[variable.index];
    if (!laid) laid = ir::lay_out(out, type(in.type_of(variable).element), ir::Packing::scalar);
    return laid;
  }

  Value packed_variable(Value old) {
    require_fixed_size(in.type_of(old).element);
    const TypeId words = out.plain(words_between(0, ir::size_of(out, packed_type(old))));
    const Value made = b.global(words, spv::StorageClassWorkgroup, {}, in.type_of(old).access,
                                in.operands(old).empty() ? Value{} : out.zero(words));
    copy_details(old, made);
    return made;
  }

  /// An address need not be that of a word, so the words start at the one that it points into.
  Located behind_address(Value old, uint16_t access) {
    const ir::Type pointer = in.type_of(old);
    const TypeId words = out.pointer(endless_words(), pointer.storage, access_of_words(access), 4);
    const TypeId laid = type(pointer.element);
    const Expr address = value(old);
    if ((std::max)(pointer.stride, ir::alignment_of(in, pointer.element, ir::Packing::scalar)) >= 4) {
      const Expr whole = expr(b.bitcast(address, words));
      return {{whole[0U], laid, 0}, whole};
    }
    const Expr bits = expr(b.bitcast(address, out.vector(ir::uint_type, 2)));
    const Expr low = bits[0U];
    const Expr whole = expr(b.bitcast(b.insert(bits, 0, low & ~3U), words));
    return {WordPlace(whole[0U], laid, 0).after(low & 3), whole};
  }

  /// Whether the pointer is to one whole block that has been given runs of words.
  bool is_changed_block(Value old) const {
    const ir::Type pointer = in.type_of(old);
    return !pointer.is_address() && in[pointer.element].kind == ir::Kind::structure &&
           in.declaration(pointer.element).is_block && survey_.changes(pointer);
  }

  /// No place if the pointer has a counterpart. `access` are the qualifiers that hold where it is used.
  Located locate(Value old, uint16_t access) {
    if (const auto found = located_.find(old.index); found != located_.end()) return found->second;
    if (survey_.packs(old)) return {{value(old), packed_type(old), 0}, {}};
    return in.type_of(old).is_address() && survey_.changes(in.type_of(old)) ? behind_address(old, access) : Located{};
  }

  /// The place of a member that lies in words; for any other, a pointer in `whole`.
  Located member_of(Value old_block, uint32_t index) {
    const ir::Type pointer = in.type_of(old_block);
    const Block& block = block_for(pointer);
    const Slot slot = block.slots[index];
    const Expr whole = value(old_block);
    if (!slot.is_in_words) return {{}, whole[slot.index]};
    const ir::Member member = in.declaration(pointer.element).members[index];
    const TypeId laid = type(member.type);
    const uint32_t start = out.member(block.type, slot.index).offset;
    return {{whole[slot.index], laid, member.offset - start}, whole, start};
  }

  /// The address of a place behind an address, as this type.
  Value address_of(const Located& found, TypeId as) {
    const TypeId wide = out.integer(64, false);
    const Expr start = expr(b.bitcast(found.whole, wide));
    return b.bitcast(start + found.place.position().to(wide), as);
  }

  [[noreturn]] void refuse_use() const {
    out.refuse("this use of memory that holds narrow or wide numbers cannot be lowered");
  }

  bool is_only_accessed(Value chain) const {
    return std::ranges::all_of(uses_.of(chain), [&](analysis::Use use) {
      const bool accesses = group_of(use.user) == Group::memory || group_of(use.user) == Group::atomic;
      return accesses && use.position == ir::fixed_position(Role::pointer);
    });
  }

  Value chain(Value old) {
    const Value base = ir::input(in, old, Role::pointer);
    Located found;
    if (is_changed_block(base)) {
      found = member_of(base, static_cast<uint32_t>(in.bits_of(ir::input(in, old, Role::index))));
      if (!found.place) return found.whole;
    } else {
      found = locate(base, in.type_of(old).access);
      if (!found.place) return copy(old);
      found.place = found.place[index_into(found.place.laid(), operand(old, Role::index))];
    }
    located_[old.index] = found;
    if (is_only_accessed(old)) return {};
    if (!in.type_of(old).is_address()) refuse_use();
    return address_of(found, type(in.type_id(old)));
  }

  Value load(Value old) {
    const Value pointer = ir::input(in, old, Role::pointer);
    const TypeId result = type(in.type_id(old));
    if (is_changed_block(pointer)) {
      ir::SmallList<Value> parts;
      for (uint32_t i = 0; i < out[result].length; ++i) {
        const Located member = member_of(pointer, i);
        parts.push_back(member.place ? member.place.load(survey_.is_contended(pointer)) : member.whole.load());
      }
      return b.construct(out.plain(result), parts);
    }
    const WordPlace place = locate(pointer, in.type_of(pointer).access).place;
    if (!place) return copy(old);
    const Expr loaded = place.load(survey_.is_contended(pointer));
    return out[result].kind <= ir::Kind::vector ? b.relayout(loaded, result) : loaded.id();
  }

  /// A load from words gives a value without layout, so whatever is copied or stored is made such a value too.
  Expr plain(Expr x) { return expr(b.relayout(x, out.plain(x.type_id()))); }

  void store(Value old) {
    const Value pointer = ir::input(in, old, Role::pointer);
    const Expr stored = operand(old, Role::stored);
    if (is_changed_block(pointer)) {
      const Expr whole = plain(stored);
      for (uint32_t i = 0; i < whole.type().length; ++i) {
        const Located member = member_of(pointer, i);
        member.place ? member.place.store(whole[i]) : member.whole.store(whole[i]);
      }
    } else if (const WordPlace place = locate(pointer, in.type_of(pointer).access).place) {
      place.store(plain(stored));
    } else if (stored.type_id() == type(in.type_id(ir::input(in, old, Role::stored)))) {
      copy(old);
    } else {
      value(pointer).store(stored);
    }
  }

  Value length(Value old) {
    const Value block = ir::input(in, old, Role::pointer);
    if (!is_changed_block(block)) return copy(old);
    const Located member = member_of(block, ir::operand(in, old, Role::member).word);
    const unsigned bits = in.type_of(old).bits;
    if (!member.place) return b.array_length(member.whole, bits);
    const Slot slot = block_for(in.type_of(block)).slots[ir::operand(in, old, Role::member).word];
    const Expr words = expr(b.array_length(member.whole[slot.index], bits));
    const uint32_t stride = out[member.place.laid()].stride;
    const uint64_t before = member.place.offset();
    if (before == 0) return stride % 4 == 0 ? words / (stride / 4) : words * 4 / stride;
    return (extended(GLSLstd450UMax, words * 4, before) - before) / stride;
  }

  /// A pointer of the scalar's own type, for an atomic that words cannot do.
  Value typed_pointer(const Located& found, const ir::Type& pointer) {
    const TypeId scalar = found.place.laid();
    const uint32_t bytes = out[scalar].bits / 8U;
    if (pointer.is_address()) return address_of(found, out.pointer(scalar, pointer.storage, pointer.access, bytes));
    if (pointer.storage == spv::StorageClassWorkgroup) {
      out.refuse("this atomic cannot be lowered, as it is in shared memory beside narrow or wide numbers");
    }
    const Expr index = (found.place.position() + found.start) / bytes;
    return aliases_.view(found.whole, scalar, access_of_words(pointer.access))[index];
  }

  Value atomic(Value old) {
    const Value pointer = ir::input(in, old, Role::pointer);
    const Located found = locate(pointer, in.type_of(pointer).access);
    if (!found.place) return copy(old);
    const spv::Op op = in[old].op();
    const TypeId scalar = found.place.laid();
    const bool is_word = out[scalar].of_integers() && out[scalar].bits == 32;
    ir::SmallList<ir::Operand> with{Value{}};
    with.append(operands(in.operands(old).from(1)));
    if (std::ranges::count(survey_.wide_atomics(), old) != 0) {
      require_splittable(in, old, !uses_.of(old).empty(), survey_.wide_atomics());
      split_atomic(op, found.place, operand(old, Role::value), with);
      return {};
    }
    with[0] = is_word ? found.place.word(0).id() : typed_pointer(found, in.type_of(pointer));
    if (!is_word) return copy_as(old, op, type(in.type_id(old)), with);
    for (const Role role : {Role::value, Role::comparator}) {
      if (ir::has_operand(in, old, role)) with[ir::position_of(op, role)] = operand(old, role).as(ir::uint_type).id();
    }
    if (!in.type_id(old)) return b.emit(op, {}, with);
    return expr(b.emit(op, ir::uint_type, with)).as(scalar);
  }

  /// For any other instruction. A function or an intrinsic that is given the memory itself would find another type.
  Value copy_unchanged(Value old) {
    for (const ir::Operand each : in.operands(old)) {
      if (each.is_value() && (survey_.packs(each.value()) || is_changed_block(each.value()))) refuse_use();
    }
    return copy(old);
  }

  Value rewrite(Value old) override {
    b.marks &= static_cast<uint8_t>(~ir::mark_relaxed);
    switch (op_of(old)) {
      case spv::OpVariable: return survey_.packs(old) ? packed_variable(old) : copy(old);
      case spv::OpAccessChain: return chain(old);
      case spv::OpLoad: return load(old);
      case spv::OpStore: store(old); return {};
      case spv::OpArrayLength: return length(old);
      case spv::OpCopyLogical: return plain(operand(old, Role::x));
      case spv::OpBitcast:
        return operand(old, Role::x).type_id() == type(in.type_id(old)) ? operand(old, Role::x).id() : copy(old);
      default: return group_of(old) == Group::atomic ? atomic(old) : copy_unchanged(old);
    }
  }

  WordSurvey survey_;
  analysis::Uses uses_;
  BufferAliases aliases_{b};
  TypeId endless_words_;
  /// By old type and storage class.
  std::map<std::pair<uint32_t, spv::StorageClass>, Block> blocks_;
  /// These two by old value.
  std::unordered_map<uint32_t, Located> located_;
  std::unordered_map<uint32_t, TypeId> packed_;
};

SPVDSL_INLINE bool may_lose_its_type(const ir::Module& module, ir::Value pointer, Features native) {
  const ir::Type whole = module.type_of(ir::root_of(module, pointer));
  const unsigned contents = module[whole.element].contents;
  const bool is_laid = whole.is_address() || (contents & ir::holds_layout) != 0;
  if ((contents & (is_laid ? lacking_in_blocks(native, whole.storage) : lacking_in_arithmetic(native))) != 0)
    return true;
  if ((family::integers_64bit - native).empty()) return false;
  const WordSurvey survey(module, native);
  return survey.holds_wide(whole.element) && (!native.has(Feature::int64) || !survey.wide_atomics().empty());
}

SPVDSL_INLINE bool has_memory_for_words(const ir::Module& module, const Target& target) {
  const WordSurvey survey(module, target.features, target.max_shared_bytes);
  return ir::any_type(module, [&](const ir::Type& type) { return survey.changes(type); }) ||
         std::ranges::any_of(module.globals, [&](ir::Value global) { return survey.packs(global); });
}

SPVDSL_INLINE ir::Module lower_to_words(const ir::Module& module, const Target& target) {
  return WordLowering(module, target).run();
}

}  // namespace spvdsl::detail::passes
