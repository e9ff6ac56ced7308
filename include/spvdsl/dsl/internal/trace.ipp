#include "spvdsl/dsl/internal/trace.hpp"

#include <atomic>
#include <cstring>

#include "spvdsl/ir/build/tensors.hpp"

namespace spvdsl::detail::dsl {

inline std::atomic<uint64_t> traces_begun{0};

SPVDSL_INLINE std::string to_string(CallSite place) {
  return place.file != nullptr ? std::string(place.file) + ":" + std::to_string(place.line) : "an unknown place";
}

[[noreturn]] inline void refuse_size(const ir::Module& module, uint32_t limit, const char* what) {
  module.refuse({"the kernel passes the limit of ", limit, what,
                 "; a C++ loop unrolls, where for_ does not, and a Function is traced at each call"});
}

[[noreturn]] inline void refuse_use(const ir::Module& module, const Handle& handle, const char* why) {
  module.refuse({"the value made at ", to_string({handle.file, handle.line}), why});
}

SPVDSL_INLINE Trace::Trace(CallSite place)
    : id_(traces_begun.fetch_add(1, std::memory_order_relaxed) + 1), outer_(innermost_trace) {
  lvalues.reserve(256);
  objects.reserve(512);
  scopes.reserve(32);
  index_places.reserve(32);
  index_places.push_back({});
  scopes.push_back({});
  move_to(place);
  innermost_trace = this;
}

SPVDSL_INLINE Trace::~Trace() { innermost_trace = outer_; }

SPVDSL_INLINE void Trace::refuse_to_record(CallSite place, const Handle& used) {
  if (innermost_trace != nullptr) refuse_size(innermost_trace->module, max_operations, " traced operations");
  const std::string what =
      used.trace != 0 ? "the value made at " + to_string({used.file, used.line}) + " is used" : "a traced operation";
  throw ir::Refusal(what + " outside a kernel: this thread is tracing none", place.file ? place.file : "", place.line,
                    0);
}

// A line in a library header, such as in std::swap or push_back, is of no use to the user. What it records gets the
// user's latest line, which is nearly always the call.
SPVDSL_INLINE bool Trace::move_to_file(const char* name) {
  size_t i = 0;
  while (i < files_.size() && files_[i].name != name) ++i;
  if (i == files_.size()) {
    const bool is_library = std::strstr(name, "include/c++/") != nullptr || std::strstr(name, "spvdsl/dsl/") != nullptr;
    files_.push_back({name, is_library ? ir::Text{} : module.add_text(name)});
  }
  if (files_[i].text) module.place.file = files_[i].text;
  return static_cast<bool>(files_[i].text);
}

SPVDSL_INLINE Handle Trace::add(Lvalue lvalue, bool everywhere) {
  if (lvalues.size() == max_lvalues) refuse_size(module, max_lvalues, " traced values");
  lvalue.scope = everywhere ? 0 : scope_index;
  lvalue.declared = b.cursor;
  lvalues.push_back(lvalue);
  return handle(static_cast<uint32_t>(lvalues.size() - 1));
}

SPVDSL_INLINE Handle Trace::variable(ir::Value initial) {
  const auto index = static_cast<uint32_t>(lvalues.size());
  if (index == max_lvalues) refuse_size(module, max_lvalues, " traced values");
  *lvalues.extend(1) = {.scope = scope_index, .value = initial, .declared = b.cursor};
  return handle(index);
}

SPVDSL_INLINE void Trace::check_elsewhere(const Handle& handle) const {
  const auto refuse = [&](const char* why) { refuse_use(module, handle, why); };
  if (handle.trace != id_) refuse(" belongs to another kernel");
  const uint32_t home = lvalues[handle.lvalue].scope;
  if (!scopes[home].open)
    refuse(" is used after its body has ended; assign it to a variable declared outside the body");
  if (home != 0 && scopes[home].function != scope().function) {
    refuse(" is outside this function; pass it as an argument");
  }
  if (watch != nullptr && home == 0) used_everywhere.push_back(handle.lvalue);
}

SPVDSL_INLINE uint32_t Trace::root(uint32_t lvalue) const {
  while (lvalues[lvalue].kind > Lvalue::Kind::memory) lvalue = lvalues[lvalue].parent;
  return lvalue;
}

SPVDSL_INLINE bool Trace::is_overlaid(uint32_t lvalue) const {
  for (; read_overlay != nullptr && lvalues[lvalue].kind > Lvalue::Kind::memory; lvalue = lvalues[lvalue].parent) {
    if (lvalues[lvalue].kind == Lvalue::Kind::overlay) return true;
  }
  return false;
}

SPVDSL_INLINE ir::TypeId Trace::type_of(uint32_t lvalue) {
  const Lvalue at = lvalues[lvalue];
  switch (at.kind) {
    case Lvalue::Kind::variable: return at.value ? module.type_id(at.value) : module.type_of(at.pointer).element;
    case Lvalue::Kind::memory: return module.type_of(at.pointer).element;
    case Lvalue::Kind::part: return module.part_type(type_of(at.parent), at.value ? 0 : at.index);
    case Lvalue::Kind::swizzle: return module.vector(module.scalar_of(type_of(at.parent)), at.index);
    case Lvalue::Kind::window: return type_of(at.parent);
    case Lvalue::Kind::overlay: return {at.index};
    case Lvalue::Kind::tensor_element: break;
  }
  return module[type_of(at.parent)].element;
}

SPVDSL_INLINE bool Trace::keeps_initial_value(uint32_t lvalue) const {
  const Lvalue& at = lvalues[lvalue];
  if (at.kind == Lvalue::Kind::part) return !at.value && keeps_initial_value(at.parent);
  if (at.kind != Lvalue::Kind::variable || at.assigned || !at.value) return false;
  return at.read_only || scopes[at.scope].loop_depth == scope().loop_depth;
}

SPVDSL_INLINE ir::Value Trace::initial_value(uint32_t lvalue) {
  const Lvalue& at = lvalues[lvalue];
  return at.kind == Lvalue::Kind::variable ? at.value : b.extract(initial_value(at.parent), at.index);
}

inline ir::SmallList<uint32_t> components_of(const Lvalue& swizzle) {
  ir::SmallList<uint32_t> components;
  for (uint32_t i = 0; i < swizzle.index; ++i) components.push_back(swizzle.components[i]);
  return components;
}

SPVDSL_INLINE ir::Value Trace::load(uint32_t variable) {
  Lvalue& at = lvalues[variable];
  const ScopeState& loaded_in = scopes[at.index];
  if (at.count.index > first_shared_load && loaded_in.open && loaded_in.loop_depth == scope().loop_depth)
    return at.count;
  at.index = scope_index;
  return at.count = b.load(address(variable));
}

SPVDSL_INLINE ir::Value Trace::read_any(uint32_t lvalue) {
  if (keeps_initial_value(lvalue)) return initial_value(lvalue);
  if (lvalues[lvalue].kind == Lvalue::Kind::variable) return load(lvalue);
  const Lvalue at = lvalues[lvalue];
  if (at.kind == Lvalue::Kind::swizzle) return b.swizzle(read(at.parent), components_of(at));
  if (at.kind == Lvalue::Kind::tensor_element) return ir::read_tensor(b, type_of(lvalue), read(at.parent), at.value);
  return is_overlaid(lvalue) ? read_overlay(*this, lvalue) : b.load(address(lvalue));
}

SPVDSL_INLINE void Trace::note_write(uint32_t lvalue) {
  Lvalue& whole = lvalues[root(lvalue)];
  if (whole.read_only) module.refuse("a uniform, a specialisation constant or a constant table cannot be assigned");
  if (whole.frozen) module.refuse("this variable has served as a size inside a loop, so it cannot be assigned");
  if (watch != nullptr) assigned_lvalues.push_back(root(lvalue));
  whole.assigned = true;
  whole.count = {};
  if (whole.kind == Lvalue::Kind::memory) ++writes;
}

SPVDSL_INLINE void Trace::write(uint32_t lvalue, ir::Value value) {
  note_write(lvalue);
  const Lvalue at = lvalues[lvalue];
  if (at.kind == Lvalue::Kind::tensor_element) return ir::write_tensor(b, read(at.parent), at.value, value);
  if (at.kind != Lvalue::Kind::swizzle) {
    return is_overlaid(lvalue) ? write_overlay(*this, lvalue, value) : b.store(address(lvalue), value);
  }
  uint32_t seen = 0;
  for (const uint32_t component : components_of(at)) {
    if ((seen >> component & 1) != 0) module.refuse("a swizzle that repeats a component cannot be assigned");
    seen |= 1U << component;
  }
  if (!is_overlaid(lvalue)) return b.store_components(address(at.parent), components_of(at), value);
  for (uint32_t i = 0; i < at.index; ++i) {
    const Handle part = add({.kind = Lvalue::Kind::part, .parent = at.parent, .index = at.components[i]});
    write(part.lvalue, b.extract(value, i));
  }
}

SPVDSL_INLINE ir::Value Trace::declare(uint32_t variable) {
  Lvalue& at = lvalues[variable];
  b.cursor = at.declared;
  at.pointer = b.variable(module.type_id(at.value), at.value);
  b.cursor = b.end_of(scope().region);
  return at.pointer;
}

SPVDSL_INLINE ir::Value Trace::address(uint32_t lvalue) {
  const Lvalue at = lvalues[lvalue];
  if (at.kind == Lvalue::Kind::part) {
    const ir::Value whole = address(at.parent);
    if (!at.value) return b.access(whole, at.index);
    const ir::Value element = b.access(whole, at.value);
    if (at.index != 0) module.details(element).place = index_places[at.index];
    return element;
  }
  if (at.kind == Lvalue::Kind::overlay) {
    module.refuse("a reinterpreted shared or local array takes no atomics and no cooperative loads or stores");
  }
  if (at.kind > Lvalue::Kind::memory) module.refuse("a swizzle or a tensor's element has no address");
  return at.pointer ? at.pointer : declare(lvalue);
}

SPVDSL_INLINE ir::Value Trace::value(const Arg& operand) {
  if (operand.is_traced()) return read(check(operand));
  if (operand.source == Arg::Source::bytes) return host.constant(*operand.type, operand.bytes);
  return host.number(operand, host.plain(*operand.type));
}

SPVDSL_INLINE ir::Value Trace::value(const Arg& operand, ir::TypeId type) {
  const bool made_of_scalars = module[type].scalar_kind != ir::Kind::none;
  const bool is_number = operand.source > Arg::Source::bytes;
  const ir::Value given = is_number && made_of_scalars ? host.number(operand, module.scalar_of(type)) : value(operand);
  const ir::TypeId has = module.type_id(given);
  if (has == type) return given;
  if (made_of_scalars && has == module.scalar_of(type)) return b.splat(type, given);
  module.refuse({"types disagree: ", has, " is given where ", type, " is needed"});
}

SPVDSL_INLINE ir::Value Trace::index(const Arg& operand) {
  const ir::Value given = value(operand);
  const ir::Type type = module.type_of(given);
  if (type.bits == 32 && !type.is_signed) return given;
  return b.convert(given, type.bits == 64 ? module.integer(64, false) : ir::uint_type);
}

SPVDSL_INLINE ir::Value Trace::narrow_index(const Arg& operand) {
  const ir::Value given = value(operand);
  if (module.type_of(given).bits == 64) {
    const auto known = module.known(given);
    if (!known || *known < INT32_MIN || *known > UINT32_MAX)
      module.refuse("this number has at most 32 bits; convert it");
  }
  return b.convert(given, ir::uint_type);
}

SPVDSL_INLINE ir::Value Trace::add_indices(ir::Value first, ir::Value second) {
  const ir::TypeId wider = module.type_id(module.type_of(first).bits == 64 ? first : second);
  const ir::Value left = b.convert(first, wider);
  return b.binary(ir::Binary::add, left, b.convert(second, wider));
}

SPVDSL_INLINE ir::Value Trace::static_value(const Arg& operand, const char* role) {
  ir::Value given;
  if (operand.is_traced()) {
    const uint32_t lvalue = check(operand);
    Lvalue& at = lvalues[lvalue];
    if (at.kind == Lvalue::Kind::variable && !at.assigned && at.value) {
      at.frozen = at.frozen || !keeps_initial_value(lvalue);
      given = at.value;
    }
  }
  if (!given) given = value(operand);
  if (!module.is_static(given)) module.refuse({role, " must be a host number, a Spec, or an expression of those"});
  return given;
}

SPVDSL_INLINE ir::Value Trace::extent(const Arg& operand) {
  const ir::Value given = static_value(operand, "a size");
  if (const auto number = module.known(given); number && (*number < 1 || *number > max_extent)) {
    module.refuse({"the size ", *number, " is not between 1 and ", max_extent});
  }
  return b.convert(given, ir::uint_type);
}

SPVDSL_INLINE ir::TypeId Trace::shaped(const TypeInfo& type, Args extents) {
  ir::SmallList<ir::Value> values;
  for (const Arg& each : extents) values.push_back(extent(each));
  return host.plain(type, values);
}

SPVDSL_INLINE uint32_t Trace::enter(ir::RegionId region, ir::RegionId loop, ir::FunctionId function) {
  ScopeState inner = scope();
  if (++inner.depth > max_nesting) {
    module.refuse({"bodies nest deeper than the limit of ", max_nesting,
                   "; a C++ function that recurses under if_ never ends, since every body is traced"});
  }
  if (function) inner = {.function = function, .depth = inner.depth};
  if (loop) {
    inner.loop = loop;
    ++inner.loop_depth;
  }
  inner.region = region;
  inner.outer = scope_index;
  scopes.push_back(inner);
  b.cursor = b.end_of(region);
  return scope_index = static_cast<uint32_t>(scopes.size() - 1);
}

SPVDSL_INLINE void Trace::leave() {
  scopes[scope_index].open = false;
  scope_index = scope().outer;
  b.cursor = scope_index != 0 ? b.end_of(scope().region) : ir::Cursor{};
}

SPVDSL_INLINE void Trace::abandon(uint32_t scope) noexcept {
  if (scopes[scope].open && spoiled.file == nullptr) spoiled = place_;
  while (scopes[scope].open) leave();
}

SPVDSL_INLINE void Trace::drop_run(ModuleMark begun) {
  std::erase_if(module.globals, [&](ir::Value id) { return id.index >= begun.values && is_shared_array(module, id); });
  while (!functions.empty() && functions.back().begun.regions >= begun.regions) {
    module.edit(module[functions.back().function].body) = {};
    functions.pop_back();
  }
}

SPVDSL_INLINE void* Trace::allocate(size_t size) {
  if (size > chunk_free_) {
    chunk_free_ = size + 4096;
    chunks_.emplace_back(new std::byte[chunk_free_]);
  }
  chunk_free_ -= size;
  return chunks_.back().get() + chunk_free_;
}

SPVDSL_INLINE const Declared* Trace::find_declared(Declared::Kind kind, uint32_t key) const {
  for (const Declared& each : declared) {
    if (each.kind == kind && each.key == key) return &each;
  }
  return nullptr;
}

SPVDSL_INLINE const Product* Trace::find_product(ir::Value result) const {
  for (size_t i = products.size(); i > 0 && products[i - 1].result.index >= result.index; --i) {
    if (products[i - 1].result == result) return &products[i - 1];
  }
  return nullptr;
}

}  // namespace spvdsl::detail::dsl
