// Integers one component at a time, and sums of them. Two spellings of one number become the same term or sum.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "spvdsl/analysis/sources.hpp"
#include "spvdsl/ir/core/regions.hpp"

namespace spvdsl::detail::analysis {

struct Term {
  /// An Input variable stands for each load of it.
  ir::Value value{};
  uint32_t component = 0;

  friend bool operator==(Term, Term) = default;
};

/// A constant plus multiples of terms. It wraps as the device's integers do, so regrouping it is exact.
struct Sum {
  struct Part {
    Term term;
    int64_t factor;
  };
  std::vector<Part> parts{};
  uint64_t constant = 0;
  /// Some term was both added and subtracted.
  bool has_cancelled = false;

  int64_t factor_of(Term term) const {
    const auto found = std::ranges::find(parts, term, &Part::term);
    return found != parts.end() ? found->factor : 0;
  }

  void add(Term term, uint64_t factor) {
    auto found = std::ranges::find(parts, term, &Part::term);
    if (found == parts.end()) found = parts.insert(found, {term, 0});
    has_cancelled |= found->factor != 0 && (found->factor < 0) != (static_cast<int64_t>(factor) < 0);
    found->factor = static_cast<int64_t>(static_cast<uint64_t>(found->factor) + factor);
    if (found->factor == 0) parts.erase(found);
  }

  void add(const Sum& other, uint64_t factor) {
    constant += other.constant * factor;
    for (const Part& part : other.parts) add(part.term, static_cast<uint64_t>(part.factor) * factor);
  }
};

class Terms {
  using Role = ir::Role;

 public:
  /// With `sources`, it also looks through a phi that has only one. The term may then lie where code cannot use it.
  explicit Terms(const ir::Module& module, const Sources* sources = nullptr) : module_(module), sources_(sources) {}

  /// Looks through copies, changes of sign, and the making and taking apart of vectors.
  Term of(ir::Value value, uint32_t component = 0) const {
    Term term{value, module_.type_of(value).is_scalar() ? 0 : component};
    while (const std::optional<Term> same = spelled_otherwise(term)) {
      term = {same->value, module_.type_of(same->value).is_scalar() ? 0 : same->component};
    }
    return term;
  }

  Term operand(Term term, Role role) const { return of(ir::input(module_, term.value, role), term.component); }
  Term argument(Term term, uint32_t i) const {
    return of(ir::operands_from(module_, term.value, Role::arguments).value(i), term.component);
  }

  /// OpNop where a device may keep fewer bits than the type has.
  spv::Op op_of(Term term) const {
    return (module_[term.value].marks & ir::mark_relaxed) != 0 ? spv::OpNop
                                                               : ir::operation_of(module_, term.value).op();
  }

  unsigned bits_of(Term term) const {
    const ir::Type type = module_.type_of(term.value);
    return type.of_bools() ? 1 : type.kind == ir::Kind::pointer ? 32 : type.bits;
  }

  /// Read as signed.
  std::optional<int64_t> known(Term term) const {
    if (op_of(term) == spv::OpConstantNull) return 0;
    if (op_of(term) != spv::OpConstant) return std::nullopt;
    const uint64_t sign = uint64_t{1} << (bits_of(term) - 1);
    return static_cast<int64_t>((module_.bits_of(term.value) ^ sign) - sign);
  }

  Sum sum_of(Term term) const {
    Sum sum;
    unsigned steps_left = 64;
    expand(term, 1, sum, steps_left);
    return sum;
  }

  /// Whether it is the first phi of a loop's body, or one after it. It needs the sources.
  bool is_carried(ir::Value value) const {
    return ir::is_phi(module_, value) && !sources_->of(value).empty() &&
           module_[sources_->of(value)[0].passed_by].op() == spv::OpLoopMerge;
  }

