// What names stand for. A name leads straight to its innermost symbol, and each symbol to the one it hides.
#pragma once

#include <optional>
#include <vector>

#include "language/keywords.hpp"

namespace spvdsl::glsl::detail {

using SymbolId = ir::Handle<struct SymbolTag>;
/// A number that a declaration needs and later text decides: see DeferredNumbers.
using DeferredId = ir::Handle<struct DeferredTag>;

inline constexpr uint32_t no_member = ~0U;

/// `sampler` and `samplerShadow` are one type in SPIR-V, and differ only in the overload that they choose.
enum class SamplerKind : uint8_t { unknown, plain, shadow };

struct Symbol {
  enum class Kind : uint8_t { variable, value, type, functions, block_name };

  Kind kind = Kind::variable;
  Name name = Name::none;
  Location at = Location::none;  ///< None for a built-in.
  ir::TypeId type{};
  /// A variable's pointer, or a value itself.
  ir::Value id{};
  Storage storage = Storage::none;
  Precision precision = Precision::none;
  bool non_uniform = false;
  bool used = false;
  SamplerKind sampler = SamplerKind::unknown;
  /// Memory qualifiers for what a buffer reference in this variable points to.
  uint16_t access = 0;
  /// For a member of a block without an instance name; `id` is then the block.
  uint32_t member = no_member;
  /// Of `functions`: the latest overload.
  uint32_t overload = 0;
  /// Of an array whose size follows from its use, or a reference type that is not yet defined.
  DeferredId deferred_id{};
  uint32_t depth = 0;
  SymbolId hidden{};
  /// Of a constant, as in Expr.
  std::optional<double> unrounded{};
  /// A built-in whose value is worked out from the input `id` at each use.
  bool is_derived = false;
  /// Of a view of a descriptor heap: see parse_heap_offset.
  ir::Value heap_offset{};
};

class Symbols {
 public:
  explicit Symbols(uint32_t name_count) : innermost_(name_count) {
    all_.reserve(128);
    all_.emplace_back();
  }

  SymbolId find(Name name) const { return innermost_[index_of(name)]; }
  /// The reference lasts until the next symbol is added.
  Symbol& operator[](SymbolId id) { return all_[id.index]; }
  uint32_t depth() const { return depth_; }
  bool at_global_scope() const { return depth_ == 0; }

  SymbolId add(Symbol symbol) {
    symbol.depth = depth_;
    if (depth_ > 0) scoped_.push_back(symbol.name);
    return bind(symbol);
  }
  /// Adds to the global scope, from any depth, a symbol whose name stands for nothing yet.
  SymbolId add_builtin(const Symbol& symbol) { return bind(symbol); }

  void enter() { ++depth_; }
  void leave() {
    while (!scoped_.empty() && (*this)[find(scoped_.back())].depth == depth_) {
      innermost_[index_of(scoped_.back())] = (*this)[find(scoped_.back())].hidden;
      scoped_.pop_back();
    }
    --depth_;
  }

 private:
  SymbolId bind(Symbol symbol) {
    symbol.hidden = find(symbol.name);
    all_.push_back(symbol);
    return innermost_[index_of(symbol.name)] = {static_cast<uint32_t>(all_.size() - 1)};
  }

  ir::Pool<SymbolId> innermost_;
  std::vector<Symbol> all_;
  ir::Pool<Name> scoped_;
  uint32_t depth_ = 0;
};

struct Field {
  Name name;
  Location at;
  ir::TypeId type;  ///< Without layout.
  Precision precision = Precision::none;
  DeferredId deferred_id{};
};

/// A struct or a block, as the source declared it.
struct Record {
  std::vector<Field> fields;
  /// The members at every depth, and the scalars: both are bounded.
  uint64_t member_count = 0;
  uint64_t scalar_count = 0;
  bool is_block = false;
  bool has_precise_member = false;
  /// Positions in `fields` in the order of their names; empty for a short list.
  std::vector<uint32_t> by_name{};
};

struct Parameter {
  Name name = Name::none;
  Location at = Location::none;
  ir::TypeId type{};
  Storage direction = Storage::in;
  Precision precision = Precision::none;
  bool is_const = false;
  uint16_t access = 0;
  uint16_t traits = 0;
  SamplerKind sampler = SamplerKind::unknown;
};

struct UserFunction {
  struct CallSite {
    uint32_t callee;
    Location at;
  };

  Name name = Name::none;
  Location at = Location::none;
  ir::TypeId result{};
  Precision precision = Precision::none;
  ir::SmallList<Parameter, 4> parameters{};
  ir::FunctionId id{};
  bool defined = false;
  bool precise = false;
  /// SPIR-V's function control mask.
  uint32_t control = 0;
  /// Functions count from 1; 0 ends the list.
  uint32_t previous_overload = 0;
  /// Which of the shader's spirv_instruction declarations this is, from 1.
  uint32_t instruction = 0;
  std::vector<CallSite> calls{};
};

}  // namespace spvdsl::glsl::detail
