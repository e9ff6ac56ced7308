#include "spvdsl/target.hpp"

#include <string>

#include "spvdsl/error.hpp"
#include "spvdsl/ir/ops/families.hpp"

namespace spvdsl {

SPVDSL_INLINE Target Target::vulkan(uint32_t major_version, uint32_t minor_version) {
  constexpr uint32_t newest_spirv[] = {0, 3, 5, 6, 6};
  if (major_version != 1 || minor_version >= std::size(newest_spirv)) {
    throw Error("there is no Vulkan " + std::to_string(major_version) + "." + std::to_string(minor_version) +
                " target: use 1.0 to 1.4");
  }
  // Before Vulkan 1.2, float controls are an extension that the application may not have turned on.
  return {.spirv_minor = newest_spirv[minor_version],
          .special_value_widths = minor_version >= 2 ? 16U | 32U | 64U : 0U};
}

SPVDSL_INLINE std::vector<std::string_view> Target::families() {
  std::vector<std::string_view> names;
  for (const detail::Family& each : detail::families) names.push_back(each.name);
  return names;
}

SPVDSL_INLINE Target Target::lowering(std::string_view family) const {
  Features removed;
  std::string known = "all, optional";
  for (const detail::Family& each : detail::families) {
    if (family == "optional" || (family == "all" && !each.is_common) || family == each.name) {
      removed = removed | each.features;
    }
    known.append(", ").append(each.name);
  }
  if (removed.empty()) throw Error("cannot lower '" + std::string(family) + "': choose from " + known);
  Target result = *this;
  result.features = features - removed;
  return result;
}

}  // namespace spvdsl
