// Reads and writes a shared or local array as if it held another type. Few devices can give such memory two types, so
// each access becomes accesses of the array's own numbers, called words here. The checks and the sanitizer see those.
#pragma once

#include <numeric>

#include "spvdsl/dsl/internal/trace.hpp"
#include "spvdsl/ir/build/debugging.hpp"
#include "spvdsl/ir/build/expr.hpp"

namespace spvdsl::detail::dsl {

class OverlayAccess {
 public:
  /// `lvalue` is an element of an overlay, or a part of one.
  OverlayAccess(Trace& t, uint32_t lvalue) : t_(t), module_(t.module), type_(t.type_of(lvalue)) { descend(lvalue); }

  ir::Value read() { return read(type_, offset_); }
  void write(ir::Value value) {
    write(type_, offset_, Expr(t_.b, value));
    if (pending_.id()) refuse_part();
  }

 private:
  using Expr = ir::Expr;

  /// An index that is not known, and the bytes from one value of it to the next.
  struct Step {
    Expr index;
    uint32_t stride;
  };

  void descend(uint32_t lvalue) {
    const Lvalue at = t_.lvalues[lvalue];
    if (at.kind == Lvalue::Kind::overlay) {
      array_ = Expr(t_.b, t_.address(at.parent));
      const ir::TypeId element = module_[array_.type().element].element;
      word_ = module_.scalar_of(element);
      word_size_ = module_[word_].bits / 8U;
      element_size_ = word_size_ * (module_[element].is_vector() ? module_[element].length : 1);
      return;
    }
    descend(at.parent);
    const ir::TypeId whole = t_.type_of(at.parent);
    Expr index(t_.b, at.value ? at.value : module_.u32(at.index));
    if (ir::is_bounds_note(module_, index)) {
      bound(index.with(ir::input(module_, index, ir::Role::index)), ir::input(module_, index, ir::Role::length));
      index = index.with(ir::input(module_, index, ir::Role::position));
    } else if (!index.known() && module_[whole].length != 0) {
      bound(index, module_.u32(module_[whole].length));
    }
    if (const auto known = index.known()) {
      offset_ += offset_in(whole, static_cast<uint64_t>(*known));
    } else {
      steps_.push_back({index.to(ir::uint_type), static_cast<uint32_t>(offset_in(whole, 1))});
      grain_ = std::gcd(grain_, steps_.back().stride);
    }
  }

  /// An access has one bounds note, which is that of the innermost index that is out of range.
  void bound(Expr index, ir::Value given_length) {
    const Expr length = index.with(given_length);
    if (!index_.id()) {
      index_ = index;
      length_ = length;
      return;
    }
    const bool is_wide = index.type().bits == 64 || index_.type().bits == 64 || length_.type().bits == 64;
    const ir::TypeId type = module_.integer(is_wide ? 64 : 32, false);
    const Expr fits = index < length.to(index.type_id());
    for (const auto& [outer, inner] : {std::pair{&index_, index}, std::pair{&length_, length}}) {
      const Expr otherwise = inner.to(type);
      *outer = choose(fits, outer->to(type), otherwise);
    }
  }

  uint64_t offset_in(ir::TypeId laid, uint64_t part) const {
    const ir::Type type = module_[laid];
    if (type.kind == ir::Kind::structure) return module_.declaration(laid).members[part].offset;
    return part * (type.is_vector() ? type.bits / 8U : type.stride);
  }

  /// In units of `unit` bytes, which divides every stride.
  Expr position(uint64_t offset, uint32_t unit) const {
    if (offset > INT32_MAX) module_.refuse("this index is out of range for its array");
    Expr sum(t_.b, module_.u32(static_cast<uint32_t>(offset / unit)));
    for (const Step& step : steps_) sum = sum + step.index * (step.stride / unit);
    return sum;
  }

  /// Where a byte lies in the word or element of `size` bytes that holds it.
  Expr within(uint64_t offset, uint32_t size) const {
    return grain_ % size == 0 ? array_.with(module_.u32(offset % size)) : position(offset, 1) % size;
  }

