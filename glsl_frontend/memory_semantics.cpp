// Which scopes and memory semantics an atomic or a barrier may be given, and which types have atomics.
#include "families.hpp"

namespace spvdsl::glsl::detail {
namespace {

constexpr uint32_t acquire = spv::MemorySemanticsAcquireMask;
constexpr uint32_t release = spv::MemorySemanticsReleaseMask;
constexpr uint32_t both_ways = spv::MemorySemanticsAcquireReleaseMask;
constexpr uint32_t orders = acquire | release | both_ways;
constexpr uint32_t make_available = spv::MemorySemanticsMakeAvailableMask;
constexpr uint32_t make_visible = spv::MemorySemanticsMakeVisibleMask;
constexpr uint32_t is_volatile = spv::MemorySemanticsVolatileMask;
constexpr uint32_t storage_classes = uint32_t{spv::MemorySemanticsUniformMemoryMask} |
                                     spv::MemorySemanticsWorkgroupMemoryMask | spv::MemorySemanticsImageMemoryMask |
                                     spv::MemorySemanticsOutputMemoryMask;

struct Semantics {
  uint32_t storage, flags;
  bool has(uint32_t bits) const { return (flags & bits) != 0; }
};

/// Null if there is none.
const char* fault_in(spv::Op op, Semantics given) {
  const bool is_barrier = op == spv::OpControlBarrier || op == spv::OpMemoryBarrier;
  if ((given.storage & ~storage_classes) != 0) return "takes only gl_StorageSemantics* as its storage semantics";
  if (given.has(~(orders | make_available | make_visible | is_volatile)))
    return "takes only gl_Semantics* as semantics";
  if (std::popcount(given.flags & orders) > 1) return "takes only one of acquire, release and acquire-release";
  if (op == spv::OpAtomicLoad && given.has(release | both_ways)) return "cannot release";
  if (op == spv::OpAtomicStore && given.has(acquire | both_ways)) return "cannot acquire";
  if (op == spv::OpMemoryBarrier && !given.has(orders)) return "must acquire or release";
  if (given.has(orders) && given.storage == 0) return "needs storage semantics when it acquires or releases";
  if (!given.has(orders) && given.storage != 0) return "must acquire or release when it has storage semantics";
  if (given.has(make_available) && !given.has(release | both_ways)) return "must release to make writes available";
  if (given.has(make_visible) && !given.has(acquire | both_ways)) return "must acquire to make writes visible";
  return is_barrier && given.has(is_volatile) ? "cannot be volatile" : nullptr;
}

const char* fault_in_unequal(Semantics equal, Semantics unequal) {
  if (unequal.has(release | both_ways)) return "cannot release when the values are unequal";
  if (equal.has(is_volatile) != unequal.has(is_volatile)) return "must be volatile in both outcomes or in neither";
  const bool stronger = (unequal.has(acquire) && !equal.has(acquire | both_ways)) ||
                        (unequal.has(make_visible) && !equal.has(make_visible)) ||
                        (unequal.storage & ~equal.storage) != 0;
  return stronger ? "cannot have stronger semantics when the values are unequal than when they are equal"
                  : fault_in(spv::OpAtomicCompareExchange, unequal);
}

}  // namespace

void check_semantics(Checker& c, const Call& call, spv::Op op, ir::Values storage_and_semantics) {
  std::array<uint32_t, 4> numbers{};
  for (size_t i = 0; i < storage_and_semantics.size(); ++i) {
    const std::optional<int64_t> known = c.module.known(storage_and_semantics[i]);
    if (!known) c.fail(call.at, "the semantics of '{}' cannot be specialization constants", call.name);
    numbers[i] = static_cast<uint32_t>(*known);
  }
  const Semantics first{numbers[0], numbers[1]};
  const char* fault = fault_in(op, first);
  if (fault == nullptr && storage_and_semantics.size() == 4) fault = fault_in_unequal(first, {numbers[2], numbers[3]});
  if (fault != nullptr) c.fail(call.at, "'{}' {}", call.name, fault);
}

void check_scope(Checker& c, const Call& call, ir::Value scope, bool of_execution) {
  const std::optional<int64_t> known = c.module.known(scope);
  if (!known) c.fail(call.at, "the scope of '{}' cannot be a specialization constant", call.name);
  if (*known < spv::ScopeDevice || *known > spv::ScopeQueueFamily) {
    c.fail(call.at, "'{}' takes only gl_Scope* as a scope", call.name);
  }
  if (of_execution && *known != spv::ScopeWorkgroup && *known != spv::ScopeSubgroup) {
    c.fail(call.at, "'{}' can wait only for a workgroup or a subgroup", call.name);
  }
  if (*known == spv::ScopeWorkgroup && c.stage != in_compute) {
    c.fail(call.at, "only a compute shader has gl_ScopeWorkgroup");
  }
}

void require_atomic_type(Checker& c, const Call& call, spv::Op op, ir::TypeId type) {
  static constexpr Since int64 = with({"GL_EXT_shader_atomic_int64"});
  static constexpr Since floats = with({"GL_EXT_shader_atomic_float"});
  static constexpr Since more_floats = with({"GL_EXT_shader_atomic_float2"});
  const ir::Type scalar = c.module[type];
  const bool compares = op == spv::OpAtomicFMinEXT || op == spv::OpAtomicFMaxEXT;
  const Since& since = !scalar.of_floats()             ? (scalar.bits == 64 ? int64 : since::always)
                       : scalar.bits == 16 || compares ? more_floats
                                                       : floats;
  if (!c.has(since)) c.require(since, call.at, "'" + std::string(call.name) + "' of " + c.module.name_of(type));
}

}  // namespace spvdsl::glsl::detail
