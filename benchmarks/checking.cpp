// What the checks cost: each kernel as it is launched by default, beside the same with {.checked = false}.
#include <cstdio>
#include <set>
#include <stdexcept>

#include "race.hpp"
#include "support/process.hpp"
#include "workloads.hpp"

namespace spvdsl::bench {
namespace {

using Workloads = std::vector<Workload> (*)(const Device&);

struct CheckRow {
  std::string name;
  Measured measured{INFINITY, INFINITY};
};

void report_with_mean(const std::string& what, const std::vector<CheckRow>& rows, Goal each, Goal mean, Unit unit) {
  Measured logs;
  for (const auto& [name, measured] : rows) {
    report(std::string(what).append(" of ").append(name).append("; unchecked"), measured, each, unit);
    logs = {logs.ours + std::log(measured.ours), logs.peer + std::log(measured.peer)};
  }
  const auto count = static_cast<double>(rows.size());
  report(what + ", geometric mean", {std::exp(logs.ours / count), std::exp(logs.peer / count)}, mean, unit);
}

std::vector<CheckRow> checked_times(Workloads workloads_on) {
  std::vector<CheckRow> rows;
  // On lavapipe, one pipeline can be half as slow again as another of the same code. Each device makes its own.
  for (const Device gpus[3]; const Device& gpu : gpus) {
    const std::vector<Workload> workloads = workloads_on(gpu);
    rows.resize(workloads.size());
    for (size_t i = 0; i < workloads.size(); ++i) {
      Race race(gpu);
      workloads[i].record(race.ours(), {.checked = true});
      workloads[i].record(race.peer(), {.checked = false});
      const Measured time = race.run(15), least = rows[i].measured;
      rows[i] = {workloads[i].name, {std::min(least.ours, time.ours), std::min(least.peer, time.peer)}};
    }
  }
  return rows;
}

/// Of the module that the launch gives the driver. Nothing is run.
std::vector<CheckRow> checked_instructions(Workloads workloads_on) {
  std::vector<uint32_t> last;
  const Device gpu({.on_module = [&](std::span<const uint32_t> words) { last.assign(words.begin(), words.end()); }});
  const Device counter;
  const auto count = [&](const Workload& workload, bool checked) {
    Stream stream(gpu);
    // A module that the device has seen is not shown again, and then `last` already holds it.
    workload.record(stream, {.checked = checked});
    const std::vector<PipelineStatistic> statistics = counter.prepare(Precompiled(last)).statistics;
    const auto found = std::ranges::find(statistics, "Instructions", &PipelineStatistic::name);
    return found != statistics.end() ? found->value : 0;
  };
  std::vector<CheckRow> rows;
  for (const Workload& workload : workloads_on(gpu)) {
    const double unchecked = count(workload, false);
    if (unchecked == 0) return {};
    rows.push_back({workload.name, {count(workload, true), unchecked}});
  }
  return rows;
}

/// Mesa's drivers write each module that they are given to a folder.
std::set<std::string> modules_of(const std::filesystem::path& example, const std::string& checked) {
  const test::TempDir cache, dumped;
  const test::ProcessResult result = test::run_process(
      {example}, {.directory = cache.path(),
                  .environment = {"SPVDSL_CHECKED=" + checked, "SPVDSL_CACHE=" + cache.path().string(),
                                  "MESA_SHADER_CACHE_DISABLE=true", "MESA_SPIRV_DUMP_PATH=" + dumped.path().string()}});
  if (result.status != 0) throw std::runtime_error(example.string() + " failed: " + result.err);
  std::set<std::string> modules;
  for (const auto& file : std::filesystem::directory_iterator(dumped.path())) modules.insert(test::read_file(file));
  return modules;
}

const Benchmark check_time("checks", [] {
  report_with_mean("checked time", checked_times(usual_workloads), at_most(1.3), at_most(1.1), Unit::seconds);
  report_with_mean("checked time", checked_times(irregular_workloads), {}, {}, Unit::seconds);
});

const Benchmark check_instructions("checks-instructions", [] {
  const std::vector<CheckRow> usual = checked_instructions(usual_workloads);
  if (usual.empty()) {
    std::puts("| not measured: this driver counts no instructions. ON=rdna3 gives one that does");
    return;
  }
  report_with_mean("checked instructions", usual, at_most(1.15), at_most(1.15), Unit::count);
  report_with_mean("checked instructions", checked_instructions(irregular_workloads), {}, {}, Unit::count);
});

const Benchmark check_examples("checks-examples", [] {
  Measured modules;
  for (const auto& example : std::filesystem::directory_iterator(bin_dir() / "examples")) {
    const std::set<std::string> unchecked = modules_of(example, "0");
    for (const std::string& each : modules_of(example, "1")) modules.ours += unchecked.contains(each) ? 0 : 1;
    modules.peer += static_cast<double>(unchecked.size());
  }
  if (modules.peer == 0) {
    std::puts("| not measured: this driver does not show its modules");
  } else {
    report("kernels of the examples that checks change; all of them", modules, {}, Unit::count);
  }
});

}  // namespace
}  // namespace spvdsl::bench
