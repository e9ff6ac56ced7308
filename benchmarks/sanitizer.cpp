// What the sanitizer costs: each kernel with {.sanitize = true}, beside its default launch. A false alarm throws.
#include "race.hpp"
#include "workloads.hpp"

namespace spvdsl::bench {
namespace {

const Benchmark sanitizer_time("sanitizer", [] {
  const Device gpu;
  const std::vector<Workload> workloads = usual_workloads(gpu);
  Measured logs;
  for (const Workload& workload : workloads) {
    Race race(gpu);
    workload.record(race.ours(), {.sanitize = true});
    workload.record(race.peer(), {});
    const Measured time = race.run(7);
    report("sanitized time of " + workload.name + "; default launch", time);
    logs = {logs.ours + std::log(time.ours), logs.peer + std::log(time.peer)};
  }
  const auto count = static_cast<double>(workloads.size());
  report("sanitized time, geometric mean", {std::exp(logs.ours / count), std::exp(logs.peer / count)}, at_most(15));
});

}  // namespace
}  // namespace spvdsl::bench
