#include "spvdsl/passes/lower/memory/raw_memory.hpp"

#include "spvdsl/ir/core/layout.hpp"
#include "spvdsl/ir/ops/queries.hpp"

namespace spvdsl::detail::passes {

SPVDSL_INLINE TypeId BufferAliases::without_restrict(TypeId copied) {
  constexpr auto unrestricted = static_cast<uint16_t>(~ir::access_restrict);
  ir::Type type = module_[copied];
  if (type.kind == ir::Kind::structure) {
    for (uint32_t i = 0; i < type.length; ++i) module_.member(copied, i).access &= unrestricted;
  }
  type.access &= unrestricted;
  return type.kind == ir::Kind::pointer ? module_.intern(type) : copied;
}

SPVDSL_INLINE TypeId BufferAliases::block_of(TypeId element, uint16_t access) {
  const TypeId array = module_.runtime_array(element, bytes_of(module_[element]));
  for (const TypeId block : blocks_) {
    if (module_.member(block, 0).type == array && module_.member(block, 0).access == access) return block;
  }
  return blocks_.emplace_back(
      module_.structure({.members = {{.type = array, .offset = 0, .access = access}}, .is_block = true}));
}

SPVDSL_INLINE Value BufferAliases::alias_of(Value original, TypeId element, uint16_t access) {
  for (const Alias& alias : aliases_) {
    if (alias.original == original && alias.element == element && alias.access == access) return alias.variable;
  }
  TypeId type = block_of(element, access);
  if (ir::Type descriptors = module_[module_.type_of(original).element]; descriptors.is_array()) {
    descriptors.element = type;
    type = module_.intern(descriptors);
  }
  if (!module_.find_decoration(module_.details(original).decorations, spv::DecorationAliased)) {
    module_.decorate(original, spv::DecorationAliased);
  }
  const Value made = b_.global(type, spv::StorageClassStorageBuffer, {});
  module_.details(made).decorations = module_.details(original).decorations;
  aliases_.push_back({original, element, access, made});
  return made;
}

SPVDSL_INLINE Expr BufferAliases::view(Value block, TypeId element, uint16_t access) {
  const ir::Type pointer = module_.type_of(block);
  if (pointer.is_address()) {
    const TypeId cast = module_.pointer(block_of(element, access), pointer.storage, 0, bytes_of(module_[element]));
    return Expr(b_, b_.bitcast(block, cast))[0U];
  }
  const Expr alias = Expr(b_, alias_of(ir::root_of(module_, block), element, access));
  if (module_[block].op() != spv::OpAccessChain) return alias[0U];
  const Expr chosen = alias[ir::input(module_, block, Role::index)];
  module_.edit(chosen).marks = module_[block].marks;
  return chosen[0U];
}

SPVDSL_INLINE Expr offset_of_part(TypeId whole, Expr index) {
  ir::Module& module = index.module();
  const ir::Type type = module[whole];
  if (type.kind == ir::Kind::structure)
    return index.like(module.member(whole, static_cast<uint32_t>(*index.known())).offset);
  if (type.row_major) module.refuse("this access to a row-major matrix cannot be lowered");
  return index * (type.is_vector() ? type.bits / 8U : type.stride);
}

/// Makes a number an unsigned offset of 32 bits, or of 64 if it had 64 or the module indexes with 64.
inline Expr as_offset(Expr number) {
  const bool wide = number.type().bits == 64 || (number.module().header.indexing_64bit && !number.known());
  return number.to(number.module().integer(wide ? 64 : 32, false));
}

SPVDSL_INLINE RawMemory::RawMemory(BufferAliases& aliases, Expr pointer)
    : aliases_(&aliases),
      whole_(pointer),
      start_(pointer.with(pointer.module().u32(0))),
      access_(pointer.type().access) {
  ir::Module& module = pointer.module();
  const auto parent = [&] { return pointer.with(ir::input(module, whole_, Role::pointer)); };
  const auto last_index = [&] { return as_offset(pointer.with(ir::input(module, whole_, Role::index))); };
  if (pointer.type().storage == spv::StorageClassWorkgroup) {
    if (!module[pointer.type().element].is_array()) {
      advance(last_index().to(ir::uint_type) * bytes_of(module[pointer.type().element]));
      whole_ = parent();
    }
    const ir::Type element = module[module[whole_.type().element].element];
    if ((!element.is_scalar() && !element.is_vector()) || element.of_bools() || element.extent) {
      module.refuse("lowering needs this shared array to hold numbers or vectors");
    }
    unit_ = module.scalar_of(module[whole_.type().element].element);
    return;
  }
  const auto is_buffer = [&] {
    const TypeId pointee = whole_.type().element;
    return module[whole_.id()].op() != spv::OpAccessChain ||
           (!whole_.type().is_address() && module[pointee].kind == ir::Kind::structure &&
            module.declaration(pointee).is_block);
  };
  for (; !is_buffer(); whole_ = parent()) {
    advance(offset_of_part(parent().type().element, last_index()));
    // The kernel vouches only for the element, and not for an index on the way to its array.
    if (whole_.id() != pointer.id() && !last_index().known())
      most_alignment_ = ir::alignment_after(most_alignment_, module[parent().type().element].stride);
  }
}

SPVDSL_INLINE void RawMemory::advance(Expr bytes) {
  bytes = unit_ ? bytes.to(ir::uint_type) : as_offset(bytes);
  const TypeId wider = bytes.type().bits > start_.type().bits ? bytes.type_id() : start_.type_id();
  start_ = start_.to(wider) + bytes.to(wider);
}

SPVDSL_INLINE uint32_t RawMemory::alignment() const {
  int64_t constant = 0;
  const ir::Module& module = start_.module();
  Value rest = start_;
  for (; module[rest].op() == spv::OpIAdd; rest = ir::input(module, rest, Role::x)) {
    constant += module.known(ir::input(module, rest, Role::y)).value_or(0);
  }
  return ir::alignment_after(most_alignment_, static_cast<uint64_t>(constant + module.known(rest).value_or(0)));
}

SPVDSL_INLINE Expr RawMemory::position(Expr offset) const { return start_.to(ir::uint_type) + offset; }

SPVDSL_INLINE Expr RawMemory::index(Expr offset, uint32_t size) const {
  return (start_ + offset.to(start_.type_id())) >> std::countr_zero(size);
}

SPVDSL_INLINE Expr RawMemory::pointer(TypeId type, Expr offset) const {
  const Expr at = index(offset, bytes_of(offset.module()[type]));
  return aliases_->view(whole_, type, access_)[at];
}

SPVDSL_INLINE Expr RawMemory::shared_unit(Expr index) const {
  const ir::Type element = index.module()[index.module()[whole_.type().element].element];
  if (element.is_scalar()) return whole_[index];
  const Expr vector = whole_[index / element.length];
  return vector[index % element.length];
}

SPVDSL_INLINE uint32_t RawMemory::sharers(TypeId type) const {
  const ir::Module& module = start_.module();
  return unit_ && module[unit_].bits > module[type].bits ? module[unit_].bits / module[type].bits : 1U;
}

/// Small floats are stored as integers, which every device that has their width can do.
inline TypeId stored_form(ir::Module& module, TypeId type) {
  return module[type].of_small_floats() ? module.integer(module[type].bits, false) : type;
}

SPVDSL_INLINE Expr RawMemory::load(TypeId type, Expr offset) const {
  ir::Builder& b = offset.builder();
  ir::Module& module = b.module;
  if (!unit_) return offset.with(b.bitcast(pointer(stored_form(module, type), offset).load(), type));
  const unsigned bits = module[type].bits;
  const unsigned unit_bits = module[unit_].bits;
  const Expr first = index(offset, unit_bits / 8);
  if (bits == unit_bits) return shared_unit(first).load().as(type);
  const auto unit = [&](uint32_t i) { return shared_unit(first + i).load().as(module.integer(unit_bits, false)); };
  const TypeId word = module.integer(bits, false);
  if (bits < unit_bits) {
    const Expr whole = unit(0);
    return (whole >> (position(offset) % (unit_bits / 8) * 8)).to(word).as(type);
  }
  Expr joined = unit(0).to(word);
  for (uint32_t i = 1; i < bits / unit_bits; ++i) joined = joined | (unit(i).to(word) << (i * unit_bits));
  return joined.as(type);
}

SPVDSL_INLINE void RawMemory::store(Expr value, Expr offset) const {
  ir::Module& module = offset.module();
  if (!unit_) {
    const Expr stored = value.with(value.builder().bitcast(value, stored_form(module, value.type_id())));
    return pointer(stored.type_id(), offset).store(stored);
  }
  const unsigned bits = value.type().bits;
  const unsigned unit_bits = module[unit_].bits;
  const TypeId unit = module.integer(unit_bits, false);
  const Expr first = index(offset, unit_bits / 8);
  if (bits == unit_bits) return shared_unit(first).store(value.as(unit_));
  const Expr word = value.as(unsigned_like(value));
  if (bits < unit_bits) {
    const Expr place = shared_unit(first);
    const Expr shift = position(offset) % (unit_bits / 8) * 8;
    const Expr old = place.load().as(unit);
    const Expr kept = old & ~(largest_integer(old, bits, false) << shift);
    return place.store((kept | (word.to(unit) << shift)).as(unit_));
  }
  for (uint32_t i = 0; i < bits / unit_bits; ++i) {
    const Expr part = (word >> (i * unit_bits)).to(unit).as(unit_);
    shared_unit(first + i).store(part);
  }
}

SPVDSL_INLINE Expr RawMemory::words_at(Expr run, uint32_t count) const {
  ir::Module& module = run.module();
  const TypeId type = has_long_words_ && count == 4 ? module.vector(module.integer(64, false), 2)
                                                    : vector_or_scalar(module, ir::uint_type, count);
  return aliases_->view(whole_, type, access_)[run];
}

SPVDSL_INLINE ir::SmallList<Expr, 16> RawMemory::load_run(Expr run, uint32_t bytes) const {
  ir::Module& module = run.module();
  const uint32_t count = bytes / piece_bytes();
  ir::SmallList<Expr, 16> pieces;
  const auto take = [&](Expr loaded) {
    for (uint32_t i = 0; i < bytes_of(loaded.type()) / piece_bytes(); ++i) pieces.push_back(component(loaded, i));
  };
  if (!unit_) {
    take(run.with(run.builder().bitcast(words_at(run, count).load(), vector_or_scalar(module, ir::uint_type, count))));
    return pieces;
  }
  const uint32_t element_bytes = bytes_of(module[module[whole_.type().element].element]);
  const bool in_elements = bytes % element_bytes == 0;
  const uint32_t loads = in_elements ? bytes / element_bytes : count;
  const Expr first = run * loads;
  for (uint32_t i = 0; i < loads; ++i) take((in_elements ? whole_[first + i] : shared_unit(first + i)).load());
  return pieces;
}

SPVDSL_INLINE void RawMemory::store_run(Expr run, ir::List<Expr> pieces) const {
  const auto count = static_cast<uint32_t>(pieces.size());
  if (!unit_) {
    const Expr words = gather(run.builder(), count, [&](uint32_t i) { return pieces[i].as(ir::uint_type); });
    const Expr place = words_at(run, count);
    return place.store(run.builder().bitcast(words, place.type().element));
  }
  const Expr first = run * count;
  for (uint32_t i = 0; i < count; ++i) {
    const Expr unit = pieces[i].as(unit_);
    shared_unit(first + i).store(unit);
  }
}

}  // namespace spvdsl::detail::passes
