// Chooses where each shared variable goes, so that those that never clash overlap.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "spvdsl/analysis/shared/lifetimes.hpp"
#include "spvdsl/ir/core/layout.hpp"

namespace spvdsl::detail::passes {

/// How variables come to share memory.
enum class Sharing : uint8_t {
  none,      // The variable stays as it is.
  elements,  // Arrays of one element type become parts of one array.
  words,     // Variables of any 32- and 64-bit types become parts of one array of uint.
  blocks,    // Each becomes a block with an offset, by SPV_KHR_workgroup_memory_explicit_layout. It is all or none.
};

/// The words that a type takes without padding.
inline uint64_t packed_words(const ir::Module& module, ir::TypeId id) {
  const ir::Type type = module[id];
  if (type.is_scalar()) return type.bits == 64 ? 2 : 1;
  if (type.kind != ir::Kind::structure) return type.length * packed_words(module, type.element);
  uint64_t words = 0;
  for (const ir::Member& member : module.declaration(id).members) words += packed_words(module, member.type);
  return words;
}

struct SharedPlan {
  struct Pool {
    Sharing sharing;
    /// For `elements`; else none.
    ir::TypeId element;
    uint16_t access;
    /// Offsets and lengths count units of this many bytes.
    uint64_t unit_bytes;
    uint32_t alignment;
    uint64_t length = 0;
  };
  struct Seat {
    uint32_t pool;
    uint64_t length;
    uint64_t alignment;
    uint64_t offset = 0;
  };

  std::vector<Pool> pools;
  /// One for each variable.
  std::vector<Seat> seats;
  uint64_t bytes = 0;
};

class SharedPlanner {
 public:
  /// The module gains laid types, which nothing uses.
  SharedPlanner(ir::Module& module, const std::vector<analysis::SharedVariable>& variables)
      : module_(module), variables_(variables) {
    for (const analysis::SharedVariable& each : variables)
      laid_.push_back(ir::lay_out(module, module.type_of(each.variable).element, ir::Packing::std430));
  }

  /// Variables that `sharing` cannot serve share by their elements, or not at all.
  SharedPlan plan(Sharing sharing, const analysis::BitRows& clashes) const {
    SharedPlan made;
    for (size_t i = 0; i < variables_.size(); ++i) add_seat(made, i, sharing);
    std::vector<size_t> order(variables_.size());
    std::iota(order.begin(), order.end(), size_t{0});
    std::sort(order.begin(), order.end(), [&](size_t a, size_t b) {
      return std::pair(made.seats[b].length, a) < std::pair(made.seats[a].length, b);
    });
    std::vector<size_t> placed;  // by offset
    for (const size_t next : order) {
      SharedPlan::Seat& seat = made.seats[next];
      for (const size_t earlier : placed) {
        const SharedPlan::Seat& taken = made.seats[earlier];
        if (taken.pool != seat.pool || !clashes.has(next, earlier)) continue;
        if (seat.offset + seat.length <= taken.offset) break;
        seat.offset = (std::max)(seat.offset, ir::round_up(taken.offset + taken.length, seat.alignment));
      }
      const auto is_later = [&](size_t each) { return made.seats[each].offset > seat.offset; };
      placed.insert(std::find_if(placed.begin(), placed.end(), is_later), next);
      SharedPlan::Pool& pool = made.pools[seat.pool];
      pool.length = (std::max)(pool.length, seat.offset + seat.length);
    }
    for (uint32_t pool = 0; pool < made.pools.size(); ++pool) settle(made, pool);
    return made;
  }

 private:
  /// What cooperative vectors ask of a matrix's address. Cooperative matrices ask for less.
  static constexpr uint64_t cooperative_alignment = 64;

  Sharing sharing_for(size_t i, Sharing wanted) const {
    const analysis::SharedVariable& shared = variables_[i];
    const ir::TypeId id = module_.type_of(shared.variable).element;
    const ir::Type type = module_[id];
    if (wanted == Sharing::blocks) return wanted;
    if (shared.is_pinned || (!shared.is_used && wanted == Sharing::elements)) return Sharing::none;
    // Words move one at a time, in code with no loop.
    constexpr uint64_t most_moved = 256;
    const ir::TypeId moved = type.is_array() && !shared.is_used_whole ? type.element : id;
    const bool has_words = (type.contents & (ir::holds_narrow | ir::holds_small_float | ir::holds_address)) == 0;
    if (wanted == Sharing::words && has_words && !shared.is_cooperative && !shared.has_other_atomics &&
        (!shared.moves_aggregates || packed_words(module_, moved) <= most_moved)) {
      return wanted;
    }
    return type.is_array() && !shared.is_used_whole ? Sharing::elements : Sharing::none;
  }

  void add_seat(SharedPlan& made, size_t i, Sharing wanted) const {
    const ir::Type pointer = module_.type_of(variables_[i].variable);
    const ir::Type laid = module_[laid_[i]];
    const uint32_t alignment = ir::alignment_of(module_, laid_[i], ir::Packing::std430);
    const uint64_t least_alignment = variables_[i].is_cooperative ? cooperative_alignment : 1;
    SharedPlan::Pool pool{sharing_for(i, wanted), {}, pointer.access, 1, alignment};
    SharedPlan::Seat seat{0, ir::padded_size_of(module_, laid_[i], ir::Packing::std430), 1};
    if (pool.sharing == Sharing::elements) {
      pool.element = module_[pointer.element].element;
      pool.unit_bytes = laid.stride;
      seat = {0, laid.length, least_alignment / std::gcd(least_alignment, pool.unit_bytes)};
    } else if (pool.sharing == Sharing::words) {
      pool.unit_bytes = pool.alignment = 4;
      seat.length = packed_words(module_, pointer.element);
    } else if (pool.sharing == Sharing::blocks) {
      pool.access = 0;
      seat.alignment = (std::max)(least_alignment, uint64_t{alignment});
    }
    const auto is_alike = [&](const SharedPlan::Pool& each) {
      return pool.sharing != Sharing::none && each.sharing == pool.sharing && each.element == pool.element &&
             each.access == pool.access;
    };
    seat.pool =
        static_cast<uint32_t>(std::find_if(made.pools.begin(), made.pools.end(), is_alike) - made.pools.begin());
    if (seat.pool == made.pools.size()) made.pools.push_back(pool);
    made.seats.push_back(seat);
  }

  /// Arrays that would gain nothing by one pool stay apart, where the driver knows that they do not overlap.
  static void settle(SharedPlan& made, uint32_t which) {
    SharedPlan::Pool& pool = made.pools[which];
    uint64_t apart = 0;
    for (const SharedPlan::Seat& seat : made.seats) apart += seat.pool == which ? seat.length : 0;
    if (pool.sharing == Sharing::elements && pool.length >= apart) {
      pool.sharing = Sharing::none;
      pool.length = apart;
    }
    made.bytes = ir::round_up(made.bytes, pool.alignment) + (pool.length * pool.unit_bytes);
  }

  const ir::Module& module_;
  const std::vector<analysis::SharedVariable>& variables_;
  std::vector<ir::TypeId> laid_;
};

}  // namespace spvdsl::detail::passes
