// Launches that several benchmarks time, each with its kernel and its buffers.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "spvdsl/runtime.hpp"

namespace spvdsl::bench {

struct Workload {
  std::string name;
  std::function<void(Stream&, const RunOptions&)> record;
};

/// What a shader of the collection is launched with. It starts with "// run: GROUPS", and TYPE:COUNT for each binding.
struct ShaderLaunch {
  ShaderLaunch(const Device& gpu, const std::filesystem::path& path);

  std::vector<Argument> arguments();

  std::string source;
  uint32_t groups = 0;
  std::vector<Buffer<std::byte>> buffers;
};

/// The kernels of the shader collection, then the products of the examples.
std::vector<Workload> usual_workloads(const Device& gpu);
/// Kernels whose indices come from memory, so that only the device can check them.
std::vector<Workload> irregular_workloads(const Device& gpu);

}  // namespace spvdsl::bench
