#include "spvdsl/feature.hpp"

namespace spvdsl {

SPVDSL_INLINE std::string to_string(Feature feature) {
#define SPVDSL_SPELLING(name, ...) #name,
  static constexpr const char* names[] = {SPVDSL_FEATURES(SPVDSL_SPELLING, SPVDSL_SPELLING)};
#undef SPVDSL_SPELLING
  return names[static_cast<unsigned>(feature)];
}

SPVDSL_INLINE std::string to_string(Features features) {
  std::string text;
  for (unsigned i = 0; i < feature_count; ++i) {
    const auto feature = static_cast<Feature>(i);
    if (features.has(feature)) text.append(text.empty() ? "" : ", ").append(to_string(feature));
  }
  return text;
}

}  // namespace spvdsl
