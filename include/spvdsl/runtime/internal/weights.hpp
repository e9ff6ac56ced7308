// The untyped part of convert_layout().
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "spvdsl/runtime/device.hpp"

namespace spvdsl {
struct LayoutChange;
}  // namespace spvdsl

namespace spvdsl::detail::runtime {

std::vector<std::byte> convert_layout(const Device& device, const KernelReport& kernel, Element element,
                                      std::span<const std::byte> matrix, const LayoutChange& change);

}  // namespace spvdsl::detail::runtime