  Expr word_at(uint64_t offset) const {
    const Expr element =
        grain_ % element_size_ == 0 ? position(offset, element_size_) : position(offset, 1) / element_size_;
    const Expr pointer = array_[index_.id() ? ir::with_bounds_note(t_.b, element, index_, length_) : element.id()];
    if (module_[pointer.type().element].is_scalar()) return pointer;
    return pointer[(within(offset, element_size_) / word_size_).id()];
  }

  ir::TypeId bits_of_size(uint32_t size) const { return module_.integer(8 * size, false); }

  uint32_t size_of_number(ir::TypeId number, uint64_t offset) const {
    const uint32_t size = module_[number].bits / 8U;
    if ((offset | grain_) % (std::min)(size, word_size_) != 0) {
      module_.refuse("a shared or local array cannot be reinterpreted as a struct whose members are misaligned");
    }
    return size;
  }

  ir::Value read(ir::TypeId laid, uint64_t offset) {
    if (!module_[laid].is_scalar()) {
      ir::SmallList<ir::Value> parts;
      for (uint32_t i = 0; i < module_[laid].length; ++i) {
        parts.push_back(read(module_.part_type(laid, i), offset + offset_in(laid, i)));
      }
      return t_.b.construct(module_.plain(laid), parts);
    }
    const uint32_t size = size_of_number(laid, offset);
    if (size == word_size_) return word_at(offset).load().as(laid);
    if (size < word_size_) {
      if (!pending_.id() || grain_ % word_size_ != 0 || offset / word_size_ != last_offset_ / word_size_) {
        pending_ = word_at(offset).load().as(bits_of_size(word_size_));
      }
      last_offset_ = offset;
      return (pending_ >> (within(offset, word_size_) * 8)).to(bits_of_size(size)).as(laid);
    }
    Expr bits(t_.b, module_.zero(bits_of_size(size)));
    for (uint32_t i = 0; i < size; i += word_size_) {
      const Expr part = word_at(offset + i).load().as(bits_of_size(word_size_)).to(bits.type_id()) << (8 * i);
      bits = part | bits;
    }
    return bits.as(laid);
  }

  void write(ir::TypeId laid, uint64_t offset, Expr value) {
    if (!module_[laid].is_scalar()) {
      for (uint32_t i = 0; i < module_[laid].length; ++i) {
        write(module_.part_type(laid, i), offset + offset_in(laid, i), value[i]);
      }
      return;
    }
    const uint32_t size = size_of_number(laid, offset);
    if (grain_ % word_size_ != 0 || (pending_.id() ? offset != last_offset_ : offset % word_size_ != 0)) refuse_part();
    if (size == word_size_) return store(offset, value);
    const Expr bits = value.as(bits_of_size(size));
    if (size > word_size_) {
      for (uint32_t i = 0; i < size; i += word_size_) store(offset + i, (bits >> (8 * i)).to(bits_of_size(word_size_)));
      return;
    }
    const Expr part = bits.to(bits_of_size(word_size_)) << (8 * (offset % word_size_));
    pending_ = pending_.id() ? pending_ | part : part;
    last_offset_ = offset + size;
    if (last_offset_ % word_size_ == 0) store(offset, std::exchange(pending_, {}));
  }

  void store(uint64_t offset, Expr bits) const {
    const Expr word = bits.as(word_);
    word_at(offset).store(word);
  }

  /// Reading the word to write it back would undo what other invocations write to the rest of it.
  [[noreturn]] void refuse_part() const {
    module_.refuse({"this would write a part of a ", word_,
                    " in a shared or local array; declare the array with the narrower type, and reinterpret that"});
  }

  Trace& t_;
  ir::Module& module_;
  ir::TypeId type_, word_;
  Expr array_, index_, length_;
  uint32_t word_size_ = 0, element_size_ = 0;
  /// The place is `offset_` bytes and these steps into the array. `grain_` divides every stride.
  ir::Pool<Step> steps_;
  uint64_t offset_ = 0;
  uint32_t grain_ = 0;
  /// The word that narrower numbers are being taken from or put into, and how far they have come.
  Expr pending_;
  uint64_t last_offset_ = 0;
};

}  // namespace spvdsl::detail::dsl
