#pragma once

#include <cstdint>

namespace spvdsl {

/// How a matrix lies in memory. The optimal layouts are opaque, and serve cooperative vectors only.
enum class Layout : uint32_t { row_major, column_major, inferencing_optimal, training_optimal };

}  // namespace spvdsl
