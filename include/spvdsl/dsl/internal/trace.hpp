// The state of one kernel while it is traced: a builder, and the lvalues that handles name.
//
// Every result is a variable to the user, but most need none in the IR: reading one simply gives its initial value. The
// IR gets a variable, at the point of declaration, only when it is assigned, indexed at run time, or read in a deeper
// loop (where a store that is not yet traced may reach the read). Reads share one load until a store comes between
// them.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "spvdsl/dsl/internal/closure.hpp"
#include "spvdsl/dsl/internal/host_data.hpp"
#include "spvdsl/dsl/internal/same_code.hpp"
#include "spvdsl/ir/build/cooperative.hpp"
#include "spvdsl/passes/safety/guard_arms.hpp"

namespace spvdsl::detail::dsl {

inline constexpr uint32_t max_nesting = 250;
/// SPIR-V's limit on ids is twice this.
inline constexpr uint32_t max_operations = 1U << 21;
/// This is larger, since copies and components add lvalues without adding operations.
inline constexpr uint32_t max_lvalues = 2 * max_operations;
/// The most elements in a shared or local array, a vector or a matrix.
inline constexpr uint32_t max_extent = 1U << 24;

struct Lvalue {
  enum class Kind : uint8_t {
    variable,        // `value` is its initial value, if known, and `pointer` is made when first needed. `count` is its
                     // latest load, if no store has followed, and `index` the scope of that load.
    memory,          // What `pointer` points to.
    part,            // Of `parent`: at `index`, or at `value`, which was written at `index_places[index]`, or in a
                     // caller if that is 0.
    swizzle,         // Of `parent`: `index` components.
    window,          // On the array `parent`: `count` elements from `value` on, of which `reach` lie in the window
                     // that it was cut from, if any.
    overlay,         // The shared or local array `parent`, as an array whose laid type is `index`.
    tensor_element,  // Of the tensor `parent`, at the coordinates `value`.
  };

  Kind kind = Kind::variable;
  bool read_only = false;
  bool assigned = false;
  /// Its initial value was used as part of a type inside a loop. A store that could reach that use is refused.
  bool frozen = false;
  uint8_t components[4] = {};
  /// The scope that it belongs to; 0 if it is visible everywhere.
  uint32_t scope = 0;
  uint32_t parent = 0;
  uint32_t index = 0;
  ir::Value value{}, pointer{}, count{}, reach{};
  ir::Cursor declared{};
};

/// One run of a body.
struct ScopeState {
  ir::RegionId region{};
  /// The body of the innermost loop.
  ir::RegionId loop{};
  ir::FunctionId function{};
  uint32_t loop_depth = 0;
  uint32_t depth = 0;
  uint32_t outer = 0;
  bool open = true;
};

/// The operands of a product, kept in case an addition follows.
struct Product {
  ir::Value result{}, left{}, right{};
  ir::Weights weights{};
  ir::Value interpretation{}, rows{}, columns{};
  uint32_t writes = 0;
};

/// A resource or constant that is declared once however often it is asked for.
struct Declared {
  enum class Kind : uint8_t { buffer, spec_constant, table };
  Kind kind;
  /// The binding, the id or the initial value.
  uint32_t key;
  ir::Value global;
  uint32_t lvalue;
};

/// One version of a Function. It has another for each call at which its body records something else.
struct TracedFunction {
  std::shared_ptr<const void> identity;
  ModuleMark begun;
  /// None while its body is being traced.
  ir::FunctionId function;
};

class BodyWatch;
class Trace;
inline thread_local Trace* innermost_trace = nullptr;

class Trace {
 public:
  /// It is this thread's current trace for as long as it lives.
  SPVDSL_INLINE explicit Trace(CallSite place);
  SPVDSL_INLINE ~Trace();
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;

