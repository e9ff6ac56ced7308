// Tests a kernel's two derivatives against finite differences and against each other.
#pragma once

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <functional>
#include <vector>

#include "spvdsl/gradients.hpp"
#include "support/device.hpp"

namespace spvdsl::test {

using Floats = std::vector<float>;
using Mapping = Kernel<void(Span<const float>, Span<float>)>;
using MappingBody = std::function<void(Span<const float>, Span<float>)>;

Floats floats_between(size_t count, uint32_t seed, float low = -1, float high = 1);

Mapping mapping(const KernelOptions& options, const MappingBody& body);

/// The adjoint's gradient for these weights of the outputs.
Floats gradient_of(const Mapping& kernel, const Grid& grid, const Floats& x, const Floats& weights,
                   const RunOptions& options = {});
/// The tangents of `outputs` outputs.
Floats tangents_of(const Mapping& kernel, const Grid& grid, const Floats& x, const Floats& direction, size_t outputs,
                   const RunOptions& options = {});

/// Reverse mode must give what finite differences do, and be the transpose of forward mode.
void check_both_modes(const Mapping& kernel, const Grid& grid, const Floats& x, size_t outputs,
                      const GradientCheckOptions& options = {}, double transposition_error = 1e-4);

/// What the adjoint of this kernel is refused with. Empty if it is not.
std::string refusal_of(const MappingBody& body, const KernelOptions& options = {.workgroup = {8}});

}  // namespace spvdsl::test
