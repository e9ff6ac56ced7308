// Each benchmark times us beside a peer, in turns within one run, and reports rows of ratios.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace spvdsl::bench {

/// Registers a benchmark: `const Benchmark name("name", [] { ... });` at namespace scope.
struct Benchmark {
  Benchmark(std::string_view name, void (*run)()) noexcept;
};

struct Measured {
  double ours = 0;
  double peer = 0;
};

double seconds_of(const std::function<void()>& work);

/// The least seconds of each over `turns` alternating runs, which is what a busy machine disturbs least.
Measured in_turns(int turns, const std::function<void()>& ours, const std::function<void()>& peer);

struct Goal {
  enum Kind : uint8_t { none, times_better, at_most } kind = none;
  double ratio = 0;
};
/// peer / ours must reach the ratio.
constexpr Goal times_better(double ratio) { return {Goal::times_better, ratio}; }
/// ours / peer must not pass the ratio.
constexpr Goal at_most(double ratio) { return {Goal::at_most, ratio}; }

enum class Unit : uint8_t { seconds, bytes, count };

/// Prints a row of the table. A missed goal makes the program's exit status 1.
void report(std::string_view what, Measured measured, Goal goal = {}, Unit unit = Unit::seconds);

/// The files with this extension under a folder of the shader collection, sorted. Says so if there are none.
std::vector<std::filesystem::path> shaders(std::string_view folder, std::string_view extension);

std::filesystem::path source_dir();
/// Holds spvdslc.
std::filesystem::path bin_dir();
/// The prefix that holds bin/glslc.
std::filesystem::path peer_dir();

}  // namespace spvdsl::bench
