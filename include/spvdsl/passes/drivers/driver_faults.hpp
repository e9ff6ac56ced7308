// What a driver is known to get wrong. Each member names the file of this folder that works round it.
#pragma once

namespace spvdsl::detail {

struct DriverFaults {
  /// guard_loads.hpp
  bool loads_while_inactive = false;
  /// subgroup_barriers.hpp
  bool abandons_waiting_subgroups = false;
  /// one_subgroup.hpp
  bool compiles_for_many_subgroups = false;
  /// spare_addends.hpp
  bool overwrites_addends = false;
  /// scalar_votes.hpp
  bool votes_on_first_component = false;
  /// resource_sizes.hpp. The second is set only with the first.
  bool mismeasures_buffers = false, mismeasures_images = false;
  /// address_phis.hpp
  bool crashes_on_address_phis = false;
  /// special_values.hpp
  bool loses_special_values = false;
  /// early_loads.hpp
  bool loses_early_loads = false;
};

}  // namespace spvdsl::detail
