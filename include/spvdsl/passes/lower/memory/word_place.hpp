// A place in memory that is declared as words, and the recorded code that loads and stores any laid type there.
//
// A store that covers part of a word clears its bits with one atomic and sets them with another, so whatever other
// invocations store in the rest of the word survives. Several may also store one value at one place.
#pragma once

#include <algorithm>

#include "spvdsl/ir/core/layout.hpp"
#include "spvdsl/passes/rewrite/idioms.hpp"

namespace spvdsl::detail::passes {

class WordPlace {
 public:
  WordPlace() = default;
  /// `array` points to uints or uvec4s. A value of the type `laid` lies `offset` bytes into it.
  WordPlace(Expr array, TypeId laid, uint64_t offset) : array_(array), laid_(laid), offset_(offset) {}

  explicit operator bool() const { return static_cast<bool>(laid_); }
  TypeId laid() const { return laid_; }
  /// From the array's start, if the place is at a constant one.
  uint64_t offset() const { return offset_; }

  /// The place a number of bytes further on that is known only at run time.
  WordPlace after(Expr bytes) const {
    WordPlace moved = *this;
    moved.bytes_ = sum(bytes_, bytes);
    return moved;
  }

  /// A member, element, column or component.
  WordPlace operator[](Expr index) const {
    ir::Module& module = array_.module();
    const ir::Type whole = module[laid_];
    WordPlace part = *this;
    if (whole.kind == ir::Kind::structure) {
      const ir::Member member = module.member(laid_, static_cast<uint32_t>(*index.known()));
      part.laid_ = member.type;
      part.offset_ += member.offset;
      return part;
    }
    const uint32_t step = whole.is_vector() ? component_step() : whole.row_major ? whole.bits / 8U : whole.stride;
    part.laid_ = whole.element;
    part.row_stride_ = whole.row_major ? whole.stride : 0;
    const auto known = index.known();
    if (known && static_cast<uint64_t>(*known) < UINT32_MAX / step) {
      part.offset_ += static_cast<uint64_t>(*known) * step;
      return part;
    }
    const bool is_wide = index.type().bits == 64 || module.header.indexing_64bit;
    const Expr count = index.to(module.integer(is_wide ? 64 : 32, false));
    if (step % 4 != 0) return part.after(count * step);
    part.words_ = sum(words_, count * (step / 4));
    return part;
  }

  /// The bytes from the array's start.
  Expr position() const {
    const Expr moving = words_.id() ? sum(bytes_, words_ * 4) : bytes_;
    return sum(moving, u32(offset_));
  }

  /// A pointer to the word that holds the byte this far into the place.
  Expr word(uint64_t distance) const {
    const uint64_t fixed = offset_ + distance;
    const Expr index = sum(words_, bytes_.id() ? (bytes_ + fixed) >> 2 : u32(fixed / 4));
    if (array_.module()[array_.type().element].element == ir::uint_type) return array_[index];
    const Expr quad = array_[index >> 2];
    return quad[index & 3];
  }

  /// Gives the plain twin of the type. `is_contended` says that others may be storing to the same words.
  Expr load(bool is_contended) const {
    ir::Builder& b = array_.builder();
    const ir::Type type = b.module[laid_];
    const TypeId plain = b.module.plain(laid_);
    if (type.kind <= ir::Kind::vector || type.is_address()) return load_scalars(is_contended);
    if (needs_a_loop(type)) {
      const Expr copy = local(b, plain);
      repeat(length(), false, [&](Expr i) {
        const Expr element = (*this)[i].load(is_contended);
        copy[i].store(element);
      });
      return copy.load();
    }
    ir::SmallList<Value> parts;
    for (uint32_t i = 0; i < type.length; ++i) parts.push_back((*this)[u32(i)].load(is_contended));
    return array_.with(b.construct(plain, parts));
  }

  void store(Expr value) const {
    const ir::Type type = array_.module()[laid_];
    if (type.kind <= ir::Kind::vector || type.is_address()) return store_scalars(value);
    if (needs_a_loop(type)) {
      const Expr copy = spill(value);
      return repeat(length(), false, [&](Expr i) {
        const Expr element = copy[i].load();
        (*this)[i].store(element);
      });
    }
    for (uint32_t i = 0; i < type.length; ++i) {
      const Expr part = value[i];
      (*this)[u32(i)].store(part);
    }
  }

 private:
  static bool needs_a_loop(const ir::Type& type) { return type.is_array() && (type.extent || type.length > 16); }

  /// In the wider of their types. The first may be none.
  static Expr sum(Expr x, Expr y) {
    if (!x.id()) return y;
    const TypeId wider = x.type().bits > y.type().bits ? x.type_id() : y.type_id();
    const Expr left = x.to(wider);
    return left + y.to(wider);
  }