  static Trace* current() { return innermost_trace; }
  /// The current trace, recording for this place. Throws if there is none, naming where `used` was made.
  static Trace& at(CallSite place, const Handle& used = {}) {
    Trace* const trace = innermost_trace;
    if (trace == nullptr || trace->module.value_count() > max_operations) refuse_to_record(place, used);
    trace->move_to(place);
    return *trace;
  }
  static Trace& at(const Arg& operand) { return at(operand.at, operand.handle); }
  void move_to(CallSite place) {
    if (place.file == nullptr || (place.file != place_.file && !move_to_file(place.file))) return;
    module.place.line = place.line;
    place_ = place;
  }
  CallSite place() const { return place_; }

  // Lvalues.
  /// Adds an lvalue to the current scope, or to the one that is visible everywhere.
  SPVDSL_INLINE Handle add(Lvalue lvalue, bool everywhere = false);
  SPVDSL_INLINE Handle variable(ir::Value initial);
  Handle handle(uint32_t lvalue) const { return {id_, lvalue, place_.line, place_.file}; }
  /// Refuses a handle that may not be used here.
  uint32_t check(const Handle& handle) const { return check(handle, reinterpret_cast<uintptr_t>(&handle)); }
  uint32_t check(const Arg& traced) const { return check(traced.handle, static_cast<uintptr_t>(traced.whole)); }
  bool owns(const Handle& handle) const { return handle.trace == id_; }
  SPVDSL_INLINE ir::TypeId type_of(uint32_t lvalue);
  ir::Value read(uint32_t lvalue) {
    // Most reads are of a result that was just made.
    const Lvalue& at = lvalues[lvalue];
    const bool is_fresh = at.kind == Lvalue::Kind::variable && at.scope == scope_index && !at.assigned && at.value;
    return is_fresh ? at.value : read_any(lvalue);
  }
  ir::Value read(const Handle& handle) { return read(check(handle)); }
  SPVDSL_INLINE void write(uint32_t lvalue, ir::Value value);
  SPVDSL_INLINE ir::Value address(uint32_t lvalue);
  /// Says that an lvalue may change here, and refuses if it cannot.
  SPVDSL_INLINE void note_write(uint32_t lvalue);
  /// The variable or memory that an lvalue is a part of.
  SPVDSL_INLINE uint32_t root(uint32_t lvalue) const;
  /// Whether it is an overlay, or a part of one.
  SPVDSL_INLINE bool is_overlaid(uint32_t lvalue) const;

  // Operands.
  SPVDSL_INLINE ir::Value value(const Arg& operand);
  /// Broadcasts a scalar, and refuses any other difference in type.
  SPVDSL_INLINE ir::Value value(const Arg& operand, ir::TypeId type);
  /// As a uint of 32 or 64 bits.
  SPVDSL_INLINE ir::Value index(const Arg& operand);
  /// As a uint of 32 bits, so a negative number wraps. Refuses a 64-bit operand, unless it is a constant that fits.
  SPVDSL_INLINE ir::Value narrow_index(const Arg& operand);
  SPVDSL_INLINE ir::Value add_indices(ir::Value first, ir::Value second);
  /// A constant or a specialisation constant. `role` names it in the refusal.
  SPVDSL_INLINE ir::Value static_value(const Arg& operand, const char* role);
  /// A positive uint that is a constant or a specialisation constant.
  SPVDSL_INLINE ir::Value extent(const Arg& operand);
  SPVDSL_INLINE ir::TypeId shaped(const TypeInfo& type, Args extents);

  // Scopes.
  /// Records into a region until leave(). `loop` and `function` are given where they begin.
  SPVDSL_INLINE uint32_t enter(ir::RegionId region, ir::RegionId loop = {}, ir::FunctionId function = {});
  SPVDSL_INLINE void leave();
  /// Leaves a scope that an exception cut short. The trace is then incomplete, and ends in an error.
  SPVDSL_INLINE void abandon(uint32_t scope) noexcept;
  template <class Run>
  void inside(ir::RegionId region, Run&& run, ir::RegionId loop = {}, ir::FunctionId function = {}) {
    const uint32_t entered = enter(region, loop, function);
    struct Guard {
      Trace& trace;
      uint32_t scope;
      ~Guard() { trace.abandon(scope); }
    } guard{*this, entered};
    run();
    leave();
  }
  /// Takes back the shared arrays and functions of a run of a body that proved the same as an earlier run.
  SPVDSL_INLINE void drop_run(ModuleMark begun);
  const ScopeState& scope() const { return scopes[scope_index]; }

