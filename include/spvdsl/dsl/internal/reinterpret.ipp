// A span as one of another type. Its whole array gets a second view, and a subspan becomes a window on that view.
#include <numeric>

#include "spvdsl/dsl/internal/overlay.hpp"
#include "spvdsl/dsl/internal/resources.hpp"
#include "spvdsl/dsl/memory.hpp"
#include "spvdsl/ir/build/debugging.hpp"
#include "spvdsl/ir/build/expr.hpp"

namespace spvdsl::detail::dsl {

class Reinterpretation {
 public:
  Reinterpretation(Trace& t, const TypeInfo& from, const TypeInfo& to)
      : t_(t),
        from_(from),
        to_(to),
        old_run_(to.size / std::gcd(from.size, to.size)),
        new_run_(from.size / std::gcd(from.size, to.size)) {}

  Handle of(const Handle& span) {
    const uint32_t given = t_.check(span);
    const bool is_window = t_.lvalues[given].kind == Lvalue::Kind::window;
    Lvalue window = is_window ? t_.lvalues[given] : Lvalue{.parent = given, .value = t_.module.u32(0)};
    const Lvalue root = t_.lvalues[t_.root(given)];
    const ir::Type pointer = root.kind == Lvalue::Kind::memory ? t_.module.type_of(root.pointer) : ir::Type{};
    if (pointer.is_address()) return at_address(root, window);
    if (pointer.storage == spv::StorageClassStorageBuffer) {
      if (t_.module[root.pointer].op() != spv::OpVariable) {
        t_.module.refuse("a buffer of a ResourceArray cannot be reinterpreted; use bitcast on its elements");
      }
      const Handle whole = another_view(t_, window.parent, to_, 0);
      return is_window ? moved_onto(whole, window) : whole;
    }
    // An overlay has no length of its own.
    if (!window.count) window.count = t_.read(length_of(span, false, t_.place()));
    return moved_onto(overlay_on(window.parent), window);
  }

 private:
  using Expr = ir::Expr;

  Handle overlay_on(uint32_t array) {
    if (t_.lvalues[array].kind == Lvalue::Kind::overlay) {
      array = t_.lvalues[array].parent;
    } else {
      const ir::Type element = t_.module[t_.module[t_.type_of(array)].element];
      const uint32_t bits = element.bits * (element.is_vector() ? element.length : 1);
      if (element.kind > ir::Kind::vector || element.of_bools() || element.bits < 8 || bits != 8 * from_.size) {
        t_.module.refuse("to be reinterpreted, a shared or local array must hold numbers or unpadded vectors");
      }
    }
    t_.read_overlay = [](Trace& t, uint32_t lvalue) { return OverlayAccess(t, lvalue).read(); };
    t_.write_overlay = [](Trace& t, uint32_t lvalue, ir::Value value) { OverlayAccess(t, lvalue).write(value); };
    const ir::TypeId type = t_.module.runtime_array(t_.host.laid(to_), to_.size);
    return t_.add({.kind = Lvalue::Kind::overlay, .parent = array, .index = type.index});
  }

  Handle moved_onto(const Handle& whole, const Lvalue& window) {
    Expr offset(t_.b, window.value);
    require_multiple(offset, old_run_, "the offset of a reinterpreted subspan");
    if (t_.module.header.indexing_64bit) offset = offset.to(t_.module.integer(64, false));
    offset = offset / old_run_;
    // An offset that is out of range must not wrap back into it.
    if (new_run_ > 1) offset = extended(GLSLstd450UMin, offset, (uint64_t{1} << (offset.type().bits - 1U)) / new_run_);
    return t_.add({.kind = Lvalue::Kind::window,
                   .parent = whole.lvalue,
                   .value = offset * new_run_,
                   .count = rescaled(window.count),
                   .reach = rescaled(window.reach)});
  }

  /// Any address will do that is aligned for the new type's numbers.
  Handle at_address(const Lvalue& root, const Lvalue& window) {
    const ir::TypeId u64 = t_.module.integer(64, false);
    const Expr start(t_.b, t_.b.bitcast(root.pointer, u64));
    const Expr address = start + Expr(t_.b, window.value).to(u64) * from_.size;
    if (alignment_of(to_) > alignment_of(from_)) {
      require_multiple(address, alignment_of(to_), "the address of a reinterpreted span");
    }
    const Arg count = Arg::traced(t_.variable(rescaled(window.count)), t_.place());
    const Handle made = array_at(t_.variable(address), to_, root.read_only, count);
    t_.lvalues[made.lvalue].reach = rescaled(window.reach);
    return made;
  }

  /// How many new elements fit in this many old ones, if a count is given.
  ir::Value rescaled(ir::Value given) const {
    if (!given) return {};
    const Expr count(t_.b, given);
    const Expr in_runs = count / old_run_ * new_run_;
    return new_run_ == 1 ? in_runs : in_runs + count % old_run_ * new_run_ / old_run_;
  }

  /// Whether the way that a number was computed shows it to be a multiple.
  bool is_multiple(ir::Value number, uint32_t factor, int depth = 4) const {
    if (const auto known = t_.module.known(number)) return static_cast<uint64_t>(*known) % factor == 0;
    const spv::Op op = t_.module[number].op();
    if (depth == 0 || (op != spv::OpIMul && op != spv::OpIAdd)) return factor == 1;
    const bool left = is_multiple(t_.module.operands(number).value(0), factor, depth - 1);
    const bool right = is_multiple(t_.module.operands(number).value(1), factor, depth - 1);
    return op == spv::OpIMul ? left || right : left && right;
  }

  void require_multiple(Expr number, uint32_t factor, const std::string& what) const {
    if (is_multiple(number, factor)) return;
    const std::string rule = ", and must be a multiple of " + std::to_string(factor);
    if (const auto known = number.known()) t_.module.refuse({what, " is ", *known, rule});
    when(number % factor > 0, [&] {
      ir::print(t_.b, ir::own::OpFailure, what + (number.type().bits == 64 ? " is %lu" : " is %u") + rule, {number});
    });
  }

  Trace& t_;
  const TypeInfo& from_;
  const TypeInfo& to_;
  /// The shortest runs of old and of new elements that have the same size.
  uint32_t old_run_, new_run_;
};

SPVDSL_INLINE Handle alias(const Handle& span, const TypeInfo& from, const TypeInfo& to, CallSite at) {
  return Reinterpretation(Trace::at(at, span), from, to).of(span);
}

}  // namespace spvdsl::detail::dsl
