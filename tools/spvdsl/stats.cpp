#include <algorithm>
#include <chrono>
#include <iomanip>
#include <iostream>

#include "commands.hpp"
#include "kernel_file.hpp"
#include "spvdsl/runtime/device.hpp"

namespace spvdsl::tool {

void print_statistics(const KernelCommand& command) {
  const Loaded loaded = load_kernel(command);
  const Device device({.name = command.device, .masked = masked_by(command)});
  RunOptions options{.subgroup_size = command.subgroup_size};
  const std::shared_ptr<const Reflection> declared = device.reflect(loaded.kernel);
  for (const std::string& text : command.specs) options.specialize.push_back(spec_value(*declared, text));
  options.checked = !command.unchecked && !loaded.is_spirv;
  const auto start = std::chrono::steady_clock::now();
  const KernelReport report = device.prepare(loaded.kernel, options);
  const auto taken = std::chrono::ceil<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start);

  size_t width = 13;
  for (const PipelineStatistic& each : report.statistics) width = (std::max)(width, each.name.size());
  const auto row = [&](std::string_view label) -> std::ostream& {
    return std::cout << std::left << std::setw(static_cast<int>(width)) << label << "  ";
  };
  const auto listed = [](Features features) { return features.empty() ? "nothing" : to_string(features); };
  const auto [x, y, z] = report.workgroup_size;
  row("device") << device.info().name << '\n';
  row("workgroup") << x << " by " << y << " by " << z << '\n';
  row("shared memory") << report.shared_bytes << " bytes\n";
  row("native") << listed(report.native) << '\n';
  row("lowered") << listed(report.lowered) << '\n';
  row("SPIR-V") << report.spirv.size() << " words\n";
  row("prepared in") << taken.count() << " ms\n\n";
  if (report.statistics.empty()) std::cout << "This driver gives no statistics.\n";
  for (const PipelineStatistic& each : report.statistics) row(each.name) << each.text << '\n';
}

}  // namespace spvdsl::tool