  SPVDSL_INLINE void* allocate(size_t size);
  SPVDSL_INLINE const Declared* find_declared(Declared::Kind kind, uint32_t key) const;
  /// The operands of `result`, if it is the unchanged result of a product. Otherwise null.
  SPVDSL_INLINE const Product* find_product(ir::Value result) const;

  ir::Module module;
  ir::Builder b{module};
  HostData host{b};
  ir::Pool<Lvalue> lvalues;
  ir::Pool<ir::Place> index_places;
  ir::Pool<ScopeState> scopes;
  uint32_t scope_index = 0;
  ir::Pool<Declared> declared;
  std::vector<TracedFunction> functions;
  /// In the order of their results.
  ir::Pool<Product> products;
  /// Counts the operations that may have written to a buffer.
  uint32_t writes = 0;
  /// Loads with a lower index may have been moved into a branch, so later reads must not reuse them.
  uint32_t first_shared_load = 0;
  bool retrace_loops = true;
  ir::Pool<passes::ArmMark> arm_marks;
  // Each is set by the construct that needs it, so that a program without that construct does not compile its code.
  void (*guard_arms)(Trace&) = nullptr;
  void (*refuse_endless_loops)(ir::Module&) = nullptr;
  ir::Value (*read_overlay)(Trace&, uint32_t lvalue) = nullptr;
  void (*write_overlay)(Trace&, uint32_t lvalue, ir::Value) = nullptr;
  /// Runs on the finished trace. Gradients set it, so that other kernels need not include their passes.
  void (*finish)(ir::Module&) = nullptr;
  // For host_changes.hpp.
  /// The address of the traced object behind each use.
  mutable ir::Pool<uintptr_t> objects;
  Closure kernel_closure;
  bool has_suspect_body = false;
  /// Null but in a run that only checks. There each request for a table, a Spec or a view of a buffer makes a new
  /// lvalue, so that later code is the same whether or not an earlier request was skipped.
  BodyWatch* watch = nullptr;
  /// Only such a run lists these: the variables and memory that were assigned, and the lvalues that were used of those
  /// that are visible everywhere.
  std::vector<uint32_t> assigned_lvalues;
  mutable std::vector<uint32_t> used_everywhere;
  /// Where an exception left a body; the file is null if none did.
  CallSite spoiled{};

 private:
  struct File {
    const char* name;
    /// None for a header of the standard library, or of ours.
    ir::Text text;
  };

  uint32_t check(const Handle& handle, uintptr_t object) const {
    objects.push_back(object);
    if (handle.trace != id_ || lvalues[handle.lvalue].scope != scope_index) check_elsewhere(handle);
    return handle.lvalue;
  }
  [[noreturn]] static SPVDSL_INLINE void refuse_to_record(CallSite place, const Handle& used);
  SPVDSL_INLINE bool move_to_file(const char* name);
  SPVDSL_INLINE void check_elsewhere(const Handle& handle) const;
  SPVDSL_INLINE ir::Value read_any(uint32_t lvalue);
  SPVDSL_INLINE bool keeps_initial_value(uint32_t lvalue) const;
  SPVDSL_INLINE ir::Value initial_value(uint32_t lvalue);
  SPVDSL_INLINE ir::Value declare(uint32_t variable);
  SPVDSL_INLINE ir::Value load(uint32_t variable);

  uint64_t id_;
  Trace* outer_;
  CallSite place_{};
  ir::Pool<File> files_;
  std::vector<std::unique_ptr<std::byte[]>> chunks_;
  size_t chunk_free_ = 0;
};

SPVDSL_INLINE std::string to_string(CallSite place);

}  // namespace spvdsl::detail::dsl

#ifndef SPVDSL_COMPILED
#include "spvdsl/dsl/internal/trace.ipp"
#endif
