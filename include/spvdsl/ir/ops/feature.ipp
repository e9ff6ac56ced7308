#include "spvdsl/feature.hpp"

namespace spvdsl {

SPVDSL_INLINE std::string to_string(Features features) {
  std::string text;
  for (unsigned i = 0; i < detail::feature_count; ++i) {
    const auto feature = static_cast<Feature>(i);
    if (features.has(feature)) text.append(text.empty() ? "" : ", ").append(to_string(feature));
  }
  return text;
}

}  // namespace spvdsl