 private:
  std::optional<Term> component_among(ir::OperandView parts, uint32_t n) const {
    for (const ir::Operand part : parts) {
      if (!part.is_value()) break;
      const ir::Type type = module_.type_of(part.value());
      const uint32_t length = type.is_scalar() ? 1 : type.length;
      if (length == 0) break;
      if (n < length) return Term{part.value(), n};
      n -= length;
    }
    return std::nullopt;
  }

  std::optional<Term> input_loaded_by(Term term) const {
    const ir::Value pointer = ir::input(module_, term.value, Role::pointer);
    if (module_.type_of(pointer).storage != spv::StorageClassInput || bits_of(term) != 32) return std::nullopt;
    if (module_[pointer].op() == spv::OpVariable) return Term{pointer, term.component};
    const ir::Value vector = ir::input(module_, pointer, Role::pointer);
    const std::optional<int64_t> index = module_.known(ir::input(module_, pointer, Role::index));
    if (!index || module_[vector].op() != spv::OpVariable) return std::nullopt;
    return Term{vector, static_cast<uint32_t>(*index)};
  }

  std::optional<Term> spelled_otherwise(Term term) const {
    const auto [value, component] = term;
    const auto input = [&](Role role) { return ir::input(module_, term.value, role); };
    const ir::Type type = module_.type_of(value);
    if (!type.is_scalar() && !type.is_vector()) return std::nullopt;
    switch (op_of(term)) {
      case spv::OpLoad: return input_loaded_by(term);
      case spv::OpBitcast:
        if (!module_.type_of(input(Role::x)).of_integers() || module_.type_of(input(Role::x)).bits != type.bits) break;
        [[fallthrough]];
      case spv::OpCopyObject:
      case spv::OpExpectKHR:
      case spv::OpCompositeConstructReplicateEXT: return Term{input(Role::x), component};
      case spv::OpCompositeConstruct: return component_among(module_.operands(value), component);
      case spv::OpVectorShuffle:
        return component_among(module_.operands(value),
                               ir::operands_from(module_, value, Role::components)[component].word);
      case spv::OpCompositeInsert:
        if (ir::operand(module_, value, Role::part_index).word == component) return Term{input(Role::part)};
        return Term{input(Role::whole), component};
      case spv::OpCompositeExtract:
        if (!module_.type_of(input(Role::composite)).is_vector()) break;
        return Term{input(Role::composite), ir::operand(module_, value, Role::index).word};
      case spv::OpPhi:
        if (sources_ == nullptr || sources_->of(value).size() != 1 || is_carried(value)) break;
        return Term{sources_->of(value)[0].value, component};
      default: break;
    }
    return std::nullopt;
  }

  void expand(Term term, uint64_t factor, Sum& sum, unsigned& steps_left) const {
    if (const std::optional<int64_t> number = known(term)) {
      sum.constant += factor * static_cast<uint64_t>(*number);
      return;
    }
    const auto part = [&](Role role, uint64_t scale) { expand(operand(term, role), factor * scale, sum, steps_left); };
    const spv::Op op = steps_left == 0 ? spv::OpNop : op_of(term);
    if (steps_left != 0) --steps_left;
    if (op == spv::OpSNegate) return part(Role::x, UINT64_MAX);
    if (op == spv::OpIAdd || op == spv::OpISub) {
      part(Role::x, 1);
      return part(Role::y, op == spv::OpIAdd ? 1 : UINT64_MAX);
    }
    if (op == spv::OpIMul) {
      if (const auto y = known(operand(term, Role::y))) return part(Role::x, static_cast<uint64_t>(*y));
      if (const auto x = known(operand(term, Role::x))) return part(Role::y, static_cast<uint64_t>(*x));
    }
    if (op == spv::OpShiftLeftLogical) {
      const int64_t count = known(operand(term, Role::y)).value_or(-1);
      if (count >= 0 && count < bits_of(term)) return part(Role::x, uint64_t{1} << static_cast<unsigned>(count));
    }
    sum.add(term, factor);
  }

  const ir::Module& module_;
  const Sources* sources_;
};

}  // namespace spvdsl::detail::analysis
