// Execution modes that belong to a launch rather than to a kernel's source, added to finished words.
#pragma once

#include "spvdsl/runtime/internal/interface.hpp"

namespace spvdsl::detail::runtime {

/// Adds the float controls, and the mode for 64-bit indexing if the words need it and leave it to the pipeline. Throws
/// for a float control, added or already there, that the device lacks.
void add_execution_modes(PipelineSource& source, FloatControls floats, const PhysicalDevice& device);

}  // namespace spvdsl::detail::runtime
