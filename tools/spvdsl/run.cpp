#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <set>

#include "bound.hpp"
#include "commands.hpp"
#include "default_grid.hpp"
#include "kernel_file.hpp"
#include "npy.hpp"
#include "spvdsl/error.hpp"
#include "spvdsl/runtime/stream.hpp"
#include "tools/common/files.hpp"
#include "tools/common/parsing.hpp"
#include "tools/common/source_files.hpp"

namespace spvdsl::tool {

namespace {

Grid grid_of(const RunCommand& command) {
  if (command.threads.empty() && command.groups.empty()) return Groups(1);
  const bool by_threads = !command.threads.empty();
  const std::vector<std::string_view> parts = split(by_threads ? command.threads : command.groups, ',');
  std::array<uint64_t, 3> counts = {1, 1, 1};
  for (size_t i = 0; i < parts.size(); ++i) {
    const std::optional<uint64_t> count = parse<uint64_t>(parts[i]);
    if (!count || i >= counts.size()) throw Error("--groups and --threads take X, X,Y or X,Y,Z in whole numbers");
    counts[i] = *count;
  }
  if (by_threads) return Threads(counts[0], counts[1], counts[2]);
  return Groups(counts[0], counts[1], counts[2]);
}

/// Adds the kernel's interface to the message of an error of this type.
template <class Fault, class Action>
auto showing_interface(const Reflection& kernel, const Action& action) {
  try {
    return action();
  } catch (const Fault& error) {
    throw Error(error.what() + ('\n' + interface_text(kernel)));
  }
}

void check_destinations(const std::vector<Resource>& resources, const std::vector<std::string>& kernel_files) {
  SourceFiles sources;
  for (const std::string& file : kernel_files) sources.add(file);
  std::set<std::filesystem::path> earlier;
  for (const Resource& resource : resources) {
    const std::string& destination = resource.given.destination;
    if (destination.empty()) continue;
    sources.refuse_to_replace(destination);
    const std::filesystem::path file = replaced_file(destination);
    if (!file.empty() && !earlier.insert(file).second)
      throw Error("two results would be written to '" + destination + "'");
  }
}

void deliver_results(const std::vector<Resource>& resources, bool prints_unasked) {
  SourceFiles inputs;
  for (const Resource& resource : resources) inputs.add(resource.given.source);
  std::vector<Output> outputs;
  for (const Resource& resource : resources) {
    const std::string& destination = resource.given.destination;
    if (destination.empty() && !(prints_unasked && resource.writable)) continue;
    Array result;
    try {
      result = resource.download();
    } catch (const Error& error) {
      throw Error("the result '" + resource.given.name + "': " + error.what());
    }
    if (destination.empty() || destination == "-") {
      outputs.push_back(
          {"-", resource.given.name + " = " + type_text(result) + '\n' + values_text(result, destination.empty())});
    } else {
      outputs.push_back({destination, write_npy(std::move(result)), inputs.find(destination) != nullptr});
    }
  }
  write_outputs(outputs);
}

/// Each run starts from the arguments as they were given. The first is a warm-up.
void print_time(Stream& stream, std::vector<Resource>& resources) {
  constexpr size_t least_runs = 3, most_runs = 101;
  constexpr double enough_seconds = 0.5;
  const auto time_once = [&] {
    for (Resource& resource : resources) {
      if (resource.writable) resource.upload();
    }
    return stream.time();
  };
  time_once();
  std::vector<double> times;
  for (double sum = 0; times.size() < least_runs || (sum < enough_seconds && times.size() < most_runs);) {
    sum += times.emplace_back(time_once());
  }
  std::ranges::sort(times);
  std::printf("device time: %.4f ms (median of %zu runs; least %.4f, most %.4f)\n", 1e3 * times[times.size() / 2],
              times.size(), 1e3 * times.front(), 1e3 * times.back());
}

}  // namespace

void run_kernel(const RunCommand& command) {
  const Grid grid = grid_of(command);
  const Loaded loaded = load_kernel(command);
  const AnyKernel& kernel = loaded.kernel;
  bool is_timing = false;
  const auto print_line = [&](std::string_view line) {
    if (!is_timing) std::puts(std::string(line).c_str());
  };
  const Device device({.name = command.device, .masked = masked_by(command), .on_print = print_line});

  RunOptions options{.subgroup_size = command.subgroup_size};
  std::shared_ptr<const Reflection> interface = device.reflect(kernel, options);
  showing_interface<Error>(*interface, [&] {
    for (const std::string& text : command.specs) options.specialize.push_back(spec_value(*interface, text));
  });
  interface = device.reflect(kernel, options);
  Bound bound =
      showing_interface<Error>(*interface, [&] { return Bound(device, *interface, command.arguments, command.raw); });
  for (const SpecValue& value : options.specialize) bound.count_as_work(value);
  check_destinations(bound.resources, loaded.files);
  if (command.groups.empty() && command.threads.empty())
    require_one_group_suffices(loaded.words(), interface->entry_points.at(0).workgroup_size, bound.largest_count);

  RunOptions usual = options;
  usual.checked = !command.unchecked && !loaded.is_spirv;
  RunOptions guarded = usual;
  guarded.sanitize = command.sanitize;
  guarded.robust = !command.unchecked && loaded.is_spirv && device.info().robust_kernels;
  showing_interface<KernelFault>(*interface, [&] { device.run(kernel, guarded, grid, bound.arguments); });
  const bool has_destination =
      std::ranges::any_of(bound.resources, [](const Resource& each) { return !each.given.destination.empty(); });
  deliver_results(bound.resources, !has_destination && !command.time);

  if (command.time) {
    is_timing = true;
    Stream stream(device);
    print_time(stream.run(kernel, usual, grid, bound.arguments), bound.resources);
  }
}

}  // namespace spvdsl::tool
