// cuBLAS, found at run time, so that building needs no CUDA.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <spvdsl/numeric/small_float.hpp>

namespace spvdsl::bench {

/// Sets c = a b, all square and row-major, on CUDA's first device, and gives the seconds that one product takes.
/// Nothing if there is no cuBLAS or no such device.
std::optional<double> cublas_product(uint32_t size, std::span<const half> a, std::span<const half> b,
                                     std::span<float> c);

}  // namespace spvdsl::bench
