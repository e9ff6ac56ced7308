#pragma once

#include <list>
#include <span>
#include <vector>

#include "spvdsl/runtime/internal/device_state.hpp"
#include "spvdsl/runtime/internal/shadow_layout.hpp"

namespace spvdsl::detail::runtime {

/// Memory that a kernel reaches through device addresses.
struct Reached {
  Slice slice;
  bool writes;
};

struct Launch {
  const Code& code;
  const RunOptions& options;
  const GridState& grid;
  std::span<const PlacedOperand> operands;
  std::span<const Reached> declared{};
};

inline uint64_t groups_along(size_t axis, const GridState& grid, const Interface& kernel) {
  const uint64_t count = grid.counts[axis];
  return grid.counts_threads && count > 1 ? (count - 1) / kernel.workgroup_size[axis] + 1 : count;
}

/// Checks a launch and records it. It keeps its working memory from one launch to the next.
///
/// A buffer is bound if it can be. One that is too large or not aligned for that is reached through its address, by a
/// kernel compiled again for the purpose. Failing that, the kernel gets a copy, which is copied back if it writes.
class Launcher {
 public:
  void record(DeviceState& device, Recording& commands, const Launch& launch);
  /// The short way, which record() tries first: for a launch that declares nothing, and is like an earlier one but for
  /// its values, grid and name. Otherwise it records nothing and gives false. Null options are the defaults.
  static bool record_known(DeviceState& device, Recording& commands, const void* code, const RunOptions* options,
                           const GridState& grid, std::span<const PlacedOperand> operands);

 private:
  /// What one descriptor gets.
  struct Bound {
    const Descriptor* descriptor;
    const PlacedOperand* given = nullptr;  // none for the log and the constant tables
    const Slice* slice = nullptr;          // none for an image, a sampler and a slot
    uint64_t range = 0;
    DescriptorValue value{};
  };

  /// Memory that the kernel gets in place of `original`.
  struct StandIn {
    Slice original;
    Slice whole;
    Slice copy;  // the part of `whole` that stands for the original
    bool writes;
    /// It keeps the values that a uniform block had when the kernel started.
    bool is_snapshot;
  };

  /// Memory that the kernel reaches through one argument.
  struct Extent {
    ByteRange range;
    bool writes;
    Bound* bound;  // none for a Buffer that is passed as an address
  };

  /// As in "argument 2".
  std::string name_of(const PlacedOperand& placed) const;
  [[noreturn]] void refuse(const PlacedOperand& placed, const std::string& why) const;
  bool inspect_operands();
  bool count_groups(const Interface& kernel);
  void gather_push_constants(size_t size);

  // In launch_again.ipp.
  bool can_be_repeated(const Variant& hopeful, const Pipeline& pipeline) const;
  void remember(const Variant& hopeful, const Variant& plain, const Variant& chosen,
                std::shared_ptr<const LayoutDemands> demands) const;

  // In launch_checks.ipp.
  uint64_t number_for(const analysis::LaunchInput& input, const Interface& kernel);
  /// Null if the host can vouch for all that `hopeful` leaves out.
  const Variant* with_more_checks(const Variant& hopeful);

  // In launch_weights.ipp.
  /// Null if the kernel has no cooperative vector matrices.
  std::shared_ptr<const LayoutDemands> layout_demands(const Variant& chosen) const;

  // In launch_limits.ipp.
  void require_countable(size_t axis, uint64_t count, const Interface& kernel) const;
  const Variant& for_split_grid();
  void dispatch_pieces(const Pipeline& pipeline) const;
  void guard_indirect_counts();
  void route_values(const Variant& plain, Bound& bound);
  void route_empty(const Variant& plain, Bound& bound);
  bool route_surplus(const Variant& plain, Bound& bound);

  const Slice& uploaded_tables(const Variant& plain) const;
  void route(const Variant& plain, Bound& bound);
  void route_buffer(const Variant& plain, Bound& bound, const Slice& slice, bool is_copy = false);
  void route_tensor(const Variant& plain, Bound& bound, const RawTensor& tensor);
  const StandIn& stand_in(const Bound& bound, const Slice& original, uint64_t size, uint64_t offset);

  // In launch_images.ipp.
  void route_image(Bound& bound) const;
  void route_texels(Bound& bound, const BufferOperand& buffer);

  bool follows_unseen_addresses(const AddressOrigins& origins) const;
  bool shift_binding(Bound& bound, uint64_t alignment);
  void list_extents();
  void find_overlaps(const Variant& plain);
  void note_alias(const Variant& plain, const Extent& extent);
  void check_stand_ins() const;

  bool sanitizes_overlapping_buffers() const;
  SanitizedDispatch describe_for_sanitizer(const Variant& plain) const;
  void route_shadow(const Variant& plain, Bound& bound);

  void note_uses();
  void note_unseen_addresses();
  void bind(const Pipeline& pipeline);
  void dispatch(const Pipeline& pipeline) const;

  DeviceState* device_ = nullptr;
  Recording* commands_ = nullptr;
  const Launch* launch_ = nullptr;
  ResourceNeeds needs_;
  /// Of the whole grid.
  std::array<uint32_t, 3> groups_{};
  bool grid_fits_ = true;
  /// What an indirect dispatch reads, and the places that the guard takes turns at.
  Slice counts_;
  std::vector<Slice> guarded_counts_;
  size_t guarded_launches_ = 0;
  /// Values that pass the push constants, and the table of the buffers that pass the descriptors.
  Slice values_place_;
  std::vector<uint64_t> surplus_table_;
  std::vector<std::byte> push_constants_;
  std::vector<uint64_t> numbers_;
  std::vector<Bound> bound_;
  std::list<StandIn> stand_ins_;
  std::vector<Extent> extents_;
  /// The kernel follows addresses other than those of the Buffers that it is given.
  bool has_unseen_addresses_ = false;
  Slice log_;
  Slice shadow_;
  std::vector<DescriptorValue> values_;
  std::span<const VkDescriptorSet> sets_;
  /// Where the touches of its arguments begin.
  size_t first_touch_ = 0;
};

}  // namespace spvdsl::detail::runtime
