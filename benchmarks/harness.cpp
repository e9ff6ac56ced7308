// Usage: spvdsl_bench [NAME...]. SPVDSL_SHADERS names the shader collection, which has kernels/ and conformance/.
#include "harness.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <map>

namespace spvdsl::bench {
namespace {

int missed_goals = 0;

std::map<std::string_view, void (*)()>& registry() {
  static std::map<std::string_view, void (*)()> by_name;
  return by_name;
}

void print_quantity(double amount, Unit unit) {
  if (unit == Unit::count) {
    std::printf(" %9.0f    |", amount);
  } else if (unit == Unit::bytes) {
    std::printf(" %9.1f MB |", amount / 1e6);
  } else if (amount < 1e-3) {
    std::printf(" %9.2f us |", amount * 1e6);
  } else {
    std::printf(" %9.2f ms |", amount * 1e3);
  }
}

int run_named(std::vector<std::string_view> names) {
  if (names.empty()) {
    for (const auto& [name, run] : registry()) names.push_back(name);
  }
  for (const std::string_view name : names) {
    if (registry().contains(name)) continue;
    std::fprintf(stderr, "no benchmark is named '%s'. There are:\n", std::string(name).c_str());
    for (const auto& [known, run] : registry()) std::fprintf(stderr, "  %s\n", std::string(known).c_str());
    return 2;
  }
  std::printf("| %-64s | %12s | %12s | Ratio (goal)\n", "What", "Ours", "Peer");
  for (const std::string_view name : names) registry().at(name)();
  return missed_goals == 0 ? 0 : 1;
}

}  // namespace

Benchmark::Benchmark(std::string_view name, void (*run)()) noexcept { registry().emplace(name, run); }

double seconds_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

Measured in_turns(int turns, const std::function<void()>& ours, const std::function<void()>& peer) {
  Measured least{INFINITY, INFINITY};
  for (int turn = 0; turn < turns; ++turn) {
    least.ours = std::min(least.ours, seconds_of(ours));
    least.peer = std::min(least.peer, seconds_of(peer));
  }
  return least;
}

void report(std::string_view what, Measured measured, Goal goal, Unit unit) {
  std::printf("| %-64s |", std::string(what).c_str());
  print_quantity(measured.ours, unit);
  print_quantity(measured.peer, unit);
  const bool inverted = goal.kind == Goal::times_better;
  const double ratio = inverted ? measured.peer / measured.ours : measured.ours / measured.peer;
  std::printf(inverted ? " %.1fx better" : " %.2fx", ratio);
  if (goal.kind != Goal::none) {
    const bool met = inverted ? ratio >= goal.ratio : ratio <= goal.ratio;
    std::printf(" (%s %g)%s", inverted ? "at least" : "at most", goal.ratio, met ? "" : " MISSED");
    missed_goals += met ? 0 : 1;
  }
  std::puts("");
  std::fflush(stdout);
}

std::vector<std::filesystem::path> shaders(std::string_view folder, std::string_view extension) {
  const char* collection = std::getenv("SPVDSL_SHADERS");
  std::vector<std::filesystem::path> found;
  std::error_code absent;
  const std::filesystem::path root = collection != nullptr ? std::filesystem::path(collection) / folder : "";
  for (const auto& entry : std::filesystem::recursive_directory_iterator(root, absent)) {
    if (entry.path().extension() == extension) found.push_back(entry.path());
  }
  if (found.empty()) std::printf("| not measured: $SPVDSL_SHADERS has no %s/\n", std::string(folder).c_str());
  std::sort(found.begin(), found.end());
  return found;
}

std::filesystem::path source_dir() { return SOURCE_DIR; }
std::filesystem::path bin_dir() { return BIN_DIR; }
std::filesystem::path peer_dir() { return PEER_DIR; }

}  // namespace spvdsl::bench

int main(int argc, char** argv) try {
  return spvdsl::bench::run_named({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