  Expr u32(uint64_t number) const { return array_.with(array_.module().u32(static_cast<uint32_t>(number))); }
  Expr length() const { return array_.with(array_.module().length_of(laid_)).to(ir::uint_type); }
  uint32_t scalar_bytes() const { return array_.module()[laid_].is_address() ? 8 : array_.module()[laid_].bits / 8U; }
  uint32_t scalar_count() const { return array_.module()[laid_].is_vector() ? array_.module()[laid_].length : 1; }
  uint32_t component_step() const { return row_stride_ != 0 ? row_stride_ : scalar_bytes(); }

  /// How far up its word the byte at this distance lies, in bits.
  Expr shift(uint64_t distance) const {
    const uint64_t within = (offset_ + distance) % 4;
    return bytes_.id() ? ((bytes_.to(ir::uint_type) + within) & 3) << 3 : u32(within * 8);
  }

  /// Whether the bytes at two distances are known to lie in one word.
  bool share_a_word(uint64_t first, uint64_t second) const {
    return !bytes_.id() && (offset_ + first) / 4 == (offset_ + second) / 4;
  }

  bool fills_its_words() const {
    return scalar_bytes() >= 4 ||
           (!bytes_.id() && row_stride_ == 0 && offset_ % 4 == 0 && scalar_bytes() * scalar_count() % 4 == 0);
  }

  /// Takes no value for a load.
  Expr atomic(spv::Op op, Expr pointer, Value value = {}) const {
    ir::Module& module = pointer.module();
    const bool is_shared = pointer.type().storage == spv::StorageClassWorkgroup;
    const ir::Operand scope = is_shared ? ir::Operand(module.u32(spv::ScopeWorkgroup)) : ir::default_scope;
    const ir::Operand with[] = {pointer.id(), scope, module.u32(0), value};
    return pointer.with(pointer.builder().emit(op, ir::uint_type, ir::Operands(with, value ? 4 : 3)));
  }

  Expr load_scalars(bool is_contended) const {
    ir::Builder& b = array_.builder();
    const TypeId scalar = b.module.scalar_of(laid_);
    const uint32_t step = component_step();
    Expr loaded;
    ir::SmallList<Value> parts;
    for (uint32_t i = 0, at = 0; i < scalar_count(); ++i, at += step) {
      if (scalar_bytes() == 8) {
        parts.push_back(b.bitcast(gather(b, 2, [&](uint32_t half) { return word(at + (4 * half)).load(); }), scalar));
        continue;
      }
      if (i == 0 || !share_a_word(at - step, at)) {
        loaded = is_contended && !fills_its_words() ? atomic(spv::OpAtomicLoad, word(at)) : word(at).load();
      }
      const ir::Type type = b.module[scalar];
      const Expr bits =
          type.bits == 32 ? loaded : (loaded >> shift(at)).to(b.module.integer(type.bits, type.is_signed));
      parts.push_back(type.stores_bool ? bits > 0 : bits.as(scalar));
    }
    return array_.with(b.module[laid_].is_vector() ? b.construct(b.module.plain(laid_), parts) : parts[0]);
  }

  void store_scalars(Expr value) const {
    ir::Builder& b = array_.builder();
    const uint32_t step = component_step();
    Expr bits = u32(0);
    Expr mask = u32(0);
    for (uint32_t i = 0, at = 0; i < scalar_count(); ++i, at += step) {
      const Expr x = value.type().is_vector() ? value[i] : value;
      if (scalar_bytes() == 8) {
        const Expr words = x.with(b.bitcast(x, b.module.vector(ir::uint_type, 2)));
        for (uint32_t half = 0; half < 2; ++half) {
          const Expr part = words[half];
          word(at + (4 * half)).store(part);
        }
        continue;
      }
      const Expr up = scalar_bytes() == 4 ? u32(0) : shift(at);
      const Expr piece = (x.type().of_bools() ? x : x.as(unsigned_like(x))).to(ir::uint_type) << up;
      const Expr covered = largest_integer(up, 8 * scalar_bytes(), false) << up;
      bits = piece | bits;
      mask = covered | mask;
      if (i + 1 < scalar_count() && share_a_word(at, at + step)) continue;
      store_bits(word(at), std::exchange(bits, u32(0)), std::exchange(mask, u32(0)));
    }
  }

  void store_bits(Expr pointer, Expr bits, Expr mask) const {
    if (mask.known() == UINT32_MAX) return pointer.store(bits);
    // Bits that are to be set are never cleared, so a store of the value that is there changes nothing at any moment.
    atomic(spv::OpAtomicAnd, pointer, ~mask | bits);
    if (bits.known() != 0) atomic(spv::OpAtomicOr, pointer, bits);
  }

  Expr array_;
  TypeId laid_;
  /// The place is the sum of these three. The last two are none where they would be zero.
  uint64_t offset_ = 0;
  Expr words_, bytes_;
  /// In a column of a row-major matrix, the bytes from one component to the next.
  uint32_t row_stride_ = 0;
};

}  // namespace spvdsl::detail::passes
